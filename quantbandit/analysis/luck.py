"""Skill or luck: each strategy against equal weight and against its random twin.

Seeds share one price history, so they are averaged first, and only the days count as evidence.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quantbandit._checks import whole
from quantbandit.analysis import metrics
from quantbandit.analysis.bootstrap import MIN_DAYS, Edge
from quantbandit.analysis.twin import twin
from quantbandit.engine import Run

LEVEL = 0.05


def excess(run: Run, name: str) -> np.ndarray:
    """Each day's mean over seeds of the return after costs, less equal weight's."""
    return run.track(name).returns.mean(axis=1) - run.board.equal_weight


class Evidence:
    """One strategy's two tests, corrected for `tried` strategies. Rates are a year's, not compounded."""

    def __init__(self, run: Run, name: str, tried: int) -> None:
        self.run, self.name, self.tried = run, name, tried
        self.over_equal_weight = Edge(excess(run, name))
        self.returns = self.over_equal_weight.series + run.board.equal_weight

    @cached_property
    def over_twin(self) -> Edge:
        """The test against the random twin."""
        return Edge(self.returns - twin(self.run, self.name).returns.mean(axis=1))

    @property
    def skilled(self) -> bool:
        """Whether it passes both tests."""
        return self.passes(self.over_equal_weight) and self.passes(self.over_twin)

    @property
    def beta(self) -> float:
        """Of the mean over seeds, against equal weight."""
        return float(metrics.beta(self.returns[:, None], self.run.board.equal_weight)[0])

    @property
    def detectable(self) -> float:
        """The smallest edge that each test would find four times in five."""
        edges = [edge.detectable(LEVEL, self.tried) for edge in (self.over_equal_weight, self.over_twin)]
        return float(np.fmax.reduce(edges)) * self.run.board.market.days_per_year

    def passes(self, edge: Edge) -> bool:
        """Whether one of the two tests is passed."""
        return edge.is_positive(LEVEL, self.tried)

    def yearly(self, edge: Edge) -> np.ndarray:
        """The excess of one of the two tests, and the ends of its 90% interval."""
        return np.array([edge.mean, *edge.interval()]) * self.run.board.market.days_per_year

    def words(self) -> str:
        """What it did, to follow its name."""
        beta = "" if np.isnan(self.beta) else f", with a beta of {self.beta:z.2f}"
        return (
            f"averaged {self._against(self.over_equal_weight, 'equal weight')} "
            f"and {self._against(self.over_twin, 'its random twin')}{beta}."
        )

    def _against(self, edge: Edge, rival: str) -> str:
        mean, low, high = self.yearly(edge)
        interval = f" ({low:+z.1%} to {high:+z.1%})" if edge.testable else ""
        return f"{mean:+z.1%} a year against {rival}{interval}"


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """Which strategies show skill; `str` gives the words."""

    run: Run
    evidence: dict[str, Evidence]
    tried: int

    @cached_property
    def skilled(self) -> tuple[str, ...]:
        """The strategies that beat both equal weight and their twins."""
        return tuple(name for name, evidence in self.evidence.items() if evidence.skilled)

    @property
    def leader(self) -> Evidence:
        """The strongest case against equal weight, among the skilled if there are any."""
        edges = {name: self.evidence[name].over_equal_weight for name in self.skilled or self.evidence}
        # Among losers the statistic would favour the noisiest, so there the mean decides.
        strength = {name: edge.statistic if edge.statistic > 0 else edge.mean for name, edge in edges.items()}
        return self.evidence[max(strength, key=strength.__getitem__)]

    @property
    def headline(self) -> str:
        """The verdict in one sentence."""
        prices = " on these simulated prices" if self.run.board.market.about.simulated else ""
        if self.skilled:
            return f"Verdict: skill{prices}, shown by {', '.join(self.skilled)}."
        return f"Verdict: no evidence of skill{prices}."

    @property
    def reasons(self) -> list[str]:
        """The sentences behind the headline."""
        if (days := len(self.run.board.days)) < MIN_DAYS:
            return [f"The tests need at least {MIN_DAYS} days, and this run has {days}."]
        leader = self.leader
        allowing = f", allowing for {self.tried:,} strategies tried" if self.tried > 1 else ""
        rivals = f"both equal weight and its random twin by more than luck would{allowing}."
        if self.skilled:
            lines = [f"{'Each' if len(self.skilled) > 1 else 'It'} beats {rivals}"]
            lines += [f"{name} {self.evidence[name].words()}" for name in self.skilled]
        elif len(self.evidence) > 1:
            lines = [f"No strategy beats {rivals}", f"The closest, {leader.name}, {leader.words()}"]
        else:
            lines = [f"{leader.name} does not beat {rivals}", f"It {leader.words()}"]
        if not np.isnan(leader.detectable):
            lines.append(
                "Brackets are 90% intervals over price histories, not over seeds. The smallest edge that "
                f"these days would reliably show is {leader.detectable:.1%} a year."
            )
        if self.skilled and leader.beta > 1.1 and self.run.board.equal_weight.mean() > 0:
            lines.append("The market rose, so a high beta explains part of the excess.")
        return lines

    def __str__(self) -> str:
        return " ".join([self.headline, *self.reasons])

    __repr__ = __str__


def verdict(run: Run, tried: int | None = None) -> Verdict:
    """Test a run's strategies, corrected for their number, or for `tried` if more were tried elsewhere."""
    tried = len(run.tracks) if tried is None else whole("tried", tried)
    return Verdict(run, {name: Evidence(run, name, tried) for name in run.tracks}, tried)
