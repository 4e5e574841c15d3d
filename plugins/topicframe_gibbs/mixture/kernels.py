"""Collapsed Gibbs sampling of each document's group. With x^(n) = x (x + 1) … (x + n − 1),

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
from topicframe.simd import inlined, short_loops

RANGE = 600.0  # weights stay between e^−RANGE and e^RANGE, well inside double precision
NEGLIGIBLE = 40  # a weight under e^−NEGLIGIBLE of another vanishes when they are added
FAR = 1e6  # below the log of any weight that matters
LOG_2 = math.log(2)
FEW_REPEATS = 12  # up to here, multiplying is quicker than log Γ; eight times as far in a full list
STRIDE = 32  # a draw skips over this many weights at a time


class Documents(NamedTuple):
    """Document d has `repeats[i]` of `words[i]`, for i from offsets[d] to offsets[d + 1]."""

    words: np.ndarray
    repeats: np.ndarray
    offsets: np.ndarray
    lengths: np.ndarray


class Counts(NamedTuple):
    """Word w has `tokens[i]` in `groups[i]`, for i from starts[w] to ends[w]. Later places hold 0.

    A word with room for every group has a full list: all the groups in order, even those without it.
    What a model's parts add to β is held among the tokens, which are then floats.
    """

    groups: np.ndarray
    tokens: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    members: np.ndarray  # m_k
    sizes: np.ndarray  # n_k


class Smoothing(NamedTuple):
    alpha: np.ndarray
    crowd: float  # what a member adds to α: 1, or 0 where there are `chances`
    chances: np.ndarray  # document d's are row `patterns[d]`; or there are no rows
    patterns: np.ndarray
    beta: np.ndarray
    beta_sum: float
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


@compiled(_nrt=False)
def log_rising(x: float, n: float) -> float:
    """log x^(n). For large x the two log Γ would cancel, so their Stirling series are subtracted instead."""
    if x < 100:
        return math.lgamma(x + n) - math.lgamma(x)
    low, high = 1 / x, 1 / (x + n)
    series = (high - low) / 12 - (high**3 - low**3) / 360
    return (x - 0.5) * math.log1p(n * low) + n * (math.log(x + n) - 1) + series


@inlined
def _has_full_list(counts: Counts, word: int) -> bool:
    return counts.starts[word + 1] - counts.starts[word] == len(counts.members)


@compiled(_nrt=False)
def move(documents: Documents, document: int, counts: Counts, group: int, sign: int) -> None:
    """Add a document to a group, or with a sign of −1 take it out."""
    counts.members[group] += sign
    counts.sizes[group] += sign * documents.lengths[document]
    for i in range(documents.offsets[document], documents.offsets[document + 1]):
        word = documents.words[i]
        place, end = np.int64(counts.starts[word]), np.int64(counts.ends[word])
        if _has_full_list(counts, word):
            counts.tokens[place + group] += sign * documents.repeats[i]
            continue
        while place < end and counts.groups[place] != group:
            place += 1
        if place == end:
            counts.groups[place] = group
            counts.ends[word] += 1
        counts.tokens[place] += sign * documents.repeats[i]
        if not counts.tokens[place]:
            end -= 1
            counts.groups[place], counts.tokens[place] = counts.groups[end], counts.tokens[end]
            counts.tokens[end], counts.ends[word] = 0, end


@inlined
def _log_base(members: int, size: int, group: int, length: int, prior: Smoothing) -> float:
    crowding = log_rising(size + prior.beta_sum, length) - log_rising(prior.beta_sum, length) if size else 0.0
    return math.log(members * prior.crowd + prior.alpha[group]) - crowding


@compiled(_nrt=False)
def _weigh_observed(observed: np.ndarray, weights: np.ndarray, logs: np.ndarray) -> None:
    """Multiply the weights by exp(logs + observed). Bounds spare most groups a logarithm and a power.

    The bounds are whole numbers and their loops have no branch, so that the compiler vectorises them.
    """
    bits, top = weights.view(np.int64), np.int32(-FAR)
    for k in range(len(weights)):
        logs[k] += observed[k]
    # Measured from a group that can be drawn, so that the likeliest is within the bounds' range.
    origin = _likeliest_log(weights, logs)
    for k in range(len(weights)):
        top = max(top, _log_bound(bits[k], logs[k] - origin))
    for k in range(len(weights)):
        weights[k] = weights[k] if _log_bound(bits[k], logs[k] - origin) > top - NEGLIGIBLE else 0.0
    for k in range(len(weights)):
        if bits[k]:
            weights[k] *= math.exp(logs[k] - origin - top)
    logs[:] = 0.0


@compiled(_nrt=False)
def _likeliest_log(weights: np.ndarray, logs: np.ndarray) -> float:
    """The largest of the logs that have any weight."""
    bits, top = logs.view(np.int64), np.int64(-(2**63))
    for k in range(len(weights)):
        # With the other bits of a negative float flipped, floats are in the order of integers.
        ordered = bits[k] ^ ((bits[k] >> 63) & (2**63 - 1))
        top = max(top, ordered if weights[k] > 0 else np.int64(-(2**63)))
    return np.int64(top ^ ((top >> 63) & (2**63 - 1))).view(np.float64)


@inlined
def _log_bound(bits: np.int64, log: float) -> np.int32:
    """The log of a weight times exp(log), to within 2: a float's exponent gives its logarithm."""
    rough = log + np.int32((bits >> 52) - 1023) * LOG_2
    return np.int32(rough if (bits != 0) & (rough > -FAR) else -FAR)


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
    weights: np.ndarray, tokens: np.ndarray, first: np.uint64, own: int, repeats: float, step: float
) -> None:
    """One token's factor, from the full list that begins at `first`. This loop is vectorised."""
    short_loops()
    for k in range(len(weights)):
        weights[k] *= 1 + (float(tokens[first + np.uint64(k)]) - (repeats if k == own else 0.0)) * step


