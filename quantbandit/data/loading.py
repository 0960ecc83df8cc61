"""`load`: from a universe to its market, through the cache."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from quantbandit._progress import log
from quantbandit.data.cache import Cache
from quantbandit.data.calendar import ONE_DAY, day_of, final_day, in_china
from quantbandit.data.codes import normalise_code
from quantbandit.data.demo import simulate_market
from quantbandit.data.download import download, source_for
from quantbandit.data.indices import cached_span, index_universe
from quantbandit.data.market import FIELDS, About, Day, Market
from quantbandit.data.pieces import CLOSE, IS_ST, History, Piece, Span
from quantbandit.data.sources import SOURCES
from quantbandit.data.universes import SHENZHEN_100, Universe, UniverseLike, find_universe, is_index, listing
from quantbandit.errors import QuantbanditError, unknown

_HISTORY = 400 * ONE_DAY  # before the start, for the warm-up
_DEFAULT_LENGTH = 1826 * ONE_DAY  # five years


@dataclass(frozen=True)
class _Window:
    """A run's days. If no start was `given`, the warm-up comes out of them."""

    first: np.datetime64
    last: np.datetime64
    given: bool

    @property
    def with_history(self) -> Span:
        return self.first - _HISTORY * int(self.given), self.last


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
        window = _window(*_dates(start, end, About()), [[held]] if held else [], china=True)
        members = index_universe(index, window.first, window.last, cache, offline)
        histories = {code: cache.history(code) for code in members.members["code"].unique()}
    else:
        members = find_universe(universe, cache)
        histories = {code: cache.history(code) for code in members.members["code"].unique()}
        spans = [[(piece.first, piece.last) for piece in history.pieces] for history in histories.values()]
        window = _window(*_dates(start, end, members.about), spans, all(map(in_china, histories)))

    needs = _needs(members, histories, window)
    answered: set[str] = set()
    failures: dict[str, str] = {}
    short = [code for code, span in needs.items() if _is_short(histories[code], span, window, source)]
    if short and not offline:
        answered, failures = download(cache, dict.fromkeys(short, window.with_history), source)
        histories |= {code: cache.history(code) for code in short}
        needs = _needs(members, histories, window)
    pieces = {code: _piece(histories[code], span, code in answered) for code, span in needs.items()}
    stocks = _facts(members, histories)
    found = {
        code: piece for code, piece in pieces.items() if piece and _has_prices(piece, stocks, code, window)
    }
    if missing := [code for code in needs if code not in found]:
        problem = _explain([histories[code] for code in missing], window, failures, offline)
        if not (allow_missing and found):
            option = (
                " Leaving a member out is survivorship bias; --allow-missing (allow_missing=True) does so."
            )
            raise QuantbanditError(f"{members.about.name}: {problem}{option if found else ''}")
        log.warning(problem)
    elif failures:
        log.info(f"The cache covers the run, with less history before it. {next(iter(failures.values()))}")
    return _market(members, stocks, found, missing, window, cache)


def _demo(start: Day | None, end: Day | None) -> Market:
    market = simulate_market()
    first, last = _dates(start, end, market.about)
    market = market if last is None or not end else market.until(last)
    market = replace(market, about=replace(market.about, start=None if first is None else str(first)))
    market.window()  # refuses a window with no prices
    return market


def _dates(
    start: Day | None, end: Day | None, about: About
) -> tuple[np.datetime64 | None, np.datetime64 | None]:
    """The days given, else the universe's own if they suit the other end."""
    first, last = (day_of(start, "start") if start else None), (day_of(end, "end") if end else None)
    if first is not None and last is not None and last < first:
        raise QuantbanditError(f"The end, {last}, is before the start, {first}.")
    if first is None and about.start and (last is None or last >= day_of(about.start)):
        first = day_of(about.start)
    if last is None and about.end and (first is None or first <= day_of(about.end)):
        last = day_of(about.end)
    return first, last


def _window(
    first: np.datetime64 | None, last: np.datetime64 | None, cached: list[list[Span]], china: bool
) -> _Window:
    """Close an open end where the cache stops for some member; with nothing cached, take five years."""
    final = final_day(china)
    if first is not None and first > final:
        raise QuantbanditError(f"There are no prices from {first} yet: the last closed day is {final}.")
    last, given = (None if last is None else min(last, final)), first is not None
    if last is None:
        ends = [max(span[1] for span in spans) for spans in cached if spans]
        last = min((day for day in ends if first is None or day >= first), default=final)
    if first is None:
        starts = [[since for since, until in spans if since <= last] for spans in cached]
        first = max((min(days) for days in starts if days), default=last - _DEFAULT_LENGTH)
    return _Window(first, last, given)


def _facts(universe: Universe, histories: dict[str, History]) -> pd.DataFrame:
    """Each code's name, listing and delisting: the universe's word, else the cache's."""
    stated = universe.members.groupby("code")[["name", "listed", "delisted"]].first()
    cached = pd.DataFrame([histories[code].facts for code in stated.index], stated.index, stated.columns)
    types = {"name": object, "listed": "M8[ns]", "delisted": "M8[ns]"}
    return stated.astype(types).where(stated.notna(), cached.astype(types))


