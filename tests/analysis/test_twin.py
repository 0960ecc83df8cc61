import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import quantbandit as qb
from quantbandit.analysis.twin import twin, twin_picks
from quantbandit.data.demo import simulate_market
from tests.analysis.markets import market_of, noise, replayed

MARKET = simulate_market(3, stocks=20, days=150)


def sets(picks):
    return [set(day[day >= 0].tolist()) for day in picks]


@given(st.integers(0, 1000), st.integers(1, 4), st.integers(1, 7))
def test_twin_swaps_as_many_available_stocks_on_the_same_days(seed, hold, rebalance):
    run = qb.backtest(MARKET, "epsilon-greedy", seeds=2, seed=seed, hold=hold, rebalance=rebalance).run
    picks = run.track("epsilon-greedy").picks
    for own, shadow in zip(picks, twin_picks(run.board, picks), strict=True):
        own, shadow = [set(), *sets(own)], [set(), *sets(shadow)]
        for day in range(len(run.board.days)):
            entering = shadow[day + 1] - shadow[day]
            assert len(shadow[day + 1]) == len(own[day + 1])
            assert len(entering) == len(own[day + 1] - own[day])
            assert run.board.available[day, list(entering)].all()


def test_a_seeds_twin_is_the_same_whatever_else_runs():
    few = qb.backtest(MARKET, "epsilon-greedy", seeds=2).run
    many = qb.backtest(MARKET, ["random", "epsilon-greedy"], seeds=5).run
    other = qb.backtest(MARKET, "epsilon-greedy", seeds=2, seed=1).run
    equity = twin(few, "epsilon-greedy").equity
    assert np.array_equal(equity, twin(many, "epsilon-greedy").equity[:2])
    assert not np.array_equal(equity, twin(other, "epsilon-greedy").equity)


def test_twin_picks_evenly_and_pays_the_same_costs():
    market = market_of(np.zeros((40, 5)))
    run = replayed(market, np.tile([["S00"], ["S01"]], (20, 100)), qb.Rules("szse")).run
    shadow = twin(run, "picks")
    assert np.bincount(shadow.picks.ravel()) == pytest.approx([800] * 5, rel=0.1)
    assert shadow.equity == pytest.approx(run.track("picks").equity)
    assert shadow.equity[:, -1].max() < 0.99e6


def test_twin_follows_into_cash_and_copes_with_too_few_stocks():
    alone = replayed(market_of(noise(0, 4, 1)), ["S00", None, "S00", "S00"]).run
    assert twin(alone, "picks").picks.ravel().tolist() == [0, -1, 0, 0]
    cells = [("S00", "S01"), ("S02", "S01"), ("S01", "S02"), ("S00", "S01")]
    tight = replayed(market_of(noise(0, 4, 3)), {"a": cells}, hold=2).run
    shadow = sets(twin(tight, "picks").picks[0])
    assert [len(day) for day in shadow] == [2] * 4
    assert shadow[0] != shadow[1] == shadow[2] != shadow[3]
