"""The wider family of rules: worked examples, other implementations, and what is said of a run that fails."""

import math
import pickle
import re

import numpy as np
import pytest
from helpers import BARE, GATE_X, arguments_of, bare, cli, one_run
from scipy.optimize import linprog
from sklearn.datasets import load_iris, load_wine
from sklearn.linear_model import SGDClassifier, SGDRegressor
from sklearn.metrics import pairwise_kernels

from perceptron_exp import Perceptron, load
from perceptron_exp.rules.dual import Kernel
from perceptron_exp.theory import reasons

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
LI_HANG = "dataset=points dataset.x=[[3,3],[4,3],[1,1]] dataset.y=[1,1,-1]"
BIPOLAR = "dataset=points dataset.x=[[1,1],[1,-1],[-1,1],[-1,-1]]"
ADALINE = (
    f"{BIPOLAR} dataset.y=[1,1,1,-1] rule=adaline init=given init.weights=[0.1,0.1] bias=0.1 alpha=0.1 max_epochs=3"
)
ON_A_LINE = "dataset=points dataset.x=[-2,0,2] dataset.y=[A,B,C]"


@pytest.mark.parametrize(
    ("overrides", "outcome", "epochs", "updates", "weights", "thresholds"),
    [
        (f"{LI_HANG} rule=signed", "converged", 6, 7, [1, 1], [3]),
        (f"{LI_HANG} rule=dual", "converged", 6, 7, [2, 0, -5], [3]),
        (f"{LI_HANG} rule=batch", "converged", 13, 12, [3, 1], [7]),
        (f"{LI_HANG} rule=relaxation max_epochs=2", "finished", 2, 4, [-0.186211, -0.186211], [0.627578]),
        (f"{BIPOLAR} dataset.y=[1,-1,-1,-1] rule=hebb", "finished", 1, 4, [2, 2], [2]),
        (ADALINE, "finished", 3, 12, [0.425880, 0.454820], [-0.395444]),
        (
            "dataset=xor dataset.coding=bipolar theta=0 rule=dual rule.kernel=polynomial",
            "converged",
            2,
            4,
            [-1, 1, 1, -1],
            [0],
        ),
        (f"{ON_A_LINE} rule=multiclass", "converged", 4, 5, [-2, 0, 2], [1, -1, 0]),
    ],
)
def test_worked_examples(overrides, outcome, epochs, updates, weights, thresholds):
    row = one_run("alpha=1", *overrides.split())
    assert (row["outcome"], row["epochs"], row["updates"], row["reason"]) == (outcome, epochs, updates, "")
    assert row["weights"] + row["thresholds"] == pytest.approx(weights + thresholds, abs=5e-7)


def test_adalines_squared_error_by_epoch_and_one_against_the_rest_on_a_line():
    trace = bare(*ADALINE.split()).trace(0)
    assert trace.groupby("epoch")["squared_error"].sum().round(4).tolist() == [3.0211, 1.9384, 1.5493]
    assert one_run("alpha=1", *ON_A_LINE.split())["outcome"] == "cycled"


def agrees(values, known, trials, rounding):
    """Within four standard errors of the difference. The known mean is of that many trials, and is rounded."""
    return abs(values.mean() - known) < 4 * values.std() * math.sqrt(1 / len(values) + 1 / trials) + rounding


def test_the_homework_of_learning_from_data():
    runs = bare("experiment=homework", "seed=range(10000)").runs.groupby(["init", "dataset.n"])
    few, many, fitted = map(runs.get_group, [("zeros", 10), ("zeros", 100), ("least_squares", 10)])
    assert agrees(few["updates"], 9.7, 20_000, 0.05) and agrees(1 - few["test_accuracy"], 0.108, 20_000, 0.0005)
    assert agrees(many["updates"], 108, 20_000, 0.5) and agrees(1 - many["test_accuracy"], 0.0134, 20_000, 0.00005)
    for own, median in ((few, 5), (many, 59)):  # a share of a half has a standard error of 0.005 here
        assert (own["updates"] < median).mean() < 0.525 and (own["updates"] <= median).mean() > 0.475
    assert agrees(fitted["updates"], 4.3, 20_000, 0.05) and agrees(fitted["updates"] == 0, 0.74, 20_000, 0.005)


