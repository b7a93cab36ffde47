"""Charts that the user asks for: what their artists and their files say, against the runs."""

import numpy as np
import pandas as pd
import pytest
from helpers import bare, cli, write
from matplotlib.figure import Figure
from PIL import Image
from scipy import stats

GRID = "dataset=clouds dataset.n=40 dataset.distance=1.5 dataset.test_n=99 init=normal max_epochs=6 curves.points=6"


@pytest.fixture
def results():
    return bare(*GRID.split(), "rule=classic,averaged", "alpha=0.001,0.1,1", "dataset.noise=0,0.2", "seed=range(9)")


def plotted(results, *arguments, **options):
    return results.plot(*arguments, ax=Figure().add_subplot(), **options)


def said(ax):
    return " ".join(text.get_text().replace("\n", " ") for text in ax.texts)


def test_a_line_is_the_mean_its_band_is_the_interval_and_the_rest_is_held_and_named(results):
    ax = plotted(results, "alpha", "test_accuracy", "rule")
    for line, band, rule in zip(ax.lines, ax.collections, ("classic", "averaged"), strict=False):
        own = results.runs.query("rule == @rule and `dataset.noise` == 0").groupby("alpha")["test_accuracy"]
        assert line.get_label() == f"rule={rule}" and line.get_xydata() == pytest.approx(
            own.mean().reset_index().to_numpy()
        )
        ends = np.ravel(stats.t.interval(0.95, 8, own.mean(), own.sem()))
        assert np.unique(band.get_paths()[0].vertices[:, 1]) == pytest.approx(np.unique(ends))
    assert (
        "at dataset.noise=0" in said(ax)
        and "mean of 9 runs, with 95% interval" in said(ax)
        and ax.get_xscale() == "log"
    )


def test_runs_are_selected_and_a_seed_can_be_shown(results):
    ax = plotted(results, "seed", "updates", rule="classic", alpha=1, dataset_noise=0.2, seed=range(3, 7))
    runs = results.runs.query("rule == 'classic' and alpha == 1 and `dataset.noise` == 0.2 and 3 <= seed < 7")
    assert ax.lines[0].get_xydata().tolist() == runs[["seed", "updates"]].to_numpy().tolist()
    assert "only rule=classic alpha=1" in said(ax) and "at least: runs hit a limit" in ax.get_legend_handles_labels()[1]


def test_curves_and_histograms(results):
    chosen = results.runs.query("rule == 'averaged' and alpha == 1 and `dataset.noise` == 0")
    where = {"rule": "averaged", "alpha": 1, "dataset_noise": 0}
    curves = results.curves[results.curves["run"].isin(chosen["run"])].groupby("epochs")["test_accuracy"].mean()
    assert plotted(results, "curves", **where).lines[0].get_xydata() == pytest.approx(curves.reset_index().to_numpy())
    counts, edges, _ = plotted(results, y="updates", **where).patches[0].get_data()
    assert counts.tolist() == np.histogram(chosen["updates"], edges)[0].tolist() and counts.sum() == 9


def test_whatever_is_left_out_is_named():
    studies = bare("experiment=gates,xor")
    assert "without experiment=xor, not run there" in said(plotted(studies, "experiment", "converged"))
    results = bare("theta=0,0.5,1", "rule=classic,margin", "rule.margin=0.1,1")
    ax = plotted(results, "theta", "updates", "rule.margin", log="x")
    assert "without 3 points whose x is not above 0" in said(ax)
    assert ax.get_legend_handles_labels()[1][:3] == ["no rule.margin", "rule.margin=0.1", "rule.margin=1"]


def test_files_are_shown_by_their_names(tmp_path):
    paths = [str(write(tmp_path / name, f"x,y\n0,a\n{len(name)},b\n")) for name in ("one.csv", "other.csv")]
    results = bare(dataset="csv", dataset_path=paths)
    ax = plotted(results, "dataset.path", "accuracy")
    assert [label.get_text() for label in ax.get_xticklabels()] == ["one.csv", "other.csv"]


def test_no_panel_is_clipped(results):
    axes = results.plot("alpha", "test_accuracy", "rule", panels="dataset.noise")
    assert [ax.get_title() for ax in axes] == ["dataset.noise=0", "dataset.noise=0.2"]
    low, high = axes[0].get_ylim()
    assert low < results.summary["test_accuracy_low"].min() and high > results.summary["test_accuracy_high"].max()


def test_the_verb_writes_the_figure_at_its_width_and_the_numbers_beside_it(results):
    printed = cli(
        "plot", "x=rule", "y=test_accuracy", "by=alpha", "--width", "8.5cm", "--no-title", "--out", "a/f.png"
    ).stdout
    numbers, summary = pd.read_csv("a/f.csv"), results.summary.query("`dataset.noise` == 0")
    assert "at dataset.noise=0" in printed and Image.open("a/f.png").width == int(8.5 / 2.54 * 300)
    expected = summary[["mean_test_accuracy", "test_accuracy_low", "test_accuracy_high"]].to_numpy()
    assert numbers[["test_accuracy", "low", "high"]].to_numpy() == pytest.approx(expected, abs=1e-7)
    cli("plot", "y=updates", "--out", "a/f.pdf")  # its own numbers may be replaced, but not a user's table
    write("mine.csv", "a,b\n")
    assert "holds something else" in cli("plot", "y=updates", "--out", "mine.png", status=1).stderr
