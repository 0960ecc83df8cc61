"""Picks that were made elsewhere, sent through the ledger."""

from dataclasses import replace

import numpy as np
import pandas as pd

from quantbandit.data import Market
from quantbandit.data.codes import normalise_code
from quantbandit.data.market import as_days, as_market
from quantbandit.engine.board import Board
from quantbandit.engine.ledger import CASH
from quantbandit.engine.rules import Settings
from quantbandit.engine.run import Run, settle
from quantbandit.errors import QuantbanditError, unknown

NAME = "picks"


def run_replay(market: Market, picks: pd.DataFrame, settings: Settings) -> Run:
    """Replay days x sequences of codes. With `hold` above 1, a cell is a list of codes, best first."""
    if picks.empty:
        raise QuantbanditError("There are no picks to replay.")
    market, dates = as_market(market), _dates(picks.index)
    first, last = dates.min(), dates.max()
    if first < market.days[0] or last > market.days[-1]:
        raise QuantbanditError(
            f"The picks run from {first:%Y-%m-%d} to {last:%Y-%m-%d}, "
            f"the prices only from {market.days[0]:%Y-%m-%d} to {market.days[-1]:%Y-%m-%d}."
        )
    start, end = f"{first:%Y-%m-%d}", f"{last:%Y-%m-%d}"
    board = Board(market, replace(settings, start=start, end=end, seeds=picks.shape[1]))
    arms = _arms(picks, board.codes, settings.hold)
    order = dates.argsort()
    rows = order[dates[order].searchsorted(board.days, side="right") - 1]
    board.check_capital(np.flatnonzero(np.bincount(arms.ravel() + 1)[1:]))
    return Run(board, {NAME: settle(board, arms.take(rows, axis=1))})


def _dates(index: pd.Index) -> pd.DatetimeIndex:
    dates = as_days(index, "pick's date")
    if dates.has_duplicates:
        raise QuantbanditError(f"There are two picks for {dates[dates.duplicated()][0]:%Y-%m-%d}.")
    return dates


def _arms(picks: pd.DataFrame, codes: pd.Index, hold: int) -> np.ndarray:
    """Sequences x rows x places. Each distinct cell is read once."""
    columns = [column for _, column in picks.items()]
    cells = pd.concat(columns, ignore_index=True)
    if cells.dtype == object and pd.api.types.infer_dtype(cells) != "string":
        cells = cells.map(lambda cell: tuple(cell) if pd.api.types.is_list_like(cell) else cell)
    which, distinct = cells.factorize()
    known = {code: arm for arm, code in enumerate(codes.tolist())}
    table = np.full((len(distinct) + 1, hold), CASH, np.int32)  # the last row serves missing cells
    for row, cell in enumerate(distinct.tolist()):
        wanted = [code for code in (cell if isinstance(cell, tuple) else [cell]) if not pd.isna(code)]
        wanted = list(dict.fromkeys(code if code in known else normalise_code(code) for code in wanted))
        if strangers := [code for code in wanted if code not in known]:
            raise unknown("code", strangers[0], known)
        if len(wanted) > hold:
            raise QuantbanditError(f"A pick has {len(wanted)} codes, but hold is {hold}.")
        table[row, : len(wanted)] = [known[code] for code in wanted]
    return table.take(which, axis=0).reshape(len(columns), len(picks), hold)
