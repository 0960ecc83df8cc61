"""`quantbandit data`: fill, inspect and empty the cache of prices."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from quantbandit._progress import log
from quantbandit.cli import options
from quantbandit.cli.output import print_csv, print_json, print_table, records
from quantbandit.errors import QuantbanditError

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer(no_args_is_help=True, help="Fill, inspect and empty the cache of prices.")

Codes = Annotated[
    list[str] | None, Argument(metavar="[CODE]...", help="These codes only.", show_default=False)
]


@app.command()
def fetch(
    name: Annotated[
        str | None, Argument(metavar="[UNIVERSE]", help="The same as --universe.", show_default=False)
    ] = None,
    universe: Annotated[
        str | None,
        Option(metavar="NAME", help="sz100, sz-large100, codes with commas, a file of codes, or an index."),
    ] = None,
    start: options.Start = None,
    end: options.End = None,
    source: options.Source = None,
    allow_missing: options.AllowMissing = False,
) -> None:
    """Download what the cache lacks of a universe.

    sz100 and sz-large100 default to the paper's window; any other is brought up to the last closed day.
    """
    from quantbandit.data import cache_folder, calendar, load, universes

    if not (given := name or universe) or (name and universe):
        raise QuantbanditError("Name one universe, as in `quantbandit data fetch sz100`.")
    if given.strip().lower() == "demo":
        raise QuantbanditError("demo is simulated, so there is nothing to fetch.")
    if not end and given.strip().lower() not in universes.NAMES:
        end = str(calendar.final_day(china=True))
    market = load(given, start, end, source=source, allow_missing=allow_missing)
    span = f"{market.days[0]:%Y-%m-%d} to {market.days[-1]:%Y-%m-%d}"
    print(f"{market.about.label}: {_count(len(market.codes), 'stock')}, {span}, cached in {cache_folder()}")
    for note in market.about.notes:
        print(note)
    if market.about.missing:
        print(f"Missing: {', '.join(market.about.missing)}")


@app.command("import")
def import_(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Price files or folders.")],
    adjusted: options.Adjusted = None,
    dayfirst: options.DayFirst = None,
    replace: Annotated[bool, Option("--replace", help="Overrule cached prices that disagree.")] = False,
) -> None:
    """Put price files into the cache. Each covers its whole span of dates for every code in it."""
    from quantbandit.data import cache_folder, import_prices

    codes = import_prices(*paths, adjusted=adjusted, dayfirst=dayfirst, replace=replace)
    print(f"Imported {_count(len(codes), 'code')} into {cache_folder()}")


@app.command()
def status(
    codes: Codes = None,
    output: options.OutputFormat = options.Format.table,
) -> None:
    """Show what the cache holds. The table puts codes with the same span in one row."""
    from quantbandit.data import cache_folder, cache_status

    pieces = cache_status()
    if codes:
        pieces = pieces[pieces["code"].isin(_spelled(codes))]
    if output is options.Format.json:
        print_json({"folder": str(cache_folder()), "pieces": records(pieces)})
    elif output is options.Format.csv:
        print_csv(pieces)
    elif pieces.empty:
        print(f"Nothing {'of these ' if codes else ''}is cached in {cache_folder()}")
        log.info("`quantbandit data import FILE` and `quantbandit data fetch UNIVERSE` fill the cache.")
    else:
        print(f"{_count(pieces['code'].nunique(), 'code')} in {cache_folder()}")
        _print_pieces(pieces)


@app.command()
def clear(
    codes: Codes = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Remove cached prices. Files that the cache did not write are left alone."""
    from quantbandit.data.cache import Cache

    cache, chosen = Cache(), _spelled(codes or [])
    if not (files := cache.own_files(chosen)):
        print(f"Nothing to remove from {cache.folder}")
        return
    what = f"{_count(len(files), 'cached file')} from {cache.folder}"
    if not yes:
        typer.confirm(f"Remove {what}? (--yes skips this question)", abort=True, err=True)
    cache.clear(chosen)
    print(f"Removed {what}")


def _print_pieces(pieces: pd.DataFrame) -> None:
    from quantbandit.data.universes import listing

    rows = [
        (listing(list(group["code"]), 3), *about, f"{group['rows'].sum():,}")
        for about, group in pieces.groupby(["kind", "source", "first", "last"], sort=False)
    ]
    print_table(["codes", "kind", "source", "from", "to", "rows"], rows, left=5)


def _spelled(codes: list[str]) -> list[str]:
    from quantbandit.data.codes import normalise_code

    return [normalise_code(code) for word in codes for code in word.split(",")]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
