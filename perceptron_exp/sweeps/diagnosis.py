"""A reason for each run that did not converge, and the theory beside every run.

A question is a dataset with a form of threshold. Questions are answered in run order until a fixed budget is
spent, so chunks, threads, launchers and interruptions never change which runs get an answer.
"""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from perceptron_exp.errors import listed
from perceptron_exp.files import write_text
from perceptron_exp.learn import reasons, theory
from perceptron_exp.sweeps import columns
from perceptron_exp.sweeps.batches import Batch, Trainer, groups


@dataclass(frozen=True)
class Answer:
    first_run: int  # earlier runs go without, even if their chunk is redone later
    purse: str  # which budget paid
    cost: int
    findings: list[theory.Finding]  # one for each neuron
    obstacle: str  # the reason, if the findings rule out convergence or leave it open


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
    def __init__(self, folder: Path, trainer: Trainer, budget: float) -> None:
        self.path, self.trainer, self.budget = folder / "theory.json", trainer, budget
        stored = json.loads(self.path.read_bytes()) if self.path.exists() else {}
        self.answers = {
            key: Answer(**answer | {"findings": [theory.Finding(**finding) for finding in answer["findings"]]})
            for key, answer in stored.items()
        }
        self._free: dict[tuple[str, int], theory.Finding] = {}

    def examine(self, cut: list[Batch], table: pa.Table) -> None:
        """Answer what the budget allows of this chunk's questions. One purse pays for any, one for failures only."""
        left = {"any": self.budget, "failed": self.budget}
        for answer in self.answers.values():
            left[answer.purse] -= answer.cost
        failed, events = ~columns.has_outcome(table, "converged"), []
        for batch in cut:
            if max(left.values()) >= _cost(batch):
                questions, most = _Questions(batch), len(self.answers) + sum(left.values())
                for purse, among in (
                    ("any", np.arange(len(batch.piece.rows))),
                    ("failed", failed[batch.piece.rows].nonzero()[0]),
                ):
                    if left[purse] >= _cost(batch):
                        events += [
                            (int(batch.piece.runs[p]), purse, questions, p) for p in questions.firsts(among, most)
                        ]
        known = len(self.answers)
        for run, purse, questions, position in sorted(events, key=lambda event: event[:2]):
            cost = _cost(questions.batch)
            if left[purse] >= cost and (key := questions.key(position)) not in self.answers:
                left[purse] -= cost
                found = self._solve(questions.batch.one(position), questions.fixed(position))
                self.answers[key] = Answer(run, purse, cost, *found)
        if len(self.answers) > known and self.budget < math.inf:
            write_text(self.path, json.dumps({key: asdict(answer) for key, answer in self.answers.items()}))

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
                which = f"neuron {neuron + 1}, " if dataset.neurons > 1 else ""
                which = f"{dataset.classes[neuron]} against the rest, " if dataset.one_hot else which
                return findings, f"{reasons.INSEPARABLE}: {which}samples {samples} conflict"
        if any(findings[neuron].solvable is False and free(neuron).solvable for neuron in stuck):
            return findings, f"{reasons.FIXED_THETA}: set learn_theta=true"
        return findings, reasons.UNDECIDED if stuck else ""

    def annotated(self, cut: list[Batch], table: pa.Table) -> pa.Table:
        """The table with its THEORY columns. Safe to call while later chunks are examined."""
        failed, cycled = ~columns.has_outcome(table, "converged"), columns.has_outcome(table, "cycled")
        vocabulary = {"": 0, f"{reasons.NOT_DIAGNOSED}: run the report verb with --diagnose": 1}
        reason = failed.astype(np.int32)
        margin, radius, bound = np.full((3, len(table)), np.nan)
        answered: dict[str, set[int]] = {}
        for key in list(self.answers):
            family, code, _ = key.split(":", 2)
            answered.setdefault(family, set()).add(int(code))
        for batch in cut:
            for answer, members in self._answered(batch, answered.get(batch.family, set())):
                if not len(members):
                    continue
                rows, findings = columns.place(batch.piece.rows[members]), answer.findings
                radius[rows] = findings[0].radius
                margin[rows] = np.min([finding.margin or np.nan for finding in findings])
                bound[rows] = bounds = _bounds(batch, members, answer)
                if (lost := failed[rows]).any():
                    rows = batch.piece.rows[members]
                    texts, codes = [answer.obstacle], np.zeros(1, int)
                    if not answer.obstacle:
                        texts, codes = reasons.for_solvable(batch.settings, cycled[rows[lost]], bounds[lost])
                    reason[rows[lost]] = np.array([vocabulary.setdefault(text, len(vocabulary)) for text in texts])[
                        codes
                    ]
        table = table.append_column("reason", columns.words(reason, vocabulary))
        for name, values in (("margin", margin), ("radius", radius), ("bound", bound)):
            table = table.append_column(name, columns.numbers(values, ~np.isnan(values)))
        return table

    def _answered(self, batch: Batch, codes: set[int]) -> list[tuple[Answer, np.ndarray]]:
        """Each answer that the batch has, with the positions of its runs."""
        if not codes or (batch.has_one_dataset and batch.dataset_codes[0] not in codes):
            return []
        if not len(candidates := np.flatnonzero(np.isin(batch.dataset_codes, list(codes), kind="sort"))):
            return []
        questions, found = _Questions(batch), []
        for group in groups(questions.labels[candidates]):
            members = candidates[group]
            if answer := self.answers.get(questions.key(members[0])):
                if self.budget < math.inf:
                    members = members[batch.piece.runs[members] >= answer.first_run]
                found.append((answer, members))
        return found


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
