"""The orders that turn a real account into a pick, sized by the backtest's own ledger."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from quantbandit._checks import between
from quantbandit.analysis.trades import SIDES
from quantbandit.data.codes import normalise_code
from quantbandit.engine import Board
from quantbandit.engine.ledger import BUY, CASH, JOURNAL, LOT, Ledger, Quotes, Refusal
from quantbandit.errors import QuantbanditError, unknown

_NOTES = {
    0: "",
    Refusal.NO_BAR: "suspended at the last close: sell when it trades",
    Refusal.TOO_LITTLE_CASH: "too little cash for one lot",
}
_COLUMNS = ["side", "code", "shares", "lots", "price", "value", "costs", "note"]


def plan_orders(
    board: Board, day: pd.Timestamp, wanted: np.ndarray, holding: Mapping[str, float], cash: float
) -> pd.DataFrame:
    """Sales, then purchases, as if `day` opened at the last close. `lots` is NaN where none apply."""
    shares = _by_arm(holding, board.codes)
    closes = board.market.close.iloc[:, board.columns]
    price = closes.ffill().iloc[-1].to_numpy()
    same, idle = np.ones((1, len(price))), closes.iloc[-1:].isna().to_numpy() * np.int8(Refusal.NO_BAR)
    quotes = Quotes(price[None], same, same, same, same * np.nan, 0 * idle, idle, np.ones(len(price), int))

    def trade(held: list[int], places: int, arms: np.ndarray, money: float) -> Ledger:
        ledger = board.ledger(hold=max(places, len(held)), journal=True, on=(day, quotes))
        ledger.cash = money
        ledger.held[: len(held)], ledger.values[: len(held)] = (
            held,
            [shares[arm] * price[arm] for arm in held],
        )
        ledger.trade(0, arms.astype(np.int32))
        return ledger

    # An account may hold more stocks than the strategy has places, so it sells first, on its own.
    sales = trade(list(shares), 1, np.intersect1d(wanted, list(shares)), cash)
    purchases = trade(sales.held[sales.held != CASH].tolist(), board.settings.hold, wanted, sales.cash)
    bought = [row for row in purchases.journal[: purchases.entries] if row[JOURNAL.index("side")] == BUY]
    rows = []
    for _, arm, side, refusal, value, *costs in [*sales.journal[: sales.entries], *bought]:
        arm = int(arm)
        size = round(value / price[arm], 6) if side == BUY else shares[arm]
        lots = size / LOT if board.least_shares[arm] else np.nan
        rows.append(
            [SIDES[int(side)], board.codes[arm], size, lots, price[arm], value, sum(costs), _NOTES[refusal]]
        )
    return pd.DataFrame(rows, columns=_COLUMNS)


def _by_arm(holding: Mapping[str, float], codes: pd.Index) -> dict[int, float]:
    shares = {}
    for name, count in holding.items():
        code = name if name in codes else normalise_code(name)
        if code not in codes:
            raise unknown("code in the holding", code, codes)
        if codes.get_loc(code) in shares:
            raise QuantbanditError(f"The holding has {code} twice.")
        shares[codes.get_loc(code)] = between(f"The shares of {code}", count, 0, strict=True)
    return shares
