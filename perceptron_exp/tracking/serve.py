"""The process behind the verb `ui`: it prints the pages of a sweep as a line of JSON, and then is MLflow's server."""

import json
import os
import sys

from mlflow.cli import cli

from perceptron_exp.tracking.opening import open_store
from perceptron_exp.tracking.store import SWEEP_TAG
from perceptron_exp.tracking.target import Target, TrackingError, uri_from_its_folder
from perceptron_exp.tracking.views import write_views


def _serve(target: Target, sweep_id: str | None, server_options: list[str]) -> None:
    """Without a sweep's id, the pages are those of the latest."""
    remarks: list[str] = []
    store = open_store(target, remarks.append)
    experiments = [each.id for each in store.experiments() if not each.is_deleted]
    parents = [run for run in store.runs_tagged(SWEEP_TAG, sweep_id, experiments) if not run.is_deleted]
    print(json.dumps({"pages": write_views(store, parents[0]) if parents else None, "remarks": remarks}), flush=True)
    # The URI goes by the environment, where `ps` cannot show its password.
    os.environ["MLFLOW_BACKEND_STORE_URI"] = uri_from_its_folder(target.database) if target.database else target.uri
    cli(["server", *server_options])


if __name__ == "__main__":
    order = json.loads(sys.stdin.readline())
    try:
        _serve(Target(**order["target"]), order["sweep_id"], sys.argv[1:])
    except TrackingError as error:
        sys.exit(str(error))
