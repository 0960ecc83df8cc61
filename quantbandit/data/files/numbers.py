"""Numbers as people write them, each read to the nearest float however it is spelled."""

from __future__ import annotations

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from quantbandit.data.files.columns import UNITS, unit_power
from quantbandit.data.files.sheet import POOL, Cells, Where, chunks_of, distinct
from quantbandit.errors import QuantbanditError

_BLANKS = [
    "",
    "-",
    "--",
    "---",
    "–",
    "—",
    "nan",
    "nat",
    "na",
    "n/a",
    "#n/a",
    "<na>",
    "null",
    "none",
    "\\n",
    "停牌",
]
_FLAGS = dict.fromkeys(["1", "1.0", "1,0", "true", "t", "yes", "y", "是", "st", "*st"], 1.0)
_FLAGS |= dict.fromkeys(["0", "0.0", "0,0", "false", "f", "no", "n", "否"], 0.0) | dict.fromkeys(
    _BLANKS, np.nan
)

CURRENCY = "usd|cny|cnh|rmb|hkd|eur|gbp|jpy"
_DRESS = rf"^'|^=|\"|{CURRENCY}|(us|hk|cn)?[$¥€£]|元|股|shares"
_UNIT = "|".join(unit for unit in UNITS if not unit.isdigit())
_NUMBER = rf"^(?P<digits>[-+]?[.,]?\d[\d.,' ’]*?)(?P<exponent>e[-+]?\d{{1,3}})? ?(?P<unit>(?:{_UNIT})*)$"
# The digits of a number, by its decimal mark. Only the likes of 1,234 and 1.234 fit both.
_DIGITS = {
    mark: rf"^[-+]?(\d*|[1-9]\d{{0,2}}([{group}' ’]\d{{3}})+)([{mark}]\d*)?$" for mark, group in (".,", ",.")
}


class Column(NamedTuple):
    """Cells to read as numbers."""

    name: str
    cells: Cells
    whole: bool = False  # whether they are counts, of which 1,234 can only be over a thousand


def is_blank(text: str) -> bool:
    """Whether `text` is one of the ways to write that there is no value."""
    return text.casefold() in _BLANKS


def is_number(text: str) -> bool:
    """Whether `text` looks like a number."""
    return re.match(_NUMBER, re.sub(_DRESS, "", text.casefold()).strip()) is not None


def read_flags(column: Column, where: Where) -> np.ndarray:
    """A column of yes and no as 1 and 0; NaN where it is blank."""
    position, texts = distinct(column.cells)
    flags = np.array([_FLAGS.get(text.casefold(), -1.0) for text in texts])
    if (flags < 0).any():
        _refuser(column, where)(flags[position] < 0, "is neither 1 nor 0.")
    return flags[position]


def read_numbers(columns: list[Column], where: Where) -> list[np.ndarray]:
    """The columns of one table as floats; NaN where a cell is blank.

    A column's decimal mark is the one that its own cells show, or else the one that the other columns show.
    """
    cells = [column.cells for column in columns]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow frees the GIL
        plain = list((pool.map if cells and len(cells[0]) > 100_000 else map)(_plain, cells))
    if all(values is not None for values in plain):
        return plain  # type: ignore[return-value]
    written = {
        i: _Written(column, where) for i, column in enumerate(columns) if not _is_numeric(column.cells)
    }
    marks = {column.mark for column in written.values()} - {None}
    shown = marks.pop() if len(marks) == 1 else None
    return [written[i].values(shown) if i in written else values for i, values in enumerate(plain)]  # type: ignore[misc]


def _is_numeric(cells: Cells) -> bool:
    return bool(pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type))


def _plain(cells: Cells) -> np.ndarray | None:
    """The floats in a column that has only blanks and numbers as programs write them."""
    if cells.type == pa.float32():  # by way of its shortest text, 8.14 stays 8.14
        cells = cells.cast(pa.string())
    with suppress(pa.ArrowException):
        return _floats(cells)
    with suppress(pa.ArrowException):
        return _floats(_without_blanks(pc.ascii_lower(cells)))
    return None


def _floats(cells: Cells) -> np.ndarray:
    chunks = [pc.cast(chunk, pa.float64(), safe=False, memory_pool=POOL) for chunk in chunks_of(cells)]
    return pa.concat_arrays(chunks, POOL).to_numpy(zero_copy_only=False)


def _without_blanks(cells: Cells) -> Cells:
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.is_in(cells, pa.array(_BLANKS, cells.type)), None, cells)


def _mask(flags: Cells) -> np.ndarray:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def _refuser(column: Column, where: Where) -> Callable[[np.ndarray, str], NoReturn]:
    def refuse(wrong: np.ndarray, fault: str) -> NoReturn:
        row = int(wrong.argmax())
        raise QuantbanditError(
            f"{where(row)}: {column.cells[row].as_py()!r:.60} under {column.name!r} {fault}"
        )

    return refuse


class _Written:
    """A column of numbers with separators, currencies or units, and the decimal mark that it shows."""

    def __init__(self, column: Column, where: Where) -> None:
        self.whole, self.refuse = column.whole, _refuser(column, where)
        self.position, texts = distinct(column.cells)
        text = pc.utf8_lower(pc.utf8_normalize(pa.array(texts, pa.string()), "NFKC"))
        text = _without_blanks(pc.replace_substring_regex(text, _DRESS, ""))
        self.digits, self.exponent, self.unit = pc.extract_regex(text, _NUMBER).flatten()
        point, comma = (_mask(pc.match_substring_regex(self.digits, _DIGITS[mark])) for mark in ".,")
        if (unreadable := _mask(text.is_valid()) & ~point & ~comma).any():
            self.refuse(unreadable[self.position], "is not a number. Correct it, or delete the row.")
        only_point, only_comma = point & ~comma, comma & ~point
        if only_point.any() and only_comma.any():
            rarer = min(only_comma[self.position], only_point[self.position], key=np.count_nonzero)
            self.refuse(rarer, "has another decimal mark than the rest of its column. Write them alike.")
        self.mark = "." if only_point.any() else "," if only_comma.any() else None

    def values(self, shown: str | None) -> np.ndarray:
        """The floats, given the decimal mark that the table shows."""
        mark = self.mark or shown
        if not mark and not self.whole and (unsure := _mask(pc.match_substring(self.digits, ","))).any():
            self.refuse(
                unsure[self.position],
                "could have a decimal comma or a thousands separator. Save the file without either.",
            )
        digits = pc.replace_substring_regex(self.digits, rf"[^-\d{mark or '.'}]", "")
        position, units = distinct(self.unit)
        powers = pa.array([f"e{unit_power(unit)}" for unit in units], pa.string()).take(position)
        if (both := _mask(pc.and_(pc.not_equal(self.exponent, ""), pc.not_equal(self.unit, "")))).any():
            self.refuse(both[self.position], "has both an exponent and a unit.")
        exponent = pc.if_else(pc.equal(self.exponent, ""), powers, self.exponent)
        text = pc.binary_join_element_wise(pc.replace_substring(digits, ",", "."), exponent, "")
        return _floats(text)[self.position]
