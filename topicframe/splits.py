"""Training and test corpora: seeded splits and folds, and vocabularies that provide for unknown words."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from topicframe.compute import ragged
from topicframe.corpus import Corpus
from topicframe.errors import InputError, one_of, real_number, whole_number

UNITS = ("documents", "tokens")
STAND_IN = "<unknown>"
MAX_FOLDS = 1_000  # each is a fit, and a fold's number is held in 16 bits

Halves = tuple[Corpus, Corpus]


def split(corpus: Corpus, fraction: float = 0.1, seed: int = 0, by: str = "documents") -> Halves:
    """Training and test corpora, both with the whole vocabulary and in the original order.

    The parts of a document stay together, since one part says much about another.
    """
    real_number("fraction", fraction, above=0, below=1)
    rng = _generator(seed, by)
    if by == "tokens":
        from topicframe.corpus.fingerprints import random_part

        # Rounded at random, so that short documents give their share too. One token always stays.
        sizes = (fraction * corpus.lengths + rng.random(len(corpus))).astype(np.int64)
        seeds = rng.integers(2**64, size=len(sizes), dtype=np.uint64)
        return _by_tokens(corpus, random_part(corpus.offsets, np.minimum(sizes, corpus.lengths - 1), seeds))
    count = corpus.whole_count
    if count < 2:
        raise InputError("A split by documents needs at least two documents. Try by='tokens'.")
    wanted = min(max(round(fraction * count), 1), count - 1)
    held = np.isin(corpus.wholes, _spare_documents_first(corpus, rng.permutation(count), wanted)[:wanted])
    return corpus.take(~held), corpus.take(held)


def folds(corpus: Corpus, count: int = 5, seed: int = 0, by: str = "documents") -> Iterator[Halves]:
    """`count` splits whose test parts hold each document, or each token, exactly once."""
    labels = fold_labels(corpus, count, seed, by)
    return (fold(corpus, labels, number, by) for number in range(count))


def fold_labels(corpus: Corpus, count: int, seed: int = 0, by: str = "documents") -> np.ndarray:
    """The fold in which each document, or each token, is held out."""
    count = whole_number("folds", count, 2, MAX_FOLDS)
    rng = _generator(seed, by)
    size = corpus.whole_count if by == "documents" else len(corpus.words)
    if count > size:
        raise InputError(f"{count} folds need at least {count} {by}, but there are {size}. Use fewer folds.")
    if by == "documents":
        return _deal_documents(corpus, rng.permutation(size), count)[corpus.wholes]
    # Dealt in turn, then shuffled within each document, so that every fold takes an even part of it.
    return (np.argsort(corpus.token_documents + rng.random(size) / 2) % count).astype(np.int16)


def fold(corpus: Corpus, labels: np.ndarray, number: int, by: str = "documents") -> Halves:
    """The split that holds out one fold of `fold_labels`."""
    held = labels == number
    return _by_tokens(corpus, held) if by == "tokens" else (corpus.take(~held), corpus.take(held))


def with_stand_in(corpus: Corpus, min_count: int = 2) -> Corpus:
    """The corpus with one stand-in word for all that occur fewer than `min_count` times.

    Words that a frequency filter dropped from raw text become the stand-in too, as they will in new text.
    """
    common = corpus.word_counts >= whole_number("min_count", min_count)
    kept = [word for word, keep in zip(corpus.vocabulary, common, strict=True) if keep and word != STAND_IN]
    if corpus.texts is not None and corpus.rules is not None:
        every = corpus.rules.tokenise(corpus.texts)
        corpus = replace(corpus, words=every.words, offsets=every.offsets, vocabulary=every.vocabulary)
    return substitute(corpus, [*kept, STAND_IN])


def substitute(corpus: Corpus, vocabulary: list[str]) -> Corpus:
    """The corpus numbered by a vocabulary whose stand-in word takes the place of all that it lacks."""
    numbers = ragged.positions(corpus.vocabulary, vocabulary)
    numbers[numbers < 0] = vocabulary.index(STAND_IN)
    return replace(corpus, words=numbers[corpus.words], vocabulary=vocabulary)


def with_words_of(train: Corpus, test: Corpus) -> Corpus:
    """The training corpus with the test words in its vocabulary, so that the prior gives them mass."""
    if test.texts is not None and train.rules is not None:
        test = train.rules.tokenise(test.texts)
    return train.reindex(list(dict.fromkeys([*train.vocabulary, *test.vocabulary])))


def _generator(seed: int, by: str) -> np.random.Generator:
    one_of("way to split by", by, UNITS)
    return np.random.default_rng(whole_number("seed", seed, 0))


def _by_tokens(corpus: Corpus, held: np.ndarray) -> Halves:
    from topicframe.corpus.fingerprints import of_documents

    if not held.any():
        raise InputError("No token was held out. Raise the fraction, or split by documents.")
    train = replace(corpus.keep_tokens(~held), twins=None)
    twins = np.column_stack([np.arange(len(train)), of_documents(train).view(np.int64)])
    return train, replace(corpus.keep_tokens(held), twins=twins)


def _authors_with_evidence(corpus: Corpus) -> tuple[list[set[int]], list[int]]:
    """Each whole document's authors, and each author's number of those. An empty one counts for nobody."""
    assert corpus.author_offsets is not None
    rows = ragged.row_of_each(corpus.author_offsets)
    informative = corpus.lengths[rows] > 0
    teams: list[set[int]] = [set() for _ in range(corpus.whole_count)]
    pairs = corpus.wholes[rows[informative]].tolist(), corpus.author_ids[informative].tolist()
    for document, author in zip(*pairs, strict=True):
        teams[document].add(author)
    every = np.array([author for team in teams for author in team], np.int64)
    return teams, np.bincount(every, minlength=len(corpus.author_names)).tolist()


def _spare_documents_first(corpus: Corpus, order: np.ndarray, wanted: int) -> np.ndarray:
    """`order`, led by up to `wanted` documents whose authors all keep another document in training."""
    if corpus.author_offsets is None:
        return order
    authors, remaining = _authors_with_evidence(corpus)
    needed = np.ones(len(order), bool)
    for document in order.tolist():
        if wanted and all(remaining[author] > 1 for author in authors[document]):
            needed[document], wanted = False, wanted - 1
            for author in authors[document]:
                remaining[author] -= 1
    return order[np.argsort(needed[order], kind="stable")]


def _deal_documents(corpus: Corpus, order: np.ndarray, count: int) -> np.ndarray:
    """Deal to the smallest fold, passing over one that would then hold all the documents of an author."""
    labels = np.empty(len(order), np.int16)
    if corpus.author_offsets is None:
        labels[order] = np.arange(len(order)) % count
        return labels
    authors, remaining = _authors_with_evidence(corpus)
    homes: list[set[int]] = [set() for _ in remaining]
    sizes = [0] * count
    for document in order.tolist():
        last = (author for author in authors[document] if remaining[author] == 1 and len(homes[author]) == 1)
        barred = {number for author in last for number in homes[author]}
        number = min(range(count), key=lambda number: (number in barred, sizes[number]))
        labels[document] = number
        sizes[number] += 1
        for author in authors[document]:
            remaining[author] -= 1
            homes[author].add(number)
    return labels
