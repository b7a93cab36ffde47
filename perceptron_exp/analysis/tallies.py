"""Runs, counted up a part at a time, so that memory does not grow with their number.

A tally has a row for each distinct key, with some totals. A run that did not converge has NEVER for its epochs.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from perceptron_exp.schema import DATASETS
from perceptron_exp.sweeps import columns
from perceptron_exp.sweeps.store import Sweep
from perceptron_exp.theory.reasons import CAUSES, cause_of

T = TypeVar("T")
Tally = dict[str, np.ndarray]  # a total's name says how it is merged: by "least", "most" or else a sum
NEVER = 2**62
KEYS = ["setting", "epochs", "updates", "cause"]
_OF_A_SPLIT = ("dataset.seed", "dataset.fold", "dataset.test_fraction", "test_rows", "train_rows")
# The measures that are not stored, with the column that each is read from.
DERIVED = {"converged": "outcome", "error": "accuracy", "test_error": "test_accuracy"}
SHARES = ("accuracy", "test_accuracy", "validation_accuracy", "baseline", "separable", *DERIVED)


class Part(NamedTuple):
    """Some runs of one sweep."""

    table: pa.Table
    runs: np.ndarray
    setting: np.ndarray  # equal for runs that are pooled
    size: np.ndarray  # how many runs that setting has in all
    is_drawn: np.ndarray  # whether the run's dataset comes from a generator

    def where(self, flags: np.ndarray) -> "Part":
        return self if flags.all() else Part(self.table.filter(flags), *(array[flags] for array in self[1:]))


def part_of(sweep: Sweep, chunk: range, names: Iterable[str], axes: Sequence[int]) -> Part:
    """With those of these columns that the sweep has. Runs that agree on these axes have one setting."""
    plan, runs = sweep.plan, np.arange(chunk.start, chunk.stop)
    (setting, size), is_drawn = np.empty((2, len(runs)), np.int64), np.empty(len(runs), bool)
    for selection in plan.locate(runs):
        rows, variant = columns.place(selection.rows), selection.variant
        setting[rows], size[rows] = selection.numbers_on(axes), plan.pooled(variant)
        is_drawn[rows] = DATASETS[variant.kinds["dataset"]].is_drawn
    stored = list(dict.fromkeys(DERIVED.get(name, name) for name in names))
    return Part(sweep.read(chunk, stored) if stored else pa.table({"run": runs}), runs, setting, size, is_drawn)


def columns_for(means: Iterable[str], holds_out: bool) -> list[str]:
    """Those that `tally_of` reads."""
    return ["outcome", "epochs", "updates", "reason", *means, *(_OF_A_SPLIT if holds_out else ())]


def values_of(table: pa.Table, name: str) -> np.ndarray:
    """As floats, with NaN where a run has none."""
    if name == "converged":
        return columns.has_outcome(table, "converged") * 1.0
    if name in DERIVED:
        return 1 - values_of(table, DERIVED[name])
    if name not in table.column_names:
        return np.full(len(table), np.nan)
    return table[name].cast(pa.float64(), safe=False).to_numpy()


def was_stopped(table: pa.Table) -> np.ndarray:
    """Whether a limit ended each run, so that its epochs and updates are only a least value."""
    return columns.has_outcome(table, "epoch_limit", "update_limit", "cycled")


def tally_of(part: Part, means: Iterable[str], by_setting: bool = False) -> Tally:
    """`by_setting` is for a caller who needs only the means."""
    table, reason = part.table, part.table["reason"].combine_chunks()
    causes = [CAUSES.index(cause_of(text)) if text else -1 for text in reason.dictionary.to_pylist()]
    tally = {
        "setting": part.setting,
        "epochs": np.where(columns.has_outcome(table, "converged"), table["epochs"].to_numpy(), NEVER),
        "updates": table["updates"].to_numpy(),
        "cause": np.array(causes, np.int8)[reason.indices.to_numpy()],
        "count": np.ones(len(table), np.int64),
        "least run": part.runs,
        "least size": part.size,
        "cycled": columns.has_outcome(table, "cycled"),
        "finished": columns.has_outcome(table, "finished"),
        "stopped": was_stopped(table),
    }
    for name in means:
        values = values_of(table, name)
        has_value = ~np.isnan(values)
        values = values if has_value.all() else np.where(has_value, values, 0.0)
        tally |= {f"{name} count": has_value, f"{name} sum": values, f"{name} squares": values * values}
    if "dataset.seed" in table.column_names:
        tally |= _splits_of(part)
    if by_setting:
        tally |= dict.fromkeys(KEYS[1:], np.zeros(len(table), np.int64))
    return reduced([tally], KEYS)


def _splits_of(part: Part) -> Tally:
    """What tells whether a setting's runs split one table in different ways."""
    table = part.table
    seed, fold = table["dataset.seed"].to_numpy(), np.nan_to_num(values_of(table, "dataset.fold"), nan=-1)
    share = values_of(table, "dataset.test_fraction")
    test, train = values_of(table, "test_rows"), values_of(table, "train_rows")
    is_split, is_counted = (share > 0) | (fold >= 0), ~np.isnan(test)  # format 1 did not store the rows
    return {
        **{"least seed": seed, "most seed": seed, "least fold": fold, "most fold": fold},
        "most drawn": part.is_drawn * 1,
        "test rows": np.where(is_counted, test, share) * is_split,
        "train rows": np.where(is_counted, train, 1 - share),
    }


