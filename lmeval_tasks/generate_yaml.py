"""Writes the task and group files from the tables of scenarios and languages."""

from pathlib import Path
from typing import Any

import yaml

from dataset_builder.languages import LANGUAGES
from dataset_builder.scenarios import BENCHMARK, DEMO
from lmeval_tasks.registration import TASK_FOLDER
from lmeval_tasks.scoring import METRICS


def task_name(*parts: str) -> str:
    return "_".join(("medvqa_xl", *parts))


def expected_files() -> dict[str, str]:
    configs = {}
    for top, scenarios in ((task_name(), BENCHMARK), (task_name("demo"), DEMO)):
        configs[top] = _group(top, [task_name(code) for code in scenarios])
        for scenario in scenarios:
            tasks = {task_name(scenario, language): language for language in LANGUAGES}
            configs[task_name(scenario)] = _group(task_name(scenario), list(tasks))
            for name, language in tasks.items():
                configs[name] = {
                    "include": "_base.yaml",
                    "task": name,
                    "dataset_kwargs": {"scenario": scenario, "language": language},
                }
    return {f"{name}.yaml": yaml.safe_dump(each, sort_keys=False) for name, each in configs.items()}


def _group(name: str, members: list[str]) -> dict[str, Any]:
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
