"""Which documents are about a concept, judged from its keywords and the words that come with them.

A prior on words cannot hold a small topic: a large theme gains more by taking the topic over than any such
prior costs. So a simple classifier says, before the fit, which documents may use it. It is naive Bayes on
tf-idf rows of unit length, trained first on the documents in which the keywords weigh most, and then on
its own verdicts. Each training document is scored with itself left out.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csc_array, csr_array
from scipy.special import expit, softmax

# `python -m tests.benchmarks.keywords constants` varies each of these but the last four.
ROUNDS = 4  # of training. One round knows only the keywords' own documents, and misses more of the others
TOPICAL = 0.8  # of a concept's words; the rest are the corpus's, so that one strange word refutes nothing
SMOOTHING = 700.0  # documents' worth of the corpus's words, without which a few documents would decide
CONTEXT, KEYWORDS = 4.0, 14.0  # log odds for each unit of other words' evidence, and of the keywords' weight
WORTH_OPENING = 0.25  # the chance of being about a concept from which a document with no keyword is let in
LEAST_CHANCE = 0.05  # below it a document is closed, for with any weight at all its tokens could move in
MENTIONED = 1 / 64  # the least weight of a document that has a keyword, which may mention it only in passing
WIDESPREAD = 0.1  # of the documents. A concept that so many mention is in no danger, and is closed to none
# A document that belongs less to a concept is not read for it, which keeps training sparse.
LEAST_MEMBER = 0.01
FADING = 4  # a widespread concept's share to this power is any document's least weight: faint at first
FAINT = 2.0**-20  # draws no tokens, but shows an update which concept a document is nearest to
UNSEEN = 1e-3  # the weight of a word in no document of the sample, which would otherwise be divided by 0
TINY = 1e-9  # keeps a ratio finite where a concept has no document, or a document no word


class Profile(NamedTuple):
    """A document's log likelihood ratio for each concept is `rows @ ratios + rows.sum() * floors`."""

    ratios: csr_array  # words x concepts
    floors: np.ndarray

    def scores(self, rows: csr_array) -> np.ndarray:
        return (rows @ self.ratios).toarray() + np.outer(rows.sum(axis=1), self.floors)


class Judge(NamedTuple):
    """Arrays have a value for each word, keyword or concept."""

    word_rarity: np.ndarray
    keyword_rarity: np.ndarray
    typical: np.ndarray  # the keywords' weight in a document that is about them
    common: np.ndarray  # the share of the documents that have a keyword
    sizes: np.ndarray  # the share that are about the concept, which is its prior
    # The threshold: the score by `seeded` from which a document resembles those with keywords.
    bars: np.ndarray
    seeded: Profile  # by the keywords' documents alone, so it cannot drift
    trained: Profile

    @classmethod
    def learn(cls, counts: csr_array, hits: csr_array, lists: csr_array, keyword_words: csc_array) -> "Judge":
        """From documents x words, documents x keywords, keywords x concepts and words x concepts."""
        rarities = _rarity(counts), _rarity(hits)
        rows, strength = _evidence(counts, hits, lists, *rarities)
        # A concept with no keyword here gets a tenth in place of 0 / 0.
        typical = ((strength**2).sum(axis=0) + TINY) / (strength.sum(axis=0) + 10 * TINY)
        strength /= typical
        found, central = (hits @ lists).toarray(), np.minimum(strength, 1) ** 2
        members = central * found / np.maximum(found.sum(axis=1, keepdims=True), 1)
        sizes = (members.sum(axis=0) + 1e-6) / max(len(members), 1)  # never 0, since its log is taken
        seeded, scores = trained, _ = _profile(rows, members, keyword_words)
        bars = _bars(scores, found > 0, central.sum(axis=0))
        for _ in range(ROUNDS - 1):
            chances = _chances(scores, strength, sizes)
            sure, rest = chances * central, chances * (1 - central)
            # Its own verdicts never outweigh the keywords, or it would drift as the topic would have.
            members = sure + rest * np.minimum(1, sure.sum(axis=0) / (rest.sum(axis=0) + TINY))
            trained, scores = _profile(rows, members, keyword_words)
        common = np.count_nonzero(found, axis=0) / max(len(found), 1)
        return cls(*rarities, typical, common, sizes, bars, seeded, trained)

    def without(self, concepts: Sequence[int]) -> "Judge":
        """With nothing of what it learnt from these concepts' documents."""
        kept = ~np.isin(np.arange(len(self.sizes)), concepts)
        seeded, trained = (
            Profile(
                csr_array(table.ratios @ sparse.diags_array(kept.astype(np.float32))),
                table.floors * kept,
            )
            for table in (self.seeded, self.trained)
        )
        bars = np.where(kept, self.bars, np.finfo(np.float32).max)
        return self._replace(common=self.common * kept, bars=bars, seeded=seeded, trained=trained)

    def weights(self, counts: csr_array, hits: csr_array, lists: csr_array, others: bool) -> np.ndarray:
        """Documents x concepts: 0, or a power of 2 up to 1. `others` says that there are free topics too."""
        rows, strength = _evidence(counts, hits, lists, self.word_rarity, self.keyword_rarity)
        strength /= self.typical
        scores = self.trained.scores(rows)
        among = _chances(scores, strength, self.sizes, or_none=False)
        resembles = expit(CONTEXT * (self.seeded.scores(rows) - self.bars) + KEYWORDS * strength)
        chances = np.minimum(_chances(scores, strength, self.sizes), resembles)
        nearest = among == among.max(axis=1, keepdims=True)
        if not others:
            chances = np.maximum(among, nearest)
        common = np.where(self.common < WIDESPREAD, 0, self.common**FADING)
        weights = np.maximum(np.where(chances < LEAST_CHANCE, 0, chances), common)
        weights = np.maximum(weights, MENTIONED * ((strength > 0) | (resembles > 0.5)))
        weights = np.maximum(weights, FAINT * (nearest & (self.common > 0)))
        with np.errstate(divide="ignore"):
            return 2 ** np.round(np.log2(weights))  # so that many documents share a row


