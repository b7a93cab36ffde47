"""The pictures that are no measure against a setting: truth tables one by one, and updates against the margin."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from perceptron_exp.analysis.grid import Grid, split_by
from perceptron_exp.datasets.boolean import GATE_NAMES
from perceptron_exp.figures import marks
from perceptron_exp.figures.axes import PAGE_WIDTH, Drawing, entitle, legend, new_figure, scale, thinned
from perceptron_exp.figures.style import BLUE, INK, PALETTE
from perceptron_exp.sweeps.store import Sweep

SEPARABLE_TABLES = {1: 4, 2: 14, 3: 104, 4: 1882}  # by number of inputs: OEIS A000609
_MOST_DOTS = 1000
_SHAPING = {"dataset", "dataset.inputs", "dataset.products", "dataset.degree", "dataset.test_fraction"}


def _new(name: str, title: str, subtitle: str, height: float = 3.9) -> tuple[Drawing, Any]:
    figure = new_figure(PAGE_WIDTH, height)
    ax = figure.add_subplot()
    entitle(ax, title, subtitle, PAGE_WIDTH - 1.3)
    return Drawing(name, title, figure), ax


def of_truth_tables(sweep: Sweep, grid: Grid) -> Iterator[Drawing]:
    first, plan = sweep.plan.values(0), sweep.plan
    is_plain = (
        _SHAPING.isdisjoint(plan.varying) and not grid.rows["finished"].any() and "rule.kernel" not in plan.columns
    )
    if is_plain and first["dataset.kind"] == "boolean" and "dataset.function" in grid.numeric:
        by = grid.fitting("dataset.function", grid.categorical)
        view = grid.showing(["dataset.function", *by])
        series, remarks = split_by(view.rows, by), "; ".join(view.remarks)
        yield _gates(series, remarks) if first["dataset.inputs"] == 2 else _truth_tables(series, remarks, first)


def _gates(series: list[tuple[str, pd.DataFrame]], remarks: str) -> Drawing:
    rows = pd.concat([rows for _, rows in series])
    functions = np.unique(rows["dataset.function"])
    counts = [int(np.isfinite(rows["median_epochs"]).sum()) for _, rows in series]
    title = f"{' and '.join(map(str, counts))} of {len(functions)} gates were learned"
    subtitle = f"epochs to converge; a line separates all but XOR and XNOR\n{remarks}"
    chart, ax = _new("gates", title, subtitle, 1.5 + 0.24 * len(functions))
    across = np.repeat(np.arange(len(series)), [len(rows) for _, rows in series])
    down = functions.searchsorted(rows["dataset.function"])
    marks.cells(ax, rows.assign(value=rows["median_epochs"]), across, down, numbered=True, is_share=False)
    ax.set_xticks(range(len(series)), [label.replace(" ", "\n") for label, _ in series])
    ax.tick_params("x", labelrotation=30 if len(series) > 4 else 0)
    ax.set_yticks(range(len(functions)), [f"{GATE_NAMES[function]} ({function})" for function in functions], fontsize=9)
    ax.invert_yaxis()
    return chart


def _truth_tables(series: list[tuple[str, pd.DataFrame]], remarks: str, first: dict) -> Drawing:
    inputs, total = first["dataset.inputs"], len(series[0][1])
    learned = [np.sort(rows["median_epochs"][np.isfinite(rows["median_epochs"])]) for _, rows in series]
    title = f"{' and '.join(f'{len(epochs):,}' for epochs in learned)} of {total:,} truth tables were learned"
    chart, ax = _new("truth-tables", title, f"Boolean functions of {inputs} inputs\n{remarks}")
    for (label, _), epochs, colour in zip(series, learned, PALETTE):
        at, counts = np.unique(epochs, return_counts=True)
        ax.step([0, *at], [0, *counts.cumsum()], where="post", color=colour, label=label or "learned")
    is_linear = not (first["dataset.products"] or first["dataset.degree"] > 1 or first["dataset.test_fraction"])
    if inputs in SEPARABLE_TABLES and total == 2**2**inputs and is_linear:
        known = SEPARABLE_TABLES[inputs]
        ax.axhline(known, color=INK, linestyle="--", linewidth=1, label=f"separable by a hyperplane: {known:,}")
    scale(ax, "y", [0], whole=True)
    ax.set(xlabel="epoch", ylabel="tables learned by then")
    legend([ax], PAGE_WIDTH)
    return chart


def of_margins(sweep: Sweep, grid: Grid) -> Iterator[Drawing]:
    if {"dataset.margin", "dataset.distance"}.isdisjoint(grid.numeric):
        return
    parts = (
        sweep.read(chunk, ["margin", "radius", "bound", "updates", "outcome"]).drop_null()
        for chunk in sweep.chunks[:200]
    )
    runs = pd.concat([part.to_pandas().iloc[thinned(np.arange(len(part)), _MOST_DOTS)] for part in parts])
    runs = runs[(runs["outcome"] == "converged") & (runs["updates"] > 0)]
    if runs["margin"].nunique() < 2:
        return
    runs = runs.iloc[thinned(np.arange(len(runs)), _MOST_DOTS)]
    over = int((runs["updates"] > runs["bound"]).sum())
    title = f"{over:,} runs exceed their mistake bound" if over else "Updates stay under the mistake bound"
    chart, ax = _new("novikoff", title, f"{len(runs):,} converged runs whose margin was measured")
    ax.plot(
        runs["margin"],
        runs["updates"],
        "o",
        color=BLUE,
        markersize=3,
        alpha=0.5,
        markeredgewidth=0,
        label="updates made",
    )
    if np.allclose(runs["bound"], (runs["radius"] / runs["margin"]) ** 2, atol=1):
        margins, radius = np.geomspace(runs["margin"].min(), runs["margin"].max()), runs["radius"].max()
        ax.plot(
            margins,
            (radius / margins) ** 2,
            "--",
            color=INK,
            linewidth=1,
            label=f"Novikoff: (radius / margin)², radius {radius:.3g}",
        )
    else:
        ax.plot(runs["margin"], runs["bound"], "_", color=INK, markersize=4, label="each run's bound")
    scale(ax, "x", runs["margin"].agg(["min", "max"]))
    scale(ax, "y", [runs["updates"].min(), runs["bound"].max()], whole=True)
    ax.set(xlabel="measured margin", ylabel="updates")
    legend([ax], PAGE_WIDTH)
    yield chart
