"""Telling a table's rows from the notes, totals and repeated headers among them."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from quantbandit.data.codes import find_code
from quantbandit.data.files.columns import heading
from quantbandit.data.files.dates import NO_DAY, not_a_date, read_days
from quantbandit.data.files.layout import Layout
from quantbandit.data.files.numbers import is_number
from quantbandit.data.files.sheet import Cells, Sheet, as_text, distinct

SUMMARY = re.compile(
    r"(?i)((grand |sub)?totals?|sum|average|mean|count|rows|m(in|ax)(imum)?|[合总小]计|平均值?)\W*"
)


@dataclass(frozen=True)
class Rows:
    """Some rows of a sheet, by their numbers."""

    sheet: Sheet
    numbers: np.ndarray

    def cells(self, column: int) -> Cells:
        """One column of these rows."""
        cells, rows, labels = self.sheet.columns[column], self.numbers, self.sheet.labels
        unbroken = len(rows) and rows[-1] - rows[0] == len(rows) - 1
        return cells.slice(rows[0] - labels, len(rows)) if unbroken else cells.take(rows - labels)

    def where(self, row: int) -> str:
        """The place of one of these rows."""
        return self.sheet.origin.at(self.numbers[row])

    def texts(self) -> list[tuple[str, ...]]:
        """These rows as text."""
        columns = (map(as_text, self.cells(i).to_pylist()) for i in range(len(self.sheet.columns)))
        return list(zip(*columns, strict=True))


def rows_below(sheet: Sheet, header: int, start: int, short: bool = False) -> Rows:
    """The rows from `start` on, which must line up with the header, though they may stop `short` of it."""
    rows = Rows(sheet, np.arange(start, len(sheet.columns[0]) + sheet.labels, dtype=np.int32))
    named = max(map(_filled, sheet.head[header:start]))

    def check(row: int, cells: list[str], extra: bool) -> None:
        if (
            row >= start
            and (extra or (len(cells) < named and not short))
            and _starts_like_data(cells, sheet, start)
        ):
            raise sheet.refuse(
                row,
                f"there are {len(cells)} cells where the header has {named}, in {' '.join(cells)!r:.100}. "
                "The row is cut short, or a value has a separator in it and needs quotes.",
            )

    for row, cells in sheet.ragged.items():
        check(row, cells, _filled(cells) > named)
    for row, cells in enumerate(sheet.head):
        check(row, cells, _filled(cells) > max(map(len, sheet.head[header:start])))
    return rows


def _filled(cells: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def _starts_like_data(cells: list[str], sheet: Sheet, start: int) -> bool:
    first = cells[0].strip() if cells else ""
    above = [row[0] for row in sheet.head[start:] if len(row) == len(sheet.columns)]
    if not any(cell.strip() for cell in cells) or SUMMARY.fullmatch(first):
        return False
    like_above = bool(first) and len(above) > 1 and above[0].startswith(first)
    return (
        like_above
        or bool(re.fullmatch(r"[\d\W]*\d\W*", first))
        or sum(map(is_number, cells)) > 1
        or (" " not in first and bool(find_code(first)))
    )


def dated_rows(sheet: Sheet, layout: Layout, dayfirst: bool | None) -> tuple[Rows, np.ndarray, bool]:
    """The rows that have a date, their days, and whether any day comes with several times."""
    rows = rows_below(sheet, layout.header, layout.start)
    position, texts = distinct(rows.cells(layout.date))
    days = read_days(texts, lambda text: rows.where(int((position == text).argmax())), dayfirst)
    known = days[days != NO_DAY]
    timed = len(known) > 0 and len(texts[0]) > 10 and len(np.unique(known)) < len(known)
    days = days[position]
    if len(known) < len(texts):
        _check_undated(Rows(sheet, rows.numbers[days == NO_DAY]), layout)
        rows, days = Rows(sheet, rows.numbers[days != NO_DAY]), days[days != NO_DAY]
    return rows, days, timed


def _check_undated(rows: Rows, layout: Layout) -> None:
    """Refuse a row without a date unless it plainly holds no prices."""
    sheet = rows.sheet
    headers = {tuple(row[: _filled(row)]) for row in sheet.head[: layout.start]}
    values = [
        i for fields in layout.stocks.values() for name, i in fields.items() if name not in ("code", "name")
    ]
    seen = set()
    for number, row in zip(rows.numbers, rows.texts(), strict=True):
        if row in seen:
            continue
        seen.add(row)
        cells = [cell.lstrip("\ufeff").strip('"') for cell in row[: _filled(list(row))]]
        if tuple(cells) in headers or any(map(SUMMARY.fullmatch, (row[0], row[layout.date]))):
            continue
        if any(heading(cell).field == "date" for cell in cells) and len(cells) > 2 - (len(row) == 2):
            raise sheet.refuse(number, "another header starts here. Save each table in a file of its own.")
        if any(is_number(row[column]) for column in values):
            raise sheet.refuse(number, not_a_date(row[layout.date]))
