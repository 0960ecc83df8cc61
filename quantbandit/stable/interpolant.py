"""A standard law's log-density and log-tail as piecewise polynomials, each made when it is first needed.

The bits of |z| + 2 name a cell, four to an octave, so finding one takes no logarithm. A cell whose
polynomial has not converged is halved; one that never converges, at the edge of a support, is integrated.
"""

from __future__ import annotations

import math
import threading
from functools import lru_cache

import numpy as np
from numpy.polynomial import chebyshev

from quantbandit._jit import kernel
from quantbandit.stable.quadrature import integrate

DENSITY, TAIL = 0, 1  # TAIL is P(Z > z) from z = 0 up, and P(Z ≤ z) below

_TERMS = 10
_TOLERANCE = 5e-9  # for the last two Chebyshev coefficients
_NARROWEST = 2.0**-16  # of a cell that may still be halved, as a share of |z| + 2
_BLOCK = 1 << 15
_UNBUILT, _INTEGRATE = 0, -1  # any other link is a row of coefficients, or minus the first of two halves

_PLACE_BITS = 50  # the low bits of a float, which give its place within a cell
_FIRST_CELL, _END_CELL = (np.array([2.0, np.inf]).view(np.int64) >> _PLACE_BITS).tolist()
_EDGES = np.nan_to_num((np.arange(_FIRST_CELL, _END_CELL + 1) << _PLACE_BITS).view(float) - 2)
# A slot's ends in z, the one nearer 0 first. Even roots are right of 0 and odd ones left.
_ROOTS = np.column_stack([_EDGES[:-1], _EDGES[1:], -_EDGES[:-1], -_EDGES[1:]]).reshape(-1, 2)

_NODES = -np.cos(np.linspace(0, np.pi, _TERMS))
_BASIS = chebyshev.chebvander(_NODES, _TERMS - 1)
_TO_CHEBYSHEV, _TO_POWERS = np.linalg.inv(_BASIS).T, np.linalg.solve(np.vander(_NODES), _BASIS).T


class Interpolant:
    """The pieces built so far for one (α, β). Threads may share it."""

    def __init__(self, alpha: float, beta: float) -> None:
        self._alpha, self._beta = alpha, beta
        self._ends = _ROOTS
        self._links = np.zeros(len(_ROOTS), dtype=np.int32)
        self._coefficients = np.zeros((2, 1, _TERMS))
        self._lock = threading.Lock()

    def __call__(self, kind: int, x: np.ndarray, loc: float, scale: float) -> np.ndarray:
        """The log of the DENSITY or the TAIL of scale·Z + loc, at each of a flat array of floats."""
        out = np.empty(len(x))
        with self._lock:
            for first in range(0, len(x), _BLOCK):
                self._fill(kind, x[first : first + _BLOCK], loc, scale, out[first : first + _BLOCK])
        return out

    def _fill(self, kind: int, x: np.ndarray, loc: float, scale: float, out: np.ndarray) -> None:
        offset = -math.log(scale) if kind == DENSITY else 0.0
        waiting = _interpolate(x, loc, scale, offset, self._links, self._coefficients[kind], out)
        if not len(waiting):
            return
        slots = out[waiting].astype(int)
        if (direct := self._links[slots] == _INTEGRATE).any():
            rows = waiting[direct][np.argsort(x[waiting[direct]])]
            out[rows] = self._exact((x[rows] - loc) / scale, x[rows] >= loc)[kind] + offset
            waiting, slots = waiting[~direct], slots[~direct]
        if len(waiting):
            self._build(np.flatnonzero(np.bincount(slots)))
            rest = np.empty(len(waiting))
            self._fill(kind, x[waiting], loc, scale, rest)
            out[waiting] = rest

    def _exact(self, z: np.ndarray, right: np.ndarray) -> np.ndarray:
        density, below, above = integrate(self._alpha, self._beta, z.ravel()).reshape(3, *z.shape)
        return np.array([density, np.where(right, above, below)])

    def _build(self, slots: np.ndarray) -> None:
        """Give each slot a polynomial or two halves, or leave it to the integral."""
        near, far = self._ends[slots].T
        z = near[:, None] + (far - near)[:, None] * (_NODES / 2 + 0.5)
        values = self._exact(z, (far > near)[:, None])
        with np.errstate(invalid="ignore", over="ignore"):
            series = values @ _TO_CHEBYSHEV
            error = np.abs(series[..., -2:]).sum(axis=2)
            converged = error < _TOLERANCE * np.maximum(1, np.abs(values).min(axis=2) / 100)
            powers = series @ _TO_POWERS
        impossible = (values == -np.inf).all(axis=2)
        powers[impossible] = np.append(np.zeros(_TERMS - 1), -np.inf)
        done = (converged | impossible).all(axis=0)
        halved = ~done & (np.abs(far - near) > _NARROWEST * (np.abs(near) + 2))

        links = np.where(done, self._coefficients.shape[1] + np.cumsum(done) - 1, _INTEGRATE)
        self._coefficients = np.concatenate([self._coefficients, powers[:, done]], axis=1)
        if halved.any():
            links[halved] = -len(self._links) - 2 * np.arange(halved.sum())
            middle = near / 2 + far / 2
            halves = np.column_stack([near, middle, middle, far])[halved].reshape(-1, 2)
            self._ends = np.concatenate([self._ends[: len(self._links)], halves])
            self._links = np.concatenate([self._links, np.zeros(len(halves), dtype=np.int32)])
        self._links[slots] = links


@lru_cache(maxsize=128)
def interpolant(alpha: float, beta: float) -> Interpolant:
    """The interpolant that all laws of this shape share."""
    return Interpolant(alpha, beta)


@kernel(fastmath={"contract"})
def _interpolate(
    x: np.ndarray,
    loc: float,
    scale: float,
    offset: float,
    links: np.ndarray,
    coefficients: np.ndarray,
    out: np.ndarray,
) -> np.ndarray:
    """Fill `out` and return the places that have no polynomial; `out` holds their slots."""
    waiting, count = np.empty(len(x), dtype=np.int64), 0
    for i in range(len(x)):
        z = (x[i] - loc) / scale
        if not abs(z) < np.inf:
            out[i] = -abs(z)
            continue
        bits = np.float64(abs(z) + 2).view(np.int64)
        slot = 2 * ((bits >> _PLACE_BITS) - _FIRST_CELL) + (x[i] < loc)
        place = (bits & ((1 << _PLACE_BITS) - 1)) * 2.0 ** (1 - _PLACE_BITS) - 1  # in the cell, from −1 to 1
        while links[slot] < _INTEGRATE:
            outer = place >= 0
            slot, place = outer - links[slot], 2 * place + 1 - 2 * outer
        row = links[slot]
        if row > _UNBUILT:
            total = coefficients[row, 0]
            for term in range(1, _TERMS):
                total = total * place + coefficients[row, term]
            out[i] = total + offset
        else:
            out[i], waiting[count] = slot, i
            count += 1
    return waiting[:count]
