"""MATLAB's perceptron functions. Samples are columns, and the bias is b = -theta.

>>> net = newp([[-2, 2], [-2, 2]], 1)
>>> net.IW, net.b = [[-1, 1]], [1]
>>> sim(net, [1, 1])
array([1])
"""

import copy
import secrets
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from perceptron_exp.datasets.dataset import Dataset, as_numbers
from perceptron_exp.engine.classify import Model, short_decimals
from perceptron_exp.engine.fits import Fits
from perceptron_exp.engine.problem import Problem
from perceptron_exp.engine.replay import Replay
from perceptron_exp.engine.state import CONVERGED, OUTCOMES
from perceptron_exp.engine.train import train_one
from perceptron_exp.errors import Refusal
from perceptron_exp.rules.chosen import ChosenRule
from perceptron_exp.rules.neuron import fires
from perceptron_exp.rules.normalized import normalized_steps
from perceptron_exp.schema import KEYS, Settings
from perceptron_exp.settings.keys import SEED, SIZE, one_of, whole
from perceptron_exp.settings.limits import MAX_CLASSES
from perceptron_exp.starts.uniform import Uniform

_NAMES = {
    "initFcn": one_of("initzero", "rands"),
    "learnFcn": one_of("learnp", "learnpn"),
    "transferFcn": one_of("hardlim", "hardlims"),
}


@dataclass(slots=True)
class Functions:
    """How the weights, or the biases, start and learn."""

    size: tuple[int, int]
    initFcn: str = "initzero"
    learnFcn: str = "learnp"

    def __setattr__(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, _NAMES[name].checked(name, value) if name in _NAMES else value)


@dataclass(slots=True)
class TrainParam:
    epochs: int = 1000
    goal: float = 0.0  # the mean absolute error at which training stops


@dataclass(slots=True)
class AdaptParam:
    passes: int = 1


@dataclass(frozen=True)
class Record:
    """What the last `train` did."""

    outcome: str
    epochs: int
    updates: int
    perf: float  # the mean absolute error of the trained network


@dataclass(slots=True, eq=False)
class Network:
    inputweights: Functions
    biases: Functions
    IW: Any  # (S, R)
    b: Any  # (S,)
    transferFcn: str
    trainParam: TrainParam = field(default_factory=TrainParam)
    adaptParam: AdaptParam = field(default_factory=AdaptParam)
    tr: Record | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("IW", "b"):
            shape = self.inputweights.size if name == "IW" else self.inputweights.size[:1]
            value = as_numbers(value, f"net.{name}")
            if np.squeeze(value).shape != np.squeeze(np.empty(shape)).shape:
                raise Refusal(f"net.{name} must have shape {shape}, not {value.shape}.")
            value = value.reshape(shape) + 0.0
        object.__setattr__(self, name, _NAMES[name].checked(name, value) if name in _NAMES else value)


def hardlim(n: Any) -> np.ndarray:
    """1 where n >= 0, else 0."""
    return fires(as_numbers(n, "n"), True).astype(int)


def hardlims(n: Any) -> np.ndarray:
    """1 where n >= 0, else -1."""
    return 2 * hardlim(n) - 1


def minmax(P: Any) -> np.ndarray:
    """(R, 2): the least and the greatest value of each input, which is what `newp` takes."""
    height = len(np.atleast_1d(as_numbers(P[0], "P"))) if _is_sequence(P) else len(np.atleast_2d(as_numbers(P, "P")))
    matrix = _columns(P, height, "P")
    return np.column_stack([matrix.min(axis=1), matrix.max(axis=1)])


def learnp(W: Any = None, P: Any = None, Z: Any = None, N: Any = None, A: Any = None, T: Any = None, E: Any = None,
           *unused: Any) -> np.ndarray:  # fmt: skip
    """dW = E * P', for inputs P and errors E. It takes MATLAB's other arguments, and like MATLAB ignores them."""
    x, errors = _inputs_and_errors(P, E)
    return errors @ x + 0.0


def learnpn(W: Any = None, P: Any = None, Z: Any = None, N: Any = None, A: Any = None, T: Any = None, E: Any = None,
            *unused: Any) -> np.ndarray:  # fmt: skip
    """`learnp`, with each column p of P divided by sqrt(1 + |p|^2)."""
    x, errors = _inputs_and_errors(P, E)
    return errors @ normalized_steps(x[None], (x * x).sum(axis=1)[None])[0] + 0.0


