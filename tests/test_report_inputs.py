"""What the harness writes, several inputs together, and damaged ones."""

import json
import shutil
from pathlib import Path

import pytest
from lm_eval.api.model import LM
from lm_eval.loggers import EvaluationTracker
from report_support import (
    made_up_items,
    meant,
    noted,
    refusal,
    report,
    row_of,
    write_study,
)
from support import evaluate

TASKS = ["medvqa_xl_demo_pr_en", "medvqa_xl_demo_pr_th"]


class RightInEnglish(LM):
    """Another back end, which says no in every other language."""

    MULTIMODAL = True
    loglikelihood = loglikelihood_rolling = None

    def generate_until(self, requests):
        return [each.doc["answer"] if each.doc["language"] == "en" else "No" for each in requests]


def save_run(output_path, model_args, model="hf-steered", **options):
    """As the lm_eval command does with --output_path and --log_samples."""
    tracker = EvaluationTracker(output_path=str(output_path))
    results = evaluate(model_args, TASKS, model, evaluation_tracker=tracker, **options)
    samples = results.pop("samples")
    tracker.save_results_aggregated(results=results, samples=samples)
    for task in TASKS:
        tracker.save_results_samples(task_name=task, samples=samples[task])
    return results["results"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harness")
    return folder, save_run(folder / "mine.json", "model=api,api_key=SECRET", RightInEnglish())


@pytest.fixture
def copied(saved):
    return Path(shutil.copytree(saved[0], "copied"))


def test_any_back_end_gives_the_harness_scores_and_no_key(saved):
    (part,) = report(*saved[0].glob("mine_*.json"))
    row = row_of(part, "table1", model="api")
    assert [row["en"], row["th"]] == pytest.approx([100 * saved[1][t]["acc,none"] for t in TASKS])
    assert row["en"] == 100 and row_of(part, "bias", language="th")["said_no"] == 100
    assert part["synthetic"] and "SYNTHETIC" in part["tables"]["table1"]["dataset"]
    assert not any(b"SECRET" in path.read_bytes() for path in Path("out").rglob("*.*"))


def test_without_samples_totals_remain_and_the_rest_is_said_to_be_missing(saved, copied):
    for path in copied.glob("samples_*"):
        path.unlink()
    (part,) = report(copied)
    gap = row_of(part, "gaps")
    assert gap["change"] == pytest.approx(100 * saved[1][TASKS[1]]["acc,none"] - 100)
    assert "change_low" not in gap and not part["examples"] and noted(part, "--log_samples")

    save_run("limited", "model=other", RightInEnglish(), limit=2)
    assert "Run it with --log_samples" in refusal(copied, "limited")


def test_steered_runs_are_paired_with_their_baseline(tiny):
    settings = {"baseline": "method=none", "xlrepe (layer 1, strength 0.1)": "layer=1"}
    settings["xlrepe (layer 1, strength 1)"] = "layer=1,strength=1"
    scores = {run: save_run("runs", f"pretrained={tiny()},{s}") for run, s in settings.items()}
    (part,) = report("runs")
    for run, results in scores.items():
        expected = 100 * results[TASKS[1]]["acc,none"]
        assert row_of(part, "table2", run=run)["th"] == pytest.approx(expected)
    assert [row["run"] for row in part["tables"]["gains"]["rows"]] == list(settings)[1:]


def test_a_system_instruction_is_another_prompt(saved):
    save_run("told", "model=other", RightInEnglish(), system_instruction="Be brief.")
    assert "with system instruction" in refusal(saved[0], "told")


@pytest.mark.parametrize(
    ("pattern", "kept_lines", "message"),
    [("samples_*th*", 2, "holds 2 of the run's"), ("mine_*", 9, "not a whole lm_eval results")],
)
def test_a_file_that_was_cut_short_is_named(copied, pattern, kept_lines, message):
    (file,) = copied.glob(pattern)
    file.write_bytes(b"\n".join(file.read_bytes().splitlines()[:kept_lines]))
    error = refusal(copied)
    assert message in error and file.name in error


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dataset_digest": "d2"}, "differ in dataset version: d1 in a/pr and d2 in b/pr"),
        ({"prompt_versions": {"en": "p1", "zh": "p2", "ar": "p1"}}, "differ in prompt version"),
        ({"reply": lambda run, item: "Yes"}, "two different results"),
        ({"items": made_up_items(80)[72:80], "model": "other"}, "share no pr item"),
    ],
)
def test_runs_that_cannot_be_compared_are_refused(changes, message):
    assert message in refusal(write_study(Path("a")), write_study(Path("b"), **changes))
    assert not Path("out").exists()


def test_models_are_compared_on_the_items_and_languages_that_they_share():
    few = [item for item in made_up_items(30) if item["language"] != "zh"]
    write_study(Path("a"))
    write_study(Path("b"), few[::-1], dtype="bfloat16")
    Path("table.csv").write_text("model,scenario,language,accuracy\npublished,pr,en,99\n")
    runs, tables = report("a", "a/pr", "b", "table.csv")

    assert noted(runs, "on the 30 that they share") and noted(runs, "has zh")
    assert noted(runs, "differ in dtype") and noted(runs, "nothing is compared across parts")
    right = sum(meant("baseline", item) == item["answer"] for item in few[30:])
    for dtype in ("float32", "bfloat16"):
        row = row_of(runs, "table1", model=f"scripted (dtype {dtype})")
        assert row["ar"] == pytest.approx(100 * right / 30)
    assert "zh" not in row_of(runs, "table6", scenario="all")
    assert row_of(runs, "table6", scenario="all")["models"] == 2
    assert row_of(tables, "table6", scenario="all")["en"] == 99


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("study.json", lambda old: old.replace(b'_study": 1', b'_study": 2'), "study format 2"),
        ("study.json", lambda old: old.replace(b'"dtype"', b'"other"'), "dtype Field required"),
        ("replies.jsonl", lambda old: old[:-9], "replies.jsonl is damaged"),
        (
            "replies.jsonl",
            lambda old: old.partition(b"\n")[2],
            "lacks ('baseline', 'en', 'item-0')",
        ),
        ("states.safetensors", lambda old: old[:5], "states.safetensors is damaged"),
    ],
)
def test_a_damaged_study_is_named(name, damage, message):
    file = write_study(Path("study")) / "pr" / name
    file.write_bytes(damage(file.read_bytes()))
    assert message in refusal("study")


def test_paths_without_scores_are_refused():
    (write_study(Path("unfinished")) / "pr/study.json").unlink()
    Path("foreign.json").write_text(json.dumps({"configs": {"mmlu": {}}}))
    assert "holds no finished study" in refusal("unfinished")
    assert "Name the folder that holds it" in refusal("unfinished/pr/replies.jsonl")
    assert "has no medvqa_xl task" in refusal("foreign.json")
    assert "missing does not exist" in refusal("missing")
