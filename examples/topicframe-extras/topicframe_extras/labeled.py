"""Labeled LDA (Ramage, Hall, Nallapati and Manning 2009)."""

from dataclasses import dataclass

import numpy as np

from topicframe import InputError, Part, option
from topicframe_models import LDA


class OwnTopics(Part):
    """The labels take the first topics. A document may use its own labels' topics, and any beyond those."""

    option = "tags"
    reads_new_documents = False  # their labels are what `transform` is asked for

    def labels(self):
        if self.given not in self.corpus.metadata:
            raise InputError(f"The corpus has no column {self.given!r}. Name one with tags= (--tags).")
        cells = self.corpus.metadata[self.given]
        lists = (cell if isinstance(cell, list) else str(cell or "").split(";") for cell in cells)
        return [{str(label).strip() for label in labels} - {""} for labels in lists]

    def encode(self):
        names = sorted(set().union(*self.labels()))
        if len(names) > self.topics:
            raise InputError(f"There are {len(names):,} labels, so topics= (--topics) must be at least that.")
        return names

    def topic_names(self):
        return self.encoding

    def weights(self, values):
        allowed = np.ones((len(self.corpus), self.topics))
        for row, labels in zip(allowed, self.labels(), strict=True):
            if labels:
                row[: len(self.encoding)] = [name in labels for name in self.encoding]
        return allowed

    @classmethod
    def made_up_columns(cls, model, documents, rng):
        pairs = np.column_stack([np.arange(documents), rng.integers(model.topics, size=documents)])
        return {model.tags: [[f"label{label:05}" for label in pair] for pair in pairs % model.topics]}


@dataclass(frozen=True, kw_only=True, eq=False)
class LabeledLDA(LDA):
    """Labeled LDA: each label has a topic, which only documents with that label may use."""

    name = "labeled-lda"
    tags: str = option("labels", help="Column of labels, with ; between them (labeled-lda).")

    def parts(self):
        return [*super().parts(), OwnTopics]
