"""Checks of numbers given as arguments, with errors that name the argument."""

import math
from numbers import Integral, Real
from typing import Any

from quantbandit.errors import QuantbanditError


def whole(name: str, value: Any, least: int = 1) -> int:
    """`value` as an int, if it is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise QuantbanditError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def between(name: str, value: Any, low: float, high: float = math.inf, *, strict: bool = False) -> float:
    """`value` as a float, if it is finite and within the bounds, which `strict` leaves out."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and (low < number < high if strict else low <= number <= high)):
        lower = f"above {low:g}" if strict else f"of at least {low:g}"
        upper = "" if high == math.inf else f" and {'below' if strict else 'at most'} {high:g}"
        raise QuantbanditError(f"{name} must be a number {lower}{upper}, not {value!r}.")
    return number
