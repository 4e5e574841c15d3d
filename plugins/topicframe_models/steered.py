"""The options of a model whose topics can be asked for."""

import re
from dataclasses import dataclass
from typing import Any

from topicframe import InputError, option
from topicframe_models.composed import Composed
from topicframe_models.keywords.lists import keyword_lists
from topicframe_models.parts.labels import Labels

LABELS_HELP = "Column of labels, with ; between them: each label gets a topic (lda, dmm)."


@dataclass(frozen=True, kw_only=True, eq=False)
class Steered(Composed):
    """A model of parts that takes keywords."""

    keywords: Any = option(None, help="A CSV or JSON file of topics' names and their keywords.")
    confine: bool = option(True, help="Keep a keyword topic to the documents about it (the default).")

    def __post_init__(self) -> None:
        if self.confine not in (True, False):
            raise InputError(f"confine must be True or False, not {self.confine!r:.40}.")
        if not isinstance(labels := getattr(self, "labels", None), str | None):
            raise InputError(f"labels must be the name of a metadata column, not {labels!r:.40}.")
        super().__post_init__()
        if self.keywords is not None:
            object.__setattr__(self, "keywords", lists := keyword_lists(self.keywords))
            if len(lists) > self.topics:
                raise InputError(
                    f"{len(lists):,} lists of keywords need as many topics= (--topics), or more."
                )

    def given_names(self) -> list[str]:
        return list(self.keywords or ())

    def asked_for(self) -> list[int]:
        labels = (self.encodings or {}).get(Labels.key(self), {}) if Labels in self.parts() else {}
        return [*range(len(self.keywords or ())), *(topic for topic, _ in labels.values())]

    def words_to_keep(self) -> list[str]:
        """A phrase that ends in * cannot be joined, so its words are kept one by one."""
        keywords = (keyword for own in (self.keywords or {}).values() for keyword in own)
        return [
            word
            for keyword in keywords
            for word in (re.findall(r"\w+\*?", keyword) if keyword.endswith("*") else [keyword])
        ]