@compiled(_nrt=False)
def _weigh(
    documents: Documents, document: int, own: int, counts: Counts, prior: Smoothing, scratch: Scratch
) -> None:
    """Fill `scratch.weights` with the conditional, as if the document were out of its `own` group."""
    length, topics = documents.lengths[document], len(prior.alpha)
    weights, logs = scratch.weights, scratch.logs
    own_base = _log_base(counts.members[own] - 1, counts.sizes[own] - length, own, length, prior)
    # A weight is weights[k] · exp(logs[k]). Short documents never need `logs`, which rest at 0.
    in_logs = length * prior.length_reach > RANGE
    if in_logs:
        for k in range(topics):
            weights[k], logs[k] = 1.0, scratch.log_base[k]
        logs[own] = own_base
    else:
        for k in range(topics):
            weights[k] = scratch.base[k]
        weights[own] = math.exp(own_base)
    if len(prior.chances):
        for k in range(topics):
            weights[k] *= prior.chances[prior.patterns[document], k]

    reach = 0.0
    for i in range(documents.offsets[document], documents.offsets[document + 1]):
        word, repeats = documents.words[i], documents.repeats[i]
        places, beta = range(counts.starts[word], counts.ends[word]), prior.beta[word]
        is_full = _has_full_list(counts, word)
        if repeats > FEW_REPEATS * (8 if is_full else 1):
            in_logs, unseen = True, log_rising(beta, repeats)
            for place in places:
                k = counts.groups[place]
                logs[k] += log_rising(counts.tokens[place] - repeats * (k == own) + beta, repeats) - unseen
            continue
        for earlier in range(repeats):
            step, reach = 1 / (beta + earlier), reach + prior.word_reach[word]
            if reach > RANGE:
                in_logs, reach = True, prior.word_reach[word]
                _move_exponents(weights, logs)
            if is_full:
                _weigh_full(weights, counts.tokens, np.uint64(counts.starts[word]), own, float(repeats), step)
                continue
            for place in places:
                k = counts.groups[place]
                weights[k] *= 1 + (counts.tokens[place] - repeats * (k == own)) * step

    if len(prior.observed):
        _weigh_observed(prior.observed[prior.rows[document]], weights, logs)
    elif in_logs:
        top = -np.inf
        for k in range(topics):
            logs[k] += math.log(weights[k])
            top = max(top, logs[k])
        for k in range(topics):
            weights[k], logs[k] = math.exp(logs[k] - top) if logs[k] > top - RANGE else 0.0, 0.0


