"""XLRepE's arithmetic (arXiv 2608.22363, equations 2 to 9), in float32."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

FACTORS = ("anatomy", "factor")


@dataclass(frozen=True)
class FactorVectors:
    """One row for each value of a medical factor, in sorted order."""

    shifts: Tensor
    centroids: Tensor


@dataclass(frozen=True)
class Vectors:
    """What steers one scenario in one language."""

    language: Tensor
    factors: tuple[FactorVectors, ...]


def fit(english: Tensor, target: Tensor, labels: Sequence[Sequence[str]]) -> Vectors:
    """From the same items' states in two languages, and each factor's label for each item."""
    english, target = english.float(), target.float()
    shifts = english - target  # (2)
    factors = []
    for values in labels:
        groups = [torch.tensor([value == each for value in values]) for each in sorted(set(values))]
        factors.append(
            FactorVectors(
                shifts=torch.stack([shifts[group].mean(0) for group in groups]),  # (4)
                centroids=torch.stack([target[group].mean(0) for group in groups]),  # (5)
            )
        )
    return Vectors(language=shifts.mean(0), factors=tuple(factors))  # (3)


def medical_vector(hidden: Tensor, vectors: Vectors) -> Tensor:
    shifts = []
    for factor in vectors.factors:
        nearest = (hidden @ normalize(factor.centroids.to(hidden), dim=-1).T).argmax(-1)  # (6)
        shifts.append(factor.shifts.to(hidden)[nearest])  # (7)
    return torch.stack(shifts).mean(0)


def whole_vector(hidden: Tensor, vectors: Vectors) -> Tensor:
    return vectors.language.to(hidden) + medical_vector(hidden, vectors)  # (8)


def move(states: Tensor, vector_for: Callable[[Tensor], Tensor], strength: float) -> Tensor:
    """Hidden states, moved along their vectors with their norms, type and device kept."""
    if strength == 0:
        return states  # Renormalising would still change the last bits.
    hidden = states.float()
    moved = hidden + strength * vector_for(hidden).to(hidden)
    norms: Tensor = hidden.norm(dim=-1, keepdim=True)
    return (norms * normalize(moved, dim=-1)).to(states)  # (9)
