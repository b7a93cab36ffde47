"""What MLflow is told about a sweep, whichever route carries it."""

import os
from collections.abc import Collection, Iterator
from datetime import datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from perceptron_exp.analysis import summary
from perceptron_exp.analysis.weights import weight_columns, widest
from perceptron_exp.commands import PROGRAM, as_override
from perceptron_exp.errors import counted
from perceptron_exp.formatting import clipped
from perceptron_exp.schema import POOLED
from perceptron_exp.sweeps import columns
from perceptron_exp.sweeps.measures import all_measures
from perceptron_exp.sweeps.store import Sweep
from perceptron_exp.tracking.store import (
    CHILDREN_TAG,
    FIRST_RUN_TAG,
    NAME_TAG,
    PARENT_TAG,
    RUN_TAG,
    SWEEP_TAG,
    Columns,
    Records,
)

MOST_WEIGHTS = 100
_MOST_PARAM = 6000
_MOST_NAME = 250
_BATCH = 1000  # runs in one transaction: other writers wait for it, and more would outgrow the cache


def started(sweep: Sweep) -> int:
    return int(datetime.fromisoformat(sweep.manifest["created"]).timestamp() * 1000)


def children_are(sweep: Sweep) -> str:
    most = sweep.options.mlflow_max_runs
    if sweep.plan.size <= most:
        return "runs"
    return "settings" if sweep.plan.settings_count <= most else "none"


def _param(text: str) -> str:
    """MLflow would cut a long value, which then could be pasted back wrong."""
    return text if len(text) <= _MOST_PARAM else "(too long for MLflow: see manifest.json)"


def _shared_tags(sweep: Sweep) -> dict[str, str]:
    folder = os.fsencode(sweep.folder.resolve()).decode(errors="replace")
    return (sweep.options.mlflow_tags or {}) | {"folder": folder}


def parent(sweep: Sweep, overview: summary.Overview, kind: str) -> Records:
    """An axis is the param `swept.KEY`. Under its own key, its text would make a text axis of it in Compare."""
    plan, typed = sweep.plan, sweep.manifest["command"].removeprefix(PROGRAM).replace('"', "")
    swept = {axis.name: axis.text for axis in plan.axes if axis.name in plan.columns}
    fixed = {name: each[0] for name, each in plan.columns.items() if len(each) == 1 and not each[0].axes}
    params = {name: as_override(column.values[0]) for name, column in fixed.items() if name not in swept}
    params |= {f"swept.{name}": text for name, text in swept.items()}
    tags = _shared_tags(sweep) | {
        NAME_TAG: clipped(sweep.options.name or f"sweep {typed.strip().removeprefix('-m ')}".strip(), 120),
        SWEEP_TAG: sweep.manifest["id"],
        "command": _param(sweep.portable_command),
        CHILDREN_TAG: kind,
    }
    converged = sum(verdict.converged for verdict in overview.verdicts.values())
    return Records(
        {key: [_param(text)] for key, text in params.items()},
        {"runs": [plan.size], "converged_runs": [converged]},
        {key: [text] for key, text in tags.items()},
    )


def closing_tags(finding: str, drawn: list[str]) -> dict[str, str]:
    """Those of the parent that are known last."""
    tags = {"finding": finding, "drawn_runs": ", ".join(drawn)}
    return {key: clipped(text, _MOST_PARAM) for key, text in tags.items() if text}


def _tables(sweep: Sweep, overview: summary.Overview, kind: str) -> Iterator[pa.Table]:
    if kind == "runs":
        yield from (sweep.read(chunk, sweep.columns_but_curves) for chunk in sweep.chunks)
    elif kind == "settings":
        is_thinned = len(overview.rows) < sweep.plan.settings_count
        yield summary.summarize(sweep, keep_all=True).rows if is_thinned else overview.rows


def children(sweep: Sweep, overview: summary.Overview, kind: str, parent_id: str) -> Iterator[Records]:
    shared = _shared_tags(sweep) | {PARENT_TAG: parent_id}
    for table in _tables(sweep, overview, kind):
        for first in range(0, len(table), _BATCH):
            rows = table.slice(first, _BATCH)
            records = _of_runs(sweep, rows) if kind == "runs" else _of_settings(sweep, rows)
            records.tags.update({key: [text] * len(records) for key, text in shared.items()})
            yield records


