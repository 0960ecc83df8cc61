"""`load`: from a universe's name to its market."""

from __future__ import annotations

from quantbandit.data.demo import simulate_market
from quantbandit.data.market import Day, Market
from quantbandit.errors import unknown


def load(
    universe: str = "demo",
    start: Day | None = None,
    end: Day | None = None,
    *,
    source: str | None = None,
    offline: bool = False,
    allow_missing: bool = False,
) -> Market:
    """The market of a universe."""
    if universe != "demo":
        raise unknown("universe", universe, ["demo"])
    return simulate_market()
