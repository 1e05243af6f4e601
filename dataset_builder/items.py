"""An item as a source gives it, and a row as the dataset holds it."""

import hashlib
import re
import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

CALIBRATION, TEST = SPLITS = ("calibration", "test")
LETTERS = "ABCDEFGH"
MIN_CALIBRATION_ITEMS = 5  # Of each value of a factor.
FLAGS = {
    "cut-off": "The English stops earlier than the text that was translated",
    "differs-from-original": "The source's English says something other than its original",
    "duplicate-options": "Two options say the same",
    "keyed-option-differs": "The key's English is not the original's, so no option may be right",
    "lost-number": "A number is missing from the source",
    "options-in-image": "The options are labels printed in the image",
    "restored": "A model completed the English from the original",
    "synthetic": "Drawn, not a real patient",
}


def short_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def allowed_answers(option_count: int) -> tuple[str, ...]:
    return tuple(LETTERS[:option_count]) or ("yes", "no")


def tidy(text: str) -> str:
    return " ".join(text.split())


def composed(text: str) -> str:
    """Some editors save an accent apart from its letter, which a tokenizer reads otherwise."""
    return unicodedata.normalize("NFC", text)


def as_code(typed: str) -> str:
    """An id or a keyword, whatever its case, width, spacing, dashes or invisible marks."""
    text = re.sub("[\u200b-\u200f\u202a-\u202e\ufeff]", "", unicodedata.normalize("NFKC", typed))
    return tidy(re.sub("[\u2010-\u2015\u2212]", "-", text)).lower()


class Text(NamedTuple):
    """What is translated as one piece."""

    question: str
    options: tuple[str, ...] = ()

    @property
    def fingerprint(self) -> str:
        return short_digest("\n".join(map(tidy, (self.question, *self.options))).encode())


class Label(NamedTuple):
    value: str
    made_by: str  # "metadata", "rule", "model", or "default" where none of them could tell


class ImageFile(TypedDict):
    bytes: bytes
    path: str


@dataclass(frozen=True)
class Item:
    id: str
    scenario: str
    split: str
    images: tuple[ImageFile, ...]
    text: Text
    answer: str
    group: str
    anatomy: Label
    factor: Label
    source: str
    license: str
    flags: tuple[str, ...] = ()
    # Positions in `text.options`, as shown. Shuffling after translation lets items share one.
    option_order: tuple[int, ...] = ()
    # How the English came to be.
    english: str = "original"
    # Which English the translations were made from, where a source's copies of it may differ.
    translated_from: str = ""
    # Partial knowledge that should not give the answer away. The card measures how far it does.
    clues: dict[str, Hashable] = field(default_factory=dict)

    @property
    def fingerprint(self) -> str:
        """What its translations are found by."""
        return self.translated_from or self.text.fingerprint


class LeftOut(NamedTuple):
    id: str
    reason: str
    unmatched: bool = True  # The source lacks it, so going on is the user's choice.


class Row(TypedDict):
    id: str
    scenario: str
    language: str
    images: list[ImageFile]
    question: str
    options: list[str]
    answer: str
    group: str
    anatomy: str
    factor: str
    source: str
    license: str
    translation: str
    flags: list[str]


Halves = dict[str, list[Row]]
