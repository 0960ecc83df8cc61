"""Draws by the method of Chambers, Mallows and Stuck, in a form that is continuous through α = 1."""

from __future__ import annotations

import numpy as np

from quantbandit.stable.shape import excess, tangent

_BLOCK = 4096


def draw(alpha: float, beta: float, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` standard draws."""
    epsilon, skew = excess(alpha), beta * tangent(alpha)
    out = np.empty(count)
    for first in range(0, count, _BLOCK):
        uniform = rng.random((min(_BLOCK, count - first), 2))
        angle = (uniform[:, 0] - 0.5) * np.pi
        wait = np.log(1 - uniform[:, 1])
        slope, half = np.tan(angle), np.tan(angle * (epsilon / 2))
        sine = 2 * half / (1 + half * half)
        tilt = 1 - (half + skew) * sine
        growth = np.expm1(np.log((tilt / wait) ** 2 * (1 + slope * slope)) * (-epsilon / (2 * alpha)))
        out[first : first + _BLOCK] = (slope * tilt + sine * (1 - skew * half)) * (1 + growth) + skew * growth
    return out
