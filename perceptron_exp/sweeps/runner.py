"""Training the chunks of a sweep on all cores, and storing each as it ends."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pyarrow as pa

from perceptron_exp.engine.problem import Curves
from perceptron_exp.engine.state import OUTCOMES
from perceptron_exp.sweeps import columns, migrations
from perceptron_exp.sweeps.batches import Batch, batches
from perceptron_exp.sweeps.measures import THEORY, TRAINING
from perceptron_exp.sweeps.plan import Plan
from perceptron_exp.sweeps.store import Sweep
from perceptron_exp.sweeps.tables import held_out
from perceptron_exp.sweeps.trainer import Trained, Trainer
from perceptron_exp.theory import reasons
from perceptron_exp.theory.diagnosis import Diagnosis

Advance = Callable[[int], None]  # is told how many more runs are done


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Runner:
    def __init__(
        self, plan: Plan, trainer: Trainer, threads: int | None, progress: Advance = lambda runs: None
    ) -> None:
        self.plan, self.trainer, self.threads, self.progress = plan, trainer, threads or usable_cores(), progress
        self.pool = ThreadPoolExecutor(self.threads)

    @classmethod
    def of(cls, sweep: Sweep, threads: int | None, progress: Advance = lambda runs: None) -> "Runner":
        tells_unconfirmed = reasons.UNCONFIRMED not in migrations.lacking(sweep.format)
        curves = Curves(sweep.options.curves_by, np.array(sweep.manifest["moments"], float))
        return cls(sweep.plan, Trainer(sweep.options.report_diagnose, tells_unconfirmed, curves), threads, progress)

    @contextmanager
    def working(self) -> Iterator["Runner"]:
        try:
            yield self
        finally:
            self.trainer.stop[0] = True
            self.pool.shutdown(cancel_futures=True)

    def _train(self, batch: Batch) -> list[Trained]:
        trained = self.trainer.train(batch)
        self.progress(len(batch))
        return trained

    def train(self, chunks: list[range]) -> Iterator[tuple[range, pa.Table]]:
        """Chunks in order. The next are under way meanwhile, so that one slow run leaves no core idle."""
        batches_each = 1 if self.threads == 1 else -(-4 * self.threads // max(len(chunks), 1))
        at_hand = {None, *held_out(self.plan), "curves" if self.trainer.curves.moments.size else None}
        measures = [measure for measure in TRAINING if measure.needs in at_hand]
        ahead: deque[tuple[range, list[Future[list[Trained]]]]] = deque()

        def oldest() -> tuple[range, pa.Table]:
            chunk, futures = ahead.popleft()
            trained = [each for future in futures for each in future.result()]
            table = columns.settings_table(self.plan, np.arange(chunk.start, chunk.stop))
            table = columns.with_measures(table, measures, [(each.rows, each.fits) for each in trained])
            return chunk, columns.with_measures(table, THEORY, [(each.rows, each.diagnosis) for each in trained])

        for chunk in chunks:
            cut = batches(self.plan, np.arange(chunk.start, chunk.stop), batches_each)
            ahead.append((chunk, [self.pool.submit(self._train, batch) for batch in cut]))
            while len(ahead) > 1 and sum(len(futures) for _, futures in list(ahead)[1:]) >= 2 * self.threads:
                yield oldest()
        while ahead:
            yield oldest()

    def diagnosed_again(self, chunk: range, table: pa.Table, wanted: np.ndarray) -> pa.Table:
        """A chunk that has been trained, with the theory of the runs that are flagged, and of no others."""
        outcome = np.argmax([columns.has_outcome(table, name) for name in OUTCOMES], axis=0)
        errors = columns.integers(table, "errors")

        def diagnose(batch: Batch) -> list[tuple[np.ndarray, Diagnosis]]:
            found = []
            for ready in self.trainer.ready(batch):
                rows = ready.batch.selection.rows
                found.append(
                    (rows, self.trainer.diagnose(ready, outcome[rows], errors[rows], wanted[rows].nonzero()[0]))
                )
            return found

        cut = batches(self.plan, np.arange(chunk.start, chunk.stop), 4 * self.threads)
        diagnoses = [each for found in self.pool.map(diagnose, cut) for each in found]
        return columns.with_measures(table.drop_columns([measure.name for measure in THEORY]), THEORY, diagnoses)


def complete(sweep: Sweep, progress: Advance = lambda runs: None) -> None:
    """Store every missing chunk."""
    for chunk in filter(sweep.is_pending, sweep.missing()):
        sweep.part(chunk).parent.mkdir(exist_ok=True)
        sweep.pending(chunk).replace(sweep.part(chunk))
        progress(len(chunk))
    runner = Runner.of(sweep, sweep.options.threads, progress)
    # Writers have their own threads: a finished chunk must not wait behind long runs to reach the disk.
    with runner.working(), ThreadPoolExecutor(runner.threads) as writers:
        writing: deque[Future[None]] = deque()
        for chunk, table in runner.train(sweep.missing()):
            writing.append(writers.submit(sweep.write, table, sweep.part(chunk)))
            while writing and (len(writing) >= runner.threads or writing[0].done()):
                writing.popleft().result()
        for future in writing:
            future.result()


def diagnose_all(sweep: Sweep, progress: Advance = lambda runs: None) -> None:
    with Runner.of(sweep, sweep.options.threads).working() as runner:
        for chunk in sweep.chunks:
            table = sweep.read(chunk)
            if table["radius"].null_count:
                sweep.write(runner.diagnosed_again(chunk, table, np.ones(len(chunk), bool)), sweep.part(chunk))
            progress(len(chunk))
