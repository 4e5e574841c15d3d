"""Which documents are about a concept, judged from its keywords and the words that come with them.

A prior on words cannot hold a small topic: a large theme gains more by taking the topic over than any such
prior costs. So a simple classifier says, before the fit, which documents may use it. It is naive Bayes on
tf-idf rows of unit length, trained first on the documents in which the keywords weigh most, and then on
its own verdicts. Each training document is scored with itself left out.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

ROUNDS = 4
OWN_WORDS, SMOOTHING = 0.8, 700.0  # the share of a concept's words that are its own, and its pseudo-counts
CONTEXT, KEYWORDS = 4.0, 14.0  # log odds for each unit of the two kinds of evidence
NO_CONCEPT = 0.5  # the prior weight of being about none
BORROWED = 0.5  # the most that documents without strong keywords weigh in training, beside those with them
RECALL, MOST_RESEMBLING = 3.0, 5  # favour recall over precision, up to this many for each with a keyword
LEAST_CHANCE = 0.05
MENTIONED = 1 / 64  # the least weight of a document that has a keyword
FAINT = 2.0**-20  # draws no tokens, but shows which concept a document is nearest to
LEAST_COMMON = 2.0**-13


class Profile(NamedTuple):
    """A document's log likelihood ratio for each concept is `rows @ ratios + rows.sum() * floors`."""

    ratios: Any  # sparse words x concepts
    floors: np.ndarray

    def scores(self, rows: Any) -> np.ndarray:
        return (rows @ self.ratios).toarray() + np.outer(rows.sum(axis=1), self.floors)


class Judge(NamedTuple):
    """Arrays have a value for each word, keyword or concept."""

    word_rarity: np.ndarray
    keyword_rarity: np.ndarray
    typical: np.ndarray  # the keywords' weight in a document that is about them
    common: np.ndarray  # the share of the documents that have a keyword
    sizes: np.ndarray
    bars: np.ndarray  # the score by `seeded` from which a document resembles those with keywords
    seeded: Profile  # by the keywords' documents alone, so it cannot drift
    trained: Profile

    @classmethod
    def learn(cls, counts: Any, hits: Any, lists: Any, own_words: Any) -> "Judge":
        """From documents x words, documents x keywords, keywords x concepts and words x concepts."""
        rarities = _rarity(counts), _rarity(hits)
        rows, strength = _evidence(counts, hits, lists, *rarities)
        typical = ((strength**2).sum(axis=0) + 1e-9) / (strength.sum(axis=0) + 1e-8)
        strength /= typical
        found, central = (hits @ lists).toarray(), np.minimum(strength, 1) ** 2
        members = central * found / np.maximum(found.sum(axis=1, keepdims=True), 1)
        sizes = (members.sum(axis=0) + 1e-6) / max(len(members), 1)
        seeded, scores = trained, _ = _profile(rows, members, own_words)
        bars = _bars(scores, np.sqrt(np.minimum(strength, 1)))
        for _ in range(ROUNDS - 1):
            chances = _chances(scores, strength, sizes, NO_CONCEPT)
            sure, rest = chances * central, chances * (1 - central)
            members = sure + rest * BORROWED * np.minimum(1, sure.sum(axis=0) / (rest.sum(axis=0) + 1e-9))
            trained, scores = _profile(rows, members, own_words)
        common = np.count_nonzero(found, axis=0) / max(len(found), 1)
        return cls(*rarities, typical, common, sizes, bars, seeded, trained)

    def without(self, concepts: Sequence[int]) -> "Judge":
        """With nothing of what it learnt from these concepts' documents."""
        kept = ~np.isin(np.arange(len(self.sizes)), concepts)
        seeded, trained = (
            Profile(
                sparse.csr_array(own.ratios @ sparse.diags_array(kept.astype(np.float32))), own.floors * kept
            )
            for own in (self.seeded, self.trained)
        )
        bars = np.where(kept, self.bars, np.finfo(np.float32).max)
        return self._replace(common=self.common * kept, bars=bars, seeded=seeded, trained=trained)

    def weights(self, counts: Any, hits: Any, lists: Any, others: bool) -> np.ndarray:
        """Documents x concepts: 0, or a power of 2 up to 1. `others` says that there are free topics too."""
        rows, strength = _evidence(counts, hits, lists, self.word_rarity, self.keyword_rarity)
        strength /= self.typical
        scores = self.trained.scores(rows)
        among = _chances(scores, strength, self.sizes, 0)
        resembles = expit(CONTEXT * (self.seeded.scores(rows) - self.bars) + KEYWORDS * strength)
        chances = np.minimum(_chances(scores, strength, self.sizes, NO_CONCEPT), resembles)
        nearest = among == among.max(axis=1, keepdims=True)
        if not others:
            chances = np.maximum(among, nearest)
        # A concept that many documents mention is in no danger, and may be in any of them.
        common = np.where(self.common**4 < LEAST_COMMON, 0, self.common**4)
        weights = np.maximum(np.where(chances < LEAST_CHANCE, 0, chances), common)
        weights = np.maximum(weights, MENTIONED * ((strength > 0) | (resembles > 0.5)))
        weights = np.maximum(weights, FAINT * (nearest & (self.common > 0)))
        with np.errstate(divide="ignore"):
            return 2 ** np.round(np.log2(weights))  # so that many documents share a row


