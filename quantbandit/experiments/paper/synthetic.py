"""Section 4.1: 100 arms with skewed stable rewards."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pandas as pd

from quantbandit._checks import whole
from quantbandit._progress import listening
from quantbandit.api import simulate
from quantbandit.engine.threads import each_seed
from quantbandit.experiments.paper.curves import (
    LEGEND,
    Curves,
    curves_of,
    regret_figure,
    regret_tables,
    savings,
)
from quantbandit.experiments.paper.reproduction import (
    FAILS,
    HOLDS,
    PAPERS,
    Claim,
    Reproduction,
    beats,
    lineup,
)
from quantbandit.experiments.paper.theory import regret_bound
from quantbandit.stable import Stable
from quantbandit.strategies import Strategy, StrategyLike

ARMS, ALPHA, SCALE, SKEW = 100, 1.3, 500.0, 0.9
Means = Callable[[np.random.Generator], np.ndarray]


def stated_means(rng: np.random.Generator) -> np.ndarray:
    """Stable draws, shifted and scaled to the best mean, 0.994, and the average, 0.195, in the text."""
    draws = Stable(ALPHA).rvs(ARMS, rng)
    return 0.195 + (0.994 - 0.195) * (draws - draws.mean()) / (draws.max() - draws.mean())


def distinct_means(rng: np.random.Generator) -> np.ndarray:
    """Means that rewards of scale 500 can tell apart."""
    return rng.uniform(0, 2000, ARMS)


_SETTINGS = {"Means as stated": stated_means, "Means from U(0, 2000)": distinct_means}


def reproduce_synthetic(
    *,
    runs: int = 100,
    rounds: int = 10_000,
    seed: int = 0,
    more: Iterable[StrategyLike] = (),
    workers: int | None = None,
) -> Reproduction:
    """Figure 1 and the bound (20). Each run draws new means and skews. `more` adds strategies."""
    runs, seed = whole("runs", runs, 2), whole("seed", seed, 0)
    strategies = list(lineup(["random"], more).values())
    settings, claims = {}, []
    for setting, means in _SETTINGS.items():
        played = each_seed(setting, partial(_run, means, strategies, rounds, seed), range(runs), workers)
        curves = {name: pd.concat([one[name] for one, _ in played], axis=1) for name in played[0][0]}
        settings[setting] = curves
        verdict = beats(savings(curves), ["asymmetric-ts"], PAPERS, ",.0f")
        claims.append(Claim(setting, "asymmetric-ts has the least regret of the four.", *verdict))
        claims += _bound_claims(setting, curves, rounds, max(spread for _, spread in played))
    title = f"Simulated: {ARMS} stable arms, α {ALPHA}, scale {SCALE:g}, {rounds:,} rounds, {runs:,} runs"
    figure = regret_figure(f"Figure 1. {title}", settings)
    notes = [LEGEND, f"The paper gives no horizon and no skew. Here each arm's β is from U(-{SKEW}, {SKEW})."]
    return Reproduction(title, *regret_tables(settings), claims, {"figure-1": figure}, notes)


def _run(draw: Means, strategies: list[Strategy], rounds: int, seed: int, run: int) -> tuple[Curves, float]:
    """One run's curves, and the range of its means."""
    rng = np.random.default_rng([seed, run])
    means, skews = draw(rng), rng.uniform(-SKEW, SKEW, ARMS)
    laws = [Stable.from_s1(ALPHA, skew, SCALE, mean) for mean, skew in zip(means, skews, strict=True)]
    with listening(None):
        simulation = simulate(
            laws, strategies, rounds=rounds, seeds=1, seed=int(rng.integers(2**31)), workers=1
        )
    return curves_of(simulation), float(np.ptp(means))


def _bound_claims(setting: str, curves: Curves, rounds: int, spread: float) -> list[Claim]:
    # A shift changes no regret, so means that span `spread` lie within half of it.
    bound = regret_bound(Stable(ALPHA, SKEW, SCALE), ARMS, rounds, spread / 2)
    regret, worst = curves["asymmetric-ts"].iloc[-1].mean(), spread * rounds
    return [
        Claim(
            setting,
            "Its regret is within the bound (20).",
            HOLDS if regret <= bound else FAILS,
            f"Its regret is {regret:.2g} and the bound, at its best ε and δ, is {bound:.2g}.",
        ),
        Claim(
            setting,
            "The bound is below the worst possible regret.",
            HOLDS if bound < worst else FAILS,
            f"Pulling the worst arm in every round costs at most {worst:.2g}.",
        ),
    ]
