"""Buckle's (1995) sampler for a stable law's parameters: the paper's equations (6) to (12).

A reward is δ + σ·t(y)·w^(1/k), with y uniform on (−½, ½), w exponential and k = α/(α − 1). As in (10) to
(12), a Metropolis step holds each reward's w and solves for its y, so the likelihood is that step's
Jacobian, 1/(σ·w^(1/k)·t′(y)). No stable density is ever computed.

A state is the three coordinates of a `Prior` and the S0 location. That location, unlike the mean δ, hardly
depends on the shape, so the chain mixes faster. y is kept as asinh(tan πy), which asinh t nearly follows.
"""

import math

import numpy as np

from quantbandit._jit import kernel
from quantbandit.strategies.posterior.family import MAX_ALPHA, MIN_ALPHA

REWARD, LOG_W, Y, _PROPOSED_Y = range(4)  # what is kept of each reward
FIELDS = 4
LOCATION = 3  # in a state

_ORDER = (LOCATION, 1, 2, 0)
_INFORMATION = (1.0, 0.04, 0.04)  # roughly what one reward tells of each coordinate
_FURTHEST = (40.0, 14.0, 14.0)  # beyond these, t(y) loses its digits
_JUMPS = 0.2


@kernel
def parameters(state: np.ndarray, floor: float) -> tuple[float, float, float, float]:
    """A state's α, and Buckle's η, σ and δ. His skew has the opposite sign to the usual β; δ is the mean."""
    alpha = MIN_ALPHA + (MAX_ALPHA - MIN_ALPHA) / (1 + math.exp(-state[1]))
    scale, lean = floor + math.exp(state[0]), math.tanh(state[2] / 2) * math.tan(math.pi * alpha / 2)
    eta = math.atan(lean)
    return alpha, eta, scale / math.cos(eta) ** (1 / alpha), state[LOCATION] - scale * lean


@kernel
def solve(target: float, y: float, alpha: float, eta: float) -> tuple[float, float]:
    """The y at which equation (7) gives `target`, by Newton's method from `y`, and log t′ there."""
    low, high, goal, slope = -200.0, 200.0, math.asinh(target), 1.0
    for _ in range(100):
        growth = math.exp(y)
        tangent, secant = (growth - 1 / growth) / 2, (growth + 1 / growth) / 2
        angle = math.atan(tangent)
        outer, inner = alpha * angle + eta, (alpha - 1) * angle + eta
        sine, cosine = math.sin(outer), math.cos(inner)
        factor = (secant * cosine) ** (1 / alpha) / cosine
        bend = (tangent + (alpha - 1) ** 2 * math.sin(inner) / cosine) / alpha
        t, slope = factor * sine, factor * (alpha * math.cos(outer) + sine * bend)
        miss = math.asinh(t) - goal
        step = miss * secant * math.sqrt(1 + t * t) / slope
        if abs(step) < 1e-6:
            break
        low, high = (low, y) if miss > 0 else (y, high)
        step = min(max(step, -8.0), 8.0)
        # Newton's steps can swing from one end of the bracket to the other without closing it.
        y = y - step if low < y - step < high and abs(step) < (high - low) / 2 else (low + high) / 2
    return y, math.log(math.pi * slope)


@kernel
def _log_jacobian(z: float, log_w: float, y: float, alpha: float, eta: float) -> tuple[float, float]:
    """The y of a standardised reward with this w, and log dy/dz."""
    log_stretch = log_w * (alpha - 1) / alpha
    y, log_slope = solve(z * math.exp(-log_stretch), y, alpha, eta)
    return y, -log_stretch - log_slope


@kernel
def _log_likelihood(kept: np.ndarray, state: np.ndarray, unit: float, floor: float) -> float:
    alpha, eta, sigma, delta = parameters(state, floor)
    total = -len(kept) * math.log(sigma)
    for at in range(len(kept)):
        z = (kept[at, REWARD] / unit - delta) / sigma
        kept[at, _PROPOSED_Y], term = _log_jacobian(z, kept[at, LOG_W], kept[at, Y], alpha, eta)
        total += term
    return total


@kernel
def _renew(kept: np.ndarray, state: np.ndarray, unit: float, floor: float, rng: np.random.Generator) -> float:
    """A Metropolis step for each reward's auxiliary variable, from its prior. Gives the log-likelihood."""
    alpha, eta, sigma, delta = parameters(state, floor)
    total = -len(kept) * math.log(sigma)
    for at in range(len(kept)):
        z, log_w = (kept[at, REWARD] / unit - delta) / sigma, math.log(-math.log(rng.random()))
        kept[at, Y], term = _log_jacobian(z, kept[at, LOG_W], kept[at, Y], alpha, eta)
        y, proposed = _log_jacobian(z, log_w, kept[at, Y], alpha, eta)
        if math.log(rng.random()) < proposed - term:
            kept[at, LOG_W], kept[at, Y], term = log_w, y, proposed
        total += term
    return total


@kernel
def sweep(
    kept: np.ndarray,
    state: np.ndarray,
    steps: int,
    centre: np.ndarray,
    spread: np.ndarray,
    unit: float,
    floor: float,
    rng: np.random.Generator,
) -> float:
    """Take Metropolis steps for the first `steps` of δ, α, β and σ, and give the mean in the rewards' unit.

    A whole sweep renews the auxiliary variables first. `centre` and `spread` are the arm's in a `Prior`.
    """
    count = len(kept)
    current = (
        _renew(kept, state, unit, floor, rng) if steps > 1 else _log_likelihood(kept, state, unit, floor)
    )
    for step in range(steps):
        axis = _ORDER[step]
        before, odds = state[axis], 0.0
        move = (2 * rng.random() - 1) * 0.6 * 8 ** rng.random()
        if axis != LOCATION:
            state[axis] += move / math.sqrt(1 / spread[axis] ** 2 + count * _INFORMATION[axis])
            old, new = (before - centre[axis]) / spread[axis], (state[axis] - centre[axis]) / spread[axis]
            odds = 2.5 * math.log((4 + old * old) / (4 + new * new))
            if abs(state[axis]) > max(_FURTHEST[axis], abs(before)):
                state[axis] = before
                continue
        elif 1 < count < 20 and rng.random() < _JUMPS:  # few rewards may each have a mode
            one, other = int(rng.random() * count), int(rng.random() * count)
            state[axis] += (kept[one, REWARD] - kept[other, REWARD]) / unit
        else:
            state[axis] += move * (floor + math.exp(state[0])) / math.sqrt(count)
        proposed = _log_likelihood(kept, state, unit, floor)
        if math.log(rng.random()) < proposed - current + odds:
            current = proposed
            for at in range(count):
                kept[at, Y] = kept[at, _PROPOSED_Y]
        else:
            state[axis] = before
    return parameters(state, floor)[3] * unit
