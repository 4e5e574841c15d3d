"""Pairs of adjacent words that belong together. Word 0 marks a gap, which no pair spans."""

from collections.abc import Collection

import numpy as np

MIN_COUNT = 5
MIN_NPMI = 0.5
Pair = tuple[str, str]


def _pair_codes(words: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each adjacent pair starts, and one number that names it."""
    starts = np.flatnonzero((words[:-1] > 0) & (words[1:] > 0))
    return starts, words[starts].astype(np.int64) * size + words[starts + 1]


def learn(words: np.ndarray, vocabulary: list[str], counts: np.ndarray) -> frozenset[Pair]:
    """The pairs with normalised pointwise mutual information (Bouma 2009) of at least MIN_NPMI:

    log(p(a, b) / (p(a) p(b))) / -log p(a, b), with each p a count over the number of words in the text.
    """
    codes, together = np.unique(_pair_codes(words, len(vocabulary))[1], return_counts=True)
    first, second = np.divmod(codes[together >= MIN_COUNT], len(vocabulary))
    total = counts[1:].sum()
    joint = together[together >= MIN_COUNT] / total
    npmi = np.log(joint * total / counts[first] * total / counts[second]) / -np.log(joint)
    good = (npmi >= MIN_NPMI) & (first != second)
    return frozenset((vocabulary[a], vocabulary[b]) for a, b in zip(first[good], second[good], strict=True))


def join(words: np.ndarray, vocabulary: list[str], phrases: Collection[Pair]) -> tuple[np.ndarray, list[str]]:
    """Each phrase as one word and a gap, and the longer vocabulary. Of overlapping phrases the first wins."""
    size, index = len(vocabulary), {word: number for number, word in enumerate(vocabulary)}
    present = sorted(
        (index[a] * size + index[b], f"{a}_{b}") for a, b in phrases if a in index and b in index
    )
    if not present:
        return words, vocabulary
    known = np.array([code for code, _ in present])
    numbers = np.array([index.setdefault(name, len(index)) for _, name in present], np.int32)
    starts, codes = _pair_codes(words, size)
    which = np.minimum(np.searchsorted(known, codes), len(known) - 1)
    matched = known[which] == codes
    starts, which = starts[matched], which[matched]
    run_start = np.maximum.accumulate(np.where(np.diff(starts, prepend=-2) > 1, starts, 0))
    taken = (starts - run_start) % 2 == 0
    joined = words.copy()
    joined[starts[taken]], joined[starts[taken] + 1] = numbers[which[taken]], 0
    return joined, list(index)
