"""Time everything, beside its peers, and print the tables of docs/performance.md.

    QUANTBANDIT_TEST_DATA=FOLDER python -m benchmarks.speed [commands] [calls] [sweeps] [peers]

FOLDER holds the real prices that the tests use. Run it on an idle Linux machine. The exit status is 1 if
a target is missed.
"""

import os
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import features

Rows = Iterator[list[str]]
MISSED = " **missed**"


def peers(folder: Path, data: Path) -> Rows:
    # Loaded late and run last: a child's peak memory starts from that of this process.
    from benchmarks import peer_speed, stable_speed

    yield ["Work", "Ours", "Peer", "Its time", "Ratio", "Target"]
    rows = chain(peer_speed.bandits(), peer_speed.replays(), stable_speed.measure(), peer_speed.reports())
    for work, ours, peer, theirs, target in rows:
        goal = f"{target}{MISSED * (theirs / ours < target)}"
        yield [work, _time(ours), peer, _time(theirs), f"{theirs / ours:,.1f}", goal]


def commands(folder: Path, data: Path) -> Rows:
    yield ["Whole process", "Time", "Peak memory", "Target"]
    for name, usage, seconds, gigabytes in features.commands(folder, data):
        missed = usage.seconds > (seconds or usage.seconds) or usage.gigabytes > (
            gigabytes or usage.gigabytes
        )
        goal = ", ".join([f"{seconds} s"] * bool(seconds) + [f"{gigabytes} GB"] * bool(gigabytes))
        yield [name, _time(usage.seconds), f"{usage.gigabytes:.2f} GB", goal + MISSED * missed]


def calls(folder: Path, data: Path) -> Rows:
    yield ["Call", "First", "Later", "Peak memory"]
    for name, first, later, gigabytes in features.calls(folder, data):
        yield [name, _time(first), _time(later), f"{gigabytes:.2f} GB"]


def sweeps(folder: Path, data: Path) -> Rows:
    yield ["Cells", "Workers", "Time", "Peak memory", "Speed-up"]
    alone = {}
    for cells, workers, usage in features.sweeps(folder, data):
        gain = alone.setdefault(cells, usage.seconds) / usage.seconds
        words = "" if gain == 1 else f"{gain:.2f}{MISSED * (gain < 1.7)}"
        yield [str(cells), str(workers), _time(usage.seconds), f"{usage.gigabytes:.2f} GB", words]


def _time(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def main(names: list[str]) -> int:
    tables = {table.__name__: table for table in (commands, calls, sweeps, peers)}
    if "QUANTBANDIT_TEST_DATA" not in os.environ or not set(names) <= set(tables):
        sys.exit(__doc__)
    data, missed = Path(os.environ["QUANTBANDIT_TEST_DATA"]).resolve(), False
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        features.command("data import {data}/sz100.csv.gz {data}/sz-large100.csv.gz", folder, data)
        for name in names or tables:
            for number, row in enumerate(tables[name](folder, data)):
                print(f"| {' | '.join(row)} |" + ("" if number else f"\n{'|---' * len(row)}|"), flush=True)
                missed |= MISSED in row[-1]
            print()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
