"""The file that `medvqa-xl score` writes and `medvqa-xl report` reads."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from dataset_builder.errors import MedVqaError
from dataset_builder.files import atomic_path

FORMAT_KEY, FORMAT_VERSION = "medvqa_xl_scores", 1
SUFFIX = ".scores.json"


@dataclass(frozen=True)
class ScoredTask:
    scenario: str
    language: str
    dataset: str
    dataset_digest: str
    prompt_version: str
    acc: float
    unreadable: float
    rows: list[dict[str, Any]]  # The dataset's, with `reply` and without `images`.


@dataclass(frozen=True)
class Scores:
    model: str
    run: str
    tasks: list[ScoredTask]


def write_scores(path: Path, scores: Scores) -> None:
    with atomic_path(path) as draft:
        draft.write_text(json.dumps({FORMAT_KEY: FORMAT_VERSION, **vars(scores)}, default=vars))


def read_scores(path: Path) -> Scores:
    try:
        content = json.loads(path.read_bytes())
        if content[FORMAT_KEY] != FORMAT_VERSION:
            raise MedVqaError(
                f"{path} has scores format {content[FORMAT_KEY]}, and this release reads format "
                f"{FORMAT_VERSION}. Upgrade medvqa-xl."
            )
        return TypeAdapter(Scores).validate_python(content)
    except (ValueError, LookupError, TypeError) as error:
        raise MedVqaError(f"{path} is damaged. Run `medvqa-xl score` again.") from error
