"""Logging straight into an SQLite store, a hundred times quicker than the client and without importing MLflow.

The tables are private to MLflow, so this route is taken only if their columns are the ones known here.
"""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlparse
from urllib.request import url2pathname

from perceptron_exp.files import remove_drafts, replacing
from perceptron_exp.tracking.target import (
    BESIDE_TAG,
    NAME_TAG,
    NUMBER_TAG,
    SWEEP_TAG,
    artifacts_beside,
    deleted,
    turn_at,
)

if TYPE_CHECKING:
    from perceptron_exp.tracking.records import Records

_METRIC = "key value timestamp step is_nan run_uuid"
_KNOWN = {
    "runs": (
        "run_uuid name source_type source_name entry_point_name user_id status start_time end_time source_version "
        "lifecycle_stage artifact_uri experiment_id deleted_time"
    ),
    "params": "key value run_uuid",
    "tags": "key value run_uuid",
    "metrics": _METRIC,
    "latest_metrics": _METRIC,
}


@contextmanager
def writing(database: Path) -> Iterator[sqlite3.Connection]:
    """One transaction."""
    with turn_at(database), closing(sqlite3.connect(database, timeout=5, isolation_level=None)) as connection:
        connection.executescript("PRAGMA cache_size=-100000; PRAGMA temp_store=MEMORY; BEGIN IMMEDIATE")
        yield connection
        connection.execute("COMMIT")


def _columns(connection: sqlite3.Connection, table: str) -> set[str]:
    return {row[1] for row in connection.execute(f"PRAGMA table_info({table})")}


def is_known(connection: sqlite3.Connection) -> bool:
    return all(_columns(connection, table) == set(names.split()) for table, names in _KNOWN.items())


def find_experiment(connection: sqlite3.Connection, name: str) -> tuple[int, str] | None:
    """Its id and its artifact location."""
    if not (columns := _columns(connection, "experiments")):
        return None
    query = "SELECT experiment_id, artifact_location, lifecycle_stage FROM experiments WHERE name = ?"
    found = connection.execute(query + " AND workspace = 'default'" * ("workspace" in columns), [name]).fetchone()
    if found and found[2] == "deleted":
        raise deleted(name)
    return found and found[:2]


def parents_of(connection: sqlite3.Connection, sweep_id: str) -> dict[int, str]:
    """The id of the sweep's parent run, in each experiment that has one."""
    query = "SELECT experiment_id, run_uuid FROM tags JOIN runs USING (run_uuid) WHERE key = ? AND value = ?"
    return dict(connection.execute(query, [SWEEP_TAG, sweep_id]).fetchall())


def follow_move(connection: sqlite3.Connection, database: Path) -> None:
    """MLflow keeps absolute paths. Point those that we made at wherever the store now is."""
    here = artifacts_beside(database).as_uri()
    query = (
        "SELECT experiment_id, artifact_location FROM experiments JOIN experiment_tags USING (experiment_id) WHERE"
        " key = ?"
    )
    for experiment, there in connection.execute(query, [BESIDE_TAG]).fetchall():
        if there != here:
            connection.execute(
                "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?", [here, experiment]
            )
            connection.execute(
                "UPDATE runs SET artifact_uri = :here || substr(artifact_uri, length(:there) + 1) "
                "WHERE experiment_id = :id AND substr(artifact_uri, 1, length(:there)) = :there",
                {"here": here, "there": there, "id": experiment},
            )


def local_folder(location: str) -> Path | None:
    """None for a place that this machine cannot open as a folder."""
    parsed = urlparse(location)
    if len(parsed.scheme) < 2:  # a plain path, perhaps with a drive
        return Path(location)
    if parsed.scheme != "file":
        return None
    if parsed.netloc in ("", "localhost"):
        return Path(url2pathname(parsed.path))
    return Path(f"//{parsed.netloc}{unquote(parsed.path)}") if os.name == "nt" else None


