"""The rows of a long summary that a screen or a page has room for."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from perceptron_exp.analysis.grid import axes_among
from perceptron_exp.analysis.summary import Overview, evenly_spread
from perceptron_exp.sweeps.columns import with_plain_text
from perceptron_exp.sweeps.plan import Plan

if TYPE_CHECKING:
    import pandas as pd


class Shortlist(NamedTuple):
    rows: list[dict[str, Any]]
    remark: str  # which they are, unless they are all


def _extremes(rows: "pd.DataFrame") -> list[int]:
    """So that sorting by a measure puts the true least or greatest on top."""
    measures = ["median_epochs", "q1_epochs", "converged", "mean_updates", "mean_accuracy", "mean_test_accuracy"]
    finite = rows.filter(measures).astype(float).replace(np.inf, np.nan).dropna(axis="columns", how="all")
    return [*finite.idxmax(), *finite.idxmin()]


def shortlist(plan: Plan, overview: Overview, room: int) -> Shortlist:
    """The best for each value of the shorter axes, so that no rule is cut; the last; and then the first places."""
    table, total = overview.rows, plan.settings_count
    if total <= room:
        return Shortlist(table.to_pylist(), "")
    if "place" not in table.column_names:
        remark = f"{room} of {total:,} settings, evenly spread. summary.csv has them all."
        return Shortlist(table.take(evenly_spread(len(table), room)).to_pylist(), remark)
    rows = with_plain_text(table).to_pandas().sort_values("place", kind="stable")
    chosen = dict.fromkeys([rows.index[0], *_extremes(rows), rows.index[-1]])
    covered: list[str] = []
    for name in sorted(axes_among(rows, plan.varying_settings), key=lambda name: rows[name].nunique()):
        if len(with_these := chosen | dict.fromkeys(rows.drop_duplicates(name).index)) <= room:
            chosen, covered = with_these, [*covered, name]
    wanted = list(chosen | dict.fromkeys(rows.index[:room]))[:room]
    each = f"the best for each value of {' and '.join(covered)}, " if covered else ""
    which = f"the first places, {each}the extremes of each measure, and the last"
    remark = f"Of {total:,} settings: {which}. summary.csv has every place."
    return Shortlist(table.take(rows.index[rows.index.isin(wanted)].to_numpy()).to_pylist(), remark)
