"""What turnover divided by volume says: the units of both, and whether prices are adjusted."""

import numpy as np

from quantbandit.data.files.bars import Bars, scaled
from quantbandit.data.files.columns import IMPLIED_UNITS, QUANTITIES, heading

_SLACK = 1.001  # for the rounding of volume and turnover
_NEEDED = ("low", "high", *QUANTITIES)
# If the price is amount / volume times ten to the key, the powers that give shares and currency units.
_UNITS = {0: (0, 0), -2: (2, 0), 1: (2, 3), 2: (2, 4), 3: (0, 3), 4: (0, 4), 6: (0, 6)}


def convert_units(bars: Bars, header: list[str]) -> None:
    """Put one sheet's volume in shares and its amount in the prices' currency.

    Raw prices show the units. Failing that, a header that states none may imply them.
    """
    headings = [heading(cell) for cell in header]
    keys = {each.key for each in headings}
    implied = next((units for names, units in IMPLIED_UNITS.items() if keys.issuperset(names)), (0, 0))
    stated = [any(each.power and each.field == name for each in headings) for name in QUANTITIES]
    units = tuple(0 if known else power for known, power in zip(stated, implied, strict=True))
    if not all(stated) and (off := _common_power(bars)) is not None:
        units = (0, off) if stated[0] else (-off, 0) if stated[1] else _UNITS.get(off, units)
    for name, power in zip(QUANTITIES, units, strict=True):
        if name in bars:
            bars.columns[name] = scaled(bars[name], power)


def _common_power(bars: Bars) -> int | None:
    """The power of ten that puts the average price in the day's range on most rows."""
    if not all(name in bars for name in _NEEDED):
        return None
    _, power, fits = _fit(bars, slice(None, None, len(bars) // 5000 + 1))
    powers, counts = np.unique(power[fits], return_counts=True)
    return int(powers[counts.argmax()]) if 2 * counts.max(initial=0) > len(fits) else None


def look_adjusted(bars: Bars) -> np.ndarray:
    """For each code, whether the average price misses the day's range on over a tenth of its rows."""
    if not all(name in bars for name in _NEEDED):
        return np.zeros(len(bars.codes), bool)
    rows, power, fits = _fit(bars, slice(None))
    code = bars["code"][rows]
    best = np.zeros(len(bars.codes))
    for candidate in np.unique(power[fits]):
        best = np.maximum(best, np.bincount(code[fits & (power == candidate)], minlength=len(best)))
    count = np.bincount(code, minlength=len(best))
    return 10 * (count - best) > count


def _fit(bars: Bars, sample: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows with a turnover; for each the nearest power of ten, and whether it fits the day's range."""
    low, high, volume, amount = (bars[name][sample] for name in _NEEDED)
    with np.errstate(all="ignore"):
        average = amount / volume
        power = np.rint(np.log10((low + high) / 2 / average))
        average *= 10.0**power
    rows = np.isfinite(power)
    return rows, power[rows], ((average * _SLACK >= low) & (average <= high * _SLACK))[rows]
