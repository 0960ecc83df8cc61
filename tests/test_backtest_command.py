import html
import io
import json
import re
import shlex
import subprocess
import sys

import pandas as pd
import pytest

import quantbandit as qb
from tests.engine.markets import EXAMPLES, small

QUICK = ["backtest", "--seeds", 3, "--strategy", "random"]
FIGURES = ["regret", "annual_return", "sharpe", "max_drawdown"]


def save(path, market):
    market.bars().to_csv(path, index=False)
    return path


def test_with_no_options_five_strategies_run_on_the_simulated_market(cli):
    status, out, _ = cli("backtest", "--seeds", 2)
    assert status == 0
    assert out.startswith("demo (simulated): 100 stocks, 2016-07-01 to 2020-07-17")
    for words in [
        "epsilon-greedy",
        "bootstrapped-ucb",
        "\nsymmetric-ts",
        "asymmetric-ts",
        "random",
        "equal-weight",
    ]:
        assert words in out
    assert "szse rules" in out and "no evidence of skill" in out


def test_json_and_csv_hold_the_apis_summary(cli):
    words = [*QUICK, "--strategy", "epsilon-greedy:epsilon=0.01", "--rules", "paper", "--slippage", 0.001]
    strategies, rules = ["random", qb.EpsilonGreedy(epsilon=0.01)], qb.Rules("paper", slippage=0.001)
    expected = qb.backtest(qb.load("demo"), strategies, seeds=3, rules=rules).summary()
    assert {name + end for name in FIGURES for end in ("", "_p05", "_p95")} <= set(expected)
    printed = json.loads(cli(*words, "--format", "json").out)
    assert printed["simulated"]
    pd.testing.assert_frame_equal(pd.DataFrame(printed["summary"]).set_index("strategy"), expected)
    table = pd.read_csv(io.StringIO(cli(*words, "--format", "csv").out), index_col="strategy")
    pd.testing.assert_frame_equal(table[expected.columns], expected)
    assert set(table["data"]) == {"demo (simulated)"}


def test_several_price_files_follow_one_option(cli, tmp_path):
    bars = small().bars()
    first = bars["code"] < small().codes[5]
    bars[first].to_csv(tmp_path / "a.csv", index=False)
    bars[~first].to_csv(tmp_path / "b.csv", index=False)
    assert "14 stocks" in cli("backtest", "--prices", tmp_path / "a.csv", tmp_path / "b.csv", *QUICK[1:]).out


def test_a_run_file_says_what_the_options_say(cli, tmp_path, monkeypatch):
    (tmp_path / "runs").mkdir()
    save(tmp_path / "runs" / "prices.csv", small())
    (tmp_path / "runs" / "mine.py").write_text((EXAMPLES / "momentum.py").read_text())
    (tmp_path / "runs" / "run.toml").write_text(
        'prices = "prices.csv"\nstrategy = ["mine.py:days=3", "random"]\nstart = 2020-03-02\nseeds = 9\n'
        'hold = 2\nmin_commission = 0\nstamp-duty = 0.002\nadjusted = false\nformat = "csv"\n',
        encoding="utf-8-sig",
    )
    monkeypatch.chdir(tmp_path)
    typed = "--prices runs/prices.csv --strategy runs/mine.py:days=3 --strategy random --start 2020-03-02"
    typed += " --seeds 2 --hold 2 --min-commission 0 --stamp-duty 0.002 --raw --format csv"
    from_file = cli("backtest", "runs/run.toml", "--seeds", 2)
    assert from_file.status == 0 and from_file.out == cli("backtest", *typed.split()).out


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("rebalanse = 3", "Unknown key 'rebalanse'. Did you mean 'rebalance'?"),
        ("seeds = [1, 2]", "seeds takes one value"),
        ("seeds = 1.5", "--seeds"),
        ("seeds: 3", "is not a TOML run file"),
        ("#" * 2_000_000, "larger than 1 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_run_files(cli, tmp_path, text, words):
    (tmp_path / "run.toml").write_text(text)
    status, out, err = cli("backtest", tmp_path / "run.toml")
    assert status and not out and words in err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--strategy asymetric-ts", "Did you mean 'asymmetric-ts'?"),
        ("--strategy base", "Unknown strategy 'base'"),
        ("--strategy epsilon-greedy:eps=0.1", "Did you mean 'epsilon'?"),
        ("--strategy epsilon-greedy:epsilon=lots", "epsilon must be a number"),
        ("--strategy epsilon-greedy:0.1", "name=value"),
        ("--strategy random", "Two strategies are called 'random'"),
        ("--strategy nowhere.py", "no strategy file nowhere.py"),
        ("--universe sz10O --offline", "sz100"),
        ("--universe sz100 --offline", "quantbandit data import"),
        ("--universe demo --prices a.csv", "not both"),
        ("--start 2019-01-01 --end 2018-01-01", "before the start"),
        ("--start 2019-02-09 --end 2019-02-10", "no prices"),
        ("--start 01/02/2019", "not a date"),
        ("--capital 10", "too small for one lot"),
        ("--capital nan", "capital must be"),
        ("--seeds 0", "seeds must be"),
        ("--seeds 1000000000", "GB of memory"),
        ("--hold 101", "only 100 stocks"),
        ("--workers 0", "workers must be"),
        ("--commission 2.5", "commission must be"),
        ("--feedback all", "Unknown feedback"),
        ("nowhere.toml", "nowhere.toml"),
    ],
)
def test_bad_input_gets_one_message(cli, options, words):
    status, out, err = cli(*QUICK, *options.split())
    assert (status, out) == (1, "")
    assert words in err and len(err.splitlines()) == 1


