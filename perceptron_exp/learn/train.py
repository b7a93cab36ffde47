"""Training a batch of runs: in exact units where they fit, else in float64."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from perceptron_exp import streams
from perceptron_exp.datasets.dataset import Dataset, unfit_numbers
from perceptron_exp.learn import kernel
from perceptron_exp.settings import MAX_MAGNITUDE, Settings

KEEP = {"last": kernel.LAST, "best": kernel.BEST, "mean": kernel.MEAN}
NEVER_STOP = np.zeros(1, bool)
NO_RECORD = np.empty((0, 0))
T = TypeVar("T")


@dataclass(frozen=True)
class Fits:
    """The results of K runs of S neurons."""

    weights: np.ndarray  # (K, S, R)
    thresholds: np.ndarray  # (K, S)
    outcome: np.ndarray  # (K,), an index into OUTCOMES
    epochs: np.ndarray
    updates: np.ndarray
    exact: np.ndarray
    errors: np.ndarray  # this and the accuracies mean nothing unless scored
    accuracy: np.ndarray
    test_accuracy: np.ndarray  # NaN if nothing is held out


def frozen(array: np.ndarray) -> np.ndarray:
    """Numba compiles anew for each layout and write flag, so the kernel sees only one of each."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


_NO_COLUMNS = frozen(np.empty((1, 0, 0)))


class Problem:
    """A Dataset in the forms that the kernel reads, each made once."""

    def __init__(self, dataset: Dataset, name: str = "the dataset") -> None:
        self.dataset = dataset
        self._x = frozen(dataset.x)
        self._peaks = np.zeros((len(dataset.x), dataset.inputs))
        places = kernel.survey(self._x, self._peaks, dataset.decimal)
        if dataset.decimal and not self._peaks.max() <= MAX_MAGNITUDE:
            raise unfit_numbers(name)
        self.places: int | None = places if places <= kernel.MAX_PLACES else None
        self._forms: dict[tuple[bool, bool, bool], kernel.Data] = {}

    def data(self, settings: Settings, exact: bool) -> kernel.Data:
        key = (exact, settings.rule.normalize, settings.rule.keep == "best")
        if key not in self._forms:
            self._forms[key] = self._form(*key)
        return self._forms[key]

    def _form(self, exact: bool, normalize: bool, pocket: bool) -> kernel.Data:
        x, peaks = self._x, self._peaks
        if exact and self.places:
            scaled = x * 10.0**self.places
            x, peaks = frozen(np.rint(scaled, out=scaled)), np.rint(peaks * 10.0**self.places)
        if exact:
            peaks = np.maximum(peaks, 1.0)  # the weight of an input that is always 0 must fit too
        steps = frozen(x / np.sqrt(1 + np.cumsum(x * x, axis=2)[:, :, -1:])) if normalize else x
        columns = frozen(x.transpose(0, 2, 1)) if pocket else _NO_COLUMNS
        return kernel.Data(x, steps, columns, frozen(self.dataset.targets), peaks, self.dataset.train)


def prepare(
    problem: Problem, settings: Settings, starts: np.ndarray, which: np.ndarray | None, try_exact: bool
) -> tuple[kernel.Runs, np.ndarray]:
    """The kernel's runs, and for each the (K, 2) divisors that turn its weights and its nets back from units."""
    count, rule, rate = len(starts), settings.rule, settings.rate
    normalize_theta = rule.normalize if rule.normalize_theta is None else rule.normalize_theta
    knobs = np.empty((count, 5))
    knobs[:, kernel.RATE] = rate
    knobs[:, kernel.THETA_RATE] = (rate / math.sqrt(2) if normalize_theta else rate) if settings.learn_theta else 0.0
    knobs[:, kernel.MARGIN] = -1.0 if rule.margin is None else rule.margin
    knobs[:, kernel.LIMIT] = np.inf
    knobs[:, kernel.MAX_EPOCHS] = settings.max_epochs
    keys = np.zeros(count, np.uint64)
    if settings.order == "shuffled":
        keys[:] = streams.keys(settings.seed, streams.Stream.ORDER)
    counts = np.zeros((count, starts.shape[1], 3), np.int64)
    counts[:, :, kernel.OUTCOME] = kernel.UNTRAINED
    runs = kernel.Runs(starts.copy(), knobs, np.zeros(count, np.int64) if which is None else which, keys, counts)
    units = np.ones((count, 2))
    irrational = settings.init.has_long_decimals or rule.normalize or normalize_theta
    if try_exact and settings.arithmetic == "auto" and problem.places is not None and not irrational:
        kernel.to_units(runs.weights, knobs, problem.places, units)
    return runs, units


