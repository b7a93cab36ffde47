"""The table of runs: its schema, and its columns from a plan and from training.

Arrays are made from buffers, because `pyarrow.array` imports pandas and the console should not wait for that.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from perceptron_exp.commands import as_override
from perceptron_exp.settings import OUTCOMES, SETTINGS
from perceptron_exp.sweeps.plan import Plan

if TYPE_CHECKING:
    from perceptron_exp.learn.train import Fits
    from perceptron_exp.sweeps.batches import Batch

THEORY = ("reason", "margin", "radius", "bound")


def numbers(values: np.ndarray, valid: np.ndarray | None = None) -> pa.Array:
    def bitmap(flags: np.ndarray) -> pa.Buffer:
        return pa.py_buffer(np.packbits(flags, bitorder="little"))

    data = bitmap(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    nulls = None if valid is None or valid.all() else bitmap(valid)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [nulls, data])


def words(codes: np.ndarray, vocabulary: Iterable[str], valid: np.ndarray | None = None) -> pa.Array:
    encoded = [word.encode(errors="replace") for word in vocabulary] or [b""]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    texts = pa.Array.from_buffers(
        pa.string(), len(encoded), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    )
    return pa.DictionaryArray.from_arrays(numbers(codes.astype(np.int32, copy=False), valid), texts, safe=False)


def with_plain_text(table: pa.Table) -> pa.Table:
    """With strings in place of dictionaries, which pandas would make categories."""
    plain = [field.with_type(pa.string()) if pa.types.is_dictionary(field.type) else field for field in table.schema]
    return table.cast(pa.schema(plain))


def integers(table: pa.Table, name: str) -> np.ndarray:
    column = table[name].combine_chunks()
    return np.frombuffer(column.buffers()[1], np.int64, len(column), 8 * column.offset)


def has_outcome(table: pa.Table, wanted: str) -> np.ndarray:
    outcome = table["outcome"].combine_chunks()
    return np.array([word == wanted for word in outcome.dictionary.to_pylist()])[
        np.frombuffer(outcome.indices.buffers()[1], np.int32, len(outcome), 4 * outcome.offset)
    ]


def type_of(plan: Plan, name: str) -> type:
    """The stored type. A setting that is ever a list, or an integer past 64 bits, is override text."""
    for column in plan.columns[name]:
        if column.numbers is None and any(type(v) is list or (type(v) is int and v >= 2**63) for v in column.sample()):
            return list
    return SETTINGS[name].type


def place(rows: np.ndarray) -> Any:
    """A slice where that is the same, since it copies several times faster."""
    first, last = int(rows[0]), int(rows[-1])
    return slice(first, last + 1) if last - first + 1 == len(rows) and (np.diff(rows) == 1).all() else rows


def settings_columns(plan: Plan, runs: np.ndarray, names: Iterable[str]) -> dict[str, pa.Array]:
    pieces = [(piece, place(piece.rows)) for piece in plan.locate(runs)]
    arrays = {}
    for name in names:
        kind = type_of(plan, name)
        textual = kind in (str, list)
        values: np.ndarray = np.zeros(len(runs), np.int32 if textual else kind)
        valid = np.zeros(len(runs), bool)
        vocabulary: dict[str, int] = {}
        for piece, rows in pieces:
            if (column := piece.variant.columns.get(name)) is None:
                continue
            codes = piece.codes(column.axes) if column.axes else 0
            if column.numbers is not None and not textual:
                values[rows], valid[rows] = column.numbers[codes], True
                continue
            used, codes = np.unique(codes, return_inverse=True)
            options = [column.values[code] for code in used.tolist()]
            valid[rows] = np.array([option is not None for option in options])[codes]
            if textual:
                texts = [as_override(option) if kind is list else str(option) for option in options]
                options = [vocabulary.setdefault(text, len(vocabulary)) for text in texts]
            values[rows] = np.array([option or 0 for option in options])[codes]
        arrays[name] = words(values, vocabulary, valid) if textual else numbers(values, valid)
    return arrays


def runs_table(plan: Plan, runs: np.ndarray, trained: Sequence[tuple["Batch", "Fits"]], is_tested: bool) -> pa.Table:
    """Settings and training results. Diagnosis adds the THEORY columns."""
    places = [place(batch.piece.rows) for batch, _ in trained]

    def gathered(parts: Iterable[Any], dtype: Any) -> np.ndarray:
        column = np.empty(len(runs), dtype)
        for rows, part in zip(places, parts):
            column[rows] = part
        return column

    def lists(name: str) -> pa.Array:
        parts = [getattr(fits, name).reshape(len(fits.epochs), -1) for _, fits in trained]
        offsets = np.zeros(len(runs) + 1, np.int32)
        np.cumsum(gathered((part.shape[1] for part in parts), np.int32), out=offsets[1:])
        flat = np.empty(offsets[-1])
        for rows, part in zip(places, parts):
            if isinstance(rows, slice):
                flat[offsets[rows.start] : offsets[rows.stop]] = part.ravel()
            else:
                flat[offsets[rows, None] + np.arange(part.shape[1])] = part
        return pa.ListArray.from_arrays(numbers(offsets), numbers(flat))

    columns = {"run": numbers(runs), **settings_columns(plan, runs, plan.columns)}
    columns["outcome"] = words(gathered((fits.outcome for _, fits in trained), np.int32), OUTCOMES)
    for name in ("epochs", "updates", "errors"):
        columns[name] = numbers(gathered((getattr(fits, name) for _, fits in trained), np.int64))
    columns["accuracy"] = numbers(gathered((fits.accuracy for _, fits in trained), float))
    if is_tested:
        tested = gathered((fits.test_accuracy for _, fits in trained), float)
        columns["test_accuracy"] = numbers(tested, ~np.isnan(tested))
    columns["weights"], columns["thresholds"] = lists("weights"), lists("thresholds")
    columns["exact"] = numbers(gathered((fits.exact for _, fits in trained), bool))
    # A column that can hold no null is written a third quicker.
    optional = {"test_accuracy", *plan.sometimes_null}
    return pa.table(columns, pa.schema(pa.field(name, array.type, name in optional) for name, array in columns.items()))
