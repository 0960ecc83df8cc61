"""The stable likelihood of one sample: its maximum, standard errors and profile intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from quantbandit.stable.characteristic import centre_and_spread
from quantbandit.stable.fourier import log_likelihood
from quantbandit.stable.law import Stable
from quantbandit.stable.newton import Box, Point, differenced, maximise
from quantbandit.stable.shape import MAX_ALPHA, MIN_ALPHA

LOW = np.array([MIN_ALPHA, -1.0, -300.0, -np.inf])
HIGH = np.array([MAX_ALPHA, 1.0, 300.0, np.inf])
_REACH = np.array([0.4, 1.0, 1.5, 1e150])
_FLAT = 0.065  # a standard error of α


class Likelihood:
    """Works in theta = (α, β, log scale, loc) of the sorted sample, centred and brought to unit spread."""

    def __init__(self, values: np.ndarray) -> None:
        self._centre, self._spread = centre_and_spread(values)
        self._x = (values - self._centre) / self._spread

    def theta(self, parameters: Sequence[float]) -> np.ndarray:
        """Theta for (α, β, scale, loc)."""
        alpha, beta, scale, loc = parameters
        return np.array([alpha, beta, math.log(scale / self._spread), (loc - self._centre) / self._spread])

    def parameters(self, theta: np.ndarray) -> list[float]:
        """(α, β, scale, loc) for theta."""
        alpha, beta, log_scale, loc = theta.tolist()
        return [alpha, beta, self._spread * math.exp(log_scale), self._centre + self._spread * loc]

    def highest(self, guess: np.ndarray, free: np.ndarray) -> tuple[Point | None, bool]:
        """As `maximum`, but a likelihood so flat in α that it may have two peaks is climbed thrice."""
        best, converged = self.maximum(guess, free)
        if best and free[0] and not self.standard_errors(best, free)[0] < _FLAT:
            for alpha in 1.2, MAX_ALPHA:
                point, reached = self.maximum(np.where(free, [alpha, 0, 0, 0], guess), free)
                if point and point.value > best.value + 1e-3:
                    best, converged = point, reached
        return best, converged

    def maximum(self, guess: np.ndarray, free: np.ndarray) -> tuple[Point | None, bool]:
        """A peak over the `free` parameters, or None if x has no density, and whether it was reached."""
        box = Box(np.where(free, LOW, guess), np.where(free, HIGH, guess), _REACH)
        objective = partial(self._point, box)
        if not (start := self._start(guess, box)):
            return None, False
        point, converged = maximise(objective, start, box)
        if point.theta[0] == MAX_ALPHA and free[:2].all():
            # β has no effect at α = 2, but decides whether a lower α gains. The best β for that is ±1.
            turned = point.theta.copy()
            turned[1] = -math.copysign(1, point.hessian[0, 1])
            point, converged = maximise(objective, objective(turned, -math.inf) or point, box)
        return point, converged and bool(LOW[2] < point.theta[2] < HIGH[2])

    def standard_errors(self, point: Point, free: np.ndarray) -> np.ndarray:
        """From the observed information on the free parameters or, failing that, those off their bounds."""
        errors = np.full(len(free), math.nan)
        free = free & [True, point.theta[0] < MAX_ALPHA, True, True]
        for chosen in free, free & (point.theta > LOW) & (point.theta < HIGH):
            information = -point.hessian[np.ix_(chosen, chosen)]
            if (np.linalg.eigvalsh(information) > 0).all():
                errors[chosen] = np.sqrt(np.linalg.inv(information).diagonal())
                break
        return errors * [1, 1, self.parameters(point.theta)[2], self._spread]

    def limit(self, best: Point, free: np.ndarray, index: int, score: float) -> float:
        """Where a parameter's profile has fallen by score²/2, on the score's side; or its bound."""
        others = free & (np.arange(len(free)) != index)
        side, score = math.copysign(1, score), abs(score)
        room = abs((HIGH if side > 0 else LOW)[index] - best.theta[index])
        inside, outside = 0.0, math.inf
        distance = score / math.sqrt(abs(best.hessian[index, index]) + 1)
        theta = best.theta.copy()
        for _ in range(40):
            distance = min(distance, room)
            theta[index] = min(max(best.theta[index] + side * distance, LOW[index]), HIGH[index])
            point, _ = self.maximum(theta, others)
            root = math.sqrt(2 * max(best.value - point.value, 0)) if point else math.inf
            if abs(root - score) < 2e-3 or (root < score and distance == room):
                break
            inside, outside = (distance, outside) if root < score else (inside, distance)
            fall = -side * point.gradient[index] if point else 0.0
            newton = distance + (score - root) * root / fall if fall > 0 else math.inf
            farthest = min(outside, 4 * distance)
            distance = newton if inside < newton < farthest else (inside + farthest) / 2
            if point:
                theta = point.theta.copy()
        return self.parameters(theta)[index]

    def _start(self, guess: np.ndarray, box: Box) -> Point | None:
        """`guess`, moved off the thin tails of α = 2 and β = ±1, or widened until they cover the sample."""
        theta = np.clip(guess, [0.55, -0.9, -np.inf, -np.inf], [1.98, 0.9, np.inf, np.inf])
        theta = np.clip(theta, box.low, box.high)
        point, trusted = log_likelihood(self._x, theta)
        if trusted:
            return point
        candidates = [theta, np.append(1.5, theta[1:])]
        for end in self._x[0], self._x[-1]:
            distance = max(abs(end - theta[3]), 1.0)
            candidates += [
                np.append(theta[:2], [math.log(distance * share), theta[3]]) for share in (0.03, 0.3, 3)
            ]
            candidates += [np.append(theta[:3], end)]
        return self._point(box, max(np.clip(candidates, box.low, box.high), key=self._exact), -math.inf)

    def _point(self, box: Box, theta: np.ndarray, to_beat: float) -> Point | None:
        """By Fourier inversion or, with a value in a thin tail, by differences of the exact density."""
        point, trusted = log_likelihood(self._x, theta)
        if not point.value > to_beat:
            return None
        if trusted:
            return point
        if not self._exact(theta) > to_beat:
            return None
        with np.errstate(all="ignore"):
            point = differenced(self._exact, theta, 2e-4 * np.array([1, 1, 1, math.exp(theta[2])]), box)
        return point if np.isfinite(point.hessian).all() else None

    def _exact(self, theta: np.ndarray) -> float:
        return float(Stable(theta[0], theta[1], math.exp(theta[2]), theta[3]).logpdf(self._x).sum())
