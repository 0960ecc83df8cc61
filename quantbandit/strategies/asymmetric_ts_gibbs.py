"""The paper's Algorithm 1, by its own Gibbs sampler."""

import math
from copy import deepcopy

import numpy as np

from quantbandit._jit import compiled, kernel
from quantbandit.stable.characteristic import estimate
from quantbandit.strategies.buckle import FIELDS, LOCATION, LOG_W, REWARD, Y, sweep
from quantbandit.strategies.learner import Learner
from quantbandit.strategies.posterior.prior import LEAST_SCALE, SCALE_PER_STEP, Prior
from quantbandit.strategies.posterior.ruler import Ruler

_WHOLE, _MEAN_ONLY = 4, 1  # steps in a sweep
_MOST_SWEEPS, _EARLY_SWEEPS = 100, 12
_LEAST_WARMUP = 20
_ERRORS, _DRIFT = np.array([1.2, 8.0, 8.0]), 0.25  # of an estimate's coordinates from one reward; since then


@compiled
class AsymmetricTSGibbs(Learner):
    """The model of `asymmetric-ts`, sampled as in Algorithm 1 of Shi, Kuruoglu and Wei (2023).

    Each arm has a Markov chain with Buckle's auxiliary variables, and scores the chain's present mean.
    Every round each chain takes a Metropolis step for its mean. An arm with a new reward, and one other in
    turn, also updates α, β and σ. An untried arm scores infinity. `half_life` drops the oldest rewards.

    A round costs time in proportion to the history. It shares no density with `asymmetric-ts`, and is
    here to check it: for anything else, prefer that. For a prior of your own, set `prior` after `start`.
    """

    name = "asymmetric-ts-gibbs"

    def start(self, warmup: np.ndarray) -> None:
        super().start(warmup)
        arms = warmup.shape[1]
        self.prior, self.ruler = characteristic_prior(warmup), Ruler()
        self.kept = np.zeros((arms, 16, FIELDS))
        self.counts = np.full(arms, 0)
        self.unswept = np.full(arms, 0)  # rewards that the arm's chain has yet to meet
        self.states = np.zeros((arms, 4))
        self.turn, self.last = 0, np.nan

    def learn(self, arm: int, reward: float) -> None:
        count, prior, ruler = self.counts[arm], self.prior, self.ruler
        if prior.unit == ruler.unit:  # there was no warm-up to give the scale
            ruler.measure(
                abs(reward - (self.kept[arm, count - 1, REWARD] if count else self.last)), count > 0
            )
            if ruler.unit > 0:
                prior.unit, prior.floor, log_scale = ruler.unit, ruler.floor(), ruler.log_scale()
                for other in range(len(self.counts)):
                    prior.centre[other, 0] = log_scale
        if count == self.kept.shape[1]:
            self.kept = _doubled(self.kept, self.counts)
        self.kept[arm, count, REWARD] = self.last = reward
        self.kept[arm, count, LOG_W] = self.kept[arm, count, Y] = 0.0
        self.counts[arm] += 1
        self.unswept[arm] += 1

    def rank(self, n: int, rng: np.random.Generator) -> None:
        self.turn = (self.turn + 1) % n
        for arm in range(n):
            if self.counts[arm] and self.prior.unit == 0:
                self.scores[arm] = self.last  # all rewards so far are equal
            elif self.counts[arm]:
                self.scores[arm] = self.advance(arm, _WHOLE if arm == self.turn else _MEAN_ONLY, rng)

    def advance(self, arm: int, steps: int, rng: np.random.Generator) -> float:
        """Move a tried arm's chain by `steps`, or by whole sweeps after new rewards; give its mean."""
        count, unswept, prior, state = self.counts[arm], self.unswept[arm], self.prior, self.states[arm]
        kept = self.kept[arm, count - max(int(self.pulls[arm] + 0.5), 1) : count]
        if unswept == count:
            for axis in range(LOCATION):
                state[axis] = prior.centre[arm, axis]
            state[LOCATION] = self.means[arm] / prior.unit
        sweeps, mean = 1, math.nan
        if unswept:
            sweeps, steps = min(unswept, _MOST_SWEEPS) + _EARLY_SWEEPS // len(kept), _WHOLE
        self.unswept[arm] = 0
        for _ in range(sweeps):
            mean = sweep(
                kept, state, steps, prior.centre[arm], prior.spread[arm], prior.unit, prior.floor, rng
            )
        return mean

    def chain(self, arm: int, sweeps: int, rng: np.random.Generator) -> np.ndarray:
        """A tried arm's mean after each of so many whole sweeps. Changes nothing."""
        if self.prior.unit == 0:
            return np.full(sweeps, self.last)
        twin = deepcopy(self)
        return np.array([twin.advance(arm, _WHOLE, rng) for _ in range(sweeps)])

    def belief(self, arm: int) -> tuple[float, float, float]:
        if not self.counts[arm]:
            return np.nan, np.nan, np.nan
        means = self.chain(arm, 4200, np.random.default_rng(0))[200:]
        return float(means.mean()), float(np.quantile(means, 0.05)), float(np.quantile(means, 0.95))


def characteristic_prior(warmup: np.ndarray) -> Prior:
    """Each arm's characteristic-function estimate, drawn towards the arms' median by its doubt."""
    columns = {arm: column[np.isfinite(column)] for arm, column in enumerate(warmup.T)}
    samples = {arm: x for arm, x in columns.items() if len(x) >= _LEAST_WARMUP and np.ptp(x) > 0}
    if not samples:
        return Prior(len(columns))
    alphas, betas, scales, _ = np.transpose([estimate(x) for x in samples.values()])
    unit, step = np.median(scales), min(np.diff(np.unique(x)).min() for x in samples.values())
    prior = Prior(len(columns), unit, floor=max(SCALE_PER_STEP * step / unit, LEAST_SCALE))
    inside = alphas.clip(1.1, 1.95), betas.clip(-0.8, 0.8), scales.clip(1.5 * prior.floor * unit)
    found = np.array(list(map(prior.coordinates, *inside)))
    errors = _ERRORS**2 / np.array([[len(x)] for x in samples.values()])
    typical = np.median(found, axis=0)
    between = np.maximum(found.var(axis=0) - errors.mean(axis=0), 0) + prior.spread[0] ** 2 / len(found)
    trust = between / (between + errors)
    prior.centre[:], prior.spread[:] = typical, np.sqrt(between + _DRIFT**2)
    prior.centre[list(samples)] = typical + trust * (found - typical)
    prior.spread[list(samples)] = np.sqrt(trust * errors + _DRIFT**2)
    return prior


@kernel
def _doubled(kept: np.ndarray, counts: np.ndarray) -> np.ndarray:
    larger = np.empty((len(kept), 2 * kept.shape[1], FIELDS))
    for arm in range(len(kept)):
        for at in range(counts[arm]):
            for field in range(FIELDS):
                larger[arm, at, field] = kept[arm, at, field]
    return larger
