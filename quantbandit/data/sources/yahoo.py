"""Yahoo Finance through yfinance: adjusted prices of any market, with no token."""

from __future__ import annotations

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from quantbandit._progress import log
from quantbandit.data.calendar import ONE_DAY, day_of, in_china
from quantbandit.data.limits import board_of, limit_percent
from quantbandit.data.market import Market
from quantbandit.data.pieces import CLOSE, PRE_CLOSE, History, Piece, split_market
from quantbandit.data.sources import base
from quantbandit.data.sources.base import PassingFault, Source, Throttled, Unreachable
from quantbandit.errors import QuantbanditError

_FREE_DAYS = 5  # a new listing may have no limit for so long
_MARGIN = 0.02  # for the rounding of a limit price, and of Yahoo's adjustments


class Yahoo(Source):
    """Yahoo's closes are adjusted for splits, so traded prices cannot be had and all are adjusted."""

    name = "Yahoo"
    adjusted = True

    def fetch(self, codes: list[str], first: np.datetime64, last: np.datetime64) -> list[History]:
        (code,) = codes
        rows = self.patiently(lambda: _history(code, first, last))
        if rows is None:
            return []
        rows = rows.tz_localize(None).loc[str(first) : str(last)]
        blank = rows[["Close", "Adj Close"]].isna().any(axis=1)
        for day in rows.index[blank & (rows["Volume"] > 0)]:
            if day != rows.index[-1]:
                raise QuantbanditError(f"Yahoo has a volume but no close for {code} on {day:%Y-%m-%d}.")
            log.warning(f"Yahoo has no close yet for {code} on {day:%Y-%m-%d}; it will be asked again.")
            last = day_of(day) - ONE_DAY
        # Yahoo fills a suspension with the last close. Currencies and some indices never have a volume.
        filled = (rows["Volume"] == 0) & bool(board_of(code) or rows["Volume"].any())
        scale = _adjustment(rows[~blank])
        rows = rows[~blank & ~filled]
        if rows.empty:
            return []
        prices = rows[["Open", "High", "Low", "Close"]].mul(scale[rows.index], axis=0)
        bars = prices.rename(columns=str.lower).assign(code=code, date=rows.index, volume=rows["Volume"])
        market = Market.from_bars(bars, pd.DataFrame({"adjusted": True}, [code]))
        (history,) = split_market(market, self.name, (first, last))
        _refuse_false_returns(code, history.pieces[0])
        return [history]


def _history(code: str, first: np.datetime64, last: np.datetime64) -> pd.DataFrame | None:
    """Yahoo's rows, or None if it says that it has none."""
    import yfinance
    from yfinance import exceptions

    try:
        with _raising():
            ticker = yfinance.Ticker(re.sub(r"\.SH$", ".SS", code))
            end = str(last + ONE_DAY)  # which Yahoo leaves out
            rows = ticker.history(start=str(first), end=end, auto_adjust=False, timeout=base.TIMEOUT)
    except exceptions.YFRateLimitError:
        raise Throttled("Yahoo has reached its rate limit.") from None
    except exceptions.YFTickerMissingError as error:
        reason = getattr(error, "yahoo_reason", None) or ""
        if reason and not re.search("no data|not found|n't exist|delisted", reason, re.IGNORECASE):
            raise PassingFault(f"Yahoo failed to answer (its words: {reason[:200]}).") from None
        return None
    except Exception as error:  # yfinance passes on whatever its transport or parser raised
        if isinstance(error, OSError) and not isinstance(error, ValueError):
            other = " Tushare, with TUSHARE_TOKEN set, has these prices too." if in_china(code) else ""
            raise Unreachable(f"Yahoo cannot be reached ({type(error).__name__}).{other}") from None
        raise PassingFault(f"Yahoo's answer cannot be read ({type(error).__name__}).") from None
    return None if rows.empty else rows


@contextmanager
def _raising() -> Iterator[None]:
    """Make yfinance raise its failures, which it would log, remember and return as empty frames."""
    import yfinance

    logger = logging.getLogger("yfinance")
    before = yfinance.config.debug.hide_exceptions, logger.disabled
    yfinance.config.debug.hide_exceptions, logger.disabled = False, True
    yfinance.data.YfData.cache_get.cache_clear()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        yfinance.config.debug.hide_exceptions, logger.disabled = before


def _adjustment(rows: pd.DataFrame) -> pd.Series:
    """Adjusted close over close, with any dividend that Yahoo lists but has not adjusted for."""
    scale = rows["Adj Close"] / rows["Close"]
    paid = rows["Dividends"] / rows["Close"].shift()
    missed = (paid > 0) & (scale / scale.shift() - 1 < paid / 10)
    return scale / (1 - paid.where(missed, 0)).cumprod()


def _refuse_false_returns(code: str, piece: Piece) -> None:
    """Stop at a price that is off a hundredfold, or an A-share's move that its limits rule out."""
    days, ratio = piece.days, (piece.bars[:, CLOSE] / piece.bars[:, PRE_CLOSE])[1:]
    limit = limit_percent(pd.DatetimeIndex(days[1:]), [code], False)[:, 0] / 100
    if np.busday_count(piece.first, days[0]):  # the bars may begin with a listing
        limit[: _FREE_DAYS - 1] = 0
    # A day that Yahoo lacks may have been a trading day, so each weekday is allowed its limit.
    steps = np.clip(np.busday_count(days[:-1], days[1:]), 1, 100)
    beyond = (ratio < (1 - limit - _MARGIN) ** steps) | (ratio > (1 + limit + _MARGIN) ** steps)
    for row in np.flatnonzero((beyond & (limit > 0)) | (np.abs(np.log(ratio)) > np.log(50))):
        raise QuantbanditError(
            f"Yahoo has {code} moving {ratio[row] - 1:+.0%} on {days[row + 1]}, which cannot be right: "
            "a split or a unit is probably wrong."
        )
