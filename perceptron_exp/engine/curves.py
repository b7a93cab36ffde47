"""Learning curves, outside the loops: scoring the weights that were copied at each moment."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perceptron_exp.engine.fits import Fits, fits_of
from perceptron_exp.engine.problem import Prepared, Problem
from perceptron_exp.engine.state import CURVE_COLUMNS, EPOCH_LIMIT, EPOCHS, OUT_OF_RANGE, OUTCOME, Runs
from perceptron_exp.schema import Settings


class Copies(NamedTuple):
    """Those of K runs at P moments."""

    weights: np.ndarray  # (K, P, S, R + 1)
    counts: np.ndarray  # (K, P, units, 4). No epochs means that there is no copy.
    exact: np.ndarray  # (K, P)
    scales: np.ndarray  # (K, P, 2)


def copies_of(trained: Prepared) -> Copies:
    """A unit of a layer that has ended keeps its last weights, for as long as another goes on."""
    runs, moments = trained.runs, trained.runs.curve_counts.shape[1]
    weights, counts = runs.curve_weights.copy(), runs.curve_counts.copy()
    if counts.shape[2] > 1:
        has_copy = counts[..., EPOCHS] > 0
        is_over = (runs.counts[:, None, :, OUTCOME] != OUT_OF_RANGE) | ~trained.exact[:, None, None]
        keeps_last = (~has_copy & is_over & has_copy.any(axis=2, keepdims=True))[..., None]
        weights = np.where(keeps_last, runs.weights[:, None], weights)
        counts = np.where(keeps_last, runs.counts[:, None], counts)
    return Copies(weights, counts, *(np.repeat(each[:, None], moments, axis=1) for each in trained[1:]))


def with_earlier(copies: Copies, earlier: Copies) -> Copies:
    """A run that outgrew its exact units was made again in floats. Stopped before that, it would have been exact."""
    is_kept = earlier.exact & (earlier.counts[..., EPOCHS] > 0).all(axis=2)
    for array, kept in zip(copies, earlier):
        array[is_kept] = kept[is_kept]
    return copies


def with_curves(fits: Fits, problem: Problem, settings: Settings, runs: Runs, copies: Copies) -> Fits:
    """At a moment that a run did not reach, it has its last values."""
    is_reached = (copies.counts[..., EPOCHS] > 0).all(axis=2)
    counts, of_run = copies.counts[is_reached], np.nonzero(is_reached)[0]
    counts[:, :, OUTCOME] = EPOCH_LIMIT
    stopped = runs._replace(weights=copies.weights[is_reached], dataset=runs.dataset[of_run], counts=counts)
    there = fits_of(problem, settings, Prepared(stopped, copies.exact[is_reached], copies.scales[is_reached]), True)
    curves = {
        name: np.repeat(getattr(fits, name)[:, None] * 1.0, is_reached.shape[1], axis=1) for name in CURVE_COLUMNS
    }
    for name, values in curves.items():
        values[is_reached] = getattr(there, name)
    return replace(fits, curves=curves)
