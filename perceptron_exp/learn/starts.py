"""Starting weights."""

import numpy as np

from perceptron_exp import streams
from perceptron_exp.datasets.dataset import as_array
from perceptron_exp.errors import Refusal, counted
from perceptron_exp.settings import Init, PerRun, Settings

# Read from text, since a computed power of ten differs between machines.
_LOWEST_POWER = -290
_POWERS = np.array([float(f"1e{power}") for power in range(_LOWEST_POWER, 309)])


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
        starts = _drawn(init, runs, neurons * (inputs + 1)).reshape(shape)
    else:
        starts = np.zeros(shape)
        if init.kind == "given":
            starts[:, :, :inputs] += init.weights
    if settings.theta is not None:
        starts[:, :, inputs] = settings.theta[:, None] if isinstance(settings.theta, np.ndarray) else settings.theta
    return starts


def _drawn(init: Init, runs: int, count: int) -> np.ndarray:
    """(runs, count) random numbers."""
    keys = streams.keys(np.broadcast_to(init.seed, runs), streams.Stream.START)
    if init.kind == "normal":
        draws = streams.normal(keys, count)
        draws *= _column(init.std)
        if init.digits is not None:
            _round(draws, _column(init.std), init.digits)
    else:
        low, high = _column(init.low), _column(init.high)
        draws = streams.uniform(keys, count)
        draws *= high - low
        draws += low
        if init.digits is not None:
            _round(draws, high - low, init.digits)
            np.clip(draws, low, high, out=draws)
    draws += 0.0  # turns -0.0 into 0.0
    return draws


def _column(value: PerRun) -> np.ndarray:
    return np.reshape(value, (-1, 1))


def _round(draws: np.ndarray, scale: np.ndarray, digits: int) -> None:
    """Keep `digits` digits below the leading digit of the scale, in place."""
    # The allowance is for a difference such as 0.3 - 0.2, which falls just short of 0.1.
    leading = _POWERS.searchsorted(np.where(scale > 0, scale * (1 + 1e-9), 1.0), "right") - 1 + _LOWEST_POWER
    places = digits - leading
    power = _POWERS[abs(places) - _LOWEST_POWER]
    if (places >= 0).all():
        draws *= power
        np.rint(draws, out=draws)
        draws /= power
    else:  # 1000 is exact in float64 and 0.001 is not, so whole tens divide where decimals multiply
        draws[:] = np.where(places >= 0, np.rint(draws * power) / power, np.rint(draws / power) * power)
