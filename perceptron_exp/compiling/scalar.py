"""Calling a function of plain floats, with its own `if`s, from code that may be working in lanes.

In lanes the call becomes a loop over them, which LLVM turns back into vector instructions where it can.
"""

import re
from collections.abc import Sequence
from functools import cache
from types import CellType, FunctionType
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import NumbaError

from perceptron_exp.compiling import LANES
from perceptron_exp.compiling.cache import njit
from perceptron_exp.compiling.lanes import FLOATS, intrinsic
from perceptron_exp.errors import Refusal
from perceptron_exp.usercode.messages import place, place_of
from perceptron_exp.usercode.references import is_helper, is_installed, references, undefined_names


class ScalarFunction:
    """`call(first, others, parameters)`, in compiled code, calls the function with a number, a tuple and an array.

    `sources` gives the place of each of its arguments in all of those together. If it raises, the call gives NaN.
    """

    def __init__(self, function: Any, sources: Sequence[int], name: str) -> None:
        self.function, self._sources = function, sources
        self.compile = cache(self._compile)

        def call(_: Any, first: Any, others: Any, parameters: Any) -> Any:
            return (FLOATS if first == FLOATS else types.float64)(first, others, parameters), self._lower

        call.__name__ = call.__qualname__ = f"call_{name}"
        self.call = intrinsic(call)

    def call_in_python(self, first: float, others: tuple, parameters: Any) -> float:
        values = (first + 0.0, *others, *parameters)
        return self.function(*(values[source] for source in self._sources))

    def _compile(self) -> Any:
        """Numba's result, or a Refusal that names the line at fault."""
        function, floats = self.function, (types.float64,) * len(self._sources)
        dispatcher = _with_helpers(function, {})
        try:
            dispatcher.compile(floats)
        except Exception as error:  # Numba has many kinds, which share no base
            raise _cannot_compile(function, error) from error
        result = dispatcher.overloads[floats]
        returned = result.signature.return_type
        if not isinstance(returned, types.Float | types.Integer | types.Boolean):
            what = "nothing on some path" if isinstance(returned, types.Optional | types.NoneType) else returned
            raise Refusal(f"{place_of(function)}: {function.__name__} must return one number, but returns {what}.")
        if re.search(r"numba_get_\w*random_state", result.library.get_llvm_str()):
            raise Refusal(
                f"{place_of(function)}: {function.__name__} draws random numbers, so no run could be repeated. "
                "For chance in training, use order=shuffled or a random init."
            )
        return result

    def _lower(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        facts = [values[0], *cgutils.unpack_tuple(builder, values[1])]
        parameters = context.make_array(signature.args[2])(context, builder, values[2]).data
        arguments = [
            facts[source]
            if source < len(facts)
            else builder.load(cgutils.gep(builder, parameters, source - len(facts)), align=8)
            for source in self._sources
        ]
        if signature.return_type != FLOATS:
            return self._lower_one(context, builder, arguments)

        def lane_of(vector: Any, lane: Any) -> Any:
            return builder.gep(builder.bitcast(vector, ir.DoubleType().as_pointer()), [lane])

        # Only what is in memory can be indexed by a lane. An argument that is one float serves every lane.
        stored = {
            k: cgutils.alloca_once_value(builder, each) for k, each in enumerate(arguments) if each.type == FLOATS.llvm
        }
        output = cgutils.alloca_once(builder, FLOATS.llvm)
        with cgutils.for_range(builder, ir.IntType(64)(LANES)) as loop:
            for k, memory in stored.items():
                arguments[k] = builder.load(lane_of(memory, loop.index))
            builder.store(self._lower_one(context, builder, arguments), lane_of(output, loop.index))
        return builder.load(output)

    def _lower_one(self, context: Any, builder: Any, arguments: list[Any]) -> Any:
        result = self.compile()
        # A plain loop's sum starts from 0, and so is never -0.0. Where the sign cannot matter, LLVM drops this.
        arguments = [builder.fadd(arguments[0], ir.DoubleType()(0.0)), *arguments[1:]]
        context.add_linking_libs([result.library])
        status, value = context.call_internal_no_propagate(builder, result.fndesc, result.signature, arguments)
        value = context.cast(builder, value, result.signature.return_type, types.float64)
        return builder.select(status.is_error, ir.DoubleType()(float("nan")), value)


def _with_helpers(function: FunctionType, done: dict[FunctionType, Any]) -> Any:
    """A jitted copy of a function, which calls jitted copies of its helpers. The user's own stay plain Python."""
    if function not in done:
        for name, line in undefined_names(function):  # Numba would not say where
            raise Refusal(f"{place(function.__code__.co_filename, line)}: the name {name} is not defined.")
        # The cache records a function's module, and imports it in a later process. The user's may be gone by then.
        names = function.__globals__ | {"__name__": __name__}
        cells = {name: CellType() for name in function.__code__.co_freevars}
        copy = FunctionType(function.__code__, names, function.__name__, function.__defaults__, tuple(cells.values()))
        copy.__kwdefaults__ = function.__kwdefaults__
        done[function] = njit(forceinline=True, boundscheck=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)(copy)
        for name, value in references(function).items():
            value = _with_helpers(value, done) if is_helper(value) else value
            if name in cells:
                cells[name].cell_contents = value
            else:
                names[name] = value
    return done[function]


def _cannot_compile(function: FunctionType, error: Exception) -> Refusal:
    text = re.sub(r"\x1b\[\d*m", "", str(error))  # colours
    places = [
        place(file, int(line)) for file, line in re.findall(r'File "(.*)", line (\d+)', text) if not is_installed(file)
    ]
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("Failed in")]
    cause = lines[0].rstrip(".:") if lines and isinstance(error, NumbaError) else type(error).__name__
    return Refusal(
        f"{places[0] if places else place_of(function)}: {function.__name__} cannot be compiled: {cause[:200]}. "
        "It may use numbers, `if`, `for`, `math`, NumPy's functions of numbers, and helpers that keep to those."
    )
