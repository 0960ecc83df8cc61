import numpy as np
import pytest
import requests

from quantbandit.data import cache_status, import_prices, load
from quantbandit.data.sources.yahoo import Yahoo
from quantbandit.errors import QuantbanditError
from tests.data.fakes import CODES, daily_rows

WINDOW = "2024-03-04", "2024-03-27"
PRICES = ["open", "high", "low", "close"]


def closes(values, code=CODES[0], **columns):
    """A bar a weekday from 2024-03-04."""
    rows = daily_rows([code], "2024-03-04")[: len(values)]
    return rows.assign(**dict.fromkeys(PRICES, values), **columns)


def for_prices(request):
    return "period1" in request


def test_yahoo_is_the_default_without_a_token(yahoo):
    market = load(CODES, *WINDOW)
    rows = yahoo.rows[yahoo.rows["trade_date"].between("20240304", "20240327")]
    assert np.allclose(market.returns[1:].T.stack(), rows["close"] / rows["pre_close"] - 1)
    assert market.about.source == "Yahoo" and market.stocks["adjusted"].all()
    assert [symbol for symbol, *_ in yahoo.asked()] == ["000001.SZ", "000002.SZ", "600000.SS"]
    yahoo.requests.clear()
    assert load(CODES, *WINDOW).digest == market.digest and yahoo.requests == []


def test_with_a_token_other_markets_still_go_to_yahoo(yahoo, tushare):
    yahoo.rows = daily_rows(["BRK-B", *CODES])
    assert load([CODES[0], "brk-b"], *WINDOW).about.source == "Tushare, Yahoo"
    assert load(CODES[1:], *WINDOW, source="yahoo").about.source == "Yahoo"
    with pytest.raises(QuantbanditError, match="Tushare has no prices of MSFT"):
        load("MSFT", *WINDOW, source="tushare")


def test_both_ends_are_included(yahoo):
    (history,) = Yahoo().fetch(CODES[:1], np.datetime64("2024-03-04"), np.datetime64("2024-03-06"))
    assert list(history.pieces[0].days.astype(str)) == ["2024-03-04", "2024-03-05", "2024-03-06"]


def test_filled_and_null_days_are_suspensions(yahoo):
    yahoo.rows = closes([10, 10, np.nan, 9.2], vol=[5, 0, np.nan, 5])
    market = load(CODES[:1], "2024-03-04", "2024-03-07")
    assert list(market.days.day) == [4, 7] and market.returns.iloc[-1, 0] == pytest.approx(-0.08)


def test_a_series_that_never_has_volume_still_trades(yahoo):
    yahoo.rows = closes([1.1, 1.2, 1.3], "EURUSD=X", vol=0)
    assert load("EURUSD=X", "2024-03-04", "2024-03-06").traded.sum() == 3


def test_a_new_anchor_makes_no_false_return(yahoo):
    yahoo.rows = closes([20.0], adjclose=[20.0])
    load(CODES[:1], "2024-03-04", "2024-03-04")
    yahoo.rows = closes([20.0, 10.1], adjclose=[10.0, 10.1])
    market = load(CODES[:1], "2024-03-04", "2024-03-05")
    assert market.returns.iloc[-1, 0] == pytest.approx(0.01) and list(market.close.iloc[:, 0]) == [10, 10.1]
    assert yahoo.asked()[1:] == [(CODES[0], "2024-03-04", "2024-03-06")]


def test_earlier_history_is_joined_on_one_scale(yahoo):
    rows = daily_rows(CODES[:1], "2022-01-03")
    yahoo.rows = rows
    load(CODES[:1], *WINDOW)
    yahoo.rows = rows.assign(adjclose=rows["close"] / 3)
    market = load(CODES[:1], "2023-06-01", WINDOW[1])
    assert len(cache_status()) == 1 and yahoo.asked()[1][2] < "2023-02"
    assert np.allclose(market.close.iloc[:, 0], rows["close"][:-2][-len(market.days) :] / 3)
    assert np.allclose(market.returns[1:], market.close.pct_change()[1:])


