"""The sweep folder. Every file arrives by a rename, so a crash at any moment leaves it usable."""

import itertools
import json
import os
import platform
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import datetime
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from perceptron_exp import __version__
from perceptron_exp.datasets import build
from perceptron_exp.datasets.dataset import Dataset
from perceptron_exp.errors import Refusal, command_for, redact
from perceptron_exp.files import draft_of, replacing, write_text
from perceptron_exp.settings import Options
from perceptron_exp.sweeps.checks import Workload
from perceptron_exp.sweeps.plan import Plan

FORMAT = 1
OUTPUTS = Path("outputs")


def versions() -> dict[str, str]:
    libraries = ("numpy", "numba", "scipy", "pyarrow", "hydra-core", "matplotlib", "mlflow")
    return {"perceptron_exp": __version__, "python": platform.python_version()} | {n: version(n) for n in libraries}


class _StoredTables(dict[str, Dataset]):
    """The users' tables of a sweep, each read from data/ when first asked for."""

    def __init__(self, folder: Path, data: dict[str, Any]) -> None:
        self.folder, self.data = folder, data

    def __missing__(self, key: str) -> Dataset:
        if key not in self.data:
            raise Refusal(
                f"The data has changed: the dataset in {self.folder / 'manifest.json'} is not the stored one."
            )
        path = self.folder / "data" / Path(self.data[key]["file"]).name
        if not path.is_file():
            raise Refusal(f"The data has changed: {path} is gone.")
        self[key] = build.load_arrays(path)
        return self[key]


def data_file(table: Dataset) -> str:
    return f"data/{table.digest[:16]}.npz"


