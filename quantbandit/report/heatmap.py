"""A sweep's cells as a heat map."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from quantbandit.errors import unknown
from quantbandit.report import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS = 40
_MOST_NUMBERS = 14  # across


def heatmap(
    table: pd.DataFrame, grid: list[str], value: str = "excess_sharpe", ax: Axes | None = None
) -> Axes:
    """Colour `value` with the longest of the `grid` columns across, and all else that varies down."""
    from matplotlib import pyplot

    figures = table.drop(columns=grid).select_dtypes("number").columns
    if value not in figures:
        raise unknown("column", value, figures)
    cells = _pivot(table, grid, value)
    ax = ax or pyplot.subplots(figsize=heatmap_size(table, grid), layout="constrained")[1]
    values = cells.to_numpy()
    reach = np.abs(values[np.isfinite(values)]).max(initial=1e-9)
    colours = "RdBu_r" if "regret" in value else "RdBu"
    image = ax.imshow(values, cmap=colours, vmin=-reach, vmax=reach, aspect="auto")
    text: dict[str, Any] = {"fontsize": style.FONT_SIZE, "parse_math": False}
    for axis, labels in ((ax.xaxis, cells.columns), (ax.yaxis, cells.index)):
        shown = range(0, len(labels), -(-len(labels) // _MOST_LABELS))
        axis.set_ticks(shown, labels[shown], **text)
    ax.tick_params(length=0)
    ax.tick_params("x", labelrotation=90 if values.shape[1] > _MOST_NUMBERS else 0)
    if values.shape[1] <= _MOST_NUMBERS and len(values) <= _MOST_LABELS:
        for row, column in np.argwhere(~np.isnan(values)):
            number = values[row, column]
            ink = "white" if abs(number) > 0.6 * reach else style.INK
            ax.text(column, row, f"{number:z.2f}", ha="center", va="center", color=ink, **text)
    ax.spines[:].set_visible(False)
    ax.set_xlabel(str(cells.columns.name), **text)
    same = [str(table[key].iloc[0]) for key in ("strategy", "universe") if table[key].nunique() == 1]
    ax.set_title(
        ", ".join([value.replace("_", " ").capitalize().replace("sharpe", "Sharpe"), *same]),
        loc="left",
        fontsize=10,
        parse_math=False,
    )
    bar = ax.figure.colorbar(image, ax=ax, fraction=0.05)
    bar.ax.tick_params(labelsize=style.FONT_SIZE, length=0)
    bar.ax.spines[:].set_visible(False)
    return ax


def heatmap_size(table: pd.DataFrame, grid: list[str]) -> tuple[float, float]:
    """A figure size, in inches, at which the labels fit."""
    cells = _pivot(table, grid, "excess_sharpe")
    width = 0.07 * cells.index.str.len().max() + max(0.55 * min(cells.shape[1], _MOST_NUMBERS), 3.5) + 1.2
    return width, 1.3 + 0.32 * min(len(cells), _MOST_LABELS)


def _pivot(table: pd.DataFrame, grid: list[str], value: str) -> pd.DataFrame:
    def words(column: pd.Series) -> list[str]:
        return [
            "none" if pd.isna(each) else f"{each:.6g}" if isinstance(each, float) else str(each)
            for each in column
        ]

    places = pd.DataFrame({key: words(table[key]) for key in ["universe", "strategy", *grid]})
    places.insert(1, "window", list(table["start"] + " to " + table["end"]))
    across = max(grid or ["universe"], key=lambda key: places[key].nunique())
    down = [key for key in places if key != across and places[key].nunique() > 1]
    rows = [
        ", ".join(f"{key}={place[key]}" if key in grid else place[key] for key in down)
        for place in places.to_dict("records")
    ]
    cells = pd.DataFrame({"row": rows, across: places[across], "value": table[value].to_numpy()})
    wide = cells.groupby(["row", across])["value"].mean().unstack()
    return wide.reindex(index=cells["row"].unique(), columns=cells[across].unique())
