"""A study folder: one subfolder for each finished scenario, whose study.json is written last."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from dataset_builder.errors import MedVqaError
from dataset_builder.files import atomic_path

FORMAT_KEY, FORMAT_VERSION = "medvqa_xl_study", 1
RECORD, ITEMS, REPLIES, STATES = "study.json", "items.jsonl", "replies.jsonl", "states.safetensors"
BASELINE, FIXED, TUNED = "baseline", "fixed", "tuned"

States = dict[str, NDArray[np.float32]]
T = TypeVar("T")


@dataclass(frozen=True)
class RunSetting:
    method: str
    layer: int | None = None
    strength: float | None = None


@dataclass(frozen=True)
class CurvePoint:
    """Cross-validated shares (0 to 1). The unsteered model has no layer and no strength."""

    layer: int | None
    strength: float | None
    language: str
    items: int
    accuracy: float
    agreement: float
    unreadable: float


@dataclass(frozen=True)
class Tuning:
    criterion: Literal["accuracy", "agreement"]
    folds: int
    curve: list[CurvePoint]
    calibration_items: int | None = None  # Set where --calibration-items left some out.


@dataclass(frozen=True)
class StudyRecord:
    scenario: str
    model: str
    revision: str | None
    dtype: str
    image_settings: dict[str, Any]
    max_gen_toks: int
    dataset: str
    dataset_digest: str
    prompt_versions: dict[str, str]
    synthetic: bool
    runs: dict[str, RunSetting]
    tuning: Tuning
    command: str  # The lm_eval command that reproduces the tuned run.


@dataclass(frozen=True)
class Reply:
    run: str
    id: str
    language: str
    reply: str
    cut_off: bool = False


@dataclass(frozen=True)
class ScenarioStudy:
    record: StudyRecord
    items: Sequence[Mapping[str, Any]]  # Dataset rows. Their images are not stored.
    replies: Sequence[Reply]
    states: States  # (items, hidden) under `state_key`, in the order of `items` in that language.


def state_key(run: str, moment: Literal["before", "after"], language: str) -> str:
    return f"{run}/{moment}/{language}"


def write_scenario(study_folder: Path, study: ScenarioStudy) -> Path:
    folder = study_folder / study.record.scenario
    items = [{name: row[name] for name in row if name != "images"} for row in study.items]
    record = {FORMAT_KEY: FORMAT_VERSION, **asdict(study.record)}
    states = {key: np.ascontiguousarray(each, np.float32) for key, each in study.states.items()}
    files = {
        ITEMS: _json_lines(items),
        REPLIES: _json_lines([asdict(reply) for reply in study.replies]),
        STATES: save(states),
        RECORD: json.dumps(record, ensure_ascii=False, indent=1).encode(),
    }
    # An interrupted rewrite must look unfinished, not like the earlier study with other replies.
    (folder / RECORD).unlink(missing_ok=True)
    for name, content in files.items():
        with atomic_path(folder / name) as draft:
            draft.write_bytes(content)
    return folder


def finished_scenarios(study_folder: Path) -> list[Path]:
    return sorted(path.parent for path in study_folder.glob(f"*/{RECORD}"))


def read_record(folder: Path) -> StudyRecord:
    path = folder / RECORD
    version = _parse(dict[str, Any], _content(path), path).get(FORMAT_KEY)
    if version != FORMAT_VERSION:
        raise MedVqaError(
            f"{path} has study format {version}, and this release reads format {FORMAT_VERSION}. "
            "Upgrade medvqa-xl, or run the study again."
        )
    return _parse(StudyRecord, _content(path), path)


def read_scenario(folder: Path) -> ScenarioStudy:
    record = read_record(folder)
    try:
        states = load_file(folder / STATES)
    except (OSError, SafetensorError) as error:
        raise _damaged(folder / STATES, error) from error
    items = _parse_lines(dict[str, Any], folder / ITEMS)
    return ScenarioStudy(record, items, _parse_lines(Reply, folder / REPLIES), states)


def _json_lines(records: list[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records).encode()


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise _damaged(path, error.strerror) from error


def _parse_lines(kind: type[T], path: Path) -> list[T]:
    return _parse(list[kind], b"[" + b",".join(_content(path).splitlines()) + b"]", path)  # type: ignore[valid-type]


def _parse(kind: type[T], content: bytes, path: Path) -> T:
    try:
        return TypeAdapter(kind).validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise _damaged(path, " ".join(map(str, [*first["loc"], first["msg"]]))) from error


def _damaged(path: Path, cause: object) -> MedVqaError:
    return MedVqaError(
        f"{path} is damaged ({cause}). Delete {path.parent} and run `medvqa-xl study` again."
    )
