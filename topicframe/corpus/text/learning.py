"""The rules that the options ask for, with what must first be found out from the texts."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import regex

from topicframe.corpus.text import boilerplate, stoplists, word_lists
from topicframe.corpus.text.forms import reducer
from topicframe.corpus.text.languages import find_language, language_codes
from topicframe.corpus.text.options import TextOptions
from topicframe.corpus.text.rules import TextRules
from topicframe.corpus.text.tokeniser import Tokeniser
from topicframe.corpus.text.words import normalise
from topicframe.errors import InputError

_KOREAN = (
    "Korean joins particles to words, so one noun will count as several words. Give tokeniser= (--tokeniser) "
    "a function that calls a morphological analyser, such as kiwipiepy"
)
_SYMBOL = regex.compile(r"[\p{S}#*@%]")


def rules_for(options: TextOptions, texts: Sequence[str], notes: list[str]) -> TextRules:
    if options.language is None:
        languages = [find_language(texts, notes, warn=options.stop_words is None)]
    else:
        languages = language_codes(options.language)
    rules = TextRules(
        next(iter(languages), None),
        lowercase=options.lowercase,
        numbers=options.numbers,
        min_length=options.min_length,
        stop_words=stoplists.stop_words_for(options, languages),
        split_words=options.split_words,
        repair=options.repair,
        forms=options.forms,
        min_documents=options.min_documents,
        max_share=options.max_share,
        max_words=options.max_words,
    ).using("words" if options.tokeniser is None else options.tokeniser)
    if rules.language == "ko" and rules.tokeniser == "words":
        notes.append(_KOREAN)
        warnings.warn(_KOREAN + ".", stacklevel=2)
    if rules.forms:
        own = rules.stop_words.difference(*map(stoplists.stop_list, languages))
        # Of a whole list of the user's, stems would catch other words: "several" shares one with "severe".
        own = own if options.stop_words is None or rules.forms == "lemma" else own - stoplists.stop_list("en")
        rules = replace(rules, stop_forms=frozenset(map(reducer(rules), own)))
    rules = with_own_words(rules, options)
    if not options.boilerplate and rules.tokeniser != "whitespace":
        spared = set(map(boilerplate.digest, rules.protected))
        rules = replace(rules, boilerplate=boilerplate.learn(texts, rules.repaired) - spared)
    return rules


def with_own_words(rules: TextRules, options: TextOptions) -> TextRules:
    """The rules with the user's replacements, phrases and words to keep."""
    words_of = Tokeniser(rules).words_of
    keep = word_lists.entries("keep_words", options.keep_words)
    patterns = [entry for entry in keep if entry.endswith("*")]
    for pattern in patterns:
        if len(words_of(pattern[:-1])) != 1:
            raise InputError(
                f"keep_words has {pattern!r:.60}, but * may only follow the start of a single word."
            )
    keep = [entry for entry in keep if not entry.endswith("*") and not _lost_symbol(rules, entry)]
    phrases = [*word_lists.entries("own_phrases", options.own_phrases), *keep]
    pairs = [(phrase, phrase) for phrase in phrases if len(words_of(phrase)) > 1]
    pairs += word_lists.pairs("replacements", options.replacements)
    for old, _ in pairs:
        if _lost_symbol(rules, old) or not words_of(old):
            raise InputError(
                f"{old!r:.60} cannot be found, because the tokeniser drops symbols and addresses. "
                "Give tokeniser= (--tokeniser) whitespace, or your own."
            )
    protected = ["_".join(filter(None, words_of(entry))) for entry in keep] + patterns
    return replace(
        rules,
        replacements=tuple(dict(pairs).items()),
        protected=frozenset(normalise(word, True, rules.language) for word in protected if word),
    )


def _lost_symbol(rules: TextRules, entry: str) -> bool:
    """Looking for "c++" would find every "c"."""
    return rules.tokeniser == "words" and bool(_SYMBOL.search(entry))


def without_idle_words(rules: TextRules, known: set[str]) -> TextRules:
    """The rules without those of the user's words that cannot change which known words a text has."""
    if not (rules.replacements or rules.protected or rules.stop_forms):
        return rules
    single = replace(rules, tokeniser="words", function=None, replacements=(), phrases=frozenset())

    def counts(*entries: str) -> bool:
        return not known.isdisjoint(
            single.tokenise([*entries, *("_".join(e.split()) for e in entries)]).vocabulary
        )

    replacements = tuple(pair for pair in rules.replacements if counts(*pair))
    if changed := [old for old, new in replacements if old != new]:
        warnings.warn(
            f"The copy holds {len(changed):,} of your replacements, such as {changed[0]!r:.40}.",
            stacklevel=2,
        )
    protected = (
        p for p in rules.protected if any(word.startswith(p.rstrip("*")) for word in known) or counts(p)
    )
    return replace(rules, replacements=replacements, protected=frozenset(protected), stop_forms=frozenset())
