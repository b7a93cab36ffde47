"""From plain Python to machine code. The only package that imports Numba, and this file does not until it must.

Python calls a `@compiled` function, which may call `@inlined` ones. Neither kind makes arrays: callers hand in all
the memory, so that nothing counts references or holds the GIL.
"""

import threading
import time
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# A float or a bool of one run; or, in lanes, LANES of them, on which every operator acts at once. No annotation can
# say both, so this one only tells the reader.
Number: TypeAlias = Any
LANES = 64

INLINED: list[Callable[..., Any]] = []
_SMALL = 2000  # numbers in all of a call's arrays
_PATIENCE = 0.05  # seconds that a function may spend as plain Python before it is compiled
_preparing = threading.Lock()


def inlined(function: F) -> F:
    """Let compiled code call this function. From Python it stays what it is."""
    INLINED.append(function)
    return function


class Compiled:
    """A function that is compiled at its first call, and kept on disk. `variant` tells closures of one code apart."""

    def __init__(self, function: Callable[..., Any], variant: str = "") -> None:
        self.function, self._variant = function, variant
        self._machine_code: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self._machine_code is None:
            from perceptron_exp.compiling import cache

            with _preparing:
                self._machine_code = self._machine_code or cache.jitted(self.function, self._variant)
        return self._machine_code(*arguments)


def _numbers_in(value: Any) -> int:
    return sum(map(_numbers_in, value)) if isinstance(value, tuple) else np.size(value)


class CompiledUnlessSmall(Compiled):
    """Compiling takes seconds, and a logic gate's work is done sooner in plain Python. Both give the same bits."""

    def __init__(self, function: Callable[..., Any], variant: str = "") -> None:
        super().__init__(function, variant)
        self.in_python, self._seconds_in_python = function, 0.0

    def is_small(self, *arguments: Any) -> bool:
        return _numbers_in(arguments) <= _SMALL

    def __call__(self, *arguments: Any) -> Any:
        if self._machine_code or self._seconds_in_python > _PATIENCE or not self.is_small(*arguments):
            return super().__call__(*arguments)
        began = time.perf_counter()
        with np.errstate(all="ignore"):  # compiled code does not warn either
            result = self.in_python(*arguments)
        self._seconds_in_python += time.perf_counter() - began
        return result


compiled, compiled_unless_small = Compiled, CompiledUnlessSmall


def where(condition: Number, if_true: Number, if_false: Number) -> Number:
    """`if_true if condition else if_false`, which in lanes each lane decides for itself."""
    return if_true if condition else if_false


def anywhere(condition: Number) -> bool:
    """The condition itself; in lanes, whether it holds in any."""
    return condition


def frozen(array: np.ndarray) -> np.ndarray:
    """Numba compiles anew for each layout and write flag of an array, so it is shown only one of each."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def aligned_zeros(cells: int) -> np.ndarray:
    """They start on a cache line: a vector that straddles two takes twice as long."""
    spare = np.zeros(cells + 8)
    skip = -spare.__array_interface__["data"][0] % 64 // 8
    return spare[skip : skip + cells]
