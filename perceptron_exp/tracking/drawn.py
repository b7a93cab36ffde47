"""What MLflow is told about a run that has a figure: that figure, and its curves as stepped metrics."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from perceptron_exp.sweeps.measures import CURVE
from perceptron_exp.sweeps.store import Sweep
from perceptron_exp.tracking.store import Series
from perceptron_exp.tracking.target import TrackingError


class DrawnRun(NamedTuple):
    number: str
    figure: Path
    series: Series
    remarks: dict[str, str]  # tags that say what the steps are


def drawn_runs(sweep: Sweep) -> Iterator[DrawnRun]:
    index = sweep.folder / "figures" / "mistakes.json"
    try:
        histories = json.loads(index.read_bytes()) if index.exists() else {}
    except ValueError:
        raise TrackingError(f"{index} is damaged. Delete it, and resume makes it again") from None
    curves = dict(_curves(sweep, [int(number) for number in histories])) if sweep.options.curves_points else {}
    for number, mistakes in histories.items():
        series, remarks = {"mistakes": [(epoch, count) for epoch, count in mistakes]}, {}
        if len(mistakes) < (epochs := mistakes[-1][0]):
            remarks["mistakes"] = f"in {len(mistakes):,} of the {epochs:,} epochs, evenly spread"
        if curves:
            series |= curves[int(number)]
            remarks["curves"] = f"the step counts {sweep.options.curves_by}"
        yield DrawnRun(number, index.with_name(f"run-{number}.png"), series, remarks)


def _curves(sweep: Sweep, runs: list[int]) -> Iterator[tuple[int, Series]]:
    for chunk in sweep.chunks:
        if wanted := [run - chunk.start for run in runs if run in chunk]:
            for row in sweep.read(chunk).take(wanted).to_pylist():
                yield row["run"], _series_in(row, sweep.options.curves_by)


def _series_in(row: dict[str, Any], by: str) -> Series:
    steps = [int(step) for step in row.pop(CURVE + by)]
    # A run that has ended stays at its last step, which is logged once.
    curves = {name: dict(zip(steps, values)) for name, values in row.items() if name.startswith(CURVE)}
    known = {
        name: [(s, v) for s, v in curve.items() if v is not None and math.isfinite(v)] for name, curve in curves.items()
    }
    return {name: points for name, points in known.items() if points}
