"""From a warm-up to a `Prior`."""

import numpy as np

from quantbandit.stable.characteristic import centre_and_spread, estimate
from quantbandit.strategies.posterior.cloud import LENGTH, SIZE, WEIGHT
from quantbandit.strategies.posterior.family import Family
from quantbandit.strategies.posterior.pooling import pool
from quantbandit.strategies.posterior.prior import LEAST_SCALE, SCALE_PER_STEP, Prior
from quantbandit.strategies.posterior.sampler import innovations, redraw

DRIFT = (0.25, 0.25, 0.15)  # how far each coordinate may have moved since the warm-up
_LEAST_REWARDS, _PASSES = 8, 3


def fit_prior(warmup: np.ndarray, family: Family, drift: tuple[float, float, float] = DRIFT) -> Prior:
    """Each arm's posterior of scale and shape after the warm-up, pooled over arms and widened by `drift`.

    An arm with under 8 rewards, or only equal ones, gets the pool's. If that is all arms, the prior is vague.
    """
    columns = (column[np.isfinite(column)] for column in warmup.T)
    samples = {arm: x for arm, x in enumerate(columns) if len(x) >= _LEAST_REWARDS and x.min() < x.max()}
    if not samples:
        return Prior(warmup.shape[1])
    unit = float(np.median([centre_and_spread(x)[1] for x in samples.values()]))
    scaled = [x / unit for x in samples.values()]
    shared = Prior(len(scaled), 1.0, floor=_floor(scaled))
    clouds = np.zeros((len(scaled), LENGTH), np.float32)
    origins = [_seed(cloud, x, shared) for cloud, x in zip(clouds, scaled, strict=True)]
    rng, moved = np.random.default_rng(0), np.zeros((3, 2))
    model = shared.floor, family.table, family.lean, innovations()
    for done in range(_PASSES):
        if done:
            pool(clouds, np.arange(len(scaled)), shared.centre, shared.spread, moved)
        for index, x in enumerate(scaled):
            given = x, np.ones(len(x)), shared.centre[index], shared.spread[index]
            origins[index] = redraw(clouds[index], origins[index], *given, *model, rng.random())

    points, weights = clouds[:, : 3 * SIZE].reshape(-1, 3, SIZE), clouds[:, None, WEIGHT : WEIGHT + SIZE]
    centres = np.sum(weights * points, axis=2, dtype=float)
    variances = np.sum(weights * (points - centres[..., None]) ** 2, axis=2)
    # A pool of few arms says little about the next one.
    doubt = shared.spread[0] ** 2 + (Prior(1).spread[0] / len(scaled)) ** 2
    prior = Prior(warmup.shape[1], unit, shared.centre[0], np.sqrt(doubt + np.square(drift)), shared.floor)
    prior.centre[list(samples)], prior.spread[list(samples)] = centres, np.sqrt(variances + np.square(drift))
    return prior


def _floor(samples: list[np.ndarray]) -> float:
    """The least scale: next to none, unless rewards come in steps, as ratings do."""
    gaps = np.concatenate([np.diff(np.sort(x)) for x in samples])
    return (
        max(SCALE_PER_STEP * gaps[gaps > 0].min(), LEAST_SCALE) if np.mean(gaps == 0) > 0.5 else LEAST_SCALE
    )


def _seed(cloud: np.ndarray, rewards: np.ndarray, prior: Prior) -> float:
    """Spread particles around the characteristic-function estimate, and return their origin."""
    alpha, beta, scale, location = estimate(rewards)
    inside = min(max(alpha, 1.1), 1.95), min(max(beta, -0.8), 0.8), max(scale, 1.5 * prior.floor)
    middle = np.append(prior.coordinates(*inside), 0)
    errors = np.array([1.0, 8.0, 8.0, inside[2]]) / np.sqrt(len(rewards))
    cloud[: 4 * SIZE] = (
        middle[:, None] + errors[:, None] * innovations()[0, : 4 * SIZE].reshape(4, -1)
    ).ravel()
    return location
