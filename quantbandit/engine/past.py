"""`Past`: the market up to the day before, as a user's strategy reads it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from quantbandit.data.codes import normalise_code
from quantbandit.data.market import FIELDS, as_days
from quantbandit.engine.board import Board
from quantbandit.errors import unknown

_NAMES = ("returns", *FIELDS)


class Past:
    """All market days up to the last close, for the stocks that are arms by then.

    `returns`, `open`, `high`, `low`, `close`, `pre_close`, `volume`, `amount` and `is_st` are read-only
    arrays of days x arms, oldest first and NaN where a stock did not trade. Column i is arm i.
    """

    __slots__ = ("_read",)

    def __init__(self, read: Callable[..., Any]) -> None:
        self._read = read

    def __getattr__(self, name: str) -> np.ndarray:
        if name not in _NAMES:
            raise AttributeError(unknown("field of self.past", name, [*_NAMES, "days", "codes"]))
        return self._read(name)

    def __dir__(self) -> list[str]:
        return [*_NAMES, "days", "codes", "frame", "latest"]

    @property
    def days(self) -> pd.DatetimeIndex:
        """The date of each row."""
        return pd.DatetimeIndex(self._read("days"), name="date")

    @property
    def codes(self) -> pd.Index:
        """The code of each arm."""
        return self._read("codes")

    def frame(self, name: str = "returns") -> pd.DataFrame:
        """A copy of one field with its dates and codes; handy, but far slower than the array."""
        return pd.DataFrame(getattr(self, name), self.days, self.codes, copy=True)

    def latest(self, table: pd.DataFrame) -> np.ndarray:
        """For each arm, its last value in a table of dates x codes that is dated up to the last close.

        NaN where there is none. The table is read once, at its first use.
        """
        return self._read("latest", table)


class Curtain:
    """Keeps the future from a `Past`. Days are copied to it once they are over, so that even the
    memory behind its arrays holds nothing later."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._whole: dict[str, np.ndarray] = {"days": board.market.days.to_numpy()}
        self._tables: dict[int, tuple[pd.DataFrame, np.ndarray]] = {}
        self.reset()

    def reset(self) -> Past:
        """Go back to the eve of the first day, and return a past that knows nothing later."""
        self.day = 0
        self._shown: dict[str, tuple[np.ndarray, np.ndarray, int]] = {}
        self._codes = self._board.codes[:0]
        return Past(lambda name, table=None: self._read(name, table))

    def _read(self, name: str, table: pd.DataFrame | None) -> Any:
        board = self._board
        rows, arms = board.rows.start + self.day, board.arms[self.day]
        if name == "codes":
            if len(self._codes) != arms:
                self._codes = pd.Index(board.codes[:arms].tolist(), name="code")
            return self._codes
        if table is not None:
            return self._aligned(table)[rows, :arms].copy()
        if name not in self._whole:
            self._whole[name] = getattr(board.market, name).to_numpy().take(board.columns, axis=1)
        if name not in self._shown:
            buffer = np.zeros(self._whole[name].shape, self._whole[name].dtype)
            self._shown[name] = buffer, np.broadcast_to(buffer, buffer.shape), 0
        buffer, read_only, filled = self._shown[name]
        if filled < rows:
            buffer[filled:rows] = self._whole[name][filled:rows]
            self._shown[name] = buffer, read_only, rows
        return read_only[:rows] if name == "days" else read_only[:rows, :arms]

    def _aligned(self, table: pd.DataFrame) -> np.ndarray:
        """Row i is what the table says by the close of market day i - 1."""
        if id(table) not in self._tables:
            # What is known of a month or a quarter is known at its end.
            periods = isinstance(table.index, pd.PeriodIndex)
            dates = as_days(table.index.to_timestamp(how="end") if periods else table.index, "table's date")
            known = table.set_axis(dates).rename(columns=normalise_code).sort_index(kind="stable")
            if not known.columns.isin(self._board.codes).any():
                raise ValueError("The table must have a row a date and a column a code; no column is one")
            values = known.reindex(columns=self._board.codes).astype(float).ffill().to_numpy()
            values = np.vstack([np.full(values.shape[1], np.nan), values])
            rows = known.index.searchsorted(self._board.market.days, side="right")
            if len(self._tables) == 8:
                del self._tables[next(iter(self._tables))]
            self._tables[id(table)] = table, values[np.r_[0, rows]]
        return self._tables[id(table)][1]
