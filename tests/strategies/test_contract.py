"""What every one of our strategies must do."""

from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import quantbandit as qb
from quantbandit.strategies import DEFAULT, built_in, make_strategy
from quantbandit.strategies.selection import select

ALL = list(built_in())
LEARNERS = [name for name in ALL if name != "random"]
SAMPLERS = [name for name in ALL if "-ts" in name]


class Scaled:
    def __init__(self, law, factor):
        self.law, self.factor = law, factor

    def rvs(self, size, random_state):
        return self.law.rvs(size, random_state) * self.factor

    def mean(self):
        return self.law.mean() * self.factor


class Constant:
    def __init__(self, value):
        self.value = value

    def rvs(self, size, random_state):
        return np.full(size, float(self.value))

    def mean(self):
        return self.value


def arms(*means):
    return [qb.Stable(1.7, 0.0, 1.0, mean) for mean in means]


def started(name, count=3, rows=100):
    warmup = qb.Stable(1.7).rvs((rows, count), np.random.default_rng(0))
    strategy = make_strategy(name)
    strategy.start(warmup - np.median(warmup, axis=0) if rows else warmup)
    return strategy


def step(strategy, rng, days):
    picks = []
    for _ in range(days):
        picks.append(strategy.choose(3, rng))
        strategy.update(picks[-1], picks[-1] + rng.standard_normal())
    return picks


def test_every_strategy_is_public_and_says_how_it_scores_an_untried_arm():
    assert {*DEFAULT, "adaptive", "ucb1", "robust-ucb", "gaussian-ts", "student-ts", "robust-ts"} < set(ALL)
    for cls in built_in().values():
        assert getattr(qb, cls.__name__) is cls
        assert "untried" in cls.__doc__.lower()


@pytest.mark.parametrize("warmup", [250, 0])
@pytest.mark.parametrize("name", LEARNERS)
def test_a_clearly_best_arm_is_found(name, warmup):
    picks = qb.simulate(arms(-20, -20, -12, -20), name, rounds=500, seeds=8, warmup=warmup).picks()
    assert (picks[250:] == 2).mean().median() > 0.75


@pytest.mark.parametrize("warmup", [250, 0])
@pytest.mark.parametrize("name", ALL)
def test_the_rewards_unit_changes_no_choice(name, warmup):
    def picks(factor):
        laws = [Scaled(law, factor) for law in arms(0.1, 0.5, 0.3)]
        return qb.simulate(laws, name, rounds=120, seeds=2, warmup=warmup).picks()

    assert picks(2.0**-13).equals(picks(1.0))
    assert picks(2.0**20).equals(picks(1.0))


@pytest.mark.parametrize("parameters", [{}, {"half_life": 10}])
@pytest.mark.parametrize("name", LEARNERS)
def test_plain_python_and_compiled_code_choose_alike(name, parameters):
    cls = built_in()[name]
    plain = type("Plain", (cls,), {})
    result = qb.simulate(arms(0, 0.5, 1), [cls(**parameters), plain(**parameters)], rounds=60, seeds=2)
    assert np.array_equal(*result.run.picks.values())


@pytest.mark.parametrize("name", ALL)
def test_a_copy_goes_on_as_the_original_would(name):
    whole = step(started(name), np.random.default_rng(1), 20)
    strategy, rng = started(name), np.random.default_rng(1)
    first = step(strategy, rng, 10)
    copies = deepcopy((strategy, rng))
    assert first + step(strategy, rng, 10) == first + step(*copies, 10) == whole


@pytest.mark.parametrize("name", ALL)
def test_starting_again_forgets_everything(name):
    used, warmup = started(name), np.random.default_rng(3).standard_normal((50, 3))
    step(used, np.random.default_rng(0), 15)
    fresh = make_strategy(name)
    for strategy in (used, fresh):
        strategy.start(warmup.copy())
    assert step(used, np.random.default_rng(1), 15) == step(fresh, np.random.default_rng(1), 15)


