"""The range of the parameters, and the two constants of a law that every formula uses."""

from __future__ import annotations

import math

from quantbandit.errors import QuantbanditError

NAMES = ("alpha", "beta", "scale", "loc")
MIN_ALPHA, MAX_ALPHA = 0.5, 2.0
_RANGES = {
    "alpha": (MIN_ALPHA, MAX_ALPHA, "from 0.5 to 2"),
    "beta": (-1.0, 1.0, "from -1 to 1"),
    "scale": (math.ulp(0.0), math.nextafter(math.inf, 0), "positive and finite"),
    "loc": (math.nextafter(-math.inf, 0), math.nextafter(math.inf, 0), "finite"),
}


def checked(name: str, value: float) -> float:
    """A parameter as a float, or an error that names it."""
    low, high, words = _RANGES[name]
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise QuantbanditError(f"{name} must be one number, not {value!r}.") from None
    if not low <= number <= high:
        raise QuantbanditError(f"{name} must be {words}, not {number}.")
    return number


def excess(alpha: float) -> float:
    """α − 1, but never 0. Formulas that are accurate as it nears 0 then serve α = 1 too."""
    return alpha - 1 or 1e-30


def tangent(alpha: float) -> float:
    """tan(πα/2), to full relative precision near 1 and 2."""
    return -math.sin(math.pi * (1 - alpha / 2)) / math.sin(math.pi * excess(alpha) / 2)
