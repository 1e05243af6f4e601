"""A method turns each question into a job for the engine: a prompt, and one edit or none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dataset_builder.items import Row
from steering.calibration import CalibrationHalf
from steering.chat import Prompt
from steering.engine import Engine, Job
from steering.equations import Vectors
from steering.vector_files import Cell


class Question(NamedTuple):
    row: Row
    prompt: Prompt

    @property
    def cell(self) -> Cell:
        return Cell(self.row["scenario"], self.row["language"])


@dataclass(frozen=True)
class Context:
    engine: Engine
    layer: int
    strength: float
    # Either may have to calibrate, so a method asks once for all the cells that it needs.
    vectors: Callable[[list[Cell]], dict[Cell, Vectors]]
    calibration_half: Callable[[list[Cell]], CalibrationHalf]
    keep_in: Path | None  # For a method that runs the model itself.


Method = Callable[[Context, Sequence[Question]], list[Job]]
