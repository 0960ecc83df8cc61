"""`read_prices`: the one pipeline from any source to a market."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from quantbandit._progress import log, report_progress
from quantbandit.data.codes import find_code
from quantbandit.data.files.adjust import to_market
from quantbandit.data.files.bars import Bars, read_bars
from quantbandit.data.files.checks import check_daily, check_rows
from quantbandit.data.files.columns import PRICES, QUANTITIES
from quantbandit.data.files.layout import Layout, NoTable, fields_in, find_layout, has_prices
from quantbandit.data.files.merge import merge
from quantbandit.data.files.sheet import POOL, Sheet
from quantbandit.data.files.size import Budget, check_grid
from quantbandit.data.files.sources import Input, Source, find_inputs, open_sheets
from quantbandit.data.files.turnover import convert_units
from quantbandit.data.market import About, Market
from quantbandit.errors import QuantbanditError

_MOST_NOTES = 3


def read_prices(source: Source, *, adjusted: bool | None = None, dayfirst: bool | None = None) -> Market:
    """The market in a file, several, a folder or a DataFrame of daily prices, long or wide.

    Only dates and closes are needed. `adjusted` says whether the prices are adjusted for splits and
    dividends; by default they are raw unless a header or the turnover shows otherwise. `dayfirst` says how
    to read dates like 01/02/2024 where the column does not show it. Whatever is ambiguous is an error.
    """
    name, inputs = find_inputs(source)
    budget = Budget()
    parts: list[Bars] = []
    for done, given in enumerate(inputs, 1):
        parts += _read(given, budget, dayfirst)
        if len(inputs) > 1:
            report_progress("Reading prices", done, len(inputs))
    POOL.release_unused()  # the text of the cells, before the market needs as much again
    if not parts:
        raise QuantbanditError(f"{name} has no file with a date and a close column.")
    label = parts[0].origins[0].label if len(parts) == 1 else name
    bars = merge(parts)
    _settle_days(bars, label)
    check_daily(bars, label)
    for note in bars.notes:
        log.info("%s", note)
    more = len(bars.notes) - _MOST_NOTES
    notes = (*bars.notes[:_MOST_NOTES], *([f"The files have {more:,} more such gaps."] if more > 0 else []))
    return to_market(bars, adjusted, About(name=name, source=name, notes=notes))


def _read(given: Input, budget: Budget, dayfirst: bool | None) -> Iterator[Bars]:
    for sheet, layout in _tables(given, open_sheets(given, budget)):
        bars = read_bars(sheet, layout, dayfirst)
        check_rows(bars)
        convert_units(bars, sheet.head[layout.header])
        yield bars


def _tables(given: Input, sheets: list[Sheet]) -> Iterator[tuple[Sheet, Layout]]:
    """The sheets that hold prices. One is passed over only if nothing suggests that it should hold any."""
    tables, faults = [], []
    for sheet in sheets:
        try:
            tables.append((sheet, find_layout(sheet)))
        except NoTable as fault:
            if _should_hold_prices(sheet):
                raise
            faults.append(fault)
    if not tables and not (sheets and _is_aside(given, sheets[0])):
        raise faults[0] if faults else QuantbanditError(f"{given.label} has no visible sheet.")
    for skipped in faults:
        log.info("Skipped: %s", skipped)
    for sheet, layout in tables:
        names = sheet.origin.names  # a workbook's only table is named after the file, not the sheet
        yield (
            replace(sheet, origin=replace(sheet.origin, names=names[::-1])) if len(tables) == 1 else sheet,
            layout,
        )


def _should_hold_prices(sheet: Sheet) -> bool:
    """Whether a sheet names price columns, or has dates and numbers without being a list of stocks."""
    fields = set().union(*map(fields_in, (row for row in sheet.head[:10] if len(fields_in(row)) > 1)))
    if fields & {*PRICES, *QUANTITIES}:
        return True
    return sum(map(has_prices, sheet.head)) > 1 and not ("code" in fields and "date" not in fields)


def _is_aside(given: Input, sheet: Sheet) -> bool:
    """Whether a folder's file without prices is a note or a list of stocks, and not a failed export."""
    if not given.found or find_code(sheet.origin.names[-1]):
        return False
    return given.label.lower().endswith(".txt") or any("code" in fields_in(row) for row in sheet.head[:5])


def _settle_days(bars: Bars, label: str) -> None:
    """Drop the weekends of a table that merely lists them, and check what is left."""
    traded = ~np.isnan(bars["close"])
    if not traded.any():
        raise QuantbanditError(
            f"{label} has no day with trading: every row has a volume of 0 or no prices. "
            "If the volume is not known, delete its column."
        )
    if not traded.all():
        silent = [bars.codes[i] for i in np.flatnonzero(bars.per_code(traded) == 0)]
        if silent:
            bars.notes.insert(
                0, f"{len(silent):,} codes have no prices in {label}: {', '.join(silent[:10])}."
            )
        weekend = (bars["day"] + 3) % 7 > 4
        if weekend.any() and not (weekend & traded).any() and bars.per_code(~weekend).all():
            bars.keep(~weekend)
    days = np.count_nonzero(np.bincount(bars["day"] - bars["day"].min()))
    check_grid(label, int(days), len(bars.codes), len(bars))
