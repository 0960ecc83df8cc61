"""`quantbandit backtest`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from quantbandit._progress import log
from quantbandit._version import __version__
from quantbandit.cli import options, output
from quantbandit.cli.run_file import RunFile, repeating
from quantbandit.cli.run_options import Overwrite, Seeds, Strategies, with_groups


@with_groups
def backtest(
    *,
    context: Context,
    run_file: RunFile = None,
    universe: options.Universe = None,
    prices: options.Prices = None,
    start: options.Start = None,
    end: options.End = None,
    reading: dict[str, Any],
    strategy: Strategies = None,
    seeds: Seeds = 100,
    trading: dict[str, Any],
    crew: dict[str, Any],
    format: options.OutputFormat = options.Format.table,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a report.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also save the run, with its prices.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Run strategies on a market, and say whether the result is skill or luck.

    Prints regret, annual return, Sharpe ratio and maximum drawdown for each strategy, beside equal weight.
    With no universe and no prices it runs on `demo`, a simulated market.
    """
    from quantbandit import api
    from quantbandit.report import table
    from quantbandit.result import Result, check_targets
    from quantbandit.strategies import make_strategies

    check_targets(report, out, overwrite)
    strategies = make_strategies(strategy or None).values()
    market = options.open_market(universe, prices, start, end, **reading)
    run = api.backtest(market, strategies, start=start, end=end, seeds=seeds, **trading, **crew).run
    first, last = (f"{day:%Y-%m-%d}" for day in run.board.days[[0, -1]])
    # Without an end, a universe of codes runs to today, which a later day would not repeat.
    result = Result(run, command=repeating(context, end=end or market.about.end))
    summary = result.summary()
    # Files first, so that a reader who closes the pipe early does not lose them.
    if out:
        log.info(f"Saved the run in {result.save(out, overwrite)}")
    if report:
        log.info(f"Wrote {result.report(report)}")

    if format == options.Format.table:
        print(table.title(run), table.text(summary), sep="\n\n", end="\n\n")
        output.print_words(result.verdict(), "", table.legend(run), *table.notes(run))
    elif format == options.Format.csv:
        about = {"data": market.about.label, "start": first, "end": last, "rules": result.settings.rules.name}
        output.print_csv(summary.reset_index().assign(**about))
        log.info("\n".join([result.verdict(), *table.notes(run)]))
    else:
        output.print_json(
            {"data": market.about.label, "simulated": market.about.simulated, "missing": market.about.missing}
            | asdict(result.settings)
            | {"start": first, "end": last, "best_stock": result.best_stock, "version": __version__}
            | {"summary": output.records(summary.reset_index())}
            | {"verdict": result.verdict(), "notes": table.notes(run)}
        )
