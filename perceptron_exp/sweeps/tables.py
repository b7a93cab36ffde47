"""The users' tables in a plan: which there are, and the order that `order=auto` gives each."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from perceptron_exp.datasets import build
from perceptron_exp.learn import auto
from perceptron_exp.settings import FIRST_TABLE_KEYS, LATER_TABLE_KEYS, DatasetSettings, Settings
from perceptron_exp.sweeps.plan import Column, Plan, Variant


def _has_table(variant: Variant) -> bool:
    return variant.columns["dataset.kind"].values[0] in build.TABLES


def _axes_of(variant: Variant, names: list[str]) -> tuple[int, ...]:
    return tuple(sorted({axis for name in names if name in variant.columns for axis in variant.columns[name].axes}))


def _table_keys() -> list[str]:
    return [f"dataset.{name}" for name in (*FIRST_TABLE_KEYS, *LATER_TABLE_KEYS)]


def _along(plan: Plan, variant: Variant, axes: tuple[int, ...]) -> Iterator[Settings]:
    """The settings at each combination of these axes, with every other axis at its first value."""
    firsts = dict.fromkeys(_axes_of(variant, list(variant.columns)), 0)
    for indices in itertools.product(*(range(plan.size_of(axis)) for axis in axes)):
        yield Settings.of(plan.values_at(variant, firsts | dict(zip(axes, indices))))


def sources_of(plan: Plan) -> dict[str, DatasetSettings]:
    """For each table's key, settings that read it."""
    return {
        build.table_key(settings.dataset): settings.dataset
        for variant in filter(_has_table, plan.variants)
        for settings in _along(plan, variant, _axes_of(variant, _table_keys()))
    }


def holds_rows_out(plan: Plan) -> bool:
    """Whether any run has a test accuracy."""
    splits = any(any(column.sample()) for column in plan.columns["dataset.test_fraction"])
    return splits or any(plan.tables[key].test for key in sources_of(plan))


def with_orders(plan: Plan) -> tuple[Plan, list[str]]:
    """The plan with the order to be used in place of each `auto`, and a note for each table that is shuffled."""
    notes: dict[str, None] = {}
    order_for = cache(lambda key: auto.order_for(plan.tables[key].training_rows()))

    def chosen(settings: Settings) -> str:
        if settings.order != "auto":
            return settings.order
        if settings.dataset.kind not in build.TABLES or order_for(build.table_key(settings.dataset)) == "given":
            return "given"
        name = Path(settings.dataset.path).name if settings.dataset.kind == "csv" else "The table"
        notes[f"{name} is sorted by class, so each epoch shuffles its rows. order=given turns that off."] = None
        return "shuffled"

    def settled(variant: Variant) -> Variant:
        if "auto" not in variant.columns["order"].sample():
            return variant
        axes = _axes_of(variant, ["order", *_table_keys()])
        orders = [chosen(settings) for settings in _along(plan, variant, axes)]
        is_constant = len(set(orders)) == 1 and not variant.columns["order"].axes
        column = Column(orders[:1]) if is_constant else Column(orders, axes)
        return replace(variant, columns=variant.columns | {"order": column})

    return Plan(plan.axes, tuple(map(settled, plan.variants)), plan.tables), list(notes)
