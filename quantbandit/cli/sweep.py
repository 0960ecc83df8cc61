"""`quantbandit sweep`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from quantbandit._progress import log
from quantbandit.cli import options, output
from quantbandit.cli.run_file import RunFile
from quantbandit.cli.run_options import Overwrite, Seeds, Strategies, with_groups
from quantbandit.errors import QuantbanditError

_SHOWN = 15
_COLUMNS = {
    "annual_return": ("Annual return", "+.1%"),
    "sharpe": ("Sharpe", ".2f"),
    "max_drawdown": ("Max drawdown", ".0%"),
    "excess_sharpe": ("Excess Sharpe", ".2f"),
}


@with_groups
def sweep(
    *,
    run_file: RunFile = None,
    universe: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="As in backtest. Repeat for more.", rich_help_panel=options.PANEL),
    ] = None,
    prices: options.Prices = None,
    start: options.Start = None,
    end: options.End = None,
    window: Annotated[
        list[str] | None,
        Option(
            metavar="START:END",
            help="In place of --start and --end. Repeat for more.",
            rich_help_panel=options.PANEL,
        ),
    ] = None,
    reading: dict[str, Any],
    strategy: Strategies = None,
    grid: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=A,B,...",
            help="Values of a parameter, or of hold, rebalance, feedback or warmup. Repeat for more.",
        ),
    ] = None,
    seeds: Seeds = 100,
    prior_trials: Annotated[
        int, Option(metavar="N", help="How many other things you tried on these prices.")
    ] = 0,
    trading: dict[str, Any],
    crew: dict[str, Any],
    format: options.OutputFormat = options.Format.table,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write the tables and a heat map.")] = None,
    overwrite: Overwrite = False,
    cells: Annotated[
        Path | None, Option(metavar="DIR", help="Where finished cells are kept. Default: your cache folder.")
    ] = None,
) -> None:
    """Backtest a grid of parameters, universes and windows, and test its winner out of sample.

    Run the same command again to resume a sweep that was stopped.
    """
    from quantbandit.data.market import as_day
    from quantbandit.experiments import sweeps
    from quantbandit.experiments.sweeps.selection import check_folder
    from quantbandit.report.table import figure

    if out:
        check_folder(out, overwrite)
    axes, windows = _grid(grid or []), [_window(text) for text in window or []]
    since = min((first for first, _ in windows), key=as_day, default=start)
    until = max((last for _, last in windows), key=as_day, default=end)
    names: list[Any] = universe or [None]
    markets = [options.open_market(name, prices, since, until, **reading) for name in names]
    settings = {"start": start, "end": end, "seeds": seeds, **trading, **crew}
    result = sweeps.sweep(
        markets, strategy or None, axes, windows=windows, prior_trials=prior_trials, cells=cells, **settings
    )
    if out:
        result.save(out, overwrite)

    table = result.table()
    if format == options.Format.json:
        tables = {"summary": table, "winners": result.winners(), "walk_forward": result.out_of_sample()}
        output.print_json(
            {name: output.records(each) for name, each in tables.items()}
            | {"verdict": result.verdict(), "notes": result.notes()}
        )
    elif format == options.Format.csv:
        output.print_csv(table)
        log.info("\n".join([result.verdict(), *result.notes()]))
    else:
        for (name, first, last), rivals in table.groupby(["universe", "start", "end"], sort=False):
            best = rivals.nlargest(_SHOWN, "excess_sharpe").to_dict("records")
            where = f"{name}, {first} to {last}, {trading['rules'].name} rules"
            print(f"{where}: the best {len(best)} of {len(rivals):,}\n")
            rows = (
                [row["cell"], *(figure(row[key], style) for key, (_, style) in _COLUMNS.items())]
                for row in best
            )
            output.print_table(["Cell", *(title for title, _ in _COLUMNS.values())], rows)
            print()
        legend = "Medians over seeds. Excess Sharpe is that of the seeds' mean return less equal weight's."
        output.print_words(result.verdict(), "", legend, *result.notes())


def _grid(texts: list[str]) -> dict[str, list[Any]]:
    from quantbandit.strategies.catalog import parse_value

    grid = {}
    for text in texts:
        key, equals, values = text.partition("=")
        key = key.strip().replace("-", "_")
        if not equals or key in grid:
            raise QuantbanditError(f"Write each key of the grid once, as epsilon=0.01,0.1; {text!r} is not.")
        grid[key] = [parse_value(value) for value in values.split(",") if value.strip()]
    return grid


def _window(text: str) -> tuple[str, str]:
    first, colon, last = text.partition(":")
    if not colon:
        raise QuantbanditError(f"Write a window as 2016-07-01:2018-06-29, not {text!r}.")
    return first, last
