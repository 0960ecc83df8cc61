"""A sweep's cells: laying out the grid, and running one."""

from __future__ import annotations

import hashlib
import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from math import prod
from typing import Any

import numpy as np

from quantbandit._progress import listening
from quantbandit.analysis.luck import excess
from quantbandit.analysis.summary import summarise
from quantbandit.data import Market
from quantbandit.engine import Board, Settings, run_backtest
from quantbandit.engine.backtest import check_size
from quantbandit.errors import QuantbanditError, unknown
from quantbandit.experiments.sweeps.fingerprint import fingerprint
from quantbandit.strategies import Strategy, StrategyLike, catalog
from quantbandit.strategies.base import label

# Costs are left out: a sweep chooses among what a researcher can choose.
SETTINGS = ("hold", "rebalance", "feedback", "warmup")
MOST_CELLS = 100_000
_FORMAT = 1


@dataclass(frozen=True)
class Variant:
    """A strategy at one point of the grid."""

    make: Callable[[], Strategy]
    values: dict[str, Any]
    label: str
    family: str  # the label without the grid's parameters


@dataclass(frozen=True)
class Cell:
    """One backtest of a sweep. Cells with the same `group`, a universe and a window, are rivals."""

    market: int
    settings: Settings
    strategy: int
    values: dict[str, Any]  # its place in the grid
    label: str

    @property
    def group(self) -> tuple[int, str | None, str | None]:
        return self.market, self.settings.start, self.settings.end


class Plan:
    """The markets, strategies and cells of a sweep. Called with a cell's number, it runs that cell."""

    def __init__(
        self,
        markets: Sequence[Market],
        strategies: Iterable[StrategyLike],
        grid: Mapping[str, Sequence[Any]],
        windows: Sequence[Settings],
    ) -> None:
        given = [catalog.make_strategy(one) if isinstance(one, Strategy) else one for one in strategies]
        recipes = [catalog.recipe(one) for one in given]
        _check(grid, [cls for cls, _ in recipes], len(markets) * len(windows))
        self.markets = list(markets)
        self.threads: int | None = 1
        self.variants = [each for pair in zip(given, recipes, strict=True) for each in _variants(*pair, grid)]
        self._board: Board | None = None
        self.cells = []
        for (number, market), window in product(enumerate(markets), windows):
            days = market.days[market.window(window.start, window.end)]
            window = replace(window, start=f"{days[0]:%Y-%m-%d}", end=f"{days[-1]:%Y-%m-%d}")
            for changes in _points(grid, [key for key in grid if key in SETTINGS]):
                settings = replace(window, **changes)
                check_size(Board(market, settings), 1)
                for place, variant in enumerate(self.variants):
                    name = " ".join([variant.label, *(f"{key}={value}" for key, value in changes.items())])
                    self.cells.append(Cell(number, settings, place, variant.values | changes, name))
        if len({(cell.group, cell.label) for cell in self.cells}) < len(self.cells):
            raise QuantbanditError("A strategy, a window or a value of the grid is given twice.")

    def keys(self) -> list[str]:
        """For each cell, a digest of its data, code and settings."""
        codes = [fingerprint(variant.make()) for variant in self.variants]
        texts = (
            f"{self.markets[cell.market].digest}{codes[cell.strategy]}{cell.settings}" for cell in self.cells
        )
        return [hashlib.sha256(f"{_FORMAT}{text}".encode()).hexdigest() for text in texts]

    def strategy(self, cell: Cell) -> Strategy:
        """A new instance of the cell's strategy. None is kept, since each may hold a table."""
        return self.variants[cell.strategy].make()

    def board(self, cell: Cell) -> Board:
        """The cell's board. Neighbouring cells share it."""
        board, market = self._board, self.markets[cell.market]
        if board is None or board.market is not market or board.settings != cell.settings:
            board = self._board = Board(market, cell.settings)
        return board

    def __call__(self, number: int) -> bytes:
        cell = self.cells[number]
        with listening(None):
            run = run_backtest(self.board(cell), {"cell": self.strategy(cell)}, self.threads)
        figures = json.dumps(summarise(run).loc["cell"].to_dict())
        content = io.BytesIO()
        picks = run.tracks["cell"].picks.astype(np.min_scalar_type(-len(run.board.codes)))
        np.savez(content, figures=figures, excess=excess(run, "cell"), picks=picks)
        return content.getvalue()


def _variants(
    given: StrategyLike, recipe: tuple[type[Strategy], dict[str, Any]], grid: Mapping[str, Sequence[Any]]
) -> Iterator[Variant]:
    """A strategy at each point of the parameters that it takes."""
    cls, parameters = recipe
    keys = [key for key in grid if key not in SETTINGS and catalog.takes(cls, key)]
    if isinstance(given, Strategy):
        if not keys:
            yield Variant(partial(deepcopy, given), {}, given.label, given.label)
            return
        if fingerprint(given) != fingerprint(catalog.construct(cls, parameters)):
            raise QuantbanditError(
                f"{given.label} is not what its parameters alone would make, so the grid cannot make it "
                "again. Give its class, or pass all that it needs as parameters."
            )
    family = label(cls.name, {key: value for key, value in parameters.items() if key not in keys})
    shown = {key: _shown(key, grid[key]) for key in keys}
    for values, words in zip(_points(grid, keys), _points(shown, keys), strict=True):
        make = partial(catalog.construct, cls, parameters | values)
        make()  # refuses a bad value before anything runs
        yield Variant(make, words, label(cls.name, parameters | words), family)


def _shown(key: str, values: Sequence[Any]) -> list[Any]:
    """Values as a table can hold them: numbers and texts as they are, all else by name or by position."""
    if all(isinstance(value, str | int | float | None) for value in values):
        return list(values)
    names = [label("", {key: value}).removeprefix(f":{key}=") for value in values]
    apart = all(names) and len(set(names)) == len(names)
    return names if apart else [f"#{place + 1}" for place in range(len(values))]


def _points(grid: Mapping[str, Sequence[Any]], keys: list[str]) -> Iterator[dict[str, Any]]:
    return (dict(zip(keys, values, strict=True)) for values in product(*(grid[key] for key in keys)))


def _check(grid: Mapping[str, Sequence[Any]], classes: list[type[Strategy]], groups: int) -> None:
    for key, values in grid.items():
        if key not in SETTINGS and not any(catalog.takes(cls, key) for cls in classes):
            known = dict.fromkeys(
                [*(name for cls in classes for name in catalog.parameters_of(cls)), *SETTINGS]
            )
            raise unknown("grid key", key, known)
        if key in SETTINGS and (both := [cls.name for cls in classes if key in catalog.parameters_of(cls)]):
            raise QuantbanditError(
                f"{key} is a setting of the run and a parameter of {both[0]}. Rename that one."
            )
        if not len(values):
            raise QuantbanditError(f"The grid has no value for {key}.")
    sizes = (
        prod(len(values) for key, values in grid.items() if key in SETTINGS or catalog.takes(cls, key))
        for cls in classes
    )
    if (cells := groups * sum(sizes)) > MOST_CELLS:
        raise QuantbanditError(f"This sweep has {cells:,} cells; the limit is {MOST_CELLS:,}.")
