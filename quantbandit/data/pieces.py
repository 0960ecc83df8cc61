"""Pieces of one stock's history, and when two of them may be joined.

A piece holds every bar of an unbroken span of days, on one price scale. Two pieces become one only if
the return across the seam is known and they agree wherever they overlap. Otherwise both are kept, and
a run takes a stock's prices from one piece alone.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from quantbandit.data.calendar import ONE_DAY, trades_between
from quantbandit.data.limits import limit_percent, limit_prices
from quantbandit.data.market import FIELDS, PRICES, Market

Span = tuple[np.datetime64, np.datetime64]  # both days included
OPEN, CLOSE, PRE_CLOSE, IS_ST = map(FIELDS.index, ("open", "close", "pre_close", "is_st"))
_PRICES = slice(len(PRICES))
_ROUNDING = 5e-3  # how far two roundings of one adjusted price may differ


@dataclass(frozen=True, eq=False)
class Piece:
    """All the bars from `first` to `last`: a day without one is a day on which the stock did not trade."""

    first: np.datetime64
    last: np.datetime64
    sources: tuple[str, ...]
    adjusted: bool
    dividends: bool
    days: np.ndarray = field(default_factory=lambda: np.empty(0, "M8[D]"))
    bars: np.ndarray = field(default_factory=lambda: np.empty((0, len(FIELDS))))  # days x FIELDS
    idle: tuple[str, ...] = ()  # market days on which no stock of the source traded, which no bar would show

    @property
    def kind(self) -> tuple[bool, bool]:
        """What two pieces must share to be joined."""
        return self.adjusted, self.dividends

    @property
    def quality(self) -> tuple[bool, bool, bool]:
        """Higher for the piece that supports more of a backtest's rules."""
        return self.dividends, not self.adjusted, not np.isnan(self.bars[:, OPEN]).all()

    def within(self, first: np.datetime64, last: np.datetime64) -> Piece:
        """The part from `first` to `last`."""
        rows = slice(self.days.searchsorted(first), self.days.searchsorted(last, "right"))
        first, last = max(first, self.first), min(last, self.last)
        idle = tuple(day for day in self.idle if str(first) <= day <= str(last))
        return replace(self, first=first, last=last, days=self.days[rows], bars=self.bars[rows], idle=idle)


@dataclass
class History:
    """What is known of one code: its pieces, oldest addition first, and its name and dates as text."""

    code: str
    pieces: list[Piece] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)  # any of name, listed and delisted

    @property
    def spans(self) -> list[Span]:
        """The days that each piece covers."""
        return [(piece.first, piece.last) for piece in self.pieces]

    def covering(self, first: np.datetime64, last: np.datetime64) -> Piece | None:
        """The best piece that lacks no trading day from `first` to `last`; of equals, the newest."""
        whole = [piece for piece in reversed(self.pieces) if not self.gaps(first, last, [piece])]
        return max(whole, key=lambda piece: piece.quality, default=None)

    def gaps(self, first: np.datetime64, last: np.datetime64, pieces: list[Piece]) -> list[Span]:
        """The spans from `first` to `last` that hold a trading day and lie in none of `pieces`."""
        spans = []
        for piece in sorted(pieces, key=lambda piece: piece.first):
            spans.append((first, min(piece.first - ONE_DAY, last)))
            first = max(first, piece.last + ONE_DAY)
        return [span for span in [*spans, (first, last)] if trades_between(self.code, *span)]

    def add(self, new: Piece, overrule: bool = False) -> bool:
        """Add a piece, and say whether it joined every piece that it meets.

        With `overrule`, its prices replace those that it disagrees with.
        """
        apart: list[Piece] = []
        for old in reversed(self.pieces):
            if self.meet(old, new) and (joined := _join(self.code, old, new, overrule)):
                new = joined
            else:
                apart.insert(0, old)
        self.pieces = [*apart, new]
        return not any(self.meet(old, new) for old in apart)

    def meet(self, one: Piece, other: Piece) -> bool:
        """Whether no trading day lies between two pieces."""
        between = min(one.last, other.last) + ONE_DAY, max(one.first, other.first) - ONE_DAY
        return not trades_between(self.code, *between)


