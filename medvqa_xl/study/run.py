"""Runs a study's unfinished scenarios, then writes its report."""

import sys

from dataset_builder.errors import MedVqaError
from lmeval_tasks.dataset import open_scenario
from medvqa_xl.report import write_report
from medvqa_xl.study import files
from medvqa_xl.study.plan import Plan
from medvqa_xl.study.scenario import ScenarioRun
from steering.harness import SteeredModel
from steering.sweep import Score, Setting, grid


def run_study(plan: Plan) -> str:
    """The report's summary, and the commands that reproduce the tuned runs."""
    if not run_scenarios(plan):
        return ""
    commands = [files.read_record(plan.out / scenario).command for scenario in plan.scenarios]
    summary = write_report([plan.out], plan.out)
    return "\n".join([summary, "", "To reproduce the tuned setting:", *commands])


def run_scenarios(plan: Plan) -> bool:
    """Whether this process wrote the files: of several, only the first does."""
    for scenario in plan.scenarios:
        open_scenario(scenario)  # Missing data is named before the model loads.
    harness: SteeredModel = SteeredModel.create_from_arg_obj(
        plan.model_args, {"device": plan.device}
    )
    engine, depth = harness.engine, len(harness.model.layers)
    if not all(0 <= layer < depth for layer in plan.layers):
        raise MedVqaError(f"The decoder has {depth} layers. Give --layers from 0 to {depth - 1}.")
    fixed = Setting(harness.model.layer, harness.strength)
    settings = grid(depth, fixed, plan.layers, plan.strengths)

    runs = [ScenarioRun(plan, engine, scenario, fixed, settings) for scenario in plan.scenarios]
    left = [run for run in runs if not _is_finished(run)]
    for number, run in enumerate(left, 1):
        print(f"Scenario {number} of {len(left)} to run: {run.scenario}", file=sys.stderr)
        run.run()
    return engine.ranks.own == 0


def _is_finished(run: ScenarioRun) -> bool:
    """A finished scenario is never overwritten, and never passed off as another study's."""
    if not (run.folder / files.RECORD).exists():
        return False
    blank = dict.fromkeys(run.plan.targets, Score(0, 0, 0))
    scores = dict.fromkeys([None, *run.settings], blank)
    asked = _request(run.record(run.runs(scores), scores), len(run.rows))
    study = files.read_scenario(run.folder)
    found = _request(study.record, len(study.items))
    if differing := [name for name in asked if asked[name] != found[name]]:
        raise MedVqaError(
            f"{run.folder} holds a finished study with another {', '.join(differing)}. "
            "Choose another --out, or delete that folder."
        )
    return True


def _request(record: files.StudyRecord, rows: int) -> dict[str, object]:
    curve = record.tuning.curve
    return {
        "model": record.revision,
        "--model_args": (record.dtype, record.image_settings, record.runs[files.FIXED]),
        "dataset": record.dataset_digest,
        "set of languages or prompts": record.prompt_versions,
        "--methods or --criterion": record.runs.keys(),
        "grid": {(point.layer, point.strength) for point in curve},
        "--limit": rows // len(record.prompt_versions),
        "--calibration-items": record.tuning.calibration_items,
        "--tuning-items": curve[0].items,
        "--max-gen-toks": record.max_gen_toks,
    }
