"""Intervals, folds, curves, comparisons and several sweeps as one, against SciPy and against the runs themselves."""

import io
import math

import numpy as np
import pandas as pd
import pytest
from helpers import BARE, bare, cli, client_for, logged, write
from oracle import fires, net_of, train_unit
from scipy import stats

from perceptron_exp import load, sweep
from perceptron_exp.errors import Refusal

NOISY = ("dataset=clouds", "dataset.n=60", "dataset.distance=1.5", "max_epochs=8")
TABLE = ("dataset=iris", "dataset.classes=[versicolor,virginica]", "dataset.standardize=true", "max_epochs=5")


def corrected(values, ratio):
    """Nadeau and Bengio's interval."""
    return stats.t.interval(
        0.95, len(values) - 1, values.mean(), math.sqrt(values.var(ddof=1) * (1 / len(values) + ratio))
    )


@pytest.mark.parametrize(
    ("overrides", "ratio"),
    [
        ((*NOISY, "dataset.test_n=50", "seed=range(12)"), 0),
        ((*NOISY, "dataset.test_fraction=0.25", "seed=range(12)"), 0),  # each seed has data of its own
        ((*NOISY, "dataset.folds=5"), 1 / 4),
        ((*NOISY, "dataset.folds=5", "seed=range(3)"), 1 / 4 / 3),
        ((*TABLE, "dataset.test_fraction=0.333", "seed=range(12)"), 33 / 67),
        ((*TABLE, "dataset.test_fraction=0.3", "dataset.seed=1", "seed=range(12)"), 0),  # one split
        ((*TABLE, "dataset.folds=7", "seed=range(3)"), 1 / 6),
        ((*TABLE, "dataset.folds=5", "dataset.validation_fraction=0.25"), 20 / 60),
    ],
)
def test_the_summary_has_students_intervals_corrected_where_splits_share_a_table(overrides, ratio):
    results = bare(*overrides, "hydra.sweeper.chunk_size=4")
    runs, [row] = results.runs, results.summary.to_dict("records")
    for name in ("accuracy", "test_accuracy"):
        expected = np.clip(corrected(runs[name], ratio), 0, 1)
        assert [row[f"{name}_low"], row[f"{name}_high"]] == pytest.approx(expected, abs=1e-7)
    assert (row["mean_updates"], row["median_updates"]) == pytest.approx(
        (runs["updates"].mean(), runs["updates"].median())
    )
    assert row["stopped"] == (runs["outcome"] != "converged").sum()


def test_the_intervals_cover_the_truth_about_95_times_in_100():
    """From a zero start alpha changes nothing, so each of its values is another experiment with 20 fresh datasets."""
    grid = ("alpha=range(1,1001)", "seed=range(20)", "dataset.seed=${hydra:job.num}", "dataset.test_n=200")
    results = bare(*NOISY, "rule=averaged", *grid, "report.diagnose=0")
    truth, summary = results.runs["test_accuracy"].mean(), results.summary
    covered = ((summary["test_accuracy_low"] <= truth) & (truth <= summary["test_accuracy_high"])).mean()
    assert len(summary) == 1000 and abs(covered - 0.95) < 3 * math.sqrt(0.95 * 0.05 / 1000)


@pytest.mark.parametrize("stratify", [True, False])
def test_folds_test_every_sample_once_and_validation_rows_come_from_the_rest(stratify):
    results = bare(
        dataset="wine", dataset_folds=4, dataset_validation_fraction=0.2, dataset_stratify=stratify, seed=[0, 1]
    )
    assert results.runs["dataset.fold"].tolist() == [0, 1, 2, 3] * 2 and len(results.summary) == 1
    tests = [results.data(run).query("part == 'test'") for run in range(8)]
    assert sorted(pd.concat(tests[:4]).index) == list(range(1, 179)) and not tests[0].index.equals(tests[4].index)
    counts = np.array([each["label"].value_counts().sort_index() for each in tests[:4]])
    assert (np.ptp(counts, axis=0).max() <= 1) == stratify
    assert results.data(0)["part"].value_counts().to_dict() == {"train": 106, "test": 45, "validation": 27}


