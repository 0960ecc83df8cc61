import json

import numpy as np
import pandas as pd
import pytest

import quantbandit as qb
from quantbandit.data import calendar
from tests.engine.markets import EXAMPLES, NO_TRANSFER_FEE, A, B, C, market_of, small


class Dearest(qb.Strategy):
    def score(self, n, rng):
        return self.past.close[-1]


@pytest.mark.parametrize(
    ("strategy", "settings"),
    [
        ("asymmetric-ts", {}),
        ("adaptive", {"feedback": "full"}),
        ("random", {"hold": 3}),
        ("epsilon-greedy:epsilon=0.5", {"rebalance": 2}),
        (EXAMPLES / "momentum.py", {"rules": "paper"}),
    ],
)
def test_on_cut_data_the_pick_is_what_the_backtest_chose(strategy, settings, monkeypatch):
    monkeypatch.setattr("quantbandit.experiments.next_pick.DRAWS", 20)
    market, settings = small(), settings | {"start": small().days[60], "seed": 5, "seeds": 3}
    chosen = qb.backtest(market, strategy, **settings).picks()[2]
    for row in (1, 30, 31):
        result = qb.pick(market.until(chosen.index[row - 1]), strategy, seed_index=2, **settings)
        assert result.codes == (chosen.iloc[row] if "hold" in settings else (chosen.iloc[row],))


def test_chances_and_means_are_the_strategys_own():
    market = market_of({A: [10, 10, 10.1, 10.1, 10.1], B: [10, 9.9, 9.8, 9.7, 9.6]})
    result = qb.pick(market, "epsilon-greedy:epsilon=0.2", as_of="2024-03-08", feedback="full", seeds=2)
    assert result.day == pd.Timestamp("2024-03-11")
    assert result.leaders["chance"].to_dict() == pytest.approx({A: 0.9, B: 0.1}, abs=0.03)
    assert result.leaders.at[A, "mean"] == pytest.approx(np.log(1.01) / 4)


def orders(prices, **account):
    result = qb.pick(
        market_of(prices), Dearest, as_of="2024-03-05", seeds=1, rules=NO_TRANSFER_FEE, **account
    )
    return result.orders[["side", "code", "lots", "costs", "note"]].to_numpy().tolist()


def test_orders_are_whole_lots_from_the_real_account():
    prices = {A: [10, 10], B: [20, 20], C: [5, 5]}
    assert orders(prices, holding={"1": 1000}) == [["sell", A, 10, 10, ""], ["buy", B, 4, 5, ""]]
    assert orders(prices, holding={A: 1000, C: 150}, cash=1_500)[-1] == ["buy", B, 6, 5, ""]
    assert orders(prices, holding={B: 100}, cash=50_000) == []
    assert orders(prices, cash=2_004) == [["buy", B, 0, 0, "too little cash for one lot"]]
    assert [order[1:3] for order in orders(prices, cash=20_100, hold=2)] == [[B, 5], [A, 10]]


def test_a_suspended_holding_is_not_counted_as_cash():
    (order,) = orders({A: [10, None], B: [20, 20]}, holding={A: 1000}, cash=9_000)
    assert order[:2] == ["sell", A] and "suspended" in order[-1]


def test_stale_prices_are_refused_by_date_but_a_holiday_is_not_stale(monkeypatch):
    market = market_of({A: [10] * 4}, start="2024-02-05")
    monkeypatch.setattr(calendar, "clock", lambda: pd.Timestamp("2024-02-19 10:00", tz="Asia/Shanghai"))
    assert qb.pick(market, "random", seeds=1).day == pd.Timestamp("2024-02-19")
    monkeypatch.setattr(calendar, "clock", lambda: pd.Timestamp("2024-02-19 18:00", tz="Asia/Shanghai"))
    with pytest.raises(qb.QuantbanditError, match="stale: they end on 2024-02-08, and 2024-02-19 has closed"):
        qb.pick(market, "random", seeds=1)


def test_a_bar_of_a_day_that_has_not_closed_is_not_used(monkeypatch):
    monkeypatch.setattr(calendar, "clock", lambda: pd.Timestamp("2024-03-06 11:00", tz="Asia/Shanghai"))
    result = qb.pick(market_of({A: [10, 10, 10], B: [9.9, 9.9, 10.5]}), Dearest, seeds=1)
    assert (result.day, result.codes) == (pd.Timestamp("2024-03-06"), (A,))


def test_the_command(cli):
    words = ["pick", "--strategy", "gaussian-ts", "--seeds", 3, "--holding", "3901=1200", "--cash", 50_000]
    printed = json.loads(cli(*words, "--format", "json").out)
    leader = printed["leaders"][0]
    assert printed["simulated"] and printed["day"] == "2020-07-20" and leader["code"] == printed["codes"][0]
    assert leader["low"] < leader["mean"] < leader["high"]
    assert [order["side"] for order in printed["orders"]] == ["sell", "buy"]
    text = cli(*words).out
    assert "simulated" in text and "Verdict" in text and printed["codes"][0] in text
    assert "Write a holding as" in cli("pick", "--holding", "3901").err
    assert "Unknown code in the holding" in cli("pick", "--strategy", "random", "--holding", "600000=100").err


def test_adjusted_prices_never_value_real_shares():
    market = market_of({A: [100, 100], B: [200, 200]}, stocks={code: {"adjusted": True} for code in (A, B)})
    options = {"as_of": "2024-03-05", "seeds": 1}
    (order,) = qb.pick(market, Dearest, cash=10_005, **options).orders.to_dict("records")
    assert np.isnan(order["shares"]) and order["value"] == pytest.approx(10_000, abs=1)
    with pytest.raises(qb.QuantbanditError, match="cannot value real shares"):
        qb.pick(market, Dearest, holding=pd.Series({A: 100}), **options)


def test_a_delisted_stock_is_not_bought_and_frees_its_place():
    market = market_of(
        {A: [10] * 4, B: [20, 20, None, None]}, stocks={B: {"delisted": pd.Timestamp("2024-03-06")}}
    )
    options = {"as_of": "2024-03-07", "start": "2024-03-05", "seeds": 1, "cash": 5_000}
    stale = qb.pick(market, Dearest, rebalance=10, **options).orders
    assert stale[["code", "shares", "note"]].to_numpy().tolist() == [[B, 0, "delisted"]]
    held = qb.pick(market, Dearest, holding={B: 100}, **options).orders
    assert held[["code", "value", "note"]].to_numpy().tolist() == [[B, 0, "delisted"], [A, 4_000, ""]]


def test_with_no_start_an_earlier_day_follows_the_backtests_history():
    chosen = qb.backtest(small(), "random", seeds=1).picks()[0]
    assert qb.pick(small(), "random", as_of=chosen.index[20], seeds=1).codes == (chosen.iloc[21],)
