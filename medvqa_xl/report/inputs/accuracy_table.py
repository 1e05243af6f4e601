"""Cells from a CSV file of accuracies, one row for each model, scenario and language."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path

from dataset_builder.errors import MedVqaError, some_of
from dataset_builder.items import tidy
from dataset_builder.languages import LANGUAGES, Language
from dataset_builder.scenarios import DEMO, SCENARIOS, Scenario
from dataset_builder.tables import read_table
from medvqa_xl.report.cells import Cell, distinct
from medvqa_xl.study.files import BASELINE

KEYS = ("model", "scenario", "language")
SCORES = ("accuracy", "baseline", "steered")
NOT_MEASURED = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
# A percentage has no thousands, so a comma can only be a decimal mark.
PERCENTAGE = re.compile(r"\+?(\d*[.,]?\d+(?:e[+-]?\d+)?) ?%?", re.IGNORECASE)


def read_accuracy_table(file: Path, notes: list[str]) -> list[Cell]:
    cells: list[Cell] = []
    empty = []
    highest_bare = dict.fromkeys(SCORES, 0.0)  # Of the numbers without a percent sign.
    for place, row in _rows(file):
        for column in (name for name in SCORES if name in row):
            if row[column].lower() in NOT_MEASURED:
                empty.append(place)
                continue
            try:
                cells.append(_cell(file, row, column))
            except ValueError as error:
                raise MedVqaError(f"{file}, {place}: {error}") from error
            if "%" not in row[column]:
                highest_bare[column] = max(highest_bare[column], cells[-1].accuracy)
    if not cells:
        raise MedVqaError(f"{file} has no scores. Add a row for each model, scenario and language.")
    if doubtful := [column for column, highest in highest_bare.items() if 0 < highest <= 1]:
        raise MedVqaError(
            f"The numbers under {doubtful[0]} in {file} are at most 1, so they may be shares. "
            "Write 0.62 as 62 or as 62%."
        )
    if empty:
        notes.append(f"{file} lacks a score, which was left out, on {some_of(distinct(empty))}.")
    return cells


def _rows(file: Path) -> Iterator[tuple[str, dict[str, str]]]:
    for place, cells in read_table(file, [*KEYS, SCORES], optional=["run", "group"]):
        yield place, {name: tidy(unicodedata.normalize("NFKC", cells[name])) for name in cells}


def _cell(file: Path, row: dict[str, str], column: str) -> Cell:
    if not row["model"]:
        raise ValueError("the model is empty. Name it on every row.")
    number = PERCENTAGE.fullmatch(row[column])
    if not number or (accuracy := float(number[1].replace(",", "."))) > 100:
        raise ValueError(f"{column} is {row[column]!r}. Write a percentage from 0 to 100.")
    scenario = _code(row, "scenario", SCENARIOS)
    return Cell(
        source=file,
        model=row["model"],
        scenario=scenario,
        language=_code(row, "language", LANGUAGES),
        run=(row.get("run", "").lower() or BASELINE) if column == "accuracy" else column,
        accuracy=accuracy,
        model_group=row.get("group", "").lower() or None,
        synthetic=scenario in DEMO,
    )


def _code(row: dict[str, str], column: str, known: Mapping[str, Language | Scenario]) -> str:
    for code, each in known.items():
        if row[column].lower() in (code, each.name.lower()):
            return code
    raise ValueError(f"unknown {column} {row[column]!r}. Choose from: {', '.join(known)}.")
