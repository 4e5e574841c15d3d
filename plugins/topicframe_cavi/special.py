"""log, exp and digamma as branch-free float32 arithmetic, which vectorises where library calls cannot."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from topicframe.simd import LANES, inlined, load

f32 = np.float32
i32 = np.int32

# Rows of weights are scaled to a largest value of 1 and kept above FLOOR. So a product of two is never
# subnormal, which would be a hundred times slower, and no normaliser is 0.
FLOOR = f32(1e-15)
LOG_FLOOR = f32(math.log(FLOOR))
TINY = f32(1e-30)
ONE = f32(1)

_BITS_OF_ROOT_HALF = 0x3F3504F3
_LOG2_HIGH = f32(355 / 512)  # short enough that multiples of it are exact
_LOG2_LOW = f32(math.log(2) - 355 / 512)


def _across_lanes(builder: ir.IRBuilder, operation: str, *operands: ir.Value) -> ir.Value:
    signature = ir.FunctionType(ir.FloatType(), [operand.type for operand in operands])
    function = cgutils.get_or_insert_function(
        builder.module, signature, f"llvm.vector.reduce.{operation}.v{LANES}f32"
    )
    return builder.call(function, operands, fastmath=("fast",))


@intrinsic
def total(_: object, vector: Any) -> Any:
    """The sum of a vector's lanes."""
    zero = ir.FloatType()(0)
    return vector.lane(vector), lambda context, builder, _, args: _across_lanes(builder, "fadd", zero, *args)


@intrinsic
def _top(_: object, vector: Any) -> Any:
    return vector.lane(vector), lambda context, builder, _, args: _across_lanes(builder, "fmax", *args)


@inlined
def largest(table: np.ndarray, row: int) -> f32:
    """The maximum of a row of whole vectors. A running maximum would keep a loop from vectorising."""
    top = _top(load(table, (row, 0)))
    for k in range(LANES, table.shape[1], LANES):
        top = max(top, _top(load(table, (row, k))))
    return top


@inlined
def log(x: f32) -> f32:
    """With x = 2^e · m and m near 1: log x = e · log 2 + 2 · atanh((m − 1) / (m + 1))."""
    bits: Any = f32(x).view(i32)
    exponent = i32(i32(bits - _BITS_OF_ROOT_HALF) >> 23)
    mantissa = i32(bits - i32(exponent << 23)).view(f32)
    s = (mantissa - ONE) / (mantissa + ONE)
    q = s * s
    series = f32(2) + q * (f32(2 / 3) + q * (f32(2 / 5) + q * (f32(2 / 7) + q * f32(2 / 9))))
    return f32(exponent) * _LOG2_HIGH + (f32(exponent) * _LOG2_LOW + s * series)


@inlined
def floored_exp(x: f32) -> f32:
    """max(exp x, FLOOR) for x up to about 0, as 2^e times the Taylor series of the remainder."""
    x = max(x, LOG_FLOOR)
    exponent = np.floor(x * f32(1 / math.log(2)) + f32(0.5))
    r = x - exponent * _LOG2_HIGH - exponent * _LOG2_LOW
    tail = f32(1 / 6) + r * (f32(1 / 24) + r * (f32(1 / 120) + r * f32(1 / 720)))
    power = i32(i32(i32(exponent) + 127) << 23).view(f32)
    return power * (ONE + r * (ONE + r * (f32(0.5) + r * tail)))


@inlined
def digamma(x: f32) -> f32:
    """ψ(x) = ψ(x + 4) − Σ_{i<4} 1 / (x + i), with the asymptotic series for ψ(x + 4)."""
    outer = x * (x + f32(3))
    steps = (x + x + f32(3)) * (outer + outer + f32(2)) / (outer * (outer + f32(2)))
    r = ONE / (x + f32(4))
    q = r * r
    return log(x + f32(4)) - f32(0.5) * r - q * (f32(1 / 12) - q * (f32(1 / 120) - q * f32(1 / 252))) - steps


@inlined
def log_gamma_and_digamma(x: float) -> tuple[float, float]:
    """Both in float64, by Stirling's series. C's lgamma writes a global that threads contend for."""
    product, slope = 1.0, 0.0
    if x < 8:  # from there on, the five terms below are exact to 1e-12
        for _ in range(8):
            product, slope = product * x, slope * x + product
            x += 1
    r, log_x = 1 / x, math.log(x)
    q = r * r
    stirling = r * (1 / 12 - q * (1 / 360 - q * (1 / 1260 - q * (1 / 1680 - q / 1188))))
    series = q * (1 / 12 - q * (1 / 120 - q * (1 / 252 - q * (1 / 240 - q / 132))))
    log_gamma = (x - 0.5) * log_x - x + 0.5 * math.log(2 * math.pi) + stirling - math.log(product)
    return log_gamma, log_x - 0.5 * r - series - slope / product
