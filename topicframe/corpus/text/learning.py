"""The rules that the options ask for, with what must first be found out from the texts."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

from topicframe.corpus.patterns import unicode_pattern
from topicframe.corpus.text import boilerplate, stoplists, word_lists
from topicframe.corpus.text.detection import find_language
from topicframe.corpus.text.forms import reducer
from topicframe.corpus.text.languages import NAMES, language_codes
from topicframe.corpus.text.options import TextOptions
from topicframe.corpus.text.rules import TextRules
from topicframe.corpus.text.tokeniser import Tokeniser
from topicframe.errors import InputError

_NEEDS_TOKENISER = {
    "ko": "Korean joins particles to words, so one noun will count as several words. Give tokeniser= "
    "a function that calls a morphological analyser, such as kiwipiepy",
    "vi": "Vietnamese puts spaces between syllables, so topics will show halves of words. Give phrases=True, "
    "or give tokeniser= a function that calls a segmenter, such as pyvi",
}
_SYMBOL = unicode_pattern(r"[\p{S}#*@%]")


def rules_for(options: TextOptions, texts: Sequence[str], notes: list[str]) -> TextRules:
    if options.language is None:
        languages = [find_language(texts, notes, options)]
    else:
        languages = language_codes(options.language)
    stop_words = stoplists.stop_words_for(options, languages)
    rules = TextRules(
        next(iter(languages), None),
        lowercase=options.lowercase,
        numbers=options.numbers,
        min_length=options.min_length,
        stop_words=stop_words,
        stop_source=stoplists.source_of(stop_words, options, languages),
        split_words=options.split_words,
        repair=options.repair,
        forms=options.forms,
        min_documents=options.min_documents,
        max_share=options.max_share,
        max_words=options.max_words,
    ).using("words" if options.tokeniser is None else options.tokeniser)
    cautions = [
        f"There is no stop list for {NAMES[code]}, so its function words will lead the topics. "
        "Give stop_words=, or change language="
        for code in languages
        if options.stop_words is None and options.extra_stop_words is None and not stoplists.stop_list(code)
    ]
    is_cut_badly = rules.tokeniser == "words" and not (rules.language == "vi" and options.phrases)
    if is_cut_badly and rules.language in _NEEDS_TOKENISER:
        cautions.append(_NEEDS_TOKENISER[rules.language])
    for caution in cautions:
        notes.append(caution)
        warnings.warn(caution + ".", stacklevel=2)
    if rules.forms:
        from_user = rules.stop_words.difference(*map(stoplists.stop_list, languages))
        # Of a whole list of the user's, stems would catch other words: "several" shares one with "severe".
        if options.stop_words is not None and rules.forms != "lemma":
            from_user -= stoplists.stop_list("en")
        reduce = reducer(replace(rules, stop_words=rules.stop_words - from_user))
        if rules.lemmas_see_case:  # as German nouns are listed
            from_user |= {word.title() for word in from_user}
        rules = replace(rules, stop_forms=frozenset(map(reduce, from_user)))
    rules = with_users_words(rules, options)
    if not options.boilerplate and rules.tokeniser != "whitespace":
        found = boilerplate.learn(texts, rules.repaired, rules.stop_words, rules.protected, notes)
        rules = replace(rules, boilerplate=found)
    return rules


def with_users_words(rules: TextRules, options: TextOptions) -> TextRules:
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
                "Give tokeniser= whitespace, or your own."
            )
    protected = ["_".join(filter(None, words_of(entry))) for entry in keep] + patterns
    return replace(
        rules,
        replacements=tuple(dict(pairs).items()),
        protected=frozenset(rules.spelt(word) for word in protected if word),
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
