"""What the figures say, read from their pixels and their artists, against the runs."""

import re
from fractions import Fraction
from math import comb

import numpy as np
import pytest
from helpers import GATE_X, bare
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from perceptron_exp import Perceptron, plot_boundary
from perceptron_exp.analysis.summary import summarize
from perceptron_exp.datasets.boolean import GATE_NAMES
from perceptron_exp.datasets.dataset import Dataset
from perceptron_exp.engine.classify import Model
from perceptron_exp.figures import boundary
from perceptron_exp.figures.automatic import charts_of
from perceptron_exp.report import pictures, tables
from perceptron_exp.sweeps.run import runs_of

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
BLUE, VERMILION = "#0072B2", "#D55E00"
GATES = {"and": [0, 0, 0, 1], "or": [0, 1, 1, 1], "nand": [1, 1, 1, 0], "b and not a": [0, 1, 0, 0]}


def drawn(x, y, **settings):
    model = Perceptron(**settings).fit(x, y)
    return model, plot_boundary(model, x, y, Figure().add_subplot())


def colour_at(ax, point):
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    column, row = ax.transData.transform(point).round().astype(int)
    return np.asarray(canvas.buffer_rgba())[-row, column, :3] / 255


def texts(ax):
    return "\n".join(text.get_text() for text in ax.texts)


@pytest.mark.parametrize("gate", GATES)
def test_marks_and_sides_have_the_colour_of_their_class_and_the_arrow_points_to_class_one(gate):
    model, ax = drawn(GATE_X, GATES[gate], rule="margin", alpha=0.03)
    for point, target in zip(GATE_X, GATES[gate]):
        colour = np.array(to_rgb(BLUE if target else VERMILION))
        assert colour_at(ax, point) == pytest.approx(colour, abs=0.02)
        assert colour_at(ax, np.add(point, 0.06)) == pytest.approx(0.88 + 0.12 * colour, abs=0.02)
    [arrow] = [text for text in ax.texts if getattr(text, "arrow_patch", None)]
    at_foot, at_tip = model.decision_function(np.array([arrow.xyann, arrow.xy]))
    assert at_foot == pytest.approx(0, abs=1e-9) and at_tip > 0


def test_each_of_many_classes_has_its_own_region():
    x = [[0, 0], [4, 0], [2, 4]]
    _, ax = drawn(x, ["a", "b", "c"])
    for point in x:
        assert colour_at(ax, np.add(point, -0.2)) == pytest.approx(0.88 + 0.12 * colour_at(ax, point), abs=0.02)


def test_on_many_inputs_each_class_lies_on_its_own_side_of_the_histogram():
    x = np.random.default_rng(0).normal(size=(60, 5))
    _, ax = drawn(x, (x[:, 0] > 0).astype(int))
    for patch, sign in zip(ax.patches, (1, -1), strict=True):
        counts, edges, _ = patch.get_data()
        assert patch.get_label().strip() == str(int(sign > 0))
        assert counts[sign * (edges[1:] + edges[:-1]) > 0].sum() == counts.sum() == (sign * x[:, 0] > 0).sum()


def test_held_out_samples_are_hollow_and_only_a_converged_line_is_solid():
    x = np.array([[[0.0, 0], [1, 1], [1, 0]]])
    dataset, model = (
        Dataset(x, np.array([[[False, True, True]]]), test=1),
        Model(np.ones((1, 2)), np.full(1, 0.5), True),
    )
    for converged in (True, False):
        boundary.draw(ax := Figure().add_subplot(), boundary.Scene(dataset, model, "it", converged))
        hollow = [
            point for line in ax.lines if line.get_markerfacecolor() == "none" for point in line.get_xydata().tolist()
        ]
        assert hollow == [[1, 0]] and (ax.collections[-1].get_linestyle()[0][1] is None) == converged


def by_hand(text, x):
    """Apply the printed inequality in exact fractions."""
    total, relation, theta = re.search(r"Class 1 where (.*) ([≥>]) (\S+)", text.replace("−", "-")).groups()
    w = [Fraction(term) for term in re.findall(r"([-+]?[\d.]+)·x\d", total.replace(" ", ""))]
    nets = [sum(weight * Fraction(repr(value)) for weight, value in zip(w, row, strict=True)) for row in x]
    return [int(net > Fraction(theta) or (relation == "≥" and net == Fraction(theta))) for net in nets]


@pytest.mark.parametrize("digits", [6, None])
@pytest.mark.parametrize("gate", GATES)
def test_the_printed_inequality_classifies_as_the_model_does_and_shows_no_dust(gate, digits):
    for seed in range(6):
        model, ax = drawn(
            GATE_X, GATES[gate], init="uniform", init_digits=digits, alpha=0.1, theta=0.5, seed=seed, tie=seed % 2
        )
        assert by_hand(texts(ax), GATE_X) == model.predict(GATE_X).tolist() == GATES[gate]
        assert "e−" not in texts(ax)


