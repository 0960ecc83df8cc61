"""What the arms' scales and shapes have in common, by empirical Bayes."""

import numpy as np

from quantbandit._jit import kernel
from quantbandit.strategies.posterior.cloud import SIZE, WEIGHT, average
from quantbandit.strategies.posterior.lanes import single

_STEPS = 10
_DOUBT = 1.5  # the prior deviation of a shift, and of the log of a stretch


@kernel
def pool(
    clouds: np.ndarray,
    arms: np.ndarray,
    centre: np.ndarray,
    spread: np.ndarray,
    moved: np.ndarray,
    axes: np.ndarray,
    likeness: float,
) -> None:
    """Shift and stretch all arms' priors alike, to where the evidence of `arms` is likeliest.

    Their particles must be those of the present prior. `moved`, 3 x 2, keeps each coordinate's shift and
    log stretch so far. The log stretch has a normal prior of mean −`likeness`.
    Only the coordinates that `axes` marks are touched.
    """
    for axis in range(3):
        if not axes[axis]:
            continue
        shift = stretch = 0.0
        for _ in range(_STEPS):
            shift_slope, shift_curve, shift_squares = -(moved[axis, 0] + shift) / _DOUBT**2, 0.0, 0.0
            stretch_slope = -(moved[axis, 1] + stretch + likeness) / _DOUBT**2
            stretch_curve, factor = 1 + 1 / _DOUBT**2, np.exp(stretch)
            for arm in arms:
                by_shift, curve, by_stretch = _slopes(
                    clouds[arm], axis, centre[arm, axis], spread[arm, axis], shift, factor
                )
                shift_slope, shift_curve = shift_slope + by_shift, shift_curve + curve
                shift_squares += by_shift**2
                stretch_slope, stretch_curve = stretch_slope + by_stretch, stretch_curve + by_stretch**2
            # Newton's steps; where the evidence is not concave, squared slopes stand in for its curvature.
            step = shift_slope / (max(shift_curve, shift_squares / 2) + 1 / _DOUBT**2)
            reach = factor * spread[arms[0], axis]
            shift += min(max(step, -reach), reach)
            stretch += min(max(0.7 * stretch_slope / stretch_curve, -0.4), 0.4)
            if abs(step) < 0.02 * reach and abs(stretch_slope) < 0.03 * stretch_curve:
                break
        moved[axis, 0] += shift
        moved[axis, 1] += stretch
        for arm in range(len(centre)):
            centre[arm, axis] += shift
            spread[arm, axis] *= np.exp(stretch)


@kernel
def contradicted(
    clouds: np.ndarray, arms: np.ndarray, centre: np.ndarray, spread: np.ndarray, axis: int
) -> bool:
    """Whether rewards have pulled a coordinate of many arms one way, or of one arm far from its prior."""
    total = squares = 0.0
    for arm in arms:
        distance = (average(clouds[arm], axis * SIZE) - centre[arm, axis]) / spread[arm, axis]
        total, squares = total + distance, squares + distance**2
        if abs(distance) > 6:
            return True
    return total**2 > 3.5**2 * squares


@kernel(fastmath={"reassoc"})
def _slopes(
    cloud: np.ndarray, axis: int, centre: float, spread: float, shift: float, factor: float
) -> tuple[float, float, float]:
    """Of an arm's log-evidence: the slope and curvature in the shift, and the slope in log `factor`."""
    values, total, pulls, bends, widenings = cloud[axis * SIZE :], 1e-300, 0.0, 0.0, 0.0
    old_centre, old_sharpness = single(centre), single(1 / spread)
    new_centre, sharpness = single(centre + shift), single(1 / (spread * factor))
    for p in range(SIZE):
        old, new = (values[p] - old_centre) * old_sharpness, (values[p] - new_centre) * sharpness
        inverse = single(1) / (single(4) + new * new)
        ratio, pull = (single(4) + old * old) * inverse, single(5) * new * inverse
        weight = np.float64(cloud[WEIGHT + p] * ratio * ratio * np.sqrt(ratio))
        total += weight
        pulls += weight * pull
        bends += weight * (single(5) * inverse - single(1.4) * pull * pull)
        widenings += weight * (pull * new)
    slope = pulls / total
    return (
        slope / (spread * factor),
        (spread * factor) ** -2 * (bends / total + slope**2),
        widenings / total - 1,
    )
