"""Finds what the given paths hold, and reads it as cells."""

from collections.abc import Iterable
from pathlib import Path

from dataset_builder.errors import MedVqaError
from medvqa_xl.elsewhere.files import SUFFIX
from medvqa_xl.report.cells import Cell, distinct
from medvqa_xl.report.inputs.accuracy_table import read_accuracy_table
from medvqa_xl.report.inputs.harness import RESULTS_PATTERN, read_results
from medvqa_xl.report.inputs.scores import read_scored
from medvqa_xl.report.inputs.study import read_study
from medvqa_xl.study.files import RECORD

WANTED = "Name a study folder, the output of lm_eval or `medvqa-xl score`, or a CSV table."


def read_inputs(paths: Iterable[Path], notes: list[str]) -> list[Cell]:
    """Adds to `notes` what a reader of the report should know about the files."""
    files = distinct(file for path in paths for file in _files(path))
    cells = [cell for file in files for cell in _read(file, notes)]
    if not cells:
        raise MedVqaError(" ".join(["There are no MedVQA-XL scores to report.", *notes, WANTED]))
    return cells


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise MedVqaError(f"{path} does not exist. {WANTED}")
    if not path.is_dir():
        return [path]
    # Beside runs, CSV files are more likely a report's or a dataset's than input.
    found = [*path.rglob(RECORD), *path.rglob(RESULTS_PATTERN), *path.rglob(f"*{SUFFIX}")]
    found = found or list(path.glob("*.csv"))
    if not found:
        raise MedVqaError(f"{path} holds no finished study, lm_eval results or table. {WANTED}")
    return sorted(found)


def _read(file: Path, notes: list[str]) -> list[Cell]:
    try:
        if file.name == RECORD:
            return read_study(file.parent)
        if file.name.endswith(SUFFIX):
            return read_scored(file)
        if file.suffix == ".json":
            return read_results(file, notes)
        if file.suffix == ".jsonl":
            raise MedVqaError(f"{file} is only a part of a run. Name the folder that holds it.")
        return read_accuracy_table(file, notes)
    except OSError as error:
        raise MedVqaError(f"Cannot read {error.filename}: {error.strerror}. {WANTED}") from error