def _settings(sweep: Sweep, runs: np.ndarray, left_out: Collection[str], number_tag: str) -> Records:
    plan, selections = sweep.plan, list(sweep.plan.locate(runs))
    arrays = columns.settings_columns(plan, runs, [name for name in plan.columns if name not in left_out])
    params: Columns = {}
    for name, array in arrays.items():
        coded = array if pa.types.is_dictionary(array.type) else array.dictionary_encode()
        written = columns.type_of(plan, name) is list
        texts = [_param(value if written else as_override(value)) for value in coded.dictionary.to_pylist()]
        cells = np.array([*texts, "null"], object)[coded.indices.fill_null(len(texts)).to_numpy()]
        for selection in selections:
            if name not in selection.variant.columns:  # as against a null that is a value, which must be pasted back
                cells[selection.rows] = None
        params[name] = cells.tolist()
    varying = [name for name in plan.varying if name not in left_out] or ["dataset"]
    names = [
        clipped(" ".join(f"{name}={text}" for name, text in zip(varying, texts) if text is not None), _MOST_NAME)
        or "run"
        for texts in zip(*(params[name] for name in varying))
    ]
    # MLflow sorts params as text, so swept numbers are metrics too.
    metrics = {name: arrays[name].to_pylist() for name in varying if columns.type_of(plan, name) in (int, float)}
    metrics[number_tag] = runs.tolist()
    return Records(params, metrics, {NAME_TAG: names, number_tag: [str(run) for run in runs.tolist()]})


def _of_runs(sweep: Sweep, table: pa.Table) -> Records:
    records, converged = _settings(sweep, table["run"].to_numpy(), (), RUN_TAG), columns.has_outcome(table, "converged")
    metrics = {
        "converged": pa.array(converged * 1.0),
        "convergence_epochs": pa.array(table["epochs"].to_numpy(), mask=~converged),
    }
    measured = [measure.name for measure in all_measures() if measure.is_metric and measure.name in table.column_names]
    metrics |= {name: table[name].cast(pa.float64(), safe=False) for name in measured}
    few = pc.less_equal(pc.list_value_length(table["weights"]), MOST_WEIGHTS)
    for name, column in weight_columns(table, *widest(table.filter(few))).items():
        metrics[name] = pc.if_else(pc.and_(few, pc.is_finite(column)), column, None)  # a run may have diverged
    if "threshold1" in metrics:  # a single neuron has `threshold`, whatever it is swept with
        single = pc.equal(pc.list_value_length(table["thresholds"]), 1)
        metrics["threshold"], metrics["threshold1"] = (
            pc.if_else(m, metrics["threshold1"], None) for m in (single, pc.invert(single))
        )
    records.metrics.update({name: column.to_pylist() for name, column in metrics.items()})
    records.tags["outcome"] = table["outcome"].cast(pa.string()).to_pylist()
    records.tags["reason"] = _reasons(table)
    records.tags["weights"] = [
        None if fits else f"over {MOST_WEIGHTS}: see the parent's runs table" for fits in few.to_pylist()
    ]
    return records


def _of_settings(sweep: Sweep, rows: pa.Table) -> Records:
    """As for a run, `converged` is 1 or 0, or here between them; so the same filters find the failures."""
    pooled = set(POOLED) - set(sweep.plan.varying_settings)
    records = _settings(sweep, rows["first_run"].to_numpy(), pooled, FIRST_RUN_TAG)
    counts = ["converged", "cycled", "finished", "stopped"]
    counts += [measure.name for measure in all_measures() if measure.pooled == "count"]
    for name in rows.column_names[rows.column_names.index("runs") : rows.column_names.index("reason")]:
        values = [None if value == np.inf else value for value in rows[name].to_pylist()]  # MLflow would say 1.8e308
        records.metrics[f"{name}_runs" if name in counts else name] = values
    runs = rows["runs"].to_numpy()
    records.metrics["converged"] = (rows["converged"].to_numpy() / runs).tolist()
    records.tags[NAME_TAG] = [
        clipped(f"summary of {counted(count, 'run')}: {name}", _MOST_NAME)
        for count, name in zip(runs.tolist(), records.tags[NAME_TAG])
    ]
    records.tags["outcome"] = _shared_outcomes(sweep, rows)
    records.tags["reason"] = _reasons(rows)
    return records


def _shared_outcomes(sweep: Sweep, rows: pa.Table) -> list[str]:
    """For each setting, the outcome of all its runs, or else "mixed"."""
    counts = {name: rows[name].to_numpy() for name in ("converged", "finished", "cycled")}
    has_update_limit = any(len(each.values) > 1 or each.values[0] for each in sweep.plan.columns["max_updates"])
    counts["stopped" if has_update_limit else "epoch_limit"] = rows["stopped"].to_numpy()
    runs = rows["runs"].to_numpy()
    counts["diverged"] = runs - sum(counts.values())
    return np.select([count == runs for count in counts.values()], list(counts), "mixed").tolist()


def _reasons(table: pa.Table) -> list[str | None]:
    return [clipped(text, _MOST_PARAM) or None for text in table["reason"].cast(pa.string()).to_pylist()]


def files(sweep: Sweep, *patterns: str) -> list[Path]:
    """In all, the parent carries enough to verify the sweep from a download."""
    return sorted(path for pattern in patterns for path in sweep.folder.glob(pattern + "[!.]*") if path.is_file())
