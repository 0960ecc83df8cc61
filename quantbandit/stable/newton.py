"""Newton's method within bounds, for a log-likelihood of a few parameters."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

_ITERATIONS = 100
_HALVINGS = 25
_ENOUGH = 1e-4  # of log-likelihood left to gain: the last step is then taken unchecked
_STALLED = 1e-3  # as above, when rounding lets no step gain


class Point(NamedTuple):
    """Parameters, with the log-likelihood and its derivatives there."""

    theta: np.ndarray
    value: float
    gradient: np.ndarray
    hessian: np.ndarray


class Box(NamedTuple):
    """Each parameter's bounds, which are equal if it is fixed, and its longest step."""

    low: np.ndarray
    high: np.ndarray
    reach: np.ndarray


# Given parameters and a value to beat: the point there, or None if it does not beat the value.
Objective = Callable[[np.ndarray, float], Point | None]


def maximise(objective: Objective, point: Point, box: Box) -> tuple[Point, bool]:
    """The local maximum uphill of `point`, and whether it was reached."""
    for _ in range(_ITERATIONS):
        step = _step(point, box)
        gain = point.gradient @ step / 2
        if gain < _ENOUGH:
            return point._replace(theta=_moved(point.theta, step, box), value=point.value + gain), True
        step /= max(1.0, np.abs(step / box.reach).max())
        for _ in range(_HALVINGS):
            if better := objective(_moved(point.theta, step, box), point.value):
                break
            step /= 2
        else:
            return point, bool(gain < _STALLED)
        point = better
    return point, False


def differenced(
    function: Callable[[np.ndarray], float], theta: np.ndarray, steps: np.ndarray, box: Box
) -> Point:
    """The point at `theta`, by differences that stay inside the box."""
    free = np.flatnonzero(box.low < box.high)
    centre = theta.copy()
    centre[free] = np.clip(theta, box.low + steps, box.high - steps)[free]
    moves = np.diag(steps)

    def change(move: np.ndarray) -> float:
        return function(np.clip(centre + move, box.low, box.high)) - middle

    middle = function(centre)
    gradient, hessian = np.zeros(len(theta)), np.zeros_like(moves)
    for i in free:
        up, down = change(moves[i]), change(-moves[i])
        gradient[i], hessian[i, i] = (up - down) / 2, up + down
    for i, j in combinations(free, 2):
        both = change(moves[i] + moves[j]) + change(-moves[i] - moves[j])
        hessian[i, j] = hessian[j, i] = (both - hessian[i, i] - hessian[j, j]) / 2
    hessian /= np.outer(steps, steps)
    return Point(theta, function(theta), gradient / steps + hessian @ (theta - centre), hessian)


def _moved(theta: np.ndarray, step: np.ndarray, box: Box) -> np.ndarray:
    return np.minimum(np.maximum(theta + step, box.low), box.high)


def _step(point: Point, box: Box) -> np.ndarray:
    """Newton's step in the parameters free to take it, turned uphill if the surface is not concave."""
    at_low, at_high = point.theta <= box.low, point.theta >= box.high
    held = (at_low & (point.gradient <= 0)) | (at_high & (point.gradient >= 0))
    while True:
        step, free = np.zeros(len(held)), np.flatnonzero(~held)
        curvature = -point.hessian[free[:, None], free]
        unit = np.sqrt(np.abs(curvature.diagonal())) + 1e-4 / box.reach[free]
        sizes, axes = np.linalg.eigh(curvature / unit / unit[:, None])
        step[free] = axes @ (point.gradient[free] / unit @ axes / np.maximum(np.abs(sizes), 1e-6)) / unit
        blocked = (at_low & (step < 0)) | (at_high & (step > 0))
        if not blocked.any():
            return step
        held |= blocked
