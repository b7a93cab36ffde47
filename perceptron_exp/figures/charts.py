"""The one way in which a chart is drawn, whether a user, a study or the report has declared it."""

import math
import os
from dataclasses import replace
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.ticker import FuncFormatter

from perceptron_exp.analysis.grid import MOST_SERIES, plain, split_by
from perceptron_exp.analysis.points import MEDIANS, Points
from perceptron_exp.analysis.tallies import SHARES
from perceptron_exp.errors import Refusal, counted
from perceptron_exp.figures import captions, marks
from perceptron_exp.figures.axes import WIDTH, Drawing, entitle, legend, new_figure, scale, thinned
from perceptron_exp.figures.marks import Look
from perceptron_exp.figures.references import add_references
from perceptron_exp.figures.style import MARKERS, PALETTE
from perceptron_exp.figures.text import add_fonts, width_of, wrapped
from perceptron_exp.formatting import epochs_text, number, setting_text

MOST_MARKS = 2000  # along a line
MOST_CATEGORIES = 30
MOST_PANELS = 12
_NARROW = 5  # inches: a column of a paper, which takes smaller type
_DASHES = ("-", "--", ":", "-.")


def drawing_of(points: Points, width: float = WIDTH, with_title: bool = True) -> Drawing:
    """Call it in the style."""
    panels = len(points.panels)
    sizes: dict[Any, Any] = {"font.size": 8, "legend.fontsize": 7, "lines.linewidth": 1.1} if width < _NARROW else {}
    with matplotlib.rc_context(sizes):
        figure = new_figure(*size_for(panels, width, with_title))
        draw_on(axes_on(figure, panels), points, with_title, width - 0.7)
    return Drawing(captions.file_name(points), captions.title(points), figure)


