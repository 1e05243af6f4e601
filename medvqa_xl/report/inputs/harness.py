"""Cells from what `lm_eval --output_path` writes, with any back end."""

import json
from pathlib import Path
from typing import Any

from dataset_builder.errors import MedVqaError
from dataset_builder.items import short_digest
from dataset_builder.languages import get_language
from dataset_builder.scenarios import get_scenario
from lmeval_tasks.scoring import ReplyText
from medvqa_xl.report.cells import Cell, read_replies
from medvqa_xl.study.files import BASELINE, RunSetting

# The harness ends each name with the time, and samples files with the same time.
RESULTS_PATTERN = "*_????-??-??T*.json"
# Back ends that load weights. What stands behind any other is unknown.
LOCAL_BACK_ENDS = ("hf", "huggingface", "vllm", "sglang")


def read_results(file: Path, notes: list[str]) -> list[Cell]:
    try:
        results = json.loads(file.read_bytes())
        tasks = [task for task in results["configs"] if task.startswith("medvqa_xl_")]
        totals = {task: _totals(file, results, task) for task in tasks}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise MedVqaError(
            f"{file} is not a whole lm_eval results file ({type(error).__name__}: {error}). "
            "Name the results_*.json that `lm_eval --output_path` wrote."
        ) from error
    if not tasks:
        notes.append(f"{file} has no medvqa_xl task, and was left out.")
    cells = [_with_samples(cell, task) for task, cell in totals.items()]
    if any(
        abs(cell.accuracy - logged.accuracy) > 1e-6
        for cell, logged in zip(cells, totals.values(), strict=True)
    ):
        notes.append(f"This release reads some replies of {file} otherwise than that run did.")
    return cells


def _totals(file: Path, results: dict[str, Any], task: str) -> Cell:
    config, task_config = results["config"], results["configs"][task]
    metadata, scores = task_config["metadata"], results["results"][task]
    steering = config.get("steering") or {"method": "none"}
    method, vectors = steering["method"], steering.get("vectors_file")
    prompt = metadata["prompt_version"]
    if instruction := results.get("system_instruction"):
        prompt += f" with system instruction {short_digest(instruction.encode())[:8]}"
    return Cell(
        source=file,
        model=results["model_name"],
        scenario=get_scenario(task_config["dataset_kwargs"]["scenario"]).code,
        language=get_language(task_config["dataset_kwargs"]["language"]).code,
        run=BASELINE if method == "none" else method,
        accuracy=100 * float(scores["acc,none"]),
        unreadable=100 * float(scores["unreadable,none"]),
        items=int(results["n-samples"][task]["effective"]),
        model_group="open" if config["model"].startswith(LOCAL_BACK_ENDS) else "API",
        # Named one by one, because model_args may hold an API key.
        model_settings={
            "back end": config["model"],
            "revision": config.get("model_sha"),
            "dtype": config.get("model_dtype"),
            "image settings": config.get("image_settings"),
            "max_gen_toks": task_config["generation_kwargs"].get("max_gen_toks"),
        },
        setting=RunSetting(method, steering.get("layer"), steering.get("strength")),
        setting_label=f"vectors {vectors}" if vectors else "",
        dataset=metadata["dataset"],
        digest=metadata["dataset_digest"],
        prompt=prompt,
        synthetic=metadata["synthetic"],
    )


def _reply(sample: dict[str, Any]) -> str:
    text = sample["filtered_resps"][0] or ""  # An API that gives no reply is logged as null.
    return ReplyText(text, bool(sample["cut_off"])) if "cut_off" in sample else text


def _with_samples(cell: Cell, task: str) -> Cell:
    time = cell.source.stem.rpartition("_")[2]
    file = cell.source.with_name(f"samples_{task}_{time}.jsonl")
    if not file.exists():
        return cell
    remedy = "Run lm_eval again, or move that file away to report totals only."
    try:
        samples = map(json.loads, file.read_bytes().splitlines())
        answers = read_replies((each["doc"], _reply(each)) for each in samples)
    except (ValueError, LookupError, TypeError) as error:
        raise MedVqaError(f"{file} is damaged ({error}). {remedy}") from error
    answers = answers[~answers.index.duplicated()]  # Several processes pad with repeats.
    if len(answers) != cell.items:
        raise MedVqaError(f"{file} holds {len(answers)} of the run's {cell.items} items. {remedy}")
    return cell.with_answers(answers)
