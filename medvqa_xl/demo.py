"""A small study on the synthetic demo set."""

import shutil
from pathlib import Path

from lm_eval.utils import simple_parse_args_string

from dataset_builder.files import cache_folder
from dataset_builder.languages import BUNDLED, ENGLISH
from medvqa_xl.report import write_report
from medvqa_xl.study.plan import Plan
from medvqa_xl.study.run import run_scenarios

SCENARIOS = ["demo_pr"]
TOKENS = 32  # SmolVLM answers at once, or else repeats itself up to any limit.


def run_demo(model_args: str, out: Path) -> str:
    folder = cache_folder("demo")
    shutil.rmtree(folder)  # The last demo may have been of another model.
    arguments = simple_parse_args_string(model_args)
    arguments.pop("method", None)
    targets = [code for code in BUNDLED if code != ENGLISH]
    plan = Plan(folder, arguments, SCENARIOS, targets, strengths=(0.1, 0.5), max_gen_toks=TOKENS)
    run_scenarios(plan)
    heading = "SYNTHETIC DEMO: a few drawn phantoms. Not a medical result."
    return f"\n{heading}\n\n{write_report([folder], out)}"
