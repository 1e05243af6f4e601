"""Intervals and tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.regression.linear_model import WLS
from statsmodels.stats.multitest import multipletests

ALPHA, POWER = 0.05, 0.8


@dataclass(frozen=True)
class Estimate:
    mean: float
    # None where the sample shows no spread to estimate from, which is not the same as no error.
    low: float | None = None
    high: float | None = None
    p: float | None = None
    detectable: float | None = None  # The smallest true mean that the test finds with POWER.


def clustered_mean(values: ArrayLike, clusters: ArrayLike, weights: ArrayLike) -> Estimate:
    """A cluster-robust (CR1) t interval, with one degree of freedom fewer than clusters."""
    values, weights = np.asarray(values, float), np.asarray(weights, float)
    names, codes = np.unique(clusters, return_inverse=True)
    mean = float(np.average(values, weights=weights))
    if len(names) < 2:
        return Estimate(mean)
    if np.allclose(np.bincount(codes, weights * (values - mean)), 0):
        return Estimate(mean, p=1.0 if np.isclose(mean, 0) else None)
    fit = WLS(values, np.ones(len(values)), weights).fit(
        cov_type="cluster", cov_kwds={"groups": codes}, use_t=True
    )
    low, high = map(float, fit.conf_int(ALPHA)[0])
    detectable = fit.bse[0] * stats.t.ppf([1 - ALPHA / 2, POWER], len(names) - 1).sum()
    return Estimate(mean, low, high, float(fit.pvalues[0]), float(detectable))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    known = [p for p in p_values if p is not None]
    corrected = iter(multipletests(known, method="holm")[1] if known else [])
    return [None if p is None else float(next(corrected)) for p in p_values]


def independent_cell_tests(gains: Sequence[float]) -> dict[str, float | None]:
    """The paper's tests, which take each cell's gain as an independent observation."""
    values = np.round(gains, 9)  # Float noise would break ties between ranks.
    up, down = int((values > 0).sum()), int((values < 0).sum())
    tests: dict[str, float | None] = {"mean_gain": float(values.mean())}
    if np.ptp(values) > 0:
        t_test = stats.ttest_1samp(values, 0)
        low, high = t_test.confidence_interval(1 - ALPHA)
        tests |= {
            "mean_gain_low": float(low),
            "mean_gain_high": float(high),
            "t": float(t_test.statistic),
            "t_p": float(t_test.pvalue),
            "wilcoxon_p": float(stats.wilcoxon(values, method="asymptotic").pvalue),
        }
    sign_p = float(stats.binomtest(up, up + down).pvalue) if up + down else None
    return tests | {"cells_up": up, "cells_down": down, "sign_p": sign_p}
