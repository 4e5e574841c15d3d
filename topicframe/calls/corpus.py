"""Methods of Corpus.

Written by `make interface` from the options' declarations. Change those, not this file.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from topicframe.calls import passes_on

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Literal

    from topicframe.base.types import Authors, Metadata, Words
    from topicframe.corpus import Corpus


class CorpusCalls:
    @staticmethod
    @passes_on("topicframe.corpus.text:corpus_from_texts")
    def from_texts(
        texts: Iterable[str | None],
        authors: Authors = None,
        ids: Iterable[object] | None = None,
        metadata: Metadata = None,
        *,
        language: str | Sequence[str] | None = None,
        stop_words: Words | bool = None,
        extra_stop_words: Words = None,
        keep_words: Words = None,
        forms: Literal["lemma", "stem"] | None = None,
        replacements: Words | Mapping[str, str] = None,
        own_phrases: Words = None,
        boilerplate: bool = False,
        repair: bool = True,
        tokeniser: str | Callable[[str], Iterable[str]] = "words",
        lowercase: bool = True,
        numbers: bool = False,
        min_length: int = 2,
        min_documents: int | None = None,
        max_share: float = 1.0,
        max_words: int | None = None,
        phrases: bool = False,
        split_words: int | None = None,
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
        language
            Language of the stop list, such as de, or several as en,fr; found if left out.
        stop_words
            Stop words instead of the language's: a file, words joined by commas, or none.
        extra_stop_words
            More stop words: a file, or words joined by commas.
        keep_words
            Words, phrases and patterns such as tax* that no stop list or filter drops.
        forms
            Count the forms of a word as one, by their lemma or stem.
        replacements
            Spellings to change: a file of two columns, or old=new joined by commas.
        own_phrases
            Phrases to make one word of: a file, or phrases joined by commas.
        boilerplate
            Keep passages and placeholders that repeat across documents.
        repair
            Parse HTML, drop bare addresses and join broken words (the default).
        tokeniser
            words, whitespace, or your own as module:function.
        lowercase
            Put words in lower case (the default).
        numbers
            Keep words that have no letter.
        min_length
            Fewest letters in a word of an alphabet that has capitals.
        min_documents
            Drop words in fewer documents than this; 1 to 5 by the size of the corpus.
        max_share
            Drop words in more than this share of the documents.
        max_words
            Keep this many of the commonest words; 100,000 for raw text.
        phrases
            Join common pairs of words, as in human_rights.
        split_words
            Cut long documents into parts of about this many words.
        """
