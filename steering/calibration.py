"""Makes steering vectors from the calibration half, and caches them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor

from dataset_builder.errors import MedVqaError
from dataset_builder.files import cache_folder
from dataset_builder.items import CALIBRATION, Row
from dataset_builder.languages import ENGLISH
from dataset_builder.parquet import digest_rows
from lmeval_tasks.dataset import open_scenario
from lmeval_tasks.prompts import prompt_for, prompt_version
from steering.chat import make_prompt
from steering.engine import Engine, Job, Wanted
from steering.equations import Vectors, fit
from steering.model import VisionModel
from steering.vector_files import Calibrated, Cell, Origin, load_vectors, save_vectors


def origin_of(model: VisionModel, cell: Cell) -> Origin:
    """What the cell's vectors would be made from now."""
    return Origin(
        model=model.name,
        revision=model.revision,
        dtype=model.dtype,
        layer=model.layer,
        image_settings=model.image_settings,
        prompt_version=prompt_version(ENGLISH, cell.language),
        dataset_digest=open_scenario(cell.scenario).digest,
    )


def cache_path(cell: Cell, origin: Origin) -> Path:
    """Named for the whole origin, so stale vectors are never found."""
    name = f"{cell.scenario}-{cell.language}-{digest_rows([asdict(origin)])}.safetensors"
    return cache_folder("vectors") / name


def calibrate(engine: Engine, cells: Iterable[Cell]) -> dict[Cell, Calibrated]:
    """Several processes share the work, so all of them must call this with the same cells."""
    origins = {cell: origin_of(engine.model, cell) for cell in cells}
    found: dict[Cell, Calibrated] = {}
    for cell, origin in origins.items():
        with suppress(MedVqaError):  # Not cached yet, or damaged: make it again.
            found |= load_vectors(cache_path(cell, origin))
    found = engine.ranks.gather(found)[0]  # On several machines, the caches may differ.
    if missing := {cell: origin for cell, origin in origins.items() if cell not in found}:
        for cell, calibrated in _measure(engine, missing).items():
            if engine.ranks.own == 0:
                save_vectors({cell: calibrated}, cache_path(cell, calibrated.origin))
            found[cell] = calibrated
    return {cell: found[cell] for cell in origins}


def _measure(engine: Engine, origins: dict[Cell, Origin]) -> dict[Cell, Calibrated]:
    half = CalibrationHalf(engine, origins, (engine.model.layer,))
    return {
        cell: Calibrated(half.vectors(cell, origin.layer), origin)
        for cell, origin in origins.items()
    }


class CalibrationHalf:
    """The cells' calibration rows and their English, with the states at some layers."""

    def __init__(
        self,
        engine: Engine,
        cells: Iterable[Cell],
        layers: tuple[int, ...],
        limit: int | None = None,
        keep_in: Path | None = None,
        title: str = "Calibrating",
    ) -> None:
        self.layers = layers
        self.rows = {
            cell: open_scenario(cell.scenario).rows(CALIBRATION, cell.language)[:limit]
            for cell in sorted({each for cell in cells for each in (cell, cell.english)})
        }
        for cell, rows in self.rows.items():
            if _ids(rows) != _ids(self.rows[cell.english]):
                raise MedVqaError(
                    f"The calibration rows of {cell} are not those of {cell.english}, so they "
                    "cannot be paired. Run `medvqa-xl build` again."
                )
        # All cells in one pass, so that each image is read once.
        rows = [row for each in self.rows.values() for row in each]
        jobs = [Job(make_prompt(engine.model, prompt_for(row), row)) for row in rows]
        outcomes = engine.run(jobs, Wanted(state_layers=layers), title, keep_in)
        states = torch.stack([outcome.states for outcome in outcomes])
        self._states = dict(
            zip(self.rows, states.split([*map(len, self.rows.values())]), strict=True)
        )

    def pair(self, cell: Cell, layer: int) -> tuple[Tensor, Tensor]:
        """The items' states in English, and in the cell's language."""
        depth = self.layers.index(layer)
        return self._states[cell.english][:, depth], self._states[cell][:, depth]

    def vectors(self, cell: Cell, layer: int, items: list[int] | None = None) -> Vectors:
        """From the items at those positions, or from all."""
        items = items or list(range(len(self.rows[cell])))
        rows = [self.rows[cell][item] for item in items]
        english, target = self.pair(cell, layer)
        labels = [row["anatomy"] for row in rows], [row["factor"] for row in rows]
        return fit(english[items], target[items], labels)


def _ids(rows: list[Row]) -> list[str]:
    return [row["id"] for row in rows]
