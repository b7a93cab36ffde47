import tracemalloc

import numpy as np
import pytest
from helpers import BARE, GATE_X, bare, cli, one_run, write
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from perceptron_exp import load
from perceptron_exp.datasets.dataset import Dataset
from perceptron_exp.engine.problem import Problem
from perceptron_exp.engine.train import train
from perceptron_exp.rules.chosen import ChosenRule
from perceptron_exp.schema import Settings
from perceptron_exp.theory import bounds, checks, examine, rank, reasons, wolfe
from perceptron_exp.theory.diagnosis import Ended, diagnose, with_learned_theta
from perceptron_exp.theory.examine import is_separable
from perceptron_exp.theory.highs import solve_by_highs
from perceptron_exp.theory.questions import SOLVABLE, UNSETTLED, UNSOLVABLE, Findings

THIN = {"dataset": "teacher", "dataset_dim": 30, "dataset_n": 300, "dataset_margin": 0.001, "max_epochs": 3}
ONE_EPOCH = {"dataset_coding": "bipolar", "theta": 0, "alpha": 1, "max_epochs": 1}
ON_THE_LINE = {"dataset": "points", "dataset_x": [[1, 0], [-1, 0], [0, 1]], "dataset_y": [1, 1, 0], "theta": 0}


def question_of(x, y):
    dataset = Dataset(np.asarray(x, float)[None], np.asarray(y, bool)[None, None])
    return with_learned_theta(Problem(dataset), 0, np.zeros(1, int))[0]


def margin_of(x, y):
    """The widest, or NaN."""
    findings = examine.examine(question := question_of(x, y))
    return bounds.margins(question, findings)[0] if findings.is_widest[0] else np.nan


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
def test_every_truth_table_gets_a_verdict_by_default_and_from_the_quick_solver(inputs, separable, monkeypatch):
    monkeypatch.setattr(examine, "solve_by_highs", None)
    runs = bare(dataset="boolean", dataset_inputs=inputs, dataset_function=range(2**2**inputs), theta=0, alpha=1).runs
    converged = runs["outcome"] == "converged"
    assert (
        converged.sum() == separable
        and runs["separable"].equals(converged)
        and runs["margin"].notna().equals(converged)
    )
    assert runs["reason"][~converged].str.startswith(reasons.INSEPARABLE).all()


def test_margin_and_radius_are_those_of_the_points_with_a_one():
    assert (one_run()["margin"], one_run()["radius"]) == pytest.approx((17**-0.5, 3**0.5))


def test_separable_is_for_the_threshold_that_the_run_has():
    results = bare(dataset="boolean", learn_theta=[True, False], dataset_function=range(16), max_epochs=1000)
    assert results.runs["separable"].equals(results.runs["outcome"] == "converged")
    assert results.summary.groupby("learn_theta")["separable"].sum().to_dict() == {False: 7, True: 14}
    assert results.runs["margin"].max() < 10  # FALSE is learned by w = 0, which has no margin


@pytest.mark.parametrize(("gap", "offset"), [(1e-3, 0), (1e-9, 0), (1, 1.7e9)])
def test_a_thin_gap_is_separable_and_a_thin_overlap_is_not(gap, offset):
    x = np.array([[-3], [0], [gap], [5.0]]) + offset
    assert is_separable(x, np.array([0, 0, 1, 1], bool)) is True
    assert is_separable(x, np.array([0, 1, 0, 1], bool)) is False


def test_the_solver_does_not_claim_what_it_cannot_check():
    x = np.array([[-3], [1], [np.nextafter(1, 2)], [5.0]])
    assert is_separable(x, np.array([0, 0, 1, 1], bool)) is not False


def test_one_wrong_label_among_many_rows_is_found():
    x = np.random.default_rng(0).normal(size=(20_000, 6))
    y = x[:, 0] > 0
    assert margin_of(x, y) > 0
    culprit = int(abs(x[:, 0] - 0.5).argmin())
    y[culprit] = False
    assert culprit in examine.examine(question_of(x, y)).answers.support[0]


