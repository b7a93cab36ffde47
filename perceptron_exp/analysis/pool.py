"""Some runs of one or more sweeps, as one. Runs with the same settings are pooled, and each counts once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from perceptron_exp.analysis import tallies
from perceptron_exp.analysis.tallies import NEVER, Part, Tally
from perceptron_exp.commands import as_override
from perceptron_exp.datasets.table import Table
from perceptron_exp.errors import Refusal, listed, suggest
from perceptron_exp.formatting import setting_text
from perceptron_exp.schema import CODE_KEYS, POOLED, Settings
from perceptron_exp.sweeps import columns
from perceptron_exp.sweeps.store import Sweep
from perceptron_exp.sweeps.tables import held_out

MOST_SETTINGS = 1_000_000
_ODD = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it mixes several numbers into one


class Pool:
    def __init__(
        self, sweeps: Sequence[Sweep], where: Mapping[str, list[Any]] | None = None, apart: Iterable[str] = ()
    ) -> None:
        """`where` selects runs. `apart` are settings that must exist, and are not pooled even if they are seeds."""
        self.sweeps, self.where, self.apart = list(sweeps), dict(where or {}), list(apart)
        self.held_out = set().union(*(held_out(sweep.plan) for sweep in sweeps))
        self._stored = list(dict.fromkeys(name for sweep in sweeps for name in sweep.plan.columns))
        for name in (*self.apart, *self.where.keys() - {"outcome"}):
            if name not in (*self._stored, "sweep"):
                swept = listed(dict.fromkeys(name for sweep in sweeps for name in sweep.plan.varying), 25)
                raise Refusal(f"There is no setting {name}. Those that vary are: {swept or 'none'}.")
        frames = [self._settings_of(sweep) for sweep in sweeps]
        frame = pd.concat([rows for _, rows in frames], ignore_index=True)
        if len(frame) == 0:
            raise self._nothing_selected()
        names = [name for name in frame if name != "first_run" and (name != "sweep" or name in self.apart)]
        ids = frame.groupby(names, dropna=False, sort=False).ngroup().to_numpy()
        ends = np.cumsum([len(rows) for _, rows in frames])
        self._ids = [(numbers, own) for (numbers, _), own in zip(frames, np.split(ids, ends[:-1]))]
        self.settings = frame.iloc[np.unique(ids, return_index=True)[1]].reset_index(drop=True)
        self.varying = self._varying(names)

    def _axes(self, sweep: Sweep) -> list[int]:
        plan = sweep.plan
        unpooled = {axis for name in self.apart for column in plan.columns.get(name, ()) for axis in column.axes}
        return sorted(unpooled.union(plan.setting_axes))

    def _settings_of(self, sweep: Sweep) -> tuple[np.ndarray, pd.DataFrame]:
        """The selected settings of one sweep, in the order of the numbers that its plan gives them."""
        plan, axes = sweep.plan, self._axes(sweep)
        found: dict[int, int] = {}  # the first run of each
        names = [name for name in plan.columns if name not in POOLED or name in self.apart]
        for part in tallies.for_each_chunk(sweep, lambda chunk: tallies.part_of(sweep, chunk, (), axes)):
            firsts = np.flatnonzero(np.diff(part.setting, prepend=-1))
            numbers, places = np.unique(part.setting[firsts], return_index=True)
            runs = part.runs[firsts[places]]
            selecting = [name for name in names if name in self.where]
            chosen = self._are_selected(_frame(sweep, runs, selecting), self.where.keys() - {*POOLED, "outcome"})
            for number, run in zip(numbers[chosen].tolist(), runs[chosen].tolist()):
                found.setdefault(number, run)
            if len(found) > MOST_SETTINGS:
                raise Refusal(f"That takes in over {MOST_SETTINGS:,} settings. Select some, as in alpha=0.1.")
        numbers = np.array(sorted(found), np.int64)
        runs = np.array([found[number] for number in numbers.tolist()], np.int64)
        rows = _frame(sweep, runs, names).assign(first_run=runs)
        return numbers, rows.assign(data=data_of(sweep, runs)) if have_rival_data(self.sweeps) else rows

    def setting_of(self, runs: np.ndarray) -> np.ndarray:
        """For runs of the first sweep, their rows of `settings`."""
        sweep, (numbers, ids), own = self.sweeps[0], self._ids[0], np.empty(len(runs), np.int64)
        for selection in sweep.plan.locate(runs):
            own[selection.rows] = selection.numbers_on(self._axes(sweep))
        return ids[numbers.searchsorted(own)]

    def _are_selected(self, rows: pd.DataFrame, names: Iterable[str]) -> np.ndarray:
        chosen = np.ones(len(rows), bool)
        for name in names:
            chosen &= matching(rows[name] if name in rows else pd.Series([None] * len(rows)), self.where[name])
        return chosen

    def _nothing_selected(self) -> Refusal:
        for name in self.where.keys() - {*POOLED, "outcome"}:
            values = Pool(self.sweeps, apart=[name]).settings[name]
            if not matching(values, self.where[name]).any():
                texts = [setting_text(name, None if pd.isna(each) else each) for each in values.unique().tolist()]
                return Refusal(f"No run has {name}={listed(self.where[name])}. {suggest('', texts)}")
        asked = " ".join(f"{name}={listed(values)}" for name, values in self.where.items())
        return Refusal(f"No run has {asked}.")

    def _varying(self, names: list[str]) -> list[str]:
        """As for one plan: the swept keys first, and none that its option's name says already."""

        def differs(name: str) -> bool:
            group, rows = name.partition(".")[0], self.settings
            if rows[name].nunique(dropna=False) < 2:
                return False
            return group == name or rows.groupby(group)[name].nunique(dropna=False).max() > 1

        swept = [name for sweep in self.sweeps for name in sweep.plan.varying if name in names]
        if all(sweep.plan.speaks_of_bias for sweep in self.sweeps):
            names = [name for name in names if name != "theta"]
        return list(filter(differs, dict.fromkeys([*swept, *names])))

    def parts(self, names: Iterable[str], wanted: np.ndarray | None = None) -> Iterator[Part]:
        """The selected runs of the `wanted` settings. Their `setting` is a row of `settings`."""
        of_runs = [name for name in (*POOLED, "outcome") if name in self.where]
        names = [*names, *of_runs, *(POOLED if len(self.sweeps) > 1 else ())]
        earlier, is_empty = pd.Index([], np.uint64), True
        for sweep, (numbers, ids) in zip(self.sweeps, self._ids):
            kept = slice(None) if wanted is None else np.isin(ids, wanted)
            read, identities = partial(self._selected_part, sweep, names, of_runs, numbers[kept], ids[kept]), []
            for part in tallies.for_each_chunk(sweep, read) if len(ids[kept]) else ():
                if len(self.sweeps) > 1:
                    identities.append(mixed(part.setting, *(seeds_in(part.table, name) for name in POOLED)))
                    part = part.where(earlier.get_indexer(identities[-1]) < 0)
                if len(part.runs):
                    is_empty = False
                    yield part
            earlier = pd.Index(np.concatenate([earlier, *identities])).unique()
        if is_empty:
            raise self._nothing_selected()

    def _selected_part(
        self, sweep: Sweep, names: list[str], of_runs: list[str], numbers: np.ndarray, ids: np.ndarray, chunk: range
    ) -> Part:
        part = tallies.part_of(sweep, chunk, names, self._axes(sweep))
        places = np.minimum(numbers.searchsorted(part.setting), len(numbers) - 1)
        chosen = numbers[places] == part.setting
        if of_runs:
            rows = columns.with_plain_text(part.table.select(set(of_runs) & set(part.table.column_names))).to_pandas()
            chosen &= self._are_selected(rows, of_runs)
        return part._replace(setting=ids[places], size=np.full(len(chosen), NEVER)).where(chosen)

    def tally(self, means: Sequence[str], wanted: np.ndarray | None = None) -> Tally:
        parts = self.parts(tallies.columns_for(means, "test" in self.held_out), wanted)
        [tally] = tallies.whole_settings(tallies.tally_of(part, means) for part in parts)
        return tally


