"""Logging a sweep again, after the user has changed the store or their mind."""

import json
import shlex
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import NO_FIGURES, cli, client_for, free_port, logged, paste

from perceptron_exp import load, sweep


@pytest.fixture(params=["sqlite", "server", "postgres"])
def store(request, monkeypatch):
    uri = f"sqlite:///{Path('outputs/mlflow.db').resolve()}"
    if request.param != "sqlite":
        uri = request.getfixturevalue(request.param)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", name := uuid.uuid4().hex)
    return SimpleNamespace(experiment=name, client=lambda: client_for(uri))


def as_if_interrupted(client, parent):
    """After the runs are logged, and before the files are."""
    done = load().folder / ".done.json"
    done.write_text(json.dumps(json.loads(done.read_text()) | {"store": None}))
    client.update_run(parent.info.run_id, status="RUNNING")


def test_what_is_renamed_or_deleted_stays_so(store):
    sweep(alpha=[1, 2, 3], report_enabled=False, plots_max=2)
    client = store.client()
    [parent], children = logged(client, store.experiment)
    as_if_interrupted(client, parent)
    client.rename_experiment(parent.info.experiment_id, renamed := store.experiment + " renamed")
    client.update_run(parent.info.run_id, name="mine")
    client.update_run(children[1].info.run_id, name="best")
    client.delete_run(children[0].info.run_id)
    assert "2 runs (1 more you have deleted)" in cli("resume").stdout
    [parent], children = logged(client, renamed)
    assert (parent.info.run_name, parent.info.status) == ("mine", "FINISHED")
    assert [child.info.run_name for child in children] == ["best", "alpha=3.0"]
    assert client.get_experiment_by_name(store.experiment) is None

    client.delete_experiment(parent.info.experiment_id)
    printed = cli("resume", "mlflow.enabled=true").stdout
    assert "was deleted" in printed and "runs in" not in printed
    paste(printed.partition("To log it anew:")[2].replace("NAME", f"anew{store.experiment}"))
    assert len(logged(client, f"anew{store.experiment}")[1]) == 3

    assert f"in the experiment {renamed}-2" in cli(*NO_FIGURES, f"mlflow.experiment={renamed}").stdout
    assert len(logged(client, f"{renamed}-2")[1]) == 1


def test_the_runs_replace_their_summary_and_get_later_reasons(store):
    grid = {"dataset": ["and", "xor"], "seed": range(5), "report_diagnose": 0}
    sweep(**grid, mlflow_max_runs=4, plots_max=1, report_enabled=False)
    assert "10 runs in" in cli("resume", "mlflow.max_runs=100").stdout
    client = store.client()
    [parent], children = logged(client, store.experiment)
    assert [child.data.tags["run"] for child in children] == list("0123456789")
    assert "mistakes" in children[0].data.metrics and "margin" not in children[0].data.metrics
    assert "hyperplane separates" not in children[9].data.tags.get("reason", "")

    assert "10 runs in" in cli("report", "--diagnose").stdout
    _, children = logged(client, store.experiment)
    runs = load().runs
    assert len(children) == 10 and children[9].data.tags["reason"] == runs["reason"][9]
    assert children[0].data.metrics["margin"] == runs["margin"][0]
    assert "report.html" in [file.path for file in client.list_artifacts(parent.info.run_id)]


def test_a_report_only_names_a_store_that_is_not_the_users_own():
    sweep(*NO_FIGURES, dataset="xor", report_diagnose=0, mlflow_uri="sqlite:///lab.db")
    printed = cli("report", "--diagnose").stdout
    assert "separable" not in logged(client_for("lab.db"))[1][0].data.metrics
    paste(printed.partition("Update it with:")[2])
    assert logged(client_for("lab.db"))[1][0].data.metrics["separable"] == 0


def test_the_advice_after_a_failure_names_the_same_store():
    sweep(*NO_FIGURES, mlflow_enabled=False)
    asked = [f"mlflow.uri=http://127.0.0.1:{free_port()}", "mlflow.enabled=true", "mlflow.experiment=lab"]
    advice = cli("resume", *asked, status=1).stderr.partition("Finish with:")[2]
    assert sorted(shlex.split(advice)[5:]) == sorted(asked)


def store_of_an_older_mlflow(path):
    import sqlalchemy
    from alembic import command
    from mlflow.store.db import utils
    from mlflow.store.tracking.dbmodels.initial_models import Base

    path.parent.mkdir(exist_ok=True)
    uri = f"sqlite:///{path.resolve()}"
    Base.metadata.create_all(sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool))
    command.upgrade(utils._get_alembic_config(uri), "0584bdc529eb")  # the schema of MLflow 2.22
    return uri


def schema_of(path):
    with closing(sqlite3.connect(path)) as store:
        return store.execute("SELECT * FROM alembic_version").fetchall()


def test_another_mlflows_store_is_never_upgraded():
    path = Path("lab.db")
    uri, before = store_of_an_older_mlflow(path), schema_of(path)
    assert "1 run in" in cli(*NO_FIGURES, f"mlflow.uri={uri}").stdout
    assert "mlflow db upgrade" in cli("ui", f"mlflow.uri={uri}", status=1).stderr
    with closing(sqlite3.connect(path)) as store:
        store.execute("ALTER TABLE params ADD COLUMN novelty")  # so that only the client could write to it
    assert "mlflow db upgrade" in cli(*NO_FIGURES, f"mlflow.uri={uri}", status=1).stderr
    assert schema_of(path) == before


def test_our_own_store_is_upgraded_when_it_must_be_and_says_so():
    store_of_an_older_mlflow(path := Path("outputs/mlflow.db"))
    with closing(sqlite3.connect(path)) as store:
        store.execute("ALTER TABLE params ADD COLUMN novelty")
    assert "was upgraded" in cli(*NO_FIGURES).stdout
    assert len(logged(client_for())[1]) == 1
