"""Recognises a known text by digests alone, whatever its spacing, punctuation or ending."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate

from dataset_builder.items import short_digest

BLOCK = 32


def letters(text: str) -> str:
    return "".join(map(_letters_of, text))


def _letters_of(character: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character).casefold()))


def digest(texts: Iterable[str]) -> str:
    return short_digest("\n".join(map(letters, texts)).encode())


def blocks(plain: str) -> list[str]:
    """Short digests of successive pieces, by which a text that stops early is still known."""
    pieces = (plain[start : start + BLOCK] for start in range(0, len(plain), BLOCK))
    return [short_digest(piece.encode())[:4] for piece in pieces]


def agrees(text: str, known_blocks: list[str], known_length: int) -> bool:
    """Whether `text` is the known text, a continuation of it, or an opening of it."""
    plain = letters(text)[:known_length]
    if len(plain) < known_length:
        plain = plain[: len(plain) - len(plain) % BLOCK]
    found = blocks(plain)
    return bool(found) and found == known_blocks[: len(found)]


def cut_after(text: str, length: int) -> tuple[str, str]:
    """`text` up to its `length`th letter, and the punctuation that follows directly."""
    counts = list(accumulate(len(_letters_of(character)) for character in text))
    end = bisect_left(counts, length) + 1
    return text[:end], text[end : bisect_right(counts, length)]