@pytest.mark.parametrize(("row", "words"), [("20240305,-1", "negative"), ("20240304,10.2", "repeated")])
def test_bad_price_rows(cli, tmp_path, row, words):
    (tmp_path / "000001.SZ.csv").write_text(f"date,close\n20240304,10\n{row}\n20240306,10\n")
    status, _, err = cli(*QUICK, "--prices", tmp_path / "000001.SZ.csv")
    assert status == 1 and words in err and "000001.SZ" in err


@pytest.mark.parametrize(
    ("code", "words"),
    [("def broken(:", "SyntaxError"), ("x = 1", "must define one subclass"), ("import nothing", "line 1")],
)
def test_bad_strategy_files(cli, tmp_path, code, words):
    (tmp_path / "mine.py").write_text(code)
    status, _, err = cli("backtest", "--strategy", tmp_path / "mine.py")
    assert status == 1 and words in err and "catalog.py" not in err


def test_the_saved_command_repeats_the_run(cli, tmp_path):
    first = cli(
        *QUICK, "--hold", 2, "--slippage", 0.001, "--out", tmp_path / "run", "--report", tmp_path / "r.html"
    )
    page = html.unescape((tmp_path / "r.html").read_text(encoding="utf-8"))
    command = re.search(r"quantbandit backtest [^<]*", page)[0]
    assert cli(*shlex.split(command)[1:]).out == first.out
    status, out, err = cli(*QUICK, "--out", tmp_path / "run")
    assert (status, out) == (1, "") and "--overwrite" in err


@pytest.mark.parametrize("rules", ["szse", "paper"])
def test_the_main_job_on_real_prices(cli, real_data, rules):
    cli("data", "import", real_data / "sz100.csv.gz")
    status, out, _ = cli("backtest", "--universe", "sz100", "--rules", rules, "--seeds", 5)
    text = " ".join(out.split())
    assert status == 0 and f"sz100: 100 stocks, 2016-07-01 to 2020-07-17 (985 days), {rules} rules" in text
    assert "not the Shenzhen 100 index" in text and "simulated" not in text


def test_a_result_shows_in_a_notebook_with_names_as_text():
    named = type("Named", (qb.Random,), {"name": "<b>x</b>"})
    page = qb.backtest(small(), named, seeds=2)._repr_html_()
    assert "<table>" in page and "&lt;b&gt;x" in page and "simulated" in page


def test_importing_and_help_load_no_heavy_library():
    code = (
        "import sys, quantbandit.cli\n"
        "try: quantbandit.cli.main(['backtest', '--help'])\n"
        "finally: assert not {'numpy', 'pandas', 'numba'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "--universe" in done.stdout