def test_learning_from_a_teacher():
    runs = bare("experiment=teacher", "dataset.load=1,8,128", "report.diagnose=0").runs
    errors = (1 - runs["test_accuracy"]).groupby([runs["rule"], runs["dataset.load"]])
    for at, known in ((1, 0.320), (8, 0.150), (128, 0.055)):
        assert agrees(errors.get_group(("signed", at)), known, 100, 0.0005)
        hebbs = math.acos(math.sqrt(2 * at / (2 * at + math.pi))) / math.pi
        assert agrees(errors.get_group(("hebb", at)), hebbs, math.inf, 0.0005)


def noisy(n=60, inputs=5):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(n, inputs))
    return x, np.where(x[:, 0] + rng.normal(size=n) > 0, 1, -1)


PLAIN = {"penalty": None, "max_iter": 7, "tol": None, "shuffle": False}


def test_adaline_equals_scikit_learns_regression():
    x, y = noisy()
    ours, theirs = Perceptron(rule="adaline", max_epochs=7), SGDRegressor(learning_rate="constant", eta0=0.01, **PLAIN)
    assert ours.fit(x, y).decision_function(x) == pytest.approx(theirs.fit(x, y).predict(x), abs=1e-13)


def test_relaxation_equals_scikit_learns_passive_aggressive_learning():
    (x, y), ours = noisy(), Perceptron(rule="relaxation", alpha=1, max_epochs=7)
    theirs = SGDClassifier(learning_rate="pa1", eta0=1e12, fit_intercept=False, **PLAIN)
    theirs.fit(np.column_stack([x, -np.ones(len(x))]), y)
    assert [*ours.fit(x, y).coef_[0], -ours.intercept_[0]] == pytest.approx(theirs.coef_[0], abs=1e-12)


@pytest.mark.parametrize(
    ("kernel", "options"), [("linear", {}), ("polynomial", {"degree": 3, "gamma": 1}), ("rbf", {"gamma": 9})]
)
@pytest.mark.parametrize("n", [5, 200], ids=["in Python", "compiled"])
def test_kernels_equal_scikit_learns(kernel, options, n):
    x = noisy(n)[0]
    table = Kernel(kernel, 3, 9.0).inputs(x[:4], x)
    assert table == pytest.approx(pairwise_kernels(x[:4], x, kernel, **options), rel=1e-11, abs=1e-300)
    assert Kernel("polynomial", 2, 1.0).inputs(np.array([[0.1]]), np.array([[0.7]])) == 1.1449


def test_the_linear_dual_makes_the_updates_of_the_primal_and_has_its_theory():
    runs = bare("dataset=line", "rule=signed,dual", "order=shuffled", "seed=range(40)", "dataset.test_n=50").runs
    names = ["epochs", "updates", "test_accuracy", "separable", "margin", "bound"]
    assert runs[names][:40].equals(runs[names][40:].reset_index(drop=True))


@pytest.mark.parametrize(("x", "y"), [noisy(), noisy(5, 9), (np.tile(noisy()[0], 2), noisy()[1])])
def test_least_squares_starts_from_the_shortest_best_fit(x, y):
    for theta, columns, targets in ((None, np.column_stack([x, -np.ones(len(x))]), y), (0.5, x, y + 0.5)):
        model = Perceptron(init="least_squares", theta=theta, rule="hebb", alpha=1e-30).fit(x, y)
        fitted = np.linalg.lstsq(columns, targets)[0]
        assert [*model.coef_[0], -model.intercept_[0]] == pytest.approx([*fitted, theta][: x.shape[1] + 1], abs=1e-8)


def test_least_squares_fits_a_learned_theta_unless_one_is_given():
    runs = bare("init=least_squares", "learn_theta=true,false", "max_epochs=1").runs
    assert runs["theta"].isna().tolist() == [True, False] and runs["exact"][0]
    assert [*runs["weights"][0], *runs["thresholds"][0], runs["updates"][0]] == [1, 1, 1.5, 0]
    assert Perceptron(init="least_squares").fit(GATE_X, [0, 0, 0, 1]).intercept_ == -1.5


