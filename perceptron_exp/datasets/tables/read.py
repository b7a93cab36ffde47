"""From a user's files to a Dataset: the one path for labels, features and missing values, whatever the format."""

from dataclasses import dataclass, replace

import numpy as np

from perceptron_exp.datasets.dataset import Dataset, label_key, target_vectors, targets_of
from perceptron_exp.datasets.tables.columns import Roles, roles_of
from perceptron_exp.datasets.tables.formats import read_sheet
from perceptron_exp.datasets.tables.labels import Labels, spelled_alike, unlabelled_rows, wanted_rows
from perceptron_exp.datasets.tables.numbers import as_matrix
from perceptron_exp.datasets.tables.sheet import Sheet, cells_of, check_size
from perceptron_exp.errors import Refusal, counted, listed
from perceptron_exp.settings import DatasetSettings


@dataclass(frozen=True)
class _Samples:
    """The rows of one sheet that are used."""

    x: np.ndarray
    y: Labels | np.ndarray  # or target vectors, (N, S)
    numbers: np.ndarray  # of those rows among the sheet's, from 1
    about: str


def read_files(settings: DatasetSettings) -> Dataset:
    sheet, test_sheet = _sheets(settings)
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
    return (
        f"a neuron for each of its {neurons} columns"
        if neurons > 1
        else f"positive class {classes[1]}, against {classes[0]}"
    )


def _sheets(settings: DatasetSettings) -> tuple[Sheet, Sheet | None]:
    """The table to train on and the one to test on, each with its labels, and with the same columns."""
    if bool(settings.test_labels_path) != bool(settings.test_path and settings.labels_path):
        raise Refusal("dataset.test_labels_path goes with dataset.test_path and dataset.labels_path. Give all three.")
    sheet = _labelled("dataset.", settings.path, settings.labels_path, settings)
    if settings.test_path is None:
        return sheet, None
    test = _labelled("dataset.test_", settings.test_path, settings.test_labels_path, settings)
    if sheet.is_sparse and test.is_sparse:
        names = [str(number) for number in sorted({int(name) for name in sheet.names[:-1] + test.names[:-1]})]
        check_size(f"{sheet.name} with {test.name}", len(sheet) + len(test), len(names))
        return _widened(sheet, names), _widened(test, names)
    return sheet, _aligned(test, sheet)


def _labelled(prefix: str, path: str, labels_path: str | None, settings: DatasetSettings) -> Sheet:
    sheet = read_sheet(f"{prefix}path", path, settings)
    if labels_path is None:
        return sheet
    if sheet.labels:
        raise Refusal(f"{sheet.name} has labels of its own. Remove {prefix}labels_path.")
    plain = DatasetSettings(encoding=settings.encoding)
    labels = _as_columns(read_sheet(f"{prefix}labels_path", labels_path, plain), len(sheet))
    if len(labels) != len(sheet):
        raise Refusal(
            f"{labels.name} has {counted(len(labels), 'label')}, and {sheet.name} has {counted(len(sheet), 'row')}. "
            "They must match; dataset.header says whether the first row of the samples is a header."
        )
    chosen = list(range(len(labels.columns)))
    if settings.target is not None:
        chosen = [labels.find(settings.target, "dataset.target")]
    elif len(chosen) > 1 and any(labels.names):  # such as id,label
        chosen = (
            chosen[-1:] if len(chosen) == 2 and not set(labels.row(0) + labels.row(1)) <= {"-1", "0", "1"} else chosen
        )
    names = [labels.names[j] or f"from {labels.name}" for j in chosen]
    columns = [*sheet.columns, *(labels.columns[j] for j in chosen)]
    return replace(sheet, columns=columns, names=[*sheet.names, *names], labels=len(chosen))


def _as_columns(labels: Sheet, count: int) -> Sheet:
    """A file of labels may be one long row, or words under a heading that nothing but the count gives away."""
    if len(labels) == 1 and len(labels.columns) == count:
        return Sheet(labels.name, [cells_of(np.array(labels.row(0), object))], [""], np.ones(count, int))
    if len(labels) == count + 1 and not any(labels.names):
        first = Labels.of(labels, -1)
        if label_key(first.names[0])[0] and not (first.codes[1:] == 0).any():
            return replace(labels.keeping(np.arange(count + 1) > 0), names=labels.row(0))
    return labels


def _widened(sheet: Sheet, names: list[str]) -> Sheet:
    present, zeros = dict(zip(sheet.names, sheet.columns)), np.zeros(len(sheet))
    columns = [*(present.get(name, zeros) for name in names), sheet.columns[-1]]
    return replace(sheet, columns=columns, names=[*names, sheet.names[-1]])


def _aligned(test: Sheet, sheet: Sheet) -> Sheet:
    """The test file's columns in the order of the other's: by name if both have names, else as they come."""
    if len(test.columns) != len(sheet.columns):
        raise Refusal(
            f"dataset.test_path: {test.name} has {counted(len(test.columns), 'column')}, and {sheet.name} has "
            f"{len(sheet.columns)}. It needs the same ones, the labels too."
        )
    ours, theirs = ([name.casefold() for name in each.names[: len(each.names) - each.labels]] for each in (sheet, test))
    if ours == theirs or not (any(ours) and any(theirs)):
        return test
    if sorted(ours) != sorted(theirs) or len(set(ours)) < len(ours):
        odd = listed(sorted(set(ours) ^ set(theirs)))
        raise Refusal(f"dataset.test_path: {test.name} and {sheet.name} do not have the same columns: {odd}.")
    order = [*map(theirs.index, ours), *range(len(ours), len(test.names))]
    return replace(test, columns=[test.columns[j] for j in order], names=[test.names[j] for j in order])


def _samples(sheet: Sheet, roles: Roles, settings: DatasetSettings) -> _Samples:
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
        _allow_dropping(sheet, sheet.place(column, at), incomplete, settings)
        left_out.append(f"{incomplete.sum():,} incomplete dropped")
        x, numbers = x[~incomplete], numbers[~incomplete]
        y = y.keeping(~incomplete) if isinstance(y, Labels) else y[~incomplete]
    about = f"{sheet.name}: {counted(len(x), 'row')}" + (f" ({', '.join(left_out)})" if left_out else "")
    return _Samples(x, y, numbers, about)


def _allow_dropping(sheet: Sheet, first: str, incomplete: np.ndarray, settings: DatasetSettings) -> None:
    if incomplete.all():
        raise Refusal(f"{first} is a missing value, and no row is complete. Leave that column out of dataset.features.")
    if settings.missing == "error":
        raise Refusal(
            f"{first} is a missing value. Fill it in, or set dataset.missing=drop "
            f"to leave out {counted(int(incomplete.sum()), 'incomplete row')}."
        )


def _unknown_class(name: str, where: str, labels: list[str]) -> Refusal:
    return Refusal(f"dataset.classes: {name} is not a label of {where}, which has {listed(sorted(labels), 12)}.")


def _targets(parts: list[_Samples], where: str, settings: DatasetSettings) -> tuple[np.ndarray, tuple[str, ...]]:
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
