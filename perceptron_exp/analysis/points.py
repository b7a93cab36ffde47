"""The numbers that a chart shows, from its declaration: a value with its band for each x, series, panel and measure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from perceptron_exp.analysis import tallies
from perceptron_exp.analysis.grid import Grid, split_by
from perceptron_exp.analysis.intervals import half_width
from perceptron_exp.analysis.measured import GROW_WITH_LIMITS, checked_measure, values_of
from perceptron_exp.analysis.pool import Pool
from perceptron_exp.analysis.statistics import convergences, statistics_of
from perceptron_exp.analysis.tallies import starts_of
from perceptron_exp.errors import Refusal, counted, listed
from perceptron_exp.settings.chart import CURVES, Chart
from perceptron_exp.sweeps.measures import CURVE
from perceptron_exp.sweeps.store import Sweep

MEDIANS = ("median_epochs", "median_updates")
_BINS = 40


@dataclass(frozen=True)
class Points:
    chart: Chart
    x: str  # the column of `rows` that runs along the horizontal axis
    # The settings, `measure`, `value`, `low`, `high`, `runs` and `at_least`. A histogram's low and high are its bin.
    rows: pd.DataFrame
    x_has_scale: bool
    remarks: tuple[str, ...]  # what is held or left out

    @cached_property
    def panels(self) -> list[tuple[str, pd.DataFrame]]:
        """The title and the rows of each."""
        return split_by(self.rows, [self.chart.panels] if self.chart.panels else [])


def points_of(chart: Chart, sweeps: Sequence[Sweep]) -> Points:
    pool = Pool(sweeps, chart.where, chart.settings)
    grid = Grid.of(pool.settings, pool.varying)
    chart = _completed(chart, pool, grid)
    grid = grid.showing(chart.settings, chart.x if chart.x in grid.rows else None)
    if chart.where:
        selected = " ".join(f"{name}={listed(values, 4)}".replace(", ", ",") for name, values in chart.where.items())
        grid = replace(grid, remarks=(f"only {selected}", *grid.remarks))
    if chart.x is None:
        return _histogram(chart, pool, grid)
    if chart.x == CURVES:
        return _curves(chart, pool, grid)
    means = list(dict.fromkeys(["baseline", *(name for name in chart.y if name not in MEDIANS)]))
    tally = pool.tally(means, grid.rows.index.to_numpy())
    settings = tally["setting"][starts_of(tally)]
    found = pd.DataFrame(statistics_of(tally, means), settings).assign(first_run=settings)
    rows = grid.rows.drop(columns="first_run").join(found.rename(columns={"mean_baseline": "baseline"}), how="inner")
    if "baseline" in chart.y:
        rows["mean_baseline"] = rows["baseline"]
    return points_in_summary(chart, replace(grid, rows=rows), pd.DataFrame(convergences(tally, settings)))


def _completed(chart: Chart, pool: Pool, grid: Grid) -> Chart:
    """With its measures checked, and a series for each value of the other axes if it names none and those fit."""
    if chart.x == CURVES:
        held_out = (f"{part}_accuracy" for part in ("test", "validation") if part in pool.held_out)
        chart = replace(chart, y=chart.y or (next(held_out, "accuracy"),))
    if not chart.y:
        raise Refusal(
            f"Say what to plot, as in x=alpha y=epochs. The settings that vary are: {listed(pool.varying, 25)}."
        )
    if chart.x == "epochs" and chart.y != ("converged",):
        raise Refusal(
            "x=epochs goes with y=converged. For accuracy by epoch, sweep with curves.points, and plot x=curves."
        )
    measures = []
    for name in chart.y:
        is_median = chart.x not in (None, CURVES) and name in ("epochs", *MEDIANS)  # a failure has no epochs to average
        measures.append("median_" + name.removeprefix("median_") if is_median else name.removeprefix("mean_"))
        checked_measure(measures[-1], pool.held_out, MEDIANS if chart.x not in (None, CURVES) else ())
    if chart.x is None and len(measures) > 1:
        raise Refusal("A histogram takes one measure. Name one as y, or give an x.")
    if chart.as_cells and not (len(chart.settings) == 2 and len(chart.by) == len(measures) == 1):
        raise Refusal("style=cells takes one setting as x, one as by, one measure, and no panels.")
    others = [name for name in grid.axes if name not in chart.settings]
    by = chart.by or (grid.fitting(chart.x if chart.x in grid.rows else None, others) if len(others) == 1 else ())
    return replace(chart, y=tuple(measures), by=by)


def points_in_summary(chart: Chart, grid: Grid, converged: pd.DataFrame) -> Points:
    """From rows such as the summary's, and the `convergences` that go with them."""
    if chart.x == "epochs":
        return Points(chart, "epochs", _shares_by_epoch(grid.rows, converged), True, grid.remarks)
    assert chart.x is not None
    rows = pd.concat([_with_value(grid.rows, measure) for measure in chart.y])
    return Points(chart, chart.x, rows, grid.has_scale(chart.x), (*grid.remarks, *_left_out(grid.rows, chart.y)))


