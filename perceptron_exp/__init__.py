"""Experiments with Rosenblatt's perceptron. Each name loads its libraries on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from perceptron_exp import matlab
    from perceptron_exp.api.estimator import Perceptron
    from perceptron_exp.api.plotting import plot_boundary
    from perceptron_exp.api.results import load
    from perceptron_exp.api.sweep import sweep

__version__ = "0.2.0"
__all__ = ["Perceptron", "load", "matlab", "plot_boundary", "sweep"]
_HOMES = {"Perceptron": "estimator", "load": "results", "plot_boundary": "plotting", "sweep": "sweep"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name == "matlab":
        return import_module(".matlab", __name__)
    return getattr(import_module(f".api.{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
