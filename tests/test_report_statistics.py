"""The interval, in simulation."""

import numpy as np
import pytest

from medvqa_xl.report.statistics import clustered_mean

TRIALS = 1000


def simulate(rng, groups, languages):
    """Paired right-or-wrong differences with no true effect, and each one's group.

    An image's items, and an item's languages, share their difficulty and how each run treats them.
    """
    group = np.repeat(np.arange(groups), rng.choice([1, 2, 3, 6], groups, p=[0.45, 0.3, 0.2, 0.05]))

    def correlated():
        shared = rng.normal(size=groups)[group] + rng.normal(size=len(group))
        return shared[:, None] + rng.normal(size=(len(group), languages))

    difficulty = correlated()
    before, after = (1.0 * (difficulty + 0.7 * correlated() > 0) for _ in range(2))
    return (after - before).ravel(), np.repeat(group, languages)


def covers_zero(values, clusters):
    estimate = clustered_mean(values, clusters, np.ones(len(values)))
    return estimate.low <= 0 <= estimate.high


# AAR's test half has 62 groups and PR's has 150.
@pytest.mark.parametrize(("groups", "languages"), [(62, 1), (62, 7), (150, 7)])
def test_the_interval_covers_zero_95_times_in_100(groups, languages):
    rng = np.random.default_rng(0)
    coverage = np.mean([covers_zero(*simulate(rng, groups, languages)) for _ in range(TRIALS)])
    print(f"{groups} groups, {languages} languages: {coverage:.1%}")
    assert 0.93 <= coverage <= 0.97


def test_taking_those_rows_as_independent_would_not_cover():
    rng = np.random.default_rng(0)
    samples = [simulate(rng, 62, 7)[0] for _ in range(TRIALS)]
    coverage = np.mean([covers_zero(values, np.arange(len(values))) for values in samples])
    print(f"Rows as independent: {coverage:.1%}")
    assert coverage < 0.88


def test_the_smallest_detectable_gain_is_found_80_times_in_100():
    rng = np.random.default_rng(0)
    samples = [simulate(rng, 62, 7) for _ in range(500)]
    gain = np.mean([clustered_mean(v, c, np.ones(len(v))).detectable for v, c in samples])
    assert 0.75 <= np.mean([not covers_zero(v + gain, c) for v, c in samples]) <= 0.85


@pytest.mark.parametrize(
    ("values", "clusters", "p"),
    [([0, 0, 0], "abc", 1), ([1, 1, 1], "abc", None), ([1, 0, 1], "aaa", None)],
)
def test_a_sample_without_spread_gets_no_interval(values, clusters, p):
    estimate = clustered_mean(values, list(clusters), [1, 1, 1])
    assert (estimate.low, estimate.high, estimate.detectable, estimate.p) == (None, None, None, p)
