"""No class, error, series or label is dropped, cut to look like another, or clipped."""

import shutil
import subprocess
import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import bare, needs, write
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb

from perceptron_exp.analysis.summary import summarize
from perceptron_exp.figures.automatic import charts_of
from perceptron_exp.figures.style import styled
from perceptron_exp.report import pictures
from perceptron_exp.sweeps.run import runs_of

LONG = "The patient responded to the treatment within the first six weeks, variety"


def ring(labels, inputs=2, each=6):
    """A tight cluster for each label, around a circle."""
    angles = np.repeat(np.linspace(0, 2 * np.pi, len(labels), endpoint=False), each)
    x = np.random.default_rng(0).normal(0, 0.02, (len(angles), inputs))
    x[:, :2] += 5 * np.column_stack([np.cos(angles), np.sin(angles)])
    return x.round(2), np.repeat(labels, each)


def picture(x, y, **settings):
    results = bare(dataset=(x, y), **settings)
    return results.figure(0).axes[0], results.runs.iloc[0]


def assert_nothing_is_cut(figure):
    FigureCanvasAgg(figure).draw()
    assert figure.bbox_inches.padded(0.02).fully_contains(*figure.get_tightbbox().p0)
    assert figure.bbox_inches.padded(0.02).fully_contains(*figure.get_tightbbox().p1)


def unwrapped(texts):
    return [text.get_text().replace("\n", " ") for text in texts]


@pytest.mark.parametrize("classes", [2, 11, 40])
def test_every_class_has_its_whole_name_its_own_look_and_a_region(classes):
    labels = [f"{LONG} {number:02d}" for number in range(classes)]
    x, y = ring(labels)
    ax, _ = picture(pd.DataFrame(x, columns=[f"{LONG} a", f"{LONG} b"]), y, rule="multiclass", max_epochs=3000)
    assert_nothing_is_cut(ax.figure)
    legend = ax.get_legend()
    assert sorted(unwrapped(legend.get_texts())) == labels
    assert len({(mark.get_marker(), mark.get_color()) for mark in legend.legend_handles}) == classes
    for marks in ax.lines:
        inside = [patch for patch in ax.patches if patch.get_path().contains_point(marks.get_xydata()[0])]
        assert [patch.get_facecolor()[:3] for patch in inside] == [to_rgb(marks.get_color())]


@pytest.mark.parametrize(("classes", "inputs"), [(10, 9), (70, 2)])
def test_many_classes_get_a_confusion_matrix_with_every_error(classes, inputs):
    x, y = ring([f"{LONG} {number:02d}" for number in range(classes)], inputs)
    x[-6:] = x[-12:-6]  # the last two cannot be told apart
    ax, row = picture(x, y, dataset_test_fraction=0.34)
    assert_nothing_is_cut(ax.figure)
    right, wrong = (image.get_array() for image in ax.images)
    test_errors = round(row["test_rows"] * (1 - row["test_accuracy"]))
    assert wrong.sum() == row["errors"] + test_errors == len(x) - right.sum() and wrong[-2:].sum() >= 4
    counts = f"{row['errors']} of {row['train_rows']} training, {test_errors} of {row['test_rows']} test"
    assert counts in " ".join(unwrapped(ax.texts))


def test_a_thinned_picture_keeps_a_rare_class_and_rare_errors():
    x, y = ring(["a", "b"], each=20_000)
    y[[5, 30_001]] = "b", "a"
    ax, row = picture(x, y, rule="pocket", max_epochs=3)
    [crosses] = [marks for marks in ax.lines if marks.get_label() == " misclassified"]
    assert (
        row["errors"] == 2 and crosses.get_xydata().tolist() == x[[5, 30_001]].tolist() and crosses.get_marker() == "x"
    )
    x[7], y[7] = (0, 9), "c"
    ax, _ = picture(x, np.where(np.arange(len(y)) % 7 == 1, "a", y), max_epochs=3)
    assert [marks.get_xydata().tolist() for marks in ax.lines if marks.get_label() == " c"] == [[[0, 9]]]


def has_a_japanese_font():
    return shutil.which("fc-list") and subprocess.run(["fc-list", ":lang=ja"], capture_output=True).stdout


@needs(has_a_japanese_font(), "Japanese font")
def test_letters_that_matplotlibs_font_lacks_come_from_the_systems():
    x, y = ring(["東京都", "大阪府"])
    ax, _ = picture(pd.DataFrame(x, columns=["経度", "緯度"]), y)
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # matplotlib warns of each box that it draws
        assert_nothing_is_cut(ax.figure)


def test_charts_tell_long_names_apart_and_hold_them():
    paths = [f"measurements of the spring term/{site}/the table with both of the classes.csv" for site in "abcdefgh"]
    for path in paths:
        write(path, "a,b,y\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n")
    sweep = bare(dataset="csv", dataset_path=paths, init="uniform", seed=range(3), alpha=[0.1, 1])._sweep
    with styled():
        charts = {chart.name: chart.figure for chart in charts_of(sweep, summarize(sweep))}
    for figure in charts.values():
        assert_nothing_is_cut(figure)
        assert figure.axes[0].get_position().height * figure.get_figheight() > 1.2
    assert len(set(unwrapped(charts["epochs"].axes[0].get_xticklabels()))) == 8
    assert len(set(unwrapped(charts["convergence"].legends[0].get_texts()))) == 8


def test_capacity_names_the_limit_that_holds_it_under_covers_curve():
    sweep = bare("experiment=capacity", max_epochs=5, dataset_dim=9, dataset_n=[10, 20], seed=range(5))._sweep
    with styled():
        first = next(charts_of(sweep, summarize(sweep)))
    assert "max_epochs=5" in " ".join(unwrapped(first.figure.axes[0].texts))


def test_the_animation_of_a_cycle_moves():
    [run] = runs_of(bare(dataset="xor", alpha=0.1, max_epochs=10**9)._sweep, [0])
    cycle = [weights[0].tolist() for when, weights in pictures.frames_of(run) if "in the cycle" in when]
    assert cycle[:8] == [[-0.1, 0, 0.1], [-0.1, 0.1, 0], [0, 0.1, -0.1], [-0.1, 0, 0]] * 2
