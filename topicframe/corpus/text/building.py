"""From texts to a Corpus: tokenise, join phrases, filter, and say what happened."""

import warnings
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from topicframe.base.limits import MAX_TOKENS
from topicframe.compute import disk, ragged
from topicframe.corpus.corpus import SOURCE, Corpus
from topicframe.corpus.stored import StoredTexts, bundles
from topicframe.corpus.text import filters, phrases, stoplists
from topicframe.corpus.text.batch import Batch, batches
from topicframe.corpus.text.boilerplate import NOTABLE_SHARE
from topicframe.corpus.text.languages import language_codes
from topicframe.corpus.text.learning import rules_for, with_users_words
from topicframe.corpus.text.options import DEFAULT_MAX_WORDS, TextOptions
from topicframe.corpus.text.rules import TextRules
from topicframe.corpus.text.tokeniser import Tokeniser
from topicframe.corpus.text.words import MAX_WORD_LENGTH, Fate, normalise, split_text
from topicframe.errors import InputError, printable, whole_number


def checked_texts(texts: object, folder: Path | None = None) -> Sequence[str]:
    """The texts as a sequence of strings, in which a missing one is empty. With a folder, on disk."""
    if isinstance(texts, StoredTexts) and (texts.folder or not folder):
        return texts
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise InputError(f"Give a list of texts, not {texts!r:.40}. For a file use topicframe.read.")
    if len(getattr(texts, "shape", ())) > 1:
        raise InputError("Give one column of texts, or read the table with topicframe.read.")
    if folder is None:
        listed = texts.tolist() if hasattr(texts, "tolist") else list(texts)
        return listed if set(map(type, listed)) == {str} else list(_strings(listed))
    stored = StoredTexts(folder)
    for bundle in bundles(_strings(texts), len):
        stored.extend(bundle)
    return stored


def _strings(texts: Iterable[object]) -> Iterator[str]:
    for position, text in enumerate(texts):
        if not isinstance(text, str) and not ragged.is_missing(text):
            raise InputError(
                f"Document {position} must be a string, not {text!r:.40}. For tokens use Corpus.from_tokens."
            )
        yield text if isinstance(text, str) else ""


def blank(texts: Sequence[str]) -> Corpus:
    """Documents that have no tokens yet. Their labels can be checked before the slow work."""
    return Corpus(np.zeros(0, np.int32), np.zeros(len(texts) + 1, np.int64), [], texts=texts)


def tokenise(rules: TextRules, texts: Sequence[str]) -> Corpus:
    """The texts' tokens by rules that are already settled."""
    words, offsets, tokeniser = _encode(rules, texts, gaps=bool(rules.phrases))
    words, vocabulary = phrases.join(words, offsets, tokeniser.vocabulary, rules.phrases)
    kept = _in_use(words, vocabulary) & np.array([word not in rules.widespread for word in vocabulary], bool)
    return Corpus(*_compact(words, offsets, vocabulary, kept), rules=rules)


def retokenised(documents: Corpus, rules: TextRules) -> Corpus:
    """The documents with their labels, and with the tokens that these rules find in their texts."""
    tokens = tokenise(rules, documents.texts or ())
    return replace(
        documents, words=tokens.words, offsets=tokens.offsets, vocabulary=tokens.vocabulary, rules=rules
    )


