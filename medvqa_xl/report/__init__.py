"""`medvqa-xl report`: inputs become cells, cells become parts, and parts become files."""

from collections.abc import Iterable
from pathlib import Path

from medvqa_xl.report.inputs import read_inputs
from medvqa_xl.report.output import PAGE, report_files
from medvqa_xl.report.output.folder import write_files
from medvqa_xl.report.parts import make_parts
from medvqa_xl.report.summary import plain_summary

__all__ = ["write_report"]


def write_report(paths: Iterable[str | Path], out: str | Path) -> str:
    """Reports on study folders, lm_eval output and accuracy tables. Returns the plain summary."""
    notes: list[str] = []
    parts = make_parts(read_inputs(map(Path, paths), notes), notes)
    write_files(Path(out), report_files(parts))
    return f"{plain_summary(parts)}\n\nThe whole report: {Path(out) / PAGE}"
