"""The look that all figures share, and saving them so that the same figure gives the same bytes."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

BLUE, VERMILION, INK, GREY = "#0072B2", "#D55E00", "#222222", "#6b6b6b"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = (BLUE, VERMILION, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", INK, "#999999")
# For `annotate`: text that stands on the axes' top left corner, raised by some points.
ABOVE_AXES: dict[str, Any] = {"xy": (0, 1), "xycoords": "axes fraction", "textcoords": "offset points", "va": "bottom"}
MARKERS = "os^DvP*X"

_STYLE: dict[Any, Any] = {
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,  # a $ in a label is a dollar sign
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "svg.hashsalt": "perceptron",
    "pdf.fonttype": 42,
}
_METADATA: dict[str, Any] = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def styled(from_defaults: bool = True) -> Iterator[None]:
    """Stored figures ignore the user's own matplotlib settings."""
    base = {key: value for key, value in matplotlib.rcParamsDefault.items() if from_defaults and key != "backend"}
    with matplotlib.rc_context(base | _STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def colour_of(place: int) -> str:
    return PALETTE[place % len(PALETTE)]


def encoded(figure: Figure, kind: str, for_page: bool = False, dpi: int = 140) -> bytes:
    """On the page, text stays text; a file for a paper carries its letter shapes."""
    buffer = io.BytesIO()
    quick: dict[str, Any] = {"pil_kwargs": {"compress_level": 1}} if kind == "png" else {}
    with matplotlib.rc_context({"svg.fonttype": "none" if for_page else "path"}):
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=_METADATA[kind], **quick)
    return buffer.getvalue()
