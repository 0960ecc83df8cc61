"""Uncertainty over histories: days resampled by the stationary bootstrap of Politis and Romano."""

import math
from functools import cached_property, lru_cache
from statistics import NormalDist

import numpy as np

from quantbandit.analysis.metrics import is_flat

BLOCK, DRAWS, SEED = 10, 2000, 0
MIN_DAYS = 6 * BLOCK  # with fewer blocks than this, resampling says too little
ENDS = (0.05, 0.95)  # of every interval

_NORMAL = NormalDist()
_TAIL = 0.01  # the draws resolve no smaller chance, so a normal tail takes over here


@lru_cache(maxsize=1)
def resampled_days(days: int) -> np.ndarray:
    """The rows of each resampled history, draws x days. Every test and interval uses the same."""
    from arch.bootstrap import StationaryBootstrap

    sampler = StationaryBootstrap(BLOCK, np.arange(days), seed=SEED)
    return np.array([sampler.update_indices() for _ in range(DRAWS)], np.int32)


@lru_cache(maxsize=1)
def day_counts(days: int) -> np.ndarray:
    """How often each day comes up in the first 1,000 histories, so that a resampled sum is a product."""
    return np.array([np.bincount(rows, minlength=days) for rows in resampled_days(days)[:1000]], np.float32)


def standard_error(series: np.ndarray) -> np.ndarray:
    """The exact bootstrap standard error of the mean along the last axis, from the periodogram."""
    from scipy.fft import rfft

    days = series.shape[-1]
    lags = np.arange(days)
    taper = (1 - lags / days) * (1 - 1 / BLOCK) ** lags
    weights = 2 * rfft(taper).real - 1
    weights[1 : (days + 1) // 2] *= 2  # these frequencies stand for their mirror images too
    weights[0] = 0  # the mean
    spectrum = rfft(series)
    return np.sqrt((spectrum.real**2 + spectrum.imag**2) @ weights / days**3)


class Edge:
    """A studentised bootstrap test of whether a daily series has a mean above 0. It resamples on demand."""

    def __init__(self, series: np.ndarray) -> None:
        self.series, self.mean = series, float(series.mean())
        self.testable = len(series) >= MIN_DAYS and not is_flat(series)
        self.error = float(standard_error(series)) if self.testable else np.nan
        self.statistic = self.mean / self.error

    def p_value(self, tried: int = 1) -> float:
        """The chance of so high a statistic with no edge, times the number `tried` (Bonferroni)."""
        if not self.testable:
            return np.nan
        start = self._critical(_TAIL)
        if self.statistic > start > 0:
            chance = math.erfc(-_NORMAL.inv_cdf(_TAIL) * self.statistic / start / math.sqrt(2)) / 2
        else:
            chance = float(np.mean(self._draws >= self.statistic))
        return min(chance * tried, 1.0)

    def is_positive(self, level: float, tried: int = 1) -> bool:
        """Whether the test rejects at `level`."""
        return self.statistic > 0 and self.p_value(tried) <= level

    def interval(self) -> tuple[float, float]:
        """The 90% interval of the mean."""
        if not self.testable:
            return np.nan, np.nan
        high, low = self.mean - self.error * np.quantile(self._draws, ENDS)
        return low, high

    def detectable(self, level: float, tried: int = 1, power: float = 0.8) -> float:
        """The smallest true mean that the test finds with that `power`."""
        if not self.testable:
            return np.nan
        return (self._critical(level / tried) - self._critical(power)) * self.error

    def _critical(self, chance: float) -> float:
        """The statistic that is exceeded with this chance when there is no edge."""
        resolved = max(chance, _TAIL)
        stretch = _NORMAL.inv_cdf(chance) / _NORMAL.inv_cdf(resolved)
        return float(np.quantile(self._draws, 1 - resolved)) * stretch

    @cached_property
    def _draws(self) -> np.ndarray:
        draws = []
        for rows in np.split(resampled_days(len(self.series)), DRAWS // 50):
            histories = self.series.take(rows)
            errors = standard_error(histories)
            errors[errors < 1e-8 * self.error] = self.error  # a history that missed every day with a move
            draws.append((histories.mean(axis=1) - self.mean) / errors)
        return np.concatenate(draws)
