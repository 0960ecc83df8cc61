"""The estimate from the empirical characteristic function, by two regressions in S0."""

from __future__ import annotations

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike

from quantbandit.errors import QuantbanditError
from quantbandit.stable.shape import MAX_ALPHA, MIN_ALPHA, excess, tangent

_FREQUENCIES = np.arange(1, 11) / 10
_BLOCK = 4096


def estimate(
    x: ArrayLike,
    *,
    alpha: float | None = None,
    beta: float | None = None,
    scale: float | None = None,
    loc: float | None = None,
) -> tuple[float, float, float, float]:
    """(α, β, scale, loc) of a finite sample; a parameter that is given is held at that value.

    With φ the characteristic function and s = scale·k, log(−log|φ(k)|) = α·log s gives α and the scale,
    and arg φ(k) = loc·k + β·tan(πα/2)·(s^α − s) gives β and loc.
    """
    values = np.asarray(x, dtype=float)
    centre, spread = centre_and_spread(values)
    return _regress(_empirical(values, centre, spread), centre, spread, alpha, beta, scale, loc)


def standard_errors(values: np.ndarray, **fixed: float) -> np.ndarray:
    """The standard errors of `estimate`, from each value's influence on the characteristic function."""
    centre, spread = centre_and_spread(values)
    empirical, nudge = _empirical(values, centre, spread), 1e-6
    units = np.array([1.0, 1.0, spread, spread])
    if "loc" in fixed:
        fixed["loc"] -= centre
    moves = np.eye(len(empirical)) * nudge
    found = [_regress(empirical + move, 0.0, spread, **fixed) for move in (0, *moves, *(1j * moves))]
    real, imaginary = np.split(np.subtract(found[1:], found[0]) / units / nudge, 2)
    wave = _wave(values, centre, spread)
    influence = (polyval(wave, real - 1j * imaginary) * wave).real
    return units * influence.std(axis=1) / np.sqrt(len(values))


def centre_and_spread(values: np.ndarray) -> tuple[float, float]:
    """The median and half the interquartile range; if that is 0, the typical distance from the median."""
    ordered = np.sort(values)
    if len(ordered) < 2 or ordered[0] == ordered[-1]:
        raise QuantbanditError("A stable law cannot be fitted to constant values.")
    last = len(ordered) - 1
    centre = ordered[last // 2] / 2 + ordered[last - last // 2] / 2
    spread = ordered[last - last // 4] / 2 - ordered[last // 4] / 2
    return float(centre), float(spread or np.median(np.abs(ordered[ordered != centre] - centre)))


def _regress(
    empirical: np.ndarray,
    centre: float,
    spread: float,
    alpha: float | None = None,
    beta: float | None = None,
    scale: float | None = None,
    loc: float | None = None,
) -> tuple[float, float, float, float]:
    k, log_k = _FREQUENCIES, np.log(_FREQUENCIES)

    height = np.log(-np.log(np.clip(np.abs(empirical), 1e-12, 1 - 1e-12)))
    if alpha is None:
        run = log_k - log_k.mean() if scale is None else log_k + np.log(scale / spread)
        alpha = min(max(float(run @ height / (run @ run)), MIN_ALPHA), MAX_ALPHA)
    if scale is None:
        scale = spread * float(np.exp(height.mean() / alpha - log_k.mean()))

    phase = np.cumsum(np.angle(empirical * np.append(1, empirical[:-1].conj())))
    scaled = k * (scale / spread)
    skew = tangent(alpha) * scaled * np.expm1(excess(alpha) * np.log(scaled))
    if beta is None:
        run = skew - k * (k @ skew) / (k @ k) if loc is None else skew
        rise = phase if loc is None else phase - k * ((loc - centre) / spread)
        beta = min(max(float(run @ rise / (run @ run)), -1.0), 1.0) if alpha < MAX_ALPHA else 0.0
    if loc is None:
        loc = centre + spread * float(k @ (phase - beta * skew) / (k @ k))
    return alpha, beta, scale, loc


def _wave(values: np.ndarray, centre: float, spread: float) -> np.ndarray:
    """exp(ikz) at the first frequency. The others are its multiples, so they take powers of this."""
    return np.exp(1j * _FREQUENCIES[0] * ((values - centre) / spread))


def _empirical(values: np.ndarray, centre: float, spread: float) -> np.ndarray:
    total = np.zeros(len(_FREQUENCIES), dtype=complex)
    for first in range(0, len(values), _BLOCK):
        wave = _wave(values[first : first + _BLOCK], centre, spread)
        power = np.ones_like(wave)
        for index in range(len(total)):
            power *= wave
            total[index] += power.sum()
    return total / len(values)
