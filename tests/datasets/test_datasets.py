import numpy as np
import pytest
import sklearn.datasets
from helpers import GATE_X, bare, one_run, source_of
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.preprocessing import PolynomialFeatures

from perceptron_exp.datasets.build import build, build_many
from perceptron_exp.datasets.dataset import from_arrays


@pytest.mark.parametrize(("gate", "function"), {"and": 8, "or": 14, "xor": 6, "nand": 7, "nor": 1, "xnor": 9}.items())
def test_gates_are_truth_tables_in_counting_order(gate, function):
    named, numbered = (build(source, {}) for source in (source_of(gate), source_of("boolean", function=function)))
    assert named.x[0].tolist() == GATE_X
    assert np.array_equal(named.targets, numbered.targets)


def test_not_bipolar_coding_and_tables_past_64_bits():
    gate = build(source_of("not", coding="bipolar"), {})
    assert (gate.x.ravel().tolist(), gate.targets.ravel().tolist()) == ([-1, 1], [True, False])
    wide = one_run(dataset="boolean", dataset_inputs=7, dataset_function=2**127)
    assert wide["weights"] == one_run(dataset_inputs=7)["weights"] and wide["dataset.function"] == str(2**127)


@pytest.mark.parametrize("dataset", ["clouds", "teacher", "random_labels"])
def test_a_run_depends_on_its_seed_and_not_on_its_place_in_the_grid(dataset):
    common = {
        "dataset": dataset,
        "init": "normal",
        "order": "shuffled",
        "dataset_test_fraction": 0.3,
        "dataset_standardize": True,
    }
    many, alone = bare(seed=range(50), **common).runs, one_run(seed=33, **common)
    assert many["weights"][33].tolist() == alone["weights"] != many["weights"][34].tolist()


def test_default_clouds_nearly_always_separate():
    assert (bare(dataset="clouds", seed=range(500)).runs["outcome"] == "converged").mean() > 0.99


def test_clouds_lie_as_far_apart_and_as_wide_as_asked():
    dataset = build(source_of("clouds", n=20_000, dim=5, distance=3, spread=0.7), {})
    ones, zeros = (dataset.x[0, dataset.targets[0, 0] == side] for side in (True, False))
    assert np.linalg.norm(ones.mean(axis=0) - zeros.mean(axis=0)) == pytest.approx(3, abs=0.04)
    assert ones.std(axis=0) == pytest.approx(0.7, abs=0.03)


def test_noise_flips_that_share_of_labels_and_moves_no_point():
    clean, noisy = (
        build(source_of("clouds", n=200, dim=3, distance=4, spread=1, noise=noise), {}) for noise in (0, 0.1)
    )
    assert np.array_equal(clean.x, noisy.x) and (clean.targets != noisy.targets).sum() == 20


def test_the_teacher_keeps_its_margin():
    runs = bare(dataset="teacher", dataset_margin=0.4, dataset_dim=5, theta=0, learn_theta=False, seed=range(20)).runs
    assert runs["margin"].between(0.4, 0.5).all()


def with_options(x, y, **options):
    settings = source_of("points", **options)
    return build(settings, {settings.key: from_arrays(x, y)})


def test_scaling_is_fitted_on_the_training_rows_alone():
    x = np.column_stack([np.arange(20.0) ** 3, np.full(20, 0.1)])
    dataset = with_options(x, np.arange(20) % 2, standardize=True, test_fraction=0.25)
    rows = dataset.rows[0] - 1
    seen = x[rows[:15], 0]
    assert sorted(rows) == list(range(20)) and dataset.targets[0, 0].tolist() == (rows % 2 == 1).tolist()
    assert dataset.x[0, :, 0] == pytest.approx((x[rows, 0] - seen.mean()) / seen.std())
    assert not dataset.x[0, :, 1].any()


@given(st.lists(st.integers(1, 30), min_size=2, max_size=6), st.sampled_from([0.2, 0.3, 0.5]), st.integers(0, 99))
def test_a_split_keeps_the_shares_and_every_class_in_training(sizes, fraction, seed):
    y = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))
    held = int(fraction * len(y) + 0.5)
    assume(0 < held <= len(y) - len(sizes))
    dataset = with_options(np.arange(len(y)), y, test_fraction=fraction, seed=seed)
    rows = dataset.rows[0] - 1
    assert dataset.test == held and sorted(rows) == list(range(len(y))) and dataset.x[0, :, 0].tolist() == rows.tolist()
    tested = np.bincount(y[rows[dataset.train :]], minlength=len(sizes))
    assert (tested < sizes).all()
    assert min(sizes) < 3 or abs(tested - np.multiply(sizes, held / len(y))).max() < 1 + (len(sizes) > 3)


def test_every_sample_is_as_likely_to_be_held_out():
    settings = source_of("points", test_fraction=0.3, seed=np.arange(4000))
    [(_, splits)] = build_many(settings, {settings.key: from_arrays(np.zeros(20), np.arange(20) < 10)}, 4000)
    rows = splits.rows
    assert np.bincount(rows[:, 14:].ravel())[1:] / 4000 == pytest.approx(0.3, abs=0.03)
    assert ((rows[:, 14:] <= 10).sum(axis=1) == 3).all()