def _with_value(rows: pd.DataFrame, measure: str) -> pd.DataFrame:
    runs = rows.get(f"{measure}_runs", rows["runs"])
    if measure in MEDIANS:
        value, low, high = (rows[measure.replace("median", name)] for name in ("median", "q1", "q3"))
    elif f"mean_{measure}" in rows:
        value, low, high = rows[f"mean_{measure}"], rows[f"{measure}_low"], rows[f"{measure}_high"]
    else:
        value, low, high = _share(rows[measure].astype(float), rows)
    at_least = (rows["stopped"] > 0) & (measure in (*GROW_WITH_LIMITS, "median_updates"))
    return rows.assign(measure=measure, value=value, low=low, high=high, runs=runs, at_least=at_least)


def _share(count: pd.Series, rows: pd.DataFrame) -> tuple[pd.Series, ...]:
    runs = rows["runs"].to_numpy()
    share = count / runs
    width = half_width((share * (1 - share) * runs / np.maximum(runs - 1, 1)).to_numpy(), runs, rows.get("overlap", 0))
    return share, (share - width).clip(lower=0), (share + width).clip(upper=1)


def _left_out(rows: pd.DataFrame, measures: Sequence[str]) -> list[str]:
    lacking = {name: int((rows["runs"] - rows.get(f"{name}_runs", rows["runs"])).sum()) for name in measures}
    if "median_epochs" in measures:
        lacking["epochs to converge"] = int(rows["runs"][rows["median_epochs"].isna()].sum())
    return [f"without {counted(count, 'run')} lacking {name}" for name, count in lacking.items() if count]


def _shares_by_epoch(rows: pd.DataFrame, converged: pd.DataFrame) -> pd.DataFrame:
    """Each setting from the first epoch to the last at which any could still converge."""
    own = converged[converged["first_run"].isin(rows["first_run"])]
    may_go_on = rows["converged"] + rows["cycled"] + rows["finished"] < rows["runs"]
    last = max([2, *rows["max_epochs"][may_go_on], *np.ceil(own["epochs"].nlargest(1) * 1.05)])
    ends = [rows[["first_run"]].assign(epochs=epochs, count=0) for epochs in (1, np.minimum(last, rows["max_epochs"]))]
    steps = pd.concat([own, *ends]).groupby(["first_run", "epochs"], as_index=False).sum()
    steps["count"] = steps.groupby("first_run")["count"].cumsum()
    steps = rows.merge(steps, on="first_run")
    value, low, high = _share(steps["count"], steps)
    return steps.assign(measure="converged", value=value, low=low, high=high, at_least=False)


