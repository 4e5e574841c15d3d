"""The conditional of a document's group. With x^(n) = x (x + 1) … (x + n − 1),

    p(z_d = k | rest) ∝ (m_k + α_k) / (n_k + β0)^(N_d) · Π_w (n_kw + β_w)^(c_dw).

The first factor depends on the document only through its length, so documents are taken in order of
length and it is kept from one to the next. Dividing the second by Π_w β_w^(c_dw) leaves 1 for every
group without the word, so only the groups on each word's list are visited.

Where each document has its own chances of the groups, those stand in place of m_k + α_k. Whatever else
is observed of it multiplies the whole by its likelihood in group k.
"""

import math
from typing import NamedTuple

import numpy as np

from topicframe.jit import compiled
from topicframe.simd import (
    LANES,
    at_most,
    inlined,
    load,
    lowest_bit,
    maximum,
    prefetch,
    short_loops,
    splat,
    store,
)
from topicframe_gibbs.mixture.lists import Counts, Documents, has_full_list, place_of

RANGE = 600.0  # weights stay between e^−RANGE and e^RANGE, well inside double precision
NEGLIGIBLE = 30  # a weight under e^−NEGLIGIBLE of another would be drawn once in ten million million times
LOG_2 = math.log(2)
FEW_REPEATS = 12  # up to here, multiplying is quicker than log Γ; eight times as far in a full list
LONGEST_BOUNDED = 16  # tokens, whose product of odds cannot leave the range of a float
ROUNDING = 2.0**-22  # the most by which a sum in float32 can be out, as a part of itself
STRIDE = 32  # a draw skips over this many weights at a time


class Smoothing(NamedTuple):
    alpha: np.ndarray
    crowd: float  # what a member adds to α: 1, or 0 where there are `chances`
    chances: np.ndarray  # document d's are row `patterns[d]`; or there are no rows
    patterns: np.ndarray
    beta: np.ndarray
    beta_sum: float
    word_totals: np.ndarray  # each word's tokens in all groups together
    word_reach: np.ndarray  # the log of the most that one token of each word can raise a weight
    length_reach: float  # and of the most that any one token can lower it
    observed: np.ndarray  # document d's log likelihoods are row `rows[d]`; or there are no rows
    rows: np.ndarray


class Scratch(NamedTuple):
    """One value for each group."""

    log_base: np.ndarray  # the first factor, times β0^(N_d)
    base: np.ndarray
    logs: np.ndarray
    weights: np.ndarray
    rough_base: np.ndarray  # `log_base` as float32
    rough: np.ndarray  # the weights' logs; it is padded to whole strides with −∞
    groups: np.ndarray  # 0, 1, 2 and so on
    shortlist: np.ndarray

    @classmethod
    def of(cls, topics: int) -> "Scratch":
        rough, groups = np.full(topics + STRIDE, -np.inf, np.float32), np.arange(topics)
        return cls._make([*np.zeros((4, topics)), rough.copy(), rough, groups, groups.copy()])


@compiled(_nrt=False)
def log_rising(x: float, n: float) -> float:
    """log x^(n). For large x the two log Γ would cancel, so their Stirling series are subtracted instead."""
    if x < 100:
        return math.lgamma(x + n) - math.lgamma(x)
    low, high = 1 / x, 1 / (x + n)
    series = (high - low) / 12 - (high**3 - low**3) / 360
    return (x - 0.5) * math.log1p(n * low) + n * (math.log(x + n) - 1) + series


@inlined
def _log_base(members: int, size: int, group: int, length: int, prior: Smoothing) -> float:
    crowding = log_rising(size + prior.beta_sum, length) - log_rising(prior.beta_sum, length) if size else 0.0
    return math.log(members * prior.crowd + prior.alpha[group]) - crowding


@compiled(_nrt=False)
def _shortlist(scratch: Scratch) -> int:
    """Multiply the weights by exp(logs), and move those that matter to the front. Returns how many.

    A float's exponent gives its log to within 1, which spares all the other groups a logarithm and a power.
    The first two loops have no branch, so that the compiler vectorises them.
    """
    weights, logs, rough = scratch.weights, scratch.logs, scratch.rough
    bits, top = weights.view(np.int64), np.int64(-(2**63))
    for k in range(len(weights)):
        top = max(top, _ordered(np.float64(_rough_log(bits[k], logs[k])).view(np.int64)))
    origin, count = np.int64(_ordered(top)).view(np.float64), 0
    for k in range(len(weights)):
        rough[k] = _rough_log(bits[k], logs[k]) - origin
    for first in range(0, len(weights), STRIDE):
        matters = np.uint64(0)
        for k in range(0, STRIDE, LANES):
            matters |= at_most(splat(-NEGLIGIBLE), load(rough, first + k)) << np.uint64(k)
        while matters:
            group = first + np.int64(lowest_bit(matters))
            weights[count], scratch.shortlist[count] = weights[group] * math.exp(logs[group] - origin), group
            matters, count = matters & (matters - np.uint64(1)), count + 1
    logs[:] = 0.0
    return count


@inlined
def _rough_log(bits: np.int64, log: float) -> float:
    """Of a weight times exp(log)."""
    return log + np.int32((bits >> 52) - 1023) * LOG_2 if bits else -np.inf


@inlined
def _ordered(bits: np.int64) -> np.int64:
    """Floats are in the order of their bits, once this flips those of the negative. It undoes itself."""
    return bits ^ ((bits >> 63) & (2**63 - 1))


