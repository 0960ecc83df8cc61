"""The standard law's density and tails from Zolotarev's integral, to about ten digits everywhere.

Right of ζ = −β·tan(πα/2), the density is α/(π·|α − 1|·(z − ζ)) · ∫ g·exp(−g) dθ, and a tail is
∫ exp(−g) dθ/π or ∫ (1 − exp(−g)) dθ/π, where log g = a(z) + v(θ) and v is monotone. The left is its mirror.

The integrand can be a spike of any width, or two. So θ is replaced by its logit s, and the trapezoid rule
is applied in v + 2s, in which every feature is about 1 wide. v is free of z, so neighbouring z share nodes.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from quantbandit._jit import kernel
from quantbandit.stable.shape import excess, tangent

_STEP = 0.36
_STRETCH = 2.0  # the weight of s in the variable of integration
_NEGLIGIBLE = 1e-11
_END = 150.0  # the logit that stands for an end of the interval
_FAR = 1e22  # beyond it a heavy tail is its leading power
_THIN = 1e5  # beyond this least g, Laplace's approximation is exact enough
_NODES = 8192
_LOGIT, _SPEED, _G, _WEIGHT, _BELOW, _ABOVE = range(6)


class _Side(NamedTuple):
    """The constants of the integral right of ζ. Its three angles are exact even when tiny."""

    alpha: float
    epsilon: float  # α − 1
    skew: float  # −ζ
    length: float  # of the interval of θ
    gap: float  # π − length
    overhang: float  # π − α·length
    log_tail: float  # log of the limit of z^α · P(Z > z)


def integrate(alpha: float, beta: float, z: np.ndarray) -> np.ndarray:
    """Rows of log-density, log P(Z ≤ z) and log P(Z > z) at finite z; quickest if neighbours are close."""
    out = np.empty((3, len(z)))
    shifted = z + beta * tangent(alpha)
    right = shifted > 0 if beta > 0 else shifted >= 0
    out[:, right] = _integrate(_side(alpha, beta), z[right])
    out[:, ~right] = _integrate(_side(alpha, -beta), -z[~right])[[0, 2, 1]]
    return out


def _side(alpha: float, beta: float) -> _Side:
    epsilon, skew = excess(alpha), beta * tangent(alpha)
    sine, cosine = math.sin(math.pi * (1 - alpha / 2)), -math.sin(math.pi * epsilon / 2)
    tail = math.gamma(alpha) * sine * (1 + beta) / math.pi
    return _Side(
        alpha,
        epsilon,
        skew,
        length=math.atan2(sine * (1 + beta), cosine - skew * sine) / alpha,
        gap=math.atan2(sine * (1 - beta), cosine + skew * sine) / alpha,
        overhang=math.atan2(sine * (1 + beta), skew * sine - cosine),
        log_tail=math.log(tail) if tail else -math.inf,
    )


@kernel
def _shape(side: _Side, logit: float) -> tuple[float, float, float, float]:
    """v, dv/ds, and the distances in θ to the ends where g is least and greatest."""
    alpha, epsilon = side.alpha, side.epsilon
    odds = math.exp(logit)
    above = side.length / (1 + odds)
    below = above * odds
    p, q = (above, below) if epsilon > 0 else (below, above)
    # q, αp and this third angle sum to π: each sine is taken of the angle or its supplement, the smaller.
    third = side.overhang + epsilon * q if epsilon > 0 else side.gap - epsilon * p
    sin_q = math.sin(min(q, p + side.gap))
    sin_p = math.sin(min(alpha * p, alpha * q + side.overhang))
    sin_third = math.sin(min(third, alpha * p + q))
    ratio = sin_p / sin_q
    if third < 0.5 and ratio > 0.5:
        versine = sin_third**2 / (1 + math.sqrt(1 - sin_third**2))
        surplus = math.cos(q) * sin_third / sin_q - versine
        log_ratio = math.log1p(surplus)
    else:
        versine, surplus, log_ratio = 1 - math.cos(third), ratio - 1, math.log(ratio)
    v = math.log(sin_third / sin_q) - alpha / epsilon * log_ratio
    slope = ((epsilon - surplus) ** 2 + 2 * alpha * ratio * versine) / (abs(epsilon) * ratio * sin_third)
    return v, slope * below * above / side.length, below, above


@kernel
def _set_node(side: _Side, node: np.ndarray, logit: float, level: float, origin: float) -> None:
    """Fill the node at which v − origin + 2s = level, searching from `logit`. Its g is exp(v − origin)."""
    for _ in range(20):
        v, slope, below, above = _shape(side, logit)
        speed = _STEP / (slope + _STRETCH)
        move = ((origin - v) + (level - _STRETCH * logit)) / (slope + _STRETCH)
        logit += min(max(move, -0.5), 0.5)
        if abs(move) < 1e-10:
            break
    node[_LOGIT], node[_SPEED], node[_G] = logit, speed, math.exp(level - _STRETCH * logit)
    node[_WEIGHT] = speed * below * above / side.length
    node[_BELOW], node[_ABOVE] = speed * slope * below, speed * slope * above


@kernel
def _solve(side: _Side, v: float) -> float:
    """The logit at which `_shape` gives v."""
    low, high = -_END, _END
    for _ in range(50):
        middle = (low + high) / 2
        if _shape(side, middle)[0] < v:
            low = middle
        else:
            high = middle
    return low


@kernel
def _integrate(side: _Side, z: np.ndarray) -> np.ndarray:
    alpha, epsilon, length = side.alpha, side.epsilon, side.length
    out = np.empty((3, len(z)))
    nodes = np.empty((_NODES, 6))
    home = _NODES // 2
    first = last = centre = home
    origin, anchor = math.nan, 0.0
    cosine = 1 / math.hypot(1.0, side.skew)
    thin = (side.overhang if epsilon > 0 else side.gap) == 0  # then g stays above a positive floor
    least_v = _shape(side, -_END)[0] if thin else -math.inf

    for i in range(len(z)):
        if length == 0 or (z[i] > _FAR and not (thin and epsilon > 0)):
            log_sf = side.log_tail - alpha * math.log(max(z[i], _FAR))
            out[0, i], out[1, i], out[2, i] = log_sf + math.log(alpha / max(z[i], _FAR)), 0.0, log_sf
            continue
        distance = max(z[i] + side.skew, 1e-20)
        if side.skew > 1 and distance > side.skew / 2:
            log_y = math.log1p(z[i] * cosine - cosine**2 / (1 + side.skew * cosine))
        else:
            log_y = math.log(distance * cosine)
        a = alpha / epsilon * log_y - math.log(cosine)
        floor = math.exp(a + least_v)

        # The sums are of g·exp(floor − g), by dθ and, for the tails integrated by parts, by distance × dv.
        density = below = above = 0.0
        if floor > _THIN:
            density = math.sqrt(math.pi / (2 * alpha) * min(floor, 1e300))
            below = density / floor
        else:
            if not abs(a + origin) < 60 or abs(centre - home) > home // 4:
                origin = math.log1p(floor) - a
                anchor = _solve(side, origin)
                first = last = centre = home
                _set_node(side, nodes[home], anchor, _STRETCH * anchor, origin)
                factor = 1 + floor
            else:
                factor = math.exp(a + origin)
            start = centre
            for way in (1, -1):
                j = start if way > 0 else start - 1
                while 0 <= j < _NODES:
                    if j < first or j > last:
                        speed = nodes[j - way, _SPEED]
                        trend = math.sqrt(speed / nodes[j - 2 * way, _SPEED]) if last > first else 1.0
                        guess = nodes[j - way, _LOGIT] + way * speed * trend
                        _set_node(side, nodes[j], guess, _STRETCH * anchor + (j - home) * _STEP, origin)
                        first, last = min(first, j), max(last, j)
                    g = factor * nodes[j, _G]
                    term = g * math.exp(floor - g)
                    density += term * nodes[j, _WEIGHT]
                    below += term * nodes[j, _BELOW]
                    above += term * nodes[j, _ABOVE]
                    if way * (g - floor - 1) < 0:
                        centre = j
                    elif way > 0:
                        if term * length <= _NEGLIGIBLE * min(density, below):
                            break
                    elif term * nodes[j, _WEIGHT] < _NEGLIGIBLE * _STEP * density and (
                        thin or g * length < _NEGLIGIBLE * above
                    ):
                        break
                    j += way

        out[0, i] = math.log(density * alpha / (math.pi * abs(epsilon))) - math.log(distance) - floor
        log_below = math.log(below / math.pi) - floor
        above = (above * math.exp(-floor) - length * math.expm1(-floor)) / math.pi
        if epsilon > 0:
            out[1, i], out[2, i] = math.log(side.gap / math.pi + above), log_below
        else:
            out[1, i] = log_below if thin else math.log(side.gap / math.pi + math.exp(log_below))
            out[2, i] = math.log(above)
    return out
