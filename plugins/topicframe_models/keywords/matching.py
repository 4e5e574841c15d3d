"""Where keywords occur. Each has a few spellings, and a spelling is one word or several in a row."""

import unicodedata
from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from topicframe import Corpus, InputError
from topicframe.plugin import ragged

if TYPE_CHECKING:
    from topicframe.corpus.text.rules import TextRules

Spelling = list[str]  # the last word may end in *
MOST_PIECES = 8  # of a joined phrase that are searched, since every run of them is an entry


def spellings(keywords: list[str], rules: "TextRules | None") -> list[list[Spelling]]:
    """Each keyword as it was typed, and as the corpus's text rules would leave it."""
    texts = [unicodedata.normalize("NFC", keyword.removesuffix("*")) for keyword in keywords]
    unfiltered, kept = ([text.split() for text in texts],) * 2
    with suppress(InputError):  # a prepared corpus has only the name of the user's tokeniser
        if rules is not None:
            nothing: frozenset[Any] = frozenset()
            dropping: dict[str, Any] = dict.fromkeys(
                ["stop_words", "stop_forms", "widespread", "boilerplate"], nothing
            )
            apart = replace(rules, phrases=nothing)
            unfiltered = replace(apart, min_length=1, numbers=True, **dropping).tokenise(texts).tokens()
            kept = apart.tokenise(texts).tokens()
    found = []
    for keyword, text, every, left in zip(keywords, texts, unfiltered, kept, strict=True):
        typed = [text.split(), *[text.lower().split()] * (rules is None or rules.lowercase)]
        # Without its stop words "right to life" would be any "life", and without its symbols "c++" any "c".
        lost = any(unicodedata.category(letter)[0] == "S" or letter in "#@%" for letter in text)
        forms = typed if lost else [*typed, every, *[left] * (len(left) > 1)]
        if keyword.endswith("*"):
            # A stem or lemma is no start of a word: "us*" must not become "we*".
            starts = (s for s in forms if s and len(s[-1]) >= len(typed[0][-1]))
            forms = [*forms, *([*s[:-1], s[-1] + "*"] for s in starts)]
        found.append([list(spelling) for spelling in dict.fromkeys(map(tuple, forms)) if spelling])
    return found


class Matcher:
    """Keywords' spellings in a corpus's vocabulary. A joined phrase holds each of its words."""

    def __init__(self, keywords: list[list[Spelling]], corpus: Corpus) -> None:
        self.keywords, self.corpus = keywords, corpus
        entries = list(zip(corpus.vocabulary, range(len(corpus.vocabulary)), strict=True))
        for word, number in [entry for entry in entries if "_" in entry[0]]:
            pieces = word.split("_")[:MOST_PIECES]
            ends = ((a, b) for b in range(1, len(pieces) + 1) for a in range(b))
            entries += [("_".join(pieces[a:b]), number) for a, b in ends]
        self._entries = sorted(entries)

    def _numbers(self, word: str) -> list[int]:
        end = word[:-1] + "\U0010ffff" if word.endswith("*") else word + "\0"
        first, last = (bisect_left(self._entries, (bound,)) for bound in (word.removesuffix("*"), end))
        return [number for _, number in self._entries[first:last]]

    @cached_property
    def words(self) -> sparse.csr_array:
        """Keywords x words, with a 1 where the word alone is the keyword."""
        return self._table([[self._numbers("_".join(s)) for s in spellings] for spellings in self.keywords])

    @cached_property
    def _phrases(self) -> list[tuple[int, list[list[int]]]]:
        """Each spelling of several words that can occur: its keyword, and the choices for each word."""
        several = ((at, s) for at, spellings in enumerate(self.keywords) for s in spellings if len(s) > 1)
        numbered = ((at, [self._numbers(word) for word in spelling]) for at, spelling in several)
        return [(at, choices) for at, choices in numbered if all(choices)]

    @cached_property
    def all_words(self) -> sparse.csr_array:
        """Likewise, with the words of the phrases that the corpus has not joined."""
        lists: list[list[list[int]]] = [[] for _ in self.keywords]
        for at, choices in self._phrases:
            lists[at] += choices if self.words.indptr[at] == self.words.indptr[at + 1] else []
        return self.words + self._table(lists)

    def _table(self, lists: list[list[list[int]]]) -> sparse.csr_array:
        rows = [sorted(set().union(*word_sets)) for word_sets in lists]
        columns = np.array([number for row in rows for number in row], np.int64)
        cells = np.ones(len(columns)), columns, ragged.offsets_of(list(map(len, rows)))
        return sparse.csr_array(cells, shape=(len(rows), len(self.corpus.vocabulary)))

    def counts(self, part: Corpus) -> sparse.csr_array:
        """Documents x keywords, for some of the corpus's documents."""
        size = len(part.vocabulary)
        wanted = np.zeros(size, bool)
        wanted[self.words.indices] = True
        for _, choices in self._phrases:
            wanted[choices[0]] = True
        places = np.flatnonzero(wanted[part.words])
        documents, words = np.searchsorted(part.offsets, places, "right") - 1, part.words[places]
        tokens = sparse.csr_array(
            (np.ones(len(places)), (np.arange(len(places)), words)), (len(places), size)
        )
        found = tokens @ self.words.T
        starts, keywords = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for at, choices in self._phrases:
            matched = np.flatnonzero(np.isin(words, choices[0]))
            matched = matched[places[matched] + len(choices) <= part.offsets[documents[matched] + 1]]
            for step, allowed in enumerate(choices[1:], 1):
                matched = matched[np.isin(part.words[places[matched] + step], allowed)]
            starts.append(matched)
            keywords.append(np.full(len(matched), at))
        cells = np.concatenate(starts), np.concatenate(keywords)
        # Several spellings of a keyword may start at one token.
        once = (found + sparse.csr_array((np.ones(len(cells[0])), cells), found.shape)).sign().tocoo()
        return sparse.csr_array((once.data, (documents[once.row], once.col)), (len(part), len(self.keywords)))