def _rows_and_columns(panels: int, width: float) -> tuple[int, int]:
    most = max(1, int(width // 2))
    across = panels if panels <= most else min(most, math.ceil(panels**0.5))
    return -(-panels // across), across


def size_for(panels: int, width: float = WIDTH, with_title: bool = True) -> tuple[float, float]:
    down, across = _rows_and_columns(panels, width)
    is_cramped = width < _NARROW or across > 1
    panel_height = max(0.52 * width / across, 1.6 if is_cramped else 3.4)
    return width, down * panel_height + (1.2 if with_title and is_cramped else 0.7)


def axes_on(figure: Any, panels: int) -> list[Any]:
    figure.set_layout_engine("constrained")
    shape = _rows_and_columns(panels, figure.get_figwidth())
    axes = list(figure.subplots(*shape, sharex=True, sharey=True, squeeze=False).flat)
    for ax in axes:
        ax.tick_params(labelbottom=True)
    for ax in axes[panels:]:
        ax.remove()
    return axes[:panels]


def draw_on(axes: list[Any], points: Points, with_title: bool, inches: float, is_ours: bool = True) -> None:
    """A panel on each of the axes. In a figure that is not ours, the legend stays inside them."""
    chart, panels = points.chart, points.panels
    looks = _looks(points)
    for ax, (title, rows) in zip(axes, panels):
        ax.set_title(wrapped(title, inches * 12 / ax.get_gridspec().ncols), fontsize="medium")
        if chart.as_cells:
            marks.heat_map(ax, rows, (points.x, chart.by[0]), captions.y_label(points), chart.y[0] in SHARES)
        else:
            _panel(ax, points, rows, looks)
        if is_ours and not ax.get_subplotspec().is_first_col():
            ax.set_ylabel("")
    if chart.x and not chart.as_cells:  # now that the shared scale has seen every panel
        for ax, (_, rows) in zip(axes, panels):
            add_references(ax, points, rows, looks)
            marks.explain_flags(ax, rows)
        for ax in axes if set(chart.y) <= set(SHARES) else ():
            _keep_to_shares(ax)
    legend(axes, inches + 0.7, is_ours)
    if with_title:
        entitle(axes[0], captions.title(points), captions.details(points), inches)
    for artist in [axes[0].figure] if is_ours else axes:
        add_fonts(artist)


def fitted(points: Points) -> Points:
    """With no more than a figure can hold. What is left out is added to the remarks."""
    chart, rows, remarks = points.chart, points.rows, list(points.remarks)
    limits = {chart.panels: MOST_PANELS}
    if chart.as_cells:
        limits |= dict.fromkeys((points.x, *chart.by), marks.MOST_CELLS)
    elif chart.x:
        limits[points.x] = MOST_MARKS if points.x_has_scale else MOST_CATEGORIES
    if len(chart.by) == 1:
        limits.setdefault(chart.by[0], MOST_SERIES)
    for name, most in limits.items():
        if name and len(values := rows[name].unique()) > most:
            rows = rows[rows[name].isin(thinned(np.sort(values) if values.dtype.kind in "if" else values, most))]
            remarks.append(f"{most} of the {len(values):,} values of {name}")
    if not chart.as_cells and len(split_by(rows, chart.by)) > MOST_SERIES:
        raise Refusal(f"That would be over {MOST_SERIES} series. Select some values of {' or '.join(chart.by)}.")
    for which, name in (("x", points.x), ("y", "value")):
        if which not in (chart.log or ""):
            continue
        if not (rows[name].dtype.kind in "if" and (rows[name] > 0).any()):
            raise Refusal(f"A logarithmic {which} needs numbers above 0.")
        if chart.x and (is_off_scale := rows[name] <= 0).any():
            rows = rows[~is_off_scale.to_numpy()]
            remarks.append(f"without {counted(int(is_off_scale.sum()), 'point')} whose {which} is not above 0")
    paths = {name: _shortened(rows[name]) for name in chart.settings if name.endswith("path")}
    return replace(points, rows=rows.assign(**paths), remarks=tuple(remarks))


def _shortened(paths: pd.Series) -> pd.Series:
    """The files' names alone, if those tell them apart."""
    names = paths.map(os.path.basename, na_action="ignore")
    return names if names.nunique() == paths.nunique() else paths


def _looks(points: Points) -> dict[tuple[str, str], Look]:
    """For each series and measure. Colours tell the series apart, and dashes the measures."""
    chart = points.chart
    series = [label for label, _ in split_by(points.rows, chart.by)]
    colours: list[Any] = list(PALETTE)
    if len(chart.by) == 1 and points.rows[chart.by[0]].dtype.kind in "if" and len(series) > 2:
        colours = list(colormaps["viridis"](np.linspace(0, 0.85, len(series))))  # in the order of a scale
    looks = {}
    for place, label in enumerate(series):
        for count, measure in enumerate(chart.y):
            text = ", ".join(filter(None, [label, captions.name_of(measure) if len(chart.y) > 1 else ""]))
            shade = place if chart.by else count
            marker = MARKERS[(count if len(chart.y) > 1 else place) % len(MARKERS)]
            looks[label, measure] = Look(text or None, colours[shade % len(colours)], marker, _DASHES[count % 4])
    return looks


def _panel(ax: Any, points: Points, rows: pd.DataFrame, looks: dict[tuple[str, str], Look]) -> None:
    chart, x = points.chart, points.x
    ceiling = _y_axis(ax, points)
    categories = pd.Index(points.rows[x].unique())
    for label, series in split_by(rows, chart.by):
        for measure, own in series.groupby("measure", sort=False):
            look = looks[label, measure]
            if chart.x is None:
                marks.bars(ax, own, look, len(looks) == 1)
            elif points.x_has_scale:
                own = own.sort_values(x, kind="stable")
                marks.line(ax, own[x].to_numpy(float), own, look, ceiling, in_steps=chart.x == "epochs")
            else:
                shift = 0.6 * (list(looks).index((label, measure)) + 0.5) / len(looks) - 0.3
                marks.dots(ax, categories.get_indexer(own[x]) + shift, own, look, ceiling)
    if points.x_has_scale:
        values = points.rows[x] if chart.x else points.rows[["low", "high"]].to_numpy().ravel()
        is_log = _is_log(points, "x") if chart.x else bool(_is_log(points, "x"))
        scale(ax, "x", values, whole=values.dtype.kind == "i", logarithmic=is_log)
    else:
        _categories(ax, [setting_text(x, plain(value)) for value in categories])
    ax.set(xlabel=x if chart.x else captions.name_of(chart.y[0]), ylabel=captions.y_label(points))


def _keep_to_shares(ax: Any) -> None:
    """Matplotlib leaves room on both sides of values that are all 0% or all 100%."""
    low, high = ax.get_ylim()
    if ax.get_yscale() != "log":
        ax.set_ylim(max(low, -0.02), min(high, 1 + 0.04 * (1 - max(low, 0))))


def _is_log(points: Points, which: str) -> bool | None:
    return None if points.chart.log is None else which in points.chart.log


def _categories(ax: Any, labels: list[str]) -> None:
    letters = ax.figure.get_figwidth() * 95 / ax.xaxis.label.get_fontsize() / ax.get_gridspec().ncols
    labels = [wrapped(label, max(22, letters / len(labels) - 1)) for label in labels]
    is_crowded = (max(map(width_of, labels)) + 1) * len(labels) > letters
    slanted: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.set_xticks(range(len(labels)), labels, **slanted)
    ax.set_xlim(-0.5, len(labels) - 0.5)


def _y_axis(ax: Any, points: Points) -> float:
    """Returns a place past the last finite value, for failures. It is marked as such if there are any."""
    chart, rows, is_log = points.chart, points.rows, _is_log(points, "y")
    values = rows[["value", "low", "high"] if chart.x else ["value"]].to_numpy(float)
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.array([1.0])
    if chart.x is None or set(chart.y) <= set(SHARES):
        scale(ax, "y", finite, whole=chart.x is None, logarithmic=bool(is_log))
        if chart.x:
            ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.4g}%"))
        return np.inf
    scale(ax, "y", [finite.min(), finite.max()] if is_log is None else finite, chart.y[0] in MEDIANS, is_log)
    if not np.isinf(values).any():
        return np.inf
    logarithmic = ax.get_yscale() == "log"
    step = max(finite.max() / finite.min(), 2) ** 0.14 if logarithmic else 1.14
    low, top = finite.min() / step**0.5 if logarithmic else 0, finite.max() * step
    ax.set_ylim(low, top * step**0.4)
    ticks = [tick for tick in ax.yaxis.get_majorticklocs() if low <= tick <= finite.max() * step**0.25]
    beyond = epochs_text(np.inf, rows["max_epochs"].iloc[0]) if rows["max_epochs"].nunique() == 1 else "failed"
    ax.set_yticks([*ticks, top], [*map(number, ticks), beyond])
    ax.axhline(top, color="#dddddd", linewidth=0.8, zorder=0)
    return top
