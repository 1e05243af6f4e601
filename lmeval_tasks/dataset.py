"""Finds the dataset that tasks and calibration read, building it on first use."""

import os
import sys
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from filelock import FileLock
from huggingface_hub import snapshot_download

from dataset_builder.errors import MedVqaError
from dataset_builder.files import PACKAGE, cache_folder
from dataset_builder.items import CALIBRATION, Halves, Row
from dataset_builder.parquet import digest_rows
from dataset_builder.scenarios import BENCHMARK, DEMO, SCENARIOS, same_source
from hub_card.card import scenario_digest
from hub_card.folder import CARD, build_folder, config_names, is_built, read_folder

DEFAULT_FOLDER = Path("medvqa-xl")


@dataclass(frozen=True)
class ScenarioData:
    location: str
    digest: str
    halves: Halves

    def rows(self, split: str, language: str) -> list[Row]:
        rows = [row for row in self.halves[split] if row["language"] == language]
        if not rows:
            raise MedVqaError(
                f"{self.location} has no {split} rows in {language!r}. Run `medvqa-xl build` again."
            )
        return rows


def open_scenario(code: str) -> ScenarioData:
    location, folder = locate(same_source(code))
    # The card names the data files by their content, so it changes whenever they do.
    card = (folder / CARD).read_bytes()
    return _scenario(location, folder, card, code)


@lru_cache(maxsize=len(SCENARIOS))
def _scenario(location: str, folder: Path, card: bytes, code: str) -> ScenarioData:
    everything = _read_once(folder, card)
    halves = {
        split: [row for row in rows if row["scenario"] == code]
        for split, rows in everything.items()
    }
    if not halves[CALIBRATION]:
        raise missing_scenario(location, code)
    return ScenarioData(location, scenario_digest(halves, code), halves)


@lru_cache(maxsize=2)
def _read_once(folder: Path, _card: bytes) -> Halves:
    return read_folder(folder)


def missing_scenario(location: str, code: str) -> MedVqaError:
    return MedVqaError(
        f"The dataset at {location} was built without the scenario {code!r}. Run `medvqa-xl build` "
        f"with {code} in --scenarios, or point MEDVQA_XL_DATASET at a build that has it."
    )


def locate(scenarios: list[str]) -> tuple[str, Path]:
    """The name to record in results, and the folder. `scenarios` are built if nothing is."""
    if scenarios[0] not in DEMO:
        if given := os.environ.get("MEDVQA_XL_DATASET"):
            return fetch(given)
        if is_built(DEFAULT_FOLDER):
            return fetch(str(DEFAULT_FOLDER))
    folder = cache_folder("datasets") / f"{'+'.join(scenarios)}-{_builder_digest()}"
    with FileLock(f"{folder}.lock"):
        if not is_built(folder):
            print(f"Building {', '.join(scenarios)} in {folder}", file=sys.stderr)
            build_folder(folder, scenarios)
    return str(folder), folder


def fetch(dataset: str) -> tuple[str, Path]:
    """A built folder, or a local copy of a Hub id."""
    folder = Path(dataset).expanduser()
    if folder.exists():
        folder = folder.resolve()
        dataset = str(folder)
    else:
        try:
            folder = _hub_copy(dataset)
        except (OSError, ValueError) as error:
            raise MedVqaError(
                f"The dataset {dataset!r} is not a folder, and could not be fetched as a Hub id "
                f"({type(error).__name__}). Correct the name, or run `medvqa-xl build`."
            ) from error
    if not is_built(folder):
        raise MedVqaError(f"{dataset} is not a MedVQA-XL dataset. Make one with `medvqa-xl build`.")
    return dataset, folder


@cache
def _hub_copy(name: str) -> Path:
    """Fetched once, so that every task of a run reads the same revision."""
    return Path(snapshot_download(name, repo_type="dataset"))


@cache
def _builder_digest() -> str:
    """Changes with our translations and code, so that an upgrade never reads an older build."""
    files = sorted(PACKAGE.rglob("*.*"))
    return digest_rows(file.read_bytes() for file in files if file.suffix != ".pyc")


def built_scenarios() -> list[str]:
    _, folder = locate(list(BENCHMARK))
    return [name for name in config_names(folder) if name in SCENARIOS]
