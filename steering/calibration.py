"""Makes steering vectors from the calibration half, and caches them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import torch

from dataset_builder.errors import MedVqaError
from dataset_builder.files import cache_folder
from dataset_builder.items import CALIBRATION, Row
from dataset_builder.languages import ENGLISH
from dataset_builder.parquet import digest_rows
from lmeval_tasks.dataset import open_scenario
from lmeval_tasks.prompts import prompt_for, prompt_version
from steering.chat import make_prompt
from steering.engine import Engine, Job, Wanted
from steering.equations import fit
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
    """All cells in one pass, so that each image is read once."""
    needed = sorted({*origins, *(Cell(cell.scenario, ENGLISH) for cell in origins)})
    rows_of = {
        cell: open_scenario(cell.scenario).rows(CALIBRATION, cell.language) for cell in needed
    }
    rows = [row for each in rows_of.values() for row in each]
    jobs = [Job(make_prompt(engine.model, prompt_for(row), row)) for row in rows]
    outcomes = engine.run(jobs, Wanted(state_layers=(engine.model.layer,)), "Calibrating")
    states = torch.cat([outcome.states for outcome in outcomes])
    states_of = dict(
        zip(needed, states.split([len(each) for each in rows_of.values()]), strict=True)
    )

    calibrated = {}
    for cell, origin in origins.items():
        english = Cell(cell.scenario, ENGLISH)
        if _ids(rows_of[cell]) != _ids(rows_of[english]):
            raise MedVqaError(
                f"The calibration rows of {cell} are not those of {english}, so they cannot be "
                "paired. Run `medvqa-xl build` again."
            )
        labels = [row["anatomy"] for row in rows_of[cell]], [row["factor"] for row in rows_of[cell]]
        calibrated[cell] = Calibrated(fit(states_of[english], states_of[cell], labels), origin)
    return calibrated


def _ids(rows: list[Row]) -> list[str]:
    return [row["id"] for row in rows]
