"""Why a run did not converge. A reason is one of these causes, then a colon and its details."""

import numpy as np

from perceptron_exp.datasets.dataset import Dataset
from perceptron_exp.settings import Settings

INSEPARABLE = "no hyperplane separates the data"
FIXED_THETA = "a hyperplane separates the data, but none with this fixed theta"
COARSE = "a solution exists, but the run cycles because the step is too coarse"
MORE_EPOCHS = "separable, and it needs more epochs"
NO_BOUND = "separable, but no bound covers this rule or step"
ROUNDING = "separable, but the step is lost in float64 rounding"
UNCONFIRMED = "the weights make no errors, and only an epoch without an update is lacking"
UNDECIDED = "the solver cannot tell whether a solution exists"
NOT_DIAGNOSED = "not diagnosed"
CAUSES = (INSEPARABLE, FIXED_THETA, COARSE, MORE_EPOCHS, NO_BOUND, ROUNDING, UNDECIDED, NOT_DIAGNOSED, UNCONFIRMED)
# Runs that fail so would fail at any epoch limit.
FINAL = (INSEPARABLE, FIXED_THETA, COARSE, ROUNDING)


def cause_of(reason: str) -> str:
    return reason.partition(":")[0]


def conflict(dataset: Dataset, neuron: int, samples: str) -> str:
    which = f"neuron {neuron + 1}, " if dataset.neurons > 1 else ""
    if dataset.one_hot:
        which = f"{dataset.classes[neuron]} against the rest, "
    return f"{INSEPARABLE}: {which}samples {samples} conflict"


def for_solvable(settings: Settings, cycled: np.ndarray, bounds: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Reasons for failed runs whose problem has a solution: the distinct texts, and each run's place among them."""
    if settings.rule.normalize:
        return [f"{NO_BOUND}: try rule=classic"], np.zeros(len(cycled), int)
    bounded = ~np.isnan(bounds)
    # Three figures, rounded up, keep the texts few. The `bound` column has the number itself.
    unit = 10.0 ** np.maximum(np.floor(np.log10(np.fmax(bounds, 1.0))) - 2, 0)
    distinct, places = np.unique(np.ceil(np.nan_to_num(bounds) / unit) * unit, return_inverse=True)
    texts = [
        f"{NO_BOUND}: raise max_epochs" + ("" if settings.learn_theta else ", lower alpha or set learn_theta=true"),
        f"{ROUNDING}: raise alpha",  # a bound forbids a cycle, so the arithmetic is at fault
        f"{COARSE}: lower alpha or set learn_theta=true",
        *(f"{MORE_EPOCHS}: at most {bound:{',.0f' if bound < 1e15 else '.3g'}} updates" for bound in distinct),
    ]
    return texts, np.where(cycled, np.where(bounded | settings.learn_theta, 1, 2), np.where(bounded, 3 + places, 0))
