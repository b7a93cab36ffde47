import doctest
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import GATE_X, one_run
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import linear_model
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import check_is_fitted

from perceptron_exp import Perceptron, plot_boundary, presets, sweep
from perceptron_exp.api import estimator, matlab

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
AND, XOR = [0, 0, 0, 1], [0, 1, 1, 0]


def noisy(n=120, inputs=3):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(n, inputs))
    return x, (x[:, 0] + rng.normal(size=n) / 2 > 0).astype(int)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks():
    assert len(check_estimator(Perceptron())) > 40


def test_defaults_and_results_are_those_of_the_command_line():
    shared = {name: value for name, value in Perceptron().get_params().items() if name in presets.defaults()}
    assert len(shared) == 12 and (shared | {"theta": "auto"}).items() <= presets.defaults().items()
    x, y = noisy()
    assert Perceptron().fit(x, y).coef_[0].tolist() == one_run(dataset=(x, y))["weights"]
    settings = {"init": "rands", "order": "shuffled", "seed": 5, "rule": "margin", "rule_margin": 0.3, "theta": None}
    assert Perceptron(**settings).fit(GATE_X, AND).coef_[0].tolist() == one_run(**settings)["weights"]


@pytest.mark.parametrize("inputs", [2, 40])
def test_bits_equal_scikit_learns_on_data_without_ties(inputs):
    x, y = noisy(300, inputs)
    start = np.linspace(-0.31, 0.47, inputs)
    ours = Perceptron(alpha=0.37, theta=0.123, max_epochs=3, init="given", init_weights=start).fit(x, y)
    theirs = linear_model.Perceptron(eta0=0.37, shuffle=False, tol=None, max_iter=3).fit(x, y, start.copy(), [-0.123])
    assert ours.coef_.tobytes() + ours.intercept_.tobytes() == theirs.coef_.tobytes() + theirs.intercept_.tobytes()


def test_a_margin_of_zero_treats_ties_as_scikit_learn_does():
    ours = Perceptron(alpha=1, theta=0, rule="margin", rule_margin=0).fit(GATE_X, AND)
    theirs = linear_model.Perceptron(shuffle=False, tol=None, max_iter=50).fit(GATE_X, AND)
    assert np.array_equal(ours.coef_, theirs.coef_) and ours.intercept_ == theirs.intercept_


@given(
    st.integers(0, 2**32),
    st.sampled_from(["classic", "pocket", "normalized", "margin"]),
    st.integers(0, 1),
    st.booleans(),
)
def test_a_converged_model_predicts_its_training_labels(seed, rule, tie, in_floats):
    rng = np.random.default_rng(seed)
    x = rng.integers(-3, 4, (8, 2)) / 10
    y = x @ rng.normal(size=2) > 0.05
    arithmetic = "float64" if in_floats else "auto"
    model = Perceptron(alpha=0.1, theta=0.1, tie=tie, rule=rule, arithmetic=arithmetic, max_epochs=10**5).fit(x, y)
    assert model.converged_ or rule == "normalized"
    assert not model.converged_ or np.array_equal(model.predict(x), y)


def test_dataframes_words_pipelines_and_grid_search():
    x, y = noisy()
    table, words = pd.DataFrame(x, columns=list("abc")), pd.Series(np.array(["no", "yes"])[y])
    search = GridSearchCV(make_pipeline(StandardScaler(), Perceptron()), {"perceptron__rule": ["classic", "pocket"]})
    assert search.fit(table, words).score(table, words) > 0.8
    assert Perceptron().fit(table, words).feature_names_in_.tolist() == list("abc")


def test_a_parameter_that_does_not_apply_warns():
    with pytest.warns(UserWarning, match="init_std does not apply"):
        Perceptron(init_std=5).fit(GATE_X, AND)


@pytest.mark.parametrize("rule", ["classic", "averaged", "pocket", "normalized"])
def test_a_margin_goes_with_any_rule(rule):
    model, plain = (Perceptron(rule=rule, rule_margin=margin).fit(GATE_X, AND) for margin in (0.03, None))
    wanted = one_run("+rule.margin=0.03", rule=rule, theta=0)
    assert (model.coef_[0].tolist(), model.updates_) == (wanted["weights"], wanted["updates"])
    assert model.updates_ != plain.updates_


@pytest.mark.parametrize("classes", [[0, 1, 2], [0, 1], None])
def test_partial_fit_on_target_vectors_predicts_vectors(classes):
    vectors, model = np.column_stack([AND, [0, 1, 1, 1], [1, 1, 0, 0]]), Perceptron()
    for _ in range(10):
        model.partial_fit(GATE_X, vectors, classes=classes)
    assert model.predict(GATE_X).tolist() == vectors.tolist()
    with pytest.raises(ValueError, match="do not fit the classes 3, 4, 5"):
        Perceptron().partial_fit(GATE_X, vectors, classes=[3, 4, 5])


