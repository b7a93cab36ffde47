"""Making a sweep again from its folder, and comparing every stored column."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from perceptron_exp.errors import Refusal, counted
from perceptron_exp.formatting import clipped
from perceptron_exp.sweeps import migrations
from perceptron_exp.sweeps.batches import Batch
from perceptron_exp.sweeps.measures import THEORY
from perceptron_exp.sweeps.runner import Runner
from perceptron_exp.sweeps.store import Sweep, versions
from perceptron_exp.sweeps.trainer import Trainer
from perceptron_exp.theory import reasons
from perceptron_exp.theory.examine import is_separable

_THEORY = [measure.name for measure in THEORY]
_SHOWN = 5
TOLERANCE = 1e-6  # for margins, radii and bounds, whose last bits depend on the linear algebra library


@dataclass
class Verification:
    differing: int = 0  # runs
    examples: list[str] = field(default_factory=list)
    changed_data: list[str] = field(default_factory=list)
    changed_versions: list[str] = field(default_factory=list)
    unsettled: int = 0  # runs whose theory differs in a way that another solver could cause

    @property
    def matches(self) -> bool:
        return not (self.differing or self.changed_data)

    @property
    def unchecked(self) -> list[str]:
        if not self.unsettled:
            return []
        return [f"the theory of {counted(self.unsettled, 'run')}, for which the solver now has another answer"]


def verify(sweep: Sweep, progress: Callable[[int], None] = lambda runs: None) -> Verification:
    sweep.require_whole()
    if extra := set((sweep.folder / "runs").glob("[!.]*")) - set(map(sweep.part, sweep.chunks)):
        raise Refusal(f"{min(extra)} is no part of this sweep, yet pandas would read it as one. Remove it.")
    then, found = sweep.manifest["versions"], Verification()
    found.changed_versions = [f"{n} was {then.get(n)}, is {v}" for n, v in versions().items() if then.get(n) != v]
    found.changed_data = [e["file"] for key, e in sweep.manifest["data"].items() if not sweep.tables.is_intact(key)]
    found.changed_data += {e["file"] for key, e in sweep.code.entries.items() if not sweep.code.is_intact(key)}
    if found.changed_data:
        return found
    with Runner.of(sweep, None, progress).working() as runner:
        for chunk, again in runner.train(sweep.chunks):
            stored = sweep.read(chunk)
            # `report --diagnose` may have added to the runs with a diagnosis, and format 1 chose fewer.
            wanted = _is_diagnosed(stored) | (_is_diagnosed(again) & (sweep.format > 1))
            if (wanted != _is_diagnosed(again)).any():
                again = runner.diagnosed_again(chunk, again, wanted)
            _compare(sweep, runner.trainer, chunk, stored, again, found)
    return found


def _is_diagnosed(table: pa.Table) -> np.ndarray:
    if "radius" not in table.column_names:
        return np.zeros(len(table), bool)
    return np.array(table["radius"].is_valid())


def _compare(
    sweep: Sweep, trainer: Trainer, chunk: range, stored: pa.Table, again: pa.Table, found: Verification
) -> None:
    never_stored = migrations.lacking(sweep.format) - set(sweep.plan.columns)
    different = {name: flags for name, flags in _differences(stored, again) if name not in never_stored}
    if set(_THEORY) <= set(stored.column_names):
        for row in _any_of([different[name] for name in _THEORY if name in different]):
            old, new = (table.select(_THEORY).slice(row, 1).to_pylist()[0] for table in (stored, again))
            agrees = _theory_agrees(old, new, sweep, trainer, chunk.start + row)
            found.unsettled += agrees is None
            if agrees is not False:
                for name in different.keys() & _THEORY:
                    different[name][row] = False
    rows = _any_of(list(different.values()))
    found.differing += len(rows)
    for row in rows[: _SHOWN - len(found.examples)]:
        changes = [
            f"{name} is stored as {_shown(stored, name, row)} but comes out as {_shown(again, name, row)}"
            for name, flags in different.items()
            if flags[row]
        ]
        found.examples.append(f"run {chunk.start + row}: {'; '.join(changes[:3])}")


def _any_of(flags: list[np.ndarray]) -> list[int]:
    return np.flatnonzero(np.any(flags, axis=0)).tolist() if flags else []


def _theory_agrees(old: dict[str, Any], new: dict[str, Any], sweep: Sweep, trainer: Trainer, run: int) -> bool | None:
    """For theory that is not the same to the bit. None if that cannot be told."""

    def close(name: str) -> bool:
        if old[name] is None or new[name] is None:
            return old[name] is new[name]
        return math.isclose(old[name], new[name], rel_tol=TOLERANCE)

    old_cause, is_old = reasons.cause_of(old["reason"] or ""), sweep.format == 1
    if not close("radius") or not (is_old or old["separable"] == new["separable"]):
        return False
    if old_cause != reasons.cause_of(new["reason"]):
        return None if is_old and old_cause == reasons.UNDECIDED else False
    if not (close("margin") and close("bound")):
        is_any_separator = new["margin"] is None and new["bound"] is not None  # not the one with the widest margin
        # Where its least squares failed, format 1 has no margin, or that of any separator.
        was_narrower = (
            is_old and new["margin"] is not None and (old["margin"] or 0) < new["margin"] and not close("margin")
        )
        return None if is_any_separator or was_narrower else False
    if old["reason"] == new["reason"]:
        return True
    if reasons.cause_of(new["reason"]) == reasons.INSEPARABLE:
        return _names_a_conflict(old["reason"], sweep, trainer, run)
    return None if old["bound"] != new["bound"] else False  # the reason quotes the bound


def _names_a_conflict(reason: str, sweep: Sweep, trainer: Trainer, run: int) -> bool | None:
    """Data may hold many conflicts, and solvers differ in the one that they find. So the stored one is tried."""
    named = re.search(r"samples (((?:\d+, )*\d+)( and [\d,]+ more)?) conflict$", reason)
    if named is None:
        return False
    dataset = trainer.problem(Batch.of_run(sweep.plan, run)).dataset.training_rows()
    neurons = [neuron for neuron in range(dataset.neurons) if reasons.conflict(dataset, neuron, named[1]) == reason]
    numbers = [int(number) for number in named[2].split(", ")]
    chosen = np.isin(dataset.row_numbers()[0], numbers)
    if not neurons or chosen.sum() != len(numbers):
        return False
    if named[3]:  # the list is cut short
        return None
    return is_separable(dataset.x[0, chosen], dataset.targets[0, neurons[0], chosen]) is False


def _shown(table: pa.Table, name: str, row: int) -> str:
    text = str(table[name][row].as_py()) if name in table.column_names else "nothing"
    return clipped(text, 120)


def _differences(stored: pa.Table, again: pa.Table) -> Iterator[tuple[str, np.ndarray]]:
    """Each column that differs, with a flag for each row."""
    for name in dict.fromkeys([*again.column_names, *stored.column_names]):
        if name not in stored.column_names or name not in again.column_names:
            yield name, np.ones(len(again), bool)
            continue
        old, new = stored[name].combine_chunks(), again[name].combine_chunks()
        if pa.types.is_dictionary(new.type) and pa.types.is_dictionary(old.type):  # compare codes, not long texts
            old, new = (pc.index_in(old.dictionary, new.dictionary).fill_null(-1).take(old.indices), new.indices)
        if not (old.type == new.type and old.equals(new) and _same_signs(old, new)):
            flags = np.array([repr(a) != repr(b) for a, b in zip(old.to_pylist(), new.to_pylist())])
            if flags.any():
                yield name, flags


def _same_signs(old: pa.Array, new: pa.Array) -> bool:
    """0.0 equals -0.0, but their bits differ."""
    return not pa.types.is_list(old.type) or old.flatten().view(pa.int64()).equals(new.flatten().view(pa.int64()))
