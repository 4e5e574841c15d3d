"""One cell of a sweep, where a document keeps only the topics that it uses.

Σ_k (n_dk + α_k) q_k is Σ_k α_k q_k, kept up to date for each block, plus a term for each of those topics.

A document's pairs of topic and count are in order of topic, so that the assignments alone fix every draw.
They lie in lines: a vector of topics, then a vector of their counts. Unused places have a count of 0.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64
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
    running_sum,
    short_loops,
    splat,
    store,
    where_at_most,
    where_equal,
    widen,
)
from topicframe_gibbs.blocked.layout import GROUP, parts
from topicframe_gibbs.blocked.word_groups import Group, begin, count_word, finish, reach_word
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
            word, _, block, k = parts(tokens[i])
            prefetch(documents, tokens[min(i + uint64(2 * GROUP), size - uint64(1))].document)
            upcoming = documents[tokens[min(i + uint64(GROUP), size - uint64(1))].document].line
            prefetch(cells, upcoming * LINE)
            prefetch(cells, upcoming * LINE + LINE)
            if group.blocks[block].word != word:
                reach_word(group, word, block)
                group.blocks[block].smoothing = _smoothing(group, block, alpha)
            _count_with_smoothing(group, word, block, k, alpha, -1)
        for i in range(start, end):
            _, document, block, k = parts(tokens[i])
            # Until its draw, a token holds the slot of its topic.
            tokens[i].topic = _add_up(cells, documents[document], group, block, k)
        for i in range(start, end):
            _, document, block, slot = parts(tokens[i])
            record, running = documents[document], group.blocks[block].running
            vectors = (record.used + LANES - 1) // LANES
            sums, smoothing = load(running, (vectors - 1) * LANES), max(group.blocks[block].smoothing, 0.0)
            bits = random_bits(seed, i)
            if uniform(random_bits(~seed, i)) * (smoothing + last(running_sum(sums))) > smoothing:
                at = _place(record, pick(running, sums, vectors, bits))
                tokens[i].topic = cells[at]
                cells[at + COUNT] += 1
                _leave(cells, record, slot)
            else:
                sums = splat(0)
                for k in range(0, len(alpha), LANES):
                    sums += load(alpha, k) * load(group.blocks[block].weights, k)
                    store(running, k, sums)
                tokens[i].topic = pick(running, sums, len(alpha) // LANES, bits)
                _leave(cells, record, slot)
                _join(cells, record, tokens[i].topic)
        for i in range(start, end):
            word, _, block, k = parts(tokens[i])
            _count_with_smoothing(group, word, block, k, alpha, 1)
        start = end
    finish(group)


@inlined
def _add_up(cells: np.ndarray, document: Document, group: Group, block: int, k: int) -> uint64:
    """The running sums of n_dk q_k, less one token of topic k. Returns which of the pairs is k's."""
    short_loops()
    sums, slot = splat(0), uint64(0)
    for vector in range(uint64((document.used + LANES - 1) // LANES)):
        at, first = (document.line + vector) * uint64(LINE), vector * uint64(LANES)
        counts = load(cells, at + COUNT)
        held = where_equal(load(cells, at), splat(k), counts)
        found = at_most(splat(1), held)
        slot = choose(found > 0, first + lowest_bit(found), slot)
        others = counts - where_at_most(splat(1), held, splat(1))
        sums += others * gather(group.blocks[block].weights, cells, at)
        store(group.blocks[block].running, first, sums)
    return slot


@inlined
def _place(document: Document, slot: int) -> uint64:
    """Where in the cells a document's pair has its topic."""
    return uint64(document.line * LINE + np.int64(slot) + (np.int64(slot) & -LANES))


@inlined
def _move(cells: np.ndarray, source: uint64, target: uint64) -> None:
    cells[target], cells[target + COUNT] = cells[source], cells[source + COUNT]


@inlined
def _leave(cells: np.ndarray, document: Document, slot: int) -> None:
    short_loops()
    at = _place(document, slot)
    cells[at + COUNT] -= 1
    if cells[at + COUNT] == 0:
        document.used -= 1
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
def _smoothing(group: Group, block: int, alpha: np.ndarray) -> float:
    """Σ_k α_k q_k, in float64 because terms far larger than the rest will be taken out again."""
    sums = widen(splat(0))
    for k in range(0, len(alpha), LANES):
        sums += widen(load(alpha, k) * load(group.blocks[block].weights, k))
    return last(running_sum(sums))


@inlined
def _count_with_smoothing(
    group: Group, word: int, block: int, k: int, alpha: np.ndarray, change: int
) -> None:
    before = np.float64(alpha[k] * group.blocks[block].weights[k])
    count_word(group, word, block, k, change)
    group.blocks[block].smoothing += np.float64(alpha[k] * group.blocks[block].weights[k]) - before
