"""No strategy, ours or a user's, can know anything of day t when it picks for day t."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import quantbandit as qb
from quantbandit.strategies import built_in
from tests.engine.markets import EXAMPLES, altered, small

MARKET = small(seed=2, stocks=14, days=110)
START = MARKET.days[30]
USERS = [str(EXAMPLES / "momentum.py"), str(EXAMPLES / "greedy.py")]
CASES = [
    *((name, ()) for name in [*built_in(), *USERS]),
    ("asymmetric-ts", (("hold", 3), ("rebalance", 4))),
    ("adaptive:half_life=10", (("feedback", "full"),)),
    ("symmetric-ts", (("warmup", 0),)),
    (USERS[0], (("hold", 2), ("rules", "paper"))),
]
every_case = pytest.mark.parametrize(
    "case", CASES, ids=lambda case: "-".join([case[0].rpartition("/")[2], *(key for key, _ in case[1])])
)


def run(market, case, seeds=3):
    return qb.backtest(market, case[0], start=START, seeds=seeds, **dict(case[1]))


@cache
def whole(case):
    return run(MARKET, case)


@every_case
def test_cutting_the_future_off_changes_no_earlier_holding(case):
    for last in MARKET.days[[33, 60]]:
        cut = MARKET.until(last)
        pd.testing.assert_frame_equal(run(cut, case).holdings(), whole(case).holdings().loc[:last])
    assert len(MARKET.until(MARKET.days[33]).codes) < len(MARKET.codes)


@every_case
def test_a_days_high_low_and_close_do_not_change_its_holdings(case):
    day = MARKET.days[50]
    close = (MARKET.pre_close.loc[day] * np.random.default_rng(0).uniform(0.9, 1.1, len(MARKET.codes))).round(
        2
    )
    other = altered(MARKET, day, MARKET.codes, close=close, high=close * 1.1, low=close * 0.9)
    pd.testing.assert_frame_equal(run(other, case).holdings().loc[:day], whole(case).holdings().loc[:day])


@pytest.mark.parametrize("name", [*built_in(), *USERS], ids=lambda name: name.rpartition("/")[2])
def test_without_the_bar_of_its_pick_a_seed_is_left_in_cash(name):
    purchases = whole((name, ())).trades(seed=1).query("filled and side == 'buy'")
    day, code = purchases.iloc[len(purchases) // 2][["date", "code"]]
    result = run(altered(MARKET, day, code), (name, ()))
    assert result.picks().at[day, 1] == code
    assert result.holdings().at[day, 1] is None


def test_a_seed_is_the_same_run_whatever_else_runs():
    together = qb.backtest(MARKET, [*built_in(), *USERS], start=START, seeds=2, workers=1)
    for label, name in zip(together.strategies, [*built_in(), *USERS], strict=True):
        pd.testing.assert_frame_equal(together.returns(label), whole((name, ())).returns().iloc[:, :2])
    other = qb.backtest(MARKET, "random", start=START, seeds=2, seed=1)
    assert not other.picks().equals(together.picks("random"))
