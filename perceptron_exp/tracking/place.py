"""Where in a store a sweep is, or is to go. It is found by its own id."""

import itertools
from typing import NamedTuple

from perceptron_exp.tracking.store import SWEEP_TAG, Experiment, Store, StoredRun
from perceptron_exp.tracking.target import Target, TrackingError


class Place(NamedTuple):
    experiment: Experiment
    parent: StoredRun | None

    @property
    def is_deleted(self) -> bool:
        return self.experiment.is_deleted or (self.parent is not None and self.parent.is_deleted)


def find_place(store: Store, target: Target, sweep_id: str) -> Place:
    """The sweep's own, whatever its experiment is now called; or else the target's experiment, made if need be."""
    experiments = {each.id: each for each in store.experiments()}
    searched = [each.id for each in experiments.values() if each.name == target.experiment or not target.insists]
    if parents := store.runs_tagged(SWEEP_TAG, sweep_id, searched):
        places = [Place(experiments[parent.experiment_id], parent) for parent in parents]
        return min(places, key=lambda place: (place.is_deleted, place.experiment.name != target.experiment))
    # A deleted experiment keeps its name, and the UI cannot restore it.
    deleted = {each.name for each in experiments.values() if each.is_deleted}
    names = itertools.chain([target.experiment], (f"{target.experiment}-{number}" for number in itertools.count(2)))
    name = next(name for name in names if name not in deleted)
    if name not in {each.name for each in experiments.values()}:
        store.create_experiment(name)
    for experiment in store.experiments():
        if experiment.name == name:
            return Place(experiment, None)
    raise TrackingError(f"its experiment {name} is not open to you. Name another with mlflow.experiment")
