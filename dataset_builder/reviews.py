"""People's reviews of translations, which are kept in the dataset's folder and outlast builds."""

import json
import unicodedata
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from dataset_builder.errors import MedVqaError
from dataset_builder.files import atomic_path, numbered_lines
from dataset_builder.items import Halves, Row, Text, short_digest
from dataset_builder.languages import ENGLISH
from dataset_builder.lettered import lettered

FILE, FORMAT_VERSION = "reviews.jsonl", 1
Verdict = Literal["", "pass", "fail", "discard"]
# What `translation` gains, after BY_PEOPLE.
BY_PEOPLE = "; by people: "
MARKS = MEDICAL, LINGUISTIC, CORRECTED = ("medical review", "linguistic review", "corrected")


@dataclass(frozen=True)
class Review:
    id: str
    language: str
    reviewer: str
    english: str  # `wording_of` the texts that the reviewer saw.
    translation: str
    medical: Verdict
    linguistic: Verdict
    correction: Text | None
    comment: str = ""
    date: str = ""
    replaced: bool = False  # By a later review. It stays on record, without effect.

    @property
    def discards(self) -> bool:
        return "discard" in (self.medical, self.linguistic)


def text_of(row: Row) -> Text:
    return Text(row["question"], tuple(row["options"]))


def wording_of(cell: str) -> str:
    """A digest that a spreadsheet's changes to spaces, quotes and letter forms leave alone."""
    text = unicodedata.normalize("NFKC", cell).translate(str.maketrans("’‘“”–—", "''\"\"--"))
    return short_digest(
        "".join(filter(str.isprintable, "".join(text.split()))).lstrip("'").encode()
    )


def apply_reviews(halves: Halves, reviews: list[Review]) -> Halves:
    """Applying them again changes nothing."""
    reviews = [review for review in reviews if not review.replaced]
    discarded = {review.id for review in reviews if review.discards}
    english = {r["id"]: r for rows in halves.values() for r in rows if r["language"] == ENGLISH}
    of_row = defaultdict(list)
    for review in reviews:
        # A translation is never paired with other English.
        if review.id in english and review.english == _wording(text_of(english[review.id])):
            of_row[review.id, review.language].append(review)
    return {
        split: [
            _reviewed(row, own) if (own := of_row.get((row["id"], row["language"]))) else row
            for row in rows
            if row["id"] not in discarded
        ]
        for split, rows in halves.items()
    }


def _wording(text: Text) -> str:
    return wording_of(lettered(text))


def _reviewed(row: Row, reviews: list[Review]) -> Row:
    corrections = [review.correction for review in reviews if review.correction]
    text = corrections[-1] if corrections else text_of(row)
    # A verdict holds for the text that the reviewer passed or wrote, and for no later one.
    current = [
        review
        for review in reviews
        if _wording(text)
        == (_wording(review.correction) if review.correction else review.translation)
    ]
    found = [any(r.medical for r in current), any(r.linguistic for r in current), bool(corrections)]
    marks = ", ".join(mark for mark, is_found in zip(MARKS, found, strict=True) if is_found)
    how_made = row["translation"].partition(BY_PEOPLE)[0] + (marks and BY_PEOPLE + marks)
    return {**row, "question": text.question, "options": [*text.options], "translation": how_made}


def marks_of(row: Row) -> list[str]:
    return [mark for mark in MARKS if mark in row["translation"].partition(BY_PEOPLE)[2]]


def read_reviews(folder: Path) -> list[Review]:
    file, adapter, reviews = folder / FILE, TypeAdapter(Review), []
    for number, line in numbered_lines(file):
        try:
            entry = json.loads(line)
            if entry["format"] != FORMAT_VERSION:
                raise MedVqaError(
                    f"{file} has review format {entry['format']}, and this release reads format "
                    f"{FORMAT_VERSION}. Upgrade medvqa-xl."
                )
            reviews.append(adapter.validate_python(entry))
        except (ValueError, LookupError, TypeError) as error:
            raise MedVqaError(
                f"{file}, line {number} is damaged. Restore it, or delete the line and import its "
                "sheet again."
            ) from error
    return reviews


def write_reviews(folder: Path, reviews: list[Review]) -> None:
    entries = ({"format": FORMAT_VERSION, **asdict(review)} for review in reviews)
    with atomic_path(folder / FILE) as draft:
        draft.write_bytes(
            "".join(json.dumps(e, ensure_ascii=False) + "\n" for e in entries).encode()
        )
