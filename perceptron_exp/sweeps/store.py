"""One sweep's folder. Every file arrives by a rename, so a crash at any moment leaves it usable."""

import itertools
import json
import platform
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from filelock import FileLock, Timeout

from perceptron_exp import __version__
from perceptron_exp.commands import command_for
from perceptron_exp.errors import Refusal
from perceptron_exp.files import remove_drafts
from perceptron_exp.settings.options import Options
from perceptron_exp.sweeps import migrations, parts
from perceptron_exp.sweeps.columns import settings_table
from perceptron_exp.sweeps.copies import TRUST, StoredCode, StoredTables
from perceptron_exp.sweeps.measures import all_measures
from perceptron_exp.sweeps.plan import Plan

OUTPUTS = Path("outputs")
_MOST_CSV_RUNS = 100_000  # in runs.csv


def versions() -> dict[str, str]:
    libraries = ("numpy", "numba", "scipy", "pyarrow", "hydra-core", "matplotlib", "mlflow")
    return {"perceptron_exp": __version__, "python": platform.python_version()} | {n: version(n) for n in libraries}


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process dies, however it dies."""
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0.2)
    except Timeout:
        raise Refusal(f"Another process is working on {folder}. Wait for it, or stop it.") from None
    try:
        for inner in ("", "runs", "data", "code", "figures"):
            remove_drafts(folder / inner)
        yield
    finally:
        lock.release()


def _measures_but_curves() -> list[str]:
    return [measure.name for measure in all_measures() if measure.needs != "curves"]


class Sweep:
    def __init__(self, folder: Path, plan: Plan | None = None, trust: bool = False) -> None:
        """`plan` saves reading it, for a caller who has just stored it. Without `trust`, no code of the folder runs."""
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
                self.code = StoredCode(folder, self.manifest["code"], trust)
                self.plan = plan or Plan.from_stored(self.manifest["plan"], self.tables, self.code)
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

    @cached_property
    def title(self) -> str:
        """What tells it from other sweeps that are loaded with it."""
        return self.options.name or self.folder.resolve().name

    @property
    def portable_command(self) -> str:
        """What gives this sweep to anyone. If the command as typed needs more than itself, it is run in the folder."""
        return self.command("repeat", folder=".") if self.manifest["command_needs"] else self.manifest["command"]

    def command(self, verb: str, *arguments: str, folder: str | None = None) -> str:
        """A verb on this sweep, to paste."""
        return command_for([verb, folder or self.folder, *([TRUST] if self.manifest["code"] else []), *arguments])

    @property
    def csv_files(self) -> list[str]:
        """Those that it has once it is finished."""
        return ["runs.csv", "summary.csv"] if self.plan.size <= _MOST_CSV_RUNS else ["summary.csv"]

    @cached_property
    def chunks(self) -> list[range]:
        size, step = self.plan.size, self.manifest["chunk_size"]
        return [range(first, min(first + step, size)) for first in range(0, size, step)]

    def part(self, chunk: range) -> Path:
        return self.folder / "runs" / f"part-{chunk.start:010d}.parquet"

    def pending(self, chunk: range) -> Path:
        """Where a launcher's job leaves a chunk. Only the process that holds the lock writes to runs/."""
        return self.folder / ".pending" / self.part(chunk).name

    def is_pending(self, chunk: range) -> bool:
        """The jobs of format 1 left their chunks without a diagnosis, and those are made again."""
        return parts.is_whole(self.pending(chunk), chunk) and parts.has_column(self.pending(chunk), "reason")

    def missing(self) -> list[range]:
        return [chunk for chunk in self.chunks if not parts.is_whole(self.part(chunk), chunk)]

    def require_whole(self) -> None:
        if left := sum(map(len, self.missing())):
            raise Refusal(
                f"{self.folder} is unfinished: {left:,} of {self.plan.size:,} runs are missing. "
                f"Finish it with: {self.command('resume')}"
            )

    def read(self, chunk: range, columns: Sequence[str] | None = None) -> pa.Table:
        """The chunk's runs, with the columns of the current format."""
        try:
            table = parts.read(self.part(chunk), columns)
        except parts.UNREADABLE as error:
            if isinstance(error, MemoryError):
                raise
            raise Refusal(
                f"{self.part(chunk)} is damaged. Have its runs made again with: {self.command('resume')}"
            ) from None
        return migrations.upgraded_part(table, self.format, self.plan, chunk, columns)

    def write(self, table: pa.Table, path: Path) -> None:
        """Store a chunk's runs, with the columns of this folder's format."""
        lacking = migrations.lacking(self.format)
        parts.write(table.select([name for name in table.column_names if name not in lacking]), path)

    @property
    def columns_but_curves(self) -> list[str]:
        """The curves are most of a part, and few readers want them."""
        return ["run", *self.plan.columns, *_measures_but_curves()]

    def rows(self, runs: Sequence[int]) -> list[dict[str, Any]]:
        """Without their curves, in the order asked for."""
        by_chunk = itertools.groupby(sorted(runs), lambda run: run // self.manifest["chunk_size"])
        wanted = {self.chunks[number]: list(alike) for number, alike in by_chunk}
        with ThreadPoolExecutor(4) as pool:
            found = {row["run"]: row for rows in pool.map(self._rows_in, wanted, wanted.values()) for row in rows}
        return [found[run] for run in runs]

    def _rows_in(self, chunk: range, runs: list[int]) -> list[dict[str, Any]]:
        """The settings come from the plan, which is quicker than reading them for the whole part."""
        if not parts.is_whole(self.part(chunk), chunk):
            self.require_whole()
        settings = settings_table(self.plan, np.array(runs)).to_pylist()
        results = self.read(chunk, _measures_but_curves())
        return [own | results.slice(own["run"] - chunk.start, 1).to_pylist()[0] for own in settings]
