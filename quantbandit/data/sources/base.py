"""What a source of prices must supply, and the retrying that all of them share."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from quantbandit._progress import log
from quantbandit.data.pieces import History
from quantbandit.errors import QuantbanditError

Answer = TypeVar("Answer")

TIMEOUT = (2.0, 30.0)  # seconds to connect, and to answer
_FIRST_WAITS = (0.1, 0.2, 0.4)  # a service that has not answered once is probably out of reach
_FAULT_WAITS = (0.5, 1, 2, 4)
_LIMIT_WAITS = (2, 4, 8, 16, 32, 61)  # the last outlasts a minute in which refused calls count too


class ServiceError(QuantbanditError):
    """A service did not answer one request. Others may still succeed."""


class Refused(ServiceError):
    """No request will succeed for now: the token is bad or the quota spent."""


class PassingFault(ServiceError):
    """The same request may succeed in a moment."""


class Unreachable(PassingFault):
    """There was no connection."""


class Throttled(PassingFault):
    """Too many requests in this minute."""


def pause(seconds: float) -> None:
    """Wait. Every wait for a service passes through here."""
    time.sleep(seconds)


class Source:
    """A service. A new one supplies `name`, `adjusted` and `fetch`, and takes a line in `__init__.py`."""

    name: str
    adjusted: bool  # whether its prices are; their returns must include dividends either way
    has_index = False  # whether to ask it for the Shenzhen 100 index beside Shenzhen stocks
    _answered = False

    @classmethod
    def suits(cls, code: str) -> bool:
        """Whether to use this source for `code` when none is named."""
        return True

    def batch_size(self, first: np.datetime64, last: np.datetime64) -> int:
        """How many codes `fetch` takes at once."""
        return 1

    def fetch(self, codes: list[str], first: np.datetime64, last: np.datetime64) -> list[History]:
        """Every bar from `first` to `last`, both included, as one piece for each code that has any."""
        raise NotImplementedError

    def patiently(self, request: Callable[[], Answer]) -> Answer:
        """The answer to `request`, which is made again after a passing fault."""
        faults, limits = iter(_FAULT_WAITS if self._answered else _FIRST_WAITS), iter(_LIMIT_WAITS)
        began = time.monotonic()
        while True:
            try:
                answer = request()
            except PassingFault as fault:
                wait = next(limits if isinstance(fault, Throttled) else faults, None)
                hopeless = isinstance(fault, Unreachable) and not self._answered
                if wait is None or (hopeless and time.monotonic() - began > 1):
                    raise
                if wait >= 2:
                    log.info(f"{fault} Trying again in {wait} s.")
                pause(wait)
            else:
                self._answered = True
                return answer
