"""`Study`: a run with all that has been worked out about it, so that nothing is worked out twice."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from quantbandit.analysis import luck
from quantbandit.analysis.activity import Activity, activity, slippage_effect
from quantbandit.analysis.significance import significance
from quantbandit.analysis.summary import summarise
from quantbandit.data.market import FIELDS
from quantbandit.engine import Run, Track

MOST_SEEDS, MOST_FITS = 200, 100


class Study:
    """Each part is computed on first use."""

    def __init__(self, run: Run) -> None:
        self.run, self.board = run, run.board

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The run's table."""
        return summarise(self.run)

    @cached_property
    def verdict(self) -> luck.Verdict:
        """Skill or luck."""
        return luck.verdict(self.run)

    @cached_property
    def significance(self) -> pd.DataFrame:
        """The tests and intervals over histories."""
        return significance(self.verdict, self.summary)

    @cached_property
    def sample(self) -> Run:
        """The first `MOST_SEEDS` seeds, which are enough for the details and bound their cost."""
        first = slice(MOST_SEEDS)
        tracks = {
            name: Track(
                one.picks[first], one.holdings[first], one.equity[first], one.counts[first], one.capital
            )
            for name, one in self.run.tracks.items()
        }
        return Run(self.board, tracks)

    @cached_property
    def activity(self) -> dict[str, Activity]:
        """Each strategy's holdings and orders, in the sample."""
        return {name: activity(self.sample, name) for name in self.run.tracks}

    @cached_property
    def slippage(self) -> dict[str, float]:
        """What more slippage does to each strategy's median annual return, in the sample."""
        return {name: slippage_effect(self.sample, name) for name in self.run.tracks}

    @cached_property
    def fits(self) -> pd.DataFrame:
        """Stable fits over the run's days of the `MOST_FITS` stocks that were held most, in that order."""
        from quantbandit.returns import fit_returns

        board, market = self.board, self.board.market
        held = sum(each.held[:, :-1].sum(axis=0) for each in self.activity.values())
        codes = board.codes[np.argsort(-held, kind="stable")[:MOST_FITS]]
        if len(codes) < len(market.codes):
            kept = codes.sort_values()
            frames = {name: getattr(market, name)[kept] for name in FIELDS}
            market = replace(market, **frames, stocks=market.stocks.loc[kept])
        return fit_returns(market, board.days[0], board.days[-1]).loc[codes]
