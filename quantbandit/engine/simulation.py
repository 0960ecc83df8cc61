"""Strategies on synthetic arms, whose rewards are drawn in blocks outside the loop."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from quantbandit._checks import whole
from quantbandit.engine.board import without_medians
from quantbandit.engine.casino import BLOCK, Casino
from quantbandit.engine.loop import Host, compiled_player, play, runs_compiled, started, stream
from quantbandit.engine.rules import Settings
from quantbandit.engine.threads import check_memory, each_seed
from quantbandit.errors import QuantbanditError
from quantbandit.strategies import Strategy, StrategyError

_FIRST_BLOCK = 64
_REWARDS = 1  # a seed's second stream


class Law(Protocol):
    """What an arm pays, such as a `qb.Stable` or a frozen SciPy distribution."""

    def rvs(self, size: Any, random_state: Any) -> Any: ...

    def mean(self) -> Any: ...


@dataclass(frozen=True, eq=False)
class SimulationRun:
    """The arms that each strategy pulled, and what they were worth."""

    picks: dict[str, np.ndarray]  # seeds x rounds
    means: dict[int, np.ndarray]  # from each round on, every arm's mean
    settings: Settings


def run_simulation(
    phases: Mapping[int, Sequence[Law]],
    strategies: dict[str, Strategy],
    rounds: int,
    settings: Settings,
    threads: int | None = None,
) -> SimulationRun:
    """Play `rounds` rounds; `phases` gives the laws that hold from round 0 and from any later round."""
    rounds = whole("rounds", rounds)
    phases = {whole("The round of a change", since, 0): list(laws) for since, laws in phases.items()}
    phases = dict(sorted(phases.items()))
    arms = len(phases[0])
    if not arms or any(len(laws) != arms for laws in phases.values()):
        raise QuantbanditError("Give one law for each arm, and as many again at each change.")
    if max(phases) >= rounds:
        raise QuantbanditError(f"The change at round {max(phases)} is not within the {rounds} rounds.")
    needed = settings.seeds * rounds * (4 * len(strategies) + 30) + arms * (settings.warmup + BLOCK) * 24
    check_memory(needed, "seeds, rounds or arms")
    means = {since: np.array([_mean(*pair) for pair in enumerate(laws)]) for since, laws in phases.items()}

    rng, warmup = stream(settings.seed), np.empty((settings.warmup, arms))
    for arm, law in enumerate(phases[0] if settings.warmup else []):
        warmup[:, arm] = _draw(law, settings.warmup, rng)
    warmup = without_medians(warmup)
    if not np.isfinite(warmup).all():
        raise QuantbanditError("A law drew a reward that is not a finite number.")

    picks = {}
    for name, strategy in strategies.items():
        if fast := runs_compiled(strategy):
            strategy = started(strategy, warmup)
        one = partial(_play_seed, strategy, None if fast else warmup, phases, rounds, settings)
        picks[name] = np.stack(each_seed(name, one, range(settings.seeds), threads if fast else 1))
    return SimulationRun(picks, means, settings)


def _play_seed(
    strategy: Strategy,
    warmup: np.ndarray | None,
    phases: Mapping[int, Sequence[Law]],
    rounds: int,
    settings: Settings,
    seed: int,
) -> np.ndarray:
    """One seed's picks. A strategy in plain Python comes with its `warmup`; one of ours is started."""
    casino = Casino(len(phases[0]), rounds, settings.feedback == "full")
    rng, rewards = stream(settings.seed, seed), stream(settings.seed, seed, _REWARDS)
    if warmup is None:
        go_on = compiled_player(strategy, casino, rng)
    else:
        go_on = _plain_player(strategy, warmup, casino, rng)
    for laws, until in zip(phases.values(), [*list(phases)[1:], rounds], strict=True):
        sizes = [_FIRST_BLOCK] * len(laws)
        casino.clock[1] = until
        casino.left[:] = 0
        while casino.clock[0] < until:
            for arm in (casino.left == 0).nonzero()[0].tolist():
                size = casino.left[arm] = sizes[arm]
                casino.rewards[arm, :size] = _draw(laws[arm], size, rewards)
                sizes[arm] = min(4 * size, BLOCK)
            go_on()
    return casino.picks


def _plain_player(strategy: Strategy, warmup: np.ndarray, casino: Casino, rng: np.random.Generator) -> Any:
    host, fresh = Host(casino), None

    def go_on() -> None:
        nonlocal fresh
        try:
            fresh = fresh or started(strategy, warmup)
            play(fresh, host, rng)
        except QuantbanditError:
            raise
        except Exception as error:
            where = f"Strategy {strategy.label!r} failed near round {casino.clock[0]}"
            raise StrategyError.of(error, where) from error

    return go_on


def _draw(law: Law, size: int, rng: np.random.Generator) -> Any:
    return law.rvs(size=size, random_state=rng)


def _mean(arm: int, law: Law) -> float:
    if not (hasattr(law, "rvs") and hasattr(law, "mean")):
        raise QuantbanditError(
            f"Arm {arm}, {law!r}, is not a law: it needs rvs(size, random_state) and mean()."
        )
    if getattr(law, "parameterization", None) == "S0":
        raise QuantbanditError(f"Arm {arm}: SciPy's levy_stable has the wrong mean in S0. Use qb.Stable.")
    if not np.isfinite(mean := float(law.mean())):
        raise QuantbanditError(f"Arm {arm} has no finite mean, so regret is not defined.")
    return mean
