"""Rewards that tie, as ratings do, are blurred by noise of mean 0 before a density meets them.

Unblurred, they drive σ to 0 and α to 1, where a skewed law's mean can lie far outside all the rewards.
"""

from statistics import NormalDist

import numpy as np

from quantbandit._jit import kernel
from quantbandit.strategies.posterior.prior import SCALE_PER_STEP

OFTEN = 0.1  # of successive rewards

# Quantiles of the normal law of scale 1, in opposite pairs, ordered so that any run is evenly spread.
_QUANTILES = [NormalDist(0, 2**0.5).inv_cdf(0.5 + ((7 * pair + 3) % 16 + 0.5) / 32) for pair in range(16)]
_NOISE = np.outer(_QUANTILES, [1, -1]).ravel()


@kernel
def blur_scale(rewards: np.ndarray, floor: float) -> float:
    """The noise's scale: the prior's floor or, if these rewards often tie, enough to bridge their steps."""
    steps, total = 0, 0.0
    for index in range(1, len(rewards)):
        gap = abs(rewards[index] - rewards[index - 1])
        steps, total = steps + (gap > 0), total + gap
    tied = 0 < steps < (1 - OFTEN) * (len(rewards) - 1)
    return max(floor, SCALE_PER_STEP * total / steps) if tied else floor


@kernel
def blur(scale: float, number: int) -> float:
    """The noise for an arm's reward of this number."""
    return scale * _NOISE[number % len(_NOISE)]
