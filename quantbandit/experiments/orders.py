"""The orders that turn a real account into a pick, sized by the backtest's own ledger."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from quantbandit._checks import between
from quantbandit.analysis.trades import SIDES
from quantbandit.data.codes import normalise_code
from quantbandit.data.sources.yahoo import Yahoo
from quantbandit.engine import Board
from quantbandit.engine.board import least_shares
from quantbandit.engine.ledger import BUY, CASH, JOURNAL, LOT, PAYOUT, SELL, Ledger, Quotes, Refusal
from quantbandit.errors import QuantbanditError, unknown

_NOTES = {
    0: "",
    Refusal.NO_BAR: "suspended at the last close: wait until it trades",
    Refusal.DELISTED: "delisted",
    Refusal.TOO_LITTLE_CASH: "too little cash for one lot",
}
_COLUMNS = ["side", "code", "shares", "lots", "price", "value", "costs", "note"]


def plan_orders(
    board: Board, day: pd.Timestamp, wanted: np.ndarray, holding: Mapping[str, float], cash: float, live: bool
) -> pd.DataFrame:
    """Sales, then purchases, as if `day` opened at the last close.

    `live` says that no day has closed since the prices end. Yahoo's adjusted prices then end at real ones.
    """
    market, shares = board.market, _by_arm(holding, board.codes)
    stocks, closes = market.stocks.iloc[board.columns], market.close.iloc[:, board.columns]
    real = ~stocks["adjusted"].to_numpy() | (live and market.about.source == Yahoo.name)
    gone = (stocks["delisted"] <= day).to_numpy()
    if unpriced := [arm for arm in shares if not (real[arm] or gone[arm] or arm in wanted)]:
        raise QuantbanditError(
            f"The prices of {board.codes[unpriced[0]]} are adjusted, so they cannot value real shares. "
            "Use raw prices, or give what its sale brings as cash."
        )
    price = closes.ffill().iloc[-1].to_numpy()
    same, idle = np.ones((1, len(price))), closes.iloc[-1:].isna().to_numpy() * np.int8(Refusal.NO_BAR)
    quotes = Quotes(price[None], same, same, same, same * np.nan, idle, idle, np.where(gone, 0, 1))

    def trade(held: list[int], places: int, arms: np.ndarray, money: float) -> Ledger:
        ledger = board.ledger(hold=max(places, len(held)), journal=True, on=(day, quotes))
        # A real account buys lots under either rule set, and is paid nothing on delisting.
        ledger.cash, ledger.least_shares, ledger.recovery = money, least_shares(board.codes) * real, 0.0
        for place, arm in enumerate(held):
            ledger.held[place], ledger.values[place] = arm, shares[arm] * price[arm]
        ledger.trade(0, arms.astype(np.int32))
        return ledger

    # An account may hold more stocks than the strategy has places, so it sells first, on its own.
    sales = trade(list(shares), 1, np.intersect1d(wanted, list(shares)), cash)
    purchases = trade(sales.held[sales.held != CASH].tolist(), board.settings.hold, wanted, sales.cash)
    bought = [row for row in purchases.journal[: purchases.entries] if row[JOURNAL.index("side")] == BUY]
    rows = []
    for _, place, side, refusal, value, *costs in [*sales.journal[: sales.entries], *bought]:
        arm, note = int(place), _NOTES[Refusal.DELISTED if side == PAYOUT else refusal]
        close = price[arm] if real[arm] else np.nan
        size = round(value / close, 6) if side == BUY else shares[arm]
        lots = size / LOT if sales.least_shares[arm] else np.nan
        note = note or ("" if real[arm] else "adjusted prices give no share count")
        rows.append(
            [
                SIDES[BUY if side == BUY else SELL],
                board.codes[arm],
                size,
                lots,
                close,
                value,
                sum(costs),
                note,
            ]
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
