"""One or more finished sweeps, from Python."""

import html
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from perceptron_exp.analysis import frames
from perceptron_exp.analysis.summary import Overview, summarize
from perceptron_exp.errors import Refusal, counted
from perceptron_exp.schema import dotted
from perceptron_exp.settings.chart import Chart
from perceptron_exp.sweeps import folders
from perceptron_exp.sweeps.columns import with_plain_text
from perceptron_exp.sweeps.store import Sweep

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from sklearn.pipeline import Pipeline

    from perceptron_exp.sweeps.run import Run

Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class Results:
    """A run is named by its row of `runs`. In a single sweep, that is its number."""

    _sweeps: list[Sweep]

    @property
    def folder(self) -> Path:
        return self._sweep.folder

    @property
    def _sweep(self) -> Sweep:
        if len(self._sweeps) > 1:
            raise Refusal("These results are of several folders. The column `sweep` of `runs` names them.")
        return self._sweeps[0]

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run: its settings and its results."""
        return self._runs[0]

    @cached_property
    def _runs(self) -> tuple[pd.DataFrame, np.ndarray]:
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            return frames.all_runs(self._sweeps, pool)

    @cached_property
    def _overview(self) -> Overview:
        return summarize(self._sweep, keep_all=True)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each setting, pooling the seeds and folds. A quantile that falls on a failure is infinite."""
        rows = self._overview.rows if len(self._sweeps) == 1 else frames.summary_of(self._sweeps)
        return with_plain_text(rows).to_pandas()

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each run and moment. The column that curves.by names holds the moment."""
        return frames.curves_of(self._sweeps, self._runs[1] if len(self._sweeps) > 1 else None)

    def _run(self, run: int) -> tuple[Sweep, "Run"]:
        from perceptron_exp.sweeps.run import runs_of

        sweep = self._sweeps[0]
        if len(self._sweeps) > 1:
            if not 0 <= run < len(self.runs):
                raise Refusal(f"There is no run {run}: the rows of `runs` are 0 to {len(self.runs) - 1}.")
            ends = np.cumsum([each.plan.size for each in self._sweeps])
            sweep, run = self._sweeps[ends.searchsorted(self._runs[1][run], "right")], self.runs["run"][run]
        [chosen] = runs_of(sweep, [int(run)])
        return sweep, chosen

    def trace(self, run: int, first: int = 1, last: int | None = None, updates_only: bool = False) -> pd.DataFrame:
        from perceptron_exp.report.steps import as_frame

        return as_frame(self._run(run)[1].replay, first, last, updates_only)

    def data(self, run: int) -> pd.DataFrame:
        """The run's samples as its source gave them, by their numbers, with their `label` and their `part`."""
        sweep, chosen = self._run(run)
        return frames.samples_of(chosen.replay.settings.dataset, sweep.plan.tables)

    def figure(self, run: int) -> "Figure":
        """The run's boundary among its samples."""
        from perceptron_exp.figures.style import styled
        from perceptron_exp.report.pictures import figure_of

        with styled():
            return figure_of(*self._run(run))

    def model(self, run: int) -> "Pipeline":
        """The run as a fitted scikit-learn classifier, which takes raw rows."""
        from perceptron_exp.api.models import model_of

        return model_of(self._run(run)[1])

    def plot(
        self,
        x: str | None = None,
        y: str | Sequence[str] | None = None,
        by: str | Sequence[str] | None = None,
        ax: Any = None,
        *,
        panels: str | None = None,
        log: str | None = None,
        title: bool = True,
        **where: Any,
    ) -> Any:
        """Any measure against any setting, with its band. Other arguments select runs, as in dataset_noise=0.1.

        x="curves" draws the learning curves, and y alone a histogram. Returns the axes; with panels, a list of them.
        """
        from perceptron_exp.api.plotting import plot_chart

        given = {"x": x, "y": y, "by": by, "panels": panels, "log": log}
        chart = Chart.from_lists(_as_lists({name: each for name, each in given.items() if each is not None} | where))
        return plot_chart(chart, self._sweeps, ax, title)

    def compare(
        self, key: str, measure: str = "test_accuracy", choose: str | Sequence[str] = (), **where: Any
    ) -> pd.DataFrame:
        """Each value of the key against the first, paired by seed and fold: `difference`, `low` and `high`.

        The settings in `choose` are picked for each seed and fold on the validation rows. Other arguments select runs.
        """
        from perceptron_exp.analysis.compare import compare

        names = choose.split(",") if isinstance(choose, str) else list(choose)
        return compare(self._sweeps, key, measure, names, _as_lists(where)).rows

    def __repr__(self) -> str:
        if len(self._sweeps) > 1:
            return f"<{len(self._sweeps)} sweeps as one: see .runs and .summary>"
        return f"<{counted(self._sweep.plan.size, 'run')} in {self.folder}: see .runs and .summary>"

    def _repr_html_(self) -> str:
        from perceptron_exp.report import answer, shortlist, wording
        from perceptron_exp.report.console import FEW
        from perceptron_exp.report.tables import summary_cells

        if len(self._sweeps) > 1:
            return f"<p><strong>{len(self._sweeps)} sweeps as one.</strong></p>{self.summary.to_html(max_rows=FEW)}"
        plan = self._sweep.plan
        finding, *rest = map(html.escape, answer.answer(self._sweep, self._overview))
        rows, remark = shortlist.shortlist(plan, self._overview, FEW)
        cells = summary_cells(rows, wording.summary_names(plan), with_places=len(rows) > 1)
        table = pd.DataFrame({each.name: each.texts for each in cells}).to_html(index=False)
        return f"<p><strong>{finding}</strong><br>{'<br>'.join(rest)}</p>{table}<p>{html.escape(remark)}</p>"


def _as_lists(arguments: dict[str, Any]) -> dict[str, list[Any]]:
    def as_list(value: Any) -> list[Any]:
        value = value.tolist() if hasattr(value, "tolist") else value
        return list(value) if isinstance(value, list | tuple | range) else [value]

    return {dotted(name): as_list(value) for name, value in arguments.items()}


def load(folder: Folder | Sequence[Folder] | None = None, trust: bool = False) -> Results:
    """The sweep in this folder or of this name; by default the latest. A list gives several sweeps as one.

    An unfinished sweep is refused. If it holds a rule or a generator in Python, then `trace`, `data`, `figure` and
    `model` run that code, and so need `trust`.
    """
    names = [folder] if folder is None or isinstance(folder, str | os.PathLike) else list(folder)
    if not names:
        raise Refusal("folder is an empty list. Name at least one sweep.")
    absolute = [folders.find(name).folder.resolve() for name in names]  # the user may change directory later
    return Results(folders.find_whole(absolute, trust))
