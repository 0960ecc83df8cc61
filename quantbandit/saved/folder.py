"""A saved run's folder: written whole or not at all, and checked before it is read."""

import hashlib
import json
import os
import re
import shutil
import uuid
from pathlib import Path
from typing import Any

from quantbandit._progress import log
from quantbandit._version import __version__
from quantbandit.errors import QuantbanditError
from quantbandit.report.targets import Where, check_writable

KIND, FORMAT = "quantbandit run", 1
DESCRIPTION, CHECKSUMS, SUMMARY = "run.json", "SHA256SUMS", "summary.csv"

_ENTRY = re.compile(r"^([0-9a-f]{64})  (\w[\w.-]*)$", re.MULTILINE)


def check_target(where: Where, overwrite: bool = False) -> None:
    """Refuse a place where a run cannot be saved, or not without harm."""
    folder = Path(where).expanduser()
    if folder.exists() and not folder.is_dir():
        raise QuantbanditError(f"{folder} is a file. A run is saved to a folder.")
    if not (folder.is_dir() and any(folder.iterdir())):
        check_writable(folder)
    elif _description(folder) is None:
        raise QuantbanditError(f"{folder} holds files that are not a saved run. Name a new or empty folder.")
    elif not overwrite:
        raise QuantbanditError(
            f"{folder} already holds a saved run. --overwrite (overwrite=True) replaces it."
        )
    elif Path.cwd().is_relative_to(folder.resolve()):
        raise QuantbanditError(f"{folder} cannot be replaced from inside it. Change to another folder first.")
    else:
        check_writable(folder)
        check_writable(folder.resolve().parent)


def write(where: Where, description: dict[str, Any], files: dict[str, bytes], overwrite: bool) -> None:
    """Write a run. Of an earlier one only its own files go: a report or notes beside them stay."""
    check_target(where, overwrite)
    folder = Path(where).expanduser().resolve()
    described = {"kind": KIND, "format": FORMAT, "saved_by": __version__, **description}
    files = {**files, DESCRIPTION: f"{json.dumps(described, indent=1)}\n".encode()}
    sums = "".join(f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in files.items())
    files[CHECKSUMS] = sums.encode()

    is_empty = folder.is_dir() and not any(folder.iterdir())
    scratch = (folder if is_empty else folder.parent) / f".{uuid.uuid4().hex}.part"
    scratch.mkdir(parents=True)
    try:
        for name, content in files.items():
            with (scratch / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        if is_empty:  # it may be a mount or someone's working folder, so it stays; the checksums come last
            for name in files:
                (scratch / name).rename(folder / name)
        elif folder.exists():
            _swap(scratch, folder, set(files))
        else:
            scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def read(where: Where) -> tuple[dict[str, Any], dict[str, bytes]]:
    """A run's description and files, if they are as they were written."""
    folder = Path(where).expanduser()
    if not folder.is_dir():
        raise QuantbanditError(f"{folder} is not a folder. Name the one that --out or result.save() wrote.")
    description, sums = _description(folder), _checksums(folder)
    if description is None and DESCRIPTION not in sums:
        raise QuantbanditError(f"{folder} is not a saved run: it has no readable {DESCRIPTION} of one.")
    if description and isinstance(version := description.get("format"), int) and version > FORMAT:
        raise QuantbanditError(
            f"{folder} is in format {version}, from a newer quantbandit. "
            f"This one, {__version__}, reads formats up to {FORMAT}: upgrade it."
        )
    if DESCRIPTION not in sums:
        raise damaged(folder, f"{CHECKSUMS} is missing or cut short")
    files = {}
    for name, checksum in sums.items():
        path = folder / name
        files[name] = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(files[name]).hexdigest() != checksum:
            fault = f"{name} does not match its checksum" if path.is_file() else f"{name} is missing"
            if name != SUMMARY:
                raise damaged(folder, fault)
            log.warning(f"In {folder}, {fault}. It is only a copy for reading, so the run is intact.")
    return description or {}, files


def damaged(folder: Where, fault: str) -> QuantbanditError:
    """The error for a run that cannot be trusted."""
    return QuantbanditError(f"The saved run in {folder} is damaged: {fault}.")


def _swap(scratch: Path, folder: Path, names: set[str]) -> None:
    own = {*_checksums(folder), *names}
    earlier = scratch.with_suffix(".old")
    shutil.copymode(folder, scratch)
    folder.rename(earlier)
    try:
        scratch.rename(folder)
    except BaseException:
        earlier.rename(folder)
        raise
    for path in list(earlier.iterdir()):
        if path.name in own:
            path.unlink()
        elif path.name == "report.html" and not (earlier / "report-of-replaced-run.html").exists():
            path.rename(folder / "report-of-replaced-run.html")
        else:
            path.rename(folder / path.name)
    earlier.rmdir()


def _description(folder: Path) -> dict[str, Any] | None:
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
    except (FileNotFoundError, IsADirectoryError, ValueError):
        return None
    return description if isinstance(description, dict) and description.get("kind") == KIND else None


def _checksums(folder: Path) -> dict[str, str]:
    path = folder / CHECKSUMS
    text = path.read_text("ascii", errors="replace") if path.is_file() else ""
    return {name: checksum for checksum, name in _ENTRY.findall(text)}
