"""A sample's log-likelihood with its exact first and second derivatives, by Fourier inversion.

A derivative of the density in α or β is the inverse of that derivative of φ, here as polynomial pieces.
Their error is about 1e-7 of a heavy tail's density, and the caller is told when a point lies in a thin one
or too far out.
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from quantbandit._jit import kernel
from quantbandit.stable.contour import OCTAVES, Contour
from quantbandit.stable.newton import Point
from quantbandit.stable.shape import tangent

_TERMS = 10
_NODES = -np.cos((np.arange(_TERMS) + 0.5) * np.pi / _TERMS)
_TO_POWERS = np.linalg.inv(np.vander(_NODES)).T.copy()
_GRIDS = ((1.0, 4), (0.8, 8), (0.65, 16), (0.5, 32))  # from this α up, so many cells span 0 ≤ z < 2
_SPARE_BITS = 22  # each octave of z loses α − 1 bits to cancellation
_FLOOR = 1e-5  # the least trusted density, as a share of (1 + |z|)^−(1 + α)


def log_likelihood(x: np.ndarray, theta: np.ndarray) -> tuple[Point, bool]:
    """The point at (α, β, log scale, loc) for sorted x, and whether to trust it. If not, it is too high."""
    alpha, beta, log_scale, loc = theta.tolist()
    if abs(alpha - 1) < 1e-5:  # the derivatives in α cancel badly here
        alpha = 1 + 1e-5
    scale = math.exp(log_scale)
    needed = math.frexp(max(loc - x[0], x[-1] - loc, 2 * scale) / scale)[1]
    octaves = min(needed, OCTAVES, int(_SPARE_BITS / max(alpha - 1, 0.01)))
    contour = _contour(*next(grid for grid in _GRIDS if alpha >= grid[0]))
    waves = _derivatives(contour.characteristic(alpha, beta, octaves), contour.log_k, tangent(alpha), beta)
    pieces = (contour.invert(waves).reshape(-1, _TERMS) @ _TO_POWERS).reshape(6, 2, -1, _TERMS)
    value, gradient, hessian, trusted = _sums(x, alpha, scale, loc, pieces, contour.central)
    return Point(theta, value, gradient, hessian), trusted


@cache
def _contour(least_alpha: float, central: int) -> Contour:
    return Contour(least_alpha, central, 2, _NODES)


@kernel(fastmath={"contract"})
def _derivatives(rows: np.ndarray, log_k: np.ndarray, tan: float, beta: float) -> np.ndarray:
    """φ − 1 and φ's derivatives in α, β, αα, αβ and ββ: for each, a row right of 0 and a row left of it."""
    waves = np.empty((12, rows.shape[1]), np.complex128)
    tan_1 = math.pi / 2 * (1 + tan**2)
    tan_2 = math.pi * tan * tan_1
    for side in range(2):
        turn = -1j if side else 1j  # left of 0 is right of 0 with β mirrored
        for i in range(rows.shape[1]):
            phi, surplus, power_1 = 1 + rows[side, i], rows[3, i], rows[2, i] * log_k[i]
            power_2 = power_1 * log_k[i]
            skew = turn * tan * surplus
            skew_1 = turn * (tan_1 * surplus + tan * power_1)
            skew_2 = turn * (tan_2 * surplus + 2 * tan_1 * power_1 + tan * power_2)
            log_1 = beta * skew_1 - power_1
            waves[side, i], waves[2 + side, i], waves[4 + side, i] = rows[side, i], phi * log_1, phi * skew
            waves[6 + side, i] = phi * (log_1 * log_1 + beta * skew_2 - power_2)
            waves[8 + side, i], waves[10 + side, i] = phi * (log_1 * skew + skew_1), phi * skew * skew
    return waves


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
                f = f * place + pieces[0, side, cell, term]
                f_a = f_a * place + pieces[1, side, cell, term]
                f_b = f_b * place + pieces[2, side, cell, term]
                f_aa = f_aa * place + pieces[3, side, cell, term]
                f_ab = f_ab * place + pieces[4, side, cell, term]
                f_bb = f_bb * place + pieces[5, side, cell, term]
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
