"""A run whose samples cannot be drawn where they lie: a histogram of their nets, or a confusion matrix."""

from typing import Any

import numpy as np
from matplotlib.patches import Patch

from perceptron_exp.analysis.summary import evenly_spread
from perceptron_exp.figures.scene import Scene
from perceptron_exp.figures.style import GREY, INK, PALETTE, colour_of
from perceptron_exp.figures.text import width_of, wrapped

MOST_IN_HISTOGRAM = 3  # classes, whose bars overlap
_MOST_COUNTED = 12  # classes, for which the cells have room for numbers
_MOST_NAMED = 24


def _heights(scene: Scene, rows: slice) -> np.ndarray:
    """Where each of these samples lies along the histogram's axis."""
    dataset, model = scene.dataset, scene.model
    nets, targets = model.nets(scene.inputs[rows]), dataset.targets[0, :, rows].T
    if dataset.one_hot:
        return nets[targets] - np.where(targets, -np.inf, nets).max(axis=1)
    lengths = np.ones(1) if scene.view.weighs_samples else np.linalg.norm(model.weights, axis=1)
    distances = nets / np.where(lengths > 0, lengths, 1.0)
    return distances[:, 0] if dataset.neurons == 1 else np.where(targets, distances, -distances).min(axis=1)


def _height_label(scene: Scene) -> str:
    if scene.dataset.one_hot:
        return "net of the right class, less the best other"
    if scene.dataset.neurons == 1:
        return "net" if scene.view.weighs_samples else "signed distance from the boundary"
    return f"{'net' if scene.view.weighs_samples else 'distance'} on the right side of every boundary"


def histogram(ax: Any, scene: Scene) -> list[Any]:
    """Filled for the training samples, and in outline for those held out. Returns its handles for the legend."""
    values = np.concatenate([_heights(scene, rows) for rows in scene.model.blocks(len(scene.x))])
    width = (max(values.max(), 0) - min(values.min(), 0)) / 40 or 1.0
    bins = np.arange(np.floor(values.min() / width) - 1, np.floor(values.max() / width) + 3) * width  # 0 is an edge
    names, codes = scene.classes
    if len(names) > len(PALETTE):
        names, codes = [f"all {len(names):,} targets"], np.zeros_like(codes)
    held_out, handles = np.arange(len(values)) >= scene.dataset.train, []
    for code, name in enumerate(names):
        counts = np.histogram(values[(codes == code) & ~held_out], bins)[0]
        handles.append(ax.stairs(counts, bins, fill=True, alpha=0.5, color=colour_of(code), label=f" {name}"))
        if held_out.any():
            ax.stairs(np.histogram(values[(codes == code) & held_out], bins)[0], bins, color=colour_of(code), zorder=2)
    if held_out.any():
        handles.append(Patch(fill=False, edgecolor=GREY, label=" held out"))
    ax.axvline(0, color=INK, linewidth=1.8, linestyle=scene.line_style)
    ax.set(xlabel=_height_label(scene), ylabel="samples")
    ax.locator_params(nbins=5)
    ax.yaxis.get_major_locator().set_params(integer=True)
    return handles


def confusion_matrix(ax: Any, scene: Scene) -> str:
    """Right answers in blue and wrong ones in red. Returns a remark on how to read it."""
    (names, codes), model = scene.classes, scene.model
    answers = np.concatenate([model.winners(scene.inputs[rows]) for rows in model.blocks(len(codes))])
    size, train = len(names), scene.dataset.train
    cell = codes * size + answers
    trained, held_out = (np.bincount(part, minlength=size**2).reshape(size, size) for part in np.split(cell, [train]))
    total, is_right = trained + held_out, np.eye(size, dtype=bool)
    for own, colours in ((is_right, "Blues"), (~is_right, "Oranges")):
        most = max(total[own].max(), 1)
        shades = {"cmap": colours, "vmin": -0.5 * most, "vmax": 2.2 * most}  # so that a single error shows
        ax.imshow(np.ma.masked_where(~own | (total == 0), total), interpolation="none", aspect="auto", **shades)
    _name_the_classes(ax, names)
    if size > _MOST_COUNTED:
        return "darker cells have more samples" + (f"; {_MOST_NAMED} classes are named" if size > _MOST_NAMED else "")
    for row, column in zip(*total.nonzero()):
        text = f"{trained[row, column]}" + (f"\n({held_out[row, column]})" if held_out[row, column] else "")
        ax.text(column, row, text, ha="center", va="center", fontsize=8)
    return "held-out samples are in brackets" if held_out.any() else ""


def _name_the_classes(ax: Any, names: list[str]) -> None:
    """Long names stand once, beside numbers that the other axis repeats."""
    places = evenly_spread(len(names), _MOST_NAMED)
    if max(map(width_of, names)) * len(places) <= 36:
        down = across = [names[place] for place in places]
    else:
        down = [f"{names[place]} [{place + 1}]" for place in places]
        if len(names) <= _MOST_COUNTED:  # the rows are high enough for two lines
            down = [wrapped(text, max(26, width_of(text) * 0.6)) for text in down]
        across = [f"[{place + 1}]" for place in places]
    ax.set_yticks(places, down, fontsize=8)
    ax.set_xticks(places, across, fontsize=8, rotation=90 if len(places) > _MOST_COUNTED else 0)
    ax.set(xlabel="the answer", ylabel="the true class")
