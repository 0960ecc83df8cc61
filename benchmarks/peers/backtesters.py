"""Seconds to trade 1 and 100 sequences of daily picks, with fees: backtesters.py PEER INPUT.npz"""

import json
import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd


def quantbandit(close: pd.DataFrame, picks: np.ndarray) -> Callable[[], Any]:
    """Every rule is on, and the picks come as codes."""
    import quantbandit as qb
    from quantbandit.data import simulate_market

    market = simulate_market(2027, close.shape[1], len(close))
    codes = pd.DataFrame(market.codes.to_numpy()[picks], market.days)
    return lambda: qb.replay(market, codes).returns("picks")


def vectorbt(close: pd.DataFrame, picks: np.ndarray) -> Callable[[], Any]:
    import vectorbt as vbt

    columns = pd.MultiIndex.from_product([range(picks.shape[1]), close.columns], names=["sequence", "code"])
    prices = pd.DataFrame(np.tile(close, picks.shape[1]), close.index, columns)
    targets = np.eye(close.shape[1])[picks].reshape(len(close), -1)
    options = {"size_type": "targetpercent", "group_by": "sequence", "cash_sharing": True, "call_seq": "auto"}
    return lambda: vbt.Portfolio.from_orders(
        prices, targets, fees=0.00025, init_cash=1e6, **options
    ).returns()


def universal(close: pd.DataFrame, picks: np.ndarray) -> Callable[[], Any]:
    from universal.result import AlgoResult

    growth = (close / close.shift()).fillna(1.0)
    weights = [pd.DataFrame(np.eye(close.shape[1])[each], close.index, close.columns) for each in picks.T]

    def run() -> None:
        for each in weights:
            result = AlgoResult(growth, each)
            result.fee = 0.00025
            result.equity  # noqa: B018  # computed on access

    return run


def main(peer: str, path: str) -> None:
    saved = np.load(path)
    close = pd.DataFrame(saved["close"], pd.bdate_range("2016-01-04", periods=len(saved["close"])))
    runs = {count: globals()[peer](close, saved["picks"][:, :count]) for count in (1, 100)}
    repeats = 10 if peer == "quantbandit" else 3
    print(
        json.dumps({count: min(timeit.repeat(run, number=1, repeat=repeats)) for count, run in runs.items()})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
