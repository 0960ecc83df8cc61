"""`Market`: daily bars of several stocks on one calendar, and what follows from them alone."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from quantbandit.data.limits import board_of, limit_percent, lock_levels
from quantbandit.errors import QuantbanditError

Day = str | int | date | np.datetime64

_DAY = re.compile(r"(?:(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)(?:\.0)?)(?:$|[T ])")
PRICES = ("open", "high", "low", "close", "pre_close")
FIELDS = (*PRICES, "volume", "amount", "is_st")
_STOCK_DEFAULTS = {"name": "", "adjusted": False, "dividends": True, "listed": pd.NaT, "delisted": pd.NaT}
_STOCK_TYPES = {"name": str, "adjusted": bool, "dividends": bool, "listed": "M8[ns]", "delisted": "M8[ns]"}


def as_day(value: Day, what: str = "date") -> pd.Timestamp:
    """A whole date given as an argument, year first, as a naive midnight."""
    return _day(str(value), what)


@lru_cache(maxsize=256)
def _day(text: str, what: str) -> pd.Timestamp:
    return as_days(pd.Index([text]), what)[0]


def as_days(labels: pd.Index, what: str = "date") -> pd.DatetimeIndex:
    """Whole dates, year first, as naive midnights: each the day as written, whatever follows it."""
    if isinstance(labels, pd.DatetimeIndex):
        days = labels.tz_localize(None).normalize()
    else:
        found = [_DAY.match(str(label).strip()) for label in labels.tolist()]
        texts = ["-".join(filter(None, match.groups())) if match else None for match in found]
        days = pd.to_datetime(texts, format="%Y-%m-%d", errors="coerce")
    if (wrong := ~((days.year > 1677) & (days.year < 2262))).any():
        label = str(labels[wrong.argmax()])
        raise QuantbanditError(f"The {what} {label!r} is not a date. Write it as 2016-07-01.")
    return days.as_unit("ns")


@dataclass(frozen=True)
class About:
    """Where a market came from, and what every output made from it must say."""

    name: str = "prices"
    source: str = ""
    simulated: bool = False
    start: str | None = None  # the default window, as ISO dates
    end: str | None = None
    notes: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()  # members that were left out for want of prices

    @property
    def label(self) -> str:
        """The name, marked if the prices are simulated."""
        return f"{self.name} (simulated)" if self.simulated else self.name


@dataclass(frozen=True, eq=False, repr=False)
class Market:
    """Daily bars, each field a frame of days x codes that is NaN where a stock did not trade.

    `pre_close` is the ex-rights reference price, `volume` is in shares, `amount` is turnover in the
    prices' currency, and `is_st` is 1, 0 or NaN for unknown. `stocks` has a row a code: `name`, whether
    its prices are `adjusted`, whether its returns include `dividends`, and when it `listed` and was
    `delisted`. `spells` has a row (`code`, `entered`, `left`) for each stay in the universe, both days
    included and either open; a code with no row always belongs. `index` is a price index to compare with.
    """

    open: pd.DataFrame
    high: pd.DataFrame
    low: pd.DataFrame
    close: pd.DataFrame
    pre_close: pd.DataFrame
    volume: pd.DataFrame
    amount: pd.DataFrame
    is_st: pd.DataFrame
    stocks: pd.DataFrame
    spells: pd.DataFrame
    index: pd.Series | None = None
    about: About = field(default_factory=About)

    @classmethod
    def from_bars(
        cls,
        bars: pd.DataFrame,
        stocks: pd.DataFrame | None = None,
        spells: pd.DataFrame | None = None,
        index: pd.Series | None = None,
        about: About | None = None,
    ) -> Market:
        """Build a market from a row a bar: `code`, `date`, `close` and any other of `FIELDS`.

        A row with no close is a market day on which the stock did not trade. A missing `pre_close`
        is the stock's last close. Repeated rows and prices that are not positive are refused.
        """
        if bars.empty:
            raise QuantbanditError("There are no prices.")
        row, days = pd.factorize(bars["date"], sort=True)
        column, codes = pd.factorize(bars["code"])
        days = pd.DatetimeIndex(days, name="date").as_unit("ns")
        codes, order = pd.Index(np.asarray(codes, dtype=str), name="code").sort_values(return_indexer=True)
        cell = row * len(codes) + np.argsort(order)[column]

        def refuse(wrong: np.ndarray, fault: str) -> None:
            if wrong.any():
                day, code = divmod(int(wrong.argmax()), len(codes))
                raise QuantbanditError(f"{codes[code]} has {fault} on {days[day]:%Y-%m-%d}.")

        shape = (len(days), len(codes))
        refuse(np.bincount(cell) > 1, "a repeated price row")
        grids = {name: np.full(shape, np.nan) for name in FIELDS}
        for name in bars.columns.intersection(FIELDS):
            grids[name].ravel()[cell] = bars[name].to_numpy(dtype=float, na_value=np.nan)
        idle = np.isnan(grids["close"])
        for name in bars.columns.intersection(FIELDS):
            np.putmask(grids[name], idle, np.nan)
            if name in PRICES:
                refuse((grids[name] <= 0) | np.isinf(grids[name]), f"a negative, zero or infinite {name}")
        if (unknown := np.isnan(grids["pre_close"]) & ~idle).any():
            last_close = pd.DataFrame(grids["close"]).ffill().shift().to_numpy()
            np.copyto(grids["pre_close"], last_close, where=unknown)

        frames = {name: pd.DataFrame(grid, days, codes, copy=False) for name, grid in grids.items()}
        return cls(
            **frames,
            stocks=_stock_table(stocks, codes),
            spells=_spell_table(spells, codes),
            index=index,
            about=about or About(),
        )

    def bars(self) -> pd.DataFrame:
        """A row a bar, as `from_bars` takes them. A day on which nothing traded keeps one empty row."""
        kept = self.traded.copy()
        kept[~kept.any(axis=1), 0] = True
        kept[0, ~kept.any(axis=0)] = True
        column, row = np.nonzero(kept.T)
        values = {name: getattr(self, name).to_numpy()[row, column] for name in FIELDS}
        return pd.DataFrame({"code": self.codes[column], "date": self.days[row], **values})

    def until(self, end: Day) -> Market:
        """The market as it was known at the close of `end`, without the stocks that first traded later."""
        last = as_day(end, "end")
        rows = self.days.searchsorted(last, side="right")
        codes = self.codes[self.traded[:rows].any(axis=0)]
        if codes.empty:
            raise QuantbanditError(f"{self.about.label} has no prices up to {last:%Y-%m-%d}.")
        return replace(
            self,
            **{name: getattr(self, name).iloc[:rows][codes] for name in FIELDS},
            stocks=self.stocks.loc[codes],
            spells=_spell_table(self.spells, codes),
            index=None if self.index is None else self.index.loc[:last],
            about=replace(self.about, end=f"{last:%Y-%m-%d}"),
        )

    @property
    def days(self) -> pd.DatetimeIndex:
        """The trading days."""
        return self.close.index

    @property
    def codes(self) -> pd.Index:
        """The stocks' codes, sorted."""
        return self.close.columns

    @property
    def returns(self) -> pd.DataFrame:
        """Simple returns, `close / pre_close - 1`; NaN where a stock did not trade."""
        return self.close / self.pre_close - 1

    @cached_property
    def traded(self) -> np.ndarray:
        """Whether there is a bar, days x codes."""
        return ~np.isnan(self.close.to_numpy())

    @cached_property
    def a_shares(self) -> np.ndarray:
        """Whether each code is an A-share, and so has limits, lots and Chinese taxes."""
        return np.array([board_of(code) is not None for code in self.codes])

    @cached_property
    def locks(self) -> tuple[np.ndarray, np.ndarray]:
        """The price levels, days x codes, at which a stock is at its lower and at its upper limit.

        Where ST status is unknown, a day whose high equals its low at the 5% limit is locked there.
        """
        pre_close, is_st, high = self.pre_close.to_numpy(), self.is_st.to_numpy(), self.high.to_numpy()
        adjusted = self.stocks["adjusted"].to_numpy()
        lower, upper = lock_levels(pre_close, limit_percent(self.days, self.codes, is_st == 1), adjusted)
        flat = np.isnan(is_st) & (high == self.low.to_numpy())
        if flat.any():
            st_lower, st_upper = lock_levels(pre_close, limit_percent(self.days, self.codes, True), adjusted)
            band = np.where(adjusted, 0.005 * pre_close, 0.005)
            lower = np.where(flat & (np.abs(high - st_lower) < band), st_lower, lower)
            upper = np.where(flat & (np.abs(high - st_upper) < band), st_upper, upper)
        return lower, upper

    @cached_property
    def opened(self) -> np.ndarray:
        """For each code, the row of its first close below its upper limit; `len(days)` if there is none."""
        free = self.traded & ~(self.close.to_numpy() >= self.locks[1])
        # A listing day with no reference price may well be locked.
        free[1:] &= ~(np.isnan(self.pre_close.to_numpy()[1:]) & self.a_shares)
        return np.where(free.any(axis=0), free.argmax(axis=0), len(self.days))

    @cached_property
    def rewards(self) -> pd.DataFrame:
        """Log returns without each new listing's locked run: what warm-ups and fits may use."""
        seasoned = np.arange(len(self.days))[:, None] > self.opened
        return np.log(self.close / self.pre_close).where(seasoned)

    def members(self, days: pd.DatetimeIndex | None = None) -> pd.DataFrame:
        """Whether each stock is listed and in the universe on each of `days`, by default the market's."""
        days = self.days if days is None else days
        when = days.to_numpy()[:, None]
        inside = ~(when < self.stocks["listed"].to_numpy()) & ~(when >= self.stocks["delisted"].to_numpy())
        if len(self.spells):
            staying = np.tile(~self.codes.isin(self.spells["code"]), (len(days), 1))
            stays = ~(when < self.spells["entered"].to_numpy()) & ~(when > self.spells["left"].to_numpy())
            for column, stay in zip(self.codes.get_indexer(self.spells["code"]), stays.T, strict=True):
                staying[:, column] |= stay
            inside &= staying
        return pd.DataFrame(inside, days, self.codes)

    def window(self, start: Day | None = None, end: Day | None = None) -> slice:
        """The rows from `start` to `end`, both included.

        Each defaults to the universe's own. With no start at all, the first fifth of the days,
        at most 250, is kept for the warm-up.
        """
        start, end = start or self.about.start, end or self.about.end
        since, until = (as_day(start, "start") if start else None), (as_day(end, "end") if end else None)
        if since and until and until < since:
            raise QuantbanditError(f"The end, {until:%Y-%m-%d}, is before the start, {since:%Y-%m-%d}.")
        first = int(self.days.searchsorted(since)) if since else min(len(self.days) // 5, 250)
        stop = int(self.days.searchsorted(until, side="right")) if until else len(self.days)
        if not self.traded[first:stop].any():
            asked = f"from {since or self.days[first]:%Y-%m-%d}" + (f" to {until:%Y-%m-%d}" if until else "")
            raise QuantbanditError(
                f"{self.about.label} has no prices {asked}. "
                f"Its prices run from {self.days[0]:%Y-%m-%d} to {self.days[-1]:%Y-%m-%d}."
            )
        return slice(first, stop)

    @property
    def days_per_year(self) -> float:
        """243 in China; elsewhere, what the dates show."""
        if self.codes.str.contains(r"\.(?:SZ|SH|BJ)$").any():
            return 243.0
        span = (self.days[-1] - self.days[0]).days
        return (len(self.days) - 1) * 365.25 / span if span else 252.0

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of all in the market that can change a backtest."""
        digest = hashlib.sha256(self.days.to_numpy().tobytes())
        digest.update((self.stocks.drop(columns="name").to_csv() + self.spells.to_csv()).encode())
        for name in FIELDS:
            grid = getattr(self, name).to_numpy()
            digest.update(np.where(np.isnan(grid), -1.0, grid).tobytes())
        return digest.hexdigest()

    def __repr__(self) -> str:
        span = f"{self.days[0]:%Y-%m-%d} to {self.days[-1]:%Y-%m-%d}"
        return f"<Market {self.about.label}: {len(self.codes)} stocks, {len(self.days)} days, {span}>"


def as_market(value: object) -> Market:
    """`value`, if it is a market."""
    if not isinstance(value, Market):
        kind = type(value).__name__
        raise QuantbanditError(f"Expected a Market, not {kind}. Make one with qb.load or qb.read_prices.")
    return value


def _stock_table(stocks: pd.DataFrame | None, codes: pd.Index) -> pd.DataFrame:
    given = (pd.DataFrame() if stocks is None else stocks).reindex(codes, columns=list(_STOCK_DEFAULTS))
    filled = {
        name: [default if pd.isna(value) else value for value in given[name]]
        for name, default in _STOCK_DEFAULTS.items()
    }
    return pd.DataFrame(filled, codes).astype(_STOCK_TYPES)


def _spell_table(spells: pd.DataFrame | None, codes: pd.Index) -> pd.DataFrame:
    types = {"code": str, "entered": "M8[ns]", "left": "M8[ns]"}
    table = (pd.DataFrame() if spells is None else spells).reindex(columns=list(types)).astype(types)
    return table[table["code"].isin(codes)].sort_values(list(types), ignore_index=True)
