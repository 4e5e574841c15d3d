"""Word and topic intrusion tasks for people to answer (Chang et al. 2009), and their key."""

import hashlib
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from topicframe.compute.ragged import largest
from topicframe.corpus.corpus import EXCERPT_LENGTH
from topicframe.errors import InputError, one_of, whole_number
from topicframe.results.record import Record, top_word_ids, topic_profiles
from topicframe.views.meanings import documented

Kind = Literal["both", "word", "topic"]
SHOWN = 5  # true words in a word task, as in Chang et al.
MOST_OPTIONS = SHOWN + 1
LEADING = 20  # an intruding word is among so many top words of another topic,
TYPICAL_THERE = 3  # is so many times as likely there as usual, or has half of its tokens there,
RARE_HERE = 0.25  # and has at most this part of its usual probability in the topic that it intrudes on
CLOSEST = 10  # of those, it is one of so many nearest in frequency, since a rare word would stand out
DESCRIBED = 8  # words for each topic in a topic task
OPENING = 25  # tokens: about as many as are kept of the 300 characters that a fit saves of a document
FEWEST_TOKENS = 5  # a shorter passage gives a coder too little to judge by
PRESENT, ABSENT = 0.15, 0.02  # shares of a passage that a true topic has at least, and an intruder at most
MOST_TRUE = 3  # topics beside the intruder, as in Chang et al. (2009)
QUESTIONS = {"word": "Which word does not belong?", "topic": "Which topic does not belong with the passage?"}


class Task(NamedTuple):
    kind: str
    topic: int  # that is being judged: the words' own, or the passage's largest
    document: int | None
    text: str
    options: list[str]
    answer: int  # the intruder's place among the options, from 1
    source: int  # the topic that the intruder is, or comes from

    @property
    def name(self) -> str:
        """From what the coder sees, so that answers can never be scored against another task's key."""
        return self.kind[0] + "-" + hashlib.sha256(ascii([self.text, self.options]).encode()).hexdigest()[:8]


@documented(seed="task_seed")
def intruders_table(
    fit: Record, kind: Kind = "both", per_topic: int = 1, passages: int = 20, seed: int = 0
) -> pd.DataFrame:
    """A sheet of intrusion tasks for coders. It holds neither the answers nor the topics' numbers."""
    rows = [
        {"task": task.name, "question": QUESTIONS[task.kind], "text": task.text}
        | {
            f"option_{n}": option
            for n, option in enumerate([*task.options, *[""] * MOST_OPTIONS][:MOST_OPTIONS], 1)
        }
        for task in tasks(fit, kind, per_topic, passages, seed)
    ]
    return pd.DataFrame(rows).assign(answer="", coder="")


@documented(seed="task_seed")
def key_table(
    fit: Record, kind: Kind = "both", per_topic: int = 1, passages: int = 20, seed: int = 0
) -> pd.DataFrame:
    """The answers to the table intruders with the same options. Keep it from the coders."""
    ids = fit.corpus.ids
    rows = [
        {
            "task": task.name, "kind": task.kind, "topic": task.topic,
            "document": None if task.document is None else ids[task.document], "options": len(task.options),
            "correct": task.answer, "intruder": task.options[task.answer - 1], "intruder_topic": task.source,
        }
        for task in tasks(fit, kind, per_topic, passages, seed)
    ]  # fmt: skip
    return (
        pd.DataFrame(rows, dtype=object)
        .infer_objects()
        .assign(document=pd.array([r["document"] for r in rows], object))
    )


def tasks(fit: Record, kind: Kind, per_topic: int, passages: int, seed: int) -> list[Task]:
    """The word tasks and then the topic tasks, each in a random order."""
    one_of("kind of task", kind, ("both", "word", "topic"))
    per_topic, passages = whole_number("per_topic", per_topic, most=10), whole_number("passages", passages, 0)
    for_words, for_topics = np.random.default_rng(whole_number("seed", seed, 0)).spawn(2)
    if kind == "topic" and fit.corpus.excerpts is None:
        raise InputError("A topic task shows a document's text, and this fit was made from tokens or counts.")
    found = _word_tasks(fit, per_topic, for_words) if kind != "topic" else []
    if kind != "word" and fit.corpus.excerpts is not None:
        found += _topic_tasks(fit, passages, for_topics)
    if not found:
        raise InputError(
            "No task can be made. That takes two topics in use, each with words that the other lacks."
        )
    return list({task.name: task for task in found}.values())  # copies of a document may give one task twice