class BulkRoute:
    """Run ids follow from the sweep's id and the run's number, so logging anything twice adds nothing."""

    def __init__(self, database: Path, experiment: int, location: str, sweep_id: str, started: int) -> None:
        self.database, self.experiment, self.location, self.started = database, experiment, location, started
        self.prefix = f"{sweep_id[:20]}{experiment % 16**3:03x}"
        self.parent = self.prefix + "f" * 9

    def _id(self, number: str) -> str:
        return f"{self.prefix}{int(number):09x}"

    def open_parent(self, record: "Records") -> str:
        self._insert([self.parent], record, "RUNNING")
        return self.parent

    def add(self, batches: Iterable["Records"]) -> None:
        for records in batches:
            self._insert([self._id(number) for number in records.tags[NUMBER_TAG]], records, "FINISHED")

    def _insert(self, ids: list[str], records: "Records", status: str) -> None:
        """Rows go into one wide table, and SQLite deals them out: that is quicker, and frees the GIL for figures."""
        parts = {"params": records.params, "tags": records.tags, "metrics": records.metrics}
        cells = [(table, key, column) for table, part in parts.items() for key, column in part.items()]
        name = next(index for index, cell in enumerate(cells) if cell[:2] == ("tags", NAME_TAG))
        ended = self.started if status == "FINISHED" else None
        with writing(self.database) as connection:
            connection.execute(f"CREATE TEMP TABLE new (id, {', '.join(f'c{index}' for index in range(len(cells)))})")
            connection.executemany(
                f"INSERT INTO new VALUES (?{', ?' * len(cells)})", zip(ids, *(cell[2] for cell in cells))
            )
            connection.execute("DELETE FROM new WHERE EXISTS (SELECT 1 FROM runs WHERE run_uuid = id)")
            connection.execute(
                f"INSERT INTO runs ({_KNOWN['runs'].replace(' ', ', ')}) SELECT id, c{name}, 'UNKNOWN', '', '',"
                " 'unknown', ?, ?, ?, '', 'active', ? || '/' || id || '/artifacts', ?, NULL FROM new",
                [status, self.started, ended, self.location, self.experiment],
            )
            for index, (table, key, _) in enumerate(cells):
                rest = f", {self.started}, 0, 0" if table == "metrics" else ""
                for into in (table, "latest_metrics") if rest else (table,):
                    connection.execute(
                        f"INSERT INTO {into} (run_uuid, key, value{', timestamp, step, is_nan' * bool(rest)}) "
                        f"SELECT id, ?, c{index}{rest} FROM new WHERE c{index} IS NOT NULL",
                        [key],
                    )

    def attach(self, plotted: list[tuple[str, Path, list[list[int]]]]) -> None:
        with writing(self.database) as connection:
            for number, figure, history in plotted:
                self._copy(self._id(number), figure, Path(figure.name))
                rows = [("mistakes", count, self.started, epoch, 0, self._id(number)) for epoch, count in history]
                for table, these in (("metrics", rows), ("latest_metrics", rows[-1:])):
                    connection.executemany(
                        f"INSERT OR IGNORE INTO {table} ({_METRIC.replace(' ', ', ')}) VALUES (?,?,?,?,?,?)", these
                    )

    def upload(self, folder: Path, files: list[Path]) -> None:
        for file in files:
            self._copy(self.parent, file, file.relative_to(folder))

    def close_parent(self) -> None:
        with writing(self.database) as connection:
            now = int(time.time() * 1000)
            connection.execute(
                "UPDATE runs SET status = 'FINISHED', end_time = ? WHERE run_uuid = ?", [now, self.parent]
            )
            # Without statistics the UI takes seconds to sort by a metric. Redo them when the store has grown a tenth.
            runs = connection.execute("SELECT max(rowid) FROM runs").fetchone()[0]
            query = "SELECT max(CAST(stat AS INTEGER)) FROM sqlite_stat1 WHERE tbl = 'runs'"
            if not _columns(connection, "sqlite_stat1") or runs > 1.1 * (connection.execute(query).fetchone()[0] or 0):
                connection.execute("ANALYZE")

    def _copy(self, run: str, file: Path, name: Path) -> None:
        copy = Path(local_folder(self.location) or "", run, "artifacts", name)
        copy.parent.mkdir(parents=True, exist_ok=True)
        remove_drafts(copy.parent)
        with replacing(copy) as draft:
            shutil.copyfile(file, draft)
