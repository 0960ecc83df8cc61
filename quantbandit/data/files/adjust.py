"""From bars to a market: whether prices are adjusted, and the reference price of each day."""

import numpy as np
import pandas as pd

from quantbandit.data.files.bars import Bars
from quantbandit.data.files.turnover import look_adjusted
from quantbandit.data.market import FIELDS, About, Market

_STEP = 1e-3  # an adjustment that changes by less is only rounded
_WILD = 50  # no close is this many times the last
_FEN = 0.0101
_UNLIMITED_DAYS = 5  # of a new listing
_JOIN = "Export the whole span as one file, or let the files share a day."
_ADJUSTED = "If the prices are adjusted already, pass adjusted=True (--adjusted)."


def to_market(bars: Bars, adjusted: bool | None, about: About) -> Market:
    """The market of sorted bars, with `pre_close` derived from a factor or an adjusted close if need be."""
    code, close = bars["code"], bars["close"]
    if adjusted is None:
        is_adjusted = (bars.per_code(bars["adjusted"]) > 0) | look_adjusted(bars)
    else:
        is_adjusted = np.full(len(bars.codes), adjusted)

    # The rows that need a reference price, and for each the stock's last row with trading.
    referenced = any(name in bars for name in ("pre_close", "factor", "adj_close"))
    pre_close = bars["pre_close"] if "pre_close" in bars else np.full(len(bars), np.nan)
    traded = np.flatnonzero(~np.isnan(close) & np.isnan(pre_close).any())
    needy = np.flatnonzero(np.isnan(pre_close[traded[1:]]))
    rows, last = traded[needy + 1], traded[needy]
    rows, last = rows[own := code[rows] == code[last]], last[own]
    seam = bars["sheet"][rows] != bars["sheet"][last]
    if "shared" in bars:
        seam &= ~bars["shared"][rows] & ~bars["shared"][last]

    def refuse(wrong: np.ndarray, fault: str) -> None:
        if wrong.any():
            marked = np.arange(len(bars)) == rows[wrong.argmax()]
            bars.refuse(marked, fault.replace("{last}", f"{close[last[wrong.argmax()]]:.10g}"))

    derived = np.full(len(rows), np.nan)
    if "adj_close" in bars:
        derived = close[rows] * (bars["adj_close"][last] / bars["adj_close"][rows])
        jumps = seam & (np.abs(derived / close[last] - 1) > _STEP)
        refuse(jumps, "is adjusted on {date} to another base than in the file before it. " + _JOIN)
    if "factor" in bars:  # adjusted prices have it in them already
        by_factor = close[last] * (bars["factor"][last] / bars["factor"][rows])
        derived = np.where(np.isnan(by_factor) | is_adjusted[code[rows]], derived, by_factor)
    bare = np.isnan(derived)
    if adjusted is None:
        mixed = bars["adjusted"][rows] != bars["adjusted"][last]
        refuse(bare & mixed, "changes between raw and adjusted prices on {date}. Export them all alike.")
    if not adjusted:
        wild = np.abs(np.log(close[rows] / close[last])) > np.log(_WILD)
        refuse(
            bare & wild, "goes from {last} to {close} on {date}. Check the units and separators. " + _ADJUSTED
        )
    if len(rows):
        pre_close = pre_close.copy()
        pre_close[rows] = np.where(bare, close[last], derived)
    bars.columns["pre_close"] = pre_close

    closes_alone = ((bars.per_code(rows[bare]) > 0) | (not referenced)) & ~is_adjusted
    market = _build(
        bars, pd.DataFrame({"adjusted": is_adjusted, "dividends": ~closes_alone}, bars.codes), about
    )
    raw = bare & closes_alone[code[rows]]
    if (raw | (bare & seam)).any() and market.a_shares.any():
        day = market.days.searchsorted(bars["day"][rows].view("M8[D]"))
        column = market.codes.get_indexer(bars.codes)[code[rows]]
        lower, upper = (level[day, column] for level in market.locks)
        listing = market.traded.argmax(axis=0)[column]
        limited = (
            (listing == 0)
            | (day >= listing + _UNLIMITED_DAYS)
            | ~_lists_freely(market, day, lower / close[last])
        )
        refuse(
            raw & limited & (close[rows] < lower - _FEN),
            "falls from {last} to {close} on {date}, further than its limit allows, so it has probably gone "
            "ex-rights. Add a pre_close, adj_factor or adjusted close column. " + _ADJUSTED,
        )
        beyond = (close[rows] < 0.98 * lower) | (close[rows] > 1.02 * upper)
        refuse(
            bare & seam & ~raw & limited & beyond,
            "goes from {last} in one file to {close} on {date} in the next, past its limit, so they are "
            "probably adjusted to different bases. " + _JOIN,
        )
    return market


def _lists_freely(market: Market, day: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """Whether a new listing has no limits: on the boards with wide ones, and on all since April 2023."""
    return (floor < 0.85) | (market.days[day] >= "2023-04-10")


def _build(bars: Bars, stocks: pd.DataFrame, about: About) -> Market:
    if "name" in bars:  # the latest, as names change
        named = np.flatnonzero(bars["name"] > 0)
        latest = np.zeros(len(bars.codes), int)
        np.maximum.at(latest, bars["code"][named], named + 1)
        stocks["name"] = [bars.names[bars["name"][row - 1]] if row else "" for row in latest]
    table = {
        "code": pd.Categorical.from_codes(bars["code"], bars.codes, validate=False),
        "date": (bars["day"] * 86_400).view("M8[s]"),
        **{name: bars[name] for name in FIELDS if name in bars},
    }
    return Market.from_bars(pd.DataFrame(table, copy=False), stocks, about=about)
