"""Our figures on a user's own axes: a boundary, and a chart."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from perceptron_exp.analysis.points import points_of
from perceptron_exp.errors import Refusal
from perceptron_exp.figures import boundary, charts, frame, style
from perceptron_exp.figures.scene import Scene
from perceptron_exp.settings.chart import Chart
from perceptron_exp.sweeps.store import Sweep


def plot_boundary(model: Any, X: ArrayLike, y: ArrayLike, ax: Axes | None = None) -> Axes:
    """Draw a fitted Perceptron among these samples, and return the axes. Without `ax`, on a new pyplot figure.

    For a Pipeline that ends in a Perceptron, X is raw rows, and the boundary is drawn in their plane.
    """
    scene = _scene_of(model, X, y)
    if ax is None:
        figure = _pyplot_figure(frame.SIZE)
    with style.styled(from_defaults=False):
        if ax is None:
            return boundary.fill(figure, scene)
        boundary.draw(ax, scene)
    return ax


def _scene_of(model: Any, X: Any, y: ArrayLike) -> Scene:
    from sklearn.pipeline import Pipeline

    from perceptron_exp.api.estimator import Perceptron

    perceptron = model[-1] if isinstance(model, Pipeline) else model
    if not isinstance(perceptron, Perceptron):
        kind = type(perceptron).__name__
        raise Refusal(
            f"model must be a fitted perceptron_exp.Perceptron, or a Pipeline that ends in one; not a {kind}."
        )
    if perceptron is model or len(model) == 1:
        return perceptron.scene_among(X, y)
    steps, names = model[:-1], list(getattr(model, "feature_names_in_", ())) if hasattr(X, "columns") else []
    raw = np.asarray(X[names] if names else X, float)

    def lift(points: np.ndarray) -> np.ndarray:
        return np.asarray(steps.transform(type(X)(points, columns=names) if names else points), float)

    scene = perceptron.scene_among(steps.transform(X), y)
    return replace(scene, dataset=replace(scene.dataset, features=tuple(names)), raw=raw, lift=lift)


def plot_chart(chart: Chart, sweeps: Sequence[Sweep], ax: Any, with_title: bool) -> Any:
    points = charts.fitted(points_of(chart, sweeps))
    panels = len(points.panels)
    figure = _pyplot_figure(charts.size_for(panels, with_title=with_title)) if ax is None else None
    with style.styled(from_defaults=False):
        axes = list(np.ravel(ax)) if figure is None else charts.axes_on(figure, panels)
        if len(axes) != panels:
            raise Refusal(f"ax must be {panels} axes: one for each panel.")
        inches = axes[0].get_position().width * axes[0].figure.get_figwidth() if figure is None else charts.WIDTH - 0.7
        charts.draw_on(axes, points, with_title, inches, is_ours=figure is not None)
    return axes if chart.panels else axes[0]


def _pyplot_figure(size: tuple[float, float]) -> Any:
    """Call it outside the style, which would undo pyplot's choice of backend."""
    from matplotlib import pyplot

    return pyplot.figure(figsize=size)
