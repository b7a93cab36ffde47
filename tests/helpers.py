import os
import shlex
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import perceptron_exp
from perceptron_exp import presets
from perceptron_exp.schema import Settings

ROOT = Path(__file__).parent.parent
PROGRAM = [sys.executable, "-m", "perceptron_exp"]
NO_FIGURES = ("plots.max=0", "report.enabled=false")
BARE = ("mlflow.enabled=false", *NO_FIGURES)
GATE_X = [[0, 0], [0, 1], [1, 0], [1, 1]]
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals, terminals, limits or bash")


def needs(program_is_there, what):
    """CI must have it; elsewhere, the test is skipped without it."""
    return pytest.mark.skipif(not program_is_there and not os.environ.get("CI"), reason=f"no {what}")


def bare(*overrides, **settings):
    """A sweep in this process, with no MLflow and no figures."""
    return perceptron_exp.sweep(*BARE, *overrides, **settings)


def one_run(*overrides, **settings):
    [row] = bare(*overrides, **settings).runs.to_dict("records")
    return row | {name: list(row[name]) for name in ("weights", "thresholds")}


def cli(*arguments, status=0, env=None, **options):
    command = [*PROGRAM, *map(str, arguments)]
    return _checked(command, status, env or {}, **options)


def paste(command, **options):
    """Run a command that the product printed, in this system's own shell."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return _checked(command.strip(), 0, {"PATH": path}, shell=True, **options)


def _checked(command, status, env, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | env, timeout=300, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def start(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*PROGRAM, *map(str, arguments)], **pipes, **options)


def arguments_of(command):
    """The overrides of a command that the product printed."""
    words = shlex.split(command)
    assert words[:3] == ["python", "-m", "perceptron_exp"]
    return [word for word in words[3:] if word != "-m"]


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def answers(address):
    with suppress(OSError), urllib.request.urlopen(address, timeout=30) as reply:
        return reply.status == 200 and bool(reply.read())
    return False


@contextmanager
def mlflow_server(folder, *options, **env):
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    quiet = {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_MODEL_CATALOG_URI": "",
    }
    process = subprocess.Popen(
        [*command, "--backend-store-uri", "sqlite:///server.db", *options],
        cwd=folder,
        env=os.environ | quiet | env,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        wait_for(lambda: answers(f"http://127.0.0.1:{port}/health"))
        yield f"http://127.0.0.1:{port}"
    finally:
        kill_tree(process)


def kill_tree(process):
    """For a process that leads a session of its own."""
    if os.name == "nt":
        import psutil

        for member in [*psutil.Process(process.pid).children(recursive=True), process]:
            member.kill()
    else:
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def client_for(uri="outputs/mlflow.db"):
    from mlflow import MlflowClient

    return MlflowClient(uri if "://" in str(uri) else f"sqlite:///{Path(uri).resolve()}")


def logged(client, experiment="perceptron"):
    """(parents, children in run order), read through MLflow's public API."""
    runs, token = [], None
    while token or not runs:
        page = client.search_runs([client.get_experiment_by_name(experiment).experiment_id], page_token=token)
        assert page
        runs, token = runs + page, page.token
    children = [run for run in runs if "mlflow.parentRunId" in run.data.tags]
    children.sort(key=lambda run: int(run.data.tags.get("run") or run.data.tags["first_run"]))
    return [run for run in runs if "sweep_id" in run.data.tags], children


def contents(runs):
    """All that should be the same however the runs got there."""
    own = ("mlflow.parentRunId", "sweep_id", "folder")
    return [
        (
            run.info.run_name,
            run.info.status,
            run.data.params,
            run.data.metrics,
            {k: v for k, v in run.data.tags.items() if k not in own},
        )
        for run in runs
    ]


def source_of(option, **keys):
    """A packaged option of `dataset`, with some of its keys changed."""
    values = presets.preset("dataset", option) | {f"dataset.{name}": value for name, value in keys.items()}
    return Settings.of(values | {"alpha": 1, "theta": 0, "learn_theta": True, "max_epochs": 1}).dataset
