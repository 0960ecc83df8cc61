"""Pictures of stable fits: a sample under its fitted laws, its tails, and a universe's shapes."""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from quantbandit.report.style import FONT_SIZE, INK, MUTED, axes, legend
from quantbandit.stable import fit_stable
from quantbandit.stable.characteristic import centre_and_spread
from quantbandit.stable.fit import sample

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BLUE, _ORANGE = "#0072b2", "#e69f00"
_BARS = "#cfcfcf"


def plot_histogram(x: ArrayLike, ax: Axes | None = None, *, title: str = "", xlabel: str = "") -> Axes:
    """A sample's histogram under its symmetric and asymmetric stable fits: the paper's Figure 2."""
    values = sample(x)
    symmetric, skewed = fit_stable(values, beta=0).law, fit_stable(values).law
    edges = _bin_edges(values)
    counts = np.histogram(values, edges)[0]
    hidden = len(values) - counts.sum()
    label = f"{len(values):,} values" + (f", {hidden:,} out of view" if hidden else "")

    ax = axes(ax)
    ax.stairs(counts / len(values) / np.diff(edges), edges, fill=True, color=_BARS, label=label)
    grid = np.linspace(edges[0], edges[-1], 400)
    ax.plot(
        grid, symmetric.pdf(grid), "--", color=_ORANGE, label=f"Symmetric: α {symmetric.alpha:.2f}", zorder=3
    )
    ax.plot(
        grid, skewed.pdf(grid), color=_BLUE, label=f"Asymmetric: α {skewed.alpha:.2f}, β {skewed.beta:z.2f}"
    )
    ax.set_xlim(edges[0], edges[-1])
    ax.locator_params(axis="x", nbins=6)
    return _finish(ax, title, xlabel, "Density")


def plot_tails(x: ArrayLike, ax: Axes | None = None, *, title: str = "") -> Axes:
    """Both tails of a sample against its stable and normal fits, on log scales: a power law is straight."""
    values = sample(x)
    law, median = fit_stable(values).law, float(np.median(values))
    nearest = law.scale / 2
    grid = np.geomspace(nearest, 2 * max(np.abs(values - median).max(), law.scale), 200)

    ax = axes(ax)
    sides = ("left", -1, law.cdf, _ORANGE, "v"), ("right", 1, law.sf, _BLUE, "^")
    for name, sign, tail, colour, marker in sides:
        distances = np.sort(sign * (values - median))[::-1]
        ranks = np.unique(np.geomspace(1, len(values), 300).astype(int))
        ranks = ranks[distances[ranks - 1] >= nearest]
        ax.plot(
            distances[ranks - 1],
            ranks / len(values),
            marker,
            color=colour,
            ms=3,
            mew=0,
            label=f"Sample, {name}",
        )
        ax.plot(
            grid,
            tail(median + sign * grid),
            color=colour,
            lw=1,
            ls="-" if sign > 0 else "--",
            label=f"Stable, {name}",
        )
    normal = NormalDist(0, float(values.std()))
    ax.plot(grid, [normal.cdf(-distance) for distance in grid], ":", color=MUTED, label="Normal")
    ax.set(xscale="log", yscale="log", xlim=grid[[0, -1]], ylim=(0.3 / len(values), 1))
    if grid[-1] < 200 * grid[0]:
        from matplotlib.ticker import LogLocator

        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter("")
    return _finish(ax, title, "Distance from the median", "Share of values beyond it")


def plot_shapes(fits: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """α against β for each stock in a table of `fit_returns`. The extremes are labelled by code."""
    fitted = fits.dropna(subset="alpha")
    skewed = fitted["skew_p"] < 0.05
    ax = axes(ax)
    ax.axvline(0, color=MUTED, lw=0.7)
    groups = (
        (fitted[~skewed], "Skew not significant", "o", MUTED),
        (fitted[skewed], "Significant at 5%", "D", _BLUE),
    )
    for rows, label, marker, colour in groups:
        ax.scatter(
            rows["beta"],
            rows["alpha"],
            16,
            colour,
            marker=marker,
            alpha=0.8,
            lw=0,
            label=f"{label} ({len(rows)})",
        )
    if len(fitted):
        for code in dict.fromkeys([*fitted[["alpha", "beta"]].idxmin(), *fitted[["alpha", "beta"]].idxmax()]):
            place = fitted.loc[code, ["beta", "alpha"]].tolist()
            aside = math.copysign(4, place[0]) * (-1 if abs(place[0]) > 0.7 else 1)
            options: dict[str, Any] = {
                "ha": "left" if aside > 0 else "right",
                "fontsize": FONT_SIZE - 2,
                "parse_math": False,
            }
            ax.annotate(_drawable(code), place, (aside, 3), textcoords="offset points", color=INK, **options)
    ax.set(xlim=(-1.08, 1.08), xticks=np.linspace(-1, 1, 5))
    return _finish(ax, fits.attrs.get("market", ""), "Skew β", "Tail index α (2 is normal)")


def fit_figure(fits: pd.DataFrame, returns: pd.Series) -> Figure:
    """The three pictures side by side, the first two of one stock's log `returns`, named by its code."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 4.6), layout="constrained")
    histogram, tails, shapes = figure.subplots(1, 3)
    values, title = returns.dropna(), f"{returns.name} in {fits.attrs['market']}"
    plot_histogram(values, histogram, title=title, xlabel="Daily log return")
    plot_tails(values, tails, title=title)
    plot_shapes(fits, shapes)
    figure.suptitle(
        f"Stable fits to daily log returns, {fits.attrs['start']} to {fits.attrs['end']}", x=0.005, ha="left"
    )
    return figure


def _bin_edges(values: np.ndarray) -> np.ndarray:
    """Bins over the body of the sample. Values on a lattice, such as counts, get whole steps to a bin."""
    centre, spread = centre_and_spread(values)
    low, high = max(values[0], centre - 12 * spread), min(values[-1], centre + 12 * spread)
    width = (high - low) / np.clip(2 * math.sqrt(len(values)), 8, 80)
    steps = np.diff(np.unique(values[(values >= low) & (values <= high)]))
    if len(steps) and (step := steps.min()) > width / 20:
        low, width = values[values >= low][0] - step / 2, step * math.ceil(width / step)
    return low + width * np.arange((high - low) // width + 2)


def _drawable(text: str) -> str:
    """`text` without the Chinese characters that matplotlib's font lacks."""
    return "".join(character if ord(character) < 0x2100 else "?" for character in text)


def _finish(ax: Axes, title: str, xlabel: str, ylabel: str) -> Axes:
    ax.set_title(_drawable(title), loc="left", fontsize=FONT_SIZE + 1, parse_math=False)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    legend(ax)
    return ax