def train_each(
    data: kernel.Data,
    runs: kernel.Runs,
    mode: kernel.Mode,
    neuron: int,
    todo: np.ndarray,
    stop: np.ndarray,
    record: np.ndarray = NO_RECORD,
) -> None:
    work = _aligned(5, max(2 * data.x.shape[2] + 3, kernel.LANES))
    order = np.empty(data.train if mode.shuffled else 0, np.uint32)
    kernel.train_each(data, runs, mode, neuron, todo, work, order, record, stop)


def _aligned(rows: int, cells: int) -> np.ndarray:
    """Zeros whose rows start on a cache line: a vector that straddles two takes twice as long."""
    cells += -cells % 8
    spare = np.zeros(rows * cells + 8)
    skip = -spare.__array_interface__["data"][0] % 64 // 8
    return spare[skip : skip + rows * cells].reshape(rows, cells)


def _deck(data: kernel.Data, neuron: int, shuffled: bool) -> kernel.Deck:
    n, normalized = data.train if shuffled else 0, data.steps is not data.x
    columns = np.column_stack([data.x[0, :n], data.targets[0, neuron, :n], *[data.steps[0, :n]] * normalized])
    samples = _aligned(n, columns.shape[1])
    samples[:, : columns.shape[1]] = columns
    order, keys = np.empty((n + 1) * kernel.LANES, np.uint32), np.zeros(kernel.LANES, np.uint64)
    return kernel.Deck(
        samples, _aligned(samples.shape[1], kernel.LANES), (data.x.shape[2] + 1) * normalized, order, keys
    )


def _train_layer(data: kernel.Data, runs: kernel.Runs, mode: kernel.Mode, todo: np.ndarray, stop: np.ndarray) -> None:
    inputs = data.x.shape[2]
    # With fewer runs than this, one at a time is quicker. So it is for wide data, whose sums vectorise instead.
    few = 40 if mode.shuffled else min(6 + inputs, 32)
    # Lanes score the pocket after every sample, not only after updates; and each lane's shuffle takes memory.
    fits_lanes = inputs <= 64 and data.train <= (64 if mode.keep == kernel.BEST else 2**16 if mode.shuffled else np.inf)
    lanes = fits_lanes and len(todo) >= few and len(data.x) == 1 and not mode.first_epoch
    for neuron in range(runs.weights.shape[1]):
        left = todo
        if lanes:
            state = _aligned(kernel.lane_rows(inputs), kernel.LANES)
            kernel.train_lanes(data, runs, mode, neuron, todo, state, _deck(data, neuron, mode.shuffled), few, stop)
            left = todo[runs.counts[todo, neuron, kernel.OUTCOME] == kernel.UNTRAINED]
        train_each(data, runs, mode, neuron, left, stop)


