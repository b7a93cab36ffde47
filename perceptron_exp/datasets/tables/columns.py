"""Which columns of a sheet are the labels, which are features, and which only number the rows."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perceptron_exp.datasets.dataset import label_key
from perceptron_exp.datasets.tables.numbers import NO_NUMBER, is_flag, is_number
from perceptron_exp.datasets.tables.sheet import Cells, Sheet, distinct, has_fractions, is_text
from perceptron_exp.errors import Refusal, listed
from perceptron_exp.settings import MAX_CLASSES, DatasetSettings

_LABEL_NAME = re.compile(r"labels?|class|targets?|y", re.IGNORECASE)
_ID_NAME = re.compile(r"(?i:unnamed: 0.*|index|idx|#|№|rowid|rownames|\.\.\.1|(.*[_ .-])?id|id[_ .-].*)|.*[a-z]I[dD]")
_PERHAPS_ID_NAME = re.compile(r"(.*[_ .])?(no|nr|num|number)\.?|row", re.IGNORECASE)  # NO is a gas too
_LONG_COUNT = 20  # rows; fewer that count 1, 2, 3 under a name of their own are a small example's feature


@dataclass(frozen=True)
class Roles:
    labels: list[int]  # one column, or one for each neuron
    features: list[int]
    skipped: dict[int, str]  # each with what it is taken for


def roles_of(sheet: Sheet, settings: DatasetSettings) -> Roles:
    width = len(sheet.columns)
    if width < 2:
        raise Refusal(
            f"{sheet.name} has one column. It needs features and a label. Set dataset.separator if its cells were "
            "not told apart, dataset.sheet if the table is elsewhere, or dataset.labels_path if the labels are."
        )
    chosen = [sheet.find(name, "dataset.features") for name in settings.features or ()]
    if sheet.labels > 1 or (sheet.labels and settings.target is None):
        labels = list(range(width - sheet.labels, width))
    elif settings.target is not None:
        labels = [sheet.find(settings.target, "dataset.target")]
    else:
        labels = [_label_column(sheet, settings)]
    if clash := set(labels) & set(chosen):
        title = sheet.title(min(clash))
        raise Refusal(f"dataset.features has the target column {title}. Remove it, or set dataset.target.")
    if chosen:
        return Roles(labels, chosen, {})
    others = [j for j in range(width) if j not in labels]
    skipped = {j: "a remark" for j in others if _is_remark(sheet.columns[j])}
    skipped |= {j: "an id" for j in others if not sheet.is_matrix and j not in skipped and _is_id(sheet, j)}
    if len(skipped) == len(others):
        raise Refusal(f"{sheet.name} has no column to train on. Name one in dataset.features.")
    return Roles(labels, [j for j in others if j not in skipped], skipped)


def _values(cells: Cells) -> set[float | str]:
    """The distinct values, without the missing; of very many, just more than there can be classes."""
    texts = [str(value) for value in distinct(cells)[: MAX_CLASSES + 1].tolist()]
    keys = (label_key(text) for text in texts if text.lower() not in NO_NUMBER[:-3])
    return {key[2] if key[0] else key[1] for key in keys}


def _are_measurements(values: set[float | str]) -> bool:
    """Classes are whole numbers, and many of them are numbered without gaps."""
    numbers = [value for value in values if isinstance(value, float)]
    if len(numbers) > 2 and _has_fractions(values):
        return True
    return len(numbers) > 10 and max(numbers) - min(numbers) >= len(numbers)


def _is_like_classes(cells: Cells) -> bool:
    if _has_fractions(_values(cells[:200])):
        return False
    return 2 <= len(_values(cells)) <= min(MAX_CLASSES, max(2, len(cells) // 2))


def _label_column(sheet: Sheet, settings: DatasetSettings) -> int:
    """The one whose name says so; or else the last, unless the values speak against it."""
    last = len(sheet.columns) - 1
    if last > 1 and _ID_NAME.fullmatch(sheet.names[last]) and _is_distinct(sheet.columns[last]):
        last -= 1
    names = [name.casefold() for name in sheet.names]
    named = [j for j, name in enumerate(names) if _LABEL_NAME.fullmatch(name)]
    # Beside an x, a y is a coordinate.
    named = [j for j in named if names[j] != "y" or j == last or _is_a_y_of_labels(sheet, j, last, "x" in names)]
    if len(named) > 1 and last not in named:
        raise _undecided(sheet, f"any of the columns {listed(map(sheet.title, named))} could hold the labels")
    if not named and (worded := _only_column_of_words(sheet, last)) is not None:
        return worded
    chosen = named[-1] if named else last
    values, title = _values(sheet.columns[chosen]), sheet.title(chosen)
    if not named and _speaks_for_the_first(sheet, last, values):
        first = sheet.title(0)
        raise _undecided(sheet, f"column {first} looks more like the labels than the last, column {title}")
    if len(values) == 1 and settings.positive is None:
        label = f"{min(values):g}" if isinstance(min(values), float) else min(values)
        raise _undecided(sheet, f"column {title} has the one label {label}, so there is nothing to learn")
    if _are_measurements(values):
        raise _undecided(sheet, f"column {title} holds measurements, hardly classes")
    return chosen


def _only_column_of_words(sheet: Sheet, last: int) -> int | None:
    """Words cannot be a feature. So if the last column cannot be the labels, one column of classes in words must be."""
    cells = sheet.columns[last]
    if not (_is_remark(cells) or _has_fractions(_values(cells[:200]))):
        return None
    worded = [j for j, cells in enumerate(sheet.columns) if _has_words(cells) and _is_like_classes(cells)]
    return worded[0] if len(worded) == 1 else None


def _is_remark(cells: Cells) -> bool:
    """The same words in every row that has any."""
    return _has_words(cells) and len(_values(cells)) == 1


def _has_fractions(values: set[float | str]) -> bool:
    return any(isinstance(value, float) and value % 1 for value in values)


def _is_a_y_of_labels(sheet: Sheet, j: int, last: int, has_x: bool) -> bool:
    rival = sheet.columns[last]
    has_rival = (has_x or is_text(rival)) and _is_like_classes(rival)
    return _is_like_classes(sheet.columns[j]) and not has_rival


def _has_words(cells: Cells) -> bool:
    """Whether most of its first cells are neither numbers nor missing, nor stand for 0 and 1."""
    texts = [text for text in cells[:200].to_pylist() if text.lower() not in NO_NUMBER] if is_text(cells) else []
    return 2 * sum(is_number(text) or is_flag(text) for text in texts) < len(texts)


def _speaks_for_the_first(sheet: Sheet, last: int, in_last: set[float | str]) -> bool:
    if any(isinstance(value, str) and not is_flag(value) for value in in_last) or not _is_like_classes(
        sheet.columns[0]
    ):
        return False
    in_first = _values(sheet.columns[0])
    if len(in_last) != 2:
        return len(in_last) < 2 or len(in_first) < len(in_last)
    # All the others are bits, and the first is coded differently.
    return last > 2 and in_first != in_last and all(_values(cells) <= in_last for cells in sheet.columns[1:last])


def _undecided(sheet: Sheet, why: str) -> Refusal:
    return Refusal(f"{sheet.name}: {why}. Name the column of classes as dataset.target.")


def _is_distinct(cells: Cells) -> bool:
    return len(distinct(cells)) == len(cells)


def _as_whole_numbers(cells: Cells) -> np.ndarray | None:
    if not is_text(cells):
        return None if has_fractions(cells[:200]) else cells
    if not all(text.isdecimal() for text in cells[:200].to_pylist()):
        return None
    return pd.to_numeric(cells.to_pandas(), errors="coerce").to_numpy()


def _is_id(sheet: Sheet, j: int) -> bool:
    cells, name = sheet.columns[j], sheet.names[j]
    whole = _as_whole_numbers(cells)
    if _ID_NAME.fullmatch(name) or (j == 0 and not name and any(sheet.names[1 : len(sheet.names) - sheet.labels])):
        if whole is None and not _has_words(cells):
            return False  # measurements
        if _is_distinct(cells):
            return True
        raise _perhaps_id(sheet, j, "is named like an id, yet repeats" if name else "has no name, and repeats")
    if whole is None or len(whole) < 3 or not (np.diff(whole[:200].astype(float)) > 0).all():
        return False
    counts = bool((np.diff(whole) == 1).all())
    if _PERHAPS_ID_NAME.fullmatch(name):
        if counts:
            return True
        raise _perhaps_id(sheet, j, "only ever rises")
    if (
        counts
        and len(sheet.columns) > 2
        and (len(whole) >= _LONG_COUNT or (j == 0 and not name and whole[0] in (0, 1)))
    ):
        raise _perhaps_id(sheet, j, f"counts {whole[0]:.0f}, {whole[1]:.0f}, ...")
    return False


def _perhaps_id(sheet: Sheet, j: int, looks: str) -> Refusal:
    return Refusal(
        f"{sheet.name}, column {sheet.title(j)} {looks}: it could be an id or a feature. "
        "List the columns to train on, as in dataset.features=[2,3]."
    )
