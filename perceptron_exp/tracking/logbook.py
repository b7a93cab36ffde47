"""Bringing a store up to date with a sweep. It looks first at what is there, so every step is safe to repeat.

What the user has renamed keeps its name, and what they have deleted stays deleted.
"""

import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from perceptron_exp.analysis.summary import Overview
from perceptron_exp.sweeps.store import Sweep
from perceptron_exp.tracking import drawn, records
from perceptron_exp.tracking.place import Place
from perceptron_exp.tracking.store import (
    CHILDREN_TAG,
    FIRST_RUN_TAG,
    NAME_TAG,
    PARENT_TAG,
    RUN_TAG,
    Records,
    Store,
    StoredRun,
)
from perceptron_exp.tracking.views import write_views
from perceptron_exp.tracking.wording import Logged

_BY_DETAIL = ("none", "settings", "runs")


class Logbook:
    """Call `log_runs`, and once the figures are drawn, `log_files`."""

    def __init__(self, store: Store, place: Place, sweep: Sweep) -> None:
        self.store, self.place, self.sweep, self.started = store, place, sweep, records.started(sweep)
        earlier = place.parent.tags.get(CHILDREN_TAG, "none") if place.parent else "none"
        self.kind = max(records.children_are(sweep), earlier, key=_BY_DETAIL.index)
        self.ids: dict[str, str] = {}  # of the children that the store holds, by their numbers
        self.deleted = 0

    def log_runs(self, overview: Overview) -> None:
        if self.place.is_deleted:
            return
        record = records.parent(self.sweep, overview, self.kind)
        if self.place.parent is None:
            self.parent, children = self.store.add_parent(self.place.experiment.id, record, self.started), {}
        else:
            children = self._children_of(self.place.parent)
            self.parent = self.place.parent._replace(tags=record.row(0)[2])
            self.store.amend([self.parent.id], _unnamed(record), self.started)
        self.deleted = sum(child.is_deleted for child in children.values())
        with ThreadPoolExecutor(self.store.writers) as pool:
            begun: deque[Future[None]] = deque()
            for batch in records.children(self.sweep, overview, self.kind, self.parent.id):
                begun.append(pool.submit(self._log_children, batch, children))
                if len(begun) > self.store.writers:  # or the batches that wait would fill the memory
                    begun.popleft().result()
            for batch_is_logged in begun:
                batch_is_logged.result()
        self.store.upload(self.parent.id, self.sweep.folder, records.files(self.sweep, "runs/", "data/", "code/"))

    def _children_of(self, parent: StoredRun) -> dict[str, StoredRun]:
        """Those of the kind that is being logged, by their numbers. Summary rows make way for the runs themselves."""
        found = self.store.runs_tagged(PARENT_TAG, parent.id, [parent.experiment_id])
        found = [child for child in found if _number_of(child)]  # the user may have added runs of their own
        if self.kind == "runs" and parent.tags.get(CHILDREN_TAG) == "settings":
            rows = [child for child in found if not child.is_deleted]
            marks = Records({}, {}, {FIRST_RUN_TAG: [_number_of(row) for row in rows]})
            self.store.amend([row.id for row in rows], marks, self.started)
            self.store.delete([row.id for row in rows])
            return {}
        own = [child for child in found if self.kind == "settings" or FIRST_RUN_TAG not in child.tags]
        own.sort(key=lambda child: child.is_finished)  # an empty twin must not hide the real one
        return {_number_of(child): child for child in own}

    def _log_children(self, batch: Records, children: dict[str, StoredRun]) -> None:
        stored = [children.get(number) for number in batch.numbers]
        if new := [row for row, child in enumerate(stored) if child is None]:
            added = batch.take(new)
            self.ids.update(zip(added.numbers, self.store.add_children(self.parent, added, self.started)))
        if kept := {row: child for row, child in enumerate(stored) if child and not child.is_deleted}:
            amended, ids = batch.take(list(kept)), [child.id for child in kept.values()]
            self.store.amend(ids, _unnamed(amended), self.started)
            self.store.finish([child.id for child in kept.values() if not child.is_finished], self.started)
            self.ids.update(zip(amended.numbers, ids))

    def log_files(self, finding: str) -> Logged:
        if self.place.is_deleted:
            return Logged(self.place.experiment.name)
        runs = list(drawn.drawn_runs(self.sweep))
        for run in runs:
            if self.kind != "runs":
                series = {f"run {run.number}/{name}": points for name, points in run.series.items()}
                self.store.add_series(self.parent.id, series, self.started)
                self._tag(self.parent.id, {f"run {run.number}/{name}": text for name, text in run.remarks.items()})
            elif run_id := self.ids.get(run.number):
                self.store.upload(run_id, run.figure.parent, [run.figure])
                self.store.add_series(run_id, run.series, self.started)
                self._tag(run_id, {"drawn": "true"} | run.remarks)
        self._tag(self.parent.id, records.closing_tags(finding, [run.number for run in runs]))
        self.store.upload(self.parent.id, self.sweep.folder, records.files(self.sweep, "", "figures/"))
        pages = write_views(self.store, self.parent)
        if not self.parent.is_finished:
            self.store.finish([self.parent.id], int(time.time() * 1000))
        self.store.tidy()
        return Logged(self.place.experiment.name, self.kind, len(self.ids), self.deleted, pages)

    def _tag(self, run_id: str, tags: dict[str, str]) -> None:
        if tags:
            self.store.amend([run_id], Records({}, {}, {key: [text] for key, text in tags.items()}), self.started)


def _number_of(child: StoredRun) -> str:
    """In release 0.1, a summary row too had RUN_TAG."""
    return child.tags.get(FIRST_RUN_TAG, child.tags.get(RUN_TAG, ""))


def _unnamed(runs: Records) -> Records:
    """A run that is there already keeps whatever name it has."""
    return replace(runs, tags={key: column for key, column in runs.tags.items() if key != NAME_TAG})
