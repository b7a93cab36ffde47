"""The error that users read, and the wording that its messages share."""

import difflib
import re
import shlex
from collections.abc import Iterable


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


def command_for(arguments: Iterable[str]) -> str:
    return shlex.join(["python", "-m", "perceptron_exp", *arguments])


HIDDEN = "***"
PASSWORD = re.compile(r"(://[^/:\s]*:)(\S+)(?=@)|([?&;](?:password|pwd|token)=)([^&;\s'\"]+)", re.IGNORECASE)


def redact(text: str) -> str:
    """Hide the password of every URI in the text."""
    return PASSWORD.sub(lambda match: (match[1] or match[3]) + HIDDEN, text)