def _rarity(counts: Any) -> np.ndarray:
    return np.log((counts.shape[0] + 1) / (np.bincount(counts.indices, minlength=counts.shape[1]) + 0.5))


def _weighted(counts: Any, rarity: np.ndarray) -> sparse.csr_array:
    values = (1 + np.log(counts.data)) * rarity[counts.indices]
    return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)


def _evidence(counts: Any, hits: Any, lists: Any, *rarities: np.ndarray) -> tuple[Any, np.ndarray]:
    """Rows of unit length, and on the same scale the weight of each concept's keywords."""
    rows, keywords = _weighted(counts, rarities[0]), _weighted(hits, rarities[1])
    scale = sparse.diags_array(1 / np.sqrt(rows.multiply(rows).sum(axis=1) + 1e-9))
    return sparse.csr_array(scale @ rows), (scale @ keywords @ lists).toarray()


def _profile(rows: Any, members: np.ndarray, own_words: Any) -> tuple[Profile, np.ndarray]:
    """And each document's scores by the others. Keywords count apart, and so here say nothing."""
    overall = rows.sum(axis=0) + 1e-3
    overall /= overall.sum()
    scores, floors, columns = np.zeros(members.shape), np.zeros(members.shape[1]), []

    def log_ratio(counts: Any, expected: Any, size: Any) -> Any:
        return np.log(1 - OWN_WORDS + OWN_WORDS * (counts / expected + SMOOTHING) / (size + SMOOTHING))

    for concept, weights in enumerate(members.T):
        chosen = np.flatnonzero(weights > 0.01)
        cells = rows[chosen].tocoo()
        parts, neutral = (
            cells.data * weights[chosen][cells.row],
            own_words[:, [concept]].toarray().ravel() > 0,
        )
        counts, size = np.bincount(cells.col, parts, len(overall)), parts.sum()
        floors[concept] = log_ratio(0, 1, size)
        # A word of just one document says nothing of the concept, and would give that document away.
        spread = np.bincount(cells.col, minlength=len(overall))
        logs = np.where(neutral, 0, log_ratio(counts * (spread > 1), overall, size))
        columns.append(sparse.csc_array((logs - floors[concept]).astype(np.float32)[:, None]))
        scores[:, concept] = rows @ logs
        others = np.maximum(counts[cells.col] - parts, 0) * (spread[cells.col] > 2)
        left_out = log_ratio(others, overall[cells.col], size - np.bincount(cells.row, parts)[cells.row])
        scores[chosen, concept] = np.bincount(
            cells.row, cells.data * left_out * ~neutral[cells.col], len(chosen)
        )
    return Profile(sparse.csr_array(sparse.hstack(columns)), floors), scores


def _chances(scores: np.ndarray, strength: np.ndarray, sizes: np.ndarray, none: float) -> np.ndarray:
    logs = CONTEXT * scores + KEYWORDS * strength + np.log(sizes)
    return softmax(np.column_stack([logs, np.full(len(logs), np.log(none + 1e-300))]), axis=1)[:, :-1]


def _bars(scores: np.ndarray, has_keyword: np.ndarray) -> np.ndarray:
    """The score that best tells, by the F measure, which documents have a keyword from their other words."""
    bars = np.full(scores.shape[1], 1e9)
    for concept, (own, wanted) in enumerate(zip(scores.T, has_keyword.T, strict=True)):
        order = np.argsort(-own, kind="stable")[: MOST_RESEMBLING * np.count_nonzero(wanted)]
        merits = wanted[order].cumsum() / (np.arange(len(order)) + 1 + RECALL * wanted.sum())
        if merits.any():
            bars[concept] = own[order[merits.argmax()]]
    return bars
