"""One stored run, with its dataset, ready to draw, trace or repeat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from perceptron_exp import presets
from perceptron_exp.datasets.build import table_key
from perceptron_exp.errors import Refusal, command_for
from perceptron_exp.learn.classify import Model
from perceptron_exp.learn.replay import Replay
from perceptron_exp.settings import GROUPS, SEEDS, as_override
from perceptron_exp.sweeps.batches import Batch, Trainer
from perceptron_exp.sweeps.store import Sweep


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
        batch = Batch(next(sweep.plan.locate(np.array([row["run"]]))))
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
        overrides += [f"{group}={option}"] * (option != usual[group])
    known |= {name: values["seed"] for name in SEEDS[1:] if name in known}
    for name, value in values.items():
        if name not in GROUPS and (name not in known or known[name] != value):
            overrides.append(f"{'' if name in known else '+'}{name}={as_override(value)}")
    return overrides


def repeat_command(sweep: Sweep, run: Run) -> str:
    """The command that makes this run alone. It reads the folder's copy of data that is not where it was."""
    values, kind = dict(run.values), run.values["dataset.kind"]
    if kind in ("csv", "arrays") and not Path(values["dataset.path"]).expanduser().is_file():
        stored = sweep.folder / sweep.manifest["data"][table_key(run.replay.settings.dataset)]["file"]
        values = {name: value for name, value in values.items() if name not in presets.preset("dataset", kind)}
        values |= presets.preset("dataset", "arrays") | {"dataset": "arrays", "dataset.path": str(stored)}
    return command_for(overrides_for(values))
