"""Choosing the route to a store, and logging beside the other work."""

import json
import re
import sqlite3
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perceptron_exp.tracking import artifacts
from perceptron_exp.tracking.bulk import BulkStore, bulk_store
from perceptron_exp.tracking.databases import SqliteTransaction
from perceptron_exp.tracking.place import Place, find_place
from perceptron_exp.tracking.retries import BUSY
from perceptron_exp.tracking.store import SWEEP_TAG
from perceptron_exp.tracking.target import Target, TrackingError, environment
from perceptron_exp.tracking.wording import Logged
from perceptron_exp.uris import scrubbed

if TYPE_CHECKING:
    from perceptron_exp.analysis.summary import Overview
    from perceptron_exp.sweeps.store import Sweep
    from perceptron_exp.tracking.logbook import Logbook

_PLAIN_CAUSES = {
    "Connection refused|actively refused": "the server cannot be reached (connection refused)",
    "Name or service not known|Failed to resolve": "the server cannot be reached (its name is not known)",
    "timed out|timeout expired": "the server does not answer (timed out)",
    BUSY.pattern: "the server stays busy",
    "code 401|not authenticated|UNAUTHENTICATED": (
        "the server refused the sign-in. Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD"
    ),
    "code 403|PERMISSION_DENIED": "you may not write to that experiment. Name another with mlflow.experiment",
}


class Tracker:
    """Starts to open the store at once. A failure waits for `finish`, when the results are safe on disk."""

    def __init__(self, target: Target, sweep: "Sweep") -> None:
        self.target, self.sweep = target, sweep
        self.remarks: list[str] = []  # what opening the store did to it
        self._worker: subprocess.Popen[str] | None = None
        self._thread = ThreadPoolExecutor(1)
        self._opened = self._thread.submit(self._open)
        self._logged: Future[Logbook | None] | None = None

    def _ask_worker(self, order: dict[str, Any]) -> dict[str, Any]:
        if self._worker is None:
            command = [sys.executable, "-m", "perceptron_exp.tracking.worker"]
            pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            self._worker = subprocess.Popen(
                command, **pipes, env=environment(), text=True, errors="replace", start_new_session=True
            )
        assert self._worker.stdin and self._worker.stdout
        print(json.dumps(order), file=self._worker.stdin, flush=True)
        replies = (json.loads(line) for line in self._worker.stdout if line.startswith("{"))
        reply = next(replies, {"error": "its client crashed"})
        if "error" in reply:
            raise TrackingError(reply["error"])
        return reply

    def _place_in_bulk(self) -> tuple[BulkStore, Place] | None:
        if (store := bulk_store(self.target)) is None:
            return None
        place = find_place(store, self.target, self.sweep.manifest["id"])
        return (store, place) if artifacts.local_folder(store.artifacts_of(place.experiment.id)) else None

    def _open(self) -> tuple[BulkStore, Place] | None:
        """None if the worker must do the logging."""
        self.target.check()
        if found := self._place_in_bulk():
            return found
        self.remarks = self._ask_worker(asdict(self.target))["remarks"]  # that makes the store, if it is not there
        return self._place_in_bulk()

    def _log_in_bulk(self, overview: "Overview") -> "Logbook | None":
        from perceptron_exp.tracking.logbook import Logbook

        if (found := self._opened.result()) is None:
            return None
        logbook = Logbook(*found, self.sweep)
        logbook.log_runs(overview)
        return logbook

    def begin(self, overview: "Overview") -> None:
        """Log the runs in the background, while the figures are drawn."""
        self._logged = self._thread.submit(self._log_in_bulk, overview)

    def finish(self, finding: str) -> Logged:
        assert self._logged is not None
        options, folder = self.sweep.options, str(self.sweep.folder.resolve())
        try:
            if logbook := self._logged.result():
                return logbook.log_files(finding)
            order = {"folder": folder, "max_runs": options.mlflow_max_runs, "tags": options.mlflow_tags}
            return Logged(**self._ask_worker(order | {"finding": finding}))
        except Exception as error:  # each driver has its own, and any of them may quote the password
            cause = self._cause(error)
            raise TrackingError(f"MLflow at {self.target.shown} could not log the sweep: {cause}.") from None

    def _cause(self, error: Exception) -> str:
        text = " ".join(scrubbed(str(error), self.target.uri).split())
        plain = (cause for pattern, cause in _PLAIN_CAUSES.items() if re.search(pattern, text))
        return next(plain, text[:300].rstrip("."))

    def close(self) -> None:
        if self._worker:
            self._worker.kill()
        self._thread.shutdown(cancel_futures=True)
        if self._worker:
            with suppress(OSError), self._worker:
                self._worker.kill()


def has_lost(target: Target, sweep: "Sweep") -> bool:
    """Whether an SQLite store that the sweep was logged to has since been deleted or replaced."""
    if (database := target.database) is None:
        return False
    if not database.exists():
        return True
    with suppress(sqlite3.Error), closing(sqlite3.connect(database, timeout=5)) as connection:
        query = "SELECT 1 FROM tags WHERE key = ? AND value = ?"
        return not connection.execute(query, [SWEEP_TAG, sweep.manifest["id"]]).fetchone()
    return True  # logging will say what is wrong with it


def follow_move(outputs: Path) -> None:
    """Mend the default store's paths if its folder has moved. A verb that needs no store goes on regardless."""
    if (database := outputs.resolve() / "mlflow.db").exists():
        with (
            suppress(sqlite3.Error, OSError),
            closing(sqlite3.connect(database, timeout=0.2)) as connection,
            connection,
        ):
            artifacts.follow_move(SqliteTransaction(connection), database.with_name("mlartifacts"))
