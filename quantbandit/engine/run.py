"""`Run`: what a backtest or a replay leaves behind, as plain arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from quantbandit._jit import bound, mirror
from quantbandit.engine.board import Board
from quantbandit.engine.ledger import COUNTS, JOURNAL
from quantbandit.engine.rules import Rules
from quantbandit.errors import QuantbanditError, unknown


@dataclass(frozen=True, eq=False)
class Track:
    """One strategy's seeds, or one replay's sequences. Arms are positions in `Board.codes`; -1 is cash."""

    picks: np.ndarray  # seeds x days x places: the arms wanted, best first
    holdings: np.ndarray  # seeds x days x places: the arms held at the close
    equity: np.ndarray  # seeds x days, at the close
    counts: np.ndarray  # seeds x COUNTS
    capital: float

    @property
    def returns(self) -> np.ndarray:
        """Simple returns after costs, days x seeds; 0 once the money is gone."""
        before = np.empty_like(self.equity)
        before[:, 0], before[:, 1:] = self.capital, self.equity[:, :-1]
        return (np.divide(self.equity, before, out=np.ones_like(before), where=before > 0) - 1).T

    def count(self, name: str) -> np.ndarray:
        """One of the ledger's `COUNTS`, for each seed."""
        return self.counts[:, COUNTS.index(name)]


@dataclass(frozen=True, eq=False)
class Run:
    """A track for each strategy, on one board. `board.market` and `board.settings` say what was run."""

    board: Board
    tracks: dict[str, Track]

    def track(self, name: str) -> Track:
        """The track of that name."""
        if name not in self.tracks:
            raise unknown("strategy in this result", str(name), self.tracks)
        return self.tracks[name]

    def repriced(self, name: str, rules: Rules) -> Track:
        """The same picks under other costs."""
        return settle(self.board, self.track(name).picks, rules)

    @cached_property
    def best(self) -> tuple[str, np.ndarray]:
        """The stock that ends highest when wanted on every day, and that equity curve."""
        board = self.board
        arms = np.flatnonzero(board.market.members(board.days).to_numpy().any(axis=0)[board.columns])
        arms = arms if len(arms) else np.arange(len(board.codes))
        equity = settle(board, np.broadcast_to(arms[:, None, None], (len(arms), len(board.days), 1))).equity
        winner = equity[:, -1].argmax()
        return board.codes[arms[winner]], equity[winner].copy()

    def journal(self, name: str, seed: int) -> np.ndarray:
        """Every order of one seed, a row of `JOURNAL` each."""
        picks = self.track(name).picks
        if not 0 <= seed < len(picks):
            raise QuantbanditError(f"There is no seed {seed}: this result has 0 to {len(picks) - 1}.")
        ledger = self.board.ledger(journal=True)
        entries, _ = _through(ledger, picks[seed : seed + 1])
        return ledger.journal[:entries].reshape(-1, len(JOURNAL))


def settle(board: Board, picks: np.ndarray, rules: Rules | None = None) -> Track:
    """Send `picks`, sequences x days x places, through the ledger."""
    return _through(board.ledger(rules, hold=picks.shape[2]), picks)[1]


def _through(ledger: Any, picks: np.ndarray) -> tuple[int, Track]:
    days, arms = ledger.quotes.price.shape
    if picks.shape[1] != days or not -1 <= picks.min() <= picks.max() < arms:
        raise QuantbanditError(f"Picks must be arms below {arms}, or -1, for each of {days} days.")
    picks = np.require(picks, np.int32, ["C", "W"])
    arrays = picks, np.empty_like(picks), np.empty(picks.shape[:2]), np.empty((len(picks), len(COUNTS)))
    return bound(mirror(ledger), _settle, *arrays)(*arrays), Track(*arrays, ledger.capital)


def _settle(
    ledger: Any, picks: np.ndarray, holdings: np.ndarray, equity: np.ndarray, counts: np.ndarray
) -> int:
    held = ledger.held
    for sequence in range(len(picks)):
        ledger.reset()
        for day in range(picks.shape[1]):
            equity[sequence, day] = ledger.trade(day, picks[sequence, day])
            for place in range(len(held)):
                holdings[sequence, day, place] = held[place]
        for index in range(counts.shape[1]):
            counts[sequence, index] = ledger.counts[index]
    return ledger.entries
