"""`ucb1`, `gaussian-ts`, `bootstrapped-ucb` and `robust-ucb` against their formulas, and their scales."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import quantbandit as qb
from quantbandit.strategies import make_strategy
from quantbandit.strategies.robust_ucb import _median

SCALED = ["ucb1", "gaussian-ts", "bootstrapped-ucb", "robust-ucb"]
MINE = [*SCALED, "student-ts", "robust-ts", "asymmetric-ts-gibbs"]


def warmup(*deviations, rows=250):
    return np.random.default_rng(0).standard_normal((rows, len(deviations))) * deviations


def taught(name, history, rewards, arm=0):
    strategy, rng = make_strategy(name), np.random.default_rng(0)
    strategy.start(history)
    for reward in rewards:
        strategy.score(history.shape[1], rng)
        strategy.update(arm, reward)
    return strategy, rng


@pytest.mark.parametrize("name", SCALED)
def test_each_arm_has_its_own_scale_and_rewards_outweigh_it(name):
    strategy, _ = taught(name, warmup(1, 100), 5 * np.random.default_rng(1).standard_normal(600))
    assert strategy.deviations == pytest.approx([5, 100], rel=0.1)


def test_an_extreme_in_the_warm_up_counts_for_little():
    history = warmup(1.0)
    history[0] = 100
    assert taught("ucb1", history, [])[0].deviations[0] < 1.15 < 6 < history.std()


def test_arms_with_no_history_or_a_flat_one_borrow_from_the_pool():
    strategy, _ = taught("ucb1", warmup(3, 3, np.nan, 0), [])
    assert strategy.deviations == pytest.approx([3] * 4, rel=0.1)


def test_with_no_warm_up_one_arms_rewards_scale_the_others():
    strategy, _ = taught("ucb1", np.empty((0, 2)), 7 * np.random.default_rng(1).standard_normal(400))
    assert strategy.deviations == pytest.approx([7, 7], rel=0.1)


@given(st.lists(st.floats(-50, 50), min_size=1, max_size=30))
def test_ucb1_is_its_formula(rewards):
    strategy, rng = taught("ucb1:exploration=0.5", np.tile([[2.0, 1.0], [-2.0, -1.0]], (100, 1)), rewards)
    count = len(rewards)
    variance = (10 * 4 * 200 / 199 + count * np.var(rewards)) / (10 + count - 1)
    index = np.mean(rewards) + 0.5 * np.sqrt(variance * 2 * np.log(count + 1) / count)
    assert strategy.score(2, rng) == pytest.approx([index, np.inf])


def test_gaussian_ts_draws_from_the_posterior_by_quadrature():
    rewards = np.array([0.3, 2.5, -1.0, 0.9, 1.7])
    strategy, rng = taught("gaussian-ts", warmup(2.0), rewards)
    grid = np.linspace(-8, 8, 8001)
    mass = stats.norm(grid, strategy.deviations[0]).pdf(rewards[:, None]).prod(axis=0).cumsum()
    draws = [strategy.score(1, rng)[0] for _ in range(4000)]
    assert stats.kstest(draws, lambda x: np.interp(x, grid, mass / mass[-1])).pvalue > 0.01
    assert strategy.belief(0)[1:] == pytest.approx(np.interp([0.05, 0.95], mass / mass[-1], grid), abs=0.01)


def test_the_bootstrap_resamples_every_sign_pattern_evenly():
    rewards = 1e6 + np.array([0.0, 1.0, 5.0, 23.0])
    patterns = np.array(list(itertools.product([-1, 1], repeat=4)))
    exact, weights = np.unique(patterns @ (rewards - rewards.mean()) / 4, return_counts=True)
    strategy, _ = taught("bootstrapped-ucb", warmup(*[1] * 20), [])
    for arm, reward in itertools.product(range(20), rewards):
        strategy.update(arm, reward)
    distances = np.abs(strategy.resampled.reshape(-1, 1) - exact)
    assert distances.min(axis=1).max() < 1e-8
    assert stats.chisquare(np.bincount(distances.argmin(axis=1)), weights / 16 * 4000).pvalue > 0.01


@pytest.mark.parametrize("count", [1, 7, 40, 300])
def test_bootstrapped_ucb_is_its_formula(count):
    rewards = np.random.default_rng(2).standard_normal(count)
    strategy, rng = taught("bootstrapped-ucb", warmup(1.0), rewards)
    level = 1 / (count + 2)
    quantile = np.quantile(strategy.resampled[0], 1 - 0.9 * level - 1e-9, method="inverted_cdf")
    correction = strategy.deviations[0] * np.sqrt(2 * np.log(1 / level)) / count
    assert strategy.score(1, rng)[0] == pytest.approx(rewards.mean() + quantile + correction)


@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(1, 3)), min_size=1, max_size=20))
def test_a_weighted_median_is_that_of_the_repeated_values(pairs):
    values, weights = np.array(pairs, float).T.copy()
    assert _median(values, weights) == np.median(np.repeat(values, weights.astype(int)))


@pytest.mark.parametrize("place", [0, 3, 150])
def test_robust_ucb_shrugs_off_an_extreme(place):
    rewards = 40 + np.random.default_rng(3).standard_normal(200)
    clean, rng = taught("robust-ucb", warmup(1.0), rewards)
    rewards[place] = -1e7
    spoilt, _ = taught("robust-ucb", warmup(1.0), rewards)
    width = (2 * np.log(201) / 200) ** (1 / 3)
    assert clean.score(1, rng)[0] == pytest.approx(40 + width, abs=0.15)
    assert spoilt.score(1, rng)[0] == pytest.approx(40 + width, abs=0.15)


def test_robust_ucb_moves_from_the_median_to_the_mean():
    strategy, _ = taught("robust-ucb", warmup(1.0), np.random.default_rng(4).exponential(size=4000))
    assert strategy.belief(0)[0] == pytest.approx(1, abs=0.05)  # the median is 0.69


@pytest.mark.parametrize("rows", [0, 60])
@pytest.mark.parametrize("name", MINE)
def test_arms_that_come_later_change_nothing(name, rows):
    def scores(*later):
        history = np.column_stack([warmup(1, 2, rows=rows), np.full((rows, len(later)), np.nan)])
        strategy, rng = taught(f"{name}:half_life=20", history, [])
        for _ in range(40):
            arm = strategy.choose(2, rng)
            strategy.update(arm, rng.standard_t(3))
        return strategy.score(2, rng).tolist()

    assert scores() == scores(1, 2, 3)


@pytest.mark.parametrize("rows", [0, 250])
@pytest.mark.parametrize("name", MINE)
def test_an_offset_does_not_hurt(name, rows):
    laws = [qb.Stable(1.7, 0, 1, 1e7 + mean) for mean in (0, 6, 1)]
    picks = qb.simulate(laws, name, rounds=200, seeds=5, warmup=rows).picks()
    assert (picks[100:] == 1).mean().median() > 0.9


@pytest.mark.parametrize("half_life", [1e-4, 0.5])
@pytest.mark.parametrize("name", MINE)
def test_the_shortest_memory_gives_no_nan(name, half_life):
    strategy, rng = taught(f"{name}:half_life={half_life}", warmup(1, 1), [0.5, 1.0, 0.2], arm=1)
    for _ in range(700):
        strategy.update(0, rng.standard_normal())
        assert not np.isnan(strategy.score(2, rng)).any()


@pytest.mark.parametrize("spec", ["ucb1:exploration=-1", "gaussian-ts:exploration=x", "robust-ucb:order=3"])
def test_bad_parameters_are_named(spec):
    with pytest.raises(qb.QuantbanditError, match=r"(exploration|order) must be"):
        make_strategy(spec)
