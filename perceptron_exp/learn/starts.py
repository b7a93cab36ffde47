"""Starting weights."""

import numpy as np

from perceptron_exp import streams
from perceptron_exp.datasets.dataset import as_array
from perceptron_exp.errors import Refusal, counted
from perceptron_exp.settings import Settings


def check_start(settings: Settings, neurons: int, inputs: int, weights_name: str = "init.weights") -> None:
    init, theta = settings.init, settings.theta
    if init.kind == "uniform" and init.low > init.high:
        raise Refusal(f"init.low={init.low} is above init.high={init.high}. Swap them.")
    if init.kind == "given" and as_array(init.weights, weights_name).shape not in ((inputs,), (neurons, inputs)):
        layer = f", or {neurons} such rows" if neurons > 1 else ""
        raise Refusal(f"{weights_name} must be a list of {counted(inputs, 'number')}, one for each input{layer}.")
    if isinstance(theta, list) and as_array(theta, "theta").shape != (neurons,):
        raise Refusal(f"theta must be one number, or a list of {neurons}: one for each neuron.")


def starts_of(settings: Settings, runs: int, neurons: int, inputs: int) -> np.ndarray:
    """(runs, neurons, inputs + 1), theta last. Theta is drawn even if set, so that the weights' draws stay put."""
    init, shape = settings.init, (runs, neurons, inputs + 1)
    if init.random:
        keys = streams.keys(np.broadcast_to(init.seed, runs), streams.Stream.START)
        if init.kind == "uniform":
            starts = streams.uniform(keys, neurons * (inputs + 1))
            starts *= np.reshape(init.high - init.low, (-1, 1))
            starts += np.reshape(init.low, (-1, 1))
        else:
            starts = streams.normal(keys, neurons * (inputs + 1)) * np.reshape(init.std, (-1, 1)) + 0.0
        starts = starts.reshape(shape)
    else:
        starts = np.zeros(shape)
        if init.kind == "given":
            starts[:, :, :inputs] += init.weights
    if settings.theta is not None:
        starts[:, :, inputs] = settings.theta[:, None] if isinstance(settings.theta, np.ndarray) else settings.theta
    return starts
