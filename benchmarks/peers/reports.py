"""Seconds for an HTML report of one strategy's one path: reports.py quantbandit|quantstats FOLDER"""

import json
import logging
import sys
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd


def quantbandit(folder: Path) -> Callable[[], Any]:
    """Also leaves the returns for the peer."""
    import quantbandit as qb
    from quantbandit.data import simulate_market

    result = qb.backtest(simulate_market(2027), "epsilon-greedy", seeds=1)
    returns = {"strategy": result.returns()[0], "benchmark": result.returns("equal-weight")[0]}
    pd.DataFrame(returns).to_csv(folder / "returns.csv")
    return lambda: qb.Result(result.run).report(folder / "ours.html")


def quantstats(folder: Path) -> Callable[[], Any]:
    import quantstats as qs

    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)  # missing fonts
    returns = pd.read_csv(folder / "returns.csv", index_col=0, parse_dates=True)
    return lambda: qs.reports.html(
        returns["strategy"], returns["benchmark"], output=str(folder / "theirs.html")
    )


if __name__ == "__main__":
    print(json.dumps(min(timeit.repeat(globals()[sys.argv[1]](Path(sys.argv[2])), number=1, repeat=3))))
