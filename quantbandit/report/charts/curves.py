"""Equity, regret and drawdown over time."""

import numpy as np

from quantbandit.analysis import paths
from quantbandit.analysis.regret import equity_of, market_regret
from quantbandit.engine import Board
from quantbandit.report import style
from quantbandit.report.charts.canvas import Canvas, chart
from quantbandit.strategies import BENCHMARK

_RUIN = 1e-6  # where a log scale shows an equity of 0


@chart("paths", "Equity")
def equity(canvas: Canvas) -> None:
    """What one unit of capital became, after costs, on a log scale."""
    run, capital = canvas.study.run, canvas.board.settings.capital
    canvas.bands(lambda name: np.maximum(equity_of(run, name) / capital, _RUIN), origin=1)
    if (index := _index(canvas.board)) is not None:
        _draw_index(canvas, index)
    canvas.multiples("Multiple of capital")


@chart("paths", "Against equal weight")
def relative(canvas: Canvas) -> None:
    """Equity divided by equal weight's, which takes out the market's own moves."""
    run = canvas.study.run
    market = equity_of(run, BENCHMARK)
    canvas.bands(lambda name: np.maximum(equity_of(run, name) / market, _RUIN), origin=1)
    canvas.multiples("Multiple of equal weight")


@chart("paths", "Regret")
def regret(canvas: Canvas) -> None:
    """Log return behind the one stock that did best over the whole run, which nobody knew beforehand."""
    run = canvas.study.run
    canvas.bands(lambda name: market_regret(run, name), origin=0)
    best = canvas.stock(canvas.board.codes.get_loc(run.best[0]))
    canvas.ax.set_ylabel(f"Log return behind {best}")


@chart("paths", "Drawdown")
def drawdown(canvas: Canvas) -> None:
    """How far equity stood below its earlier peak."""
    run, capital = canvas.study.run, canvas.board.settings.capital
    canvas.bands(lambda name: paths.drawdown(equity_of(run, name), capital), origin=0)
    if (index := _index(canvas.board)) is not None:
        _draw_index(canvas, paths.drawdown(index, 1))
    canvas.percent(canvas.ax.yaxis)


def _index(board: Board) -> np.ndarray | None:
    """The market's index on each day as a multiple of its last close before the run, if there is one."""
    if board.market.index is None or (index := board.market.index.dropna().sort_index()).empty:
        return None
    if index.index[0] > board.days[0] or index.index[-1] < board.days[0]:
        return None
    base = index.iloc[max(index.index.searchsorted(board.days[0]) - 1, 0)]
    return (index.reindex(board.days, method="ffill") / base).where(board.days <= index.index[-1]).to_numpy()


def _draw_index(canvas: Canvas, values: np.ndarray) -> None:
    name = getattr(canvas.board.market.index, "name", None) or "index"
    label = f"{style.drawable(str(name), 'index')}, no dividends"
    (line,) = canvas.ax.plot(canvas.board.days, values, ":", color=style.MUTED, linewidth=1.1, label=label)
    canvas.key(label, line)
