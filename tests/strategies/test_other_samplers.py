"""The posteriors of `student-ts`, `robust-ts` and `asymmetric-ts-gibbs`, against independent ones."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import special, stats

import quantbandit as qb
from quantbandit.strategies import buckle, make_strategy
from quantbandit.strategies.asymmetric_ts_gibbs import characteristic_prior
from quantbandit.strategies.posterior import Posterior, Prior

REWARDS = np.array([0.3, -0.9, 1.4, 0.1, 6.0, -0.4, 0.8])
CENTRE, SPREAD = np.array([0.0, 0.3, 0.8]), np.array([0.4, 0.5, 0.5])
LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


def taught(name, rewards, seed=0):
    """A one-armed strategy that started from the same explicit prior as every other."""
    strategy, rng, prior = make_strategy(name), np.random.default_rng(seed), Prior(1, 1.0, CENTRE, SPREAD)
    strategy.start(np.empty((0, 1)))
    if name.endswith("gibbs"):
        strategy.prior = prior
    else:
        strategy.posterior = Posterior(strategy.family(), prior)
    for reward in rewards:
        strategy.update(0, reward)
        strategy.score(1, rng)
    return strategy, rng


def draws(name, rewards, seeds=40, each=150):
    """Scores, runs x rounds."""
    runs = [taught(name, rewards, seed) for seed in range(seeds)]
    return np.array([[strategy.score(1, rng)[0] for _ in range(each)] for strategy, rng in runs])


def quantiles_by_quadrature(law_at, skewed=False):
    """Of the mean given REWARDS, over equally likely nodes of the prior; `law_at(tail, skew)` has scale 1."""
    nodes = CENTRE + SPREAD * stats.t(4).ppf((np.arange(12) + 0.5) / 12)[:, None]
    means, scales = np.linspace(-8, 16, 1201), np.exp(nodes[:, :1])
    density = np.zeros_like(means)
    for tail in special.expit(nodes[:, 1]):
        for skew in np.tanh(nodes[:, 2] / 2) if skewed else [0.0]:
            law = law_at(tail, skew)
            logs = law.logpdf((REWARDS[:, None, None] - means) / scales + law.mean()) - np.log(scales)
            density += np.exp(logs.sum(axis=0)).sum(axis=0)
    return np.interp(LEVELS, (density.cumsum() - density / 2) / density.sum(), means)


def stable(tail, skew):
    return qb.Stable(1.05 + 0.95 * tail, skew)


def shares_below(scores, points):
    """The share of scores below each point, and its standard error between runs."""
    shares = (scores[..., None] < points).mean(axis=1)
    return shares.mean(axis=0), stats.sem(shares)


@pytest.mark.parametrize(
    ("name", "law_at"),
    [
        ("student-ts", lambda tail, _: stats.t(1.05 / (1 - tail))),
        ("robust-ts", stable),
        ("asymmetric-ts-gibbs", stable),
    ],
)
def test_scores_follow_the_posterior_by_quadrature(name, law_at):
    gibbs = name.endswith("gibbs")
    scores = draws(name, REWARDS, each=1500)[:, 100:] if gibbs else draws(name, REWARDS)
    shares, _ = shares_below(scores, quantiles_by_quadrature(law_at, skewed=gibbs))
    assert shares == pytest.approx(LEVELS, abs=0.02)


@pytest.mark.parametrize("beta", [-0.8, 0.8])
def test_gibbs_and_asymmetric_ts_agree_on_skewed_rewards(beta):
    rewards = qb.Stable(1.4, beta).rvs(30, 5)
    particles = draws("asymmetric-ts", rewards, each=300)
    chains = draws("asymmetric-ts-gibbs", rewards, seeds=20, each=1500)[:, 100:]
    points = np.quantile(particles, LEVELS)
    (ours, our_error), (theirs, their_error) = shares_below(particles, points), shares_below(chains, points)
    error = np.hypot(our_error, their_error)
    assert error.max() < 0.025
    assert (np.abs(ours - theirs) < 3 * error).all()
    without_skew, _ = shares_below(draws("symmetric-ts", rewards), points)
    assert (np.abs(without_skew - theirs) > 6 * error).any()  # so the comparison can tell models apart


@pytest.mark.parametrize(("alpha", "beta"), [(1.2, 0.7), (1.5, -0.9), (1.9, 0.3)])
def test_integrating_out_the_auxiliary_variable_gives_the_stable_density(alpha, beta):
    law = qb.Stable(alpha, beta, 2.0, 0.5)
    state = np.append(Prior(1, 1.0, floor=0).coordinates(alpha, beta, 2.0), 0.5)
    _, eta, sigma, delta = buckle.parameters(state, 0.0)
    assert delta == pytest.approx(law.mean())
    log_w = np.linspace(-40, 4, 2201)
    for x in (-9.0, -1.0, 1.5, 40.0):
        logs = [buckle._log_jacobian((x - delta) / sigma, one, 0.0, alpha, eta)[1] for one in log_w]
        density = np.trapezoid(np.exp(logs + log_w - np.exp(log_w)), log_w) / sigma
        assert density == pytest.approx(law.pdf(x), rel=1e-4)


@example(1.453125, 0.953125, 0.0, 2.0)
@given(st.floats(1.05, 1.9999), st.floats(-0.9999, 0.9999), st.floats(-0.499, 0.499), st.floats(-30, 30))
def test_solve_inverts_equation_7(alpha, skew, y, start):
    eta, angle = skew * (2 - alpha) * np.pi / 2, np.pi * y
    t = np.sin(alpha * angle + eta) / np.cos(angle)
    t *= (np.cos(angle) / np.cos((alpha - 1) * angle + eta)) ** (1 - 1 / alpha)
    assert buckle.solve(t, start, alpha, eta)[0] == pytest.approx(np.arcsinh(np.tan(angle)), abs=1e-5)


def test_the_gibbs_prior_comes_from_the_warm_up_and_the_pool():
    history = np.column_stack([*(qb.Stable(1.5, 0.6, 30).rvs((2, 5000), 0)), np.full(5000, np.nan)])
    prior = characteristic_prior(history)
    for alpha, beta, scale in zip(*prior.parameters(prior.centre), strict=True):
        assert (alpha, beta, scale / 30) == pytest.approx((1.5, 0.6, 1), abs=0.12)
    assert (prior.spread[2] > prior.spread[0]).all()


def test_asking_for_a_belief_leaves_the_chain_alone():
    (asked, rng), (left, same) = (taught("asymmetric-ts-gibbs", REWARDS) for _ in range(2))
    mean, low, high = asked.belief(0)
    assert low < mean < high
    assert asked.score(1, rng) == left.score(1, same)


def test_robust_ts_discards_extremes_and_keeps_the_rest():
    rewards = 1000 + np.random.default_rng(0).standard_normal(60)
    kept = taught("robust-ts", rewards)[0].posterior.history
    spoilt = taught("robust-ts", np.insert(rewards, [20, 40], [1100, 0]))[0].posterior.history
    assert kept.recall(0, 1.0)[0].tolist() == spoilt.recall(0, 1.0)[0].tolist() == rewards[::-1].tolist()
