"""The look that all charts share, and each strategy's colour."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain, count
from typing import TYPE_CHECKING, Any

from quantbandit.strategies import BENCHMARK

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK, MUTED, GRID = "#1a1a1a", "#666666", "#e4e4e4"
GAIN, LOSS = "#4393c3", "#d6604d"  # blue and red, since green and red look alike to many
FONT_SIZE = 9

# The first five are Okabe and Ito's. The rest keep as far from them as they can without red or green cones.
_COLOURS = {
    "epsilon-greedy": "#e69f00",
    "bootstrapped-ucb": "#009e73",
    "symmetric-ts": "#56b4e9",
    "asymmetric-ts": "#0072b2",
    "random": "#cc79a7",
    "adaptive": "#d55e00",
    "asymmetric-ts-gibbs": "#332288",
    "robust-ts": "#882255",
    "gaussian-ts": "#bbbb77",
    "student-ts": "#7766ff",
    "ucb1": "#664400",
    "robust-ucb": "#77ccbb",
}


def colours(names: Iterable[str]) -> dict[str, str]:
    """A different colour for each name, and black for equal weight.

    A built-in strategy has the same colour in every run, also with parameters unless its colour is taken.
    """
    names = [name for name in names if name != BENCHMARK]
    chosen = {name: _COLOURS[name] for name in names if name in _COLOURS}
    for name in names:
        if (own := _COLOURS.get(name.partition(":")[0])) and own not in chosen.values():
            chosen[name] = own
    palette = list(_COLOURS.values())
    spare = chain(palette[5:], palette[:5], map(_extra_colour, count()))
    for name in names:
        if name not in chosen:
            chosen[name] = next(colour for colour in spare if colour not in chosen.values())
    return {name: chosen[name] for name in names} | {BENCHMARK: INK}


def axes(ax: Axes | None = None) -> Axes:
    """`ax`, or the axes of a new pyplot figure, in the shared look. No global setting changes."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(7, 4.2), layout="constrained")[1]
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set_color(MUTED)
    ax.tick_params(colors=MUTED, labelcolor=INK, labelsize=FONT_SIZE, left=False, which="both")
    ax.grid(axis="y", color=GRID, linewidth=0.7)
    ax.set_axisbelow(True)
    for label in (ax.xaxis.label, ax.yaxis.label):
        label.set_fontsize(FONT_SIZE)
    return ax


def legend(ax: Axes, **options: Any) -> None:
    """A legend below the axes, where it hides no data, in as many columns as fit."""
    from matplotlib.transforms import offset_copy

    handles, labels = ax.get_legend_handles_labels()
    handles, labels = options.pop("handles", handles), options.pop("labels", labels)
    width = ax.get_position().width * ax.figure.bbox.width * 72 / ax.figure.dpi
    column = FONT_SIZE * (0.56 * max(map(len, labels), default=0) + 2.6)
    drop = 32 if ax.get_xlabel() else 18
    ax.legend(  # type: ignore[call-overload]
        handles,
        labels,
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=offset_copy(ax.transAxes, ax.get_figure(), y=-drop, units="points"),  # type: ignore[arg-type]
        ncols=max(int(width // column), 1),
        fontsize=FONT_SIZE,
        frameon=False,
        borderpad=0,
        borderaxespad=0.3,
        handlelength=1.4,
        handletextpad=0.5,
        columnspacing=1.0,
        labelspacing=0.3,
        **options,
    )


def drawable(text: str, otherwise: str) -> str:
    """`text` as a label that is never read as mathematics, or `otherwise` if the font lacks a character."""
    from matplotlib import font_manager, rcParams

    properties = (font_manager.FontProperties(family=[family]) for family in rcParams["font.family"])
    fonts = [font_manager.get_font(font_manager.findfont(each)) for each in properties]
    if not text.isprintable() or not all(any(font.get_char_index(ord(c)) for font in fonts) for c in text):
        return otherwise
    return text.replace("$", r"\$")


def _extra_colour(number: int) -> str:
    """Past the palette, points spread along viridis, which stays ordered in every kind of colour vision."""
    from matplotlib import colormaps, colors

    red, green, blue, _ = colormaps["viridis"](0.9 * (number * 0.618034 % 1))
    return colors.to_hex((red, green, (blue + number // 100 / 255) % 1))
