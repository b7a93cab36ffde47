"""Writing straight into MLflow's tables: far quicker than its client, and without importing it.

The tables are private to MLflow, so this route is taken only if their columns are the ones known here.
"""

import hashlib
import time as clock
from pathlib import Path

from perceptron_exp.tracking.artifacts import copy_files, follow_move, local_folder
from perceptron_exp.tracking.databases import Database, Transaction, database_of
from perceptron_exp.tracking.store import (
    BESIDE_TAG,
    CHILDREN_TAG,
    FIRST_RUN_TAG,
    NAME_TAG,
    RUN_TAG,
    SWEEP_TAG,
    Experiment,
    Records,
    Series,
    StoredRun,
)
from perceptron_exp.tracking.target import Target

_RUN = (
    "run_uuid, name, source_type, source_name, entry_point_name, user_id, status, start_time, end_time, "
    "source_version, lifecycle_stage, artifact_uri, experiment_id, deleted_time"
)
_EXPERIMENT = "name, artifact_location, lifecycle_stage, creation_time, last_update_time"
_VALUE = "run_uuid, key, value"
_METRIC = "run_uuid, key, value, timestamp, step, is_nan"
_KNOWN = {
    "runs": _RUN,
    "params": _VALUE,
    "tags": _VALUE,
    "metrics": _METRIC,
    "latest_metrics": _METRIC,
    "experiments": f"experiment_id, {_EXPERIMENT}",
    "experiment_tags": "experiment_id, key, value",
}
_KEEP = "ON CONFLICT DO NOTHING"


def bulk_store(target: Target) -> "BulkStore | None":
    """None unless the store is there, and has the known columns."""
    if (database := database_of(target)) is None:
        return None
    with database.transaction() as sql:
        if any(sql.columns_of(table) - {"workspace"} != set(names.split(", ")) for table, names in _KNOWN.items()):
            return None
        if target.database:
            follow_move(sql, target.artifacts)
        return BulkStore(database, target.artifacts, "workspace" in sql.columns_of("experiments"))


def _id_of_child(parent_id: str, number: int, is_summary: bool) -> str:
    """MLflow's Compare labels a run by the first 8 characters of its id: here, 3 for the sweep and its number."""
    label = number % 99_991  # a prime, since the first runs of settings are round numbers
    return f"{parent_id[:3]}{label:05d}{parent_id[3:17]}{is_summary:d}{number:09x}"


