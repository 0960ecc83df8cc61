"""Options that several commands share, and the market that they name."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from quantbandit.errors import QuantbanditError

if TYPE_CHECKING:
    from quantbandit.data import Market


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


PANEL = "Prices"
Universe = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="sz100, sz-large100, demo (simulated; the default), codes with commas between them, "
        "a file of codes, or an index such as 399330.SZ.",
        rich_help_panel=PANEL,
    ),
]
Prices = Annotated[
    list[Path] | None,
    Option(metavar="PATH...", help="Price files or folders, in place of a universe.", rich_help_panel=PANEL),
]
Start = Annotated[str | None, Option(metavar="DATE", help="First day, as 2016-07-01.", rich_help_panel=PANEL)]
End = Annotated[str | None, Option(metavar="DATE", help="Last day, included.", rich_help_panel=PANEL)]
Source = Annotated[
    str | None,
    Option(
        metavar="tushare|yahoo",
        help="Where to get what the cache lacks. Default: Tushare with a token, Yahoo without.",
        rich_help_panel=PANEL,
    ),
]
Offline = Annotated[bool, Option("--offline", help="Use the cache alone.", rich_help_panel=PANEL)]
AllowMissing = Annotated[
    bool,
    Option("--allow-missing", help="Go on without members that have no prices.", rich_help_panel=PANEL),
]
Adjusted = Annotated[
    bool | None,
    Option("--adjusted/--raw", help="Say whether the files' prices are adjusted.", rich_help_panel=PANEL),
]
DayFirst = Annotated[
    bool | None,
    Option("--dayfirst/--monthfirst", help="Say how to read dates like 01/02/2024.", rich_help_panel=PANEL),
]
OutputFormat = Annotated[Format, Option("--format", help="How to print the result.")]


def open_market(
    universe: str | None,
    prices: list[Path] | None,
    start: str | None = None,
    end: str | None = None,
    *,
    source: str | None = None,
    offline: bool = False,
    allow_missing: bool = False,
    adjusted: bool | None = None,
    dayfirst: bool | None = None,
) -> Market:
    """The market that a command's options name; `demo` if they name none."""
    from quantbandit import data

    if universe and prices:
        raise QuantbanditError("Give --universe or --prices, not both.")
    if prices:
        return data.read_prices(prices, adjusted=adjusted, dayfirst=dayfirst)
    return data.load(
        universe or "demo", start=start, end=end, source=source, offline=offline, allow_missing=allow_missing
    )
