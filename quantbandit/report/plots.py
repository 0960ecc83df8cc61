"""`result.plot`."""

from typing import Any

import numpy as np

from quantbandit.analysis.regret import equity_of, market_regret
from quantbandit.engine import Run
from quantbandit.report import style


class Plots:
    def __init__(self, run: Run) -> None:
        self._run = run

    def equity(self, ax: Any = None) -> Any:
        return self._draw(ax, equity_of, "Equity")

    def regret(self, ax: Any = None) -> Any:
        return self._draw(ax, market_regret, "Regret")

    def _draw(self, ax: Any, curve: Any, label: str) -> Any:
        ax, run = style.axes(ax), self._run
        for name, colour in style.colours(run.tracks).items():
            low, middle, high = np.quantile(curve(run, name), [0.05, 0.5, 0.95], axis=1)
            ax.fill_between(run.board.days, low, high, color=colour, alpha=0.1, linewidth=0)
            ax.plot(run.board.days, middle, color=colour, label=name)
        ax.set_ylabel(label)
        style.legend(ax)
        return ax
