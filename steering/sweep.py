"""Chooses a layer and a strength by cross-validation, from the calibration half alone."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from sklearn.model_selection import GroupKFold

from dataset_builder.errors import MedVqaError
from dataset_builder.items import Row, short_digest
from lmeval_tasks.answers import read_answer
from lmeval_tasks.prompts import prompt_for
from steering.calibration import CalibrationHalf
from steering.chat import make_prompt
from steering.engine import Edit, Engine, Job, Wanted
from steering.equations import whole_vector
from steering.methods.states import make_edit
from steering.vector_files import Cell

FOLDS = 5
PAPER_LAYERS = range(12, 23, 2)
PAPER_STRENGTHS = (0.06, 0.08, 0.1, 0.12, 0.14)
WIDE_STRENGTHS = (0.1, 0.25, 0.5, 1.0)
SPREAD_LAYERS = 7
LEAST_TOKENS, TOKENS_FOR_EACH_ENGLISH = 32, 4

T = TypeVar("T")


class Setting(NamedTuple):
    layer: int
    strength: float


class Score(NamedTuple):
    accuracy: float
    agreement: float  # Readable, and the same as the unsteered English answer.
    unreadable: float


# `None` is the unsteered model.
Scores = dict[Setting | None, dict[str, Score]]


def grid(
    depth: int, fixed: Setting, layers: Sequence[int] = (), strengths: Sequence[float] = ()
) -> list[Setting]:
    """The paper varies the strength at one layer only, and so do we for its narrow range."""
    spread = np.linspace(0, depth - 1, SPREAD_LAYERS).round().astype(int).tolist()
    layers = layers or [*spread, *(each for each in PAPER_LAYERS if each < depth), fixed.layer]
    settings = [Setting(layer, each) for layer in layers for each in strengths or WIDE_STRENGTHS]
    if not strengths and fixed.layer in layers:
        settings += [Setting(fixed.layer, strength) for strength in PAPER_STRENGTHS]
    return sorted({*settings, fixed})


def folds_of(groups: list[str]) -> list[tuple[list[int], list[int]]]:
    """The positions of each fold's fitted items and held-out items."""
    count = min(FOLDS, len(set(groups)))
    if count < 2:
        raise MedVqaError(
            "Tuning needs calibration items on two images or more. "
            "Raise --limit or --calibration-items."
        )
    splits = GroupKFold(count).split(groups, groups=groups)
    return [(fitted.tolist(), held_out.tolist()) for fitted, held_out in splits]


def sample_of(rows: Sequence[Row], count: int | None) -> list[int]:
    """Positions of that many rows, in whole groups but for one, in an order unrelated to theirs."""
    order = sorted(range(len(rows)), key=lambda item: short_digest(rows[item]["group"].encode()))
    return sorted(order[:count])


def sweep_jobs(
    engine: Engine, half: CalibrationHalf, cell: Cell, settings: Sequence[Setting]
) -> list[Job]:
    """A job's first edit is none. The others steer with vectors that never saw its image."""
    rows = half.rows[cell]
    edits: list[tuple[Edit | None, ...]] = [(None,)] * len(rows)
    for fitted, held_out in folds_of([row["group"] for row in rows]):
        vectors = {layer: half.vectors(cell, layer, fitted) for layer, _ in settings}
        steered = [make_edit(whole_vector, vectors[each.layer], *each) for each in settings]
        for item in held_out:
            edits[item] = (None, *steered)
    prompts = [make_prompt(engine.model, prompt_for(row), row) for row in rows]
    return list(map(Job, prompts, edits))


def sweep(
    engine: Engine,
    half: CalibrationHalf,
    cells: Sequence[Cell],
    settings: Sequence[Setting],
    max_tokens: int,
    keep_in: Path | None = None,
    title: str = "Tuning",
    most_items: int | None = None,
) -> Scores:
    """Scores in each cell's language. The cells are of one scenario, and not English."""
    english = cells[0].english
    items = sample_of(half.rows[english], most_items)

    def sampled(every: Sequence[T]) -> list[T]:
        return [every[item] for item in items]

    jobs = sampled(sweep_jobs(engine, half, english, ()))
    max_tokens = _tuning_limit(engine, jobs, max_tokens, keep_in)
    jobs += [job for cell in cells for job in sampled(sweep_jobs(engine, half, cell, settings))]
    outcomes = iter(engine.run(jobs, Wanted(max_tokens), title, keep_in))
    answers = {
        cell: np.array(
            [
                [read_answer(each, row["options"], cell.language) or "" for each in outcome.replies]
                for row, outcome in zip(sampled(half.rows[cell]), outcomes, strict=False)
            ]
        )
        for cell in (english, *cells)
    }
    keys = np.array([row["answer"] for row in sampled(half.rows[english])])
    return {
        setting: {
            cell.language: _score(answers[cell][:, column], keys, answers[english][:, 0])
            for cell in cells
        }
        for column, setting in enumerate([None, *settings])
    }


def _tuning_limit(engine: Engine, english: list[Job], most: int, keep_in: Path | None) -> int:
    """Bad settings make a model loop, so they get only the room that its own replies call for."""
    if most <= LEAST_TOKENS:
        return most
    replies = engine.reply(english, [most] * len(english), "Measuring replies", keep_in)
    longest = max(len(engine.model.processor.tokenizer.tokenize(reply)) for reply in replies)
    return min(most, max(LEAST_TOKENS, TOKENS_FOR_EACH_ENGLISH * longest))


def _score(answers: np.ndarray, keys: np.ndarray, english: np.ndarray) -> Score:
    unreadable = answers == ""
    shares = answers == keys, (answers == english) & ~unreadable, unreadable
    return Score(*(float(each.mean()) for each in shares))


def best(scores: Scores, criterion: str) -> Setting | None:
    """A tie goes to the unsteered model, then to the gentler strength."""

    def total(languages: Iterable[Score]) -> float:
        return round(sum(getattr(score, criterion) for score in languages), 9)

    return max(
        scores, key=lambda each: (total(scores[each].values()), -each.strength if each else 0)
    )
