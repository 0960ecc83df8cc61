"""What `backtest`, `replay` and `simulate` return: labels on a run's arrays."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from quantbandit import saved
from quantbandit.analysis import regret, risk, summary, trades
from quantbandit.analysis.study import Study
from quantbandit.data import Market
from quantbandit.engine import Run, Settings, SimulationRun
from quantbandit.errors import QuantbanditError, unknown
from quantbandit.report import table
from quantbandit.report.command import Repeat, own_code, repeat
from quantbandit.report.plots import Plots
from quantbandit.report.targets import Where, check_page
from quantbandit.strategies import Strategy


class Result:
    """A backtest or a replay. Where a method takes a strategy's name, it may be left out if there is one."""

    def __init__(
        self,
        run: Run,
        seed_labels: pd.Index | None = None,
        command: str | None = None,
        strategies: Mapping[str, Strategy] | None = None,
    ) -> None:
        """Without the `command` that repeats the run, one is written if its `strategies` are built in."""
        self.run, self._study, self._command = run, Study(run), command
        self._own = own_code(run, strategies or {})
        self._seeds = pd.RangeIndex(self.settings.seeds, name="seed") if seed_labels is None else seed_labels

    @property
    def market(self) -> Market:
        """The prices that were used."""
        return self.run.board.market

    @property
    def settings(self) -> Settings:
        """The window, seeds, rules and capital."""
        return self.run.board.settings

    @property
    def strategies(self) -> list[str]:
        """The strategies' names, without `equal-weight`."""
        return list(self.run.tracks)

    @property
    def best_stock(self) -> str:
        """The best stock in hindsight, against which regret is measured."""
        return self.run.best[0]

    def summary(self) -> pd.DataFrame:
        """A row for each strategy and for `equal-weight`: medians over seeds, none in percent."""
        return self._study.summary.copy()

    def by_seed(self, strategy: str | None = None) -> pd.DataFrame:
        """The summary's figures for each seed."""
        return summary.by_seed(self.run, self._name(strategy))

    def returns(self, strategy: str | None = None) -> pd.DataFrame:
        """Simple returns after costs, days x seeds."""
        return self._by_day(regret.returns_of(self.run, self._name(strategy)))

    def equity(self, strategy: str | None = None) -> pd.DataFrame:
        """Cash and holdings at each close, days x seeds."""
        return self._by_day(regret.equity_of(self.run, self._name(strategy)).copy())

    def regret(self, strategy: str | None = None) -> pd.DataFrame:
        """Log return so far behind `best_stock`, days x seeds."""
        return self._by_day(regret.market_regret(self.run, self._name(strategy)))

    def holdings(self, strategy: str | None = None) -> pd.DataFrame:
        """The code held, days x seeds, missing for cash. With `hold` above 1, a tuple of codes."""
        return self._codes(np.sort(self.run.track(self._name(strategy)).holdings, axis=2))

    def picks(self, strategy: str | None = None) -> pd.DataFrame:
        """The code wanted, as `replay` takes it. It differs from the holding when an order is refused."""
        return self._codes(self.run.track(self._name(strategy)).picks)

    def trades(self, strategy: str | None = None, seed: int | None = None) -> pd.DataFrame:
        """Every order of one seed, or of all: each fee if it filled, the reason if it did not."""
        seeds = range(self.settings.seeds) if seed is None else [seed]
        return trades.trades(self.run, self._name(strategy), seeds)

    def verdict(self) -> str:
        """In plain words, whether any strategy shows skill."""
        return str(self._study.verdict)

    def significance(self) -> pd.DataFrame:
        """The luck tests, a row for each strategy. `_low` and `_high` end 90% intervals over histories.

        `excess` and `twin_excess` are mean returns a year above equal weight and the random twin. Their
        `p_value` and `twin_p_value` allow for the number of strategies, and `skilled` needs both at 0.05 or
        less. `detectable_edge` is the smallest edge that would be found four times in five.
        `in_confidence_set` says whether a strategy could be the best, and `deflated_sharpe` is a confidence.
        """
        return self._study.significance.copy()

    def risk(self) -> pd.DataFrame:
        """Sortino, Calmar, alpha, beta, value at risk and more for each strategy: medians over seeds."""
        return risk.risk(self.run)

    def report(self, path: Where = "report.html") -> Path:
        """Write the report, one HTML file that loads nothing, and return its path."""
        from quantbandit.report import page

        return page.write(path, self._study, self._repeat)

    def save(self, folder: Where, overwrite: bool = False) -> Path:
        """Write the run and its prices to a new or empty folder, or with `overwrite` over a saved run."""
        saved.save(folder, self.run, self._seeds, self._repeat, self._study.summary, overwrite)
        return Path(folder).expanduser()

    @property
    def plot(self) -> Plots:
        """The report's charts, each a function that takes an `ax`: `result.plot.equity()`."""
        return Plots(self._study)

    def __repr__(self) -> str:
        body = [table.title(self.run), "", table.text(self._study.summary), ""]
        return "\n".join([*body, table.legend(self.run), *table.notes(self.run)])

    def _repr_html_(self) -> str:
        return table.html(self.run, self._study.summary)

    @cached_property
    def _repeat(self) -> Repeat:
        return Repeat(self._command) if self._command else repeat(self.run, self._own)

    def _name(self, strategy: str | None) -> str:
        return _only(self.strategies) if strategy is None else strategy

    def _by_day(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, self.run.board.days, self._seeds[: values.shape[1]], copy=False)

    def _codes(self, arms: np.ndarray) -> pd.DataFrame:
        codes = self.run.board.codes.tolist()
        if arms.shape[2] == 1:
            cells = np.array([*codes, None], object)[arms[:, :, 0]]
        else:
            groups, which = np.unique(arms.reshape(-1, arms.shape[2]), axis=0, return_inverse=True)
            named = [tuple(codes[arm] for arm in group if arm >= 0) or None for group in groups.tolist()]
            cells = pd.Series(named, dtype=object).to_numpy()[which.reshape(arms.shape[:2])]
        return pd.DataFrame(cells.T, self.run.board.days, self._seeds, dtype=object)