def _merger_of(name: str) -> str:
    return {"least": "min", "most": "max"}.get(name.partition(" ")[0], "sum")


def reduced(tallies: list[Tally], keys: list[str]) -> Tally:
    """One row for each distinct key, in order."""
    joined = tallies[0]
    if len(tallies) > 1:
        joined = {name: np.concatenate([tally[name] for tally in tallies]) for name in joined}
    joined = {name: values.astype(np.int64) if values.dtype == bool else values for name, values in joined.items()}
    if (np.diff(joined[keys[0]]) > 0).all():
        return joined
    totals = {name: _merger_of(name) for name in joined if name not in keys}
    table = pa.table(joined).group_by(keys, use_threads=False).aggregate(list(totals.items()))
    table = table.rename_columns({f"{name}_{how}": name for name, how in totals.items()})
    table = table.sort_by([(key, "ascending") for key in keys])
    return {name: table[name].to_numpy() for name in table.column_names}


def starts_of(tally: Tally) -> np.ndarray:
    """The first row of each setting."""
    return np.flatnonzero(np.diff(tally["setting"], prepend=-1))


def whole_settings(tallies: Iterable[Tally]) -> Iterator[Tally]:
    """Each setting as soon as all its runs are in. Merging waits until the backlog has doubled, to stay linear."""
    backlog: list[Tally] = []
    carried = 0
    for tally in tallies:
        backlog.append(tally)
        if sum(len(each["count"]) for each in backlog) >= max(2 * carried, 2**16):
            merged = reduced(backlog, KEYS)
            starts = starts_of(merged)
            unfinished = starts[np.add.reduceat(merged["count"], starts) < merged["least size"][starts]]
            cut = unfinished[0] if len(unfinished) else len(merged["count"])
            if cut:
                yield {name: column[:cut] for name, column in merged.items()}
            backlog, carried = [{name: column[cut:] for name, column in merged.items()}], len(merged["count"]) - cut
    if any(len(each["count"]) for each in backlog):
        yield reduced(backlog, KEYS)


def for_each_chunk(sweep: Sweep, work: Callable[[range], T]) -> Iterator[T]:
    """In order, on several cores, and never far ahead of the caller."""
    threads = sweep.options.threads or min(pa.cpu_count(), 8)
    with ThreadPoolExecutor(threads) as pool:
        for first in range(0, len(sweep.chunks), threads):
            yield from pool.map(work, sweep.chunks[first : first + threads])
