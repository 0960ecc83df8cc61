"""How long work tells its caller where it stands. The library is silent; the command listens."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]

log = logging.getLogger("quantbandit")
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report_progress(task: str, done: int, total: int) -> None:
    """Tell whoever is listening that `done` of the `total` steps of `task` are finished."""
    if listener := _listener.get():
        listener(task, done, total)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send progress to `listener` inside the block; None silences it."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
