"""The standard law's quantiles, by Newton's method on the interpolated tail."""

from __future__ import annotations

import numpy as np

from quantbandit.stable.interpolant import Interpolant

Law = tuple[Interpolant, Interpolant]  # its density and its tail

_LARGEST = 710.47  # of asinh(z): a quantile beyond it overflows
_BLOCK = 1 << 14
_MANY = 2000  # from this many, starting points are read off a few solved ones


def tail_quantile(law: Law, sign: float, log_tail: np.ndarray) -> np.ndarray:
    """The z of this sign whose tail has each of these finite logs."""
    target = np.log(-log_tail)
    if len(target) < _MANY:
        return sign * np.sinh(_solve(law, sign, target, np.ones(len(target))))
    grid = np.linspace(target.min(), target.max(), _MANY // 4)
    solved = _solve(law, sign, grid, np.ones(len(grid)))
    blocks = np.split(target, range(_BLOCK, len(target), _BLOCK))
    roots = [_solve(law, sign, block, np.interp(block, grid, solved)) for block in blocks]
    return sign * np.sinh(np.concatenate(roots))


def _solve(law: Law, sign: float, target: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Solve log(−log tail) = target for w = asinh|z|, halving a bracket whenever a step would leave it."""
    density, tail = law
    roots, w, active = start.copy(), start, np.arange(len(target))
    low, high = np.zeros(len(w)), np.full(len(w), _LARGEST + 1)
    for _ in range(200):
        z = sign * np.sinh(w)
        log_tail = tail(z)
        miss = np.log(-log_tail) - target
        step = miss * log_tail * np.exp(log_tail - density(z) - np.log(np.cosh(w)))
        low, high = np.where(miss < 0, w, low), np.where(miss < 0, high, w)
        close = np.abs(miss * log_tail) < 1e-7
        usable = close | ((w + step > low) & (w + step < high) & (np.abs(miss) < 10))
        w = np.where(usable, w + step, np.minimum((low + high) / 2, 2 * low + 1))
        roots[active] = w
        going = ~close & (high - low > 1e-15 * high)
        if not going.any():
            break
        w, low, high, target, active = w[going], low[going], high[going], target[going], active[going]
    return np.where(roots > _LARGEST, _LARGEST + 1, roots)
