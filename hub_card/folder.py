"""Reads a built dataset folder."""

import re
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import yaml
from huggingface_hub import metadata_load

from dataset_builder.errors import MedVqaError
from dataset_builder.items import SPLITS, Halves
from dataset_builder.parquet import read_rows
from dataset_builder.scenarios import SCENARIOS
from hub_card.card import Build
from hub_card.configs import FORMAT_KEY, FORMAT_VERSION, WITHHELD_KEY
from hub_card.notes import read_notes

CARD = "README.md"
OUR_DATA_FILE = re.compile(r"(?P<source>[a-z-]+)-(calibration|test)-[0-9a-f]{16}\.parquet")


def is_built(folder: Path) -> bool:
    return FORMAT_KEY in _header(folder)


def config_names(folder: Path) -> list[str]:
    return [config["config_name"] for config in _header(folder)["configs"]]


def withheld_scenarios(folder: Path) -> list[str]:
    """Those that a published dataset leaves for its users to build."""
    return list(_header(folder).get(WITHHELD_KEY, ()))


def read_folder(folder: Path, scenarios: Collection[str] = SCENARIOS) -> Halves:
    """The rows of those scenarios' sources, with images as their files' bytes."""
    if not is_built(folder):
        raise MedVqaError(f"{folder} is not a MedVQA-XL dataset. Make one with `medvqa-xl build`.")
    starts = tuple(f"{SCENARIOS[code].source}-" for code in scenarios)
    try:
        return {
            split: read_rows(path for path in paths if path.name.startswith(starts))
            for split, paths in _listed_files(folder).items()
        }
    except (OSError, pa.ArrowException) as error:
        raise MedVqaError(
            f"The dataset at {folder} is damaged ({error}). Run `medvqa-xl build` again."
        ) from error


def read_build(folder: Path, scenarios: Collection[str] = SCENARIOS) -> Build:
    halves = {
        split: [row for row in rows if row["scenario"] in scenarios]
        for split, rows in read_folder(folder, scenarios).items()
    }
    items, left_out = read_notes(folder, halves)
    left_out = [each for each in left_out if each.id.partition("-")[0] in scenarios]
    return Build(items, left_out, halves, [], withheld_scenarios(folder))


def _header(folder: Path) -> dict[str, Any]:
    try:
        return _parsed_once(folder / CARD, (folder / CARD).read_bytes())
    except (OSError, ValueError, yaml.YAMLError):
        return {}


@lru_cache(maxsize=4)
def _parsed_once(card: Path, _content: bytes) -> dict[str, Any]:
    return metadata_load(card) or {}


def _listed_files(folder: Path) -> dict[str, list[Path]]:
    header = _header(folder)
    if header[FORMAT_KEY] != FORMAT_VERSION:
        raise MedVqaError(
            f"{folder} has dataset format {header[FORMAT_KEY]}, and this release reads format "
            f"{FORMAT_VERSION}. Upgrade medvqa-xl."
        )
    entries = [entry for config in header["configs"] for entry in config["data_files"]]
    # Only the name is taken from the card, so that no card can point outside its folder.
    return {
        split: list(
            dict.fromkeys(
                folder / "data" / Path(path).name
                for entry in entries
                if entry["split"] == split
                for path in entry["path"]
            )
        )
        for split in SPLITS
    }
