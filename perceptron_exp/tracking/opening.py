"""Opening a store with MLflow's client, which by itself would race to make a new one, and upgrade an old one."""

import os
from collections.abc import Callable
from pathlib import Path

import sqlalchemy
from mlflow import MlflowClient
from mlflow.store.db import utils as schema

from perceptron_exp.tracking.client import ClientStore
from perceptron_exp.tracking.target import Target, TrackingError, turn_at, uri_from_its_folder

_LOCK = 0x70657263  # any number that all who use a PostgreSQL store agree on


def open_store(target: Target, say: Callable[[str], None]) -> ClientStore:
    """The store is made if need be. For an SQLite file, this process moves to its folder."""
    if target.is_server:
        return ClientStore(MlflowClient(target.uri), target)
    if database := target.database:
        with turn_at(database):
            os.chdir(database.parent)
            if not database.exists() or not database.stat().st_size:
                _create_file(database)
            return _open_database(uri_from_its_folder(database), target, say)
    return _open_database(target.uri, target, say)


def _create_file(database: Path) -> None:
    """Under another name at first, since a store that is cut short while being made never opens again."""
    draft = database.with_name(f".{database.name}.new")
    for stale in (draft, draft.with_name(draft.name + "-journal")):
        stale.unlink(missing_ok=True)
    maker = MlflowClient(uri_from_its_folder(draft))
    maker._tracking_client.store.engine.dispose()  # Windows renames no file that is open
    draft.replace(database)


def _open_database(uri: str, target: Target, say: Callable[[str], None]) -> ClientStore:
    engine = sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)
    with engine.connect() as turn:  # this fails at once, where MLflow would retry for minutes
        if engine.dialect.name == "postgresql":
            turn.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(f"SELECT pg_advisory_lock({_LOCK})")
        if schema._get_schema_version(engine) not in (None, schema._get_latest_schema_revision()):
            if not target.is_ours:
                raise TrackingError(
                    "the store is from another version of MLflow, which could not open it after an upgrade. "
                    "Serve it with that version and give that address; or back it up, and run: mlflow db upgrade URI"
                )
            schema._upgrade_db(engine)
            say(f"{target.shown} was upgraded for this version of MLflow. Older ones can no longer open it.")
        return ClientStore(MlflowClient(uri), target)