def test_the_inequality_has_as_many_figures_as_close_samples_need():
    x = [[1000.1, 0], [1000.2, 0]]
    _, ax = drawn(x, [0, 1], init="given", init_weights=[1, 0], theta=1000.15001)
    assert by_hand(texts(ax), x) == [0, 1] and "≥ 1000.2" in texts(ax)


def test_a_table_of_runs_shows_no_dust():
    rows = bare(dataset="or", init="uniform", init_digits=None, alpha=0.1, seed=range(20)).runs.to_dict("records")
    rows = [row | {name: row[name].tolist() for name in ("weights", "thresholds")} for row in rows]
    shown = tables.runs_cells(rows, ["seed"])[-1].texts
    assert [text == "~0" for text in shown] == [0 < abs(row["thresholds"][0]) < 1e-15 for row in rows]
    assert "~0" in shown


def charts(*overrides, **settings):
    results = bare(*overrides, **settings)
    sweep = results._sweep
    return results.runs, {chart.name: chart.figure.axes[0] for chart in charts_of(sweep, summarize(sweep))}


def quartiles(runs, by):
    return runs.groupby(by, sort=False)["epochs"].quantile([0.25, 0.5, 0.75]).to_numpy().reshape(-1, 3).T


def test_charts_draw_the_median_with_the_middle_half():
    runs, axes = charts(alpha=[0.01, 0.02, 0.05], init="uniform", seed=range(41))
    low, median, high = quartiles(runs, "alpha")
    ax = axes["epochs-by-alpha"]
    assert ax.lines[0].get_xydata().tolist() == np.column_stack([[0.01, 0.02, 0.05], median]).tolist()
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {*low, *high} and (median < high).all()

    runs, axes = charts(init=["uniform", "rands"], seed=range(41), max_epochs=1000)
    low, median, high = quartiles(runs, "init")
    ax = axes["epochs"]
    assert ax.lines[0].get_ydata().tolist() == median.tolist()
    assert [segment[:, 1].tolist() for segment in ax.collections[0].get_segments()] == np.c_[low, high].tolist()

    runs, axes = charts(alpha=[0.01, 0.02, 0.05], theta=[0, 1], init="uniform", seed=range(11), max_epochs=1000)
    cells = {text.get_position(): float(text.get_text()) for text in axes["heatmap"].texts[:6]}
    _, medians, _ = quartiles(runs, ["alpha", "theta"])
    assert [cells[across, down] for across in range(3) for down in range(2)] == medians.tolist()


def test_the_heatmaps_shades_are_the_medians():
    runs, axes = charts(alpha=[0.01, 0.02, 0.05], theta=[0, 1], init="uniform", seed=range(11), max_epochs=1000)
    assert (
        axes["heatmap"].collections[0].get_array().T.ravel().tolist() == quartiles(runs, ["alpha", "theta"])[1].tolist()
    )


def test_the_share_that_has_converged_counts_the_failures_too():
    runs, axes = charts(init="uniform", seed=range(60), max_epochs=20)
    finished = runs["epochs"][runs["outcome"] == "converged"]
    assert 10 < len(finished) < 50
    for epoch, share in axes["convergence"].lines[0].get_xydata()[1:]:
        assert share == (finished <= epoch).sum() / 60


def test_never_is_said_only_of_runs_that_cannot_converge():
    _, axes = charts(dataset="boolean", dataset_function=[6, 8, 15], max_epochs=[12], alpha=[0.01], theta=0.5)
    assert [text.get_text() for text in axes["gates"].texts[2:]] == ["never", "> 12", "> 12"]
    assert "0 of 3 gates" in texts(axes["gates"])


def test_each_gate_has_its_own_name():
    for function, name in enumerate(GATE_NAMES):
        formula = {"XOR": "a != b", "XNOR": "a == b", "NAND": "not (a and b)", "NOR": "not (a or b)"}.get(name)
        formula = formula or {"AND": "a and b", "OR": "a or b", "TRUE": "1", "FALSE": "0"}.get(name, name.lower())
        assert [int(eval(formula, {"a": a, "b": b})) for a, b in GATE_X] == [function >> row & 1 for row in range(4)]


def test_truth_tables_are_counted_up_by_epoch():
    runs, axes = charts(dataset="boolean", dataset_inputs=3, dataset_function=range(256), theta=0, alpha=1)
    learned, steps = runs["epochs"][runs["outcome"] == "converged"], axes["truth-tables"].lines[0].get_xydata()
    assert [count for _, count in steps] == [(learned <= epoch).sum() for epoch, _ in steps] and steps[-1, 1] == 104


def test_novikoffs_curve_is_the_bound_of_the_widest_data():
    runs, axes = charts(dataset="teacher", dataset_margin=[0.05, 0.3], alpha=1, max_epochs=10**4, seed=range(3))
    dots, curve = (line.get_xydata() for line in axes["novikoff"].lines)
    assert dots.tolist() == runs[["margin", "updates"]].to_numpy().tolist()
    assert curve[:, 1] == pytest.approx((runs["radius"].max() / curve[:, 0]) ** 2)


