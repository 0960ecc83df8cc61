"""A standard law's log-density or log-tail as piecewise polynomials.

The bits of max(|z|, 1 + |z|/2) name a cell, four to an octave, so finding one takes no logarithm. The
usual cells come at once from Fourier inversion; any other is made from Zolotarev's integral when first
needed. One that has not converged is halved; one that never does, at the edge of a support, is integrated.
"""

from __future__ import annotations

import math
import threading
from functools import cache, lru_cache

import numpy as np
from numpy.polynomial import chebyshev

from quantbandit._jit import kernel
from quantbandit.stable.contour import Contour
from quantbandit.stable.quadrature import integrate

DENSITY, TAIL = 0, 1  # TAIL is P(Z > z) from z = 0 up, and P(Z ≤ z) below

_TERMS = 12
_TOLERANCE = 5e-9  # for the last two Chebyshev coefficients
_NARROWEST = 2.0**-16  # of a cell that may still be halved, as a share of |z| + 2
_BLOCK = 1 << 15
_UNBUILT, _INTEGRATE = 0, -1  # any other link is 1 + a row of coefficients, or minus the first of two halves

_PLACE_BITS = 50  # the low bits of a float, which give its place within a cell
_FIRST_CELL, _END_CELL = (np.array([1.0, np.inf]).view(np.int64) >> _PLACE_BITS).tolist()
_EDGES = np.nan_to_num((np.arange(_FIRST_CELL, _END_CELL + 1) << _PLACE_BITS).view(float))
_EDGES[:4] = 2 * _EDGES[:4] - 2
# A slot's ends in z, the one nearer 0 first. Even roots are right of 0 and odd ones left.
_ROOTS = np.column_stack([_EDGES[:-1], _EDGES[1:], -_EDGES[:-1], -_EDGES[1:]]).reshape(-1, 2)

_NODES = -np.cos(np.linspace(0, np.pi, _TERMS))
_BASIS = chebyshev.chebvander(_NODES, _TERMS - 1)
# From values at the nodes to a polynomial's coefficients, and then to its last two in Chebyshev's basis.
_TRANSFORM = np.vstack([np.linalg.inv(np.vander(_NODES)), np.linalg.inv(_BASIS)[-2:]]).T.copy()

_LEAST_ALPHA, _REACH = 0.9, 14  # Fourier inversion is asked for |z|^α up to 2 to this power
_THINNEST = 4e-3  # the least value that it is trusted with, as a share of a heavy tail's power of 1 + |z|
_LOG_EDGES = np.log1p(_EDGES[: 4 * math.ceil(_REACH / _LEAST_ALPHA) + 1])


class Interpolant:
    """The pieces built so far for one (α, β) and kind, DENSITY or TAIL. Threads may share it."""

    def __init__(self, alpha: float, beta: float, kind: int) -> None:
        self._alpha, self._beta, self._kind = alpha, beta, kind
        self._ends = _ROOTS
        self._links = np.zeros(len(_ROOTS), dtype=np.int32)
        self._coefficients = np.empty((0, _TERMS))
        self._lock = threading.Lock()
        if alpha >= _LEAST_ALPHA:
            contour, octaves = _contour(kind), math.ceil(_REACH / alpha) - 1
            values = contour.invert(contour.characteristic(alpha, beta, octaves)[:2])
            self._coefficients, links = _polynomials(_trusted_logs(values, alpha, kind == DENSITY), 0)
            self._links[: len(links)] = links

    def __call__(self, x: np.ndarray, loc: float = 0.0, scale: float = 1.0) -> np.ndarray:
        """The log of the density or tail of scale·Z + loc, at each of a flat array of floats."""
        out = np.empty(len(x))
        with self._lock:
            for first in range(0, len(x), _BLOCK):
                self._fill(x[first : first + _BLOCK], loc, scale, out[first : first + _BLOCK])
        return out

    def _fill(self, x: np.ndarray, loc: float, scale: float, out: np.ndarray) -> None:
        offset = -math.log(scale) if self._kind == DENSITY else 0.0
        waiting = _interpolate(x, loc, scale, offset, self._links, self._coefficients, out)
        if not len(waiting):
            return
        slots = out[waiting].astype(int)
        if (direct := self._links[slots] == _INTEGRATE).any():
            rows = waiting[direct][np.argsort(x[waiting[direct]])]
            out[rows] = self._exact((x[rows] - loc) / scale, x[rows] >= loc) + offset
            waiting, slots = waiting[~direct], slots[~direct]
        if len(waiting):
            self._build(np.flatnonzero(np.bincount(slots)))
            rest = np.empty(len(waiting))
            self._fill(x[waiting], loc, scale, rest)
            out[waiting] = rest

    def _exact(self, z: np.ndarray, right: np.ndarray) -> np.ndarray:
        rows = integrate(self._alpha, self._beta, z.ravel()).reshape(3, *z.shape)
        return rows[0] if self._kind == DENSITY else np.where(right, rows[2], rows[1])

    def _build(self, slots: np.ndarray) -> None:
        """Give each slot a polynomial or two halves, or leave it to the integral."""
        near, far = self._ends[slots].T
        z = near[:, None] + (far - near)[:, None] * (_NODES / 2 + 0.5)
        powers, links = _polynomials(self._exact(z, (far > near)[:, None]), len(self._coefficients))
        self._coefficients = np.concatenate([self._coefficients, powers])
        links[links == _UNBUILT] = _INTEGRATE
        halved = (links == _INTEGRATE) & (np.abs(far - near) > _NARROWEST * (np.abs(near) + 2))
        if halved.any():
            links[halved] = -len(self._links) - 2 * np.arange(halved.sum())
            middle = near / 2 + far / 2
            halves = np.column_stack([near, middle, middle, far])[halved].reshape(-1, 2)
            self._ends = np.concatenate([self._ends[: len(self._links)], halves])
            self._links = np.concatenate([self._links, np.zeros(len(halves), dtype=np.int32)])
        self._links[slots] = links


