"""Serving the real MLflow UI, on this machine's loopback address alone."""

import os
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

from perceptron_exp.errors import Refusal
from perceptron_exp.tracking import bulk
from perceptron_exp.tracking.target import Target, environment, uri_from_its_folder
from perceptron_exp.uris import scrubbed

HOST = "127.0.0.1"
_VIEW = "workflowType=machine_learning"  # or the UI offers its pages for language models


def free_port(wanted: int | None) -> int:
    """The port asked for; or MLflow's usual one if it is free, and else any."""
    for port in (5000, 0) if wanted is None else (wanted,):
        with socket.socket() as probe, suppress(OSError, OverflowError):
            if os.name != "nt":  # there, this would let the probe share a port that is in use
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((HOST, port))
            return probe.getsockname()[1]
    raise Refusal(f"Port {wanted} cannot be used. Name another with --port, or leave it out.")


class Server:
    def __init__(self, target: Target, port: int | None) -> None:
        database, self.target, self.port = target.database, target, free_port(port)
        self.page = "experiments"
        if database:
            if not database.exists():
                raise Refusal(f"There is no MLflow store at {target.shown}. Run a sweep first.")
            try:
                with bulk.writing(database) as connection:
                    bulk.follow_move(connection, database)
            except sqlite3.Error as error:
                raise Refusal(f"The MLflow store at {target.shown} cannot be opened: {error}.") from None
            with closing(sqlite3.connect(database)) as connection:
                latest = connection.execute("SELECT experiment_id FROM runs ORDER BY rowid DESC LIMIT 1").fetchone()
            self.page += f"/{latest[0]}/runs?{_VIEW}" if latest else ""
        # The URI goes by the environment, where `ps` cannot show its password.
        settings = {"MLFLOW_BACKEND_STORE_URI": uri_from_its_folder(database) if database else target.uri}
        command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(self.port), "--workers", "1"]
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115 (it lives as long as the server)
        self.process = subprocess.Popen(
            command,
            env={"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"} | environment() | settings,
            cwd=database.parent if database else None,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
        )

    def link(self) -> str:
        """Waits until the server answers."""
        while self.process.poll() is None:
            with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, self.port, timeout=60)) as connection:
                connection.request("GET", "/health")
                if connection.getresponse().read() == b"OK":
                    return f"http://{HOST}:{self.port}/#/{self.page}"
            time.sleep(0.1)
        raise self.failure()

    def stop(self) -> None:
        """End the server, and the worker that it has started."""
        if sys.platform == "win32":
            import psutil

            with suppress(psutil.Error):
                for process in [*psutil.Process(self.process.pid).children(recursive=True), self.process]:
                    process.kill()
        else:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGTERM)

    def failure(self) -> Refusal:
        self._log.seek(0)
        last = (self._log.read().strip().splitlines() or ["no reason was given"])[-1]
        return Refusal(f"The MLflow UI stopped: {scrubbed(last, self.target.uri)[:300]}")
