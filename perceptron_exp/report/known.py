"""A study's answers beside the known ones, which its YAML lists under report.known."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from perceptron_exp.analysis.pool import matching
from perceptron_exp.formatting import label_of, number
from perceptron_exp.report.tables import Cells
from perceptron_exp.report.verdict import by_epoch
from perceptron_exp.settings.known import OF_ONE_RUN
from perceptron_exp.sweeps.columns import with_plain_text
from perceptron_exp.sweeps.run import runs_of
from perceptron_exp.sweeps.store import Sweep

# The column that each measure reads, if that has another name.
_COLUMNS = {
    "test error": "test_accuracy",
    "share converged": "outcome",
    "share separable": "separable",
    "share without an update": "updates",
    "theta": "thresholds",
    "b": "thresholds",
    "updates by epoch": "run",
}
_FROM_ITS_COLUMN: dict[str, Callable[[pd.Series], pd.Series]] = {
    "test error": lambda accuracy: 1 - accuracy,
    "share converged": lambda outcome: outcome == "converged",
    "share without an update": lambda updates: updates == 0,
}


def known_cells(sweep: Sweep) -> list[Cells]:
    """A row for each entry that some runs of the sweep answer; no columns if there are none."""
    entries = [entry for entry in sweep.options.report_known or () if entry["runs"].keys() <= sweep.plan.columns.keys()]
    if not entries:
        return []
    names = {name for entry in entries for name in (*entry["runs"], _column_of(entry))}
    runs = pd.concat(with_plain_text(sweep.read(chunk, sorted(names))).to_pandas() for chunk in sweep.chunks)
    rows = []
    for entry in entries:
        chosen = runs
        for name, wanted in entry["runs"].items():
            chosen = chosen[matching(chosen[name], wanted if isinstance(wanted, list) else [wanted])]
        if answer := _answer(sweep, entry, chosen):
            rows.append((label_of(entry["runs"], list(entry["runs"])), *answer, entry["known"]))
    return [Cells(name, list(texts), False) for name, texts in zip(("runs", "measure", "ours", "known"), zip(*rows))]


def _column_of(entry: dict[str, Any]) -> str:
    return _COLUMNS.get(entry["measure"], entry["measure"])


def _answer(sweep: Sweep, entry: dict[str, Any], runs: pd.DataFrame) -> tuple[str, str] | None:
    """What was measured, and its value."""
    measure = entry["measure"]
    column = _column_of(entry)
    if column not in runs or (runs := runs.dropna(subset=column)).empty:
        return None
    if measure in OF_ONE_RUN:
        return (measure, _of_one_run(sweep, measure, runs[column].iloc[0])) if len(runs) == 1 else None
    values = _FROM_ITS_COLUMN.get(measure, pd.Series)(runs[column]).astype(float)
    if axis := next((name for name, wanted in entry["runs"].items() if isinstance(wanted, list)), None):
        means = values.groupby(runs[axis].to_numpy()).mean()
        if len(means) < 2 or not (means > 0).all():
            return None
        return f"{measure} falls as {axis} to the power", f"{np.polyfit(np.log(means.index), np.log(means), 1)[0]:.2f}"
    if values.nunique() == 1:
        return measure, number(values.iloc[0], 3)
    what = measure if measure.startswith("share") else f"mean {measure}"
    return what, f"{values.mean():.3g} (standard error {values.sem():.2g})"


def _of_one_run(sweep: Sweep, measure: str, stored: Any) -> str:
    if measure == "updates by epoch":
        [run] = runs_of(sweep, [int(stored)])
        return by_epoch(run).get("updates", "")
    return ", ".join(number(0.0 - value if measure == "b" else value) for value in stored)
