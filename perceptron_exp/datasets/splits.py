"""Holding samples out. A Dataset has its training samples first, then those for validation, then those for the test."""

from dataclasses import replace

import numpy as np

from perceptron_exp import streams
from perceptron_exp.datasets.dataset import Dataset
from perceptron_exp.streams import Stream


def with_test_rows(dataset: Dataset, seeds: np.ndarray, test: int, stratify: bool) -> Dataset:
    """A dataset for each seed, with `test` random samples held out."""
    is_test = _drawn(dataset, seeds, Stream.SPLIT, dataset.x.shape[1], test, stratify)
    return replace(_reordered(dataset, is_test), test=test)


def with_validation_rows(dataset: Dataset, seeds: np.ndarray, validation: int, stratify: bool) -> Dataset:
    """With that many of the training samples held out too."""
    parts = np.full((len(seeds), dataset.x.shape[1]), 2)
    parts[:, : dataset.train] = _drawn(dataset, seeds, Stream.VALIDATION, dataset.train, validation, stratify)
    return replace(_reordered(dataset, parts), validation=validation)


def fold_size(samples: int, folds: int, fold: int | np.ndarray) -> int | np.ndarray:
    return samples // folds + (fold < samples % folds)


def with_fold(dataset: Dataset, seeds: np.ndarray, folds: int, fold: np.ndarray, stratify: bool) -> Dataset:
    """A dataset for each seed, with its `fold` held out. Those must all be of one size.

    The samples are shuffled, sorted by class if they are stratified, and dealt out to the folds like cards.
    """
    samples = dataset.x.shape[1]
    order = streams.permutations(seeds, Stream.SPLIT, samples)
    if stratify:
        classes = dataset.class_codes()[_sources(dataset, len(seeds)), order]
        order = np.take_along_axis(order, classes.argsort(axis=1, kind="stable"), axis=1)
    is_test = np.empty(order.shape, bool)
    np.put_along_axis(is_test, order, np.arange(samples) % folds == fold[:, None], axis=1)
    return replace(_reordered(dataset, is_test), test=int(is_test[0].sum()))


def _sources(dataset: Dataset, count: int) -> np.ndarray:
    """(count, 1): the dataset that each seed splits. One table may serve them all."""
    return (np.arange(count) % len(dataset.x))[:, None]


def _drawn(dataset: Dataset, seeds: np.ndarray, stream: Stream, among: int, count: int, stratify: bool) -> np.ndarray:
    """(seeds, among): flags for `count` of the first samples."""
    permutations = streams.permutations(seeds, stream, among)
    if not stratify:
        return permutations < count
    chosen = _in_proportion(dataset.class_codes()[_sources(dataset, len(seeds)), permutations])[:, :count]
    flags = np.zeros(permutations.shape, bool)
    np.put_along_axis(flags, np.take_along_axis(permutations, chosen, axis=1), True, axis=1)
    return flags


def _reordered(dataset: Dataset, parts: np.ndarray) -> Dataset:
    """Sorted by their (D, N) parts, within each of which the samples keep their order."""
    source, order = _sources(dataset, len(parts)), parts.argsort(axis=1, kind="stable")
    targets = dataset.targets.transpose(0, 2, 1)[source, order].transpose(0, 2, 1)
    return replace(dataset, x=dataset.x[source, order], targets=targets, rows=dataset.row_numbers()[source, order])


def _in_proportion(classes: np.ndarray) -> np.ndarray:
    """For (D, N) class codes, an order of each row in which every beginning has the classes in their shares.

    This is Webster's way to apportion seats: the k-th of a class's n samples has its turn at (k - 1/2) / n.
    The last of each class waits until the very end, so that training sees every class if it has room.
    """
    count, kinds = len(classes), int(classes.max()) + 1
    sizes = np.bincount((classes + kinds * np.arange(count)[:, None]).ravel())
    size = np.repeat(sizes, sizes)  # of each sample's class, once every row is sorted by class
    k = np.arange(1, classes.size + 1) - np.repeat(sizes.cumsum() - sizes, sizes)
    sorted_turns = (k - 0.5) / size + (k == size)
    turns = np.empty(classes.shape)
    np.put_along_axis(turns, classes.argsort(axis=1, kind="stable"), sorted_turns.reshape(classes.shape), axis=1)
    return turns.argsort(axis=1, kind="stable")
