"""A prior on the arms' means, fitted to the arms: normal, with a little of a Cauchy law for exceptions."""

import numpy as np

from quantbandit._jit import kernel
from quantbandit.strategies.posterior.cloud import LOCATION, MEAN, SIZE, WEIGHT
from quantbandit.strategies.posterior.lanes import exp, single

_STEPS = 8
_CAUCHY = 0.02  # its height at the centre, where the normal part's is 1


@kernel
def fit_crowd(
    clouds: np.ndarray, origins: np.ndarray, shares: np.ndarray, arms: np.ndarray, scale: float
) -> tuple[float, float]:
    """The prior's centre and width, by expectation-maximisation. `scale` keeps the width from reaching 0.

    The width is then overstated, most among few arms: to drop a good arm costs more than to retry a bad one.
    """
    count, centre, squares = len(arms), 0.0, 0.0
    for arm in arms:
        centre += origins[arm] / count
    for arm in arms:
        squares += (origins[arm] - centre) ** 2 / count
    width = np.sqrt(squares + 4 * scale**2)
    for _ in range(_STEPS):
        members, total, squares = 1e-9, 0.0, 0.0
        for arm in arms:
            mean, variance, _, chance = moments(clouds[arm], shares[arm], centre - origins[arm], width, 0.0)
            distance = origins[arm] + mean - centre
            members, total = members + chance, total + chance * distance
            squares += chance * (distance**2 + variance)
        centre += total / members
        width = np.sqrt((max(squares - total**2 / members, 0.0) + scale**2) / members)
    return centre, width * (1.5 + 15 / count)


@kernel(fastmath={"reassoc"})
def moments(
    cloud: np.ndarray, share: float, centre: float, width: float, exceptions: float
) -> tuple[float, float, float, float]:
    """The mean and variance of an arm's mean, its location's variance, and the chance of what is counted.

    A particle's mean lies `share` of the model's distance from its location. The prior's Cauchy part
    is counted if `exceptions` is 1, and not if it is 0.
    """
    middle, sharpness = single(centre), single(1 / width)
    whole, counted, means, mean_squares, locations, location_squares = 1e-300, 1e-300, 0.0, 0.0, 0.0, 0.0
    for p in range(SIZE):
        location = cloud[LOCATION + p]
        mean = location + single(share) * (cloud[MEAN + p] - location)
        square = min(((mean - middle) * sharpness) ** 2, single(1e20))
        normal, cauchy = exp(single(-0.5) * square), single(_CAUCHY) / (single(1) + square)
        whole += np.float64(cloud[WEIGHT + p]) * (normal + cauchy)
        weight = np.float64(cloud[WEIGHT + p]) * (normal + single(exceptions) * cauchy)
        counted += weight
        means += weight * mean
        mean_squares += weight * mean * mean
        locations += weight * location
        location_squares += weight * location * location
    variance = max(mean_squares / counted - (means / counted) ** 2, 0.0)
    location_variance = max(location_squares / counted - (locations / counted) ** 2, 0.0)
    return means / counted, variance, location_variance, counted / whole
