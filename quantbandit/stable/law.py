"""`Stable`: one stable law, with the methods of a frozen SciPy distribution."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from quantbandit._checks import whole
from quantbandit.errors import QuantbanditError
from quantbandit.stable.interpolant import DENSITY, TAIL, interpolant
from quantbandit.stable.quantile import tail_quantile
from quantbandit.stable.sampling import draw
from quantbandit.stable.shape import NAMES, checked, tangent


@dataclass(frozen=True)
class Stable:
    """A stable law in Nolan's S0 parametrisation, which is continuous in all four parameters.

    `alpha`, from 0.5 to 2, is the tail index, and `beta`, from −1 to 1, the skew. `loc` is near the mode
    and is not the mean unless β = 0. At α = 2 the law is normal, with deviation √2·`scale`.

    As in SciPy, a method gives a float for a number, and an array of the same shape for an array or a Series.
    """

    alpha: float
    beta: float = 0.0
    scale: float = 1.0
    loc: float = 0.0

    def __post_init__(self) -> None:
        for name in NAMES:
            object.__setattr__(self, name, checked(name, getattr(self, name)))

    @classmethod
    def from_s1(cls, alpha: float, beta: float = 0.0, scale: float = 1.0, loc: float = 0.0) -> Self:
        """The law with these parameters in S1, SciPy's default."""
        law = cls(alpha, beta, scale, loc)
        return cls(alpha, beta, scale, law.loc + law._s1_shift())

    def to_s1(self) -> tuple[float, float, float, float]:
        """(α, β, scale, loc) in S1. Only loc differs."""
        return self.alpha, self.beta, self.scale, self.loc - self._s1_shift()

    def mean(self) -> float:
        """loc − β·scale·tan(πα/2). NaN if α ≤ 1, where there is no mean."""
        return self.loc - self._s1_shift() if self.alpha > 1 else math.nan

    def support(self) -> tuple[float, float]:
        """The ends of the support. One is finite only if α < 1 and β = ±1."""
        if self.alpha >= 1 or abs(self.beta) < 1:
            return -math.inf, math.inf
        edge = self.loc - self._s1_shift()
        return (edge, math.inf) if self.beta > 0 else (-math.inf, edge)

    def logpdf(self, x: ArrayLike) -> Any:
        """The log of the density, which stays accurate where the density underflows."""
        return self._log(DENSITY, as_floats(x))[()]

    def pdf(self, x: ArrayLike) -> Any:
        """The density."""
        log_density = self._log(DENSITY, as_floats(x))
        return np.exp(log_density, out=log_density)[()]

    def cdf(self, x: ArrayLike) -> Any:
        """P(X ≤ x), to full relative accuracy in the left tail."""
        return self._probability(x, upper=False)

    def sf(self, x: ArrayLike) -> Any:
        """P(X > x), to full relative accuracy in the right tail."""
        return self._probability(x, upper=True)

    def ppf(self, q: ArrayLike) -> Any:
        """The inverse of `cdf`; NaN outside [0, 1]."""
        return self._quantile(q, -1.0)

    def isf(self, q: ArrayLike) -> Any:
        """The inverse of `sf`; NaN outside [0, 1]."""
        return self._quantile(q, 1.0)

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Any:
        """Random draws of shape `size`, or one float. `random_state` is a seed or a NumPy generator."""
        lengths = () if size is None else size if isinstance(size, tuple | list) else (size,)
        shape = [whole("size", length, 0) for length in lengths]
        ready = isinstance(random_state, np.random.Generator | np.random.RandomState)
        rng = random_state if ready else np.random.default_rng(random_state)
        return draw(self.alpha, self.beta, self.scale, self.loc, math.prod(shape), rng).reshape(shape)[()]

    def _s1_shift(self) -> float:
        factor = 2 / math.pi * math.log(self.scale) if self.alpha == 1 else tangent(self.alpha)
        return self.beta * self.scale * factor

    def _log(self, kind: int, x: np.ndarray) -> np.ndarray:
        return interpolant(self.alpha, self.beta, kind)(x.ravel(), self.loc, self.scale).reshape(x.shape)

    def _probability(self, x: ArrayLike, upper: bool) -> Any:
        values = as_floats(x)
        tail = self._log(TAIL, values)
        np.exp(tail, out=tail)
        np.subtract((values < self.loc) == upper, tail, out=tail)
        return np.abs(tail, out=tail)[()]

    def _quantile(self, q: ArrayLike, sign: float) -> Any:
        """The points with probability q beyond them: to the right if `sign` is 1, to the left if −1."""
        levels = as_floats(q)
        left, right = self.support()
        near, far = (right, left) if sign > 0 else (left, right)
        out = np.where(levels == 0, near, np.where(levels == 1, far, np.nan))
        inside = (levels > 0) & (levels < 1)
        outward = levels < self._probability(self.loc, upper=sign > 0)
        law = interpolant(self.alpha, self.beta, DENSITY), interpolant(self.alpha, self.beta, TAIL)
        with np.errstate(all="ignore"):
            for side, tail, chosen in (sign, levels, outward), (-sign, 1 - levels, ~outward):
                if (chosen := chosen & inside).any():
                    out[chosen] = tail_quantile(law, side, np.log(tail[chosen])) * self.scale + self.loc
        return out[()]


def as_floats(x: ArrayLike) -> np.ndarray:
    """Real numbers as an array of floats."""
    try:
        if np.iscomplexobj(x):
            raise TypeError("they are complex")
        return np.asarray(x, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise QuantbanditError(f"The values must be real numbers: {error}.") from None
