"""What the arms have in common, by empirical Bayes."""

import numpy as np

from quantbandit._jit import kernel
from quantbandit.strategies.posterior.cloud import SIZE, WEIGHT

_STEPS = 10
_DOUBT = 1.5  # the prior deviation of the log of a stretch


@kernel
def pool(
    clouds: np.ndarray, arms: np.ndarray, centre: np.ndarray, spread: np.ndarray, moved: np.ndarray
) -> None:
    """Shift and stretch every arm's prior alike, to where the evidence of `arms` is likeliest.

    Their particles must be those of the present prior. `moved`, 3 x 2, keeps each coordinate's shift and
    log stretch so far, which are held back by priors of their own. The steps are Berndt-Hall-Hall-Hausman's.
    """
    for axis in range(3):
        shift = stretch = 0.0
        for _ in range(_STEPS):
            shift_slope, shift_curve = -(moved[axis, 0] + shift) / _DOUBT**2, 1 / _DOUBT**2
            stretch_slope, stretch_curve = -(moved[axis, 1] + stretch) / _DOUBT**2, 1.0
            for arm in arms:
                by_shift, by_stretch = _slopes(
                    clouds[arm], axis, centre[arm, axis], spread[arm, axis], shift, np.exp(stretch)
                )
                shift_slope, shift_curve = shift_slope + by_shift, shift_curve + by_shift**2
                stretch_slope, stretch_curve = stretch_slope + by_stretch, stretch_curve + by_stretch**2
            if len(arms):
                width = spread[arms[0], axis] * np.exp(stretch)
                shift += min(max(0.7 * shift_slope / shift_curve, -width), width)
                stretch += min(max(0.7 * stretch_slope / stretch_curve, -0.4), 0.4)
        moved[axis, 0] += shift
        moved[axis, 1] += stretch
        for arm in range(len(centre)):
            centre[arm, axis] += shift
            spread[arm, axis] *= np.exp(stretch)


@kernel(fastmath={"reassoc"})
def _slopes(
    cloud: np.ndarray, axis: int, centre: float, spread: float, shift: float, factor: float
) -> tuple[float, float]:
    """The derivatives of an arm's log-evidence by the shift and by the log of the stretch `factor`."""
    values, total, by_shift, by_stretch = cloud[axis * SIZE :], 0.0, 0.0, 0.0
    old_sharpness, sharpness = 1 / spread, 1 / (spread * factor)
    for p in range(SIZE):
        old, new = (values[p] - centre) * old_sharpness, (values[p] - centre - shift) * sharpness
        inverse = 1 / (4 + new * new)
        ratio = (4 + old * old) * inverse
        weight = cloud[WEIGHT + p] * ratio * ratio * np.sqrt(ratio)
        total += weight
        by_shift += weight * new * inverse
        by_stretch += weight * new * new * inverse
    return 5 * sharpness * by_shift / total, 5 * by_stretch / total - 1
