"""Random numbers inside kernels, and the draw from a vector of weights.

A stream is just a 64-bit seed: its n-th value is a hash of the seed and n (SplitMix64; Steele, Lea
and Flood 2014). Nothing is carried from one value to the next, and each piece of work gets its own
seed, so results do not depend on which thread runs what.
"""

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray

from topicframe.simd import (
    LANES,
    Lanes,
    at_most,
    choose,
    highest_bit,
    inlined,
    last,
    running_sum,
    splat,
)

# A lane lighter than this is never drawn, which keeps the draw clear of subnormal arithmetic.
NEGLIGIBLE = 2.0**-100


def seeds(rng: np.random.Generator, count: int) -> NDArray[uint64]:
    """Seeds for `count` independent streams."""
    return rng.integers(2**64, size=count, dtype=uint64)


@inlined
def random_bits(seed: uint64, position: int | uint64) -> uint64:
    """The 64 random bits at a position of a stream."""
    bits = uint64(seed) + uint64(position) * uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return bits ^ (bits >> uint64(31))


@inlined
def uniform(bits: uint64) -> float:
    """A float64 in [0, 1) from the top 53 bits."""
    return np.int64(bits >> uint64(11)) * 2.0**-53


@inlined
def fraction(bits: uint64) -> float32:
    """A float32 in [0, 1) from the low 24 bits. Times a normal float32, it stays below that number."""
    return float32(np.int64(bits & uint64(2**24 - 1))) * float32(2.0**-24)


@inlined
def pick(running: NDArray[float32], totals: Lanes, vectors: int, bits: uint64) -> uint64:
    """Draw an index in proportion to its weight. An index of zero weight is never drawn.

    The weights fill `vectors` vectors. running[i] is weight[i] + running[i - LANES], the sum down
    one lane, and `totals` is its last vector. The top 40 bits pick a lane and the other 24 a place
    in it, so that neither choice inherits the other's rounding.
    """
    return pick_in_lane(running, pick_lane(totals, bits), vectors, fraction(bits))


@inlined
def pick_lane(totals: Lanes, bits: uint64) -> uint64:
    """The first half of `pick`. A batch of draws is quicker if all take it before any takes the second."""
    through = running_sum(totals)
    target = float32(np.int64(bits >> uint64(24))) * float32(2.0**-40) * last(through)
    reached = at_most(through, splat(target)) << uint64(1)
    return highest_bit((reached | uint64(1)) & at_most(splat(NEGLIGIBLE), totals))


@inlined
def pick_in_lane(running: NDArray[float32], lane: uint64, vectors: int, part: float32) -> uint64:
    """The second half, given the `fraction` of the same bits."""
    # Floats that are not negative are in the order of their bits, which are far quicker to compare.
    index = uint64(lane)
    target = float32(part * running[index + uint64((vectors - 1) * LANES)]).view(np.int32)
    if vectors > 1:
        # A binary search. Its first step leaves a power of two, so that the last can be written out.
        left = 1 << np.int64(highest_bit(uint64(vectors - 1)))
        index = _skip(running, index, vectors - left, target)
        while left > 4:
            left >>= 1
            index = _skip(running, index, left, target)
        if left > 2:
            index = _skip(running, index, 2, target)
        if left > 1:
            index = _skip(running, index, 1, target)
    return index


@inlined
def _skip(running: NDArray[float32], index: uint64, vectors: int, target: np.int32) -> uint64:
    """Go this many vectors down the lane, if their running sum does not pass the target."""
    later = index + uint64(vectors * LANES)
    return choose(float32(running[later - uint64(LANES)]).view(np.int32) <= target, later, index)


@inlined
def pick_of_four(weights: tuple[float32, float32, float32, float32], bits: uint64) -> int:
    """Draw 0, 1, 2 or 3 in proportion to the weights."""
    two = weights[0] + weights[1]
    three = two + weights[2]
    target = fraction(bits) * (three + weights[3])
    return (weights[0] <= target) + (two <= target) + (three <= target)
