import itertools
import tracemalloc

import numpy as np
import pytest
from helpers import BARE, GATE_X, bare, cli, one_run, write
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from perceptron_exp import load
from perceptron_exp.datasets.dataset import Dataset
from perceptron_exp.learn import reasons, theory
from perceptron_exp.learn.train import Problem, train
from perceptron_exp.settings import Rule, Settings

THIN = {"dataset": "teacher", "dataset_dim": 30, "dataset_n": 300, "dataset_margin": 0.001, "max_epochs": 3}
ONE_EPOCH = {"dataset_coding": "bipolar", "theta": 0, "alpha": 1, "max_epochs": 1}
ON_THE_LINE = {"dataset": "points", "dataset_x": [[1, 0], [-1, 0], [0, 1]], "dataset_y": [1, 1, 0], "theta": 0}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"dataset": "xor"}, f"{reasons.INSEPARABLE}: samples 1, 2, 3, 4 conflict"),
        ({"dataset": "xor", "learn_theta": False, "rule": "pocket"}, reasons.INSEPARABLE),
        ({"dataset": "points", "dataset_x": [0.1, 0.2, 0.2], "dataset_y": [0, 0, 1]}, "samples 2, 3 conflict"),
        ({"dataset": "points", "dataset_x": [1, 2, 3], "dataset_y": ["a", "b", "c"]}, "b against the rest"),
        ({"dataset": "nand", "learn_theta": False}, f"{reasons.FIXED_THETA}: set learn_theta=true"),
        ({"learn_theta": False, "theta": 0}, reasons.FIXED_THETA),
        ({"learn_theta": False, "rule": "margin", "rule_margin": 0.2}, reasons.FIXED_THETA),
        ({"learn_theta": False, "alpha": 1}, reasons.COARSE),
        ({"theta": 0, "max_epochs": 2}, f"{reasons.MORE_EPOCHS}: at most 51 updates"),
        (THIN, reasons.MORE_EPOCHS),
        (THIN | {"rule": "normalized"}, reasons.NO_BOUND),
        (
            ON_THE_LINE | {"learn_theta": False, "max_epochs": 1, "init": "given", "init_weights": [1, 0]},
            reasons.NO_BOUND,
        ),
        (ONE_EPOCH, f"{reasons.UNCONFIRMED}: raise max_epochs by 1"),
        (ONE_EPOCH | {"rule": "margin", "rule_margin": 5}, reasons.MORE_EPOCHS),
        (ON_THE_LINE | {"learn_theta": False, "tie": 0}, reasons.FIXED_THETA),
        ({"alpha": 1e-30, "init": "given", "init_weights": [1, 1]}, reasons.ROUNDING),
    ],
)
def test_each_failure_gets_its_reason(settings, reason):
    assert reason in one_run(**settings)["reason"]


@pytest.mark.parametrize(("inputs", "separable"), [(2, 14), (3, 104), (4, 1882)])
def test_the_solver_finds_every_separable_truth_table(inputs, separable):
    x = np.array(list(itertools.product([0.0, 1.0], repeat=inputs)))
    tables = (np.arange(2 ** len(x))[:, None] >> np.arange(len(x))) & 1
    # Reordering or negating inputs, or negating the output, keeps separability. So one table stands for its class.
    least = np.arange(len(tables))
    for order, flips in itertools.product(itertools.permutations(range(inputs)), x):
        numbers = tables @ 2 ** (abs(x[:, order] - flips) @ 2 ** np.arange(inputs)[::-1]).astype(int)
        least = np.minimum(least, np.minimum(numbers, len(tables) - 1 - numbers))
    verdicts = {function: theory.examine(x, tables[function] == 1).solvable for function in np.unique(least)}
    assert None not in verdicts.values()
    assert sum(verdicts[function] for function in least) == separable


