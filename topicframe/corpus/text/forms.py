"""From words as written to the words of a model: lemmas or stems, replacements and the user's phrases."""

from array import array
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from topicframe.corpus.text.rules import TextRules
from topicframe.corpus.text.words import BREAK, GAP, KEPT, STOP_WORD, is_plain_word, normalise
from topicframe.errors import InputError

if TYPE_CHECKING:
    from topicframe.corpus.text.tokeniser import Tokeniser

_STEM = "\0"  # before a stem, which is no word and must not be taken for one
# simplemma's English dictionary holds old spellings, and so takes "growing" to "growe".
_OLD_LEMMAS = """annexe attache buss cancell crafte crosse deposite develope dispell drenche fixe gaine growe
guarde interne labell lense longe mixe modell playe preferr proclaime signall singe smoothe springe
sweare swinge thanke thinke travell unfolde winge"""
_ENGLISH_LEMMAS = {old: old[:-1] for old in _OLD_LEMMAS.split()} | {"determin": "determine", "gan": "go"}
_ENGLISH_NAMES = {"aids", "media", "united", "wales"}  # seldom forms of "aid", "medium", "unite" and "wale"


def reducer(rules: TextRules) -> Callable[[str], str]:
    """A function from a word to what all its forms share."""
    if rules.forms is None:
        return str
    language = rules.language or "none"
    try:
        reduce = _lemmatiser(language, rules.lowercase) if rules.forms == "lemma" else _stemmer(language)
        reduce("a")
    except (KeyError, ValueError):
        raise InputError(
            f"There is no {rules.forms} for language={language!r}. Change forms= (--forms) or language=."
        ) from None
    return lambda word: reduce(word) if is_plain_word(word) else word


def _lemmatiser(language: str, lowercase: bool) -> Callable[[str], str]:
    from simplemma import lemmatize

    codes = {"no": "nb", "hr": "hbs"}

    def lemma(word: str) -> str:
        found = normalise(lemmatize(word, codes.get(language, language)), lowercase, language)
        if language == "en" and found != word:
            found = word if word.lower() in _ENGLISH_NAMES else _ENGLISH_LEMMAS.get(found, found)
        return found if len(found) > 1 and is_plain_word(found) else word

    return lemma


def _stemmer(language: str) -> Callable[[str], str]:
    from Stemmer import Stemmer

    stem = Stemmer(language, 0).stemWord
    return lambda word: _STEM + stem(word)


class Forms:
    """Renumbers a Tokeniser's words, on a vocabulary of its own. Word 0 is the gap and -1 ends a document."""

    def __init__(self, tokeniser: "Tokeniser") -> None:
        self._tokeniser, self._rules, self._reduce = tokeniser, tokeniser.rules, reducer(tokeniser.rules)
        self._keys, self.fates = {BREAK: 0}, bytearray([GAP])
        self._of_written = array("i", [0])
        self._own_spellings: dict[int, str] = {}
        # A trie of the runs of words to replace: the node after each node and word, and each node's result.
        steps: dict[int, int] = {}
        results = {}
        for old, new in self._rules.replacements:
            node = 0
            for word in tokeniser.words_of(old):
                node = steps.setdefault((node << 32) + self._number(word), len(steps) + 1)
            results[node] = self._replacement("_".join(filter(None, tokeniser.words_of(new))))
        self._codes, self._nodes = np.array(sorted(steps.items()), np.int64).reshape(-1, 2).T
        self._results = np.array([results.get(node, -1) for node in range(len(steps) + 1)])

    def apply(self, words: np.ndarray) -> np.ndarray:
        self._of_written.extend(map(self._number, self._tokeniser.written[len(self._of_written) :]))
        numbers = np.append(np.asarray(self._of_written), np.int32(-1))
        return self._replaced(numbers.take(words)) if len(self._codes) else numbers.take(words)

    def vocabulary(self, counts: np.ndarray) -> list[str]:
        """A stem is shown as the fit shows it or, if it is new, as its commonest word by these counts."""
        names = list(self._keys)
        if self._rules.forms != "stem":
            return names
        written, shown = self._tokeniser.written, dict(self._own_spellings)
        tallies = counts.tolist()
        for word in sorted(
            range(len(written)), key=lambda word: (-tallies[word], len(written[word]), written[word])
        ):
            shown.setdefault(self._of_written[word], written[word])
        saved = {self._reduce(word): word for word in self._rules.shown}
        return [
            saved.get(key) or shown.get(number, key[1:]) if key.startswith(_STEM) else key
            for number, key in enumerate(names)
        ]

    def _number(self, word: str) -> int:
        key, fate = word, self._tokeniser.fate(word) if word else GAP
        if fate == KEPT and self._rules.forms:
            key = self._reduce(word)
            lower = key.lower()
            if lower in self._rules.stop_forms or lower in self._rules.stop_words:
                key, fate = word, KEPT if self._tokeniser.is_protected(word) else STOP_WORD
        return self._add(key, fate)

    def _replacement(self, word: str) -> int:
        number = self._number(word)
        self._own_spellings[number] = word
        return number

    def _add(self, key: str, fate: int) -> int:
        if key not in self._keys:
            self._keys[key] = len(self._keys)
            self.fates.append(fate)
        return self._keys[key]

    def _replaced(self, words: np.ndarray) -> np.ndarray:
        """Of runs that overlap, the first wins, and of those that start together, the longest."""
        opens = np.zeros(len(self._keys) + 1, bool)
        opens[self._codes[self._codes < 1 << 32]] = True
        starts = np.flatnonzero(opens.take(words))
        nodes, length = np.zeros(len(starts), np.int64), 0
        runs: dict[int, tuple[int, int]] = {}
        while len(starts):
            codes = (nodes << 32) + words[starts + length]
            at = np.minimum(np.searchsorted(self._codes, codes), len(self._codes) - 1)
            found = self._codes[at] == codes
            starts, nodes, length = starts[found], self._nodes[at[found]], length + 1
            ends = self._results[nodes] >= 0
            results = self._results[nodes[ends]].tolist()
            runs |= {start: (length, new) for start, new in zip(starts[ends].tolist(), results, strict=True)}
        stays, free = np.ones(len(words), bool), 0
        for start, (length, new) in sorted(runs.items()):
            if start >= free:
                words[start], free = new, start + length
                stays[start + 1 : free] = False
        return words[stays]
