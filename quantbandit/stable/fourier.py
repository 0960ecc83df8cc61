"""A sample's log-likelihood with its exact first and second derivatives, by Fourier inversion.

f(z) = Re ∫ exp(−ikz)·φ(k) dk/π, and a derivative in α or β is the same integral of that derivative of φ.
With fixed nodes in k and z, one matrix takes φ to polynomial pieces of f. For |z| < 2 the path of k is the
real axis; beyond, it is a ray below it, whose nodes serve every octave of z. The error is about 1e-7 of a
heavy tail's density at that z, so a thin tail is lost: the caller is told when a point lies in one.
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from quantbandit._jit import kernel
from quantbandit.stable.newton import Point
from quantbandit.stable.shape import tangent

_TERMS = 10
_NODES = -np.cos((np.arange(_TERMS) + 0.5) * np.pi / _TERMS)
_TO_POWERS = np.linalg.inv(np.vander(_NODES))
_GRIDS = ((1.0, 4), (0.8, 8), (0.65, 16), (0.5, 32))  # from this α up, so many cells span 0 ≤ z < 2
_DECAY = 24.0  # φ is dropped beyond k^α = this

_OCTAVES = 100
_RAY_ANGLE = math.pi / 8
_PER_OCTAVE = 8  # nodes on the ray
_RAY_LENGTH = 27 * _PER_OCTAVE  # nodes that one octave uses, from k·z = 2^7 down
_RAY_LOGS = (6 - np.arange(_RAY_LENGTH + _OCTAVES * _PER_OCTAVE) / _PER_OCTAVE) * math.log(
    2
) - 1j * _RAY_ANGLE
_FLOOR = 1e-5  # the least trusted density, as a share of (1 + |z|)^−(1 + α)
_SIDES = np.array([[1j], [-1j]])  # left of 0 is right of 0 with β mirrored


def log_likelihood(x: np.ndarray, theta: np.ndarray) -> tuple[Point, bool]:
    """The point at (α, β, log scale, loc) for sorted x, and whether to trust it. If not, it is too high."""
    alpha, beta, log_scale, loc = theta.tolist()
    if abs(alpha - 1) < 1e-5:  # the derivatives in α cancel badly here
        alpha = 1 + 1e-5
    scale = math.exp(log_scale)
    octaves = min(math.frexp(max(loc - x[0], x[-1] - loc, 2 * scale) / scale)[1], _OCTAVES)

    axis_logs, axis_matrix = _axis(*next(grid for grid in _GRIDS if alpha >= grid[0]))
    used = int(np.searchsorted(axis_logs, math.log(_DECAY) / alpha))
    logs = np.concatenate([axis_logs[:used], _RAY_LOGS[: _RAY_LENGTH + (octaves - 1) * _PER_OCTAVE]])
    waves = _characteristic(logs, alpha, beta).view(float)
    waves[::6, : 2 * used : 2] += 1  # only on the ray does the 1 integrate to nothing
    centre = waves[:, : 2 * used] @ axis_matrix[: 2 * used]
    windows = sliding_window_view(waves[:, 2 * used :], 2 * _RAY_LENGTH, axis=1)[:, :: 2 * _PER_OCTAVE]
    tails = windows.reshape(-1, 2 * _RAY_LENGTH) @ _ray_matrix()
    pieces = np.concatenate([centre, tails.reshape(12, -1)], axis=1).reshape(2, 6, -1, _TERMS)

    value, gradient, hessian, trusted = _sums(x, alpha, scale, loc, pieces, centre.shape[1] // _TERMS)
    return Point(theta, value, gradient, hessian), trusted


def _characteristic(log_k: np.ndarray, alpha: float, beta: float) -> np.ndarray:
    """φ − 1 and φ's derivatives in α, β, αα, αβ and ββ: six rows for each side of 0."""
    tan = tangent(alpha)
    tan_1 = math.pi / 2 * (1 + tan**2)
    tan_2 = math.pi * tan * tan_1
    power = np.exp(alpha * log_k)
    power_1 = power * log_k
    power_2 = power_1 * log_k
    surplus = np.exp(log_k) * np.expm1((alpha - 1) * log_k)
    skew = _SIDES * (tan * surplus)
    skew_1 = _SIDES * (tan_1 * surplus + tan * power_1)
    skew_2 = _SIDES * (tan_2 * surplus + 2 * tan_1 * power_1 + tan * power_2)
    less_one = np.expm1(beta * skew - power)
    log_1 = beta * skew_1 - power_1
    rows = np.stack(
        [less_one, log_1, skew, log_1**2 + beta * skew_2 - power_2, log_1 * skew + skew_1, skew**2], 1
    )
    rows[:, 1:] *= 1 + less_one[:, None]
    return rows.reshape(12, -1)