def train(
    problem: Problem,
    settings: Settings,
    starts: np.ndarray,
    which: np.ndarray | None = None,
    *,
    stop: np.ndarray = NEVER_STOP,
    score: bool = True,
    first_epoch: int = 0,
) -> Fits:
    """Train from (K, S, R + 1) starts; run k learns dataset which[k]. Setting stop[0] abandons the work."""
    mode = kernel.Mode(settings.tie == 1, settings.order == "shuffled", KEEP[settings.rule.keep], first_epoch)
    runs, units = prepare(problem, settings, starts, which, try_exact=True)
    exact = runs.knobs[:, kernel.LIMIT] < np.inf
    in_units = exact.nonzero()[0]
    if len(in_units):
        _train_layer(problem.data(settings, True), runs, mode, in_units, stop)
        overflowed = (runs.counts[:, :, kernel.OUTCOME] == kernel.OVERFLOWED).nonzero()[0]
        if len(overflowed):
            for array, plain in zip(runs, prepare(problem, settings, starts, which, try_exact=False)[0]):
                array[overflowed] = plain[overflowed]
            exact[overflowed], units[overflowed] = False, 1.0
    if not exact.all():
        _train_layer(problem.data(settings, False), runs, mode, (~exact).nonzero()[0], stop)
    if stop[0]:
        raise InterruptedError
    return _fits(problem, settings, runs, units, exact, score)


def _fits(
    problem: Problem, settings: Settings, runs: kernel.Runs, units: np.ndarray, exact: np.ndarray, score: bool
) -> Fits:
    dataset, counts = problem.dataset, runs.counts
    epochs, updates, outcome = counts[:, 0].T
    if dataset.neurons > 1:
        epochs, updates = counts[:, :, kernel.EPOCHS].max(axis=1), counts[:, :, kernel.UPDATES].sum(axis=1)
        outcomes = counts[:, :, kernel.OUTCOME]
        outcome = np.where((outcomes == kernel.CYCLED).any(axis=1), kernel.CYCLED, outcomes.max(axis=1))
    # An exact mean stays a whole sum over `spans` steps until it is scored, so that its ties are exact too.
    spans, averaged = np.ones(counts.shape[:2]), settings.rule.keep == "mean"
    if averaged:
        spans = counts[:, :, kernel.EPOCHS] * float(dataset.train)
        runs.weights[~exact] /= spans[~exact][:, :, None]
        spans[~exact] = 1.0
    errors, test_errors = np.zeros((2, len(counts)), np.int64)
    for in_units in (True, False) if score else ():
        # Weights that made no update in a whole pass are right on every training sample.
        unproved = (exact == in_units) & (averaged | (outcome != kernel.CONVERGED))
        held_out = (exact == in_units) & (dataset.test > 0)
        for chosen, first, last, out in (
            (unproved, 0, dataset.train, errors),
            (held_out, dataset.train, dataset.x.shape[1], test_errors),
        ):
            if chosen.any():
                data, tie = problem.data(settings, in_units), settings.tie == 1
                kernel.count_errors(data, runs, chosen.nonzero()[0], first, last, tie, dataset.one_hot, spans, out)
    if exact.any():
        kernel.from_units(runs.weights, spans, units)
    weights, thresholds = runs.weights[:, :, :-1], runs.weights[:, :, -1]
    accuracies = ((dataset.train - errors) / dataset.train, (dataset.test - test_errors) / (dataset.test or np.nan))
    return Fits(weights, thresholds, outcome, epochs, updates, exact, errors, *accuracies)


def interruptible(work: Callable[[np.ndarray], T], steps: float) -> T:
    """Call work(stop). If it may be long it goes to a thread, since Ctrl-C cannot reach compiled code."""
    if steps < 1e8:
        return work(NEVER_STOP)
    stop = np.zeros(1, bool)
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(work, stop).result()
        finally:
            stop[0] = True


def train_one(problem: Problem, settings: Settings, start: np.ndarray, first_epoch: int = 0) -> Fits:
    """A single run for a caller who waits on it, and does not need it scored."""
    steps = (
        settings.max_epochs * problem.dataset.x.size * (problem.dataset.train if settings.rule.keep == "best" else 1)
    )
    return interruptible(
        lambda stop: train(problem, settings, start, stop=stop, score=False, first_epoch=first_epoch), steps
    )
