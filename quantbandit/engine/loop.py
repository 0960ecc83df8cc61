"""The one loop: compiled for our strategies, plain Python for users'.

A world is a stock market (`Desk`) or a row of synthetic arms (`Casino`). It has four methods:
`begin()` starts a round and gives the number of arms to score, 0 for no decision or `STOP`;
`choose(scores, draw)` picks; `step()` plays the round and gives the number of rewards to tell;
`told(index)` gives one of those with its arm.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from quantbandit._jit import bound, is_compiled, mirror
from quantbandit.strategies import Strategy
from quantbandit.strategies.selection import as_scores

STOP = -1


def play(strategy: Any, world: Any, rng: np.random.Generator) -> None:
    """Play rounds until the world stops."""
    while True:
        arms = world.begin()
        if arms == STOP:
            return
        if arms:
            world.choose(strategy.score(arms, rng), rng.random())
        for index in range(world.step()):
            arm, reward = world.told(index)
            strategy.update(arm, reward)


def stream(seed: int, *key: int) -> np.random.Generator:
    """The random stream of one run, which depends on nothing but its own numbers."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def runs_compiled(strategy: Strategy) -> bool:
    """Whether this is one of ours as it stands: not a user's subclass, and with no method replaced."""
    return is_compiled(type(strategy)) and not any(map(callable, vars(strategy).values()))


def started(strategy: Strategy, warmup: np.ndarray, **attributes: Any) -> Strategy:
    """A fresh copy of `strategy` that has seen the warm-up; the user's own object never changes."""
    fresh = deepcopy(strategy)
    vars(fresh).update(attributes)
    fresh.start(warmup.copy())
    return fresh


def compiled_player(strategy: Strategy, world: Any, rng: np.random.Generator) -> Callable[[], None]:
    """A call that plays a copy of the started `strategy` in `world`, and goes on from there when repeated."""
    twin = mirror(world)
    run = bound(mirror(strategy, copy=True), play, twin, rng)
    return lambda: run(twin, rng)


class Host:
    """A compiled world as a strategy in plain Python meets it, which checks the scores that it is given."""

    def __init__(self, world: Any) -> None:
        twin, methods = mirror(world), type(world)
        self.arms = 0
        self.step = bound(twin, methods.step)
        self.told = bound(twin, methods.told, 0)
        self._begin = bound(twin, methods.begin)
        self._choose = bound(twin, methods.choose, np.zeros(1), 0.0)

    def begin(self) -> int:
        self.arms = self._begin()
        return self.arms

    def choose(self, scores: Any, draw: float) -> None:
        self._choose(self.checked(scores), draw)

    def checked(self, scores: Any) -> np.ndarray:
        """The scores as a new array of one float for each arm."""
        return as_scores(scores, self.arms)
