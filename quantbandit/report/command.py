"""The command that repeats a run, or the reason why there is none."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

from quantbandit._version import __version__
from quantbandit.data import Market
from quantbandit.data.demo import simulate_market
from quantbandit.data.market import Day
from quantbandit.engine import Rules, Run, Settings, replay
from quantbandit.engine.loop import runs_compiled
from quantbandit.strategies import Strategy, built_in

_UNIVERSES = ("sz100", "sz-large100")


@dataclass(frozen=True)
class Repeat:
    """How to repeat a run: a `command` if one can, what else must be known, and the `version` that ran it."""

    command: str | None
    note: str = ""
    version: str = __version__


def repeat(run: Run, own: list[str]) -> Repeat:
    """The command for a run that was started from Python, unless some strategies are the user's `own`."""
    market, settings = run.board.market, run.board.settings
    if list(run.tracks) == [replay.NAME]:
        return Repeat(None, "No command repeats this run: it replays picks that were given in Python.")
    if own:
        return Repeat(
            None, f"No command is known to repeat this run: it needs the Python code behind {', '.join(own)}."
        )
    data, note = _data(market, settings)
    if not data:
        return Repeat(None, "No command is known to repeat this run: its prices were given in Python.")

    words = ["quantbandit", "backtest", *data]
    for name in run.tracks:
        words += ["--strategy", name]
    window = {"start": settings.start or market.about.start, "end": settings.end or market.about.end}
    if window["end"] and market.about.end:
        window["end"] = min(window["end"], market.about.end)  # a later one would load more than was run
    given = asdict(settings) | asdict(settings.rules) | window | {"rules": settings.rules.name}
    usual = asdict(Settings()) | asdict(Rules(settings.rules.name)) | {"seeds": None, "seed": None}
    for option, value in given.items():
        if value != usual[option]:
            words += [f"--{option.replace('_', '-')}", str(value).removesuffix(".0")]
    return Repeat(shlex.join(words), note)


def own_code(run: Run, strategies: Mapping[str, Strategy]) -> list[str]:
    """The tracks that no built-in name stands for. A user's class may well be called as one of ours is."""
    return [
        name
        for name in run.tracks
        if not (
            runs_compiled(strategies[name]) if name in strategies else name.partition(":")[0] in built_in()
        )
    ]


@lru_cache(maxsize=8)
def _demo_digest(last: Day) -> str:
    return simulate_market().until(last).digest


def _data(market: Market, settings: Settings) -> tuple[list[str], str]:
    """The options that name the prices, if any do, and a caution about them."""
    about = market.about
    if about.simulated:
        is_demo = market.digest == _demo_digest(market.days[-1])
        return (["--universe", "demo"] if is_demo else []), ""
    same = "It repeats the run if the prices have the same hash."
    if about.name == about.source and Path(about.name).suffix[1:].isalnum():
        adjusted = ["--adjusted"] * bool(market.stocks["adjusted"].all())
        return ["--prices", about.name, *adjusted], f"Run it in that file's folder. {same}"
    if not about.source or not about.end:
        return [], ""
    if settings.start not in (None, about.start) or settings.end not in (None, about.end):
        same = "It loads the prices of this window alone, so its hash will differ, and single seeds may."
    index = about.name.removeprefix("members of ")
    universe = index if index != about.name or index in _UNIVERSES else ",".join(market.codes)
    return ["--universe", universe, *["--allow-missing"] * bool(about.missing)], same
