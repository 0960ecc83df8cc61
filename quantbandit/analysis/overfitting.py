"""The probability of backtest overfitting (Bailey, Borwein, López de Prado and Zhu 2017)."""

from itertools import combinations

import numpy as np

_CELLS_AT_ONCE = 2**18


def overfitting_probability(trials: np.ndarray, blocks: int = 16) -> float:
    """How often the trial that is best on half the days ranks below the median on the other half.

    `trials` is days x trials. The days are cut into `blocks` contiguous blocks, every way of taking half
    of them is tried, and trials are ranked by Sharpe ratio. Landing on the median counts half.
    NaN with one trial, or fewer days than blocks.
    """
    days, count = trials.shape
    if count < 2 or days < blocks:
        return np.nan
    pieces = np.array_split(trials, blocks)
    sizes = np.array([len(piece) for piece in pieces])
    sums, squares = (np.array([(piece**power).sum(axis=0) for piece in pieces]) for power in (1, 2))
    halves = np.array(list(combinations(range(blocks), blocks // 2)))
    splits = np.zeros((len(halves), blocks))
    np.put_along_axis(splits, halves, 1.0, axis=1)

    def merit(chosen: np.ndarray) -> np.ndarray:
        # Mean over root mean square orders trials as the Sharpe ratio does, and is defined for a flat one.
        size = np.sqrt((chosen @ sizes)[:, None] * (chosen @ squares))
        return np.divide(chosen @ sums, size, out=np.zeros_like(size), where=size > 0).round(12)

    below = 0.0
    for chosen in np.array_split(splits, -(-len(splits) * count // _CELLS_AT_ONCE)):
        outside = merit(1 - chosen)
        winner = np.take_along_axis(outside, merit(chosen).argmax(axis=1)[:, None], axis=1)
        lead = np.sign(winner - outside).sum(axis=1)
        below += (lead < 0).sum() + (lead == 0).sum() / 2
    return float(below / len(splits))
