"""Draws by the method of Chambers, Mallows and Stuck, in a form that is continuous through α = 1.

The C library's functions would take most of the time, one number at a time. The series here are as
accurate, and the compiler runs them on several numbers at once.
"""

from __future__ import annotations

import math

import numpy as np

from quantbandit._jit import kernel
from quantbandit.stable.shape import excess, tangent

_BLOCK = 8192
_inline = kernel(inline="always")
_LOG_2 = math.log(2)
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
# Taylor coefficients, highest first: of sin(πx/2)/x and 2·atanh(x)/x in x², and of expm1(x)/x in x.
_SINE = tuple((-1) ** n * (math.pi / 2) ** (2 * n + 1) / math.factorial(2 * n + 1) for n in range(10, -1, -1))
_ATANH = tuple(2 / (2 * n + 1) for n in range(9, -1, -1))
_EXPM1 = tuple(1 / math.factorial(n + 1) for n in range(12, -1, -1))


def draw(
    alpha: float, beta: float, scale: float, loc: float, count: int, rng: np.random.Generator
) -> np.ndarray:
    """`count` draws. Each takes two uniform numbers, so the stream is the same in blocks of any size."""
    constants = (excess(alpha), beta * tangent(alpha), scale, loc)
    if count <= _BLOCK:
        return _transform(rng.random(2 * count), *constants)
    out = np.empty(count)
    for first in range(0, count, _BLOCK):
        out[first : first + _BLOCK] = _transform(rng.random(2 * min(_BLOCK, count - first)), *constants)
    return out


@_inline
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


@_inline
def _sine(x: float) -> float:
    """sin(πx/2), for |x| ≤ 1."""
    return x * _polynomial(_SINE, x * x)


@_inline
def _log(x: float) -> float:
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    return np.int32(exponent) * _LOG_2 + ratio * _polynomial(_ATANH, ratio * ratio)


@_inline
def _exp_and_expm1(x: float) -> tuple[float, float]:
    exponent = np.floor(x * (1 / _LOG_2) + 0.5)
    rest = x - exponent * _LOG_2
    power = np.int64((np.int64(np.int32(exponent)) + 1023) << 52).view(np.float64)
    surplus = power * rest * _polynomial(_EXPM1, rest)
    return power + surplus, (power - 1) + surplus


@kernel(fastmath={"contract"})
def _transform(uniform: np.ndarray, epsilon: float, skew: float, scale: float, loc: float) -> np.ndarray:
    """Pairs of uniform numbers to draws, for α = 1 + epsilon and skew = β·tan(πα/2)."""
    out = np.empty(len(uniform) // 2)
    for i in range(len(out)):
        turn = 2 * uniform[2 * i] - (1 - 2.0**-53)  # θ ÷ (π/2), strictly within ±1
        wait = -_log(uniform[2 * i + 1] * (1 - 2.0**-53) + 2.0**-120)  # exponential, and never 0
        cosine = _sine(1 - abs(turn))
        sine, versine = _sine(epsilon * turn), 2 * _sine(epsilon * turn / 2) ** 2
        tilt = max(1 - versine - skew * sine, 1e-20)
        growth, surplus = _exp_and_expm1(_log(tilt / (wait * cosine)) * (-epsilon / (1 + epsilon)))
        z = (_sine(turn) / cosine * tilt + sine - skew * versine) * growth + skew * surplus
        out[i] = z * scale + loc
    return out
