import json
import shlex
from dataclasses import replace

import pytest

import quantbandit as qb
from quantbandit.data.demo import simulate_market
from quantbandit.result import Result
from tests.analysis.markets import market_of, noise, replayed
from tests.report import runs


def how(result, folder):
    return json.loads((result.save(folder) / "run.json").read_text())["repeat"]


def assert_repeats(result, cli, folder):
    outcome = cli(*shlex.split(how(result, folder)["command"])[1:], "--format", "json")
    regrets = [row["regret"] for row in json.loads(outcome.out)["summary"]]
    assert regrets == pytest.approx(result.summary()["regret"].tolist(), rel=1e-12)


def test_the_command_repeats_a_run_with_every_setting_changed(cli, tmp_path):
    costs = {"commission": 1e-4, "min_commission": 2, "transfer_fee": 1e-5, "stamp_duty": 5e-4}
    result = qb.backtest(
        qb.load("demo"),
        [qb.EpsilonGreedy(epsilon=0.3), "random"],
        **{"start": "2019-01-02", "end": "2019-06-28", "seeds": 3, "seed": 7, "capital": 5e5, "hold": 2},
        **{"rebalance": 3, "feedback": "full", "warmup": 40, "risk_free": -0.01},
        rules=qb.Rules("paper", **costs, slippage=0.002, recovery=0.5),
    )
    assert_repeats(result, cli, tmp_path)


def test_the_command_repeats_a_run_on_a_file(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    market_of(noise(0, 50, 3)).bars()[["code", "date", "close"]].to_csv("my prices.csv", index=False)
    assert_repeats(qb.backtest(qb.read_prices("my prices.csv"), "random", seeds=2), cli, tmp_path / "run")


def test_a_universe_is_named_and_a_given_command_is_kept(tmp_path):
    market = market_of(noise(0, 9, 2))
    about = replace(market.about, name="sz100", source="tushare", end="2021-01-15", missing=("000001.SZ",))
    result = qb.backtest(replace(market, about=about), "random", seeds=1)
    assert "--universe sz100 --allow-missing" in how(result, tmp_path / "a")["command"]
    assert how(Result(result.run, command="as typed"), tmp_path / "b")["command"] == "as typed"


def namesake():
    result = qb.backtest(qb.load("demo"), "random", seeds=1)
    return Result(result.run, strategies={"random": runs.named("random")()})


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: replayed(market_of(noise(0, 5, 1)), ["S00"] * 5), "replays picks"),
        (runs.awkward, "Python code"),
        (namesake, "Python code"),
        (lambda: qb.backtest(qb.read_prices(market_of(noise(0, 9, 2)).bars()), "random"), "given in Python"),
        (lambda: qb.backtest(simulate_market(seed=5), "random", seeds=1), "given in Python"),
    ],
)
def test_no_command_is_made_up(make, reason, tmp_path):
    found = how(make(), tmp_path)
    assert found["command"] is None and reason in found["note"]
