"""Sentences about a sweep, shared by the console, the figures and the page."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from perceptron_exp.datasets.boolean import GATE_NAMES
from perceptron_exp.datasets.gates import KINDS as GATES
from perceptron_exp.errors import counted
from perceptron_exp.formatting import label_of, number, shortened
from perceptron_exp.report import advice
from perceptron_exp.schema import DATASETS, GROUPS, SEEDS
from perceptron_exp.sweeps.axes import Variant
from perceptron_exp.sweeps.plan import Plan
from perceptron_exp.sweeps.store import Sweep
from perceptron_exp.theory import reasons

if TYPE_CHECKING:
    from perceptron_exp.analysis.summary import Overview


def dataset_title(values: dict[str, Any]) -> str:
    option, kind = values["dataset"], values["dataset.kind"]
    if option in GATES and kind in GATES:
        return option.upper()
    if option == kind == "boolean":
        function = values["dataset.function"]
        return GATE_NAMES[function] if values["dataset.inputs"] == 2 else shortened(f"Function {function}", 40)
    if option == kind == "python":
        option = values["dataset.code"].rpartition(":")[2]
    return shortened(Path(values["dataset.path"]).name if option == kind == "csv" else option.replace("_", " "), 60)


def outcome_text(outcome: str, epochs: int, updates: int) -> str:
    return {
        "converged": f"converged in {counted(epochs, 'epoch')}",
        "finished": f"finished its {counted(epochs, 'epoch')}",
        "epoch_limit": f"not converged after {counted(epochs, 'epoch')}",
        "update_limit": f"stopped after {counted(updates, 'update')}",
        "cycled": "cycles and will never converge",
        "diverged": f"diverged within {counted(epochs, 'epoch')}",
    }[outcome]


def outcome_of(row: dict[str, Any]) -> str:
    return outcome_text(row["outcome"], row["epochs"], row["updates"])


def summary_names(plan: Plan) -> list[str]:
    return plan.varying_settings or ["dataset"]


def convergence(sweep: Sweep, overview: "Overview") -> str:
    total = sweep.plan.size
    if total == 1:
        return f"{dataset_title(sweep.plan.values(0))}: {outcome_of(sweep.rows([0])[0])}."
    converged = sum(verdict.converged for verdict in overview.verdicts.values())
    finished = sum(verdict.finished for verdict in overview.verdicts.values())
    if total in (converged, finished):
        everyone = "Both" if total == 2 else f"All {total:,}"
        return f"{everyone} runs {'converged' if converged else 'finished their epochs'}."
    return _counts_text(converged, finished, f"{total:,} runs") + "."


def _counts_text(converged: int, finished: int, of_all: str) -> str:
    if not finished:
        return f"{converged:,} of {of_all} converged"
    if not converged:
        return f"{finished:,} of {of_all} finished"
    return f"{converged:,} of {of_all} converged, and {finished:,} more finished"


def verdicts(sweep: Sweep, overview: "Overview") -> list[tuple[str, list[str]]]:
    """For each dataset option: its count, and a line for each cause of failure."""
    numbers = sorted(run for verdict in overview.verdicts.values() for run in verdict.examples.values())
    reason = {row["run"]: row["reason"] for row in sweep.rows(numbers)}
    found = []
    for name, verdict in overview.verdicts.items():
        lines = []
        for cause, count in verdict.causes.most_common():
            run = verdict.examples[cause]
            who = f"run {run}" if count == 1 else f"{count:,} runs, such as run {run}"
            lines.append(f"{who}: {reason[run]}")
        found.append((f"{name}: {_counts_text(verdict.converged, verdict.finished, f'{verdict.runs:,}')}", lines))
    return found


def known_heading(sweep: Sweep) -> str:
    source = sweep.options.report_source
    return f"Beside the known answers ({source}):" if source else "Beside the known answers:"


def theory_text(row: dict[str, Any]) -> str:
    if row["margin"] is None and row["bound"] is None:
        return ""
    margin = "unknown" if row["margin"] is None else f"{row['margin']:.5g}"
    bound = "no bound applies" if row["bound"] is None else f"bound {number(row['bound'], 3)}"
    return f"margin {margin}, radius {row['radius']:.5g}; {counted(row['updates'], 'update')}, {bound}"


def theory_lines(sweep: Sweep, overview: "Overview") -> list[str]:
    """For each of a few runs; of more, for the typical and the slowest."""
    shown = range(sweep.plan.size) if sweep.plan.size <= 4 else sorted({overview.typical or 0, overview.slowest or 0})
    return [f"Theory, run {row['run']}: {text}." for row in sweep.rows(shown) if (text := theory_text(row))]


def notes(sweep: Sweep, overview: "Overview") -> list[str]:
    """What keeps a reader from a wrong conclusion."""
    plan = sweep.plan
    lines = list(sweep.manifest["notes"])
    lines += [line for axis in range(len(plan.axes)) if (line := _idle_seed(plan, axis))]
    if "alpha" in plan.varying and overview.any_exact and any(map(_may_be_scale_free, plan.variants)):
        lines.append(
            "In exact runs from a zero start with theta at 0, alpha only scales the weights: it cannot change epochs."
        )
    kept = {value for column in plan.columns.get("rule.keep", ()) for value in column.sample()}
    if "mean" in kept and any(verdict.converged for verdict in overview.verdicts.values()):
        lines.append("The outcome is the loop's. Averaged weights may make errors even when the loop has converged.")
    trains_apart = any(variant.kinds["rule"] != "multiclass" for variant in plan.variants)
    if "best" in kept and trains_apart and any(plan.tables[key].neurons > 1 for key in sweep.manifest["data"]):
        lines.append("Each neuron keeps its own pocket, so the layer as a whole may not have the fewest errors.")
    may_stop_on_errors = {"python", "relaxation"} & {variant.kinds["rule"] for variant in plan.variants}
    if may_stop_on_errors and _converged_with_errors(overview):
        lines.append("Converged means that an epoch made no update. This rule can stop so on weights that make errors.")
    elif "rule.tolerance" in plan.columns and _converged_with_errors(overview):
        lines.append(
            "Converged means that no step of an epoch passed the tolerance. The weights may still make errors."
        )
    lines += advice.on_stability(sweep, overview) + advice.on_scaling(sweep, overview)
    if left := sum(verdict.causes[reasons.NOT_DIAGNOSED] for verdict in overview.verdicts.values()):
        lines.append(
            f"{counted(left, 'failed run')} went without a reason, as solving would far outlast the training "
            f"(report.diagnose={sweep.options.report_diagnose}). The report verb with --diagnose does the rest."
        )
    return list(dict.fromkeys(lines))


def _converged_with_errors(overview: "Overview") -> bool:
    converged, runs, accuracy = (overview.rows[name].to_numpy() for name in ("converged", "runs", "mean_accuracy"))
    return bool(((converged == runs) & (accuracy < 1)).any())


def _idle_seed(plan: Plan, axis: int) -> str:
    if plan.axes[axis].name not in SEEDS or plan.axes[axis].size < 2 or axis in plan.setting_axes:
        return ""
    walking = [variant for variant in plan.variants if axis not in variant.skipped]
    idle = [variant for variant in walking if not _uses_seed(variant, axis)]
    if not idle:
        return ""
    name = plan.axes[axis].name
    if name != "init.seed" and all("init.seed" in variant.columns for variant in idle):
        return f"init.seed is set apart from {name}, and nothing else is random, so every {name} gives the same run."
    where = "Nothing here is random"
    if len(idle) < len(walking):
        groups = [axis.name for axis in plan.axes if axis.name in ("experiment", *GROUPS)]
        labels = dict.fromkeys(label_of({group: v.columns[group].values[0] for group in groups}, groups) for v in idle)
        where = f"With {'; '.join(list(labels)[:3])} nothing is random"
    return f"{where}, so every {name} gives the same run. Try init=uniform or order=shuffled."


def _uses_seed(variant: Variant, axis: int) -> bool:
    readers, values = variant.readers(axis), {name: column.sample() for name, column in variant.columns.items()}
    is_split = any(any(values[f"dataset.{name}"]) for name in ("test_fraction", "folds", "validation_fraction"))
    has_random_data = DATASETS[variant.kinds["dataset"]].is_drawn or is_split
    return (
        "init.seed" in readers
        or ("seed" in readers and set(values["order"]) != {"given"})
        or ("dataset.seed" in readers and has_random_data)
    )


def _may_be_scale_free(variant: Variant) -> bool:
    def may_be_zero(name: str) -> bool:
        return name not in variant.columns or not all(np.any(value) for value in variant.columns[name].sample())

    drawn = "init.seed" in variant.columns or DATASETS[variant.kinds["dataset"]].is_drawn
    return (
        variant.kinds["rule"] in ("classic", "signed", "multiclass", "dual")
        and variant.kinds["init"] != "least_squares"
        and not drawn
        and all(map(may_be_zero, ("theta", "init.weights", "rule.margin", "rule.normalize", "rule.tolerance")))
    )
