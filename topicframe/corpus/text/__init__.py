"""Raw text to tokens: words, stop lists, phrases and frequency filters."""

from collections.abc import Iterable
from typing import Any

from topicframe.base.options import build
from topicframe.corpus import Authors, Corpus
from topicframe.corpus.text.options import TextOptions
from topicframe.corpus.text.rules import TextRules

__all__ = ["TextOptions", "TextRules", "corpus_from_texts"]


def corpus_from_texts(
    texts: Iterable[str | None],
    authors: Authors = None,
    ids: Any = None,
    metadata: Any = None,
    **options: Any,
) -> Corpus:
    """Tokenise and filter raw text. The options are those of `TextOptions`."""
    from topicframe.corpus.text.building import blank, checked_texts, prepare

    (chosen,) = build(options, TextOptions)
    listed = checked_texts(texts)
    return prepare(blank(listed).labelled(authors, ids, metadata), chosen)
