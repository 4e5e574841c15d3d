"""Vectors of 16 floats, or of 32 small integers, for Numba kernels, written as portable LLVM IR.

LLVM splits a vector into whatever registers the processor has. The lane count is fixed and no operation
may be fused or reordered, so every processor computes the same bits.

An `index` is an integer, or a tuple for a table. It never wraps round, and is checked only under
NUMBA_BOUNDSCHECK.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_jitable, register_model
from numpy.typing import DTypeLike, NDArray

from topicframe.base.limits import CACHE_LINE

LANES = 16
SHORT_LANES = 32  # 16-bit integers take the same room

Lanes = Any  # a vector, in annotations: it exists only inside compiled code

# For the small parts of a kernel: pasted into the caller, and unable to allocate arrays.
inlined = register_jitable(forceinline=True, error_model="numpy", _nrt=False)

_INT = ir.IntType(32)
_INTS = ir.VectorType(_INT, LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_SHORTS = ir.VectorType(ir.IntType(16), SHORT_LANES)


def padded(count: int) -> int:
    """The length of the fewest whole vectors that hold `count` values."""
    return -(-count // LANES) * LANES


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Zeros that start a cache line and share none with another array."""
    size = int(math.prod(shape)) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + 2 * CACHE_LINE, np.uint8)
    start = -buffer.ctypes.data % CACHE_LINE
    return buffer[start : start + size].view(dtype).reshape(shape)


def padded_rows(values: np.ndarray, width: int | None = None) -> NDArray[np.float32]:
    """A single-precision copy whose rows end in zeros, up to `width` or the next whole vector."""
    table = aligned_zeros((*values.shape[:-1], width or padded(values.shape[-1])), np.float32)
    table[..., : values.shape[-1]] = values
    return table


class Vector(types.Type):
    """The Numba type of a vector. Two of one type take +, - and *, and floats take / too."""

    def __init__(self, lane: types.Number, count: int = LANES) -> None:
        self.lane, self.count = lane, count
        super().__init__(name=f"{lane}x{count}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.lane).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.count))


_SINGLE = Vector(types.float32)
_DOUBLE = Vector(types.float64)
_SHORT = Vector(types.int16, SHORT_LANES)


def _address(context: Any, builder: Any, signature: Any, args: Any, span: int = LANES) -> Any:
    """A pointer to `span` elements of the array in args[0], from the index in args[1]."""
    array_type, index_type = signature.args[:2]
    if isinstance(index_type, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True))
    else:
        parts = [(args[1], index_type)]
    first = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    array = context.make_array(array_type)(context, builder, args[0])
    if context.enable_boundscheck and span:
        last = [*first[:-1], builder.add(first[-1], first[-1].type(span - 1))]
        for index in (first, last):
            cgutils.get_item_pointer(context, builder, array_type, array, index, boundscheck=True)
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, first)
    element = context.get_data_type(array_type.dtype)
    return builder.bitcast(pointer, ir.VectorType(element, span).as_pointer()) if span else pointer


def _repeat(builder: Any, value: Any, count: int = LANES) -> Any:
    empty, first = ir.VectorType(value.type, count)(None), ir.VectorType(_INT, count)(None)
    return builder.shuffle_vector(builder.insert_element(empty, value, _INT(0)), empty, first)


def _compare(builder: Any, comparison: str, left: Any, right: Any) -> Any:
    return (builder.icmp_signed if left.type == _SHORTS else builder.fcmp_ordered)(comparison, left, right)


@intrinsic
def load(_: object, array: Any, index: Any) -> Any:
    """The LANES values from array[index] on, with int32 and uint16 turned into float32."""
    if array.dtype not in (types.float32, types.float64, types.int32, types.uint16):
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, signature, args), align=1)
        if array.dtype == types.uint16:
            values = builder.zext(values, _INTS)
        return values if isinstance(array.dtype, types.Float) else builder.sitofp(values, _FLOATS)

    return (_DOUBLE if array.dtype == types.float64 else _SINGLE)(array, index), emit


