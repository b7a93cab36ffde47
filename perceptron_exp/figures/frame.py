"""What stands around the picture of a run: its heading, its legend, and a figure that is large enough for them."""

from typing import Any

from matplotlib.transforms import Bbox, offset_copy

from perceptron_exp.figures.style import ABOVE_AXES, GREY
from perceptron_exp.figures.text import width_of, wrapped

SIZE = (4.8, 5.4)  # inches: narrow enough to read on a phone
_LETTERS = 54  # of small type, across the axes
_MARGIN = 0.06  # inches


def add_heading(ax: Any, title: str, details: list[str]) -> None:
    """The finding, and under it the details."""
    small = wrapped("\n".join(details), _LETTERS)
    ax.annotate(small, xytext=(0, 7), fontsize=9, color=GREY, **ABOVE_AXES)
    ax.annotate(
        wrapped(title, 42), xytext=(0, 22 + 11 * small.count("\n")), fontsize=10.8, fontweight="bold", **ABOVE_AXES
    )


def add_legend(ax: Any, handles: list[Any]) -> None:
    """Under the axes. The handles' labels start with a space, as matplotlib hides those that start with _."""
    labels = [wrapped(handle.get_label()[1:], _LETTERS - 5) or " " for handle in handles]
    widths = [width_of(label) + 6 for label in labels]
    columns = len(labels) if sum(widths) <= _LETTERS + 6 else max(1, (_LETTERS + 6) // max(widths))
    below = offset_copy(ax.transAxes, ax.figure, y=-32 - 12 * ax.get_xlabel().count("\n"), units="points")
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
    ax.legend(handles, labels, ncols=columns, handletextpad=0.4, columnspacing=1, handlelength=1.6, **place)


def make_room(ax: Any) -> None:
    """Grow the figure on each side where something would be cut off. The axes keep their size."""
    figure = ax.figure
    to_inches = figure.dpi_scale_trans.inverted()
    needed = Bbox.union([ax.get_tightbbox().transformed(to_inches).padded(_MARGIN), figure.bbox_inches.frozen()])
    place = ax.get_position(original=True).transformed(figure.transFigure + to_inches)
    figure.set_size_inches(*needed.size)
    ax.set_position([*((place.p0 - needed.p0) / needed.size), *(place.size / needed.size)])
