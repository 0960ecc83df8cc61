"""Sweeps: a grid of backtests, and what its winner is worth."""

from quantbandit.experiments.sweeps.running import sweep
from quantbandit.experiments.sweeps.selection import Sweep

__all__ = ["Sweep", "sweep"]