def test_the_baseline_answers_the_commonest_class_even_when_one_row_is_left_out():
    results = bare(dataset="wine", dataset_test_fraction=0.5, dataset_stratify=False, seed=range(6))
    for run, baseline in enumerate(results.runs["baseline"]):
        rows = results.data(run)
        assert baseline == (rows["label"][rows["part"] == "test"] == rows["label"].mode()[0]).mean()
    assert bare(dataset="clouds", dataset_n=20, dataset_folds=20).summary["baseline"][0] == 0.5
    assert bare().summary["baseline"][0] == 0.75


def test_curves_have_every_moment_if_they_fit_and_equal_the_stopped_runs():
    grid = (*TABLE[:3], "dataset.test_fraction=0.3", "rule=classic,pocket", "seed=range(70)")
    curves, runs = bare(*grid, "max_epochs=6", "curves.points=30").curves, bare(*grid, "max_epochs=range(1,7)").runs
    assert list(curves) == ["run", "epochs", "updates", "samples", "accuracy", "test_accuracy"]
    assert curves["epochs"].tolist() == [1, 2, 3, 4, 5, 6] * 140 and curves["samples"].equals(runs["epochs"] * 70)
    assert curves[["updates", "accuracy", "test_accuracy"]].equals(runs[["updates", "accuracy", "test_accuracy"]])


def test_curves_of_a_billion_epochs_are_on_a_log_scale_and_verify():
    curves = bare("dataset=xor,and", "max_epochs=1000000000", "curves.points=10").curves
    assert "Verified" in cli("verify").stdout
    assert curves["epochs"][:10].tolist() == [10**k for k in range(10)]
    assert (
        curves["updates"].tolist()[8:10]
        == bare("dataset=xor", "max_epochs=100000000,1000000000").runs["updates"].tolist()
    )
    assert curves["updates"].tolist()[12:] == [17] * 8


def test_a_curve_by_samples_follows_the_plain_loop_step_by_step():
    x, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    curves = bare(dataset=(x, y), alpha=1, max_epochs=500, curves_points=40, curves_by="samples").curves
    steps = train_unit(x, [y], [[0, 0, 0]], 1, 500).steps
    for row in curves.itertuples():
        epoch, *_, [[*w, theta]] = steps[row.samples - 1]
        right = sum(fires(net_of(w, theta, point), 1) == target for point, target in zip(x, y))
        assert (row.epochs, row.updates, row.accuracy) == (
            epoch,
            sum(any(s[3]) for s in steps[: row.samples]),
            right / 4,
        )


def test_paired_differences_equal_scipys():
    results = bare(*NOISY, "dataset.test_n=80", "rule=classic,averaged,pocket", "dataset.noise=0,0.2", "seed=range(15)")
    table, runs = results.compare("rule"), results.runs.set_index(["dataset.noise", "rule"]).sort_index(kind="stable")
    assert table[["dataset.noise", "rule"]].to_numpy().tolist()[2:4] == [[0, "pocket"], [0.2, "classic"]]
    for row in table.dropna(subset="difference").itertuples():
        theirs, ours = (runs["test_accuracy"][row[1], rule].to_numpy() for rule in ("classic", row.rule))
        assert (row.low, row.high) == pytest.approx(stats.ttest_rel(ours, theirs).confidence_interval())
    assert table["difference"].count() == 4 and len(results.compare("rule", dataset_noise=0.2, seed=range(5))) == 3


def test_a_setting_is_chosen_for_each_seed_and_fold_on_the_validation_rows():
    grid = ("dataset.folds=4", "dataset.validation_fraction=0.3", "init=normal", "alpha=0.001,0.1,1", "seed=range(3)")
    results = bare(*TABLE, *grid, "rule=classic,averaged")
    runs = results.runs
    chosen = runs.loc[runs.groupby(["rule", "seed", "dataset.fold"])["validation_accuracy"].idxmax()]
    ours, theirs = (chosen["test_accuracy"][chosen["rule"] == rule].to_numpy() for rule in ("averaged", "classic"))
    row = results.compare("rule", choose="alpha").iloc[1]
    assert (row["low"], row["high"]) == pytest.approx(corrected(ours - theirs, 25 / 52))
    printed = pd.read_csv(io.StringIO(cli("compare", "rule", "--choose", "alpha", "--format", "csv").stdout))
    assert printed["difference"][1] == pytest.approx((ours - theirs).mean())
    assert f"averaged & ${ours.mean():.3f}$" in cli("compare", "rule", "--choose", "alpha", "--format", "tex").stdout