def _frame(sweep: Sweep, runs: np.ndarray, names: list[str]) -> pd.DataFrame:
    table = pa.table(columns.settings_columns(sweep.plan, runs, names)) if names and len(runs) else None
    rows = pd.DataFrame(index=range(len(runs))) if table is None else columns.with_plain_text(table).to_pandas()
    return rows.assign(sweep=sweep.title)


def matching(values: pd.Series, wanted: list[Any]) -> np.ndarray:
    """Which values are among those wanted, whether these come as they are or as they would be typed."""
    forms: list[Any] = []
    for each in wanted:
        text = each if isinstance(each, str) else as_override(each)
        forms += [text, text.replace(" ", "")]
        if text.lower() in ("true", "false"):
            forms.append(text.lower() == "true")
        elif not pd.isna(number := pd.to_numeric(text, errors="coerce")):
            forms.append(number if "." not in text and "e" not in text else float(text))
    if values.dtype.kind in "ifb":
        forms = [each for each in forms if not isinstance(each, str)]
    return (values.isin(forms) | (values.isna() & any(each in (None, "null") for each in wanted))).to_numpy()


def seeds_in(table: pa.Table, name: str) -> np.ndarray:
    """-1 where a run has none."""
    return table[name].fill_null(-1).to_numpy() if name in table.column_names else np.full(len(table), -1)


def mixed(*numbers: np.ndarray) -> np.ndarray:
    """One number for each row, which is equal where all of these are."""
    total = np.zeros(len(numbers[0]), np.uint64)
    for each in numbers:
        total ^= total >> np.uint64(29)
        total = (total + each.astype(np.uint64)) * _ODD
    return total


def have_rival_data(sweeps: Sequence[Sweep]) -> bool:
    """Whether one file's name stands for different data, or code, in different sweeps."""
    entries = {
        (key, e["digest"]) for sweep in sweeps for kind in ("data", "code") for key, e in sweep.manifest[kind].items()
    }
    return len(entries) > len(dict(entries))


def data_of(sweep: Sweep, runs: np.ndarray) -> np.ndarray:
    """For each run, the start of the digests of its table and its code."""
    digests = np.empty(len(runs), object)
    for selection in sweep.plan.locate(runs):
        reading = [name for name in selection.variant.columns if name.startswith("dataset.") and name not in POOLED]
        datasets = selection.numbers_on(selection.axes_of(reading))
        _, firsts, places = np.unique(datasets, return_index=True, return_inverse=True)
        texts = []
        for values in map(selection.values, firsts.tolist()):
            entries = [sweep.manifest["code"][values[name]] for name in CODE_KEYS if name in values]
            if isinstance(source := Settings.of(values).dataset, Table):
                entries.append(sweep.manifest["data"][source.key])
            texts.append("+".join(entry["digest"][:8] for entry in entries) or None)
        digests[selection.rows] = np.array(texts, object)[places]
    return digests
