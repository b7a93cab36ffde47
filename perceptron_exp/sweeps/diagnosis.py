"""A reason for each run that did not converge, and the theory beside every run.

A question is a dataset with a form of threshold. Questions are answered in run order until a fixed budget is
spent, so chunks, threads, launchers and interruptions never change which runs get an answer.
"""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from perceptron_exp.datasets.build import table_key
from perceptron_exp.errors import listed
from perceptron_exp.learn import reasons, theory
from perceptron_exp.sweeps import columns, migrations
from perceptron_exp.sweeps.batches import Batch, Trainer, groups
from perceptron_exp.sweeps.store import Sweep


@dataclass(frozen=True)
class Answer:
    findings: list[theory.Finding]  # one for each neuron
    obstacle: str  # the reason, if the findings rule out convergence or leave it open


Answered = tuple[Batch, np.ndarray, Answer]  # the positions in a batch of the runs that share an answer


def _forms(batch: Batch) -> np.ndarray | None:
    """(K, S, 2) fixed thetas and margins. Scaling both changes nothing, so the larger is made 1."""
    if batch.settings.learn_theta:
        return None
    theta, margin = batch.starts[:, :, -1], batch.settings.rule.margin_or_zero
    forms = np.stack(np.broadcast_arrays(theta, np.reshape(margin, (-1, 1))), axis=2)
    larger = abs(forms).max(axis=2, keepdims=True)
    return forms / np.where(larger > 0, larger, 1.0) + 0.0


class _Questions:
    """The distinct questions of a batch. There may be one for each run, so each is spelled out only on demand."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.forms = batch, _forms(batch)
        self.labels = batch.dataset_codes
        if self.forms is not None:
            for column in self.forms.reshape(len(self.labels), -1).T:
                if (column != column[0]).any():
                    ranks = [np.unique(values, return_inverse=True)[1] for values in (self.labels, column)]
                    self.labels = ranks[0] * len(column) + ranks[1]

    def key(self, position: int) -> str:
        return f"{self.batch.family}:{self.batch.dataset_codes[position]}:{self.fixed(position)}"

    def fixed(self, position: int) -> list[theory.Fixed] | None:
        if self.forms is None:
            return None
        plain, tie = self.batch.settings.rule.margin is None, self.batch.settings.tie
        return [theory.Fixed(theta, None if plain else margin, tie) for theta, margin in self.forms[position].tolist()]

    def firsts(self, among: np.ndarray, most: float) -> list[int]:
        """Where the first few questions among these positions first come up."""
        among = among[self.batch.piece.runs[among].argsort(kind="stable")]
        labels = self.labels[among]
        if not len(labels) or (labels == labels[0]).all():
            return among[:1].tolist()
        return among[np.sort(np.unique(labels, return_index=True)[1])[: int(min(most, len(labels)))]].tolist()


def _cost(batch: Batch) -> int:
    """In small datasets. The solvers' work grows with the square of the inputs, and checking with the samples."""
    samples, inputs, neurons = batch.shape
    solving = min(samples, 600 + 6 * inputs) * inputs * min(samples, inputs)
    return math.ceil(neurons * (solving / 4e6 + samples * inputs / 1e6))