def _curves(chart: Chart, pool: Pool, grid: Grid) -> Points:
    by, moments = curves_in(pool.sweeps)
    stored = [tallies.DERIVED.get(name, name) for name in chart.y]
    if unrecorded := set(stored) - {"epochs", "updates", "accuracy", "test_accuracy", "validation_accuracy"}:
        raise Refusal(f"Curves have accuracies, errors, epochs and updates, but no {min(unrecorded)}.")

    def at_each_moment(part: tallies.Part) -> tallies.Part:
        rows = np.repeat(np.arange(len(part.runs)), len(moments))
        table = part.table.drop_columns([CURVE + name for name in set(stored)]).take(rows)
        values = {name: part.table[CURVE + name].combine_chunks().flatten() for name in stored}
        table = pa.table(dict(zip(table.column_names, table.columns)) | values)
        setting = part.setting[rows] * len(moments) + np.tile(np.arange(len(moments)), len(part.runs))
        return tallies.Part(table, part.runs[rows], setting, part.size[rows], part.is_drawn[rows])

    names = [*tallies.columns_for(["baseline"], "test" in pool.held_out), *(CURVE + name for name in stored)]
    parts, means = pool.parts(names, grid.rows.index.to_numpy()), [*chart.y, "baseline"]
    [tally] = tallies.whole_settings(tallies.tally_of(at_each_moment(part), means, by_setting=True) for part in parts)
    setting, moment = np.divmod(tally["setting"], len(moments))
    found = pd.DataFrame(statistics_of(tally, means), setting).assign(stopped=0, moment=np.array(moments)[moment])
    rows = grid.rows.join(found.rename(columns={"mean_baseline": "baseline", "moment": by}), how="inner")
    return Points(chart, by, pd.concat([_with_value(rows, name) for name in chart.y]), True, grid.remarks)


def curves_in(sweeps: Sequence[Sweep]) -> tuple[str, list[int]]:
    """What their curves are counted in, and the moments."""
    if not all(sweep.manifest["moments"] for sweep in sweeps):
        raise Refusal("These runs have no curves. Run the sweep with curves.points=30.")
    if len({(sweep.options.curves_by, *sweep.manifest["moments"]) for sweep in sweeps}) > 1:
        raise Refusal("These sweeps recorded their curves at different moments. Take them one by one.")
    return sweeps[0].options.curves_by, sweeps[0].manifest["moments"]


def _histogram(chart: Chart, pool: Pool, grid: Grid) -> Points:
    [measure], remarks = chart.y, list(grid.remarks)
    values = values_of(pool, chart.y, grid.rows.index.to_numpy())
    numbers, is_logarithmic = values.measures[:, 0], "x" in (chart.log or "")
    is_drawn = np.isfinite(numbers) & ((numbers > 0) | (not is_logarithmic))
    if not is_drawn.any():
        raise Refusal(f"None of these runs has a {measure}{' above 0' if is_logarithmic else ''}.")
    if lacking := int((~is_drawn).sum()):
        remarks.append(f"without {counted(lacking, 'run')} lacking {measure}{' above 0' if is_logarithmic else ''}")
    if measure in GROW_WITH_LIMITS and (stopped := int(values.was_stopped.sum())):
        remarks.append(f"{counted(stopped, 'run')} stopped by a limit, and counted there")
    edges, bars = _edges(numbers[is_drawn], is_logarithmic), []
    for _, own in split_by(grid.rows, chart.settings):
        counts = np.histogram(numbers[is_drawn & np.isin(values.setting, own.index)], edges)[0]
        bins = own.iloc[[0] * len(counts)].assign(measure=measure, low=edges[:-1], high=edges[1:], at_least=False)
        bars.append(bins.assign(value=counts, runs=counts.sum()))
    return Points(chart, "low", pd.concat(bars), True, tuple(remarks))


def _edges(numbers: np.ndarray, is_logarithmic: bool) -> np.ndarray:
    """Where the values are few or whole, each bin takes in equally many of those that can occur."""
    low, high = numbers.min(), numbers.max()
    if is_logarithmic:
        edges = np.geomspace(low / 1.01, high * 1.01, _BINS + 1)
        return np.unique(np.floor(edges)) + 0.5 if (numbers % 1 == 0).all() else edges
    gaps = np.diff(np.unique(numbers.round(12)))
    unit = 1.0 if (numbers % 1 == 0).all() or not len(gaps) else gaps.min()
    width = unit * np.ceil((high - low + unit) / unit / _BINS)
    return low - unit / 2 + width * np.arange(np.ceil((high - low + unit) / width - 1e-9) + 1)