def _inputs_and_errors(P: Any, E: Any) -> tuple[np.ndarray, np.ndarray]:
    """(Q, R) and (S, Q). A vector P is one sample."""
    if P is None or E is None:
        raise Refusal("Give the inputs P and the errors E: as the second and the seventh argument, or by name.")
    x, errors = np.atleast_2d(as_numbers(P, "P").T), as_numbers(E, "E")
    if errors.ndim < 2:
        errors = errors.reshape((-1, 1) if len(x) == 1 else (1, -1))
    if x.ndim != 2 or errors.shape[1:] != (len(x),):
        raise Refusal(f"E must have a column for each of the {len(x)} columns of P, not shape {np.shape(E)}.")
    return x, errors


def newp(PR: Any, S: int = 1, TF: str = "hardlim", LF: str = "learnp") -> Network:
    """A layer of S neurons, all zero. PR has a row [min, max] for each input."""
    ranges = np.atleast_2d(as_numbers(PR, "PR"))
    if ranges.shape[1:] != (2,) or not len(ranges) or (ranges[:, 0] > ranges[:, 1]).any():
        raise Refusal("PR must have a row [min, max] for each input, such as [[-2, 2], [-2, 2]].")
    size = (whole(1, MAX_CLASSES).checked("S", S), len(ranges))
    learn, transfer = _NAMES["learnFcn"].checked("LF", LF), _NAMES["transferFcn"].checked("TF", TF)
    return Network(
        Functions(size, learnFcn=learn),
        Functions((size[0], 1), learnFcn=learn),
        np.zeros(size),
        np.zeros(size[0]),
        transfer,
    )


def init(net: Network, seed: int | None = None) -> Network:
    """A copy whose weights and biases start again, each by its initFcn. Without a seed, `rands` differs each time."""
    seed = secrets.randbits(63) if seed is None else SEED.checked("seed", seed)
    start = Uniform(-1.0, 1.0, digits=None, seed=seed).values(1, *net.IW.shape)[0]  # MATLAB's rands does not round
    net = copy.deepcopy(net)
    net.IW = start[:, :-1] * (net.inputweights.initFcn == "rands")
    net.b = -start[:, -1] * (net.biases.initFcn == "rands")
    net.tr = None
    return net


def _is_sequence(value: Any) -> bool:
    """MATLAB's cell array: a list of arrays, tuples or columns. A list of lists of numbers is a matrix."""
    if not isinstance(value, list | tuple) or not value:
        return False
    first = value[0]
    is_a_column = isinstance(first, list) and len(first) > 0 and isinstance(first[0], list)
    return is_a_column or isinstance(first, np.ndarray | tuple)


def _columns(value: Any, height: int, name: str) -> np.ndarray:
    """A (height, Q) matrix from a vector, a matrix or a sequence."""
    if _is_sequence(value):
        return np.hstack([_columns(as_numbers(item, name), height, name) for item in value])
    matrix = as_numbers(value, name)
    if matrix.ndim < 2:
        matrix = matrix.reshape((1, -1) if height == 1 else (-1, 1))
    if matrix.ndim != 2 or len(matrix) != height or not matrix.size:
        raise Refusal(f"{name} must have {height} rows and a column for each sample, not shape {np.shape(value)}.")
    return matrix


def _targets(net: Network, P: Any, T: Any) -> np.ndarray:
    """A sequence of inputs has a sequence of targets, even if those are written as plain lists."""
    paired = _is_sequence(P) and isinstance(T, list | tuple) and len(T) == len(P)
    return _columns([as_numbers(item, "T") for item in T] if paired else T, len(net.b), "T")