class BulkStore:
    def __init__(self, database: Database, artifacts: Path, has_workspaces: bool) -> None:
        self.database, self.artifacts, self.has_workspaces = database, artifacts, has_workspaces
        self.writers = database.writers

    def _run(self, statement: str, *values: object) -> list[tuple]:
        with self.database.transaction() as sql:
            return sql.run(statement, *values)

    def experiments(self) -> list[Experiment]:
        where = " WHERE workspace = 'default'" if self.has_workspaces else ""
        rows = self._run("SELECT experiment_id, name, lifecycle_stage FROM experiments" + where)
        return [Experiment(str(number), name, stage == "deleted") for number, name, stage in rows]

    def create_experiment(self, name: str) -> None:
        now = int(clock.time() * 1000)
        with self.database.transaction() as sql:
            insert = f"INSERT INTO experiments ({_EXPERIMENT}) VALUES (?, ?, 'active', ?, ?) {_KEEP}"
            for (made,) in sql.run(insert + " RETURNING experiment_id", name, self.artifacts.as_uri(), now, now):
                _tag_experiment(sql, made, {BESIDE_TAG: "true"})

    def tag_experiment(self, experiment_id: str, tags: dict[str, str]) -> None:
        with self.database.transaction() as sql:
            _tag_experiment(sql, int(experiment_id), tags)

    def artifacts_of(self, experiment_id: str) -> str:
        """Where new runs keep their files. In an experiment of ours, each member of a team has their own folder."""
        [(location, is_ours)] = self._run(
            "SELECT artifact_location, experiment_id IN (SELECT experiment_id FROM experiment_tags WHERE key = ?) "
            "FROM experiments WHERE experiment_id = ?",
            *(BESIDE_TAG, int(experiment_id)),
        )
        needs_a_server = location.startswith("mlflow-artifacts:")
        return self.artifacts.as_uri() if is_ours or needs_a_server else location

    def runs_tagged(self, key: str, value: str | None, experiment_ids: list[str]) -> list[StoredRun]:
        rows = self._run(
            "SELECT runs.run_uuid, experiment_id, lifecycle_stage, status, own.key, own.value FROM tags AS sought "
            "JOIN runs ON runs.run_uuid = sought.run_uuid "
            "LEFT JOIN tags AS own ON own.run_uuid = sought.run_uuid AND own.key IN (?, ?, ?) "
            "WHERE sought.key = ? AND sought.value = coalesce(?, sought.value) ORDER BY start_time DESC",
            *(CHILDREN_TAG, RUN_TAG, FIRST_RUN_TAG, key, value),
        )
        runs: dict[str, StoredRun] = {}
        for run_id, experiment, stage, status, own_key, own_value in rows:
            run = StoredRun(run_id, str(experiment), stage == "deleted", status == "FINISHED", {})
            runs.setdefault(run_id, run).tags[own_key] = own_value
        return [run for run in runs.values() if run.experiment_id in experiment_ids]

    def add_parent(self, experiment_id: str, record: Records, time: int) -> StoredRun:
        tags = record.row(0)[2]
        run_id = hashlib.sha256(f"{tags[SWEEP_TAG]} {experiment_id}".encode()).hexdigest()[:32]
        self._add(experiment_id, [run_id], record, time, "RUNNING")
        return StoredRun(run_id, experiment_id, False, False, tags)

    def add_children(self, parent: StoredRun, records: Records, time: int) -> list[str]:
        ids = [_id_of_child(parent.id, int(number), FIRST_RUN_TAG in records.tags) for number in records.numbers]
        self._add(parent.experiment_id, ids, records, time, "FINISHED")
        return ids

    def _add(self, experiment_id: str, ids: list[str], records: Records, time: int, status: str) -> None:
        location = self.artifacts_of(experiment_id)
        with self.database.transaction() as sql:
            columns = _stage(sql, ids, records)
            sql.run(
                f"INSERT INTO runs ({_RUN}) SELECT id, {columns['tags', NAME_TAG]}, 'UNKNOWN', '', '', 'unknown', "
                "?, ?, CAST(? AS BIGINT), '', 'active', ? || id || '/artifacts', ?, NULL FROM staged",
                *(status, time, time if status == "FINISHED" else None, location + "/", int(experiment_id)),
            )
            _deal_out(sql, columns, time, are_new=True)

    def amend(self, ids: list[str], records: Records, time: int) -> None:
        with self.database.transaction() as sql:
            _deal_out(sql, _stage(sql, ids, records), time, are_new=False)

    def add_series(self, run_id: str, series: Series, time: int) -> None:
        kinds = {"key": "TEXT", "step": "BIGINT", "value": "DOUBLE PRECISION", "is_last": "BOOLEAN"}
        rows = [(key, step, value, step == points[-1][0]) for key, points in series.items() for step, value in points]
        with self.database.transaction() as sql:
            sql.fill("staged", kinds, rows)
            for table, which in (("metrics", "true"), ("latest_metrics", "is_last")):
                points = f"SELECT ?, key, value, ?, step, false FROM staged WHERE {which}"
                sql.run(f"INSERT INTO {table} ({_METRIC}) {points} {_KEEP}", run_id, time)

    def upload(self, run_id: str, folder: Path, files: list[Path]) -> None:
        [(location,)] = self._run("SELECT artifact_uri FROM runs WHERE run_uuid = ?", run_id)
        if (destination := local_folder(location)) is None:
            raise OSError(f"{location} is not a folder of this machine")
        copy_files(folder, files, destination)

    def finish(self, ids: list[str], time: int) -> None:
        self._update(ids, "status = 'FINISHED', end_time = ?", time)

    def delete(self, ids: list[str]) -> None:
        self._update(ids, "lifecycle_stage = 'deleted', deleted_time = ?", int(clock.time() * 1000))

    def _update(self, ids: list[str], change: str, value: int) -> None:
        with self.database.transaction() as sql:
            sql.fill("staged", {"id": "TEXT"}, zip(ids))
            sql.run(f"UPDATE runs SET {change} WHERE run_uuid IN (SELECT id FROM staged)", value)

    def tidy(self) -> None:
        with self.database.transaction() as sql:
            sql.update_statistics()


def _tag_experiment(sql: Transaction, experiment: int, tags: dict[str, str]) -> None:
    insert = "INSERT INTO experiment_tags (experiment_id, key, value) VALUES (?, ?, ?)"
    for key, value in tags.items():
        sql.run(
            f"{insert} ON CONFLICT (key, experiment_id) DO UPDATE SET value = excluded.value", experiment, key, value
        )


def _stage(sql: Transaction, ids: list[str], records: Records) -> dict[tuple[str, str], str]:
    """Send the runs as one wide table, for the database to deal out. Returns its column for each (table, key)."""
    parts = {"params": records.params, "tags": records.tags, "metrics": records.metrics}
    values = {(table, key): column for table, part in parts.items() for key, column in part.items()}
    columns = {place: f"c{index}" for index, place in enumerate(values)}
    kinds = {column: "DOUBLE PRECISION" if table == "metrics" else "TEXT" for (table, _), column in columns.items()}
    sql.fill("staged", {"id": "TEXT"} | kinds, zip(ids, *values.values()))
    return columns


def _deal_out(sql: Transaction, columns: dict[tuple[str, str], str], time: int, are_new: bool) -> None:
    """New runs skip the look for a value that is already there, which would cost PostgreSQL as much again."""
    keep = "" if are_new else _KEEP
    replace = "" if are_new else "ON CONFLICT (key, run_uuid) DO UPDATE SET value = excluded.value"
    for (table, key), column in columns.items():
        given = f"FROM staged WHERE {column} IS NOT NULL"
        if table == "metrics":
            for into in ("metrics", "latest_metrics"):
                sql.run(f"INSERT INTO {into} ({_METRIC}) SELECT id, ?, {column}, ?, 0, false {given} {keep}", key, time)
        else:
            conflict = replace if table == "tags" else keep
            sql.run(f"INSERT INTO {table} ({_VALUE}) SELECT id, ?, {column} {given} {conflict}", key)
