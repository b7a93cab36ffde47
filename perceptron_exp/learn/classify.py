"""Classifying with trained weights, so that every tie falls as it did in training."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from perceptron_exp.datasets.dataset import as_numbers
from perceptron_exp.learn import kernel
from perceptron_exp.learn.train import frozen

_EPS = float(np.finfo(float).eps)
_MOST_PLACES = 13  # of a weight; with more, any float would pass for a decimal


@dataclass(frozen=True)
class Model:
    weights: np.ndarray  # (S, R)
    thresholds: np.ndarray  # (S,)
    exact: bool
    tie: int = 1

    def nets(self, x: np.ndarray, name: str = "X", one_hot: bool = False) -> np.ndarray:
        """(N, S). Quick sums serve wherever rounding cannot change the answer; the other rows are redone."""
        flat = x.ravel(order="K")
        with np.errstate(all="ignore"):
            size = float(np.sqrt(flat @ flat))
        if not size <= 1e50:
            as_numbers(x, name)
        nets = x @ self.weights.T
        nets -= self.thresholds
        reach = size * np.linalg.norm(self.weights, axis=1).max() + abs(self.thresholds).max()
        doubt = 8 * (x.shape[1] + 3) * _EPS * reach + 1e-300
        if one_hot:
            near = (nets >= nets.max(axis=1, keepdims=True) - doubt).sum(axis=1) > 1
        else:
            near = (nets <= doubt) & (nets >= -doubt)
            near = near.any(axis=1) if near.shape[1] > 1 else near[:, 0]
        if near.any():
            rows = x[near]
            for neuron, (w, theta) in enumerate(zip(self.weights, self.thresholds)):
                nets[near, neuron] = self._careful(rows, w, theta)
        return nets

    def outputs(self, x: np.ndarray, name: str = "X") -> np.ndarray:
        """(N, S) bool."""
        return kernel.output.py_func(self.nets(x, name), self.tie == 1)

    def winners(self, x: np.ndarray, name: str = "X") -> np.ndarray:
        """(N,): the neuron with the largest net, the first of equals."""
        return self.nets(x, name, one_hot=True).argmax(axis=1)

    def wrong(self, x: np.ndarray, targets: np.ndarray, one_hot: bool) -> np.ndarray:
        """(N,) bool, for (S, N) targets."""
        wrong = np.empty(len(x), bool)
        for rows in self.blocks(len(x)):
            if one_hot:
                wrong[rows] = self.winners(x[rows]) != targets[:, rows].argmax(axis=0)
            else:
                wrong[rows] = (self.outputs(x[rows]) != targets[:, rows].T).any(axis=1)
        return wrong

    def blocks(self, samples: int) -> list[slice]:
        """Stretches of the samples whose nets take little memory, however many neurons there are."""
        size = max(1, 2**22 // len(self.weights))
        return [slice(first, first + size) for first in range(0, samples, size)]

    def _careful(self, x: np.ndarray, w: np.ndarray, theta: float) -> np.ndarray:
        if self.exact and (nets := _in_whole_numbers(x, w, theta)) is not None:
            return nets
        plain = np.cumsum(x * w, axis=1)[:, -1] - theta  # left to right
        if not self.exact:
            return plain
        # Rounding to the places that float64 can vouch for gives the decimal result, if that has no more.
        error = (x.shape[1] + 3) * _EPS * (abs(x) @ abs(w) + abs(theta)) + 1e-300
        trusted = np.clip(np.floor(-np.log10(4 * error)), 0, 22).astype(int)
        nets = np.rint(plain * kernel.POWERS[trusted]) / kernel.POWERS[trusted] + 0.0
        x_places = _places(x, kernel.MAX_PLACES)
        w_places, theta_places = (_places(w[None], _MOST_PLACES)[0], _places(np.array([[theta]]), _MOST_PLACES)[0])
        needed = np.maximum(x_places + w_places, theta_places)
        for row in np.flatnonzero((needed > trusted) & (needed < np.inf)):
            terms = (Fraction(repr(a)) * Fraction(repr(b)) for a, b in zip(x[row].tolist(), w.tolist()))
            nets[row] = sum(terms) - Fraction(repr(float(theta)))
        return np.where(x_places < np.inf, nets, plain)


def _in_whole_numbers(x: np.ndarray, w: np.ndarray, theta: float) -> np.ndarray | None:
    """Exact nets as training makes them, if all the numbers are short decimals and no sum grows too large."""
    x_places, x_peak = _survey(x)
    w_places, w_peak = _survey(np.append(w, theta)[None])
    unit = 10.0 ** (x_places + w_places)
    if max(x_places, w_places) > kernel.MAX_PLACES or w_peak * (x_peak * len(w) + 1) * unit >= 2.0**50:
        return None
    return (np.rint(x * 10.0**x_places) @ np.rint(w * 10.0**w_places) - round(theta * unit)) / unit + 0.0


def _survey(rows: np.ndarray) -> tuple[int, float]:
    """Their decimal places, and their largest magnitude."""
    peaks = np.zeros((1, rows.shape[1]))
    return kernel.survey(frozen(rows[None]), peaks, True), float(peaks.max())


def short_decimals(values: np.ndarray) -> bool:
    """Whether weights of unknown origin should be read as the decimals that they print as."""
    return bool(_places(values[None], _MOST_PLACES)[0] < np.inf)


def _places(rows: np.ndarray, most: int) -> np.ndarray:
    """The decimal places of each row; infinite past `most`."""
    places, first = np.full(len(rows), np.inf), rows[:, 0]
    # One number is enough to rule out most rows of long decimals.
    left = np.flatnonzero((np.round(first, most) == first) | (abs(first) * 10.0**most >= 1e15))
    for count in range(most + 1):
        fits = ((np.round(rows[left], count) == rows[left]) & (abs(rows[left]) * 10.0**count < kernel.EXACT_LIMIT)).all(
            axis=1
        )
        places[left[fits]], left = count, left[~fits]
    return places
