"""Finding the table in a text file: its delimiter, its header, and where its rows begin."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from perceptron_exp.errors import Refusal

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "?", "<na>")
TRUE, FALSE = ("true", "yes"), ("false", "no")
_NUMBER = re.compile(r"[+\-\N{MINUS SIGN}]?[.,]?\d[\d.,\s]*(e[+-]?\d+)?")
_LINE = re.compile(r"[^\r\n]+(?:\r\n|\r|\n)?|\r\n|\r|\n")
_HEAD = 200  # rows that the layout is read from


class Record(NamedTuple):
    row: int  # as a spreadsheet numbers it
    start: int  # offsets in the text
    end: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: list[str] | None  # a name, or "", for each column
    first: Record
    width: int


def records(text: str, delimiter: str) -> Iterator[Record]:
    """The rows that hold anything."""
    start = end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in _LINE.finditer(text):
            end = line.end()
            yield line[0]

    for row, cells in enumerate(csv.reader(lines(), delimiter=delimiter, skipinitialspace=True), 1):
        record = Record(row, start, end, [" ".join(cell.split()) for cell in cells])
        yield from [record] if record.filled else []
        start = end


def _delimiter(text: str) -> str:
    from clevercsv import Sniffer

    lines = list(
        itertools.islice((line[0].rstrip("\r\n") for line in _LINE.finditer(text) if line[0].strip(" ,;\t\r\n")), 40)
    )
    sample = "\n".join(line[:1000] for line in lines[len(lines) // 2 :])  # the later lines are past any title
    dialect = Sniffer().detect(sample, delimiters=[",", ";", "\t"], method="consistency") if sample else None
    return (dialect and dialect.delimiter) or ","


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.lower())) or cell.lower() in TRUE + FALSE


def find_layout(text: str, header: bool | None, name: str) -> Layout:
    delimiter = _delimiter(text)
    head = list(itertools.islice(records(text, delimiter), _HEAD))
    if not head:
        raise Refusal(f"{name} is empty.")
    body = head[len(head) // 2 :]
    width = Counter(len(record.cells) for record in body).most_common(1)[0][0]
    if width < 2:
        raise Refusal(f"{name} has one column. It needs features and a label, parted by commas, semicolons or tabs.")
    columns = list(zip(*(record.cells for record in body if len(record.cells) == width)))
    present = [[cell for cell in column if cell.lower() not in MISSING] for column in columns]
    numeric = [j for j, cells in enumerate(present) if cells and 2 * sum(map(_is_number, cells)) >= len(cells)]

    def is_sample(record: Record) -> bool:
        cells = (record.cells + [""] * width)[:width]
        numbers = sum(_is_number(cells[j]) or cells[j].lower() in MISSING[1:] for j in numeric)
        unmeasured = not any(cells[j] for j in numeric) and any(cell in known for cell, known in zip(cells, present))
        return 2 * numbers >= len(numeric) or unmeasured

    first = next((index for index, record in enumerate(head) if is_sample(record)), None)
    if first is None or not numeric:
        raise Refusal(f"{name} has no rows of numbers to train on.")
    # Of the rows above the samples, the fullest is the header, if it names nearly every column. The rest are titles.
    above = max(head[:first], key=lambda record: record.filled, default=None)
    if above and above.filled < max(2, sum(map(bool, present)) - 1):
        above = None
    if header is None and (doubt := above or head[first]) and _is_doubtful(doubt, above is not None, numeric, width):
        raise undecided_header(name, doubt)
    if header and above is None:
        above = head[first]
    if above is None or header is False:
        return Layout(delimiter, None, above or head[first], width)
    if above is head[-1]:
        raise Refusal(f"{name} has a header but no rows.")
    names = [above.cells[0].lstrip("# ") or above.cells[0], *above.cells[1:]]
    if len(names) == width - 1 and present[-1]:  # R saves row names without a heading
        names.insert(0, "")
    if any(names[width:]):
        raise Refusal(f"{name}, row {above.row}: the header has {len(names)} names, and the rows have {width} cells.")
    return Layout(delimiter, (names + [""] * width)[:width], head[head.index(above) + 1], width)


def _is_doubtful(record: Record, looks_like_names: bool, numeric: list[int], width: int) -> bool:
    if looks_like_names:
        return len(record.cells) == width and any(re.fullmatch(r"[+-]?\d*[.,]\d+", record.cells[j]) for j in numeric)
    numbered = [cell for cell in record.cells if cell]  # as pandas names unnamed columns
    return len(numbered) > 2 and numbered == [str(j) for j in range(len(numbered))]


def undecided_header(name: str, record: Record) -> Refusal:
    return Refusal(
        f"{name}, row {record.row}: {', '.join(record.cells)[:80]} could be names or a sample. "
        "Set dataset.header=true or dataset.header=false."
    )
