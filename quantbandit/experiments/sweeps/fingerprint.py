"""A digest of all that a strategy's picks can depend on, the same in every process."""

import hashlib
import pickle
import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from quantbandit.engine.workers import is_users
from quantbandit.strategies import Strategy

_LIBRARIES = ("numpy", "numba", "pandas", "scipy", "empyrical-reloaded")


def fingerprint(value: Any) -> str:
    """Digest a value, the user's code that it uses, that code's globals, and the files that they name."""
    digest = hashlib.sha256(_installation())
    for piece in _pieces(value, {}):
        data = piece if isinstance(piece, bytes) else piece.encode(errors="backslashreplace")
        digest.update(len(data).to_bytes(8) + data)
    return digest.hexdigest()


@cache
def _installation() -> bytes:
    """Our own files, and the versions of the libraries that compute a cell."""
    digest = hashlib.sha256(sys.version.encode())
    for file in sorted(Path(__file__).parents[2].rglob("*")):
        if file.is_file() and "__pycache__" not in file.parts:
            digest.update(file.read_bytes())
    digest.update(str([version(name) for name in _LIBRARIES]).encode())
    return digest.digest()


def _pieces(value: Any, seen: dict[int, tuple[int, Any]]) -> Iterator[str | bytes]:
    yield type(value).__name__
    if isinstance(value, str | PurePath):
        yield str(value)
        with suppress(OSError, ValueError, RuntimeError):
            yield from _files(Path(value).expanduser())
    elif value is None or isinstance(value, int | float | complex | bytes | np.generic):
        yield repr(value)
    elif id(value) in seen and not isinstance(value, tuple | frozenset):
        yield f"as {seen[id(value)][0]}"
    else:
        seen[id(value)] = len(seen), value  # kept alive, so that its id is not reused
        parts = _parts(value)
        yield str(len(parts))
        for part in parts:
            yield from _pieces(part, seen)


def _files(path: Path) -> Iterator[bytes]:
    """The content of a file that a text names; of a folder's files, their sizes and times."""
    if path.is_file():
        with path.open("rb") as file:
            yield hashlib.file_digest(file, "sha256").digest()
    elif path.name and path.is_dir():
        files = sorted(file for file in path.iterdir() if file.is_file())
        yield str([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]).encode()


def _parts(value: Any) -> list[Any]:
    """What a value is made of."""
    match value:
        case list() | tuple():
            return list(value)
        case set() | frozenset():
            return sorted(value, key=repr)
        case dict():
            return [part for pair in value.items() for part in pair]
        case np.ndarray() if value.dtype != object:
            return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()]
        case pd.DataFrame() | pd.Series():
            with suppress(TypeError):  # cells that cannot be hashed
                labels = str(list(pd.DataFrame(value).dtypes.items())).encode()
                return [labels, pd.util.hash_pandas_object(value).to_numpy()]
        case ModuleType():
            return _public(vars(value)) if is_users(value) else [_release(value.__name__)]
        case type() | FunctionType() if not _by_user(value):
            wrapped = getattr(value, "__wrapped__", None)
            return [_release(value.__module__), value.__qualname__.encode(), wrapped]
        case type():
            return [value.__bases__, *_public(vars(value))]
        case FunctionType():
            scope = value.__globals__
            used = {name: scope[name] for name in _names(value.__code__) if name in scope}
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]
        case CodeType():
            return [value.co_code, value.co_consts, str(value.co_names).encode()]
        case MethodType():
            return [value.__func__, value.__self__]
        case property():
            return [value.fget]
        case partial():
            return [value.func, value.args, value.keywords]
        case _ if hasattr(value, "__wrapped__"):
            return [value.__wrapped__]
        case _ if isinstance(value, Strategy) or (hasattr(value, "__dict__") and _by_user(type(value))):
            return [type(value), vars(value)]
    try:
        return [hashlib.sha256(pickle.dumps(value)).digest()]
    except Exception:  # what cannot be read cannot be known to be unchanged
        return [uuid.uuid4().bytes]


def _release(module: str) -> bytes:
    return f"{module} {getattr(sys.modules.get(module.partition('.')[0]), '__version__', '')}".encode()


def _by_user(code: Any) -> bool:
    return is_users(sys.modules.get(code.__module__))


def _public(scope: Any) -> list[Any]:
    """The names and values of a class or module, without what Python and dataclasses add to it."""
    kept = {
        name: value
        for name, value in scope.items()
        if name != "_abc_impl" and (not name.startswith("__") or isinstance(value, FunctionType))
    }
    return [str(list(kept)).encode(), *kept.values()]


def _names(code: CodeType) -> list[str]:
    nested = (name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner))
    return [*code.co_names, *nested]
