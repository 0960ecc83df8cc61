"""From `epsilon-greedy:epsilon=0.01` or `momentum.py:days=60` to a strategy."""

import inspect
import pkgutil
import re
import runpy
import sys
import traceback
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from quantbandit._jit import is_compiled
from quantbandit.errors import QuantbanditError, unknown
from quantbandit.strategies.base import Strategy

StrategyLike = str | Path | Strategy | type[Strategy]

DEFAULT = ("epsilon-greedy", "bootstrapped-ucb", "symmetric-ts", "asymmetric-ts", "random")
BENCHMARK = "equal-weight"

_SPEC = re.compile(r"(?P<name>.+\.py|[^:]*)(?::(?P<parameters>.*))?", re.IGNORECASE)
_WORDS = {"true": True, "false": False, "none": None}


class StrategyError(QuantbanditError):
    """A fault in a user's strategy. The message ends with the traceback through the user's own code."""

    @classmethod
    def of(cls, error: BaseException, where: str) -> "StrategyError":
        """Wrap `error`, leaving out the frames that lead from our code to the user's."""
        trace = traceback.TracebackException.from_exception(error)
        ours = (str(Path(__file__).parents[1]), "<frozen ")
        while trace.stack and trace.stack[0].filename.startswith(ours):
            del trace.stack[0]
        return cls(f"{where}:\n{''.join(trace.format()).rstrip()}")


@cache
def built_in() -> dict[str, type[Strategy]]:
    """Our strategies by name: each is the class in the module of that name in this package."""
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    found = {name: _built_in(name) for name in (module.name.replace("_", "-") for module in modules)}
    return {name: cls for name, cls in found.items() if cls}


def make_strategy(given: StrategyLike) -> Strategy:
    """The strategy that a name, a file, a class or an instance stands for."""
    if isinstance(given, Strategy) and not is_compiled(type(given)):
        return given
    strategy = construct(*recipe(given))
    if isinstance(given, Strategy):  # one of ours, which keeps whatever else was set on it
        vars(strategy).update(vars(given) | vars(strategy))
    return strategy


def recipe(given: StrategyLike) -> tuple[type[Strategy], dict[str, Any]]:
    """A strategy's class, and the parameters that it was given."""
    if isinstance(given, Strategy):
        return type(given), given._given | _changed(given)
    if isinstance(given, type) and issubclass(given, Strategy):
        return given, {}
    if not isinstance(given, str | Path) or not (spec := _SPEC.fullmatch(str(given).strip())):
        raise QuantbanditError(f"{given!r} is not a strategy. Give a name, a .py file or a qb.Strategy.")
    name = spec["name"]
    if name == BENCHMARK:
        raise QuantbanditError(f"{BENCHMARK} is a benchmark, not a strategy. Every backtest includes it.")
    cls = (
        _from_file(Path(name).expanduser())
        if name.lower().endswith(".py")
        else _built_in(name.lower().replace("_", "-"))
    )
    if cls is None:
        raise unknown("strategy", name, built_in())
    return cls, _parse(spec["parameters"] or "")


def parameters_of(cls: type[Strategy]) -> list[str]:
    """The names of the parameters that a strategy takes."""
    return [] if cls.__init__ is object.__init__ else list(inspect.signature(cls.__init__).parameters)[1:]


def takes(cls: type[Strategy], parameter: str) -> bool:
    """Whether a strategy accepts this parameter."""
    names = parameters_of(cls)
    return parameter in names or bool(names and inspect.getfullargspec(cls.__init__).varkw)


def as_list(given: StrategyLike | Iterable[StrategyLike] | None) -> list[Any]:
    """One strategy or several as a list; the paper's four and `random` for None."""
    if given is None:
        return list(DEFAULT)
    several = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not several:
        raise QuantbanditError("There is no strategy to run.")
    return several


def make_strategies(given: StrategyLike | Iterable[StrategyLike] | None) -> dict[str, Strategy]:
    """One strategy or several, by label."""
    strategies = [make_strategy(one) for one in as_list(given)]
    label, count = Counter([BENCHMARK, *(strategy.label for strategy in strategies)]).most_common(1)[0]
    if count > 1:
        raise QuantbanditError(f"Two strategies are called {label!r}. Give one of them another `name`.")
    return {strategy.label: strategy for strategy in strategies}


def parse_value(text: str) -> Any:
    """A parameter's value as typed: a whole number, a number, true, false, none, or else text."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return _WORDS.get(text.strip().lower(), text.strip())


def _changed(strategy: Strategy) -> dict[str, Any]:
    """The parameters that were set anew on one of ours, which keep each under its own name."""
    if not is_compiled(cls := type(strategy)):
        return {}
    built, now = vars(cls(**strategy._given)), vars(strategy)
    return {key: now[key] for key in parameters_of(cls) if now.get(key) != built.get(key)}


def _parse(text: str) -> dict[str, Any]:
    parameters = {}
    for pair in filter(None, text.split(",")):
        key, equals, value = pair.partition("=")
        key = key.strip().replace("-", "_")
        if not equals or key in parameters:
            raise QuantbanditError(f"Write each parameter once, as name=value; {pair!r} in {text!r} is not.")
        parameters[key] = parse_value(value)
    return parameters


def construct(cls: type[Strategy], parameters: dict[str, Any]) -> Strategy:
    """An instance of `cls`, with a clear error for a parameter that it does not take."""
    if strangers := [key for key in parameters if not takes(cls, key)]:
        raise unknown(f"{cls.name} parameter", strangers[0], parameters_of(cls))
    try:
        return cls(**parameters)
    except QuantbanditError as error:
        raise QuantbanditError(f"{cls.name}: {error}") from None
    except Exception as error:
        raise StrategyError.of(error, f"Strategy {cls.name!r} could not be made") from error


def _built_in(name: str) -> type[Strategy] | None:
    stem = name.replace("-", "_")
    if not (stem.isidentifier() and Path(__file__).with_name(f"{stem}.py").is_file()):
        return None
    module = import_module(f"quantbandit.strategies.{stem}")
    return next((cls for cls in _defined_in(vars(module)) if is_compiled(cls) and cls.name == name), None)


def _from_file(path: Path) -> type[Strategy]:
    if not path.is_file():
        raise QuantbanditError(f"There is no strategy file {path}.")
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # for the modules beside it
    try:
        # No module is kept, so the class travels to workers by value.
        scope = runpy.run_path(str(path), run_name=f"<{path.stem}>")
    except Exception as error:
        raise StrategyError.of(error, f"Strategy file {path} could not be loaded") from error
    classes = _defined_in(scope)
    leaves = [cls for cls in classes if not any(cls in other.__mro__[1:] for other in classes)]
    if len(leaves) != 1:
        found = ", ".join(cls.__name__ for cls in leaves) or "none"
        raise QuantbanditError(f"{path} must define one subclass of qb.Strategy; it has {found}.")
    return leaves[0]


def _defined_in(scope: dict[str, Any]) -> list[type[Strategy]]:
    classes = dict.fromkeys(value for value in scope.values() if isinstance(value, type))
    return [cls for cls in classes if issubclass(cls, Strategy) and cls.__module__ == scope["__name__"]]
