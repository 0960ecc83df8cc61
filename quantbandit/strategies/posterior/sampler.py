"""Fresh particles for one arm, by importance sampling from a proposal that adapts to the posterior."""

from functools import cache

import numpy as np

from quantbandit._jit import kernel
from quantbandit.strategies.posterior.cloud import (
    BASE,
    BLUR,
    INVERSE,
    LADDER,
    LIKELIHOOD,
    LOCATION,
    LOG_SCALE,
    MEAN,
    ROW,
    SCALE,
    SIZE,
    SKEW,
    TAIL,
    WEIGHT,
    average,
    covariance,
    normalise,
    observe,
)
from quantbandit.strategies.posterior.lanes import exp, log, single
from quantbandit.strategies.posterior.ties import blur, blur_scale

FEW = 4  # up to this weight of rewards, the location may have a mode at each
_ENOUGH, _LEAST, _ATTEMPTS = 80, 24, 8
_CAUCHY = 4 * SIZE
_SETS, _LATTICE = 256, (1, 39, 241, 183)


@cache
def innovations() -> np.ndarray:
    """Sets of evenly spread points: three fields of Student's t₄, one of t₂, and that one as a Cauchy."""
    shifts = np.random.default_rng(0).random((_SETS, 4, 1))
    level = (np.outer(_LATTICE, np.arange(SIZE)) / SIZE + shifts) % 1 * 2 - 1
    root = np.sqrt(1 - level**2)
    four = 2 * np.sign(level) * np.sqrt(np.abs(np.cos(np.arccos(root) / 3) / root - 1))
    two, one = np.sqrt(2) * level / root, np.tan(np.pi / 2 * level)
    points = np.hstack([four[:, :3], two[:, 3:], one[:, 3:]]).astype(np.float32).reshape(_SETS, -1)
    points.flags.writeable = False
    return points


@kernel
def redraw(
    cloud: np.ndarray,
    origin: float,
    rewards: np.ndarray,
    weights: np.ndarray,
    centre: np.ndarray,
    spread: np.ndarray,
    floor: float,
    table: np.ndarray,
    lean: np.ndarray,
    points: np.ndarray,
    draw: float,
    afresh: bool,
) -> float:
    """Replace the particles, given the rewards from last to first, and return their new origin.

    The proposal is a Student-t with the moments of the old particles, refitted until enough of the new
    ones count. `afresh`, or with few rewards, it starts from the prior, with locations around rewards.
    """
    total = 0.0
    for weight in weights:
        total += weight
    cloud[BLUR] = min(blur_scale(rewards, floor), 1e15)
    middle, root = np.zeros(4), np.zeros((4, 4))
    for attempt in range(_ATTEMPTS):
        from_prior = attempt == 0 and (afresh or total <= FEW)
        if from_prior:
            for axis in range(3):
                middle[axis], root[axis, axis] = centre[axis], spread[axis]
        else:
            _fit(cloud, middle, root)
        chosen = points[(int(draw * len(points)) + attempt) % len(points)]
        _scatter(cloud, chosen, middle, root, centre, spread)
        _describe(cloud, floor, table, lean)
        if from_prior or total <= FEW:
            origin = rewards[0]
            _surround(cloud, chosen, rewards[:FEW])
        else:
            origin += middle[3]
        for p in range(SIZE):
            cloud[MEAN + p] += cloud[LOCATION + p]
        for index in range(len(rewards)):
            value = rewards[index] - origin + blur(cloud[BLUR], len(rewards) - 1 - index)
            observe(cloud, table, value, weights[index])
        if normalise(cloud, 1.0) >= _ENOUGH / (1 + attempt / 2):
            break
    return origin


