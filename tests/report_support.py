"""Studies whose answers are known beforehand, and ways to run and read a report."""

import contextlib
import gc
import io
import json
import random
import sys
from unittest.mock import patch

import numpy as np

from medvqa_xl import cli
from medvqa_xl.study.files import (
    CurvePoint,
    Reply,
    RunSetting,
    ScenarioStudy,
    StudyRecord,
    Tuning,
    state_key,
    write_scenario,
)

CODES = ("en", "zh", "ar")
WORDS = {
    "en": {"yes": "Yes.", "no": "No."},
    "zh": {"yes": "是", "no": "否"},
    "ar": {"yes": "نعم", "no": "لا"},
}
RUNS = {
    "baseline": RunSetting("none"),
    "fixed": RunSetting("xlrepe", 2, 0.1),
    "tuned": RunSetting("xlrepe", 3, 0.5),
}
# How far each run moves a language's states towards English.
MOVED = {"fixed": 0.2, "tuned": 0.75}


def made_up_items(count=72):
    """Yes/no items in groups of 1, 2 and 3. Every sixth is flagged."""
    return [
        {"id": f"item-{i}", "language": code, "question": f"{i}?", "options": []}
        | {
            "answer": "no" if i % 3 else "yes",
            "group": f"image-{i // 6}-{(i % 6 > 0) + (i % 6 > 2)}",
        }
        | {"flags": [] if i % 6 else ["cut-off"], "source": "a test", "license": "CC0-1.0"}
        for code in CODES
        for i in range(count)
    ]


def meant(run, item):
    """The answer that a scripted reply gives, or None. English is steered by no run."""
    if item["language"] == "en" and run != "no-image":
        run = "english"
    right, wrong = {"english": (18, 1), "baseline": (4, 6), "tuned": (15, 4)}.get(run, (5, 6))
    other = "yes" if item["answer"] == "no" else "no"
    seeded = random.Random(f"{run} {item['id']} {item['language']}")
    return seeded.choices([item["answer"], other, None], [right, wrong, 20 - right - wrong])[0]


def scripted_reply(run, item):
    return WORDS[item["language"]].get(meant(run, item), "…")


def write_study(folder, items=None, reply=scripted_reply, states=False, **changes):
    items = items or made_up_items()
    codes = list(dict.fromkeys(item["language"] for item in items))
    curve = [
        CurvePoint(layer, strength, code, 40, 0.5, 0.3 + (layer or 0) * (strength or 0) / 5, 0.1)
        for layer, strength in [(None, None), (2, 0.1), (2, 0.5), (3, 0.1), (3, 0.5)] * states
        for code in codes[1:]
    ]
    fields = {
        **{"scenario": "pr", "model": "scripted", "revision": "abc", "dtype": "float32"},
        **{"image_settings": {}, "max_gen_toks": 32, "dataset": "gone", "dataset_digest": "d1"},
        **{"prompt_versions": dict.fromkeys(codes, "p1"), "synthetic": False, "runs": RUNS},
        **{"tuning": Tuning("agreement", 5, curve), "command": "lm_eval --tasks medvqa_xl_pr"},
    }
    record = StudyRecord(**fields | changes)
    replies = [
        Reply(run, item["id"], item["language"], reply(run, item))
        for run in record.runs
        for item in items
    ]
    arrays = _states(codes, len(items) // len(codes)) if states else {}
    write_scenario(folder, ScenarioStudy(record, items, replies, arrays))
    return folder


def _states(codes, count):
    english = np.random.default_rng(0).normal(size=(count, 8))
    states = {}
    for run, moved in MOVED.items():
        for index, code in enumerate(codes):
            shift = 10 * np.eye(8)[index] * (code != "en")
            states[state_key(run, "before", code)] = english + shift
            if code != "en":
                states[state_key(run, "after", code)] = english + (1 - moved) * shift
    return states


def command(*paths, out="out"):
    """`medvqa-xl report` in this process, which saves its imports: (output, exit status)."""
    arguments = ["medvqa-xl", "report", *map(str, paths), "--out", str(out)]
    gc.freeze()  # statsmodels collects garbage for each table, which is slow with torch loaded.
    with patch.object(sys, "argv", arguments), contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            cli.main()
        except SystemExit as stop:
            return output.getvalue(), stop.code
        finally:
            gc.unfreeze()


def report(*paths, out="out"):
    """The parts of report.json."""
    _, status = command(*paths, out=out)
    assert status == 0, status
    return saved_parts(out)


def refusal(*paths, out="out"):
    _, status = command(*paths, out=out)
    assert str(status).startswith("Error: "), status
    return status


def saved_parts(out):
    with open(f"{out}/report.json", encoding="utf-8") as file:
        data = json.load(file)
    assert data["medvqa_xl_report"] == 1
    return data["parts"]


def row_of(part, table, **keys):
    (row,) = (row for row in part["tables"][table]["rows"] if keys.items() <= row.items())
    return row


def noted(part, words):
    return any(words in note for note in part["notes"])
