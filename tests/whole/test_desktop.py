"""What a student does on any desktop. `.ci/wine` runs this file on Windows Python."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from helpers import BARE, NO_FIGURES, answers, cli, client_for, free_port, logged, paste, wait_for, write

from perceptron_exp import load


def test_the_main_job_then_every_verb():
    printed = paste('python -m perceptron_exp -m "alpha=0.01,0.1"').stdout
    assert "0.17, 0.17" in printed and "MLflow:  2 runs" in printed
    folder = load().folder
    max((folder / "runs").iterdir()).unlink()
    assert "Both runs converged" in cli("resume").stdout
    assert "Verified: 2 runs" in cli("verify").stdout
    shown = cli("show", "--run", 1).stdout
    assert "converged in 3 epochs" in paste(shown.partition("Repeat it: ")[2].splitlines()[0]).stdout
    with (folder / "runs.csv").open():  # as a spreadsheet would hold it
        cli("report", folder)
    parents, children = logged(client_for())
    assert len(children) == 3 and all(client_for().list_artifacts(run.info.run_id) for run in parents + children)


# Raises Ctrl-C's signal from within once a file appears, since Windows cannot send it to one process.
INTERRUPTIBLE = """
import os, signal, threading, time
from perceptron_exp.cli.main import main

def watch():
    while not os.path.exists("stop"):
        time.sleep(0.1)
    signal.raise_signal(signal.SIGINT)

threading.Thread(target=watch).start()
main()
"""


def test_the_ui_serves_the_runs_on_loopback_until_ctrl_c():
    cli(*BARE)
    assert "is not logged to MLflow" in cli("ui", status=1).stderr
    cli("resume", "mlflow.enabled=true")
    command = [sys.executable, "-c", INTERRUPTIBLE, "ui", "--port", str(free_port())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = next(line for line in process.stdout if "http" in line).split()[-1]
            address = link.partition("/#")[0]
            assert link.startswith("http://127.0.0.1:") and "/#/experiments/1/runs" in link and answers(address)
            assert logged(client_for(address))[1][0].data.metrics["epochs"] == 18
        finally:
            write("stop", "")
    assert process.returncode == 130
    wait_for(lambda: not answers(f"{address}/health"), 30)


def test_single_quotes_work_in_any_shell():
    paste(f"python -m perceptron_exp 'seed=range(3)' 'theta=${{alpha}}' {' '.join(BARE)}")
    assert load().runs["theta"].tolist() == [0.01] * 3


def test_redirected_output_keeps_every_letter():
    write("оценки.csv", "часы,итог\n1,нет\n2,да\n")
    narrow = {"PYTHONIOENCODING": "cp1252"}
    assert "(часы); target итог" in cli("dataset=csv", "dataset.path=оценки.csv", *BARE, env=narrow).stdout
    assert "нет.csv" in cli("dataset=csv", "dataset.path=нет.csv", env=narrow, status=1).stderr


def test_a_sweep_on_another_drive():
    drive = os.environ.get("SECOND_DRIVE")
    with tempfile.TemporaryDirectory(dir=drive and f"{drive}\\") as elsewhere:
        cli(*NO_FIGURES, f"hydra.sweep.dir={Path(elsewhere, 'my sweep')}")
        assert "my sweep" in cli("verify").stdout and len(logged(client_for())[1]) == 1


@pytest.mark.skipif(os.name != "nt", reason="only Windows holds an open file in place")
def test_a_table_that_is_open_and_must_change_is_named():
    cli(*BARE)
    table = load().folder / "summary.csv"
    with write(table, "stale").open():
        assert "summary.csv cannot be replaced. Close the program" in cli("report", status=1).stderr
    cli("report")
    assert pd.read_csv(table)["median_epochs"].tolist() == [18]


def test_joblib_trains_in_processes():
    cli("seed=range(4)", "hydra/launcher=joblib", *BARE)
    assert load().runs["epochs"].tolist() == [18] * 4
