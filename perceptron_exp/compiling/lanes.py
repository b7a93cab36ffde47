"""A number that is LANES numbers, so that one piece of code serves one run or many side by side.

This file teaches Numba the type and its operators, in LLVM's terms. LLVM splits each vector into the registers that
the processor has. Nothing here concerns perceptrons.
"""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.cpython.unsafe import numbers
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

from perceptron_exp.compiling import LANES, anywhere, where

# Numba's type hints do not cover how an intrinsic is called.
intrinsic: Any = numba.extending.intrinsic
trailing_zeros: Any = numbers.trailing_zeros


class Vector(types.Type):
    def __init__(self, scalar: Any, element: Any) -> None:
        self.scalar, self.llvm = scalar, ir.VectorType(element, LANES)
        super().__init__(f"lanes of {scalar}")

    def can_convert_from(self, typingctx: Any, other: Any) -> Any:
        """One number stands for itself in every lane."""
        return Conversion.safe if types.unliteral(other) == self.scalar else None


register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))
FLOATS, FLAGS = Vector(types.float64, ir.DoubleType()), Vector(types.boolean, ir.IntType(1))


def call_llvm(builder: Any, name: str, result: Any, operands: Any, **flags: Any) -> Any:
    shape = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), operands, **flags)


@lower_cast(types.Float, Vector)
@lower_cast(types.Integer, Vector)
@lower_cast(types.Boolean, Vector)
def _in_every_lane(context: Any, builder: Any, scalar: Any, vector: Vector, value: Any) -> Any:
    number = context.cast(builder, value, scalar, vector.scalar)
    first = builder.insert_element(vector.llvm(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _define(operation: Any, operands: Vector, result: Vector, instruction: str, *predicate: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: result if operands in (a, b) else None)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        both = [context.cast(builder, value, kind, operands) for value, kind in zip(values, signature.args)]
        return getattr(builder, instruction)(*predicate, *both)

    for pair in ((Vector, Vector), (Vector, types.Any), (types.Any, Vector)):
        lower_builtin(operation, *pair)(lower)


_define(operator.add, FLOATS, FLOATS, "fadd")
_define(operator.iadd, FLOATS, FLOATS, "fadd")
_define(operator.sub, FLOATS, FLOATS, "fsub")
_define(operator.mul, FLOATS, FLOATS, "fmul")
_define(operator.truediv, FLOATS, FLOATS, "fdiv")
_define(operator.lt, FLOATS, FLAGS, "fcmp_ordered", "<")
_define(operator.gt, FLOATS, FLAGS, "fcmp_ordered", ">")
_define(operator.ge, FLOATS, FLAGS, "fcmp_ordered", ">=")
_define(operator.eq, FLOATS, FLAGS, "fcmp_ordered", "==")
_define(operator.ne, FLOATS, FLAGS, "fcmp_unordered", "!=")
_define(operator.and_, FLAGS, FLAGS, "and_")
_define(operator.or_, FLAGS, FLAGS, "or_")
type_callable(anywhere)(lambda _: lambda condition: types.boolean)
type_callable(abs)(lambda _: lambda value: FLOATS if value == FLOATS else None)


@lower_builtin(abs, Vector)
def _lower_abs(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return call_llvm(builder, f"llvm.fabs.v{LANES}f64", FLOATS.llvm, values)


@type_callable(where)
def _type_where(_: Any) -> Any:
    return lambda condition, yes, no: FLOATS if condition == FLAGS or FLOATS in (yes, no) else types.float64


@lower_builtin(where, types.Any, types.Any, types.Any)
def _lower_where(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    yes, no = (context.cast(builder, values[k], signature.args[k], signature.return_type) for k in (1, 2))
    return builder.select(values[0], yes, no)


@lower_builtin(anywhere, types.Any)
def _lower_anywhere(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if signature.args[0] != FLAGS:
        return values[0]
    return builder.icmp_unsigned("!=", builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(LANES)(0))


@intrinsic
def count_ones(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def as_bits(_: Any, flags: Any) -> Any:
    """A whole number whose bit k is lane k's flag."""
    return types.int64(flags), lambda context, builder, signature, values: builder.bitcast(values[0], ir.IntType(64))


@intrinsic
def sum_of_lanes(_: Any, whole_numbers: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, operands = f"llvm.vector.reduce.fadd.v{LANES}f64", [ir.DoubleType()(0.0), values[0]]
        return call_llvm(builder, name, ir.DoubleType(), operands, fastmath=["reassoc"])

    return types.float64(whole_numbers), lower


@intrinsic
def in_lanes(_: Any, array: Any) -> Any:
    """A view of a contiguous (..., LANES) array without its last axis: each item is then LANES numbers."""
    view_type = types.Array(FLOATS, array.ndim - 1, "C", aligned=False)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, view = (
            context.make_array(array)(context, builder, values[0]),
            context.make_array(view_type)(context, builder),
        )
        context.populate_array(
            view,
            data=builder.bitcast(source.data, FLOATS.llvm.as_pointer()),
            shape=cgutils.unpack_tuple(builder, source.shape)[:-1],
            strides=cgutils.unpack_tuple(builder, source.strides)[:-1],
            itemsize=8 * LANES,
            meminfo=None,
        )
        return view._getvalue()

    return view_type(array), lower
