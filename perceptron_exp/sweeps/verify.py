"""Making a sweep again from its folder, and comparing every training result bit for bit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from perceptron_exp.errors import Refusal
from perceptron_exp.sweeps.runner import Runner
from perceptron_exp.sweeps.store import Sweep, versions

_SHOWN = 5


@dataclass
class Verdict:
    differing: int = 0
    examples: list[str] = field(default_factory=list)
    changed_data: list[str] = field(default_factory=list)
    changed_versions: list[str] = field(default_factory=list)

    @property
    def matches(self) -> bool:
        return not (self.differing or self.changed_data)


def verify(sweep: Sweep, progress: Callable[[int], None] = lambda runs: None) -> Verdict:
    sweep.require_whole()
    if extra := set((sweep.folder / "runs").glob("[!.]*")) - set(map(sweep.part, sweep.chunks)):
        raise Refusal(f"{min(extra)} is no part of this sweep, yet pandas would read it as one. Remove it.")
    then, verdict = sweep.manifest["versions"], Verdict()
    verdict.changed_versions = [f"{n} was {then.get(n)}, is {v}" for n, v in versions().items() if then.get(n) != v]
    for key, entry in sweep.manifest["data"].items():
        if sweep.plan.tables[key].digest != entry["digest"]:
            verdict.changed_data.append(entry["file"])
    with Runner(sweep.plan, None, progress).working() as runner:
        for chunk, _, again in runner.train(sweep.chunks):
            stored = sweep.read(chunk, again.column_names)
            different = dict(_differences(stored, again))
            rows = np.flatnonzero(np.any(list(different.values()), axis=0)) if different else np.zeros(0, int)
            verdict.differing += len(rows)
            for row in rows[: _SHOWN - len(verdict.examples)].tolist():
                changes = [
                    f"{name} is stored as {_shown(stored, name, row)} but comes out as {_shown(again, name, row)}"
                    for name, flags in different.items()
                    if flags[row]
                ]
                verdict.examples.append(f"run {chunk.start + row}: {'; '.join(changes[:3])}")
    return verdict


def _shown(table: pa.Table, name: str, row: int) -> str:
    text = str(table[name][row].as_py()) if name in table.column_names else "nothing"
    return text if len(text) <= 120 else text[:117] + "..."


def _differences(stored: pa.Table, again: pa.Table) -> Iterator[tuple[str, np.ndarray]]:
    """Each column that differs, with a flag for each row."""
    for name in again.column_names:
        if name not in stored.column_names:
            yield name, np.ones(len(again), bool)
            continue
        old, new = stored[name].combine_chunks(), again[name].combine_chunks()
        if pa.types.is_dictionary(new.type) and pa.types.is_dictionary(old.type):  # compare codes, not long texts
            old, new = (pc.index_in(old.dictionary, new.dictionary).fill_null(-1).take(old.indices), new.indices)
        if not (old.type == new.type and old.equals(new) and _same_signs(old, new)):
            flags = np.array([repr(a) != repr(b) for a, b in zip(old.to_pylist(), new.to_pylist())])
            yield from [(name, flags)] if flags.any() else []


def _same_signs(old: pa.Array, new: pa.Array) -> bool:
    """0.0 equals -0.0, but their bits differ."""
    return not pa.types.is_list(old.type) or old.flatten().view(pa.int64()).equals(new.flatten().view(pa.int64()))
