"""Answers the test rows with all of a study's runs in one pass over the images."""

import torch

from dataset_builder.items import Row
from lmeval_tasks.prompts import prompt_for
from medvqa_xl.study.files import BASELINE, FIXED, TUNED, Reply, RunSetting, States, state_key
from steering.chat import Prompt, make_prompt
from steering.engine import Edit, Job, Outcome, Wanted
from steering.methods import METHODS, Context, Question


def answer_all(
    runs: dict[str, RunSetting],
    contexts: dict[str, Context],
    rows: list[Row],
    max_tokens: int,
    title: str,
) -> tuple[list[Reply], States]:
    engine, keep_in = contexts[BASELINE].engine, contexts[BASELINE].keep_in
    questions = [Question(row, make_prompt(engine.model, prompt_for(row), row)) for row in rows]
    jobs = {name: METHODS[run.method](contexts[name], questions) for name, run in runs.items()}
    # Runs that ask the same prompt become one job, with a column of replies for each edit.
    columns: dict[Prompt, dict[Edit | None, int]] = {}
    for prompt, (edit,) in (job for some in jobs.values() for job in some):
        edits = columns.setdefault(prompt, {})
        edits.setdefault(edit, len(edits))
    merged = [Job(prompt, tuple(edits)) for prompt, edits in columns.items()]
    drawn = {name: layer for name in (FIXED, TUNED) if (layer := runs[name].layer) is not None}
    wanted = Wanted(max_tokens, tuple(drawn.values()))
    outcomes = dict(zip(columns, engine.run(merged, wanted, title, keep_in), strict=True))

    replies = [
        Reply(name, row["id"], row["language"], str(text), text.cut_off)
        for name, some in jobs.items()
        for row, (prompt, (edit,)) in zip(rows, some, strict=True)
        for text in [outcomes[prompt].replies[columns[prompt][edit]]]
    ]
    states: States = {}
    for depth, name in enumerate(drawn):
        states |= _states(name, depth, rows, jobs[name], outcomes)
    return replies, states


def _states(
    run: str, depth: int, rows: list[Row], jobs: list[Job], outcomes: dict[Prompt, Outcome]
) -> States:
    states = {}
    for code in dict.fromkeys(row["language"] for row in rows):
        own = [job for row, job in zip(rows, jobs, strict=True) if row["language"] == code]
        before = torch.stack([outcomes[job.prompt].states[depth] for job in own])
        states[state_key(run, "before", code)] = before.numpy()
        if edit := own[0].edits[0]:
            states[state_key(run, "after", code)] = edit.apply(before).numpy()
    return states
