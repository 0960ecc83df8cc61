"""What was held and traded, and what that earned and cost."""

from typing import Any

import numpy as np
import pandas as pd

from quantbandit.report import style
from quantbandit.report.charts.canvas import Canvas, chart

_MOST_STOCKS, _MOST_COLUMNS = 10, 250


@chart("trading", "What costs take", sampled=True)
def costs(canvas: Canvas) -> None:
    """The median annual return of the same picks: free, as run, and with 10 more basis points a trade."""
    study = canvas.study
    canvas.lanes(canvas.strategies)
    looks: dict[str, dict[str, Any]] = {
        "before costs": {"marker": "o", "markerfacecolor": "white", "markersize": 7},
        "after": {"marker": "o", "markersize": 5},
        "+10 bp": {"marker": "x", "markersize": 6},
    }
    for row, name in enumerate(canvas.strategies):
        free, paid = study.summary.loc[name, ["annual_return_before_costs", "annual_return"]]
        values, colour = [free, paid, paid + study.slippage[name]], canvas.colours[name]
        canvas.ax.plot(values, [row] * 3, color=colour, linewidth=1)
        for value, look in zip(values, looks.values(), strict=True):
            canvas.ax.plot(value, row, color=colour, **look)
    for label, look in looks.items():
        canvas.key(label, color=style.MUTED, linestyle="", **look)
    canvas.percent(canvas.ax.xaxis)


@chart("trading", "Turnover", sampled=True)
def turnover(canvas: Canvas) -> None:
    """The share of equity replaced on an average day of each month, as a mean over seeds."""
    days = canvas.timeline()
    for name in canvas.strategies:
        daily = pd.Series(canvas.study.activity[name].turnover, canvas.board.days)
        means = daily.groupby(canvas.board.days.to_period("M")).transform("mean").to_numpy()
        canvas.line(name, days, np.insert(means, 0, means[0]), drawstyle="steps-pre")
    canvas.ax.set_ylim(bottom=0)
    canvas.percent(canvas.ax.yaxis)


@chart("strategy", "What was held when", sampled=True)
def holdings(canvas: Canvas) -> None:
    """The stocks held longest, shaded by the share of all seeds' places that each filled."""
    from matplotlib import colors, dates

    ax, (name,) = canvas.ax, canvas.strategies
    held = canvas.study.activity[name].held
    arms = _largest(held[:, :-1].sum(axis=0), _MOST_STOCKS)
    days = dates.date2num(canvas.timeline())
    # The picture's columns are equal stretches of the calendar, and a holding lasts over weekends.
    calendar = days[1:].searchsorted(np.arange(days[1], days[-1] + 1), side="right") - 1
    starts = np.linspace(0, len(calendar), min(len(calendar), _MOST_COLUMNS) + 1).astype(int)
    shares = np.add.reduceat(held[:, [*arms, -1]][calendar], starts[:-1]).T / np.diff(starts)
    limit = shares[:-1].max(initial=0) or 1
    shades = colors.LinearSegmentedColormap.from_list(name, ["#f7f7f7", canvas.colours[name]], gamma=0.5)
    extent = (days[0], days[-1], len(shares) - 0.5, -0.5)
    ax.imshow(shares, shades, vmin=0, vmax=limit, extent=extent, aspect="auto", interpolation="none")
    ax.hlines(np.arange(len(arms)) + 0.5, days[0], days[-1], color="white", linewidth=1.5)
    _stock_rows(canvas, [*map(canvas.stock, arms), "cash"])
    for share in (0.0, 0.2, 1.0):
        label = f"{round(100 * share * limit, 1):g}%" + " or more" * bool(share == 1 and shares.max() > limit)
        canvas.key(label, color=shades(share), linewidth=8, solid_capstyle="butt")


@chart("strategy", "Profit by stock", sampled=True)
def profit(canvas: Canvas) -> None:
    """The largest gains and losses after costs, as shares of the starting capital, averaged over seeds."""
    ax, (name,) = canvas.ax, canvas.strategies
    profits = canvas.study.activity[name].profit
    arms = [*_largest(profits, _MOST_STOCKS // 2), *reversed(_largest(-profits, _MOST_STOCKS // 2))]
    if not arms:
        canvas.say("No stock made a gain or a loss")
        return
    bars = {canvas.stock(arm): profits[arm] for arm in arms}
    ax.barh(range(len(arms)), list(bars.values()), 0.7, color=canvas.colours[name])
    ax.axvline(0, color=style.MUTED, linewidth=0.8)
    _stock_rows(canvas, list(bars))
    ax.grid(axis="x", color=style.GRID, linewidth=0.7)
    canvas.percent(ax.xaxis)
    others = np.count_nonzero(profits) - len(arms)
    rest = f"{others:,} more: {profits.sum() - profits[arms].sum():+z.1%}. " if others else ""
    ax.set_xlabel(f"{rest}In all: {profits.sum():+z.1%}".replace("-", "−"))


def _largest(values: np.ndarray, most: int) -> list[int]:
    return [arm for arm in np.argsort(-values, kind="stable")[:most] if values[arm] > 0]


def _stock_rows(canvas: Canvas, labels: list[str]) -> None:
    canvas.rows = len(labels)
    canvas.ax.grid(False)
    canvas.ax.set_yticks(range(len(labels)), labels)
    canvas.ax.set_ylim(len(labels) - 0.5, -0.5)
