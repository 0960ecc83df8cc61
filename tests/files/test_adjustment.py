"""Raw and adjusted prices, and where returns come from."""

import pandas as pd
import pytest
from pytest import approx

from quantbandit.data.files import read_prices
from tests.files.samples import invented, refusal, returns, write


def stock(close, code="000001.SZ", start="2024-03-04", **columns):
    days = pd.bdate_range(start, periods=len(close))
    return pd.DataFrame({"code": code, "date": days, "close": close, **columns})


@pytest.mark.parametrize(
    "column", [{"pre_close": [20, 20, 10]}, {"adj_factor": [1, 1, 2]}, {"Adj Close": [10, 10, 10.1]}]
)
def test_a_split_is_no_loss_and_prices_stay_raw(column):
    market = read_prices(stock([20, 20, 10.1], **column))
    assert returns(market) == approx([0, 0.01]) and market.close.iloc[:, 0].tolist() == [20, 20, 10.1]
    assert market.stocks.loc["000001.SZ", ["adjusted", "dividends"]].tolist() == [False, True]


def test_a_split_during_a_suspension():
    assert returns(read_prices(stock([20, None, 10.1], adj_factor=[1, 2, 2])))[1] == approx(0.01)


def test_raw_closes_alone_cannot_fall_past_the_limit():
    message = refusal(stock([20, 20, 10.1]))
    assert all(part in message for part in ("000001.SZ", "2024-03-06", "adjusted=True", "--adjusted"))
    assert "ex-rights" in refusal(stock([20, 20, 10.1]), adjusted=False)
    assert "ex-rights" in refusal(stock([20, 18.5], is_st=1))
    assert returns(read_prices(stock([20, 20, 10.1]), adjusted=True)) == approx([0, -0.495])
    for allowed in (stock([2.05, 1.85]), stock([20, 16], "300750.SZ"), stock([20, 10], "AAPL")):
        assert not read_prices(allowed).stocks["dividends"].any()


def test_a_new_listing_may_fall_freely_where_the_rules_let_it():
    old = stock([10] * 9)
    assert read_prices([old, stock([90, 60], "301001.SZ", "2024-03-06")]).returns.min().min() == approx(
        -1 / 3
    )
    assert "ex-rights" in refusal([old, stock([90] * 5 + [60], "301001.SZ", "2024-03-06")])


def test_turnover_shows_which_stocks_are_adjusted():
    bars = invented()
    prices = ["open", "high", "low", "close", "pre_close"]
    bars.loc[:3, prices] *= 0.8  # 4 of the first stock's 30 rows, and 3 of the second's
    bars.loc[30:32, prices] *= 0.8
    assert read_prices(bars).stocks["adjusted"].tolist() == [True, False, False]
    assert not read_prices(bars, adjusted=False).stocks["adjusted"].any()


@pytest.mark.parametrize(
    ("header", "adjusted"),
    [
        ("Date,Adj. Close", True),
        ("date,close_qfq", True),
        ("日期,收盘价(后复权)", True),
        ("000001 平安银行 日线 前复权\n日期,收盘", True),
        ("000001 平安银行 日线 不复权\n日期,收盘", False),
        ("Unadjusted prices\ndate,close", False),
        ("Prices, not adjusted\ndate,close", False),
        ("日期,收盘价(不复权)", False),
    ],
)
def test_a_header_says_so(tmp_path, header, adjusted):
    market = read_prices(write(tmp_path, f"{header}\n2024-01-02,10\n2024-01-03,10.1\n"))
    assert market.stocks["adjusted"].tolist() == market.stocks["dividends"].tolist() == [adjusted]


def test_raw_opens_do_not_go_with_adjusted_closes():
    market = read_prices(stock([5, 5.1], open=[20, 20.2]).rename(columns={"close": "adj_close"}))
    assert market.open.isna().all().all() and "open" in market.about.notes[0]


def test_a_factor_is_not_applied_twice():
    assert returns(read_prices(stock([10, 10.1], adj_factor=[1, 2]), adjusted=True)) == approx([0.01])


def test_pieces_are_never_glued_into_a_false_return():
    later = {"start": "2024-03-05"}
    assert returns(read_prices([stock([20], adj_factor=1), stock([10.1], adj_factor=2, **later)])) == approx(
        [0.01]
    )
    assert "another base" in refusal([stock([20], adj_close=20), stock([20], adj_close=19, **later)])
    assert "different bases" in refusal([stock([20]), stock([10.1], **later)], adjusted=True)
    renamed = stock([19.5], **later).rename(columns={"close": "adj_close"})
    assert "between raw and adjusted" in refusal([stock([20]), renamed])
    sharing = [stock([20], adj_close=19), stock([20, 19], adj_close=19)]
    assert returns(read_prices(sharing)) == [0]
