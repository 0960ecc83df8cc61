"""The random twin: a strategy's trading days and costs without its choice of stocks."""

import numpy as np

from quantbandit._jit import kernel
from quantbandit.engine import Board, Run, Track, settle
from quantbandit.engine.ledger import CASH
from quantbandit.engine.loop import stream

_TWIN = 1  # sets a twin's stream apart from its seed's own


def twin(run: Run, name: str) -> Track:
    """Each seed's twin, through the same ledger."""
    return settle(run.board, twin_picks(run.board, run.track(name).picks))


def twin_picks(board: Board, picks: np.ndarray) -> np.ndarray:
    """Random picks, seeds x days x places, that change exactly when `picks` do.

    Each arm that enters the picks gets a partner, drawn among the available arms that the twin did not
    want the day before, and the partner stays as long as the arm does. Cash is matched with cash.
    """
    available = np.ascontiguousarray(board.available)
    choices = np.argsort(~available, axis=1, kind="stable")
    sizes = available.sum(axis=1)
    twins = np.full(picks.shape, CASH, np.int32)
    for seed in range(len(picks)):
        _shadow(picks[seed], available, choices, sizes, stream(board.settings.seed, seed, _TWIN), twins[seed])
    return twins


@kernel
def _shadow(
    picks: np.ndarray,
    available: np.ndarray,
    choices: np.ndarray,
    sizes: np.ndarray,
    rng: np.random.Generator,
    twins: np.ndarray,
) -> None:
    days, places = picks.shape
    arms = available.shape[1]
    # For each arm: the last day on which the strategy wanted it, the same for the twin, and its partner.
    wanted, shadowed, partner = np.full(arms, -2), np.full(arms, -2), np.full(arms, CASH)
    for day in range(days):
        free = fresh = sizes[day]  # available arms that the twin does not want today; nor did yesterday
        for place in range(places):
            if day and twins[day - 1, place] != CASH:
                fresh -= available[day, twins[day - 1, place]]
            arm = picks[day, place]
            if arm != CASH and wanted[arm] == day - 1 and partner[arm] != CASH:
                twins[day, place], shadowed[partner[arm]] = partner[arm], day
                free -= available[day, partner[arm]]
        for place in range(places):
            arm = picks[day, place]
            if arm != CASH:
                if twins[day, place] == CASH and free > 0:
                    since = day - 1 if fresh > 0 else day
                    drawn = CASH
                    while drawn == CASH or shadowed[drawn] >= since:
                        drawn = choices[day, int(rng.random() * sizes[day])]
                    twins[day, place], shadowed[drawn] = drawn, day
                    free, fresh = free - 1, fresh - 1
                wanted[arm], partner[arm] = day, twins[day, place]
