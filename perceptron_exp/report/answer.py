"""What a sweep says first: the answer to the question that it asks."""

from collections import Counter
from functools import lru_cache

import numpy as np
import pandas as pd

from perceptron_exp.analysis.compare import have_starts
from perceptron_exp.analysis.grid import axes_among, label, split_by
from perceptron_exp.analysis.measured import MOST_RUNS, values_of
from perceptron_exp.analysis.pairs import differences
from perceptron_exp.analysis.places import problem_names, question_of
from perceptron_exp.analysis.pool import Pool
from perceptron_exp.analysis.summary import Overview, evenly_spread
from perceptron_exp.errors import counted, listed
from perceptron_exp.formatting import epochs_text, share_range, share_with_interval
from perceptron_exp.report import wording
from perceptron_exp.sweeps.columns import with_plain_text
from perceptron_exp.sweeps.store import Sweep

_MOST_PROBLEMS = 8  # that each get a line
_MOST_RIVALS = 4  # that are named


@lru_cache(maxsize=1)  # the console asks, and then the page
def answer(sweep: Sweep, overview: Overview) -> list[str]:
    """The first line stands alone, as the sweep's finding."""
    rows, question = with_plain_text(overview.rows).to_pandas(), question_of(overview.rows)
    if question == "test_accuracy":
        lines = _on_test_rows(sweep, rows.dropna(subset="mean_test_accuracy"))
    elif question == "accuracy":
        lines = _on_training_rows(sweep, overview, rows)
    else:
        lines = [wording.convergence(sweep, overview), *_effort(sweep, overview, rows)]
    if question != "test_accuracy" and "mean_validation_accuracy" in rows:
        lines.insert(0, _on_validation_rows(sweep, rows.dropna(subset="mean_validation_accuracy")))
    if len(rows) < sweep.plan.settings_count and question != "converged":
        lines.append(f"That is of {len(rows):,} of the {sweep.plan.settings_count:,} settings, evenly spread.")
    return lines


def _between(shares: pd.Series) -> str:
    return share_range(shares.min(), shares.max())


def _baseline(rows: pd.DataFrame) -> list[str]:
    if rows["baseline"].isna().all():
        return []
    return [f"The baseline, always answering the commonest class, is {_between(rows['baseline'])}."]


def _accuracy(row: pd.Series, measure: str) -> str:
    return share_with_interval(row[f"mean_{measure}"], row[f"{measure}_low"], row[f"{measure}_high"])


def _effort(sweep: Sweep, overview: Overview, rows: pd.DataFrame) -> list[str]:
    if sweep.plan.size == 1:
        return [f"It made {counted(int(rows['median_updates'][0]), 'update')}."]
    epochs, fewest, most = (overview.by_epochs[name] for name in ("epochs", "least updates", "most updates"))

    def span(low: int, high: int, noun: str) -> str:
        return counted(high, noun) if low == high else f"{low:,} to {high:,} {noun}s"

    who = "They" if overview.by_epochs["count"].sum() == sweep.plan.size else "Those"
    line = f"{who} took {span(epochs[0], epochs[-1], 'epoch')} and {span(fewest.min(), most.max(), 'update')}"
    if len(rows) == 1 and fewest.min() < most.max():
        medians = (epochs_text(rows[f"median_{name}"][0], rows["max_epochs"][0]) for name in ("epochs", "updates"))
        line += f"; the medians of all runs are {' and '.join(medians)}"
    return [line + "."]


def _on_training_rows(sweep: Sweep, overview: Overview, rows: pd.DataFrame) -> list[str]:
    if len(rows) == 1:
        accuracy = f"Training accuracy: {_accuracy(rows.iloc[0], 'accuracy')}."
    else:
        accuracy = f"Training accuracy: {_between(rows['mean_accuracy'])}, over {len(rows):,} settings."
    lines = [f"{accuracy} {wording.convergence(sweep, overview)}"]
    best = rows[rows["mean_accuracy"] == rows["mean_accuracy"].max()]
    if len(best) == 1 < len(rows):
        lines.append(f"The highest is with {label(best.iloc[0], sweep.plan.varying_settings)}.")
    causes = sum((verdict.causes for verdict in overview.verdicts.values()), Counter[str]())
    for cause, count in causes.most_common(1):
        lines.append(f"The commonest reason, in {count:,} runs: {cause}." if count > 1 else f"The reason: {cause}.")
    return lines + _baseline(rows)


def _on_validation_rows(sweep: Sweep, rows: pd.DataFrame) -> str:
    best = rows.loc[rows["mean_validation_accuracy"].idxmax()]
    if len(rows) == 1:
        return f"Validation accuracy: {_accuracy(best, 'validation_accuracy')}."
    spread = _between(rows["mean_validation_accuracy"])
    return f"Validation accuracy: {spread}. None is higher than with {label(best, sweep.plan.varying_settings)}."