def test_a_bias_is_minus_theta_and_wins_over_a_studys():
    with_bias, with_theta = (bare(each, "alpha=0.1").runs for each in ("bias=range(-1,2)", "theta=1,0,-1"))
    assert with_bias.drop(columns="bias").equals(with_theta.drop(columns="bias"))
    assert one_run("experiment=negnevitsky", "trace=false", "bias=1")["theta"] == -1
    assert one_run("experiment=iris", "theta=1")["theta"] == 1


@pytest.mark.parametrize(
    ("overrides", "outcome", "reason"),
    [
        ("max_updates=3", "update_limit", f"{reasons.MORE_UPDATES}: at most 463 updates"),
        ("max_updates=17", "update_limit", f"{reasons.UNCONFIRMED}: raise max_updates by 1"),
        ("dataset=xor max_updates=1000000007 max_epochs=1000000000", "update_limit", reasons.INSEPARABLE),
        ("dataset=xor rule=adaline max_updates=3", "update_limit", reasons.STOPPED),
        ("dataset=xor rule=adaline rule.tolerance=1e-6", "epoch_limit", reasons.ABOVE_TOLERANCE),
        ("dataset=xor rule=adaline rule.tolerance=0.001 decay=1", "converged", ""),
        ("dataset=xor rule=relaxation rule.tolerance=1e-6", "epoch_limit", reasons.INSEPARABLE),
        ("decay=10", "epoch_limit", f"{reasons.NO_BOUND}: raise max_epochs or lower decay"),
        ("rule=batch max_epochs=3", "epoch_limit", f"{reasons.NO_BOUND}: raise max_epochs"),
        ("dataset=xor rule=multiclass", "cycled", f"{reasons.NO_MACHINE}: samples 1, 2, 3, 4 conflict"),
        ("dataset=xor rule=dual", "epoch_limit", f"{reasons.INSEPARABLE}: samples 1, 2, 3, 4 conflict"),
        (
            "dataset=xor dataset.inputs=4 rule=dual rule.kernel=polynomial max_epochs=3",
            "epoch_limit",
            reasons.NO_KERNEL,
        ),
        ("dataset=xor dataset.inputs=3 rule=dual rule.kernel=rbf max_epochs=1", "epoch_limit", reasons.NO_BOUND),
        (
            "dataset=points dataset.x=[1,2,1] dataset.y=[0,0,1] rule=dual rule.kernel=rbf max_epochs=1",
            "epoch_limit",
            f"{reasons.NO_KERNEL}: samples 1, 3 conflict",
        ),
        ("rule=multiclass learn_theta=false", "cycled", reasons.UNDECIDED),
    ],
)
def test_outcomes_and_their_reasons(overrides, outcome, reason):
    row = one_run(*overrides.split())
    assert row["outcome"] == outcome and row["reason"].startswith(reason) and bool(row["reason"]) == bool(reason)
    assert outcome != "update_limit" or row["updates"] == row["max_updates"]


@pytest.mark.parametrize(
    "overrides",
    [
        "rule=adaline alpha=1",
        "rule=adaline rule.batch=true alpha=0.01 max_epochs=10",  # far from overflowing when it ends
        "rule=relaxation alpha=3",
        "rule=relaxation rule.batch=true alpha=1",
    ],
)
def test_a_run_that_diverges_names_an_alpha_that_does_not(overrides):
    data = ("dataset=iris", "dataset.classes=[versicolor,virginica]", *overrides.split())
    row = one_run(*data)
    [alpha] = re.fullmatch(f"{reasons.DIVERGED}: alpha=(.+) is stable", row["reason"]).groups()
    stable = one_run(*data, f"alpha={alpha}", "max_epochs=5000")
    assert (row["outcome"], stable["outcome"]) == ("diverged", "finished") and max(map(abs, stable["weights"])) < 100


def has_a_linear_machine(x, classes):
    points = np.column_stack([x, np.ones(len(x))])
    rows = [
        np.kron(np.eye(3)[other] - np.eye(3)[own], p) for p, own in zip(points, classes) for other in {0, 1, 2} - {own}
    ]
    return linprog(np.zeros(len(rows[0])), rows, -np.ones(len(rows)), bounds=(None, None)).status == 0


