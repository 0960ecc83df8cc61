"""Finding the table in a sheet: its header, and which column holds what for which stock."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from quantbandit.data.codes import find_code, normalise_code
from quantbandit.data.files.columns import PRICES, QUANTITIES, heading, is_unnamed
from quantbandit.data.files.dates import is_date
from quantbandit.data.files.numbers import CURRENCY, is_blank, is_number
from quantbandit.data.files.sheet import Sheet, distinct
from quantbandit.errors import QuantbanditError

Row = list[str]
Fields = dict[str, int]  # the column of each field

_CLOSES = {"close", "adj_close"}
_VALUES = {*PRICES, *QUANTITIES, "pre_close", "factor", "is_st"}
_TICKER = re.compile(rf"(?!(?i:{CURRENCY})$)[A-Z\d^][A-Z\d.^=-]*")
_HEADER_ROWS = 3  # how far the other rows of a header may be from its main one


class NoTable(QuantbanditError):
    """A sheet has no table of prices."""


@dataclass(frozen=True)
class Layout:
    """Where things are in a sheet. `stocks` has the key None if the header names no stock."""

    header: int
    start: int  # the first row below the header
    date: int
    stocks: dict[str | None, Fields]


def find_layout(sheet: Sheet) -> Layout:
    """The layout of a long table, a wide one, or one with a row of fields and a row of stocks."""
    header = _find_header(sheet)
    start = header + 1
    while start < min(len(sheet.head), header + 1 + _HEADER_ROWS) and _continues_header(sheet.head[start]):
        start += 1
    width = len(sheet.columns)
    order = [header, *range(header + 1, start), *range(header - 1, max(header - _HEADER_ROWS, 0) - 1, -1)]
    stack = [(sheet.head[row] + [""] * width)[:width] for row in order]
    date = _date_column(sheet, stack[: start - header], start)
    labelled = [row for row in stack if any(heading(cell).field == "code" for cell in (row[0], row[date]))]
    for row in stack:
        row[date] = ""
    # A row of fields above or below the header counts only if the header has none of its own.
    rivals = stack[:1] if _names_fields(stack[0]) else stack
    names = next((row for row in rivals if _CLOSES & fields_in(row) and _names_fields(row)), None)
    others = [row for row in stack if row is not names and any(row)]
    others.sort(
        key=lambda row: (row.count(""), row not in labelled, not all(map(find_code, filter(None, row))))
    )
    if names is None:
        if not others or _names_fields(others[0]):
            raise _lacks(sheet, "close", sheet.head[header])
        for column, cell in enumerate(others[0]):
            if column > date and not cell and any(map(is_number, _sample(sheet, column, start))):
                raise sheet.refuse(header, f"column {column + 1} has prices but no code above them.")
        cells = {i: cell for i, cell in enumerate(others[0]) if not _is_remarks(sheet, i, cell, start)}
        return Layout(header, start, date, _wide(sheet, header, cells))
    if "code" not in fields_in(names) and (stocks := _stacked(sheet, header, names, others)):
        return Layout(header, start, date, stocks)
    fields = pick_columns(sheet, header, dict(enumerate(names)))
    for column in (i for i, cell in enumerate(names) if is_unnamed(cell) and i != date):
        texts = [] if "code" in fields else _sample(sheet, column, start)
        if texts and all(find_code(text) and not text.isdigit() for text in texts):  # digits may count rows
            fields["code"] = column
    over_close = [row[fields.get("close", fields.get("adj_close", 0))] for row in stack[: start - header]]
    ticker = next((cell for cell in over_close if _TICKER.fullmatch(cell) and not heading(cell).field), None)
    return Layout(header, start, date, {ticker and normalise_code(ticker): fields})


def fields_in(row: Row) -> set[str]:
    """The fields that a row names."""
    return {heading(cell).field for cell in row} - {""}


def pick_columns(sheet: Sheet, header: int, cells: dict[int, str]) -> Fields:
    """The column of each field that header `cells` name, by the best of its spellings."""
    fields: Fields = {}
    for column in sorted(cells, key=lambda column: heading(cells[column]).rank):
        field = heading(cells[column]).field
        if field not in ("", "other") and cells[fields.setdefault(field, column)] == cells[column]:
            twin = fields[field]
            if twin != column and not sheet.columns[twin].equals(sheet.columns[column]):
                raise sheet.refuse(header, f"two columns are named {cells[column]!r}. Delete or rename one.")
    return fields


def has_prices(row: Row) -> bool:
    """Whether a row has a date and, beside it, a number."""
    return any(map(is_date, row)) and any(is_number(cell) and not is_date(cell) for cell in row)


def _find_header(sheet: Sheet) -> int:
    """The row above the prices that names the most fields."""
    scores: dict[int, tuple[bool, int, int]] = {}
    for number, row in enumerate(sheet.head):
        if scores and has_prices(row):
            break
        fields, filled = fields_in(row), sum(map(bool, row))
        corner = bool(row) and (is_unnamed(row[0]) or heading(row[0]).field == "code") and any(row[1:])
        if (corner or fields & {"date", *_CLOSES}) and not any(map(is_date, row)):
            scores[number] = ("date" in fields and bool(fields & _CLOSES), len(fields) * (filled > 1), filled)
    if not scores:
        first = next((row for row in sheet.head if any(row)), [])
        raise NoTable(
            f"{sheet.origin.label} has no header that names a date and a close column. It starts "
            f"{', '.join(first)!r:.100}. Put a row such as date,code,close above the prices."
        )
    return max(scores, key=scores.__getitem__)


def _continues_header(row: Row) -> bool:
    """Whether a row below the header has stocks, units or names in another language, rather than prices."""
    if any(map(is_date, row)):
        return False
    return not any(map(is_number, row)) or heading(row[0]).field == "code" or all(map(find_code, row[1:]))


def _sample(sheet: Sheet, column: int, start: int) -> list[str]:
    return list(filter(None, distinct(sheet.columns[column].slice(start - sheet.labels, 5))[1]))


def _date_column(sheet: Sheet, stack: list[Row], start: int) -> int:
    """The column named as the date, or else one without a name that holds dates."""
    named = [
        (heading(cell).rank, i)
        for row in stack
        for i, cell in enumerate(row)
        if heading(cell).field == "date" and cell not in ("DAY", "DT")  # which are tickers
    ]
    if named:
        return min(named)[1]
    for column, cell in enumerate(stack[0]):
        likely = column == 0 or is_unnamed(cell) or heading(cell).field == "date"
        if likely and any(map(is_date, _sample(sheet, column, start))):
            return column
    raise _lacks(sheet, "date", stack[0])


def _lacks(sheet: Sheet, field: str, row: Row) -> NoTable:
    return NoTable(
        f"{sheet.origin.label} has no {field} column among {', '.join(filter(None, row))!r:.200}. "
        f"Name one {field!r}."
    )


def _names_fields(row: Row) -> bool:
    """Whether a row names fields, other than a few that are tickers like the rest, as LOW and OPEN are."""
    cells = [cell for cell in row if not is_unnamed(cell)]
    known = [cell for cell in cells if heading(cell).field]
    tickers = 2 * len(known) <= len(cells) and all(map(_TICKER.fullmatch, cells))
    return any(len(cell) > 4 or not tickers for cell in known)


def _stacked(sheet: Sheet, header: int, names: Row, others: list[Row]) -> dict[str | None, Fields] | None:
    """The stocks of a header with a row of fields and a row of stocks, which may have merged cells."""

    def spread(row: Row) -> Row:
        cells: Iterator[str] = accumulate(row, lambda left, cell: cell or left)
        return list(cells)

    for tickers in others:
        pairs = enumerate(zip(spread(tickers), spread(names), strict=True))
        cells = {i: pair for i, pair in pairs if pair[0] and (tickers[i] or names[i])}
        for close in _CLOSES:
            if len({ticker for ticker, name in cells.values() if heading(name).field == close}) > 1:
                return _by_stock(sheet, header, cells)
    return None


def _is_remarks(sheet: Sheet, column: int, name: str, start: int) -> bool:
    """Whether a column of a wide table is no stock's: it has no name, or holds words and no number."""
    if is_unnamed(name) or _TICKER.fullmatch(name):
        return is_unnamed(name)
    texts = distinct(sheet.columns[column].slice(start - sheet.labels))[1]
    return not any(map(is_number, texts)) and any(not is_blank(text) and text[0] != "#" for text in texts)


