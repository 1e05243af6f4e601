"""Cells from a CSV file of accuracies, one row for each model, scenario and language."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path

from dataset_builder.errors import MedVqaError
from dataset_builder.items import tidy
from dataset_builder.languages import LANGUAGES, Language
from dataset_builder.scenarios import DEMO, SCENARIOS, Scenario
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
    for line, row in _rows(file):
        for column in (name for name in SCORES if name in row):
            if row[column].lower() in NOT_MEASURED:
                empty.append(str(line))
                continue
            try:
                cells.append(_cell(file, row, column))
            except ValueError as error:
                raise MedVqaError(f"{file}, line {line}: {error}") from error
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
        lines = ", ".join(distinct(empty))
        notes.append(f"{file} lacks a score, which was left out, on line {lines}.")
    return cells


def _rows(file: Path) -> Iterator[tuple[int, dict[str, str]]]:
    try:
        text = unicodedata.normalize("NFKC", file.read_text(encoding="utf-8-sig"))
        lines = text.splitlines(keepends=True)
        start, delimiter, header = _find_header(file, lines)
        reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
        records = [(start + reader.line_num, list(map(tidy, values))) for values in reader]
    except (UnicodeDecodeError, csv.Error) as error:
        raise MedVqaError(f"{file} is not UTF-8 text. Save it as CSV UTF-8.") from error
    for line, values in records:
        is_comment = any(values) and values[0].startswith("#") and not any(values[1:])
        if not any(values) or is_comment or list(map(_name, values)) == header:
            continue
        if any(values[len(header) :]):
            raise MedVqaError(
                f"{file}, line {line}: {len(values)} values under {len(header)} headings. "
                f"Put quotes around a value that holds {delimiter!r}."
            )
        yield line, dict(zip(header, values + [""] * len(header), strict=False))


def _find_header(file: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The header's line number, the delimiter and the names. A title may stand above it."""
    for number, line in enumerate(lines, start=1):
        for delimiter in ",;\t|":
            values = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            names = list(map(_name, values))
            if set(KEYS) <= set(names) and set(SCORES) & set(names):
                if twice := [name for name in KEYS + SCORES if names.count(name) > 1]:
                    raise MedVqaError(f"{file} has two columns named {twice[0]}. Keep one.")
                return number, delimiter, names
    raise MedVqaError(
        f"{file} has no header row with the columns {', '.join(KEYS)} and either accuracy, or "
        "baseline and steered. Name the columns so, and save it as CSV UTF-8."
    )


def _name(heading: str) -> str:
    return heading.lower().strip(" #%()[]")  # As in "Accuracy (%)".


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
