"""`Stable` against mpmath on fresh points: python -m benchmarks.stable_accuracy [POINTS] [SEED]

The reference is Nolan's (1997) integral as printed, with enough digits that no cancellation matters.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import mpmath as mp
import numpy as np

from quantbandit.stable import Stable

TOLERANCE = 1e-7
_GAUSS = list(zip(*np.polynomial.legendre.leggauss(14), strict=True))


def reference(x: float, alpha: float, beta: float) -> tuple[float, float, float]:
    """The log-density, cdf and sf of the standard law in S0."""
    digits = 2 * int(np.log10(1 + abs(x)))
    with mp.workdps(100 + digits):
        z, a, b = mp.mpf(x), mp.mpf(alpha), mp.mpf(beta)
        if a == 2:
            return (
                float(-z * z / 4 - mp.log(4 * mp.pi) / 2),
                float(mp.erfc(-z / 2) / 2),
                float(mp.erfc(z / 2) / 2),
            )
        if a == 1 and b == 0:
            return (
                float(-mp.log(mp.pi * (1 + z * z))),
                float(mp.atan2(1, -z) / mp.pi),
                float(mp.atan2(1, z) / mp.pi),
            )
        skew = 0 if a == 1 else b * mp.tan(mp.pi * a / 2)
        if z + skew == 0:
            z += 1e-20
        if b < 0 if a == 1 else z + skew < 0:
            density, below, above = reference(-x, alpha, -beta)
            return density, above, below
        if a < 1 and b == -1:
            return -np.inf, 1.0, 0.0
        start = -mp.pi / 2 if a == 1 else -mp.atan(skew) / a

        def log_g(theta: Any) -> Any:
            if a == 1:
                arm = mp.pi / 2 + b * theta
                return (arm * mp.tan(theta) - mp.pi * z / 2) / b + mp.log(2 / mp.pi * arm / mp.cos(theta))
            inner = mp.log((z + skew) * mp.cos(theta) / mp.sin(a * (theta - start)))
            outer = mp.log(mp.cos((a - 1) * theta - a * start) / mp.cos(theta))
            return (a * inner + mp.log(mp.cos(a * start))) / (a - 1) + outer

        peak, small, large = _integrals(log_g, start, mp.pi / 2 - start, 90 + 2.4 * digits)
        factor = 1 / (2 * b) if a == 1 else a / (mp.pi * abs(a - 1) * (z + skew))
        below, above = (large, small) if a > 1 else (small, large)
        behind = 0 if a == 1 or (a < 1 and b == 1) else start + mp.pi / 2
        return float(mp.log(factor * peak)), float((behind + below) / mp.pi), float(above / mp.pi)


def _integrals(log_g: Callable[[Any], Any], start: Any, length: Any, reach: float) -> list[Any]:
    """∫ g·exp(−g), ∫ exp(−g) and ∫ (1 − exp(−g)) over θ, by Gauss's rule on panels in θ's logit."""

    def level(logit: Any) -> Any:
        return min(log_g(start + length / (1 + mp.exp(-logit))), 800)

    edges = [(logit, level(logit)) for logit in mp.linspace(-reach, reach, int(reach))]
    floor = mp.exp(min(edges[0][1], edges[-1][1]))
    if floor > 1e20:  # then the log-density is −floor to twenty digits
        return [mp.exp(-floor), mp.mpf(0), length]
    panels, totals = list(pairwise(edges)), [mp.mpf(0)] * 3
    while panels:
        (left, at_left), (right, at_right) = panels.pop()
        low, high = sorted(min(max(value, -50), mp.log(floor + 100)) for value in (at_left, at_right))
        middle, half = (left + right) / 2, (right - left) / 2
        if high - low > 2 or mp.exp(high) - mp.exp(low) > 5:
            cut = middle, level(middle)
            panels += [((left, at_left), cut), (cut, (right, at_right))]
            continue
        for node, weight in _GAUSS:
            logit = middle + half * node
            g, width = mp.exp(level(logit)), weight * half * length / (2 * mp.cosh(logit / 2)) ** 2
            for index, value in enumerate((g * mp.exp(-g), mp.exp(-g), -mp.expm1(-g))):
                totals[index] += width * value
    return totals


def points(count: int, seed: int) -> Iterator[tuple[float, float, float]]:
    """(x, α, β) over the whole range, most of them in one of its awkward corners."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        tiny, sign = 10 ** -rng.uniform(1, 14, 3), rng.choice([-1, 1], 4)
        plain = rng.uniform(0.5, 2)
        alpha = rng.choice(
            [plain, plain, plain, 1 + sign[0] * tiny[0], 2 - tiny[0], rng.choice([0.5, 1, 1, 2])]
        )
        beta = sign[1] * rng.choice([rng.random(), rng.random(), 1, 1 - tiny[1], tiny[1] * rng.integers(2)])
        far = sign[2] * 10 ** rng.uniform(1, rng.choice([5, 30, 300], p=[0.6, 0.35, 0.05]))
        edge = -beta * np.tan(np.pi * alpha / 2) * (abs(alpha - 1) > 0.01) + sign[3] * tiny[2] ** 0.4
        yield (
            float(rng.choice([rng.normal(0, 1), rng.normal(0, 5), far, far, edge])),
            float(alpha),
            float(beta),
        )


def errors(x: float, alpha: float, beta: float) -> tuple[float, ...]:
    """The error of the log-density ÷ max(1, |value|), and the relative errors of cdf and sf."""
    law = Stable(alpha, beta)
    found = zip(
        (law.logpdf(x), law.cdf(x), law.sf(x)), reference(x, alpha, beta), (1, 1e-300, 1e-300), strict=True
    )
    return tuple(
        0.0 if ours == true else abs(ours - true) / max(abs(true), least) for ours, true, least in found
    )


def main(count: int = 300, seed: int = 1) -> int:
    cases = list(points(count, seed))
    found = np.array([errors(*case) for case in cases])
    for name, column in zip(("logpdf", "cdf", "sf"), found.T, strict=True):
        worst = cases[column.argmax()]
        print(f"{name:6}  median {np.median(column):.1e}  largest {column.max():.1e} at (x, α, β) = {worst}")
    return int(not found.max() < TOLERANCE)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
