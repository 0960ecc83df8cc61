"""Lists of stocks, read with the same decoding, column names and dates as prices."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

import pandas as pd

from quantbandit.data.codes import normalise_code
from quantbandit.data.files.dates import parse_dates
from quantbandit.data.files.layout import fields_in, pick_columns
from quantbandit.data.files.rows import SUMMARY, rows_below
from quantbandit.data.files.sheet import Sheet
from quantbandit.data.files.size import Budget
from quantbandit.data.files.sources import find_inputs, open_sheets
from quantbandit.errors import QuantbanditError

_DATES = ("date", "listed", "entered", "left", "delisted")
_REMARK = re.compile(r"#|```|sep=|.*(：|:\s|来源)")


def read_table(
    path: str | os.PathLike[str], wanted: Iterable[str], *, dayfirst: bool | None = None
) -> pd.DataFrame:
    """Those of the `wanted` columns that a file has, under our names, indexed by line number.

    The first of `wanted` is required; a file with no header is taken to list it alone. `code` comes
    normalised, `name` as text, and `listed`, `entered`, `left` and `delisted` as days, NaT where blank.
    """
    key, *others = wanted
    label, inputs = find_inputs(path)
    if inputs[0].found:
        raise QuantbanditError(f"{label} is a folder, not a file.")
    sheets = open_sheets(inputs[0], Budget())
    headers = [
        (len(fields), -place, -number)
        for place, sheet in enumerate(sheets)
        for number, fields in enumerate(map(fields_in, sheet.head))
        if key in fields
    ]
    if headers:
        _, place, number = max(headers)
        table = _with_header(sheets[-place], -number, [key, *others])
    else:
        table = _without_header(sheets[0], key) if sheets else pd.DataFrame()
    if table.empty:
        raise QuantbanditError(f"{label} lists no {key}s.")
    if "code" in table:
        table["code"] = table["code"].map(normalise_code)
    dates = table.columns.intersection(_DATES)
    if len(dates):  # together, as one column may show the order of day and month for all
        try:
            days = parse_dates(pd.concat([table[name] for name in dates]), dayfirst=dayfirst)
        except QuantbanditError as error:
            raise QuantbanditError(
                f"{label}, {sheets[0].origin.unit}{str(error).removeprefix('Row')}"
            ) from None
        table[dates] = days.to_numpy().reshape(len(dates), -1).T
    return table


def _with_header(sheet: Sheet, header: int, wanted: list[str]) -> pd.DataFrame:
    fields = pick_columns(sheet, header, dict(enumerate(sheet.head[header][: len(sheet.columns)])))
    names = [name for name in wanted if name in fields]
    rows, records = rows_below(sheet, header, header + 1, short=True), {}
    for number, row in zip(rows.numbers, rows.texts(), strict=True):
        record = [row[fields[name]] for name in names]
        if not any(record) or _is_remark(row[0]) or wanted[0] in fields_in(record[:1]):
            continue
        if not record[0]:
            raise sheet.refuse(number, f"the {wanted[0]} is blank.")
        records[number + sheet.origin.first] = record
    return pd.DataFrame(list(records.values()), list(records), names)


def _without_header(sheet: Sheet, key: str) -> pd.DataFrame:
    """Cells in one column or one row."""
    columns = (cells.to_pylist() for cells in sheet.columns)
    rows = {i: sheet.ragged.get(i, row) for i, row in enumerate(zip(*columns, strict=True))}
    rows = {
        i: cells
        for i, row in rows.items()
        if (cells := [text for cell in row if (text := str(cell).strip())])
    }
    rows = {i: row for i, row in rows.items() if not _is_remark(" ".join(row))}
    for number in (number for number, row in rows.items() if len(row) > 1 and len(rows) > 1):
        raise sheet.refuse(number, f"there are several columns, so a header must name one of them {key!r}.")
    lines = [number + sheet.origin.first for number, row in rows.items() for _ in row]
    return pd.DataFrame({key: [cell for row in rows.values() for cell in row]}, lines)


def _is_remark(text: str) -> bool:
    return bool(_REMARK.match(text) or (SUMMARY.fullmatch(text) and not text.isupper()))