def _needs(universe: Universe, histories: dict[str, History], window: _Window) -> dict[str, Span]:
    """The days that each member's prices must cover. One that has left may still be held, so it stays."""
    stays = universe.members[["code", "entered", "left"]].join(_facts(universe, histories), on="code")
    day = {name: stays[name].to_numpy().astype("M8[D]") for name in ("listed", "entered", "left", "delisted")}
    firsts = np.fmax(np.fmax(day["listed"], day["entered"]), window.first)
    lasts = np.fmin(day["delisted"] - ONE_DAY, window.last)
    needs: dict[str, Span] = {}
    for code, first, last, left in zip(stays["code"], firsts, lasts, day["left"], strict=True):
        if first <= np.fmin(last, left):
            needs[code] = min(first, needs.get(code, (first,))[0]), last
    if not needs:
        raise QuantbanditError(
            f"{universe.about.name} has no members from {window.first} to {window.last}. "
            + " ".join(universe.about.notes)
        )
    return needs


def _is_short(history: History, need: Span, window: _Window, source: str | None) -> bool:
    """Whether to ask a source: for days of the run, or for more history from the source that gave them."""
    piece = history.covering(*need)
    if piece is None:
        return True
    if not history.gaps(*window.with_history, [piece]) or not {s.name for s in SOURCES.values()} >= {
        *piece.sources
    }:
        return False
    return source_for(history.code, source).name in piece.sources


def _piece(history: History, need: Span, answered: bool) -> Piece | None:
    """The piece for a run. If the source has just given all it has, the last trading day may be pending."""
    first, last = need
    pending = np.busday_offset(last, 0, "backward") - ONE_DAY
    return history.covering(first, last) or (
        history.covering(first, max(first, pending)) if answered else None
    )


def _has_prices(piece: Piece, stocks: pd.DataFrame, code: str, window: _Window) -> bool:
    """Whether a stock has traded by the run's end, or may well have listed after it."""
    return bool(len(piece.days)) and (piece.days[0] <= window.last or pd.isna(stocks.at[code, "listed"]))


def _explain(missing: list[History], window: _Window, failures: dict[str, str], offline: bool) -> str:
    codes = [history.code for history in missing]
    sentences = [f"No prices from {window.first} to {window.last} for {listing(codes)}."]
    if held := next((history for history in missing if history.pieces), None):
        spans = [
            f"{piece.first} to {piece.last}" for piece in sorted(held.pieces, key=lambda piece: piece.first)
        ]
        apart = ", in pieces that cannot be joined" if len(spans) > 1 else ""
        sentences.append(f"The cache has {held.code} from {listing(spans, 4)}{apart}; see --start and --end.")
    reasons = list(dict.fromkeys(failures[code] for code in codes if code in failures))
    sentences += reasons[:3] or ["--offline forbids a download." if offline else "The source has none."]
    return " ".join([*sentences, "`quantbandit data import FILE` fills the cache from a file."])


def _market(
    universe: Universe,
    stocks: pd.DataFrame,
    found: dict[str, Piece],
    missing: list[str],
    window: _Window,
    cache: Cache,
) -> Market:
    cut = {code: piece.within(*window.with_history) for code, piece in found.items()}
    pieces = {code: piece for code, piece in cut.items() if len(piece.days)}
    if not any(piece.days[-1] >= window.first for piece in pieces.values()):
        raise QuantbanditError(f"{universe.about.name} has no prices from {window.first} to {window.last}.")
    bars = pd.DataFrame(
        np.concatenate([piece.bars for piece in pieces.values()]), columns=list(FIELDS), copy=False
    )
    bars["date"] = np.concatenate([piece.days for piece in pieces.values()]).astype("M8[s]")
    stock = np.repeat(np.arange(len(pieces)), [len(piece.days) for piece in pieces.values()])
    bars["code"] = pd.Categorical.from_codes(stock, list(pieces))
    kinds = pd.DataFrame([piece.kind for piece in pieces.values()], list(pieces), ["adjusted", "dividends"])

    notes = list(universe.about.notes)
    unsure = [
        code for code, piece in pieces.items() if in_china(code) and np.isnan(piece.bars[:, IS_ST]).any()
    ]
    if unsure:
        notes.append(f"ST status unknown for {len(unsure)} of {len(pieces)} stocks.")
    if idle := [code for code in found if code not in pieces]:
        notes.append(f"{listing(idle)} did not trade in these days.")
    about = replace(
        universe.about,
        source=listing(list(dict.fromkeys(name for piece in pieces.values() for name in piece.sources)), 3),
        start=str(window.first) if window.given else None,
        end=str(window.last),
        notes=tuple(notes),
        missing=tuple(missing),
    )
    spells = universe.members[["code", "entered", "left"]]
    always = spells["code"][spells["entered"].isna() & spells["left"].isna()]
    index = _index(cache, window) if any(code.endswith(".SZ") for code in pieces) else None
    return Market.from_bars(bars, kinds.join(stocks), spells[~spells["code"].isin(always)], index, about)


def _index(cache: Cache, window: _Window) -> pd.Series | None:
    if not (piece := cache.history(SHENZHEN_100).covering(window.first, window.last)):
        return None
    piece = piece.within(*window.with_history)
    days = pd.DatetimeIndex(piece.days, name="date").as_unit("ns")
    return pd.Series(piece.bars[:, CLOSE], days, name=SHENZHEN_100) if len(days) else None
