"""TOML run files. A key is an option's name, so a file can say all that the options can."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from quantbandit.errors import QuantbanditError, unknown

_MOST_BYTES = 1_000_000
_NOT_THE_RUN = {"run_file", "format", "report", "out", "overwrite", "workers", "scheduler"}


def _read(context: typer.Context, file: Path | None) -> None:
    """Make the file's values the defaults of this command's options."""
    import tomllib

    if file is None:
        return
    with file.open("rb") as stream:
        content = stream.read(_MOST_BYTES + 1)
    try:
        if len(content) > _MOST_BYTES:
            raise ValueError("it is larger than 1 MB")
        table = tomllib.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        raise QuantbanditError(f"{file} is not a TOML run file in UTF-8: {error}") from None
    known = {_key(option): option for option in context.command.params if option.name != "run_file"}
    opposite = {name.lstrip("-"): key for key, option in known.items() for name in option.secondary_opts}
    context.default_map = {}
    for written, value in table.items():
        key = written.lower().replace("_", "-")
        if key in opposite and isinstance(value, bool):
            key, value = opposite[key], not value
        if key not in known:
            raise QuantbanditError(f"{file}: {unknown('key', written, known)}")
        option = known[key]
        texts = [_beside(file, key, text) for text in _texts(value)]
        if option.name in context.default_map or (isinstance(value, list | dict) and not option.multiple):
            raise QuantbanditError(f"{file}: {written} takes one value.")
        context.default_map[str(option.name)] = texts if option.multiple else texts[0]
    if {"--universe", "--prices"} & {word.partition("=")[0] for word in context.obj or ()}:
        for name in ("universe", "prices"):  # either option replaces whichever the file has
            context.default_map.pop(name, None)


RunFile = Annotated[
    Path | None,
    typer.Argument(
        metavar="[RUN.toml]",
        callback=_read,
        is_eager=True,
        help="A file of options, as `seeds = 200`. Options given here win over it.",
        show_default=False,
    ),
]


def repeating(context: typer.Context, **resolved: Any) -> str:
    """The command line that repeats this run, without the options that do not change its result."""
    words = ["quantbandit", str(context.info_name)]
    for option in context.command.params:
        value = (context.params | resolved)[str(option.name)]
        if option.name in _NOT_THE_RUN or value in (option.default, None, ()):
            continue
        if isinstance(value, bool):
            words += option.opts[:1] if value else option.secondary_opts
        else:
            words += [
                word
                for each in (value if option.multiple else [value])
                for word in (option.opts[0], str(each))
            ]
    return shlex.join(words)


def _key(option: Any) -> str:
    return option.opts[0].lstrip("-")


def _texts(value: Any) -> Iterator[str]:
    """A value as it would be typed, so that it is checked as an option is."""
    if isinstance(value, dict):
        yield from (f"{key}={','.join(_texts(each))}" for key, each in value.items())
    elif isinstance(value, list):
        yield from (":".join(_texts(each)) for each in value)
    else:
        yield str(value)


def _beside(file: Path, key: str, text: str) -> str:
    """Paths in a run file start from its folder."""
    is_path = key in ("prices", "report", "out", "cells") or (key == "strategy" and ".py" in text.lower())
    if key == "universe":
        is_path = (file.parent / text).is_file()
    return str(file.parent / Path(text).expanduser()) if is_path else text
