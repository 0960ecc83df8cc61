"""The two kinds of luck: that of the price history, and that of the seed."""

from typing import Any

import numpy as np

from quantbandit.analysis import metrics
from quantbandit.analysis.bootstrap import MIN_DAYS
from quantbandit.analysis.regret import returns_of
from quantbandit.report import style
from quantbandit.report.charts.canvas import Canvas, chart

_MOST_DOTS = 200


@chart("luck", "Excess return")
def excess(canvas: Canvas) -> None:
    """Average return a year above each rival, with its 90% interval over price histories.

    Skill needs both lines well to the right of zero.
    """
    ax, table = canvas.ax, canvas.study.significance
    canvas.lanes(canvas.strategies)
    rivals = {"equal weight": ("excess", -0.1, "o", None), "its twin": ("twin_excess", 0.12, "D", "white")}
    for rival, (column, shift, marker, fill) in rivals.items():
        look: dict[str, Any] = {
            "marker": marker,
            "markerfacecolor": fill,
            "markersize": 5 if fill is None else 4,
        }
        for row, name in enumerate(canvas.strategies):
            values = table.loc[name, [f"{column}_low", column, f"{column}_high"]].to_numpy(float)
            ax.plot(values, [row + shift] * 3, color=canvas.colours[name], markevery=[1], lw=1.2, **look)
        canvas.key(f"against {rival}", color=style.MUTED, **look)
    canvas.percent(ax.xaxis)


@chart("luck", "Annual return by seed and by history")
def spread(canvas: Canvas) -> None:
    """Dots are seeds on this one history, up to 200 evenly spaced by rank.

    The line shows where their median could have fallen on other histories, nine times in ten.
    """
    ax, study = canvas.ax, canvas.study
    canvas.lanes(canvas.names)
    for row, name in enumerate(canvas.names):
        annual = np.sort(
            metrics.annual_return(returns_of(study.run, name), canvas.board.market.days_per_year)
        )
        dots = annual[np.linspace(0, len(annual) - 1, min(len(annual), _MOST_DOTS)).round().astype(int)]
        jitter = 0.26 * (np.arange(1, len(dots) + 1) * 0.618034 % 1 - 0.5)
        colour = canvas.colours[name]
        ax.plot(dots, row - 0.08 + jitter, "o", color=colour, markersize=3, markeredgewidth=0, alpha=0.65)
        values = study.significance.loc[name, ["annual_return_low", "annual_return", "annual_return_high"]]
        ax.plot(values.to_numpy(float), [row + 0.2] * 3, "|-", color=style.INK, markevery=[1], linewidth=1)
    canvas.key("a seed", color=style.MUTED, marker="o", markersize=3, linestyle="")
    is_short = len(canvas.board.days) < MIN_DAYS
    canvas.key("median" if is_short else "median, over histories", color=style.INK, marker="|", linewidth=1)
    canvas.percent(ax.xaxis)
