"""A table as people save it. What could be read in two ways is refused, with the setting that decides it."""

import csv
import itertools
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from perceptron_exp.datasets import csv_layout, csv_numbers
from perceptron_exp.datasets.csv_layout import MISSING, Record
from perceptron_exp.datasets.dataset import Dataset, label_key, targets_of
from perceptron_exp.errors import Refusal, counted, listed, suggest
from perceptron_exp.files import read_text
from perceptron_exp.settings import DatasetSettings

_INDEX_NAME = re.compile(r"unnamed: 0.*|index|id|#|no\.?|nr\.?|№|row|rowid|rownames|\.\.\.1")


class _Sheet:
    """The cells under the header as text, without empty rows or columns."""

    def __init__(self, path: Path, header: bool | None) -> None:
        self.name, self.text = path.name, read_text(path)
        self.layout = layout = csv_layout.find_layout(self.text, header, self.name)
        keys = [str(j) for j in range(layout.width)]
        blank = f' \t"{layout.delimiter}\N{NO-BREAK SPACE}\x1a'
        body = self.text[layout.first.start :].encode()
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(body),
                pyarrow.csv.ReadOptions(column_names=keys, block_size=max(2**22, 4096 * layout.width)),
                pyarrow.csv.ParseOptions(
                    delimiter=layout.delimiter,
                    newlines_in_values=b'"' in body,
                    invalid_row_handler=lambda row: "error" if row.text.strip(blank) else "skip",
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            raise self._ragged() from None
        if "\n" in table.columns[-1][-1].as_py().strip() and body.count(b'"') % 2:
            raise Refusal(f"{self.name}, row {self.record(-1).row}: a quote is never closed.")
        empty = np.arange(len(table))
        for column in table.columns:
            empty = empty[_blank(column if len(empty) == len(table) else column.take(empty))] if len(empty) else empty
        table = table.filter(~np.isin(np.arange(len(table)), empty)) if len(empty) else table
        names = layout.header or [""] * layout.width
        used = [
            j
            for j, column in enumerate(table.columns)
            if names[j] or not (_blank(column[:1])[0] and _blank(column).all())
        ]
        self.columns, self.names = [table.column(j) for j in used], [names[j] for j in used]

    def _rows(self) -> "itertools.dropwhile[Record]":
        found = csv_layout.records(self.text, self.layout.delimiter)
        return itertools.dropwhile(lambda record: record.row < self.layout.first.row, found)

    def _ragged(self) -> Refusal:
        width = self.layout.width
        row = next((record for record in self._rows() if len(record.cells) != width), None)
        if row is None:
            return Refusal(f"{self.name} has rows of different lengths. Look for a space before an opening quote.")
        return Refusal(
            f"{self.name}, row {row.row} has {counted(len(row.cells), 'cell')}, and the others have {width}. "
            "Correct or remove it; a cell that holds the delimiter needs quotes."
        )

    def record(self, position: int) -> Record:
        """Only messages need row numbers, so they are found by reading again."""
        return list(self._rows())[-1] if position < 0 else next(itertools.islice(self._rows(), position, None))

    def title(self, j: int) -> str:
        return self.names[j] or str(j + 1)

    def place(self, j: int, position: int) -> str:
        cell = self.columns[j][position].as_py().strip()[:40]
        return (
            f"{self.name}, row {self.record(position).row}, column {self.title(j)}:"
            f" {repr(cell) if cell else 'a blank cell'}"
        )

    def find(self, wanted: str, key: str) -> int:
        """By name, whatever its case and spaces; else by number from 1."""
        matches = [j for j, name in enumerate(self.names) if name.casefold() == " ".join(wanted.split()).casefold()]
        if len(matches) > 1:
            raise Refusal(
                f"{key}: {self.name} has {len(matches)} columns named {wanted}. Give a number:"
                f" {listed(j + 1 for j in matches)}."
            )
        if matches or (wanted.isdecimal() and 1 <= int(wanted) <= len(self.columns)):
            return matches[0] if matches else int(wanted) - 1
        raise Refusal(
            f"{key}: {self.name} has no column {wanted}. {suggest(wanted, map(self.title, range(len(self.names))))}"
        )

    def is_index(self, j: int) -> bool:
        """Row numbers or ids, saved with the table."""
        cells = self.columns[j]
        if self.layout.header is not None:
            if self.names[j]:
                return bool(_INDEX_NAME.fullmatch(self.names[j].casefold())) and len(cells.unique()) == len(cells)
            return j == 0
        start = cells[0].as_py().strip()
        counts = j == 0 and len(cells) > 2 and len(self.columns) > 2 and start in ("0", "1")
        if counts and csv_numbers.trimmed(cells).equals(
            pa.chunked_array([pa.array(np.arange(len(cells)) + int(start)).cast(pa.string())])
        ):
            raise Refusal(
                f"{self.name}, column 1 counts {start}, {int(start) + 1}, ...: it could be row numbers or a feature. "
                "List the columns to train on, as in dataset.features=[2,3]."
            )
        return False


def _blank(cells: pa.ChunkedArray) -> np.ndarray:
    return pc.equal(pc.binary_length(csv_numbers.trimmed(cells)), 0).to_numpy()


def _choose_columns(sheet: _Sheet, settings: DatasetSettings) -> tuple[int, list[int], list[int]]:
    """The target, the features, and the index columns that are passed over."""
    target = len(sheet.columns) - 1 if settings.target is None else sheet.find(settings.target, "dataset.target")
    if settings.features is not None:
        features = [sheet.find(name, "dataset.features") for name in settings.features]
        if target in features:
            raise Refusal(
                f"dataset.features has the target column {sheet.title(target)}. Remove it, or set dataset.target."
            )
        return target, features, []
    others = [j for j in range(len(sheet.columns)) if j != target]
    indexes = [j for j in others if sheet.is_index(j)]
    if others == indexes:
        raise Refusal(f"{sheet.name} has no column to train on. Name one in dataset.features.")
    return target, [j for j in others if j not in indexes], indexes


def read_csv(path: Path, settings: DatasetSettings) -> Dataset:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise Refusal(f"dataset.path: {path.name} is a spreadsheet. Save it as CSV.")
    try:
        return _dataset(_Sheet(path, settings.header), settings)
    except csv.Error as error:
        raise Refusal(
            f"{path.name} cannot be read as a table ({error}). Look for a quote that is never closed."
        ) from None


def _dataset(sheet: _Sheet, settings: DatasetSettings) -> Dataset:
    target, features, indexes = _choose_columns(sheet, settings)
    cells = {j: sheet.columns[j] for j in features}
    x = csv_numbers.as_matrix(cells, settings.decimal, sheet.layout.delimiter == ";", sheet.place)
    coded = csv_numbers.trimmed(sheet.columns[target]).dictionary_encode().combine_chunks()
    labels, codes = coded.dictionary.to_pylist(), coded.indices.to_numpy()
    unlabelled = np.array([label.lower() in MISSING for label in labels])[codes]
    incomplete = unlabelled | np.isnan(x @ np.zeros(x.shape[1]))
    if incomplete.any() and settings.missing == "error":
        at = int(incomplete.argmax())
        column = target if unlabelled[at] else list(cells)[np.isnan(x[at]).argmax()]
        raise Refusal(
            f"{sheet.place(column, at)} is a missing value. Fill it in, or set dataset.missing=drop "
            f"to leave out {counted(int(incomplete.sum()), 'incomplete row')}."
        )
    if incomplete.all():
        raise Refusal(f"{sheet.name} has no complete row. Leave its empty columns out of dataset.features.")
    kept = np.flatnonzero(~incomplete)
    used, codes = np.unique(codes[kept], return_inverse=True)
    labels = [labels[code] for code in used]
    if sheet.layout.header is None and settings.header is None and _first_label_is_a_name(labels, codes):
        raise csv_layout.undecided_header(sheet.name, sheet.layout.first)
    targets, classes = targets_of(labels, codes, settings.positive, f"{sheet.name}, column {sheet.title(target)}")
    if settings.target is None and len(classes) > 2 and any(label_key(name)[1] % 1 for name in classes):
        raise Refusal(
            f"{sheet.name}, column {sheet.title(target)} holds measurements ({listed(classes, 3)}), hardly classes. "
            "Name the column of classes as dataset.target."
        )
    names = [sheet.names[j] or f"column {j + 1}" for j in cells]
    about = [
        f"Read {sheet.name}: {counted(len(kept), 'row')}"
        + f" ({incomplete.sum():,} incomplete dropped)" * bool(incomplete.any()),
        f"{counted(len(names), 'feature')} ({listed(names, 4)})",
        *(f"column {sheet.title(j)} skipped as an index" for j in indexes),
        f"target {sheet.names[target] or f'column {target + 1}'}",
        (
            f"a neuron for each of {listed(classes)}"
            if len(classes) > 2
            else f"positive class {classes[1]}, against {classes[0]}"
        ),
    ]
    x = x[kept] if incomplete.any() else x
    return Dataset(x[None], targets[None], tuple(names), classes, rows=kept[None] + 1, about="; ".join(about) + ".")


def _first_label_is_a_name(labels: list[str], codes: np.ndarray) -> bool:
    """A header of numbers, such as `2019,2020,class`, passes for a sample whose label no other has."""
    first = label_key(labels[codes[0]])
    others = {label_key(labels[code]) for code in np.unique(codes[1:])}
    return bool(first[0]) and first not in others and 2 <= len(others) < len(codes) / 2