@cache
def _axis(least_alpha: float, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """log k on the real axis, crowded near 0 and evenly spaced far from it, and the matrix for 0 ≤ z < 2."""
    step, unit = 0.2, 3.0
    u = np.arange(-6, _DECAY ** (1 / least_alpha) / unit + 1, step)
    crowding = np.exp(-u - 3)
    k = unit * np.logaddexp(0, u - crowding)
    weights = step * unit * (1 + crowding) / (1 + np.exp(crowding - u))
    return np.log(k), _matrix(k, weights, np.linspace(0, 2, cells + 1))


@cache
def _ray_matrix() -> np.ndarray:
    """The matrix for the two cells from z = 2 to 4. Slid along the ray, it gives f·2^n at z·2^n."""
    k = np.exp(_RAY_LOGS[:_RAY_LENGTH])
    return _matrix(k, k * (math.log(2) / _PER_OCTAVE), np.array([2.0, 3.0, 4.0]))


def _matrix(k: np.ndarray, weights: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """What takes φ(k), real and imaginary parts in turn, to f's coefficients between each pair of edges."""
    half = (edges[1] - edges[0]) / 2
    within = np.exp(-1j * half * np.outer(k, _NODES)) @ _TO_POWERS.T
    middles = np.exp(-1j * np.outer(k, edges[:-1] + half)) * (weights / np.pi)[:, None]
    terms = middles[:, :, None] * within[:, None, :]
    return np.stack([terms.real, -terms.imag], axis=1).reshape(2 * len(k), -1)


@kernel(fastmath={"contract"})
def _sums(
    x: np.ndarray, alpha: float, scale: float, loc: float, pieces: np.ndarray, central: int
) -> tuple[float, np.ndarray, np.ndarray, bool]:
    value, trusted = -len(x) * math.log(scale), True
    gradient, hessian = np.zeros(4), np.zeros((4, 4))
    for i in range(len(x)):
        z = (x[i] - loc) / scale
        if abs(z) < 2:
            position, stretch, octave = abs(z) * (central / 2), float(central), 0
        else:
            mantissa, exponent = math.frexp(abs(z))
            octave = exponent - 2
            position, stretch = central + 2 * octave + (4 * mantissa - 2), 8 * mantissa / abs(z)
        f = f_z = f_zz = f_a = f_az = f_b = f_bz = f_aa = f_ab = f_bb = 0.0
        if position < pieces.shape[2]:
            side, cell = int(z < 0), int(position)
            place = 2 * (position - cell) - 1
            for term in range(_TERMS):
                f_zz, f_z = f_zz * place + 2 * f_z, f_z * place + f
                f_az, f_bz = f_az * place + f_a, f_bz * place + f_b
                f = f * place + pieces[side, 0, cell, term]
                f_a = f_a * place + pieces[side, 1, cell, term]
                f_b = f_b * place + pieces[side, 2, cell, term]
                f_aa = f_aa * place + pieces[side, 3, cell, term]
                f_ab = f_ab * place + pieces[side, 4, cell, term]
                f_bb = f_bb * place + pieces[side, 5, cell, term]
        log_f = math.log(max(f, 1e-300)) - octave * math.log(2)
        if f <= 0 or (f < _FLOOR and log_f < math.log(_FLOOR) - (1 + alpha) * math.log1p(abs(z))):
            value += -(1 + alpha) * math.log1p(abs(z)) + (math.log(_FLOOR) if f else 0.0)
            trusted = False
            continue
        value += log_f

        # Derivatives of log f. z falls by z per unit of log scale, and by 1/scale per unit of loc.
        stretch = -stretch if z < 0 else stretch
        a, b, slope = f_a / f, f_b / f, f_z * stretch / f
        a_z, b_z = f_az * stretch / f - a * slope, f_bz * stretch / f - b * slope
        bend = f_zz * stretch**2 / f - slope**2
        gradient[0] += a
        gradient[1] += b
        gradient[2] -= z * slope + 1
        gradient[3] -= slope / scale
        hessian[0, 0] += f_aa / f - a * a
        hessian[0, 1] += f_ab / f - a * b
        hessian[1, 1] += f_bb / f - b * b
        hessian[0, 2] -= z * a_z
        hessian[1, 2] -= z * b_z
        hessian[2, 2] += z * (slope + z * bend)
        hessian[0, 3] -= a_z / scale
        hessian[1, 3] -= b_z / scale
        hessian[2, 3] += (slope + z * bend) / scale
        hessian[3, 3] += bend / scale**2
    for row in range(4):
        for column in range(row):
            hessian[row, column] = hessian[column, row]
    return value, gradient, hessian, trusted
