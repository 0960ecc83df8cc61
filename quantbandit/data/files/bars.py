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
# The values that mark a day without trading, and adjusted prices.
_MARKS = {
    "status": ("0", "0.0", "停牌", "停牌一天"),
    "adjust_flag": ("1", "2", "1.0", "2.0", "前复权", "后复权"),
}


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
    stocks = [_read_fields(fields) for fields in layout.stocks.values()]
    count, fields = len(stocks), stocks[0] if len(stocks) == 1 else {}
    columns = _values(rows, layout, stocks) | _flags(rows, stocks)
    columns |= {"day": joined([days] * count), "row": joined([rows.numbers] * count)}

    # A title that speaks of adjustment means the close, unless another column can be meant.
    title = " ".join(" ".join(row) for row in sheet.head[: layout.header])
    titled = says_adjusted(title) and not {"adj_close", "factor"} & set(columns)
    adjusted = [titled or "close" not in named for named in layout.stocks.values()]
    columns["adjusted"] = np.repeat(adjusted, len(days)) | columns.pop("adjust_flag", False)
    raw_open = any("open" in named and "close" not in named for named in layout.stocks.values())
    notes = [f"{sheet.origin.label} has no raw close, so its raw open, high and low are not used."] * raw_open

    timed = timed or sum(heading(cell).field == "date" for cell in sheet.head[layout.header]) > 1
    if "code" not in fields and "name" in fields and not timed and len(np.unique(days)) < len(days):
        fields["code"] = fields["name"]
    columns["code"], codes = _codes(rows, layout, fields)
    columns["sheet"], names = np.zeros(len(days) * count, np.int32), [""]
    if "name" in fields:
        columns["name"], names = distinct(rows.cells(fields["name"]))
    hint = "" if "code" in fields or count > 1 else " If it holds several stocks, name their column 'code'."
    hint = " These look like intraday bars, and only daily bars can be used." if timed else hint
    return Bars(columns, codes, names, [sheet.origin], notes, hint)


def joined(arrays: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(arrays) if len(arrays) > 1 else arrays[0]


def _codes(rows: Rows, layout: Layout, fields: Fields) -> tuple[np.ndarray, list[str]]:
    """Each bar's position among the sheet's codes, and those codes."""
    if "code" not in fields:
        codes = [code or _own_code(rows.sheet, layout) for code in layout.stocks]
        return np.arange(len(codes), dtype=np.int32).repeat(len(rows.numbers)), codes
    position, texts = distinct(rows.cells(fields["code"]))
    spelled = list(map(normalise_code, texts))
    if "" in spelled:
        row = int((position == spelled.index("")).argmax())
        raise QuantbanditError(f"{rows.where(row)}: the code is blank. Fill it in on every row.")
    own = {code: i for i, code in enumerate(dict.fromkeys(spelled))}  # spellings of one code become one
    return np.array([own[code] for code in spelled], np.int32)[position], list(own)


def _flags(rows: Rows, stocks: list[Fields]) -> dict[str, np.ndarray]:
    """`is_st` as 1, 0 or NaN, and where the other columns that are not numbers have one of their `_MARKS`."""

    def read(name: str, column: int | None) -> np.ndarray:
        if column is None:
            return np.full(len(rows.numbers), np.nan if name == "is_st" else False)
        if name == "is_st":
            return read_flags(Column(name, rows.cells(column)), rows.where)
        position, texts = distinct(rows.cells(column))
        return np.isin(texts, _MARKS[name])[position]

    present = [name for name in ("is_st", *_MARKS) if any(name in fields for fields in stocks)]
    return {name: joined([read(name, fields.get(name)) for fields in stocks]) for name in present}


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
    return {name: joined(each) for name, each in parts.items()}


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
