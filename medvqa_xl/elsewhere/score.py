"""`medvqa-xl score`."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

from dataset_builder.errors import MedVqaError, some_of
from dataset_builder.items import CALIBRATION, SPLITS, TEST, as_code
from dataset_builder.languages import LANGUAGES, find_language
from dataset_builder.scenarios import SCENARIOS
from dataset_builder.tables import read_table
from lmeval_tasks.dataset import open_scenario
from lmeval_tasks.prompts import prompt_version
from lmeval_tasks.scoring import score_reply
from medvqa_xl.elsewhere.files import SUFFIX, ScoredTask, Scores, write_scores

Replies = dict[tuple[str, str], dict[str, str]]  # (scenario, language) -> id -> reply


def score_file(file: Path, out: Path, model: str, run: str, partial: bool) -> str:
    replies, faults, notes = _read_replies(file)
    missing = [
        f"{row['id']} [{language}]"
        for (scenario, language), given in replies.items()
        for row in open_scenario(scenario).rows(TEST, language)
        if row["id"] not in given
    ]
    if missing and partial:
        notes.append(f"Left out, with no reply: {some_of(missing)}")
    elif missing:
        faults.append(f"Missing ids: {some_of(missing)}. Add them, or give --partial.")
    if replies and not any(reply for given in replies.values() for reply in given.values()):
        faults.append("Every reply is empty. Fill in the reply column.")
    if faults or not replies:
        raise MedVqaError("\n".join([f"{file} was not scored.", *(faults or ["It has no rows."])]))

    order = [(scenario, language) for scenario in SCENARIOS for language in LANGUAGES]
    tasks = [_score(*task, replies[task]) for task in order if task in replies]
    name = re.sub(r"[^\w.-]+", "-", "_".join(dict.fromkeys([model, run, file.stem])))
    write_scores(path := out / f"{name}{SUFFIX}", Scores(model, run, tasks))
    table = tabulate(
        [[t.scenario, t.language, len(t.rows), 100 * t.acc, 100 * t.unreadable] for t in tasks],
        ["Scenario", "Language", "Test items", "Accuracy (%)", "Unreadable (%)"],
        floatfmt=".1f",
    )
    digests = ", ".join(dict.fromkeys(f"{t.scenario} {t.dataset_digest}" for t in tasks))
    return "\n".join([table, "", *notes, f"Dataset: {digests}", f"Wrote {path}"])


def _read_replies(file: Path) -> tuple[Replies, list[str], list[str]]:
    """With the faults that stop the scoring, and notes that do not."""

    @cache
    def half_of(scenario: str) -> dict[str, str]:
        halves = open_scenario(scenario).halves
        return {row["id"]: split for split in SPLITS for row in halves[split]}

    replies: Replies = defaultdict(dict)
    wrong: dict[str, list[str]] = defaultdict(list)
    repeated: list[str] = []
    for place, cells in read_table(file, ["id", "language", "reply"]):
        item, language = as_code(cells["id"]), find_language(cells["language"])
        scenario, reply = item.partition("-")[0], cells["reply"].strip()
        if language is None:
            kind = f"Unknown languages (use {', '.join(LANGUAGES)})"
            wrong[kind].append(f"{cells['language'][:40]!r} ({place})")
        elif scenario not in SCENARIOS or item not in half_of(scenario):
            wrong["Unknown ids"].append(f"{cells['id'][:40]!r} ({place})")
        elif half_of(scenario)[item] == CALIBRATION:
            wrong["Ids of the calibration half, which is not scored"].append(f"{item} ({place})")
        elif item in (given := replies[scenario, language.code]):
            same = repeated if given[item] == reply else wrong["Repeated ids with other replies"]
            same.append(f"{item} [{language.code}] ({place})")
        else:
            given[item] = reply
    faults = [f"{kind}: {some_of(rows)}. Correct or remove them." for kind, rows in wrong.items()]
    notes = [f"Repeated with the same reply, and counted once: {some_of(repeated)}"]
    return replies, faults, notes if repeated else []


def _score(scenario: str, language: str, replies: dict[str, str]) -> ScoredTask:
    data = open_scenario(scenario)
    rows = [row for row in data.rows(TEST, language) if row["id"] in replies]
    scores = [score_reply(row, replies[row["id"]]) for row in rows]
    return ScoredTask(
        scenario,
        language,
        data.location,
        data.digest,
        prompt_version(language),
        fmean(each["acc"] for each in scores),
        fmean(each["unreadable"] for each in scores),
        [
            {name: value for name, value in row.items() if name != "images"}
            | {"reply": replies[row["id"]]}
            for row in rows
        ],
    )
