"""Cutting runs into batches, each of which is one call of the kernel."""

import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from perceptron_exp.datasets import build
from perceptron_exp.learn.kernel import LANES
from perceptron_exp.learn.starts import starts_of
from perceptron_exp.learn.train import Fits, Problem, train
from perceptron_exp.settings import Settings
from perceptron_exp.sweeps.plan import Piece, Plan

_STACK_CELLS = 2**19  # numbers in the datasets of one batch: few enough to stay in the cache
_BATCH_RUNS = 2**15


@dataclass(frozen=True)
class Batch:
    piece: Piece

    @classmethod
    def of_run(cls, plan: Plan, run: int) -> "Batch":
        return cls(next(plan.locate(np.array([run]))))

    @cached_property
    def settings(self) -> Settings:
        return self.piece.settings() if len(self.piece.rows) > 1 else self.first

    @cached_property
    def first(self) -> Settings:
        """Those of the first run alone."""
        return Settings.of(self.piece.values())

    @cached_property
    def shape(self) -> build.Shape:
        return build.shape_of(self.first.dataset, self.piece.plan.tables)

    @cached_property
    def starts(self) -> np.ndarray:
        return starts_of(self.settings, len(self.piece.rows), self.shape.neurons, self.shape.inputs)

    @cached_property
    def _dataset_keys(self) -> list[str]:
        names = [name for name in self.piece.variant.columns if name.startswith("dataset.")]
        return [name for name in names if name != "dataset.seed" or build.is_random(self.first.dataset)]

    @cached_property
    def family(self) -> str:
        """With one of `dataset_codes`, this names a dataset anywhere in the sweep."""
        return "".join(self.piece.variant.columns[name].digest[:6] for name in sorted(self._dataset_keys))

    @cached_property
    def dataset_codes(self) -> np.ndarray:
        return self.piece.codes(self.piece.axes_of(self._dataset_keys))

    @cached_property
    def has_one_dataset(self) -> bool:
        return len(self.piece.rows) == 1 or bool((self.dataset_codes == self.dataset_codes[0]).all())

    def one(self, run: int) -> "Batch":
        return Batch(self.piece.take(slice(run, run + 1)))


def groups(codes: np.ndarray) -> list[np.ndarray]:
    """The positions of each distinct code."""
    if (codes == codes[0]).all():
        return [np.arange(len(codes))]
    order = codes.argsort(kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def batches(plan: Plan, runs: np.ndarray, at_least: int = 1) -> Iterator[Batch]:
    """About `at_least` batches or more, so that threads have work to share."""
    most = min(_BATCH_RUNS, math.ceil(len(runs) / at_least))
    if len(runs) >= LANES * min(at_least, 2):
        most = max(most, LANES)  # full lanes are worth more than an even split
    for piece in plan.locate(runs):
        uniform = piece.axes_of(set(piece.variant.columns) - set(piece.per_run))
        for alike in [piece.take(rows) for rows in groups(piece.codes(uniform))] if uniform else [piece]:
            for part, size in _by_dataset(Batch(alike)):
                size = min(size, most)
                for first in range(0, len(part.rows), size):
                    yield Batch(part.take(slice(first, first + size)))


def _by_dataset(batch: Batch) -> Iterator[tuple[Piece, int]]:
    """Pieces, with the most runs that a batch of each should hold."""
    piece = batch.piece
    if batch.has_one_dataset:
        yield piece, _BATCH_RUNS
        return
    codes = batch.dataset_codes
    order = codes.argsort(kind="stable")
    cuts = np.flatnonzero(np.diff(codes[order])) + 1
    sharing = len(codes) // (len(cuts) + 1)
    if sharing >= LANES // 2 and sharing * batch.shape.samples >= 4096:  # lanes repay a call for each dataset
        yield from ((piece.take(rows), _BATCH_RUNS) for rows in np.split(order, cuts))
    else:
        yield piece.take(order), sharing * max(1, _STACK_CELLS // (batch.shape.samples * batch.shape.inputs))


class Trainer:
    """Trains batches from any thread. The last few datasets stay built, as the next batch often needs one."""

    def __init__(self) -> None:
        self.stop = np.zeros(1, bool)
        self._recent: dict[tuple[str, int], Problem] = {}
        self._lock = threading.Lock()

    def problem(self, batch: Batch) -> Problem:
        """The dataset of the batch's first run."""
        key = (batch.family, int(batch.dataset_codes[0]))
        with self._lock:
            problem = self._recent.pop(key, None)
            room = 2**24 - batch.shape.samples * batch.shape.inputs
            while self._recent and (
                len(self._recent) > 8 or sum(p.dataset.x.size for p in self._recent.values()) > room
            ):
                del self._recent[next(iter(self._recent))]
            if problem is None:
                problem = Problem(build.build(batch.first.dataset, batch.piece.plan.tables))
            self._recent[key] = problem
        return problem

    def train(self, batch: Batch) -> Fits:
        which = None
        if batch.has_one_dataset:
            problem = self.problem(batch)
        else:
            _, firsts, which = np.unique(batch.dataset_codes, return_index=True, return_inverse=True)
            datasets = batch.piece.take(firsts).settings().dataset
            problem = Problem(build.build(datasets, batch.piece.plan.tables, len(firsts)))
        return train(problem, batch.settings, batch.starts, which, stop=self.stop)