@kernel
def _fit(cloud: np.ndarray, middle: np.ndarray, root: np.ndarray) -> None:
    """The particles' mean and the Cholesky root of their covariance, flattening weights too uneven for it."""
    power = 1.0
    while normalise(cloud, power) < _LEAST and power > 1e-30:
        power /= 2
    for row in range(4):
        middle[row] = average(cloud, row * SIZE)
        for column in range(row + 1):
            rest = whole = covariance(cloud, row * SIZE, middle[row], column * SIZE, middle[column])
            for earlier in range(column):
                rest -= root[row, earlier] * root[column, earlier]
            if column < row:
                root[row, column] = rest / root[column, column]
            else:
                root[row, row] = np.sqrt(max(rest, 0.01 * whole, 1e-40))


@kernel
def _scatter(
    cloud: np.ndarray,
    points: np.ndarray,
    middle: np.ndarray,
    root: np.ndarray,
    centre: np.ndarray,
    spread: np.ndarray,
) -> None:
    """Set the coordinates, the location about its middle, and the log of prior over proposal."""
    for p in range(SIZE):
        cloud[BASE + p] = single(1.5) * log(single(2) + points[LOCATION + p] * points[LOCATION + p])
        cloud[LIKELIHOOD + p] = 0
    for row in range(4):
        field, start = cloud[row * SIZE :], single(middle[row] if row < 3 else 0)
        for p in range(SIZE):
            field[p] = start
        for column in range(row + 1):
            own, factor = points[column * SIZE :], single(root[row, column] * (0.9 if column < 3 else 0.8))
            for p in range(SIZE):
                field[p] = min(max(field[p] + factor * own[p], single(-1e15)), single(1e15))
        if row < 3:
            at, sharpness = single(centre[row]), single(1 / spread[row])
            for p in range(SIZE):
                distance = (field[p] - at) * sharpness
                ratio = (single(4) + own[p] * own[p]) / (single(4) + distance * distance)
                cloud[BASE + p] += single(2.5) * log(ratio)


@kernel
def _describe(cloud: np.ndarray, floor: float, table: np.ndarray, lean: np.ndarray) -> None:
    """From coordinates to each particle's law, with its mean's distance from its location."""
    tails, skews, nodes = single(table.shape[0]), single(table.shape[1]), single(table.shape[2])
    almost = single(1 - 1e-6)
    for p in range(SIZE):
        scale = single(floor) + exp(min(cloud[SCALE + p], single(25)))
        tail = tails * almost / (single(1) + exp(-cloud[TAIL + p]))
        skew = single(2) / (single(1) + exp(-cloud[SKEW + p])) - single(1)
        cloud[ROW + p] = (np.floor(tail) * skews + np.floor(abs(skew) * skews * almost)) * nodes
        cloud[INVERSE + p] = np.copysign(single(1) / scale, skew)
        cloud[LOG_SCALE + p] = log(scale)
        cloud[MEAN + p], cloud[LADDER + p] = skew * scale, tail
    for p in range(SIZE):
        edge = min(np.uint32(cloud[LADDER + p]), np.uint32(len(lean) - 2))
        cloud[MEAN + p] *= lean[edge] + (cloud[LADDER + p] - single(edge)) * (lean[edge + 1] - lean[edge])


@kernel
def _surround(cloud: np.ndarray, points: np.ndarray, rewards: np.ndarray) -> None:
    """Draw the locations from an even mixture of Cauchy laws, one around each reward."""
    count = len(rewards)
    for p in range(SIZE):
        cloud[LOCATION + p] = points[_CAUCHY + p] / abs(cloud[INVERSE + p])
        cloud[WEIGHT + p] = 1e-30
    for index in range(count):
        at = single(min(max(rewards[index] - rewards[0], -1e15), 1e15))
        for p in range(index, SIZE, count):
            cloud[LOCATION + p] += at
    for index in range(count):
        at = single(min(max(rewards[index] - rewards[0], -1e15), 1e15))
        for p in range(SIZE):
            distance = (cloud[LOCATION + p] - at) * cloud[INVERSE + p]
            cloud[WEIGHT + p] += single(1) / (single(1) + distance * distance)
    for p in range(SIZE):
        replaced = single(1.5) * log(single(2) + points[LOCATION + p] * points[LOCATION + p])
        cloud[BASE + p] += cloud[LOG_SCALE + p] - log(cloud[WEIGHT + p]) - replaced
