"""Dates as people write them. A date is the day as written, whatever time or zone follows it."""

from __future__ import annotations

import re
import unicodedata
from datetime import date
from functools import lru_cache
from itertools import chain

import numpy as np
import pandas as pd

from quantbandit.data.files.numbers import is_blank
from quantbandit.data.files.sheet import Where, distinct, to_cells
from quantbandit.errors import QuantbanditError

NO_DAY = np.iinfo(np.int64).min  # days are counted from 1970-01-01, and this is NumPy's NaT
_EPOCH = date(1970, 1, 1).toordinal()
_SERIAL_EPOCH = 25569  # 1970-01-01 in a spreadsheet

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:size]: number for number, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_WEEKDAY = re.compile(
    r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(星期|周).|,[一二三四五六日]$|(?<=\d)(st|nd|rd|th)\b"
)
_TIME = re.compile(
    r"(t|[ ,]+|(?<=日))([上下]午 ?)?\d{1,2}:\d\d.*|(?<=\d{8})[t ]\d{4,6}z?$|(?<=\d)(z|[+-]\d\d:\d\d)$"
)
_PARTS = re.compile(r"(\d{1,4}|[a-z]+)[-/.,年 ]+(\d{1,2}|[a-z]+)[-/.,月 ]+(\d{1,4})[日.]?")
_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST = range(3)
_OPTIONS = "Pass dayfirst=True or dayfirst=False (--dayfirst or --monthfirst)."


def parse_dates(cells: pd.Series, *, dayfirst: bool | None = None) -> pd.Series:
    """The days written in `cells`, in any usual spelling; NaT where a cell is blank."""
    position, texts = distinct(to_cells(cells))

    def where(text: int) -> str:
        return f"Row {cells.index[(position == text).argmax()]}"

    days = read_days(texts, where, dayfirst, strict=True)
    return pd.Series(days[position].view("M8[D]").astype("M8[ns]"), cells.index, name=cells.name)


def is_date(text: str) -> bool:
    """Whether `text` is a date by any reading."""
    return max(_readings(text)) != NO_DAY


def not_a_date(text: str) -> str:
    """What to say of a cell that should be a date."""
    return f"{text!r:.60} is not a date. Write it as 2016-07-01." if text else "the date is blank."


def read_days(texts: list[str], where: Where, dayfirst: bool | None, strict: bool = False) -> np.ndarray:
    """The day of each of a column's different texts. What is no date is `NO_DAY`, or if `strict` an error.

    The order of day and month is the one that fits the whole column.
    """

    def refuse(wrong: np.ndarray, fault: str) -> QuantbanditError:
        return QuantbanditError(f"{where(int(wrong.argmax()))}: {fault.format(texts[wrong.argmax()])}")

    readings = np.fromiter(chain.from_iterable(map(_readings, texts)), np.int64).reshape(-1, 3).T
    dated = readings.max(axis=0) != NO_DAY
    for i in np.flatnonzero(~dated) if strict else []:
        if not is_blank(texts[i]):
            raise QuantbanditError(f"{where(int(i))}: {not_a_date(texts[i])}")
    if (readings == readings[0]).all():
        return readings[0]
    misfits = (readings == NO_DAY) & dated
    orders = [order for order in range(3) if not misfits[order].any()]
    if _YEAR_FIRST in orders:  # 24/01/02: of two-digit years, the right reading spans the fewest days
        spans = {order: np.ptp(readings[order, dated]) for order in orders}
        if all(spans[_YEAR_FIRST] < spans[order] for order in orders[:-1]):
            return readings[_YEAR_FIRST]
        if dayfirst is None and spans[_YEAR_FIRST] == min(spans[order] for order in orders[:-1]):
            raise refuse(dated, "the year of {!r} could be first or last. Write all four digits. " + _OPTIONS)
        orders.pop()
    if dayfirst is not None:
        order = _DAY_FIRST if dayfirst else _MONTH_FIRST
        if order not in orders:
            option = "dayfirst=True (--dayfirst)" if dayfirst else "dayfirst=False (--monthfirst)"
            raise refuse(misfits[order], "{!r} is not a date with " + option + ".")
    elif not orders:
        rarer = min(misfits[:2], key=np.count_nonzero)
        raise refuse(rarer, "{!r} has its day and month in another order than other rows. Write them alike.")
    elif (differ := readings[orders[0]] != readings[orders[-1]]).any():
        raise refuse(differ, "{!r} could have the day or the month first. " + _OPTIONS)
    else:
        order = orders[0]
    if (swapped := _half_converted(readings)).any():
        raise refuse(
            swapped, "a spreadsheet seems to have swapped day and month in {!r}. Use the original file."
        )
    return readings[order]


def _half_converted(readings: np.ndarray) -> np.ndarray:
    """A spreadsheet set to the other order converts the dates up to the 12th wrongly and leaves the rest."""
    converted = (readings == readings[0]).all(axis=0) & (readings[0] != NO_DAY)
    days = pd.DatetimeIndex(readings[0, converted].view("M8[D]"))
    left = ~converted & (readings[:2] != NO_DAY).all(axis=0)
    return converted & (not left.any() and (days.day <= 12).all() and days.month.nunique() > 1)


@lru_cache(maxsize=1 << 16)
def _readings(text: str) -> tuple[int, int, int]:
    """The day that `text` means with the day, the month or the year first."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = _TIME.sub("", _WEEKDAY.sub("", text)).strip(" ,'=\"()")
    if re.fullmatch(r"\d\d([,. ]\d{3}){2}|\d\d,\d{3}", text):  # a number shown with thousands separators
        text = re.sub(r"\D", "", text)
    if re.fullmatch(r"\d{1,19}([.,]\d+)?(e\+?\d\d?)?", text):
        return (_from_number(float(text.replace(",", "."))),) * 3
    if not (parts := _PARTS.fullmatch(text)):
        return (NO_DAY,) * 3
    first, second, third = parts.groups()
    if first.isalpha():
        return (_day(third, first, second),) * 3
    if len(first) == 4 or "年" in text:
        return (_day(first, second, third),) * 3
    day_first = _day(third, second, first)
    return (
        day_first,
        day_first if second.isalpha() else _day(third, first, second),
        _day(first, second, third),
    )


def _from_number(number: float) -> int:
    if 10_000 <= number < 80_000:  # a spreadsheet's serial number, from 1927 on
        return int(number) - _SERIAL_EPOCH
    digits = f"{number:.0f}"
    if number.is_integer() and len(digits) in (8, 12, 14, 17):
        day = _day(digits[:4], digits[4:6], digits[6:8])
        if day != NO_DAY:
            return day
    # Unix time names a day only at midnight: any other hour would need a time zone.
    days = [number / (86_400 * unit) for unit in (1, 1e3, 1e6, 1e9)]
    return next((int(day) for day in days if day.is_integer() and 1_000 < day < 50_000), NO_DAY)


def _day(year: str, month: str, day: str) -> int:
    try:
        full = int(year) + (0 if len(year) != 2 else 2000 if int(year) < 69 else 1900)
        number = date(full, _MONTH.get(month) or int(month), int(day)).toordinal() - _EPOCH
    except ValueError:
        return NO_DAY
    return number if 1800 <= full <= 2200 and len(day) <= 2 else NO_DAY
