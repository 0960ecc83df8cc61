"""The paper's moment (18) and regret bound (20), as their derivations give them."""

import numpy as np

from quantbandit._checks import between, whole
from quantbandit.errors import QuantbanditError
from quantbandit.stable import Stable
from quantbandit.stable.moment import standard_moment


def absolute_moment(law: Stable, order: float) -> float:
    """E|X − mean|^order, equation (18), for α above 1 and an order between 0 and α.

    It grows as scale^order; the paper prints scale^(order/α).
    """
    order = between("order", order, 0, _alpha(law), strict=True)
    return law.scale**order * standard_moment(law.alpha, law.beta, order)


def regret_bound(
    law: Stable,
    arms: int,
    rounds: int,
    largest_mean: float,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
) -> float:
    """Equation (20): 4·(3·v·N·T/δ)^(1/(1 + ε)) + 4·N·M·T²·δ, where v is the moment of order 1 + ε.

    It bounds the Bayesian regret of Thompson sampling over T `rounds` on N `arms` that have `law`'s shape and
    scale, and means within ±M, `largest_mean`. An ε or δ that is left out is chosen to make it least.
    It then grows as T^(3/(2 + ε)), faster than the 2·M·T that no strategy can exceed.
    """
    room = _alpha(law) - 1
    if epsilon is None:
        choices = np.linspace(0, room, 101)[1:-1]
        return min(regret_bound(law, arms, rounds, largest_mean, epsilon=one, delta=delta) for one in choices)
    order = 1 + between("epsilon", epsilon, 0, room, strict=True)
    arms, rounds = whole("arms", arms), whole("rounds", rounds)
    widths = 4 * (3 * absolute_moment(law, order) * arms * rounds) ** (1 / order)
    failures = 4 * arms * between("largest_mean", largest_mean, 0, strict=True) * rounds**2
    if delta is None:
        delta = min((widths / (order * failures)) ** (order / (1 + order)), 1.0)
    else:
        delta = between("delta", delta, 0, 1, strict=True)
    return widths / delta ** (1 / order) + failures * delta


def _alpha(law: Stable) -> float:
    if law.alpha <= 1:
        raise QuantbanditError(f"The law needs a mean, so alpha must be above 1, not {law.alpha:g}.")
    return law.alpha
