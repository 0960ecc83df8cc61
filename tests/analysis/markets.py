"""Small invented markets and runs."""

import numpy as np
import pandas as pd

import quantbandit as qb
from quantbandit.data.market import About

FREE = qb.Rules("paper")


def market_of(returns, codes=None, **extras):
    """A market with these returns, days x stocks, after a first day at 10. NaN is a day without a bar."""
    returns = np.asarray(returns, float).reshape(len(returns), -1)
    returns = np.vstack([np.zeros(returns.shape[1]), returns])
    closes = np.where(np.isnan(returns), np.nan, 10 * np.nancumprod(1 + returns, axis=0))
    codes = codes or [f"S{number:02d}" for number in range(returns.shape[1])]
    days = pd.bdate_range("2021-01-04", periods=len(closes), name="date")
    bars = pd.DataFrame(closes, days, codes).melt(ignore_index=False, var_name="code", value_name="close")
    extras.setdefault("about", About("invented", start=f"{days[1]:%Y-%m-%d}"))
    return qb.Market.from_bars(bars.reset_index(), **extras)


def noise(seed, days=300, stocks=10):
    """Returns with no edge: heavy tails, a common factor and unequal volatilities."""
    rng = np.random.default_rng(seed)
    own = rng.standard_t(4, (days, stocks)) * np.linspace(0.005, 0.02, stocks)
    return np.clip(own + 0.007 * rng.standard_t(4, (days, 1)), -0.3, 0.3)


def replayed(market, picks, rules=FREE, **options):
    """A replay of `picks`, one for each day after the first, or days x sequences."""
    return qb.replay(market, pd.DataFrame(picks, market.days[1:]), rules=rules, **options)
