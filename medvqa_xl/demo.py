"""Baseline and steered scores on the synthetic demo set."""

import logging
from typing import Any

from lm_eval import simple_evaluate
from lm_eval.tasks import TaskManager
from tabulate import tabulate

from dataset_builder.languages import LANGUAGES
from dataset_builder.scenarios import DEMO
from lmeval_tasks.generate_yaml import task_name
from lmeval_tasks.registration import TASK_FOLDER
from steering.harness import SteeredModel

METRICS = {"acc": "Accuracy", "unreadable": "Unreadable replies"}


def run_demo(model_args: str) -> str:
    logging.getLogger("lm_eval").setLevel(logging.ERROR)
    model = SteeredModel.create_from_arg_string(model_args)
    tasks = TaskManager(include_path=TASK_FOLDER, include_defaults=False)
    runs = {}
    for name, method in (("baseline", "none"), ("steered", model.method)):
        model.method = method
        results = simple_evaluate(
            model, tasks=[task_name("demo")], task_manager=tasks, log_samples=False
        )
        runs[name] = results["results"]
    items = results["n-samples"][task_name(next(iter(DEMO)), "en")]["effective"]
    heading = (
        f"SYNTHETIC DEMO: drawn phantoms, {items} test items a cell. Not a medical result.\n"
        f"{model.model.name}, layer {model.model.layer}, strength {model.strength}"
    )
    return "\n\n".join(["", heading, *(_table(runs, metric) for metric in METRICS)])


def _table(runs: dict[str, Any], metric: str) -> str:
    rows = [
        [
            scenario,
            name,
            *(100 * run[task_name(scenario, code)][f"{metric},none"] for code in LANGUAGES),
        ]
        for scenario in DEMO
        for name, run in runs.items()
    ]
    return str(tabulate(rows, [f"{METRICS[metric]} (%)", "", *LANGUAGES], floatfmt=".1f"))