class Sweep:
    def __init__(self, folder: Path, plan: Plan | None = None) -> None:
        self.folder = folder
        manifest = folder / "manifest.json"
        if not manifest.is_file():
            raise Refusal(f"{folder} is not a sweep folder: it has no manifest.json.")
        try:
            self.manifest = json.loads(manifest.read_bytes())
            newer = self.manifest["format"] > FORMAT
            if not newer:
                self.plan = plan or Plan.from_stored(
                    self.manifest["plan"], _StoredTables(folder, self.manifest["data"])
                )
                self.options = Options(**self.manifest["options"])
        except (ValueError, KeyError, TypeError) as error:
            raise Refusal(f"{manifest} is damaged ({error!r}). Restore it, or run the sweep again.") from None
        if newer:
            raise Refusal(
                f"{folder} has format {self.manifest['format']}, and this release reads up to {FORMAT}. "
                "Upgrade perceptron_exp."
            )

    @classmethod
    def create(cls, plan: Plan, options: Options, command: str, workload: Workload, where: Path) -> "Sweep":
        """Fill a hidden folder, then rename it. A rename fails rather than replace a folder that holds anything."""
        now = datetime.now().astimezone()
        named = where.resolve() != OUTPUTS.resolve()
        first = where if named else OUTPUTS / now.strftime("%Y-%m-%d_%H-%M-%S")
        first.parent.mkdir(parents=True, exist_ok=True)
        OUTPUTS.mkdir(exist_ok=True)
        inside = first.resolve().is_relative_to(OUTPUTS.resolve())
        manifest = {
            "format": FORMAT,
            "id": uuid.uuid4().hex,
            "created": now.isoformat(timespec="milliseconds"),
            "command": command,
            "versions": versions(),
            "runs": plan.size,
            "chunk_size": workload.chunk_size,
            "steps_per_run": workload.steps,
            "outputs": os.path.relpath(OUTPUTS.resolve(), first.resolve()) if inside else None,
            "options": asdict(replace(options, mlflow_uri=options.mlflow_uri and redact(options.mlflow_uri))),
            "data": {k: {"file": data_file(t), "digest": t.digest, "about": t.about} for k, t in plan.tables.items()},
            "plan": plan.stored(),
        }
        draft = draft_of(first.resolve().with_name("sweep"))
        try:
            (draft / "runs").mkdir(parents=True)
            for key, table in plan.tables.items():
                with replacing(draft / manifest["data"][key]["file"]) as file:  # type: ignore[index]
                    build.save_arrays(table, file)
            write_text(draft / "manifest.json", json.dumps(manifest, indent=1))
            folder = _publish(draft, first, numbered=not named)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        if named:  # so that `find` sees it
            write_text(OUTPUTS / ".latest", os.path.relpath(folder, OUTPUTS))
        return cls(folder, plan)

    @classmethod
    def find(cls, folder: str | os.PathLike[str] | None) -> "Sweep":
        """The sweep in this folder, or the latest."""
        if folder is not None:
            return cls(Path(folder))
        pointer = OUTPUTS / ".latest"
        folders = [path.parent for path in OUTPUTS.glob("[!.]*/manifest.json")]
        if pointer.is_file():
            folders.append(OUTPUTS / pointer.read_text(encoding="utf-8"))
        folders = [path for path in folders if (path / "manifest.json").is_file()]
        if not folders:
            raise Refusal(f"There is no sweep under {OUTPUTS.resolve()}. Name its folder, or run one first.")
        latest = max(folders, key=lambda path: ((path / "manifest.json").stat().st_mtime_ns, path.name))
        return cls(Path(os.path.normpath(latest)))

    @property
    def outputs(self) -> Path:
        """The folder that holds this sweep's default MLflow store."""
        above = (self.folder.resolve() / (self.manifest["outputs"] or ".")).resolve()
        belongs = self.manifest["outputs"] and (above.name == OUTPUTS.name or (above / "mlflow.db").exists())
        return above if belongs else OUTPUTS.resolve()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its process dies, however it dies."""
        lock = FileLock(self.folder / ".lock")
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            raise Refusal(f"Another process is working on {self.folder}. Wait for it, or stop it.") from None
        try:
            for draft in list(self.folder.glob(".draft-*")) + list(self.folder.glob("[!.]*/.draft-*")):
                draft.unlink()
            yield
        finally:
            lock.release()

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
        return is_whole(self.pending(chunk), chunk)

    def missing(self) -> list[range]:
        return [chunk for chunk in self.chunks if not is_whole(self.part(chunk), chunk)]

    def require_whole(self) -> None:
        if left := sum(map(len, self.missing())):
            raise Refusal(
                f"{self.folder} is unfinished: {left:,} of {self.plan.size:,} runs are missing. "
                f"Finish it with: {command_for(['resume', str(self.folder)])}"
            )

    def read(self, chunk: range, columns: Sequence[str] | None = None) -> pa.Table:
        return read_part(self.part(chunk), columns)

    def rows(self, runs: Sequence[int]) -> list[dict[str, Any]]:
        """Whole rows, in the order asked for."""
        found: dict[int, dict[str, Any]] = {}
        for number, alike in itertools.groupby(sorted(runs), lambda run: run // self.manifest["chunk_size"]):
            chunk = self.chunks[number]
            if not is_whole(self.part(chunk), chunk):
                self.require_whole()
            table = self.read(chunk)
            found |= {run: table.slice(run - chunk.start, 1).to_pylist()[0] for run in alike}
        return [found[run] for run in runs]


def _publish(draft: Path, first: Path, numbered: bool) -> Path:
    folder, attempt = first, 1
    while True:
        try:
            return draft.rename(folder)
        except OSError:
            if not folder.exists():
                raise
        if not numbered:
            raise Refusal(f"hydra.sweep.dir: {folder} is in use, and a sweep overwrites nothing. Name a new folder.")
        attempt += 1
        folder = first.with_name(f"{first.name}_{attempt}")


def is_whole(path: Path, chunk: range) -> bool:
    try:
        return pq.read_metadata(path).num_rows == len(chunk)
    except (OSError, pa.ArrowInvalid):
        return False


def read_part(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    """Text comes as dictionaries, as it was written."""
    metadata = pq.read_metadata(path)
    texts = [column.name for column in metadata.schema if column.physical_type == "BYTE_ARRAY"]
    file = pq.ParquetFile(path, metadata=metadata, read_dictionary=texts)
    present = None if columns is None else [name for name in columns if name in file.schema_arrow.names]
    return file.read(present, use_threads=False)


def write_part(table: pa.Table, path: Path) -> None:
    # Without Arrow's own schema, pandas reads dictionaries as plain text. Numbers are not worth hashing.
    texts = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
    deltas = {field.name: "DELTA_BINARY_PACKED" for field in table.schema if pa.types.is_integer(field.type)}
    packing = {
        field.name: "snappy" for field in table.schema if field.name not in deltas
    }  # not the lists: drawn weights hardly shrink
    with replacing(path) as draft:
        pq.write_table(
            table,
            draft,
            store_schema=False,
            use_dictionary=texts,
            write_statistics=False,
            compression=packing,
            column_encoding=deltas,
            write_batch_size=8192,
        )
