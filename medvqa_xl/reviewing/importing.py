"""Applies review sheets to a dataset, wholly or not at all."""

from collections import defaultdict
from dataclasses import replace
from itertools import chain
from pathlib import Path

from dataset_builder.errors import MedVqaError
from dataset_builder.files import lock_for
from dataset_builder.items import Text
from dataset_builder.languages import ENGLISH
from dataset_builder.lettered import lettered
from dataset_builder.reviews import (
    Review,
    apply_reviews,
    read_reviews,
    text_of,
    wording_of,
    write_reviews,
)
from hub_card.card import Build
from hub_card.folder import read_build
from hub_card.writing import reviewed_and_checked, write_folder
from medvqa_xl.reviewing.sheet import FILLED_IN, Line, read_sheet

FAULTS_SHOWN = 30


def import_sheets(folder: Path, files: list[Path], reviewer: str, overrule: bool) -> str:
    lines = [line for file in files for line in read_sheet(file)]
    with lock_for(folder):
        build = read_build(folder)
        ledger = _Ledger(build, read_reviews(folder), overrule)
        faults = []
        for line in lines:
            try:
                ledger.enter(line, reviewer)
            except ValueError as error:
                faults.append(f"{line.place} ({line.id[:40]}): {error}.")
        if faults:
            heading = f"Nothing was imported. Rows with a fault: {len(faults):,}."
            raise MedVqaError("\n".join([heading, *faults[:FAULTS_SHOWN]]))
        changes = apply_reviews(build.halves, ledger.reviews) != build.halves
        reviewed = reviewed_and_checked(build, ledger.reviews) if changes else build
        # Reviews first: if the rest is cut short, the next import or build finishes it.
        if ledger.new:
            write_reviews(folder, ledger.reviews)
        if changes:
            write_folder(folder, reviewed)
    return "\n".join([*ledger.notes, _summary(ledger.new), *_alarms(reviewed, ledger.new)])


class _Ledger:
    def __init__(self, build: Build, recorded: list[Review], overrule: bool) -> None:
        self.texts: dict[str, dict[str, Text]] = defaultdict(dict)
        for row in chain(*build.halves.values()):
            self.texts[row["id"]][row["language"]] = text_of(row)
        self.reviews, self.overrule, self.first_new = recorded, overrule, len(recorded)
        self.discarded = {each.id for each in recorded if each.discards and not each.replaced}
        self.positions = defaultdict(list)
        for position, review in enumerate(recorded):
            self.positions[review.id, review.language].append(position)
        self.notes: list[str] = []

    @property
    def new(self) -> list[Review]:
        return self.reviews[self.first_new :]

    def enter(self, line: Line, reviewer: str) -> None:
        texts = self.texts[line.id]
        if not any(line.cells[column].strip() for column in FILLED_IN):
            return
        if not texts and line.id not in self.discarded:
            raise ValueError("the dataset has no such id. Correct it, or name the right dataset")
        review = line.review(texts, reviewer)
        earlier = {p: self.reviews[p] for p in self.positions[review.id, review.language]}
        if not (review.medical or review.linguistic or review.correction) or any(
            _same(review, each) for each in earlier.values()
        ):
            return
        current = _wording(texts.get(ENGLISH)), _wording(texts.get(review.language))
        is_current = current == (review.english, review.translation)
        for position, other in earlier.items():
            if not other.replaced and _conflict(review, other):
                own = other.reviewer.casefold() == review.reviewer.casefold()
                if position >= self.first_new or not (is_current and (own or self.overrule)):
                    raise ValueError(
                        _conflict_message(review, other, is_current, position < self.first_new)
                    )
                self.reviews[position] = replace(other, replaced=True)
        if not texts:
            self.notes.append(f"{review.id} was discarded earlier, and stays so.")
        elif not is_current:
            raise ValueError(
                "its english or translation is not the dataset's, so the sheet was made from older "
                "text or was edited there. Export again, or clear this row's verdicts"
            )
        self.positions[review.id, review.language].append(len(self.reviews))
        self.reviews.append(review)


def _wording(text: Text | None) -> str:
    return wording_of(lettered(text)) if text else ""


def _same(one: Review, other: Review) -> bool:
    seen, given = (
        (r.reviewer, r.english, r.translation, r.medical, r.linguistic, _wording(r.correction))
        for r in (one, other)
    )
    return seen == given


def _conflict(one: Review, other: Review) -> bool:
    """A medical pass and a linguistic fail judge different things, and can both stand."""
    if (one.english, one.translation) != (other.english, other.translation):
        return False
    if one.correction and other.correction:
        return _wording(one.correction) != _wording(other.correction)
    if (one.correction and other.discards) or (one.discards and other.correction):
        return True
    verdicts = zip(_verdicts(one), _verdicts(other), strict=True)
    return any(a and b and a != b for a, b in verdicts)


def _verdicts(review: Review) -> list[str]:
    """A correction with no failing verdict faults the text in whatever its author judged."""
    given = [review.medical, review.linguistic]
    if review.correction and "fail" not in given:
        return ["fail" if verdict or not any(given) else "" for verdict in given]
    return list(given)


def _conflict_message(review: Review, other: Review, is_current: bool, recorded: bool) -> str:
    def said(each: Review) -> str:
        verdicts = f"medical {each.medical or 'none'}, linguistic {each.linguistic or 'none'}"
        return f"{each.reviewer} ({verdicts}{', corrected' if each.correction else ''})"

    if not recorded:
        remedy = "Let them agree, or clear one"
    elif is_current:
        remedy = "Clear this row, or give --overrule to let it stand"
    else:
        remedy = "The text has since changed: clear this row, or review it in a new export"
    return f"{said(review)} conflicts with {said(other)}. {remedy}"


def _summary(new: list[Review]) -> str:
    if not new:
        return "There is no new verdict or correction, so nothing changed."
    corrected, discarded = sum(bool(r.correction) for r in new), sum(r.discards for r in new)
    names = ", ".join(dict.fromkeys(review.reviewer for review in new))
    approved = len(new) - corrected - discarded
    counts = f"{approved} approvals, {corrected} corrections and {discarded} discards"
    return f"Recorded {counts} by {names}."


def _alarms(build: Build, new: list[Review]) -> list[str]:
    corrected = {(review.id, review.language) for review in new if review.correction}
    return [f"Check {each}" for each in build.findings if (each.id, each.language) in corrected]
