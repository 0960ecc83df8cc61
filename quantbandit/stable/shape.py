"""The range of the parameters, and the two constants of a law that every formula uses."""

from __future__ import annotations

import math

from quantbandit._checks import between

NAMES = ("alpha", "beta", "scale", "loc")
MIN_ALPHA, MAX_ALPHA = 0.5, 2.0
_RANGES = {
    "alpha": (MIN_ALPHA, MAX_ALPHA),
    "beta": (-1, 1),
    "scale": (0, math.inf),
    "loc": (-math.inf, math.inf),
}


def checked(name: str, value: float) -> float:
    """A parameter as a float, or an error that names it."""
    low, high = _RANGES[name]
    return between(name, value, low, high, strict=name == "scale")


def excess(alpha: float) -> float:
    """α − 1, but never 0. Formulas that are accurate as it nears 0 then serve α = 1 too."""
    return alpha - 1 or 1e-30


def tangent(alpha: float) -> float:
    """tan(πα/2), to full relative precision near 1 and 2."""
    return -math.sin(math.pi * (1 - alpha / 2)) / math.sin(math.pi * excess(alpha) / 2)
