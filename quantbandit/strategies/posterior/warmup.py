"""From a warm-up to a `Prior`."""

import numpy as np

from quantbandit.stable.characteristic import centre_and_spread, estimate
from quantbandit.strategies.posterior.cloud import LENGTH, LOCATION, SIZE, WEIGHT
from quantbandit.strategies.posterior.family import Family
from quantbandit.strategies.posterior.pooling import pool
from quantbandit.strategies.posterior.prior import LEAST_SCALE, SCALE_PER_STEP, VAGUE_SPREAD, Prior
from quantbandit.strategies.posterior.sampler import innovations, redraw
from quantbandit.strategies.posterior.ties import OFTEN

DRIFT = (0.15, 0.1, 0.05)  # how far each coordinate may have moved since the warm-up
_LEAST_REWARDS, _PASSES = 8, 3
_T_SPREAD = 0.85  # a t₄ with this spread is as informative as a standard normal law


def fit_prior(warmup: np.ndarray, family: Family) -> Prior:
    """Each arm's posterior of scale and shape after the warm-up, pooled over arms and widened by `DRIFT`."""
    return WarmupFit(warmup, family).prior(DRIFT)


class WarmupFit:
    """Particles for each of the `arms` that has at least 8 rewards, not all equal, under a shared prior.

    `likeness` is how strongly arms are presumed alike, as in `pool`.
    """

    def __init__(self, warmup: np.ndarray, family: Family, likeness: float = 0.0) -> None:
        columns = [column[np.isfinite(column)] for column in warmup.T]
        self.columns = len(columns)
        self.arms = [arm for arm, x in enumerate(columns) if len(x) >= _LEAST_REWARDS and x.min() < x.max()]
        self.clouds = np.zeros((len(self.arms), LENGTH), np.float32)
        self.samples: list[np.ndarray] = []
        self.origins: list[float] = []
        if not self.arms:
            return
        unit = float(np.median([centre_and_spread(columns[arm])[1] for arm in self.arms]))
        self.samples = [columns[arm] / unit for arm in self.arms]
        self.shared = shared = Prior(len(self.arms), unit, floor=_floor(self.samples))
        self.origins = [_seed(cloud, x, shared) for cloud, x in zip(self.clouds, self.samples, strict=True)]
        rng, moved = np.random.default_rng(0), np.zeros((3, 2))
        every_arm, every_axis = np.arange(len(self.arms)), np.ones(3, bool)
        model = shared.floor, family.table, family.lean, innovations()
        for done in range(_PASSES):
            if done:
                pool(self.clouds, every_arm, shared.centre, shared.spread, moved, every_axis, likeness)
            for at, x in enumerate(self.samples):
                given = x, np.ones(len(x)), shared.centre[at], shared.spread[at]
                cloud, origin = self.clouds[at], self.origins[at]
                self.origins[at] = redraw(cloud, origin, *given, *model, rng.random(), False)

    def prior(self, drift: tuple[float, float, float]) -> Prior:
        """The fit, widened by `drift`. Other arms get the shared prior, or a vague one if none was fitted."""
        if not self.arms:
            return Prior(self.columns)
        shared, count = self.shared, len(self.arms)
        points = self.clouds[:, :LOCATION].reshape(count, 3, SIZE)
        weights = self.clouds[:, None, WEIGHT : WEIGHT + SIZE]
        centres = np.sum(weights * points, axis=2, dtype=float)
        variances = np.sum(weights * (points - centres[..., None]) ** 2, axis=2, dtype=float)
        # A pool of few arms says little about the next one.
        doubt = np.hypot(shared.spread[0], np.divide(VAGUE_SPREAD, count))
        prior = Prior(self.columns, shared.unit, shared.centre[0], doubt, shared.floor)
        prior.centre[self.arms], prior.spread[self.arms] = centres, _T_SPREAD * np.sqrt(variances)
        prior.spread[:] = np.hypot(prior.spread, drift)
        return prior


def _floor(samples: list[np.ndarray]) -> float:
    """The least scale: next to none, unless rewards often tie, as ratings do."""
    gaps = np.concatenate([np.abs(np.diff(x)) for x in samples])
    step = float(np.quantile(gaps[gaps > 0], 0.25, method="lower")) if np.mean(gaps == 0) > OFTEN else 0.0
    return max(SCALE_PER_STEP * step, LEAST_SCALE)


def _seed(cloud: np.ndarray, rewards: np.ndarray, prior: Prior) -> float:
    """Spread particles around the characteristic-function estimate, and return their origin."""
    alpha, beta, scale, location = estimate(rewards)
    alpha, beta, scale = min(max(alpha, 1.1), 1.95), min(max(beta, -0.8), 0.8), max(scale, 1.5 * prior.floor)
    middle = np.append(prior.coordinates(alpha, beta, scale * prior.unit), 0)
    errors = np.array([1.0, 8.0, 8.0, scale]) / np.sqrt(len(rewards))
    points = innovations()[0, : 4 * SIZE].reshape(4, SIZE)
    cloud[: 4 * SIZE] = (middle[:, None] + errors[:, None] * points).ravel()
    return location
