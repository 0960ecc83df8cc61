"""`quantbandit fit`: a stable law for every stock."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from quantbandit._files import replacing
from quantbandit._progress import log
from quantbandit.cli import options
from quantbandit.cli.options import Format
from quantbandit.cli.output import print_csv, print_json, print_table, records
from quantbandit.cli.run_options import with_groups
from quantbandit.errors import QuantbanditError, unknown

if TYPE_CHECKING:
    import pandas as pd

_PICTURES = (".png", ".svg", ".pdf")
_COLUMNS = {  # of the table: a title and how a row fills its cell
    "days": "{days}",
    "alpha": "{alpha:.2f} ±{alpha_se:.2f}",
    "beta": "{beta:z.2f} ±{beta_se:.2f}",
    "scale": "{scale:.2%} ±{scale_se:.2%}",
    "loc": "{loc:z.2%} ±{loc_se:.2%}",
    "mean": "{mean:z.2%}",
    "sample": "{sample_mean:z.2%}",
    "skew p": "{skew_p:.3f}",
    "KS": "{ks:.3f}",
    "VaR 1%": "{value_at_risk:.1%}",
}
_RIVALS = {"symm.": "aic_symmetric", "normal": "aic_normal", "t": "aic_student"}


@with_groups
def fit(
    *,
    universe: options.Universe = None,
    prices: options.Prices = None,
    start: options.Start = None,
    end: options.End = None,
    reading: dict[str, Any],
    output: options.OutputFormat = Format.table,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the fits to a .png, .svg or .pdf file.")
    ] = None,
    stock: Annotated[
        str | None,
        Option(metavar="CODE", help="Whose histogram and tails to draw. Default: the stock with most days."),
    ] = None,
) -> None:
    """Fit a stable law to each stock's daily log returns, and compare it with normal and Student-t laws."""
    if plot and plot.suffix.lower() not in _PICTURES:
        raise QuantbanditError(f"--plot takes a file that ends in {', '.join(_PICTURES)}, not {plot.name!r}.")
    if plot and not plot.parent.is_dir():
        raise QuantbanditError(f"--plot names a folder that does not exist: {plot.parent}.")
    if stock and not plot:
        raise QuantbanditError("--stock chooses the stock to draw, so it needs --plot FILE.")
    from quantbandit.returns import findings, fit_returns, log_returns

    market = options.open_market(universe, prices, start, end, **reading)
    fits = fit_returns(market, start, end)
    if plot:
        _draw(fits, log_returns(market, start, end)[_stock_to_draw(fits, stock)], plot)

    rows, notes = fits.reset_index(), [*findings(fits), *market.about.notes]
    if output is Format.json:
        print_json(
            fits.attrs | {"simulated": market.about.simulated, "notes": notes, "summary": records(rows)}
        )
    elif output is Format.csv:
        print_csv(rows.assign(**fits.attrs))
        log.info("\n".join(notes))
    else:
        print("Stable laws (S0) of daily log returns: {market}, {start} to {end}\n".format(**fits.attrs))
        print_table(["code", *_COLUMNS, *_RIVALS, "best"], map(_cells, rows.to_dict("records")))
        print("\n± is one standard error. mean is the law's and sample the sample's.")
        print("symm., normal and t are those laws' AIC less the stable law's: below 0, they fit better.")
        print(*filter(None, map(_remark, rows.to_dict("records"))), "", *notes, sep="\n")


def _cells(row: dict[Any, Any]) -> list[str]:
    if row["reason"]:
        return [row["code"], str(row["days"])]
    cells = [cell.format(**row).replace("nan%", "n/a").replace("nan", "n/a") for cell in _COLUMNS.values()]
    gaps = [row[column] - row["aic_stable"] for column in _RIVALS.values()]
    return [row["code"], *cells, *("n/a" if math.isnan(gap) else f"{gap:+z.1f}" for gap in gaps), row["best"]]


def _remark(row: dict[Any, Any]) -> str:
    if row["reason"]:
        return f"{row['code']} was not fitted. {row['reason']}"
    if not row["converged"]:
        return f"{row['code']}: the fit did not converge."
    return f"{row['code']}: on a bound in {row['at_bound']}." if row["at_bound"] else ""


def _stock_to_draw(fits: pd.DataFrame, asked: str | None) -> str:
    from quantbandit.data.codes import normalise_code

    if asked:
        code = asked if asked in fits.index else normalise_code(asked)
        if code not in fits.index:
            raise unknown("stock", asked, fits.index)
    else:
        code = str(fits["days"].where(fits["reason"] == "", 0).idxmax())
    if reason := fits["reason"][code]:
        raise QuantbanditError(f"{code} has no fit to draw. {reason}")
    return code


def _draw(fits: pd.DataFrame, returns: pd.Series, path: Path) -> None:
    from quantbandit.report.fits import fit_figure

    with replacing(path) as scratch:
        fit_figure(fits, returns).savefig(scratch, dpi=130)
    log.info(f"Drew {path}")
