"""Methods that move the last prompt token's state. English is never moved."""

import zlib
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear, normalize

from dataset_builder.errors import MedVqaError
from dataset_builder.items import short_digest
from dataset_builder.languages import ENGLISH
from lmeval_tasks.dataset import open_scenario
from steering.engine import Edit, Job
from steering.equations import Vectors, medical_vector, move, whole_vector
from steering.methods.interface import Context, Question
from steering.vector_files import Cell, vectors_digest

VectorRule = Callable[[Tensor, Vectors], Tensor]
RIDGE_PENALTIES = np.logspace(-4, 1, 6)  # As shares of the states' total variation.


def xlrepe(context: Context, questions: Sequence[Question]) -> list[Job]:
    return _along(whole_vector, context, questions)


def language(context: Context, questions: Sequence[Question]) -> list[Job]:
    return _along(_language_vector, context, questions)


def medical(context: Context, questions: Sequence[Question]) -> list[Job]:
    return _along(medical_vector, context, questions)


def random(context: Context, questions: Sequence[Question]) -> list[Job]:
    """One seeded direction for each cell, at the length of the vector that XLRepE would add."""
    edits = {}
    for cell, vectors in context.vectors(_steered(questions)).items():
        seed = zlib.crc32(str(cell).encode())
        drawn = np.random.default_rng(seed).normal(size=len(vectors.language))
        rule = partial(_as_long_as_whole, normalize(torch.from_numpy(drawn).float(), dim=0))
        edits[cell] = make_edit(rule, vectors, context.layer, context.strength, f"random {seed}")
    return _jobs(questions, edits)


def wrong_language(context: Context, questions: Sequence[Question]) -> list[Job]:
    return _along(whole_vector, context, questions, next_language)


def ridge(context: Context, questions: Sequence[Question]) -> list[Job]:
    """Predicts a state's shift to English by ridge regression, in the manner of INCLINE."""
    from sklearn.linear_model import RidgeCV

    cells, edits = _steered(questions), {}
    if not cells:
        return _jobs(questions, {})
    half = context.calibration_half(cells)
    for cell in cells:
        english, target = (each.double().numpy() for each in half.pair(cell, context.layer))
        variation = len(target) * target.var(0).sum() or 1.0
        # Doubled, as equation 8 doubles the shift, so that a strength means the same.
        fitted = RidgeCV(variation * RIDGE_PENALTIES).fit(target, 2 * (english - target))
        weights = [torch.from_numpy(each).float() for each in (fitted.coef_, fitted.intercept_)]
        name = f"ridge {context.strength} {short_digest(english.tobytes() + target.tobytes())}"
        apply = partial(move, vector_for=partial(_mapped, *weights), strength=context.strength)
        edits[cell] = Edit(context.layer, name, apply)
    return _jobs(questions, edits)


def next_language(cell: Cell) -> Cell:
    """In the dataset, so that it does not depend on which others are being run."""
    codes = [code for code in open_scenario(cell.scenario).languages if code != ENGLISH]
    if codes == [cell.language]:
        raise MedVqaError(
            f"wrong-language needs {cell.scenario} in a second language. Leave it out."
        )
    return Cell(cell.scenario, codes[(codes.index(cell.language) + 1) % len(codes)])


def make_edit(
    rule: VectorRule, vectors: Vectors, layer: int, strength: float, rule_name: str = ""
) -> Edit:
    name = f"{rule_name or rule.__name__} {float(strength)} {vectors_digest(vectors)}"
    return Edit(layer, name, lambda states: move(states, lambda h: rule(h, vectors), strength))


def _along(
    rule: VectorRule,
    context: Context,
    questions: Sequence[Question],
    source: Callable[[Cell], Cell] = lambda cell: cell,
) -> list[Job]:
    cells = _steered(questions)
    vectors = context.vectors(sorted(map(source, cells)))
    edits = {
        cell: make_edit(rule, vectors[source(cell)], context.layer, context.strength)
        for cell in cells
    }
    return _jobs(questions, edits)


def _language_vector(_hidden: Tensor, vectors: Vectors) -> Tensor:
    return vectors.language


def _as_long_as_whole(direction: Tensor, hidden: Tensor, vectors: Vectors) -> Tensor:
    lengths: Tensor = whole_vector(hidden, vectors).norm(dim=-1, keepdim=True)
    return lengths * direction.to(hidden)


def _mapped(weight: Tensor, bias: Tensor, hidden: Tensor) -> Tensor:
    return linear(hidden, weight.to(hidden), bias.to(hidden))


def _steered(questions: Sequence[Question]) -> list[Cell]:
    return sorted({each.cell for each in questions if each.cell.language != ENGLISH})


def _jobs(questions: Sequence[Question], edits: dict[Cell, Edit]) -> list[Job]:
    return [Job(question.prompt, (edits.get(question.cell),)) for question in questions]
