"""`quantbandit pick`."""

from typing import Annotated, Any

from typer import Option

from quantbandit._progress import log
from quantbandit.cli import options, output
from quantbandit.cli.run_file import RunFile
from quantbandit.cli.run_options import STRATEGY_HELP, with_groups
from quantbandit.errors import QuantbanditError

_ORDER_STYLES = {"shares": ",.10g", "lots": ",.10g", "price": ",.2f", "value": ",.2f", "costs": ",.2f"}


@with_groups
def pick(
    *,
    run_file: RunFile = None,
    universe: options.Universe = None,
    prices: options.Prices = None,
    start: options.Start = None,
    as_of: Annotated[
        str | None,
        Option(
            metavar="DATE",
            help="Decide at this day's close. Default: the last.",
            rich_help_panel=options.PANEL,
        ),
    ] = None,
    reading: dict[str, Any],
    strategy: Annotated[str, Option(metavar="NAME", help=STRATEGY_HELP)] = "asymmetric-ts",
    seed_index: Annotated[int, Option(metavar="N", help="Which of a backtest's seeds to follow.")] = 0,
    seeds: Annotated[int, Option(metavar="N", help="How many seeds the verdict uses.")] = 100,
    holding: Annotated[
        list[str] | None, Option(metavar="CODE=SHARES", help="A stock that you hold. Repeat for more.")
    ] = None,
    cash: Annotated[
        float | None, Option(metavar="YUAN", help="Your money. Default: the capital, or 0 with a holding.")
    ] = None,
    trading: dict[str, Any],
    format: options.OutputFormat = options.Format.table,
) -> None:
    """Bring prices up to date, and print the pick and orders for the next trading day. Places no order."""
    from quantbandit.data import calendar
    from quantbandit.experiments import next_pick
    from quantbandit.report.table import figure
    from quantbandit.strategies import make_strategy

    chosen, shares = make_strategy(strategy), _holding(holding or [])
    live = universe and universe.lower() != "demo"
    end = as_of or (str(calendar.final_day(china=True)) if live else None)
    market = options.open_market(universe, prices, start, end, **reading)
    result = next_pick.pick(
        market,
        chosen,
        as_of=as_of,
        seed_index=seed_index,
        holding=shares,
        cash=cash,
        start=start,
        seeds=seeds,
        **trading,
    )

    if format == options.Format.json:
        output.print_json(
            {"title": result.title, "simulated": market.about.simulated, "day": f"{result.day:%Y-%m-%d}"}
            | {"codes": result.codes, "leaders": output.records(result.leaders.reset_index())}
            | {"orders": output.records(result.orders), "verdict": result.verdict, "notes": result.notes}
        )
    elif format == options.Format.csv:
        output.print_csv(result.orders.assign(day=result.day, data=market.about.label))
        log.info("\n".join([result.headline, result.verdict, *result.notes]))
    else:
        print(result.title, result.headline, "", sep="\n")
        leaders = (
            [code, figure(chance, ".1%"), *(figure(value, "+.2%") for value in belief)]
            for code, chance, *belief in result.leaders.itertuples()
        )
        output.print_table(["Stock", "Chance", "Daily mean", "5%", "95%"], leaders)
        print()
        orders = [
            [
                row["side"],
                row["code"],
                *(figure(row[key], style) for key, style in _ORDER_STYLES.items()),
                row["note"],
            ]
            for row in result.orders.to_dict("records")
        ]
        if orders:
            output.print_table(
                ["Order", "Stock", "Shares", "Lots", "Last close", "Value", "Costs", ""], orders, left=2
            )
        sized = "\nSized at the last close; a higher open buys fewer. No order was placed."
        output.print_words(sized if orders else "No order is needed.", "", result.verdict, "", *result.notes)


def _holding(texts: list[str]) -> dict[str, float]:
    try:
        shares = {code.strip(): float(count) for code, count in (text.split("=") for text in texts)}
    except ValueError:
        raise QuantbanditError(f"Write a holding as 000001.SZ=1200, not as in {' '.join(texts)!r}.") from None
    if len(shares) < len(texts):
        raise QuantbanditError("The holding has a code twice.")
    return shares
