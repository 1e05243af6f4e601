"""A vectors file that the user names, checked against the run that uses it."""

import logging
from collections.abc import Iterable
from pathlib import Path

from dataset_builder.errors import MedVqaError
from steering.calibration import origin_of
from steering.model import VisionModel
from steering.vector_files import Calibrated, Cell, load_vectors

logger = logging.getLogger(__name__)


class GivenVectors:
    def __init__(self, path: Path, layer: int | None) -> None:
        self.path = path
        self.cells = load_vectors(path)
        layers = {each.origin.layer for each in self.cells.values()}
        self.layer = min(layers) if layer is None else layer
        if layers != {self.layer}:
            raise MedVqaError(
                f"{path} was calibrated at layer {min(layers)}, not layer {self.layer}. "
                "Leave out layer= to use the file's, or vectors= to calibrate anew."
            )

    def check_model(self, model: VisionModel) -> None:
        for _, origin in self.cells.values():
            if origin.revision != model.revision:
                raise MedVqaError(
                    f"{self.path} was calibrated on the model {origin.model} (revision "
                    f"{origin.revision}), not {model.name} (revision {model.revision}). "
                    "Use that model, or leave out vectors= to calibrate this one."
                )

    def select(self, model: VisionModel, cells: Iterable[Cell]) -> dict[Cell, Calibrated]:
        cells = list(cells)
        if missing := [str(cell) for cell in cells if cell not in self.cells]:
            raise MedVqaError(
                f"{self.path} has no vectors for {', '.join(missing)}. Make a file that has them "
                "with `medvqa-xl calibrate`, or leave out vectors= to calibrate now."
            )
        # Carrying vectors to other settings or data is a fair experiment, so it is allowed.
        differing = {
            name
            for cell in cells
            for name in ("image_settings", "prompt_version", "dataset_digest")
            if getattr(self.cells[cell].origin, name) != getattr(origin_of(model, cell), name)
        }
        if differing:
            logger.warning(
                "%s was calibrated with other %s.", self.path, ", ".join(sorted(differing))
            )
        return {cell: self.cells[cell] for cell in cells}
