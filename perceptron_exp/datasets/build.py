"""From settings to the Dataset that is trained on: the source, then products, the split and scaling."""

import hashlib
import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from perceptron_exp.datasets import generated, splits
from perceptron_exp.datasets.dataset import Dataset, from_arrays, with_positive
from perceptron_exp.errors import Refusal
from perceptron_exp.settings import (
    FIRST_TABLE_KEYS,
    LATER_TABLE_KEYS,
    MAX_CELLS,
    MAX_INPUTS,
    MAX_MAGNITUDE,
    MAX_SAMPLES,
    DatasetSettings,
)

# Kinds whose samples the user supplies. They are read once, and travel with the sweep folder.
TABLES = ("points", "csv", "arrays")


class Shape(NamedTuple):
    samples: int
    inputs: int
    neurons: int


def table_key(settings: DatasetSettings) -> str:
    """Equal for settings that read the same table."""
    first = [getattr(settings, name) for name in FIRST_TABLE_KEYS]
    later = [[name, value] for name in LATER_TABLE_KEYS if (value := getattr(settings, name)) is not None]
    return hashlib.sha256(json.dumps(first + later).encode()).hexdigest()[:16]


def is_random(settings: DatasetSettings) -> bool:
    return settings.kind in generated.RANDOM or settings.test_fraction > 0


def read_table(settings: DatasetSettings) -> Dataset:
    if settings.kind == "points":
        return from_arrays(settings.x, settings.y, settings.positive)
    if settings.kind == "arrays" and _is_saved_table(path := Path(settings.path).expanduser()):
        table = load_arrays(path)
        return table if settings.positive is None else with_positive(table, settings.positive, path.name)
    from perceptron_exp.datasets.tables.read import read_files

    return read_files(settings)


def read_if_unchanged(settings: DatasetSettings, digest: str) -> Dataset | None:
    """The table with this digest, if its source still gives it."""
    try:
        table = read_table(settings)
    except (Refusal, OSError):
        return None
    return table if table.digest == digest else None


def save_arrays(dataset: Dataset, path: Path) -> None:
    about = {"features": dataset.features, "classes": dataset.classes, "about": dataset.about, "test": dataset.test}
    np.savez(path, x=dataset.x[0], y=dataset.targets[0].T, rows=dataset.row_numbers()[0], about=json.dumps(about))


def _is_saved_table(path: Path) -> bool:
    """Whether `save_arrays` wrote the file. It packs nothing, so the file's size bounds what it holds."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.filename: member.compress_type for member in archive.infolist()}
    except (OSError, zipfile.BadZipFile):
        return False
    return members == dict.fromkeys(("x.npy", "y.npy", "rows.npy", "about.npy"), zipfile.ZIP_STORED)


def load_arrays(path: Path) -> Dataset:
    """What `save_arrays` wrote."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            x, y, rows, about = archive["x"], archive["y"], archive["rows"], json.loads(str(archive["about"]))
        names = tuple(about["features"]), tuple(about["classes"])
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise Refusal(f"{path} is not a whole copy of a sweep's table.") from None
    return Dataset(x[None], y.T[None], *names, test=about.get("test", 0), rows=rows[None], about=about["about"])


def shape_of(settings: DatasetSettings, tables: Mapping[str, Dataset]) -> Shape:
    """The shape that `build` will give, checked against the limits before anything is generated."""
    if settings.kind in TABLES:
        table = tables[table_key(settings)]
        samples, inputs, neurons = table.x.shape[1], table.inputs, table.neurons
        if table.test and settings.test_fraction:
            raise Refusal("This table has test rows of its own, from dataset.test_path. Remove dataset.test_fraction.")
        if settings.products and inputs > 1 and abs(table.x).max() ** 2 > MAX_MAGNITUDE:
            raise Refusal("dataset.products would give magnitudes past 1e50. Scale the data down first.")
    elif settings.kind in generated.RANDOM:
        samples, inputs, neurons = settings.n, settings.dim, 1
    else:
        samples, inputs, neurons = 2**settings.inputs, settings.inputs, 1
        if settings.kind == "boolean" and int(settings.function).bit_length() > samples:
            raise Refusal(
                f"dataset.function={settings.function} does not fit dataset.inputs={inputs}: "
                f"it must be below 2^{samples}. Lower it, or raise dataset.inputs."
            )
    if settings.products:
        inputs += math.comb(inputs, 2)
    if samples > MAX_SAMPLES or inputs > MAX_INPUTS or samples * inputs > MAX_CELLS:
        raise Refusal(
            f"The dataset would have {samples:,} samples of {inputs:,} inputs. The limits are {MAX_SAMPLES:,} samples,"
            f" {MAX_INPUTS:,} inputs and {MAX_CELLS:,} numbers: lower dataset.n or dataset.dim, or drop"
            " dataset.products."
        )
    if settings.test_fraction and not 0 < held_out(settings, samples) < samples:
        raise Refusal(
            f"dataset.test_fraction={settings.test_fraction} holds out {held_out(settings, samples)} of {samples} "
            "samples. Choose a share that leaves some for training and some for testing."
        )
    return Shape(samples, inputs, neurons)


def held_out(settings: DatasetSettings, samples: int) -> int:
    return math.floor(settings.test_fraction * samples + 0.5)


def build(settings: DatasetSettings, tables: Mapping[str, Dataset], count: int = 1) -> Dataset:
    """`count` datasets: one for each value of the settings that are arrays."""
    if settings.kind in TABLES:
        dataset = tables[table_key(settings)]
    elif settings.kind in generated.RANDOM:
        dataset = generated.random_points(settings, count)
    else:
        dataset = generated.truth_table(settings, count)
    if settings.products:
        dataset = _with_products(dataset)
    if settings.test_fraction:
        seeds = np.broadcast_to(settings.seed, count)
        dataset = splits.split(dataset, seeds, held_out(settings, dataset.x.shape[1]), settings.stratify)
    return _standardized(dataset) if settings.standardize else dataset


def _with_products(dataset: Dataset) -> Dataset:
    left, right = np.triu_indices(dataset.inputs, 1)
    x, scale = dataset.x, 1.0
    if dataset.decimal:  # multiply whole numbers, so that 0.1 * 0.7 is 0.07
        scale = next((10.0**m for m in range(10) if np.array_equal(np.round(x, m), x)), 1.0)
        x = np.rint(x * scale) if scale > 1 else x
    products = x[:, :, left] * x[:, :, right] / scale**2 + 0.0
    names = dataset.names + tuple(f"{dataset.names[i]}*{dataset.names[j]}" for i, j in zip(left, right))
    return replace(dataset, x=np.concatenate([dataset.x, products], axis=2), features=names)


def _standardized(dataset: Dataset) -> Dataset:
    n = dataset.train

    def mean(values: np.ndarray) -> np.ndarray:
        return np.cumsum(values, axis=1)[:, -1:] / n  # cumsum fixes the order of the sum

    seen = dataset.x[:, :n]
    constant = (seen == seen[:, :1]).all(axis=1, keepdims=True)
    centre = np.where(constant, seen[:, :1], mean(seen))
    centred = dataset.x - centre
    deviation = np.sqrt(mean(centred[:, :n] ** 2))
    deviation[deviation == 0] = 1.0
    centred /= deviation
    return replace(dataset, x=centred, decimal=False, scaling=np.concatenate([centre, deviation], axis=1))
