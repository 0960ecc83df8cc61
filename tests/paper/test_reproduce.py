import io
import json

import numpy as np
import pandas as pd
import pytest

import quantbandit as qb
from quantbandit.experiments import paper
from quantbandit.experiments.paper.movielens import Film
from quantbandit.experiments.paper.reproduction import FAILS, HOLDS, UNCLEAR, beats
from quantbandit.experiments.paper.synthetic import stated_means

QUICK = ("--runs", 2, "--rounds", 120, "--offline")


@pytest.fixture
def counts(tmp_path):
    """Three films: one of mixed ratings, and two whose ratings are all alike."""
    path = tmp_path / "counts.csv"
    path.write_text("film,1,2,3,4,5\n1,1,2,5,4,1\n2,0,0,0,0,1\n3,0,9,0,0,0\n")
    return path


def test_a_claim_is_judged_by_its_weakest_pair():
    noise = np.random.default_rng(0).standard_normal((4, 400))
    gains = dict(zip("abcd", noise + np.array([[1], [0], [1], [2]]), strict=True))
    assert [beats(gains, "a", rivals, ".1f")[0] for rivals in ("ab", "bc", "bcd")] == [HOLDS, UNCLEAR, FAILS]
    assert beats(gains, "a", "bcd", ".0f")[1] == "a is behind d by 1 ± 0."


def test_the_stated_means_have_the_papers_best_and_average():
    means = stated_means(np.random.default_rng(0))
    assert (len(means), means.max(), means.mean()) == pytest.approx((100, 0.994, 0.195))


def test_a_film_pays_its_ratings_in_proportion():
    film = Film(np.array([1, 0, 2, 0, 5]))
    shares = np.bincount(film.rvs(20_000, np.random.default_rng(0)).astype(int)) / 20_000
    assert shares == pytest.approx([0, 1 / 8, 0, 2 / 8, 0, 5 / 8], abs=0.01)
    assert film.mean() == 4


def test_synthetic_regret_of_random_is_the_average_gap_whatever_the_workers():
    one, two = (paper.reproduce_synthetic(runs=3, rounds=400, workers=workers) for workers in (1, 2))
    assert one.table.equals(two.table)
    regret = one.table["regret"].xs("random", level="strategy")
    assert regret.tolist() == pytest.approx([400 * (0.994 - 0.195), 400 * 980], rel=0.07)
    assert [claim.verdict for claim in one.claims[1:3]] == [HOLDS, FAILS]
    assert "Simulated" in one.title


def test_stocks_sets_the_published_figures_beside_a_backtests_own():
    market = qb.load("demo")
    found = paper.reproduce_stocks(market, runs=4, more=["ucb1", "random"])
    alone = qb.backtest(market, "asymmetric-ts", rules="paper", warmup=0, seeds=4).by_seed()["sharpe"]
    row = found.table.loc["paper rules, no warm-up", "sharpe", "asymmetric-ts"]
    expected = [0.235, alone.median(), (alone >= 0.235).mean()]
    assert row[["published", "median", "reach"]].tolist() == pytest.approx(expected)
    assert "ucb1" in found.table.index.unique("strategy")
    assert all(
        "simulated" in text for text in [found.title, *(f.get_suptitle() for f in found.figures.values())]
    )


def test_no_run_on_real_prices_has_the_published_drawdown(real_data):
    qb.data.import_prices(real_data / "sz100.csv.gz")
    found = paper.reproduce_stocks(qb.load("sz100", offline=True), runs=3)
    assert found.table.xs("max_drawdown", level="figure")["reach"].max() == 0
    assert [claim.verdict for claim in found.claims[-3:]] == [HOLDS, FAILS, FAILS]


def test_movielens_runs_on_ties_and_zero_spread_with_gibbs(cli, counts, tmp_path):
    out = tmp_path / "figures"
    run = cli(
        "reproduce", "movielens", *QUICK, "--ratings", counts, "--out", out, "--gibbs", "--format", "csv"
    )
    assert run.status == 0
    shares = pd.read_csv(io.StringIO(run.out)).set_index("strategy")["share_of_random"]
    assert "asymmetric-ts-gibbs" in shares and shares.drop("random").max() < 0.5
    assert sorted(path.name for path in out.iterdir()) == ["figure-4.png", "figure-5.png"]


def test_all_does_what_it_can_and_names_the_rest(cli, tmp_path):
    run = cli("reproduce", "all", *QUICK, "--out", tmp_path, "--format", "json")
    printed = json.loads(run.out)
    assert run.status == 1 and list(printed["not_run"]) == ["stocks", "movielens"]
    assert printed["synthetic"]["claims"] and (tmp_path / "figure-1.png").read_bytes()[1:4] == b"PNG"
    assert "Ran synthetic, but" in run.err and "data import" in run.err and "--ratings" in run.err


def test_the_table_says_which_claims_hold(cli, tmp_path):
    run = cli("reproduce", "synthetic", *QUICK, "--out", tmp_path)
    assert "== Means as stated ==" in run.out and "DOES NOT HOLD: The bound is below" in run.out


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--runs", 1, "at least 2"),
        ("--strategy", "ucb", "Unknown strategy"),
        ("--out", __file__, "not a folder"),
    ],
)
def test_bad_options_stop_before_any_work(cli, option, value, cause):
    run = cli("reproduce", "all", "--offline", option, value)
    assert (run.status, run.out) == (1, "") and cause in run.err and "Ran" not in run.err
