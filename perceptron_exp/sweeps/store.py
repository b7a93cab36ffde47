"""One sweep's folder. Every file arrives by a rename, so a crash at any moment leaves it usable."""

import itertools
import json
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
from filelock import FileLock, Timeout

from perceptron_exp import __version__
from perceptron_exp.commands import command_for
from perceptron_exp.datasets import build
from perceptron_exp.datasets.dataset import Dataset
from perceptron_exp.errors import Refusal
from perceptron_exp.files import remove_drafts
from perceptron_exp.settings import Options
from perceptron_exp.sweeps import migrations, parts
from perceptron_exp.sweeps.plan import Plan

OUTPUTS = Path("outputs")
MOST_CSV_RUNS = 100_000  # in runs.csv


def versions() -> dict[str, str]:
    libraries = ("numpy", "numba", "scipy", "pyarrow", "hydra-core", "matplotlib", "mlflow")
    return {"perceptron_exp": __version__, "python": platform.python_version()} | {n: version(n) for n in libraries}


def data_file(table: Dataset) -> str:
    return f"data/{table.digest[:16]}.npz"


class StoredTables(dict[str, Dataset]):
    """The users' tables of a sweep, each read from data/ and checked when first asked for."""

    def __init__(self, folder: Path, entries: dict[str, Any]) -> None:
        self.folder, self.entries = folder, entries

    def path(self, key: str) -> Path:
        return self.folder / "data" / Path(self.entries[key]["file"]).name

    def is_intact(self, key: str) -> bool:
        if key not in self:
            try:
                table = build.load_arrays(self.path(key))
            except (ValueError, KeyError, OSError):
                return False
            if table.digest == self.entries[key]["digest"]:
                self[key] = table
        return key in self

    def __missing__(self, key: str) -> Dataset:
        if key not in self.entries:
            raise Refusal(f"{self.folder / 'manifest.json'} has changed: its dataset is not the stored one.")
        if not self.is_intact(key):
            raise Refusal(
                f"{self.path(key)} is gone or has changed since the sweep. Restore it, or have it made again from "
                f"the original with: {command_for(['resume', self.folder])}"
            )
        return self[key]


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process dies, however it dies."""
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0.2)
    except Timeout:
        raise Refusal(f"Another process is working on {folder}. Wait for it, or stop it.") from None
    try:
        for inner in ("", "runs", "data", "figures"):
            remove_drafts(folder / inner)
        yield
    finally:
        lock.release()


class Sweep:
    def __init__(self, folder: Path, plan: Plan | None = None) -> None:
        """`plan` saves reading it, for a caller who has just stored it."""
        self.folder = folder
        manifest = folder / "manifest.json"
        if not manifest.is_file():
            raise Refusal(f"{folder} is not a sweep folder: it has no manifest.json.")
        try:
            self.manifest = json.loads(manifest.read_bytes())
            self.format: int = self.manifest["format"]
            if self.format <= migrations.FORMAT:
                migrations.upgrade_manifest(self.manifest)
                self.tables = StoredTables(folder, self.manifest["data"])
                self.plan = plan or Plan.from_stored(self.manifest["plan"], self.tables)
                self.options = Options(**self.manifest["options"])
        except (ValueError, KeyError, TypeError) as error:
            raise Refusal(f"{manifest} is damaged ({error!r}). Restore it, or run the sweep again.") from None
        if self.format > migrations.FORMAT:
            raise Refusal(
                f"{folder} has format {self.format}, and this release reads up to {migrations.FORMAT}. "
                "Upgrade perceptron_exp."
            )

    @property
    def outputs(self) -> Path:
        """The folder that holds this sweep's default MLflow store."""
        above = (self.folder.resolve() / (self.manifest["outputs"] or ".")).resolve()
        belongs = self.manifest["outputs"] and (above.name == OUTPUTS.name or (above / "mlflow.db").exists())
        return above if belongs else OUTPUTS.resolve()

    @property
    def portable_command(self) -> str:
        """What gives this sweep to anyone. If the command as typed needs more than itself, it is run in the folder."""
        return command_for(["repeat", "."]) if self.manifest["command_needs"] else self.manifest["command"]

    @cached_property
    def chunks(self) -> list[range]:
        size, step = self.plan.size, self.manifest["chunk_size"]
        return [range(first, min(first + step, size)) for first in range(0, size, step)]

    def part(self, chunk: range) -> Path:
        return self.folder / "runs" / f"part-{chunk.start:010d}.parquet"

    def pending(self, chunk: range) -> Path:
        """Where a launcher's job leaves a chunk that is trained but not yet diagnosed."""
        return self.folder / ".pending" / self.part(chunk).name

    def is_pending(self, chunk: range) -> bool:
        return parts.is_whole(self.pending(chunk), chunk)

    def missing(self) -> list[range]:
        return [chunk for chunk in self.chunks if not parts.is_whole(self.part(chunk), chunk)]

    def require_whole(self) -> None:
        if left := sum(map(len, self.missing())):
            raise Refusal(
                f"{self.folder} is unfinished: {left:,} of {self.plan.size:,} runs are missing. "
                f"Finish it with: {command_for(['resume', self.folder])}"
            )

    def read(self, chunk: range, columns: Sequence[str] | None = None) -> pa.Table:
        """The chunk's runs, with the columns of the current format."""
        try:
            table = parts.read(self.part(chunk), columns)
        except parts.UNREADABLE as error:
            if isinstance(error, MemoryError):
                raise
            raise Refusal(
                f"{self.part(chunk)} is damaged. Have its runs made again with: {command_for(['resume', self.folder])}"
            ) from None
        return migrations.upgraded_part(table, self.format, self.plan, chunk, columns)

    def write(self, chunk: range, table: pa.Table) -> None:
        """Store the chunk's runs, with the columns of this folder's format."""
        lacking = migrations.lacking(self.format)
        parts.write(table.select([name for name in table.column_names if name not in lacking]), self.part(chunk))

    def rows(self, runs: Sequence[int]) -> list[dict[str, Any]]:
        """Whole rows, in the order asked for."""
        found: dict[int, dict[str, Any]] = {}
        for number, alike in itertools.groupby(sorted(runs), lambda run: run // self.manifest["chunk_size"]):
            chunk = self.chunks[number]
            if not parts.is_whole(self.part(chunk), chunk):
                self.require_whole()
            table = self.read(chunk)
            found |= {run: table.slice(run - chunk.start, 1).to_pylist()[0] for run in alike}
        return [found[run] for run in runs]