def _on_test_rows(sweep: Sweep, rows: pd.DataFrame) -> list[str]:
    varying = sweep.plan.varying_settings
    of_data = axes_among(rows, problem_names(varying))
    chosen = [name for name in axes_among(rows, [*of_data, *varying]) if name not in of_data]
    if len(rows) == 1:
        return [f"Test accuracy: {_accuracy(rows.iloc[0], 'test_accuracy')}.", *_baseline(rows), *_method(rows)]
    if not chosen:
        spread = f"Test accuracy: {_between(rows['mean_test_accuracy'])}, over {len(rows):,} datasets."
        return [spread, *_baseline(rows), *_method(rows)]
    problem = rows.groupby(of_data, dropna=False, sort=False).ngroup() if of_data else pd.Series(0, rows.index)
    winners = rows["mean_test_accuracy"].groupby(problem).idxmax()
    shown = rows[problem.isin(evenly_spread(len(winners), _MOST_PROBLEMS))]
    shown = shown.assign(is_rival=_are_rivals(sweep, shown, winners[problem[shown.index]].to_numpy()))
    lines = []
    for where, own in split_by(shown, of_data):
        own = own.sort_values("mean_test_accuracy", ascending=False, kind="stable")
        best = f"{_accuracy(own.iloc[0], 'test_accuracy')}, with {label(own.iloc[0], chosen)}."
        rivals = _rivals_text(own, chosen)
        lines += [f"  {where}: {best} {rivals}".rstrip()] if where else [f"Best test accuracy: {best}", rivals]
    if of_data:
        some = f" Of {_MOST_PROBLEMS} of them:" if len(winners) > _MOST_PROBLEMS else ""
        spread = _between(rows["mean_test_accuracy"][winners])
        lines.insert(0, f"Best test accuracy: {spread}, over {len(winners):,} datasets.{some}")
    fix = "Use" if "mean_validation_accuracy" in rows else "Set dataset.validation_fraction, and use"
    picked = f"The best was picked on the test rows, which flatters it. {fix} compare --choose."
    return [*filter(None, lines), *_baseline(rows), *_method(rows), picked]


def _method(rows: pd.DataFrame) -> list[str]:
    if rows["runs"].max() == 1:
        return ["One run gives no interval. Sweep the seed, or set dataset.folds."]
    if _all_agree(rows):
        return ["All the runs of a setting gave the same. If the seed changes nothing here, they count as one run."]
    correction = ", corrected for the rows that splits share" if rows["overlap"].any() else ""
    up_to = "up to " if rows["runs"].nunique() > 1 else ""
    return [f"Intervals are 95%, over {up_to}{rows['runs'].max():,} runs{correction}."]


def _all_agree(rows: pd.DataFrame) -> bool:
    return bool((rows["test_accuracy_low"] == rows["test_accuracy_high"]).all())


def _are_rivals(sweep: Sweep, rows: pd.DataFrame, winners: np.ndarray) -> np.ndarray:
    """For each row, 1 if its paired difference from its winner may be 0, else 0; NaN if that cannot be told."""
    if rows["runs"].max() == 1 or _all_agree(rows) or rows["runs"].sum() > MOST_RUNS:
        return np.full(len(rows), np.nan)
    pool = Pool([sweep])
    own, best = (pool.setting_of(runs.to_numpy()) for runs in (rows["first_run"], rows["first_run"][winners]))
    reference, overlap = np.arange(len(pool.settings)), np.zeros(len(pool.settings))
    reference[own], overlap[own] = best, rows["overlap"]
    values = values_of(pool, ["test_accuracy"], own)
    high = differences(values, reference, have_starts(pool), overlap)["high"].to_numpy()
    return np.where(np.isnan(high[own]), np.nan, high[own] >= 0)


def _rivals_text(ranked: pd.DataFrame, names: list[str]) -> str:
    others = ranked.iloc[1:]
    if others["is_rival"].isna().all():
        equals = others[others["mean_test_accuracy"] == ranked["mean_test_accuracy"].iloc[0]]
        named = listed((label(row, names) for _, row in equals.iterrows()), _MOST_RIVALS)
        return f"As high: {named}." if named else ""
    rivals = others[others["is_rival"] != 0]
    if rivals.empty:
        return "Paired by seed and fold, it is ahead of every other on average."
    named = "; ".join(label(row, names) for _, row in rivals[:_MOST_RIVALS].iterrows())
    more = f"; and {len(rivals) - _MOST_RIVALS:,} more" if len(rivals) > _MOST_RIVALS else ""
    rest = f" It beats the other {len(others) - len(rivals):,}." if len(rivals) < len(others) else ""
    return f"These cannot be told from it: {named}{more}.{rest}"
