"""A cache of invented prices as format 1 wrote it. Every later release must open it."""

import shutil
from pathlib import Path

import quantbandit as qb


def test_format_1_opens_whole(tmp_path, monkeypatch):
    monkeypatch.setenv(
        "QUANTBANDIT_DATA", str(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "c"))
    )
    bars = qb.load(["000001.SZ"], "2024-03-04", "2024-03-06", offline=True).bars()
    assert bars["date"].dt.day.tolist() == [4, 6]
    assert bars.drop(columns=["code", "date"]).to_numpy().tolist() == [
        [10, 10.2, 9.9, 10.1, 10, 120_000, 1_206_000, 0],
        [9.1, 9.3, 9, 9.2, 9.1, 80_000, 732_000, 1],
    ]
