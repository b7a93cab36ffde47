"""A table as its file has it: columns of numbers or text, not yet told apart as features and labels."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, TypeAlias, TypeGuard

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perceptron_exp.errors import Refusal, listed, suggest
from perceptron_exp.settings.limits import MAX_CELLS, MAX_INPUTS, MAX_SAMPLES

Cells: TypeAlias = np.ndarray | pa.Array  # numbers, with NaN where one is missing; or text, with "" for a blank
PADDING = ' \t\N{NO-BREAK SPACE}";\x1a'  # around a cell; MATLAB ends a row with a semicolon
_SPARE = 1000  # rows or columns past a limit that may yet be titles, labels or ids


@dataclass(frozen=True)
class Sheet:
    name: str  # the file's
    columns: list[Cells]
    names: list[str]  # "" for a column that has none
    rows: np.ndarray  # the number of each in the file, as a spreadsheet would show it
    labels: int = 0  # so many of the last columns are labels by the file's own word
    is_matrix: bool = False  # the other columns are one array, and so all features
    is_sparse: bool = False  # columns past the last are there too, and all 0
    has_loose_names: bool = False  # they come from a comment, which may be a mere sentence
    decimal: str | None = None  # "point" or "comma", if that is settled
    remarks: tuple[str, ...] = ()  # what the console must say of how it was read

    def __len__(self) -> int:
        return len(self.rows)

    def title(self, j: int) -> str:
        return self.names[j] or str(j + 1)

    def place(self, j: int, position: int) -> str:
        text = text_at(self.columns[j], position)[:40]
        shown = repr(text) if text else "a blank cell" if is_text(self.columns[j]) else "a blank or NA cell"
        return f"{self.name}, row {self.rows[position]}, column {self.title(j)}: {shown}"

    def row(self, position: int) -> list[str]:
        return [text_at(cells, position) for cells in self.columns]

    def find(self, wanted: str, key: str) -> int:
        """A column by name, whatever its case and spaces; else by number from 1."""
        matches = [j for j, name in enumerate(self.names) if name.casefold() == " ".join(wanted.split()).casefold()]
        if len(matches) > 1:
            numbers = listed(j + 1 for j in matches)
            raise Refusal(f"{key}: {self.name} has {len(matches)} columns named {wanted}. Give a number: {numbers}.")
        if matches:
            return matches[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.columns):
            return int(wanted) - 1
        titles = map(self.title, range(len(self.names)))
        raise Refusal(f"{key}: {self.name} has no column {wanted}. {suggest(wanted, titles)}")

    def keeping(self, kept: np.ndarray) -> "Sheet":
        """Only the rows that are true here."""
        if kept.all():
            return self
        columns = [cells.filter(kept) if is_text(cells) else cells[kept] for cells in self.columns]
        return replace(self, columns=columns, rows=self.rows[kept])

    def saying(self, *remarks: str) -> "Sheet":
        return replace(self, remarks=(*self.remarks, *remarks))


def check_size(name: str, rows: int, columns: int) -> None:
    """Before the cells are unpacked."""
    if rows > MAX_SAMPLES + _SPARE or columns > MAX_INPUTS + _SPARE or rows * (columns - 1) > MAX_CELLS:
        raise Refusal(
            f"{name} would unpack to {rows:,} rows of {columns:,} or more. The limits are {MAX_SAMPLES:,} samples, "
            f"{MAX_INPUTS:,} inputs and {MAX_CELLS:,} numbers."
        )


def is_text(cells: Cells) -> TypeGuard[pa.Array]:
    return not isinstance(cells, np.ndarray)


def is_blank(cells: Cells) -> np.ndarray:
    return pc.equal(cells, "").to_numpy(zero_copy_only=False) if is_text(cells) else np.isnan(cells)


def distinct(cells: Cells) -> Cells:
    return cells.unique() if is_text(cells) else pd.unique(cells)


def has_fractions(numbers: np.ndarray) -> bool:
    return bool((np.floor(numbers) < numbers).any())


def text_at(cells: Cells, position: int) -> str:
    if is_text(cells):
        return cells[position].as_py()
    return "" if np.isnan(cells[position]) else f"{cells[position]:.15g}"


def cells_of(values: Any) -> Cells:
    """From a NumPy array, a pandas series or an Arrow array."""
    if isinstance(values, pd.Series) and isinstance(values.dtype, np.dtype):
        values = values.to_numpy()
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "iuf":
            return values.astype(float if values.dtype.kind == "f" else values.dtype.newbyteorder("="), copy=False)
        if values.dtype.kind == "O" and pd.api.types.infer_dtype(values) in _NUMBERS:
            return values.astype(float)
        if values.dtype.kind != "O" or pd.api.types.infer_dtype(values) != "string":
            values = [_as_text(value) for value in values.tolist()]
    texts = values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values, from_pandas=True)
    texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    return pc.utf8_trim(texts.cast(pa.large_string()).fill_null(""), PADDING)


_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


def _as_text(value: object) -> str:
    """A number among text is written without a decimal mark, and so reads the same whichever one the text has."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if value is None or value != value:
        return ""
    if isinstance(value, float) and np.isfinite(value):
        sign, digits, exponent = Decimal(repr(value).removesuffix(".0")).as_tuple()
        return ("-" if sign else "") + "".join(map(str, digits)) + (f"e{exponent}" if exponent else "")
    return str(value)