@lru_cache(maxsize=256)
def interpolant(alpha: float, beta: float, kind: int) -> Interpolant:
    """The interpolant that all laws of this shape share."""
    return Interpolant(alpha, beta, kind)


@cache
def _contour(kind: int) -> Contour:
    return Contour(_LEAST_ALPHA, 4, 4, _NODES, tail=kind == TAIL)


@kernel
def _trusted_logs(values: np.ndarray, alpha: float, density: bool) -> np.ndarray:
    """From the contour's two sides to a row of logs for each slot; NaN in a thin tail."""
    logs = np.empty((values.size // _TERMS, _TERMS))
    for slot in range(len(logs)):
        cell, side = slot // 2, slot % 2
        shift = max(cell // 4 - 1, 0) * math.log(2) * density
        least = math.log(_THINNEST) - (alpha + density) * _LOG_EDGES[cell + 1]
        for node in range(_TERMS):
            value = math.log(max(values[side, cell * _TERMS + node], 1e-300)) - shift
            logs[slot, node] = value if value > least else np.nan
    return logs


@kernel(fastmath={"contract"})
def _polynomials(values: np.ndarray, first: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's coefficients, and links to those that converged, for storing from row `first` on."""
    powers, links = np.empty(values.shape), np.zeros(len(values), np.int32)
    rises, sums = np.empty(_TERMS), np.empty(_TERMS + 2)
    for row in range(len(values)):
        level, least, size = values[row, 0], np.inf, 0.0
        for node in range(_TERMS):
            rises[node] = 0.0 if values[row, node] == level else values[row, node] - level  # it may be −∞
            least = min(least, abs(values[row, node]))
        for term in range(_TERMS + 2):
            total = 0.0
            for node in range(_TERMS):
                total += rises[node] * _TRANSFORM[node, term]
            sums[term] = total
        for term in range(_TERMS):
            powers[row, term], size = sums[term], size + abs(sums[term])
        powers[row, -1] += level
        if abs(sums[-2]) + abs(sums[-1]) < _TOLERANCE * max(1.0, least / 100) and size < np.inf:
            links[row] = 1 + first + row
    return powers, links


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
        bits = np.float64(max(abs(z), 1 + abs(z) / 2)).view(np.int64)
        slot = 2 * ((bits >> _PLACE_BITS) - _FIRST_CELL) + (x[i] < loc)
        place = (bits & ((1 << _PLACE_BITS) - 1)) * 2.0 ** (1 - _PLACE_BITS) - 1  # in the cell, from −1 to 1
        while links[slot] < _INTEGRATE:
            outer = place >= 0
            slot, place = outer - links[slot], 2 * place + 1 - 2 * outer
        if links[slot] > _UNBUILT:
            row = np.uint32(links[slot] - 1)
            total = coefficients[row, 0]
            for term in range(1, _TERMS):
                total = total * place + coefficients[row, term]
            out[i] = total + offset
        else:
            out[i], waiting[count] = slot, i
            count += 1
    return waiting[:count]
