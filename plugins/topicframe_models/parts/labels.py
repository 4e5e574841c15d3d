"""Labeled LDA (Ramage, Hall, Nallapati and Manning 2009): a label's topic is for its documents."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from topicframe import Corpus, InputError, Part
from topicframe.errors import unknown
from topicframe.plugin import Columns, Encoding, Values, Wording, clean_name, ragged
from topicframe.priors import Weights
from topicframe.privacy import Crowd

if TYPE_CHECKING:
    from topicframe_models.composed import Composed


class Labels(Part["Composed"]):
    """The encoding gives each label its topic, and the share of the labelled documents that have it."""

    option = "labels"
    wording = Wording(
        "Each label in {labels} had a topic, which documents with only other labels could not use"
        " (Ramage, Hall, Nallapati and Manning 2009).",
        ("Ramage, Hall, Nallapati and Manning (2009). Labeled LDA. EMNLP.",),
    )
    reads_new_documents = False  # their labels are what `transform` is asked for

    @classmethod
    def checked_options(cls, model: "Composed") -> Mapping[str, object]:
        if not isinstance(model.labels, str | None):
            raise InputError(f"labels must be the name of a metadata column, not {model.labels!r:.40}.")
        return {}

    @classmethod
    def asked_for(cls, model: "Composed") -> list[int]:
        return [topic for topic, _ in (model.encodings or {}).get(cls.key(model), {}).values()]

    @classmethod
    def gather(cls, model: "Composed", corpus: Corpus, threads: int | None = None) -> tuple[object, Corpus]:
        """A new fit numbers its own labels, whatever the model has seen before."""
        return model.labels, corpus

    def observed_columns(self) -> list[str]:
        return [self.given]

    @cached_property
    def _sets(self) -> list[frozenset[str]]:
        columns = self.corpus.metadata
        alike = [name for name in columns if name.casefold() == self.given.strip().casefold()]
        if self.given not in columns and len(alike) != 1:
            raise InputError(f"labels=: {unknown('column', self.given, columns)}")
        cells = [
            tuple(map(_text, cell)) if isinstance(cell, list) else _text(cell)
            for cell in columns[self.given if self.given in columns else alike[0]]
        ]
        texts = {cell for cell in cells if isinstance(cell, str)}
        # A comma may be part of a label. It parts labels only if some label beside one also stands alone.
        alone = texts | set((self.model.encodings or {}).get(self.key(self.model), ()))
        beside = {piece.strip() for text in texts if "," in text for piece in text.split(",")} - {""}
        marks = "[;|]" if alone.isdisjoint(beside) or any(";" in text for text in texts) else "[;|,]"
        sets = {
            cell: frozenset(map(clean_name, re.split(marks, cell) if isinstance(cell, str) else cell)) - {""}
            for cell in set(cells)
        }
        return [sets[cell] for cell in cells]

    def encode(self) -> Encoding:
        """A label shares the topic of the keywords of its name. Others follow those, in sorted order."""
        named = {name: topic for topic, name in enumerate(self.model.keyword_lists)}
        if not any(self._sets):
            raise InputError(f"The column {self.given!r} of labels= is blank in every document.")
        return self._numbered(named, len(named))

    def extended(self) -> Encoding:
        """A new label takes a topic that the update adds."""
        named = {name: topic for topic, name in enumerate(self.model.keyword_lists)}
        return self._numbered(
            named | {label: its_topics[0] for label, its_topics in self.encoding.items()}, self.topics
        )

    def _numbered(self, known: dict[str, int], first: int) -> Encoding:
        uses, labelled = (
            Counter(label for label_set in self._sets for label in label_set),
            sum(map(bool, self._sets)),
        )
        new = sorted(uses.keys() - known.keys(), key=lambda label: (label.isdecimal() and len(label), label))
        topics = known | {label: topic for topic, label in enumerate(new, first)}
        return {label: [topics[label], count / labelled] for label, count in sorted(uses.items())}

    def topic_names(self) -> list[str | None]:
        names = {topic: label for label, (topic, _) in self.encoding.items()}
        return [names.get(topic) for topic in range(self.topics)]

    def rare_topics(self, crowd: Crowd) -> list[int]:
        pairs = [
            (row, self.encoding[label][0]) for row, label_set in enumerate(self._sets) for label in label_set
        ]
        rows, topics = np.array(pairs, np.int64).reshape(-1, 2).T
        return np.unique(topics[~crowd.backs(rows, topics, self.topics)[topics]]).tolist()

    def weights(self, values: Values) -> Weights:
        if (needed := max(topic for topic, _ in self.encoding.values()) + 1) > self.topics:
            last = max(self.encoding, key=self.encoding.get)
            raise InputError(
                f"There are {len(self.encoding):,} labels, and no topic is left for {last!r:.60}."
                f" topics= must be at least {needed:,}."
            )
        numbers: dict[frozenset[str], int] = {}
        index = np.array([numbers.setdefault(label_set, len(numbers)) for label_set in self._sets], np.int64)
        rows, reserved = np.ones((len(numbers), self.topics)), [topic for topic, _ in self.encoding.values()]
        for row, labels in zip(rows, numbers, strict=True):
            row[reserved] = not labels
            for topic, share in (self.encoding[label] for label in labels):
                # A learnt α is then the mean over all documents, which suits unlabelled and new ones.
                row[topic] = 1 / share if isinstance(self.model.alpha, str) else 1
        return Weights(index, rows)

    @classmethod
    def made_up_columns(cls, model: "Composed", documents: int, rng: np.random.Generator) -> Columns:
        pairs = np.column_stack([np.arange(documents), rng.integers(model.topics, size=documents)])
        return {str(model.labels): [[f"label{label:05}" for label in pair] for pair in pairs % model.topics]}


def _text(cell: object) -> str:
    if ragged.is_missing(cell):
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
