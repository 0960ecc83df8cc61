"""Bandit rounds, replays and reports beside their peers, on one thread."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.environments import run_peer
from quantbandit.data import simulate_market

Row = tuple[str, float, str, float, float]  # work, our seconds, peer, its seconds, target ratio

_BANDITS = {"SMPyBandits": ["SMPyBandits==0.9.7", "scipy<1.14", "numpy<2"], "river": ["river"]}


def bandits() -> Iterator[Row]:
    ours = run_peer("bandits.py", [], "quantbandit")
    theirs = {peer: run_peer("bandits.py", needs, peer.lower()) for peer, needs in _BANDITS.items()}
    for name in ("epsilon-greedy", "ucb1"):
        peer = min(theirs, key=lambda each: theirs[each][name])
        yield f"A round of `{name}`, 100 arms", ours[name], peer, theirs[peer][name], 20
    gaussian = theirs["SMPyBandits"]["gaussian-ts"]
    for name, target in {"gaussian-ts": 40, "asymmetric-ts": 15, "adaptive": 2}.items():
        yield f"A round of `{name}`, 100 arms", ours[name], "SMPyBandits' Gaussian TS", gaussian, target


def replays() -> Iterator[Row]:
    close = simulate_market(2027, 100, 1_000).close.ffill().bfill()
    with TemporaryDirectory() as folder:
        path = Path(folder, "input.npz")
        np.savez(path, close=close, picks=np.random.default_rng(2027).integers(100, size=(1_000, 100)))
        ours = run_peer("backtesters.py", [], "quantbandit", path)
        vectorbt = run_peer("backtesters.py", ["vectorbt"], "vectorbt", path)
        universal = run_peer("backtesters.py", ["universal-portfolios"], "universal", path)
    yield "Replay of 100 sequences of 1,000 days", ours["100"], "vectorbt", vectorbt["100"], 100
    yield "The same", ours["100"], "universal-portfolios", universal["100"], 2
    yield "Replay of one sequence", ours["1"], "universal-portfolios", universal["1"], 2


def reports() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        ours = run_peer("reports.py", [], "quantbandit", folder)
        theirs = run_peer("reports.py", ["quantstats", "ipython"], "quantstats", folder)
    yield "HTML report of one path", ours, "quantstats", theirs, 2
