"""From a user's files to a Dataset: the one path for labels, features and missing values, whatever the format."""

from dataclasses import dataclass

import numpy as np

from perceptron_exp.datasets.dataset import Dataset, label_key, target_vectors, targets_of
from perceptron_exp.datasets.table_file import TableFile
from perceptron_exp.datasets.tables.columns import Roles, roles_of
from perceptron_exp.datasets.tables.joining import sheets_of
from perceptron_exp.datasets.tables.labels import Labels, spelled_alike, unlabelled_rows, wanted_rows
from perceptron_exp.datasets.tables.numbers import as_matrix
from perceptron_exp.datasets.tables.sheet import Sheet
from perceptron_exp.errors import Refusal, counted, listed


@dataclass(frozen=True)
class _Samples:
    """The rows of one sheet that are used."""

    x: np.ndarray
    y: Labels | np.ndarray  # or target vectors, (N, S)
    numbers: np.ndarray  # of those rows among the sheet's, from 1
    about: str


def read_files(settings: TableFile) -> Dataset:
    return read_sheets(*sheets_of(settings), settings)


def read_sheets(sheet: Sheet, test_sheet: Sheet | None, settings: TableFile) -> Dataset:
    roles = roles_of(sheet, settings)
    parts = [_samples(each, roles, settings) for each in (sheet, test_sheet) if each is not None]
    targets, classes = _targets(parts, f"{sheet.name}, column {sheet.title(roles.labels[0])}", settings)
    names = tuple(sheet.names[j] or f"column {j + 1}" for j in roles.features)
    about = [
        f"Read {parts[0].about}",
        f"{counted(len(names), 'feature')} ({listed(names, 4)})",
        *(f"column {sheet.title(j)} skipped as {what}" for j, what in roles.skipped.items()),
        f"target {sheet.names[roles.labels[0]] or f'column {roles.labels[0] + 1}'}",
        _classes_text(classes, len(targets)),
        *sheet.remarks,
    ]
    x, numbers, test = parts[0].x, parts[0].numbers, 0
    if test_sheet is not None:
        x, numbers = np.concatenate([x, parts[1].x]), np.append(numbers, parts[1].numbers + len(sheet))
        test = len(parts[1].x)
        about += [f"held out from {parts[1].about}", *test_sheet.remarks]
    return Dataset(x[None], targets[None], names, classes, test=test, rows=numbers[None], about="; ".join(about) + ".")


def _classes_text(classes: tuple[str, ...], neurons: int) -> str:
    if len(classes) > 2:
        return f"a neuron for each of {listed(classes)}"
    if neurons > 1:
        return f"a neuron for each of its {neurons} columns"
    return f"positive class {classes[1]}, against {classes[0]}"


def _samples(sheet: Sheet, roles: Roles, settings: TableFile) -> _Samples:
    numbers, target, left_out = np.arange(len(sheet)) + 1, roles.labels[0], []
    y: Labels | np.ndarray
    if len(roles.labels) > 1:
        if settings.classes or settings.positive:
            raise Refusal("dataset.classes and dataset.positive do not apply to target vectors. Remove them.")
        y, unlabelled = as_matrix(sheet, roles.labels)
    else:
        y = Labels.of(sheet, target)
        if settings.classes:
            wanted = wanted_rows(y, settings.classes)
            if not wanted.any():
                raise _unknown_class(settings.classes[0], sheet.name, y.names)
            left_out.append(f"{np.count_nonzero(~wanted):,} of other classes left out")
            sheet, y, numbers = sheet.keeping(wanted), y.keeping(wanted), numbers[wanted]
        unlabelled = unlabelled_rows(sheet, target, y, settings)
    x, gaps = as_matrix(sheet, roles.features)
    if (incomplete := unlabelled | gaps).any():
        at = int(incomplete.argmax())
        column = roles.features[np.isnan(x[at]).argmax()] if gaps[at] else target
        _allow_dropping(sheet.place(column, at), column == target, incomplete, settings)
        left_out.append(f"{incomplete.sum():,} incomplete dropped")
        x, numbers = x[~incomplete], numbers[~incomplete]
        y = y.keeping(~incomplete) if isinstance(y, Labels) else y[~incomplete]
    about = f"{sheet.name}: {counted(len(x), 'row')}" + (f" ({', '.join(left_out)})" if left_out else "")
    return _Samples(x, y, numbers, about)


def _allow_dropping(first: str, is_label: bool, incomplete: np.ndarray, settings: TableFile) -> None:
    if incomplete.all():
        fix = "Every row needs a label" if is_label else "Leave that column out of dataset.features"
        raise Refusal(f"{first} is a missing value, and no row is complete. {fix}.")
    if settings.missing == "error":
        raise Refusal(
            f"{first} is a missing value. Fill it in, or set dataset.missing=drop "
            f"to leave out {counted(int(incomplete.sum()), 'incomplete row')}."
        )


def _unknown_class(name: str, where: str, labels: list[str]) -> Refusal:
    return Refusal(f"dataset.classes: {name} is not a label of {where}, which has {listed(sorted(labels), 12)}.")


def _targets(parts: list[_Samples], where: str, settings: TableFile) -> tuple[np.ndarray, tuple[str, ...]]:
    """(S, N) targets of the training and then the test rows, and the classes' names."""
    if not isinstance(labels := parts[0].y, Labels):
        return target_vectors(np.concatenate([np.asarray(part.y) for part in parts]), where), ("0", "1")
    trained_on = len(labels.names)
    for part in parts[1:]:
        assert isinstance(part.y, Labels)
        labels = labels.joined(part.y)
    names = spelled_alike(labels.names, labels.names)
    known = set(map(label_key, names[:trained_on]))
    for name in spelled_alike(settings.classes or [], labels.names):
        if label_key(name) not in known:
            raise _unknown_class(name, where, names[:trained_on])
    if unseen := [name for name in names[trained_on:] if label_key(name) not in known]:
        raise Refusal(
            f"dataset.test_path has the label {unseen[0]}, and {where} has only {listed(names[:trained_on])}. "
            "Spell them alike, or keep some with dataset.classes."
        )
    positive = settings.positive and spelled_alike([settings.positive], labels.names)[0]
    return targets_of(names, labels.codes, positive, where)
