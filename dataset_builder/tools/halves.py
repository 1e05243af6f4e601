"""Splits items into halves that share no group and have the same make-up."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import Bounds, LinearConstraint, milp

from dataset_builder.items import CALIBRATION, MIN_CALIBRATION_ITEMS, TEST


class Member(NamedTuple):
    group: str
    scenario: str
    anatomy: str
    factor: str
    answer: str


def split_groups(members: Sequence[Member], tolerance: int = 1) -> dict[str, str]:
    """Group -> half, by an integer programme.

    Calibration gets exactly half of each scenario, rounded down, and within `tolerance` items of
    half of each anatomy, factor and answer. Their combinations with the answer get twice the room.
    """
    counts: Counter[tuple[str, str]] = Counter()
    room: dict[str, float] = {}
    for group, scenario, anatomy, factor, answer in members:
        strata = {scenario: 0}
        strata |= {f"{scenario}/{value}": tolerance for value in (anatomy, factor, answer)}
        strata |= {f"{scenario}/{value}/{answer}": 2 * tolerance for value in (anatomy, factor)}
        room |= strata
        counts.update((stratum, group) for stratum in strata)

    table = pd.Series(counts).unstack(fill_value=0)
    half = table.sum(axis=1).to_numpy() // 2
    slack = np.array([room[stratum] for stratum in table.index])
    least = np.where(slack == tolerance, MIN_CALIBRATION_ITEMS, 0)
    balanced = LinearConstraint(table.to_numpy(), np.maximum(half - slack, least), half + slack)
    no_cost = np.zeros(len(table.columns))
    result = milp(no_cost, constraints=balanced, integrality=1, bounds=Bounds(0, 1))
    if not result.success:
        raise ValueError(f"No such split: {result.message}. Merge rare labels or raise tolerance.")
    return {
        group: CALIBRATION if chosen > 0.5 else TEST
        for group, chosen in zip(table.columns, result.x, strict=True)
    }
