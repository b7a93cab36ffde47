"""One run made again by the kernel, a stretch of epochs at a time: its trace and its history."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from perceptron_exp.errors import Refusal
from perceptron_exp.learn import kernel
from perceptron_exp.learn.train import NEVER_STOP, NO_RECORD, Problem, interruptible, prepare, train_each
from perceptron_exp.settings import MAX_TRACE_STEPS, Settings

Steps = dict[str, np.ndarray]
_DRAWN_INPUTS = 3


@dataclass(frozen=True)
class History:
    epochs: np.ndarray
    mistakes: np.ndarray  # updates made in each of those epochs
    weights: np.ndarray  # (epochs, S, R + 1) at their ends, theta last; of no epochs, if there are too many to draw


@dataclass(frozen=True)
class Replay:
    problem: Problem
    settings: Settings
    start: np.ndarray  # (1, S, R + 1)
    exact: bool
    epochs: int
    first_epoch: int = 0

    def history(self, most: int) -> History:
        """Every epoch, or `most` of them evenly spread."""
        cursor = _Cursor(self)
        epochs = np.unique(np.linspace(1, self.epochs, min(most, self.epochs)).round().astype(np.int64))

        def walk(stop: np.ndarray) -> History:
            mistakes, weights = [], []
            for epoch in epochs.tolist():
                cursor.advance(epoch - 1 - cursor.epoch, stop)
                mistakes.append(cursor.advance(1, stop))
                if self.problem.dataset.inputs <= _DRAWN_INPUTS:
                    weights.append(cursor.runs.weights[0] / cursor.units)
            return History(epochs, np.array(mistakes), np.reshape(weights, (-1, *self.start.shape[1:])))

        return interruptible(walk, self.epochs * self.problem.dataset.x.size)

    def steps(self, first: int = 1, last: int | None = None, updates_only: bool = False) -> Iterator[Steps]:
        """The trace of epochs first..last, in blocks of columns. Weights are those after the step."""
        dataset, last = self.problem.dataset, min(last or self.epochs, self.epochs)
        if not 1 <= first <= last:
            raise Refusal(f"There are no epochs from {first} to {last}: the run has 1 to {self.epochs:,}.")
        total = (last - first + 1) * dataset.train * dataset.neurons
        if total > MAX_TRACE_STEPS:
            raise Refusal(
                f"The trace would take {total:,} steps, past the limit of {MAX_TRACE_STEPS:,}. "
                "Choose some epochs: show --run N --epochs 1:100."
            )
        return self._blocks(first, last, updates_only)

    def _blocks(self, first: int, last: int, updates_only: bool) -> Iterator[Steps]:
        dataset, cursor = self.problem.dataset, _Cursor(self)
        interruptible(lambda stop: cursor.advance(first - 1, stop), first * dataset.x.size)
        stride = max(1, 2**19 // (dataset.train * dataset.neurons * (dataset.inputs + 4)))
        while cursor.epoch < last:
            done, count = cursor.epoch, min(stride, last - cursor.epoch)
            before = cursor.runs.weights[0].copy()
            records = {
                n: np.empty((count * dataset.train, kernel.WEIGHTS + dataset.inputs + 1)) for n in cursor.learning
            }
            cursor.advance(count, NEVER_STOP, records)
            layer = []
            for neuron, record in records.items():
                made = cursor.runs.counts[0, neuron, kernel.EPOCHS] * dataset.train
                layer.append(self._columns(record[:made], before[neuron], cursor.units, neuron, done, updates_only))
            # Neurons take each sample in turn.
            order = np.concatenate([steps.pop("step") for steps in layer]).argsort(kind="stable")
            yield {name: np.concatenate([steps[name] for steps in layer])[order] for name in layer[0]}

    def _columns(
        self, record: np.ndarray, before: np.ndarray, units: np.ndarray, neuron: int, done: int, updates_only: bool
    ) -> Steps:
        dataset, signed = self.problem.dataset, self.settings.activation == "sign"
        step = np.flatnonzero(record[:, kernel.ERROR]) if updates_only else np.arange(len(record))
        record = record[step]
        sample, net, weights = (
            record[:, kernel.SAMPLE].astype(int),
            record[:, kernel.NET],
            record[:, kernel.WEIGHTS :],
        )
        changes = np.diff(weights, axis=0, prepend=before[None]) / units

        def coded(flags: np.ndarray) -> np.ndarray:
            return np.where(flags, 1, -1 if signed else 0)

        names = [*(f"w{j + 1}" for j in range(dataset.inputs)), "theta"]
        columns: dict[str, Any] = {"step": step, "epoch": self.first_epoch + done + 1 + step // dataset.train}
        columns["sample"] = dataset.row_numbers()[0, sample]
        if dataset.neurons > 1:
            columns["neuron"] = np.full(len(step), neuron + 1)
        columns |= {f"x{j + 1}": column for j, column in enumerate(dataset.x[0, sample].T)}
        columns["net"] = net / units[-1] + 0.0
        columns["output"] = coded(kernel.output.py_func(net, self.settings.tie == 1))
        columns["target"] = coded(dataset.targets[0, neuron, sample])
        columns["error"] = record[:, kernel.ERROR].astype(int) * (2 if signed else 1)
        return columns | {f"d{name}": c for name, c in zip(names, changes.T)} | dict(zip(names, (weights / units).T))


class _Cursor:
    """The loop's weights at the end of some epoch."""

    def __init__(self, replay: Replay) -> None:
        self.replay, self.epoch = replay, 0
        self.runs, units = prepare(replay.problem, replay.settings, replay.start, None, replay.exact)
        self.units = np.repeat(units[0], [replay.problem.dataset.inputs, 1])
        self.data = replay.problem.data(replay.settings, replay.exact)
        self.learning = list(range(replay.start.shape[1]))

    def advance(self, epochs: int, stop: np.ndarray, records: dict[int, np.ndarray] | None = None) -> int:
        """Returns the updates made."""
        if not epochs:
            return 0
        settings, updates = self.replay.settings, 0
        mode = kernel.Mode(
            settings.tie == 1, settings.order == "shuffled", kernel.LAST, self.replay.first_epoch + self.epoch
        )
        self.runs.knobs[0, kernel.MAX_EPOCHS] = epochs
        for neuron in self.learning.copy():
            record = records[neuron] if records else NO_RECORD
            train_each(self.data, self.runs, mode, neuron, np.zeros(1, np.int64), stop, record)
            updates += int(self.runs.counts[0, neuron, kernel.UPDATES])
            if self.runs.counts[0, neuron, kernel.OUTCOME] == kernel.CONVERGED:
                self.learning.remove(neuron)
        self.epoch += epochs
        return updates