def _shuffled(true: list[str], intruder: str, rng: np.random.Generator) -> tuple[list[str], int]:
    options, order = [*true, intruder], rng.permutation(len(true) + 1).tolist()
    return [options[place] for place in order], order.index(len(true)) + 1


def _word_tasks(fit: Record, per_topic: int, rng: np.random.Generator) -> list[Task]:
    used, themes, usual = np.flatnonzero(~fit.unused), fit.themes.of_topic, topic_profiles(fit).usual
    ranked = top_word_ids(fit, max(LEADING, SHOWN * per_topic))
    found, taken = [], np.zeros(len(usual), bool)
    for topic in used.tolist():
        others = used[themes[used] != themes[topic]]
        words, sources = ranked[others, :LEADING].ravel(), np.repeat(others, ranked[:, :LEADING].shape[1])
        lift = np.minimum(TYPICAL_THERE, 0.5 / fit.topic_shares[sources])
        typical = fit.topic_word[sources, words] > lift * usual[words]
        fits = typical & (fit.topic_word[topic, words] <= RARE_HERE * usual[words])
        for true in ranked[topic, : min(per_topic, ranked.shape[1] // SHOWN) * SHOWN].reshape(-1, SHOWN):
            # Past a small topic's own words come those of the prior, which are no test of it.
            if not len(eligible := np.flatnonzero(fits & ~np.isin(words, true))) or np.any(
                fit.topic_word[topic, true] <= RARE_HERE * usual[true]
            ):
                break
            distance = np.abs(np.log(usual[words[eligible]] + 1e-30) - np.median(np.log(usual[true] + 1e-30)))
            chosen = rng.choice(eligible[np.lexsort((distance, taken[words[eligible]]))[:CLOSEST]])
            taken[words[chosen]] = True
            options, answer = _shuffled(
                [fit.vocabulary[word] for word in true], fit.vocabulary[words[chosen]], rng
            )
            found.append(Task("word", topic, None, "", options, answer, int(sources[chosen])))
    return [found[place] for place in rng.permutation(len(found))]


def _topic_tasks(fit: Record, passages: int, rng: np.random.Generator) -> list[Task]:
    corpus, themes, found = fit.corpus, fit.themes.of_topic, list[Task]()
    excerpts = corpus.excerpts or ()
    described = [", ".join(words) for words in fit.top_words(DESCRIBED)]
    for document in rng.permutation(np.flatnonzero(corpus.lengths >= FEWEST_TOKENS)).tolist():
        if len(found) == passages:
            break
        shares, text = _shares_of_opening(fit, document), excerpts[document]
        true = [topic for topic in largest(shares, MOST_TRUE).tolist() if shares[topic] >= PRESENT]
        absent = np.flatnonzero((shares <= ABSENT) & ~fit.unused & ~np.isin(themes, themes[true]))
        text = " ".join(text.split()) + "…" * (len(text) >= EXCERPT_LENGTH)
        if true and len(absent) and text:
            # By size, as the true topics tend to be large ones.
            source = int(rng.choice(absent, p=fit.topic_shares[absent] / fit.topic_shares[absent].sum()))
            options, answer = _shuffled([described[topic] for topic in true], described[source], rng)
            found.append(Task("topic", true[0], document, text, options, answer, source))
    return found


def _shares_of_opening(fit: Record, document: int) -> np.ndarray:
    """Of the part that a coder reads, which in a long document may not show its main topics."""
    start, end = fit.corpus.offsets[document : document + 2]
    chances = (
        fit.doc_topic[document][:, None]
        * fit.topic_word[:, fit.corpus.words[start : min(end, start + OPENING)]]
    )
    return (chances / np.maximum(chances.sum(axis=0), 1e-300)).mean(axis=1)
