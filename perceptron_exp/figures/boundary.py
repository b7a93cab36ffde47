"""The picture of one trained model among its samples."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from perceptron_exp.errors import listed
from perceptron_exp.figures import curved, frame, geometry, samples, tallied
from perceptron_exp.figures.inequality import inequality
from perceptron_exp.figures.scene import Scene, flat, label_text
from perceptron_exp.figures.style import BLUE, GREY, INK, PALETTE, VERMILION, colour_of
from perceptron_exp.figures.text import add_fonts, wrapped
from perceptron_exp.formatting import printable

_EARLIER = "#bbbbbb"
_MOST_LINES = 4
_PARTS = ("training", "validation", "test")


def fill(figure: Any, scene: Scene) -> Any:
    """Draw in an empty figure of frame.SIZE, and return the axes. Working out a layout takes longer than drawing."""
    inputs, has_points = scene.x.shape[1], len(scene.classes[0]) <= samples.MOST_CLASSES
    box = (0.17, 0.42, 0.78, 0.25) if inputs == 1 and has_points else (0.17, 0.16, 0.78, 0.66)
    ax = figure.add_axes(box, projection="3d" if inputs == 3 and has_points and not scene.is_curved else None)
    draw(ax, scene)
    frame.make_room(ax)
    return ax


def draw(ax: Any, scene: Scene) -> None:
    """Three inputs need axes with projection="3d", and otherwise are tallied."""
    inputs, classes = scene.x.shape[1], len(scene.classes[0])
    remarks, handles = [scene.detail], []
    if inputs <= (3 if ax.name == "3d" and not scene.is_curved else 2) and classes <= samples.MOST_CLASSES:
        shown, which = samples.to_show(scene)
        in_view = _space(ax, scene) if inputs == 3 else _plane(ax, scene, shown)
        remarks += [which, "the boundary is out of view" if not in_view and scene.model.weights.any() else ""]
        handles = samples.draw_samples(ax, scene, shown) + _earlier_lines(ax, scene) + _true_line(ax, scene)
    elif scene.dataset.one_hot and classes > tallied.MOST_IN_HISTOGRAM:
        remarks.append(tallied.confusion_matrix(ax, scene))
    else:
        handles = tallied.histogram(ax, scene)
    details = [_rule_text(scene), _errors_text(scene), "; ".join(filter(None, remarks))]
    frame.add_heading(ax, printable(scene.title), details)
    if handles:
        frame.add_legend(ax, handles)
    add_fonts(ax)


def _errors_text(scene: Scene) -> str:
    dataset = scene.dataset
    parts = np.split(scene.wrong, [dataset.train, dataset.train + dataset.validation])
    counts = {name: f"{part.sum():,} of {len(part):,}" for name, part in zip(_PARTS, parts) if len(part)}
    if len(counts) == 1:
        return f"{counts['training']} misclassified"
    return "Misclassified: " + ", ".join(f"{count} {name}" for name, count in counts.items())


def _rule_text(scene: Scene) -> str:
    dataset, model = scene.dataset, scene.model
    if dataset.neurons > 1:
        return f"{dataset.neurons} neurons" + ("; the largest net wins" if dataset.one_hot else "")
    w = model.weights[0]
    if scene.view.weighs_samples:
        return f"{np.count_nonzero(w):,} of {len(w):,} samples have a weight"
    if scene.raw is not None:
        return f"A weight for each of the {len(w):,} inputs that the pipeline makes"
    if scene.is_curved:
        return f"A weight for each of {listed(map(label_text, dataset.names))}"
    if not w.any():
        winner = dataset.classes[int(model.outputs(np.zeros((1, len(w))))[0, 0])]
        return f"w = 0, so every point is called {label_text(winner)}"
    if (condition := inequality(model, dataset.x[0], scene.speaks_of_bias)) is None:
        passes = "w·x + b passes 0" if scene.speaks_of_bias else "w·x passes theta"
        return f"Class {label_text(dataset.classes[1])} where {passes}, as float64 rounds it"
    return f"Class {label_text(dataset.classes[1])} where {condition}"


def _axis_name(scene: Scene, j: int) -> str:
    return wrapped(scene.axis_name(j), 46)


def _plane(ax: Any, scene: Scene, shown: np.ndarray) -> bool:
    low, high, shared = geometry.view(flat(scene.x))
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xlabel=_axis_name(scene, 0))
    ax.locator_params(nbins=5)
    if scene.x.shape[1] == 1:
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)
        ax.axhline(0, color=GREY, linewidth=0.8)
    else:
        ax.set(ylabel=_axis_name(scene, 1), aspect="equal" if shared else "auto")
    if scene.is_curved:
        return curved.draw_boundary(ax, scene, low, high)
    return _lines(ax, scene, shown, low, high)


def _box_of(ax: Any) -> np.ndarray:
    return geometry.corners(*np.transpose([ax.get_xlim(), ax.get_ylim()]))


def _earlier_lines(ax: Any, scene: Scene) -> list[Any]:
    """Up to five. Returns their handle for the legend."""
    if scene.dataset.neurons > 1 or scene.is_curved or ax.name == "3d":
        return []
    lines = [geometry.segment(_box_of(ax), flat(w[:-1]), w[-1]) for (w,) in scene.earlier]
    if not (lines := [ends for ends in lines if len(ends)]):
        return []
    look: dict[str, Any] = {"color": _EARLIER, "linewidth": 0.8}
    ax.add_collection(LineCollection(lines[:: len(lines) // 5 + 1], zorder=1, **look), autolim=False)
    return [Line2D([], [], label=" earlier epochs", **look)]


def _true_line(ax: Any, scene: Scene) -> list[Any]:
    """Returns its handle for the legend."""
    if scene.truth is None or ax.name == "3d":
        return []
    ends = geometry.segment(_box_of(ax), flat(scene.truth[:-1]), scene.truth[-1])
    return ax.plot(*ends.T, ":", color=PALETTE[2], linewidth=2, label=" true line") if len(ends) else []


def _lines(ax: Any, scene: Scene, shown: np.ndarray, low: np.ndarray, high: np.ndarray) -> bool:
    dataset, model = scene.dataset, scene.model
    x, weights, box = flat(scene.x), flat(model.weights), geometry.corners(low, high)
    regions = [(colour, region) for colour, region in _regions(scene, box, weights) if len(region)]
    for colour, region in regions:
        ax.add_artist(Polygon(region, facecolor=colour, alpha=0.12, linewidth=0))
    # A layer that learns as one has no line for each neuron, and many lines would hide the regions.
    if scene.learns_as_one or (dataset.one_hot and dataset.neurons > _MOST_LINES):
        edges = geometry.shared_edges([region for _, region in regions], low, high)
        ax.add_collection(LineCollection(edges, colors=INK, linewidths=1.8, linestyles=scene.line_style), autolim=False)
        return bool(edges)
    lines = [geometry.segment(box, w, theta) for w, theta in zip(weights, model.thresholds)]
    colours = PALETTE if dataset.one_hot else INK
    ax.add_collection(LineCollection(lines, colors=colours, linewidths=1.8, linestyles=scene.line_style), autolim=False)
    for w, ends in zip(weights[:_MOST_LINES], lines):
        if len(ends) and not dataset.one_hot:
            others = [
                np.linspace(line[0], line[1], 30) for line in lines[:_MOST_LINES] if len(line) and line is not ends
            ]
            _arrow(ax, w, ends, np.vstack([x[shown], *others]), low, high)
    return any(len(ends) for ends in lines)


def _regions(scene: Scene, box: np.ndarray, weights: np.ndarray) -> list[tuple[str, np.ndarray]]:
    thetas = scene.model.thresholds
    if scene.dataset.one_hot:
        regions = []
        for neuron in range(len(weights)):
            region = box
            for other in range(len(weights)):
                region = geometry.clip(region, weights[neuron] - weights[other], thetas[neuron] - thetas[other])
                if other < neuron and (weights[other] == weights[neuron]).all() and thetas[other] == thetas[neuron]:
                    region = region[:0]  # the first of equals wins
            regions.append((colour_of(scene.place_of(neuron)), region))
        return regions
    if len(weights) > 1:
        return []
    if not weights.any():
        return [(BLUE if scene.model.outputs(np.zeros((1, scene.dataset.inputs)))[0, 0] else VERMILION, box)]
    return [(BLUE, geometry.clip(box, weights[0], thetas[0])), (VERMILION, geometry.clip(box, -weights[0], -thetas[0]))]


def _arrow(ax: Any, w: np.ndarray, ends: np.ndarray, x: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """The weight vector, normal to the line as drawn, from the spot on it that is furthest from every point."""
    span = high - low
    direction = w * span / abs(w * span).max()
    direction *= 0.1 / np.linalg.norm(direction)
    feet = (ends[0] + np.linspace(0.1, 0.9, 17)[:, None] * (ends[1] - ends[0]) - low) / span
    along = feet[:, None] + np.array([0, 0.7, 1.35])[:, None] * direction
    room = np.linalg.norm(along[:, :, None] - (x - low) / span, axis=3).min(axis=(1, 2))
    inside = ((along > 0.02) & (along < 0.98)).all(axis=(1, 2))
    if inside.any():
        foot = feet[np.where(inside, room, -1).argmax()]
        tail, tip, label = (low + (foot + share * direction) * span for share in (0, 1, 1.25))
        ax.annotate("", tip, tail, arrowprops={"arrowstyle": "-|>", "color": INK, "shrinkA": 0, "shrinkB": 0})
        ax.text(*label, "w", ha="center", va="center", style="italic")


def _space(ax: Any, scene: Scene) -> bool:
    from mpl_toolkits.mplot3d.art3d import Poly3DCollection

    low, high, _ = geometry.view(scene.dataset.x[0])
    ax.set(**{f"{axis}lim": (low[j], high[j]) for j, axis in enumerate("xyz")})
    ax.set(**{f"{axis}label": _axis_name(scene, j) for j, axis in enumerate("xyz")})
    ax.locator_params(nbins=4)
    ax.set_box_aspect((1, 1, 1), zoom=0.88)
    # Look almost along the plane, so that its two sides are plain to see.
    w = scene.model.weights[0] * (high - low)
    turns, tilt = np.radians(np.arange(-165, 180, 10)), np.radians(18)
    facing = abs(np.cos(tilt) * (w[0] * np.cos(turns) + w[1] * np.sin(turns)) + w[2] * np.sin(tilt)) / (
        np.linalg.norm(w) or 1
    )
    ax.view_init(elev=18, azim=np.degrees(turns[(abs(facing - 0.15) + 0.2 * abs(np.cos(2 * turns))).argmin()]))
    cuts = [geometry.section(low, high, w, theta) for w, theta in zip(scene.model.weights, scene.model.thresholds)]
    for cut in filter(len, cuts):
        ax.add_collection3d(
            Poly3DCollection([cut], facecolor="#22222226", edgecolor=INK, linestyle=scene.line_style), autolim=False
        )
    return any(map(len, cuts))