@pytest.mark.parametrize("rows", [100, 0])
@pytest.mark.parametrize("name", ALL)
def test_any_arm_may_be_updated_and_no_score_is_nan(name, rows):
    strategy, rng = started(name, 4, rows), np.random.default_rng(0)
    for arm, reward in [(3, 0.0), (3, 0.0), (0, -1e9), (1, 2.0), (1, 1e-12), (0, 3.0), (2, 1.0)]:
        strategy.update(arm, reward)
        scores = strategy.score(3, rng)
        assert scores.shape == (3,) and not np.isnan(scores).any()
    assert strategy.choose(3, rng, [False, True, False]) == 1
    assert strategy.choose(3, rng, [False] * 3) is None


@pytest.mark.parametrize("warmup", [250, 0])
@pytest.mark.parametrize("name", LEARNERS)
def test_rewards_with_no_spread(name, warmup):
    picks = qb.simulate(
        [Constant(3), Constant(5), Constant(3)], name, rounds=300, seeds=3, warmup=warmup
    ).picks()
    assert (picks[150:] == 1).mean(axis=None) > 0.6


@pytest.mark.parametrize("name", LEARNERS)
def test_forgetting_follows_a_change(name):
    options = {"rounds": 900, "seeds": 6, "changes": {600: arms(0, 4)}, "feedback": "full"}
    regret = qb.simulate(arms(4, 0), [name, f"{name}:half_life=30"], **options).summary()["regret"]
    assert regret.iloc[1] < 0.7 * regret.iloc[0]


@pytest.mark.parametrize("name", LEARNERS)
def test_a_warm_up_is_no_evidence_about_the_mean(name):
    skewed = [qb.Stable(1.3, beta, 1.0, beta * np.tan(np.pi * 1.3 / 2)) for beta in (0.9, -0.9)]
    assert skewed[0].mean() == pytest.approx(skewed[1].mean(), abs=1e-12)
    first = qb.simulate(skewed, name, rounds=1, seeds=400).picks()
    assert 0.41 < first.mean(axis=None) < 0.59


@pytest.mark.parametrize("scores_between", [True, False])
@pytest.mark.parametrize("name", [*SAMPLERS, "adaptive"])
def test_a_belief_surrounds_the_mean_however_rewards_arrive(name, scores_between):
    strategy, rng = started(name), np.random.default_rng(0)
    for reward in qb.Stable(1.7, 0, 1, 5).rvs(60, rng):
        strategy.update(0, reward)
        if scores_between:
            strategy.score(3, rng)
    strategy.score(3, rng)
    mean, low, high = strategy.belief(0)
    assert 3 < low < mean < high < 7


def test_ties_are_broken_at_random():
    first = qb.simulate([Constant(1)] * 3, "epsilon-greedy:epsilon=0", rounds=1, seeds=3_000).picks()
    assert all(879 <= wins <= 1_124 for wins in np.bincount(first.iloc[0], minlength=3))


def test_an_unavailable_arm_is_passed_over_and_keeps_its_history():
    greedy, rng = started("epsilon-greedy:epsilon=0"), np.random.default_rng(0)
    for arm, reward in enumerate([0.03, 0.02, 0.01]):
        greedy.update(arm, reward)
    assert [greedy.choose(3, rng, [False, True, True]), greedy.choose(3, rng)] == [1, 0]


def test_rewards_may_be_negative_and_an_untried_arm_is_not_a_known_zero():
    greedy, rng = started("epsilon-greedy:epsilon=0"), np.random.default_rng(0)
    greedy.update(0, -0.02)
    greedy.update(1, -0.01)
    assert greedy.choose(2, rng) == 1
    greedy.update(1, 0.5)
    assert greedy.choose(3, rng) == 2


@given(
    st.lists(
        st.tuples(st.sampled_from([-np.inf, -1.0, 0.0, 2.0, np.inf, np.nan]), st.booleans()), min_size=1
    ),
    st.integers(1, 5),
    st.floats(0, 1, exclude_max=True),
)
def test_selection_takes_the_best_available(pairs, places, draw):
    scores, available = map(np.array, zip(*pairs, strict=True))
    picks = np.empty(places, np.int32)
    select(scores, available, draw, picks)
    best = sorted(scores[available & ~np.isnan(scores)], reverse=True)[:places]
    chosen = picks[: len(best)]
    assert scores[chosen].tolist() == best and available[chosen].all() and len(set(chosen)) == len(best)
    assert (picks[len(best) :] == -1).all()
