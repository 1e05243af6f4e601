"""Writes and reads a built dataset folder."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import yaml
from huggingface_hub import metadata_load

from dataset_builder.build import collect_items, translate_items
from dataset_builder.checks import run_checks
from dataset_builder.errors import MedVqaError
from dataset_builder.files import atomic_path
from dataset_builder.items import SPLITS, Halves, Item
from dataset_builder.parquet import digest_rows, read_rows, write_rows
from dataset_builder.scenarios import DEMO, SCENARIOS
from hub_card.card import Build, render_card
from hub_card.configs import FORMAT_KEY, FORMAT_VERSION, DataFiles

CARD = "README.md"
OUR_DATA_FILE = re.compile(r"[a-z-]+-(calibration|test)-[0-9a-f]{16}\.parquet")


def build_folder(folder: Path, scenarios: Iterable[str], skip_unmatched: bool = False) -> Build:
    scenarios = set(scenarios)
    if not scenarios or 0 < len(scenarios & DEMO.keys()) < len(scenarios):
        raise MedVqaError("Name at least one scenario, and do not mix real and demo scenarios.")
    if (folder / CARD).exists() and not is_built(folder):
        raise MedVqaError(f"{folder} holds a {CARD} that is not our card. Choose another --out.")
    items, left_out = collect_items(scenarios, skip_unmatched)
    halves = translate_items(items)
    build = Build(items, left_out, halves, run_checks(halves))
    try:
        write_folder(folder, build)
    except OSError as error:
        raise MedVqaError(f"Cannot write to {folder}: {error}. Choose another --out.") from error
    return build


def write_folder(folder: Path, build: Build) -> None:
    """Data files are named for their content, so replacing the card switches builds at once."""
    items, halves = build.items, build.halves
    files: DataFiles = {}
    for source in dict.fromkeys(SCENARIOS[item.scenario].source for item in items):
        for split in SPLITS:
            rows = [row for row in halves[split] if SCENARIOS[row["scenario"]].source == source]
            files[source, split] = f"data/{source}-{split}-{digest_rows(rows)}.parquet"
            with atomic_path(folder / files[source, split]) as draft:
                write_rows(rows, draft)
    with atomic_path(folder / "labels.csv") as labels, atomic_path(folder / CARD) as card:
        _write_labels(items, labels)
        card.write_bytes(render_card(build, files).encode())
    for path in folder.glob("data/*"):
        if OUR_DATA_FILE.fullmatch(path.name) and f"data/{path.name}" not in files.values():
            path.unlink(missing_ok=True)


def _write_labels(items: list[Item], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "anatomy", "anatomy_by", "factor", "factor_by"])
        writer.writerows([item.id, *item.anatomy, *item.factor] for item in items)


def is_built(folder: Path) -> bool:
    return FORMAT_KEY in _header(folder)


def config_names(folder: Path) -> list[str]:
    return [config["config_name"] for config in _header(folder)["configs"]]


def read_folder(folder: Path) -> Halves:
    """The default config's rows, with images as their files' bytes."""
    if not is_built(folder):
        raise MedVqaError(f"{folder} is not a MedVQA-XL dataset. Make one with `medvqa-xl build`.")
    try:
        return {split: read_rows(paths) for split, paths in _listed_files(folder).items()}
    except (OSError, pa.ArrowException) as error:
        raise MedVqaError(
            f"The dataset at {folder} is damaged ({error}). Run `medvqa-xl build` again."
        ) from error


def _header(folder: Path) -> dict[str, Any]:
    try:
        return metadata_load(folder / CARD) or {}
    except (OSError, ValueError, yaml.YAMLError):
        return {}


def _listed_files(folder: Path) -> dict[str, list[Path]]:
    header = _header(folder)
    if header[FORMAT_KEY] != FORMAT_VERSION:
        raise MedVqaError(
            f"{folder} has dataset format {header[FORMAT_KEY]}, and this release reads format "
            f"{FORMAT_VERSION}. Upgrade medvqa-xl."
        )
    # Only the name is taken from the card, so that no card can point outside its folder.
    return {
        entry["split"]: [folder / "data" / Path(path).name for path in entry["path"]]
        for entry in header["configs"][0]["data_files"]
    }
