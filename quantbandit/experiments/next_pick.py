"""`pick`: one seed's choice for the next trading day, and the orders that lead to it."""

from __future__ import annotations

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from quantbandit._checks import between, whole
from quantbandit._progress import log
from quantbandit.analysis import luck
from quantbandit.data import Market, calendar
from quantbandit.data.market import Day, as_day, as_market
from quantbandit.engine import Board, Session, Settings, run_backtest
from quantbandit.engine.loop import stream
from quantbandit.errors import QuantbanditError
from quantbandit.experiments.orders import plan_orders
from quantbandit.report.table import figure, notes
from quantbandit.strategies import StrategyError, StrategyLike, make_strategy
from quantbandit.strategies.selection import select

DRAWS = 1_000
_LEADERS = 10
_CHANCES = 7  # a stream of the seed's that the backtest does not use


@dataclass(frozen=True, eq=False, repr=False)
class Pick:
    """What a strategy wants on `day`. Nothing here places an order.

    `leaders` has each leading stock's `chance` of being chosen, and the strategy's belief about its daily
    log return: `mean`, and a 90% interval from `low` to `high`. `orders` are sized at the last close.
    """

    title: str
    day: pd.Timestamp
    codes: tuple[str, ...]
    leaders: pd.DataFrame
    orders: pd.DataFrame
    verdict: str
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        styles = {"chance": ".1%", "mean": "+.2%", "low": "+.2%", "high": "+.2%"}
        shown = {key: [figure(value, style) for value in self.leaders[key]] for key, style in styles.items()}
        leaders = pd.DataFrame(shown, self.leaders.index.rename(None)).to_string()
        orders = self.orders.to_string(index=False, float_format="{:,.2f}".format)
        orders = orders if len(self.orders) else "No order is needed."
        return "\n\n".join([self.title, self.headline, leaders, orders, self.verdict, "\n".join(self.notes)])

    @property
    def headline(self) -> str:
        """The pick in one sentence."""
        return f"For {self.day:%Y-%m-%d}: hold {', '.join(self.codes) or 'cash'}."


def pick(
    market: Market,
    strategy: StrategyLike = "asymmetric-ts",
    *,
    as_of: Day | None = None,
    seed_index: int = 0,
    holding: Mapping[str, float] | None = None,
    cash: float | None = None,
    workers: int | None = None,
    **settings: Any,
) -> Pick:
    """Replay one seed's history to the last close, and give its pick for the next trading day.

    as_of: the day at whose close to decide; by default the last one that has closed. Prices that end
        earlier are refused as stale.
    seed_index: which of a backtest's seeds to follow, as numbered in its `picks()`.
    holding, cash: the shares that you hold, by code, and your money. With neither, `capital` in cash.
    settings: as in `backtest`, apart from `end`. `seeds` serves the verdict.
    """
    if "end" in settings:
        raise QuantbanditError("A pick has no end. Give as_of to decide on an earlier day.")
    chosen, seed_index = make_strategy(strategy), whole("seed_index", seed_index, 0)
    given, holding = as_market(market), {} if holding is None else dict(holding)
    market, tomorrow = _up_to_date(given, as_of)
    if not (settings.get("start") or given.about.start):
        first = given.days[given.window().start]  # where a backtest of the uncut market starts
        settings["start"] = first if first < tomorrow else market.days[market.window().start]
        log.info(f"The history starts on {settings['start']:%Y-%m-%d}. Give that as the start to keep it.")
    board = Board(market, Settings.of(**settings), tomorrow)
    if cash is None:
        cash = 0.0 if holding else board.settings.capital
    cash = between("cash", cash, 0)
    run = run_backtest(board, {chosen.label: chosen}, workers)
    session = Session(board, chosen, seed_index)
    try:
        chances = _chances(board, session, seed_index)
        arms = _decide(board, session, session.strategy, session.rng)
        order = np.lexsort([-chances, ~np.isin(np.arange(len(chances)), arms)])
        leaders = [arm for arm in order[: max(_LEADERS, len(arms))] if chances[arm] or arm in arms]
        beliefs = [(chances[arm], *session.strategy.belief(arm)) for arm in leaders]
    except Exception as error:
        raise StrategyError.of(error, f"Strategy {chosen.label!r} failed on {tomorrow:%Y-%m-%d}") from error
    history = f"{market.about.label}, {board.days[0]:%Y-%m-%d} to {board.days[-1]:%Y-%m-%d}"
    return Pick(
        title=f"{chosen.label} on {history}, seed {board.settings.seed}, index {seed_index}",
        day=tomorrow,
        codes=tuple(board.codes[arms]),
        leaders=pd.DataFrame(beliefs, board.codes[leaders], ["chance", "mean", "low", "high"]),
        orders=plan_orders(board, tomorrow, arms, holding, cash, live=as_of is None),
        verdict=str(luck.verdict(run)),
        notes=tuple(notes(run)),
    )


def _up_to_date(market: Market, as_of: Day | None) -> tuple[Market, pd.Timestamp]:
    """The market at the close of `as_of`, and the next trading day."""
    china = any(map(calendar.in_china, market.codes))
    closed = as_day(calendar.final_day(china))
    if as_of is None:
        as_of = market.days[-1] if market.about.simulated else closed
    day = min(as_day(as_of, "as_of"), closed)
    known = market.until(day)
    last = known.days[known.traded.any(axis=1)][-1]
    if (later := market.days[market.days > day]).size and last == known.days[-1]:
        return known, later[0]
    tomorrow = calendar.next_trading_day(last) if china else last + pd.offsets.BDay()
    if tomorrow <= day:
        raise QuantbanditError(
            f"The prices are stale: they end on {last:%Y-%m-%d}, and {tomorrow:%Y-%m-%d} has closed since. "
            f"Bring them up to date, or ask for the pick as of {last:%Y-%m-%d} (--as-of)."
        )
    return known, tomorrow


def _decide(board: Board, session: Session, strategy: Any, rng: np.random.Generator) -> np.ndarray:
    """The arms wanted tomorrow, as the loop would choose them."""
    wanted = session.picks[-1].copy()
    if session.arms and len(board.days) % board.settings.rebalance == 0:
        select(session.checked(strategy.score(session.arms, rng)), board.available[-1], rng.random(), wanted)
    return wanted[wanted >= 0]


def _chances(board: Board, session: Session, seed_index: int) -> np.ndarray:
    """How often each arm is wanted when tomorrow's draw is repeated on copies of the strategy."""
    rng, counts = stream(board.settings.seed, seed_index, _CHANCES), np.zeros(len(board.codes))
    for _ in range(DRAWS):
        copy = deepcopy(session.strategy, {id(session.past): session.past})
        counts[_decide(board, session, copy, rng)] += 1
    return counts / DRAWS