def _wide(sheet: Sheet, header: int, cells: dict[int, str]) -> dict[str | None, Fields]:
    """The stocks of a header such as `AAPL,MSFT`, whose columns are closes, or `AAPL.Open,AAPL.Close`."""
    if not cells:
        raise _lacks(sheet, "close", sheet.head[header])
    split = {i: pair for i, cell in cells.items() if (pair := _split_name(cell))}
    joined = 2 * len(split) > len(cells)
    return _by_stock(sheet, header, split if joined else {i: (cell, "close") for i, cell in cells.items()})


def _split_name(cell: str) -> tuple[str, str] | None:
    """The stock and the field in a name such as `Close_AAPL`."""
    text = cell.strip("(')")
    halves = [(text[: gap.start()], text[gap.end() :]) for gap in re.finditer(r"[._ ,:'(]+", text)]
    for ticker, name in [*halves, *(half[::-1] for half in reversed(halves))]:
        if heading(name).field.removeprefix("adj_") in _VALUES:
            return ticker, name
    return None


def _by_stock(sheet: Sheet, header: int, cells: dict[int, tuple[str, str]]) -> dict[str | None, Fields]:
    named: dict[str, dict[int, str]] = {}
    for column, (ticker, name) in cells.items():
        named.setdefault(find_code(ticker) or normalise_code(ticker), {})[column] = name
    stocks: dict[str | None, Fields] = {}
    for code, names in named.items():
        if len(set(names.values())) < len(names):
            raise sheet.refuse(header, f"{code} heads two columns of the same kind. Delete one.")
        stocks[code] = pick_columns(sheet, header, names)
        if not _CLOSES & set(stocks[code]):
            raise sheet.refuse(header, f"{code} has no close column.")
    return stocks
