"""What bars must be like: complete, plausible and daily."""

import numpy as np

from quantbandit._progress import log
from quantbandit.data.files.bars import NUMBERS, Bars
from quantbandit.data.files.columns import PRICES, QUANTITIES
from quantbandit.errors import QuantbanditError

_FIX = "Correct it, or delete the row."


def check_rows(bars: Bars) -> None:
    """Blank one sheet's days without trading, and refuse a day with trading that lacks a value."""
    columns = bars.columns
    idle = columns.pop("status", np.zeros(len(bars), bool))
    numbers = [name for name in NUMBERS if name in bars]
    # Usually every number is positive, and there is nothing to look for.
    unusual = [name for name in numbers if not (bars[name].min() > 0 and bars[name].max() < np.inf)]
    for name in unusual:
        bars.refuse(bars[name] < 0, f"has a negative {name}, {{{name}}}, on {{date}}. {_FIX}")
        bars.refuse(np.isinf(bars[name]), f"has an infinite {name} on {{date}}. {_FIX}")
    if "close" in unusual:
        idle |= ~np.any([bars[name] > 0 for name in (*PRICES, "volume") if name in bars], axis=0)
    if "volume" in unusual:
        idle |= bars["volume"] == 0
    for name in unusual:
        _check_gaps(bars, name, ~idle)
    if idle.any():
        columns |= {name: np.where(idle, np.nan, bars[name]) for name in numbers if name in bars}
    if "high" in bars and "low" in bars:
        bars.refuse(
            bars["high"] < bars["low"], "has a high of {high} below its low of {low} on {date}. " + _FIX
        )
        for name in (name for name in ("close", "open") if name in bars):
            far = (bars[name] > 2 * bars["high"]) | (2 * bars[name] < bars["low"])
            fault = f"has {{{name}}} as its {name} on {{date}}, far from its range of {{low}} to {{high}}. "
            bars.refuse(far, fault + _FIX)


def _check_gaps(bars: Bars, name: str, traded: np.ndarray) -> None:
    """Refuse a blank price, but for a first `pre_close` and a column that a stock lacks altogether."""
    given = bars[name] >= 0 if name in QUANTITIES else bars[name] > 0
    gaps = traded & ~given
    if not gaps.any():
        return
    if name != "close" and not given[traded].any():
        log.info("%s has no values for %s.", bars.origins[0].label, name)
        del bars.columns[name]
        return
    bars.columns[name] = np.where(given, bars[name], np.nan)
    if name == "pre_close":
        first = np.full(len(bars.codes), np.iinfo(np.int64).max)
        np.minimum.at(first, bars["code"][traded], bars["day"][traded])
        gaps &= bars["day"] > first[bars["code"]]
    if name not in QUANTITIES:
        lacking = (bars.per_code(traded & given) == 0) & (bars.per_code(traded) > 1) & (name != "close")
        bars.refuse(
            gaps & ~lacking[bars["code"]], f"traded on {{date}}, but its {name} is blank or 0. {_FIX}"
        )
    if gaps.any():
        fault = f"has no {name} on {{date}}. Rows like it ({gaps.sum():,} in all) were read without one."
        bars.notes.append(bars.describe(int(gaps.argmax()), fault))


def check_daily(bars: Bars, label: str) -> None:
    """Refuse sorted bars if, in all or in one sheet, few follow the one before within a long weekend."""
    gaps, sheet = np.diff(bars["day"].astype(np.int32)), bars["sheet"][1:]
    pairs = bars["code"][1:] == bars["code"][:-1]

    def check(label: str, gaps: np.ndarray) -> None:
        if len(gaps) > 1 and 4 * np.count_nonzero(gaps <= 4) < len(gaps):
            usual = int(np.median(gaps))
            kind = "weekly bars" if usual < 10 else "monthly bars" if 25 < usual < 35 else "bars"
            raise QuantbanditError(
                f"{label} has {kind}, about {usual} days apart. Only daily bars can be used: export those."
            )

    if len(bars.origins) > 1:
        own = pairs & (sheet == bars["sheet"][:-1])
        count, near = (
            np.bincount(sheet[rows], minlength=len(bars.origins)) for rows in (own, own & (gaps <= 4))
        )
        for suspect in np.flatnonzero((count >= 5) & (4 * near < count)):
            check(bars.origins[suspect].label, gaps[own & (sheet == suspect)])
    check(label, gaps[pairs])
