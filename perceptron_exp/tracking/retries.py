"""Waiting for a server that is busy or slow."""

import os
import re
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_FIRST_WAIT, _LONGEST_WAIT = 0.25, 8

# MLflow puts every failure of a request into the text of one type of exception.
_DOWN = re.compile(r"Connection refused|actively refused")
BUSY = re.compile(r"(too many|error code) (429|503)|too many clients|connection slots|system is starting up")
_UNANSWERED = re.compile(
    r"(too many|error code) (408|50\d)|timed out|timeout expired|Connection (aborted|reset|broken)"
)


def request_timeout() -> int:
    """In seconds. No further attempt is begun after twice as long."""
    return int(os.environ.get("MLFLOW_HTTP_REQUEST_TIMEOUT") or 30)


def may_have_arrived(error: Exception) -> bool:
    """Whether the server may have done what was asked, though it did not say so."""
    return not (_DOWN.search(str(error)) or BUSY.search(str(error)))


def patiently(request: Callable[[], T], is_first_contact: bool = False) -> T:
    """Ask until the server answers. One that is down at the first contact is not waited for."""
    passing = [BUSY, _UNANSWERED] if is_first_contact else [BUSY, _UNANSWERED, _DOWN]
    deadline, wait = time.monotonic() + 2 * request_timeout(), _FIRST_WAIT
    while True:
        try:
            return request()
        except Exception as error:
            if time.monotonic() + wait > deadline or not any(pattern.search(str(error)) for pattern in passing):
                raise
        time.sleep(wait)
        wait = min(2 * wait, _LONGEST_WAIT)
