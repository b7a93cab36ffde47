"""Real stores and a real server, read back through MLflow's public API."""

import json
import os
import shutil
import socket
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

import pytest
from helpers import (
    NO_FIGURES,
    bare,
    cli,
    client_for,
    contents,
    free_port,
    logged,
    one_run,
    start,
    wait_for,
    write,
)

from perceptron_exp import load, sweep, uris
from perceptron_exp.tracking import artifacts

GRID = ("dataset=and,xor", "alpha=0.01,0.1", "theta=0.5,null", "plots.max=2")


@pytest.mark.parametrize("store", ["server", "postgres"])
def test_every_store_reads_back_the_same(store, request):
    uri = request.getfixturevalue(store)
    cli(*GRID)
    cli(*GRID, env={"MLFLOW_TRACKING_URI": uri})
    found = []
    for client in (client_for(), client_for(uri)):
        [parent], children = logged(client)
        assert {child.data.tags["mlflow.parentRunId"] for child in children} == {parent.info.run_id}
        files = [sorted(file.path for file in client.list_artifacts(run.info.run_id)) for run in (parent, *children)]
        history = [
            [(point.step, point.value) for point in client.get_metric_history(run.info.run_id, "mistakes")]
            for run in children
        ]
        found.append((contents([parent, *children]), files, history))
    assert found[0] == found[1]
    first, failed = children[0], children[4]
    assert first.info.run_name == "dataset=and alpha=0.01 theta=0.5" and first.info.status == "FINISHED"
    wanted = {
        "converged": 1,
        "convergence_epochs": 18,
        "updates": 17,
        "w1": 0.17,
        "threshold": 0.33,
        "alpha": 0.01,
        "accuracy": 1,
    }
    assert wanted.items() <= first.data.metrics.items()
    assert "convergence_epochs" not in failed.data.metrics and "no hyperplane" in failed.data.tags["reason"]
    assert {"report.html", "runs", "summary.csv", "manifest.json", "figures"} <= set(files[0]) and files[1] == [
        "run-0.png"
    ]
    assert sorted(history[0]) == [(epoch, int(epoch < 18)) for epoch in range(1, 19)]
    pasted = one_run(*(f"{key}={value}" for key, value in children[3].data.params.items()))
    assert pasted["weights"] == [children[3].data.metrics[name] for name in ("w1", "w2")]
    Path("download").mkdir()
    cli("verify", client.download_artifacts(parent.info.run_id, "", "download"))


def test_what_the_children_are_follows_the_size():
    sweep(*NO_FIGURES, dataset=["and", "xor"], seed=range(5), mlflow_max_runs=9, mlflow_experiment="rows")
    _, rows = logged(client_for(), "rows")
    assert [(row.data.metrics["converged_runs"], row.data.metrics.get("median_epochs")) for row in rows] == [
        (5, 18),
        (0, None),
    ]
    assert "parent run alone" in cli("alpha=1,2", "mlflow.max_runs=1", "mlflow.experiment=none", *NO_FIGURES).stdout
    assert logged(client_for(), "none")[1] == []
    sweep(*NO_FIGURES, dataset="clouds", dataset_dim=[100, 101])
    narrow, wide = logged(client_for())[1]
    assert "w100" in narrow.data.metrics and "w1" not in wide.data.metrics and "parent" in wide.data.tags["weights"]


def test_every_measure_of_a_run_is_a_metric():
    grid = {"dataset": "clouds", "dataset_dim": 3, "dataset_test_fraction": 0.3}
    [run] = sweep(*NO_FIGURES, **grid).runs.to_dict("records")
    wanted = {
        name: run[name]
        for name in ("epochs", "updates", "errors", "accuracy", "test_accuracy", "margin", "bound", "separable")
    }
    wanted |= dict(zip(("w1", "w2", "w3", "threshold"), [*run["weights"], *run["thresholds"]]))
    assert logged(client_for())[1][0].data.metrics == wanted | {
        "run": 0,
        "converged": 1,
        "convergence_epochs": run["epochs"],
    }


