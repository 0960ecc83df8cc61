"""Fractional absolute moments of a stable law."""

import math

from quantbandit._jit import kernel


@kernel
def standard_moment(alpha: float, beta: float, order: float) -> float:
    """E|X − mean|^order at scale 1, for α above 1 and an order between 0 and α.

    Γ(1 − p)·cos(pπ/2) in the usual form is rewritten by the reflection formula, so p = 1 is no pole.
    """
    angle = math.atan(beta * math.tan(math.pi * alpha / 2))
    symmetric = math.gamma(order) * math.sin(order * math.pi / 2) * math.gamma(1 - order / alpha)
    return 2 / math.pi * symmetric * math.cos(order * angle / alpha) / math.cos(angle) ** (order / alpha)
