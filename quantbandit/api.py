"""`backtest`, `replay` and `simulate`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from quantbandit import engine
from quantbandit.data import Market
from quantbandit.data.market import Day
from quantbandit.engine import Law, Rules, Settings
from quantbandit.errors import QuantbanditError
from quantbandit.result import Result, Simulation
from quantbandit.strategies import StrategyLike, make_strategies


def backtest(
    market: Market,
    strategies: StrategyLike | Iterable[StrategyLike] | None = None,
    *,
    start: Day | None = None,
    end: Day | None = None,
    seeds: int = 100,
    seed: int = 0,
    rules: str | Rules = "szse",
    capital: float = 1e6,
    hold: int = 1,
    rebalance: int = 1,
    feedback: str = "bandit",
    warmup: int = 250,
    risk_free: float = 0.0,
    workers: int | None = None,
    scheduler: Any = None,
) -> Result:
    """Run strategies on a market, once for each of `seeds` random streams that start from `seed`.

    strategies: names, `.py` files, classes or instances. By default the paper's four and `random`.
    start, end: the first and last day. By default the market's own window.
    rules: "szse", "paper", or a `Rules` with other costs.
    hold, rebalance: hold the best `hold` stocks, and decide every `rebalance` days.
    feedback: "bandit" tells a strategy the returns of what it holds, "full" those of every stock.
    warmup: the days before the start from which strategies learn scale and shape.
    risk_free: the yearly rate in the Sharpe ratio. Cash earns nothing.
    workers: the cores to use. It never changes the result.
    scheduler: the address of a Dask scheduler, or a `distributed.Client`, to run on instead.
    """
    settings = Settings.of(
        start=start,
        end=end,
        seeds=seeds,
        seed=seed,
        rules=rules,
        capital=capital,
        hold=hold,
        rebalance=rebalance,
        feedback=feedback,
        warmup=warmup,
        risk_free=risk_free,
    )
    board = engine.Board(market, settings)
    chosen = make_strategies(strategies)
    return Result(engine.run_backtest(board, chosen, workers, scheduler), strategies=chosen)


def replay(
    market: Market,
    picks: pd.Series | pd.DataFrame,
    *,
    rules: str | Rules = "szse",
    capital: float = 1e6,
    hold: int = 1,
    risk_free: float = 0.0,
) -> Result:
    """Trade given picks under the same rules as a backtest. The result calls them "picks".

    `picks` has codes by day: a Series, or a frame with a column for each sequence. The pick dated t is
    wanted on day t. A missing value means cash, and a day left out repeats the last pick. With `hold`
    above 1, a cell is a list of codes, best first.
    """
    if not isinstance(picks, pd.Series | pd.DataFrame):
        raise QuantbanditError("Give picks as a Series or a DataFrame of codes, indexed by date.")
    frame = picks.to_frame() if isinstance(picks, pd.Series) else picks
    settings = Settings.of(rules=rules, capital=capital, hold=hold, risk_free=risk_free)
    return Result(engine.run_replay(market, frame, settings), frame.columns)


def simulate(
    laws: Sequence[Law],
    strategies: StrategyLike | Iterable[StrategyLike] | None = None,
    *,
    rounds: int = 10_000,
    seeds: int = 100,
    seed: int = 0,
    feedback: str = "bandit",
    warmup: int = 250,
    changes: Mapping[int, Sequence[Law]] | None = None,
    workers: int | None = None,
) -> Simulation:
    """Run strategies on synthetic arms, one for each law: anything with `rvs` and `mean` as in SciPy.

    `changes={5000: other_laws}` replaces the laws after 5,000 rounds. One warm-up of `warmup` draws
    an arm serves all seeds. The other arguments are as in `backtest`.
    """
    if changes and 0 in changes:
        raise QuantbanditError("A change must come after round 0; `laws` holds from the start.")
    settings = Settings.of(seeds=seeds, seed=seed, feedback=feedback, warmup=warmup)
    phases = {0: laws, **(changes or {})}
    return Simulation(engine.run_simulation(phases, make_strategies(strategies), rounds, settings, workers))
