"""Groups of options that commands share, each written once as a function."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from quantbandit.cli import options

_RUN, _COSTS, _WORK = "Run", "Costs, as shares of an order's value", "Where to run"


def _option(panel: str, metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel=panel)


STRATEGY_HELP = (
    "A name such as asymmetric-ts or adaptive, with any parameters as in epsilon-greedy:epsilon=0.01, "
    "or a .py file of your own."
)
Strategies = Annotated[
    list[str] | None,
    Option(
        "--strategy",
        metavar="NAME",
        help=f"{STRATEGY_HELP} Repeat for more. Default: epsilon-greedy, bootstrapped-ucb, symmetric-ts, "
        "asymmetric-ts and random.",
    ),
]
Seeds = Annotated[int, Option(metavar="N", help="How many times to run each strategy.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output of an earlier run.")]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of each group that it names as a parameter, and pass it their values."""
    own = inspect.signature(command, eval_str=True).parameters
    groups = {name: inspect.signature(_GROUPS[name]).parameters for name in own if name in _GROUPS}

    @wraps(command)
    def run(**values: Any) -> None:
        for name, members in groups.items():
            values[name] = _GROUPS[name](**{member: values.pop(member) for member in members})
        command(**values)

    spread = [each for name in own for each in (groups[name].values() if name in groups else [own[name]])]
    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in spread])
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in spread}
    return run


def _reading(
    source: options.Source = None,
    offline: options.Offline = False,
    allow_missing: options.AllowMissing = False,
    adjusted: options.Adjusted = None,
    dayfirst: options.DayFirst = None,
) -> dict[str, Any]:
    return locals()


def _trading(
    seed: Annotated[int, _option(_RUN, "N", "Where all the seeds' random streams start.")] = 0,
    rules: Annotated[
        str,
        _option(
            _RUN, "szse|paper", "szse: whole lots at the open, with costs. paper: at the close before, free."
        ),
    ] = "szse",
    capital: Annotated[float, _option(_RUN, "YUAN", "Money at the start.")] = 1_000_000,
    hold: Annotated[int, _option(_RUN, "K", "Hold the K best-scored stocks.")] = 1,
    rebalance: Annotated[int, _option(_RUN, "N", "Decide every N days.")] = 1,
    feedback: Annotated[
        str, _option(_RUN, "bandit|full", "Tell a strategy the returns of what it holds, or of every stock.")
    ] = "bandit",
    warmup: Annotated[int, _option(_RUN, "DAYS", "Days before the start that teach scale and shape.")] = 250,
    risk_free: Annotated[float, _option(_RUN, "RATE", "Yearly rate in the Sharpe ratio, as 0.02.")] = 0,
    commission: Annotated[float | None, _option(_COSTS, "RATE", "Each side. Under szse, 0.00025.")] = None,
    min_commission: Annotated[float | None, _option(_COSTS, "YUAN", "For each order. Under szse, 5.")] = None,
    transfer_fee: Annotated[float | None, _option(_COSTS, "RATE", "Each side. Under szse, by date.")] = None,
    stamp_duty: Annotated[float | None, _option(_COSTS, "RATE", "On sales. Under szse, by date.")] = None,
    slippage: Annotated[float, _option(_COSTS, "RATE", "Each side; 0.001 is 10 basis points.")] = 0,
    recovery: Annotated[
        float, _option(_COSTS, "SHARE", "What a delisted holding pays of its last value.")
    ] = 1,
) -> dict[str, Any]:
    settings = dict(locals())
    from quantbandit.engine import Rules

    costs = {name: settings.pop(name) for name in list(vars(Rules()))[1:]}
    return settings | {"rules": Rules(rules.lower(), **costs)}


def _crew(
    workers: Annotated[
        int | None, _option(_WORK, "N", "Local cores to use. Never changes the result.")
    ] = None,
    scheduler: Annotated[
        str | None, _option(_WORK, "ADDRESS", "A Dask scheduler, as tcp://HOST:8786.")
    ] = None,
) -> dict[str, Any]:
    return locals()


_GROUPS: dict[str, Callable[..., dict[str, Any]]] = {"reading": _reading, "trading": _trading, "crew": _crew}
