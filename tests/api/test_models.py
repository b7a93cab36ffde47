"""A stored run as a model: from Python, through MLflow, and on a file."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import bare, cli, write
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from perceptron_exp import Perceptron, plot_boundary

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
TWO = "dataset=iris dataset.classes=[versicolor,virginica]"


@pytest.mark.parametrize(
    "overrides",
    [
        f"{TWO} rule=classic,averaged,pocket",  # exact, with ties
        f"{TWO} dataset.positive=versicolor dataset.products=true tie=0,1",
        "dataset=wine dataset.standardize=true dataset.degree=2 rule=multiclass,adaline alpha=0.0001",
        f"{TWO} rule=dual rule.kernel=linear,polynomial,rbf dataset.standardize=true,false",
        "dataset=moons dataset.n=80 dataset.distance=-4 dataset.degree=3 bias=1",
    ],
)
def test_a_model_takes_raw_rows_and_reproduces_the_stored_accuracies(overrides):
    results = bare(*overrides.split(), "dataset.test_fraction=0.3", "dataset.validation_fraction=0.2", "max_epochs=7")
    for run, row in results.runs.iterrows():
        model, parts = pickle.loads(pickle.dumps(results.model(run))), results.data(run).groupby("part")
        for part, name in (("train", "accuracy"), ("validation", "validation_accuracy"), ("test", "test_accuracy")):
            rows = parts.get_group(part)
            assert model.score(rows.iloc[:, :-2].to_numpy(), rows["label"]) == row[name]


def test_a_model_finds_columns_by_name_and_its_clone_trains_to_the_same_weights():
    results = bare(
        *TWO.split(), "dataset.standardize=true", "dataset.degree=2", "init=normal", "seed=3", "rule=averaged"
    )
    model, rows = results.model(0), results.data(0)
    assert model.score(rows[rows.columns[::-1]], rows["label"]) == results.runs["accuracy"][0]
    with pytest.raises(ValueError, match="lacks the column petal_width"):
        model.predict(rows.drop(columns="petal_width"))
    assert np.array_equal(clone(model).fit(rows.iloc[:, :4], rows["label"])[-1].coef_, model[-1].coef_)


@pytest.mark.parametrize("way", [{"serialization_format": "cloudpickle"}, {"skops_trusted_types": None}])
def test_mlflow_saves_and_loads_a_model(way):
    import mlflow.sklearn

    results = bare(*TWO.split(), "dataset.standardize=true")
    model, rows = results.model(0), results.data(0).iloc[:, :4]
    if "skops_trusted_types" in way:
        way = {"skops_trusted_types": ["perceptron_exp.api.estimator.Perceptron", "perceptron_exp.api.models.Features"]}
    mlflow.sklearn.save_model(model, "saved", pip_requirements=[], **way)
    assert mlflow.pyfunc.load_model("saved").predict(rows).tolist() == model.predict(rows).tolist()


def predicted(path, *arguments):
    return pd.read_csv(io.StringIO(cli("predict", *arguments, path).stdout))


def test_predict_finds_columns_by_name_and_applies_the_runs_features():
    write("t.csv", "hours,sleep,passed\n1,8,no\n2,5,no\n6,7,=yes\n8,6,=yes\n4,9,no\n")
    model = bare(dataset="csv", dataset_path="t.csv", dataset_standardize=True, dataset_degree=2, seed=[0, 1]).model(1)
    new = predicted(write("new.csv", "name;Sleep;hours\nA;8;1,5\nB;6;9\n"), "--run", 1)
    assert model.predict([[1.5, 8], [9, 6]]).tolist() == ["no", "=yes"]
    assert new[["name", "prediction"]].to_numpy().tolist() == [["A", "no"], ["B", "'=yes"]]
    for content, message in (
        ("hours,age\n1,2\n", "lacks the column sleep"),
        ("1,2,3\n4,5,6\n", "has 3 columns, and the run takes 2"),
        ("hours,sleep\n1,2\n3,\n", "row 3, column sleep"),
    ):
        assert message in cli("predict", "--run", 0, write("bad.csv", content), status=1).stderr
    assert "--run N" in cli("predict", "new.csv", status=1).stderr


def test_predict_takes_a_table_without_a_header_with_or_without_its_labels():
    write("t.csv", "a,0,0\na,0,1\nb,5,1\nb,6,0\n")
    bare(dataset="csv", dataset_path="t.csv", dataset_target=1, alpha=1)
    assert predicted("t.csv")["prediction"].tolist() == list("aabb")
    assert predicted(write("new.csv", "7,0\n0,1\n"))["prediction"].tolist() == ["b", "a"]


def test_predict_refuses_an_index_that_would_shift_the_columns():
    bare(dataset="csv", dataset_path=write("t.csv", "0.5,0.5,a\n0.5,1.5,a\n5.5,1.5,b\n6.5,0.5,b\n"), alpha=1)
    assert predicted("t.csv")["prediction"].tolist() == list("aabb")
    for content in (",0,1\n0,0.5,0.5\n1,5.5,1.5\n", "0,0.5,0.5\n1,5.5,1.5\n", "0,0.5,0.5,a\n1,5.5,1.5,b\n"):
        assert "and the run takes 2" in cli("predict", write("indexed.csv", content), status=1).stderr


def test_predict_keeps_other_columns_as_written_and_every_row():
    bare(dataset="csv", dataset_path=write("t.csv", "x,y\n0,a\n,a\n5,b\n"), dataset_missing="drop", alpha=1)
    printed = cli("predict", write("new.csv", "code,x\n007,0\n1e3,NA\n-010,5\n")).stdout
    table = pd.read_csv(io.StringIO(printed), dtype=str).fillna("")
    assert table[["code", "prediction"]].to_numpy().tolist() == [["007", "a"], ["1e3", ""], ["-010", "b"]]


def test_a_pipelines_boundary_is_drawn_among_the_raw_rows():
    x = np.random.default_rng(0).normal(50, 10, (80, 2))
    y = np.hypot(*(x - 50).T) > 11
    model = make_pipeline(StandardScaler(), PolynomialFeatures(2), Perceptron(max_epochs=2000)).fit(x, y)
    ax = plot_boundary(model, x, y, Figure().add_subplot())
    curve = np.concatenate([path.vertices for path in ax.collections[-1].get_paths()])
    assert abs(model.decision_function(curve)).max() < 1e-3 * abs(model.decision_function(x)).max()
    assert ax.lines[0].get_xydata().tolist() == x[y].tolist()


def test_a_notebook_gets_the_finding_the_summary_and_a_runs_picture():
    results = bare(dataset={"<b>": ([0, 1], [0, 1]), "down": ([0, 1], [1, 0])})
    page = results._repr_html_()
    assert page.startswith("<p><strong>Both runs converged.") and "&lt;b&gt;" in page and "<b>" not in page
    assert results.figure(1)._repr_png_().startswith(b"\x89PNG")
