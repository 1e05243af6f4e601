"""Reads the rows of a review sheet that someone has filled in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from dataset_builder.items import LETTERS, Text, as_code, composed, tidy
from dataset_builder.languages import ENGLISH, find_language
from dataset_builder.lettered import lettered, read_lettered, rewritten
from dataset_builder.reviews import Review, Verdict, wording_of
from dataset_builder.tables import read_table

FILLED_IN = ("correction", "medical", "linguistic")
VERDICTS: dict[str, Verdict] = {
    "": "",
    **dict.fromkeys(["pass", "passed", "ok", "yes", "approve", "approved", "accept"], "pass"),
    **dict.fromkeys(["fail", "failed", "no"], "fail"),
    **dict.fromkeys(["discard", "discarded"], "discard"),
}
# What a spreadsheet leaves of a script that the file's encoding lacks, and control codes.
GARBLED = re.compile(r"\?\?\?|[\ufffd\x00-\x08\x0e-\x1f]")


@dataclass(frozen=True)
class Line:
    place: str
    cells: dict[str, str]

    @property
    def id(self) -> str:
        return as_code(self.cells["id"])

    def review(self, current: dict[str, Text], reviewer: str) -> Review:
        """`current` is the item's text in each language. Raises ValueError, with the remedy."""
        cells, language = self.cells, find_language(self.cells["language"])
        if language is None or language.code == ENGLISH:
            raise ValueError(f"{cells['language']!r} is not a translation's language. Correct it")
        if not (reviewer := tidy(cells["reviewer"]) or tidy(reviewer)):
            raise ValueError("no reviewer is named. Fill that column in, or give --reviewer")
        verdicts = self._verdict("medical"), self._verdict("linguistic")
        correction = self._correction(current.get(language.code))
        if "discard" in verdicts and correction:
            raise ValueError("it is both corrected and discarded. Choose one")
        if "fail" in verdicts and "discard" not in verdicts and not correction:
            raise ValueError("it fails, but nothing is corrected. Add a correction, or discard it")
        return Review(
            self.id,
            language.code,
            reviewer,
            wording_of(cells["english"]),
            wording_of(cells["translation"]),
            *verdicts,
            correction,
            tidy(cells.get("comment", "")),
            date.today().isoformat(),
        )

    def _verdict(self, column: str) -> Verdict:
        if (word := as_code(self.cells[column])) not in VERDICTS:
            raise ValueError(f"{column} is {word[:40]!r}. Write pass, fail or discard")
        return VERDICTS[word]

    def _correction(self, current: Text | None) -> Text | None:
        lines = composed(self.cells["correction"]).splitlines()
        if not (written := "\n".join(map(tidy, lines)).strip()):
            return None
        if GARBLED.search(written):
            raise ValueError("the correction is garbled. Save the sheet as xlsx or CSV UTF-8")
        if not any(map(str.isalpha, written)) or as_code(written) in {*VERDICTS, "n/a", "none"}:
            raise ValueError(f"the correction is {written!r}. Leave it empty, or write the text")
        try:
            seen = self._seen(current)
            new = rewritten(seen, written)
        except ValueError as error:
            raise ValueError(
                f"the correction is unclear: {error}. Lay it out as the exported translation is"
            ) from error
        return None if tidy(lettered(new)) == tidy(lettered(seen)) else new

    def _seen(self, current: Text | None) -> Text:
        """The dataset's own text where it can be, since a spreadsheet may change its quotes."""
        cell = self.cells["translation"]
        if current and wording_of(lettered(current)) == wording_of(cell):
            return current
        question, options = read_lettered(cell, len(current.options if current else LETTERS))
        return Text(question.removeprefix("'"), tuple(options[i] for i in sorted(options)))


def read_sheet(file: Path) -> Iterator[Line]:
    columns = ["id", "language", "english", "translation", "reviewer", *FILLED_IN]
    for place, cells in read_table(file, columns, optional=["comment"]):
        yield Line(f"{file}, {place}", cells)
