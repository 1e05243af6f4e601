"""Gaps and gains: the paired difference between cells that hold the same items."""

from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dataset_builder.languages import ENGLISH
from medvqa_xl.report.cells import CHECK, UNREADABLE, Cell
from medvqa_xl.report.content import Row
from medvqa_xl.report.statistics import Estimate, clustered_mean, holm
from medvqa_xl.study.files import BASELINE


class Pair(NamedTuple):
    before: Cell
    after: Cell
    english: Cell | None = None  # The unsteered English answers, to measure agreement with.


def gap_pairs(cells: list[Cell]) -> list[Pair]:
    """English, then another language, both unsteered."""
    baselines = _baselines(cells)
    return [
        Pair(baselines[model, scenario, ENGLISH], cell)
        for (model, scenario, language), cell in baselines.items()
        if language != ENGLISH and (model, scenario, ENGLISH) in baselines
    ]


def gain_pairs(cells: list[Cell]) -> list[Pair]:
    """The baseline, then another run. Only the checks on the benchmark change English."""
    baselines = _baselines(cells)
    return [
        Pair(before, cell, baselines.get((cell.model, cell.scenario, ENGLISH)))
        for cell in cells
        if cell.run != BASELINE and (cell.language != ENGLISH or cell.role == CHECK)
        if (before := baselines.get((cell.model, cell.scenario, cell.language)))
    ]


def _baselines(cells: list[Cell]) -> dict[tuple[str, str, str], Cell]:
    return {(c.model, c.scenario, c.language): c for c in cells if c.run == BASELINE}


def corrected(rows: list[Row]) -> list[Row]:
    """Adds p-values that take the rows as one family of tests."""
    for name in ("change", "agreement"):
        for row, p in zip(rows, holm([row.get(f"{name}_p") for row in rows]), strict=True):
            row[f"{name}_p_holm"] = p
    return rows


def measure(pairs: list[Pair]) -> Row:
    """Percentages and points. Every cell weighs the same, as in the paper."""
    before = fmean(pair.before.accuracy for pair in pairs)
    after = fmean(pair.after.accuracy for pair in pairs)
    totals: Row = {"cells": len(pairs), "before": before, "after": after, "change": after - before}
    if any(pair.before.answers is None or pair.after.answers is None for pair in pairs):
        return totals

    befores, afters = [pair.before for pair in pairs], [pair.after for pair in pairs]
    groups = _column(befores, "group")
    weights = np.concatenate([np.full(cell.items or 0, 1 / (cell.items or 1)) for cell in befores])
    was, now = _column(befores, "read"), _column(afters, "read")
    change = 100.0 * _column(afters, "correct") - 100.0 * _column(befores, "correct")
    both_readable = (was != UNREADABLE) & (now != UNREADABLE)

    def estimate(name: str, values: NDArray[Any]) -> Row:
        return estimate_columns(name, clustered_mean(values, groups, weights))

    row = totals | estimate("change", change) | estimate("by_answers", change * both_readable)
    row |= {
        "groups": len(set(groups)),
        "fixed": int((change > 0).sum()),
        "broken": int((change < 0).sum()),
        "by_readability": float(np.average(change * ~both_readable, weights=weights)),
    }
    english = [pair.english for pair in pairs if pair.english and pair.english.answers is not None]
    if len(english) == len(pairs):
        anchor = _column(english, "read")
        agreed, agrees = (100.0 * ((read == anchor) & (read != UNREADABLE)) for read in (was, now))
        row |= {
            "agreement_before": float(np.average(agreed, weights=weights)),
            "agreement_after": float(np.average(agrees, weights=weights)),
            **estimate("agreement", agrees - agreed),
        }
    return row


def estimate_columns(name: str, estimate: Estimate) -> Row:
    rest = {f"{name}_{part}": value for part, value in vars(estimate).items() if part != "mean"}
    return {name: estimate.mean} | rest


def _column(cells: list[Cell], name: str) -> NDArray[Any]:
    return np.concatenate([cell.answers[name] for cell in cells if cell.answers is not None])