@compiled(_nrt=False, fastmath={"reassoc"})
def _total(weights: np.ndarray) -> float:
    total = 0.0
    for k in range(len(weights)):
        total += weights[k]
    return total


@inlined
def _pick(weights: np.ndarray, target: float) -> int:
    """Where the running sum passes `target`. If rounding leaves it short, the last place with any weight."""
    first, rest = 0, target
    for start in range(0, len(weights), STRIDE):
        part = _total(weights[start : start + STRIDE])
        if part > 0:
            first, rest = start, target
            target -= part
            if target < 0:
                break
    chosen = first
    for k in range(first, min(first + STRIDE, len(weights))):
        if weights[k] > 0:
            chosen, rest = k, rest - weights[k]
            if rest < 0:
                break
    return chosen


@compiled(_nrt=False)
def _refresh(first: int, stop: int, length: int, counts: Counts, prior: Smoothing, scratch: Scratch) -> None:
    """Work out the first factor of these groups."""
    for k in range(first, stop):
        scratch.log_base[k] = _log_base(counts.members[k], counts.sizes[k], k, length, prior)
        scratch.base[k] = math.exp(scratch.log_base[k])


@compiled(_nrt=False)
def count_all(documents: Documents, assigned: np.ndarray, counts: Counts) -> None:
    for document in range(len(assigned)):
        move(documents, document, counts, np.int64(assigned[document]), np.int64(1))


@compiled(_nrt=False)
def sweep(
    documents: Documents, order: np.ndarray, assigned: np.ndarray, counts: Counts, prior: Smoothing,
    scratch: Scratch, uniforms: np.ndarray,
) -> None:  # fmt: skip
    """Resample the group of each document in `order`."""
    length = -1
    for turn, document in enumerate(order):
        if documents.lengths[document] != length:
            length = documents.lengths[document]
            _refresh(np.int64(0), len(prior.alpha), length, counts, prior, scratch)
        own = np.int64(assigned[document])
        _weigh(documents, document, own, counts, prior, scratch)
        # Most documents stay where they are, so that is tried first.
        staying, scratch.weights[own] = scratch.weights[own], 0.0
        leaving = _total(scratch.weights)
        target = uniforms[turn] * (staying + leaving)
        if target < leaving:
            group = _pick(scratch.weights, target)
            assigned[document] = group
            for changed, sign in ((own, -1), (group, 1)):
                move(documents, document, counts, changed, sign)
                _refresh(changed, changed + 1, length, counts, prior, scratch)


@compiled(_nrt=False)
def conditionals(
    documents: Documents, order: np.ndarray, assigned: np.ndarray, counts: Counts, prior: Smoothing,
    scratch: Scratch, uniforms: np.ndarray, least: float, groups: np.ndarray, chances: np.ndarray,
    ends: np.ndarray,
) -> None:  # fmt: skip
    """The group probabilities of each document in `order`, as the rows of a sparse table.

    Those under `least` are pooled and given to one of their groups, drawn in proportion. That keeps
    rows short without biasing their mean.
    """
    length, used, weights = -1, 0, scratch.weights
    for turn, document in enumerate(order):
        if documents.lengths[document] != length:
            length = documents.lengths[document]
            _refresh(np.int64(0), len(prior.alpha), length, counts, prior, scratch)
        own = np.int64(assigned[document])
        _weigh(documents, document, own, counts, prior, scratch)
        total = _total(weights)
        settled = weights[own] > (1 - least) * total  # then no other group can reach `least`
        for k in range(own, own + 1) if settled else range(len(weights)):
            if weights[k] > least * total:
                groups[used], chances[used], weights[k] = k, weights[k] / total, 0.0
                used += 1
        rest = _total(weights)
        if rest > 0:
            groups[used], chances[used] = _pick(weights, uniforms[turn] * rest), rest / total
            used += 1
        ends[turn] = used
