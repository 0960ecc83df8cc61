"""Filling the cache from users' files."""

from __future__ import annotations

import os
from pathlib import Path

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
    histories: list[History] = []
    for done, source in enumerate(sources, 1):
        name = "a DataFrame" if isinstance(source, pd.DataFrame) else Path(source).resolve().name
        histories += split_market(read_prices(source, adjusted=adjusted, dayfirst=dayfirst), name)
        report_progress("Reading", done, len(sources))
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
