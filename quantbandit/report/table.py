"""A run's heading and table in words, shared by the terminal, notebooks and the report."""

from html import escape

import numpy as np
import pandas as pd

from quantbandit.data.market import as_day
from quantbandit.engine import Run
from quantbandit.strategies import BENCHMARK

# Column of `summary()`: its title and its format.
_COLUMNS = {
    "regret": ("Regret", ".2f"),
    "annual_return": ("Annual return", "+.1%"),
    "sharpe": ("Sharpe", ".2f"),
    "max_drawdown": ("Max drawdown", ".0%"),
    "annual_return_before_costs": ("Before costs", "+.1%"),
    "trades_per_year": ("Trades a year", ".0f"),
}


def counted(number: int, noun: str) -> str:
    """`1 seed`, `1,000 seeds`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(value: float, style: str) -> str:
    """A number in a format, with no sign on zero; n/a if it is undefined."""
    if np.isnan(value):
        return "n/a"
    text = format(value, style)
    return text.lstrip("+-") if not text.strip("+-0.%,") else text


def title(run: Run) -> str:
    """The data, window, rules and seeds in one line."""
    board, settings = run.board, run.board.settings
    window = f"{board.days[0]:%Y-%m-%d} to {board.days[-1]:%Y-%m-%d} ({counted(len(board.days), 'day')})"
    parts = [counted(len(board.codes), "stock"), window, f"{settings.rules.name} rules"]
    return f"{board.market.about.label}: {', '.join(parts)}, {counted(settings.seeds, 'seed')}"


def table(summary: pd.DataFrame) -> tuple[list[str], list[tuple[str, list[str], list[str]]]]:
    """The header, and for each strategy its name, its medians and its ranges (blank where it has none)."""
    rows = []
    for name, row in summary.iterrows():
        medians, ranges = [], []
        for column, (_, style) in _COLUMNS.items():
            low, high = row.get(f"{column}_p05", np.nan), row.get(f"{column}_p95", np.nan)
            medians.append(
                "" if name == BENCHMARK and column == "trades_per_year" else figure(row[column], style)
            )
            ranges.append(f"{figure(low, style)} to {figure(high, style)}" if low < high else "")
        rows.append((str(name), medians, ranges))
    return ["Strategy", *(heading for heading, _ in _COLUMNS.values())], rows


def legend(run: Run) -> str:
    """How to read the table."""
    spread = "Medians over seeds, with the 5% to 95% range below. " if run.board.settings.seeds > 1 else ""
    return f"{spread}Regret is log return behind {run.best[0]}, the best stock in hindsight."


def rules_applied(run: Run) -> str:
    """The fills, sizes, costs and settings of this run, and where the data bent them."""
    board, settings = run.board, run.board.settings
    market, rules = board.market, settings.rules
    if rules.name == "paper":
        parts = ["fills at the previous close"]
    else:
        opens = ~np.isnan(market.open.to_numpy()[board.rows])[market.traded[board.rows]]
        where = (
            "open" if opens.all() else "open, or the close without one" if opens.any() else "close (no opens)"
        )
        parts = [f"fills at the {where}"]
    parts.append(_for_some(board.least_shares > 0, "lots of 100", "no lots"))
    parts.append("suspensions enforced")
    parts.append(_for_some(market.a_shares, "price limits", "no price limits"))
    if (market.a_shares & market.stocks["adjusted"].to_numpy()).any():
        parts.append("limits judged from returns where prices are adjusted")
    costs = []
    if rules.commission or rules.min_commission:
        costs.append(f"commission {100 * (rules.commission or 0):g}% (at least {rules.min_commission:g})")
    for tax, rate in {"transfer fee": rules.transfer_fee, "stamp duty": rules.stamp_duty}.items():
        if rate != 0 and market.a_shares.any():
            costs.append(
                _for_some(market.a_shares, f"{tax} {'by date' if rate is None else f'{100 * rate:g}%'}")
            )
    if rules.slippage:
        costs.append(f"slippage {100 * rules.slippage:g}%")
    parts += [*(costs or ["no costs"]), f"capital {settings.capital:,.0f}"]
    unusual = {
        f"{settings.hold} stocks held": settings.hold > 1,
        f"a decision every {settings.rebalance} days": settings.rebalance > 1,
        "every stock's return seen": settings.feedback == "full",
        f"warm-up of {counted(settings.warmup, 'day')}": settings.warmup != 250,
        f"{rules.recovery:.0%} recovered on delisting": rules.recovery != 1,
        f"risk-free rate {100 * settings.risk_free:g}%": settings.risk_free != 0,
    }
    return f"Rules: {', '.join([*parts, *(words for words, applies in unusual.items() if applies)])}."


def notes(run: Run) -> list[str]:
    """All that a reader must know about the rules and the data."""
    market = run.board.market
    lines = [rules_applied(run), *market.about.notes]
    end, last = run.board.settings.end, market.days[-1]
    if end and end > (market.about.end or f"{last:%Y-%m-%d}") and (as_day(end) - last).days > 3:
        lines.append(
            f"The run stops short of {end}, since the prices that were loaded end on {last:%Y-%m-%d}."
        )
    if market.about.missing:
        lines.append(
            f"Left out for want of prices, which may flatter the result: {', '.join(market.about.missing)}."
        )
    if without := int((~market.stocks["dividends"]).sum()):
        lines.append(f"Returns leave out dividends for {counted(without, 'stock')} with raw closes alone.")
    return lines


def html(run: Run, summary: pd.DataFrame) -> str:
    """The heading, table and notes, for a notebook."""
    header, rows = table(summary)
    lines = ["".join(f"<th>{heading}</th>" for heading in header)]
    for name, medians, ranges in rows:
        cells = (
            f"<td>{median}<br><small>{spread}&nbsp;</small></td>"
            for median, spread in zip(medians, ranges, strict=True)
        )
        lines.append(f"<th>{escape(name)}</th>{''.join(cells)}")
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    footer = "<br>".join(map(escape, [legend(run), *notes(run)]))
    return f"<p><b>{escape(title(run))}</b></p><table>{body}</table><p><small>{footer}</small></p>"


def text(summary: pd.DataFrame) -> str:
    """The table in aligned plain text, each range below its median."""
    header, rows = table(summary)
    top, bottom = zip(
        *(heading.split(" ", 1) if at > 4 else ("", heading) for at, heading in enumerate(header)),
        strict=True,
    )
    lines = [list(top), list(bottom)]
    for name, medians, ranges in rows:
        lines += [[name, *medians], ["", *ranges]] if any(ranges) else [[name, *medians]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(2, ["-" * width for width in widths])
    aligned = ([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])] for line in lines)
    return "\n".join("  ".join(line).rstrip() for line in aligned)


def _for_some(stocks: np.ndarray, words: str, otherwise: str = "") -> str:
    return (
        words
        if stocks.all()
        else f"{words} for {counted(int(stocks.sum()), 'stock')}"
        if stocks.any()
        else otherwise
    )
