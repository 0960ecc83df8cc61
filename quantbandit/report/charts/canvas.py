"""What a chart function is given, and the list of all charts."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from quantbandit.analysis import metrics
from quantbandit.analysis.study import MOST_SEEDS, Study
from quantbandit.report import style
from quantbandit.strategies import BENCHMARK

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

_MOST_BANDS, _BAND_POINTS = 6, 160


@dataclass(frozen=True)
class Chart:
    """A function that draws on a `Canvas`. Its docstring is its caption."""

    draw: Callable[[Canvas], None]
    section: str  # of the report; a chart in "strategy" shows one strategy and comes once for each
    title: str
    sampled: bool  # whether it uses only the study's sample of seeds

    @property
    def caption(self) -> str:
        """How to read it."""
        return " ".join((inspect.getdoc(self.draw) or "").split())

    def seeds_note(self, study: Study) -> str:
        """Which seeds it shows, if not all."""
        seeds = study.board.settings.seeds
        return f"first {MOST_SEEDS} of {seeds:,} seeds" if self.sampled and seeds > MOST_SEEDS else ""


CHARTS: dict[str, Chart] = {}


def chart(section: str, title: str, *, sampled: bool = False) -> Callable[[Callable[[Canvas], None]], Chart]:
    """Put a function in the report and on `result.plot`."""

    def register(draw: Callable[[Canvas], None]) -> Chart:
        CHARTS[draw.__name__] = Chart(draw, section, title, sampled)
        return CHARTS[draw.__name__]

    return register


class Canvas:
    """Axes, the study and the strategies to draw on them, and the strokes that several charts share."""

    def __init__(self, ax: Axes, study: Study, strategies: Iterable[str]) -> None:
        self.ax, self.study, self.board = ax, study, study.board
        self.strategies = list(strategies)
        self.names = [*self.strategies, BENCHMARK]
        self.colours = style.colours(study.run.tracks)
        self.rows = 0  # of a chart that needs more height for each
        self._keys: dict[str, Any] = {}

    def label(self, name: str) -> str:
        """A strategy's name as a chart can show it."""
        return _label(name, f"strategy {list(self.colours).index(name) + 1}", 44)

    def stock(self, arm: int) -> str:
        """A stock's code as a chart can show it."""
        return _label(self.board.codes[arm], f"stock {self.board.columns[arm] + 1}", 18)

    def key(self, label: str, handle: Any = None, **line: Any) -> None:
        """Add an entry to the legend: an artist, or a line with these properties."""
        from matplotlib.lines import Line2D

        self._keys[label] = handle or Line2D([], [], **line)

    def legend(self) -> None:
        """Draw the legend, if anything has an entry."""
        if self._keys:
            style.legend(self.ax, handles=list(self._keys.values()), labels=list(self._keys))

    def line(self, name: str, x: Any, y: np.ndarray, **look: Any) -> None:
        """A line in a strategy's colour; equal weight's is thin and black."""
        colour, width = self.colours[name], 0.7 if name == BENCHMARK else 1.1
        self.ax.plot(x, y, color=colour, linewidth=width, label=self.label(name), **look)
        self.key(self.label(name), color=colour, linewidth=2.4 * width)

    def bands(self, curve: Callable[[str], np.ndarray], origin: float | None = None) -> None:
        """For each name, the median and the 5% to 95% band of days x seeds, from `origin` the day before."""
        days = self.timeline(origin is not None)
        if origin is not None:
            self.ax.axhline(origin, color=style.MUTED, linewidth=0.5)
        for name in self.names:
            values = metrics.quantiles(curve(name))
            values[np.isinf(values)] = np.nan
            low, middle, high = values if origin is None else np.insert(values, 0, origin, axis=1)
            if len(self.strategies) <= _MOST_BANDS and (low < high).any():
                kept = np.unique(np.linspace(0, len(days) - 1, _BAND_POINTS).astype(int))
                alpha = 0.2 / len(self.strategies) ** 0.75
                self.ax.fill_between(
                    days[kept], low[kept], high[kept], color=self.colours[name], alpha=alpha, linewidth=0
                )
            self.line(name, days, middle)

    def timeline(self, from_day_before: bool = True) -> np.ndarray:
        """Make the x axis the run's dates, and return them."""
        from matplotlib import dates

        days = self.board.days.to_numpy()
        days = np.insert(days, 0, days[0] - np.timedelta64(1, "D"))
        self.ax.set_xlim(dates.date2num(days[0]), dates.date2num(days[-1]))
        span = (days[-1] - days[0]) / np.timedelta64(1, "D")
        ticks = (
            dates.DayLocator()
            if span < 5
            else dates.AutoDateLocator(minticks=2, maxticks=5 + 2 * (span > 730))
        )
        formats = ["%Y", "%Y-%m", *["%m-%d"] * 4]
        self.ax.xaxis.set_major_locator(ticks)
        self.ax.xaxis.set_major_formatter(
            dates.ConciseDateFormatter(ticks, formats=formats, zero_formats=formats, show_offset=False)
        )
        return days if from_day_before else days[1:]

    def lanes(self, names: Sequence[str]) -> None:
        """A row for each name at y = 0, 1, … from the top. Names stand inside, where long ones fit."""
        ax, self.rows = self.ax, 2 * len(names)
        ax.set(yticks=[], ylim=(len(names) - 0.55, -0.7))
        ax.grid(axis="x", color=style.GRID, linewidth=0.7)
        ax.axvline(0, color=style.MUTED, linewidth=0.8)
        backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 0.5}
        for row, name in enumerate(names):
            where: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "va": "center"}
            ax.text(0, row - 0.42, self.label(name), fontsize=style.FONT_SIZE, bbox=backing, **where)

    def multiples(self, label: str) -> None:
        """Make the y axis a log scale with plain numbers. Call it after drawing."""
        from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

        self.ax.set(yscale="log", ylabel=label)
        axis, decades = self.ax.yaxis, np.ptp(np.log10(self.ax.get_ylim()))
        ticks = LogLocator(subs=(1, 2, 5) if decades < 3 else (1,))
        axis.set_major_locator(ticks if decades > 1 else MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter("{x:g}")

    def percent(self, axis: Axis) -> None:
        """Label an axis in percent."""
        from matplotlib.ticker import MaxNLocator

        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda value, _: f"{round(100 * value, 8):z,.6g}%".replace("-", "−"))

    def say(self, words: str) -> None:
        """Words in place of a chart that has nothing to show."""
        self.ax.set_axis_off()
        self.ax.text(0.5, 0.5, words, ha="center", color=style.MUTED, transform=self.ax.transAxes)
        self.rows = 1


def _label(text: str, otherwise: str, longest: int) -> str:
    """A name, cut in the middle if it is long. Its number then keeps it apart from others."""
    if len(text) > longest:
        kept = max(longest - len(otherwise) - 3, 4) // 2
        text = f"{otherwise}: {text[:kept]}…{text[-kept:]}"
    return style.drawable(text, otherwise)
