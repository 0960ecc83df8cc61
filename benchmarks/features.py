"""Every feature through the command and the API, small and large, cold and warm, each in a fresh process."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
WINDOW = "--start 2016-07-01 --end 2020-07-17"

# What to run, and its limits in seconds and in GB where it has them.
_COMMANDS: dict[str, tuple[float | None, float | None]] = {
    "--help": (0.3, None),
    "backtest": (5, None),
    "backtest --universe sz100": (5, None),
    "backtest --universe sz100 --rules paper": (5, None),
    "backtest --universe sz100 --seeds 1000": (20, 1),
    f"backtest --prices {{data}}/sz1000.csv.gz {WINDOW}": (20, 1),
    "backtest --universe sz100 --strategy {root}/strategies/momentum.py": (5, None),
    "backtest --universe sz100 --hold 10": (None, None),
    "backtest --universe sz100 --feedback full": (None, None),
    "backtest --universe sz100 --report report.html": (8, None),
    "backtest --universe sz100 --out run --overwrite": (None, None),
    "report run": (None, None),
    "fit --universe sz100": (3, None),
    "fit --prices {data}/sz1000.csv.gz": (None, None),
    "data import {data}/sz100.csv.gz": (None, None),
    "data status": (None, None),
    "pick --universe sz100 --as-of 2020-07-17": (None, None),
    "sweep {root}/backtests/momentum-sweep.toml --cells {fresh}": (None, None),
}
_SMALL, _LARGE = 'm = qb.load("sz-large100")', 'm = qb.read_prices("{data}/sz1000.csv.gz")'
_RESULT = f"{_SMALL}; r = qb.backtest(m)"
_LAWS = "laws = [qb.Stable(1.6, 0.4, 1, arm / {0}) for arm in range({0})]"
# What to time, its set-up and its statement.
_CALLS = {
    "`load`, 100 cached stocks": ("", 'qb.load("sz100")'),
    "`read_prices`, 60 rows": ("", 'qb.read_prices("{data}/vendor-files/baostock_qfq.csv")'),
    "`read_prices`, 1.1 million rows, after imports": ("qb.read_prices", _LARGE),
    "`pandas.read_csv` of the same": ("import pandas", 'pandas.read_csv("{data}/sz1000.csv.gz")'),
    "`backtest`, 100 stocks": (_SMALL, "qb.backtest(m).summary()"),
    "`backtest`, 1,000 stocks": (_LARGE, "qb.backtest(m).summary()"),
    "`verdict`": (_RESULT, "qb.Result(r.run).verdict()"),
    "`significance`": (_RESULT, "qb.Result(r.run).significance()"),
    "`report`": (_RESULT, 'qb.Result(r.run).report("api.html")'),
    "`save` and `load_result`": (_RESULT, 'qb.load_result(r.save("api", overwrite=True))'),
    "`fit_returns`, 100 stocks": (_SMALL, "qb.fit_returns(m)"),
    "`simulate`, 10 arms, 10 seeds": (_LAWS.format(10), "qb.simulate(laws, seeds=10).summary()"),
    "`simulate`, 1,000 arms, 10 seeds": (_LAWS.format(1000), "qb.simulate(laws, seeds=10).summary()"),
    "`pick`": (_SMALL, 'qb.pick(m, as_of="2020-07-17")'),
}
_TIMER = (
    "import timeit, quantbandit as qb\n{}\nprint(*timeit.repeat({!r}, number=1, repeat=3, globals=globals()))"
)


class Usage(NamedTuple):
    seconds: float
    gigabytes: float  # the peak of the largest process
    output: str


def run(words: list[str], folder: Path, **variables: str) -> Usage:
    """Run Python with the cache and all output in `folder`, and with bytecode kept, as users have it."""
    environment = os.environ | {"QUANTBANDIT_DATA": str(folder / "cache")} | variables
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with (folder / "out").open("w+") as out, (folder / "err").open("w+") as err:
        began = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *words], cwd=folder, env=environment, stdout=out, stderr=err
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
    if status:
        raise RuntimeError(f"{words} failed:\n{(folder / 'err').read_text()}")
    return Usage(seconds, usage.ru_maxrss * 1024 / 1e9, (folder / "out").read_text())


def command(text: str, folder: Path, data: Path, **variables: str) -> Usage:
    """Run `quantbandit`, never letting it download."""
    places = {"data": data, "root": ROOT, "fresh": folder / str(time.time_ns())}
    words = [word.format(**places) for word in text.split()]
    return run(["-m", "quantbandit", *words, *["--offline"] * ("--universe" in words)], folder, **variables)


def commands(folder: Path, data: Path) -> Iterator[tuple[str, Usage, float | None, float | None]]:
    """Each command with its median of three warm runs and its limits, then the slow ones, run once."""
    yield (
        "`import quantbandit`",
        sorted(run(["-c", "import quantbandit"], folder) for _ in range(3))[1],
        0.3,
        None,
    )
    for text, limits in _COMMANDS.items():
        runs = [command(text, folder, data) for _ in range(4)]
        yield _shown(text), sorted(runs[1:])[1], *limits
    for text, limit in {"backtest --universe sz100": 30, "fit --universe sz100": 30}.items():
        empty = str(folder / f"compiled-{time.time_ns()}")
        yield (
            f"{_shown(text)}, nothing compiled",
            command(text, folder, data, NUMBA_CACHE_DIR=empty),
            limit,
            None,
        )
    everything = "reproduce all --offline --ratings {data}/movielens-100k-counts.csv --out {fresh}"
    yield "`reproduce all`", command(everything, folder, data), 300, None


def calls(folder: Path, data: Path) -> Iterator[tuple[str, float, float, float]]:
    """Each call's first and best time in a process, and that process's peak in GB, as medians of three."""
    for name, (setup, statement) in _CALLS.items():
        code = _TIMER.format(setup, statement).replace("{data}", str(data))
        rows = []
        for _ in range(3):
            usage = run(["-c", code], folder)
            first, *later = map(float, usage.output.split())
            rows.append((first, min(later), usage.gigabytes))
        first, best, gigabytes = map(median, zip(*rows, strict=True))
        yield name, first, best, gigabytes


def sweeps(folder: Path, data: Path) -> Iterator[tuple[int, int, Usage]]:
    """Cells, workers and usage: a long sweep on one and on two workers, and a tenth of it."""
    for days, workers in ((70, 1), (70, 2), (7, 2)):
        lives = ",".join(str(20 * (day + 1)) for day in range(days))
        text = f"sweep --universe sz100 --strategy asymmetric-ts --workers {workers} --cells {{fresh}}"
        text += f" --grid half_life={lives} --grid rebalance=1,2,3,5"
        yield 4 * days, workers, command(text, folder, data)


def _shown(text: str) -> str:
    for noise in ("{data}/", "{root}/", " --cells {fresh}", f" {WINDOW}", " --overwrite"):
        text = text.replace(noise, "")
    return f"`{text}`"
