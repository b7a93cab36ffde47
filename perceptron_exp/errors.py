"""The error that users read, and the wording that its messages share."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_MOST_FAULTS = 10


class Refusal(ValueError):
    """Something that the user can put right. The message names the cause and the fix."""


def suggest(name: object, known: Iterable[str]) -> str:
    """The nearest known name as a question, or else all of them."""
    known = list(known)
    close = difflib.get_close_matches(str(name), known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from {listed(known, 25)}."


def listed(items: Iterable[object], most: int = 6) -> str:
    texts = [str(item) for item in items]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


class Faults:
    """Gathers refusals, so that one message names them all and the user need not meet them one by one."""

    def __init__(self) -> None:
        self._messages: dict[str, None] = {}

    @contextmanager
    def gathered(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self._messages[str(refusal)] = None
            if len(self._messages) == _MOST_FAULTS:
                raise Refusal(f"{self._text()}\n  There may be more.") from None

    def refuse_if_any(self) -> None:
        if self._messages:
            raise Refusal(self._text())

    def _text(self) -> str:
        if len(self._messages) == 1:
            return next(iter(self._messages))
        return "\n  ".join([f"{len(self._messages)} things need mending.", *self._messages])
