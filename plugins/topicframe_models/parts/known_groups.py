"""Known groups: from the user's labels to topic numbers."""

from collections.abc import Iterable, Mapping

import numpy as np

from topicframe import Corpus, InputError
from topicframe.errors import unknown
from topicframe.plugin import ragged

Label = str | int | float | None


def clean(column: object) -> list[Label]:
    """Plain labels, with None for a missing or blank one."""
    if isinstance(column, bytes | Mapping | set) or not isinstance(column, Iterable):
        raise InputError(f"groups must be a column's name, or one label per document, not {column!r:.40}.")
    return [_label(value) for value in column]


def _label(value: object) -> Label:
    value = value.item() if isinstance(value, np.generic) else value
    if ragged.is_missing(value):
        return None
    if isinstance(value, str):
        return value.strip() or None
    if isinstance(value, int | float):
        # A column of whole numbers with gaps arrives as floats.
        return int(value) if isinstance(value, float) and value.is_integer() else value
    raise InputError(f"A document's group must be one name or number, or None, not {value!r:.40}.")


def labels_of(groups: str | list[Label] | None, corpus: Corpus) -> list[Label]:
    """Each document's label, from the `groups` option."""
    if groups is None:
        return [None] * len(corpus)
    if isinstance(groups, str):
        if groups not in corpus.metadata:
            raise InputError(f"groups=: {unknown('column', groups, corpus.metadata)}")
        return clean(corpus.metadata[groups])
    if len(groups) != len(corpus):
        raise InputError(
            f"There are {len(corpus):,} documents, but groups has {len(groups):,} labels. For labels that"
            " follow their documents into a split, put them in the metadata and give that column's name."
        )
    return list(groups)


def topic_numbers(labels: list[Label], topics: int) -> dict[Label, int]:
    """Labels that are all topic numbers stand for themselves. Others are numbered in sorted order."""
    distinct = {label for label in labels if label is not None}
    if all(type(label) is int and 0 <= label < topics for label in distinct):
        return {label: int(label) for label in distinct}
    if len(distinct) > topics:
        raise InputError(f"groups has {len(distinct):,} different labels, so topics= must be at least that.")
    ordered = sorted(distinct, key=lambda label: (isinstance(label, str), label))
    return {label: number for number, label in enumerate(ordered)}
