import itertools
import json
import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.stats import rankdata

import quantbandit as qb
from quantbandit.analysis.overfitting import overfitting_probability
from quantbandit.experiments.sweeps.cells import Plan
from tests.engine.markets import EXAMPLES, altered, small
from tests.engine.reference import assert_agrees

LONG = small(seed=1, stocks=10, days=480)
START = LONG.days[40]
MOMENTUM = EXAMPLES / "momentum.py"
GRID = {"days": [2, 10, 40], "epsilon": [0.02, 0.5], "rebalance": [1, 10]}


def swept(market=LONG, grid=GRID, **options):
    return qb.sweep(market, [MOMENTUM, "epsilon-greedy"], grid, start=START, seeds=3, **options)


@pytest.fixture
def ran(monkeypatch):
    """The cells that were run rather than reused."""
    numbers, run = [], Plan.__call__
    monkeypatch.setattr(Plan, "__call__", lambda plan, number: numbers.append(number) or run(plan, number))
    return numbers


def test_a_cell_is_the_backtest_that_it_names():
    table = swept().table().set_index("cell")
    assert len(table) == 10
    alone = qb.backtest(LONG, "epsilon-greedy:epsilon=0.5", start=START, seeds=3, rebalance=10)
    row, summary = table.loc["epsilon-greedy:epsilon=0.5 rebalance=10"], alone.summary().iloc[0]
    assert row[summary.index].tolist() == summary.tolist()
    excess = alone.returns().mean(axis=1) - alone.returns("equal-weight")[0]
    assert row["excess_sharpe"] == pytest.approx(excess.mean() / excess.std() * 243**0.5)
    assert (row["strategy"], row["epsilon"], row["universe"]) == ("epsilon-greedy", 0.5, "demo (simulated)")


