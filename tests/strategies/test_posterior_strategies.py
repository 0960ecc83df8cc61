"""The three strategies on the stable posterior, with awkward rewards and warm-ups."""

import pickle

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

import quantbandit as qb

pytestmark = pytest.mark.parametrize("cls", [qb.AsymmetricTS, qb.SymmetricTS, qb.Adaptive])


def noise(rows, arms, seed=0):
    return qb.Stable(1.6).rvs((rows, arms), np.random.default_rng(seed))


def started(cls, warmup, **parameters):
    strategy = cls(**parameters)
    strategy.start(warmup)
    return strategy


def play(strategy, rewards):
    """The picks, when a row of `rewards` is what each arm would pay in that round."""
    rng, picks = np.random.default_rng(0), []
    for row in rewards:
        picks.append(strategy.choose(len(row), rng))
        strategy.update(picks[-1], float(row[picks[-1]]))
    return np.array(picks)


@pytest.mark.parametrize("parameters", [{}, {"half_life": 30}])
@pytest.mark.parametrize("rows", [60, 0])
def test_arms_that_come_later_change_nothing(cls, rows, parameters):
    warmup, rewards = noise(rows, 5), 3 * noise(200, 6, 1)
    longer = [np.hstack([warmup, np.full((rows, later), np.nan)]) for later in (1, 40)]
    first, second = (started(cls, one, **parameters) for one in longer)
    assert np.array_equal(play(first, rewards), play(second, rewards))
    assert first.belief(5) == second.belief(5)


@pytest.mark.parametrize("rows", [60, 0])
def test_an_offset_only_moves_the_beliefs(cls, rows):
    rewards = np.round(256 * noise(150, 3, 1)) / 256 + [0, 1, 0]
    plain, moved = (started(cls, noise(rows, 3)) for _ in range(2))
    assert np.mean(play(plain, rewards) == play(moved, rewards - 1e7)) > 0.95
    assert np.add(moved.belief(1), 1e7) == pytest.approx(plain.belief(1), abs=0.1)


@pytest.mark.parametrize("factor", [1e-3, 0.5, 1e3])
def test_rewards_outweigh_a_warm_up_of_the_wrong_scale(cls, factor):
    right, wrong = started(cls, noise(250, 3) * factor), started(cls, noise(250, 3))
    widths = []
    for strategy in (right, wrong):
        play(strategy, factor * (noise(400, 3, 1) + np.array([0, 3, 0])))
        mean, low, high = np.divide(strategy.belief(1), factor)
        assert mean == pytest.approx(3, abs=0.5)
        widths.append(high - low)
    assert 0.5 < widths[1] / widths[0] < 2


@pytest.mark.parametrize("jump", [5, 1e4])
def test_forgetting_follows_a_jump_of_any_size(cls, jump):
    strategy = started(cls, noise(100, 1), half_life=20)
    play(strategy, np.concatenate([noise(300, 1, 1), noise(250, 1, 2) + jump]))
    assert strategy.belief(0)[0] == pytest.approx(jump, abs=1.5)


@pytest.mark.parametrize("first", [-1e6, 1e6])
@pytest.mark.parametrize("rows", [60, 0])
def test_a_wild_first_reward_is_got_over(cls, rows, first):
    strategy = started(cls, noise(rows, 1))
    play(strategy, np.concatenate([[[first]], noise(300, 1, 1)]))
    assert strategy.belief(0) == pytest.approx((0, 0, 0), abs=1.5)


@pytest.mark.parametrize("warmup", [250, 0])
def test_ratings_with_ties_and_no_spread(cls, warmup):
    shares = [[0, 0, 1, 0, 0], [0, 0, 0, 1, 0], [0.1, 0.1, 0.2, 0.4, 0.2], [0.02, 0.03, 0.05, 0.2, 0.7]]
    shares.append([0.7, 0, 0, 0, 0.3])
    films = [stats.rv_discrete(values=(range(1, 6), one)) for one in shares]
    picks = qb.simulate(films, cls, rounds=600, seeds=6, warmup=warmup).picks()
    assert (picks[300:] == 3).mean().min() > 0.6


def test_a_belief_changes_nothing(cls):
    strategy = started(cls, noise(60, 3))
    play(strategy, noise(30, 2, 1))
    before = pickle.dumps(strategy)
    assert np.isfinite([strategy.belief(0), strategy.belief(1)]).all() and np.isnan(strategy.belief(2)).all()
    assert pickle.dumps(strategy) == before


def test_plain_python_keeps_step_with_compiled_code(cls):
    laws = [qb.Stable(1.3, beta, 1.0, beta) for beta in np.linspace(-0.9, 0.9, 20)]
    result = qb.simulate(laws, [cls, type("Plain", (cls,), {})], rounds=1500, seeds=1, warmup=0)
    assert np.array_equal(*result.run.picks.values())


@example([(0, 0.0, False), (1, 3e-42, False), (0, 266_611.0, False)], 0, None)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.floats(-1e9, 1e9, width=32), st.booleans()), max_size=70),
    st.sampled_from([0, 10]),
    st.sampled_from([None, 0.5, 8]),
)
def test_any_rewards_give_finite_scores(cls, events, rows, half_life):
    strategy, rng = started(cls, noise(rows, 3), half_life=half_life), np.random.default_rng(0)
    for arm, reward, scored in events:
        strategy.update(arm, reward)
        if scored:
            strategy.score(3, rng)
    tried = list({arm for arm, _, _ in events})
    assert np.isfinite(strategy.score(3, rng)[tried]).all()
    assert np.isfinite([strategy.belief(arm) for arm in tried]).all()
