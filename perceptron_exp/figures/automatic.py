"""The charts that a sweep gets unasked: its study's own, and then those that its axes call for."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from perceptron_exp.analysis.grid import Grid
from perceptron_exp.analysis.places import question_of
from perceptron_exp.analysis.points import Points, points_in_summary, points_of
from perceptron_exp.analysis.summary import Overview
from perceptron_exp.errors import Refusal
from perceptron_exp.figures import references, theory_charts
from perceptron_exp.figures.axes import PAGE_WIDTH, Drawing
from perceptron_exp.figures.charts import drawing_of, fitted
from perceptron_exp.settings.chart import CURVES, Chart
from perceptron_exp.sweeps import columns
from perceptron_exp.sweeps.store import Sweep


def charts_of(sweep: Sweep, overview: Overview) -> Iterator[Drawing]:
    grid = _grid_of(sweep, overview)
    words = shlex.split(sweep.options.report_chart or "")
    study = list(_from_the_runs(sweep, "study", Chart.of(words))) if words else []
    shown = [(points.chart.x, points.chart.y) for _, points in study]
    yield from map(_drawn, study)
    if special := list(theory_charts.of_truth_tables(sweep, grid)):
        yield from special
    else:
        yield from theory_charts.of_margins(sweep, grid)
        yield from map(_drawn, _automatic(sweep, grid, overview, shown))
    if sweep.manifest["moments"] and all(x != CURVES for x, _ in shown):
        # Curves are for comparing ways of learning, so if one axis must be held still, it is the data's.
        axes = sorted([*grid.categorical, *grid.numeric], key=lambda name: name.startswith("dataset"))
        curves = Chart(x=CURVES, by=grid.fitting(None, axes))
        yield from map(_drawn, _from_the_runs(sweep, "curves", curves))


def _drawn(named: tuple[str, Points]) -> Drawing:
    return replace(drawing_of(named[1], PAGE_WIDTH), name=named[0])


def _grid_of(sweep: Sweep, overview: Overview) -> Grid:
    rows, plan = overview.rows, sweep.plan
    needed = [name for name in (*references.NEEDED, "dataset.code") if name in plan.columns.keys() - rows.column_names]
    for name, values in columns.settings_columns(plan, rows["first_run"].to_numpy(), needed).items():
        rows = rows.append_column(name, values)
    grid = Grid.of(columns.with_plain_text(rows).to_pandas(), plan.varying_settings)
    if len(rows) < plan.settings_count:
        return replace(grid, remarks=(f"from {len(rows):,} of {plan.settings_count:,} settings, evenly spread",))
    return grid


def _from_the_runs(sweep: Sweep, name: str, chart: Chart) -> Iterator[tuple[str, Points]]:
    """For one that may need more than the summary has."""
    with suppress(Refusal):  # the user's overrides may have taken away what a study's chart shows
        yield name, fitted(points_of(chart, [sweep]))


def _automatic(sweep: Sweep, grid: Grid, overview: Overview, shown: list[tuple]) -> Iterator[tuple[str, Points]]:
    """Without those whose x and y are shown already. The summary saves reading the runs, where it has the band."""
    converged = overview.convergences.to_pandas()
    for name, chart in _declared(grid, question_of(overview.rows)):
        view = grid.showing(chart.settings, chart.x if chart.x in grid.rows else None)
        if (chart.x, chart.y) in shown or not _has_something_to_show(chart, view):
            continue
        if all(measure in view.rows or f"{measure}_low" in view.rows for measure in chart.y):
            yield name, fitted(points_in_summary(chart, view, converged))
        else:
            yield from _from_the_runs(sweep, name, chart)


def _declared(grid: Grid, question: str) -> Iterator[tuple[str, Chart]]:
    """Each with the name of its file."""
    numeric, categorical = grid.numeric, grid.categorical

    def along(x: str, *y: str, also: tuple[str, ...] = ()) -> Chart:
        return Chart(y, x, grid.fitting(x, [*categorical, *also]))

    sizes = [name for name in ("dataset.load", "dataset.n") if name in numeric]
    if sizes and references.follows_cover(grid.rows) and not grid.rows["finished"].any():
        yield "capacity", along(sizes[0], "converged", also=tuple({"dataset.dim"} & set(numeric)))
        return
    if grid.axes and (question != "converged" or grid.rows["finished"].any()):
        measure = "accuracy" if question == "converged" else question
        x = "dataset.noise" if "dataset.noise" in numeric else (numeric or categorical)[0]
        yield "accuracy", along(x, measure, also=tuple(numeric))
    if len(numeric) > 1:
        yield "heatmap", Chart(("median_epochs",), numeric[0], (numeric[1],), as_cells=True)
    yield "convergence", Chart(("converged",), "epochs", grid.fitting(None, categorical) or tuple(numeric[:1]))
    for name in numeric[:5]:
        yield f"epochs-by-{name}", along(name, "median_epochs")
    if categorical:
        yield "epochs", along(categorical[0], "median_epochs")


def _has_something_to_show(chart: Chart, view: Grid) -> bool:
    rows = view.rows
    if chart.x == "epochs":
        return bool(rows["runs"].max() > 1 and rows["converged"].any())
    if chart.y != ("median_epochs",):
        return True
    reached = rows[chart.x][np.isfinite(rows["median_epochs"].astype(float))]
    return reached.nunique() > (1 if "mean_test_accuracy" in rows else 0)
