import json
import math
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import BARE, PROGRAM, arguments_of, bare, cli, one_run, posix_only, write

import perceptron_exp
from perceptron_exp import load
from perceptron_exp.analysis import summary


def test_the_main_job():
    done = cli("-m", "alpha=0.01,0.1")
    assert [line.split()[:5] for line in done.stdout.splitlines()[3:6]] == [
        ["run", "alpha", "outcome", "epochs", "updates"],
        ["0", "0.01", "converged", "18", "17"],
        ["1", "0.1", "converged", "3", "2"],
    ]
    assert done.stderr == "" and "\x1b" not in done.stdout and "perceptron_exp ui" in done.stdout
    folder = load().folder
    for name in (
        "manifest.json",
        "summary.csv",
        "report.html",
        "figures/run-0.png",
        "figures/run-1.png",
        "../mlflow.db",
    ):
        assert (folder / name).stat().st_size
    assert pd.read_csv(folder / "runs.csv")[["w1", "w2", "threshold"]].to_numpy().tolist() == [
        [0.17, 0.17, 0.33],
        [0.2, 0.2, 0.3],
    ]
    assert [path.name for path in Path().iterdir()] == ["outputs"]


@pytest.mark.parametrize(
    "arguments",
    [["alpha=abc"], ["alpha=0.1,", "0.2"], ["reprot"], ["--nonsense"], ["verify"], ["init=unifrom", "--cfg", "job"]],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(arguments):
    assert len(cli(*arguments, status=1).stderr.splitlines()) == 1
    assert not list(Path().iterdir())


def test_hydras_own_flags():
    assert "dataset: and, arrays, boolean" in cli("--help").stdout
    assert "seed: 7\n  products" in cli("seed=7", "--cfg", "job", "--resolve").stdout
    assert "path: é (1).csv" in cli("dataset=csv", "dataset.path=é (1).csv", "--cfg", "job").stdout
    assert "dataset/and" in cli("--info", "defaults").stdout
    assert cli("-sc", "query=bash", env={"COMP_LINE": "perceptron-exp init=un"}).stdout.strip() == "init=uniform"
    assert "Both runs" in cli("alpha=0.1", "-m", "tie=0,1", *BARE).stdout


def test_columns_have_real_types_and_nulls_where_a_key_does_not_apply():
    runs = bare("hydra.sweeper.chunk_size=1", dataset=["and", "clouds"], dataset_n=[10, 20], theta=[None, 1]).runs
    assert (
        runs["dataset.n"].fillna(0).tolist() == [0, 0, 10, 10, 20, 20]
        and runs["theta"].isna().tolist() == [True, False] * 3
    )
    assert [runs[name].dtype.kind for name in ("alpha", "max_epochs", "learn_theta", "exact")] == list("fibb")
    assert one_run(init="given", init_weights=[0.3, -1])["init.weights"] == "[0.3,-1]"


@pytest.mark.parametrize("seed_first", [True, False])
def test_the_summary_pools_seeds_alone_and_counts_failures_as_infinite(seed_first):
    axes = ["dataset=and,xor", "alpha=logspace(0.003,0.1,300)"]
    axes.insert(0 if seed_first else 2, "seed=range(250)")
    results = bare(*axes, "hydra.sweeper.chunk_size=7001", init="uniform", max_epochs=40)
    runs = results.runs.assign(needed=lambda runs: (runs["epochs"] * 1.0).where(runs["outcome"] == "converged", 1e30))
    settings = runs.groupby(["dataset", "alpha"])["needed"]
    for name, share in (("q1", 0.25), ("median", 0.5), ("q3", 0.75)):
        assert results.summary[f"{name}_epochs"].tolist() == [
            e if e <= 40 else math.inf for e in settings.quantile(share)
        ]
    assert results.summary["converged"].tolist() == settings.agg(lambda needed: (needed <= 40).sum()).tolist()
    assert pd.read_csv(results.folder / "summary.csv")["median_epochs"].equals(results.summary["median_epochs"])


def test_the_summary_and_the_console_count_what_the_runs_hold():
    grid = ("dataset=random_labels", "dataset.n=5,7", "seed=range(40)", "max_epochs=30", "report.diagnose=1000")
    printed, results = cli(*grid, *BARE).stdout, load()
    for row, (_, runs) in zip(results.summary.itertuples(), results.runs.groupby("dataset.n"), strict=True):
        causes = runs["reason"][runs["outcome"] != "converged"].str.partition(":")[0].value_counts()
        assert (row.cycled, row.reason) == ((runs["outcome"] == "cycled").sum(), causes.index[0]) and len(causes) > 1
    assert printed.startswith(f"{(results.runs['outcome'] == 'converged').sum()} of 80 runs converged.")
    printed, [row] = cli("init=uniform", "seed=range(41)", *BARE).stdout, load().summary.itertuples()
    assert printed.splitlines()[4].split()[-5:-1] == [
        f"{row.median_epochs:g}",
        f"{row.q1_epochs:g}",
        "to",
        f"{row.q3_epochs:g}",
    ]


def test_show_gives_the_scaling_that_the_weights_need():
    bare(dataset="points", dataset_x=[1, 5], dataset_y=[0, 1], dataset_standardize=True)
    assert "with means 3.0; deviations 2.0." in cli("show").stdout


def test_a_long_summary_is_whole_on_disk_and_thinned_for_charts(monkeypatch):
    monkeypatch.setattr(summary, "KEPT", 500)
    results = bare("alpha=range(0.01,1,0.01)", "theta=range(0,1,0.01)")
    assert len(pd.read_csv(results.folder / "summary.csv")) == len(results.summary) == 9900
    assert 25 <= len(summary.summarize(results._sweep).rows) <= 50


def test_many_runs_print_the_summary_and_the_notes():
    printed = cli("dataset=and,xor", "alpha=0.1,1", "theta=0", "seed=range(20)", *BARE).stdout
    assert "20 of 20" in printed and "0 of 20" in printed and "> 100" in printed
    assert "every seed gives the same run" in printed and "alpha only scales the weights" in printed
    assert "Note" not in cli("alpha=0.1,1", "theta=0", "seed=0,1", "init=uniform", *BARE).stdout


def test_show_in_each_format():
    bare(experiment="negnevitsky", trace=False)
    lines = cli("show", "--run", 0, "--updates", "--epochs", "2:3").stdout.splitlines()
    assert [" ".join(line.split()) for line in lines[:3]] == [
        "epoch sample x1 x2 net output target error dw1 dw2 dtheta w1 w2 theta",
        "start 0.3 0 0.2",
        "2 3 1 0 0.1 1 0 -1 -0.1 0 0 0.2 0 0.2",
    ]
    assert lines[5] == "" and "converged in 5 epochs" in lines[6] and Path(lines[-1].split()[1]).exists()
    assert pd.read_csv(write("t.csv", cli("show", "--format", "csv").stdout), dtype=float).equals(
        load().trace(0).astype(float)
    )
    assert cli("show", "--format", "md").stdout.splitlines()[1].startswith("|---:|")
    assert cli("show", "--format", "tex").stdout.count("\\\\\n") == 22
    assert "runs of" in cli("show", "--run", 1, status=1).stderr


def test_the_printed_commands_repeat_a_run_and_a_sweep():
    write("conf/rule/mine.yaml", "keep: best\nmargin: 0.2\n")
    results = bare(
        dataset=["xor", "clouds"], rule="mine", init="rands", theta=None, seed=range(3), init_seed=9, order="shuffled"
    )
    assert bare(
        *arguments_of(json.loads((results.folder / "manifest.json").read_text("utf-8"))["command"])
    ).runs.equals(results.runs)
    repeat = cli("show", results.folder, "--run", 4, "--epochs", 1).stdout.partition("Repeat it: ")[2].splitlines()[0]
    Path("conf/rule/mine.yaml").unlink()
    assert one_run(*arguments_of(repeat))["weights"] == results.runs["weights"][4].tolist()


def test_a_long_trace_is_cut_or_refused_and_a_closed_pipe_loses_nothing():
    bare(dataset="xor", max_epochs=10**9)
    assert "--epochs" in cli("show", status=1).stderr
    assert cli("show", "--epochs", "999999999:", "--format", "csv").stdout.splitlines()[-1].startswith("1000000000,4,")
    with subprocess.Popen(
        [*PROGRAM, "dataset=xor", "max_epochs=1000000", "trace=true", *BARE], stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
    assert process.returncode == 0 and load().runs["epochs"][0] == 10**6


@posix_only
def test_a_terminal_gets_a_progress_bar_on_long_work():
    master, terminal = os.openpty()
    command = [*PROGRAM, "dataset=random_labels", "dataset.n=1000", "max_epochs=1000000000", *BARE]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        screen = b""
        while b"Training" not in screen:
            screen += os.read(master, 4096)
        process.terminate()
    assert process.returncode == 143


def test_sweep_takes_arrays_and_leaves_global_state_alone():
    import hydra
    import matplotlib
    import mlflow
    from hydra.core.global_hydra import GlobalHydra

    def state():
        hydras = GlobalHydra.instance().hydra, hydra.version.getbase()
        return (
            hydras,
            dict.copy(matplotlib.rcParams),
            mlflow.get_tracking_uri(),
            mlflow.active_run(),
            dict(os.environ),
            Path.cwd(),
        )

    x = pd.DataFrame({"a": [0.5, 1.5, 3], "b": [1, 0, 2]})
    with hydra.initialize(version_base="1.2"):
        before = state()
        first = perceptron_exp.sweep(alpha=np.array([0.01, 0.1]), dataset=(x, ["no", "no", "yes"]))
        second = perceptron_exp.sweep(alpha=[0.01, 0.1], dataset=(x.to_numpy(), [0, 0, 1]), mlflow={"enabled": False})
        assert state() == before
    assert first.folder != second.folder and first.runs["updates"].tolist() == second.runs["updates"].tolist()
    cli("verify", first.folder)