@intrinsic
def load_shorts(_: object, array: Any, index: Any) -> Any:
    """The SHORT_LANES values from array[index] on, as int16. Takes int16 and uint8 arrays."""
    if array.dtype not in (types.int16, types.uint8):
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(
            builder.load(_address(context, builder, signature, args, SHORT_LANES), align=1), _SHORTS
        )

    return _SHORT(array, index), emit


@intrinsic
def store(_: object, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector from array[index] on. For a uint16 array, its values must be whole and in range."""
    if array.dtype not in (vector.lane, types.uint16):
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        values = args[2]
        if array.dtype == types.uint16:
            values = builder.trunc(builder.fptosi(values, _INTS), ir.VectorType(ir.IntType(16), LANES))
        builder.store(values, _address(context, builder, signature, args, vector.count), align=1)

    return types.void(array, index, vector), emit


@intrinsic
def gather(_: object, values: Any, places: Any, start: Any) -> Any:
    """values[places[start : start + LANES]], for float32 values and unsigned places."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def pointer(which: int, index: Any) -> Any:
            kind, checked = signature.args[which], context.enable_boundscheck
            array = context.make_array(kind)(context, builder, args[which])
            return cgutils.get_item_pointer(context, builder, kind, array, [index], False, checked)

        vector, word, align = _FLOATS(None), args[2].type, places.dtype.bitwidth // 8
        for lane in range(LANES):
            # Atomic only so that it stays a load: taking each place out of a vector is slower.
            place = builder.load_atomic(pointer(1, builder.add(args[2], word(lane))), "monotonic", align)
            value = builder.load(pointer(0, builder.zext(place, word)))
            vector = builder.insert_element(vector, value, _INT(lane))
        return vector

    return _SINGLE(values, places, types.intp), emit


@intrinsic
def rows_differ(_: object, table: Any, one: Any, other: Any, column: Any) -> Any:
    """Whether two rows of a table of integers differ in the LANES columns from this one on."""
    place = types.UniTuple(types.intp, 2)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places = (context.make_tuple(builder, place, [row, args[3]]) for row in args[1:3])
        pointers = (_address(context, builder, types.void(table, place), [args[0], at]) for at in places)
        unequal = builder.icmp_unsigned("!=", *(builder.load(pointer, align=1) for pointer in pointers))
        return builder.icmp_unsigned("!=", builder.bitcast(unequal, ir.IntType(LANES)), ir.IntType(LANES)(0))

    return types.boolean(table, types.intp, types.intp, types.intp), emit


@intrinsic
def prefetch(_: object, array: Any, index: Any) -> Any:
    """Start fetching the cache line of array[index]. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args, span=0), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        reading, every_level, data_cache = _INT(0), _INT(3), _INT(1)
        builder.call(function, [address, reading, every_level, data_cache])

    return types.void(array, index), emit


@intrinsic
def splat(_: object, value: Any) -> Any:
    """A number in every lane, as float32."""
    return _SINGLE(types.float32), lambda context, builder, signature, args: _repeat(builder, args[0])


@intrinsic
def splat_short(_: object, value: Any) -> Any:
    """A number in every lane, as int16."""
    return _SHORT(types.int16), lambda context, builder, _, args: _repeat(builder, args[0], SHORT_LANES)


@intrinsic
def widen(_: object, vector: Any) -> Any:
    """The same values as float64."""
    doubles = ir.VectorType(ir.DoubleType(), LANES)
    return _DOUBLE(_SINGLE), lambda context, builder, signature, args: builder.fpext(args[0], doubles)


def _where(comparison: str) -> Any:
    def typed(_: object, left: Any, right: Any, values: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.select(_compare(builder, comparison, *args[:2]), args[2], args[2].type(None))

        return values(values, values, values), emit

    return intrinsic(typed)


# where_equal(left, right, values) keeps the values in the lanes where left == right, with 0 in the others.
where_equal, where_at_most = _where("=="), _where("<=")


@intrinsic
def maximum(_: object, left: Any, right: Any) -> Any:
    """The larger in each lane."""
    return left(left, left), lambda context, builder, _, args: builder.select(
        _compare(builder, ">", *args), *args
    )


@intrinsic
def label_of_largest(_: object, values: Any, labels: Any) -> Any:
    """The label in the lane with the largest value, for vectors of integers. Labels may not be negative."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.VectorType(_INT, SHORT_LANES)
        pairs = builder.or_(builder.shl(builder.sext(args[0], wide), wide(16)), builder.zext(args[1], wide))
        largest = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_INT, [wide]), f"llvm.vector.reduce.smax.v{SHORT_LANES}i32"
        )
        return builder.trunc(builder.call(largest, [pairs]), _SHORTS.element)

    return types.uint16(_SHORT, _SHORT), emit


