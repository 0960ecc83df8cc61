import numpy as np
import pytest
from scipy import stats

import quantbandit as qb
from tests.engine.markets import EXAMPLES

LAWS = [stats.norm(0, 1), stats.t(3, 0.5), qb.Stable(1.5, 0.5, 1, 1)]  # the last has mean 1.5


def test_regret_is_equation_one():
    result = qb.simulate(LAWS, "random", rounds=3_000, seeds=10)
    gaps = np.array([1.5, 1.0, 0.0])[result.picks()]
    np.testing.assert_allclose(result.regret(), gaps.cumsum(axis=0))
    assert result.summary().at["random", "regret"] == pytest.approx(gaps.sum(axis=0).mean())
    assert gaps.mean() == pytest.approx(2.5 / 3, abs=0.02)


@pytest.mark.parametrize("feedback", ["bandit", "full"])
def test_the_horizon_is_unknown_and_plain_python_plays_the_same(feedback):
    def picks(strategy, rounds, **options):
        return qb.simulate(LAWS, strategy, rounds=rounds, seeds=2, feedback=feedback, **options).picks()

    long = picks("epsilon-greedy", 6_000)
    assert picks("epsilon-greedy", 400, workers=1).equals(long[:400])
    assert picks(EXAMPLES / "greedy.py", 400).equals(long[:400])


def test_every_reward_is_a_fresh_draw_from_the_law_of_the_moment():
    told = []

    class First(qb.Strategy):
        def score(self, n, rng):
            return -np.arange(n)

        def update(self, arm, reward):
            told.append(reward)

    before, after = [stats.uniform(0, 1), stats.uniform(2, 1)], [stats.uniform(5, 1), stats.uniform(0, 1)]
    result = qb.simulate(before, First, rounds=12_000, seeds=1, changes={10_000: after})
    assert len(set(told)) == 12_000
    assert max(told[:10_000]) < 1 and min(told[10_000:]) > 5
    assert result.summary().at["first", "regret"] == pytest.approx(20_000)


class Broken:
    def rvs(self, size, random_state):
        return np.full(size, np.nan)

    def mean(self):
        return 0.0


@pytest.mark.parametrize(
    ("laws", "options", "words"),
    [
        ([], {}, "one law for each arm"),
        ([0.5], {}, "not a law"),
        ([stats.cauchy()], {}, "no finite mean"),
        ([Broken()], {}, "not a finite number"),
        ([Broken()], {"warmup": 0}, "not a finite number"),
        (LAWS, {"changes": {5: LAWS[:2]}}, "as many again"),
        (LAWS, {"changes": {10_000: LAWS}}, "not within"),
        (LAWS, {"rounds": 0}, "rounds must be"),
        (LAWS, {"rounds": 10**12}, "GB of memory"),
    ],
)
def test_bad_simulations(laws, options, words):
    with pytest.raises(qb.QuantbanditError, match=words):
        qb.simulate(laws, "random", **options)
