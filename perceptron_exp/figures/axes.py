"""What all charts share: a figure, scales with plain numbers, and a legend."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from perceptron_exp.analysis.summary import evenly_spread
from perceptron_exp.figures.style import ABOVE_AXES, GREY
from perceptron_exp.figures.text import width_of, wrapped
from perceptron_exp.formatting import number

WIDTH = 6.6  # inches
PAGE_WIDTH = 5.0  # of a chart in the report, which must be read on a phone too


class ShownFigure(Figure):
    """A notebook shows it, although pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png", dpi=100)
        return buffer.getvalue()


@dataclass(frozen=True)
class Drawing:
    name: str
    title: str
    figure: Figure


def new_figure(width: float, height: float) -> Figure:
    return ShownFigure((width, height), layout="constrained")


def entitle(ax: Any, title: str, subtitle: str, inches: float) -> None:
    """The finding and under it the details, each wrapped to that width."""
    size = ax.xaxis.label.get_fontsize()
    details = wrapped(subtitle, inches * 142 / size).splitlines()
    rise = size * (2 if ax.get_title() else 0.7)
    finding, higher = wrapped(title, inches * 94 / size), rise + size * (0.4 + 1.1 * len(details))
    texts = [
        ax.annotate("\n".join(details), xytext=(0, rise), fontsize=0.9 * size, color=GREY, **ABOVE_AXES),
        ax.annotate(finding, xytext=(0, higher), fontsize=1.2 * size, weight="bold", **ABOVE_AXES),
    ]
    if ax.get_title():  # they span all the panels, so the layout must give them their height but not their width
        for text in texts:
            text.set_in_layout(False)
        ax.annotate("\n" * finding.count("\n") + " ", xytext=(0, higher), fontsize=1.2 * size, **ABOVE_AXES)


def scale(ax: Any, which: str, values: Any, whole: bool = False, logarithmic: bool | None = None) -> None:
    """Unless it is told, logarithmic where the values span enough to need it."""
    values, axis = np.asarray(values, float), getattr(ax, f"{which}axis")
    values = values[np.isfinite(values)]
    if logarithmic is None:
        logarithmic = len(values) > 0 and values.max() >= 10 * values.min() > 0 and not _evenly_spaced(values)
    if logarithmic:
        inches = ax.get_position().width * ax.figure.get_figwidth()
        span = values.max() / values[values > 0].min()
        if which == "x" and inches < 3.2:  # labels need room
            span *= 10
        ax.set(**{f"{which}scale": "log"})
        axis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7) if span < 8 else (1, 2, 5) if span < 200 else (1,)))
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(MaxNLocator(6, integer=whole, steps=(1, 2, 5, 10)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))


def _evenly_spaced(values: np.ndarray) -> bool:
    steps = np.diff(np.unique(values))
    return len(steps) > 2 and steps.max() < 1.5 * steps.min()


def legend(axes: list[Any], inches: float, below_figure: bool = True) -> None:
    """Of every mark that has a label."""
    entries = {text: mark for ax in axes for mark, text in zip(*ax.get_legend_handles_labels())}
    if not entries:
        return
    if not below_figure:
        axes[0].legend(entries.values(), entries)
        return
    letters = inches * 145 / axes[0].xaxis.label.get_fontsize()
    labels, figure = [wrapped(text, letters - 12) for text in entries], axes[0].figure
    columns = max(1, min(5, int(letters // (8 + max(map(width_of, labels))))))
    figure.legend(entries.values(), labels, loc="outside lower center", ncols=columns, columnspacing=1.2)
    lines = sum(1 + label.count("\n") for label in labels) / columns
    figure.set_figheight(figure.get_figheight() + 0.19 * max(0, lines - 2))  # or it would squeeze the axes


def thinned(values: Any, most: int) -> Any:
    return values[evenly_spread(len(values), most)]
