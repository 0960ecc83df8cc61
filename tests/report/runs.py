"""Runs that the report's and the saved format's tests share."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import quantbandit as qb
from quantbandit.data.demo import simulate_market
from tests.analysis.markets import market_of, noise

MARKUP, FORMULA, CHINESE = "<b>x</b>", "=1+1", "平安银行"


def named(name):
    """A user's strategy of that name."""
    return type("Own", (qb.Strategy,), {"name": name, "score": lambda self, n, rng: rng.random(n)})


@cache
def ordinary():
    """Two strategies on a simulated market with an index."""
    market = simulate_market(1, stocks=12, days=400)
    index = pd.Series(np.linspace(100, 120, 400), market.days, name="399330.SZ")
    return qb.backtest(replace(market, index=index), ["epsilon-greedy", "random"], seeds=6)


@cache
def awkward():
    """Users' text, wherever it can appear."""
    codes = [MARKUP, FORMULA, CHINESE, "$x^$"]
    stocks = pd.DataFrame({"name": ["<script>alert(1)</script>", "@SUM(A1)", "银行", "a" * 90]}, codes)
    market = market_of(noise(0, 80, 4), codes, stocks=stocks)
    market = replace(market, about=replace(market.about, name=f"{FORMULA}<i>y</i>", notes=("<u>z</u>",)))
    strategies = [named(name) for name in (MARKUP, FORMULA, "_$\\frac$../" + "long" * 30, "动量")]
    return qb.backtest(market, strategies, seeds=2)
