"""Thompson sampling on Student-t rewards."""

import math
from functools import cache

import numpy as np

from quantbandit._jit import compiled
from quantbandit.strategies.posterior import Family, ParticleTS, symmetric_family

_LEAST_FREEDOM = 1.05


@compiled
class StudentTS(ParticleTS):
    """Plays the largest draw from the posteriors of the arms' means, under a Student-t likelihood.

    It is `symmetric-ts` with another family: each arm has its own location, scale and degrees of freedom,
    from 1.05 up. An untried arm scores infinity. Student-t often fits daily returns better than a stable
    law, but it has no skew: if arms differ in skew, prefer `asymmetric-ts` or `adaptive`.
    """

    name = "student-ts"

    def family(self) -> Family:
        return _student_family()


def freedom(tail: np.ndarray) -> np.ndarray:
    """The degrees of freedom at a tail from 0 to 1."""
    return _LEAST_FREEDOM / (1 - tail)


@cache
def _student_family() -> Family:
    return symmetric_family(_log_density)


def _log_density(tail: np.ndarray, z: np.ndarray) -> np.ndarray:
    nu, log_gamma = freedom(tail), np.vectorize(math.lgamma)
    peak = log_gamma((nu + 1) / 2) - log_gamma(nu / 2) - np.log(np.pi * nu) / 2
    return peak - (nu + 1) / 2 * np.log1p(z * z / nu)
