import csv
import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import quantbandit as qb
from quantbandit.data.demo import simulate_market
from quantbandit.result import check_targets
from tests.analysis.markets import market_of, noise
from tests.report import runs

FORMAT_1 = Path(__file__).with_name("format-1")


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(FORMAT_1, tmp_path / "run"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_round_trip(result, folder):
    loaded = qb.load_result(result.save(folder))
    assert (loaded.settings, loaded.strategies) == (result.settings, result.strategies)
    assert (loaded.market.about, loaded.market.digest) == (result.market.about, result.market.digest)
    pd.testing.assert_frame_equal(loaded.market.stocks, result.market.stocks)
    pd.testing.assert_frame_equal(loaded.summary(), result.summary(), check_exact=True)
    for name in result.strategies:
        for part in ("equity", "picks", "holdings", "trades"):
            pd.testing.assert_frame_equal(
                getattr(loaded, part)(name), getattr(result, part)(name), check_exact=True
            )
    return loaded


def test_a_saved_run_loads_equal(tmp_path):
    result = runs.ordinary()
    loaded = assert_round_trip(result, tmp_path / "new" / "run")
    pd.testing.assert_series_equal(loaded.market.index, result.market.index)
    pd.testing.assert_frame_equal(loaded.significance(), result.significance())
    assert loaded.report(tmp_path / "a.html").read_bytes() == result.report(tmp_path / "b.html").read_bytes()


@settings(max_examples=6)
@given(st.integers(0, 1000), st.integers(1, 3), st.sampled_from(["szse", "paper"]))
def test_any_run_loads_equal(tmp_path_factory, seed, hold, rules):
    market = simulate_market(seed, stocks=8, days=40)
    spells = pd.DataFrame({"code": market.codes[:1], "entered": market.days[12], "left": market.days[30]})
    market = qb.Market.from_bars(market.bars(), market.stocks, spells)
    result = qb.backtest(market, "random", seeds=2, seed=seed, hold=hold, rules=rules)
    assert_round_trip(result, tmp_path_factory.mktemp("run"))


@pytest.mark.parametrize("labels", [["=1+1", "b"], [3, 3], pd.MultiIndex.from_tuples([("a", 1), ("a", 2)])])
def test_a_replay_keeps_its_labels(labels, tmp_path):
    market = market_of(noise(0, 4, 2))
    picks = pd.DataFrame([["S00", None]] * 4, market.days[1:], labels)
    assert_round_trip(qb.replay(market, picks), tmp_path)


def test_users_text_is_in_no_file_name_and_no_formula(tmp_path):
    assert_round_trip(runs.awkward(), tmp_path)
    assert {name.split("-")[0].split(".")[0] for name in contents(tmp_path)} == {
        *("SHA256SUMS", "run", "summary", "prices", "stocks", "spells", "seeds", "days", "counts")
    }
    rows = list(csv.DictReader((tmp_path / "summary.csv").read_text("utf-8").splitlines()))
    assert rows[1]["strategy"] == "'=1+1" and rows[0]["data"].startswith("'=")


def test_format_1_still_loads():
    result = qb.load_result(FORMAT_1)
    assert result.holdings()["first"].tolist() == ["000002.SZ", "000002.SZ", "000001.SZ", None]
    assert result.equity()["first"].tolist() == pytest.approx([1100, 1045, 1065.9, 1065.9])
    assert result.equity()["second"].tolist() == pytest.approx([1000, 1050, 1071, 1071])
    assert result.market.about.simulated and result.market.stocks.at["000001.SZ", "name"] == "Invented"
    assert result.summary().at["picks", "trades_per_year"] == 2.5 * 243 / 4


def test_a_summary_saved_again_by_a_spreadsheet_costs_only_a_warning(folder, caplog):
    (folder / "summary.csv").write_text("strategy;regret")
    assert qb.load_result(folder).summary().equals(qb.load_result(FORMAT_1).summary())
    assert "summary.csv does not match" in caplog.text


@pytest.mark.parametrize("name", sorted(path.name for path in FORMAT_1.glob("*") if path.suffix != ".csv"))
@pytest.mark.parametrize("harm", ["delete", "cut", "flip"])
def test_any_damage_gets_a_clear_error(folder, name, harm):
    content = bytearray((folder / name).read_bytes())
    content[len(content) // 3] ^= 1
    (folder / name).write_bytes(content[: len(content) // 2] if harm == "cut" else content)
    if harm == "delete":
        (folder / name).unlink()
    with pytest.raises(qb.QuantbanditError, match="is damaged"):
        qb.load_result(folder)


def test_a_newer_format_and_other_folders_are_named(folder, tmp_path, cli):
    description = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(description | {"format": 2}))
    for where, message in {
        folder: "newer quantbandit",
        tmp_path: "not a saved run",
        folder / "x": "not a folder",
    }.items():
        outcome = cli("report", where)
        assert outcome.status == 1 and message in outcome.err and "Traceback" not in outcome.err


def test_nothing_is_overwritten_unasked(folder):
    before = contents(folder)
    with pytest.raises(qb.QuantbanditError, match="already holds a saved run"):
        runs.ordinary().save(folder)
    assert contents(folder) == before


def test_overwriting_replaces_the_run_and_keeps_other_files(tmp_path):
    folder = runs.ordinary().save(tmp_path / "run")
    (folder / "notes.txt").write_text("mine")
    qb.load_result(FORMAT_1).save(folder, overwrite=True)
    assert set(contents(folder)) == {*contents(FORMAT_1), "notes.txt"}
    assert qb.load_result(folder).strategies == ["picks"] and list(tmp_path.iterdir()) == [folder]


def test_other_things_are_never_overwritten(tmp_path):
    (tmp_path / "run.json").write_text('{"format": 1}')
    for target, message in {tmp_path: "not a saved run", tmp_path / "run.json": "is a file"}.items():
        with pytest.raises(qb.QuantbanditError, match=message):
            runs.ordinary().save(target, overwrite=True)
    assert contents(tmp_path) == {"run.json": b'{"format": 1}'}


def test_a_failed_write_loses_nothing(folder, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError("No space left on device")

    before = contents(folder)
    monkeypatch.setattr(os, "fsync", full)
    for target in (folder, tmp_path / "new"):
        with pytest.raises(OSError, match="No space"):
            runs.ordinary().save(target, overwrite=True)
    assert contents(folder) == before and list(tmp_path.iterdir()) == [folder]


def test_targets_are_checked_without_writing(folder, tmp_path):
    check_targets(tmp_path / "new" / "report.html", tmp_path / "new")
    check_targets(out=folder, overwrite=True)
    for targets in ({"out": folder}, {"report": folder}, {"report": tmp_path / "x", "out": tmp_path / "x"}):
        with pytest.raises(qb.QuantbanditError):
            check_targets(**targets)
    assert list(tmp_path.iterdir()) == [folder]


def test_the_report_command_needs_only_the_folder(folder, cli):
    outcome = cli("report", folder, "--report", folder.parent / "page.html")
    assert outcome.status == 0 and "simulated" in outcome.out and "Verdict" in outcome.out
    assert "replays picks" in (folder.parent / "page.html").read_text("utf-8")