def test_positive_applies_to_a_sweeps_own_copy_of_a_table():
    table = {"dataset": "points", "dataset_x": [1, 2, 4], "dataset_y": ["a", "b", "c"]}
    [copy] = (bare(**table).folder / "data").iterdir()
    wanted = one_run(dataset_positive="c", **table)["weights"]
    assert one_run(dataset="arrays", dataset_path=copy, dataset_positive="c")["weights"] == wanted
    with pytest.raises(ValueError, match="zzz is not a label"):
        bare(dataset="arrays", dataset_path=copy, dataset_positive="zzz")


def test_products_of_decimals_are_exact():
    assert with_options([[0.1, 0.7, 3]], [1], products=True).x.ravel().tolist() == [0.1, 0.7, 3, 0.07, 0.3, 2.1]


def test_test_accuracy_is_measured_on_the_held_out_rows():
    run = one_run(dataset="clouds", dataset_noise=0.2, dataset_test_fraction=0.4)
    dataset = build(source_of("clouds", n=100, dim=2, distance=4, spread=0.5, noise=0.2, test_fraction=0.4), {})
    right = (dataset.x[0] @ run["weights"] >= run["thresholds"][0]) == dataset.targets[0, 0]
    assert (run["accuracy"], run["test_accuracy"]) == (right[:60].mean(), right[60:].mean())


@pytest.mark.parametrize(
    ("labels", "ones"),
    [
        ([2, 1], [1, 0]),
        ([-1, 1], [0, 1]),
        (["10", "9"], [1, 0]),
        (["Yes", "no", " YES"], [1, 0, 1]),
        (["1", "1.0", "0"], [1, 1, 0]),
    ],
)
def test_class_one_is_the_later_label(labels, ones):
    assert from_arrays(np.zeros(len(labels)), labels).targets.ravel().tolist() == ones


def built(option, **keys):
    source = source_of(option, **{"seed": 3} | keys)
    return build(source, {source.key: source.read()} if hasattr(source, "key") else {})


@pytest.mark.parametrize("option", ["line", "moons", "clouds", "teacher", "random_labels"])
def test_fresh_test_points_leave_the_training_points_as_they_were(option):
    noise = {} if option == "random_labels" else {"noise": 0.1}
    alone, tested = built(option, n=50, **noise), built(option, n=50, test_n=200, **noise)
    assert np.array_equal(tested.training_rows().x, alone.x) and tested.test == 200
    assert np.array_equal(tested.training_rows().targets, alone.targets)
    if noise:
        assert (tested.targets != built(option, n=50, test_n=200).targets)[0, 0, 50:].sum() == 20


def test_a_line_labels_its_points_and_a_draw_with_one_class_is_kept():
    draws = [built("line", n=5, seed=seed) for seed in range(50)]
    for draw in draws:
        assert np.array_equal(draw.x[0] @ draw.truth[0, :2] >= draw.truth[0, 2], draw.targets[0, 0])
    assert {0, 5} <= {draw.targets.sum() for draw in draws} and max(abs(draw.x).max() for draw in draws) < 1


def test_moons_fill_two_half_rings_evenly():
    moons = built("moons", n=8000, distance=-4)
    for is_upper, centre in ((True, (0, 0)), (False, (10, 4))):
        across, up = (moons.x[0, moons.targets[0, 0] == is_upper] - centre).T
        angles = np.arctan2(up if is_upper else -up, across) / np.pi
        assert np.quantile(np.hypot(across, up), [0, 0.25, 1]) == pytest.approx([7, 8.5, 13], abs=0.12)
        assert np.quantile(angles, [0, 0.25, 0.5, 1]) == pytest.approx([0, 0.25, 0.5, 1], abs=0.025)


def test_the_bundled_tables_are_scikit_learns():
    for name, neurons in (("iris", 3), ("wine", 3), ("breast_cancer", 1), ("digits", 10)):
        ours, theirs = built(name), getattr(sklearn.datasets, f"load_{name}")()
        assert np.array_equal(ours.x[0], theirs.data) and ours.neurons == neurons
        assert [ours.classes[k] for k in ours.class_codes()[0]] == list(map(str, theirs.target_names[theirs.target]))
    some = built("iris", features=["petal length (cm)", "1"], classes=["setosa", "virginica"], positive="setosa")
    assert (some.names, some.classes, some.x.shape) == (
        ("petal_length", "sepal_length"),
        ("virginica", "setosa"),
        (1, 100, 2),
    )


def test_a_degree_gives_scikit_learns_monomials_and_short_decimals_stay_short():
    plain, cubic = built("iris"), built("iris", degree=3)
    theirs = PolynomialFeatures(3, include_bias=False).fit(plain.x[0])
    assert np.array_equal(cubic.x[0], theirs.transform(plain.x[0]).round(3))
    assert [name.replace("*", " ") for name in cubic.names] == theirs.get_feature_names_out(plain.names).tolist()


def test_a_load_counts_training_samples_for_each_learned_weight():
    grid = "dataset=random_labels dataset.load=0.5,2 dataset.dim=3 learn_theta=true,false dataset.degree=1,2"
    assert bare(*grid.split()).runs["dataset.n"].tolist() == [2, 5, 2, 5, 8, 20, 6, 18]
    assert bare("dataset=line", "dataset.load=10", "dataset.test_fraction=0.25").runs["dataset.n"].tolist() == [40]
