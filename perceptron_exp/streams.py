"""Random numbers that depend on a seed and a position alone.

Draws are SplitMix64 at a counter, so any of them can be had in any order. Only + - * / and sqrt follow,
which IEEE 754 fixes to the bit; `log` and `sin` differ between machines, so they are series here.
Stored sweeps are verified against these values: nothing in this file may change what it returns.
"""

import math
from enum import IntEnum
from typing import Any

import numpy as np

_STEP = np.uint64(0x9E3779B97F4A7C15)


class Stream(IntEnum):
    ORDER = 1
    START = 2
    POINTS = 3
    LABELS = 4
    NOISE = 5
    SPLIT = 6


def bits(key: Any, counter: Any) -> Any:
    z = key + counter * _STEP
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def share(key: Any, counter: Any) -> Any:
    """A uniform draw from [0, 1)."""
    return np.int64(bits(key, counter) >> np.uint64(11)) * 2.0**-53


def keys(seed: Any, stream: Stream) -> np.ndarray:
    """The key of one stream for each seed: shape (seeds,)."""
    return bits(np.array(seed, np.uint64, ndmin=1), np.array([stream], np.uint64))


def _in_blocks(draw: Any, keys: np.ndarray, count: int) -> np.ndarray:
    """draw(key, counter) for every key and counter, in pieces that stay in the processor's cache."""
    out = np.empty((len(keys), count))
    # NumPy is quick along long rows, so the longer side runs innermost.
    tall = len(keys) > count
    width = 1 if tall and len(keys) > 4096 else min(count, 16384)
    height = 16384 // width
    for top in range(0, len(keys), height):
        for left in range(0, count, width):
            counters = np.arange(left, min(left + width, count), dtype=np.uint64)
            out[top : top + height, left : left + width] = draw(keys[top : top + height, None], counters)
    return out


def uniform(keys: np.ndarray, count: int) -> np.ndarray:
    """Shape (keys, count), from [0, 1)."""
    return _in_blocks(share, keys, count)


def normal(keys: np.ndarray, count: int) -> np.ndarray:
    """Shape (keys, count), standard Gaussian."""
    return _in_blocks(_box_muller, keys, count)


def _series(x: np.ndarray, coefficients: list[float]) -> np.ndarray:
    """x * (c0 + c1 x^2 + c2 x^4 + ...)"""
    square, total = x * x, np.full_like(x, coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total *= square
        total += coefficient
    return total * x


_TWICE_ATANH = [2 / (2 * k + 1) for k in range(11)]
_SINE = [(-1) ** k / math.factorial(2 * k + 1) for k in range(8)]


def _box_muller(key: np.ndarray, counter: np.ndarray) -> np.ndarray:
    word = bits(key, counter)
    mantissa, exponent = np.frexp(((word >> np.uint64(32)).view(np.int64) + 0.5) * 2.0**-32)
    log = _series((mantissa - 1) / (mantissa + 1), _TWICE_ATANH) + exponent * 0.6931471805599453
    angle = (word.astype(np.int32) + 0.5) * (math.pi * 2.0**-32)
    return np.sqrt(-2 * log) * _series(angle, _SINE)
