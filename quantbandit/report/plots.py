"""`result.plot`: each chart of the report as a function that takes an `ax`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from quantbandit.analysis.study import Study
from quantbandit.errors import QuantbanditError, unknown
from quantbandit.report import style
from quantbandit.report.charts import CHARTS, Canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Plots:
    """Each takes an `ax` and a `strategy`, one name or several, and returns the axes."""

    def __init__(self, study: Study) -> None:
        self._study = study

    def __getattr__(self, name: str) -> Callable[..., Axes]:
        if name not in CHARTS:
            raise AttributeError(str(unknown("chart", name, CHARTS)))
        chart, study = CHARTS[name], self._study

        def plot(ax: Axes | None = None, strategy: str | Iterable[str] | None = None) -> Axes:
            names = _chosen(study, strategy)
            if chart.section == "strategy" and len(names) > 1:
                raise QuantbanditError(
                    f"This chart shows one strategy. Give strategy= one of {', '.join(names)}."
                )
            canvas = Canvas(style.axes(ax), study, names)
            chart.draw(canvas)
            canvas.legend()
            about = study.board.market.about
            data = style.drawable(about.label, "simulated prices" if about.simulated else "")
            subject = canvas.label(names[0]) if chart.section == "strategy" else ""
            details = ", ".join(filter(None, [subject, data, chart.seeds_note(study)]))
            title = f"{chart.title}: {details}" if details else chart.title
            canvas.ax.set_title(title, loc="left", fontsize=style.FONT_SIZE + 1)
            return canvas.ax

        plot.__name__, plot.__doc__ = name, f"{chart.title}. {chart.caption}"
        return plot

    def __dir__(self) -> list[str]:
        return list(CHARTS)

    def __repr__(self) -> str:
        return f"<Charts: {', '.join(CHARTS)}>"


def _chosen(study: Study, strategy: str | Iterable[str] | None) -> list[str]:
    names = [strategy] if isinstance(strategy, str) else list(strategy or study.run.tracks)
    for name in names:
        study.run.track(name)  # refuses a stranger
    return names