def test_each_universe_and_window_has_its_own_winner_and_all_cells_count_as_trials():
    other = replace(small(5, 10, 480), about=replace(LONG.about, name="other"))
    windows = [(LONG.days[40], LONG.days[200]), (LONG.days[201], None)]
    options = {"windows": windows, "seeds": 1}
    result = qb.sweep([LONG, other], MOMENTUM, {"days": np.array([2, 10])}, prior_trials=50, **options)
    winners, table = result.winners(), result.table()
    assert winners["trials"].tolist() == [58] * 4
    assert (
        winners["excess_sharpe"].tolist() == table.groupby(table.index // 2)["excess_sharpe"].max().tolist()
    )
    modest = qb.sweep([LONG, other], MOMENTUM, {"days": [2, 10]}, **options).winners()
    assert (winners["deflated_sharpe"] < modest["deflated_sharpe"]).all()
    assert result.out_of_sample()["group"].tolist() == [1, 3]
    assert result.winner(2).summary()["annual_return"].iloc[0] == winners.at[2, "annual_return"]
    assert result.heatmap(ax=Figure().subplots()).images[0].get_array().shape == (4, 2)


@pytest.mark.parametrize("hold", [1, 3])
def test_walk_forward_chooses_on_the_past_and_trades_through_one_ledger(hold):
    days = [2, 10, 40]
    result = qb.sweep(LONG, MOMENTUM, {"days": days, "hold": [1, 3]}, start=START, seeds=2)
    runs = qb.backtest(LONG, [f"{MOMENTUM}:days={each}" for each in days], start=START, seeds=2, hold=hold)
    excess = pd.DataFrame({name: runs.returns(name).mean(axis=1) for name in runs.strategies})
    excess = excess.sub(runs.returns("equal-weight")[0], axis=0)
    chosen = {day: (excess[:day].mean() / excess[:day].std()).idxmax() for day in range(243, len(excess), 63)}
    assert result.choices(hold=hold).tolist() == [f"{name} hold={hold}" for name in chosen.values()]
    joined = result.walk_forward(hold=hold)
    expected = pd.concat(runs.picks(name)[day : day + 63] for day, name in chosen.items())
    pd.testing.assert_frame_equal(joined.picks(), expected)
    assert_agrees(joined)


def test_walk_forward_does_not_look_ahead():
    whole = swept().walk_forward().holdings()
    for last in whole.index[[0, 63, 100]]:
        pd.testing.assert_frame_equal(swept(LONG.until(last)).walk_forward().holdings(), whole.loc[:last])


def test_on_markets_with_no_edge_the_winner_is_not_skilled():
    for seed in range(8):
        result = qb.sweep(
            small(seed, 10, 300), MOMENTUM, {"days": [1, 3, 10, 30], "hold": [1, 3]}, seeds=1, rules="paper"
        )
        assert not result.winners()["skilled"].any()
        assert "no evidence of skill" in result.verdict()


def test_a_real_edge_survives_the_sweep():
    tomorrow = LONG.returns.shift(-1)

    class Informed(qb.Strategy):
        def __init__(self, noise=1.0):
            self.noise = noise

        def score(self, n, rng):
            return self.past.latest(tomorrow) + self.noise * rng.standard_normal(n)

    result = qb.sweep(LONG, Informed, {"noise": [0.05, 0.1, 0.2]}, start=START, seeds=5, rules="paper")
    assert result.winners().loc[0, ["cell", "skilled"]].tolist() == ["informed:noise=0.05", True]
    assert result.winners().at[0, "overfitting"] < 0.1
    assert result.out_of_sample().at[0, "skilled"]


def test_finished_cells_are_reused_and_damaged_ones_are_not(ran, tmp_path):
    first = swept(cells=tmp_path).table()
    files = sorted(tmp_path.iterdir())
    files[0].unlink()
    files[1].write_bytes(files[1].read_bytes()[:-700] + bytes(700))
    ran.clear()
    pd.testing.assert_frame_equal(swept(cells=tmp_path).table(), first)
    assert len(ran) == 2


def test_no_cell_is_reused_after_its_data_code_or_settings_change(ran, tmp_path):
    file, signal = tmp_path / "mine.py", tmp_path / "signal.txt"
    signal.write_text("1")
    code = f"""
import numpy as np, quantbandit as qb
DAYS = 5
def rise(past):
    return np.nansum(past.returns[-DAYS:], axis=0)
class Mine(qb.Strategy):
    def start(self, warmup):
        self.sign = np.loadtxt({str(signal)!r})
    def score(self, n, rng):
        return self.sign * rise(self.past)
"""

    def reruns(market, text, **options):
        ran.clear()
        file.write_text(text)
        qb.sweep(market, file, seeds=1, **options)
        return bool(ran)

    market = small()
    assert reruns(market, code)
    assert not reruns(market, code)
    assert reruns(market, code.replace("DAYS = 5", "DAYS = 6"))
    assert reruns(market, code.replace("nansum", "nanprod"))
    assert reruns(market, code, rules=qb.Rules(slippage=0.001))
    assert reruns(altered(market, market.days[70], market.codes[0]), code)
    signal.write_text("-1")
    assert reruns(market, code)


def test_the_overfitting_of_mirrored_trials():
    a = np.array([4.0, 2, -1, -5])
    assert overfitting_probability(np.column_stack([a, -a]), blocks=4) == 1
    assert overfitting_probability(np.column_stack([a + 20, -a]), blocks=4) == 0
    assert overfitting_probability(np.column_stack([a, a]), blocks=4) == 0.5


@given(st.integers(0, 1000), st.integers(2, 7))
def test_overfitting_matches_a_plain_count(seed, count):
    trials = np.random.default_rng(seed).standard_normal((31, count))
    blocks, below = np.array_split(trials, 6), []
    for half in itertools.combinations(range(6), 3):
        inside, outside = (
            np.vstack([blocks[at] for at in range(6) if (at in half) == side]) for side in (True, False)
        )
        rank = rankdata(outside.mean(0) / outside.std(0))[(inside.mean(0) / inside.std(0)).argmax()]
        below.append(0.5 if rank == (count + 1) / 2 else rank < (count + 1) / 2)
    assert overfitting_probability(trials, blocks=6) == pytest.approx(np.mean(below))


def test_the_command_reads_a_file_and_writes_tables_and_a_picture(cli, tmp_path):
    (tmp_path / "run.toml").write_text(
        'strategy = "epsilon-greedy"\nseeds = 2\nout = "found"\nwindow = [[2018-01-03, 2020-07-17]]\n'
        "[grid]\nepsilon = [0.01, 0.2]\nhalf_life = [20, 'none']\n"
    )
    printed = json.loads(cli("sweep", tmp_path / "run.toml", "--format", "json").out)
    assert len(printed["summary"]) == len(pd.read_csv(tmp_path / "found" / "cells.csv")) == 4
    assert printed["winners"][0]["start"] == "2018-01-03" and len(printed["walk_forward"]) == 1
    assert (tmp_path / "found" / "heatmap.png").read_bytes().startswith(b"\x89PNG")
    assert "already has cells.csv" in cli("sweep", tmp_path / "run.toml").err
    again = cli("sweep", tmp_path / "run.toml", "--overwrite")
    assert "4 of 4 cells are already finished" in again.err
    assert "simulated" in again.out and "probability of overfitting" in " ".join(again.out.split())


@pytest.mark.parametrize(
    ("grid", "words"),
    [
        ({"epsilom": [0.1]}, "Did you mean 'epsilon'"),
        ({"epsilon": []}, "no value"),
        ({"epsilon": [0.1, 0.1]}, "given twice"),
        ({"epsilon": [2]}, "epsilon must be"),
        ({"hold": [50]}, "only 10 stocks"),
        ({"days": range(1, 1000), "rebalance": range(1, 1000)}, "the limit is 100,000"),
    ],
)
def test_bad_grids(grid, words):
    with pytest.raises(qb.QuantbanditError, match=words):
        swept(grid=grid)


class Window(qb.Strategy):
    def __init__(self, days=5, total=np.nansum):
        self.days, self.total = days, total

    def score(self, n, rng):
        return self.total(self.past.returns[-self.days :], axis=0)


def test_an_instance_is_swept_as_it_stands_or_refused():
    changed = Window()
    changed.days = 30
    swept_return = qb.sweep(small(), changed, {"rebalance": [1]}, seeds=1).table().at[0, "annual_return"]
    assert swept_return == qb.backtest(small(), Window(30), seeds=1).summary()["annual_return"].iloc[0]
    with pytest.raises(qb.QuantbanditError, match="not what its parameters alone would make"):
        qb.sweep(small(), changed, {"total": [np.nansum]}, seeds=1)


def test_a_grid_of_functions_over_unnamed_markets(tmp_path):
    markets = [qb.read_prices(small(seed).bars()) for seed in (0, 1)]
    result = qb.sweep(markets, Window(9), {"total": [np.nansum, np.nanprod]}, seeds=1)
    assert result.table()["cell"].tolist()[:2] == [
        "window:days=9,total=nansum",
        "window:days=9,total=nanprod",
    ]
    assert result.winners()["universe"].tolist() == ["prices 1", "prices 2"]
    result.save(tmp_path)
    assert "Rules: " in (tmp_path / "verdict.txt").read_text()


def test_a_change_that_no_key_can_see_is_still_not_reused(tmp_path, monkeypatch):
    class Hidden(Window):
        def start(self, warmup):
            self.days = int(os.environ["HIDDEN_DAYS"])

    for days in (3, 30):
        monkeypatch.setenv("HIDDEN_DAYS", str(days))
        tables = [
            qb.sweep(small(), each, {"hold": [1, 2]}, seeds=1).table() for each in (Hidden, Window(days))
        ]
        assert tables[0]["annual_return"].equals(tables[1]["annual_return"])


def test_a_key_that_is_both_a_setting_and_a_parameter():
    both = type("Both", (qb.Random,), {"__init__": lambda self, hold=1: None})
    with pytest.raises(qb.QuantbanditError, match="a setting of the run and a parameter"):
        qb.sweep(small(), both, {"hold": [1, 2]})
