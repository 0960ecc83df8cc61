"""The stable law beside its peers, on one thread: python -m benchmarks.stable_speed"""

from __future__ import annotations

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.environments import run_peer
from benchmarks.peers.stable import ALPHA, BETA
from quantbandit.stable import Stable

PEERS = {
    "scipy": ["scipy"],
    "levy-stable": ["levy-stable==2.0.0"],
    "levy-stable-jax": ["levy-stable-jax==0.2.1", "numpy<2"],
}
WORK = {  # what is timed, how many times as fast it must be, and than which peer if not the fastest
    "logpdf": ("Log-density of a million points, new law", 3, None),
    "again": ("Log-density of 1,000 points, same law", 2, None),
    "thousand": ("Log-density of 1,000 points, new law", 2, None),
    "first": ("Log-density of 10 points, new law", 1, "scipy"),
    "cdf": ("CDF of a million points, new law", 2, None),
    "rvs": ("A million draws", 2, None),
    "few": ("64 draws", 2, None),
    "fit": ("Fit of 1,000 points", 6, None),
}


def measure() -> list[tuple[str, float, str, float, float]]:
    """Rows of (work, our seconds, peer, its seconds, target ratio). Fits are averaged over ten laws."""
    rng = np.random.default_rng(0)
    laws = [Stable(alpha, rng.uniform(-0.8, 0.8)) for alpha in np.linspace(1.1, 1.9, 10)]
    with TemporaryDirectory() as folder:
        path = Path(folder) / "samples.npz"
        np.savez(
            path, points=Stable(ALPHA, BETA).rvs(10**6, rng), samples=[law.rvs(1000, rng) for law in laws]
        )
        ours = run_peer("stable.py", [], "quantbandit", path)
        theirs = {
            peer: run_peer("stable.py", needs, peer.replace("-", "_"), path) for peer, needs in PEERS.items()
        }
    rows = []
    for key, (work, target, named) in WORK.items():
        peer = named or min(theirs, key=lambda name: theirs[name].get(key, np.inf))
        rows.append((work, ours[key], peer, theirs[peer][key], target))
    return rows


def main() -> int:
    rows = measure()
    for work, ours, peer, theirs, target in rows:
        print(
            f"{work:42}{ours * 1e3:9.3f} ms  {peer:16}{theirs * 1e3:9.3f} ms",
            f"{theirs / ours:6.1f}x, target {target}x",
        )
    return int(any(theirs / ours < target for _, ours, _, theirs, target in rows))


if __name__ == "__main__":
    sys.exit(main())