def _like(columns: np.ndarray, P: Any, inputs: int) -> Any:
    """Outputs in the form in which the inputs came."""
    if _is_sequence(P):
        parts = np.split(columns, np.cumsum([np.size(item) // inputs for item in P])[:-1], axis=1)
        return [_like(part, np.asarray(item), inputs) for part, item in zip(parts, P)]
    return columns[:, 0] if columns.shape[1] == 1 and np.ndim(P) < 2 else columns


def sim(net: Network, P: Any) -> Any:
    """Outputs: (S,) for a vector, (S, Q) for an (R, Q) matrix, and a list for a sequence."""
    x = _columns(P, net.IW.shape[1], "P").T
    weights, biases = as_numbers(net.IW, "net.IW"), as_numbers(net.b, "net.b")
    fired = Model(weights, -biases, exact=short_decimals(np.append(weights, biases))).outputs(x, "P")
    return _like(np.where(fired.T, 1, -1 if net.transferFcn == "hardlims" else 0), P, x.shape[1])


def _check_targets(net: Network, x: np.ndarray, t: np.ndarray) -> None:
    low = -1 if net.transferFcn == "hardlims" else 0
    if t.shape[1] != x.shape[1] or not ((t == low) | (t == 1)).all():
        raise Refusal(f"T must hold {low} or 1 for each of the {x.shape[1]} columns of P.")


def _learn(
    net: Network, x: np.ndarray, t: np.ndarray, epochs: int, batch: bool = False
) -> tuple[Network, Fits, Replay]:
    rule = ChosenRule(
        normalize=net.inputweights.learnFcn == "learnpn", normalize_theta=net.biases.learnFcn == "learnpn", batch=batch
    )
    settings = Settings(
        1.0, None, True, epochs, activation="sign" if net.transferFcn == "hardlims" else "step", rule=rule
    )
    problem = Problem(Dataset(x.T[None], (t == 1)[None]), name="P")
    start = np.column_stack([as_numbers(net.IW, "net.IW"), -as_numbers(net.b, "net.b")])[None] + 0.0
    fits = train_one(problem, settings, start)
    net = copy.deepcopy(net)
    net.IW, net.b = fits.weights[0], -fits.thresholds[0]
    return net, fits, Replay(problem, settings, start, bool(fits.exact[0]), int(fits.epochs[0]))


def train(net: Network, P: Any, T: Any) -> Network:
    """A copy trained sample by sample, until net.trainParam.goal or net.trainParam.epochs is reached. See its `tr`."""
    most = KEYS["max_epochs"].checked("net.trainParam.epochs", net.trainParam.epochs)
    goal = SIZE.checked("net.trainParam.goal", net.trainParam.goal)
    x, t = _columns(P, net.IW.shape[1], "P"), _targets(net, P, T)
    _check_targets(net, x, t)
    if not goal:
        net, fits, _ = _learn(net, x, t, most)
        perf = 0.0 if fits.outcome[0] == CONVERGED else _mae(net, x, t)
        net.tr = Record(OUTCOMES[fits.outcome[0]], int(fits.epochs[0]), int(fits.updates[0]), perf)
        return net
    net, epochs, updates = copy.deepcopy(net), 0, 0
    while (perf := _mae(net, x, t)) > goal and epochs < most:
        net, fits, _ = _learn(net, x, t, 1)
        epochs, updates = epochs + 1, updates + int(fits.updates[0])
    net.tr = Record("goal" if perf <= goal else "epoch_limit", epochs, updates, perf)
    return net


def _mae(net: Network, x: np.ndarray, t: np.ndarray) -> float:
    return float(abs(t - sim(net, x)).mean())


def adapt(net: Network, P: Any, T: Any) -> tuple[Network, Any, Any]:
    """net.adaptParam.passes passes: the new network, and the last pass's outputs and errors.

    A sequence makes an update after each of its items. The columns of a matrix make one, with the sum of their steps.
    """
    passes, inputs = KEYS["max_epochs"].checked("net.adaptParam.passes", net.adaptParam.passes), net.IW.shape[1]
    x, t = _columns(P, inputs, "P"), _targets(net, P, T)
    _check_targets(net, x, t)
    ends = np.cumsum([np.size(item) // inputs for item in P] if _is_sequence(P) else [x.shape[1]])
    if len(ends) in (1, x.shape[1]):
        net, errors = _passes(net, x, t, passes, batch=len(ends) == 1)
    else:
        for _ in range(passes):
            parts = []
            for item in zip(np.split(x, ends[:-1], axis=1), np.split(t, ends[:-1], axis=1)):
                net, errors = _passes(net, *item, 1, batch=True)
                parts.append(errors)
        errors = np.hstack(parts)
    return net, _like(t.astype(int) - errors, P, inputs), _like(errors, P, inputs)


def _passes(net: Network, x: np.ndarray, t: np.ndarray, passes: int, batch: bool) -> tuple[Network, np.ndarray]:
    """With the errors of the last."""
    net, _, replay = _learn(net, x, t, passes, batch)
    errors = np.zeros(t.shape, int)  # a neuron that has converged is not in the trace, and makes none
    for steps in replay.steps(replay.epochs, updates_only=True):
        errors[steps.get("neuron", 1) - 1, steps["sample"] - 1] = steps["error"]
    return net, errors
