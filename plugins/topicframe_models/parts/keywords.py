"""Topic i is about the i-th list of keywords, which add to its β and decide which documents may use it."""

import json
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from topicframe import Corpus, InputError, Part
from topicframe.errors import printable, true_or_false
from topicframe.plugin import Encoding, Values, Wording, limits, ragged
from topicframe.priors import Weights
from topicframe.privacy import FEWEST, Crowd, Shared
from topicframe_models.keywords.lists import keyword_lists

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from topicframe.results.record import Record
    from topicframe_models.composed import Composed
    from topicframe_models.keywords.matching import Matcher
    from topicframe_models.keywords.resemblance import Judge

# Pseudo-counts of a keyword, shared among the words that it matches. They only start its topic off.
BOOST = 10.0  # `python -m tests.benchmarks.keywords constants` varies it
LISTED = 20  # keywords in a warning, which fill a few lines
# Tokens, and documents x concepts, judged at a time: 32 MB a table.
MOST_TOKENS, MOST_CELLS = 1 << 22, 1 << 22
OPEN_FROM = 0.01  # the weight from which a document is allowed: just under that of a passing mention


class Keywords(Part["Composed"]):
    """The prior on words alone."""

    option, qualifiers = "keywords", ("confine",)
    wording = Wording(
        "The first topics were steered by keywords, each with 10 more pseudo-counts in its topic."
    )
    encodes_updates = True  # which may bring a concept that was missing
    tables: ClassVar = {
        name: f"topicframe_models.keywords.tables:{name}"
        for name in ("keywords", "keyword_topics", "suggestions")
    }
    report_tables: ClassVar = {"keywords": "keywords", "keyword_topics": "keyword_topics"}

    @classmethod
    def is_used(cls, model: "Composed") -> bool:
        return model.keywords is not None and model.confine == cls.reads_words

    @classmethod
    def checked_options(cls, model: "Composed") -> Mapping[str, object]:
        true_or_false("confine", model.confine)
        if not cls.is_used(model):
            return {}
        if len(lists := keyword_lists(model.keywords)) > model.topics:
            raise InputError(f"{len(lists):,} lists of keywords need as many topics=, or more.")
        return {"keywords": lists}

    @classmethod
    def given_names(cls, model: "Composed") -> list[str]:
        return list(model.keyword_lists)

    @classmethod
    def asked_for(cls, model: "Composed") -> list[int]:
        return list(range(len(model.keyword_lists)))

    @classmethod
    def words_to_keep(cls, model: "Composed") -> list[str]:
        """A phrase that ends in * cannot be joined, so its words are kept one by one."""
        keywords = (keyword for listed in model.keyword_lists.values() for keyword in listed)
        return [
            word
            for keyword in keywords
            for word in (re.findall(r"\w+\*?", keyword) if keyword.endswith("*") else [keyword])
        ]

    @classmethod
    def key(cls, model: "Composed") -> str:
        return json.dumps(["Keywords", model.keywords, model.confine])

    @classmethod
    def gather(cls, model: "Composed", corpus: Corpus, threads: int | None = None) -> tuple[object, Corpus]:
        """A new fit warns of what the corpus lacks."""
        cls(replace(model, encodings=None), corpus).warn()
        return model.keywords, corpus

    @cached_property
    def keywords(self) -> list[str]:
        return [keyword for of_topic in self.given.values() for keyword in of_topic]

    @cached_property
    def lists(self) -> "csr_array":
        """Keywords x topics that have them, sparse."""
        from scipy.sparse import eye_array

        sizes = list(map(len, self.given.values()))
        return eye_array(len(sizes), format="csr")[np.repeat(np.arange(len(sizes)), sizes)]

    @cached_property
    def spellings(self) -> Encoding:
        """New documents may come without the rules, so the training corpus's are kept."""
        from topicframe_models.keywords.matching import spellings

        known = (self.model.encodings or {}).get(self.key(self.model))
        return known["spellings"] if known else spellings(self.keywords, self.corpus.rules)

    @cached_property
    def matcher(self) -> "Matcher":
        from topicframe_models.keywords.matching import Matcher

        return Matcher(self.spellings, self.corpus)

    def encode(self) -> Encoding:
        return {"spellings": self.spellings}

    def topic_names(self) -> list[str]:
        return list(self.given)

    def boosts(self) -> "csr_array":  # type: ignore[override]  # no parameter decides them
        words = self.matcher.all_words
        boosts = (self.lists.T @ words.multiply(BOOST / np.maximum(words.sum(axis=1), 1)[:, None])).tocsr()
        boosts.resize(self.topics, words.shape[1])
        return boosts

    def _bare(self, documents: np.ndarray) -> Corpus:
        return Corpus(*ragged.take(self.corpus.words, self.corpus.offsets, documents), self.corpus.vocabulary)

    def pieces(self) -> Iterator[Corpus]:
        count = max(len(self.corpus.words) // MOST_TOKENS, len(self.corpus) * len(self.given) // MOST_CELLS)
        return map(self._bare, np.array_split(np.arange(len(self.corpus)), count + 1))

    @cached_property
    def hits(self) -> "csr_array":
        """Documents x keywords, sparse."""
        from scipy.sparse import vstack

        return vstack(list(map(self.matcher.counts, self.pieces())), format="csr")

    def documents_with(self, hits: "csr_array") -> np.ndarray:
        """For each column, the number of whole documents that have any."""
        rows, columns = hits.nonzero()
        pairs = np.unique(self.corpus.wholes[rows].astype(np.int64) * hits.shape[1] + columns)
        return np.bincount(pairs % hits.shape[1], minlength=hits.shape[1])

    def rare_topics(self, crowd: Crowd) -> list[int]:
        sizes = self.documents_with(self.hits @ self.lists)
        return np.flatnonzero((sizes > 0) & (sizes < FEWEST)).tolist()

    def for_sharing(self, fit: "Record") -> Shared:
        """A rare keyword is often a name. A number stands in for it, so that every list keeps its size."""
        crowd, sizes = Crowd(self.corpus), self.documents_with(self.hits)
        may_leave = [
            size >= FEWEST or not (size or crowd.may_mention(word))
            for word, size in zip(self.keywords, sizes, strict=True)
        ]
        shown = iter(
            word if may_leave[at] else f"<rare keyword {at}>" for at, word in enumerate(self.keywords)
        )
        rare, lists = self.rare_topics(crowd), {}
        for topic, (name, keywords) in enumerate(self.given.items()):
            is_withheld = topic in rare or crowd.has_rare_word(name)
            lists[f"<withheld {topic}>" if is_withheld else name] = [next(shown) for _ in keywords]
        spellings: Encoding = [
            of_topic if is_kept else [] for of_topic, is_kept in zip(self.spellings, may_leave, strict=True)
        ]
        return Shared({"keywords": lists}, {"spellings": spellings})

    def notes(self) -> list[str]:
        counts = iter(self.hits.sum(axis=0))
        listed = {
            name: [f"{word} {next(counts):,.0f}" for word in of_topic]
            for name, of_topic in self.given.items()
        }
        return [f"Keywords of {name}: {_listed(of_topic)}" for name, of_topic in listed.items()]

    def warn(self) -> None:
        unmatched = [repr(self.keywords[at]) for at in np.flatnonzero(self.hits.sum(axis=0) == 0)]
        counts = dict(zip(self.given, self.documents_with(self.hits @ self.lists), strict=True))
        few = min(FEWEST, self.corpus.whole_count / 100)  # in a small corpus, every keyword has few
        absent = [repr(name) for name, count in counts.items() if not count]
        rare = [f"{name!r} ({count})" for name, count in counts.items() if 0 < count < few]
        fate = "stays empty" if self.reads_words else "may take any theme"
        messages = [
            (
                unmatched,
                "These keywords match nothing: {}. If reading dropped them, give them as keep_words=.",
            ),
            (
                absent,
                "No document has a keyword of {}, so the corpus seems to lack that. Its topic " + fate + ".",
            ),
            (rare, "Very few documents have a keyword of {}, so little can be learnt of that. Add keywords."),
        ]
        for listed, message in messages:
            if listed:
                warnings.warn(printable(message.format(_listed(listed))), stacklevel=6)


def _listed(entries: list[str]) -> str:
    return ", ".join(entries[:LISTED]) + ", ..." * (len(entries) > LISTED)


class _Judged(Keywords):
    reads_words = True
    wording = Wording(
        "The first topics were steered by keywords, each with 10 more pseudo-counts in its topic. A naive"
        " Bayes classifier, trained on the documents with those keywords, decided which could use them."
    )

    def encode(self) -> Encoding:
        """The judge is trained on a sample of a large corpus."""
        from topicframe_models.keywords.resemblance import Judge

        corpus, filled = self.corpus, np.flatnonzero(self.corpus.lengths)
        step = max(len(corpus.words) // MOST_TOKENS, len(filled) * len(self.given) // MOST_CELLS) + 1
        sample = self._bare(np.sort(np.random.default_rng(0).permutation(filled)[::step]))
        keyword_words = (self.matcher.all_words.T @ self.lists).tocsc()
        judge = Judge.learn(sample.to_matrix(), self.matcher.counts(sample), self.lists, keyword_words)
        return {**super().encode(), "vocabulary": corpus.vocabulary, "classifier": judge}

    def for_sharing(self, fit: "Record") -> Shared:
        shared, crowd = super().for_sharing(fit), Crowd(self.corpus)
        names = dict(zip(self.corpus.vocabulary, crowd.vocabulary, strict=True))
        vocabulary = [names[word] for word in self.encoding["vocabulary"]]
        judge = self._judge.without(self.rare_topics(crowd))
        return shared._replace(encoding=shared.encoding | {"vocabulary": vocabulary, "classifier": judge})

    @cached_property
    def _judge(self) -> "Judge":
        from topicframe_models.keywords.resemblance import Judge, Profile

        saved = Judge(*self.encoding.get("classifier") or self.encoding["judge"])  # a file holds plain lists
        if "judge" in self.encoding:  # in format 2, being about no concept had a prior weight of 1/2
            saved = saved._replace(sizes=2 * saved.sizes)
        return saved._replace(seeded=Profile(*saved.seeded), trained=Profile(*saved.trained))

    def _weights(self) -> Weights:
        concepts, indices, tables = len(self.given), [], [np.zeros((0, len(self.given)))]
        for piece in self.pieces():
            counts = piece.reindex(self.encoding["vocabulary"]).to_matrix()
            of_piece = self._judge.weights(
                counts, self.matcher.counts(piece), self.lists, self.topics > concepts
            )
            rows = Weights.of(of_piece)
            indices.append(rows.index + sum(map(len, tables)))
            tables.append(rows.values)
        rows = Weights.of(np.vstack(tables))
        values = np.pad(rows.values, ((0, 0), (0, self.topics - concepts)), constant_values=1)
        return Weights(rows.index[np.concatenate(indices)], values)


class KeywordWeights(_Judged):
    """A document's α for the topic grows with the chance that it is about the concept."""

    def weights(self, values: Values) -> Weights:
        weights = self._weights()
        if not self.model.one_topic_per_document:
            return weights
        # All of a document's words speak at once for a group, and would outweigh a faint chance.
        return Weights(weights.index, np.where(weights.values < limits.FAINT_WEIGHT, 0, weights.values))


class KeywordLimits(_Judged):
    """For a model whose documents have no α of their own: only those about the concept may use the topic."""

    def allowed(self) -> Weights:
        weights = self._weights()
        rows = Weights.of((weights.values >= OPEN_FROM).astype(np.uint8))
        return Weights(rows.index[weights.index], rows.values)
