"""Times hf-steered, steering on, against the stock hf-multimodal on the same requests.

Usage: python benchmarks/speed.py [SCENARIO...]. Loading and calibration are not timed.
"""

import logging
import sys
import time
from itertools import groupby, islice
from typing import Any

from lm_eval import simple_evaluate
from lm_eval.models.hf_vlms import HFMultimodalLM
from lm_eval.tasks import TaskManager
from tabulate import tabulate

from dataset_builder.languages import LANGUAGES
from lmeval_tasks.dataset import open_scenario
from lmeval_tasks.generate_yaml import task_name
from steering.calibration import calibrate
from steering.harness import SteeredModel
from steering.vector_files import Cell

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
GROUPS = 2
STOCK_BATCH_SIZES = (1, 8)


def timed(model: Any, scenario: str, items: int) -> tuple[float, list[str]]:
    tasks = TaskManager(include_defaults=False)
    options = {"limit": items, "apply_chat_template": True, "bootstrap_iters": 0}
    replies: list[str] = []
    generate = type(model).generate_until
    model.generate_until = lambda requests: replies.extend(generate(model, requests)) or replies
    start = time.perf_counter()
    simple_evaluate(
        model, tasks=[task_name(scenario)], task_manager=tasks, log_samples=False, **options
    )
    return time.perf_counter() - start, replies


def compare(scenario: str) -> list[object]:
    rows = open_scenario(scenario).rows("test", "en")
    groups = islice(groupby(rows, key=lambda row: row["group"]), GROUPS)
    items = sum(len(list(members)) for _, members in groups)

    ours = SteeredModel(MODEL, device="cpu", do_image_splitting=False)
    calibrate(ours.model, [Cell(scenario, code) for code in LANGUAGES if code != "en"])
    our_time, _ = timed(ours, scenario, items)
    ours.method = "none"
    _, our_replies = timed(ours, scenario, items)

    runs = []
    for batch_size in STOCK_BATCH_SIZES:
        stock = HFMultimodalLM(MODEL, device="cpu", dtype="float32", batch_size=batch_size)
        stock.processor.image_processor.do_image_splitting = False
        runs.append(timed(stock, scenario, items))
    stock_time, stock_replies = min(runs)
    same = sum(a == b for a, b in zip(our_replies, stock_replies, strict=True))
    return [scenario, len(our_replies), f"{stock_time / our_time:.1f}×", same]


if __name__ == "__main__":
    logging.getLogger("lm_eval").setLevel(logging.ERROR)
    table = [compare(scenario) for scenario in sys.argv[1:] or ["pr"]]
    print(tabulate(table, ["Scenario", "Requests", "Faster by", "Same replies"], tablefmt="github"))