@settings(max_examples=300)
@given(st.integers(0, 2**32), st.booleans(), st.sampled_from([0.0, 0.5, -2.0]), st.sampled_from([None, 0.0, 0.3]))
def test_no_run_exceeds_its_bound(seed, learn_theta, theta, margin):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rng.integers(1, 8), rng.integers(1, 4))).round(1) + 0.05
    y = x @ rng.normal(size=x.shape[1]) >= theta
    starts = rng.normal(size=(20, 1, x.shape[1] + 1)).round(1) * rng.choice([0, 1, 5], (20, 1, 1))
    starts[:, 0, -1] = theta
    rule = ChosenRule(parameters={} if margin is None else {"margin": margin})
    chosen = Settings(rng.choice([0.001, 0.03, 1], 20), None, learn_theta, 20_000, rule=rule)
    fits = train(problem := Problem(Dataset(x[None], y[None, None])), chosen, starts)
    found = diagnose(Ended(problem, chosen, None, starts, fits.outcome, fits.errors), np.arange(20))
    assert (found.separable == 1).all() or margin is not None
    assert not (fits.updates > found.bound).any()
    assert not learn_theta or np.isfinite(found.bound).all()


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
    assert margin_of(x, y) == pytest.approx(shortest.fun**-0.5, rel=1e-5)


def test_a_separator_that_is_not_the_widest_gives_a_bound_but_no_margin(monkeypatch):
    monkeypatch.setattr(examine, "solve_by_wolfe", lambda *_: None)  # so HiGHS answers
    run = one_run(dataset="points", dataset_x=[[0, 9], [3, 0], [1, 1], [9, 9]], dataset_y=[0, 0, 0, 1])
    assert np.isnan(run["margin"]) and run["updates"] <= run["bound"] and run["separable"]


def random_problem(seed):
    rng = np.random.default_rng(seed)
    n, inputs = rng.choice([2, 5, 12, 30, 700]), rng.choice([1, 2, 4, 9, 14])
    x = rng.normal(size=(n, inputs)) * 10.0 ** rng.integers(-2, 3, inputs)
    x = [x, x.round(1), np.sign(x), np.abs(np.sign(x.round()))][seed % 4]
    return x, (x @ rng.normal(size=inputs) > 0) ^ (rng.random(n) < rng.choice([0, 0.003, 0.2]))


@pytest.mark.parametrize("seeds", [range(first, first + 60) for first in range(0, 240, 60)], ids=str)
def test_the_two_solvers_agree_and_a_named_conflict_is_one(seeds):
    verdicts = []
    for seed in seeds:
        question = question_of(*(problem := random_problem(seed)))
        quick, slow, todo = Findings.blank(question), Findings.blank(question), np.zeros(1, int)
        wolfe.solve_by_wolfe(question, todo, quick.answers, False)
        solve_by_highs(question, 0, slow.answers)
        checks.check(question, todo, quick)
        assert quick.verdict[0] == (UNSOLVABLE if slow.answers.is_conflict[0] else SOLVABLE), seed
        assert quick.is_widest[0] == (quick.verdict[0] == SOLVABLE), seed
        if quick.verdict[0] == UNSOLVABLE:
            named = quick.answers.support[0][quick.answers.support[0] >= 0]
            solve_by_highs(
                part := question_of(*(each[named] for each in problem)), 0, answers := Findings.blank(part).answers
            )
            assert answers.is_conflict[0], seed
        verdicts.append(quick.verdict[0])
    assert 10 < verdicts.count(SOLVABLE) < 55


@pytest.mark.parametrize(
    ("x", "y", "claim"),
    [
        (GATE_X, [0, 0, 0, 1], {"solution": [1, 1, 2]}),  # it runs through a sample
        (GATE_X, [0, 0, 0, 1], {"solution": [1, 1, 0.5]}),
        (GATE_X, [0, 0, 0, 1], {"support": [0, 1, 2, 3]}),  # a share is negative
        (GATE_X, [0, 1, 1, 0], {"support": [0, 1, 3, -1]}),  # the rows are independent
        ([[0, 0], [1, 1], [2, 2.000001]], [0, 1, 0], {"support": [0, 1, 2, -1]}),  # but only just
        ([[0.1, 0.1], [1.1, 1.1], [2.1, np.nextafter(2.1, 3)]], [0, 1, 0], {"support": [0, 1, 2, -1]}),
    ],
)
def test_a_wrong_answer_does_not_pass_the_check(x, y, claim):
    findings = Findings.blank(question := question_of(x, y))
    for name, values in claim.items():
        getattr(findings.answers, name)[0] = values
    findings.answers.is_conflict[0] = "support" in claim
    checks.check(question, np.zeros(1, int), findings)
    assert findings.verdict[0] == UNSETTLED


