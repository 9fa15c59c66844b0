"""Vector arithmetic for numba kernels: 64 single-precision lanes, and a bit for each lane.

LLVM maps a `Lanes` value onto the registers that the processor has (AVX-512, AVX2, NEON), so
sums stay in registers and comparisons give bit sets. A number stands for all 64 lanes wherever
lanes are expected. Bit sets are int64, with bit i for lane i.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model
from numpy.typing import NDArray

# An intrinsic is called without its first parameter, which a type checker can't be told.
intrinsic: Any = extending.intrinsic

WIDTH = 64
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_FLAGS = ir.VectorType(ir.IntType(1), WIDTH)
_BITS = ir.IntType(WIDTH)
_INT = ir.IntType(32)
_BYTES = cgutils.voidptr_t
_CACHE_LINE_BYTES = 64


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


Lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Zeros of `shape` x WIDTH that start on a cache line; split loads run at half the speed."""
    size = WIDTH * math.prod(shape)
    spare = np.zeros(size + _CACHE_LINE_BYTES // 4, np.float32)
    start = -spare.ctypes.data % _CACHE_LINE_BYTES // 4
    return spare[start : start + size].reshape(*shape, WIDTH)


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    order = ir.Constant(ir.VectorType(_INT, len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, order)


def _vectors(context: Any, builder: Any, signature: Any, arguments: Any, first: int = 0) -> list:
    """The arguments from `first` on as vectors, with each number copied to every lane."""
    vectors = []
    for value, kind in list(zip(arguments, signature.args, strict=True))[first:]:
        if kind != Lanes:
            number = context.cast(builder, value, kind, types.float32)
            in_lane_0 = builder.insert_element(_VECTOR(ir.Undefined), number, _INT(0))
            value = _shuffle(builder, in_lane_0, [0] * WIDTH)
        vectors.append(value)
    return vectors


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, element: Any) -> Any:
    """The address of the element that the first two arguments, an array and a position, name."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(builder.bitcast(array.data, element.as_pointer()), [arguments[1]])


def _lesser(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


def _greater(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _binary(emit: Callable[[Any, Any, Any], Any], result: Any = Lanes) -> Any:
    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return emit(builder, *_vectors(context, builder, signature, arguments))

        return result(left, right), generate

    return operation


minimum = _binary(_lesser)
maximum = _binary(_greater)
at_most = _binary(
    lambda builder, left, right: builder.bitcast(builder.fcmp_ordered("<=", left, right), _BITS),
    types.int64,
)


def _define_operator(symbol: Any, instruction: Any) -> None:
    operation = _binary(instruction)

    @overload(symbol)
    def for_lanes(left, right):  # type: ignore[no-untyped-def]  # numba compares annotations
        return (lambda left, right: operation(left, right)) if Lanes in (left, right) else None


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """`number` in every lane."""
    return Lanes(number), lambda *call: _vectors(*call)[0]


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """Row `row` of a contiguous float32 array, seen as rows of WIDTH."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments, _VECTOR), align=4)

    return Lanes(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector,) = _vectors(context, builder, signature, arguments, first=2)
        builder.store(vector, _pointer(context, builder, signature, arguments, _VECTOR), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, lanes), generate


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start fetching a row into the cache, for a later `load`. It may be past the end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = builder.bitcast(_pointer(context, builder, signature, arguments, _VECTOR), _BYTES)
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, _INT, _INT, _INT])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep_close, as_data = _INT(0), _INT(3), _INT(1)
        for offset in range(0, 4 * WIDTH, _CACHE_LINE_BYTES):
            builder.call(fetch, [builder.gep(start, [_INT(offset)]), read, keep_close, as_data])
        return context.get_dummy_value()

    return types.none(array, types.intp), generate


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend, in one instruction where the processor has one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDTH}f32")
        return builder.call(fused, _vectors(context, builder, signature, arguments))

    return Lanes(left, right, addend), generate


@intrinsic
def power_of_two(_: Any, whole_numbers: Any) -> Any:
    """2 to the power of each lane, from -126 to 127, by writing the exponent bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers = ir.VectorType(_INT, WIDTH)
        biased = builder.add(builder.fptosi(arguments[0], integers), integers([127] * WIDTH))
        return builder.bitcast(builder.shl(biased, integers([23] * WIDTH)), _VECTOR)

    return Lanes(whole_numbers), generate


@intrinsic
def where(_: Any, bits: Any, chosen: Any, other: Any) -> Any:
    """`chosen` in the lanes whose bit is set, and `other` in the rest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.bitcast(arguments[0], _FLAGS)
        return builder.select(flags, *_vectors(context, builder, signature, arguments, first=1))

    return Lanes(types.int64, chosen, other), generate


@intrinsic
def smallest(_: Any, lanes: Any) -> Any:
    """The least value of any lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector,) = arguments
        while half := vector.type.count // 2:
            low = _shuffle(builder, vector, list(range(half)))
            high = _shuffle(builder, vector, list(range(half, 2 * half)))
            vector = _lesser(builder, low, high)
        return builder.extract_element(vector, _INT(0))

    return types.float32(lanes), generate


@intrinsic
def first_lane(_: Any, bits: Any) -> Any:
    """The lowest lane whose bit is set, or WIDTH if none is."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@intrinsic
def fetch_add(_: Any, counters: Any, position: Any, amount: Any) -> Any:
    """Add to one of a flat array of int64 that threads share. Returns the value before."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        counter = _pointer(context, builder, signature, arguments, ir.IntType(64))
        return builder.atomic_rmw("add", counter, arguments[2], "seq_cst")

    return types.int64(counters, types.intp, types.int64), generate
