"""Logarithms, powers and uniforms with no call and no branch, so that a loop over them can be vectorised."""

import math

import numpy as np

from topicframe.simd import inlined

LOG_2 = math.log(2)
FRACTION_BITS = 52  # of a double, below its exponent
ONE, ROOT_OF_HALF = (int(np.float64(value).view(np.int64)) for value in (1, 0.5**0.5))
ROUNDER = 1.5 * 2.0**FRACTION_BITS  # adding it leaves a small number, rounded, in a double's lowest bits
ROUNDER_BITS = int(np.float64(ROUNDER).view(np.int64))
# From the highest power down. What each series leaves out is under 10⁻¹⁵ of its sum.
ATANH_SERIES = tuple(2 / power for power in range(17, 0, -2))
EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
STIRLING_SERIES = (-691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)
LOG_ROOT_2_PI = math.log(2 * math.pi) / 2


@inlined
def open_uniform(bits: np.uint64) -> float:
    """Strictly between 0 and 1."""
    return np.uint64(bits >> np.uint64(64 - FRACTION_BITS) | np.uint64(ONE)).view(np.float64) - (1 - 2.0**-53)


@inlined
def log(x: float) -> float:
    """Of an x above 10⁻³⁰⁷. With x = m · 2ⁿ and m near 1, log m = 2 atanh((m − 1) / (m + 1))."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - ROOT_OF_HALF) >> FRACTION_BITS
    near_one = np.int64(bits - (exponent << FRACTION_BITS)).view(np.float64)
    ratio = (near_one - 1) / (near_one + 1)
    whole = np.int64(exponent + ROUNDER_BITS).view(np.float64) - ROUNDER
    return whole * LOG_2 + ratio * _polynomial(ATANH_SERIES, ratio * ratio)


@inlined
def exp(x: float) -> float:
    """Of an x between −700 and 700. With x = r + n log 2 and r near 0, it is exp(r) · 2ⁿ."""
    rounded = x * (1 / LOG_2) + ROUNDER
    power_of_two = np.int64((np.float64(rounded).view(np.int64) << FRACTION_BITS) + ONE).view(np.float64)
    return _polynomial(EXP_SERIES, x - (rounded - ROUNDER) * LOG_2) * power_of_two


@inlined
def log_gamma(x: float) -> float:
    """Of an x between 10⁻³⁰⁰ and 10²⁵. Stirling's series gives it at x + 10, and Γ(x + 1) = x Γ(x)."""
    product = x
    for step in range(1, 10):
        product *= x + step
    far, inverse = x + 10, 1 / (x + 10)
    series = inverse * _polynomial(STIRLING_SERIES, inverse * inverse)
    return (far - 0.5) * log(far) - far + series + LOG_ROOT_2_PI - log(product)


@inlined
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total
