import numpy as np
import pytest
import reference
import torch
from hypothesis import given
from hypothesis import strategies as st

from steering.equations import fit, move, whole_vector


def steer(states, vectors, strength):
    return move(states, lambda hidden: whole_vector(hidden, vectors), strength)


def calibration(seed, items=24, width=16):
    chance = np.random.default_rng(seed)
    english, target = chance.normal(size=(2, items, width)) * chance.uniform(0.2, 5, (items, 1))
    labels = [list(chance.choice(list("abc"), items)), list(chance.choice(list("vwxyz"), items))]
    vectors = fit(torch.tensor(english), torch.tensor(target), labels)
    return english, target, labels, vectors, chance.normal(size=width)


@given(seed=st.integers(0, 10_000), strength=st.floats(-1, 2))
def test_steering_equals_the_numpy_equations(seed, strength):
    english, target, labels, vectors, hidden = calibration(seed)
    steered = steer(torch.tensor(hidden).float(), vectors, strength)
    expected = reference.steer(hidden, english, target, labels, strength)
    np.testing.assert_allclose(steered, expected, atol=1e-5)


def test_a_case_worked_on_paper():
    # Shifts are (0, 2) and (0, 6). The state is nearest the first item, so v = (0, 4) + (0, 2).
    target = torch.tensor([[1.0, 0.0], [-100.0, 0.0]])
    english = torch.tensor([[1.0, 2.0], [-100.0, 6.0]])
    vectors = fit(english, target, [["a", "b"], ["x", "y"]])
    steered = steer(torch.tensor([4.0, 0.0]), vectors, 0.5)
    torch.testing.assert_close(steered, torch.tensor([3.2, 2.4]))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_large_half_precision_states_stay_finite_and_keep_their_norm(dtype):
    *_, vectors, hidden = calibration(1)
    state = (torch.tensor(hidden) * 15_000).to(dtype)
    steered = steer(state, vectors, 1000.0)
    assert steered.dtype == dtype
    assert not torch.equal(steered, state)
    torch.testing.assert_close(steered.float().norm(), state.float().norm(), rtol=0.01, atol=0)


def test_vectors_follow_the_states_device_and_each_row_is_steered_alone():
    *_, vectors, _ = calibration(2)
    states = torch.randn(5, 16, generator=torch.Generator().manual_seed(0))
    alone = torch.stack([steer(state, vectors, 0.5) for state in states])
    torch.testing.assert_close(steer(states, vectors, 0.5), alone)
    assert steer(states.to("meta"), vectors, 0.5).is_meta
