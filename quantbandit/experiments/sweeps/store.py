"""Finished cells on disk, from which a stopped sweep resumes."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from quantbandit._files import replacing

_KEPT_DAYS = 30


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

    def drop(self, number: int) -> None:
        self._file(number).unlink(missing_ok=True)

    def read(self, number: int, part: str) -> Any:
        """A cell's `figures`, its daily `excess` over equal weight, or its `picks`."""
        with self._file(number).open("rb") as file, np.load(file) as parts:
            return json.loads(parts[part].item()) if part == "figures" else parts[part]

    def _file(self, number: int) -> Path:
        return self._folder / f"{self._keys[number]}.cell.npz"
