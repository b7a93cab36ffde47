"""What logging needs of an MLflow store, whichever route reaches it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

SWEEP_TAG, PARENT_TAG, NAME_TAG = "sweep_id", "mlflow.parentRunId", "mlflow.runName"
CHILDREN_TAG = "children"  # on a parent: "runs", "settings" or "none"
RUN_TAG, FIRST_RUN_TAG = "run", "first_run"  # the number of a run; and that of a summary row's first run
# Marks the experiments that we made, whose artifacts lie in a folder beside the sweeps.
BESIDE_TAG = "artifacts_beside_store"

Columns = dict[str, list[Any]]  # None where a run has no such value
Series = dict[str, list[tuple[int, float]]]  # for each metric, (step, value) in the order of the steps


@dataclass(frozen=True)
class Records:
    """Several MLflow runs, column by column."""

    params: Columns
    metrics: Columns
    tags: Columns

    def __len__(self) -> int:
        return len(next(iter(self.tags.values())))

    @property
    def numbers(self) -> list[str]:
        """What tells a parent's children apart."""
        return self.tags[RUN_TAG if RUN_TAG in self.tags else FIRST_RUN_TAG]

    def row(self, index: int) -> list[dict[str, Any]]:
        """One run's params, metrics and tags."""
        parts = (self.params, self.metrics, self.tags)
        return [{key: column[index] for key, column in part.items() if column[index] is not None} for part in parts]

    def take(self, rows: Sequence[int]) -> "Records":
        if len(rows) == len(self):
            return self
        parts = (self.params, self.metrics, self.tags)
        return Records(*({key: [column[row] for row in rows] for key, column in part.items()} for part in parts))


class Experiment(NamedTuple):
    id: str
    name: str
    is_deleted: bool


class StoredRun(NamedTuple):
    id: str
    experiment_id: str
    is_deleted: bool
    is_finished: bool
    tags: dict[str, str]  # at least CHILDREN_TAG, RUN_TAG and FIRST_RUN_TAG, where it has them


class Store(Protocol):
    """`time` is in milliseconds. Writing a value that is already there changes nothing."""

    writers: int  # how many calls of `add_children` may run at once

    def experiments(self) -> list[Experiment]: ...

    def create_experiment(self, name: str) -> None:
        """It is no error if another process has just done so."""

    def tag_experiment(self, experiment_id: str, tags: dict[str, str]) -> None: ...

    def runs_tagged(self, key: str, value: str | None, experiment_ids: list[str]) -> list[StoredRun]:
        """Deleted ones too; the latest first. None is any value."""

    def add_parent(self, experiment_id: str, record: Records, time: int) -> StoredRun: ...

    def add_children(self, parent: StoredRun, records: Records, time: int) -> list[str]:
        """As finished runs. Returns their ids."""

    def amend(self, ids: list[str], records: Records, time: int) -> None:
        """Set the tags, and add the params and metrics that these runs lack."""

    def add_series(self, run_id: str, series: Series, time: int) -> None: ...

    def upload(self, run_id: str, folder: Path, files: list[Path]) -> None:
        """The files, under their paths from `folder`."""

    def finish(self, ids: list[str], time: int) -> None: ...

    def delete(self, ids: list[str]) -> None:
        """As the UI does, so that they can be restored."""

    def tidy(self) -> None:
        """Called when a sweep is logged."""
