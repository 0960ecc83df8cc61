"""Where a run is made changes nothing, and neither does killing part of it."""

import importlib
import os
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

import quantbandit as qb
from quantbandit.engine.workers import run_jobs
from quantbandit.strategies import StrategyError
from tests.engine.markets import EXAMPLES, small

distributed = pytest.importorskip("distributed")

SUICIDAL = """
import os, numpy as np, quantbandit as qb

class Fragile(qb.Strategy):
    def __init__(self, days=5):
        self.days = days

    def start(self, warmup):
        marker = os.environ.get("KILL_ONCE", "")
        if self.days == 3 and os.path.exists(marker):
            os.remove(marker)
            os.kill(os.getpid(), 9)

    def score(self, n, rng):
        return np.nansum(self.past.returns[-self.days :], axis=0) + 0.01 * rng.random(n)
"""


@pytest.fixture(scope="module")
def marker(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KILL_ONCE", str(file := tmp_path_factory.mktemp("kill") / "marker"))
        yield file


@pytest.fixture(scope="module")
def cluster(marker):
    """A real scheduler with two worker processes, on loopback."""
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**options, silence_logs=50) as started:
        yield started


@pytest.fixture
def fragile(tmp_path, monkeypatch):
    """A strategy from a module that workers cannot import."""
    (tmp_path / "only_here.py").write_text(SUICIDAL)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("only_here").Fragile
    del sys.modules["only_here"]


def test_backtests_are_identical_everywhere(cluster, fragile):
    def returns(**where):
        result = qb.backtest(
            small(), ["epsilon-greedy", EXAMPLES / "greedy.py", fragile], seeds=13, hold=2, **where
        )
        return pd.concat({name: result.returns(name) for name in result.strategies})

    alone = returns(workers=1)
    with distributed.Client(cluster, set_as_default=False) as client:
        for where in ({"workers": 2}, {"scheduler": cluster.scheduler_address}, {"scheduler": client}):
            pd.testing.assert_frame_equal(returns(**where), alone, check_exact=True)


@pytest.mark.parametrize("where", ["processes", "dask"])
def test_killing_a_worker_in_mid_sweep_changes_nothing(cluster, marker, fragile, tmp_path, where):
    def table(folder, **where):
        return qb.sweep(
            small(), fragile, {"days": range(1, 8)}, seeds=2, cells=tmp_path / folder, **where
        ).table()

    alone = table("alone", workers=1)
    marker.touch()
    away = table(
        "away", **({"workers": 2} if where == "processes" else {"scheduler": cluster.scheduler_address})
    )
    assert not marker.exists()
    pd.testing.assert_frame_equal(away, alone, check_exact=True)


def test_a_killed_sweep_resumes_and_leaves_no_worker_behind(cli, tmp_path):
    words = ["sweep", "--strategy", EXAMPLES / "momentum.py", "--grid", "days=1,2,3,4,5,6,7,8,9,10,11,12"]
    words += ["--seeds", "8", "--format", "csv"]
    command = [sys.executable, "-m", "quantbandit", *words, "--workers", "2", "--cells", tmp_path / "cells"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(tmp_path.glob("cells/*.cell.npz")):
            time.sleep(0.01)
        workers = psutil.Process(process.pid).children()
        process.kill()
    resumed = cli(*words, "--workers", 1, "--cells", tmp_path / "cells")
    assert "of 12 cells are already finished" in resumed.err and "12 of 12" not in resumed.err
    assert resumed.out == cli(*words, "--workers", 1, "--cells", tmp_path / "fresh").out
    _, alive = psutil.wait_procs(workers, timeout=3)
    assert workers and all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)


def test_the_shared_work_is_unpacked_once_a_worker(cluster):
    class Work:
        def __setstate__(self, state):
            self.copy = os.urandom(8)

        def __call__(self, job):
            return os.getpid(), self.copy

    work = Work()
    work.copy = None
    for where in ({"workers": 2}, {"scheduler": cluster.scheduler_address}):
        results = dict(run_jobs(work, range(30), **where))
        assert sorted(results) == list(range(30))
        assert len(set(results.values())) == len({pid for pid, _ in results.values()})


def test_a_fault_on_a_worker_keeps_its_name_and_day(cluster, fragile):
    with pytest.raises(StrategyError, match=r"'fragile:days=x' failed on 20\d\d-(?s:.*)TypeError"):
        qb.backtest(small(), fragile(days="x"), seeds=2, scheduler=cluster.scheduler_address)


def test_workers_that_always_die_end_in_a_message():
    with pytest.raises(qb.QuantbanditError, match="Workers keep dying"):
        list(run_jobs(os._exit, [1], workers=2))
