"""Fourier inversion along a fixed path, on which a matrix takes the characteristic function to the density.

f(z) = Re ∫ exp(−ikz)·φ(k) dk/π. For |z| < 2 the path of k is the real axis; beyond, it is a ray below it,
whose nodes serve every octave of z. The error is a share of a heavy tail's density, so a thin tail is lost.
"""

from __future__ import annotations

import math

import numpy as np

from quantbandit._jit import kernel
from quantbandit.stable.shape import excess, tangent

OCTAVES = 100  # of z, from 2 up

_DECAY = 24.0  # φ is dropped beyond k^α = this
_RAY_ANGLE = math.pi / 7.5
_PER_OCTAVE = 9  # nodes on the ray
_RAY_OCTAVES = 25, 46  # of k that one of z uses, from k·z = 2^7 down: for the density, and for the tail
_SHAPES = 24
_HALVINGS, _SERIES = 11, tuple(1 / math.factorial(power) for power in range(8, 0, -1))


class Contour:
    """For α from `least_alpha` up, gives f at the same `places`, from −1 to 1, in each of a row of cells.

    `central` equal cells span 0 ≤ z < 2, and `per_octave` each octave. The values in the nth octave are
    multiplied by 2^n. With `tail` it gives P(Z > z), the same integral of φ/ik, and multiplies nothing.
    """

    def __init__(
        self, least_alpha: float, central: int, per_octave: int, places: np.ndarray, tail: bool = False
    ) -> None:
        axis, axis_weights = _axis(least_alpha)
        self._length = length = _RAY_OCTAVES[tail] * _PER_OCTAVE
        ray = 2.0 ** (6 - np.arange(length + OCTAVES * _PER_OCTAVE) / _PER_OCTAVE) * np.exp(-1j * _RAY_ANGLE)
        ray_weights = ray[:length] * (math.log(2) / _PER_OCTAVE)
        # The last node stands for all those past it too, where φ − 1 falls as k.
        ray_weights[-1] /= 1 - 2 ** ((tail - 2) / _PER_OCTAVE)
        if tail:
            axis_weights, ray_weights = axis_weights / (1j * axis), ray_weights / (1j * ray[:length])
        self.central, self.k = central, np.concatenate([axis, ray])
        self.log_k = np.log(self.k)
        self._centre = _matrix(axis, axis_weights, np.linspace(0, 2, central + 1), places)
        self._of_one = self._centre[::2].sum(axis=0) + tail / 2  # only on the ray does 1 add nothing
        octave = _matrix(ray[:length], ray_weights, np.linspace(2, 4, per_octave + 1), places)
        # An octave is so smooth that a few shapes make up all of its values, which halves the work.
        self._shapes = np.linalg.svd(octave, full_matrices=False)[2][:_SHAPES]
        self._octave = self._shapes @ octave.T

    def characteristic(self, alpha: float, beta: float, octaves: int) -> np.ndarray:
        """Rows of φ − 1, the same with β mirrored, k^α and k^α − k, at the nodes that these octaves use."""
        nodes = len(self.k) - (OCTAVES + 1 - octaves) * _PER_OCTAVE
        return _characteristic(self.k, self.log_k, nodes, excess(alpha), beta * tangent(alpha))

    def invert(self, waves: np.ndarray) -> np.ndarray:
        """A row of cells for each row of `waves`. The first two are φ − 1; any others, φ's derivatives."""
        parts, on_axis = waves.view(float), len(self._centre)
        octaves = (self._octave @ _windows(parts, on_axis, self._length).T).T @ self._shapes
        return _joined(parts[:, :on_axis] @ self._centre, self._of_one, octaves)


def _axis(least_alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights on the real axis, crowded near 0 and evenly spaced far from it."""
    step, unit = 0.2, 3.0
    u = np.arange(-6, _DECAY ** (1 / least_alpha) / unit + 1, step)
    crowding = np.exp(-u - 3)
    return unit * np.logaddexp(0, u - crowding), step * unit * (1 + crowding) / (1 + np.exp(crowding - u))


def _matrix(k: np.ndarray, weights: np.ndarray, edges: np.ndarray, places: np.ndarray) -> np.ndarray:
    """What takes φ(k), real and imaginary parts in turn, to f between each pair of edges."""
    half = (edges[1] - edges[0]) / 2
    within = np.exp(-1j * half * np.outer(k, places))
    middles = np.exp(-1j * np.outer(k, edges[:-1] + half)) * (weights / np.pi)[:, None]
    terms = middles[:, :, None] * within[:, None, :]
    return np.stack([terms.real, -terms.imag], axis=1).reshape(2 * len(k), -1)


@kernel(fastmath={"contract"})
def _characteristic(k: np.ndarray, log_k: np.ndarray, nodes: int, epsilon: float, skew: float) -> np.ndarray:
    rows, real, imaginary = np.empty((4, nodes), np.complex128), np.empty(2 * nodes), np.empty(2 * nodes)
    for i in range(nodes):
        real[i], imaginary[i] = epsilon * log_k[i].real, epsilon * log_k[i].imag
    _expm1(real[:nodes], imaginary[:nodes])
    turn = complex(math.cos(epsilon * _RAY_ANGLE), -math.sin(epsilon * _RAY_ANGLE))
    for i in range(nodes):
        power = k[i] * math.exp(epsilon * log_k[i].real) * (turn if k[i].imag else 1)
        surplus = k[i] * complex(real[i], imaginary[i])
        rows[2, i], rows[3, i] = power, surplus
        for at, signed in (i, skew), (nodes + i, -skew):
            log_phi = 1j * signed * surplus - power
            real[at], imaginary[at] = log_phi.real, log_phi.imag
    _expm1(real, imaginary)
    for side in range(2):
        for i in range(nodes):
            rows[side, i] = complex(real[side * nodes + i], imaginary[side * nodes + i])
    return rows


@kernel(fastmath={"contract"})
def _expm1(real: np.ndarray, imaginary: np.ndarray) -> None:
    """exp(w) − 1 in place, for |w| up to a few hundred, by a series and squaring, which vectorise."""
    for i in range(len(real)):
        small, value = complex(real[i] * 0.5**_HALVINGS, imaginary[i] * 0.5**_HALVINGS), 0j
        for term in _SERIES:
            value = complex(value.real + term, value.imag) * small
        for _ in range(_HALVINGS):
            value *= complex(value.real + 2, value.imag)
        vanishes = real[i] < -45
        real[i], imaginary[i] = -1.0 if vanishes else value.real, 0.0 if vanishes else value.imag


@kernel
def _windows(parts: np.ndarray, start: int, length: int) -> np.ndarray:
    """Each row's stretch of the ray for each octave."""
    octaves = ((parts.shape[1] - start) // 2 - length) // _PER_OCTAVE + 1
    windows = np.empty((len(parts) * octaves, 2 * length))
    for row in range(len(windows)):
        stretch = parts[row // octaves, start + 2 * _PER_OCTAVE * (row % octaves) :]
        for column in range(2 * length):
            windows[row, column] = stretch[column]
    return windows


@kernel
def _joined(centre: np.ndarray, of_one: np.ndarray, octaves: np.ndarray) -> np.ndarray:
    for row in range(2):
        for column in range(len(of_one)):
            centre[row, column] += of_one[column]
    return np.concatenate((centre, octaves.reshape(len(centre), -1)), axis=1)
