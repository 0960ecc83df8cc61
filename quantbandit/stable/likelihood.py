"""The maximum of the stable likelihood over (α, β, log scale, loc), for a sorted sample of unit spread."""

from __future__ import annotations

import math

import numpy as np

from quantbandit.stable.fourier import log_likelihood
from quantbandit.stable.law import Stable
from quantbandit.stable.newton import Box, Point, differenced, maximise
from quantbandit.stable.shape import MAX_ALPHA, MIN_ALPHA

LOW = np.array([MIN_ALPHA, -1.0, -300.0, -np.inf])
HIGH = np.array([MAX_ALPHA, 1.0, 300.0, np.inf])
_REACH = np.array([0.4, 1.0, 1.5, np.inf])


class Likelihood:
    """The likelihood of `x`, with the parameters that are not NaN in `held` kept at those values."""

    def __init__(self, x: np.ndarray, held: np.ndarray) -> None:
        self.x, self.free = x, np.isnan(held)
        self.box = Box(np.where(self.free, LOW, held), np.where(self.free, HIGH, held), _REACH)

    def maximum(self, guess: np.ndarray) -> tuple[Point | None, bool]:
        """The maximum uphill of `guess`, and whether it was reached. None if no law gives the sample a density."""
        start = self._start(guess)
        if start is None:
            return None, False
        point, converged = maximise(self._point, start, self.box)
        if point.theta[0] == MAX_ALPHA and self.free[:2].all():
            # β has no effect at α = 2, but decides whether a lower α gains. The best β for that is ±1.
            turned = point.theta.copy()
            turned[1] = -math.copysign(1, point.hessian[0, 1])
            point, converged = maximise(self._point, self._point(turned, -math.inf) or point, self.box)
        return point, converged

    def _start(self, guess: np.ndarray) -> Point | None:
        """`guess`, moved off the thin tails of α = 2 and β = ±1, or widened until they cover the sample."""
        theta = np.clip(guess, [0.55, -0.9, -np.inf, -np.inf], [1.95, 0.9, np.inf, np.inf])
        theta = np.clip(theta, self.box.low, self.box.high)
        point, trusted = log_likelihood(self.x, theta)
        if trusted:
            return point
        candidates = [theta]
        for side in self.x[0], self.x[-1]:
            distance = max(abs(side - theta[3]), 1.0)
            candidates += [theta + [0, 0, math.log(distance * share), 0] for share in (0.1, 0.3, 1, 3)]
            candidates += [np.append(theta[:3], side)]
        candidates += [np.append(MAX_ALPHA - 0.5, theta[1:]), theta * [1, 0, 1, 1]]
        inside = np.clip(candidates, self.box.low, self.box.high)
        return self._point(max(inside, key=self._exact), -math.inf)

    def _point(self, theta: np.ndarray, to_beat: float) -> Point | None:
        point, trusted = log_likelihood(self.x, theta)
        if not point.value > to_beat:
            return None
        if trusted:
            return point
        if not self._exact(theta) > to_beat:
            return None
        with np.errstate(all="ignore"):
            steps = np.array([2e-4, 2e-4, 2e-4, 2e-4 * math.exp(theta[2])])
            point = differenced(self._exact, theta, steps, self.box)
        return point if np.isfinite(point.hessian).all() else None

    def _exact(self, theta: np.ndarray) -> float:
        return float(Stable(theta[0], theta[1], math.exp(theta[2]), theta[3]).logpdf(self.x).sum())
