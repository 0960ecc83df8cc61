"""The particles against independent figures: the exact density, quadrature and calibration."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import quantbandit as qb
from benchmarks.calibration import ranks
from quantbandit.strategies.posterior import Posterior, Prior, cloud, fit_prior, lanes, stable_family
from quantbandit.strategies.posterior.family import NODES

CENTRE, SPREAD = (0.2, -0.3, 0.8), (0.4, 0.6, 0.9)
REWARDS = np.array([3.1, 1.9, 2.6, 9.5, 2.2, 0.4, 3.8, 2.9, 1.2, 5.6, 2.4, 1.7])


def quadrature(rewards, weights, skewed):
    """The 5%, 50% and 95% points of the mean's posterior, from the exact density and SciPy's t."""
    levels = [(np.arange(count) + 0.5) / count for count in (40, 20, 16)]
    log_scales, tails, skews = map(stats.t.ppf, levels, [4] * 3, CENTRE, SPREAD)
    means, scales, density = np.linspace(-25, 35, 601), np.exp(log_scales)[:, None, None], 0
    z = np.sinh(np.linspace(-7, 7, 500))
    for tail, skew in product(tails, skews if skewed else [0]):
        law = qb.Stable.from_s1(1.05 + 0.95 * stats.logistic.cdf(tail), 2 * stats.logistic.cdf(skew) - 1)
        logs = np.interp((rewards - means[:, None]) / scales, z, law.logpdf(z)) - np.log(scales)
        density += np.exp(logs @ weights).sum(axis=0)
    return np.interp([0.05, 0.5, 0.95], (np.cumsum(density) - density / 2) / density.sum(), means)


def with_prior(cls, arms):
    strategy = cls()
    strategy.start(np.empty((0, arms)))
    strategy.posterior = Posterior(strategy.family(), Prior(arms, 1.0, CENTRE, SPREAD))
    return strategy


@pytest.mark.parametrize(
    ("cls", "count", "stepwise", "factor"),
    [
        (qb.AsymmetricTS, 12, True, 1.0),
        (qb.AsymmetricTS, 12, False, 1.0),
        (qb.AsymmetricTS, 3, True, 1.0),
        (qb.AsymmetricTS, 12, True, 0.9),
        (qb.SymmetricTS, 12, True, 1.0),
        (qb.SymmetricTS, 3, True, 1.0),
    ],
)
def test_scores_follow_the_posterior_found_by_quadrature(cls, count, stepwise, factor):
    arms, rng = 200, np.random.default_rng(0)
    strategy = with_prior(cls, arms)
    for reward in REWARDS[:count]:
        for arm in range(arms):
            strategy.update(arm, reward)
        strategy.fade(factor)
        if stepwise:
            strategy.score(arms, rng)
    weights = factor ** np.minimum(np.arange(count, 0, -1), count - 1)  # a lone reward does not fade
    points = quadrature(REWARDS[:count], weights, cls is qb.AsymmetricTS)
    draws = np.concatenate([strategy.score(arms, rng).copy() for _ in range(200)])
    assert np.mean(draws[:, None] < points, axis=0) == pytest.approx([0.05, 0.5, 0.95], abs=0.012)
    _, low, high = np.median([strategy.belief(arm) for arm in range(arms)], axis=0)
    assert [low, high] == pytest.approx(points[[0, 2]], abs=0.05 * np.ptp(points))


def test_the_truths_rank_is_uniform():
    for found in ranks(Prior(400, 1.0, CENTRE, SPREAD), [1, 6, 60], seed=1):
        assert stats.kstest(found, "uniform", axis=0).pvalue.min() > 0.001


@pytest.mark.parametrize(("tail", "skew"), [(0, 0), (3, 28), (19, 13), (45, 31), (75, 5)])
def test_the_table_holds_the_stable_density(tail, skew):
    law = qb.Stable(1.05 + 0.95 * (tail + 0.5) / 76, (skew + 0.5) / 32)
    exact = law.logpdf(NODES[1:-1])
    errors = np.abs(stable_family().table[tail, skew, 1:-1] - exact)
    assert np.average(errors, weights=np.exp(exact) * np.gradient(NODES[1:-1])) < 0.004
    assert errors.max() < 0.2


@pytest.mark.parametrize("reward", [-1e7, -40.0, -0.3, 0.0, 1.7, 900.0])
def test_a_reward_moves_each_weight_by_its_density(reward):
    prior = Prior(1, 1.0, CENTRE, (0.4, 0.3, 0.3))
    posterior = Posterior(stable_family(), prior)
    posterior.learn(0, 0.0)
    posterior.refresh(np.random.default_rng(0))
    fields = posterior.clouds[0, : cloud.LADDER].reshape(-1, cloud.SIZE)[:, :40]
    laws = map(qb.Stable, *prior.parameters(fields[:3].T), fields[3])
    before = fields[cloud.LIKELIHOOD // cloud.SIZE].copy()
    cloud.observe(posterior.clouds[0], stable_family().table, reward, 1.0)
    errors = fields[cloud.LIKELIHOOD // cloud.SIZE] - before - [law.logpdf(reward) for law in laws]
    assert errors.std() < 0.08


@given(st.floats(-60, 60, width=32))
def test_vector_arithmetic_matches_numpy(x):
    assert lanes.exp(np.float32(x)) == pytest.approx(np.exp(x), rel=1e-5, abs=0)
    assert lanes.log(np.float32(np.exp(x))) == pytest.approx(x, abs=1e-5)


def test_the_priors_methods_agree():
    prior = Prior(1, 8.0, CENTRE, SPREAD)
    point = prior.coordinates(1.4, -0.5, 3.0)
    assert prior.parameters(point) == pytest.approx((1.4, -0.5, 3.0))
    exact = stats.t.logpdf([point, CENTRE], 4, CENTRE, SPREAD).sum(axis=1)
    assert prior.log_density(0, point) == pytest.approx(exact[0] - exact[1])


def test_the_warm_up_gives_each_arm_its_shape_and_a_newcomer_the_pools():
    rng, betas = np.random.default_rng(0), np.linspace(-0.8, 0.8, 30)
    warmup = np.column_stack([qb.Stable(1.4, beta, 7.0).rvs(250, rng) for beta in [*betas, 0, 0]])
    warmup[3:, -1] = warmup[20:, -2] = np.nan
    prior = fit_prior(warmup, stable_family())
    alpha, beta, scale = prior.parameters(prior.centre)
    assert alpha == pytest.approx(1.4, abs=0.1) and scale == pytest.approx(7.0, rel=0.1)
    assert np.std(beta[:30] - betas) < 0.2
    assert prior.spread[-2:, 2].min() > 2 * prior.spread[15, 2]


def test_the_work_for_a_reward_does_not_grow(monkeypatch):
    from quantbandit.strategies.posterior import particles

    replayed, redraw = [], particles.redraw
    monkeypatch.setattr(particles, "redraw", lambda *given: replayed.append(len(given[2])) or redraw(*given))
    posterior, rng = Posterior(stable_family(), Prior(1, 1.0)), np.random.default_rng(0)
    for reward in qb.Stable(1.5, 0.5).rvs(20_000, rng).tolist():
        posterior.learn(0, reward)
        posterior.refresh(rng)
    assert 0 < sum(replayed) < 5 * 20_000
