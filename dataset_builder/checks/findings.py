"""What the checks compare, and what they report."""

from typing import NamedTuple

from dataset_builder.items import LETTERS, Halves, Row
from dataset_builder.languages import ENGLISH, LANGUAGES

RULE_CHECKS = {
    "language": "A language is missing, repeated or unknown",
    "images": "Images differ between languages, or are damaged",
    "options": "The number of options differs between languages",
    "key": "The key differs between languages, or is not among the options",
    "duplicate-options": "Two options are the same",
    "halves": "An item, image or group is in both halves",
    "script": "A text is in the wrong script or language",
    "untranslated": "English is left in a translation",
    "number": "A number is changed",
    "side": "Left and right are swapped",
    "negation": "A negation is lost or added",
}


class Finding(NamedTuple):
    id: str
    language: str
    check: str
    detail: str

    def __str__(self) -> str:
        return f"{self.id} [{self.language}] {self.check}: {self.detail}"


class Pair(NamedTuple):
    """A question or an option, with its English."""

    id: str
    language: str
    part: str
    english: str
    text: str

    def finding(self, check: str, detail: str) -> Finding:
        return Finding(self.id, self.language, check, f"{self.part}: {detail}")


QUESTION = "question"


def parts(row: Row) -> dict[str, str]:
    options = zip(LETTERS, row["options"], strict=False)
    return {QUESTION: row["question"]} | {f"option {letter}": text for letter, text in options}


def pair_with_english(halves: Halves) -> list[Pair]:
    """Rows that cannot be paired are left to the structural checks."""
    rows = [row for half in halves.values() for row in half]
    english = {row["id"]: parts(row) for row in rows if row["language"] == ENGLISH}
    return [
        Pair(row["id"], row["language"], part, english[row["id"]][part], text)
        for row in rows
        if row["language"] in LANGUAGES.keys() - {ENGLISH}
        for part, text in parts(row).items()
        if part in english.get(row["id"], ())
    ]
