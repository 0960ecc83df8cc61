"""The deflated Sharpe ratio of Bailey and López de Prado (2014). Every Sharpe ratio here is daily."""

import math
from statistics import NormalDist

import numpy as np

from quantbandit.analysis import metrics

_NORMAL = NormalDist()


def daily_sharpe(series: np.ndarray) -> np.ndarray:
    """Mean over standard deviation of a series, or of each column of days x trials; NaN if flat."""
    return metrics.sharpe(series, 1)


def luck_threshold(variance: float, trials: int) -> float:
    """The Sharpe ratio to expect of the best of `trials` with no edge, whose ratios have this variance."""
    if trials < 2:
        return 0.0
    first, second = (-_NORMAL.inv_cdf(1 / count) for count in (trials, trials * math.e))
    return math.sqrt(variance) * ((1 - np.euler_gamma) * first + np.euler_gamma * second)


def probabilistic_sharpe(sharpe: float, threshold: float, days: int, skew: float, kurtosis: float) -> float:
    """The confidence that the true ratio is above `threshold`. A normal law's `kurtosis` is 3."""
    spread = 1 - skew * sharpe + (kurtosis - 1) / 4 * sharpe**2
    return _NORMAL.cdf((sharpe - threshold) * math.sqrt((days - 1) / spread)) if spread > 0 else math.nan


def deflated_sharpe(series: np.ndarray, variance: float, trials: int) -> float:
    """The confidence, 0 to 1, that the winner's daily `series` beats the best that luck would give.

    `variance` is that of the daily Sharpe ratios of the `trials`. A flat series gives NaN.
    """
    if metrics.is_flat(series):
        return math.nan
    scaled = (series - series.mean()) / series.std()
    threshold = luck_threshold(variance, trials)
    return probabilistic_sharpe(
        float(daily_sharpe(series)), threshold, len(series), np.mean(scaled**3), np.mean(scaled**4)
    )
