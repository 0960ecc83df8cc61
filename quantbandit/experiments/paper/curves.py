"""Regret over many simulated runs, as a table and as the paper's Figures 1 and 5."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from quantbandit.experiments.paper.reproduction import panels, standard_error
from quantbandit.report import style
from quantbandit.result import Simulation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Curves = dict[str, pd.DataFrame]  # by strategy: regret so far, some rounds x runs
LEGEND = "Regret is equation (1), as a mean over runs ± its standard error."
_POINTS = 200


def curves_of(simulation: Simulation) -> Curves:
    """Each strategy's regret at evenly spaced rounds, the last among them."""
    curves = {}
    for name, picks in simulation.run.picks.items():
        rounds = np.unique(np.linspace(1, picks.shape[1], _POINTS).astype(int))
        curves[name] = simulation.regret(name).iloc[rounds - 1].set_axis(rounds)
    return curves


def savings(curves: Curves) -> dict[str, np.ndarray]:
    """Each run's final regret, negated, so that more is better."""
    return {name: -curve.to_numpy()[-1] for name, curve in curves.items()}


def regret_tables(settings: Mapping[str, Curves]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Final regret by setting and strategy, in numbers and as text."""
    rows = {}
    for setting, curves in settings.items():
        for name, curve in curves.items():
            final = curve.iloc[-1]
            share = final.mean() / (curves["random"].iloc[-1].mean() or np.nan)
            rows[setting, name] = [final.mean(), standard_error(final), *final.quantile([0.05, 0.95]), share]
    columns = ["regret", "regret_se", "regret_p05", "regret_p95", "share_of_random"]
    index = pd.MultiIndex.from_tuples(rows, names=["setting", "strategy"])
    texts = [
        [f"{mean:,.0f}", f"± {error:,.0f}", f"{low:,.0f} to {high:,.0f}", f"{share:.1%}"]
        for mean, error, low, high, share in rows.values()
    ]
    header = ["Regret", "Error", "5% to 95% of runs", "Of random's"]
    return pd.DataFrame(list(rows.values()), index, columns), pd.DataFrame(texts, index, header)


def regret_figure(title: str, settings: Mapping[str, Curves]) -> Figure:
    """A panel for each setting: mean regret, with a band of two standard errors."""
    figure, row = panels(title, settings)
    for ax, curves in zip(row, settings.values(), strict=True):
        for name, colour in style.colours(curves).items():
            if name in curves:
                mean, margin = curves[name].mean(axis=1), 2 * curves[name].sem(axis=1)
                ax.fill_between(mean.index, mean - margin, mean + margin, color=colour, alpha=0.15, lw=0)
                ax.plot(mean, color=colour, label=name)
        learners = max(curve.iloc[-1].mean() for name, curve in curves.items() if name != "random")
        ax.set(xlabel="Round", ylabel="Regret", xlim=(0, None), ylim=(0, 1.2 * learners or 1))
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter("{x:,.0f}")
        style.legend(ax)
    return figure
