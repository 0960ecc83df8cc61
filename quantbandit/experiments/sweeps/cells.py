"""A sweep's cells: laying out the grid, running one, and keeping the finished ones on disk."""

from __future__ import annotations

import hashlib
import io
import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from quantbandit._files import replacing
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
_KEPT_DAYS = 30


@dataclass(frozen=True)
class Cell:
    """One backtest of a sweep. Cells with the same `group`, a universe and a window, are rivals."""

    market: int
    settings: Settings
    strategy: int
    values: tuple[tuple[str, Any], ...]  # its place in the grid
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
        recipes = [catalog.recipe(strategy) for strategy in strategies]
        _check(grid, [cls for cls, _ in recipes], len(markets) * len(windows))
        self.markets = list(markets)
        self.threads: int | None = 1
        self.recipes: list[tuple[type[Strategy], dict[str, Any]]] = []
        self.families: list[str] = []  # each recipe's name without the grid's parameters
        self._board: Board | None = None
        variants = list(self._variants(recipes, grid))
        self.cells = []
        for (number, market), window in product(enumerate(markets), windows):
            days = market.days[market.window(window.start, window.end)]
            window = replace(window, start=f"{days[0]:%Y-%m-%d}", end=f"{days[-1]:%Y-%m-%d}")
            for changes in _points(grid, [key for key in grid if key in SETTINGS]):
                settings = replace(window, **changes)
                check_size(Board(market, settings), 1)
                for strategy, (variant, values) in enumerate(variants):
                    name = " ".join([variant, *(f"{key}={value}" for key, value in changes.items())])
                    self.cells.append(
                        Cell(number, settings, strategy, tuple((values | changes).items()), name)
                    )
        if len({(cell.group, cell.label) for cell in self.cells}) < len(self.cells):
            raise QuantbanditError("A strategy, a window or a value of the grid is given twice.")

    def keys(self) -> list[str]:
        """For each cell, a digest of its data, code and settings."""
        codes = [fingerprint(catalog.construct(*recipe)) for recipe in self.recipes]
        texts = (
            f"{self.markets[cell.market].digest}{codes[cell.strategy]}{cell.settings}" for cell in self.cells
        )
        return [hashlib.sha256(f"{_FORMAT}{text}".encode()).hexdigest() for text in texts]

    def strategy(self, cell: Cell) -> Strategy:
        """A new instance of the cell's strategy. None is kept, since each may hold a table."""
        return catalog.construct(*self.recipes[cell.strategy])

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
        self, recipes: list[tuple[type[Strategy], dict[str, Any]]], grid: Mapping[str, Sequence[Any]]
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each strategy at each point of the parameters that it takes."""
        for cls, given in recipes:
            for values in _points(
                grid, [key for key in grid if key not in SETTINGS and catalog.takes(cls, key)]
            ):
                self.recipes.append((cls, given | values))
                self.families.append(label(cls.name, {key: given[key] for key in given if key not in values}))
                yield catalog.construct(cls, given | values).label, values


class Store:
    """Finished cells, a file each, named by their keys. Files unused for 30 days are removed."""

    def __init__(self, folder: Path, keys: list[str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._keys = folder, keys
        for file in (*folder.glob("*.cell.npz"), *folder.glob(".*.part.npz")):
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > _KEPT_DAYS * 86_400:
                    file.unlink()

    def has(self, number: int) -> bool:
        """Whether the cell is there and whole."""
        try:
            for part in ("figures", "excess", "picks"):
                self.read(number, part)
            self._file(number).touch()
        except (OSError, ValueError, KeyError, EOFError, BadZipFile):
            return False
        return True

    def write(self, number: int, content: bytes) -> None:
        with replacing(self._file(number)) as scratch:
            scratch.write_bytes(content)

    def read(self, number: int, part: str) -> Any:
        """A cell's `figures`, its daily `excess` over equal weight, or its `picks`."""
        with self._file(number).open("rb") as file, np.load(file) as parts:
            return json.loads(parts[part].item()) if part == "figures" else parts[part]

    def _file(self, number: int) -> Path:
        return self._folder / f"{self._keys[number]}.cell.npz"


def _points(grid: Mapping[str, Sequence[Any]], keys: list[str]) -> Iterator[dict[str, Any]]:
    return (dict(zip(keys, values, strict=True)) for values in product(*(grid[key] for key in keys)))


def _check(grid: Mapping[str, Sequence[Any]], classes: list[type[Strategy]], groups: int) -> None:
    for key, values in grid.items():
        if key not in SETTINGS and not any(catalog.takes(cls, key) for cls in classes):
            known = dict.fromkeys(
                [*(name for cls in classes for name in catalog.parameters_of(cls)), *SETTINGS]
            )
            raise unknown("grid key", key, known)
        if not len(values):
            raise QuantbanditError(f"The grid has no value for {key}.")
    sizes = (
        prod(len(values) for key, values in grid.items() if key in SETTINGS or catalog.takes(cls, key))
        for cls in classes
    )
    if (cells := groups * sum(sizes)) > MOST_CELLS:
        raise QuantbanditError(f"This sweep has {cells:,} cells; the limit is {MOST_CELLS:,}.")
