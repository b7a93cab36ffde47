"""The dual, or kernel, perceptron: a weight c for each training sample, in place of one for each input.

    net = sum of c_i * K(x_i, x) - theta
    if s * net <= 0:  that sample's c += alpha * s

So it is the signed rule on the inputs K(x_1, x), ..., K(x_n, x), with a step that moves one weight.
Aizerman, Braverman and Rozonoer (1964), Theoretical foundations of the potential function method in pattern
recognition learning.
"""

import math
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from perceptron_exp.datasets import features, kernels
from perceptron_exp.datasets.dataset import Dataset, Shape
from perceptron_exp.errors import Refusal
from perceptron_exp.rules import signed
from perceptron_exp.rules.view import View
from perceptron_exp.settings.keys import SIZE, one_of, whole
from perceptron_exp.settings.limits import MAX_DEGREE, MAX_DUAL_CELLS, MAX_DUAL_SAMPLES, MAX_MAGNITUDE


@dataclass(frozen=True)
class Kernel(View):
    weighs_samples = True

    kernel: Annotated[str, one_of("linear", "polynomial", "rbf")]
    degree: Annotated[int, whole(1, MAX_DEGREE)]
    gamma: Annotated[float, SIZE]

    def _table(self, points: np.ndarray, samples: np.ndarray, decimal: bool) -> np.ndarray:
        """K for every pair: (D, M, N)."""
        if self.kernel == "rbf":
            return kernels.gaussian(points, samples, self.gamma)  # exp(-gamma |x - z|^2)
        offset, degree = (0.0, 1) if self.kernel == "linear" else (1.0, self.degree)
        table = kernels.polynomial(points, samples, offset, degree, decimal)  # (offset + x . z)^degree
        if not abs(table).max() <= MAX_MAGNITUDE:
            raise Refusal("The kernel passes 1e50 on this data. Lower rule.degree, or set dataset.standardize=true.")
        return table

    def shape(self, given: Shape) -> Shape:
        if given.train > MAX_DUAL_SAMPLES or given.train * given.samples > MAX_DUAL_CELLS:
            raise Refusal(
                f"rule=dual keeps a kernel value for every pair of samples. It takes up to {MAX_DUAL_SAMPLES:,} "
                f"training samples and {MAX_DUAL_CELLS:,} pairs, and this dataset has {given.train:,} and "
                f"{given.train * given.samples:,}. Use fewer samples, or rule=signed with dataset.degree."
            )
        return given._replace(inputs=given.train)

    def seen(self, given: Dataset) -> Dataset:
        self.shape(given.shape)
        table = self._table(given.x, given.x[:, : given.train], given.decimal)
        return replace(given, x=table, features=(), decimal=given.decimal and self.kernel != "rbf")

    def inputs(self, points: np.ndarray, samples: np.ndarray) -> np.ndarray:
        return self._table(points[None], samples[None], decimal=True)[0]

    def shape_for_solver(self, given: Shape) -> Shape:
        if self.kernel == "linear":
            return given
        monomials = math.comb(given.inputs + self.degree, self.degree) if self.kernel == "polynomial" else math.inf
        return given._replace(inputs=int(min(monomials, given.train)))

    def for_solver(self, given: Dataset) -> Dataset:
        """The table of K itself would do, but its columns are often dependent, or nearly so."""
        if self.kernel == "linear":
            return given
        given = given.training_rows()
        if self.kernel == "rbf":  # any labels can be learned, unless two equal samples differ in theirs
            are_equal = kernels.squared_distances(given.x, given.x) * self.gamma == 0
            return replace(given, x=np.eye(given.train)[are_equal.argmax(axis=2)], decimal=True)
        if self.shape_for_solver(given.shape).inputs == given.train:
            return self.seen(given)
        return features.with_terms(given, [(), *features.monomials(given.inputs, self.degree)])

    @property
    def is_linear(self) -> bool:
        return self.kernel == "linear"


KINDS = {"dual": replace(signed.KINDS["signed"], view=Kernel)}
