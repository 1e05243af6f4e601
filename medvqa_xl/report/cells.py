"""A cell: one run of one model on one scenario in one language. Every input becomes cells."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from lmeval_tasks.answers import read_answer
from lmeval_tasks.scoring import ReplyText
from medvqa_xl.study.files import BASELINE, FIXED, TUNED, RunSetting, ScenarioStudy

UNREADABLE = ""
STEERING, ABLATION, CONTROL, RIVAL, CHECK = "steering", "ablation", "control", "rival", "check"
# In the order shown. A run of any other name is a rival.
ROLES = {
    BASELINE: BASELINE,
    **dict.fromkeys([FIXED, TUNED, "xlrepe", "steered"], STEERING),
    **dict.fromkeys(["language", "medical"], ABLATION),
    **dict.fromkeys(["random", "wrong-language"], CONTROL),
    **dict.fromkeys(["ridge", "self-translate"], RIVAL),
    **dict.fromkeys(["no-image", "other-image"], CHECK),
}
T = TypeVar("T")
Key = TypeVar("Key")


@dataclass(frozen=True, eq=False)
class Cell:
    source: Path
    model: str
    scenario: str
    language: str
    run: str
    accuracy: float = float("nan")  # Percent, as is `unreadable`.
    unreadable: float | None = None
    items: int | None = None
    answers: pd.DataFrame | None = None  # See `read_replies`. None where only totals are known.
    model_group: str | None = None
    model_settings: dict[str, Any] = field(default_factory=dict)
    setting: RunSetting | None = None
    setting_label: str = ""  # Tells apart runs of one name.
    dataset: str | None = None
    digest: str | None = None  # None for an accuracy table.
    prompt: str | None = None
    synthetic: bool = False
    study: ScenarioStudy | None = None

    @property
    def role(self) -> str:
        return ROLES.get(self.run, RIVAL)

    @property
    def label(self) -> str:
        return f"{self.run} ({self.setting_label})" if self.setting_label else self.run

    def with_answers(self, answers: pd.DataFrame) -> "Cell":
        return replace(
            self,
            answers=answers,
            items=len(answers),
            accuracy=100 * float(answers["correct"].mean()),
            unreadable=100 * float((answers["read"] == UNREADABLE).mean()),
        )


def read_replies(replied: Iterable[tuple[Mapping[str, Any], str]]) -> pd.DataFrame:
    """Indexed by item id: the dataset's row, the reply, the answer read, and if it is correct."""
    rows = []
    for item, reply in replied:
        read = _read(reply, tuple(item["options"]), item["language"]) or UNREADABLE
        kept = ("id", "group", "question", "options", "answer", "flags", "source", "license")
        row = {name: item[name] for name in kept}
        row["cut_off"] = reply.cut_off if isinstance(reply, ReplyText) else None
        rows.append(row | {"reply": str(reply), "read": read, "correct": read == item["answer"]})
    return pd.DataFrame(rows).set_index("id")


_read = lru_cache(maxsize=2**16)(read_answer)  # Most replies recur many times.


def grouped(things: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return dict(groups)


def distinct(things: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(things))


def describe_setting(setting: RunSetting | None) -> str:
    if setting is None:
        return ""
    named = {"layer": setting.layer, "strength": setting.strength}
    parts = [f"{name} {value:g}" for name, value in named.items() if value is not None]
    return "unsteered" if setting.method == "none" else ", ".join(parts)