def test_raw_and_adjusted_prices_are_never_glued(yahoo):
    import_prices(daily_rows(last="2024-03-15"))
    yahoo.rows["adjclose"] = yahoo.rows["close"] / 2
    market = load(CODES, *WINDOW)
    assert market.stocks["adjusted"].all() and market.returns.abs().max().max() < 0.04
    assert not load(CODES, "2024-03-04", "2024-03-15").stocks["adjusted"].any()


@pytest.mark.parametrize("adjusted", [{"adjclose": [9.0, 9.0, 9.09]}, {}])
def test_a_dividend_counts_once_with_or_without_an_adjusted_close(yahoo, adjusted):
    yahoo.rows = closes([10.0, 9.0, 9.09], dividend=[0, 1.0, 0], **adjusted)
    assert list(load(CODES[:1], "2024-03-04", "2024-03-06").returns.iloc[1:, 0]) == pytest.approx([0, 0.01])


@pytest.mark.parametrize(
    ("code", "last"), [(CODES[0], 5.0), (CODES[0], 20.0), ("AAPL", 1000.0), ("AAPL", 0.1)]
)
def test_a_missed_split_or_a_wrong_unit_is_refused(yahoo, code, last):
    yahoo.rows = closes([10.0] * 6 + [last], code)
    with pytest.raises(QuantbanditError, match=f"{code} moving .* on 2024-03-12"):
        load([code], *WINDOW)
    assert cache_status().empty


def test_a_bar_with_volume_and_no_close(yahoo):
    yahoo.rows = closes([10.0, 10.1, np.nan])
    assert load(CODES[:1], "2024-03-04", "2024-03-06").days[-1].day == 5
    yahoo.rows = closes([10.0, 10.1, np.nan, 10.3])
    with pytest.raises(QuantbanditError, match=r"no close for 000001\.SZ on 2024-03-06"):
        load(CODES[:1], "2024-03-04", "2024-03-07")
    yahoo.rows = closes([10.0, 10.1, 10.2])
    assert load(CODES[:1], "2024-03-04", "2024-03-06").days[-1].day == 6


FAULTS = [
    (429, "rate limit"),
    (500, "cannot be read"),
    (requests.ConnectionError(), "cannot be reached"),
    ("Internal error", "Internal error"),
]


@pytest.mark.parametrize(("fault", "words"), FAULTS)
def test_a_failure_is_retried_and_never_taken_for_an_empty_answer(yahoo, fault, words):
    yahoo.rows = daily_rows([*CODES, "000003.SZ"])
    yahoo.fail(fault, when=for_prices)
    with pytest.raises(QuantbanditError, match=f"{words}.*quantbandit data import"):
        load([*CODES, "000003.SZ"], *WINDOW)
    assert cache_status().empty and len({symbol for symbol, *_ in yahoo.asked()}) <= 2
    yahoo.fail(fault, 2, for_prices)
    assert load(CODES, *WINDOW).traded.all()


def test_an_unknown_symbol_is_missing_and_no_rows_in_range_is_a_later_listing(yahoo):
    with pytest.raises(QuantbanditError, match=r"for 000009\.SZ\. The source has none"):
        load([CODES[0], "000009.SZ"], *WINDOW)
    yahoo.rows = daily_rows(CODES[1:2], "2025-01-06", "2025-01-10")
    assert list(load(CODES[:2], *WINDOW).codes) == CODES[:1]


def test_a_symbol_that_vanishes_is_not_cached_as_suspended(yahoo):
    load(CODES[:1], "2024-03-04", "2024-03-12")
    yahoo.rows = daily_rows(CODES[1:])
    with pytest.raises(QuantbanditError, match=r"Yahoo has no prices of 000001\.SZ"):
        load(CODES[:1], *WINDOW)
    assert list(cache_status()["last"]) == ["2024-03-12"]


def test_the_settings_of_yfinance_are_put_back(yahoo):
    import yfinance

    load(CODES[:1], *WINDOW)
    assert yfinance.config.debug.hide_exceptions
