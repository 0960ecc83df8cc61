"""`quantbandit report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from quantbandit._progress import log
from quantbandit.cli import output


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run that --out or result.save() wrote.")],
    page: Annotated[
        Path | None,
        Option("--report", "--out", metavar="FILE.html", help="Where to write. Default: DIR/report.html."),
    ] = None,
) -> None:
    """Write the HTML report of a saved run, and print its table and verdict. Needs no cache and no rerun."""
    from quantbandit.report import table
    from quantbandit.result import load_result

    result = load_result(folder)
    written = result.report(page or folder / "report.html")
    print(table.title(result.run), table.text(result.summary()), sep="\n\n", end="\n\n")
    output.print_words(result.verdict(), "", table.legend(result.run), *table.notes(result.run))
    log.info(f"Wrote {written}")