def cover(points, weights):
    return 2 * sum(comb(points - 1, k) for k in range(weights)) / 2**points


@pytest.mark.parametrize("learn_theta", [True, False])
def test_capacity_is_drawn_against_covers_curve_for_the_weights_that_are_learned(learn_theta):
    grid = {"dataset_dim": 3, "dataset_n": [4, 8, 12], "seed": range(30), "report_diagnose": 0}
    runs, axes = charts(dataset="random_labels", learn_theta=learn_theta, **grid)
    measured, curve = (line.get_xydata() for line in axes["capacity"].lines[:2])
    weights = 3 + learn_theta
    assert curve == pytest.approx(np.array([[points, cover(points, weights)] for points in range(4, 13)]))
    shares = (runs["outcome"] == "converged").groupby(runs["dataset.n"]).mean()
    assert measured == pytest.approx(np.c_[shares.index, shares])


def test_accuracy_is_the_mean_on_the_held_out_rows():
    runs, axes = charts(dataset="clouds", dataset_noise=[0, 0.1, 0.3], dataset_test_fraction=0.3, seed=range(5))
    means = runs.groupby("dataset.noise")["test_accuracy"].mean()
    assert axes["accuracy"].lines[0].get_xydata() == pytest.approx(np.c_[means.index, means])


def test_whatever_differs_between_rows_is_a_column_and_an_axis():
    grid = ("dataset=random_labels", "dataset={dim:10,n:10},{dim:10,n:30}", "seed=range(20)")
    assert bare(*grid).summary[["dataset.n", "converged"]].to_numpy().tolist() == [[10, 20], [30, 0]]
    assert charts(*grid)[1]["capacity"].lines[0].get_xydata().tolist() == [[10, 1], [30, 0]]


def test_a_setting_that_follows_an_axis_is_a_column_but_no_axis_of_its_own():
    _, axes = charts("alpha=0.01,0.02,0.1", "theta=${alpha}")
    assert list(axes) == ["epochs-by-alpha"] and len(axes["epochs-by-alpha"].lines[0].get_xdata()) == 3
    assert "theta varying too" in texts(axes["epochs-by-alpha"])
    results = bare("dataset=boolean", "dataset.function=${seed}", "seed=range(16)", "max_epochs=1000")
    assert results.summary["dataset.function"].tolist() == list(range(16))
    assert next(charts_of(results._sweep, summarize(results._sweep))).title == "14 of 16 gates were learned"


def scene_of(*overrides):
    sweep = bare(*overrides)._sweep
    [run] = runs_of(sweep, [0])
    scene = pictures.scene_of(sweep, run)
    return scene, pictures.figure_showing(scene).axes[0]


@pytest.mark.parametrize(
    "overrides",
    [
        "dataset=xor dataset.products=true rule=margin",
        "dataset=xor dataset.degree=2 dataset.standardize=true rule=margin",
        "dataset=xor rule=dual rule.kernel=rbf theta=0",
        "dataset=xor rule=dual rule.kernel=polynomial dataset.standardize=true",
        "dataset=xor rule=multiclass dataset.degree=3 dataset.coding=bipolar",
        "dataset=and rule=multiclass dataset.coding=bipolar",
    ],
)
def test_a_curved_boundary_gives_each_point_the_shade_of_its_class_in_the_plane_of_the_inputs(overrides):
    _, ax = scene_of(*overrides.split())
    points = np.array(GATE_X) * 2 - 1 if "bipolar" in overrides else np.array(GATE_X)
    for point, target in zip(points, [0, 1, 1, 0] if "xor" in overrides else GATES["and"]):
        colour = np.array(to_rgb(BLUE if target else VERMILION))
        assert colour_at(ax, point) == pytest.approx(colour, abs=0.02)
        assert colour_at(ax, point + 0.12 * (point - points.mean()) * (1, 0)) == pytest.approx(
            0.88 + 0.12 * colour, abs=0.02
        )


@pytest.mark.parametrize(
    "data", ["dataset=line", "dataset=teacher dataset.standardize=true", "dataset=line dataset.degree=2"]
)
def test_the_true_line_parts_the_classes_as_they_are_drawn(data):
    scene, ax = scene_of(*data.split())
    [(a, b)] = [line.get_xydata() for line in ax.lines if line.get_label() == " true line"]
    sides = (scene.x - a) @ [a[1] - b[1], b[0] - a[0]] > 0
    assert (sides == scene.dataset.targets[0, 0]).mean() in (0, 1) and 0 < sides.mean() < 1
    assert "true line" in [text.get_text() for text in ax.get_legend().get_texts()]


def test_with_a_bias_the_figure_speaks_of_b():
    assert "1·x1 + 1·x2 − 3 ≥ 0" in texts(scene_of("experiment=li_hang", "trace=false")[1])
