"""Returns by year and by month, and rolling figures."""

import numpy as np
import pandas as pd

from quantbandit.analysis import metrics, paths
from quantbandit.analysis.regret import returns_of
from quantbandit.report import style
from quantbandit.report.charts.canvas import Canvas, chart


@chart("periods", "Yearly returns", sampled=True)
def yearly(canvas: Canvas) -> None:
    """Bars are medians over seeds, and whiskers their 5% to 95% range. A starred year is a part year."""
    ax, days, width = canvas.ax, canvas.board.days, 0.84 / len(canvas.names)
    for place, name in enumerate(canvas.names):
        table = _by_period(canvas, name, "Y")
        low, middle, high = metrics.quantiles(table.to_numpy())
        x = np.arange(len(table)) + (place + 0.5) * width - 0.42
        ax.vlines(x, low, high, color=style.MUTED, linewidth=0.6, zorder=3)
        edges = np.column_stack([x - width / 2, x + width / 2]).ravel()
        heights = np.column_stack([middle, 0 * middle]).ravel()[:-1]
        canvas.key(canvas.label(name), ax.stairs(heights, edges, fill=True, color=canvas.colours[name], lw=0))
    first, last = days[0], days[-1]
    partial = {first.year if first.day_of_year > 10 else None, last.year if last.day_of_year < 355 else None}
    labels = [f"{year}{'*' * (year in partial)}" for year in days.year.unique()]
    step = -(-len(labels) // 7)
    ax.set_xticks(range(0, len(labels), step), labels[::step])
    ax.axhline(0, color=style.MUTED, linewidth=0.8)
    canvas.percent(ax.yaxis)


@chart("periods", "Monthly returns", sampled=True)
def monthly(canvas: Canvas) -> None:
    """The median over seeds of each month's return."""
    from matplotlib import colors, dates

    ax = canvas.ax
    tables = [_by_period(canvas, name, "M") for name in canvas.names]
    medians = np.array([metrics.quantiles(table.to_numpy(), [0.5])[0] for table in tables])
    limit = max(np.ceil(20 * np.quantile(np.abs(medians), 0.95)), 1) / 20
    shades = colors.LinearSegmentedColormap.from_list("returns", [style.LOSS, "#f4f4f4", style.GAIN])
    canvas.lanes(canvas.names)
    ax.grid(False)
    days = dates.date2num(canvas.timeline())
    months = tables[0].index
    edges = np.clip(dates.date2num([*months.start_time, months[-1].end_time]), days[0], days[-1])
    edges[0] = days[0]
    for row, values in enumerate(medians):
        ax.pcolormesh(edges, [row - 0.2, row + 0.34], values[None], cmap=shades, vmin=-limit, vmax=limit)
    for label, shade in {f"−{limit:.0%} or less": 0.0, "0": 0.5, f"+{limit:.0%} or more": 1.0}.items():
        canvas.key(label, color=shades(shade), linewidth=8, solid_capstyle="butt")


@chart("periods", "Rolling Sharpe ratio", sampled=True)
def rolling_sharpe(canvas: Canvas) -> None:
    """Over the days before each date. Lines are medians over seeds, and bands their 5% to 95% range."""
    _rolling(canvas, 0, "Sharpe")


@chart("periods", "Rolling volatility", sampled=True)
def rolling_volatility(canvas: Canvas) -> None:
    """The standard deviation of daily returns over the days before each date, scaled to a year."""
    _rolling(canvas, 1, "Volatility")
    canvas.percent(canvas.ax.yaxis)


def _by_period(canvas: Canvas, name: str, period: str) -> pd.DataFrame:
    return paths.by_period(returns_of(canvas.study.sample, name), canvas.board.days, period)


def _rolling(canvas: Canvas, which: int, label: str) -> None:
    board = canvas.board
    if len(board.days) < 15:
        canvas.say("Too few days for a rolling window")
        return
    canvas.bands(lambda name: paths.rolling(returns_of(canvas.study.sample, name), board)[which])
    canvas.ax.axhline(0, color=style.MUTED, linewidth=0.5)
    canvas.ax.set_ylabel(f"{label} over {paths.rolling_window(board)} days")
