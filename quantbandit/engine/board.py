"""`Board`: a market's window as plain arrays, with stocks renumbered as arms."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from quantbandit.data import Market
from quantbandit.data.limits import board_of
from quantbandit.data.market import as_market
from quantbandit.engine.ledger import Ledger, Quotes, Refusal
from quantbandit.engine.rules import Rules, Settings
from quantbandit.errors import QuantbanditError


class Board:
    """What the loop and the ledger need of a market under given settings, shared by all seeds.

    A stock becomes an arm once it is a member and has closed below its upper limit. Arms are numbered
    in that order, then by code, and arrays are days x arms. `arms`, `eligible` and `available` have one
    more row, for `tomorrow`: the trading day after the window.
    """

    def __init__(self, market: Market, settings: Settings, tomorrow: pd.Timestamp | None = None) -> None:
        self.market, self.settings = as_market(market), settings
        self.rows = market.window(settings.start, settings.end)
        self.days = market.days[self.rows]
        if tomorrow is None:
            later = market.days[self.rows.stop :]
            tomorrow = later[0] if len(later) else self.days[-1] + pd.offsets.BDay()
        self._members = market.members(market.days[: self.rows.stop].append(pd.Index([tomorrow]))).to_numpy()
        ready = self._members[:-1] & (np.arange(self.rows.stop)[:, None] >= market.opened)
        became = np.where(ready.any(axis=0), ready.argmax(axis=0), len(market.days))
        self.columns = np.argsort(became, kind="stable")
        self.codes = market.codes[self.columns]
        self.arms = became[self.columns].searchsorted(np.arange(self.rows.start, self.rows.stop + 1))

    @cached_property
    def eligible(self) -> np.ndarray:
        """Whether a stock was an arm by the day before, and is in the universe on both days."""
        today = self._members[self.rows.start :].take(self.columns, axis=1)
        is_arm = np.arange(len(self.codes)) < self.arms[:, None]
        return is_arm & today & self._day_before(self._members, False, extra=1)

    @cached_property
    def available(self) -> np.ndarray:
        """Whether an arm may be picked for a day: it is eligible, and traded the day before."""
        return self.eligible & self._day_before(self.market.traded, False, extra=1)

    @cached_property
    def rewards(self) -> np.ndarray:
        """Log returns; NaN where a stock did not trade."""
        return self._same_day(self.market.rewards.to_numpy())

    @cached_property
    def warmup(self) -> np.ndarray:
        """The rewards before the start less each arm's median; NaN for arms that come later."""
        rows = slice(max(self.rows.start - self.settings.warmup, 0), self.rows.start)
        rewards = self.market.rewards.to_numpy()[rows].take(self.columns[: self.arms[-1]], axis=1)
        rewards[:, self.arms[0] :] = np.nan
        return without_medians(rewards)

    @cached_property
    def equal_weight(self) -> np.ndarray:
        """Each day's mean return over all arms, one that does not trade counting 0."""
        eligible = self.eligible[:-1]
        return ((self.quotes.growth - 1) * eligible).sum(axis=1) / np.maximum(eligible.sum(axis=1), 1)

    @cached_property
    def quotes(self) -> Quotes:
        """Where each day's orders fill, or why they do not."""
        market = self.market
        close, pre_close = market.close.to_numpy(), market.pre_close.to_numpy()
        growth = _ratio(self._same_day(close), self._same_day(pre_close))
        at_fill: Callable[[np.ndarray], np.ndarray]
        if self.settings.rules.name == "paper":
            at_fill, lag = self._day_before, 1
            price = at_fill(close)
            to_fill, from_fill = np.ones_like(growth), growth
        else:
            at_fill, lag = self._same_day, 0
            price, today = at_fill(market.open.to_numpy()), at_fill(close)
            np.copyto(price, today, where=np.isnan(price))
            to_fill, from_fill = _ratio(price, at_fill(pre_close)), _ratio(today, price)

        lower, upper = map(at_fill, market.locks)
        sell = (price <= lower) * np.int8(Refusal.LIMIT_DOWN)
        buy = (price >= upper) * np.int8(Refusal.LIMIT_UP)
        first_bar = market.traded.argmax(axis=0)[self.columns]
        first_fill = first_bar + lag - self.rows.start
        new = np.flatnonzero((first_bar > 0) & (first_fill >= 0) & (first_fill < len(self.days)))
        buy[first_fill[new], new] = Refusal.FIRST_BAR
        for refusals in (sell, buy):
            np.putmask(refusals, np.isnan(price), Refusal.NO_BAR)
        delisted = self.days.to_numpy().searchsorted(market.stocks["delisted"].to_numpy()[self.columns])
        turnover = at_fill(market.amount.to_numpy())
        return Quotes(price, to_fill, from_fill, growth, turnover, buy, sell, delisted)

    @cached_property
    def least_shares(self) -> np.ndarray:
        """The smallest purchase of each arm; 0 where any fraction of a share will do."""
        raw = ~self.market.stocks["adjusted"].to_numpy()[self.columns]
        return least_shares(self.codes) * raw * (self.settings.rules.name == "szse")

    def ledger(
        self,
        rules: Rules | None = None,
        hold: int | None = None,
        journal: bool = False,
        on: tuple[pd.Timestamp, Quotes] | None = None,
    ) -> Ledger:
        """An empty ledger for the window, or `on` one other day. `rules` may have other costs."""
        rules = rules or self.settings.rules
        days, quotes = (pd.DatetimeIndex([on[0]]), on[1]) if on else (self.days, self.quotes)
        return Ledger(
            quotes,
            least_shares=self.least_shares,
            taxed=self.market.a_shares[self.columns],
            rules=rules,
            taxes=rules.taxes(days),
            capital=self.settings.capital,
            hold=hold or self.settings.hold,
            journal=journal,
        )

    def check_tradable(self) -> None:
        """Refuse settings under which no strategy could fill its places."""
        hold = self.settings.hold
        if hold > len(self.codes):
            raise QuantbanditError(f"hold is {hold}, but the market has only {len(self.codes)} stocks.")
        if not self.eligible[:-1].any():
            raise QuantbanditError(
                f"No stock of {self.market.about.label} can be picked from {self.days[0]:%Y-%m-%d} to "
                f"{self.days[-1]:%Y-%m-%d}. A stock must be in the universe, and have closed below its "
                "upper limit, by the day before."
            )
        self.check_capital(np.flatnonzero(self.eligible.any(axis=0)))

    def check_capital(self, arms: np.ndarray) -> None:
        """Refuse a capital that never buys a lot of any of `arms`."""
        capital, hold = self.settings.capital, self.settings.hold
        lots = (np.fmin.reduce(self.quotes.price, axis=0) * self.least_shares)[arms]
        cheapest = np.fmin.reduce(lots, initial=np.inf) + (self.settings.rules.min_commission or 0)
        if capital / hold < cheapest < np.inf:
            places = f", split over {hold} places," if hold > 1 else ""
            raise QuantbanditError(
                f"A capital of {capital:,.2f}{places} is too small for one lot: "
                f"the cheapest in this window costs {cheapest:,.2f} with commission."
            )

    def _same_day(self, grid: np.ndarray) -> np.ndarray:
        return grid[self.rows].take(self.columns, axis=1)

    def _day_before(self, grid: np.ndarray, blank: float = np.nan, extra: int = 0) -> np.ndarray:
        rows = np.arange(self.rows.start, self.rows.stop + extra) - 1
        shifted = grid[rows].take(self.columns, axis=1)
        shifted[rows < 0] = blank
        return shifted


def least_shares(codes: pd.Index) -> np.ndarray:
    """The smallest purchase that the exchange takes of each A-share; 0 for other codes."""
    return np.array([{None: 0.0, "star": 200.0}.get(board_of(code), 100.0) for code in codes.tolist()])


def without_medians(rewards: np.ndarray) -> np.ndarray:
    """Each column less its median, so that a warm-up says nothing about means."""
    if np.isnan(rewards).any() or not len(rewards):
        return rewards - pd.DataFrame(rewards).median().to_numpy()
    return rewards - np.median(rewards, axis=0)


def _ratio(after: np.ndarray, before: np.ndarray) -> np.ndarray:
    ratio = after / before
    np.putmask(ratio, np.isnan(ratio), 1.0)
    return ratio
