"""`load`: from a universe to its market, through the cache."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from quantbandit._progress import log
from quantbandit.data.cache import Cache
from quantbandit.data.calendar import ONE_DAY, in_china
from quantbandit.data.codes import normalise_code
from quantbandit.data.demo import simulate_market
from quantbandit.data.download import download, source_for
from quantbandit.data.indices import cached_span, index_universe
from quantbandit.data.market import FIELDS, About, Day, Market
from quantbandit.data.pieces import CLOSE, IS_ST, Piece, Span
from quantbandit.data.sources import SOURCES
from quantbandit.data.universes import SHENZHEN_100, Universe, UniverseLike, find_universe, is_index, listing
from quantbandit.data.window import Window, close_window, given_dates, needed_days
from quantbandit.errors import QuantbanditError, unknown

_FACTS = {"name": object, "listed": "M8[ns]", "delisted": "M8[ns]"}
_WAY_ON = " --allow-missing (allow_missing=True) goes on without them, at the price of survivorship bias."


def load(
    universe: UniverseLike = "demo",
    start: Day | None = None,
    end: Day | None = None,
    *,
    source: str | None = None,
    offline: bool = False,
    allow_missing: bool = False,
) -> Market:
    """The market of a universe from `start` to `end`, with the 400 days before it where they can be had.

    `universe` is "demo" (simulated), "sz100", "sz-large100", codes in a list or with commas between them,
    a file of codes, or an index such as "399330.SZ". What the cache lacks comes from `source`, by default
    Tushare with a token and Yahoo without, unless `offline`. A member with no prices is an error;
    with `allow_missing` it is left out and listed in `about.missing`.
    """
    source = source.strip().lower() if source else None
    if source and source not in SOURCES:
        raise unknown("source", source, SOURCES)
    word = universe.strip().lower() if isinstance(universe, str) else ""
    if word == "demo":
        return _demo(start, end)
    cache = Cache()
    if is_index(index := normalise_code(word)):
        held = cached_span(index, cache)
        window = close_window(given_dates(start, end, About()), {index: [held] if held else []})
        inventory = _Inventory(index_universe(index, window.first, window.last, cache, offline), cache)
    else:
        inventory = _Inventory(chosen := find_universe(universe, cache), cache)
        spans = {code: history.spans for code, history in inventory.histories.items()}
        window = close_window(given_dates(start, end, chosen.about), spans, chosen)
    if not offline:
        inventory.fill(window, source)
    return inventory.market(window, offline, allow_missing)


def _demo(start: Day | None, end: Day | None) -> Market:
    market = simulate_market()
    first, last = given_dates(start, end, market.about)
    market = market.until(end) if end else market
    first_day, last_day = (None if day is None else str(day) for day in (first, last))
    market = replace(market, about=replace(market.about, start=first_day, end=last_day))
    market.window()  # refuses a window with no prices
    return market


class _Inventory:
    """What the cache holds of a universe's members."""

    def __init__(self, universe: Universe, cache: Cache) -> None:
        self.universe, self.cache = universe, cache
        self.answered: set[str] = set()
        self.failures: dict[str, str] = {}
        self._read()

    def fill(self, window: Window, source: str | None) -> None:
        """Download what a run over `window` lacks."""
        needs = self._needs(window)
        if short := [code for code, need in needs.items() if self._is_short(code, need, window, source)]:
            self.answered, self.failures = download(
                self.cache, dict.fromkeys(short, window.with_history), source, self.histories.values()
            )
            self._read()

    def market(self, window: Window, offline: bool, allow_missing: bool) -> Market:
        """The market over `window`, once every member is accounted for."""
        pieces = {code: self._piece(code, need, window) for code, need in self._needs(window).items()}
        found = {code: piece.within(*window.with_history) for code, piece in pieces.items() if piece}
        if missing := [code for code in pieces if code not in found]:
            problem = self._explain(missing, window, offline)
            if not (allow_missing and found):
                raise QuantbanditError(problem + (_WAY_ON if found else ""))
            log.warning(problem)
        elif self.failures:
            log.info(f"The cache covers the run, with less history before it. {min(self.failures.values())}")

        idle = [code for code, piece in found.items() if not len(piece.days)]
        found = {code: piece for code, piece in found.items() if len(piece.days)}
        if not any(piece.days[-1] >= window.first for piece in found.values()):
            raise QuantbanditError(f"{self.universe.about.name} has no prices {window}.")
        about = replace(
            self.universe.about,
            source=listing(
                list(dict.fromkeys(name for piece in found.values() for name in piece.sources)), 3
            ),
            start=str(window.first) if window.given else None,
            end=str(window.last),
            notes=(*self.universe.about.notes, *_notes(found, idle)),
            missing=tuple(missing),
        )
        kinds = pd.DataFrame([piece.kind for piece in found.values()], list(found), ["adjusted", "dividends"])
        stays = self.universe.members
        always = stays["code"][stays["entered"].isna() & stays["left"].isna()]
        index = _index(self.cache, window) if any(code.endswith(".SZ") for code in found) else None
        return Market.from_bars(
            _bars(found), kinds.join(self.facts), stays[~stays["code"].isin(always)], index, about
        )

    def _read(self) -> None:
        """Read the members' histories, and their names and dates: the universe's word, else the cache's."""
        stated = self.universe.members.groupby("code")[list(_FACTS)].first().astype(_FACTS)
        self.histories = {code: self.cache.history(code) for code in stated.index}
        cached = pd.DataFrame(
            [history.facts for history in self.histories.values()], stated.index, stated.columns
        )
        self.facts = stated.where(stated.notna(), cached.astype(_FACTS))

    def _needs(self, window: Window) -> dict[str, Span]:
        stays = self.universe.members[["code", "entered", "left"]].join(self.facts, on="code")
        if needs := needed_days(stays, window):
            return needs
        about = self.universe.about
        raise QuantbanditError(" ".join([f"{about.name} has no members {window}.", *about.notes]))

    def _is_short(self, code: str, need: Span, window: Window, source: str | None) -> bool:
        """Whether to ask a source: for days of the run, or for more from the source that gave them all."""
        history = self.histories[code]
        if not (piece := history.covering(need[0], window.last) or history.covering(*need)):
            return True
        downloaded = piece.sources == (source_for(code, source).name,)
        return downloaded and bool(history.gaps(*window.with_history, [piece]))

    def _piece(self, code: str, need: Span, window: Window) -> Piece | None:
        """The piece that serves the run, or None if the member's prices are missing."""
        history, (first, last) = self.histories[code], need
        # A stock that has left may still be held, so its later prices are wanted too.
        piece = history.covering(first, window.last) or history.covering(first, last)
        if not piece and code in self.answered:  # the source may not have the last day yet
            piece = history.covering(first, max(first, np.busday_offset(last, 0, "backward") - ONE_DAY))
        if not piece or not len(piece.days):
            return None
        # Bars that all come after the run mean a later listing, unless the listing is known to be earlier.
        return piece if piece.days[0] <= window.last or pd.isna(self.facts.at[code, "listed"]) else None

    def _explain(self, missing: list[str], window: Window, offline: bool) -> str:
        name = self.universe.about.name
        whose = "" if missing[0] in name or name.endswith(" stocks") else f"{name}: "
        sentences = [f"{whose}No prices {window} for {listing(missing, 5 if len(missing) > 20 else 20)}."]
        if held := next((code for code in missing if self.histories[code].pieces), None):
            spans = [f"{first} to {last}" for first, last in sorted(self.histories[held].spans)]
            apart = ", in pieces that cannot be joined" if len(spans) > 1 else ""
            sentences.append(f"The cache has {held} from {listing(spans, 4)}{apart}; see --start and --end.")
        reasons = list(dict.fromkeys(self.failures[code] for code in missing if code in self.failures))
        sentences += reasons[:3] or ["--offline forbids a download." if offline else "The source has none."]
        return " ".join([*sentences, "`quantbandit data import FILE` fills the cache from a file."])


