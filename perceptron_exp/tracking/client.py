"""Any store, through MLflow's public client. Only the worker and the UI's server import this."""

import time as clock
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag, ViewType
from mlflow.exceptions import MlflowException

from perceptron_exp.tracking.retries import may_have_arrived, patiently
from perceptron_exp.tracking.store import (
    BESIDE_TAG,
    FIRST_RUN_TAG,
    NAME_TAG,
    PARENT_TAG,
    RUN_TAG,
    SWEEP_TAG,
    Experiment,
    Records,
    Series,
    StoredRun,
)
from perceptron_exp.tracking.target import Target

T = TypeVar("T")
_IDENTITY = (SWEEP_TAG, PARENT_TAG, RUN_TAG, FIRST_RUN_TAG)
_LOOKS_FOR_A_LOST_RUN = (0, 1, 2, 4, 8)  # seconds before each
_EXPERIMENTS_IN_A_SEARCH = 100


def _all_pages(search: Callable[..., Any], is_first_contact: bool = False) -> list:
    found, token = [], None
    while True:
        page = patiently(partial(search, page_token=token), is_first_contact)
        found += page
        if not (token := page.token):
            return found


def _as_stored(run: Run) -> StoredRun:
    info = run.info
    is_deleted, is_finished = info.lifecycle_stage == "deleted", info.status == "FINISHED"
    return StoredRun(info.run_id, info.experiment_id, is_deleted, is_finished, run.data.tags)


class ClientStore:
    writers = 1  # it has threads of its own

    def __init__(self, client: MlflowClient, target: Target) -> None:
        self.client, self.target = client, target
        self._seen: dict[str, Run] = {}  # as the searches found them, so that nothing is sent again
        self._made_again: list[tuple[Run, dict[str, str]]] = []  # with the tags that a twin would have

    def _each(self, work: Callable[..., T], *arguments: Any) -> list[T]:
        with ThreadPoolExecutor(4 if self.target.is_server else 1) as pool:
            return list(pool.map(work, *arguments))

    def experiments(self) -> list[Experiment]:
        found = _all_pages(partial(self.client.search_experiments, ViewType.ALL), is_first_contact=True)
        return [Experiment(each.experiment_id, each.name, each.lifecycle_stage == "deleted") for each in found]

    def create_experiment(self, name: str) -> None:
        beside = () if self.target.is_server else (self.target.artifacts.as_uri(), {BESIDE_TAG: "true"})
        try:
            patiently(lambda: self.client.create_experiment(name, *beside))
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise

    def tag_experiment(self, experiment_id: str, tags: dict[str, str]) -> None:
        for key, value in tags.items():
            patiently(partial(self.client.set_experiment_tag, experiment_id, key, value))

    def _search(self, tags: Mapping[str, str | None], experiment_ids: list[str]) -> list[Run]:
        """The values are ids and numbers, which need no quoting."""
        wanted = " AND ".join(f"tags.`{key}` LIKE '{value or '%'}'" for key, value in tags.items())
        found: list[Run] = []
        for first in range(0, len(experiment_ids), _EXPERIMENTS_IN_A_SEARCH):
            some = experiment_ids[first : first + _EXPERIMENTS_IN_A_SEARCH]
            found += _all_pages(partial(self.client.search_runs, some, wanted, ViewType.ALL))
        return sorted(found, key=lambda run: -run.info.start_time)

    def runs_tagged(self, key: str, value: str | None, experiment_ids: list[str]) -> list[StoredRun]:
        found = self._search({key: value}, experiment_ids)
        self._seen |= {run.info.run_id: run for run in found}
        return [_as_stored(run) for run in found]

    def _create(self, experiment_id: str, tags: dict[str, str], time: int) -> Run:
        """Of all requests, only this one is not safe to repeat. So if its answer is lost, its run is looked for."""
        identity = {key: tags[key] for key in _IDENTITY if key in tags}
        is_in_doubt = False

        def attempt() -> Run:
            nonlocal is_in_doubt
            for wait in _LOOKS_FOR_A_LOST_RUN if is_in_doubt else ():
                clock.sleep(wait)
                if found := self._search(identity, [experiment_id]):
                    return found[0]
            try:
                return self.client.create_run(experiment_id, time, tags, tags[NAME_TAG])
            except MlflowException as error:
                is_in_doubt = is_in_doubt or may_have_arrived(error)
                raise

        run = patiently(attempt)
        if is_in_doubt:
            self._made_again.append((run, identity))
        self._seen[run.info.run_id] = run
        return run

    def _complete(self, run_id: str, records: Records, index: int, time: int) -> None:
        params, metrics, tags = records.row(index)
        has = self._seen[run_id].data
        lacks = (
            [Metric(key, value, time, 0) for key, value in metrics.items() if key not in has.metrics],
            [Param(key, value) for key, value in params.items() if key not in has.params],
            [RunTag(key, value) for key, value in tags.items() if has.tags.get(key) != value],
        )
        if any(lacks):
            patiently(lambda: self.client.log_batch(run_id, *lacks))

    def add_parent(self, experiment_id: str, record: Records, time: int) -> StoredRun:
        run = self._create(experiment_id, record.row(0)[2], time)
        self._complete(run.info.run_id, record, 0, time)
        return _as_stored(run)

    def add_children(self, parent: StoredRun, records: Records, time: int) -> list[str]:
        def add(index: int) -> str:
            run_id = self._create(parent.experiment_id, records.row(index)[2], time).info.run_id
            self._complete(run_id, records, index, time)
            self._finish(run_id, time)
            return run_id

        return self._each(add, range(len(records)))

    def amend(self, ids: list[str], records: Records, time: int) -> None:
        self._each(lambda run_id, index: self._complete(run_id, records, index, time), ids, range(len(ids)))

    def add_series(self, run_id: str, series: Series, time: int) -> None:
        metrics = [Metric(key, value, time, step) for key, points in series.items() for step, value in points]
        patiently(lambda: self.client.log_batch(run_id, metrics))

    def upload(self, run_id: str, folder: Path, files: list[Path]) -> None:
        for file in files:
            inner = None if file.parent == folder else file.parent.relative_to(folder).as_posix()
            patiently(partial(self.client.log_artifact, run_id, str(file), inner))

    def _finish(self, run_id: str, time: int) -> None:
        patiently(lambda: self.client.set_terminated(run_id, end_time=time))

    def finish(self, ids: list[str], time: int) -> None:
        self._each(lambda run_id: self._finish(run_id, time), ids)

    def delete(self, ids: list[str]) -> None:
        self._each(lambda run_id: patiently(lambda: self.client.delete_run(run_id)), ids)

    def tidy(self) -> None:
        """A request that was given up for lost may have arrived after all, and left an empty run."""
        for run, identity in self._made_again:
            twins = {twin.info.run_id for twin in self._search(identity, [run.info.experiment_id])}
            self.delete(sorted(twins - {run.info.run_id}))
