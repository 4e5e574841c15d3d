"""How a test corpus is related to the documents that a fit was trained on."""

import numpy as np

from topicframe import Corpus, InputError
from topicframe.plugin import fingerprints
from topicframe.splits import STAND_IN

# Real collections repeat some documents. More repeats than this many standard deviations above
# the rate within the training corpus itself are not chance.
SUSPICIOUS = 4.0


def is_other_half(test: Corpus, trained: np.ndarray) -> bool:
    """Whether `test` was held out, token by token, from the documents with these fingerprints."""
    if test.twins is None:
        return False
    rows, expected = test.twins.T
    return bool(rows.max() < len(trained) and np.array_equal(trained[rows].view(np.int64), expected))


def includes_both_halves(test: Corpus, keys: np.ndarray, trained: np.ndarray) -> bool:
    """Whether the training documents are those that `test` was cut from. Fingerprints of parts add up."""
    if test.twins is None:
        return False
    rejoined = test.twins[:, 1].view(np.uint64) + fingerprints.of_documents(test, keys)
    return bool(np.isin(rejoined[test.lengths > 0], trained).all())


def training_rows(train: Corpus, test: Corpus) -> np.ndarray:
    """For each test document, the training document that it continues."""
    rows = np.arange(len(test)) if test.twins is None else test.twins[:, 0]
    if (test.twins is None and len(test) != len(train)) or rows.max() >= len(train):
        raise InputError(
            f"method='tokens' needs more tokens of each of the {len(train):,} training documents, in order, "
            f"but these {len(test):,} documents are not that. Use split(by='tokens'), or method='completion'."
        )
    if test.given_ids is not None and train.take(rows).ids != test.ids:
        raise InputError(
            "These documents have other ids than the training documents, so method='tokens' does not apply. "
            "Put them in the training order, or use method='completion'."
        )
    return rows


def repeats(train: Corpus, test: Corpus, keys: np.ndarray) -> tuple[int, bool]:
    """How many test documents have a training document's fingerprint, and whether that shows a leak."""
    # Only words that training kept as they were: the policy for the others must not hide a repeat.
    keys = np.where((train.word_counts > 0) & [word != STAND_IN for word in train.vocabulary], keys, 0)
    trained, tested = fingerprints.of_documents(train, keys), fingerprints.of_documents(test, keys)
    filled = tested != 0
    distinct, copies = np.unique(trained[trained != 0], return_counts=True)
    found, size = int(np.isin(tested[filled], distinct).sum()), int(filled.sum())
    rate = (copies[copies > 1].sum() + 1) / (copies.sum() + 2)
    if found > size * rate + SUSPICIOUS * np.sqrt(size * rate * (1 - rate)):
        return found, True
    if found < max(size, 1):
        return found, False
    # Too few documents to judge by rate: see whether they have the same ids as well.
    labelled = set(zip(map(str, train.ids), trained.tolist(), strict=True))
    pairs = zip(map(str, test.ids), tested.tolist(), filled, strict=True)
    return found, all((label, bag) in labelled for label, bag, counts in pairs if counts)
