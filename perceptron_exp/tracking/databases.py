"""The little that SQLite and PostgreSQL do differently. SQL is written for both, with `?` for a value."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any, Protocol

from perceptron_exp.tracking.retries import patiently, request_timeout
from perceptron_exp.tracking.target import Target, turn_at


class Transaction(Protocol):
    def run(self, statement: str, *values: Any) -> list[tuple]: ...

    def columns_of(self, table: str) -> set[str]:
        """None of a table that does not exist."""

    def fill(self, table: str, columns: dict[str, str], rows: Iterable[Sequence]) -> None:
        """Make a temporary table with these names and types."""

    def update_statistics(self) -> None:
        """Without them, the UI takes minutes to sort by a metric."""


class Database(Protocol):
    writers: int  # how many transactions may write at once

    def transaction(self) -> AbstractContextManager[Transaction]: ...


def database_of(target: Target) -> Database | None:
    """None for a store that only MLflow's client can reach."""
    if target.database:
        return Sqlite(target.database) if target.database.exists() else None
    return Postgres(target.uri) if re.match(r"postgresql(\+psycopg)?://", target.uri) else None


class Sqlite:
    writers = 1

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with turn_at(self.path), closing(sqlite3.connect(self.path, timeout=5, isolation_level=None)) as connection:
            connection.executescript("PRAGMA cache_size=-100000; PRAGMA temp_store=MEMORY; BEGIN IMMEDIATE")
            yield SqliteTransaction(connection)
            connection.execute("COMMIT")


class SqliteTransaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def run(self, statement: str, *values: Any) -> list[tuple]:
        return self.connection.execute(statement, values).fetchall()

    def columns_of(self, table: str) -> set[str]:
        return {name for (name,) in self.run("SELECT name FROM pragma_table_info(?)", table)}

    def fill(self, table: str, columns: dict[str, str], rows: Iterable[Sequence]) -> None:
        self.run(_temporary(table, columns))
        self.connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)

    def update_statistics(self) -> None:
        self.run("PRAGMA analysis_limit=400")  # a sample serves as well, and takes no longer as the store grows
        self.run("ANALYZE")


class Postgres:
    writers = 4

    def __init__(self, uri: str) -> None:
        self.uri = uri.replace("+psycopg", "", 1)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        import psycopg

        settings = {"connect_timeout": request_timeout()} | psycopg.conninfo.conninfo_to_dict(self.uri)
        with patiently(lambda: psycopg.connect(**settings), is_first_contact=True) as connection:  # type: ignore[arg-type]
            yield PostgresTransaction(connection)


class PostgresTransaction:
    def __init__(self, connection: Any) -> None:
        self.connection = connection

    def run(self, statement: str, *values: Any) -> list[tuple]:
        cursor = self.connection.execute(statement.replace("?", "%s"), values, prepare=False)
        return cursor.fetchall() if cursor.description else []

    def columns_of(self, table: str) -> set[str]:
        query = "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped"
        return {name for (name,) in self.run(query, table)}

    def fill(self, table: str, columns: dict[str, str], rows: Iterable[Sequence]) -> None:
        self.run(_temporary(table, columns))
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def update_statistics(self) -> None:
        """The server keeps them itself."""


def _temporary(table: str, columns: dict[str, str]) -> str:
    return f"CREATE TEMPORARY TABLE {table} ({', '.join(f'{name} {kind}' for name, kind in columns.items())})"
