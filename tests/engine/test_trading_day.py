"""The trading day, on prices small enough to check by hand."""

import numpy as np
import pandas as pd
import pytest

import quantbandit as qb
from quantbandit.data.limits import limit_percent, limit_prices
from tests.engine.markets import FREE, NO_TRANSFER_FEE, A, B, C, market_of, replay


def equity(result):
    return result.equity().iloc[:, 0].tolist()


def reasons(result):
    return result.trades()["reason"].fillna("filled").tolist()


def test_the_close_that_gave_the_signal_is_not_the_fill():
    market = market_of({A: [10, 10.2, {"open": 10.5, "close": 10.5}]})
    assert replay(market, [A], first=2, rules=FREE).returns().iloc[0, 0] == 0
    assert replay(market, [A], first=2, rules="paper").returns().iloc[0, 0] == pytest.approx(10.5 / 10.2 - 1)


def test_an_open_fill_is_judged_by_the_open():
    rises = market_of({A: [10, {"open": 10.2, "close": 11}]})
    assert replay(rises, [A], 1, rules=FREE, capital=10_200).returns().iloc[0, 0] == pytest.approx(
        0.07843, abs=1e-5
    )
    assert reasons(replay(market_of({A: [10, {"open": 11, "close": 10.5}]}), [A], 1)) == ["at upper limit"]


@pytest.mark.parametrize(
    ("before", "price", "buying", "selling"),
    [
        (10, 11, "at upper limit", "filled"),
        (10, 9, "filled", "at lower limit"),
        (2.05, 2.26, "at upper limit", "filled"),
        (2.05, 2.25, "filled", "filled"),
        (2.05, 1.85, "filled", "at lower limit"),
        (2.05, 1.86, "filled", "filled"),
    ],
)
def test_a_limit_blocks_one_side(before, price, buying, selling):
    market = market_of({A: [before, price]})
    assert reasons(replay(market, [None, A])) == [buying]
    assert reasons(replay(market, [A, None])) == ["filled", selling]


def test_limit_prices_round_half_up():
    lower, upper = limit_prices(np.array([1.15, 1.70, 1.87, 0.05]), np.array([10, 5, 10, 5]))
    assert (lower.tolist(), upper.tolist()) == ([1.04, 1.62, 1.68, 0.04], [1.27, 1.79, 2.06, 0.06])


def test_limits_by_board_date_and_status():
    days, codes = (
        pd.DatetimeIndex(["2020-08-21", "2020-08-24", "2026-07-06"]),
        [A, "300750.SZ", "688001.SH", "X"],
    )
    assert limit_percent(days, codes, False).tolist() == [[10, 10, 20, 0], [10, 20, 20, 0], [10, 20, 20, 0]]
    assert limit_percent(days, codes, True).tolist() == [[5, 5, 20, 0], [5, 20, 20, 0], [10, 20, 20, 0]]


@pytest.mark.parametrize(
    ("is_st", "low", "reason"),
    [(np.nan, 10.5, "at upper limit"), (np.nan, 10.4, "filled"), (0, 10.5, "filled")],
)
def test_a_flat_day_at_five_percent_locks_a_stock_of_unknown_status(is_st, low, reason):
    market = market_of({A: [10, {"open": 10.5, "high": 10.5, "low": low, "close": 10.5, "is_st": is_st}]})
    assert reasons(replay(market, [A], first=1)) == [reason]


def test_a_held_stock_with_no_price_keeps_its_value_and_its_place():
    market = market_of({A: [10, None, None, 9.2], B: [5, 5, 5, 5]})
    result = replay(market, [A, B, B, A], rules=FREE, capital=10_000)
    assert equity(result) == pytest.approx([10_000, 10_000, 10_000, 9_200])
    assert result.holdings().iloc[:, 0].tolist() == [A] * 4
    assert result.summary().at["picks", "days_frozen"] == 2


def test_lots_are_priced_on_raw_prices():
    prices = pd.DataFrame({"ts_code": A, "trade_date": [20240304, 20240305], "close": 10, "adj_close": 120})
    order = replay(qb.read_prices(prices), [A], rules=NO_TRANSFER_FEE, capital=5_000).trades().iloc[0]
    assert (order["shares"], 5_000 - order["value"] - order["commission"]) == (400, 995)


def test_adjusted_prices_have_no_lots_and_limits_by_return():
    market = market_of({A: [123.456, 135.7, 140.0]}, stocks={A: {"adjusted": True}})
    result = replay(market, [None, A, A], rules=FREE, capital=5_000)
    assert reasons(result) == ["at upper limit", "filled"]
    assert result.trades()["value"].iloc[-1] == 5_000
    assert "no lots" in repr(result)


