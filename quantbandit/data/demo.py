"""A simulated market that looks like Shenzhen's and in which no strategy has an edge.

Each price moves twice a day, overnight and in the session. A move has a size up and a size down, both
already rounded to the fen and cut at the day's limits, and the odds between the two make it a fair bet.
So whatever can be bought has an expected simple return of exactly 0, as cash has, whatever came before.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from quantbandit.data.limits import limit_percent, limit_prices
from quantbandit.data.market import About, Market
from quantbandit.errors import QuantbanditError

PAPER_START, PAPER_END = "2016-07-01", "2020-07-17"
_DAYS = 1234  # the paper's window and a year before it
_MAX_STOCKS, _MAX_DAYS = 3999, 5000  # as many as there are main-board codes, and days with price limits
# Month and day of the holidays, which leave about 243 trading days a year.
_HOLIDAYS = [101, 102, *range(205, 212), 404, 405, 501, 502, 503, 610, 611, 915, 916, *range(1001, 1008)]
_HERDING = 0.7  # the chance that a move follows the market's coin and not its own


def simulate_market(seed: int = 0, stocks: int = 100, days: int = _DAYS) -> Market:
    """A seeded market of `stocks` codes over the `days` trading days up to 2020-07-17.

    Returns are skewed and heavy-tailed, with a common factor and unequal volatilities. There are
    dividends, suspensions, ST stocks, limit days, late listings with locked runs and a delisting.
    """
    if not (1 <= stocks <= _MAX_STOCKS and 2 <= days <= _MAX_DAYS):
        raise QuantbanditError(f"A simulated market has 1 to {_MAX_STOCKS} stocks and 2 to {_MAX_DAYS} days.")
    rng = np.random.default_rng(seed)
    dates = _calendar(days)
    first_code = 4000 - max(stocks, 100)
    codes = pd.Index([f"{first_code + stock:06d}.SZ" for stock in range(stocks)], name="code")

    row = np.arange(days)[:, None]
    order = rng.permutation(stocks)
    late, gone = order < stocks * 0.15 // 1, order >= stocks - (stocks + 90) // 100
    listed = np.where(late, rng.integers(1, days, stocks), 0)
    delisted = np.where(gone, rng.integers(days // 2, days, stocks), days)
    locked = late & (row >= listed) & (row < listed + rng.integers(2, 12, stocks))
    suspended = _spells(rng, (days, stocks), rate=1 / 500, length=12) & (row > 0) & ~locked
    traded = (row >= listed) & (row < delisted) & ~suspended
    is_st = _spells(rng, (days, stocks), rate=1 / 8000, length=250) & ~late

    moves, coins, size = _moves(rng, days, stocks)
    np.copyto(moves, 2.0, where=locked[:, None, None])
    np.copyto(moves, 1.0, where=~traded[:, None, None])
    ex_dividend = traded & ~locked & ((row + rng.integers(243, size=stocks)) % 243 == 0)
    kept = 1 - ex_dividend * rng.uniform(0.002, 0.03, stocks)
    percent = limit_percent(dates, codes, is_st)
    pre_close, open_, close = _walk(rng.lognormal(7.3, 0.5, stocks), kept, percent, moves, coins) / 100

    lower, upper = limit_prices(pre_close, percent)
    wicks = rng.random((2, days, stocks)) * size * ~locked
    high = np.minimum((np.maximum(open_, close) * (1 + wicks[0])).round(2), upper)
    low = np.maximum((np.minimum(open_, close) / (1 + wicks[1])).round(2), lower)
    activity = rng.lognormal(18.3, 0.7, stocks) * (0.4 + 30 * size) * np.where(locked, 0.01, 1)
    volume = np.ceil(activity / close / 100) * 100
    amount = (volume * (high + low) / 2).round(2)

    grids = {"open": open_, "high": high, "low": low, "close": close, "pre_close": pre_close}
    grids |= {"volume": volume, "amount": amount, "is_st": is_st}
    day, stock = np.nonzero(traded)
    bars = {"code": pd.Categorical.from_codes(stock, codes), "date": dates[day]}
    facts = {
        "name": [f"Simulated {number + 1}" for number in range(stocks)],
        "listed": dates[listed].where(late),
        "delisted": dates[delisted % days].where(gone),
    }
    return Market.from_bars(
        pd.DataFrame(bars | {name: grid[traded] for name, grid in grids.items()}, copy=False),
        stocks=pd.DataFrame(facts, codes),
        about=About("demo", "simulation", True, PAPER_START if days == _DAYS else None, PAPER_END),
    )


def _calendar(days: int) -> pd.DatetimeIndex:
    dates = pd.date_range(end=PAPER_END, periods=2 * days + 30, unit="ns")
    return dates[(dates.day_of_week < 5) & ~np.isin(dates.month * 100 + dates.day, _HOLIDAYS)][-days:]


def _spells(rng: np.random.Generator, shape: tuple[int, int], rate: float, length: float) -> np.ndarray:
    """Days x stocks: True during spells that begin at `rate` a day and last `length` days on average."""
    day, stock = np.nonzero(rng.random(shape) < rate)
    ends = np.zeros(shape, dtype=int)
    ends[day, stock] = day + rng.geometric(1 / length, len(day))
    return np.maximum.accumulate(ends) > np.arange(shape[0])[:, None]


def _moves(rng: np.random.Generator, days: int, stocks: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Price ratios (days x 2 moves x down and up x stocks), a uniform coin a move, and each day's size."""
    shape = (days, 2, stocks)
    mood = np.convolve(rng.standard_normal(days + 39), np.full(40, 40**-0.5), "valid")
    turbulence = np.exp(0.25 * mood + 0.3 * rng.standard_normal(days))[:, None, None]
    volatility = rng.lognormal(np.log(0.0135), 0.25, stocks) * np.array([[0.35], [1.0]])
    size = turbulence * volatility * np.abs(rng.standard_normal(shape)) / np.cbrt(1 - rng.random(shape))
    skew = rng.lognormal(0.05, 0.12, stocks)
    moves = np.stack([np.maximum(1 - size / skew, 0.6), 1 + size * skew], axis=2)
    coins = np.where(rng.random(shape) < _HERDING, rng.random((days, 2, 1)), rng.random(shape))
    return moves, coins, size[:, 1]


def _walk(
    price: np.ndarray, kept: np.ndarray, percent: np.ndarray, moves: np.ndarray, coins: np.ndarray
) -> np.ndarray:
    """Each day's reference price, open and close in fen. `kept` is the share that a dividend leaves."""
    path = np.empty((3, *kept.shape))
    for day in range(len(kept)):
        path[0, day] = price = np.rint(price * kept[day])
        limits = np.rint(np.multiply(limit_prices(price / 100, percent[day]), 100))
        for move in (0, 1):
            ends = np.minimum(np.maximum(np.rint(price * moves[day, move]), limits[0]), limits[1])
            down, up = ends[0], ends[1]
            path[move + 1, day] = price = np.where(coins[day, move] * (up - down) < price - down, up, down)
    return path
