"""One sheet's prices as bars: a row for each stock and day."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np

from quantbandit.data.codes import find_code, normalise_code
from quantbandit.data.files.columns import PRICES, QUANTITIES, heading, says_adjusted, unit_power
from quantbandit.data.files.layout import Fields, Layout
from quantbandit.data.files.numbers import Column, read_flags, read_numbers
from quantbandit.data.files.rows import Rows, dated_rows
from quantbandit.data.files.sheet import Origin, Sheet, distinct
from quantbandit.errors import QuantbanditError

NUMBERS = (*PRICES, "pre_close", *QUANTITIES, "factor", "adj_close")
_IDLE = ("0", "0.0", "停牌", "停牌一天")


@dataclass
class Bars:
    """Columns of equal length, by name.

    Beside `NUMBERS` and `is_st` they are: `day`; `code` and `name`, as positions in `codes` and `names`;
    `sheet`, a position in `origins`, and `row`; and `adjusted`, if a header says so.
    """

    columns: dict[str, np.ndarray]
    codes: list[str]
    names: list[str]
    origins: list[Origin]
    notes: list[str] = field(default_factory=list)
    repeat_hint: str = ""  # why a day may come twice

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __len__(self) -> int:
        return len(self["day"])

    def keep(self, rows: np.ndarray) -> None:
        """Keep only these rows, in this order."""
        self.columns = {name: values[rows] for name, values in self.columns.items()}

    def per_code(self, rows: np.ndarray) -> np.ndarray:
        """How many of the marked rows each code has."""
        return np.bincount(self["code"][rows], minlength=len(self.codes))

    def where(self, row: int) -> str:
        """The place of a row in its file."""
        return self.origins[self["sheet"][row]].at(self["row"][row])

    def describe(self, row: int, fault: str) -> str:
        """A sentence on a row. `fault` may name its `{date}` and any column, such as `{close}`."""
        values = {name: f"{values[row]:.10g}" for name, values in self.columns.items()}
        fault = fault.format(date=np.datetime64(int(self["day"][row]), "D"), **values)
        return f"{self.where(row)}: {self.codes[self['code'][row]]} {fault}"

    def refuse(self, wrong: np.ndarray, fault: str) -> None:
        """Raise an error that describes the first of the marked rows, if there are any."""
        if wrong.any():
            raise QuantbanditError(self.describe(int(wrong.argmax()), fault))


def read_bars(sheet: Sheet, layout: Layout, dayfirst: bool | None) -> Bars:
    """Every cell that matters as a number, in the units that the header states, with nothing checked yet."""
    rows, days, timed = dated_rows(sheet, layout, dayfirst)
    if not len(days):
        raise QuantbanditError(f"{sheet.origin.label} has a header but no rows of prices.")
    title = " ".join(" ".join(row) for row in sheet.head[: layout.header])
    stocks = [_read_fields(fields) for fields in layout.stocks.values()]
    columns = _values(rows, layout, stocks)
    # A title that speaks of adjustment means the close, unless another column can be meant.
    titled = says_adjusted(title) and not {"adj_close", "factor"} & set(columns)
    adjusted = [titled or "close" not in fields for fields in layout.stocks.values()]
    count = len(stocks)
    columns |= {
        "day": _tile(days, count),
        "row": _tile(rows.numbers, count),
        "sheet": np.zeros(len(days) * count, np.int32),
        "adjusted": np.repeat(adjusted, len(days)),
    }
    fields, names = stocks[0], [""]
    timed = timed or sum(heading(cell).field == "date" for cell in sheet.head[layout.header]) > 1
    if count == 1 and "code" not in fields and "name" in fields and not timed and len(set(days)) < len(days):
        fields["code"] = fields["name"]
    if count == 1 and "code" in fields:
        columns["code"], texts = distinct(rows.cells(fields["code"]))
        codes = list(map(normalise_code, texts))
        if "" in codes:
            row = int((columns["code"] == codes.index("")).argmax())
            raise QuantbanditError(f"{rows.where(row)}: the code is blank. Fill it in on every row.")
    else:
        codes = [code or _own_code(sheet, layout) for code in layout.stocks]
        columns["code"] = np.repeat(np.arange(count, dtype=np.int32), len(days))
    if count == 1:
        if "name" in fields:
            columns["name"], names = distinct(rows.cells(fields["name"]))
        if "is_st" in fields:
            columns["is_st"] = read_flags(Column("is_st", rows.cells(fields["is_st"])), rows.where)
        if "adjust_flag" in fields:
            columns["adjusted"] |= _among(
                rows, fields["adjust_flag"], ("1", "2", "1.0", "2.0", "前复权", "后复权")
            )
        if "status" in fields:
            columns["idle"] = _among(rows, fields["status"], _IDLE)
    hint = "" if "code" in fields or count > 1 else " If it holds several stocks, name their column 'code'."
    hint = " These look like intraday bars, and only daily bars can be used." if timed else hint
    return Bars(columns, codes, names, [sheet.origin], repeat_hint=hint)


def _tile(values: np.ndarray, count: int) -> np.ndarray:
    return values if count == 1 else np.tile(values, count)


def _among(rows: Rows, column: int, wanted: tuple[str, ...]) -> np.ndarray:
    position, texts = distinct(rows.cells(column))
    return np.isin(texts, wanted)[position]


def _read_fields(fields: Fields) -> Fields:
    """The fields to read. With an adjusted close and no raw one, only adjusted prices go with it."""
    if "close" in fields:
        return dict(fields)
    kept = {name: column for name, column in fields.items() if name not in (*PRICES, "pre_close")}
    return {name.removeprefix("adj_"): column for name, column in kept.items()}


def _values(rows: Rows, layout: Layout, stocks: list[Fields]) -> dict[str, np.ndarray]:
    """The numbers of all stocks, one after another."""
    head = rows.sheet.head[layout.header : layout.start]
    wanted = {column: name for fields in stocks for name, column in fields.items() if name in NUMBERS}
    titles = {column: [row[column] if column < len(row) else "" for row in head] for column in wanted}
    read = read_numbers(
        [Column(titles[i][0], rows.cells(i), name == "volume") for i, name in wanted.items()], rows.where
    )
    numbers = dict(zip(wanted, read, strict=True))
    for column in (column for column, name in wanted.items() if name in QUANTITIES):
        name, *below = titles[column]
        units = unit_power(" ".join(below)) if None in layout.stocks else 0
        numbers[column] = scaled(numbers[column], heading(name).power or units)
    nothing = np.full(len(rows.numbers) * (len(stocks) > 1), np.nan)
    parts = {
        name: [numbers.get(fields.get(name, -1), nothing) for fields in stocks] for name in wanted.values()
    }
    return {name: np.concatenate(each) if len(each) > 1 else each[0] for name, each in parts.items()}


def scaled(values: np.ndarray, power: int) -> np.ndarray:
    """A volume or turnover times a power of ten, as the float that its digits would give."""
    return np.round(values * 10.0**power, 2) if power else values


def _own_code(sheet: Sheet, layout: Layout) -> str:
    """The code of a table's one stock: from a title, or the name of the sheet or the file."""
    lines = [",".join(filter(None, row)) for row in sheet.head[: layout.start]]
    for line in lines[: layout.header]:
        label, *rest = re.split(r"\s*[:：=,]+\s*", line)
        if rest and rest[0] and heading(label).field == "code":
            return find_code(line) or normalise_code(rest[0])
    if code := next(filter(None, map(find_code, [" ".join(lines), *sheet.origin.names])), None):
        return code
    stem = sheet.origin.names[0]
    return stem if re.fullmatch(r"199\d|20[0-3]\d", stem) else normalise_code(stem)  # 2020.csv is a year's
