import numpy as np
import pandas as pd
import pytest
from helpers import bare, cli, write
from PIL import Image

from perceptron_exp import load, presets, sweep
from perceptron_exp.analysis.grid import Grid
from perceptron_exp.api.results import Results
from perceptron_exp.figures import geometry
from perceptron_exp.report import tables

SMALLER = {
    "tutorial": ([], "epochs"),
    "negnevitsky": ([], "run-0"),
    "gates": ([], "gates"),
    "learning_rate": (["seed=range(5)"], "heatmap"),
    "initialization": (["init.seed=range(5)"], "convergence"),
    "novikoff": (["seed=range(2)"], "novikoff"),
    "capacity": (["seed=range(3)", "max_epochs=100"], "capacity"),
    "threshold_functions": (["dataset.inputs=3", "dataset.function=range(256)"], "truth-tables"),
    "noise": (["seed=range(2)"], "accuracy"),
    "homework": (["seed=range(20)"], "study"),
    "cross_validation": (["seed=0", "rule=classic,averaged"], "study"),
    "load": (["seed=range(3)"], "study"),
    "li_hang": ([], "run-0"),
    "xor": ([], "epochs"),
    "adaline": (["seed=range(2)"], "accuracy"),
    "double_moon": (["seed=range(2)"], "accuracy"),
    "iris": ([], "study"),
    "teacher": (["seed=range(2)"], "study"),
}


def drawn(*overrides, **settings):
    return sweep("mlflow.enabled=false", *overrides, **settings).folder


@pytest.mark.parametrize("study", presets.packaged_options("experiment"))
def test_every_study_runs_and_draws_its_figure(study):
    overrides, figure = SMALLER[study]
    folder = drawn(f"experiment={study}", "plots.max=1", "report.diagnose=30", *overrides)
    assert np.asarray(Image.open(folder / "figures" / f"{figure}.png").convert("L")).std() > 5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "overrides",
    [
        "dataset=not,xor,nand learn_theta=false alpha=1",
        "dataset=clouds dataset.dim=1,3,9 dataset.n=1,1500",
        (
            "dataset=points"
            " dataset.x=[[1],[2],[4]],[[1,0],[2,5],[4,1]],[[1,0,0],[2,5,0],[4,1,1]],[[1,0,0,0],[2,5,0,0],[4,1,1,0]]"
            " dataset.y=[a,b,c],[[0,1],[1,1],[1,0]]"
        ),
        "init=given init.weights=[0,1],[1,0],[1e-9,0],[1e40,1] max_epochs=1 theta=0.5,1e30,null",
        "alpha=0.1,1 theta=0,1 max_epochs=2,50 dataset.inputs=2,3 tie=0,1 rule=classic,margin rule.margin=0.1,0.2",
        "alpha=logspace(0.001,1,40) theta=range(-1,1,0.1) learn_theta=false",
        "dataset=and,clouds dataset.test_fraction=0,0.5 seed=0,1",
    ],
)
def test_every_shape_of_sweep_is_drawn(overrides):
    folder = drawn(*overrides.split(), "plots.max=8")
    assert len(list(folder.glob("figures/run-*.png"))) == min(8, len(load().runs))
    assert 0 < (folder / "report.html").stat().st_size < 2_000_000


def test_the_largest_page_stays_under_two_megabytes():
    folder = drawn(
        "dataset=clouds",
        "dataset.n=1000",
        "dataset.noise=0.3,0",
        "alpha=logspace(0.001,1,30)",
        "theta=range(10)",
        "plots.max=3",
    )
    assert (folder / "report.html").stat().st_size < 2_000_000


def test_the_drawn_runs_are_typical_slowest_and_a_failure():
    folder = drawn("alpha=0.001,0.01,0.02,0.03,0.1,0.3", "plots.max=3")
    assert load().runs["epochs"].tolist() == [100, 18, 10, 7, 3, 6]
    assert sorted(path.stem for path in folder.glob("figures/run-*")) == ["run-0", "run-1", "run-3"]


def test_a_chart_names_what_it_holds_still():
    found = bare(rule=["classic", "margin"], rule_margin=[0.1, 0.2], max_epochs=[5, 100])._sweep
    grid = Grid.of(Results([found]).summary, found.plan.varying_settings)
    assert grid.showing(["rule.margin"], "rule.margin").remarks == (
        "at max_epochs=100",
        "without classic, lacking rule.margin",
    )


def test_half_planes_are_clipped_exactly():
    box = geometry.corners(np.zeros(2), np.ones(2))
    assert sorted(geometry.clip(box, np.array([1.0, 1]), 1.5).tolist()) == [[0.5, 1], [1, 0.5], [1, 1]]
    assert geometry.segment(box, np.array([2.0, 0]), 1).tolist() == [[0.5, 0], [0.5, 1]]
    assert not len(geometry.segment(box, np.array([1.0, 0]), 9))


def test_paper_files_have_the_same_bytes_for_the_same_sweep():
    folders = [drawn("alpha=0.01,0.1", "seed=range(3)", "init=uniform", "plots.max=1") for _ in range(2)]
    page = (folders[0] / "report.html").read_bytes()
    for folder in folders:
        cli("report", folder, "--gif", 3)
    first, second = (
        {f.name: f.read_bytes() for f in [*d.glob("figures/*"), *d.glob("summary.*"), d / "report.html"]}
        for d in folders
    )
    assert first == second and first["report.html"] == page
    assert {"convergence.svg", "convergence.pdf", "summary.md", "summary.tex"} <= set(first)
    assert b"Type3" not in first["convergence.pdf"] and Image.open(folders[0] / "figures/run-3.gif").n_frames > 2


def test_users_text_stays_text():
    write("t.csv", "$a_{$,<script>b,y\n0,0,=1+1\n1,1,_50% $x^$\n")
    folder = drawn(dataset="csv", dataset_path="t.csv", dataset_positive=["=1+1", "_50% $x^$"])
    cli("report")
    assert "<script>b" not in (folder / "report.html").read_text("utf-8")
    assert r"\_50\% \$x\textasciicircum{}\$" in (folder / "summary.tex").read_text("utf-8")
    assert r"\_50% \$x^\$" in (folder / "summary.md").read_text("utf-8")
    for name in ("runs.csv", "summary.csv"):
        assert pd.read_csv(folder / name)["dataset.positive"][0] == "'=1+1"
    figure = (folder / "figures/run-0.svg").read_text("utf-8")
    assert "x1: $a_{$" in figure and "<!-- _50% $x^$ -->" in figure
    assert "\x1b" not in "".join(tables.render([[tables.Cells("a", ["\x1b[2J"])]], "text"))
