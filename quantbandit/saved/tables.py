"""From a run to tables and back. Stocks are stored by code, and loading runs no strategy."""

from dataclasses import asdict
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from quantbandit._files import csv_text
from quantbandit.data.market import About, Market
from quantbandit.engine import Board, Rules, Run, Settings, Track
from quantbandit.engine.ledger import CASH, COUNTS
from quantbandit.report.command import Repeat
from quantbandit.report.targets import Where
from quantbandit.saved import folder

_CODES = {"picks": "pick", "holdings": "holding"}  # a Track's arrays of arms, and their columns' names


def save(
    where: Where, run: Run, seeds: pd.Index, repeat: Repeat, summary: pd.DataFrame, overwrite: bool
) -> None:
    """Write a run with its prices, the labels of its `seeds`, and a copy of its `summary` for people."""
    market = run.board.market
    tables = {
        "prices": market.bars(),
        "stocks": market.stocks,
        "spells": market.spells,
        "seeds": pd.DataFrame({"number": range(len(seeds))}, _storable(seeds)),
    }
    if market.index is not None:
        tables["index"] = market.index.to_frame("close")
    files = {f"{name}.parquet": _parquet(table) for name, table in tables.items()}
    for number, track in enumerate(run.tracks.values(), 1):
        files[f"days-{number}.parquet"] = _parquet(_days(run.board, track))
        files[f"counts-{number}.parquet"] = _parquet(pd.DataFrame(track.counts, columns=list(COUNTS)))
    files[folder.SUMMARY] = csv_text(summary.reset_index().assign(data=market.about.label)).encode()
    description = {
        "about": asdict(market.about),
        "prices_sha256": market.digest,
        "index": None if market.index is None or market.index.name is None else str(market.index.name),
        "settings": asdict(run.board.settings),
        "strategies": list(run.tracks),
        "repeat": asdict(repeat),
    }
    folder.write(where, description, files, overwrite)


def load(where: Where) -> tuple[Run, pd.Index, Repeat]:
    """A saved run, the labels of its seeds, and how to repeat it."""
    description, files = folder.read(where)
    try:
        settings = description["settings"]
        board = Board(
            _market(description, files), Settings(**settings | {"rules": Rules(**settings["rules"])})
        )
        tracks = {
            name: _track(board, _table(files, f"days-{number}"), _table(files, f"counts-{number}"))
            for number, name in enumerate(description["strategies"], 1)
        }
        return Run(board, tracks), _table(files, "seeds").index, Repeat(**description["repeat"])
    except KeyError as error:
        raise folder.damaged(where, f"it lacks {error}") from error
    except (TypeError, ValueError) as error:
        raise folder.damaged(where, f"its parts do not fit together ({error})") from error


def _days(board: Board, track: Track) -> pd.DataFrame:
    seeds, days, places = track.picks.shape
    columns: dict[str, Any] = {
        "seed": np.repeat(np.arange(seeds, dtype=np.int32), days),
        "date": np.tile(board.days.to_numpy(), seeds),
        "equity": track.equity.ravel(),
    }
    for array, column in _CODES.items():
        for place in range(places):
            arms = getattr(track, array)[:, :, place].ravel()
            columns[f"{column}_{place + 1}"] = pd.Categorical.from_codes(arms, board.codes)
    return pd.DataFrame(columns, copy=False)


def _track(board: Board, days: pd.DataFrame, counts: pd.DataFrame) -> Track:
    settings = board.settings
    shape = (settings.seeds, len(board.days))
    if not (days["date"].to_numpy().reshape(shape) == board.days.to_numpy()).all():
        raise ValueError("its days are not those of its window")
    arrays = {}
    for array, column in _CODES.items():
        places = [_arms(board, days[f"{column}_{place + 1}"]) for place in range(settings.hold)]
        arrays[array] = np.stack(places, axis=1).reshape(*shape, settings.hold)
    return Track(
        **arrays,
        equity=days["equity"].to_numpy(copy=True).reshape(shape),
        counts=counts.reindex(columns=list(COUNTS)).to_numpy(copy=True),
        capital=settings.capital,
    )


def _arms(board: Board, codes: pd.Series) -> np.ndarray:
    cells = pd.Categorical(codes)
    arms = [board.codes.get_loc(code) for code in cells.categories]
    return np.array([*arms, CASH], np.int32)[cells.codes]


def _market(description: dict[str, Any], files: dict[str, bytes]) -> Market:
    about: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value for key, value in description["about"].items()
    }
    index = _table(files, "index")["close"].rename(description["index"]) if "index.parquet" in files else None
    return Market.from_bars(
        _table(files, "prices"), _table(files, "stocks"), _table(files, "spells"), index, About(**about)
    )


def _storable(labels: pd.Index) -> pd.Index:
    """Labels of mixed kinds become text, since a Parquet column has one type."""
    return labels.map(str) if labels.nlevels == 1 and labels.inferred_type.startswith("mixed") else labels


def _parquet(table: pd.DataFrame) -> bytes:
    return table.to_parquet(compression="zstd")


def _table(files: dict[str, bytes], name: str) -> pd.DataFrame:
    return pd.read_parquet(BytesIO(files[f"{name}.parquet"]))