def split_market(market: Market, source: str, span: Span | None = None) -> list[History]:
    """A history for each code of `market`, covering `span`, by default all the market's days."""
    days = market.days.to_numpy().astype("M8[D]")
    first, last = span or (days[0], days[-1])
    grids = [getattr(market, name).to_numpy() for name in FIELDS]
    idle = tuple(map(str, days[~market.traded.any(axis=1)]))
    histories = []
    for column, stock in enumerate(market.stocks.itertuples()):
        rows = np.flatnonzero(market.traded[:, column])
        bars = np.column_stack([grid[rows, column] for grid in grids])
        kind = bool(stock.adjusted), bool(stock.dividends)
        piece = Piece(first, last, (source,), *kind, days[rows], bars, idle)
        histories.append(History(stock.Index, [piece], {"name": stock.name} if stock.name else {}))
    return histories


def _join(code: str, old: Piece, new: Piece, overrule: bool) -> Piece | None:
    """One piece on the scale of `new`, or None if that would take a guess."""
    # A piece without a single return cannot show whether its returns would include dividends.
    dividends = {piece.dividends for piece in (old, new) if not np.isnan(piece.bars[:, PRE_CLOSE]).all()}
    if old.adjusted != new.adjusted or len(dividends) > 1:
        return None
    kind = old.adjusted, all(dividends)
    kept = old.bars.copy()
    _, in_old, in_new = np.intersect1d(old.days, new.days, assume_unique=True, return_indices=True)
    if old.adjusted and len(old.days) and len(new.days):
        kept[:, _PRICES] *= _change_of_anchor(old, new, in_old, in_new)
    ours, theirs = kept[in_old, _PRICES], new.bars[in_new, _PRICES]
    if not overrule and (np.abs(ours / theirs - 1) > (_ROUNDING if old.adjusted else 1e-6)).any():
        return None

    days = np.union1d(old.days, new.days)
    bars = np.full((len(days), len(FIELDS)), np.nan)
    bars[days.searchsorted(old.days)] = kept
    rows = days.searchsorted(new.days)
    bars[rows] = np.where(np.isnan(new.bars), bars[rows], new.bars)
    if old.adjusted or not all(dividends):
        if overrule:  # the returns into and out of the new rows rested on closes that may be gone
            seams = np.union1d(rows[:1], rows[-1:] + 1)
            bars[seams[(seams > 0) & (seams < len(days))], PRE_CLOSE] = np.nan
        _link_closes(code, days, bars, old.adjusted)
    if np.isnan(bars[1:, PRE_CLOSE]).any() or np.isnan(bars[:, CLOSE]).any():
        return None
    sources, idle = tuple(dict.fromkeys(old.sources + new.sources)), tuple(sorted({*old.idle, *new.idle}))
    return Piece(min(old.first, new.first), max(old.last, new.last), sources, *kind, days, bars, idle)


def _change_of_anchor(old: Piece, new: Piece, in_old: np.ndarray, in_new: np.ndarray) -> float:
    """What turns the adjusted prices of `old` into those of `new`; NaN if nothing links them."""
    if len(in_old):
        return float(np.median(new.bars[in_new, CLOSE] / old.bars[in_old, CLOSE]))
    if old.days[-1] < new.days[0]:
        return new.bars[0, PRE_CLOSE] / old.bars[-1, CLOSE]
    return new.bars[-1, CLOSE] / old.bars[0, PRE_CLOSE] if new.days[-1] < old.days[0] else np.nan


def _link_closes(code: str, days: np.ndarray, bars: np.ndarray, adjusted: bool) -> None:
    """Start a seam's return from the last close, unless a raw fall past the limit shows an ex-date."""
    for row in np.flatnonzero(np.isnan(bars[1:, PRE_CLOSE])) + 1:
        last_close = bars[row - 1, CLOSE]
        percent = limit_percent(pd.DatetimeIndex(days[[row]]), [code], False)[0, 0]
        if adjusted or not percent or bars[row, CLOSE] >= limit_prices(last_close, percent)[0]:
            bars[row, PRE_CLOSE] = last_close