@compiled(_nrt=False)
def _move_exponents(weights: np.ndarray, logs: np.ndarray) -> None:
    """Leave each weight between 1 and 2, or at 0, and add what it lost to its log."""
    bits = weights.view(np.int64)
    for k in range(len(bits)):
        exponent = (bits[k] >> 52) - 1023 if bits[k] else 0
        bits[k] -= exponent << 52
        logs[k] += exponent * LOG_2


@compiled(_nrt=False)
def _weigh_full(
    weights: np.ndarray, tokens: np.ndarray, first: np.uint64, current: int, repeats: float, step: float
) -> None:
    """One token's factor, from the full list that begins at `first`. This loop is vectorised."""
    short_loops()
    for k in range(len(weights)):
        weights[k] *= 1 + (float(tokens[first + np.uint64(k)]) - (repeats if k == current else 0.0)) * step


@compiled(_nrt=False)
def weigh(
    documents: Documents, document: int, current: int, counts: Counts, prior: Smoothing, scratch: Scratch
) -> tuple[np.ndarray, np.ndarray]:
    """The groups that the document may join, and their weights, as if it were out of its `current` group."""
    length, topics = documents.lengths[document], len(prior.alpha)
    weights, logs = scratch.weights, scratch.logs
    current_base = _log_base(
        counts.members[current] - 1, counts.sizes[current] - length, current, length, prior
    )
    # A weight is weights[k] · exp(logs[k]). Short documents never need `logs`, which rest at 0.
    in_logs = length * prior.length_reach > RANGE
    if in_logs:
        for k in range(topics):
            weights[k], logs[k] = 1.0, scratch.log_base[k]
        logs[current] = current_base
    else:
        for k in range(topics):
            weights[k] = scratch.base[k]
        weights[current] = math.exp(current_base)
    if len(prior.chances):
        for k in range(topics):
            weights[k] *= prior.chances[prior.patterns[document], k]

    reach = 0.0
    for i in range(documents.offsets[document], documents.offsets[document + 1]):
        word, repeats = documents.words[i], documents.repeats[i]
        places, beta = range(np.uint64(counts.starts[word]), np.uint64(counts.ends[word])), prior.beta[word]
        is_full = has_full_list(counts, word)
        if repeats > FEW_REPEATS * (8 if is_full else 1):
            in_logs, unseen = True, log_rising(beta, repeats)
            for place in places:
                k = counts.groups[place]
                logs[k] += (
                    log_rising(counts.tokens[place] - repeats * (k == current) + beta, repeats) - unseen
                )
            continue
        for earlier in range(repeats):
            step, reach = 1 / (beta + earlier), reach + prior.word_reach[word]
            if reach > RANGE:
                in_logs, reach = True, prior.word_reach[word]
                _move_exponents(weights, logs)
            if is_full:
                _weigh_full(
                    weights, counts.tokens, np.uint64(counts.starts[word]), current, float(repeats), step
                )
                continue
            for place in places:
                k = counts.groups[place]
                weights[k] *= 1 + (counts.tokens[place] - repeats * (k == current)) * step

    if len(prior.observed):
        in_logs, observed = True, prior.observed[prior.rows[document]]
        for k in range(topics):
            logs[k] += observed[k]
    if not in_logs:
        return scratch.groups[:topics], weights[:topics]
    count = _shortlist(scratch)
    return scratch.shortlist[:count], weights[:count]


@inlined
def most_chance_of_leaving(
    documents: Documents, document: int, current: int, counts: Counts, prior: Smoothing, scratch: Scratch
) -> float:
    """An upper bound, in a fraction of the time that the conditional takes. It may be far above 1.

    No other group has more of a word than all the others together. That says little by itself, but with a
    vector's likelihood it shows that most documents will stay.
    """
    length, topics = documents.lengths[document], len(counts.members)
    if not len(prior.observed) or len(prior.chances) or length > LONGEST_BOUNDED or topics < LANES:
        return 1.0
    row, upcoming = prior.rows[document], prior.rows[min(document + 2, len(prior.rows) - 1)]
    kept, scratch.rough_base[current], rivals = scratch.rough_base[current], -np.inf, splat(-np.inf)
    for first in range(0, topics, LANES):
        k = min(first, topics - LANES)
        prefetch(prior.observed, (upcoming, k))
        rivals = maximum(rivals, load(prior.observed, (row, k)) + load(scratch.rough_base, k))
    store(scratch.rough, 0, rivals)
    scratch.rough_base[current], rival = kept, scratch.rough[0]
    for lane in range(1, LANES):
        rival = max(rival, scratch.rough[lane])
    odds = 1.0
    for i in range(documents.offsets[document], documents.offsets[document + 1]):
        word, repeats = documents.words[i], documents.repeats[i]
        here = counts.tokens[place_of(counts, word, current)]
        for earlier in range(repeats):
            beta = prior.beta[word] + earlier
            odds *= (max(prior.word_totals[word] - here, 0) + beta) / (max(here - repeats, 0) + beta)
    # Without the document its group has one member fewer, and is no more crowded.
    members = counts.members[current] * prior.crowd + prior.alpha[current]
    odds *= members / ((counts.members[current] - 1) * prior.crowd + prior.alpha[current])
    margin = rival + ROUNDING * abs(rival) - (prior.observed[row, current] + scratch.log_base[current])
    return topics * odds * math.exp(max(margin, -RANGE / 2)) if math.isfinite(margin) else 1.0


@compiled(_nrt=False)
def refresh(first: int, stop: int, length: int, counts: Counts, prior: Smoothing, scratch: Scratch) -> None:
    """Work out the first factor of these groups."""
    for k in range(first, stop):
        scratch.log_base[k] = scratch.rough_base[k] = _log_base(
            counts.members[k], counts.sizes[k], k, length, prior
        )
        scratch.base[k] = math.exp(scratch.log_base[k])
