"""Cells as numbers, however the decimals are written."""

import itertools
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from perceptron_exp.datasets.csv_layout import FALSE, MISSING, TRUE
from perceptron_exp.errors import Refusal
from perceptron_exp.settings import MAX_MAGNITUDE

Place = Callable[[int, int], str]  # (column, position) -> "file, row 3, column x: 'abc'"
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, and the one that groups thousands


def _grouped(group: str, mark: str) -> str:
    return rf"^[+-]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{mark}]\d*)?$"


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim(cells.cast(pa.string()).fill_null(""), ' \t\N{NO-BREAK SPACE}"')


def first(flags: pa.ChunkedArray) -> int:
    """-1 if none is true."""
    return pc.index(flags, True).as_py()


def _as_is(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    try:
        cells.slice(0, 100).cast(pa.float64())  # a failing cast goes through every cell
        return cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _decimal_mark(columns: dict[int, pa.ChunkedArray], with_commas: bool, semicolons: bool, place: Place) -> str:
    """One mark holds for the file. 1,234 or 1.234 alone does not tell which."""
    if not (with_commas or semicolons):
        return "point"
    proof: dict[str, tuple[int, int]] = {}
    doubt = None
    for j, whole in columns.items():
        for cells in (whole.slice(0, 100), whole):  # the first few usually settle it
            for name, (mark, group) in _MARKS.items():
                if not proof or len(cells) <= 100:
                    marked = pc.match_substring_regex(trimmed(cells), rf"^[^a-df-zA-DF-Z]*[{mark}]\d[^{group}]*$")
                    grouped = pc.match_substring_regex(trimmed(cells), _grouped(mark, group))
                    if (at := first(pc.and_not(marked, grouped))) >= 0:
                        proof[name] = (j, at)
                    elif (at := first(grouped)) >= 0:
                        doubt = doubt or (j, at)
    if len(proof) == 2:
        raise Refusal(
            f"{place(*proof['comma'])} has a decimal comma, but {place(*proof['point'])} has a point. Use one."
        )
    if doubt and not proof:
        raise Refusal(
            f"{place(*doubt)} could be a decimal or thousands. Set dataset.decimal=point or dataset.decimal=comma."
        )
    return next(iter(proof), "point")


def _converted(j: int, cells: pa.ChunkedArray, decimal: str, place: Place) -> pa.ChunkedArray:
    mark, group = _MARKS[decimal]
    if not pc.any(pc.match_substring(cells, group)).as_py() and (
        quick := _as_is(pc.replace_substring(cells, mark, "."))
    ):
        return quick
    cells = pc.replace_substring(pc.utf8_lower(trimmed(pc.utf8_normalize(cells, "NFKC"))), "\N{MINUS SIGN}", "-")
    cells = pc.if_else(pc.is_in(cells, pa.array(MISSING)), None, cells)
    if pc.all(pc.is_in(cells.drop_null(), pa.array(TRUE + FALSE))).as_py():
        return pc.if_else(cells.is_null(), None, pc.is_in(cells, pa.array(TRUE))).cast(pa.float64())
    groups = f"{group} '"
    number = rf"^[+-]?(\d+[{mark}]?\d*|[{mark}]\d+)(e[+-]?\d+)?$|{_grouped(groups, mark)}"
    readable = pc.match_substring_regex(cells, number)
    if (at := first(pc.invert(readable))) >= 0:
        if not pc.any(readable).as_py():
            raise Refusal(
                f"{place(j, at)} is text, as is the whole column. If it holds the classes, name it as dataset.target;"
                " if not, list the others in dataset.features."
            )
        raise Refusal(
            f"{place(j, at)} is not a number with a decimal {decimal}. Correct it, or choose other dataset.features."
        )
    return pc.replace_substring(pc.replace_substring_regex(cells, f"[{groups}]", ""), mark, ".").cast(pa.float64())


def plain_mark(samples: Iterable[list[str]], decimal: str | None, semicolons: bool) -> str | None:
    """The decimal mark, if these cells leave no doubt of it and need no cleaning."""
    cells = [cell for sample in samples for cell in sample[:20]]
    for name, (mark, group) in _MARKS.items():
        proved = any(mark in cell and not re.match(_grouped(mark, group), cell) for cell in cells)
        settled = name == decimal if decimal else proved or (name == "point" and not semicolons)
        if settled and all(re.fullmatch(rf"[-\d{mark}e]+", cell) for cell in cells):
            return mark
    return None


def as_matrix(
    columns: dict[int, pa.ChunkedArray], decimal: str | None, semicolons: bool, place: Place
) -> tuple[np.ndarray, np.ndarray]:
    """(N, R), with NaN for a blank or NA cell; and which rows have one."""
    texts = {j: cells for j, cells in columns.items() if cells.type == pa.string()}
    plain = {j: _as_is(cells) for j, cells in texts.items()}
    with_commas = any(pc.any(pc.match_substring(texts[j], ",")).as_py() for j in texts if plain[j] is None)
    decimal = decimal or _decimal_mark(texts, with_commas, semicolons, place)
    numbers = columns | {
        j: _converted(j, texts[j], decimal, place) if cells is None or decimal == "comma" else cells
        for j, cells in plain.items()
    }
    table = pa.table({str(j): cells for j, cells in numbers.items()})
    x, gaps, batches = np.empty(table.shape), np.zeros(len(table), bool), table.to_batches()

    def fill(batch: pa.RecordBatch, top: int) -> None:  # a block at a time, so that transposing stays in the cache
        block = x[top : top + len(batch)] = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()
        flat = block.ravel(order="K")
        if np.einsum("i,i", flat, flat) <= MAX_MAGNITUDE**2:  # one quick pass: false for NaN too
            return
        gaps[top : top + len(batch)] = np.isnan(block).any(axis=1)
        if (huge := abs(block) > MAX_MAGNITUDE).any():
            row, column = np.argwhere(huge)[0].tolist()
            where = place(list(columns)[column], top + row)
            raise Refusal(f"{where} is past the limit of 1e50. Correct it, or scale the column.")

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        list(pool.map(fill, batches, itertools.accumulate(map(len, batches), initial=0)))
    return x, gaps
