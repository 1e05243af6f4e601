"""Checks that sides and negations stand at about the same place in a text and its English."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property

import numpy as np

from dataset_builder.checks.numbers import find_numbers
from dataset_builder.languages import ENGLISH, LANGUAGES

# How far a word may move in translation, in characters of the English.
REACH = 180
BOTH_SIDES = re.compile(r"(left|right) (and|or) (left|right)", re.IGNORECASE)

Found = list[tuple[float, str]]  # Words, with their positions.


class Alignment:
    def __init__(self, english: str, text: str, language: str) -> None:
        self.english, self.text, self.language = english, text, language

    @cached_property
    def _anchors(self) -> tuple[list[int], list[int]]:
        """Positions that correspond: the two ends, and the numbers that both texts have."""
        ours, theirs = (
            # One and two are often words in a translation, and would pair up wrongly.
            [number for number in find_numbers(text, language) if number.value > 2]
            for text, language in ((self.text, self.language), (self.english, ENGLISH))
        )
        matcher = SequenceMatcher(None, [n.value for n in ours], [n.value for n in theirs])
        shared = [
            (a + i, b + i) for a, b, size in matcher.get_matching_blocks() for i in range(size)
        ]
        return (
            [0, *(ours[a].position for a, _ in shared), len(self.text)],
            [0, *(theirs[b].position for _, b in shared), len(self.english)],
        )

    def in_english(self, *kinds: str) -> Found:
        return [(match.start(), match[0]) for match in _find(self.english, ENGLISH, kinds)]

    def in_translation(self, *kinds: str) -> Found:
        """Positions are given as those of the English."""
        return [
            (float(np.interp(match.start(), *self._anchors)), match[0])
            for match in _find(self.text, self.language, kinds)
        ]

    def lost(self, kind: str, *also: str) -> list[str]:
        return _without_partner(self.in_english(kind), self.in_translation(kind, *also))

    def unpaired(self, kind: str, *also: str) -> list[str]:
        """Like `lost`, but a word of the translation answers for only one of the English."""
        partners = [at for at, _ in self.in_translation(kind, *also)]
        words = []
        for at, word in self.in_english(kind):
            if near := [other for other in partners if abs(at - other) <= REACH]:
                partners.remove(near[0])
            else:
                words.append(word)
        return words

    def added(self, kind: str, *also: str) -> list[str]:
        return _without_partner(self.in_translation(kind), self.in_english(kind, *also))


def _without_partner(words: Found, partners: Found) -> list[str]:
    return [word for at, word in words if all(abs(at - other) > REACH for other, _ in partners)]


def _find(text: str, language: str, kinds: tuple[str, ...]) -> Iterator[re.Match[str]]:
    pattern = "|".join(getattr(LANGUAGES[language].check, kind) for kind in kinds)
    return re.finditer(pattern, text, re.IGNORECASE | re.VERBOSE)


def changed_sides(alignment: Alignment) -> str | None:
    """A side that only the translation has is allowed: it spells out abbreviations such as LVH."""
    if lost := alignment.lost("left") + alignment.lost("right"):
        return f"lost {lost[0]!r}"
    before, after = (
        [
            side
            for _, side in sorted((at, side) for side in ("left", "right") for at, _ in find(side))
        ]
        for find in (alignment.in_english, alignment.in_translation)
    )
    if len(before) != len(after) or before == after:
        return None
    mirrored = all(map(str.__ne__, before, after)) and not BOTH_SIDES.search(alignment.english)
    if mirrored or sorted(before) != sorted(after):
        return f"{', '.join(before)} became {', '.join(after)}"
    return None


def changed_negation(alignment: Alignment) -> str | None:
    changes = [f"lost {word!r}" for word in alignment.unpaired("negation", "implied_negation")]
    changes += [f"added {word!r}" for word in alignment.added("negation", "implied_negation")]
    return ", ".join(changes) or None
