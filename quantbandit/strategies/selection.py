"""From scores to picks: mask, break ties at random, take the best."""

from typing import Any

import numpy as np

from quantbandit._jit import kernel


def as_scores(scores: Any, n: int) -> np.ndarray:
    """What `score` returned as a new array of `n` floats. A Series goes by its labels, and a mask is NaN."""
    if type(scores) is not np.ndarray:
        if hasattr(scores, "reindex") and scores.index.isin(range(n)).all():
            scores = scores.reindex(range(n))
        elif hasattr(scores, "reindex"):
            raise ValueError(f"A Series of scores must be labelled by code, or by arm from 0 to {n - 1}")
        elif np.ma.isMaskedArray(scores):
            scores = np.ma.filled(scores.astype(float), np.nan)
    values = np.array(scores, dtype=np.float64)
    if values.shape != (n,):
        got = "None" if scores is None else f"shape {values.shape}"
        raise ValueError(f"score(n, rng) must return n = {n} numbers; it returned {got}")
    return values


@kernel
def select(scores: np.ndarray, available: np.ndarray, draw: float, picks: np.ndarray) -> None:
    """Fill `picks` with the best available arms, best first, and -1 when they run out.

    One uniform `draw` settles every tie, so a round uses the same randomness however many there are.
    """
    places = len(picks)
    for place in range(places):
        picks[place] = -1
    floor = -np.inf
    for arm in range(len(scores)):
        if scores[arm] >= floor and available[arm]:
            place = places
            while place > 0:
                rival = picks[place - 1]
                if rival >= 0 and scores[rival] > scores[arm]:
                    break
                if rival >= 0 and scores[rival] == scores[arm] and _lot(draw, rival) > _lot(draw, arm):
                    break
                if place < places:
                    picks[place] = rival
                place -= 1
            if place < places:
                picks[place] = arm
            if picks[places - 1] >= 0:
                floor = scores[picks[places - 1]]


@kernel
def _lot(draw: float, arm: int) -> np.uint64:
    """The arm's ticket in this round's lottery: SplitMix64's output for the draw and the arm."""
    bits = np.uint64(draw * 2.0**53) + np.uint64(arm) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
