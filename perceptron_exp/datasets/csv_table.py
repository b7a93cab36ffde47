"""A table as people save it. What could be read in two ways is refused, with the setting that decides it."""

import csv
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from perceptron_exp.datasets import csv_layout, csv_numbers
from perceptron_exp.datasets.csv_layout import MISSING, Record
from perceptron_exp.datasets.dataset import Dataset, label_key, targets_of
from perceptron_exp.errors import Refusal, counted, listed, suggest
from perceptron_exp.settings import DatasetSettings

_INDEX_NAME = re.compile(r"unnamed: 0.*|index|id|#|no\.?|nr\.?|№|row|rowid|rownames|\.\.\.1")


class _Sheet:
    """The cells under the header, as numbers or text, without empty rows or columns."""

    def __init__(self, path: Path, settings: DatasetSettings) -> None:
        self.name, self.source = path.name, csv_layout.Source.of(path)
        self.layout = layout = csv_layout.find_layout(self.source, settings.header)
        mark = csv_numbers.plain_mark(layout.numeric.values(), settings.decimal, self.source.delimiter == ";")
        table = (mark and self._read(mark)) or self._read(None)
        if table is None:
            raise self._ragged()
        if "\n" in str(table.columns[-1][-1].as_py()).strip() and path.read_bytes().count(b'"') % 2:
            raise Refusal(f"{self.name}, row {self.record(-1).row}: a quote is never closed.")
        empty = np.flatnonzero(_blank(table.column(min(layout.numeric))))
        for column in table.columns:
            empty = empty[_blank(column.take(empty))] if len(empty) else empty
        table = table.filter(~np.isin(np.arange(len(table)), empty)) if len(empty) else table
        names = layout.header or [""] * layout.width
        self._places = [
            j
            for j, column in enumerate(table.columns)
            if names[j] or not (_blank(column[:1])[0] and _blank(column).all())
        ]
        self.columns, self.names = [table.column(j) for j in self._places], [names[j] for j in self._places]

    def _read(self, mark: str | None) -> pa.Table | None:
        """With a decimal mark, numbers are parsed as they are read, which is quick but gives up at any oddity."""
        source, layout = self.source, self.layout
        types = {str(j): pa.float64() if mark and j in layout.numeric else pa.string() for j in range(layout.width)}
        blank = f' \t"{source.delimiter}\N{NO-BREAK SPACE}\x1a'
        try:
            return pyarrow.csv.read_csv(
                pa.memory_map(str(source.path)),
                pyarrow.csv.ReadOptions(
                    column_names=list(types),
                    skip_rows=layout.first.lines_above,
                    block_size=max(2**20, 4096 * layout.width),
                    encoding="utf8" if source.encoding.lower() == "utf-8-sig" else source.encoding,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=source.delimiter,
                    newlines_in_values=not mark or len(layout.numeric) < layout.width,
                    invalid_row_handler=lambda row: "error" if row.text.strip(blank) else "skip",
                ),
                pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], decimal_point=mark or "."),
            )
        except pa.ArrowInvalid:
            return None

    def _rows(self) -> Iterator[Record]:
        return (record for record in self.source.records() if record.row >= self.layout.first.row)

    def _ragged(self) -> Refusal:
        width = self.layout.width
        row = next((record for record in self._rows() if len(record.cells) != width), None)
        if row is None:
            return Refusal(
                f"{self.name} cannot be read. Save it again as UTF-8, with no space before an opening quote."
            )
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
        record = self.record(position)
        cell = record.cells[self._places[j]][:40]
        return f"{self.name}, row {record.row}, column {self.title(j)}: {repr(cell) if cell else 'a blank cell'}"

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
            if j == 0 and len(cells.unique()) < len(cells):
                raise self._maybe_index("has no name, and repeats")
            return j == 0
        start = csv_numbers.trimmed(cells[:1])[0].as_py()
        counts = j == 0 and len(cells) > 2 and len(self.columns) > 2 and start in ("0", "1")
        if counts and csv_numbers.trimmed(cells).equals(
            pa.chunked_array([pa.array(np.arange(len(cells)) + int(start)).cast(pa.string())])
        ):
            raise self._maybe_index(f"counts {start}, {int(start) + 1}, ...")
        return False

    def _maybe_index(self, looks: str) -> Refusal:
        return Refusal(
            f"{self.name}, column 1 {looks}: it could be row numbers or a feature. "
            "List the columns to train on, as in dataset.features=[2,3]."
        )


def _blank(cells: pa.ChunkedArray) -> np.ndarray:
    return (pc.equal(csv_numbers.trimmed(cells), "") if cells.type == pa.string() else cells.is_null()).to_numpy()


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
        return _dataset(_Sheet(path, settings), settings)
    except UnicodeError:
        raise Refusal(f"{path.name} mixes text encodings. Save it again as UTF-8.") from None
    except csv.Error as error:
        raise Refusal(
            f"{path.name} cannot be read as a table ({error}). Look for a quote that is never closed."
        ) from None


def _dataset(sheet: _Sheet, settings: DatasetSettings) -> Dataset:
    target, features, indexes = _choose_columns(sheet, settings)
    cells = {j: sheet.columns[j] for j in features}
    x, gaps = csv_numbers.as_matrix(cells, settings.decimal, sheet.source.delimiter == ";", sheet.place)
    coded = sheet.columns[target].combine_chunks().dictionary_encode("encode")
    labels, codes = csv_numbers.trimmed(coded.dictionary).to_pylist(), coded.indices.to_numpy()
    unlabelled = np.array([label.lower() in MISSING for label in labels])[codes]
    incomplete = unlabelled | gaps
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
    if incomplete.any():
        used, codes = np.unique(codes[kept], return_inverse=True)
        x, labels = x[kept], [labels[code] for code in used]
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
    return Dataset(x[None], targets[None], tuple(names), classes, rows=kept[None] + 1, about="; ".join(about) + ".")


def _first_label_is_a_name(labels: list[str], codes: np.ndarray) -> bool:
    """A header of numbers, such as `2019,2020,class`, passes for a sample whose label no other has."""
    first = label_key(labels[codes[0]])
    others = {label_key(labels[code]) for code in np.flatnonzero(np.bincount(codes[1:]))}
    return bool(first[0]) and first not in others and 2 <= len(others) < len(codes) / 2
