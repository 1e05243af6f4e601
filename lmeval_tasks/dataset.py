"""Finds the dataset that tasks and calibration read, building it on first use."""

import os
import sys
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

from filelock import FileLock
from huggingface_hub import snapshot_download

from dataset_builder.errors import MedVqaError
from dataset_builder.files import LANGUAGE_FILE, PACKAGE, cache_folder, user_languages
from dataset_builder.items import CALIBRATION, Halves, Row
from dataset_builder.languages import LANGUAGES
from dataset_builder.parquet import digest_rows
from dataset_builder.scenarios import BENCHMARK, DEMO, RESTRICTED, SCENARIOS, same_source
from hub_card.card import scenario_digest
from hub_card.folder import CARD, config_names, is_built, read_folder, withheld_scenarios
from hub_card.writing import build_folder

DEFAULT_FOLDER = Path("medvqa-xl")


@dataclass(frozen=True)
class ScenarioData:
    location: str
    digest: str
    halves: Halves

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys(row["language"] for row in self.halves[CALIBRATION]))

    def rows(self, split: str, language: str) -> list[Row]:
        rows = [row for row in self.halves[split] if row["language"] == language]
        if not rows:
            raise MedVqaError(
                f"{self.location} has this scenario in {', '.join(self.languages)}, not in "
                f"{language!r}. Name only those, or run `medvqa-xl translate` and build again."
            )
        return rows


def open_scenario(code: str) -> ScenarioData:
    location, folder = locate(same_source(code))
    # The card names the data files by their content, so it changes whenever they do.
    card = (folder / CARD).read_bytes()
    return _scenario(location, folder, card, code)


@lru_cache(maxsize=len(SCENARIOS))
def _scenario(location: str, folder: Path, card: bytes, code: str) -> ScenarioData:
    everything = _read_once(folder, card, tuple(same_source(code)))
    halves = {
        split: [row for row in rows if row["scenario"] == code]
        for split, rows in everything.items()
    }
    if not halves[CALIBRATION]:
        raise missing_config(location, code)
    return ScenarioData(location, scenario_digest(halves, code), halves)


@lru_cache(maxsize=2)
def _read_once(folder: Path, _card: bytes, scenarios: tuple[str, ...]) -> Halves:
    return read_folder(folder, scenarios)


def missing_config(location: str, code: str) -> MedVqaError:
    if code not in SCENARIOS:
        return MedVqaError(f"The dataset at {location} has no {code!r}. Run `medvqa-xl build`.")
    how = "--mmxu FILE --mimic DIR" if code in RESTRICTED else f"{code} in --scenarios"
    return MedVqaError(
        f"The dataset at {location} was built without the scenario {code!r}. Run `medvqa-xl build` "
        f"with {how}, or point MEDVQA_XL_DATASET at a build that has it."
    )


def locate(scenarios: list[str]) -> tuple[str, Path]:
    """The name to record in results, and the folder. `scenarios` are built if nothing is."""
    given = os.environ.get("MEDVQA_XL_DATASET") or (is_built(DEFAULT_FOLDER) and DEFAULT_FOLDER)
    if given and scenarios[0] not in DEMO:
        location, folder = fetch(str(given))
        if scenarios[0] not in withheld_scenarios(folder):
            return location, folder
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
    """Changes with the translations and our code, so that an upgrade never reads an older build."""
    users = (user_languages().glob(f"*/{name}") for name in (LANGUAGE_FILE, "*.jsonl"))
    files = sorted(chain(PACKAGE.rglob("*.*"), *users))
    return digest_rows(file.read_bytes() for file in files if file.suffix != ".pyc")


def built_scenarios() -> list[str]:
    _, folder = locate(list(BENCHMARK))
    return [name for name in config_names(folder) if name in BENCHMARK or name in DEMO]


def built_languages(scenarios: list[str]) -> list[str]:
    """Those that all of the scenarios have."""
    built = [open_scenario(code).languages for code in scenarios]
    return [code for code in LANGUAGES if all(code in each for each in built)]
