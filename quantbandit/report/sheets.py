"""The report's tables, as text in cells. The template escapes every one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from quantbandit.analysis import activity, paths, risk
from quantbandit.analysis.study import Study
from quantbandit.analysis.trades import REASONS
from quantbandit.engine import Board
from quantbandit.report import style, table
from quantbandit.report.table import figure
from quantbandit.strategies import BENCHMARK

_MOST_STOCKS = 5


class Cell(NamedTuple):
    text: str
    below: str = ""  # in small type
    shade: str = ""  # a background colour


@dataclass(frozen=True)
class Sheet:
    """A table. `kind` is "wide" if its rows become cards on a phone, "calendar" or "plain"."""

    title: str
    header: list[str]
    rows: list[tuple[str, list[Cell]]]
    note: str = ""
    kind: str = "wide"


def summary(study: Study) -> Sheet:
    """The table that the command prints."""
    header, rows = table.table(study.summary)
    cells = [(name, list(map(Cell, medians, ranges))) for name, medians, ranges in rows]
    return Sheet("", header, cells, table.legend(study.run))


def tests(study: Study) -> Sheet:
    """Each strategy against its two rivals."""
    rows = []
    for name, row in study.significance.drop(BENCHMARK).iterrows():
        cells = [Cell("yes" if row["skilled"] else "no evidence")]
        for rival in ("", "twin_"):
            cells += [_interval(row, f"{rival}excess", "+.1%"), Cell(_p_value(row[f"{rival}p_value"]))]
        rows.append((name, [*cells, Cell(figure(row["detectable_edge"], ".1%"))]))
    header = [
        "Strategy",
        "Skill",
        "Over equal weight",
        "p-value",
        "Over its twin",
        "p-value",
        "Smallest edge",
    ]
    note = (
        "Average returns a year, not compounded, with 90% intervals over price histories. A twin trades on "
        "the same days as its strategy but picks at random. The p-values allow for the number of strategies, "
        "and skill needs both at 0.05 or less. The smallest edge is what would be found four times in five."
    )
    return Sheet("The tests", header, rows, note)


def ranking(study: Study) -> Sheet:
    """How far the table's figures and order could be the history's doing."""
    rows = []
    for name, row in study.significance.iterrows():
        cells = [_interval(row, "annual_return", "+.1%"), _interval(row, "sharpe", ".2f")]
        if name == BENCHMARK:
            cells += [Cell("")] * 2
        else:
            rank = row["confidence_set_p_value"]
            best = Cell(
                "yes" if row["in_confidence_set"] else "no", "" if np.isnan(rank) else f"p {_p_value(rank)}"
            )
            cells += [Cell(figure(row["deflated_sharpe"], ".2f")), best]
        rows.append((name, cells))
    header = ["Strategy", "Annual return", "Sharpe", "Deflated Sharpe", "Could be the best"]
    note = (
        "Medians over seeds, with 90% intervals over price histories. The deflated Sharpe ratio is a "
        "confidence, from 0 to 1, that the excess over equal weight is more than the luckiest of these "
        "strategies would show."
    )
    if len(study.run.tracks) > 1:
        note += " The last column is the 90% model confidence set for the average return."
    else:
        header, rows = header[:-1], [(name, cells[:-1]) for name, cells in rows]
    return Sheet("On another history", header, rows, note)


def risks(study: Study) -> Sheet:
    """Every figure of `analysis.risk`."""
    figures = risk.FIGURES.values()
    rows = [
        (name, [Cell(figure(value, each.style)) for value, each in zip(row, figures, strict=True)])
        for name, row in risk.risk(study.sample).iterrows()
    ]
    note = (
        "Medians over seeds. Alpha and beta are against equal weight. Value at risk and expected shortfall "
        "are for the worst 5% of days. The hit rate is the share of gains among days with a move."
    )
    return Sheet("Risk and return", ["Strategy", *(each.title for each in figures)], rows, note)


def costs(study: Study) -> Sheet:
    """Turnover and each kind of fee."""
    years = len(study.board.days) / study.board.market.days_per_year
    rows = []
    for name, done in study.activity.items():
        texts = [
            f"{done.turnover.sum() / years:,.1f}×",
            *(figure(fee / years, ".2%") for fee in done.fees),
            figure(study.slippage[name], "+.1%"),
            figure(study.summary.at[name, "large_order_share"], ".0%"),
        ]
        rows.append((name, list(map(Cell, texts))))
    fees = [fee.replace("_", " ").capitalize() for fee in activity.FEES]
    note = (
        "Turnover and fees are a year's, as shares of equity, averaged over seeds. “+10 bp” is the change in "
        "the median annual return if each order slipped by 10 more basis points. A large order is over 1% of "
        "its stock's turnover that day, and would probably move the price."
    )
    return Sheet("Turnover and costs", ["Strategy", "Turnover", *fees, "+10 bp", "Large orders"], rows, note)


def refusals(study: Study) -> Sheet:
    """Orders that did not fill, and seeds that cannot get out at the end."""
    refused = np.sum([done.refused for done in study.activity.values()], axis=0)
    kinds = list(zip(*np.nonzero(refused), strict=True))
    rows = []
    for name, done in study.activity.items():
        seeds, codes = activity.stuck(study.run, name)
        where = ", ".join(codes.index[:3]) + (f" and {len(codes) - 3} more" if len(codes) > 3 else "")
        cells = [Cell(f"{done.refused[kind]:,.2f}".removesuffix(".00")) for kind in kinds]
        rows.append((name, [*cells, Cell(f"{seeds:,} of {study.board.settings.seeds:,}", where)]))
    header = [f"{('Buy', 'Sell')[side]}: {REASONS[reason]}" for side, reason in kinds]
    note = (
        (
            "Orders a seed, on average; a refused sale counts again each day. "
            if kinds
            else "None was refused. "
        )
        + "A seed is stuck if it ends in a stock that is not trading or closed at its lower limit. That "
        "holding counts at its last price, which it may never fetch."
    )
    return Sheet("Orders refused", ["Strategy", *header, "Seeds stuck at the end"], rows, note)


def months(study: Study, name: str, seed: int) -> Sheet:
    """One seed's return in each month and year."""
    returns, days = study.sample.track(name).returns[:, [seed]], study.board.days
    monthly = {(at.year, at.month): value for at, value in paths.by_period(returns, days, "M")[0].items()}
    market = paths.by_period(study.board.equal_weight[:, None], days, "Y")[0]
    rows = []
    for at, total in paths.by_period(returns, days, "Y")[0].items():
        values = (monthly.get((at.year, month)) for month in range(1, 13))
        cells = [Cell("") if value is None else _shaded(value) for value in values]
        rows.append(
            (str(at.year), [*cells, Cell(*(figure(100 * each, "+.0f") for each in (total, market[at])))])
        )
    header = ["", *"JFMAMJJASOND", "Year"]
    note = f"In percent, with equal weight's year in small type. {_seed(study, seed)}"
    return Sheet("Month by month", header, rows, note, "calendar")


