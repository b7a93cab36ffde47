"""Right answers from textbooks and theory."""

import numpy as np
import pytest
from helpers import GATE_X, bare, one_run

# Function: converged, epochs, updates, w1, w2; at theta=0.5, fixed, and alpha=0.01.
FIXED_THETA = [
    (True, 1, 0, 0, 0), (False, 100, 100, 0, 0), (True, 52, 52, -0.01, 0.5), (False, 100, 152, -0.01, 0.5),
    (True, 52, 52, 0.5, -0.01), (False, 100, 152, 0.5, -0.01), (False, 100, 276, 0.24, 0.24),
    (False, 100, 376, 0.24, 0.24), (True, 26, 25, 0.25, 0.25), (False, 100, 125, 0.25, 0.25),
    (True, 34, 50, 0.17, 0.5), (False, 100, 150, 0.17, 0.5), (True, 34, 50, 0.5, 0.17),
    (False, 100, 150, 0.5, 0.17), (True, 39, 88, 0.5, 0.5), (False, 100, 188, 0.5, 0.5),
]  # fmt: skip
IN_FLOAT64 = {0.5: 0.5000000000000002, 0.24: 0.24000000000000005, 0.25: 0.25000000000000006}


@pytest.mark.parametrize("arithmetic", ["auto", "float64"])
def test_all_sixteen_gates_at_a_fixed_theta(arithmetic):
    runs = bare(dataset="boolean", dataset_function=range(16), learn_theta=False, arithmetic=arithmetic).runs
    drift = IN_FLOAT64 if arithmetic == "float64" else {}
    got = [(run.outcome == "converged", run.epochs, run.updates, *run.weights) for run in runs.itertuples()]
    assert got == [(*row[:3], *(drift.get(w, w) for w in row[3:])) for row in FIXED_THETA]


def points(x, y, **settings):
    return {"dataset": "points", "dataset_x": x, "dataset_y": y, "theta": 0, "alpha": 1} | settings


NEGNEVITSKY = {"init": "given", "init_weights": [0.3, -0.1], "theta": 0.2, "learn_theta": False, "alpha": 0.1}
OUTLIER = points([[-0.5, -0.5], [-0.5, 0.5], [0.3, -0.5], [-0.1, 1], [-40, 50]], [1, 1, 0, 0, 1])
TWO_NEURONS = points(
    [[1, 1], [1, 2], [2, -1], [2, 0], [-1, 2], [-2, 1], [-1, -1], [-2, -2]],
    [[0, 0], [0, 0], [0, 1], [0, 1], [1, 0], [1, 0], [1, 1], [1, 1]],
    init="given",
    init_weights=[[1, 0], [0, 1]],
    theta=-1,
)
NO_BIAS = points([[1, 2], [-1, 2], [0, -1]], [1, 0, 0], init="given", init_weights=[1, -0.8], learn_theta=False)


@pytest.mark.parametrize(
    ("settings", "result"),
    [
        ({}, (18, 17, [0.17, 0.17], [0.33])),
        ({"alpha": 0.1}, (3, 2, [0.2, 0.2], [0.3])),
        ({"alpha": 0.1, "theta": 0}, (6, 11, [0.2, 0.1], [0.3])),
        ({"alpha": 7, "theta": 0}, (6, 11, [14, 7], [21])),
        ({"alpha": 0.1, "theta": 0, "arithmetic": "float64"}, (4,)),
        (NEGNEVITSKY, (5, 6, [0.1, 0.1], [0.2])),
        (NO_BIAS, (2, 3, [3, 0.2], [0])),
        (points([[2, 2], [1, -2], [-2, 2], [-1, 1]], [0, 1, 0, 1]), (3, 3, [-2, -3], [-1])),
        (TWO_NEURONS, (3, 5, [-2, 0, 0, -2], [1, 0])),
        (points(GATE_X[::-1], [1, 0, 0, 0], rule="margin", rule_margin=0.2), (10, 22, [2, 3], [4])),
        (OUTLIER, (35, 50, [-45.1, 10.5], [16])),
        (OUTLIER | {"rule": "normalized"}, (5, 6)),
        ({"dataset": "xor", "dataset_products": True, "theta": 0, "alpha": 1}, (8,)),
    ],
)
def test_worked_examples(settings, result):
    run = one_run(**settings)
    assert (run["outcome"], run["errors"], run["reason"]) == ("converged", 0, "")
    assert (run["epochs"], run["updates"], run["weights"], run["thresholds"])[: len(result)] == result


def test_negnevitsky_by_hand_and_in_floats():
    trace = bare(experiment="negnevitsky").trace(0)
    assert trace["error"].abs().groupby(trace["epoch"]).sum().tolist() == [2, 1, 2, 1, 0]
    run = one_run(experiment="negnevitsky", arithmetic="float64")
    assert (run["epochs"], run["weights"], run["exact"]) == (4, [0.19999999999999998, 0.1], False)


# The rows that the tutorial's program gets wrong in each epoch. Each adds 0.01 to the weights of its inputs.
TUTORIAL = {0: [[3]] * 25 + [[]], 1: [[1, 2, 3]] * 12 + [[1, 2]] * 26 + [[]]}


@pytest.mark.parametrize(("run", "targets"), [(0, [0, 0, 0, 1]), (1, [0, 1, 1, 1])])
def test_the_tutorials_full_traces(run, targets):
    steps, hundredths = [], np.zeros(2)
    for epoch, missed in enumerate(TUTORIAL[run], 1):
        for row, (x, target) in enumerate(zip(GATE_X, targets)):
            error = int(row in missed)
            hundredths += np.multiply(x, error)
            steps.append([epoch, *x, target - error, target, error, *(hundredths / 100)])
    trace = bare(experiment="tutorial").trace(run)
    assert trace[["epoch", "x1", "x2", "output", "target", "error", "w1", "w2"]].to_numpy().tolist() == steps


@pytest.mark.parametrize(("inputs", "separable", "slowest"), [(2, 14, 6), (3, 104, 12), (4, 1882, 38)])
def test_training_finds_every_separable_truth_table(inputs, separable, slowest):
    runs = bare(dataset="boolean", dataset_inputs=inputs, dataset_function=range(2**2**inputs), theta=0, alpha=1).runs
    learned = runs[runs["outcome"] == "converged"]
    assert (len(learned), learned["epochs"].max()) == (separable, slowest)


def test_and_at_a_fixed_theta_cycles_from_alpha_one_half():
    assert set(bare(learn_theta=False, alpha=[0.5, 0.6, 1, 10]).runs["outcome"]) == {"cycled"}
