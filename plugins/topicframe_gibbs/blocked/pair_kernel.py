"""One cell of a sweep, where a document keeps only the topics that it uses.

Σ_k (n_dk + α_k) q_k is Σ_k α_k q_k, kept up to date for each block, plus a term for each of those topics.
Most tokens keep their topic, so a token first draws whether it does, and only one that moves changes a count.

A document's pairs of topic and count are in order of topic, so that the assignments alone fix every draw.
They lie in lines: a vector of topics, then a vector of their counts. Unused places have a count of 0.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint64
from scipy import sparse

from topicframe.jit import compiled
from topicframe.plugin import pick, ragged, random_bits, uniform
from topicframe.simd import (
    LANES,
    aligned_zeros,
    at_most,
    choose,
    gather,
    inlined,
    last,
    load,
    lowest_bit,
    prefetch,
    rows_differ,
    running_sum,
    short_loops,
    splat,
    store,
    where_equal,
    widen,
)
from topicframe_gibbs.blocked.layout import GROUP, Token, parts
from topicframe_gibbs.blocked.word_groups import (
    NO_WORD,
    Block,
    Group,
    begin,
    count_word,
    finish,
    weight_with,
    word_weights,
)
from topicframe_gibbs.counts import count_type

LINE, COUNT = 2 * LANES, uint64(LANES)
Document = Any  # a record of the type below
DOCUMENT = np.dtype([("line", np.uint32), ("used", np.uint32)])  # its first line, and its number of pairs


class Pairs(NamedTuple):
    cells: np.ndarray
    documents: np.ndarray

    @classmethod
    def of(cls, assigned: np.ndarray, offsets: np.ndarray, topics: int) -> "Pairs":
        """From each token's topic, with room for all that a document could come to use."""
        lengths = np.diff(offsets)
        counts, held, starts = ragged.counted(assigned, offsets, topics)
        lines = ragged.offsets_of(-(-np.minimum(lengths, topics) // LANES))
        documents = np.zeros(len(lengths), DOCUMENT)
        documents["line"], documents["used"] = lines[:-1], np.diff(starts)
        pairs = cls(aligned_zeros((lines[-1] * LINE,), count_type(lengths.max())), documents)
        places = pairs._places()[0]
        pairs.cells[places], pairs.cells[places + LANES] = held, counts
        return pairs

    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        """`_place` of every pair, and where each document's start among them."""
        lines, used = (self.documents[name].astype(np.int64) for name in ("line", "used"))
        offsets = ragged.offsets_of(used)
        slots = np.arange(offsets[-1]) + np.repeat(LANES * lines - offsets[:-1], used)
        return slots + (slots & -LANES), offsets

    def table(self, topics: int) -> sparse.csr_array:
        places, offsets = self._places()
        cells = self.cells[places + LANES], self.cells[places].astype(np.int32), offsets.astype(np.int32)
        return sparse.csr_array(cells, shape=(len(self.documents), topics))


@compiled(_nrt=False)
def sweep_pairs(tokens: np.ndarray, group: Group, pairs: Pairs, alpha: np.ndarray, seed: uint64) -> None:
    """Resample `tokens`. The cost of a token grows with the number of topics in its document."""
    short_loops()
    group, (cells, documents) = begin(group, len(alpha)), pairs
    size, start = uint64(len(tokens)), uint64(0)
    while start < size:
        end = start + tokens[start].batch
        for i in range(start, end):
            word, _, block, _ = parts(tokens[i])
            prefetch(documents, tokens[min(i + uint64(2 * GROUP), size - uint64(1))].document)
            upcoming = documents[tokens[min(i + uint64(GROUP), size - uint64(1))].document].line
            prefetch(cells, upcoming * LINE)
            prefetch(cells, upcoming * LINE + LINE)
            if group.blocks[block].word != word:
                _reach_with_smoothing(group, word, block, alpha)
        for i in range(start, end):
            _, document, block, k = parts(tokens[i])
            _add_up(cells, documents[document], group.blocks[block], k)
        to_pairs = to_any = uint64(0)  # a bit for each token that moves, by the term that it drew
        for i in range(start, end):
            word, _, block, k = parts(tokens[i])
            state = group.blocks[block]
            own = float32(cells[state.place + COUNT] - 1) + alpha[k]
            own *= weight_with(group, word, block, k, -1)
            smoothing = max(state.smoothing - np.float64(alpha[k] * state.weights[k]), 0.0)
            target = uniform(random_bits(~seed, i)) * (smoothing + state.others + own)
            to_any |= uint64(target < smoothing) << (i - start)
            to_pairs |= uint64(target < smoothing + state.others) << (i - start)
        to_pairs ^= to_any
        while to_pairs:
            i, to_pairs = start + lowest_bit(to_pairs), to_pairs & (to_pairs - uint64(1))
            record, state = documents[tokens[i].document], group.blocks[tokens[i].block]
            vectors = (record.used + LANES - 1) // LANES
            sums = load(state.running, (vectors - 1) * LANES)
            at = _place(record, pick(state.running, sums, vectors, random_bits(seed, i)))
            cells[at + COUNT] += 1
            _change_topic(tokens[i], cells[at], group, alpha)
            _leave(cells, record, state.place)
        while to_any:
            i, to_any = start + lowest_bit(to_any), to_any & (to_any - uint64(1))
            record, state = documents[tokens[i].document], group.blocks[tokens[i].block]
            topic = _pick_by_prior(state, tokens[i].topic, alpha, random_bits(seed, i))
            _change_topic(tokens[i], topic, group, alpha)
            _leave(cells, record, state.place)
            _join(cells, record, topic)
        start = end
    finish(group)


@inlined
def _add_up(cells: np.ndarray, document: Document, state: Block, k: int) -> None:
    """The running sums of n_dk q_k over the topics other than k, their total, and the place of k's pair."""
    short_loops()
    sums, place = splat(0), uint64(0)
    for vector in range(uint64((document.used + LANES - 1) // LANES)):
        at = (document.line + vector) * uint64(LINE)
        counts = load(cells, at + COUNT)
        held = where_equal(load(cells, at), splat(k), counts)
        found = at_most(splat(1), held)
        place = choose(found > 0, at + lowest_bit(found), place)
        sums += (counts - held) * gather(state.weights, cells, at)
        store(state.running, vector * uint64(LANES), sums)
    state.place, state.others = place, last(running_sum(sums))


@inlined
def _pick_by_prior(state: Block, held: int, alpha: np.ndarray, bits: uint64) -> uint64:
    """A topic other than `held`, in proportion to α_k q_k."""
    short_loops()
    weight, state.weights[held], sums = state.weights[held], 0, splat(0)
    for k in range(0, len(alpha), LANES):
        sums += load(alpha, k) * load(state.weights, k)
        store(state.running, k, sums)
    state.weights[held] = weight
    return pick(state.running, sums, len(alpha) // LANES, bits)


@inlined
def _change_topic(token: Token, topic: int, group: Group, alpha: np.ndarray) -> None:
    word, _, block, held = parts(token)
    _count_with_smoothing(group, word, block, held, alpha, -1)
    _count_with_smoothing(group, word, block, topic, alpha, 1)
    token.topic = topic


@inlined
def _place(document: Document, slot: int) -> uint64:
    """Where in the cells a document's pair has its topic."""
    return uint64(document.line * LINE + np.int64(slot) + (np.int64(slot) & -LANES))


@inlined
def _move(cells: np.ndarray, source: uint64, target: uint64) -> None:
    cells[target], cells[target + COUNT] = cells[source], cells[source + COUNT]


@inlined
def _leave(cells: np.ndarray, document: Document, at: uint64) -> None:
    short_loops()
    cells[at + COUNT] -= 1
    if cells[at + COUNT] == 0:
        document.used -= 1
        slot = (np.int64(at) // LINE - document.line) * LANES + np.int64(at) % LANES
        for later in range(slot, document.used):
            _move(cells, _place(document, later + 1), _place(document, later))
        cells[_place(document, document.used) + COUNT] = 0


@inlined
def _join(cells: np.ndarray, document: Document, k: int) -> None:
    short_loops()
    slot = 0
    while slot < document.used and cells[_place(document, slot)] < k:
        slot += 1
    at = _place(document, slot)
    if slot == document.used or cells[at] != k:
        for later in range(document.used, slot, -1):
            _move(cells, _place(document, later - 1), _place(document, later))
        document.used += 1
        cells[at], cells[at + COUNT] = k, 0
    cells[at + COUNT] += 1


@inlined
def _reach_with_smoothing(group: Group, word: int, block: int, alpha: np.ndarray) -> None:
    """`reach_word`, where most counts are 0: only the vectors that differ from the last word's are mended.

    Σ_k α_k q_k is in float64, because terms far larger than the rest will be taken out again.
    """
    short_loops()
    state, beta, width = group.blocks[block], group.beta[word], len(alpha)
    before, gain = state.word, widen(splat(0))
    if before == NO_WORD or beta != state.beta or group.boosts is not None or width % (4 * LANES):
        for k in range(0, width, LANES):
            prefetch(group.counts, (word + 1, k))
            weights = word_weights(group, word, block, beta, k)
            store(state.weights, k, weights)
            gain += widen(load(alpha, k) * weights)
        state.smoothing = 0
    else:
        for first in range(0, width, 64 * LANES):
            differing, k = uint64(0), min(first + 64 * LANES, width)
            while k > first:
                k -= 4 * LANES
                prefetch(group.counts, (word + 1, k))
                prefetch(group.counts, (word + 1, k + 2 * LANES))
                differing += differing + uint64(rows_differ(group.counts, before, word, k + 3 * LANES))
                differing += differing + uint64(rows_differ(group.counts, before, word, k + 2 * LANES))
                differing += differing + uint64(rows_differ(group.counts, before, word, k + LANES))
                differing += differing + uint64(rows_differ(group.counts, before, word, k))
            while differing:
                k = first + LANES * int(np.int64(lowest_bit(differing)))
                differing &= differing - uint64(1)
                prior, weights = load(alpha, k), word_weights(group, word, block, beta, k)
                gain += widen(prior * weights) - widen(prior * load(state.weights, k))
                store(state.weights, k, weights)
    state.word, state.beta = word, beta
    state.smoothing += last(running_sum(gain))


@inlined
def _count_with_smoothing(
    group: Group, word: int, block: int, k: int, alpha: np.ndarray, change: int
) -> None:
    before = np.float64(alpha[k] * group.blocks[block].weights[k])
    count_word(group, word, block, k, change)
    group.blocks[block].smoothing += np.float64(alpha[k] * group.blocks[block].weights[k]) - before
