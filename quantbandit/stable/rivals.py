"""The maximum likelihood of the laws that a stable fit is compared with: the normal and Student's t."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from quantbandit.stable.characteristic import centre_and_spread
from quantbandit.stable.newton import Box, Point, maximise

# Of log degrees of freedom, log scale and loc. The heaviest tail allowed is that of α = 0.5.
_BOX = Box(np.array([math.log(0.5), -50, -np.inf]), np.array([math.log(1000), 50, np.inf]), np.ones(3))


def normal_loglik(values: np.ndarray) -> float:
    """The log-likelihood of the best normal law."""
    return -len(values) / 2 * (math.log(2 * math.pi * values.var()) + 1)


def fit_student(values: np.ndarray) -> tuple[float, float]:
    """The best Student-t law's degrees of freedom, 0.5 to 1,000, and log-likelihood; NaN if not found."""
    centre, spread = centre_and_spread(values)
    objective = partial(_student, (values - centre) / spread)
    start = objective(np.array([math.log(3), math.log(1.3), 0.0]), -math.inf)
    point, converged = maximise(objective, start, _BOX) if start else (None, False)
    if not (point and converged):
        return math.nan, math.nan
    return math.exp(point.theta[0]), point.value - len(values) * math.log(spread)


def _log_peak(log_df: float) -> float:
    df = math.exp(log_df)
    return math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(math.pi * df) / 2


def _student(x: np.ndarray, theta: np.ndarray, to_beat: float) -> Point | None:
    log_df, log_scale, loc = theta.tolist()
    n, df, step = len(x), math.exp(log_df), 2e-3
    width = df * math.exp(2 * log_scale)
    distance = x - loc
    before, peak, after = (n * _log_peak(log_df + move) for move in (-step, 0, step))
    logs = np.log1p(distance**2 / width).sum()
    value = float(peak - n * log_scale - (df + 1) / 2 * logs)
    if not value > to_beat:
        return None

    weight = 1 / (width + distance**2)
    pulls = distance * weight
    share, pull = pulls @ distance, pulls.sum()
    bend, twist = (df + 1) * width * (pulls @ pulls), (df + 1) * width * (pulls @ weight)
    gradient = [
        (after - before) / (2 * step) - df / 2 * logs + (df + 1) / 2 * share,
        (df + 1) * share - n,
        (df + 1) * pull,
    ]
    df_df = (after - 2 * peak + before) / step**2 + df * (share - logs / 2) - bend / 2
    hessian = [
        [df_df, df * share - bend, df * pull - twist],
        [df * share - bend, -2 * bend, -2 * twist],
        [df * pull - twist, -2 * twist, 2 * bend / width - (df + 1) * weight.sum()],
    ]
    return Point(theta, value, np.array(gradient), np.array(hessian))
