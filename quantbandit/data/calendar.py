"""Which days Shenzhen trades, and which days' prices are final.

Holidays are those of exchange_calendars' XSHG. Past the last year that it lists, every weekday counts
as a trading day, and `next_trading_day` and `last_closed_day` warn that it may be a holiday.
"""

from __future__ import annotations

from datetime import datetime
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd

from quantbandit._progress import log
from quantbandit.data.market import Day, as_day

ONE_DAY = np.timedelta64(1, "D")
_LONGEST_HOLIDAY = 15  # weekdays
_FINAL_HOUR = 17  # China time: the exchange closes at 15:00, and the services have its bars two hours later


def next_trading_day(day: Day) -> pd.Timestamp:
    """The first day after `day` on which Shenzhen trades."""
    return _nearest_trading_day(day_of(day) + ONE_DAY, "forward")


def last_closed_day(now: datetime | str | None = None) -> pd.Timestamp:
    """The last Shenzhen trading day whose bars are final, which they are from 17:00 China time.

    A `now` with no time zone is China time.
    """
    return _nearest_trading_day(final_day(True, now), "backward")


def day_of(value: Day, what: str = "date") -> np.datetime64:
    """A date given as an argument, as the NumPy day that the cache counts in."""
    return as_day(value, what).to_datetime64().astype("M8[D]")


def in_china(code: str) -> bool:
    """Whether a code trades on the calendar of China's exchanges."""
    return code.endswith((".SZ", ".SH", ".BJ"))


def clock() -> pd.Timestamp:
    """The present moment."""
    return pd.Timestamp.now("UTC")


def final_day(china: bool, now: datetime | str | None = None) -> np.datetime64:
    """The last calendar day whose bars can no longer change, in China or else anywhere on earth."""
    moment = clock() if now is None else pd.Timestamp(now)
    utc = moment.tz_convert(None) if moment.tz else moment - pd.Timedelta(hours=8)
    return day_of(utc - pd.Timedelta(hours=_FINAL_HOUR - 8 if china else 26))


def trades_between(code: str, first: np.datetime64, last: np.datetime64) -> bool:
    """Whether the exchange of `code` may have been open on any day from `first` to `last`."""
    weekdays = np.busday_count(first, last + ONE_DAY) if first <= last else 0
    if 0 < weekdays <= _LONGEST_HOLIDAY and in_china(code):
        weekdays = np.busday_count(first, last + ONE_DAY, busdaycal=_shenzhen()[0])
    return bool(weekdays)


def _nearest_trading_day(day: np.datetime64, roll: Literal["forward", "backward"]) -> pd.Timestamp:
    days, last_year = _shenzhen()
    found = as_day(np.busday_offset(day, 0, roll, busdaycal=days))
    if found.year > last_year:
        log.warning(
            f"Holidays are known up to {last_year}, so {found:%Y-%m-%d} may be one. "
            "Upgrade exchange-calendars for later years."
        )
    return found


@cache
def _shenzhen() -> tuple[np.busdaycalendar, int]:
    from exchange_calendars.exchange_calendar_xshg import XSHGExchangeCalendar

    holidays = pd.DatetimeIndex(XSHGExchangeCalendar.precomputed_holidays())
    return np.busdaycalendar(holidays=holidays.to_numpy().astype("M8[D]")), holidays.max().year