def test_other_markets_have_no_limits_lots_or_taxes():
    orders = replay(market_of({"AAPL": [10, 15, 7]}), [None, "AAPL", None], capital=1_000).trades()
    assert orders["filled"].all()
    assert orders["shares"].iloc[0] == pytest.approx(995 / 15)
    assert not orders[["transfer_fee", "stamp_duty"]].any(axis=None)


def test_sale_proceeds_fund_the_same_days_purchase():
    result = replay(market_of({A: [10, 10], B: [20, 20]}), [A, B], rules=NO_TRANSFER_FEE, capital=10_005)
    assert result.trades()["shares"].tolist() == [1_000, 1_000, 400]
    assert equity(result)[-1] - 400 * 20 == pytest.approx(1_985)  # two commissions of 5, and duty of 5


@pytest.mark.parametrize(("start", "duty"), [("2023-08-24", 100), ("2023-08-25", 50)])
def test_stamp_duty_is_dated(start, duty):
    result = replay(market_of({A: [10, 10]}, start), [A, None], capital=100_100)
    assert result.trades()["stamp_duty"].tolist() == [0, duty]


def test_dividends_are_reinvested():
    market = market_of({A: [10, {"pre_close": 9, "close": 9.09}]})
    assert equity(replay(market, [A, A], rules=FREE)) == pytest.approx([1e6, 1.01e6])


def test_a_first_bar_cannot_be_bought():
    market = market_of({A: [10, 10, 10], B: [None, {"pre_close": 5, "close": 5}, 5]})
    assert reasons(replay(market, [B, B, B])) == ["not trading", "first day of listing", "filled"]


def test_a_known_delisting_pays_out_and_a_silent_one_does_not():
    prices = {A: [10, 8.5 + 1, None, None], B: [5, 5, 5, 5]}
    known = market_of(prices, stocks={A: {"delisted": pd.Timestamp("2024-03-07")}})
    rules = qb.Rules("paper", recovery=0.5)
    assert equity(replay(known, [A, A, A], 1, rules=rules)) == pytest.approx([950_000, 950_000, 475_000])
    assert equity(replay(market_of(prices), [A, A, A], 1, rules=rules)) == pytest.approx([950_000] * 3)


def test_a_day_left_out_repeats_the_pick_and_a_missing_value_is_cash():
    market = market_of({A: [10] * 5})
    picks = pd.Series({"2024-03-08": "sz000001", "2024-03-04": 1, "2024-03-07": np.nan})
    assert qb.replay(market, picks).holdings().iloc[:, 0].tolist() == [A, A, A, None, A]


def test_places_share_the_cash_and_a_blocked_sale_keeps_its_place():
    market = market_of({A: [10, None], B: [10, 10], C: [10, 10], "000005.SZ": [10, 10]})
    result = replay(market, [[A, B], [C, "000005.SZ"]], rules=FREE, hold=2, capital=20_000)
    assert result.holdings().iloc[:, 0].tolist() == [(A, B), (A, C)]
    assert result.trades().query("filled")["value"].tolist() == [10_000] * 4


def test_orders_above_a_hundredth_of_turnover_are_counted():
    market = market_of({A: [{"close": 10, "amount": 1e9}, {"close": 10, "amount": 1e7}, 10]})
    row = replay(market, [A, None, None]).summary().loc["picks"]
    assert row[["large_order_share", "days_in_cash", "trades_per_year"]].tolist() == [0.5, 2, 162]


@pytest.mark.parametrize(
    ("picks", "options", "words"),
    [
        ({"2024-03-04": "000009.SZ"}, {}, "Unknown code '000009.SZ'"),
        ({"2024-03-04": A, "2030-01-01": A}, {}, "the prices only from"),
        ({"2024-03-04": A}, {"capital": 999}, "too small for one lot"),
        ({"2024-03-04": [A, B]}, {}, "hold is 1"),
        ({0: A}, {}, "not a date"),
        ({}, {}, "no picks"),
        ({"2024-03-04": A}, {"rules": "nyse"}, "Unknown rules"),
    ],
)
def test_bad_replays(picks, options, words):
    with pytest.raises(qb.QuantbanditError, match=words):
        qb.replay(market_of({A: [10, 10], B: [1, 1]}), pd.Series(picks, dtype=object), **options)
