"""Clocks for calls and for whole commands, and the table that they report to."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

OURS = [sys.executable, "-m", "perceptron_exp"]
STOCK = [sys.executable, str(Path(__file__).with_name("stock.py").resolve())]


class Timed(NamedTuple):
    seconds: float
    first_line: float  # seconds until something was printed
    megabytes: float


def command(words, repeats=1, status=0, **env):
    """The quickest of some runs of a whole command."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=os.environ | env)
        printed = process.stdout.readline()
        first_line = time.perf_counter() - began
        printed += process.stdout.read()
        _, ending, usage = os.wait4(process.pid, 0)
        assert os.waitstatus_to_exitcode(ending) == status, printed.decode()[-2000:]
        times.append(Timed(time.perf_counter() - began, first_line, usage.ru_maxrss / 1024))
    return min(times)


def ours(overrides, repeats=1, **options):
    return command([*OURS, *overrides.split()], repeats, **options)


def call(function, repeats=3, batch=1):
    """The quickest mean of `batch` calls. The first repeat absorbs any compiling."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        for _ in range(batch):
            function()
        times.append((time.perf_counter() - began) / batch)
    return min(times)


def shown(seconds):
    unit, size = next(pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)) if seconds >= pair[1])
    return f"{float(f'{seconds / (size or 1e-9):.3g}'):,g} {unit}"


def heading(title):
    print(f"\n### {title}\n\n| work | ours | yardstick | ratio | target | |\n|---|---:|---:|---:|---|---|", flush=True)


def faster(work, mine, theirs, target=None):
    verdict = "" if target is None else "met" if theirs / mine >= target else "**missed**"
    goal = f"{target:,g}x" if target else ""
    ratio = f"{theirs / mine:,.{1 if theirs / mine < 20 else 0}f}x faster"
    print(f"| {work} | {shown(mine)} | {shown(theirs)} | {ratio} | {goal} | {verdict} |", flush=True)


def within(work, mine, theirs, most, unit=shown):
    verdict = "met" if mine / theirs <= most else "**missed**"
    print(
        f"| {work} | {unit(mine)} | {unit(theirs)} | {mine / theirs:.2f}x | at most {most:g}x | {verdict} |", flush=True
    )