class Diagnosis:
    """Chunks must come to `admit` in run order. A chunk that is stored already needs only that, and no solving."""

    def __init__(self, sweep: Sweep, trainer: Trainer, budget: float) -> None:
        self.trainer = trainer
        self._tells_unconfirmed = reasons.UNCONFIRMED not in migrations.lacking(sweep.format)
        self._budget = {"any": budget, "failed": budget}  # the second is kept for the questions of failed runs
        self._admitted: dict[str, int] = {}  # each question, and the run from which on it is answered
        self._datasets: dict[str, set[int]] = {}  # of those questions: the codes in each family
        self._answers: dict[str, Answer] = {}
        self._free: dict[tuple[str, int], theory.Finding] = {}

    def diagnosed(self, cut: list[Batch], table: pa.Table) -> pa.Table:
        self.admit(cut, table)
        return self.annotated(cut, self.answers(cut), table)

    def admit(self, cut: list[Batch], table: pa.Table) -> None:
        """Choose the chunk's questions that the budget allows."""
        failed, candidates = ~columns.has_outcome(table, "converged"), []
        for batch in cut:
            affordable = [name for name, left in self._budget.items() if left >= _cost(batch)]
            if not affordable:
                continue
            questions, most = _Questions(batch), len(self._admitted) + sum(self._budget.values())
            among = {"any": np.arange(len(batch.piece.rows)), "failed": failed[batch.piece.rows].nonzero()[0]}
            for name in affordable:
                firsts = questions.firsts(among[name], most)
                candidates += [(int(batch.piece.runs[position]), name, questions, position) for position in firsts]
        for run, name, questions, position in sorted(candidates, key=lambda candidate: candidate[:2]):
            batch = questions.batch
            if self._budget[name] >= _cost(batch) and (key := questions.key(position)) not in self._admitted:
                self._budget[name] -= _cost(batch)
                self._admitted[key] = run
                self._datasets.setdefault(batch.family, set()).add(int(batch.dataset_codes[position]))

    def answers(self, cut: list[Batch]) -> list[Answered]:
        """Solve the chunk's admitted questions, each only once in a sweep."""
        found = []
        for batch in cut:
            for questions, members in self._by_question(batch):
                key = questions.key(members[0])
                if key in self._admitted and len(members := members[batch.piece.runs[members] >= self._admitted[key]]):
                    if key not in self._answers:
                        self._answers[key] = Answer(*self._solve(batch.one(members[0]), questions.fixed(members[0])))
                    found.append((batch, members, self._answers[key]))
        return found

    def _by_question(self, batch: Batch) -> list[tuple[_Questions, np.ndarray]]:
        """The positions of the runs that ask each question, for the datasets that have an admitted one."""
        codes = self._datasets.get(batch.family)
        if not codes or (batch.has_one_dataset and batch.dataset_codes[0] not in codes):
            return []
        if not len(candidates := np.flatnonzero(np.isin(batch.dataset_codes, list(codes), kind="sort"))):
            return []
        questions = _Questions(batch)
        return [(questions, candidates[group]) for group in groups(questions.labels[candidates])]

    def _solve(self, batch: Batch, fixed: list[theory.Fixed] | None) -> tuple[list[theory.Finding], str]:
        dataset = self.trainer.problem(batch).dataset.training_rows()

        def free(neuron: int) -> theory.Finding:
            key = (f"{batch.family}:{batch.dataset_codes[0]}", neuron)
            if key not in self._free:
                self._free[key] = theory.examine(dataset.x[0], dataset.targets[0, neuron])
            return self._free[key]

        neurons = range(dataset.neurons)
        findings = [
            theory.examine(dataset.x[0], dataset.targets[0, n], fixed[n]) if fixed else free(n) for n in neurons
        ]
        stuck = [neuron for neuron in neurons if not findings[neuron].solvable]
        for neuron in stuck:
            if free(neuron).solvable is False:
                samples = listed(sorted(dataset.row_numbers()[0, free(neuron).conflict].tolist()))
                return findings, reasons.conflict(dataset, neuron, samples)
        if any(findings[neuron].solvable is False and free(neuron).solvable for neuron in stuck):
            return findings, f"{reasons.FIXED_THETA}: set learn_theta=true"
        return findings, reasons.UNDECIDED if stuck else ""

    def annotated(self, cut: list[Batch], answered: list[Answered], table: pa.Table) -> pa.Table:
        """The table with its THEORY columns. Safe to call from any thread."""
        failed, cycled = ~columns.has_outcome(table, "converged"), columns.has_outcome(table, "cycled")
        vocabulary = {"": 0, f"{reasons.NOT_DIAGNOSED}: run the report verb with --diagnose": 1}
        reason = failed.astype(np.int32)
        margin, radius, bound = np.full((3, len(table)), np.nan)
        for batch, members, answer in answered:
            rows, findings = columns.place(batch.piece.rows[members]), answer.findings
            radius[rows] = findings[0].radius
            margin[rows] = np.min([(finding.is_widest and finding.margin) or np.nan for finding in findings])
            bound[rows] = bounds = _bounds(batch, members, answer)
            if failed[rows].any():
                lost = batch.piece.rows[members][failed[rows]]
                texts, codes = [answer.obstacle], np.zeros(1, int)
                if not answer.obstacle:
                    texts, codes = reasons.for_solvable(batch.settings, cycled[lost], bounds[failed[rows]])
                reason[lost] = np.array([vocabulary.setdefault(text, len(vocabulary)) for text in texts])[codes]
        if self._tells_unconfirmed and (flawless := failed & (columns.integers(table, "errors") == 0)).any():
            code = vocabulary.setdefault(f"{reasons.UNCONFIRMED}: raise max_epochs by 1", len(vocabulary))
            for batch in filter(_stops_when_flawless, cut):
                reason[batch.piece.rows[flawless[batch.piece.rows]]] = code
        table = table.append_column("reason", columns.words(reason, vocabulary))
        for name, values in (("margin", margin), ("radius", radius), ("bound", bound)):
            table = table.append_column(name, columns.numbers(values, ~np.isnan(values)))
        return table


def _stops_when_flawless(batch: Batch) -> bool:
    """Whether a run that returns weights without errors would make no further update."""
    settings, tables = batch.first, batch.piece.plan.tables
    largest_net_wins = batch.shape.neurons > 1 and tables[table_key(settings.dataset)].one_hot
    return settings.rule.keep != "mean" and settings.rule.margin is None and not largest_net_wins


def _bounds(batch: Batch, members: np.ndarray, answer: Answer) -> np.ndarray:
    settings = batch.settings
    if answer.obstacle or settings.rule.normalize:
        return np.full(len(members), np.nan)
    count = len(batch.piece.rows)
    chosen = slice(None) if len(members) == count else members
    rate, margin = (np.broadcast_to(value, count)[chosen] for value in (settings.rate, settings.rule.margin_or_zero))
    total = np.zeros(len(members))
    for neuron, finding in enumerate(answer.findings):
        bound = theory.mistake_bound(finding, batch.starts[chosen, neuron], rate, margin, settings.learn_theta)
        total += np.floor(bound * (1 + 1e-9))  # a bound that is met exactly must not round to one less
    return total
