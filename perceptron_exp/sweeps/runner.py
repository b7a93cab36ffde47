"""Training the chunks of a sweep on all cores, and storing each as it ends."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pyarrow as pa

from perceptron_exp.learn.train import Fits
from perceptron_exp.sweeps import columns, parts
from perceptron_exp.sweeps.batches import Batch, Trainer, batches
from perceptron_exp.sweeps.diagnosis import Answered, Diagnosis
from perceptron_exp.sweeps.plan import Plan
from perceptron_exp.sweeps.store import Sweep
from perceptron_exp.sweeps.tables import holds_rows_out

Trained = tuple[range, list[Batch], pa.Table]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Runner:
    def __init__(self, plan: Plan, threads: int | None, progress: Callable[[int], None] = lambda runs: None) -> None:
        self.plan, self.threads, self.progress = plan, threads or usable_cores(), progress
        self.trainer = Trainer()
        self.pool = ThreadPoolExecutor(self.threads)

    @contextmanager
    def working(self) -> Iterator["Runner"]:
        try:
            yield self
        finally:
            self.trainer.stop[0] = True
            self.pool.shutdown(cancel_futures=True)

    def _train(self, batch: Batch) -> Fits:
        fits = self.trainer.train(batch)
        self.progress(len(fits.epochs))
        return fits

    def train(self, chunks: list[range]) -> Iterator[Trained]:
        """Chunks in order. The next are under way meanwhile, so that one slow run leaves no core idle."""
        shares = 1 if self.threads == 1 else -(-4 * self.threads // max(len(chunks), 1))
        is_tested = holds_rows_out(self.plan)
        ahead: deque[tuple[range, list[Batch], list[Future[Fits]]]] = deque()

        def oldest() -> Trained:
            chunk, cut, futures = ahead.popleft()
            trained = [(batch, future.result()) for batch, future in zip(cut, futures)]
            return chunk, cut, columns.runs_table(self.plan, np.arange(chunk.start, chunk.stop), trained, is_tested)

        for chunk in chunks:
            cut = list(batches(self.plan, np.arange(chunk.start, chunk.stop), shares))
            ahead.append((chunk, cut, [self.pool.submit(self._train, batch) for batch in cut]))
            while len(ahead) > 1 and sum(len(futures) for _, _, futures in list(ahead)[1:]) >= 2 * self.threads:
                yield oldest()
        while ahead:
            yield oldest()

    def reread(self, chunk: range, table: pa.Table) -> Trained:
        """A chunk that was trained earlier, without its diagnosis."""
        table = table.drop_columns([name for name in columns.THEORY if name in table.column_names])
        return chunk, list(batches(self.plan, np.arange(chunk.start, chunk.stop))), table

    def commit(self, sweep: Sweep, trained: Iterable[Trained], diagnosis: Diagnosis) -> None:
        """Diagnose chunks, which must come in run order, and write them."""

        def write(chunk: range, cut: list[Batch], answered: list[Answered], table: pa.Table) -> None:
            sweep.write(chunk, diagnosis.annotated(cut, answered, table))
            sweep.pending(chunk).unlink(missing_ok=True)

        # Writers have their own threads: a finished chunk must not wait behind long runs to reach the disk.
        with ThreadPoolExecutor(self.threads) as writers:
            writing: deque[Future[None]] = deque()
            for chunk, cut, table in trained:
                diagnosis.admit(cut, table)
                writing.append(writers.submit(write, chunk, cut, diagnosis.answers(cut), table))
                while writing and (len(writing) >= self.threads or writing[0].done()):
                    writing.popleft().result()
            for future in writing:
                future.result()


def complete(
    sweep: Sweep,
    progress: Callable[[int], None] = lambda runs: None,
    preview: Callable[[pa.Table], None] = lambda table: None,
) -> None:
    """Store every missing chunk. `preview` sees each as soon as it is trained."""
    missing = dict.fromkeys(sweep.missing())
    if not missing:
        return
    delivered = {chunk for chunk in missing if sweep.is_pending(chunk)}
    with Runner(sweep.plan, sweep.options.threads, progress).working() as runner:
        diagnosis = Diagnosis(sweep, runner.trainer, sweep.options.report_diagnose)
        fresh = runner.train([chunk for chunk in missing if chunk not in delivered])

        def in_order() -> Iterator[Trained]:
            for chunk in sweep.chunks[: sweep.chunks.index(next(reversed(missing))) + 1]:
                if chunk not in missing:  # it has spent its share of the budget
                    diagnosis.admit(*runner.reread(chunk, sweep.read(chunk, ["outcome"]))[1:])
                    continue
                if chunk in delivered:
                    trained = runner.reread(chunk, parts.read(sweep.pending(chunk)))
                    progress(len(chunk))
                else:
                    trained = next(fresh)
                preview(trained[2])
                yield trained

        runner.commit(sweep, in_order(), diagnosis)


def diagnose_all(sweep: Sweep, progress: Callable[[int], None] = lambda runs: None) -> None:
    with Runner(sweep.plan, sweep.options.threads).working() as runner:

        def stored() -> Iterator[Trained]:
            for chunk in sweep.chunks:
                yield runner.reread(chunk, sweep.read(chunk))
                progress(len(chunk))

        runner.commit(sweep, stored(), Diagnosis(sweep, runner.trainer, math.inf))
