"""Finds the numbers in a text, as its language writes them."""

import re
from collections import Counter
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from dataset_builder.languages import ENGLISH, LANGUAGES

# "4th" is often a word in translation, "O2" is often "oxygen", and "FEV1" is "VEMS" in French.
MAY_VANISH = re.compile(r"(?<=[Oo])2\b|(?<=FEV)1\b|\b\d\d?(?=(?:st|nd|rd|th)\b)")

SPACED_THOUSANDS = re.compile(r"(?<![\dA-Za-z])\d{1,3}(?: \d{3})+(?!\d)")


class Number(NamedTuple):
    value: Decimal
    position: int


@cache
def _pattern(language: str) -> re.Pattern[str]:
    words = LANGUAGES[language].check
    thousands = r"\." if words.decimal_mark == "," else ","
    multipliers = "|".join(sorted(words.multipliers, key=len, reverse=True)) or "(?!)"
    return re.compile(
        rf"(?P<whole>[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+(?!\d)|\d+)"
        rf"(?:[.{words.decimal_mark}](?P<fraction>\d+))?(?: ?(?P<multiplier>(?i:{multipliers})))?"
    )


def find_numbers(text: str, language: str) -> list[Number]:
    multipliers = LANGUAGES[language].check.multipliers
    return [
        Number(
            Decimal(re.sub(r"\D", "", match["whole"]) + "." + (match["fraction"] or ""))
            * multipliers.get((match["multiplier"] or "").lower(), 1),
            match.start(),
        )
        for match in _pattern(language).finditer(text)
    ]


def changed_numbers(english: str, text: str, language: str) -> str | None:
    source = find_numbers(english, ENGLISH)
    before = Counter(number.value for number in source)

    def join(match: re.Match[str]) -> str:
        """The English tells which is meant: "10 000" is one number, but "SpO2 100" is two."""
        joined = match[0].replace(" ", "")
        return joined if joined in english.replace(",", "") else match[0]

    text = SPACED_THOUSANDS.sub(join, text)
    after = Counter(number.value for number in find_numbers(text, language))
    optional = {match.start() for match in MAY_VANISH.finditer(english)}
    required = Counter(each.value for each in source if each.position not in optional)
    lost = _not_spelled(required - after, text, language)
    added = _not_spelled(after - before, english, ENGLISH)
    # "2" that became "3" is a change, even beside a word that could mean two.
    if lost or added or (required - after and after - before):
        return f"lost {_listed(required - after)}; added {_listed(after - before)}"
    return None


def _not_spelled(values: Counter[Decimal], text: str, language: str) -> list[Decimal]:
    words = LANGUAGES[language].check.number_words
    return [
        value
        for value in values
        if not any(
            value == each and re.search(rf"(?i)\b(?:{words[each]})\b", text) for each in words
        )
    ]


def _listed(values: Counter[Decimal]) -> str:
    return ", ".join(f"{value.normalize():f}" for value in values) or "none"
