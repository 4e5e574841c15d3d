"""Pairs of adjacent words that belong together. Word 0 marks a gap, which no pair spans."""

from collections.abc import Collection, Iterator
from itertools import product

import numpy as np

from topicframe.compute import disk, ragged

MIN_COUNT = 5  # the mutual information of a rarer pair is mostly chance
MIN_NPMI = 0.5  # halfway from independent words (0) to words that never occur apart (1)
BUCKET = 1 << 23  # about as many pairs are counted at a time, in 64 MB
MOST_BUCKETS = 64  # each may be an open file
_PRIME = 65521  # or a vocabulary whose size the buckets divide would sort the pairs by second word alone
Pair = tuple[str, str]


def _pair_codes(words: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each adjacent pair starts, and one number that names it."""
    starts = np.flatnonzero((words[:-1] > 0) & (words[1:] > 0))
    return starts, words[starts].astype(np.int64) * size + words[starts + 1]


def _runs(words: np.ndarray, offsets: np.ndarray) -> Iterator[np.ndarray]:
    """Some documents at a time. Each ends in a gap."""
    return (words[offsets[first] : offsets[last]] for first, last in ragged.runs_of_rows(offsets))


def _common_pairs(words: np.ndarray, offsets: np.ndarray, size: int) -> np.ndarray:
    """The codes that occur MIN_COUNT times or more, above their counts. Equal codes share a bucket."""
    number = min(len(words) // BUCKET + 1, MOST_BUCKETS)
    buckets = [disk.GrowingArray(disk.folder_of(words), np.int64) for _ in range(number)]
    for run in _runs(words, offsets):
        codes = _pair_codes(run, size)[1]
        which = (codes % _PRIME % number).astype(np.uint8)
        parts = np.split(codes[np.argsort(which, kind="stable")], ragged.tally(which, number).cumsum()[:-1])
        for bucket, part in zip(buckets, parts, strict=True):
            bucket.extend(part)
    common = []
    while buckets:
        counted = np.array(np.unique(buckets.pop().finish(), return_counts=True))
        common.append(counted[:, counted[1] >= MIN_COUNT])
    return np.hstack(common)


def learn(
    words: np.ndarray, offsets: np.ndarray, vocabulary: list[str], counts: np.ndarray
) -> frozenset[Pair]:
    """The pairs with normalised pointwise mutual information (Bouma 2009) of at least MIN_NPMI:

    log(p(a, b) / (p(a) p(b))) / -log p(a, b), with each p a count over the number of words in the text.
    """
    codes, together = _common_pairs(words, offsets, len(vocabulary))
    first, second = np.divmod(codes, len(vocabulary))
    total = counts[1:].sum()
    joint = together / total
    npmi = np.log(joint * total / counts[first] * total / counts[second]) / -np.log(joint)
    good = (npmi >= MIN_NPMI) & (first != second)
    return frozenset((vocabulary[a], vocabulary[b]) for a, b in zip(first[good], second[good], strict=True))


def join(
    words: np.ndarray, offsets: np.ndarray, vocabulary: list[str], phrases: Collection[Pair]
) -> tuple[np.ndarray, list[str]]:
    """Each phrase as one word and a gap, and the longer vocabulary. Of overlapping phrases the first wins."""
    size, index = len(vocabulary), {word: number for number, word in enumerate(vocabulary)}
    if size**2 < len(phrases):  # as for one new text
        phrases = [pair for pair in product(vocabulary, vocabulary) if pair in phrases]
    present = sorted(
        (index[a] * size + index[b], f"{a}_{b}") for a, b in phrases if a in index and b in index
    )
    if not present:
        return words, vocabulary
    known = np.array([code for code, _ in present])
    numbers = np.array([index.setdefault(name, len(index)) for _, name in present], np.int32)

    def rewrite(run: np.ndarray) -> np.ndarray:
        starts, codes = _pair_codes(run, size)
        which = np.minimum(np.searchsorted(known, codes), len(known) - 1)
        matched = known[which] == codes
        starts, which = starts[matched], which[matched]
        chain_start = np.maximum.accumulate(np.where(np.diff(starts, prepend=-2) > 1, starts, 0))
        taken = (starts - chain_start) % 2 == 0
        joined = run.copy()
        joined[starts[taken]], joined[starts[taken] + 1] = numbers[which[taken]], 0
        return joined

    return disk.joined(map(rewrite, _runs(words, offsets)), np.int32, disk.folder_of(words)), list(index)
