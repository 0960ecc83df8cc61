"""Asking the sources for what the cache lacks, and for nothing else."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from quantbandit._progress import log, report_progress
from quantbandit.data import calendar
from quantbandit.data.cache import Cache
from quantbandit.data.calendar import ONE_DAY, final_day, in_china
from quantbandit.data.pieces import PRE_CLOSE, History, Piece, Span
from quantbandit.data.sources import SOURCES
from quantbandit.data.sources.base import Refused, ServiceError, Source, Unreachable
from quantbandit.data.universes import SHENZHEN_100, is_index
from quantbandit.errors import QuantbanditError

_EARLIEST = np.datetime64("1990-12-01")
_LOADING = np.timedelta64(4, "h")
_FAILURES_IN_A_ROW = 2  # after which a service is taken to be down


def source_for(code: str, named: str | None) -> type[Source]:
    """The source that was named, or else the first that suits `code`."""
    return SOURCES[named] if named else next(source for source in SOURCES.values() if source.suits(code))


def download(
    cache: Cache, wanted: dict[str, Span], named: str | None, cached: Iterable[History] = ()
) -> tuple[set[str], dict[str, str]]:
    """Fill the cache over each code's span, saving as it goes.

    `cached` are other stocks' histories, which show the days that a source is known to have.
    Returns the codes for which the source gave all it has, and why it did not for the others.
    """
    by_source: dict[type[Source], dict[str, Span]] = defaultdict(dict)
    for code, span in wanted.items():
        by_source[source_for(code, named)][code] = span
    chinese = [piece for history in cached if in_china(history.code) for piece in history.pieces]
    failures: dict[str, str] = {}
    for source, spans in by_source.items():
        newest = max(
            [_EARLIEST, *(day for each in chinese if source.name in each.sources for day in each.days[-1:])]
        )
        try:
            failures |= _Download(cache, source(), newest).run(spans)
        except Refused as error:
            failures |= dict.fromkeys(spans, str(error))
    return wanted.keys() - failures.keys(), failures


class _Download:
    def __init__(self, cache: Cache, source: Source, newest: np.datetime64) -> None:
        self.cache, self.source = cache, source
        self.failures: dict[str, str] = {}
        self.stopped = ""  # why no more is asked
        self.newest = newest  # the last day of which the source has given a Chinese bar

    def run(self, wanted: dict[str, Span]) -> dict[str, str]:
        for plan in (self._gaps, self._second_try):
            self._ask({code: span for code, span in wanted.items() if code not in self.failures}, plan)
        failures = dict(self.failures)
        shenzhen = [span for code, span in wanted.items() if code.endswith(".SZ") and code not in failures]
        if self.source.has_index and shenzhen and not self.stopped and SHENZHEN_100 not in wanted:
            firsts, lasts = zip(*shenzhen, strict=True)
            self._ask({SHENZHEN_100: (min(firsts), max(lasts))}, self._gaps)
            if SHENZHEN_100 in self.failures:
                log.info(f"Going on without the Shenzhen 100 index. {self.failures[SHENZHEN_100]}")
        return failures

    def _kind(self, code: str) -> tuple[bool, bool]:
        return self.source.adjusted, self.source.adjusted or not is_index(code)

    def _gaps(self, history: History, span: Span) -> list[Span]:
        """What pieces of this source's kind lack, reaching to the cached bars that will link the two."""
        pieces = [piece for piece in history.pieces if piece.kind == self._kind(history.code)]
        asks = []
        for first, last in history.gaps(*span, pieces):
            for piece in (piece for piece in pieces if len(piece.days)):
                if piece.last + ONE_DAY == first and piece.adjusted:
                    first = piece.days[-1]
                if piece.first - ONE_DAY == last and (piece.adjusted or np.isnan(piece.bars[0, PRE_CLOSE])):
                    last = piece.days[0]
            asks.append((first, last))
        return asks

    def _second_try(self, history: History, span: Span) -> list[Span]:
        """All time for a code with no bars, which may be suspended; the whole span if pieces did not join."""
        alike = [piece for piece in history.pieces if piece.kind == self._kind(history.code)]
        meeting = [piece for piece in alike if piece.first <= span[1] and piece.last >= span[0]]
        if not meeting:
            return [(min(_EARLIEST, span[0]), final_day(in_china(history.code)))]
        return [span] if len(meeting) > 1 and history.gaps(*span, meeting[-1:]) else []

    def _ask(self, wanted: dict[str, Span], plan: Callable[[History, Span], list[Span]]) -> None:
        groups: dict[Span, list[str]] = defaultdict(list)
        for code, span in wanted.items():
            for gap in plan(self.cache.history(code), span):
                groups[gap].append(code)
        queue: deque[tuple[list[str], Span]] = deque()
        for span, codes in groups.items():
            size = self.source.batch_size(*span)
            queue.extend((codes[at : at + size], span) for at in range(0, len(codes), size))
        total, done, in_a_row = sum(map(len, groups.values())), 0, 0
        progress = partial(report_progress, f"Downloading from {self.source.name}", total=total)
        while queue:
            progress(done=done)
            codes, span = queue.popleft()
            try:
                if self.stopped:
                    raise Refused(self.stopped)
                histories = self._fetch(codes, span)
            except QuantbanditError as error:
                hopeless = isinstance(error, Refused | Unreachable)
                if len(codes) > 1 and not hopeless:  # find the code at fault
                    queue.extendleft(([code], span) for code in reversed(codes))
                    continue
                self.failures |= dict.fromkeys(codes, str(error))
                in_a_row += isinstance(error, ServiceError)
                if hopeless or in_a_row >= _FAILURES_IN_A_ROW:
                    self.stopped = str(error)
            else:
                self.cache.add(histories)
                in_a_row = 0
            done += len(codes)
        if total:
            progress(done=total)

    def _fetch(self, codes: list[str], span: Span) -> list[History]:
        found = {history.code: history for history in self.source.fetch(codes, *span)}
        histories = [found.get(code) or self._silence(code, span) for code in codes]
        for history in found.values():
            if in_china(history.code):
                self.newest = max(self.newest, history.pieces[0].days[-1])
        # The latest day's bar may only be late. Its absence is final once other stocks have theirs
        # and the service has had some hours to load them all.
        loaded = min(self.newest, final_day(True, calendar.clock() - _LOADING))
        for history in histories:
            china = in_china(history.code)
            settled = max(final_day(china) - ONE_DAY, loaded if china else _EARLIEST)
            pieces = [piece.within(piece.first, max([settled, *piece.days[-1:]])) for piece in history.pieces]
            history.pieces = [piece for piece in pieces if piece.first <= piece.last]
        return histories

    def _silence(self, code: str, span: Span) -> History:
        """What an answer with no bars means: a suspension if it borders on cached prices, else nothing."""
        cached, empty = self.cache.history(code), Piece(*span, (self.source.name,), *self._kind(code))
        alike = [piece for piece in cached.pieces if piece.kind == empty.kind]
        if any(len(piece.within(*span).days) for piece in alike):
            raise QuantbanditError(
                f"{self.source.name} has no prices of {code}, not even those in the cache."
            )
        return History(code, [empty] if any(cached.meet(piece, empty) for piece in alike) else [])