def prepare(documents: Corpus, options: TextOptions) -> Corpus:
    """Learn the rules and the vocabulary from the documents' texts."""
    if not len(documents):
        raise InputError("There are no documents. Give at least one text.")
    notes, hashes = list(documents.notes), array("q")
    rules = rules_for(options, documents.texts or (), notes)
    if options.split_words:
        for batch in batches(documents.texts or ()):
            hashes.fromlist(_hashes(batch))
        count_before, documents = len(documents), split_documents(documents, rules)
        notes.append(
            f"Cut {count_before:,} documents into {len(documents):,} (split_words={options.split_words})"
        )
    texts = documents.texts or ()
    words, offsets, tokeniser = _encode(rules, texts, options.phrases, None if hashes else hashes)
    notes[len(documents.notes) : len(documents.notes)] = _duplicates_note(hashes)
    notes += _dropped_notes(tokeniser, any_left=bool(words.any()))
    vocabulary = tokeniser.vocabulary
    if options.phrases:
        rules = replace(rules, phrases=_learn_phrases(words, offsets, tokeniser, options))
        words, vocabulary = phrases.join(words, offsets, vocabulary, rules.phrases)
        notes.append(f"Joined {len(rules.phrases):,} phrases")
    options = replace(options, max_words=options.max_words or DEFAULT_MAX_WORDS)
    kept = _in_use(words, vocabulary)
    protected = protected_words(rules.showing(vocabulary[word] for word in np.flatnonzero(kept)), vocabulary)
    filtered = filters.frequent_words(words, offsets, vocabulary, kept, protected, options)
    words, offsets, vocabulary = _compact(words, offsets, vocabulary, filtered.kept)
    paired = (word for pair in rules.phrases for word in pair)
    rules = replace(
        rules,
        widespread=filtered.widespread,
        applied_min_documents=filtered.min_documents,
        max_words=options.max_words if filtered.was_capped else rules.max_words,
    ).showing([*vocabulary, *filtered.widespread, *paired])
    corpus = replace(documents, words=words, offsets=offsets, vocabulary=vocabulary, rules=rules)
    return summarised(corpus, notes + filtered.notes)


def filter_tokens(corpus: Corpus, options: TextOptions) -> Corpus:
    """Apply to ready-made tokens only the stop lists and frequency filters that were asked for."""
    stop_words = stoplists.stop_words_for(options, language_codes(options.language or "none"))
    protected = protected_words(
        with_users_words(TextRules(tokeniser="whitespace"), options), corpus.vocabulary
    )
    stopped = np.array([normalise(word) in stop_words for word in corpus.vocabulary], bool) & ~protected
    if not corpus.word_counts[~stopped].any():
        raise InputError("No word is left: the counts are all 0, or all of stop words (stop_words).")
    notes = filters.dropped_note("as stop words", stopped, corpus.vocabulary, corpus.word_counts)
    kept = ~stopped
    if options.min_documents or options.max_words or options.max_share < 1:
        options = replace(options, min_documents=options.min_documents or 1)
        filtered = filters.frequent_words(
            corpus.words, corpus.offsets, corpus.vocabulary, kept, protected, options
        )
        kept, notes = filtered.kept, notes + filtered.notes
    vocabulary = [corpus.vocabulary[word] for word in np.flatnonzero(kept)]
    return summarised(corpus.reindex(vocabulary), [*corpus.notes, *notes])


def summarised(corpus: Corpus, notes: Sequence[str]) -> Corpus:
    return replace(corpus, notes=(*map(printable, notes), f"Kept {corpus.summary()}"))


def protected_words(rules: TextRules, vocabulary: list[str]) -> np.ndarray:
    """Which words `keep_words` asks for, whatever form they have been given."""
    if not rules.protected:
        return np.zeros(len(vocabulary), bool)
    words = [word for word in rules.protected if not word.endswith("*")]
    words += [word.title() for word in words] * rules.lemmas_see_case
    formed = set(tokenise(replace(rules, phrases=frozenset()), words).vocabulary)
    listed = Tokeniser(rules).is_protected
    return np.array([word in formed or listed(word) for word in vocabulary], bool)


def _hashes(batch: Batch) -> list[int]:
    return list(map(hash, filter(bytes.strip, batch.texts)))


def _duplicates_note(hashes: "array[int]") -> list[str]:
    copies = np.count_nonzero(np.diff(np.sort(hashes)) == 0)
    return [f"Exact duplicates of an earlier text, all kept: {copies:,} documents"] if copies else []


def _encode(
    rules: TextRules, texts: Sequence[str], gaps: bool, hashes: "array[int] | None" = None
) -> tuple[np.ndarray, np.ndarray, Tokeniser]:
    """The texts' hashes are added to `hashes`, which saves reading stored texts a second time."""
    tokeniser = Tokeniser(rules, gaps)
    words, offsets = disk.GrowingArray(getattr(texts, "folder", None), np.int32), [np.zeros(1, np.int64)]
    for batch in batches(texts):
        if hashes is not None:
            hashes.fromlist(_hashes(batch))
        found, ends = tokeniser.encode(batch)
        whole_number("The number of tokens", words.length + len(found), 0, MAX_TOKENS)
        offsets.append(ends[1:] + words.length)
        words.extend(found)
    tokeniser.close()
    return words.finish(), np.concatenate(offsets), tokeniser


