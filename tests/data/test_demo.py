import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quantbandit.data import load, simulate_market
from quantbandit.data.demo import _walk
from quantbandit.data.market import PRICES
from quantbandit.errors import QuantbanditError


def test_demo_is_seeded_and_marked():
    market = load("demo")
    assert market.digest == simulate_market(0).digest != simulate_market(1).digest
    assert market.about.label == "demo (simulated)"
    assert market.window() == slice(250, len(market.days))
    assert (market.codes[0], market.codes[-1]) == ("003900.SZ", "003999.SZ")


def test_demo_has_what_a_real_market_has():
    market = load("demo")
    rewards, (lower, upper) = market.rewards, market.locks
    assert rewards.kurt().median() > 2 and rewards.skew().min() < -0.5 < 0.5 < rewards.skew().max()
    assert 0.15 < rewards.corr().stack().median() < 0.4 and rewards.std().max() > 2 * rewards.std().min()
    assert (market.pre_close < market.close.shift()).sum().sum() > 300  # dividends
    assert (market.members() & ~market.traded).sum().sum() > 1000  # suspensions
    assert (market.close >= upper).sum().sum() > 100 and (market.close <= lower).sum().sum() > 100
    assert (market.is_st == 1).any().sum() > 3 and market.stocks["delisted"].count() == 1
    late = market.stocks["listed"].notna().to_numpy()
    assert late.sum() == 15 and (market.opened[late] >= market.traded.argmax(axis=0)[late] + 2).all()


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), stocks=st.integers(1, 130), days=st.integers(2, 150))
def test_every_bar_is_one_the_exchange_could_print(seed, stocks, days):
    market = simulate_market(seed, stocks, days)
    bars, (lower, upper) = market.bars().dropna(), market.locks
    assert market.a_shares.all() and (bars[list(PRICES)].round(2) == bars[list(PRICES)]).all().all()
    assert (bars["low"] <= bars[["open", "close"]].min(axis=1)).all()
    assert (bars["high"] >= bars[["open", "close"]].max(axis=1)).all()
    assert not ((market.high > upper + 0.001) | (market.low < lower - 0.001)).any().any()
    assert (bars["amount"] / bars["volume"]).between(bars["low"] - 1e-6, bars["high"] + 1e-6).all()


@pytest.mark.parametrize(("price", "percent", "down", "up"), [(1000, 10, 0.97, 1.5), (37, 5, 0.6, 1.02)])
def test_a_move_is_fair_after_rounding_and_limits(price, percent, down, up):
    coins = (np.stack(np.meshgrid(*[np.arange(600)] * 2)).reshape(1, 2, -1) + 0.5) / 600
    ones = np.ones((1, coins.shape[2]))
    moves = np.broadcast_to(np.array([[down], [up]]), (1, 2, 2, ones.size))
    _, opens, closes = _walk(price * ones[0], ones, percent * ones, moves, coins)
    assert opens.mean() == pytest.approx(price, rel=2e-4)
    assert pd.Series((closes / opens)[0]).groupby(opens[0]).mean().to_numpy() == pytest.approx(1, abs=2e-4)


def test_nothing_known_at_the_close_predicts_a_return():
    """Each signal's payoff on each day is a fair bet, so its t-statistic over days is standard normal."""
    payoffs = []
    for seed in range(10):
        market = simulate_market(seed)
        past = np.exp(market.rewards) - 1
        signals = [past, past.abs(), past.rolling(20, min_periods=1).mean(), market.is_st, market.close]
        signals += [past.expanding().skew(), (market.close >= market.locks[1]) * 1.0]
        weights = [signal.sub(signal.mean(axis=1), axis=0).shift() for signal in signals] + [1]
        bought = (market.close / market.open - 1).where(market.open < market.locks[1])
        columns = [(weight * gain).sum(axis=1) for weight in weights for gain in (past, bought)]
        payoffs.append(np.column_stack(columns))
    days = np.concatenate(payoffs)
    assert np.abs(days.mean(axis=0) / days.std(axis=0) * len(days) ** 0.5).max() < 3.3


def test_demo_takes_a_window():
    market = load("demo", "2018-01-02", "2018-12-28")
    assert (market.about.start, market.days[-1]) == ("2018-01-02", pd.Timestamp("2018-12-28"))
    with pytest.raises(QuantbanditError, match=r"demo \(simulated\) has no prices"):
        load("demo", "2024-01-02")
    with pytest.raises(QuantbanditError, match="1 to 3999 stocks"):
        simulate_market(stocks=0)