def test_a_store_with_unknown_columns_goes_through_the_client():
    sweep(*NO_FIGURES, alpha=[1, 2], mlflow_experiment="bulk")
    with closing(sqlite3.connect("outputs/mlflow.db")) as store:
        store.execute("ALTER TABLE params ADD COLUMN novelty")
    sweep(*NO_FIGURES, alpha=[1, 2])
    direct, client = logged(client_for(), "bulk")[1], logged(client_for())[1]
    assert contents(direct) == contents(client)
    assert len({run.info.run_id[8:20] for run in direct}) == 1 and len({run.info.run_id[8:20] for run in client}) == 2


def fails_then_resumes(*arguments, says, mend=lambda: None, resume=()):
    began = time.monotonic()
    done = cli("alpha=1,2", *NO_FIGURES, *arguments, status=1)
    assert time.monotonic() - began < 60  # MLflow alone retries for minutes
    assert says in done.stderr and "resume" in done.stderr and len(done.stderr.splitlines()) == 2
    assert len(load().runs) == 2
    mend()
    cli("resume", *resume)
    assert "finished already" in cli("resume").stdout


@pytest.mark.parametrize("uri", ["sqlite:///a-file/under/it.db", "closed port"])
def test_an_unusable_uri_loses_nothing(uri):
    write("a-file", "")
    uri = uri.replace("closed port", f"http://127.0.0.1:{free_port()}")
    fails_then_resumes(f"mlflow.uri={uri}", says="could not log", resume=["mlflow.uri=null"])
    assert len(logged(client_for())[1]) == 2


@pytest.mark.parametrize("uri", ["file:///nowhere", "file:./mlruns", "./mlruns", "C:\\mlruns"])
def test_a_folder_as_the_store_is_refused_before_training(uri):
    assert "is a plain folder" in cli(f"mlflow.uri={uri}", status=1).stderr
    assert "MLFLOW_TRACKING_URI=" in cli(env={"MLFLOW_TRACKING_URI": uri}, status=1).stderr
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("mysql://db/runs?passwd=SECRET&charset=utf8", "mysql://db/runs?passwd=***&charset=utf8"),
        (
            "postgresql://db:5432/runs?sslmode=require&sslpassword=SECRET",
            "postgresql://db:5432/runs?sslmode=require&sslpassword=***",
        ),
        ("mssql+pyodbc:///?odbc_connect=UID%3Dme%3BPWD%3DSECRET", "mssql+pyodbc:///?odbc_connect=***"),
        ("me:SECRET@host:5000", "***"),
        ("mssql://db;pwd=SECRET", "mssql://db;pwd=***"),
        ("https://SECRET@host/mlflow", "https://***@host/mlflow"),
        ("https://SECRET:x-oauth@host#SECRET", "https://***@host#***"),
        ("postgresql://me:a b/@SECRET@db/runs", "postgresql://me:***@db/runs"),
        ("postgresql://me@db/runs", "postgresql://me@db/runs"),
        ("postgresql://db/runs?password=a@SECRET", "postgresql://***"),
        ("sqlite:////data/me@lab/mlflow.db", "sqlite:////data/me@lab/mlflow.db"),
    ],
)
def test_only_what_is_known_to_be_no_secret_is_stored(uri, shown):
    folder = bare(mlflow_uri=uri).folder
    assert json.loads((folder / "manifest.json").read_text("utf-8"))["options"]["mlflow_uri"] == shown
    assert not any(b"SECRET" in file.read_bytes() for file in folder.rglob("*") if file.is_file())
    assert "SECRET" not in uris.scrubbed(f"cannot reach {uri} or {unquote(uri)}", uri)


def test_a_secret_inside_a_dict_reaches_neither_the_command_nor_the_folders_name():
    folder = bare(
        "mlflow={uri:'postgresql://me:a SECRET@db/runs'}", "hydra.sweep.dir=${hydra.job.override_dirname}"
    ).folder
    assert "SECRET" not in f"{folder.name} {(folder / 'manifest.json').read_text('utf-8')}"


