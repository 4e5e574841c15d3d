"""A sweep of the mixture, and the table of every document's conditional."""

import numpy as np

from topicframe.jit import compiled
from topicframe.simd import (
    inlined,
)
from topicframe_gibbs.mixture.conditional import (
    STRIDE,
    Scratch,
    Smoothing,
    most_chance_of_leaving,
    refresh,
    weigh,
)
from topicframe_gibbs.mixture.lists import Counts, Documents, move

UNFELT = 1e-5  # times the least probability that is kept, it is below the precision of a saved one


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
            refresh(np.int64(0), len(prior.alpha), length, counts, prior, scratch)
        current = np.int64(assigned[document])
        if uniforms[turn] >= most_chance_of_leaving(documents, document, current, counts, prior, scratch):
            continue
        groups, weights = weigh(documents, document, current, counts, prior, scratch)
        # Most documents stay where they are, so that is tried first.
        staying, here = 0.0, _position(groups, current)
        if here >= 0:
            staying, weights[here] = weights[here], 0.0
        leaving = _total(weights)
        target = uniforms[turn] * (staying + leaving)
        if target < leaving:
            group = groups[_pick(weights, target)]
            assigned[document] = group
            for changed, sign in ((current, -1), (group, 1)):
                move(documents, document, counts, changed, sign)
                refresh(changed, changed + 1, length, counts, prior, scratch)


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
    length, used = -1, 0
    for turn, document in enumerate(order):
        if documents.lengths[document] != length:
            length = documents.lengths[document]
            refresh(np.int64(0), len(prior.alpha), length, counts, prior, scratch)
        current = np.int64(assigned[document])
        if most_chance_of_leaving(documents, document, current, counts, prior, scratch) < least * UNFELT:
            groups[used], chances[used] = current, 1.0
            ends[turn] = used = used + 1
            continue
        open_to, weights = weigh(documents, document, current, counts, prior, scratch)
        total, here = _total(weights), _position(open_to, current)
        settled = here >= 0 and weights[here] > (1 - least) * total  # then no other group can reach `least`
        for k in range(here, here + 1) if settled else range(len(weights)):
            if weights[k] > least * total:
                groups[used], chances[used], weights[k] = open_to[k], weights[k] / total, 0.0
                used += 1
        rest = _total(weights)
        if rest > 0:
            groups[used], chances[used] = open_to[_pick(weights, uniforms[turn] * rest)], rest / total
            used += 1
        ends[turn] = used


@inlined
def _position(groups: np.ndarray, group: int) -> int:
    """Where a group is among some in rising order, or −1."""
    position = min(group, len(groups) - 1)
    while position >= 0 and groups[position] != group:
        position -= 1
    return position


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
