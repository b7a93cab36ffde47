"""What a folder has got through, and what has been lost or damaged since: all that `resume` needs to know."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from perceptron_exp.datasets.arrays import save_arrays
from perceptron_exp.errors import Refusal
from perceptron_exp.files import replacing, write_bytes, write_text
from perceptron_exp.sweeps import migrations, parts
from perceptron_exp.sweeps.store import Sweep
from perceptron_exp.sweeps.tables import sources_of

_PROGRESS = ".done.json"


@dataclass
class Progress:
    """The steps after training. Each is None until it is done."""

    files: list[str] | None = None  # the tables, figures and page that were written
    store: dict[str, Any] | None = None  # the mlflow_uri and mlflow_experiment that were logged to, and the pages
    finding: str | None = None  # the first line of the answer, for `list`

    @classmethod
    def of(cls, sweep: Sweep) -> "Progress":
        """Every step is safe to repeat, so a record that cannot be read is as good as none."""
        try:
            stored = json.loads((sweep.folder / _PROGRESS).read_bytes())
            return cls(**migrations.upgraded_progress(stored, sweep.manifest["options"]))
        except (OSError, ValueError, TypeError):
            return cls()

    def save(self, sweep: Sweep) -> None:
        write_text(sweep.folder / _PROGRESS, json.dumps(asdict(self)))

    def is_complete(self, sweep: Sweep) -> bool:
        return self.files is not None and (self.store is not None or not sweep.options.mlflow_enabled)


def unfinished(folders: list[Path]) -> Iterator[Sweep]:
    for folder in folders:
        with suppress(Refusal):  # one that cannot be opened cannot be resumed
            sweep = Sweep(folder)
            if not Progress.of(sweep).is_complete(sweep):
                yield sweep


def lost_files(sweep: Sweep, progress: Progress) -> list[str]:
    """Those that were written, and are now gone or empty."""
    if progress.files is None:
        return []
    names = {*sweep.csv_files, *progress.files}
    if sweep.options.report_enabled:
        names.add("report.html")
    if sweep.options.plots_max:
        names.add("figures/mistakes.json")
    return sorted(name for name in names if not (path := sweep.folder / name).is_file() or not path.stat().st_size)


def drop_damaged_parts(sweep: Sweep) -> list[str]:
    """Remove each part that cannot be read, so that it counts as missing. Returns a line for each."""
    stored = [(path, chunk) for chunk in sweep.chunks for path in (sweep.part(chunk), sweep.pending(chunk))]
    stored = [(path, chunk) for path, chunk in stored if path.exists()]
    with ThreadPoolExecutor(sweep.options.threads or 4) as pool:
        sound = list(pool.map(lambda pair: parts.is_sound(*pair), stored))
    damaged = [path for (path, _), is_sound in zip(stored, sound) if not is_sound]
    for path in damaged:
        path.unlink()
    return [f"{path} is damaged, so its runs are made again." for path in damaged]


def restore_copies(sweep: Sweep) -> list[str]:
    """Store again what has changed in data/ or code/, if its source still gives it. Returns a line for each."""
    lines = []
    for key in sweep.code.entries:
        if not sweep.code.is_intact(key):
            path, source = sweep.code.path(key), key.rpartition(":")[0]
            if (code := sweep.code.original(key)) is None:
                raise Refusal(f"{path} is gone or has changed, and so has {source}. Restore either one.")
            write_bytes(path, code.source)
            lines.append(f"{path} was gone or had changed, and is made again from {source}.")
    for key, settings in sources_of(sweep.plan).items():
        if key not in sweep.manifest["data"] or sweep.tables.is_intact(key):
            continue
        path, source = sweep.tables.path(key), getattr(settings, "path", "the plan")
        if (table := settings.read_if_unchanged(sweep.manifest["data"][key]["digest"])) is None:
            raise Refusal(f"{path} is gone or has changed, and so has {source}. Restore either one.")
        with replacing(path) as draft:
            save_arrays(table, draft)
        lines.append(f"{path} was gone or had changed, and is made again from {source}.")
    return lines
