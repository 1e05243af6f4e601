"""The `lm_eval` command that gives a run's replies."""

import os
import shlex

from dataset_builder.scenarios import DEMO
from lmeval_tasks.dataset import open_scenario
from lmeval_tasks.generate_yaml import task_name
from medvqa_xl.study.files import RunSetting
from medvqa_xl.study.plan import VECTORS, Plan


def lm_eval_command(plan: Plan, scenario: str, run: RunSetting) -> str:
    arguments = {k: v for k, v in plan.model_args.items() if k not in ("layer", "strength")}
    arguments["method"] = run.method
    if run.layer is not None:
        vectors = plan.out.resolve() / scenario / VECTORS
        arguments |= {"layer": run.layer, "strength": run.strength, "vectors": vectors}
    if os.path.isdir(arguments["pretrained"]):
        arguments["pretrained"] = os.path.abspath(arguments["pretrained"])
    words = ["lm_eval", "--model", "hf-steered", "--model_args"]
    words.append(",".join(f"{name}={value}" for name, value in arguments.items()))
    words += ["--tasks", ",".join(task_name(scenario, code) for code in plan.languages)]
    words += ["--limit", str(plan.limit)] if plan.limit else []
    words += ["--gen_kwargs", f"max_gen_toks={plan.max_gen_toks}"]
    words += ["--device", plan.device] if plan.device else []
    dataset = f"MEDVQA_XL_DATASET={shlex.quote(open_scenario(scenario).location)} "
    return ("" if scenario in DEMO else dataset) + shlex.join(words)
