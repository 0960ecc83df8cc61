"""What `adaptive` adds to the posterior. benchmarks/regret.py measures its regret in full."""

import numpy as np
import pytest

import quantbandit as qb
from benchmarks.regret_cases import CASES, Law


def watched(laws, rounds, warm_laws=None):
    """A strategy that has seen every arm's rewards."""
    rng, strategy = np.random.default_rng(0), qb.Adaptive()
    warmup = np.column_stack([law.rvs(250, rng) for law in warm_laws or laws])
    strategy.start(warmup - np.median(warmup, axis=0))
    for row in np.column_stack([law.rvs(rounds, rng) for law in laws]).tolist():
        for arm, reward in enumerate(row):
            strategy.update(arm, reward)
        strategy.score(len(laws), rng)
    return strategy


def test_it_beats_a_tuned_ucb_on_skewed_stable_arms():
    names = ["adaptive", "ucb1:exploration=0.18"]
    runs = [qb.simulate(strategies=names, **CASES["main"].instance("develop", one)) for one in range(12)]
    ours, theirs = sum(run.summary()["regret"] for run in runs)
    assert ours < 0.7 * theirs


@pytest.mark.parametrize("law", [qb.Stable(1.2, 0.9), qb.Stable(1.7, -0.5), Law("normal", 0, 1.0, 0.0)])
def test_the_model_is_trusted_where_it_is_right(law):
    hierarchy = watched([law] * 8, 130).hierarchy
    assert hierarchy.audit.trusted and hierarchy.shares.all() and not hierarchy.loose.any()


def test_the_means_of_pareto_rewards_are_not_taken_from_a_stable_tail():
    strategy = watched([Law("pareto", 2.5, scale, 1.0) for scale in (1, -1) * 4], 130)
    assert not strategy.hierarchy.audit.trusted
    assert [strategy.belief(arm)[0] for arm in range(8)] == pytest.approx([1.0] * 8, abs=0.15)


def test_three_rewards_an_arm_correct_the_scale_that_all_share():
    prior = watched([qb.Stable(1.6)] * 100, 3, [qb.Stable(1.6, 0, 3.0)] * 100).hierarchy.posterior.prior
    assert np.median(prior.parameters(prior.centre)[2]) == pytest.approx(1.0, rel=0.3)


def test_one_exceptional_arm_is_found_among_many_alike():
    laws = [qb.Stable(1.4, 0.0, 1.0, 50.0 * (arm == 70)) for arm in range(100)]
    picks = qb.simulate(laws, "adaptive", rounds=1000, seeds=10).picks()
    assert (picks[500:] == 70).mean().min() > 0.9


def test_among_very_many_arms_it_tries_more_as_the_rounds_go_by():
    laws = [Law("normal", 0, 1.0, mean) for mean in np.linspace(0, 5, 1000)]
    picks = qb.simulate(laws, "adaptive", rounds=2500, seeds=1, warmup=0).picks().iloc[:, 0]
    assert [picks[:400].nunique(), picks.nunique()] == pytest.approx([120, 300], abs=3)


def test_forgetting_goes_back_to_an_arm_that_was_bad():
    before, after = ([qb.Stable(1.7, 0, 1, mean) for mean in means] for means in ([3, -3, 0], [3, 6, 0]))
    result = qb.simulate(before, "adaptive:half_life=50", rounds=1500, seeds=6, changes={500: after})
    assert (result.picks()[1100:] == 1).mean().min() > 0.8
