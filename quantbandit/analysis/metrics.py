"""Performance figures of daily simple returns, days x series. A day in cash is a return of 0."""

from collections.abc import Sequence

import numpy as np


def annual_return(returns: np.ndarray, days_per_year: float) -> np.ndarray:
    """The compound return a year."""
    import empyrical

    return empyrical.annual_return(returns, annualization=days_per_year)


def daily_rate(yearly: float, days_per_year: float) -> float:
    """The rate a day that compounds to `yearly`."""
    return (1 + yearly) ** (1 / days_per_year) - 1


def is_flat(returns: np.ndarray) -> np.ndarray:
    """Whether a series varies by no more than rounding, so that no ratio to its volatility means anything."""
    return np.ptp(returns, axis=0) < 1e-14


def sharpe(returns: np.ndarray, days_per_year: float, risk_free: float = 0.0) -> np.ndarray:
    """The yearly Sharpe ratio over a yearly `risk_free` rate; NaN for a flat series."""
    import empyrical

    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = empyrical.sharpe_ratio(
            returns, risk_free=daily_rate(risk_free, days_per_year), annualization=days_per_year
        )
    return np.where(is_flat(returns), np.nan, ratio)


def max_drawdown(returns: np.ndarray) -> np.ndarray:
    """The deepest fall from a peak, the starting capital included; negative or 0."""
    import empyrical

    return empyrical.max_drawdown(returns)


def beta(returns: np.ndarray, benchmark: np.ndarray) -> np.ndarray:
    """The slope on the benchmark's returns; NaN if those are flat."""
    import empyrical

    if is_flat(benchmark):
        return np.full(returns.shape[1], np.nan)
    return empyrical.beta_aligned(returns, benchmark[:, None])


def quantiles(values: np.ndarray, levels: Sequence[float] = (0.05, 0.5, 0.95)) -> np.ndarray:
    """Levels x rows: the quantiles of each row's values that are not NaN, much faster than NumPy's."""
    ordered = np.sort(values, axis=1)
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1) - 1, 0)
    places, rows = np.outer(levels, last), np.arange(len(values))
    below, above = ordered[rows, np.floor(places).astype(int)], ordered[rows, np.ceil(places).astype(int)]
    with np.errstate(invalid="ignore"):
        between = below + (above - below) * (places % 1)
    return np.where(np.isinf(below) | (below == above), below, between)