def _bars(pieces: dict[str, Piece]) -> pd.DataFrame:
    """A row a bar, and an empty one for each known market day on which no member traded."""
    days = np.concatenate([piece.days for piece in pieces.values()])
    idle = np.array(sorted({day for piece in pieces.values() for day in piece.idle}), "M8[D]")
    idle = idle[~np.isin(idle, days)]
    values = [*(piece.bars for piece in pieces.values()), np.full((len(idle), len(FIELDS)), np.nan)]
    stock = np.repeat([*range(len(pieces)), 0], list(map(len, values)))
    bars = pd.DataFrame(np.concatenate(values), columns=list(FIELDS), copy=False)
    bars["date"] = np.concatenate([days, idle]).astype("M8[s]")
    bars["code"] = pd.Categorical.from_codes(stock, list(pieces))
    return bars


def _notes(pieces: dict[str, Piece], idle: list[str]) -> list[str]:
    unsure = sum(in_china(code) and np.isnan(piece.bars[:, IS_ST]).any() for code, piece in pieces.items())
    notes = [f"ST status unknown for {unsure} of {len(pieces)} stocks."] if unsure else []
    return notes + ([f"{listing(idle)} did not trade in these days."] if idle else [])


def _index(cache: Cache, window: Window) -> pd.Series | None:
    if not (piece := cache.history(SHENZHEN_100).covering(window.first, window.last)):
        return None
    piece = piece.within(*window.with_history)
    days = pd.DatetimeIndex(piece.days, name="date").as_unit("ns")
    return pd.Series(piece.bars[:, CLOSE], days, name=SHENZHEN_100) if len(days) else None
