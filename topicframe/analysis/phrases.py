"""Automatic names: for each topic, a phrase that its texts really contain and that holds its main words.

`python -m tests.benchmarks.analysis_constants names` varies the constants of the score.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import regex
from scipy import sparse

from topicframe.analysis.documents import content, typical_documents
from topicframe.analysis.naming import by_size
from topicframe.analysis.sample import distinct_rows
from topicframe.analysis.words import TINY, overall
from topicframe.compute import ragged
from topicframe.compute.ragged import largest
from topicframe.corpus.corpus import EXCERPT_LENGTH
from topicframe.corpus.text.rules import BUILT_IN, TextRules
from topicframe.errors import InputError
from topicframe.privacy import FEWEST
from topicframe.results.merging import AnyRecord
from topicframe.results.names import LONGEST_NAME, clean_name
from topicframe.results.neighbours import sampled
from topicframe.results.record import Record, listed_words, once_per_fit, setup_of
from topicframe.results.withheld import crowd_of

SAMPLE = 20_000  # texts that are searched for phrases
LONGEST_PHRASE = 4  # words
CANDIDATES = 30  # phrases kept for each topic
SHOWN_WORDS, SHOWN_PHRASES, SHOWN_TEXTS = 10, 5, 5  # to a namer
ENOUGH_ALONE = 0.5  # a single word names a topic alone if it is in this share of its texts
ROOT = 3  # a phrase's score grows as this root of its use; a higher one favours long, rare phrases
# A single word says little, and so does a phrase that is less than NARROW as common as the topic's best word.
DISCOUNT, NARROW = 0.65, 0.2
SPECIFICITY = 0.75  # and as this power of the part of its uses that are the topic's
CUT_SHORT = 0.6  # the part of its score that a phrase loses if another word always follows it
STEM = 4  # letters in common that make two words one, as "card" and "cards"
# Words with only spaces between them. A number or a mark of punctuation ends a phrase.
_WORD = r"(?<![\w@/])\p{L}[\p{L}\p{M}]*(?:['’-][\p{L}\p{M}]+)*(?![\w@]|://)"
_RUN = regex.compile(f"{_WORD}(?:[ \\n]{_WORD})*")


@dataclass(frozen=True)
class TopicSketch:
    """What a namer is told of one topic. As text, it is a request that a language model can answer."""

    topic: int
    words: list[str]  # its likeliest
    phrases: list[str]  # from its texts, the best name first
    texts: list[str]  # the starts of its most typical documents

    def __str__(self) -> str:
        examples = "".join(f"- {' '.join(text.split())}\n" for text in self.texts)
        return (
            f"{examples}\nKeywords: {', '.join(self.words)}\n\n"
            "What are these texts about? Answer with a title of two to four words."
        )


Namer = Callable[[TopicSketch], str | None]


def auto_named(fit: AnyRecord, namer: Namer | None = None) -> AnyRecord:
    """The fit with an automatic name for each topic in use that has no name of the user's or the model's."""
    made = automatic_names(fit, namer)
    kept = [*setup_of(fit).names, *[None] * (fit.model.topics - len(setup_of(fit).names))]
    names = [
        new if new or old else name for new, old, name in zip(made, fit.automatic_names, kept, strict=True)
    ]
    return type(fit)(replace(setup_of(fit), names=tuple(names), automatic_names=tuple(made)), fit.chains)


def automatic_names(fit: Record, namer: Namer | None = None) -> list[str | None]:
    """A different name for each topic, and None for those that are unused or have a given name."""
    if namer is not None and not callable(namer):
        raise InputError(
            f"The namer must be a function from a topic's sketch to its name, not {namer!r:.40}."
        )
    given = [None if auto else name for name, auto in zip(fit.names, fit.automatic_names, strict=True)]
    taken, names = {_key(name) for name in given if name}, list[str | None]([None] * fit.model.topics)
    candidates, sketches = _candidates(fit), _sketches(fit) if namer else []
    for topic in by_size(fit):
        if given[topic] or fit.unused[topic]:
            continue
        choices = candidates[topic]
        if namer and (answer := _tidied(namer(sketches[topic]))):
            choices = [answer, *(f"{answer}: {phrase}" for phrase in choices)]
        # Equal names would make two topics one theme.
        choices = [*choices, f"{choices[0] if choices else 'topic'} {topic}"]
        names[topic] = name = next((name for name in choices if _key(name) not in taken), choices[-1])
        taken.add(_key(name))
    return names


def _key(name: str) -> frozenset[str]:
    """Equal for names that differ only in case, order or a final s."""
    return frozenset(word.removesuffix("s") for word in regex.findall(r"\w+", name.casefold()))


def _tidied(answer: object) -> str:
    """A language model's first line, without its quotes."""
    if not isinstance(answer, str | None):
        raise InputError(f"The namer must return text, or None for the usual name, not {answer!r:.40}.")
    line = next(iter((answer or "").strip().splitlines()), "")
    return clean_name(line.strip(" \"'“”*.")[: LONGEST_NAME // 2])


def _sketches(fit: Record) -> list[TopicSketch]:
    excerpts, texts = fit.corpus.excerpts, [list[str]()] * fit.model.topics
    if excerpts:
        typical = typical_documents(fit, content(fit), SHOWN_TEXTS)
        texts = [[excerpts[row] for row in rows] for rows in typical]
    parts = zip(fit.top_words(SHOWN_WORDS), _candidates(fit), texts, strict=True)
    return [
        TopicSketch(topic, list(map(_spaced, words)), phrases[:SHOWN_PHRASES], examples)
        for topic, (words, phrases, examples) in enumerate(parts)
    ]


def _spaced(word: str) -> str:
    return word.replace("_", " ")


@once_per_fit
def _candidates(fit: Record) -> list[list[str]]:
    """For each topic, names from the best down: phrases of its texts, and then pairs of its words."""
    # A word matters to a topic if it is likely there, and if the topic has most of its uses.
    importance = fit.topic_word**2 / np.maximum(overall(fit), TINY)
    importance = importance * (crowd_of(fit).words if len(fit.corpus) else listed_words(fit))
    if fit.tokens:  # and it is no word of a topic that has it only from the prior
        importance *= fit.topic_word * (fit.topic_shares * fit.tokens)[:, None] >= 0.5
    importance = np.sqrt(importance / np.maximum(importance.max(axis=1, keepdims=True), TINY))
    pairs = []
    for row in importance:
        words = [_spaced(fit.vocabulary[word]) for word in largest(row, SHOWN_WORDS) if row[word]]
        pairs.append([f"{words[0]} & {word}" for word in words[1:] if _differ(words[0], word)] or words)
    rules = fit.corpus.rules  # with the user's own tokeniser, words need not lie between spaces
    phrases = _Phrases(fit) if rules and rules.tokeniser in BUILT_IN and fit.corpus.excerpts else None
    if not (phrases and phrases.spelt):
        return pairs
    return [
        [*phrases.best(topic, importance[topic], largest(chances, SHOWN_WORDS)), *pairs[topic]]
        for topic, chances in enumerate(fit.topic_word)
    ]


def _differ(first: str, second: str) -> bool:
    """Whether two phrases have no word in common, where words that begin alike count as one."""
    ours, theirs = (regex.findall(r"\w+", phrase.casefold()) for phrase in (first, second))
    return not any(
        a.startswith(b[:STEM]) or b.startswith(a[:STEM])
        for a in ours
        for b in theirs
        if len(min(a, b, key=len)) > 2
    )


class _Phrases:
    """The runs of words that enough documents share, in the texts' starts, which a saved fit has too."""

    def __init__(self, fit: Record) -> None:
        corpus, rules, excerpts = fit.corpus, fit.corpus.rules, fit.corpus.excerpts
        assert rules is not None and excerpts is not None
        rows = sampled(np.arange(len(corpus)), SAMPLE)
        tokens = _Tokens([_runs(rules.repaired(excerpts[row])) for row in rows], rules)
        found = [tokens.shared(length, corpus.wholes[rows]) for length in range(1, LONGEST_PHRASE + 1)]
        spelt = [phrase for phrases, _, _ in found for phrase in phrases]
        keys = [phrase.lower() for phrase in spelt]
        order = sorted(range(len(keys)), key=keys.__getitem__)
        self.spelt, shares = [spelt[at] for at in order], content(fit)[rows]
        self.uses = np.vstack([held @ shares for _, held, _ in found])[order]  # phrases x topics
        self.all_uses, self.sizes = self.uses.sum(axis=1), shares.sum(axis=0)  # of each phrase, and topic
        joined = rules.tokenise([keys[at] for at in order]).reindex(corpus.vocabulary).to_matrix()
        self.words = sparse.csr_array(joined > 0)
        # "apply for a new" is nearly always followed by a word that belongs to it.
        self.completeness = 1 - CUT_SHORT * np.concatenate([runs_on for _, _, runs_on in found])[order] ** 2
        self.lengths = np.array([phrase.count(" ") + 1 for phrase in self.spelt])

    def best(self, topic: int, importance: np.ndarray, likeliest: np.ndarray) -> list[str]:
        """A phrase scores by the weight of its words, and by how often the topic's texts have it."""
        uses = self.uses[:, topic]
        precision = uses / self.all_uses
        coverage = uses / max(self.sizes[topic], TINY)
        strength = (self.words @ importance) * precision**SPECIFICITY * self.completeness
        scores, is_word = strength * coverage ** (1 / ROOT), self.lengths == 1
        scores[coverage < NARROW * coverage[(scores * is_word).argmax()]] *= DISCOUNT**2
        scores[is_word] *= DISCOUNT
        # A name is read beside the topic's likeliest words, and looks like another topic's if it has none.
        scores[self.words[:, likeliest].sum(axis=1) == 0] *= DISCOUNT**2
        order, names = [place for place in largest(scores, CANDIDATES) if scores[place] > 0], []
        short = [self.spelt[place] for place in order if self.lengths[place] <= 2]
        for place in order:
            name, is_enough = self.spelt[place], not is_word[place] or coverage[place] >= ENOUGH_ALONE
            partner = None if is_enough else next((other for other in short if _differ(name, other)), None)
            names.append(name if partner is None else f"{name} & {partner}")
        return names


def _runs(excerpt: str) -> list[list[str]]:
    runs = [run.split() for run in _RUN.findall(excerpt)]
    if runs and len(excerpt) >= EXCERPT_LENGTH:
        runs[-1].pop()  # it may be cut short
    return runs


class _Tokens:
    """The texts' runs of words, end to end. Each array has an entry for each token."""

    def __init__(self, texts: list[list[list[str]]], rules: TextRules) -> None:
        runs, numbers = [run for text in texts for run in text], dict[str, int]()
        self.written = np.array([numbers.setdefault(word, len(numbers)) for run in runs for word in run], int)
        lower_case = [numbers.setdefault(word.lower(), len(numbers)) for word in list(numbers)]
        self.lowered, self.spellings = np.array(lower_case, int)[self.written], list(numbers)
        self.is_content = (rules.tokenise(self.spellings).lengths > 0)[self.lowered]  # and so no stop word
        offsets = ragged.offsets_of(np.array(list(map(len, runs)), int))
        run_of, places = ragged.row_of_each(offsets), np.arange(offsets[-1])
        self.text = np.repeat(np.arange(len(texts)), list(map(len, texts)))[run_of]
        self.opens_run, self.left_in_run = places == offsets[run_of], offsets[run_of + 1] - places

    def shared(self, length: int, wholes: np.ndarray) -> tuple[list[str], sparse.csr_array, np.ndarray]:
        """The phrases of so many words that enough whole documents have, with no stop word at either end.

        Gives their commonest spellings, phrases x texts with a 1 where one has the other, and how often each
        runs on into another content word.
        """
        starts = np.flatnonzero(self.is_content & (self.left_in_run >= length))
        places = starts[self.is_content[starts + length - 1], None] + np.arange(length)
        _, phrases = distinct_rows(*self.lowered[places].T)
        once, _ = distinct_rows(phrases, wholes[self.text[places[:, 0]]])
        is_shared = np.bincount(phrases[once])[phrases] >= FEWEST
        places, phrases = places[is_shared], np.unique(phrases[is_shared], return_inverse=True)[1]
        starts, uses = places[:, 0], np.bincount(phrases)
        # A capital at the start of a sentence says little of how a word is spelt, so it has half a vote.
        spelt = np.where(self.opens_run[starts, None], self.lowered[places], self.written[places])
        first, spellings = distinct_rows(*spelt.T)
        votes = np.bincount(spellings, 2 - self.opens_run[starts])
        ranked = first[np.lexsort((first, -votes, phrases[first]))]
        commonest = spelt[ranked[distinct_rows(phrases[ranked])[0]]].tolist()
        held = sparse.csr_array(
            (np.ones(len(starts)), (phrases, self.text[starts])), (len(uses), len(wholes))
        )
        runs_on = (self.left_in_run[starts] > length) & self.is_content.take(starts + length, mode="clip")
        texts = [" ".join(self.spellings[word] for word in words) for words in commonest]
        return texts, held.sign(), np.bincount(phrases, runs_on) / uses
