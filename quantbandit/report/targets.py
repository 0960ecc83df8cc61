"""Checks of where output is to go, quick enough to make before a long run."""

import os
from pathlib import Path

from quantbandit.errors import QuantbanditError

Where = str | os.PathLike[str]


def check_writable(folder: Path) -> None:
    """Refuse a folder that can be neither written to nor made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise QuantbanditError(f"Cannot write to {folder}: {nearest} is not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise QuantbanditError(f"Cannot write to {folder}: no permission to write in {nearest}.")


def check_page(where: Where) -> None:
    """Refuse a path that cannot take a report. A report replaces a page, and no other kind of file."""
    path = Path(where).expanduser()
    if path.is_dir():
        raise QuantbanditError(f"{path} is a folder. Name the report's file, such as {path / 'report.html'}.")
    if path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise QuantbanditError(f"{path} exists and is not an .html file, so a report will not replace it.")
    check_writable(path.parent)
