"""Calibrate the luck verdict: how often it claims skill with no edge, and how often it finds a real one.

    python benchmarks/luck.py [--markets 400] [--seeds 10 200]

Each market is a fresh `simulate_market`, whose lack of an edge is measured here too. Trading is free, since
costs would hide false claims behind losses. The exit status is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import quantbandit as qb
from quantbandit.analysis import luck
from quantbandit.data.demo import simulate_market
from quantbandit.engine import Board, Run, settle
from quantbandit.engine.ledger import CASH

FREE = qb.Rules().without_costs()
FIRST_MARKET = 1000
PLANTED, POWER = 4, 0.8  # standard errors of edge, and how often it must be found
FIELD = ["epsilon-greedy", "epsilon-greedy:epsilon=0.02", "epsilon-greedy:epsilon=0.3", "ucb1", "random"]


def first_seeds(run: Run, seeds: int, names: list[str]) -> Run:
    """The run that fewer seeds and strategies would have given."""
    return Run(run.board, {name: settle(run.board, run.track(name).picks[:seeds]) for name in names})


def calm_tilt(board: Board, seeds: int) -> Run:
    """Each seed holds one of the ten calmest stocks of the warm-up, which wins on log returns alone."""
    calmest = np.argsort(pd.DataFrame(board.warmup).std().to_numpy())[:10]
    picks = np.broadcast_to(np.resize(calmest, seeds)[:, None, None], (seeds, len(board.days), 1))
    return Run(board, {"tilt": settle(board, picks)})


def planted(run: Run, name: str, edge: float) -> Run:
    """The run with `edge` added to each day's return of one strategy, while it is invested."""
    track = run.track(name)
    invested = (track.holdings != CASH).any(axis=2)
    equity = track.capital * np.cumprod(1 + track.returns.T + edge * invested / invested.mean(), axis=1)
    return Run(run.board, run.tracks | {name: replace(track, equity=equity)})


def one_market(number: int, seeds: list[int], stocks: int = 100, days: int = 1234) -> dict[tuple, float]:
    """What each experiment finds on one market, by experiment and number of seeds."""
    market = simulate_market(FIRST_MARKET + number, stocks, days)
    options = {"seeds": max(seeds), "seed": number, "rules": FREE, "workers": 1}
    field = qb.backtest(market, FIELD, **options).run
    portfolio = qb.backtest(market, FIELD[0], hold=3, rebalance=5, **options).run
    found = {}
    for count in seeds:
        alone, together = first_seeds(field, count, FIELD[:1]), first_seeds(field, count, FIELD)
        case = luck.verdict(alone).leader
        error = max(case.over_equal_weight.error, case.over_twin.error)
        claims = {
            "false claims: one strategy": alone,
            "false claims: best of five": together,
            "false claims: hold 3, rebalance 5": first_seeds(portfolio, count, FIELD[:1]),
            "false claims: calm stocks": calm_tilt(field.board, count),
        }
        figures: dict[str, float] = {what: bool(luck.verdict(run).skilled) for what, run in claims.items()}
        for what, run in {"power: one strategy": alone, "power: one of five": together}.items():
            figures[what] = FIELD[0] in luck.verdict(planted(run, FIELD[0], PLANTED * error)).skilled
        for rival, edge in {"equal weight": case.over_equal_weight, "twin": case.over_twin}.items():
            low, high = edge.interval()
            figures[f"one test rejects: {rival}"] = case.passes(edge)
            figures[f"90% interval covers 0: {rival}"] = low <= 0 <= high
            figures[f"mean excess a year: {rival}"] = edge.mean * market.days_per_year
        figures["mean return a year: equal weight"] = field.board.equal_weight.mean() * market.days_per_year
        found |= {(what, count): float(value) for what, value in figures.items()}
    return found


def misses(table: pd.DataFrame) -> list[str]:
    """The experiments that miss their target by more than sampling error; `table` has a row a market."""
    allowed = luck.LEVEL + 2 * np.sqrt(luck.LEVEL * (1 - luck.LEVEL) / len(table))
    return [
        f"{what} at {count} seeds"
        for (what, count), mean in table.mean().items()
        if (what.startswith("false claims") and mean > allowed)
        or (what.startswith("power") and mean < POWER)
        or (what.startswith("mean") and abs(mean) > 3 * table[what, count].sem())
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--markets", type=int, default=400)
    parser.add_argument("--seeds", type=int, nargs="+", default=[10, 200])
    arguments = parser.parse_args()
    rows = []
    for number in range(arguments.markets):
        rows.append(one_market(number, arguments.seeds))
        if len(rows) % 50 == 0:
            print(f"{len(rows)} of {arguments.markets} markets", file=sys.stderr)
    table = pd.DataFrame(rows)
    cells = {key: f"{column.mean():.1%} ± {column.sem():.1%}" for key, column in table.items()}
    print(f"{len(table)} simulated markets with no edge; a column for each number of seeds; ± one error")
    print(pd.Series(cells).unstack().to_string())
    if missed := misses(table):
        sys.exit(f"Missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