def test_a_failed_fit_leaves_the_model_as_it_was():
    model = Perceptron(alpha=-1)
    with pytest.raises(ValueError, match="alpha"):
        model.fit(GATE_X, AND)
    with pytest.raises(NotFittedError):
        check_is_fitted(model)
    model.set_params(alpha=1).fit(GATE_X, AND)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.full((4, 3), np.nan), AND)
    assert model.n_features_in_ == 2 and model.predict(GATE_X).tolist() == AND


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array])
def test_sparse_input_gives_the_dense_result_within_the_limit(form):
    x, y = noisy()
    x[abs(x) < 0.5] = 0
    model, dense = Perceptron().fit(form(x), y), Perceptron().fit(x, y)
    assert np.array_equal(model.coef_, dense.coef_) and np.array_equal(model.predict(form(x)), dense.predict(x))
    with pytest.raises(ValueError, match="10,000,000,000 cells"):
        Perceptron().fit(form((100_000, 100_000)), np.arange(100_000) % 2)


def test_a_model_pickled_by_the_first_release_opens():
    state = Perceptron(init="uniform", init_digits=None, theta=0.5).fit(GATE_X, AND).__getstate__()
    del state["init_digits"], state["order_"]
    model = Perceptron.__new__(Perceptron)
    model.__setstate__(state)
    assert model.predict(GATE_X).tolist() == AND
    assert np.array_equal(clone(model).fit(GATE_X, AND).coef_, state["coef_"])


def test_many_classes_and_target_vectors():
    assert Perceptron().fit(np.eye(3), list("cab")).predict(np.eye(3)).tolist() == list("cab")
    vectors = [[-1, -1], [-1, 1], [-1, 1], [1, 1]]
    assert Perceptron(theta=[0.5, 0.2]).fit(GATE_X, vectors).predict(GATE_X).tolist() == vectors


@pytest.mark.parametrize("order", ["given", "shuffled"])
def test_partial_fit_is_fit_an_epoch_at_a_time(order):
    model = Perceptron(order=order)
    for _ in range(9):
        model.partial_fit(GATE_X, XOR)
    whole = Perceptron(order=order, max_epochs=9).fit(GATE_X, XOR)
    assert (model.coef_.tolist(), model.updates_) == (whole.coef_.tolist(), whole.updates_)
    assert model.trace().equals(whole.trace(first=9))


def test_it_warns_and_traces_and_pickles_without_its_samples():
    with pytest.warns(ConvergenceWarning, match="cycles"):
        Perceptron().fit(GATE_X, XOR)
    x, y = noisy(5000)
    model = Perceptron(max_epochs=2).fit(x, y)
    assert len(model.trace(updates_only=True)) == model.updates_
    assert len(pickle.dumps(model)) < 2000
    x[:] = -x
    with pytest.raises(ValueError, match="changed since fit"):
        model.trace()


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: Perceptron(alpha=-1).fit(GATE_X, AND), "alpha"),
        (lambda: Perceptron(rule="poket").fit(GATE_X, AND), "rule=poket.*pocket"),
        (lambda: Perceptron(init="given", init_weights=[1]).fit(GATE_X, AND), "init_weights"),
        (lambda: Perceptron().fit([[0, np.nan], [1, 1]], [0, 1]), "X contains NaN"),
        (lambda: Perceptron().fit([0, 1], [0, 1]), "X"),
        (lambda: Perceptron().fit(GATE_X, [0, 1]), "y"),
        (lambda: Perceptron().fit(GATE_X, [0, 1, np.nan, 1]), "y"),
        (lambda: Perceptron().fit(GATE_X, AND).predict(np.ones((1, 3))), "X has 3 features"),
        (lambda: Perceptron().fit(GATE_X, AND).predict(np.full((1, 2), np.inf)), "X contains"),
        (lambda: Perceptron().fit(GATE_X, ["a", None, "a", "b"]), "y has a missing"),
        (lambda: sweep(dataset=pd.DataFrame(GATE_X)), "dataset must be"),
        (lambda: matlab.newp([[0, 1, 2]]), "PR"),
        (lambda: matlab.newp([[0, 1]], 0), "S"),
        (lambda: matlab.newp([[0, 1]], 1, "logsig"), "TF"),
        (lambda: setattr(matlab.newp([[0, 1]]), "IW", [1, 2]), "net.IW"),
        (lambda: setattr(matlab.newp([[0, 1]]).biases, "initFcn", "random"), "initFcn"),
        (lambda: matlab.sim(matlab.newp([[0, 1]] * 2), [1, 2, 3]), "P must have 2 rows"),
        (lambda: matlab.sim(matlab.newp([[0, 1]]), [np.nan]), "P contains NaN"),
        (lambda: matlab.train(matlab.newp([[0, 1]]), [[0, 1]], [0, 2]), "T must hold"),
    ],
)
def test_a_bad_argument_is_named(call, name):
    with pytest.raises(ValueError, match=name):
        call()


def test_plot_boundary_rings_the_models_own_mistakes():
    from matplotlib.figure import Figure

    model = Perceptron(theta=0.5, learn_theta=False).fit(GATE_X, XOR)
    ax = plot_boundary(model, GATE_X, XOR, Figure().add_subplot())
    [rings] = [line for line in ax.lines if "misclassified" in line.get_label()]
    assert rings.get_xydata().tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("module", [estimator, matlab])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, perceptron_exp; print(*{'numpy', 'hydra', 'mlflow', 'numba', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
