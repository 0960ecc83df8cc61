"""`quantbandit reproduce`."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from quantbandit._checks import whole
from quantbandit._progress import log
from quantbandit.cli import options, output
from quantbandit.errors import QuantbanditError

if TYPE_CHECKING:
    from quantbandit.experiments.paper import Reproduction


class Experiment(StrEnum):
    stocks = "stocks"
    synthetic = "synthetic"
    movielens = "movielens"
    all = "all"


def reproduce(
    experiment: Annotated[Experiment, Argument(help="Which of the paper's experiments to run.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the figures.")] = Path("paper-figures"),
    universe: Annotated[str, Option(metavar="NAME", help="The stocks; demo is simulated.")] = "sz100",
    ratings: Annotated[
        Path | None,
        Option(metavar="FILE", help="MovieLens's u.data, or a table of counts. Default: download it once."),
    ] = None,
    strategy: Annotated[
        list[str] | None, Option(metavar="NAME", help="A strategy to run beside the paper's; repeatable.")
    ] = None,
    gibbs: Annotated[bool, Option("--gibbs", help="Also run Algorithm 1 as published. It is slow.")] = False,
    runs: Annotated[
        int | None, Option(metavar="N", help="Runs of each strategy. Default: 100, and 20 for movielens.")
    ] = None,
    rounds: Annotated[int, Option(metavar="N", help="The horizon of synthetic and movielens.")] = 10_000,
    seed: Annotated[int, Option(metavar="N", help="Where the random streams start.")] = 0,
    workers: Annotated[int | None, Option(metavar="N", help="Cores to use. Default: all.")] = None,
    source: options.Source = None,
    offline: options.Offline = False,
    allow_missing: options.AllowMissing = False,
    format: options.OutputFormat = options.Format.table,
) -> None:
    """Run the paper's experiments, and say which of its claims hold.

    Prints each table, with the published figures beside ours, and writes the figures to a folder.
    `all` goes on past an experiment that lacks its data, names it at the end, and exits with status 1.
    """
    from quantbandit.data import load
    from quantbandit.experiments import paper
    from quantbandit.report.targets import check_writable
    from quantbandit.strategies import make_strategy

    check_writable(out.expanduser())
    more = list(map(make_strategy, dict.fromkeys([*(strategy or []), *["asymmetric-ts-gibbs"] * gibbs])))
    common: dict[str, Any] = {"seed": whole("seed", seed, 0), "more": more}
    common |= {} if runs is None else {"runs": whole("runs", runs, 2)}
    common |= {} if workers is None else {"workers": whole("workers", workers)}
    simulated: dict[str, Any] = common | {"rounds": whole("rounds", rounds)}
    jobs = {
        "stocks": lambda: paper.reproduce_stocks(
            load(universe, source=source, offline=offline, allow_missing=allow_missing), **common
        ),
        "synthetic": lambda: paper.reproduce_synthetic(**simulated),
        "movielens": lambda: paper.reproduce_movielens(
            paper.load_ratings(ratings, offline=offline), **simulated
        ),
    }
    done, failed = {}, {}
    for name in jobs if experiment == Experiment.all else [experiment.value]:
        try:
            done[name] = jobs[name]()
        except QuantbanditError as error:
            if experiment != Experiment.all:
                raise
            failed[name] = str(error)
            log.info(f"Going on without {name}.")
            continue
        if format == options.Format.table:
            print(done[name], end="\n\n", flush=True)
        log.info(f"Wrote {' and '.join(map(str, done[name].save(out)))}.")
    _print_data(done, failed, format)
    if failed:
        reasons = "".join(f"\n  {name}: {reason}" for name, reason in failed.items())
        raise QuantbanditError(f"Ran {' and '.join(done) or 'nothing'}, but could not run:{reasons}")


def _print_data(done: dict[str, Reproduction], failed: dict[str, str], format: options.Format) -> None:
    import pandas as pd

    tables = {name: one.table.reset_index() for name, one in done.items()}
    if format == options.Format.csv and done:
        labelled = {(name, done[name].title): table for name, table in tables.items()}
        output.print_csv(pd.concat(labelled, names=["experiment", "data"]).reset_index([0, 1]))
    elif format == options.Format.json:
        described = {
            name: {
                "title": one.title,
                "table": output.records(tables[name]),
                "claims": [claim._asdict() for claim in one.claims],
                "notes": one.notes,
            }
            for name, one in done.items()
        }
        output.print_json(described | {"not_run": failed})
