"""Small markets for tests."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import quantbandit as qb
from quantbandit.data import simulate_market
from quantbandit.data.market import FIELDS

A, B, C = "000001.SZ", "000002.SZ", "000004.SZ"
EXAMPLES = Path(__file__).parents[2] / "strategies"
WINDOW = {"start": "2016-07-01", "end": "2020-07-17"}
FREE = qb.Rules().without_costs()
NO_TRANSFER_FEE = qb.Rules(transfer_fee=0)


def market_of(prices, start="2024-03-04", stocks=None, spells=None):
    """A market from a list for each code: a close, a dict of fields, or None for no bar."""
    rows = []
    for code, bars in prices.items():
        for date, bar in zip(pd.bdate_range(start, periods=len(bars)), bars, strict=True):
            rows.append({"code": code, "date": date, **(bar if isinstance(bar, dict) else {"close": bar})})
    stocks = stocks and pd.DataFrame.from_dict(stocks, orient="index")
    return qb.Market.from_bars(pd.DataFrame(rows), stocks, spells and pd.DataFrame(spells))


def replay(market, picks, first=0, **options):
    return qb.replay(market, pd.Series(picks, market.days[first : first + len(picks)], object), **options)


@cache
def small(seed=0, stocks=14, days=160):
    return simulate_market(seed, stocks, days)


@cache
def rough(seed, stocks=8, days=60):
    """A market that is often suspended or at a limit, across the changes of tax and of ChiNext's limit."""
    rng = np.random.default_rng(seed)
    dates = pd.bdate_range(
        str(rng.choice(["2008-08-01", "2015-06-22", "2020-07-20", "2023-07-24"])), periods=days
    )
    prefixes = ["000", "002", "600", "AAA", "300" if dates[0].year > 2009 else "001"]
    rows, facts = [], {}
    for number in range(stocks):
        code = f"{prefixes[number % 5]}{number + 1:03d}.{'SH' if number % 5 == 2 else 'SZ'}"
        first, close = rng.choice([0, 0, rng.integers(days // 2)]), round(rng.uniform(1, 60), 2)
        last = rng.choice([days, days, days, rng.integers(days // 2, days)])
        is_st = rng.choice([0, 0, 1, np.nan])
        facts[code] = {"delisted": dates[last] if last < days else pd.NaT}
        for day in range(first, last):
            if day > first and rng.random() < 0.12:
                rows.append({"code": code, "date": dates[day]})
                continue
            before = round(close * rng.choice([1, 1, 1, 0.97]), 2)
            moves = [0.8, 0.9, 0.95, 1.05, 1.1, 1.2, *rng.uniform(0.96, 1.04, 6)]
            opening, close = np.floor(before * rng.choice(moves, 2) * 100 + 0.5 + 1e-7) / 100
            opening = close if rng.random() < 0.3 else opening
            bar = {"open": opening, "high": max(opening, close), "low": min(opening, close), "close": close}
            rows.append({"code": code, "date": dates[day], "pre_close": before, "is_st": is_st, **bar})
    return qb.Market.from_bars(pd.DataFrame(rows), pd.DataFrame.from_dict(facts, orient="index"))


def altered(market, day, codes, **values):
    """`market` with some fields of one day's bars replaced; with no fields, without those bars."""
    frames = {}
    for name, value in (values or dict.fromkeys(FIELDS, np.nan)).items():
        frames[name] = getattr(market, name).copy()
        frames[name].loc[day, codes] = value
    return replace(market, **frames)