def _rarity(counts: csr_array) -> np.ndarray:
    """The inverse document frequency, as in BM25."""
    return np.log((counts.shape[0] + 1) / (np.bincount(counts.indices, minlength=counts.shape[1]) + 0.5))


def _weighted(counts: csr_array, rarity: np.ndarray) -> csr_array:
    values = (1 + np.log(counts.data)) * rarity[counts.indices]
    return csr_array((values, counts.indices, counts.indptr), counts.shape)


def _evidence(
    counts: csr_array, hits: csr_array, lists: csr_array, *rarities: np.ndarray
) -> tuple[csr_array, np.ndarray]:
    """Rows of unit length, and on the same scale the weight of each concept's keywords."""
    rows, keywords = _weighted(counts, rarities[0]), _weighted(hits, rarities[1])
    scale = sparse.diags_array(1 / np.sqrt(rows.multiply(rows).sum(axis=1) + TINY))
    return csr_array(scale @ rows), (scale @ keywords @ lists).toarray()


def _profile(rows: csr_array, members: np.ndarray, keyword_words: csc_array) -> tuple[Profile, np.ndarray]:
    """And each document's scores by the others. Keywords count apart, and so here say nothing."""
    overall = rows.sum(axis=0) + UNSEEN
    overall /= overall.sum()
    scores, floors, columns = np.zeros(members.shape), np.zeros(members.shape[1]), []

    def log_ratio(counts: np.ndarray | float, expected: np.ndarray | float, size: np.ndarray) -> np.ndarray:
        return np.log(1 - TOPICAL + TOPICAL * (counts / expected + SMOOTHING) / (size + SMOOTHING))

    for concept, weights in enumerate(members.T):
        chosen = np.flatnonzero(weights > LEAST_MEMBER)
        cells = rows[chosen].tocoo()
        parts = cells.data * weights[chosen][cells.row]
        neutral = keyword_words[:, [concept]].toarray().ravel() > 0
        counts, size = np.bincount(cells.col, parts, len(overall)), parts.sum()
        floors[concept] = log_ratio(0, 1, size)
        # A word of just one document says nothing of the concept, and would give that document away.
        spread = np.bincount(cells.col, minlength=len(overall))
        logs = np.where(neutral, 0, log_ratio(counts * (spread > 1), overall, size))
        columns.append(csc_array((logs - floors[concept]).astype(np.float32)[:, None]))
        scores[:, concept] = rows @ logs
        others = np.maximum(counts[cells.col] - parts, 0) * (spread[cells.col] > 2)
        left_out = log_ratio(others, overall[cells.col], size - np.bincount(cells.row, parts)[cells.row])
        scores[chosen, concept] = np.bincount(
            cells.row, cells.data * left_out * ~neutral[cells.col], len(chosen)
        )
    return Profile(csr_array(sparse.hstack(columns)), floors), scores


def _chances(scores: np.ndarray, strength: np.ndarray, sizes: np.ndarray, or_none: bool = True) -> np.ndarray:
    """Of being about each concept. With `or_none`, a document may be about none, which has log odds of 0."""
    logs = CONTEXT * scores + KEYWORDS * strength + np.log(sizes)
    return softmax(np.column_stack([logs, np.full(len(logs), 0 if or_none else -np.inf)]), axis=1)[:, :-1]


def _bars(scores: np.ndarray, has_keyword: np.ndarray, most: np.ndarray) -> np.ndarray:
    """For each concept, the score down to which documents with no keyword are taken to be about it.

    This is learning from positive and unlabelled examples (Elkan and Noto 2008). Among the documents that
    most resemble the concept, a share c has a keyword. Further down, where a share g has one, a document
    without is about the concept with chance (1 − c) g / (c (1 − g)). So keywords that miss little let in few
    others. The bar also has no more of them above it than `most`, the number plainly about the concept,
    lest they take its topic over.
    """
    bars = np.full(scores.shape[1], np.finfo(np.float32).max, float)
    for concept, (score, is_marked) in enumerate(zip(scores.T, has_keyword.T, strict=True)):
        order = np.argsort(-score, kind="stable")
        marked, seen = is_marked[order].cumsum(), np.arange(1, len(order) + 1)
        complete = (marked / (seen + 2)).max(initial=0)  # the 2 keeps a lucky first document from deciding
        least_share = WORTH_OPENING * complete / (1 - complete + WORTH_OPENING * complete)
        gains = (marked - least_share * seen)[seen - marked <= most[concept]]
        if gains.max(initial=0) > 0:
            bars[concept] = score[order[gains.argmax()]]
    return bars
