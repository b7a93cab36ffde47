"""Values as short text, for tables, figures, sentences and MLflow alike."""

import math
import re
import zlib
from collections.abc import Sequence
from typing import Any

from perceptron_exp.commands import as_override
from perceptron_exp.compiling import Number
from perceptron_exp.schema import NULL_IS_A_VALUE


def printable(text: str) -> str:
    """Without the control characters that would steer a terminal or break a line."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def shortened(label: str, most: int) -> str:
    """Its two ends, and a checksum, so that it cannot be taken for another."""
    if len(label) <= most:
        return label
    half = (most - 10) // 2
    return f"{label[:half]}...{label[-half:]} #{zlib.crc32(label.encode(errors='replace')) % 16**5:05x}"


def number(value: float, figures: int = 6) -> str:
    return f"{value:,.0f}" if abs(value) < 1e15 and value == int(value) else f"{value:.{figures}g}"


def is_dust(values: Number, scale: float) -> Number:
    """Whether each value is what float64 leaves of a sum that cancels, among numbers of this size."""
    return (values != 0) & (abs(values) < 1e-12 * scale) & math.isfinite(scale)


def epochs_text(value: float | None, max_epochs: int) -> str:
    if value is None or math.isnan(value):
        return "-"
    return f"> {max_epochs:,}" if math.isinf(value) else f"{value:,.2f}".rstrip("0").rstrip(".")


def setting_text(name: str, value: Any) -> str:
    if value is None:
        return "null" if name in NULL_IS_A_VALUE else "-"
    return shortened(printable(value), 60) if isinstance(value, str) else as_override(value).removesuffix(".0")


def label_of(values: dict[str, Any], names: Sequence[str]) -> str:
    shown = [name for name in names if name in NULL_IS_A_VALUE or values.get(name) is not None]
    return " ".join(f"{name}={setting_text(name, values[name])}" for name in shown)


def share_with_interval(mean: float, low: float | None, high: float | None) -> str:
    if low is None or high is None or math.isnan(low) or low == high:
        return f"{mean:.1%}"
    return f"{mean:.1%} ({low:.1%} to {high:.1%})"


def share_range(least: float, most: float) -> str:
    return " to ".join(dict.fromkeys(f"{share:.1%}" for share in (least, most)))
