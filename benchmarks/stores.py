"""Logging to the stores that teams use. PostgreSQL is at TEST_POSTGRES, which `.ci/postgres` prints."""

import os
import subprocess
import time
import uuid

from commands import TEN_THOUSAND, empty_store, stock_for
from timing import OURS, faster, heading, ours

SOME = 300


def _through_the_client(client, like):
    """Seconds for each run: as few calls as the public client allows, with the contents of one of our runs."""
    from mlflow.entities import Metric, Param

    experiment = client.create_experiment("client")
    metrics = [Metric(key, value, 0, 0) for key, value in like.metrics.items()]
    params, began = [Param(*pair) for pair in like.params.items()], time.perf_counter()
    for _ in range(SOME):
        run = client.create_run(experiment, tags=like.tags).info.run_id
        client.log_batch(run, metrics, params)
        client.set_terminated(run)
    return (time.perf_counter() - began) / SOME


def _postgres(address):
    import psycopg
    from mlflow import MlflowClient

    name = f"benchmark_{uuid.uuid4().hex}"
    with psycopg.connect(f"{address}/postgres", autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        ours(f"mlflow.uri={address}/{name}")  # which makes the tables
        mine = ours(f"{TEN_THOUSAND} mlflow.uri={address}/{name}", 2).seconds
        undrawn = ours(f"{TEN_THOUSAND} mlflow.uri={address}/{name} plots.max=0 report.enabled=false", 2).seconds
        with psycopg.connect(f"{address}/{name}") as store:
            assert store.execute("SELECT count(*) FROM latest_metrics WHERE key = 'w1'").fetchone() == (40_001,)
        client = MlflowClient(f"{address}/{name}")
        [one] = client.search_runs([client.get_experiment_by_name("perceptron").experiment_id], "tags.run = '7'", 1, 1)
        theirs = 10_000 * _through_the_client(client, one.data)
        faster("PostgreSQL: 10,000 runs trained and logged, against the client's logging alone", undrawn, theirs, 30)
        faster("the same, with their figures and report", mine, theirs)
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def stores():
    heading(f"Other stores on loopback (the yardsticks are extrapolated from 100 to {SOME} runs)")
    empty_store()
    if address := os.environ.get("TEST_POSTGRES"):
        _postgres(address)
    with subprocess.Popen([*OURS, "ui"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            uri = next(line for line in server.stdout if "http" in line).split()[-1].partition("/#")[0]
            mine = ours(f"seed=range({SOME}) mlflow.uri={uri} mlflow.experiment=http").seconds
            faster(f"an MLflow server: {SOME} runs, against the stock script", mine, stock_for(SOME))
        finally:
            server.terminate()
