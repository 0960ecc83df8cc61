"""The engine against the reference ledger, and against known equities on real prices."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import quantbandit as qb
from tests.engine.markets import EXAMPLES, WINDOW, rough, small
from tests.engine.reference import assert_agrees

RULES = ["szse", "paper"]


@pytest.fixture(scope="module")
def sz100(real_data):
    return qb.read_prices(real_data / "sz100.csv.gz")


@given(
    st.integers(0, 25),
    st.sampled_from(RULES),
    st.integers(1, 4),
    st.sampled_from([4e4, 1e6]),
    st.floats(0, 1),
)
def test_random_picks_on_rough_markets(seed, rules, hold, capital, recovery):
    market, rng = rough(seed), np.random.default_rng(seed)
    days = market.days[rng.random(len(market.days)) < 0.7]

    def sequence():
        return [tuple(rng.permutation(market.codes)[: rng.integers(hold + 1)]) for _ in days]

    picks = pd.DataFrame({name: sequence() for name in "xyz"}, days)
    result = qb.replay(market, picks, rules=qb.Rules(rules, recovery=recovery), hold=hold, capital=capital)
    assert_agrees(result)
    assert list(result.returns().columns) == ["x", "y", "z"]


def test_rough_markets_meet_every_refusal():
    reasons = set()
    for seed in range(5):
        picks = np.random.default_rng(seed).choice(rough(seed).codes, (60, 20))
        reasons |= set(
            qb.replay(rough(seed), pd.DataFrame(picks, rough(seed).days), capital=4e3)
            .trades()["reason"]
            .dropna()
        )
    assert len(reasons) == 6


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize(("hold", "rebalance"), [(1, 1), (3, 1), (1, 5), (4, 7)])
def test_backtests(rules, hold, rebalance):
    strategies = ["epsilon-greedy", EXAMPLES / "momentum.py"]
    result = qb.backtest(rough(3), strategies, seeds=3, rules=rules, hold=hold, rebalance=rebalance)
    for name in result.strategies:
        assert_agrees(result, name)
        changed = (result.picks(name) != result.picks(name).shift()).any(axis=1)
        assert set(np.flatnonzero(changed) % rebalance) == {0}
        again = qb.replay(result.market, result.picks(name), rules=rules, hold=hold)
        pd.testing.assert_frame_equal(again.equity(), result.equity(name), check_exact=True)


def test_the_journal_explains_the_equity():
    result = qb.backtest(small(), "random", seeds=1, rules=qb.Rules(slippage=0.001))
    orders = result.trades().query("filled")
    sold = orders["value"].where(orders["side"] != "buy", -orders["value"])
    cash = 1e6 + sold.sum() - orders[["commission", "transfer_fee", "stamp_duty", "slippage"]].sum().sum()
    last = orders.iloc[-1]
    assert (last["side"], last["date"]) == ("buy", small().days[-1])
    held = last["shares"] * small().close.at[last["date"], last["code"]]
    assert result.equity().iloc[-1, 0] == pytest.approx(cash + held, rel=1e-9)
    assert orders["slippage"].to_numpy() == pytest.approx(
        0.001 * orders["value"] * (orders["side"] != "payout")
    )


@pytest.mark.parametrize("rules", RULES)
def test_real_picks_that_chase_every_limit(sz100, rules):
    returns = sz100.returns.loc[WINDOW["start"] : WINDOW["end"]]
    today = pd.DataFrame({"best": returns.idxmax(axis=1), "worst": returns.idxmin(axis=1)})
    result = qb.replay(sz100, today.join(today.shift().add_suffix(" of yesterday")), rules=rules)
    assert_agrees(result)
    assert {"at upper limit", "at lower limit", "not trading"} <= set(result.trades()["reason"])


def test_real_equities_to_the_fen(sz100):
    days = sz100.days[sz100.window(**WINDOW)]

    def final(codes, days):
        return round(qb.replay(sz100, pd.Series(codes, days)).equity().iloc[-1, 0], 2)

    assert final("000036.SZ", days) == 868_280.09
    assert final(sz100.codes[np.arange(len(days)) // 5 % 50], days) == 489_517.87
    listed = days[days >= "2020-01-14"]
    assert final("300813.SZ", listed) == 918_813.00
    fills = qb.replay(sz100, pd.Series("300813.SZ", listed)).trades().query("filled")
    assert list(fills["date"]) == [pd.Timestamp("2020-02-11")]
    result = qb.backtest(sz100, "random", seeds=1, **WINDOW)
    assert result.best_stock == "300598.SZ"
    assert result.equity().iloc[-1, 0] * np.exp(result.regret().iloc[-1, 0]) == pytest.approx(
        5_312_382.04, abs=0.005
    )


@pytest.mark.parametrize(("name", "total"), [("sz100", -0.039987), ("sz-large100", 0.241355)])
def test_real_equal_weight(real_data, name, total):
    result = qb.backtest(qb.read_prices(real_data / f"{name}.csv.gz"), "random", seeds=1, **WINDOW)
    assert (1 + result.returns("equal-weight")).prod().item() - 1 == pytest.approx(total, abs=5e-7)
