"""All that quantbandit asks of numba: kernels cached on disk, and plain classes that also run compiled.

`@kernel` compiles a function. `@compiled` marks a class whose methods numba may compile, and
`mirror(obj)` makes the twin of an instance that kernels accept. In those methods `super()`, properties
and class constants do not compile, and an attribute keeps the type of its first value: write `0.0`, not `0`.
"""

from __future__ import annotations

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import caching, types
from numba.experimental import structref
from numba.extending import overload, overload_method

from quantbandit._progress import log
from quantbandit._version import __version__

_OPTIONS = {"error_model": "numpy"}
# A call between methods counts a reference to every array that they touch, unless LLVM sees both at once.
_INLINED = _OPTIONS | {"forceinline": True}
_Class = TypeVar("_Class", bound=type)


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit` that releases the GIL, divides as NumPy does, and is cached wherever that is possible."""
    if function is None:
        return partial(kernel, **options)
    dispatcher = numba.njit(nogil=True, **(_OPTIONS | options))(function)
    with suppress(RuntimeError):  # no writable folder: compile in every process
        dispatcher._cache = _Cache(function)
    return dispatcher


def compiled(cls: _Class) -> _Class:
    """Let `mirror` take instances of this very class. A subclass is plain Python unless marked too."""
    # Cached code is pickled with its types, so the struct must be importable by name.
    where = {"__module__": cls.__module__, "__qualname__": f"{cls.__qualname__}._struct"}
    modules = [parent.__module__ for parent in cls.__mro__]
    struct = structref.register(type(cls.__name__, (_Struct,), where | {"modules": modules}))
    structref.define_boxing(struct, Mirror)
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        if not name.startswith("__"):
            overload_method(struct, name, strict=False, jit_options=_INLINED)(_implemented_by(method))
    cls._struct = struct  # type: ignore[attr-defined]
    return cls


def is_compiled(cls: type) -> bool:
    """Whether this very class, not merely a parent, is marked `@compiled`."""
    return "_struct" in vars(cls)


def mirror(obj: Any, copy: bool = False) -> Mirror:
    """The compiled twin of `obj`, with its numbers, arrays and `@compiled` parts.

    Arrays are shared with `obj`, unless `copy` is set: then only the read-only ones are.
    """
    fields: dict[str, Any] = {}
    for name, value in vars(obj).items():
        if isinstance(value, np.ndarray):
            fields[name] = value.copy() if copy and value.flags.writeable else value
        elif isinstance(value, int | float | np.number | np.bool_):
            fields[name] = value
        elif is_compiled(type(value)):
            fields[name] = mirror(value, copy)
    layout = tuple((name, _typeof(value)) for name, value in fields.items())
    return _builder(obj._struct, layout)(tuple(fields.values()))


def bound(twin: Mirror, method: Callable[..., Any], *examples: Any) -> Callable[..., Any]:
    """`method` compiled and bound to `twin`. Calls check no types: pass only those of `examples`."""
    return partial(_entry(method, tuple(map(_typeof, (twin, *examples)))), twin)


class Mirror(structref.StructRefProxy):
    """Python's handle on a compiled twin."""


class _Struct(types.StructRef):
    name: str
    modules: list[str]  # where its methods come from

    def __init__(self, fields: tuple[tuple[str, Any], ...]) -> None:
        super().__init__(fields)
        self.name = f"{type(self).__name__}_{_digest(type(self).__module__ + self.name)}"


class _Cache(caching.FunctionCache):
    """A file for each signature and each state of the sources that it was compiled from.

    numba's own cache misses an edit to a callee in another file, and two processes that add
    different signatures to its one index can each end up with the other's code.
    """

    announced = False

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._choose_file(signature)
        found = super().load_overload(signature, context)
        if found is None and not _Cache.announced:
            _Cache.announced = True
            log.info("Compiling for this machine. Later runs start at once.")
        return found

    def save_overload(self, signature: Any, data: Any) -> None:
        self._choose_file(signature)
        with suppress(OSError):  # a full disk costs a later compilation, not this run
            super().save_overload(signature, data)

    def _choose_file(self, signature: Any) -> None:
        arguments = getattr(signature, "args", signature)
        modules = {self._py_func.__module__, *_struct_modules(arguments)}
        sources = [_source_digest(name) for name in sorted(modules)]
        stamp = _digest(f"{__version__}{numba.__version__}{arguments}{sources}")
        name = f"{self._impl.filename_base}-{stamp}"
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, name, stamp)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _struct_modules(kinds: Any) -> Iterator[str]:
    for kind in kinds:
        kind = getattr(kind, "instance_type", kind)
        if isinstance(kind, _Struct):
            yield from kind.modules
            yield from _struct_modules(kind.field_dict.values())


@cache
def _source_digest(module: str) -> str:
    """A digest of a module's source and that of every module of ours from which it takes code."""
    seen, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            for value in list(vars(sys.modules[name]).values()):
                home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
                if isinstance(home, str) and home.startswith("quantbandit."):
                    waiting.append(home)
    files = (Path(getattr(sys.modules[name], "__file__", None) or "") for name in sorted(seen))
    return _digest(str([file.read_bytes() for file in files if file.is_file()]))


def _implemented_by(method: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(method)(lambda *arguments: method)


def _typeof(value: Any) -> Any:
    if isinstance(value, np.ndarray):  # numba.typeof takes longer than a short run does
        layout = "C" if value.flags.c_contiguous else "F" if value.flags.f_contiguous else "A"
        return _array_type(value.dtype, value.ndim, layout, not value.flags.writeable)
    return value._numba_type_ if isinstance(value, Mirror) else numba.typeof(value)


@cache
def _array_type(dtype: np.dtype, ndim: int, layout: str, readonly: bool) -> Any:
    return types.Array(numba.from_dtype(dtype), ndim, layout, readonly=readonly)


@cache
def _entry(function: Callable[..., Any], signature: tuple[Any, ...]) -> Callable[..., Any]:
    return kernel(function).compile(signature)


@cache
def _builder(kind: Any, layout: tuple[tuple[str, Any], ...]) -> Callable[..., Mirror]:
    struct = kind(layout)
    return partial(_entry(_build, (types.TypeRef(struct), types.Tuple([each for _, each in layout]))), struct)


def _build(struct: Any, values: Any) -> Any:
    twin = structref.new(struct)
    _assign(twin, values)
    return twin


def _assign(twin: Any, values: Any) -> None:
    """Set a twin's fields from a tuple; exists only in compiled code."""


@overload(_assign)
def _assign_by_name(twin, values):  # type: ignore[no-untyped-def]  # numba compares the signatures
    lines = "".join(f"    twin.{name} = values[{index}]\n" for index, name in enumerate(twin.field_dict))
    scope = {"__name__": __name__}
    exec(f"def assign(twin, values):\n{lines}    return None", scope)
    return scope["assign"]
