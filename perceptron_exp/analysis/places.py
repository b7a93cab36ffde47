"""The question that a sweep asks, and each setting's place in the answer."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pyarrow as pa

# Keys of a dataset that are choices of the learner. Its other keys change the problem.
_OF_THE_LEARNER = ("products", "degree", "standardize", "features", "validation_fraction")


def question_of(rows: pa.Table) -> Literal["test_accuracy", "accuracy", "converged"]:
    if "mean_test_accuracy" in rows.column_names:
        return "test_accuracy"
    converged, runs = (rows[name].to_numpy().sum() for name in ("converged", "runs"))
    return "accuracy" if 2 * converged < runs else "converged"


def problem_names(names: Iterable[str]) -> list[str]:
    """Test accuracies are ranked only among settings that agree on these."""
    of_data = (name for name in names if name.partition(".")[0] in ("dataset", "experiment", "data"))
    return [name for name in of_data if name.partition(".")[2] not in _OF_THE_LEARNER]


def places_of(rows: pa.Table, names: Iterable[str]) -> np.ndarray:
    """From 1 for the best. Equals share a place."""

    def column(name: str) -> np.ndarray:
        return rows[name].cast(pa.float64()).to_numpy()

    question, problem = question_of(rows), np.zeros(len(rows), np.int64)
    merits = [-column("converged") / column("runs"), column("median_epochs")]  # lower is better, and the first decides
    if question == "test_accuracy":
        frame = rows.select(problem_names(names)).to_pandas()
        problem = frame.groupby(list(frame), dropna=False, observed=True).ngroup().to_numpy()
        merits = [-column("mean_test_accuracy")]
    elif question == "accuracy":
        merits.insert(0, -column("mean_accuracy"))
    keys = np.nan_to_num([problem, *merits], nan=np.finfo(float).max)
    order = np.lexsort(keys[::-1])
    is_new = np.append(True, (keys[:, order[1:]] != keys[:, order[:-1]]).any(axis=0))
    first_of_equals = np.maximum.accumulate(np.where(is_new, np.arange(len(order)), 0))
    places = np.empty(len(order), np.int64)
    places[order] = first_of_equals - problem[order].searchsorted(problem[order]) + 1
    return places
