"""What the page's explorer gets: each drawn run's points, its settings, and a recording of its training."""

import json
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from perceptron_exp import presets, streams
from perceptron_exp.analysis.summary import evenly_spread
from perceptron_exp.commands import command_for
from perceptron_exp.engine.replay import History
from perceptron_exp.figures import geometry
from perceptron_exp.figures.scene import Scene, label_text
from perceptron_exp.formatting import label_of
from perceptron_exp.report import wording
from perceptron_exp.rules.view import AS_GIVEN
from perceptron_exp.sweeps.run import Run, overrides_for
from perceptron_exp.sweeps.store import Sweep

MOST_RUNS = 24
MOST_POINTS = 2000
_MOST_STEPS = 2000  # of one recording
_STEPS_ON_PAGE = 6000
_BYTES = 600_000
_MOST_EPOCHS = 200  # bars
_NO_ROOM = "the page has no room for it"
_RETURNED = {"last": "The last weights", "best": "The pocket's weights", "mean": "The averaged weights"}


class Drawn(NamedTuple):
    run: Run
    scene: Scene
    history: History


def obstacle_to(run: Run, runs_so_far: int) -> str | None:
    """Why the explorer cannot show it."""
    if runs_so_far == MOST_RUNS:
        return _NO_ROOM
    problem = run.replay.problem
    if problem.view is not AS_GIVEN or problem.dataset.inputs != 2 or problem.dataset.neurons != 1:
        return "it is not one line in a plane"
    return f"it has over {MOST_POINTS:,} samples" if problem.dataset.train > MOST_POINTS else None


def explorer_data(sweep: Sweep, drawn: list[Drawn], left_out: dict[int, str]) -> dict[str, Any] | None:
    """`left_out` says why each other drawn run is not there. Runs on the same points share them."""
    tables: list[dict[str, Any]] = []
    runs, room, left_out = [], _BYTES, dict(left_out)
    for run, scene, history in drawn:
        table = _table(scene)
        entry = _entry(sweep, run) | _recording(run, history, min(_MOST_STEPS, _STEPS_ON_PAGE // len(drawn)))
        size = len(json.dumps([entry, None if table in tables else table]))
        if size > room:
            left_out[run.row["run"]] = _NO_ROOM
            continue
        room -= size
        if table not in tables:
            tables.append(table)
        runs.append(entry | {"table": tables.index(table)})
    return {"tables": tables, "runs": runs, "leftOut": sorted(left_out.items())[:MOST_RUNS]} if runs else None


def _table(scene: Scene) -> dict[str, Any]:
    """A point is x1, x2, its class, its number, and its part: 0 for training, 1 for validation and 2 for test."""
    dataset = scene.dataset
    count = len(scene.x) if len(scene.x) <= MOST_POINTS else dataset.train
    x, classes, numbers = (
        each[:count].tolist() for each in (dataset.x[0], dataset.targets[0, 0], dataset.row_numbers()[0])
    )
    parts = np.digitize(range(count), [dataset.train, dataset.train + dataset.validation]).tolist()
    low, high, _ = geometry.view(dataset.x[0, :count])
    return {
        "points": [[*x[i], int(classes[i]), numbers[i], parts[i]] for i in range(count)],
        "hidden": len(scene.x) - count,
        "names": [scene.axis_name(j) for j in range(2)],
        "classes": [label_text(name) for name in dataset.classes],
        "view": {"low": low.tolist(), "high": high.tolist()},
    }


def _rule_in_the_page(run: Run) -> str | None:
    """The name of its rule, if the page can train just as the run did."""
    settings = run.replay.settings
    rule, is_plain = settings.rule, not settings.decay and settings.order != "random_mistake"
    has_extras = rule.parameters or rule.normalize or rule.batch or rule.keep != "last" or rule.tolerance is not None
    return rule.kind if rule.kind in ("classic", "signed") and is_plain and not has_extras else None


def _entry(sweep: Sweep, run: Run) -> dict[str, Any]:
    values, row = run.values, run.row
    order = "shuffled" if values["order"] == "random_mistake" else values["order"]
    kept = {name: values[name] for name in ("learn_theta", "max_epochs", "seed", "activation", "tie")}
    flags = [presets.IGNORE_CONF] if presets.OWN_YAML in sweep.manifest["command_needs"] else []
    label = label_of(values, sweep.plan.varying) or wording.dataset_title(values)
    return kept | {
        "title": f"Run {row['run']}: {label} ({row['outcome'].replace('_', ' ')})",
        "ending": f"{wording.outcome_of(row).capitalize()}.",
        "rule": _rule_in_the_page(run),
        "ruleName": values["rule"],
        "alpha": values["alpha"],
        "order": order,
        "orderKey": str(streams.keys(values["seed"], streams.Stream.ORDER)[0]),
        "speaksOfBias": values["bias"] is not None,
        "isExact": row["exact"],
        "isBatch": run.replay.settings.rule.batch,
        "command": command_for([*flags, *overrides_for(kept), f"order={order}"]),
    }


def _recording(run: Run, history: History, most: int) -> dict[str, Any]:
    """Every step if that fits, else the first updates; of a cycle, one round. Then the weights that it returned."""
    replay, row = run.replay, run.row
    cycle = run.cycles[0] if run.cycles else None
    epochs = min(replay.epochs, cycle.first_epoch + cycle.period - 1) if cycle else replay.epochs
    updates_only = epochs * replay.settings.seen_per_epoch(replay.problem.dataset.train) > most
    steps: list[list[float]] = []
    # Every epoch but the last has an update.
    for block in replace(replay, epochs=epochs).steps(1, most, updates_only):
        rows = np.column_stack([block[name] for name in ("epoch", "sample", "net", "error", "w1", "w2", "theta")])
        steps += map(_compact, rows[: most + 1].tolist())
        if len(steps) > most:
            break
    is_whole, keep = len(steps) <= most and epochs <= most and not cycle, replay.settings.rule.keep
    returned = None
    if not is_whole or keep != "last":
        note = f"{_RETURNED[keep]}, after epoch {row['epochs']:,}."
        note += "" if is_whole else " The steps since the last one shown are not recorded."
        returned = {"weights": [*row["weights"], *row["thresholds"]], "epoch": row["epochs"], "note": note}
    bars = evenly_spread(len(history.epochs), _MOST_EPOCHS)
    return {
        "start": replay.start[0, 0].tolist(),
        "steps": steps[:most],
        "updatesOnly": updates_only,
        "returned": returned,
        "mistakes": np.column_stack([history.epochs, history.mistakes])[bars].tolist(),
        "cycle": cycle and {"first": cycle.first_epoch, "period": cycle.period},
    }


def _compact(step: list[float]) -> list[float]:
    """The weights keep every digit, since they classify. The rest is only read."""
    shown = [float(f"{value:.10g}") for value in step[:-3]] + step[-3:]
    return [int(value) if value.is_integer() and abs(value) < 1e15 else value for value in shown]
