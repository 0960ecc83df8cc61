"""Filling the cache from users' files."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd

from quantbandit._progress import log, report_progress
from quantbandit.data.cache import Cache
from quantbandit.data.calendar import final_day, in_china
from quantbandit.data.files import read_prices
from quantbandit.data.pieces import History, split_market
from quantbandit.data.universes import listing
from quantbandit.errors import QuantbanditError


def import_prices(
    *sources: str | os.PathLike[str] | pd.DataFrame,
    adjusted: bool | None = None,
    dayfirst: bool | None = None,
    replace: bool = False,
) -> list[str]:
    """Put files, folders or frames into the cache, and return their codes.

    Each source covers its whole span of dates for each code in it. Prices that disagree with cached
    ones are kept beside them, or with `replace` take their place. If a source is refused, none is imported.
    """
    read = partial(_read, adjusted=adjusted, dayfirst=dayfirst)
    parts = []
    for source in sources:
        parts.append(read([source]))
        report_progress("Reading", len(parts), len(sources))
    histories = [history for part in parts for history in part.values()]
    if seams := _unjoined(histories):
        # Read together, raw files can be linked by what a market no longer has: their factors.
        with suppress(QuantbanditError):
            linked = read(
                [source for source, part in zip(sources, parts, strict=True) if seams & part.keys()]
            )
            histories = [_relinked(one, linked[one.code]) if one.code in seams else one for one in histories]
    histories = _closed_days(histories)
    if not histories:
        raise QuantbanditError("There are no prices of a closed day to import.")
    if apart := Cache().add(histories, overrule=replace):
        log.warning(
            f"The new prices of {listing(apart)} were not joined to the cached ones: they are of another "
            "kind, disagree with them, or share no day that links the two. Both are kept, and a run takes "
            "the fullest that covers it, the newer of equals. --replace lets new prices overrule old ones "
            "of their kind; `quantbandit data status CODE` shows the pieces."
        )
    return sorted({history.code for history in histories})


def _read(sources: list[Any], adjusted: bool | None, dayfirst: bool | None) -> dict[str, History]:
    market = read_prices(sources, adjusted=adjusted, dayfirst=dayfirst)
    return {history.code: history for history in split_market(market, market.about.source)}


def _unjoined(histories: list[History]) -> set[str]:
    """The codes whose raw pieces leave no trading day out between them, and yet do not join."""
    merged: dict[str, History] = {}
    for history in histories:
        merged.setdefault(history.code, History(history.code)).add(history.pieces[0])
    return {
        code
        for code, history in merged.items()
        if len(history.pieces) > 1
        and not any(piece.adjusted for piece in history.pieces)
        and not history.gaps(min(history.spans)[0], max(history.spans)[0], history.pieces)
    }


def _relinked(history: History, linked: History) -> History:
    return History(history.code, [linked.pieces[0].within(*history.spans[0])], history.facts)


def _closed_days(histories: list[History]) -> list[History]:
    """`histories` without the days that have not closed, and without those that then have no day."""
    final = {china: final_day(china) for china in (True, False)}
    early = set()
    for history in histories:
        piece, last = history.pieces[0], final[in_china(history.code)]
        if piece.last > last:
            early.add(last)
            history.pieces = [piece.within(piece.first, last)]
    if early:
        log.warning(f"Rows after {min(early)} were left out, because their prices are not final yet.")
    return [history for history in histories if history.pieces[0].first <= history.pieces[0].last]
