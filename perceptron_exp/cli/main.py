"""The entry point: signals, exit statuses, and one short message for whatever goes wrong."""

import argparse
import gc
import os
import signal
import sys
import threading
import traceback
from importlib import import_module
from typing import Any, NoReturn

from perceptron_exp.cli import sweep
from perceptron_exp.cli.invocation import Invocation
from perceptron_exp.commands import PROGRAM, unquoted
from perceptron_exp.errors import Refusal, suggest

# Each is a file here with a `run`. A verb imports what it needs as it runs, so that --help and a refusal are quick.
VERBS = ("show", "plot", "compare", "predict", "list", "report", "resume", "verify", "repeat", "ui")


def _dispatch(invocation: Invocation, arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    if first in VERBS:
        verb = import_module(f"perceptron_exp.cli.{first}")
        parser = argparse.ArgumentParser(prog=f"{PROGRAM} {first}", description=verb.__doc__)
        return verb.run(invocation, parser, arguments[1:])
    if first.isalpha():
        raise Refusal(f"{first} is neither a verb nor key=value. {suggest(first, VERBS)}")
    return sweep.run(invocation, arguments)


def _attempt(invocation: Invocation, arguments: list[str]) -> tuple[int, str]:
    try:
        return _dispatch(invocation, arguments), ""
    except SystemExit as exit:
        return int(exit.code or 0), ""
    except Exception as error:
        if os.environ.get("HYDRA_FULL_ERROR") == "1":
            return 1, traceback.format_exc()
        if isinstance(error, Refusal | OSError):
            return 1, f"Error: {error}"
        if isinstance(error, MemoryError):
            return 1, "Error: out of memory. Use a smaller dataset, or fewer threads."
        return 1, f"Error: {type(error).__name__}: {error} (HYDRA_FULL_ERROR=1 shows where)"


def main() -> NoReturn:
    """The work runs in a thread, so that this one is always free to take a signal."""
    invocation, outcome = Invocation(), []

    def stop(number: int, _: Any) -> None:
        invocation.leave(128 + number, "Interrupted." if invocation.advice else "Stopped.")

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it
        signal.signal(signal.SIGHUP, stop)
    for stream in (sys.stdout, sys.stderr):  # a file or a pipe would get the system's code page, which lacks letters
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")  # type: ignore[union-attr]
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on the cores that train
    os.environ.setdefault("PYTHONWARNINGS", "ignore")  # for child processes: joblib's complain of an abrupt exit
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    arguments = [unquoted(argument) for argument in sys.argv[1:]]
    worker = threading.Thread(target=lambda: outcome.append(_attempt(invocation, arguments)))
    worker.start()
    while worker.is_alive():
        worker.join(0.05)  # a signal that lands on another thread does not wake this one
    invocation.cleanups.append(sys.stdout.flush)  # not on a signal: a pager that has stopped reading would block it
    invocation.leave(*outcome[0])