def test_a_folder_of_artifacts_on_another_host_is_not_taken_for_a_local_one():
    assert (
        artifacts.local_folder("file:///data/a%20b")
        == artifacts.local_folder("file://localhost/data/a%20b")
        == Path("/data/a b")
    )
    assert artifacts.local_folder("file://srv/data") == (Path("//srv/data") if os.name == "nt" else None)
    assert artifacts.local_folder("s3://bucket/data") is None


def test_a_server_that_never_answers_loses_nothing(monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    with socket.create_server(("127.0.0.1", 0)) as mute:
        uri = f"http://127.0.0.1:{mute.getsockname()[1]}"
        fails_then_resumes(f"mlflow.uri={uri}", says="timed out", resume=["mlflow.uri=null"])


def test_a_corrupt_or_locked_store_loses_nothing():
    store = write("outputs/mlflow.db", "not a database " * 100)
    fails_then_resumes(says="not a database", mend=store.unlink)
    holder = sqlite3.connect(store)
    holder.execute("BEGIN EXCLUSIVE")
    fails_then_resumes(says="locked", mend=holder.close)
    assert [len(runs) for runs in logged(client_for())] == [2, 4]


def test_a_password_reaches_no_file_and_no_message(server):
    def with_password(uri):
        return uri.replace("://", "://me:s3cr%40t-word@")

    write("conf/experiment/remote.yaml", f"mlflow:\n  uri: {with_password(f'http://127.0.0.1:{free_port()}')}\n")
    outputs = [
        cli("experiment=remote", "hydra/launcher=submitit_local", status=1),
        cli("resume", status=1),
        cli("resume", f"mlflow.uri={with_password(server)}", "mlflow.experiment=secret"),
        cli(f"mlflow.uri={with_password(server)}", "mlflow.experiment=secret"),
        cli("experiment=remote", "--cfg", "job"),
    ]
    assert "is not stored" in outputs[1].stderr
    parents, children = logged(client_for(server), "secret")
    texts = [done.stdout + done.stderr for done in outputs] + [repr(parents + children)]
    texts += [file.read_text("latin1") for file in Path("outputs").rglob("*") if file.is_file()]
    assert len(children) == 2 and not any("t-word" in text for text in texts)


def test_logging_through_a_server_is_resumed_without_duplicates(server):
    client, grid = (
        client_for(server),
        ("seed=range(60)", f"mlflow.uri={server}", "mlflow.experiment=killed", *NO_FIGURES),
    )
    with start(*grid) as process:
        experiment = wait_for(lambda: client.get_experiment_by_name("killed")).experiment_id
        wait_for(lambda: len(client.search_runs([experiment], max_results=6)) > 5)
        process.kill()
    cli("resume")
    parents, children = logged(client, "killed")
    assert [child.data.params["seed"] for child in children] == [str(seed) for seed in range(60)]
    assert len(parents) == 1 and {run.info.status for run in parents + children} == {"FINISHED"}


def test_moving_the_project_keeps_the_artifacts_and_writes_nothing_behind():
    old, new = Path("old place"), Path("new 100%20 é" if os.name == "nt" else "new 100%20 é?")
    old.mkdir()
    cli("plots.max=1", cwd=old)
    old.rename(new)
    cli("plots.max=1", cwd=new)
    cli("verify", cwd=new)
    assert [path.name for path in Path().iterdir()] == [new.name] and len(list(new.iterdir())) == 1
    shutil.move(new / "outputs", "outputs")
    cli("resume")
    client = client_for()
    parents, children = logged(client)
    assert len(parents) == 2 and all(client.list_artifacts(run.info.run_id) for run in parents + children)


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_eight_first_commands_at_once(store, request):
    uri = request.getfixturevalue(store) if store == "postgres" else "sqlite:///outputs/mlflow.db"
    processes = [start(f"alpha={number},0.1", f"mlflow.uri={uri}", *NO_FIGURES) for number in range(1, 9)]
    for process in processes:
        assert process.communicate()[1] == "" and process.returncode == 0
    assert len(list(Path("outputs").glob("*/manifest.json"))) == 8
    assert [len(runs) for runs in logged(client_for(uri if store == "postgres" else "outputs/mlflow.db"))] == [8, 16]
    assert [path.name for path in Path().iterdir()] == ["outputs"]  # and no mlruns


def test_summary_rows_say_what_they_are_and_filters_find_their_failures():
    sweep(
        dataset=["and", "xor"], init="uniform", seed=range(20), max_epochs=[20, 10**4], mlflow_max_runs=9, plots_max=1
    )
    client = client_for()
    [parent], rows = logged(client)
    assert rows[0].info.run_name == "summary of 20 runs: dataset=and max_epochs=20"
    assert not any("run" in row.data.tags for row in rows)
    runs = load().runs
    wanted = [set(own["outcome"]) for _, own in runs.groupby(["dataset", "max_epochs"], observed=True)]
    assert [row.data.tags["outcome"] for row in rows] == [own.pop() if len(own) == 1 else "mixed" for own in wanted]
    for failing in ("metrics.converged < 1", "tags.outcome != 'converged'"):
        found = [row.data.metrics for row in client.search_runs([parent.info.experiment_id], failing)]
        assert sum(row["runs"] - row["converged_runs"] for row in found) == (runs["outcome"] != "converged").sum() > 40
    drawn = parent.data.tags["drawn_runs"]
    assert len(client.get_metric_history(parent.info.run_id, f"run {drawn}/mistakes")) == runs["epochs"][int(drawn)]


@pytest.mark.parametrize("store", ["sqlite", "server"])
def test_drawn_runs_are_named_and_carry_their_curves(store, request):
    uri = request.getfixturevalue(store) if store == "server" else "sqlite:///outputs/mlflow.db"
    noisy = {"dataset": "clouds", "dataset_noise": 0.2, "dataset_test_fraction": 0.3, "order": "shuffled"}
    logging = {"mlflow_uri": uri, "mlflow_experiment": "curves", "plots_max": 1, "report_enabled": False}
    results = sweep(**noisy, **logging, seed=[0, 1], max_epochs=1500, curves_points=6)
    client = client_for(uri if store == "server" else "outputs/mlflow.db")
    [parent], [drawn, other] = logged(client, "curves")
    assert parent.data.tags["drawn_runs"] == "0" and drawn.data.tags["drawn"] and "drawn" not in other.data.tags
    assert Path(other.data.tags["folder"]).samefile(results.folder)
    assert drawn.data.tags["mistakes"] == "in 1,000 of the 1,500 epochs, evenly spread"
    history = client.get_metric_history(drawn.info.run_id, "curve_test_accuracy")
    own = results.curves.query("run == 0")
    assert sorted((point.step, point.value) for point in history) == list(zip(own["epochs"], own["test_accuracy"]))
    assert drawn.data.metrics["curve_test_accuracy"] == drawn.data.metrics["test_accuracy"]


def test_compare_gets_numbers_for_an_axis_and_a_label_for_each_run():
    sweep(*NO_FIGURES, alpha=[0.01, 0.1, 1])
    [parent], children = logged(client_for())
    assert parent.data.params["swept.alpha"].startswith("0.01,0.1,1") and "alpha" not in parent.data.params
    assert [child.info.run_id[3:8] for child in children] == ["00000", "00001", "00002"]


def test_the_environment_names_the_experiment_unless_a_key_does():
    cli(*NO_FIGURES, env={"MLFLOW_EXPERIMENT_NAME": "lab"})
    cli(*NO_FIGURES, "mlflow.experiment=mine", env={"MLFLOW_EXPERIMENT_NAME": "lab"})
    assert [len(logged(client_for(), name)[0]) for name in ("lab", "mine")] == [1, 1]
