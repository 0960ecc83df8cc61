"""`Reproduction`: what one of the paper's experiments gives, and how its claims are judged."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from quantbandit._files import replacing
from quantbandit.report import style
from quantbandit.strategies import Strategy, StrategyLike, make_strategies

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAPERS = ("epsilon-greedy", "bootstrapped-ucb", "symmetric-ts", "asymmetric-ts")
HOLDS, FAILS, UNCLEAR = "holds", "does not hold", "not shown"


class Claim(NamedTuple):
    """Something that the paper says, and what our runs say of it."""

    setting: str
    claim: str
    verdict: str
    evidence: str


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction:
    """One experiment. `table` has its numbers, none in percent, and `shown` the same as text."""

    title: str
    table: pd.DataFrame
    shown: pd.DataFrame
    claims: list[Claim]
    figures: dict[str, Figure]
    notes: list[str]

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write each figure to `folder` as a PNG."""
        (folder := Path(folder).expanduser()).mkdir(parents=True, exist_ok=True)
        paths = [folder / f"{name}.png" for name in self.figures]
        for path, figure in zip(paths, self.figures.values(), strict=True):
            with replacing(path) as scratch:
                figure.savefig(scratch, dpi=130)
        return paths

    def __repr__(self) -> str:
        lines = [self.title]
        for setting in dict.fromkeys(
            [*self.shown.index.unique(0), *(claim.setting for claim in self.claims)]
        ):
            lines += ["", f"== {setting} =="]
            if setting in self.shown.index:
                lines += [self.shown.loc[setting].to_string(index_names=False), ""]
            claims = (claim for claim in self.claims if claim.setting == setting)
            lines += [f"{verdict.upper()}: {claim}\n    {evidence}" for _, claim, verdict, evidence in claims]
        return "\n".join([*lines, "", *self.notes])


def lineup(ours: Iterable[str], more: Iterable[StrategyLike]) -> dict[str, Strategy]:
    """The paper's four strategies, then `ours` and the user's, each once."""
    strategies = make_strategies([*PAPERS, *ours])
    more = [more] if isinstance(more, str) else list(more)
    return strategies | (make_strategies(more) if more else {})


def standard_error(values: Any) -> float:
    """Of the mean of independent runs."""
    return float(np.std(values, ddof=1) / np.sqrt(len(values)))


def beats(
    gains: Mapping[str, Any], winners: Iterable[str], rivals: Iterable[str], figure: str
) -> tuple[str, str]:
    """The verdict and evidence on whether each winner's mean gain is above each rival's.

    The weakest pair decides. A gap within two standard errors shows nothing.
    """
    gaps = {(one, other): gains[one] - gains[other] for other in rivals for one in winners if one != other}
    sizes = {pair: gap.mean() / max(standard_error(gap), 1e-300) for pair, gap in gaps.items()}
    one, other = weakest = min(sizes, key=sizes.__getitem__)
    gap, size = gaps[weakest], sizes[weakest]
    side = "ahead of" if size > 0 else "behind"
    evidence = f"{one} is {side} {other} by {abs(gap.mean()):{figure}} ± {standard_error(gap):{figure}}."
    return HOLDS if size > 2 else FAILS if size < -2 else UNCLEAR, evidence


def panels(title: str, names: Iterable[str]) -> tuple[Figure, list[Any]]:
    """A figure with a row of axes, one for each name."""
    from matplotlib.figure import Figure

    names = list(names)
    figure = Figure(figsize=(5.2 * len(names), 4.6), layout="constrained")
    figure.suptitle(title, x=0.005, ha="left", parse_math=False)
    row = [style.axes(ax) for ax in figure.subplots(1, len(names), squeeze=False)[0]]
    for ax, name in zip(row, names, strict=True):
        ax.set_title(name, loc="left", fontsize=style.FONT_SIZE + 1)
    return figure, row
