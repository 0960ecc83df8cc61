"""Which codes are A-shares, and the daily price limits that the exchanges set for them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd


class _Board(NamedTuple):
    codes: str
    limits: dict[str, tuple[int, int]]  # from each date: the limit in percent, and that of an ST stock


_BOARDS = {
    "main": _Board(
        r"00[0-3]\d{3}\.SZ|60[0135]\d{3}\.SH",
        {"1996-12-16": (10, 10), "1998-04-22": (10, 5), "2026-07-06": (10, 10)},
    ),
    "chinext": _Board(r"30[0-2]\d{3}\.SZ", {"2009-10-30": (10, 5), "2020-08-24": (20, 20)}),
    "star": _Board(r"68[89]\d{3}\.SH", {"2019-07-22": (20, 20)}),
    "beijing": _Board(r"(43|8[378]|92)\d{4}\.BJ", {"2021-11-15": (30, 30)}),
}
# Adjusted prices hide the rounding of a limit to the fen, which is at most this share of 2 yuan or more.
_ROUNDING_MARGIN = 0.0025
_NOISE = 1e-4  # yuan: what a price stored as a 32-bit float can be off by


@lru_cache(maxsize=2**14)
def board_of(code: str) -> str | None:
    """The board of an A-share ("main", "chinext", "star" or "beijing"); None for any other code."""
    return next((name for name, board in _BOARDS.items() if re.fullmatch(board.codes, code)), None)


def limit_percent(days: pd.DatetimeIndex, codes: Iterable[str], is_st: np.ndarray | bool) -> np.ndarray:
    """Each day's limit in percent, days x codes; 0 where there is none."""
    by_board = np.zeros((2, len(days), len(_BOARDS) + 1))
    for column, board in enumerate(_BOARDS.values()):
        for since, percents in board.limits.items():
            by_board[:, days.searchsorted(pd.Timestamp(since)) :, column] = np.array(percents)[:, None]
    names = [*_BOARDS, None]
    ordinary, special = by_board.take([names.index(board_of(code)) for code in codes], axis=2)
    return np.where(is_st, special, ordinary)


def limit_prices(pre_close: np.ndarray, percent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lower and upper limit: rounded half up to the fen, and at least one fen from `pre_close`."""
    fen = np.rint(pre_close * 100)  # whole numbers from here on, which floats hold exactly
    lower = np.minimum(np.floor((fen * (100 - percent) + 50) / 100), fen - 1)
    upper = np.maximum(np.floor((fen * (100 + percent) + 50) / 100), fen + 1)
    return lower / 100, upper / 100


def lock_levels(
    pre_close: np.ndarray, percent: np.ndarray, adjusted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Prices at or below the first level, or at or above the second, are at a limit; NaN for no limit."""
    pre_close = np.where(percent > 0, pre_close, np.nan)
    lower, upper = limit_prices(pre_close, percent)
    lower += _NOISE
    upper -= _NOISE
    if adjusted.any():
        move = percent / 100 - _ROUNDING_MARGIN
        lower = np.where(adjusted, pre_close * (1 - move), lower)
        upper = np.where(adjusted, pre_close * (1 + move), upper)
    return lower, upper
