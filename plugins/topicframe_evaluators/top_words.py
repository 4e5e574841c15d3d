"""How far topics differ from each other, judged by their top words."""

import numpy as np

from topicframe import Corpus, Fit, Score
from topicframe.plugin import top_word_ids
from topicframe_evaluators import DIVERSITY_WORDS, TOP_WORDS, TopWordOptions


def diversity(fit: Fit, corpus: Corpus | None, options: TopWordOptions) -> Score:
    """Distinct top words over all top words (Dieng, Ruiz and Blei 2020).

    A word that m topics list is worth 1/m to each, so the topics' values average to the overall one.
    """
    top = top_word_ids(fit, options.top or DIVERSITY_WORDS)
    listings = np.bincount(top[holds_tokens(fit)].ravel(), minlength=len(fit.vocabulary))
    per_topic = (1 / np.maximum(listings[top], 1)).mean(axis=1)
    return over_topics(fit, "diversity", per_topic, f"top {top.shape[1]} words")


def exclusivity(fit: Fit, corpus: Corpus | None, options: TopWordOptions) -> Score:
    """The mean of φ_kw / Σ_j φ_jw over a topic's top words."""
    top = top_word_ids(fit, options.top or TOP_WORDS)
    in_topic = np.take_along_axis(fit.topic_word, top, axis=1)
    used = holds_tokens(fit)[:, None]
    shared = fit.topic_word.sum(axis=0, where=used)[top] + np.where(used, 0, in_topic)
    shares = np.divide(in_topic, shared, out=np.zeros_like(in_topic), where=shared > 0)
    return over_topics(fit, "exclusivity", shares.mean(axis=1), f"top {top.shape[1]} words")


def holds_tokens(fit: Fit) -> np.ndarray:
    """False for a topic with less than one token, whose top words are only the prior's ties."""
    sizes = fit.topic_shares * fit.tokens
    return sizes >= min(1 - 1e-9, sizes.max())


def over_topics(fit: Fit, name: str, per_topic: np.ndarray, method: str, *notes: str) -> Score:
    """The mean over the topics that hold tokens."""
    used = holds_tokens(fit)
    empty = [f"{np.count_nonzero(~used):,} empty topics are left out of the mean."] if not used.all() else []
    return Score.of_topics(name, per_topic, used, method=method, notes=[*notes, *empty])