def _in_use(words: np.ndarray, vocabulary: list[str]) -> np.ndarray:
    used = ragged.tally(words, len(vocabulary)) > 0
    used[0] = False
    return used


def _compact(
    words: np.ndarray, offsets: np.ndarray, vocabulary: list[str], kept: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Only the kept words, numbered in sorted order."""
    chosen = np.flatnonzero(kept)
    spellings = [vocabulary[word] for word in chosen.tolist()]
    names, numbers = sorted(set(spellings)), np.full(len(vocabulary), -1, np.int32)
    numbers[chosen] = ragged.positions(spellings, names)
    return *ragged.renumber(words, offsets, numbers), names


def _dropped_notes(tokeniser: Tokeniser, any_left: bool) -> list[str]:
    reasons = {
        Fate.STOP_WORD: "as stop words (stop_words)",
        Fate.NUMBER: "as numbers (numbers=False)",
        Fate.SHORT: f"as short (min_length={tokeniser.rules.min_length})",
        Fate.LONG: f"as longer than {MAX_WORD_LENGTH} letters (tokeniser)",
    }
    notes = _boilerplate_note(tokeniser)
    if tokeniser.addresses:
        notes.append(f"Dropped as web or e-mail addresses (tokeniser): {tokeniser.addresses:,}")
    for fate, reason in reasons.items():
        dropped = np.frombuffer(tokeniser.fates, np.uint8) == fate
        notes += filters.dropped_note(reason, dropped, tokeniser.vocabulary, tokeniser.counts)
    if not any_left:
        if notes:
            raise InputError(f"No word is left. {'. '.join(notes)}. Change the option in brackets.")
        raise InputError("The texts hold no words. Check the text column (text=) and the tokeniser.")
    return notes


def _boilerplate_note(tokeniser: Tokeniser) -> list[str]:
    remover = tokeniser.remover
    if not remover.tokens:
        return []
    share = remover.tokens / (remover.tokens + tokeniser.counts[1:].sum())
    note = f"Dropped as boilerplate (boilerplate=False): {remover.summary()}"
    if share >= NOTABLE_SHARE:
        warnings.warn(
            f"{printable(note)}. That is {share:.0%} of the tokens. Give boilerplate=True to keep them.",
            stacklevel=2,
        )
    return [note]


def _learn_phrases(
    words: np.ndarray, offsets: np.ndarray, tokeniser: Tokeniser, options: TextOptions
) -> frozenset[phrases.Pair]:
    """Only phrases that min_documents will keep: a rarer one would take both its words with it."""
    found = phrases.learn(words, offsets, tokeniser.vocabulary, tokeniser.counts)
    joined, vocabulary = phrases.join(words, offsets, tokeniser.vocabulary, found)
    spread = dict(
        zip(vocabulary, ragged.rows_holding(joined, offsets, len(vocabulary)).tolist(), strict=True)
    )
    least = options.min_documents or filters.most_min_documents(len(offsets) - 1)
    return frozenset(pair for pair in found if spread["_".join(pair)] >= least)


def split_documents(documents: Corpus, rules: TextRules) -> Corpus:
    """Every part has its document's authors and metadata, and its id followed by # and a number."""
    texts, sources, ids = StoredTexts(getattr(documents.texts, "folder", None)), [], []
    for position, (name, text) in enumerate(zip(documents.ids, documents.texts or (), strict=True)):
        # Repaired first, or a cut could fall inside a tag or a broken word.
        cut = split_text(rules.repaired(text), rules.split_words or len(text) + 1)
        texts.extend(cut)
        sources += [position] * len(cut)
        ids += [f"{name}#{number}" for number in range(1, len(cut) + 1)]
    parts = replace(documents, texts=None).take(sources)
    metadata = {SOURCE: parts.ids, **parts.metadata}
    return replace(
        parts,
        texts=texts,
        given_ids=ids,
        metadata=metadata,
        saved_excerpts=None,
        whole_numbers=documents.wholes[sources],
    )
