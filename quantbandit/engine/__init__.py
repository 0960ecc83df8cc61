"""The loop, the exchange's rules and the ledger. Runs come back as plain arrays."""

from quantbandit.engine.backtest import Session, pick_seeds, run_backtest
from quantbandit.engine.board import Board
from quantbandit.engine.replay import run_replay
from quantbandit.engine.rules import Rules, Settings
from quantbandit.engine.run import Run, Track, settle
from quantbandit.engine.simulation import Law, SimulationRun, run_simulation

__all__ = [
    "Board",
    "Law",
    "Rules",
    "Run",
    "Session",
    "Settings",
    "SimulationRun",
    "Track",
    "pick_seeds",
    "run_backtest",
    "run_replay",
    "run_simulation",
    "settle",
]
