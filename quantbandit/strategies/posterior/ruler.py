"""`Ruler`: the size of rewards, learned as they come."""

import math

from quantbandit._jit import compiled
from quantbandit.strategies.posterior.prior import LEAST_SCALE, SCALE_PER_STEP


@compiled
class Ruler:
    """Measures the gaps between successive rewards, in a `unit` that is the first gap."""

    def __init__(self) -> None:
        self.unit = 0.0
        self.least = 1.0
        self.logs = 0.0
        self.count = 0.0

    def measure(self, gap: float, same_arm: bool) -> None:
        """A gap between two arms holds the gap between their means too, so it counts for little."""
        if gap > 0:
            if self.unit == 0:
                self.unit = gap
            weight = 1.0 if same_arm else 0.05
            size = min(max(gap / self.unit, 1e-15), 1e15)  # a scale must fit the particles' 32-bit floats
            self.least = min(self.least, size)
            self.logs += weight * math.log(size)
            self.count += weight

    def log_scale(self) -> float:
        """The log of a typical scale. The mean log gap is 0.06 more if rewards are normal, 0.7 if Cauchy."""
        return self.logs / self.count - 0.3

    def floor(self) -> float:
        """The least scale, were the smallest gap so far the step in which rewards come."""
        return max(SCALE_PER_STEP * self.least, LEAST_SCALE * math.exp(self.log_scale()))
