"""Raw text to tokens: words, stop lists, phrases and frequency filters."""

from collections.abc import Iterable
from typing import Any

from topicframe.base.options import build
from topicframe.base.types import Authors, Ids, Metadata
from topicframe.corpus import Corpus
from topicframe.corpus.text.options import TextOptions
from topicframe.corpus.text.rules import TextRules

__all__ = ["TextOptions", "TextRules", "corpus_from_texts"]


def corpus_from_texts(
    texts: Iterable[str | None],
    authors: Authors = None,
    ids: Ids = None,
    metadata: Metadata = None,
    **options: Any,
) -> Corpus:
    """Tokenise and filter raw text.

    Parameters
    ----------
    texts
        The text of each document. A missing one counts as empty.
    authors
        A list of names for each document.
    ids
        An id for each document.
    metadata
        A frame or a dictionary of columns, with a value for each document.
    """
    from topicframe.corpus.text.building import blank, checked_texts, prepare

    (chosen,) = build(options, TextOptions)
    listed = checked_texts(texts)
    return prepare(blank(listed).labelled(authors, ids, metadata), chosen)
