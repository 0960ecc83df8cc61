"""Thompson sampling under a normal likelihood."""

import numpy as np

from quantbandit._jit import compiled
from quantbandit.strategies.scaled import ScaledLearner


@compiled
class GaussianTS(ScaledLearner):
    """The largest draw from N(mean, (`exploration` · deviation)² / pulls) (Agrawal and Goyal 2013).

    At `exploration=1` that is the posterior of the mean under a flat prior, with the arm's estimated
    deviation taken as known. An untried arm scores infinity. One extreme reward moves the whole
    posterior: with heavy tails, prefer `student-ts` or `asymmetric-ts`.
    """

    name = "gaussian-ts"

    def rank(self, n: int, rng: np.random.Generator) -> None:
        scores, pulls, means, errors = self.scores, self.pulls, self.means, self.errors
        exploration = self.exploration
        for arm in range(n):
            draw = means[arm] + exploration * errors[arm] * rng.standard_normal()
            scores[arm] = draw if pulls[arm] > 0 else np.inf
