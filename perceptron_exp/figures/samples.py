"""The samples as marks: a colour and a shape for each class, hollow if held out, and crossed if misclassified."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from perceptron_exp.figures.scene import Scene, flat
from perceptron_exp.figures.style import GREY, INK, MARKERS, PALETTE, colour_of
from perceptron_exp.figures.text import wrapped
from perceptron_exp.streams import uniform

MOST_POINTS = 1000
MOST_CLASSES = len(PALETTE) * len(MARKERS)  # that have looks of their own
_MOST_NUMBERED = 20
_MOST_SPARSE = 300
_FEW_ERRORS = 200


def to_show(scene: Scene) -> tuple[np.ndarray, str]:
    """The samples that are drawn, and which they are if not all. No class is left out, nor a rare error."""
    count = len(scene.x)
    if count <= MOST_POINTS:
        return np.arange(count), ""
    # One from each stretch: a fixed stride could fall in step with alternating classes.
    spread = (uniform(np.ones(1, np.uint64), MOST_POINTS)[0] + np.arange(MOST_POINTS)) * count // MOST_POINTS
    shown = np.union1d(spread.astype(int), np.unique(scene.classes[1], return_index=True)[1])
    errors = scene.wrong.sum()
    if errors == 0:
        return shown, f"{len(shown):,} of {count:,} points"
    if errors > _FEW_ERRORS:
        return shown, f"{len(shown):,} of {count:,} points, with {scene.wrong[shown].sum():,} of the errors"
    shown = np.union1d(shown, scene.wrong.nonzero()[0])
    return shown, f"{len(shown):,} of {count:,} points, with every error"


def draw_samples(ax: Any, scene: Scene, shown: np.ndarray) -> list[Any]:
    """Returns their handles for the legend."""
    x, (names, codes) = flat(scene.x[shown]), scene.classes
    size = 9 if len(x) <= 16 else 5 if len(x) <= _MOST_SPARSE else 3
    held_out, handles = shown >= scene.dataset.train, []
    for code, name in enumerate(names):
        marker = MARKERS[(code + code // len(PALETTE)) % len(MARKERS)]
        look = {"marker": marker, "color": colour_of(code), "linestyle": "", "markersize": size}
        handles += ax.plot(*x[(codes[shown] == code) & ~held_out].T, **look, markeredgewidth=0, label=f" {name}")
        if held_out.any():
            ax.plot(*x[(codes[shown] == code) & held_out].T, **look, markerfacecolor="none")
    if held_out.any():
        handles.append(Line2D([], [], marker="o", color=GREY, markerfacecolor="none", linestyle="", label=" held out"))
    if scene.wrong[shown].any():
        cross = {"marker": "x", "markersize": size * 1.3, "color": INK, "linestyle": "", "markeredgewidth": 0.9}
        if len(x) > _MOST_SPARSE:  # a small mark would be lost under a thick cross, and its class with it
            cross |= {"markersize": size * 1.7, "markeredgewidth": 0.4}
        handles += ax.plot(*x[scene.wrong[shown]].T, **cross, label=" misclassified")
    if len(x) <= _MOST_NUMBERED and ax.name != "3d":
        _number(ax, x, scene.dataset.row_numbers()[0, shown])
    return handles


def _number(ax: Any, x: np.ndarray, numbers: np.ndarray) -> None:
    """As messages cite them. Samples that lie close together share a label."""
    near = np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1) * (0.08, 0.04)
    is_left = np.ones(len(x), bool)
    while is_left.any():
        together = is_left & (abs(x - x[is_left.argmax()]) < near).all(axis=1)
        is_left &= ~together
        text, spot = wrapped(", ".join(map(str, np.sort(numbers[together]))), 12), x[together].max(axis=0)
        ax.annotate(text, spot, xytext=(6, 4), textcoords="offset points", fontsize=9, color=GREY)
