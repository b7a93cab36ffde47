"""A trained model among its samples, as a figure needs it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from perceptron_exp.datasets import features
from perceptron_exp.datasets.dataset import Dataset
from perceptron_exp.engine.classify import Model
from perceptron_exp.formatting import printable, shortened
from perceptron_exp.rules.multiclass import ByClass
from perceptron_exp.rules.view import AS_GIVEN, View


@dataclass(frozen=True)
class Scene:
    dataset: Dataset
    model: Model
    title: str
    converged: bool
    detail: str = ""
    earlier: np.ndarray = field(default_factory=lambda: np.empty((0, 1, 1)))  # (epochs, S, R + 1)
    speaks_of_bias: bool = False
    view: View = AS_GIVEN
    samples: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))  # those of training, if each has a weight
    # For a Pipeline: the raw rows, and the function that made the dataset's inputs from them.
    raw: np.ndarray | None = None
    lift: Callable[[np.ndarray], np.ndarray] | None = None

    @property
    def learns_as_one(self) -> bool:
        return isinstance(self.view, ByClass)

    @property
    def is_curved(self) -> bool:
        return self.view.weighs_samples or self.raw is not None or any(len(term) > 1 for term in self.dataset.terms)

    @cached_property
    def x(self) -> np.ndarray:
        """(N, R): where the samples are drawn. A curved boundary lies in the plane of the source's own inputs."""
        if self.raw is not None:
            return self.raw
        return features.source_inputs(self.dataset) if self.is_curved else self.dataset.x[0]

    @cached_property
    def inputs(self) -> np.ndarray:
        """What the weights multiply, for each sample."""
        return self.view.inputs(self.dataset.x[0], self.samples)

    def nets_at(self, points: np.ndarray) -> np.ndarray:
        """(M, S), for points in the plane of a curved boundary."""
        made = self.lift(points) if self.lift else features.made_like(self.dataset, points)
        inputs = self.view.inputs(made, self.samples)
        return inputs @ self.model.weights.T - self.model.thresholds

    @property
    def truth(self) -> np.ndarray | None:
        """w and theta of the hyperplane that labelled the samples, where they are drawn."""
        if self.dataset.truth is None:
            return None
        w, theta = self.dataset.truth[0, :-1], self.dataset.truth[0, -1]
        if self.dataset.scaling is None or self.is_curved:
            return np.append(w, theta)
        centre, deviation = self.dataset.scaling[0]
        return np.append(w * deviation, theta - w @ centre)

    @cached_property
    def wrong(self) -> np.ndarray:
        return self.model.wrong(self.inputs, self.dataset.targets[0], self.dataset.one_hot)

    @cached_property
    def classes(self) -> tuple[list[str], np.ndarray]:
        """Names, in the order of the palette, and each sample's place among them."""
        dataset, targets = self.dataset, self.dataset.targets[0]
        if len(dataset.classes) > 2:
            return [label_text(name) for name in dataset.classes], targets.argmax(axis=0)
        if dataset.neurons == 1 or dataset.by_class:
            return [label_text(name) for name in dataset.classes[::-1]], 1 - targets[-1]
        vectors, codes = np.unique(targets.T, axis=0, return_inverse=True)
        return [label_text("".join(str(int(bit)) for bit in vector)) for vector in vectors], codes.ravel()

    @property
    def line_style(self) -> str:
        return "-" if self.converged else "--"

    def axis_name(self, j: int) -> str:
        symbol = f"x{j + 1}"
        name = label_text(self.dataset.features[j]) if self.dataset.features else symbol
        is_scaled = self.dataset.scaling is not None and not self.is_curved
        return (symbol if name == symbol else f"{symbol}: {name}") + (" (standardized)" if is_scaled else "")

    def place_of(self, neuron: int) -> int:
        """In the palette, that of the class for which this neuron stands."""
        return 1 - neuron if self.dataset.by_class else neuron


def label_text(text: str) -> str:
    return shortened(printable(text), 100)


def flat(array: np.ndarray) -> np.ndarray:
    """One input is drawn as two, the second always 0."""
    return np.concatenate([array, np.zeros_like(array)], axis=-1) if array.shape[-1] == 1 else array
