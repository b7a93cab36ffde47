"""Finding the table in a text file: its delimiter, its header, and where its rows begin."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from perceptron_exp.errors import Refusal
from perceptron_exp.files import encoding_of

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "?", "<na>")
TRUE, FALSE = ("true", "yes"), ("false", "no")
_NUMBER = re.compile(r"[+\-\N{MINUS SIGN}]?[.,]?\d[\d.,\s]*(e[+-]?\d+)?")
_HEAD = 200  # rows that the layout is read from


class Record(NamedTuple):
    row: int  # as a spreadsheet numbers it
    lines_above: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Source:
    path: Path
    encoding: str
    delimiter: str

    @classmethod
    def of(cls, path: Path) -> "Source":
        from clevercsv import Sniffer

        encoding = encoding_of(path)
        with path.open(encoding=encoding, errors="replace") as file:
            lines = list(itertools.islice((line.rstrip("\n") for line in file if line.strip(" ,;\t\n")), 40))
        sample = "\n".join(line[:1000] for line in lines[len(lines) // 2 :])  # the later lines are past any title
        dialect = Sniffer().detect(sample, delimiters=[",", ";", "\t"], method="consistency") if sample else None
        return cls(path, encoding, (dialect and dialect.delimiter) or ",")

    def records(self) -> Iterator[Record]:
        """The rows that hold anything."""
        with self.path.open(encoding=self.encoding, errors="replace", newline="") as file:
            reader, above = csv.reader(file, delimiter=self.delimiter, skipinitialspace=True), 0
            for row, cells in enumerate(reader, 1):
                record, above = Record(row, above, [" ".join(cell.split()) for cell in cells]), reader.line_num
                yield from [record] if record.filled else []


@dataclass(frozen=True)
class Layout:
    header: list[str] | None  # a name, or "", for each column
    first: Record
    width: int
    numeric: dict[int, list[str]]  # some cells of each column that seems to hold numbers


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.lower())) or cell.lower() in TRUE + FALSE


def find_layout(source: Source, header: bool | None) -> Layout:
    name, head = source.path.name, list(itertools.islice(source.records(), _HEAD))
    if not head:
        raise Refusal(f"{name} is empty.")
    body = head[len(head) // 2 :]
    width = Counter(len(record.cells) for record in body).most_common(1)[0][0]
    if width < 2:
        raise Refusal(f"{name} has one column. It needs features and a label, parted by commas, semicolons or tabs.")
    columns = list(zip(*(record.cells for record in body if len(record.cells) == width)))
    present = [[cell for cell in column if cell.lower() not in MISSING] for column in columns]
    numeric = {j: cells for j, cells in enumerate(present) if cells and 2 * sum(map(_is_number, cells)) >= len(cells)}

    def is_sample(record: Record) -> bool:
        cells = (record.cells + [""] * width)[:width]
        numbers = sum(_is_number(cells[j]) or cells[j].lower() in MISSING[1:] for j in numeric)
        unmeasured = not any(cells[j] for j in numeric) and any(cell in known for cell, known in zip(cells, present))
        return 2 * numbers >= len(numeric) or unmeasured

    first = next((index for index, record in enumerate(head) if is_sample(record)), None)
    if first is None or not numeric:
        raise Refusal(f"{name} has no rows of numbers to train on.")
    # Of the rows above the samples, the fullest is the header, if it names nearly every column. The rest are titles.
    # The last of equals is taken, unless it has one of the labels: then it is a sample with bad numbers.
    labels = {cell for j, cells in enumerate(present) if j not in numeric or j == width - 1 for cell in cells}
    above = max(
        reversed(head[:first]), key=lambda record: (record.filled, labels.isdisjoint(record.cells)), default=None
    )
    if above and above.filled < max(2, sum(map(bool, present)) - 1):
        above = None
    if header is None and (doubt := above or head[first]) and _is_doubtful(doubt, above is not None, numeric, width):
        raise undecided_header(name, doubt)
    if header and above is None:
        above = head[first]
    if above is None or header is False:
        return Layout(None, above or head[first], width, numeric)
    if above is head[-1]:
        raise Refusal(f"{name} has a header but no rows.")
    names = [above.cells[0].lstrip("# ") or above.cells[0], *above.cells[1:]]
    if len(names) == width - 1 and present[-1]:  # R saves row names without a heading
        names.insert(0, "")
    if any(names[width:]):
        raise Refusal(f"{name}, row {above.row}: the header has {len(names)} names, and the rows have {width} cells.")
    return Layout((names + [""] * width)[:width], head[head.index(above) + 1], width, numeric)


def _is_doubtful(record: Record, looks_like_names: bool, numeric: Iterable[int], width: int) -> bool:
    if looks_like_names:
        return len(record.cells) == width and any(re.fullmatch(r"[+-]?\d*[.,]\d+", record.cells[j]) for j in numeric)
    numbered = [cell for cell in record.cells if cell]  # as pandas names unnamed columns
    return len(numbered) > 2 and numbered == [str(j) for j in range(len(numbered))]


def undecided_header(name: str, record: Record) -> Refusal:
    return Refusal(
        f"{name}, row {record.row}: {', '.join(record.cells)[:80]} could be names or a sample. "
        "Set dataset.header=true or dataset.header=false."
    )
