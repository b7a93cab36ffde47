"""Gates and random points. A setting that is an array gives a dataset for each of its values."""

import numpy as np

from perceptron_exp import streams
from perceptron_exp.datasets.dataset import Dataset
from perceptron_exp.settings import DatasetSettings
from perceptron_exp.streams import Stream


def truth_table(settings: DatasetSettings, count: int) -> Dataset:
    rows = np.arange(2**settings.inputs)
    bits = (rows[:, None] >> np.arange(settings.inputs)[::-1]) & 1
    if settings.kind == "boolean":
        functions = np.array(settings.function, ndmin=1)
        y = (functions.astype(object if settings.inputs > 5 else np.int64)[:, None] >> rows) & 1 == 1
    else:
        ones = bits.sum(axis=1)
        plain = {"and": ones == settings.inputs, "or": ones > 0, "xor": ones % 2 == 1}
        negated = {"nand": "and", "nor": "or", "xnor": "xor", "not": "or"}
        y = plain[settings.kind] if settings.kind in plain else ~plain[negated[settings.kind]]
    x = 2.0 * bits - 1 if settings.coding == "bipolar" else bits.astype(float)
    return Dataset(np.broadcast_to(x, (count, *x.shape)), np.broadcast_to(y, (count, len(x)))[:, None])


def random_points(settings: DatasetSettings, count: int) -> Dataset:
    seeds = np.broadcast_to(settings.seed, count)
    x, y = RANDOM[settings.kind](settings, streams.keys(seeds, Stream.POINTS), streams.keys(seeds, Stream.LABELS))
    flips = np.floor(np.reshape(settings.noise, (-1, 1)) * settings.n + 0.5)
    if flips.any():
        y = y ^ (shuffled_ranks(seeds, Stream.NOISE, settings.n) < flips)
    return Dataset(x, y[:, None], decimal=False)


def shuffled_ranks(seeds: np.ndarray, stream: Stream, n: int) -> np.ndarray:
    """A permutation of 0..n-1 for each seed."""
    counters = np.arange(n, dtype=np.uint64)
    return streams.bits(streams.keys(seeds, stream)[:, None], counters).argsort(axis=1)  # the draws never tie


def _gaussian(settings: DatasetSettings, keys: np.ndarray) -> np.ndarray:
    return streams.normal(keys, settings.n * settings.dim).reshape(len(keys), settings.n, settings.dim)


def _clouds(settings: DatasetSettings, points: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x = _gaussian(settings, points)
    x *= np.reshape(settings.spread, (-1, 1, 1))
    offset = np.reshape(settings.distance, (-1, 1, 1)) / 2 / np.sqrt(settings.dim)
    x[:, 0::2] -= offset
    x[:, 1::2] += offset
    return x, np.broadcast_to(np.arange(settings.n) % 2 == 1, x.shape[:2])


def _random_labels(settings: DatasetSettings, points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _gaussian(settings, points), streams.uniform(labels, settings.n) < 0.5


def _teacher(settings: DatasetSettings, points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    n, dim = settings.n, settings.dim
    normal = streams.normal(labels, dim)
    normal /= np.sqrt(np.cumsum(normal * normal, axis=1)[:, -1:])  # cumsum fixes the order of the sum
    margin = np.broadcast_to(settings.margin, len(points))
    # Each point has a key of its own, and is drawn again from the next until it clears the margin.
    keys = streams.bits(points[:, None], np.arange(n, dtype=np.uint64)).ravel()
    x, y = np.empty((len(keys), dim)), np.empty(len(keys), bool)
    left = np.arange(len(keys))
    while len(left):
        x[left] = drawn = 2 * streams.uniform(keys, dim) - 1
        distance = np.cumsum(drawn * normal[left // n], axis=1)[:, -1]
        y[left] = distance >= 0
        near = abs(distance) < margin[left // n]
        left, keys = left[near], streams.bits(keys[near], np.array([dim], np.uint64))
    return x.reshape(-1, n, dim), y.reshape(-1, n)


RANDOM = {"clouds": _clouds, "teacher": _teacher, "random_labels": _random_labels}