def test_margin_and_radius_are_those_of_the_points_with_a_one():
    finding = theory.examine(np.array(GATE_X, float), np.array([0, 0, 0, 1], bool))
    assert (finding.margin, finding.radius) == pytest.approx((17**-0.5, 3**0.5))


@pytest.mark.parametrize(("gap", "offset"), [(1e-3, 0), (1e-9, 0), (1, 1.7e9)])
def test_a_thin_gap_is_separable_and_a_thin_overlap_is_not(gap, offset):
    x = np.array([[-3], [0], [gap], [5.0]]) + offset
    assert theory.examine(x, np.array([0, 0, 1, 1], bool)).solvable is True
    assert theory.examine(x, np.array([0, 1, 0, 1], bool)).solvable is False


def test_the_solver_does_not_claim_what_it_cannot_check():
    x = np.array([[-3], [1], [np.nextafter(1, 2)], [5.0]])
    assert theory.examine(x, np.array([0, 0, 1, 1], bool)).solvable is not False


def test_one_wrong_label_among_many_rows_is_found():
    x = np.random.default_rng(0).normal(size=(20_000, 6))
    y = x[:, 0] > 0
    assert theory.examine(x, y).margin > 0
    culprit = int(abs(x[:, 0] - 0.5).argmin())
    y[culprit] = False
    assert culprit in theory.examine(x, y).conflict


@settings(max_examples=300)
@given(st.integers(0, 2**32), st.booleans(), st.sampled_from([0.0, 0.5, -2.0]), st.sampled_from([None, 0.0, 0.3]))
def test_no_run_exceeds_its_bound(seed, learn_theta, theta, margin):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rng.integers(1, 8), rng.integers(1, 4))).round(1) + 0.05
    y = x @ rng.normal(size=x.shape[1]) >= theta
    starts = rng.normal(size=(20, 1, x.shape[1] + 1)).round(1) * rng.choice([0, 1, 5], (20, 1, 1))
    starts[:, 0, -1] = theta
    alpha, larger = rng.choice([0.001, 0.03, 1], 20), max(abs(theta), margin or 0) or 1
    fixed = None if learn_theta else theory.Fixed(theta / larger, margin and margin / larger, 1)
    finding = theory.examine(x, y, fixed)
    assert finding.solvable or margin is not None
    chosen = Settings(alpha, None, learn_theta, 20_000, rule=Rule(margin=margin))
    bounds = theory.mistake_bound(finding, starts[:, 0], alpha, margin or 0.0, learn_theta)
    assert not (train(Problem(Dataset(x[None], y[None, None])), chosen, starts).updates > bounds * (1 + 1e-9)).any()
    assert not learn_theta or np.isfinite(bounds).all()


def test_stored_bounds_hold_across_rules_and_conventions():
    grid = {
        "rule": ["classic", "margin"],
        "activation": ["step", "sign"],
        "learn_theta": [True, False],
        "theta": [0, 0.5],
    }
    runs = bare(dataset=["and", "or", "teacher"], init="rands", init_seed=range(20), max_epochs=3000, **grid).runs
    assert runs["bound"].notna().mean() > 0.7
    assert not (runs["updates"] > runs["bound"]).any()


@pytest.mark.parametrize("rule", ["classic", "pocket"])
def test_a_run_is_told_that_one_more_epoch_would_do_exactly_when_it_would(rule):
    grid = {"dataset": "clouds", "dataset_n": 6, "init": "uniform", "seed": range(100), "report_diagnose": 0}
    short, longer = (bare(rule=rule, max_epochs=epochs, **grid).runs for epochs in (3, 4))
    told = short["reason"].str.startswith(reasons.UNCONFIRMED)
    assert told.any() and told.equals((longer["epochs"] == 4) & (longer["outcome"] == "converged"))


