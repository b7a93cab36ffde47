"""Choosing the settings that a chart shows. They are never pooled: an axis that is off the chart is held still."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from perceptron_exp.errors import listed
from perceptron_exp.formatting import label_of
from perceptron_exp.schema import NULL_IS_A_VALUE, POOLED

MOST_SERIES = 8


@dataclass(frozen=True)
class Grid:
    rows: pd.DataFrame  # one for each setting
    axes: list[str]
    followers: list[str]  # settings that the axes fix, such as theta in theta=${alpha}
    remarks: tuple[str, ...] = ()  # what is held or left out

    @classmethod
    def of(cls, rows: pd.DataFrame, varying: Sequence[str]) -> "Grid":
        differing = [name for name in varying if rows[name].nunique(dropna=False) > 1]
        axes = axes_among(rows, sorted(differing, key=lambda name: name in POOLED))
        return cls(rows, axes, [name for name in differing if name not in axes])

    def has_scale(self, name: str) -> bool:
        values = self.rows[name]
        return values.dtype.kind in "if" and name != "tie" and not (name in NULL_IS_A_VALUE and values.hasnans)

    @property
    def numeric(self) -> list[str]:
        """The axes that have a scale, the longest first."""
        return sorted(filter(self.has_scale, self.axes), key=lambda name: -self.rows[name].nunique())

    @property
    def categorical(self) -> list[str]:
        return [name for name in self.axes if not self.has_scale(name)]

    def fitting(self, x: str | None, names: Sequence[str]) -> tuple[str, ...]:
        """As many of these axes as can be told apart by colour, beside x."""
        rows = self.rows.dropna(subset=[x] if x and self.has_scale(x) else [])
        chosen: list[str] = []
        for name in names:
            sizes = [rows[each].nunique(dropna=False) for each in (*chosen, name)]
            if name != x and sizes[-1] > 1 and math.prod(sizes) <= MOST_SERIES:
                chosen.append(name)
        return tuple(chosen)

    def showing(self, shown: Sequence[str], x: str | None = None) -> "Grid":
        """Hold every other axis at its middle or first value. Settings that have no x are left out."""
        rows, remarks, held = self.rows, [], {}
        if x and self.has_scale(x) and rows[x].hasnans and x.partition(".")[0] in rows:
            group = x.partition(".")[0]
            remarks.append(f"without {listed(rows[group][rows[x].isna()].unique())}, lacking {x}")
            rows = rows.dropna(subset=[x])
        others = [name for name in axes_among(rows, [*shown, *self.axes]) if name not in shown]
        before = rows
        for name in sorted(others, key=self.has_scale):
            if len(values := rows[name].dropna().unique()):
                middle = values[(len(values) - 1) // 2 if self.has_scale(name) else 0]
                held[name] = values.max() if name == "max_epochs" else middle
                rows = rows[(rows[name] == held[name]) | (rows[name].isna() & (name not in NULL_IS_A_VALUE))]
        if held:
            remarks.insert(0, f"at {label(held, list(held))}")
        for name in shown:
            if len(lost := before[name][~before[name].isin(rows[name])].drop_duplicates()):
                labels = (label({name: value}, [name]) or f"no {name}" for value in lost)
                remarks.append(f"without {listed(labels, 3)}, not run there")
        moving = [n for n in (*self.axes, *self.followers) if n not in (*shown, *held) and rows[n].nunique() > 1]
        if moving:
            remarks.append(f"with {listed(moving, 3)} varying too")
        return replace(self, rows=rows, remarks=(*self.remarks, *remarks))


def split_by(rows: pd.DataFrame, names: Sequence[str]) -> list[tuple[str, pd.DataFrame]]:
    """In the order in which they first come, each with its label."""
    if not names:
        return [("", rows)]
    numbers = rows.groupby(list(names), dropna=False, sort=False, observed=True).ngroup()
    groups = sorted((own for _, own in rows.groupby(numbers.to_numpy())), key=lambda own: own.index[0])
    labels = [label({name: own[name].iloc[0] for name in names}, names) for own in groups]
    return [(text or f"no {names[0]}", own) for text, own in zip(labels, groups)]


def axes_among(rows: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Each setting that tells rows apart which the ones before it do not."""
    axes: list[str] = []
    groups = 1
    for name in dict.fromkeys(names):
        if groups < len(rows):
            count = rows.groupby([*axes, name], dropna=False, observed=True).ngroups
            if count > groups:
                axes, groups = [*axes, name], count
    return axes


def plain(value: Any) -> Any:
    """A cell of a data frame, as a value of Python's own."""
    return None if pd.isna(value) else value.item() if hasattr(value, "item") else value


def label(row: Any, names: Sequence[str]) -> str:
    return label_of({name: plain(row[name]) for name in names}, names)
