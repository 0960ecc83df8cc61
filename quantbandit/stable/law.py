"""`Stable`: one stable law, with the methods of a frozen SciPy distribution."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from quantbandit.stable.sampling import draw
from quantbandit.stable.shape import NAMES, checked, tangent


@dataclass(frozen=True)
class Stable:
    """A stable law in Nolan's S0 parametrisation."""

    alpha: float
    beta: float = 0.0
    scale: float = 1.0
    loc: float = 0.0

    def __post_init__(self) -> None:
        for name in NAMES:
            object.__setattr__(self, name, checked(name, getattr(self, name)))

    def logpdf(self, x: ArrayLike) -> Any:
        """The log of the density."""
        from quantbandit.stable.quadrature import integrate

        z = (np.asarray(x, dtype=float) - self.loc) / self.scale
        return integrate(self.alpha, self.beta, z.ravel())[0].reshape(z.shape) - math.log(self.scale)

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Any:
        """Random draws."""
        shape = () if size is None else size
        z = draw(self.alpha, self.beta, int(np.prod(shape)), np.random.default_rng(random_state))
        return z.reshape(shape) * self.scale + self.loc

    def mean(self) -> float:
        """loc − β·scale·tan(πα/2); NaN if α ≤ 1."""
        return self.loc - self.beta * self.scale * tangent(self.alpha) if self.alpha > 1 else math.nan
