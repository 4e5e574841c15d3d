"""From words as written to the words of a model: lemmas or stems, replacements and the user's phrases."""

from array import array
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from topicframe.corpus.text.rules import TextRules
from topicframe.corpus.text.words import BREAK, Fate, is_plain_word
from topicframe.errors import InputError

if TYPE_CHECKING:
    from topicframe.corpus.text.tokeniser import Tokeniser

_STEM = "\0"  # before a stem, which is no word and must not be taken for one
_LONGEST_ACRONYM = 4  # a longer word in capitals is more often from a headline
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
        reduce = _lemmatiser(rules) if rules.forms == "lemma" else _stemmer(language)
        reduce("a")
    except (KeyError, ValueError):
        raise InputError(
            f"There is no {rules.forms} for language={language!r}. Change forms= or language=."
        ) from None
    return lambda word: reduce(word) if is_plain_word(word) else word


def _lemmatiser(rules: TextRules) -> Callable[[str], str]:
    from simplemma import lemmatize

    language = rules.language or "none"
    dictionary = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs"}.get(language, language)
    built_in = rules.stop_words - rules.stop_forms

    def look_up(word: str) -> str:
        found = rules.spelt(lemmatize(word, dictionary), rules.lowercase)
        if language == "en" and found != word:
            found = word if word.lower() in _ENGLISH_NAMES else _ENGLISH_LEMMAS.get(found, found)
        return found if len(found) > 1 and is_plain_word(found) else word

    def by_case(word: str) -> str:
        found, lower = look_up(word), rules.spelt(word)
        if word[:-1].isupper() and word.endswith("s") and len(word) > 2:  # GANs
            found = word[:-1]
        elif (
            (word.isupper() and len(word) <= _LONGEST_ACRONYM)
            or (not word.isupper() and word[1:] != word[1:].lower())  # iOS
            or _abbreviates(lower, found.lower(), language)
            or rules.spelt(found) in built_in  # "cans" is no form of the verb
        ):
            found = word
        return rules.spelt(found, rules.lowercase)

    return by_case if rules.lemmas_see_case else look_up


def _abbreviates(word: str, lemma: str, language: str) -> bool:
    """Whether the lemma spells out a word that has no vowel, or that only picks out some of its letters."""
    if len(lemma) > len(word) and word.isascii() and set(word).isdisjoint("aeiouy"):
        return True
    if language == "en":  # whose lemmas grow by a letter at most, as from "fed" to "feed"
        return len(lemma) > len(word) + 1
    letters = iter(lemma)
    # An ending adds up to three letters, as from "vis" to "visser".
    return len(lemma) > len(word) + 3 and all(letter in letters for letter in word)


def _stemmer(language: str) -> Callable[[str], str]:
    from Stemmer import Stemmer

    stem = Stemmer(language, 0).stemWord
    return lambda word: _STEM + stem(word)


@lru_cache(8)
def _shown_for_stems(language: str | None, shown: frozenset[str]) -> dict[str, str]:
    """Kept, since stemming a whole vocabulary would be most of the work for one new text."""
    stem = reducer(TextRules(language, forms="stem"))
    return {stem(word): word for word in shown}


class Forms:
    """Renumbers a Tokeniser's words, on a second vocabulary. Word 0 is the gap."""

    def __init__(self, tokeniser: "Tokeniser") -> None:
        self._tokeniser, self._rules, self._reduce = tokeniser, tokeniser.rules, reducer(tokeniser.rules)
        self._keys, self.fates = {BREAK: 0}, bytearray([Fate.GAP])
        # Each written word's number, and its number in lower case, by which the user's entries match it.
        self._of_written, self._of_lower = array("i"), array("i")
        self._ignores_case = self._rules.lemmas_see_case and self._rules.lowercase
        self._users_spellings: dict[int, str] = {}
        # A trie of the runs of words to replace: the node after each node and word, and each node's result.
        # A node and a word make one code, as its upper and lower 32 bits.
        steps: dict[int, int] = {}
        results = {}
        for old, new in self._rules.replacements:
            node = 0
            for word in tokeniser.words_of(old):
                node = steps.setdefault((node << 32) + self._number(word), len(steps) + 1)
            results[node] = self._replacement("_".join(filter(None, tokeniser.words_of(new))))
        self._codes, self._nodes = np.array(sorted(steps.items()), np.int64).reshape(-1, 2).T
        self._results = np.array([results.get(node, -1) for node in range(len(steps) + 1)])

    def apply(self, written: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The words for these written ones, and the places to which the ends of documents have moved."""
        new = self._tokeniser.written[len(self._of_written) :]
        self._of_written.extend(map(self._number, new))
        words = np.asarray(self._of_written).take(written)
        if not len(self._codes):
            return words, ends
        if self._ignores_case:
            self._of_lower.extend(self._number(self._rules.spelt(word)) for word in new)
        matched = np.asarray(self._of_lower).take(written) if self._ignores_case else words.copy()
        matched[ends] = -1
        stays = self._replace(words, matched)
        return words[stays], ends - np.searchsorted(np.flatnonzero(~stays), ends)

    def vocabulary(self, counts: np.ndarray) -> list[str]:
        """A stem is shown as the fit shows it or, if it is new, as its commonest word by these counts."""
        names = list(self._keys)
        if self._rules.forms != "stem":
            return names
        written, shown = self._tokeniser.written, dict(self._users_spellings)
        tallies = counts.tolist()
        for word in sorted(
            range(len(written)), key=lambda word: (-tallies[word], len(written[word]), written[word])
        ):
            shown.setdefault(self._of_written[word], written[word])
        saved = _shown_for_stems(self._rules.language, self._rules.shown)
        return [
            saved.get(key) or shown.get(number, key[1:]) if key.startswith(_STEM) else key
            for number, key in enumerate(names)
        ]

    def _number(self, word: str) -> int:
        rules, fate = self._rules, self._tokeniser.fate(word)
        if fate == Fate.GAP:
            return 0
        key = spelling = rules.spelt(word) if self._ignores_case else word
        if fate == Fate.KEPT and rules.forms:
            key = self._reduce(word)
            key = rules.spelt(key) if self._ignores_case else key
            forms = {key.lower()}
            if rules.stop_forms and spelling != word:
                forms.add(self._reduce(spelling))
            if key.lower() in rules.stop_words or not forms.isdisjoint(rules.stop_forms):
                key, fate = spelling, Fate.KEPT if self._tokeniser.is_protected(word) else Fate.STOP_WORD
        return self._add(key, fate)

    def _replacement(self, word: str) -> int:
        number = self._number(word)
        self._users_spellings[number] = word
        return number

    def _add(self, key: str, fate: int) -> int:
        if key not in self._keys:
            self._keys[key] = len(self._keys)
            self.fates.append(fate)
        return self._keys[key]

    def _replace(self, words: np.ndarray, matched: np.ndarray) -> np.ndarray:
        """Puts each run's replacement in its first word, and returns a mask without its other words.

        Of runs that overlap, the first wins, and of those that start together, the longest.
        """
        opens = np.zeros(len(self._keys) + 1, bool)
        opens[self._codes[self._codes < 1 << 32]] = True
        starts = np.flatnonzero(opens.take(matched))
        nodes, length = np.zeros(len(starts), np.int64), 0
        runs: dict[int, tuple[int, int]] = {}
        while len(starts):
            codes = (nodes << 32) + matched[starts + length]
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
        return stays
