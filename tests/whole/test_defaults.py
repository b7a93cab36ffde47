"""The defaults that keep a result from misleading: short starts, theta and order by the data, and even splits."""

import numpy as np
import pytest
from helpers import BARE, GATE_X, bare, cli, one_run, write
from oracle import exactly, train_unit
from sklearn.datasets import load_iris

from perceptron_exp import Perceptron
from perceptron_exp.datasets.dataset import Dataset
from perceptron_exp.schema import STARTS, Settings


def starts(runs=1000, theta=None, **init):
    return Settings(
        1, theta, True, 1, init=STARTS[init.pop("kind")](seed=np.arange(runs), **{"digits": None} | init)
    ).starts(runs, Dataset(np.zeros((1, 1, 2)), np.zeros((1, 1, 1), bool)))[:, 0]


@pytest.mark.parametrize("alpha", [0.1, 0.01])
@pytest.mark.parametrize(("gate", "function"), {"and": 8, "or": 14, "xor": 6, "nand": 7, "nor": 1, "xnor": 9}.items())
def test_runs_from_random_starts_equal_exact_fractions(gate, function, alpha):
    count = 30 if gate in ("xor", "xnor") else 200  # these make every epoch
    runs = bare(dataset=gate, init="uniform", alpha=alpha, seed=range(count)).runs
    targets = [bool(function >> row & 1) for row in range(4)]
    for run, start in zip(runs.itertuples(), starts(count, 0.5, kind="uniform", low=-0.5, high=0.5, digits=6)):
        unit = train_unit(GATE_X, [targets], [exactly(start.tolist())], exactly(alpha), 100)
        assert (run.exact, run.outcome, run.epochs, run.updates) == (True, unit.outcome, unit.epochs, unit.updates)
        assert [*run.weights, *run.thresholds] == [float(value) for value in unit.layer[0]]


@pytest.mark.parametrize(
    ("init", "digits", "unit"),
    [
        ({"kind": "uniform", "low": -0.5, "high": 0.5}, 1, 0.1),
        ({"kind": "uniform", "low": -1, "high": 1}, 6, 1e-6),
        ({"kind": "uniform", "low": 0.2, "high": 0.3}, 1, 0.01),
        ({"kind": "uniform", "low": -4000, "high": 4000}, 1, 100),
        ({"kind": "normal", "std": 0.5}, 6, 1e-7),
        ({"kind": "normal", "std": 1e-30}, 2, 1e-32),
    ],
)
def test_digits_count_from_the_leading_digit_of_the_scale(init, digits, unit):
    rounded, drawn = starts(digits=digits, **init) / unit, starts(**init) / unit
    assert rounded == pytest.approx(np.rint(drawn), abs=1e-6)


def test_a_rounded_start_stays_in_its_range_and_null_keeps_every_digit():
    assert starts(kind="uniform", low=0.04, high=1.04, digits=1).min() == 0.04
    assert bare(init="uniform", init_digits=[6, None]).runs["exact"].tolist() == [True, False]


def test_theta_starts_at_a_half_on_truth_tables_and_at_zero_on_other_data():
    datasets = ["and", "not", "boolean", "clouds", "teacher", "points"]
    runs = bare(dataset=datasets, dataset_x=GATE_X, dataset_y=[0, 0, 0, 1], theta=["auto", 2]).runs
    assert runs["theta"].tolist() == [0.5, 2] * 3 + [0, 2] * 3
    assert Perceptron().fit(GATE_X, [0, 0, 0, 1]).epochs_ == runs["epochs"][10] == 6
    assert one_run("alpha=${theta}")["alpha"] == 0.5


@pytest.mark.parametrize(
    ("labels", "order"),
    [
        ("a" * 11 + "b" * 10, "shuffled"),
        ("b" * 10 + "a" * 10, "given"),
        ("c" * 7 + "a" * 7 + "b" * 7, "shuffled"),
        ("a" * 7 + "b" * 7 + "a" * 7, "shuffled"),
        ("a" * 10 + "b" + "a" * 10, "given"),
        ("a" * 7 + "b" * 7 + "c" * 7 + "a", "given"),
        ("ab" * 20, "given"),
    ],
)
def test_only_a_long_table_that_is_sorted_by_class_is_shuffled(labels, order):
    table = np.random.default_rng(0).normal(size=(len(labels), 2)), list(labels)
    run, asked = one_run(dataset=table), one_run(dataset=table, order=order)
    with pytest.warns(UserWarning, match="did not converge"):
        model = Perceptron().fit(*table)
    assert run["order"] == model.order_ == order
    assert run["weights"] == asked["weights"] == model.coef_.ravel().tolist()


def test_each_table_of_a_sweep_gets_its_own_order_and_the_console_says_so():
    write("sorted.csv", "a,y\n" + "".join(f"{row * 7 % 30},{int(row > 14)}\n" for row in range(30)))
    write("mixed.csv", "a,y\n" + "".join(f"{row * 7 % 30},{row % 2}\n" for row in range(30)))
    grid = ("dataset=csv", "dataset.path=mixed.csv,sorted.csv")
    assert bare(*grid, "order=auto,given").runs["order"].tolist() == ["given", "given", "shuffled", "given"]
    printed = cli(*grid, *BARE).stdout
    assert "Note: sorted.csv is sorted by class" in printed and "mixed.csv is sorted" not in printed
    assert "sorted by class" not in cli(*grid, "order=given", *BARE).stdout
    assert one_run(dataset_inputs=5)["order"] == "given"


def test_the_defaults_generalise_on_a_sorted_table():
    x, y = load_iris(return_X_y=True)
    grid = {"dataset": (x[50:], y[50:]), "dataset_test_fraction": 0.3, "max_epochs": 30, "seed": range(50)}
    usual, in_order = (bare(order=order, **grid).summary["mean_test_accuracy"][0] for order in ("auto", "given"))
    assert usual > 0.8 and in_order < 0.7
