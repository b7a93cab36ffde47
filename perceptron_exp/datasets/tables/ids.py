"""Telling a column that only names the rows from a feature."""

import re

import numpy as np
import pandas as pd

from perceptron_exp.datasets.tables.numbers import has_words
from perceptron_exp.datasets.tables.sheet import Cells, Sheet, distinct, has_fractions, is_text

_ID_NAME = re.compile(
    r"(?i:unnamed: 0.*|index|idx|#|№|rownames|\.\.\.1|(.*[_ .-]|row|user|item|sample|patient|student)?id|id[_ .-].*)"
    r"|.*[a-z]I[dD]"
)
_PERHAPS_ID_NAME = re.compile(r"(.*[_ .])?(no|nr|num|number)\.?|row", re.IGNORECASE)  # NO is a gas too
_MANY = 20  # rows; in fewer, numbers that count or never repeat may be a small example's feature


def is_id(sheet: Sheet, j: int) -> bool | str:
    """True or false on clear evidence; otherwise the words for what makes it doubtful."""
    cells, name = sheet.columns[j], sheet.names[j]
    whole = _as_whole_numbers(cells)
    is_unheaded = j == 0 and not name and any(sheet.names[1 : len(sheet.names) - sheet.labels])
    if _ID_NAME.fullmatch(name) or is_unheaded:
        if whole is None and not has_words(cells):
            return False  # measurements
        if len(distinct(cells)) == len(cells):
            return True
        return "is named like an id, yet repeats" if name else "has no name, and repeats"
    if whole is None or len(whole) < 3:
        return False
    rises = bool((np.diff(whole[:200].astype(float)) > 0).all())
    counts = rises and bool((np.diff(whole) == 1).all())
    if _PERHAPS_ID_NAME.fullmatch(name):
        is_suspect = rises or (len(whole) >= _MANY and _hardly_repeats(whole))
        return counts or (is_suspect and "is named like a row's number")
    is_first_of_unnamed = j == 0 and not name
    if counts and len(sheet.columns) > 2 and (len(whole) >= _MANY or (is_first_of_unnamed and whole[0] in (0, 1))):
        return f"counts {whole[0]:.0f}, {whole[1]:.0f}, ..."
    are_long = is_first_of_unnamed and np.median(whole[:200]) >= 100_000 and (whole[:200] % 10).any()
    return bool(are_long) and _hardly_repeats(whole) and "has long numbers that hardly repeat"


def _hardly_repeats(numbers: np.ndarray) -> bool:
    return len(distinct(numbers)) >= 0.9 * len(numbers)


def _as_whole_numbers(cells: Cells) -> np.ndarray | None:
    if not is_text(cells):
        return None if has_fractions(cells[:200]) or np.isinf(cells[:200]).any() else cells
    if not all(text.isdecimal() for text in cells[:200].to_pylist()):
        return None
    return pd.to_numeric(cells.to_pandas(), errors="coerce").to_numpy()
