"""One stored run, with its dataset, ready to draw, trace or repeat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from perceptron_exp import presets
from perceptron_exp.commands import as_override, command_for
from perceptron_exp.datasets import build
from perceptron_exp.errors import Refusal
from perceptron_exp.learn import auto
from perceptron_exp.learn.classify import Model
from perceptron_exp.learn.replay import Replay
from perceptron_exp.settings import GROUPS, SEEDS
from perceptron_exp.sweeps.batches import Batch, Trainer
from perceptron_exp.sweeps.store import Sweep

_LONGEST_COMMAND = 8000  # cmd.exe takes little more


@dataclass(frozen=True)
class Run:
    row: dict[str, Any]  # as stored
    values: dict[str, Any]  # its settings
    replay: Replay

    @property
    def model(self) -> Model:
        thresholds = np.array(self.row["thresholds"])
        weights = np.array(self.row["weights"]).reshape(len(thresholds), -1)
        return Model(weights, thresholds, self.row["exact"], self.values["tie"])


def runs_of(sweep: Sweep, numbers: Sequence[int]) -> Iterator[Run]:
    for number in numbers:
        if not 0 <= number < sweep.plan.size:
            raise Refusal(f"There is no run {number}: the runs of {sweep.folder} are 0 to {sweep.plan.size - 1}.")
    trainer = Trainer()
    for row in sweep.rows(numbers):
        batch = Batch.of_run(sweep.plan, row["run"])
        values = batch.piece.values()
        yield Run(row, values, Replay(trainer.problem(batch), batch.first, batch.starts, row["exact"], row["epochs"]))


def overrides_for(values: dict[str, Any]) -> list[str]:
    """The fewest overrides that give these settings from the packaged conf/ alone."""
    known, overrides = dict(presets.defaults()), []
    usual = {group: option for entry in known["defaults"] if isinstance(entry, dict) for group, option in entry.items()}
    for group in (group for group in GROUPS if group in values):
        option = values[group]
        if option not in presets.packaged_options(group) or any(
            key not in values or (key.endswith(".kind") and values[key] != value)
            for key, value in presets.preset(group, option).items()
        ):
            option = values.get(f"{group}.kind", usual[group])
        known |= presets.preset(group, option)
        if option != usual[group]:
            overrides.append(f"{group}={option}")
    known |= {name: values["seed"] for name in SEEDS[1:] if name in known}
    if (kind := values.get("dataset.kind")) is not None:
        known["theta"] = auto.theta_for(kind)
        if kind not in build.TABLES:  # a table's order is always written, as it would depend on the rows
            known["order"] = "given"
    for name, value in values.items():
        if name not in GROUPS and (name not in known or known[name] != value):
            overrides.append(f"{'' if name in known else '+'}{name}={as_override(value)}")
    return overrides


def repeat_command(sweep: Sweep, run: Run) -> str:
    """The command that makes this run alone, here and now. It reads the folder's copy of data that has changed."""
    flags = [presets.IGNORE_CONF] if presets.is_shadowed() else []
    command, source = command_for([*flags, *overrides_for(run.values)]), run.replay.settings.dataset
    if source.kind not in build.TABLES:
        return command
    key = build.table_key(source)
    if len(command) <= _LONGEST_COMMAND and build.read_if_unchanged(source, sweep.manifest["data"][key]["digest"]):
        return command
    values = {name: value for name, value in run.values.items() if name not in presets.preset("dataset", source.kind)}
    values |= presets.preset("dataset", "arrays")
    values |= {"dataset": "arrays", "dataset.path": sweep.tables.path(key).as_posix()}
    return command_for([*flags, *overrides_for(values)])