def load_result(folder: Where) -> Result:
    """The result that `Result.save` or `--out` wrote. It needs neither the cache nor the strategies."""
    run, seed_labels, how = saved.load(folder)
    result = Result(run, seed_labels)
    result._repeat = how
    return result


def check_targets(report: Where | None = None, out: Where | None = None, overwrite: bool = False) -> None:
    """Refuse, before a long run, a `report` file or an `out` folder that could not be written after it."""
    if report is not None:
        check_page(report)
    if out is not None:
        saved.check_target(out, overwrite)
    if report is not None and out is not None and Path(out).resolve().is_relative_to(Path(report).resolve()):
        raise QuantbanditError(f"{report} cannot be both the report's file and the run's folder.")


class Simulation:
    """Strategies on synthetic arms."""

    def __init__(self, run: SimulationRun) -> None:
        self.run = run

    def summary(self) -> pd.DataFrame:
        """A row for each strategy: `regret`, the mean over seeds of equation (1), its error and range."""
        return summary.summarise_simulation(self.run)

    def regret(self, strategy: str | None = None) -> pd.DataFrame:
        """Regret so far, rounds x seeds."""
        return self._by_round(regret.simulated_regret(self.run, self._name(strategy)))

    def picks(self, strategy: str | None = None) -> pd.DataFrame:
        """The arm pulled, rounds x seeds."""
        return self._by_round(self.run.picks[self._name(strategy)].T.copy())

    def __repr__(self) -> str:
        return f"{self._title()}\n{self.summary()}"

    def _repr_html_(self) -> str:
        return f"<p><b>{self._title()}</b></p>{self.summary().to_html()}"

    def _title(self) -> str:
        seeds, rounds = next(iter(self.run.picks.values())).shape
        sizes = {"arm": len(self.run.means[0]), "round": rounds, "seed": seeds}
        return f"Simulated: {', '.join(table.counted(number, noun) for noun, number in sizes.items())}"

    def _name(self, strategy: str | None) -> str:
        if strategy is not None and strategy not in self.run.picks:
            raise unknown("strategy in this result", str(strategy), self.run.picks)
        return _only(list(self.run.picks)) if strategy is None else strategy

    def _by_round(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, copy=False).rename_axis(index="round", columns="seed")


def _only(names: list[str]) -> str:
    if len(names) > 1:
        raise QuantbanditError(f"Name one of this result's strategies: {', '.join(names)}.")
    return names[0]
