"""A process for whatever needs MLflow's client.

There, MLflow's slow import runs beside the training, and its global state and warnings stay out of the caller's way.
An order comes as a line of JSON, and so does each reply. The process ends when its standard input closes.
"""

import json
import os
import queue
import threading
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from perceptron_exp.tracking.retries import request_timeout
from perceptron_exp.tracking.target import Target, TrackingError


def _orders_from_stdin() -> "queue.Queue[dict[str, Any]]":
    # On Windows, loading a library such as NumPy waits for any read of descriptor 0 to end. So the orders move off it.
    lines = os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    orders: queue.Queue[dict[str, Any]] = queue.Queue()

    def listen() -> None:
        for line in lines:
            orders.put(json.loads(line))
        os._exit(1)  # the caller is gone, and `resume` may be about to log the same runs

    threading.Thread(target=listen, daemon=True).start()
    return orders


def _reply(**message: Any) -> None:
    print(json.dumps(message), flush=True)


def _serve() -> None:
    """Open the store. Then, if the bulk route cannot take over, log a sweep."""
    orders = _orders_from_stdin()
    os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "0"  # MLflow's own retries could make a run twice
    os.environ["MLFLOW_HTTP_REQUEST_TIMEOUT"] = str(request_timeout())

    from perceptron_exp.tracking.opening import open_store

    target, remarks = Target(**orders.get()), list[str]()
    store = open_store(target, remarks.append)
    _reply(remarks=remarks)
    order = orders.get()

    from perceptron_exp.analysis.summary import summarize
    from perceptron_exp.sweeps.store import Sweep
    from perceptron_exp.tracking.logbook import Logbook
    from perceptron_exp.tracking.place import find_place

    sweep = Sweep(Path(order["folder"]))
    sweep.options = replace(sweep.options, mlflow_max_runs=order["max_runs"], mlflow_tags=order["tags"])
    logbook = Logbook(store, find_place(store, target, sweep.manifest["id"]), sweep)
    logbook.log_runs(summarize(sweep))
    _reply(**asdict(logbook.log_files(order["finding"])))


if __name__ == "__main__":
    try:
        _serve()
    except Exception as error:
        _reply(error=str(error) if isinstance(error, TrackingError) else f"{type(error).__name__}: {error}")
    os._exit(0)
