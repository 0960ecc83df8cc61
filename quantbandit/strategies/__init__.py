"""Policies over arms and rewards, one to a file. They know nothing of stocks."""

from quantbandit.strategies.base import Strategy
from quantbandit.strategies.catalog import (
    BENCHMARK,
    DEFAULT,
    StrategyError,
    StrategyLike,
    built_in,
    make_strategies,
    make_strategy,
)

__all__ = [
    "BENCHMARK",
    "DEFAULT",
    "Strategy",
    "StrategyError",
    "StrategyLike",
    "built_in",
    "make_strategies",
    "make_strategy",
]
