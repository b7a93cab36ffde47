"""The perceptron as a scikit-learn classifier."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from perceptron_exp import presets
from perceptron_exp.datasets.dataset import Dataset, target_vectors
from perceptron_exp.errors import Refusal, counted, listed
from perceptron_exp.learn import auto
from perceptron_exp.learn.classify import Model
from perceptron_exp.learn.replay import Replay
from perceptron_exp.learn.starts import check_start, starts_of
from perceptron_exp.learn.train import Problem, train_one
from perceptron_exp.settings import MAX_CELLS, OUTCOMES, Settings, checked

if TYPE_CHECKING:
    import pandas as pd

_PLAIN = ("alpha", "theta", "learn_theta", "max_epochs", "seed", "order", "activation", "tie", "arithmetic")
_DOTTED = ("init.low", "init.high", "init.std", "init.weights", "init.seed", "rule.margin")


class Perceptron(ClassifierMixin, BaseEstimator):
    """Rosenblatt's perceptron: y = 1 if w . x - theta >= 0; w += alpha * x * (t - y).

    Parameters are the config's keys, with `_` for the dot; None takes the value of the `init` or `rule` preset,
    except that init_digits=None leaves a random start unrounded.
    Class 1 is the later of two in NumPy's order, as scikit-learn expects; unlike a sweep's, that order heeds case.
    More than two labels train a neuron for each, and a y with several columns a neuron for each column.

    >>> model = Perceptron(alpha=0.1, theta=0.5).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> model.coef_, model.intercept_, model.epochs_
    (array([[0.2, 0.2]]), array([-0.3]), 3)
    """

    coef_: np.ndarray  # (S, R)
    intercept_: np.ndarray  # (S,): -theta
    classes_: np.ndarray
    epochs_: int
    updates_: int
    n_features_in_: int

    def __init__(
        self,
        *,
        alpha: float = 0.01,
        theta: Any = 0.0,
        learn_theta: bool = True,
        max_epochs: int = 100,
        seed: int = 0,
        order: str = "auto",
        activation: str = "step",
        tie: int = 1,
        arithmetic: str = "auto",
        init: str = "zeros",
        init_low: float | None = None,
        init_high: float | None = None,
        init_std: float | None = None,
        init_digits: int | None = 6,
        init_weights: Any = None,
        init_seed: int | None = None,
        rule: str = "classic",
        rule_margin: float | None = None,
    ) -> None:
        self.alpha, self.theta, self.learn_theta, self.max_epochs = alpha, theta, learn_theta, max_epochs
        self.seed, self.order, self.activation, self.tie, self.arithmetic = (seed, order, activation, tie, arithmetic)
        self.init, self.init_low, self.init_high, self.init_std = init, init_low, init_high, init_std
        self.init_weights, self.init_seed, self.rule, self.rule_margin = (init_weights, init_seed, rule, rule_margin)
        self.init_digits = init_digits

    def fit(self, X: Any, y: Any) -> "Perceptron":
        with self._unchanged_on_failure():
            self._learn(*self._validated(X, y, reset=True), classes=None, one_epoch=False)
        if not self.converged_:
            why = (
                "it cycles, and never will"
                if self.outcome_ == "cycled"
                else "raise max_epochs, if the data is separable"
            )
            warnings.warn(
                f"The perceptron did not converge in {counted(self.epochs_, 'epoch')}: {why}.", ConvergenceWarning, 2
            )
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> "Perceptron":
        """One epoch on these samples, from the current weights. The first call needs `classes` if y lacks some."""
        if self.rule in ("pocket", "averaged"):
            raise Refusal(f"rule={self.rule} judges a whole training, so it has no partial_fit. Use fit.")
        fresh = not hasattr(self, "classes_")
        with self._unchanged_on_failure():
            X, y = self._validated(X, y, reset=fresh)
            if y.ndim == 2 and classes is not None and np.array_equal(classes, range(y.shape[1])):
                classes = None  # scikit-learn's way to number the columns of y
            if not fresh and classes is not None and not np.array_equal(np.unique(classes), self.classes_):
                first = listed(self.classes_)
                raise Refusal(f"classes={listed(classes)} differs from those of the first call: {first}.")
            self._learn(X, y, classes if fresh else self.classes_, one_epoch=True, going_on=not fresh)
        return self

    @contextmanager
    def _unchanged_on_failure(self) -> Iterator[None]:
        """Checking X sets attributes, by which a model would pass for fitted, or for fitted to other data."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def decision_function(self, X: Any) -> np.ndarray:
        """The nets: shape (N,) for one neuron, else (N, S)."""
        X = self._samples(X)
        nets = self.model_.nets(X, one_hot=self._one_hot)
        return nets[:, 0] if nets.shape[1] == 1 else nets

    def predict(self, X: Any) -> np.ndarray:
        X = self._samples(X)
        if self._one_hot:
            return self.classes_.take(self.model_.winners(X))
        outputs = self.model_.outputs(X)
        return self.classes_.take((outputs[:, 0] if outputs.shape[1] == 1 else outputs).view(np.uint8))

    def trace(self, first: int = 1, last: int | None = None, updates_only: bool = False) -> "pd.DataFrame":
        """Every step of the last fit or partial_fit. It is made again from the samples, which the model refers to."""
        import pandas as pd

        check_is_fitted(self)
        if self._fitted is None:
            raise Refusal("A pickled or copied model does not carry its samples. Call fit again for a trace.")
        dataset, settings, start, first_epoch, fits = self._fitted
        problem = Problem(dataset, "X")
        again = train_one(problem, settings, start, first_epoch)
        if again.updates != fits.updates or not np.array_equal(again.weights, fits.weights):
            raise Refusal("X has been changed since fit. Call fit again for a trace.")
        replay = Replay(problem, settings, start, self.exact_, int(fits.epochs[0]), first_epoch)
        return pd.concat(map(pd.DataFrame, replay.steps(first, last, updates_only)), ignore_index=True)

    @property
    def model_(self) -> Model:
        return Model(self.coef_, -self.intercept_, self.exact_, self._tie)

    def dataset_of(self, X: Any, y: Any) -> Dataset:
        """Samples and labels in the classes of this fitted model."""
        check_is_fitted(self)
        X, y = self._validated(X, y, reset=False)
        names = tuple(getattr(self, "feature_names_in_", ()))
        return Dataset(X[None], self._targets(y, self.classes_)[0][None], names, tuple(map(str, self.classes_)))

    @property
    def _one_hot(self) -> bool:
        return len(self.classes_) > 2

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        return state | {"_fitted": None} if "_fitted" in state else state  # a saved model must not leak its samples

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"init_digits": None} | state)  # release 0.1 had no such parameter, and did not round

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        tags.input_tags.sparse = True
        return tags

    def _settings(self, one_epoch: bool) -> Settings:
        values = {name: getattr(self, name) for name in _PLAIN}
        values |= presets.preset("init", str(self.init)) | presets.preset("rule", str(self.rule))
        if "init.seed" in values:
            values["init.seed"], values["init.digits"] = self.seed, self.init_digits
        if isinstance(self.theta, str) and self.theta == "auto":
            values["theta"] = auto.theta_for("arrays")
        for name in _DOTTED:
            if (value := getattr(self, name.replace(".", "_"))) is not None:
                if name == "init.weights" and name not in values:
                    raise Refusal('init_weights needs init="given".')
                if name in values or name.startswith("rule."):  # a rule's switches combine
                    values[name] = value
                else:  # no error, so that a grid search may cross it with every option
                    warnings.warn(f"{name.replace('.', '_')} does not apply to init={self.init!r}.", stacklevel=4)
        plain = {name: value.tolist() if hasattr(value, "tolist") else value for name, value in values.items()}
        cleaned = {name: checked(name, value, name.replace(".", "_")) for name, value in plain.items()}
        return Settings.of(cleaned | {"max_epochs": 1} if one_epoch else cleaned)

    def _is_plain(self, X: Any) -> bool:
        """scikit-learn's checks take longer than a small fit, so plain arrays get the same ones more directly."""
        numeric = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "fiub" and X.size > 0
        return numeric and not hasattr(self, "feature_names_in_")

    def _samples(self, X: Any) -> np.ndarray:
        if not hasattr(self, "coef_"):
            check_is_fitted(self, "coef_")
        if self._is_plain(X) and X.shape[1] == self.n_features_in_:
            return X.astype(float, copy=False)
        return _naming("X", validate_data, self, _dense(X, "X"), reset=False, dtype=float, ensure_all_finite=False)

    def _validated(self, X: Any, y: Any, reset: bool) -> tuple[np.ndarray, np.ndarray]:
        X, y = _dense(X, "X"), _dense(y, "y")
        if type(X) is list and type(y) is list:
            X, y = _naming("X", np.array, X), _naming("y", np.array, y)
        plain = self._is_plain(X) and type(y) is np.ndarray and y.shape == X.shape[:1] and y.dtype.kind in "iubU"
        if plain and (reset or X.shape[1] == self.n_features_in_):
            self.n_features_in_ = X.shape[1]
            return X.astype(float, copy=False), y
        y = y if y is None or hasattr(y, "shape") else _naming("y", np.asarray, y)
        vectors = getattr(y, "shape", ())[1:] > (1,)
        X, y = _naming(
            "X and y", validate_data, self, X, y, reset, dtype=float, ensure_all_finite=False, multi_output=vectors
        )
        if y.dtype == object and len({type(label) for label in y.ravel().tolist()}) > 1:
            raise Refusal("y has a missing label, or labels of different types.")
        if y.ndim == 1:
            _naming("y", check_classification_targets, y)
        return X, y

    @staticmethod
    def _targets(y: np.ndarray, classes: Any) -> tuple[np.ndarray, np.ndarray]:
        """(S, N) targets, and the classes in order."""
        if y.ndim == 2:
            targets = target_vectors(y, "y")
            pair = np.array([-1 if y.min() < 0 else 0, 1], y.dtype) if classes is None else np.unique(classes)
            if pair.tolist() not in ([0, 1], [-1, 1]) or y.min() not in pair:
                raise Refusal(f"y has a column for each neuron, whose values do not fit the classes {listed(pair)}.")
            return targets, pair
        if classes is None and y.dtype.kind in "iub":  # two labels, the usual case, need no sorting
            low, high = y.min(), y.max()
            if low != high and ((chosen := y == high) | (y == low)).all():
                return chosen[None], np.array([low, high])
        known = np.unique(y if classes is None else classes)
        if len(known) == 1:
            if known.dtype.kind not in "iub" or known[0] not in (0, 1):  # a constant truth table is still a gate
                raise Refusal(
                    f"y has only one class, {known[0]}. A classifier needs two; partial_fit takes them as classes=."
                )
            known = np.array([0, 1], known.dtype)
        targets = y == known[:, None]
        if not targets.any(axis=0).all():
            raise Refusal(f"y has a label that is not among the classes {listed(known)}.")
        return targets[1:] if len(known) == 2 else targets, known

    def _learn(self, X: np.ndarray, y: np.ndarray, classes: Any, one_epoch: bool, going_on: bool = False) -> None:
        settings, (targets, classes) = self._settings(one_epoch), self._targets(y, classes)
        dataset = Dataset(X[None], targets[None])
        if settings.order == "auto":
            settings = replace(settings, order=auto.order_for(dataset))
        if going_on:
            if len(targets) != len(self.coef_):
                raise Refusal(
                    f"y has targets for {counted(len(targets), 'neuron')}, and the model has {len(self.coef_)}."
                )
            start = np.column_stack([self.coef_, -self.intercept_ + 0.0])[None]
        else:
            check_start(settings, len(targets), X.shape[1], "init_weights")
            start = starts_of(settings, 1, len(targets), X.shape[1])
        epochs, updates = (self.epochs_, self.updates_) if going_on else (0, 0)
        fits = train_one(Problem(dataset, "X"), settings, start, epochs)
        self.classes_, self.coef_, self.intercept_ = classes, fits.weights[0], 0.0 - fits.thresholds[0]
        self.epochs_, self.updates_ = epochs + int(fits.epochs[0]), updates + int(fits.updates[0])
        self.outcome_, self.exact_ = OUTCOMES[fits.outcome[0]], bool(fits.exact[0])
        self.converged_, self.n_iter_, self._tie = self.outcome_ == "converged", self.epochs_, settings.tie
        self.order_ = settings.order
        self._fitted: Any = (dataset, settings, start, epochs, fits)


def _dense(array: Any, name: str) -> Any:
    if not sparse.issparse(array):
        return array
    if (cells := math.prod(array.shape)) > MAX_CELLS:
        raise Refusal(f"{name} has {cells:,} cells, zeros included, past the limit of {MAX_CELLS:,}.")
    return array.toarray()


def _naming(argument: str, check: Any, *args: Any, **kwargs: Any) -> Any:
    """Some of scikit-learn's and NumPy's messages do not say which argument is at fault."""
    try:
        return check(*args, **kwargs)
    except ValueError as error:
        raise Refusal(f"{argument}: {error}") from None
