"""The ledger's journal as a table of orders."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from quantbandit.engine import Run
from quantbandit.engine.ledger import JOURNAL, PAYOUT, Refusal

SIDES = ("buy", "sell", "payout")
REASONS = {
    Refusal.NO_BAR: "not trading",
    Refusal.LIMIT_UP: "at upper limit",
    Refusal.LIMIT_DOWN: "at lower limit",
    Refusal.FIRST_BAR: "first day of listing",
    Refusal.DELISTED: "delisted",
    Refusal.TOO_LITTLE_CASH: "too little cash",
}


def trades(run: Run, name: str, seeds: Iterable[int]) -> pd.DataFrame:
    """Every order of the given seeds: its size and each fee if it filled, its `reason` if it did not."""
    journals = {seed: run.journal(name, seed) for seed in seeds}
    entries = dict(zip(JOURNAL, np.concatenate(list(journals.values())).T, strict=True))
    day, arm, side, refusal = (entries.pop(key).astype(int) for key in JOURNAL[:4])
    price = np.where(side == PAYOUT, np.nan, run.board.quotes.price[day, arm])
    return pd.DataFrame(
        {
            "seed": np.repeat(list(journals), [len(journal) for journal in journals.values()]),
            "date": run.board.days[day],
            "code": run.board.codes[arm],
            "side": pd.Index(SIDES)[side],
            "filled": refusal == 0,
            "reason": pd.Index([None, *(REASONS[reason] for reason in Refusal)])[refusal],
            "price": price,
            "shares": np.where(refusal == 0, (entries["value"] / price).round(6), 0.0),
            **entries,
        }
    )