@intrinsic
def truncated(_: object, vector: Any) -> Any:
    """The whole part of each value, which must be below 2³¹."""
    return _SINGLE(_SINGLE), lambda context, builder, _, args: builder.sitofp(
        builder.fptosi(args[0], _INTS), _FLOATS
    )


@intrinsic
def running_sum(_: object, vector: Any) -> Any:
    """Each lane plus all the lanes before it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = args[0]
        # Each lane in the upper half of a run adds the last of the lower half: cheap shuffles everywhere.
        for half in (1, 2, 4, 8):
            sources = _INTS([lane // half * half - 1 if lane & half else LANES for lane in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums.type(None), sources))
        return sums

    return vector(vector), emit


@intrinsic
def shifted(_: object, vector: Any) -> Any:
    """Each value one lane later, with 0 in the first."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.shuffle_vector(args[0], args[0].type(None), _INTS([LANES, *range(LANES - 1)]))

    return vector(vector), emit


@intrinsic
def last(_: object, vector: Any) -> Any:
    """The value in the last lane."""
    return vector.lane(vector), lambda context, builder, _, args: builder.extract_element(
        args[0], _INT(LANES - 1)
    )


@intrinsic
def at_most(_: object, left: Any, right: Any) -> Any:
    """An integer whose bit i is set where left[i] <= right[i]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<=", *args), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(left, left), emit


@intrinsic
def highest_bit(_: object, bits: Any) -> Any:
    """The position of the highest set bit, or 0 if there is none."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = args[0].type
        return builder.xor(builder.ctlz(builder.or_(args[0], word(1)), cgutils.true_bit), word(63))

    return types.uint64(types.uint64), emit


@intrinsic
def lowest_bit(_: object, bits: Any) -> Any:
    """The position of the lowest set bit, or 64 if there is none."""
    return types.uint64(types.uint64), lambda context, builder, _, args: builder.cttz(
        args[0], cgutils.false_bit
    )


@intrinsic
def choose(_: object, condition: Any, if_true: Any, if_false: Any) -> Any:
    """One of two unsigned integers, without the branch that a random condition would mispredict."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.uint64(types.boolean, types.uint64, types.uint64), emit


@intrinsic
def with_width(_: object, table: Any, width: Any) -> Any:
    """The same table, whose rows must be `width` long. Tables of one width share their arithmetic of offsets.

    Only for kernels without reference counting.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(table)(context, builder, args[0])
        array.shape = builder.insert_value(array.shape, args[1], 1)
        row_bytes = builder.mul(args[1], args[1].type(table.dtype.bitwidth // 8))
        array.strides = builder.insert_value(array.strides, row_bytes, 0)
        return array._getvalue()

    return table(table, types.intp), emit


@intrinsic
def short_loops(_: object) -> Any:
    """Keep the calling kernel's loops as written. Unrolling slows those of a few turns, and the compiler."""
    return types.void(), lambda context, builder, *_: builder.function.attributes.add("optsize")


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def lanewise(_: object, left: Any, right: Any) -> Any:
        name = instruction if left == _SHORT else f"f{instruction}"
        return left(left, left), lambda context, builder, _, args: getattr(builder, name)(*args)

    @overload(operation)
    def _(left, right):  # type: ignore[no-untyped-def]  # Numba wants the same signature twice
        if isinstance(left, Vector) and left == right:
            return lambda left, right: lanewise(left, right)
        return None


_define(operator.add, "add")
_define(operator.iadd, "add")
_define(operator.sub, "sub")
_define(operator.isub, "sub")
_define(operator.mul, "mul")
_define(operator.truediv, "div")