@pytest.mark.parametrize("seed", range(12))
def test_multiclass_is_separable_where_a_linear_program_says_so_and_keeps_its_bound(seed):
    x, classes = np.random.default_rng(seed).normal(size=(6, 2)), np.arange(6) % 3
    runs = bare(
        dataset=(x, classes), rule="multiclass", init="normal", theta=None, max_epochs=10**5, seed=range(3)
    ).runs
    assert (runs["separable"] == has_a_linear_machine(x, classes)).all()
    if runs["separable"][0]:
        assert (runs["updates"] <= runs["bound"]).all()
    else:
        named = [int(number) - 1 for number in re.findall(r"\d+", runs["reason"][0])]
        assert not has_a_linear_machine(x[named], classes[named])


def test_weights_that_have_overflowed_verify_and_classify_nothing():
    cli("rule=adaline", "dataset=wine", "mlflow.enabled=false")
    assert "Verified" in cli("verify").stdout and np.isnan(load().runs["weights"][0]).any()
    x, y = load_wine(return_X_y=True)
    with pytest.raises(ValueError, match="diverged"):
        Perceptron(rule="adaline").fit(x, y).predict(x)


@pytest.mark.parametrize(
    ("overrides", "note"),
    [
        ("rule=adaline alpha=1.2 max_epochs=10", "only an alpha below 0.67 is sure to be stable"),
        ("rule=relaxation dataset=or learn_theta=false theta=0 alpha=1", "can stop so on weights that make errors"),
        ("rule=classic,batch dataset=iris seed=0,1", "With rule=batch nothing is random"),
    ],
)
def test_a_note_keeps_the_reader_from_a_wrong_conclusion(overrides, note):
    assert note in cli(*overrides.split(), *BARE).stdout


@pytest.mark.parametrize(
    "overrides", ["init=least_squares theta=0.5", "init=least_squares", "dataset=iris bias=[1,2,3]"]
)
def test_the_printed_command_repeats_a_fitted_start_and_a_bias(overrides):
    row = one_run(*overrides.split(), "max_epochs=1")
    again = one_run(*arguments_of(cli("show").stdout.partition("Repeat it: ")[2].splitlines()[0]))
    assert (again["weights"], again["thresholds"]) == (row["weights"], row["thresholds"])


def test_finished_is_no_failure():
    printed = cli("rule=adaline,signed", "dataset=and,xor", "seed=range(9)", "mlflow.enabled=false").stdout
    assert "9 of 36 runs converged, and 18 more finished." in printed and printed.count("such as run") == 1
    summary = bare("rule=adaline,signed", "dataset=xor").summary
    assert summary["finished"].tolist() == [1, 0] and summary["median_epochs"].isna().tolist() == [True, False]
    assert summary["reason"].tolist() == ["", reasons.INSEPARABLE]


@pytest.mark.parametrize("rule", ["signed", "hebb", "adaline", "relaxation", "batch", "multiclass", "dual"])
@pytest.mark.parametrize("rows", [slice(None), slice(50, None)], ids=["three classes", "two"])
def test_the_estimator_gives_the_results_of_a_sweep_and_survives_a_pickle(rule, rows):
    x, y = (array[rows] for array in load_iris(return_X_y=True))
    settings = {"rule": rule, "max_epochs": 9, "alpha": 0.001} | ({"rule_kernel": "rbf"} if rule == "dual" else {})
    row, model = one_run(dataset=(x, y), **settings), pickle.loads(pickle.dumps(Perceptron(**settings).fit(x, y)))
    assert (model.coef_.ravel().tolist(), model.outcome_, model.score(x, y)) == (
        row["weights"],
        row["outcome"],
        row["accuracy"],
    )
    scores = model.decision_function(x)
    assert np.array_equal(
        model.classes_[scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0) * 1], model.predict(x)
    )


def test_every_rule_with_every_feature_verifies_and_reports():
    grid = "rule=glob(*) dataset=iris,line dataset.degree=2 dataset.standardize=true dataset.test_fraction=0.3"
    cli(*grid.split(), "init=least_squares", "order=shuffled_once", "max_updates=null,30", "decay=0.1", "plots.max=7")
    assert "48 runs" in cli("verify").stdout