def test_an_option_that_lacks_a_key_is_compared_with_each_of_its_values():
    results = bare(
        "rule=classic,margin", "rule.margin=0.1,0.3", "init=zeros,uniform", "init.seed=range(6)", "max_epochs=30"
    )
    table = results.compare("rule", "updates", init="uniform")
    assert table["pairs"].tolist() == [0, 6, 6] and table["at_least"].tolist() == [True] * 3
    assert results.compare("init", "updates", rule="classic")["pairs"].tolist() == [0, 6]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda results: results.compare("rule"), "hold no rows out.*Choose from epochs, updates"),
        (lambda results: results.compare("rules", "epochs"), "no setting rules. Those that vary are: rule, seed"),
        (lambda results: results.compare("alpha", "epochs"), "alpha has one value"),
        (lambda results: results.compare("rule", "epochs", choose="alpha"), "set dataset.validation_fraction"),
        (lambda results: results.compare("rule", "epochs", alpha=3), "No run has alpha=3. Choose from 0.01"),
        (lambda results: results.compare("rule", "epochs", choose="seed"), "seed cannot be chosen"),
        (lambda results: results.compare("rule", "validation_accuracy", choose="alpha"), "the rows that made it"),
        (lambda results: results.plot("rule", "speed"), "no measure speed. Choose from"),
        (lambda results: results.curves, "curves.points=30"),
    ],
)
def test_an_unknown_name_gets_those_that_exist(ask, message):
    with pytest.raises(Refusal, match=message):
        ask(bare("rule=classic,margin", "seed=0,1"))


def test_more_seeds_are_just_one_more_sweep():
    grid = (*TABLE, "dataset.folds=3", "rule=classic,averaged", "curves.points=3")
    whole = bare(*grid, "seed=range(7)")
    bare(*grid, "seed=range(4)", name="first"), bare(*grid, "seed=range(2,7)", name="more seeds")
    both = load(["first", "more seeds"])
    assert both.runs["sweep"].value_counts().to_dict() == {"first": 24, "more seeds": 18} and len(both.curves) == 42 * 3
    shared = [name for name in both.summary if name != "reason"]
    pd.testing.assert_frame_equal(both.summary[shared], whole.summary[shared], check_dtype=False)
    pd.testing.assert_frame_equal(both.compare("rule"), whole.compare("rule"))
    assert both.model(41)[-1].coef_.ravel().tolist() == both.runs["weights"][41].tolist()


def test_sweeps_of_one_name_are_told_apart_by_their_folders():
    folders = [bare("name=same", seed=seed).folder for seed in (0, 1)]
    assert load(folders).runs["sweep"].tolist() == [folder.as_posix() for folder in folders]


def test_sweeps_whose_data_differ_under_one_name_are_not_pooled():
    folders = []
    for last in (1, 0):
        write("t.csv", f"a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,{last}\n")
        folders.append(bare(dataset="csv", dataset_path="t.csv").folder)
    both = load(folders)
    assert len(both.runs) == 2 and both.summary["converged"].tolist() == [1, 0] and both.summary["data"].nunique() == 2


def test_zipped_keys_advance_together():
    grid = ("dataset=teacher", "dataset.dim=2,2,5", "alpha=1,2", "dataset.n=10,20,30", "rule=classic,hebb,signed")
    runs = bare(*grid, zip=["dataset.dim", "dataset.n", "rule"]).runs
    expected = [[2, 10, "classic"], [2, 20, "hebb"], [5, 30, "signed"]]
    assert runs[["dataset.dim", "dataset.n", "rule"]].to_numpy().tolist() == [each for each in expected for _ in "12"]


def test_studies_and_arrays_are_swept():
    studies = ["gates", "li_hang", "negnevitsky"]
    together = bare(experiment=studies, trace=False)
    apart = pd.concat([bare(experiment=study, trace=False).runs for study in studies], ignore_index=True)
    assert together.runs[["epochs", "updates"]].equals(apart[["epochs", "updates"]]) and len(together.summary) == 35
    assert together.runs["experiment"].tolist()[31:] == ["gates", "li_hang", "li_hang", "negnevitsky"]
    arrays = sweep(dataset={"up": ([0, 1], [0, 1]), "xor": ([0, 1, 2], [0, 1, 0])}, alpha=[1, 2])
    assert arrays.summary[["dataset", "converged"]].to_numpy().tolist() == [["up", 1]] * 2 + [["xor", 0]] * 2
    assert "Verified" in cli("verify", together.folder).stdout and "Verified" in cli("verify").stdout


