"""One arm's weighted particles: a flat array of single floats, with a run of `SIZE` for each field.

Offsets that are constants let the compiler see that fields do not overlap, and so vectorise each loop.
Locations and means are in the prior's unit, from an origin near the arm's rewards.
"""

import numpy as np

from quantbandit._jit import kernel
from quantbandit.strategies.posterior.family import NODES, PER_OCTAVE, SIDE
from quantbandit.strategies.posterior.lanes import exp, single

SIZE, _GROUP = 256, 16
(
    SCALE,  # the prior's three coordinates
    TAIL,
    SKEW,
    LOCATION,
    MEAN,
    ROW,  # where the particle's law starts in the family's table
    INVERSE,  # 1/σ, negative where the table is read backwards
    LOG_SCALE,
    BASE,  # log(prior / proposal)
    LIKELIHOOD,  # a log, less a constant
    WEIGHT,  # these sum to 1
    LADDER,  # running sums of the weights: down each of 16 columns, and then across their totals
    _ACROSS,
) = range(0, 13 * SIZE, SIZE)
BLUR = _ACROSS + _GROUP  # one number, the scale of the noise in `ties`
LENGTH = BLUR + _GROUP

_TWO = int(single(2).view(np.int32))
_CELLS_PER_BIT, _LAST_CELL = PER_OCTAVE / 2**23, len(NODES) - 2


@kernel
def observe(cloud: np.ndarray, table: np.ndarray, value: float, weight: float) -> None:
    """Add `weight` times the log-density of `value` to each likelihood. Call `normalise` afterwards."""
    reward, share = single(min(max(value, -1e15), 1e15)), single(weight)
    level, last = cloud[LIKELIHOOD], np.uint32(table.size - 2)
    for p in range(SIZE):
        z = (reward - cloud[LOCATION + p]) * cloud[INVERSE + p]
        cells = single(np.int32(single(abs(z) + single(2)).view(np.int32) - _TWO)) * single(_CELLS_PER_BIT)
        place = single(SIDE) + np.copysign(cells, z)
        cell = min(max(np.floor(place), single(0)), single(_LAST_CELL))
        cloud[WEIGHT + p] = place - cell
        first = min(np.uint32(np.int32(cloud[ROW + p] + cell)), last)  # in bounds even for a NaN
        cloud[LADDER + p] = np.uint32(first).view(np.float32)
    flat = table.flat
    for p in range(SIZE):
        node = np.int64(single(cloud[LADDER + p]).view(np.uint32))
        cloud[LADDER + p] = flat[node] + cloud[WEIGHT + p] * (flat[node + 1] - flat[node])
    for p in range(SIZE):
        cloud[LIKELIHOOD + p] += share * (cloud[LADDER + p] - cloud[LOG_SCALE + p]) - level


@kernel
def normalise(cloud: np.ndarray, power: float) -> float:
    """Set the weights, raised to `power`, and give the effective number of particles."""
    for p in range(SIZE):
        cloud[LADDER + p] = cloud[WEIGHT + p] = cloud[BASE + p] + cloud[LIKELIHOOD + p]
    for p in range(_GROUP, SIZE):
        cloud[LADDER + p] = max(cloud[LADDER + p], cloud[LADDER + p - _GROUP])
    top = cloud[_ACROSS - 1]
    for p in range(_ACROSS - _GROUP, _ACROSS):
        top = max(top, cloud[p])
    for p in range(SIZE):  # a weight is never so small that its square is subnormal, which is slow
        weight = exp(max(single(power) * (cloud[WEIGHT + p] - top), single(-30)))
        cloud[LADDER + p] = cloud[WEIGHT + p] = weight
    for p in range(_GROUP, SIZE):
        cloud[LADDER + p] += cloud[LADDER + p - _GROUP]
    total = single(0)
    for column in range(_GROUP):
        cloud[_ACROSS + column] = total
        total += cloud[_ACROSS - _GROUP + column]
    inverse = single(1) / total
    for p in range(WEIGHT, BLUR):
        cloud[p] *= inverse
    return 1 / average(cloud, WEIGHT)


@kernel(fastmath={"reassoc"})
def average(cloud: np.ndarray, field: int) -> float:
    """The weighted mean of a field."""
    total, values = 0.0, cloud[field:]
    for p in range(SIZE):
        total += np.float64(cloud[WEIGHT + p] * values[p])
    return total


@kernel(fastmath={"reassoc"})
def covariance(cloud: np.ndarray, first: int, first_mean: float, second: int, second_mean: float) -> float:
    """The weighted covariance of two fields."""
    total, ones, others = 0.0, cloud[first:], cloud[second:]
    for p in range(SIZE):
        total += cloud[WEIGHT + p] * (ones[p] - first_mean) * (others[p] - second_mean)
    return total


@kernel
def draw_means(clouds: np.ndarray, rng: np.random.Generator, means: np.ndarray) -> None:
    """Fill `means` with the mean of one particle of each of the first clouds, drawn by weight."""
    for arm in range(len(means)):
        means[arm] = rng.random()
    for arm in range(len(means)):
        height, p = single(means[arm]), 0
        for step in (8, 4, 2, 1):
            p += step * (clouds[arm, np.uint64(_ACROSS + p + step)] <= height)
        height -= clouds[arm, np.uint64(_ACROSS + p)]
        for step in (128, 64, 32, 16):
            p += step * (clouds[arm, np.uint64(LADDER + p + step - _GROUP)] <= height)
        means[arm] = clouds[arm, np.uint64(MEAN + p)]
