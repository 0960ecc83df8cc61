"""`Strategy`, the base of our policies and of users' own."""

from __future__ import annotations

import inspect
import re
from pathlib import PurePath
from typing import Any, ClassVar, Self

import numpy as np

from quantbandit.strategies.selection import as_scores, select


class Strategy:
    """A policy that scores arms and learns from rewards. Only `score` has to be written.

    The engine masks the arms that are unavailable, breaks ties at random and takes the best. In a
    backtest, a strategy in plain Python also has `self.past`, the market up to the day before.
    """

    name: ClassVar[str]
    past: Any
    days_per_round: int = 1  # set by the engine before `start`, when it decides only every few days
    _given: dict[str, Any]

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        strategy = super().__new__(cls)
        positional = list(inspect.signature(cls.__init__).parameters)[1:] if args else []
        vars(strategy)["_given"] = dict(zip(positional, args, strict=False)) | kwargs
        return strategy

    def start(self, warmup: np.ndarray) -> None:
        """Forget everything and get ready for as many arms as `warmup` has columns.

        `warmup` is days x arms, possibly with no rows: earlier rewards less each arm's median, NaN
        where there was none. It tells scale and shape, never the mean. It also has columns for arms
        that come later, so only the `n` of `score` says how many arms there are.
        """

    def score(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """A score for each of the first `n` arms: higher is better, and NaN is never picked."""
        raise NotImplementedError(f"{type(self).__name__} has no score(n, rng) method")

    def update(self, arm: int, reward: float) -> None:
        """Learn that `arm`, which need not be the one picked, paid `reward`."""

    def belief(self, arm: int) -> tuple[float, float, float]:
        """The estimate of an arm's mean reward with its 90% interval; NaN for what the strategy lacks."""
        return np.nan, np.nan, np.nan

    def choose(self, n: int, rng: np.random.Generator, available: np.ndarray | None = None) -> int | None:
        """Decide one round by hand, as the engine would: the best available arm, or None for cash."""
        mask = np.ones(n, bool) if available is None else np.array(available, bool)
        if mask.shape != (n,):
            raise ValueError(f"`available` must have {n} entries")
        pick = np.empty(1, np.int32)
        select(as_scores(self.score(n, rng), n), mask, rng.random(), pick)
        return int(pick[0]) if pick[0] >= 0 else None

    @property
    def label(self) -> str:
        """The name in results, with the parameters that were given: `epsilon-greedy:epsilon=0.01`."""
        return label(self.name, self._given)

    def __repr__(self) -> str:
        return f"<Strategy {self.label}>"


def label(name: str, parameters: dict[str, Any]) -> str:
    """`name`, followed by those parameters that are short enough to print."""
    given = [
        f"{key}={getattr(value, '__name__', value)}" for key, value in parameters.items() if _is_simple(value)
    ]
    return f"{name}:{','.join(given)}" if given else name


def _is_simple(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return len(value) <= 5 and all(map(_is_simple, value))
    return isinstance(value, str | int | float | np.number | PurePath | None) or hasattr(
        value, "__qualname__"
    )
