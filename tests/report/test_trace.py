"""What `show` lays out for a blackboard."""

import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from helpers import GATE_X, bare, cli, write
from oracle import train_unit

from perceptron_exp.report import trace, verdict
from perceptron_exp.report.contradiction import contradiction_lines
from perceptron_exp.sweeps.run import runs_of

LI_HANG = ("experiment=li_hang", "trace=false")


def run_of(*overrides, **settings):
    [run] = runs_of(bare(*overrides, **settings)._sweep, [0])
    return run


def rows(run, style="text", **options):
    return [" ".join(line.split()) for line in "".join(trace.trace_text(run, style, **options)).splitlines()]


def test_it_starts_with_the_start_and_has_the_users_labels_and_b():
    assert rows(run_of(*LI_HANG), updates_only=True)[:4] == [
        "epoch sample x1 x2 net output target s*net error dw1 dw2 db w1 w2 b",
        "start 0 0 0",
        "1 1 3 3 0 1 1 0 1 3 3 1 3 3 1",
        "1 3 1 1 7 1 -1 -7 -1 -1 -1 -1 2 2 0",
    ]
    assert rows(run_of(*LI_HANG, "rule=dual"), first=4)[:2] == [
        "epoch sample x1 x2 net output target s*net error dc1 dc2 dc3 db c1 c2 c3 b",
        "start 1 0 -3 -2",
    ]


def test_labels_that_are_words_stay_text_in_every_format():
    labels = ['=a,"b"', "50%_&"]
    results = bare(dataset=([[0], [1]], labels), rule="signed")
    assert results.trace(0)[["target", "s"]][:2].to_numpy().tolist() == [[labels[0], 1], [labels[1], -1]]
    in_csv = pd.read_csv(write("t.csv", cli("show", "--format", "csv").stdout))
    assert in_csv["target"][:2].tolist() == ["'" + labels[0], labels[1]]
    assert r"50\%\_\&" in cli("show", "--format", "tex").stdout


def test_latex_has_symbols_and_minus_signs():
    _, _, header, _, start, first, _, _, fourth, *_ = rows(run_of("alpha=1e-9"), "tex")
    assert header.startswith(r"epoch & sample & $x_{1}$ & $x_{2}$ & $\mathrm{net}$ & $y$ & $t$ & $e$ & $\Delta w_{1}$")
    assert header.endswith(r"$\theta$ \\") and start.startswith("start &") and "$-0.5$" in first
    assert r"$1 \times 10^{-9}$" in fourth


def test_a_batch_shows_its_samples_and_then_their_sum():
    assert rows(run_of(*LI_HANG, "rule=batch"), updates_only=True)[4:8] == [
        "1 3 1 1 0 1 -1 0 -1",
        "1 sum 6 5 1 6 5 1",
        "2 3 1 1 12 1 -1 -12 -1",
        "2 sum -1 -1 -1 5 4 0",
    ]


def test_a_layer_is_a_whole_matrix_at_every_step():
    run = run_of(dataset=(GATE_X, [[0, 0], [1, 0], [1, 0], [1, 1]]), alpha=1)  # OR is learned before AND
    lines = rows(run)
    assert len(lines) == 1 + 2 + 6 * 4 * 2 and run.row["epochs"] == 6
    assert lines[-2:] == ["6 4 1 1 1 1 1 1 0 0 0 0 1 1 1", "2 0 1 1 0 0 0 0 2 1 3"]
    assert verdict.verdict_lines(run)[2:5] == ["  [ 1  1 ]", "  [ 2  1 ]", "With theta 1, 3; errors 0."]


@pytest.mark.parametrize("seed", range(25))
def test_the_cycle_is_marked_where_the_weights_first_come_back(seed):
    rng = np.random.default_rng(seed)
    x, y = [[1, 1], [1, 1], *rng.integers(-4, 5, (5, 2)).tolist()], [0, 1, *rng.integers(0, 2, 5).tolist()]
    run = run_of(dataset=(x, y), alpha=1, theta=40, max_epochs=3000)
    ends = train_unit(x, [y], [[0, 0, 40]], 1, 3000).ends
    back = next(epoch for epoch, end in enumerate(ends) if end in ends[:epoch])
    first = ends.index(ends[back])
    assert run.cycles == [(0, first + 1, back - first)]
    assert [line.split()[:2] for line in rows(run, last=back + 9) if "cycle begins" in line] == [[str(first + 1), "1"]]


def test_xors_inequalities_contradict_each_other():
    assert contradiction_lines(run_of("dataset=xor")) == [
        "No weights meet all of these:",
        "  (1)  0 < theta",
        "  (2)  w2 >= theta",
        "  (3)  w1 >= theta",
        "  (4)  w1 + w2 < theta",
        "(2) + (3) gives w1 + w2 >= 2 theta, but",
        "(1) + (4) gives w1 + w2 < 2 theta.",
    ]
    assert contradiction_lines(run_of("dataset=nand", "learn_theta=false")) == []


@pytest.mark.parametrize("seed", range(10))
def test_the_printed_multiples_of_the_samples_cancel_exactly(seed):
    x, y = np.random.default_rng(seed).integers(-9, 10, (14, 2)) / 10, np.arange(14) % 2
    *_, above, below = contradiction_lines(run_of(dataset=(x, y)))
    sums = []
    for line, label in ((above, 1), (below, 0)):
        terms = [(int(k or 1), int(i) - 1) for k, i in re.findall(r"(?:(\d+)\*)?\((\d+)\)", line)]
        assert all(y[i] == label for _, i in terms)
        sums.append(sum(k * np.array([Fraction(str(value)) for value in (*x[i], 1)]) for k, i in terms).tolist())
    assert sums[0] == sums[1]


def test_a_study_prints_its_answers_beside_the_known_ones_and_says_when_they_may_not_apply():
    def printed(*overrides):
        return " ".join(cli(*overrides, "mlflow.enabled=false", "plots.max=0").stdout.split())

    assert "updates by epoch 2, 2, 3, 2, 1, 0 2, 2, 3, 2, 1, 0 dataset=iris weights -0.68, 1.82 -0.68, 1.82" in printed(
        "experiment=iris"
    )
    changed = printed("experiment=li_hang", "rule=dual", "alpha=2")
    assert "rule=dual b -6 -3" in changed and "rule=signed" not in changed and "study's own alpha," in changed