def test_advice_to_standardize_has_been_tried():
    write("pixels.csv", "a,b,y\n600,90,1\n880,360,0\n390,10,1\n1150,490,0\n500,140,0\n1250,450,1\n")
    printed = cli("dataset=csv", "dataset.path=pixels.csv", *BARE).stdout
    scaled = one_run(dataset="csv", dataset_path="pixels.csv", dataset_standardize=True)
    assert scaled["outcome"] == "converged"
    assert f"With dataset.standardize=true, run 0 converges in {scaled['epochs']} epochs." in printed


@pytest.mark.parametrize("seed", range(12))
def test_the_margin_is_the_widest(seed):
    """Against a general optimiser, on data with the many ties that trip least squares."""
    rng = np.random.default_rng(seed)
    x = rng.integers(-3, 4, (25, 5)).astype(float)
    y = x @ rng.normal(size=5) > 0.3
    rows = np.column_stack([x, -np.ones(25)]) * np.where(y, 1, -1)[:, None]
    clears = {"type": "ineq", "fun": lambda v: rows @ v - 1, "jac": lambda v: rows}
    shortest = minimize(lambda v: v @ v, np.zeros(6), jac=lambda v: 2 * v, constraints=clears, tol=1e-10)
    finding = theory.examine(x, y)
    assert finding.is_widest and finding.margin == pytest.approx(shortest.fun**-0.5, rel=1e-5)


def test_a_separator_that_is_not_the_widest_gives_a_bound_but_no_margin(monkeypatch):
    monkeypatch.setattr("scipy.optimize.nnls", lambda a, b, maxiter: (np.array([1.0, 1, 0, 1]), 0.0))
    run = one_run(dataset="points", dataset_x=[[0, 9], [3, 0], [1, 1], [9, 9]], dataset_y=[0, 0, 0, 1])
    assert np.isnan(run["margin"]) and run["updates"] <= run["bound"]


def test_memory_for_wide_data_is_in_step_with_it():
    x = np.random.default_rng(0).normal(size=(20, 20_000))
    x[1] = x[0]
    tracemalloc.start()
    verdicts = [theory.examine(x[first:], np.arange(first, 20) % 2 == 0).solvable for first in (0, 1)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert verdicts == [False, True] and peak < 20 * x.nbytes


def test_a_layer_has_its_narrowest_margin_and_the_sum_of_its_bounds():
    def run(y):
        return one_run(dataset="points", dataset_x=GATE_X, dataset_y=y)

    layer, alone = run([[0, 0], [0, 0], [0, 1], [1, 1]]), [run([0, 0, 0, 1]), run([0, 0, 1, 1])]
    assert layer["margin"] == alone[0]["margin"] < alone[1]["margin"]
    assert layer["bound"] == alone[0]["bound"] + alone[1]["bound"]


def test_a_conflict_is_given_in_the_users_own_row_numbers():
    write("t.csv", "a,y\n,0\n0.5,0\n,1\n1.5,1\n2.5,0\n")
    assert "samples 2, 4, 5 conflict" in one_run(dataset="csv", dataset_path="t.csv", dataset_missing="drop")["reason"]


def test_covers_formula():
    assert [theory.cover_share(count, 5) for count in (1, 5, 6, 10)] == pytest.approx([1, 1, 62 / 64, 0.5])


def test_diagnosis_stops_at_its_budget_in_run_order_and_report_does_the_rest():
    grid = {"dataset": "boolean", "dataset_inputs": 3, "dataset_function": range(256), "theta": 0, "report_diagnose": 5}
    first, second = bare("hydra.sweeper.chunk_size=7", **grid).runs, bare(**grid).runs
    assert first.equals(second)
    failed = first["reason"][first["outcome"] != "converged"]
    assert failed.map(reasons.cause_of).tolist() == [reasons.INSEPARABLE] * 5 + [reasons.NOT_DIAGNOSED] * 147
    assert "147 failed runs went without a reason" in cli("report").stdout
    cli("report", "--diagnose")
    after = load().runs
    assert after["reason"].str.startswith(reasons.INSEPARABLE).sum() == 152 and after["margin"].notna().sum() == 104
    cli("verify")
