import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate

import quantbandit as qb
from quantbandit.experiments.paper import absolute_moment, regret_bound

LAW = qb.Stable(1.3, 0.5, 500)


@pytest.mark.parametrize(
    ("alpha", "beta", "order"), [(1.3, 0.0, 1.1), (1.3, 0.9, 1.0), (1.6, -0.7, 1.3), (1.8, 1.0, 0.4)]
)
def test_the_moment_matches_quadrature(alpha, beta, order):
    law = qb.Stable(alpha, beta, 7.0, 3.0)
    logs = np.linspace(-25, 100, 5001)
    distances = np.exp(logs)
    both_sides = law.pdf(law.mean() + distances) + law.pdf(law.mean() - distances)
    expected = integrate.simpson(distances ** (1 + order) * both_sides, x=logs)
    assert absolute_moment(law, order) == pytest.approx(expected, rel=1e-5)


def test_the_moment_of_a_normal_law():
    assert absolute_moment(qb.Stable(2, 0, 3), 1) == pytest.approx(3 * math.sqrt(2) * math.sqrt(2 / math.pi))


def test_the_bound_by_hand():
    # For a normal law of deviation √2, E|X|^1.5 = 2^1.5·Γ(1.25)/√π = 1.446409.
    expected = 4 * (3 * 1.446409 * 2 * 10 / 0.01) ** (2 / 3) + 4 * 2 * 5 * 100 * 0.01
    assert regret_bound(qb.Stable(2), 2, 10, 5, epsilon=0.5, delta=0.01) == pytest.approx(expected, rel=1e-6)


@given(st.lists(st.integers(1, 300), min_size=1, max_size=8), st.floats(0.01, 0.29), st.floats(1e-9, 0.9))
def test_the_bound_covers_the_sum_that_it_comes_from(pulls, epsilon, delta):
    """(15): twice each pull's confidence radius, and 2·γ·T·N for γ = 2·M·δ·T."""
    rounds, counts = sum(pulls), np.concatenate([np.arange(1, count + 1) for count in pulls])
    radii = (3 * absolute_moment(LAW, 1 + epsilon) / (delta * counts**epsilon)) ** (1 / (1 + epsilon))
    derived = 2 * radii.sum() + 2 * (2 * 1000 * delta * rounds) * rounds * len(pulls)
    assert derived <= regret_bound(LAW, len(pulls), rounds, 1000, epsilon=epsilon, delta=delta)


@given(st.floats(0.01, 0.29), st.floats(-20, -0.1))
def test_what_is_left_out_is_chosen_to_make_the_bound_least(epsilon, log_delta):
    given_both = regret_bound(LAW, 100, 10_000, 1000, epsilon=epsilon, delta=math.exp(log_delta))
    assert regret_bound(LAW, 100, 10_000, 1000) <= 1.001 * given_both


def test_the_bound_grows_faster_than_the_rounds_and_in_step_with_the_unit():
    short, long = (regret_bound(LAW, 100, rounds, 1000, epsilon=0.2) for rounds in (10**4, 10**5))
    assert math.log10(long / short) == pytest.approx(3 / 2.2)
    assert regret_bound(qb.Stable(1.3, 0.5, 5), 100, 10**4, 10, epsilon=0.2) == pytest.approx(short / 100)


def test_moments_that_do_not_exist_are_refused():
    with pytest.raises(qb.QuantbanditError, match=r"order must be .* below 1\.3"):
        absolute_moment(LAW, 1.3)
    with pytest.raises(qb.QuantbanditError, match="alpha must be above 1"):
        regret_bound(qb.Stable(1.0), 2, 10, 1)