def test_a_minor_that_is_a_multiple_of_the_first_prime_is_not_taken_for_zero():
    def dependent(rows):
        return rank.are_dependent(np.array(rows, float), np.zeros((2, 2)))

    assert not dependent([[rank._PRIMES[0] + 1, 1], [1, 1]]) and dependent([[0.1, 0.3], [0.7, 2.1]])


def wide_table(kind):
    rng = np.random.default_rng(1)
    if kind == "computed":
        return rng.normal(size=(400, 90)) @ rng.normal(size=(90, 120))
    rare = np.array([0.5, 0.3, 0.17, 0.02, 0.01])
    x = np.hstack([np.eye(5)[rng.choice(5, 400, p=rare)] for _ in range(25)])
    return x if kind == "one-hot" else (x - x.mean(axis=0)) / (x.std(axis=0) + 0.1)


@pytest.mark.parametrize("kind", ["one-hot", "standardized", "computed"])
def test_wide_tables_with_dependent_columns_get_a_verdict(kind):
    x = wide_table(kind)
    assert is_separable(x, np.random.default_rng(2).random(400) < 0.5) is False
    assert is_separable(x, x[:, :3].sum(axis=1) > 0.2) is True


@pytest.mark.parametrize("inputs", [20, 60, 100])
def test_whole_numbers_with_an_exponentially_thin_margin_are_never_called_inseparable(inputs):
    x = np.eye(inputs) - np.tril(np.ones((inputs, inputs)), -1)  # weights 1, 2, 4, ... give every row a net of 1
    assert is_separable(np.vstack([x, -x]), np.arange(2 * inputs) < inputs) in (True, None)[: 1 + (inputs > 20)]


def test_the_solver_gives_the_same_bits_in_plain_python():
    for seed in range(8, 40):
        x, y = random_problem(seed)
        question = question_of(x[:30], y[:30])
        compiled = examine.examine(question_of(np.ones((3000, 1)), np.ones(3000))) and examine.examine(question)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(wolfe, "_solve_all", wolfe._solve_all.function)
            patch.setattr(checks, "_check_all", checks._check_all.function)
            plain = examine.examine(question)
        assert [each.tobytes() for each in (*plain[:-1], *plain.answers)] == [
            each.tobytes() for each in (*compiled[:-1], *compiled.answers)
        ]


def test_memory_for_wide_data_is_in_step_with_it():
    x = np.random.default_rng(0).normal(size=(20, 20_000))
    x[1] = x[0]
    tracemalloc.start()
    verdicts = [is_separable(x[first:], np.arange(first, 20) % 2 == 0) for first in (0, 1)]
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
    assert [bounds.cover_share(count, 5) for count in (1, 5, 6, 10)] == pytest.approx([1, 1, 62 / 64, 0.5])


def test_only_solves_that_would_far_outlast_the_training_stay_under_the_budget_and_report_does_the_rest():
    grid = {"dataset": "random_labels", "dataset_n": 400, "dataset_dim": 130, "report_diagnose": 5}
    grid |= {"max_epochs": [2, 65], "seed": range(6)}
    first, second = bare("hydra.sweeper.chunk_size=5", **grid).runs, bare(**grid).runs
    assert first.equals(second)
    causes = first["reason"].map(reasons.cause_of).tolist()
    assert causes == [reasons.INSEPARABLE] * 2 + [reasons.NOT_DIAGNOSED] * 4 + [reasons.INSEPARABLE] * 6
    assert load().summary["separable"].isna().tolist() == [True, False]
    assert "4 failed runs went without a reason" in cli("report").stdout
    cli("report", "--diagnose")
    assert load().runs["separable"].tolist() == [False] * 12
    cli("verify")
    assert bare(dataset="xor", report_diagnose=0).runs["reason"][0].startswith(reasons.NOT_DIAGNOSED)


def test_the_studies_leave_no_run_undiagnosed_and_capacity_follows_cover():
    assert bare("experiment=noise", seed=range(110)).runs["separable"].notna().all()
    results = bare("experiment=capacity", max_epochs=10)
    assert results.runs["separable"].notna().all()
    for row in results.summary.to_dict("records"):
        share = bounds.cover_share(row["dataset.n"], row["dataset.dim"] + 1)
        assert abs(row["separable"] / 300 - share) <= 4 * np.sqrt(share * (1 - share) / 300) + 0.004
