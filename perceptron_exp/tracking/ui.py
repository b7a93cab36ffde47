"""Serving the real MLflow UI, on this machine's loopback address alone."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import asdict
from http.client import HTTPConnection, HTTPException

from perceptron_exp.errors import Refusal
from perceptron_exp.tracking.bulk import bulk_store
from perceptron_exp.tracking.target import Target, environment
from perceptron_exp.tracking.views import Pages
from perceptron_exp.uris import scrubbed

HOST = "127.0.0.1"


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
    def __init__(self, target: Target, sweep_id: str | None, port: int | None) -> None:
        self.target, self.port = target, free_port(port)
        self.address = f"http://{HOST}:{self.port}"
        if target.database:
            if not target.database.exists():
                raise Refusal(f"There is no MLflow store at {target.shown}. Run a sweep first, or name its folder.")
            try:
                bulk_store(target)  # which mends its paths, if it has moved
            except sqlite3.Error as error:
                raise Refusal(f"The MLflow store at {target.shown} cannot be opened: {error}.") from None
        options = ["--host", HOST, "--port", str(self.port), "--workers", "1"]
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115 (it lives as long as the server)
        self.process = subprocess.Popen(
            [sys.executable, "-m", "perceptron_exp.tracking.serve", *options],
            env={"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"} | environment(),
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            text=True,
            start_new_session=True,
        )
        assert self.process.stdin
        with self.process.stdin as order:
            print(json.dumps({"target": asdict(target), "sweep_id": sweep_id}), file=order)

    def wait_for_pages(self) -> tuple[Pages | None, list[str]]:
        """Once the server answers: the sweep's pages, if the store has it, and what opening the store did to it."""
        while self.process.poll() is None:
            with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, self.port, timeout=60)) as connection:
                connection.request("GET", "/health")
                if connection.getresponse().read() == b"OK":
                    reply = next(json.loads(line) for line in self._lines() if line.startswith('{"pages"'))
                    return reply["pages"] and Pages(*reply["pages"]), reply["remarks"]
            time.sleep(0.1)
        raise self.failure()

    def _lines(self) -> list[str]:
        self._log.seek(0)
        return self._log.read().strip().splitlines()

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
        said = [line for line in self._lines() if not line.startswith("(Background on this error")]
        last = said[-1] if said else "no reason was given"
        return Refusal(f"The MLflow UI stopped: {scrubbed(last, self.target.uri)[:300]}")