def test_a_name_finds_the_sweep_and_reaches_mlflow_with_the_tags():
    cli("name=week 2/a", "mlflow.tags={course:ml}", "+mlflow.tags.week=2", "plots.max=0")
    cli("dataset=xor", *BARE)
    assert load("week 2/a").folder.name.endswith("_week-2-a") and "AND" in cli("show", "week 2/a").stdout
    assert "Did you mean week 2/a" in cli("verify", "week 2", status=1).stderr
    [parent], [child] = logged(client_for())
    assert parent.info.run_name == "week 2/a" and {"course": "ml", "week": "2"}.items() <= child.data.tags.items()
    next(load().folder.glob("runs/*")).unlink()
    lines = cli("list").stdout.splitlines()
    assert (
        lines[1].startswith("week 2/a")
        and lines[1].endswith("AND: converged in 18 epochs.")
        and "unfinished" in lines[2]
    )


def test_a_sweep_that_holds_rows_out_opens_with_the_best_and_its_rivals():
    grid = (*NOISY, "dataset.test_n=500", "rule=classic,averaged", "alpha=0.1,1", "init=uniform", "seed=range(40)")
    lines, summary = cli(*grid, *BARE).stdout.splitlines(), load().summary
    best, second = summary.sort_values("place").iloc[0], summary.sort_values("place").iloc[1]
    interval = f"{best['mean_test_accuracy']:.1%} ({best['test_accuracy_low']:.1%} to {best['test_accuracy_high']:.1%})"
    assert lines[0] == f"Best test accuracy: {interval}, with rule=averaged alpha={best['alpha']:g}."
    assert lines[1] == f"These cannot be told from it: rule=averaged alpha={second['alpha']:g}. It beats the other 2."
    assert "commonest class, is 50.0%" in lines[2] and "picked on the test rows" in lines[4]


def test_repeats_of_one_run_are_not_taken_for_evidence():
    same = ("dataset=breast_cancer", "dataset.test_fraction=0.3", "dataset.seed=0", "seed=range(4)", "max_epochs=2,3")
    printed = cli(*same, *BARE).stdout
    assert "they count as one run" in printed and "ahead of" not in printed and "95%" not in printed


def test_validation_rows_alone_are_reported_and_intervals_stay_shares():
    grid = ("dataset=iris", "dataset.validation_fraction=0.3", "max_epochs=2,20", "seed=0,1")
    lines, summary = cli(*grid, *BARE).stdout.splitlines(), load().summary
    assert lines[1].startswith(f"Validation accuracy: {summary['mean_validation_accuracy'].min():.1%} to ")
    assert summary["validation_accuracy_high"].max() == 1 and summary["validation_accuracy_low"].min() >= 0


def test_other_sweeps_open_with_training_accuracy_or_with_epochs():
    lines = cli("dataset=xor,xnor,and", *BARE).stdout.splitlines()
    worst = load().runs["accuracy"].min()
    assert lines[0] == f"Training accuracy: {worst:.1%} to 100.0%, over 3 settings. 1 of 3 runs converged."
    assert lines[2] == "The commonest reason, in 2 runs: no hyperplane separates the data."
    printed = cli("init=uniform", "seed=range(60)", "max_epochs=30", *BARE).stdout
    won = load().runs.query("outcome == 'converged'")
    assert f"Those took {won['epochs'].min()} to {won['epochs'].max()} epochs" in printed and "at least" in printed


def test_of_many_settings_no_rule_is_cut_and_each_has_its_place():
    printed = cli("rule=classic,normalized,margin", "alpha=logspace(0.001,1,40)", *BARE).stdout
    places = pd.read_csv(load().folder / "summary.csv").groupby("rule")["place"].min()
    assert all(f"{place}  {rule} " in printed for rule, place in places.items()) and places.max() > 20


def test_a_tie_for_the_best_is_named_where_there_are_no_intervals():
    printed = cli("dataset=clouds", "dataset.test_fraction=0.3", "alpha=1,2", *BARE).stdout
    assert "with alpha=1.\nAs high: alpha=2." in printed
