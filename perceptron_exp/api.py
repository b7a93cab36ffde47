"""Sweeps, their results and our figure, from Python."""

import os
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from perceptron_exp.datasets import build
from perceptron_exp.datasets.dataset import Dataset, from_arrays
from perceptron_exp.errors import Refusal, counted
from perceptron_exp.presets import flatten
from perceptron_exp.settings import KEYS, DatasetSettings
from perceptron_exp.sweeps import folders
from perceptron_exp.sweeps.columns import with_plain_text
from perceptron_exp.sweeps.store import Sweep, data_file, locked

if TYPE_CHECKING:
    from perceptron_exp.estimator import Perceptron


@dataclass(frozen=True)
class Results:
    """A finished sweep."""

    _sweep: Sweep

    @property
    def folder(self) -> Path:
        return self._sweep.folder

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run: its settings and its results."""
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            tables = list(pool.map(lambda chunk: with_plain_text(self._sweep.read(chunk)), self._sweep.chunks))
        return pa.concat_tables(tables, promote_options="default").to_pandas()

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each setting, pooling the seeds. A quantile that falls on a failure is infinite."""
        from perceptron_exp.report.summary import summarize

        return with_plain_text(summarize(self._sweep, keep_all=True).rows).to_pandas()

    def trace(self, run: int, first: int = 1, last: int | None = None, updates_only: bool = False) -> pd.DataFrame:
        from perceptron_exp.sweeps.run import runs_of

        [chosen] = runs_of(self._sweep, [run])
        return pd.concat(map(pd.DataFrame, chosen.replay.steps(first, last, updates_only)), ignore_index=True)

    def __repr__(self) -> str:
        return f"<{counted(self._sweep.plan.size, 'run')} in {self.folder}: see .runs and .summary>"


def load(folder: str | os.PathLike[str] | None = None) -> Results:
    """The sweep in this folder; by default the latest. An unfinished one is refused."""
    found = Sweep(folders.find(folder).folder.resolve())
    found.require_whole()
    return Results(found)


def sweep(*overrides: str, **settings: Any) -> Results:
    """Run a sweep as the command line would, but silently. Lists, ranges and arrays sweep.

    A dotted key is written with `_`, as in `dataset_n=200`, or as a dict: `mlflow={"enabled": False}`.
    `dataset=(X, y)` trains on arrays. Positional arguments are overrides: `"alpha=logspace(0.001,1,7)"`.
    """
    from perceptron_exp import workflow
    from perceptron_exp.compose.grammar import spelled
    from perceptron_exp.compose.request import Request, compose
    from perceptron_exp.report.console import Console

    tables: dict[str, Dataset] = {}
    named = dict(_named(settings))
    data = named.get("dataset")
    if isinstance(data, tuple) and len(data) == 2 and not isinstance(data[0], str):
        positive = named.pop("dataset.positive", None)
        table = from_arrays(data[0], data[1], None if positive is None else str(positive))
        named |= {"dataset": "arrays", "dataset.path": data_file(table)}
        tables[build.table_key(DatasetSettings("arrays", path=data_file(table)))] = table
    elif data is not None and not all(
        isinstance(name, str) for name in (data if type(data) in (list, tuple) else [data])
    ):
        raise Refusal("dataset must be a name, a list of names, or one tuple (X, y).")
    arguments = [*overrides, *(spelled(name, value) for name, value in named.items())]

    def task(request: Request) -> Results:
        for warning in request.warnings:
            warnings.warn(warning, stacklevel=1)
        made = workflow.create(request, ["-m", *arguments])
        try:
            with locked(made.folder):
                workflow.finish(made, Console(sys.stdout if made.options.trace else None), request.config)
        except BaseException as error:
            error.add_note(workflow.resume_advice(made, []))
            raise
        return load(made.folder)

    return compose(arguments, task, tables=tables)


def _named(settings: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    spelled = {name.replace(".", "_"): name for name in (*KEYS, "hydra.sweep.dir")}
    for name, value in flatten(settings).items():
        yield spelled.get(name, name), value


def plot_boundary(model: "Perceptron", X: Any, y: Any, ax: Any = None) -> Any:
    """Draw a fitted Perceptron among these samples, and return the axes. Without `ax`, on a new pyplot figure."""
    from perceptron_exp.estimator import Perceptron
    from perceptron_exp.report import boundary, style, wording

    if not isinstance(model, Perceptron):
        raise Refusal(f"model must be a fitted perceptron_exp.Perceptron, not a {type(model).__name__}.")
    dataset = model.dataset_of(X, y)
    title = wording.outcome_text(model.outcome_, model.epochs_).capitalize()
    if ax is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=boundary.SIZE)  # outside the style, which would undo pyplot's choice of backend
    with style.styled(from_defaults=False):
        ax = ax or boundary.axes_on(figure, dataset)
        boundary.draw(ax, boundary.Scene(dataset, model.model_, title, model.converged_))
    return ax