def drawdowns(study: Study, name: str, seed: int) -> Sheet:
    """One seed's deepest falls."""
    falls = paths.worst_drawdowns(study.run.track(name).equity[seed], study.board)
    rows = [
        (figure(depth, ".1%"), [*(Cell(_day(day)) for day in dates), Cell(f"{days:,}")])
        for depth, *dates, days in falls.itertuples(index=False)
    ]
    header = ["Depth", "From", "Trough", "Recovered", "Days"]
    note = _seed(study, seed) + ("" if rows else " Equity never fell.")
    return Sheet("Worst drawdowns", header, rows, note, "plain")


def stocks(study: Study, name: str) -> Sheet:
    """The stocks that made or lost the most."""
    done, board = study.activity[name], study.board
    held, profit = done.held[:, :-1].mean(axis=0), done.profit
    gains, losses = profit[profit > 0].sum(), profit[profit < 0].sum()
    rows = []
    for arm in np.argsort(-np.abs(profit) - (held > 0), kind="stable")[:_MOST_STOCKS]:
        if held[arm]:
            total, kind = (gains, "gains") if profit[arm] > 0 else (losses, "losses")
            share = f"{profit[arm] / total:.0%} of {kind}" if total else ""
            cells = [figure(held[arm], ".1%"), figure(profit[arm], "+.1%"), share]
            rows.append((_stock(board, arm), list(map(Cell, cells))))
    note = "" if rows else "No stock was ever held."
    return Sheet("Largest gains and losses", ["Stock", "Time held", "Profit", "Share"], rows, note, "plain")


def fits(study: Study) -> Sheet:
    """The stable fits of the stocks held most."""
    columns = {"alpha": ("α", ".2f"), "beta": ("β", "+.2f"), "scale": ("Scale", ".2%")}
    rows = []
    for code, fit in study.fits.dropna(subset="alpha").head(_MOST_STOCKS).iterrows():
        cells = [Cell(figure(fit[column], form)) for column, (_, form) in columns.items()]
        rows.append((_stock(study.board, study.board.codes.get_loc(code)), [*cells, Cell(fit["best"])]))
    header = ["Stock", *(title for title, _ in columns.values()), "Best law"]
    return Sheet("Fits of the stocks held most" if rows else "", header, rows, kind="plain")


def renamed(study: Study) -> list[str]:
    """For each name that charts cannot draw, what they call it."""
    kinds = {"strategy": list(study.run.tracks), "stock": list(study.board.market.codes)}
    return [
        f"{kind} {number} is {name}"
        for kind, names in kinds.items()
        for number, name in enumerate(names, 1)
        if not name.isascii() and not style.drawable(name, "")
    ]


def _stock(board: Board, arm: int) -> str:
    code = board.codes[arm]
    name = board.market.stocks.at[code, "name"]
    return code if name == code else f"{code} {name}".strip()


def _seed(study: Study, seed: int) -> str:
    return "" if study.board.settings.seeds == 1 else f"For seed {seed}, which ends in the middle."


def _day(day: pd.Timestamp) -> str:
    return "not yet" if pd.isna(day) else f"{day:%Y-%m-%d}"


def _interval(row: pd.Series, column: str, form: str) -> Cell:
    low, high = row[f"{column}_low"], row[f"{column}_high"]
    return Cell(
        figure(row[column], form), f"{figure(low, form)} to {figure(high, form)}" if low < high else ""
    )


def _p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else figure(value, ".3f" if value < 0.1 else ".2f")


def _shaded(value: float) -> Cell:
    strength = round(200 * min(abs(value) / 0.25, 1))
    return Cell(figure(100 * value, ".0f"), shade=f"{style.GAIN if value > 0 else style.LOSS}{strength:02x}")
