"""`Prior`: what is believed of each arm before its rewards."""

import numpy as np
from numpy.typing import ArrayLike

from quantbandit._jit import compiled
from quantbandit.strategies.posterior.family import MAX_ALPHA, MIN_ALPHA

VAGUE_CENTRE, VAGUE_SPREAD = (0.0, 0.5, 0.0), (0.7, 0.9, 1.2)
LEAST_SCALE = 2.0**-20
SCALE_PER_STEP = 0.35  # that of a fair coin which pays 0 or one step


@compiled
class Prior:
    """Flat on each arm's mean, and Student-t with 4 degrees of freedom on each of three coordinates:

        log(σ / unit − floor),    logit((α − 1.05) / 0.95),    logit((β + 1) / 2).

    They are independent, with `centre` and `spread`, both arms x 3. The heavy tails let rewards overrule
    a wrong centre. `unit` is in the rewards' unit, and 0 while nothing is known of their size.
    `floor` is next to nothing, unless rewards come in steps.
    """

    def __init__(
        self,
        arms: int,
        unit: float = 0.0,
        centre: ArrayLike = VAGUE_CENTRE,
        spread: ArrayLike = VAGUE_SPREAD,
        floor: float = LEAST_SCALE,
    ) -> None:
        self.unit, self.floor = float(unit), float(floor)
        self.centre, self.spread = np.full((arms, 3), centre, float), np.full((arms, 3), spread, float)

    def parameters(self, coordinates: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(α, β, σ) at coordinates, whose last axis has three entries."""
        scale, tail, skew = np.moveaxis(np.asarray(coordinates, float), -1, 0)
        alpha = MIN_ALPHA + (MAX_ALPHA - MIN_ALPHA) * (1 + np.tanh(tail / 2)) / 2
        return alpha, np.tanh(skew / 2), self.unit * (self.floor + np.exp(scale))

    def coordinates(self, alpha: float, beta: float, scale: float) -> np.ndarray:
        """The inverse of `parameters`."""
        odds = (alpha - MIN_ALPHA) / (MAX_ALPHA - alpha), (1 + beta) / (1 - beta)
        return np.log([scale / self.unit - self.floor, *odds])

    def log_density(self, arm: int, coordinates: np.ndarray) -> np.ndarray:
        """The log-density of an arm's coordinates, up to a constant."""
        distance = (coordinates - self.centre[arm]) / self.spread[arm]
        return -2.5 * np.log1p(distance**2 / 4).sum(axis=-1)
