"""`Sweep`: the cells' table, each group's winner, and how much of its lead is luck."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from quantbandit._files import csv_text, replacing
from quantbandit.analysis import luck
from quantbandit.analysis.deflated import deflated_sharpe
from quantbandit.analysis.overfitting import overfitting_probability
from quantbandit.engine import Board, Run, Settings, settle
from quantbandit.errors import QuantbanditError
from quantbandit.experiments.sweeps import walk_forward
from quantbandit.experiments.sweeps.cells import SETTINGS, Plan
from quantbandit.experiments.sweeps.store import Store
from quantbandit.report.heatmap import heatmap, heatmap_size
from quantbandit.report.table import counted, figure, notes
from quantbandit.report.targets import check_writable
from quantbandit.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FILES = ("cells.csv", "winners.csv", "walk-forward.csv", "verdict.txt", "heatmap.png")
_CONFIDENCE = 0.95


class Sweep:
    """A finished sweep. A group is one universe and window; methods take its row number in `winners()`."""

    def __init__(self, plan: Plan, store: Store, prior_trials: int) -> None:
        self._plan, self._store = plan, store
        self.trials = len(plan.cells) + prior_trials
        groups: dict[Any, list[int]] = {}
        for number, cell in enumerate(plan.cells):
            groups.setdefault(cell.group, []).append(number)
        self._groups = list(groups.values())
        self._axes = list(dict.fromkeys(key for cell in plan.cells for key in cell.values))

    def table(self) -> pd.DataFrame:
        """A row a cell: its place in the grid, the columns of a summary, and its yearly `excess_sharpe`."""
        return self._table.copy()

    def winners(self) -> pd.DataFrame:
        """A row a group: the cell with the best `excess_sharpe`, and whether to believe it.

        `deflated_sharpe` is the chance that its true excess is above 0, given all the `trials`.
        `overfitting` is the probability of backtest overfitting. `skilled` needs a deflated Sharpe ratio
        above 95%, and a win over its twin and equal weight corrected for all the trials.
        """
        return self._winners.copy()

    def winner(self, group: int = 0) -> Result:
        """The winning cell as a backtest. Its own verdict knows nothing of the other trials."""
        return self._result(self._best(self._numbers(group)))

    def walk_forward(self, group: int = 0, hold: int | None = None) -> Result:
        """The out-of-sample run: from day 243, every 63 days, the cell that was best until then.

        One ledger has one number of places, so a grid over `hold` has a run for each.
        """
        numbers, choices = self._choices(group, hold)
        if not choices:
            raise QuantbanditError(f"Walk-forward needs more than {walk_forward.FIRST_CHOICE} days.")
        board = self._board(numbers[0])
        return Result(walk_forward.join(board, choices, lambda at: self._store.read(numbers[at], "picks")))

    def choices(self, group: int = 0, hold: int | None = None) -> pd.Series:
        """The cell that walk-forward selection took, by the first day on which it was traded."""
        numbers, choices = self._choices(group, hold)
        labels = [self._plan.cells[numbers[at]].label for at in choices.values()]
        return pd.Series(labels, self._board(numbers[0]).days[list(choices)], name="cell")

    def out_of_sample(self) -> pd.DataFrame:
        """A row for each walk-forward run: its summary, equal weight's return, and whether it shows skill."""
        return self._out_of_sample.copy()

    def verdict(self) -> str:
        """What the winners and the walk-forward runs are worth, in words."""
        lines, trials = [], counted(self.trials, "trial")
        for _, row in self._winners.iterrows():
            deflated, overfitting = (figure(row[key], ".0%") for key in ("deflated_sharpe", "overfitting"))
            lines += [
                f"{row.universe}, {row.start} to {row.end}: the winner is {row.cell}, at "
                f"{row.annual_return:+.1%} a year and an excess Sharpe ratio of {row.excess_sharpe:.2f}.",
                f"  Deflated Sharpe ratio {deflated} over {trials}, "
                f"probability of overfitting {overfitting}: {_finding(row.skilled)}.",
            ]
            for _, later in self._out_of_sample[self._out_of_sample["group"] == row.name].iterrows():
                places = f" holding {later.hold}" if "hold" in self._axes else ""
                lines.append(
                    f"  Walk-forward{places} from {later.start}: {later.annual_return:+.1%} a year against "
                    f"{later.equal_weight_return:+.1%} for equal weight: {_finding(later.skilled)}."
                )
        return "\n".join(lines)

    def notes(self) -> list[str]:
        """What a reader must know about the rules and the data."""
        lines = []
        for numbers in self._groups:
            cell = self._plan.cells[numbers[0]]
            varied = {key: getattr(Settings, key) for key in SETTINGS if key in self._axes}
            lines += notes(Run(Board(self._plan.markets[cell.market], replace(cell.settings, **varied)), {}))
        return list(dict.fromkeys(lines))

    def heatmap(self, value: str = "excess_sharpe", ax: Axes | None = None) -> Axes:
        """Draw one column of `table()` with the grid's longest axis across, and all else down."""
        return heatmap(self._table, self._axes, value, ax)

    def save(self, folder: str | PathLike[str], overwrite: bool = False) -> None:
        """Write the three tables as CSV, the verdict with its notes, and the heat map."""
        from matplotlib.figure import Figure

        check_folder(folder := Path(folder).expanduser(), overwrite)
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, table in zip(FILES, (self._table, self._winners, self._out_of_sample), strict=False):
            with replacing(Path(folder, name)) as scratch:
                scratch.write_text(csv_text(table), encoding="utf-8")
        with replacing(Path(folder, "verdict.txt")) as scratch:
            scratch.write_text(f"{self!r}\n", encoding="utf-8")
        picture = Figure(heatmap_size(self._table, self._axes), layout="constrained")
        self.heatmap(ax=picture.subplots())
        with replacing(Path(folder, FILES[-1])) as scratch:
            picture.savefig(scratch, dpi=150)

    def __repr__(self) -> str:
        return "\n".join(
            [f"Sweep of {counted(len(self._plan.cells), 'cell')}", self.verdict(), *self.notes()]
        )

    def _repr_html_(self) -> str:
        best = self._table.nlargest(10, "excess_sharpe")
        shown = best[["universe", "start", "end", "cell", "annual_return", "sharpe", "excess_sharpe"]]
        return f"<pre>{escape(repr(self))}</pre>{shown.to_html(index=False, float_format='{:.3f}'.format)}"

    @cached_property
    def _table(self) -> pd.DataFrame:
        rows = []
        for number, cell in enumerate(self._plan.cells):
            market, values = self._plan.markets[cell.market], cell.values
            sharpe = walk_forward.merit(self._excess([number]))[0] * np.sqrt(market.days_per_year)
            rows.append(
                {"universe": market.about.label, "start": cell.settings.start, "end": cell.settings.end}
                | {"cell": cell.label, "strategy": self._plan.variants[cell.strategy].family}
                | {key: values.get(key) for key in self._axes}
                | self._store.read(number, "figures")
                | {"excess_sharpe": sharpe}
            )
        return pd.DataFrame(rows)

    @cached_property
    def _winners(self) -> pd.DataFrame:
        rows = []
        for numbers in self._groups:
            excess, best = self._excess(numbers), self._best(numbers)
            variance = walk_forward.merit(excess).var(ddof=1) if len(numbers) > 1 else 1 / len(excess)
            deflated = deflated_sharpe(excess[:, numbers.index(best)], variance, self.trials)
            skilled = deflated > _CONFIDENCE and luck.verdict(self._result(best).run, self.trials).skilled
            rows.append(
                self._table.loc[
                    best, ["universe", "start", "end", "cell", "annual_return", "excess_sharpe"]
                ].to_dict()
                | {"trials": self.trials, "deflated_sharpe": deflated}
                | {"overfitting": overfitting_probability(excess), "skilled": bool(skilled)}
            )
        return pd.DataFrame(rows).rename_axis("group")

    @cached_property
    def _out_of_sample(self) -> pd.DataFrame:
        runs = [
            (group, hold)
            for group, numbers in enumerate(self._groups)
            if len(self._store.read(numbers[0], "excess")) > walk_forward.FIRST_CHOICE
            for hold in self._holds(numbers)
        ]
        rows = []
        for group, hold in runs:
            result = self.walk_forward(group, hold)
            own, benchmark = (row for _, row in result.summary().iterrows())
            tried = len(runs) + self.trials - len(self._plan.cells)
            rows.append(
                {"group": group, "universe": result.market.about.label, "hold": hold}
                | {"start": result.settings.start, "end": result.settings.end, **own}
                | {"equal_weight_return": benchmark["annual_return"]}
                | {"skilled": bool(luck.verdict(result.run, tried).skilled)}
            )
        return pd.DataFrame(rows, columns=None if rows else ["group"])

    def _numbers(self, group: int) -> list[int]:
        if group not in range(len(self._groups)):
            raise QuantbanditError(
                f"There is no group {group!r}: this sweep has 0 to {len(self._groups) - 1}."
            )
        return self._groups[group]

    def _holds(self, numbers: list[int]) -> list[int]:
        return list(dict.fromkeys(self._plan.cells[number].settings.hold for number in numbers))

    def _choices(self, group: int, hold: int | None) -> tuple[list[int], dict[int, int]]:
        numbers = self._numbers(group)
        holds = self._holds(numbers)
        hold = holds[0] if hold is None and len(holds) == 1 else hold
        if hold not in holds:
            raise QuantbanditError(f"Give hold as one of this sweep's: {', '.join(map(str, holds))}.")
        numbers = [number for number in numbers if self._plan.cells[number].settings.hold == hold]
        return numbers, walk_forward.choose(self._excess(numbers))

    def _excess(self, numbers: list[int]) -> np.ndarray:
        return np.column_stack([self._store.read(number, "excess") for number in numbers])

    def _best(self, numbers: list[int]) -> int:
        return int(self._table.loc[numbers, "excess_sharpe"].idxmax())

    def _board(self, number: int) -> Board:
        return self._plan.board(self._plan.cells[number])

    def _result(self, number: int) -> Result:
        board, strategy = self._board(number), self._plan.strategy(self._plan.cells[number])
        run = Run(board, {strategy.label: settle(board, self._store.read(number, "picks"))})
        return Result(run, strategies={strategy.label: strategy})


def check_folder(folder: str | PathLike[str], overwrite: bool) -> None:
    """Refuse a folder in which saving a sweep would replace something unasked."""
    check_writable(Path(folder))
    if not overwrite and (there := [name for name in FILES if Path(folder, name).exists()]):
        raise QuantbanditError(
            f"{folder} already has {there[0]}. Choose another folder, or ask to overwrite."
        )


def _finding(skilled: bool) -> str:
    return "evidence of skill" if skilled else "no evidence of skill"
