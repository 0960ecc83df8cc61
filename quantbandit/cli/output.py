"""What commands print: results to standard output, progress and messages to standard error."""

from __future__ import annotations

import io
import json
import logging
import shutil
import sys
import textwrap
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from quantbandit._files import csv_text
from quantbandit._progress import listening, log

if TYPE_CHECKING:
    import pandas as pd
    from rich.progress import Progress


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> None:
    """Print cells as plain text, never cut short; the first `left` columns are aligned left."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for position, title in enumerate(header):
        table.add_column(Text(title), justify="left" if position < left else "right", no_wrap=True)
    for row in rows:
        table.add_row(*map(Text, row))
    Console(width=10_000).print(table)


def print_words(*paragraphs: str) -> None:
    """Print prose, with each line folded to the terminal's width and at most 100 columns."""
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    for line in "\n".join(paragraphs).splitlines():
        indent = line[: len(line) - len(line.lstrip())]
        print(
            textwrap.fill(
                line, width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
            )
        )


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows of `frame` for JSON, without its index; what is missing or infinite becomes null."""
    finite = frame.replace([float("inf"), float("-inf")], float("nan"))
    return finite.astype(object).where(finite.notna(), None).to_dict("records")


def print_json(content: dict[str, Any]) -> None:
    """Print one JSON object."""
    print(json.dumps(content, indent=2, allow_nan=False, default=str))


def print_csv(frame: pd.DataFrame) -> None:
    """Print `frame` as CSV, without its index."""
    sys.stdout.write(csv_text(frame))


@contextmanager
def messages() -> Iterator[None]:
    """Show the library's messages and progress on standard error inside the block."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    handler, bars, level = _Messages(), _Bars(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with listening(bars.show):
            yield
    finally:
        bars.close()
        log.removeHandler(handler)
        log.setLevel(level)
        sys.stdout.flush()


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


class _Bars:
    """A bar for each unfinished task on a terminal; elsewhere, a line every few seconds."""

    def __init__(self) -> None:
        self._bars: Progress | None = None
        self._tasks: dict[str, Any] = {}
        self._last_line = time.monotonic()

    def show(self, task: str, done: int, total: int) -> None:
        if sys.stderr.isatty():
            self._draw(task, done, total)
        elif time.monotonic() - self._last_line > 5:
            self._last_line = time.monotonic()
            print(f"{task}: {done} of {total}", file=sys.stderr)

    def close(self) -> None:
        if self._bars:
            self._bars.stop()
        self._bars = None

    def _draw(self, task: str, done: int, total: int) -> None:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        if self._bars is None:
            self._bars = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bars.start()
        if task not in self._tasks:
            self._tasks[task] = self._bars.add_task(escape(task))
        self._bars.update(self._tasks[task], completed=done, total=total)
        if done >= total:
            self._bars.remove_task(self._tasks.pop(task))
        if not self._tasks:
            self.close()
