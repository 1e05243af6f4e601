"""Writes the task and group files from the tables of scenarios and languages.

Every lm_eval run imports this, so the languages themselves are read only where they are needed.
"""

from pathlib import Path
from typing import Any

import yaml

from dataset_builder.files import OUR_LANGUAGES, atomic_path, cache_folder, user_language_files
from dataset_builder.items import short_digest
from dataset_builder.scenarios import BENCHMARK, DEMO, SCENARIOS
from lmeval_tasks.registration import TASK_FOLDER

BASE = "_base.yaml"


def task_name(*parts: str) -> str:
    return "_".join(("medvqa_xl", *parts))


def expected_files() -> dict[str, str]:
    from dataset_builder.languages import BUNDLED

    configs = {
        top: _group(top, list(map(task_name, scenarios)))
        for top, scenarios in ((task_name(), BENCHMARK), (task_name("demo"), DEMO))
    }
    for scenario in SCENARIOS:
        tasks = _tasks(scenario, list(BUNDLED), BASE)
        configs |= tasks | {task_name(scenario): _group(task_name(scenario), list(tasks))}
    return _files(configs)


def user_task_folders() -> list[str]:
    """Tasks for the user's own languages. The groups keep to our 8, so their scores compare."""
    codes = [file.parent.name for file in user_language_files()]
    if not (codes := [code for code in codes if not (OUR_LANGUAGES / code).is_dir()]):
        return []
    base = str(Path(TASK_FOLDER, BASE))
    files = _files({k: v for each in SCENARIOS for k, v in _tasks(each, codes, base).items()})
    folder = cache_folder("tasks") / short_digest(repr(files).encode())
    for name, content in files.items():
        with atomic_path(folder / name) as draft:
            draft.write_text(content, encoding="utf-8")
    return [str(folder)]


def _tasks(scenario: str, languages: list[str], base: str) -> dict[str, dict[str, Any]]:
    return {
        task_name(scenario, language): {
            "include": base,
            "task": task_name(scenario, language),
            "dataset_kwargs": {"scenario": scenario, "language": language},
        }
        for language in languages
    }


def _files(configs: dict[str, dict[str, Any]]) -> dict[str, str]:
    return {f"{name}.yaml": yaml.safe_dump(each, sort_keys=False) for name, each in configs.items()}


def _group(name: str, members: list[str]) -> dict[str, Any]:
    from lmeval_tasks.scoring import METRICS

    return {
        "group": name,
        "task": members,
        "aggregate_metric_list": [
            {"metric": metric, "aggregation": "mean", "weight_by_size": True} for metric in METRICS
        ],
        "metadata": {"version": 1},
    }


if __name__ == "__main__":
    for stale in Path(TASK_FOLDER).glob("medvqa_xl*.yaml"):
        stale.unlink()
    for file, content in expected_files().items():
        Path(TASK_FOLDER, file).write_text(content, encoding="utf-8")
