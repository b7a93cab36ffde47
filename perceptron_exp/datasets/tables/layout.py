"""Finding the table among rows that a person has laid out: the header, the titles above it, and the notes below."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from perceptron_exp.datasets.dataset import label_key
from perceptron_exp.datasets.tables.numbers import NO_NUMBER, is_flag, is_number
from perceptron_exp.datasets.tables.sheet import Sheet, cells_of, distinct, has_fractions, is_blank, is_text, text_at
from perceptron_exp.errors import Refusal, counted

HEAD = 200  # rows that the layout is read from
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|totale|итого):?", re.IGNORECASE)
_STATISTIC = re.compile(r"mean|average|avg|median|min|max|std|count", re.IGNORECASE)  # any of which may be a class too

Row = list[str]


@dataclass(frozen=True)
class Layout:
    names: Row | None
    first: int  # the position of the first row under them
    width: int
    numeric: list[int]  # the columns that seem to hold numbers
    titles: int = 0  # rows above that hold something else
    names_pass_for_a_sample: bool = False
    has_loose_names: bool = False


def extent(row: Row) -> int:
    """Its length without blanks at the end."""
    return max((j + 1 for j, cell in enumerate(row) if cell), default=0)


def typical(head: list[Row]) -> list[Row]:
    """The later half of the rows that hold anything, which is past any title."""
    filled = [row for row in head if any(row)]
    return filled[len(filled) // 2 :]


def find_layout(name: str, head: list[Row], header: bool | None, is_spaced: bool = False) -> Layout:
    """`head` has rows of one length. With spaces between cells, a title may have any number of them."""
    if not (body := typical(head)):
        raise Refusal(f"{name} is empty.")
    lengths = Counter(map(extent, body))
    width = max(lengths, key=lambda length: (lengths[length], length))
    present = [[cell for cell in column if cell.lower() not in NO_NUMBER] for column in list(zip(*body))[:width]]
    kinds = {
        j: kind
        for kind in (is_flag, is_number)
        for j, cells in enumerate(present)
        if cells and 2 * sum(map(kind, cells)) >= len(cells)
    }
    labels = {j: set(cells) for j, cells in enumerate(present) if j not in kinds or j == width - 1}

    def has_label(row: Row) -> bool:
        return any(row[j] in known for j, known in labels.items())

    def is_sample(row: Row) -> bool:
        fitting = sum(kind(row[j]) or row[j].lower() in NO_NUMBER[1:] for j, kind in kinds.items())
        words = sum(bool(row[j]) for j in kinds) - fitting
        letters = all(len(row[j]) == 1 and row[j].isalpha() for j in kinds)
        if letters and (words or all(len(cell) > 1 for j in kinds for cell in present[j])):
            return False  # names such as N, T and Y, which could also mean yes and no
        return 2 * fitting > len(kinds) or (has_label(row) and words <= fitting - (width - 1 in kinds))

    def likeness_to_a_header(at: int) -> tuple[bool, bool, bool, int]:
        return extent(head[at]) <= width, not has_label(head[at]), _is_like_names(head[at]), at

    first = next((at for at, row in enumerate(head) if any(row) and (is_sample(row) or not kinds)), None)
    if first is None:
        raise Refusal(f"{name} has no rows of numbers to train on.")
    # A header names nearly every column. Of several such rows, one of units or of bad numbers is the less likely.
    least = max(min(2, width), sum(map(bool, present)) - 1)
    full = [at for at in range(first) if sum(map(bool, head[at])) >= least or extent(head[at]) == width == 2]
    above = max(full, key=likeness_to_a_header, default=None)
    if above is not None and is_spaced and extent(head[above]) > width:
        above = None
    if above is None and (header or (header is None and _is_above_an_index(head[first:]))):
        above = first
    titles = sum(map(any, head[: first if above is None else above]))
    if above is None or header is False:
        return Layout(None, first if above is None else above, width, sorted(kinds), titles)
    if header is None and any(re.fullmatch(r"[+-]?\d*[.,]\d+", head[above][j]) for j in kinds):
        raise undecided_header(name, above + 1, head[above])
    names = head[above]
    if extent(names) == width - 1 and names[0] and _is_row_names([row[0] for row in body]):  # R leaves those unheaded
        names = ["", *names]
    names = [" ".join(cell.split()) for cell in names[: max(width, extent(names))]]
    return Layout(names, above + 1, width, sorted(kinds), titles, names_pass_for_a_sample=above == first)


def _is_like_names(row: Row) -> bool:
    filled = [cell for cell in row if cell]
    return len(set(filled)) == len(filled) and all(re.search(r"[\w#№]", cell) for cell in filled)


def _is_row_names(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and all(cell.isdecimal() or not is_number(cell) for cell in cells)


def _is_above_an_index(rows: list[Row]) -> bool:
    """pandas writes a blank over its index, and may number the other columns rather than name them."""
    index = [row[0] for row in rows[1:] if any(row)]
    is_numbered = _counts_up(rows[0][1 : extent(rows[0]) - 1]) and rows[0][1] == "0" and _is_row_names(index)
    return not rows[0][0] and len(index) > 1 and (is_numbered or (index[0] == "0" and _counts_up(index)))


def _counts_up(cells: list[str]) -> bool:
    numbers = [int(cell) for cell in cells if cell.isdecimal()]
    return bool(numbers) and numbers == list(range(numbers[0], numbers[0] + len(cells)))


def undecided_header(name: str, number: int, row: Row) -> Refusal:
    return Refusal(
        f"{name}, row {number}: {', '.join(row[: extent(row)])[:80]} could be a header or a sample. "
        "Set dataset.header=true to skip it, or dataset.header=false."
    )


def sheet_of(name: str, body: pd.DataFrame, layout: Layout, header: bool | None, decimal: str | None) -> Sheet:
    """From the rows under the header: without blank rows and columns, a first row of counts, or totals at the end."""
    columns = [cells_of(series) for _, series in body.items()]
    names = (layout.names or []) + [""] * len(columns)
    sheet = Sheet(name, columns, names[: len(columns)], np.arange(len(body)) + layout.first + 1, decimal=decimal)
    sheet = replace(sheet, has_loose_names=layout.has_loose_names)
    if layout.titles:
        sheet = sheet.saying(f"{counted(layout.titles, 'row')} above the table skipped")
    sheet = _without_blank_rows(_without_side_cells(sheet, layout.width))
    if not len(sheet):
        raise Refusal(f"{name} has a header but no rows.")
    sheet = _without_blank_columns(_without_footer(sheet), layout)
    if layout.names is None and header is None and len(sheet.columns) > 1:
        sheet = _without_counts(sheet)
        if _could_be_a_header(sheet):
            raise undecided_header(name, sheet.rows[0], sheet.row(0))
    return sheet


def _without_side_cells(sheet: Sheet, width: int) -> Sheet:
    """Notes and parameters to the right of the table, beyond an empty column."""
    if len(sheet.columns) <= width + 1 or sheet.names[width] or not is_blank(sheet.columns[width]).all():
        return sheet
    if any(sheet.names[width:]) or not all(is_blank(cells).all() for cells in sheet.columns[width:]):
        sheet = sheet.saying(f"cells beyond column {width} skipped")
    return replace(sheet, columns=sheet.columns[:width], names=sheet.names[:width])


def _without_blank_rows(sheet: Sheet) -> Sheet:
    blank = np.ones(len(sheet), bool)
    for cells in sheet.columns:
        if not (blank := blank & is_blank(cells)).any():
            break
    return sheet.keeping(~blank)


def _without_blank_columns(sheet: Sheet, layout: Layout) -> Sheet:
    used = [j for j, cells in enumerate(sheet.columns) if text_at(cells, 0) or not is_blank(cells).all()]
    for j in used:
        if j >= layout.width and not sheet.names[j] and (blank := is_blank(sheet.columns[j])).any():
            raise ragged(sheet.name, sheet.rows[blank.argmin()], extent(sheet.row(int(blank.argmin()))), layout.width)
    kept = sorted({*used, *(j for j, name in enumerate(sheet.names) if name)})
    return replace(sheet, columns=[sheet.columns[j] for j in kept], names=[sheet.names[j] for j in kept])


def ragged(name: str, number: int, cells: int, width: int) -> Refusal:
    return Refusal(
        f"{name}, row {number} has {counted(cells, 'cell')}, and the others have {width}. Correct or remove it. "
        "In a text file, a cell that holds the separator needs quotes, and dataset.separator names another."
    )


def _without_footer(sheet: Sheet) -> Sheet:
    """Totals and notes under the table. Each has a word that stands in no row above it."""
    end = len(sheet)
    while end > 2 and len(sheet) - end < 10 and _is_footer(sheet, end - 1):
        end -= 1
    if end == len(sheet):
        return sheet
    words = (cell for cell in sheet.row(end) if cell and not is_number(cell))
    remark = f"the footer from row {sheet.rows[end]} ({'sums' if _is_sums(sheet, end) else next(words)[:30]}) skipped"
    return sheet.keeping(np.arange(len(sheet)) < end).saying(remark)


def _is_sums(sheet: Sheet, position: int) -> bool:
    """Whether the row stands apart, and adds up each column of numbers above it."""
    numeric = [cells for cells in sheet.columns if not is_text(cells)]
    is_apart = sheet.rows[position] > sheet.rows[position - 1] + 1 and position > 3 and len(numeric) > 1
    return bool(is_apart) and all(np.isclose(cells[:position].sum(), cells[position]) for cells in numeric)


def _is_footer(sheet: Sheet, position: int) -> bool:
    for j, cells in enumerate(sheet.columns):
        word = text_at(cells, position) if is_text(cells) else ""
        if not re.search(r"[^\W\d]", word) or is_number(word) or word.lower() in NO_NUMBER:
            continue
        is_among_numbers = is_number(text_at(cells, 0)) and is_number(text_at(cells, position // 2))
        is_alone = len(sheet.columns) > 2 and j == 0 and extent(sheet.row(position)) == 1
        if (
            _TOTAL.fullmatch(word)
            or (is_among_numbers and _STATISTIC.fullmatch(word))
            or (is_alone and is_among_numbers)
        ):
            return pc.index(cells, word).as_py() == position
    return _is_sums(sheet, position)


def _without_counts(sheet: Sheet) -> Sheet:
    """Some courses' files open with the number of rows, and that of columns."""
    first, width = [cell for cell in sheet.row(0) if cell], len(sheet.columns)
    if len(sheet) < 3 or not all(cell.isdecimal() for cell in first) or str(len(sheet) - 1) not in first:
        return sheet
    if len(first) > 1 and not {str(width), str(width - 1)} & set(first):
        return sheet
    if extent(sheet.row(0)) < extent(sheet.row(1)):
        return sheet.keeping(np.arange(len(sheet)) > 0).saying(f"row {sheet.rows[0]} skipped as counts")
    if all(is_text(cells) or has_fractions(cells) or cells[0] > cells[1:].max() for cells in sheet.columns[:2]):
        raise undecided_header(sheet.name, sheet.rows[0], first)
    return sheet


def _could_be_a_header(sheet: Sheet) -> bool:
    """A header of numbers, such as 0,1,2 or 2019,2020,class, passes for a sample that is like no other."""
    first = sheet.row(0)
    if len(first) > 2 and first[0] == "0" and _counts_up(first):
        return True
    below = (sheet.row(position)[:2] for position in range(1, min(len(sheet), 9)))
    is_above_fractions = len(sheet) > 4 and not any(cell.lstrip("-").isdecimal() for row in below for cell in row)
    if is_above_fractions and _counts_up(first[: max(2, len(first) - 1)]):
        return True
    last, own = sheet.columns[-1], label_key(first[-1])
    others = distinct(last[1:])
    if not first[-1] or not 2 <= len(others) <= min(len(sheet) / 2, 1000):
        return False
    keys = {label_key(label) for label in others.tolist()}
    is_next_number = not own[0] and any(abs(own[1] - key[1]) <= 1 for key in keys if not key[0])
    is_respelled = is_flag(first[-1]) and all(is_flag(key[2]) for key in keys)
    return own not in keys and not (is_next_number or is_respelled or first[-1].lower() in NO_NUMBER)
