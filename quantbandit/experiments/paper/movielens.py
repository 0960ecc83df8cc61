"""Section 4.3: films as arms, and ratings as rewards."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from quantbandit._checks import whole
from quantbandit.api import simulate
from quantbandit.errors import QuantbanditError
from quantbandit.experiments.paper.curves import (
    LEGEND,
    Curves,
    curves_of,
    regret_figure,
    regret_tables,
    savings,
)
from quantbandit.experiments.paper.ratings import STARS, load_ratings
from quantbandit.experiments.paper.reproduction import (
    FAILS,
    HOLDS,
    PAPERS,
    UNCLEAR,
    Claim,
    Reproduction,
    beats,
    lineup,
    panels,
)
from quantbandit.report.fits import plot_histogram
from quantbandit.strategies import StrategyLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_POPULAR = 100
_MOST_DRAWN = 100_000


class Film:
    """An arm that pays one of a film's ratings at random; `counts` says how many gave 1 to 5 stars."""

    def __init__(self, counts: np.ndarray) -> None:
        self.counts, self.running = counts, counts.cumsum()

    def mean(self) -> float:
        return float(self.counts @ STARS / self.running[-1])

    def rvs(self, size: int, random_state: np.random.Generator) -> np.ndarray:
        return self.running.searchsorted(random_state.random(size) * self.running[-1], "right") + 1.0


def reproduce_movielens(
    ratings: pd.DataFrame | None = None,
    *,
    runs: int = 20,
    rounds: int = 10_000,
    seed: int = 0,
    more: Iterable[StrategyLike] = (),
    workers: int | None = None,
) -> Reproduction:
    """Figures 4 and 5 on `ratings` from `load_ratings`, by default MovieLens 100K. `more` adds strategies.

    The best films are those with a rating or two, all of 5 stars, so the 100 most rated also run alone.
    """
    runs, strategies = whole("runs", runs, 2), list(lineup(["random"], more).values())
    if not isinstance(ratings := load_ratings() if ratings is None else ratings, pd.DataFrame):
        raise QuantbanditError(f"Give ratings as load_ratings returns them, not as {type(ratings).__name__}.")
    counts = ratings.to_numpy()
    groups = {f"All {len(counts):,} films": counts}
    if len(counts) > _POPULAR:
        popular = np.argsort(-counts.sum(axis=1), kind="stable")[:_POPULAR]
        groups[f"The {_POPULAR} most rated films"] = counts[popular]
    settings = {}
    for setting, films in groups.items():
        laws = list(map(Film, films))
        settings[setting] = curves_of(
            simulate(laws, strategies, rounds=rounds, seeds=runs, seed=seed, workers=workers)
        )
    about = f"{counts.sum():,} ratings of {len(counts):,} films"
    title = f"{about}, {rounds:,} rounds, {runs:,} runs"
    figures = {"figure-4": _fits(about, counts), "figure-5": regret_figure(f"Figure 5. {title}", settings)}
    claims = [claim for setting, curves in settings.items() for claim in _claims(setting, curves)]
    notes = [LEGEND, "A pull is one of the film's ratings at random. All runs share one warm-up."]
    return Reproduction(title, *regret_tables(settings), claims, figures, notes)


def _fits(about: str, counts: np.ndarray) -> Figure:
    """Whole stars have no density and their likelihood no maximum, so each is spread over its width."""
    totals = counts.sum(axis=0)
    levels = np.linspace(0, totals.sum(), min(max(totals.sum(), 100), _MOST_DRAWN) + 2)[1:-1]
    spread = np.interp(levels, np.append(0, totals.cumsum()), np.arange(6) + 0.5)
    figure, (stars, means) = panels(f"Figure 4. {about}", ["", ""])
    plot_histogram(spread, stars, title="Ratings, each spread over its star", xlabel="Stars")
    try:
        plot_histogram(counts @ STARS / counts.sum(axis=1), means, title="Films", xlabel="Mean rating")
    except QuantbanditError:  # too few films, or too alike, for a fit
        means.remove()
    return figure


def _claims(setting: str, curves: Curves) -> list[Claim]:
    gains, others, samplers = savings(curves), PAPERS[:2], PAPERS[2:]
    verdict, evidence = beats(gains, samplers[1:], samplers, ",.0f")
    return [
        Claim(
            setting,
            "Both Thompson samplers have less regret than epsilon-greedy and bootstrapped-ucb.",
            *beats(gains, samplers, others, ",.0f"),
        ),
        Claim(
            setting,
            "The two samplers do not differ significantly.",
            HOLDS if verdict == UNCLEAR else FAILS,
            evidence,
        ),
    ]
