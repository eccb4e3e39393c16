"""Vectors of doubles, for kernels that LLVM would not vectorise well by itself.

Its own vectoriser needs long loops, but a row of 15 columns or 6 classes is a short one. These
operations map to single instructions where the processor has them, and LLVM splits them where it
has not. Arrays must be C-contiguous, and positions count elements from the array's start.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

# numba keeps its cache apart for each set of features, so a kernel never meets another width.
_FEATURES = config.CPU_FEATURES
LANES = (
    8
    if "+avx512f" in (binding.get_host_cpu_features().flatten() if _FEATURES is None else _FEATURES)
    else 4
)
# Doubles in a line of the cache.
NUMBERS_PER_LINE = 8

_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_INT32 = ir.IntType(32)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="logitkit_vector")


register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))
_vector = VectorType()


def _operation(typer: Callable[..., Any]) -> Any:
    return intrinsic(typer)


def element_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The address of `array[position]`, given as the first two arguments."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    position = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(array.data, [position])


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _repeat(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, LANES), None)
    first = builder.insert_element(empty, value, _INT32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT32, LANES), None))


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _reduce(builder: Any, combine: Callable[..., Any], lanes: Any) -> Any:
    while half := lanes.type.count // 2:
        lanes = combine(*_picks(builder, lanes, lanes, range(half), half))
    return builder.extract_element(lanes, _INT32(0))


def _picks(builder: Any, left: Any, right: Any, places: range, apart: int) -> list[Any]:
    """Of two vectors laid end to end, the lanes at `places`, and those `apart` further on."""
    kind = ir.VectorType(_INT32, len(places))
    picks = (ir.Constant(kind, [place + shift for place in places]) for shift in (0, apart))
    return [builder.shuffle_vector(left, right, pick) for pick in picks]


def _widen(builder: Any, value: Any) -> Any:
    return value if value.type == _DOUBLES else builder.fpext(value, _DOUBLES)


@_operation
def load(_: Any, array: Any, position: Any) -> Any:
    """A vector from a float32 or float64 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = ir.VectorType(context.get_value_type(array.dtype), LANES)
        address = element_address(context, builder, signature, arguments)
        return _widen(builder, builder.load(builder.bitcast(address, stored.as_pointer()), align=1))

    return _vector(array, position), generate


@_operation
def load_first(_: Any, array: Any, position: Any, count: Any) -> Any:
    """Like `load`, but reads at most `count` elements and fills the other lanes with zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = ir.VectorType(context.get_value_type(array.dtype), LANES)
        address = element_address(context, builder, signature, arguments)
        lanes = ir.Constant(ir.VectorType(ir.IntType(64), LANES), list(range(LANES)))
        mask = builder.icmp_signed("<", lanes, _repeat(builder, arguments[2]))
        name = f"llvm.masked.load.v{LANES}f{array.dtype.bitwidth}.p0"
        zeros = ir.Constant(stored, None)
        return _widen(builder, _call(builder, name, stored, address, _INT32(1), mask, zeros))

    return _vector(array, position, types.int64), generate


@_operation
def store(_: Any, array: Any, position: Any, value: Any) -> Any:
    """Write a vector to a float32 or float64 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = element_address(context, builder, signature, arguments)
        stored = ir.VectorType(context.get_value_type(array.dtype), LANES)
        lanes = arguments[2] if stored == _DOUBLES else builder.fptrunc(arguments[2], stored)
        builder.store(lanes, builder.bitcast(address, stored.as_pointer()), align=1)

    return types.void(array, position, value), generate


@_operation
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start fetching an element into the second-level cache. Any position is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = element_address(context, builder, signature, arguments)
        address = builder.bitcast(address, ir.IntType(8).as_pointer())
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT32(0), _INT32(2), _INT32(1))

    return types.void(array, position), generate


@_operation
def repeat(_: Any, value: Any) -> Any:
    """One number in every lane."""
    return _vector(types.float64), lambda _, builder, __, values: _repeat(builder, values[0])


@_operation
def add(_: Any, left: Any, right: Any) -> Any:
    return _vector(left, right), lambda _, builder, __, values: builder.fadd(*values)


@_operation
def subtract(_: Any, left: Any, right: Any) -> Any:
    return _vector(left, right), lambda _, builder, __, values: builder.fsub(*values)


@_operation
def multiply(_: Any, left: Any, right: Any) -> Any:
    return _vector(left, right), lambda _, builder, __, values: builder.fmul(*values)


@_operation
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{LANES}f64", _DOUBLES, *arguments)

    return _vector(left, right, addend), generate


@_operation
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return _reduce(builder, builder.fadd, arguments[0])

    return types.float64(value), generate


@_operation
def maximum(_: Any, left: Any, right: Any) -> Any:
    return _vector(left, right), lambda _, builder, __, values: _larger(builder, *values)


@_operation
def highest(_: Any, value: Any) -> Any:
    """The largest of the lanes."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return _reduce(builder, partial(_larger, builder), arguments[0])

    return types.float64(value), generate


@_operation
def add_totals(_: Any, array: Any, position: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Add each vector's total to one of four elements, for little more than one `total` costs."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def add_neighbours(left: Any, right: Any, count: int = LANES) -> Any:
            return builder.fadd(*_picks(builder, left, right, range(0, 2 * count, 2), 1))

        totals = add_neighbours(add_neighbours(*arguments[2:4]), add_neighbours(*arguments[4:]))
        if LANES == 8:
            totals = add_neighbours(totals, totals, 4)
        address = element_address(context, builder, signature, arguments)
        address = builder.bitcast(address, totals.type.as_pointer())
        builder.store(builder.fadd(builder.load(address, align=1), totals), address, align=1)

    return types.void(array, position, a, b, c, d), generate


@_operation
def shift_into_exponent(_: Any, value: Any) -> Any:
    """The double whose exponent bits are the lowest bits of `value`."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.IntType(64))
        return builder.bitcast(builder.shl(bits, ir.IntType(64)(52)), ir.DoubleType())

    return types.float64(types.float64), generate


@_operation
def exponent(_: Any, value: Any) -> Any:
    """The whole part of the base-2 logarithm of a positive number."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        bits = builder.lshr(builder.bitcast(arguments[0], ir.IntType(64)), ir.IntType(64)(52))
        power = builder.sub(builder.trunc(bits, _INT32), _INT32(1023))
        return builder.sitofp(power, ir.DoubleType())

    return types.float64(types.float64), generate


def polynomial(series: list[float]) -> Any:
    """A function of one double, from an even number of coefficients, the constant first.

    It is written out without a loop, so that a loop around it can be vectorised. Even and odd
    powers are summed apart, which halves the wait for each step's result.
    """

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        double, (value,) = ir.DoubleType(), arguments
        square = builder.fmul(value, value)
        odd, even, *rest = (double(coefficient) for coefficient in reversed(series))
        for coefficient in rest:
            odd, even = even, _call(builder, "llvm.fmuladd.f64", double, odd, square, coefficient)
        return _call(builder, "llvm.fmuladd.f64", double, odd, value, even)

    return _operation(lambda _, value: (types.float64(types.float64), generate))
