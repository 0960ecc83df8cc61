"""The days of a run, from the dates given, the universe's own and what the cache holds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from quantbandit._progress import log
from quantbandit.data.calendar import ONE_DAY, day_of, final_day, in_china
from quantbandit.data.market import About, Day
from quantbandit.data.pieces import Span
from quantbandit.data.universes import DATES, Universe
from quantbandit.errors import QuantbanditError

Dates = tuple[np.datetime64 | None, np.datetime64 | None]

_HISTORY = 400 * ONE_DAY  # before the start, for the warm-up
_DEFAULT_LENGTH = 1826 * ONE_DAY  # five years


@dataclass(frozen=True)
class Window:
    """A run's days. If no start was `given`, the warm-up comes out of them."""

    first: np.datetime64
    last: np.datetime64
    given: bool

    @property
    def with_history(self) -> Span:
        """The days to load."""
        return self.first - _HISTORY * int(self.given), self.last

    def __str__(self) -> str:
        return f"from {self.first} to {self.last}"


def given_dates(start: Day | None, end: Day | None, about: About) -> Dates:
    """The days given, else the universe's own if they suit the other end."""
    first, last = (day_of(start, "start") if start else None), (day_of(end, "end") if end else None)
    if first is not None and last is not None and last < first:
        raise QuantbanditError(f"The end, {last}, is before the start, {first}.")
    if first is None and about.start and (last is None or last >= day_of(about.start)):
        first = day_of(about.start)
    if last is None and about.end and (first is None or first <= day_of(about.end)):
        last = day_of(about.end)
    return first, last


def close_window(dates: Dates, cached: dict[str, list[Span]], universe: Universe | None = None) -> Window:
    """Close an open end where the cache stops for some member; with nothing cached, take five years."""
    final = final_day(all(map(in_china, cached)))
    first, last = dates
    if first is not None and first > final:
        raise QuantbanditError(f"There are no prices from {first} yet: the last closed day is {final}.")
    lives = {} if universe is None else _lives(universe.members)
    if last is None:
        ends = {code: max(span[1] for span in spans) for code, spans in cached.items() if spans}
        ends = {code: day for code, day in ends.items() if first is None or day >= first}
        # Prices that stop where their stock left do not stop the run.
        binding = [day for code, day in ends.items() if not (code in lives and day >= lives[code][1])]
        last = min(binding, default=max(ends.values(), default=final))
        if last < max(ends.values(), default=last):
            log.info(f"The run ends on {last}, where the cache ends for a member. --end sets another day.")
    last, given = min(last, final), first is not None
    if first is None:
        starts = {code: min(span[0] for span in spans) for code, spans in cached.items() if spans}
        starts = {code: day for code, day in starts.items() if day <= last}
        binding = [day for code, day in starts.items() if not (code in lives and day <= lives[code][0])]
        first = max(binding, default=min(starts.values(), default=last - _DEFAULT_LENGTH))
        if first > min(starts.values(), default=first):
            log.info(
                f"Prices begin on {first}, where the cache begins for a member. --start sets another day."
            )
    return Window(first, last, given)


def needed_days(members: pd.DataFrame, window: Window) -> dict[str, Span]:
    """For each stock that is a member at some time in `window`, its first and last such day."""
    needs: dict[str, Span] = {}
    for code, first, last in _stays(members):
        first, last = np.fmax(first, window.first), np.fmin(last, window.last)
        if first <= last:
            earlier = needs.get(code, (first, last))
            needs[code] = min(first, earlier[0]), max(last, earlier[1])
    return needs


def _lives(members: pd.DataFrame) -> dict[str, Span]:
    """Each stock's first and last day as a member; NaT where that is open."""
    lives: dict[str, Span] = {}
    for code, first, last in _stays(members):
        earlier = lives.get(code, (first, last))
        lives[code] = np.minimum(first, earlier[0]), np.maximum(last, earlier[1])
    return lives


def _stays(members: pd.DataFrame) -> list[tuple[str, np.datetime64, np.datetime64]]:
    listed, entered, left, delisted = (members[name].to_numpy().astype("M8[D]") for name in DATES)
    firsts, lasts = np.fmax(listed, entered), np.fmin(left, delisted - ONE_DAY)
    return list(zip(members["code"], firsts, lasts, strict=True))
