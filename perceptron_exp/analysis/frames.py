"""Data frames for a user to work on: the runs, summary and curves of some sweeps, and the samples of one run."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from perceptron_exp.analysis.places import places_of
from perceptron_exp.analysis.points import curves_in
from perceptron_exp.analysis.pool import Pool, data_of, have_rival_data
from perceptron_exp.analysis.summary import pooled_measures, summary_columns
from perceptron_exp.analysis.tallies import starts_of
from perceptron_exp.datasets.build import build
from perceptron_exp.datasets.dataset import typed_labels
from perceptron_exp.datasets.source import Source, Tables
from perceptron_exp.engine.state import CURVE_COLUMNS
from perceptron_exp.sweeps.columns import with_plain_text
from perceptron_exp.sweeps.measures import CURVE
from perceptron_exp.sweeps.store import Sweep
from perceptron_exp.sweeps.tables import held_out


def all_runs(sweeps: Sequence[Sweep], threads: Executor) -> tuple[pd.DataFrame, np.ndarray]:
    """With each row's place among the runs of all the sweeps. A run that is in several is kept from the first."""

    def of_one(sweep: Sweep) -> pd.DataFrame:
        parts = threads.map(lambda chunk: with_plain_text(sweep.read(chunk, sweep.columns_but_curves)), sweep.chunks)
        return pa.concat_tables(parts, promote_options="default").to_pandas()

    if len(sweeps) == 1:
        return of_one(sweeps[0]), np.empty(0, int)
    frames = [of_one(sweep).assign(sweep=sweep.title) for sweep in sweeps]
    settings = list(dict.fromkeys(name for sweep in sweeps for name in sweep.plan.columns))
    if have_rival_data(sweeps):
        frames = [runs.assign(data=data_of(sweep, runs["run"].to_numpy())) for sweep, runs in zip(sweeps, frames)]
        settings.append("data")
    runs = pd.concat(frames, ignore_index=True).drop_duplicates(settings)
    return runs[["sweep", *runs.columns.drop("sweep")]].reset_index(drop=True), runs.index.to_numpy()


def summary_of(sweeps: Sequence[Sweep]) -> pa.Table:
    pool = Pool(sweeps)
    measures, names = pooled_measures(pool.held_out), list(dict.fromkeys(["dataset", *pool.varying, "max_epochs"]))
    tally = pool.tally([measure.name for measure in measures])
    settings = pool.settings.iloc[tally["setting"][starts_of(tally)]]
    # A key may hold numbers in one sweep, and text in another.
    cells = {
        name: settings[name].astype("string") if settings[name].dtype == object else settings[name] for name in names
    }
    rows = pa.table({name: pa.array(each) for name, each in cells.items()} | summary_columns(tally, measures))
    return rows.append_column("place", pa.array(places_of(rows, names)))


def curves_of(sweeps: Sequence[Sweep], kept: np.ndarray | None) -> pd.DataFrame:
    """`kept` are the places of the runs to keep among those of all the sweeps. They are numbered anew."""
    by, moments = curves_in(sweeps)
    has_validation = any("validation" in held_out(sweep.plan) for sweep in sweeps)
    names = [name for name in CURVE_COLUMNS if has_validation or name != "validation_accuracy"]
    parts = [sweep.read(chunk, [CURVE + name for name in names]) for sweep in sweeps for chunk in sweep.chunks]
    curves = {}
    for name in names:
        values = np.concatenate([part[CURVE + name].combine_chunks().flatten().to_numpy() for part in parts])
        values = values.reshape(-1, len(moments))[slice(None) if kept is None else kept]
        curves[name] = values.ravel().astype(float if name.endswith("accuracy") else np.int64)
    runs = np.repeat(np.arange(len(values)), len(moments))
    return pd.DataFrame({"run": runs} | curves | {by: np.tile(moments, len(values))})


def samples_of(source: Source, tables: Tables) -> pd.DataFrame:
    dataset = build(replace(source, products=False, degree=1, standardize=False), tables)
    rows = pd.DataFrame(dataset.x[0].copy(), pd.Index(dataset.row_numbers()[0], name="sample"), list(dataset.names))
    if dataset.neurons > 1 and not dataset.one_hot:
        labels = {f"label{neuron + 1}": targets * 1 for neuron, targets in enumerate(dataset.targets[0])}
    else:
        labels = {"label": typed_labels(dataset.classes)[dataset.class_codes()[0]]}
    parts = np.repeat(["train", "validation", "test"], [dataset.train, dataset.validation, dataset.test])
    return pd.concat([rows, pd.DataFrame(labels | {"part": parts}, rows.index)], axis=1)
