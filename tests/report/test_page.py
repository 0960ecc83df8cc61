import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from html import escape

import pandas as pd
import pytest

import quantbandit as qb
from quantbandit.analysis.study import MOST_SEEDS
from quantbandit.report.charts import CHARTS
from tests.analysis.markets import market_of, noise, replayed
from tests.report import runs

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    return {name: getattr(runs, name)().report(folder / f"{name}.html") for name in ("ordinary", "awkward")}


def words(path):
    """A page's text, without markup."""
    body = path.read_text("utf-8").partition("<body>")[2]
    return " ".join(re.sub(r"<[^>]*>", " ", body).replace("−", "-").split())


def test_page_has_the_verdict_the_table_every_chart_and_its_sources(pages):
    result, text = runs.ordinary(), words(pages["ordinary"])
    assert text.startswith("These prices are simulated.")
    assert text.index(result.verdict()) < text.index("Annual return") < text.index("Equity")
    assert f"{result.summary().at['random', 'annual_return']:+.1%}" in text
    assert all(chart.title in text for chart in CHARTS.values()) and len(CHARTS) >= 10
    expected = ["399330.SZ, no dividends", "Sortino", "Orders refused", "Worst drawdowns", "lots of 100"]
    assert all(part in text for part in [*expected, result.market.digest, f"quantbandit {qb.__version__}"])
    ids = re.findall(r' id="([^"]*)"', pages["ordinary"].read_text("utf-8"))
    assert len(ids) == len(set(ids))


def test_users_text_stays_text(pages):
    page = pages["awkward"].read_text("utf-8")
    assert not re.search("<(b|script|u)>|<i>y", page)
    assert all(
        text in page for text in (escape(runs.MARKUP), runs.FORMULA, runs.CHINESE, "strategy 4 is 动量")
    )
    drawings = "".join(re.findall("<svg.*?</svg>", page, re.DOTALL))
    assert ">$x^$<" in drawings and "strategy 4" in drawings and not re.search("[一-龥]", drawings)


def test_chinese_names_in_a_locale_that_is_not_utf8(tmp_path):
    stocks = pd.DataFrame({"name": [runs.CHINESE]}, ["000001.SZ"])
    replayed(market_of(noise(0, 5, 1) / 2, ["000001.SZ"], stocks=stocks), ["000001.SZ"] * 5).save(tmp_path)
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "quantbandit", "report", tmp_path]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert "Warning" not in done.stderr and "no evidence of skill" in done.stdout
    page = (tmp_path / "report.html").read_bytes().decode("utf-8")
    assert f"000001.SZ {runs.CHINESE}" in page and ">000001.SZ</text>" in page


def ruined():
    market = market_of(noise(0, 70, 2))
    market = replace(market, stocks=market.stocks.assign(delisted=[market.days[30], pd.NaT]))
    return replayed(market, ["S00"] * 70, qb.Rules("paper", recovery=0))


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: qb.backtest(market_of(noise(0, 1, 3)), "random", seeds=3), "this run has 1."),
        (lambda: qb.backtest(market_of(noise(0, 70, 1)), "random", seeds=1), "1 stock"),
        (lambda: replayed(market_of(noise(0, 70, 3)), [None] * 70), "No stock was ever held."),
        (ruined, "-100.0%"),
        (
            lambda: qb.backtest(market_of(noise(0, 70, 4)), "random", seeds=MOST_SEEDS + 1, hold=2),
            f"first {MOST_SEEDS} of {MOST_SEEDS + 1} seeds",
        ),
    ],
    ids=["one day", "one stock and seed", "all cash", "ruin", "many seeds"],
)
def test_small_and_odd_runs(make, expected, tmp_path):
    text = words(make().report(tmp_path / "new" / "report.html"))
    assert expected in text and "no evidence of skill" in text
    assert not re.search(r"\b(nan|NaT)\b", text)


def test_a_report_replaces_only_a_page(tmp_path):
    prices = tmp_path / "prices.csv"
    prices.write_text("kept")
    for target, message in {
        prices: "not an .html",
        tmp_path: "is a folder",
        prices / "a.html": "not a folder",
    }.items():
        with pytest.raises(qb.QuantbanditError, match=message):
            runs.ordinary().report(target)
    assert prices.read_text() == "kept" and list(tmp_path.iterdir()) == [prices]


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_in_a_browser(pages):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        requests, messages = [], []
        tab.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda message: messages.append(message))
        for path in pages.values():
            tab.goto(path.as_uri())
            for width in (1280, 920, 768, 390, 320):
                tab.set_viewport_size({"width": width, "height": 800})
                assert tab.evaluate("document.documentElement.scrollWidth") <= width, path.name
                widths = tab.evaluate("[...document.querySelectorAll('svg')].map(chart => chart.clientWidth)")
                assert len(widths) >= 10 and min(widths) > 280
            assert tab.pdf().startswith(b"%PDF")
    assert requests == [path.as_uri() for path in pages.values()]
    assert messages == []


def test_real_report_is_small(real_data, tmp_path):
    market = qb.read_prices(real_data / "sz100.csv.gz")
    result = qb.backtest(market, ["epsilon-greedy", "random"], start="2016-07-01", end="2020-07-17")
    page = result.report(tmp_path / "report.html").read_bytes()
    assert len(page) < 2e6 and page.count(b"<svg") >= 10 and b"simulated" not in page.partition(b"<body>")[2]
