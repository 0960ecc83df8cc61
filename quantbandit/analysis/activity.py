"""What a strategy did: what it held, where its money came from, what it paid, and what was refused."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from quantbandit._jit import bound, mirror
from quantbandit.analysis import metrics
from quantbandit.engine import Run
from quantbandit.engine.ledger import BUY, CASH, JOURNAL, PAYOUT, Refusal

FEES = JOURNAL[5:]
MORE_SLIPPAGE = 0.001


@dataclass(frozen=True, eq=False)
class Activity:
    """Means over seeds. Turnover and fees are shares of the equity at the close before each order."""

    held: np.ndarray  # days x (arms and cash): the share of places that each fills
    profit: np.ndarray  # for each arm, after its costs, as a share of the starting capital
    turnover: np.ndarray  # for each day: half of purchases and sales
    fees: np.ndarray  # for each of FEES, summed over the run
    refused: np.ndarray  # purchase and sale x Refusal: numbers of orders


def activity(run: Run, name: str) -> Activity:
    """Add up the journals of all seeds."""
    board, track = run.board, run.track(name)
    seeds, days, places = track.holdings.shape
    arms = len(board.codes)
    cells = track.holdings % (arms + 1) + (np.arange(days) * (arms + 1))[:, None]
    held = np.bincount(cells.ravel(), minlength=days * (arms + 1)).reshape(days, -1) / (seeds * places)
    sums = np.zeros(arms), np.zeros(days), np.zeros(len(FEES)), np.zeros((2, max(Refusal) + 1))
    bound(mirror(board.ledger(journal=True)), _tally, track.picks, *sums)(track.picks, *sums)
    profit, traded, fees, refused = (total / seeds for total in sums)
    return Activity(held, profit / track.capital, traded / 2, fees, refused)


def slippage_effect(run: Run, name: str) -> float:
    """The change in the median annual return if the same picks paid `MORE_SLIPPAGE` on each order."""
    rules, year = run.board.settings.rules, run.board.market.days_per_year
    dearer = run.repriced(name, replace(rules, slippage=min(rules.slippage + MORE_SLIPPAGE, 0.1)))
    after, before = (np.median(metrics.annual_return(one.returns, year)) for one in (dearer, run.track(name)))
    return float(after - before)


def stuck(run: Run, name: str) -> tuple[int, pd.Series]:
    """How many seeds end in a stock that has no bar or closed at its lower limit, and how many in each."""
    board, market = run.board, run.board.market
    last = board.rows.stop - 1
    blocked = ~market.traded[last] | (market.close.to_numpy()[last] <= market.locks[0][last])
    final = run.track(name).holdings[:, -1]
    caught = np.append(blocked[board.columns], False)[final]
    return int(caught.any(axis=1).sum()), board.codes[final[caught]].value_counts()


def typical_seed(run: Run, name: str) -> int:
    """The seed whose final equity is the middle one."""
    final = run.track(name).equity[:, -1]
    return int(np.argsort(final, kind="stable")[(len(final) - 1) // 2])


def _tally(
    ledger: Any,
    picks: np.ndarray,
    profit: np.ndarray,
    traded: np.ndarray,
    fees: np.ndarray,
    refused: np.ndarray,
) -> None:
    journal = ledger.journal
    for seed in range(len(picks)):
        ledger.reset()
        before = ledger.capital
        for day in range(picks.shape[1]):
            first = ledger.entries
            equity = ledger.trade(day, picks[seed, day])
            for row in range(first, ledger.entries):
                arm, side, refusal = int(journal[row, 1]), int(journal[row, 2]), int(journal[row, 3])
                value = journal[row, 4]
                profit[arm] += -value if side == BUY else value
                if refusal:
                    refused[side, refusal] += 1
                elif side != PAYOUT:
                    traded[day] += value / before
                    for kind in range(len(fees)):
                        profit[arm] -= journal[row, 5 + kind]
                        fees[kind] += journal[row, 5 + kind] / before
            before = equity
        for place in range(len(ledger.held)):
            if ledger.held[place] != CASH:
                profit[ledger.held[place]] += ledger.values[place]
