"""Steering vectors as safetensors files that say what they were made from."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError, safe_open
from safetensors.torch import save, save_file
from torch import Tensor

from dataset_builder.errors import MedVqaError
from dataset_builder.files import atomic_path
from dataset_builder.items import short_digest
from dataset_builder.languages import ENGLISH
from steering.equations import FACTORS, FactorVectors, Vectors

FORMAT_VERSION = 1
METADATA_KEY = "medvqa_xl"


class Cell(NamedTuple):
    scenario: str
    language: str

    @property
    def english(self) -> "Cell":
        return Cell(self.scenario, ENGLISH)

    def __str__(self) -> str:
        return f"{self.scenario}/{self.language}"


@dataclass(frozen=True)
class Origin:
    """Everything that a cell's vectors depend on."""

    model: str
    revision: str
    dtype: str
    layer: int
    image_settings: dict[str, Any]
    prompt_version: str
    dataset_digest: str


class Calibrated(NamedTuple):
    vectors: Vectors
    origin: Origin


def _tensors(vectors: Vectors) -> dict[str, Tensor]:
    tensors = {"language": vectors.language}
    for name, factor in zip(FACTORS, vectors.factors, strict=True):
        tensors |= {f"{name}/shifts": factor.shifts, f"{name}/centroids": factor.centroids}
    return tensors


def vectors_digest(vectors: Vectors) -> str:
    return short_digest(save(_tensors(vectors)))


def save_vectors(cells: dict[Cell, Calibrated], path: Path) -> None:
    tensors = {
        f"{cell}/{name}": tensor
        for cell, (vectors, _) in cells.items()
        for name, tensor in _tensors(vectors).items()
    }
    origins = {str(cell): asdict(origin) for cell, (_, origin) in cells.items()}
    record = json.dumps({"format": FORMAT_VERSION, "cells": origins})
    try:
        with atomic_path(path) as draft:
            save_file(tensors, draft, metadata={METADATA_KEY: record})
    except (OSError, SafetensorError) as error:
        raise MedVqaError(f"Cannot write {path}: {error}. Choose another file.") from error


def load_vectors(path: Path) -> dict[Cell, Calibrated]:
    try:
        with safe_open(path, "pt") as file:
            record = json.loads((file.metadata() or {})[METADATA_KEY])
            if record["format"] != FORMAT_VERSION:
                raise MedVqaError(
                    f"{path} has vector format {record['format']}, and this release reads format "
                    f"{FORMAT_VERSION}. Upgrade medvqa-xl."
                )
            return {
                Cell(*cell.split("/")): Calibrated(_read(file, cell), Origin(**origin))
                for cell, origin in record["cells"].items()
            }
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise MedVqaError(
            f"{path} is not a readable vectors file ({error}). "
            "Make one with `medvqa-xl calibrate --out FILE`."
        ) from error


def _read(file: Any, cell: str) -> Vectors:
    def tensor(name: str) -> Any:
        found = file.get_tensor(f"{cell}/{name}")
        if not found.isfinite().all():
            raise ValueError(f"{cell}/{name} is not finite")
        return found

    factors = (
        FactorVectors(tensor(f"{name}/shifts"), tensor(f"{name}/centroids")) for name in FACTORS
    )
    return Vectors(tensor("language"), tuple(factors))
