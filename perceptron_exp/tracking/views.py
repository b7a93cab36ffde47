"""Pages of MLflow's UI that open on the results. It keeps the columns of such a view in a tag of the experiment."""

import json
from typing import Any, NamedTuple

from perceptron_exp.tracking.store import CHILDREN_TAG, FIRST_RUN_TAG, PARENT_TAG, RUN_TAG, SWEEP_TAG, Store, StoredRun

# Columns in their order, with widths in pixels. The UI leaves out one that no run has.
_OF_RUNS = {
    "tags.`outcome`": 100,
    "metrics.`epochs`": 76,
    "metrics.`w1`": 76,
    "metrics.`w2`": 76,
    "metrics.`threshold`": 86,
    "metrics.`test_accuracy`": 110,
    "metrics.`updates`": 80,
    "metrics.`accuracy`": 86,
    "metrics.`run`": 76,
    "tags.`drawn`": 76,
    "tags.`reason`": 600,
}
_OF_SETTINGS = {
    "tags.`outcome`": 100,
    "metrics.`converged`": 96,
    "metrics.`median_epochs`": 120,
    "metrics.`mean_test_accuracy`": 150,
    "metrics.`mean_accuracy`": 120,
    "tags.`reason`": 600,
}
_OF_SWEEPS = {"metrics.`runs`": 90, "tags.`finding`": 420, "tags.`folder`": 500}


class Pages(NamedTuple):
    """What follows the server's address."""

    runs: str
    sweeps: str

    def lines(self, address: str) -> list[str]:
        return [f"Its runs:   {address}/{self.runs}", f"All sweeps: {address}/{self.sweeps}"]


def _showing(columns: dict[str, int], name_width: int) -> dict[str, Any]:
    widths = {"attributes.`Run Name`": name_width, "runDateAndNestInfo": 40} | columns
    return {"selectedColumns": list(columns), "columnOrder": [*widths, "duration"], "columnWidths": widths}


def write_views(store: Store, parent: StoredRun) -> Pages:
    sweeps = {"searchFilter": f"tags.{SWEEP_TAG} LIKE '%'"} | _showing(_OF_SWEEPS, 300)
    has_runs = parent.tags[CHILDREN_TAG] == "runs"
    children = {
        "searchFilter": f"tags.{PARENT_TAG} = '{parent.id}'",
        **(_showing(_OF_RUNS, 220) if has_runs else _showing(_OF_SETTINGS, 320)),
        # Sorted by a metric, the runs stand in a flat table, and not folded away under their parent.
        "orderByKey": f"metrics.`{RUN_TAG if has_runs else FIRST_RUN_TAG}`",
        "orderByAsc": True,
    }
    key = parent.id[:12]
    views = {f"mlflow.sharedViewState.{key}": children, "mlflow.sharedViewState.sweeps": sweeps}
    store.tag_experiment(parent.experiment_id, {tag: json.dumps(view) for tag, view in views.items()})
    table = f"#/experiments/{parent.experiment_id}/runs"
    view = f"{table}?workflowType=machine_learning&viewStateShareKey="  # or the UI offers its pages for language models
    own = f"{table}/{parent.id}/artifacts" if parent.tags[CHILDREN_TAG] == "none" else view + key
    return Pages(own, view + "sweeps")
