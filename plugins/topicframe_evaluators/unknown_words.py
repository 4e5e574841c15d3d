"""The three policies for test words that a fit never saw."""

import numpy as np

from topicframe import Corpus, Dirichlet, Fit, InputError
from topicframe.plugin import ragged
from topicframe.splits import STAND_IN, substitute


def scorable(fit: Fit, corpus: Corpus, policy: str) -> Corpus:
    """The tokens that the policy scores, with the fit's numbers for words and authors."""
    if not len(corpus.words):
        raise InputError(
            "The test set has no tokens, so it has no known word to score. Give other documents."
        )
    possible = _possible_words(fit)
    # Both halves of a split list the whole vocabulary, so being listed does not make a word known.
    known = possible & (fit.corpus.word_counts > 0) if len(fit.corpus) else possible
    numbers = ragged.positions(corpus.vocabulary, fit.vocabulary)
    usable = (numbers >= 0) & (possible if policy == "prior" else known)[numbers]
    if not corpus.word_counts[(numbers >= 0) & known[numbers]].any():
        raise InputError(
            "The test set has no known word: none of its words occurred in training. "
            "Check that both are in the same language and were tokenised alike."
        )
    if policy == "prior":
        if len(lacking := np.flatnonzero(~usable & (corpus.word_counts > 0))):
            raise InputError(
                f"The fit gives no probability to {len(lacking):,} test words, such as "
                f"{corpus.vocabulary[lacking[0]]!r:.40}. unknown='prior' needs beta > 0 and the test words "
                "in the vocabulary: train on topicframe.splits.with_words_of(train, test) "
                "(fit --words-of FILE on the command line)."
            )
    elif policy == "stand-in":
        if STAND_IN not in fit.vocabulary or not possible[fit.vocabulary.index(STAND_IN)]:
            raise InputError(
                "This fit has no stand-in word. Train on topicframe.splits.with_stand_in(train) "
                "(fit --stand-in on the command line), or leave unknown words out with unknown='drop'."
            )
        kept = [fit.vocabulary[word] for word in np.flatnonzero(known)]
        corpus = substitute(corpus, list(dict.fromkeys([*kept, STAND_IN])))
    else:
        corpus = corpus.keep_tokens(usable[corpus.words])
    return corpus.reindex(fit.vocabulary, fit.corpus.author_names)


def _possible_words(fit: Fit) -> np.ndarray:
    """Whether some topic gives each word a probability above zero. Unsmoothed topics need not."""
    table = fit.states[-1].tables["topic_word"]
    if isinstance(table, Dirichlet) and table.row_prior.base.all():
        return np.ones(len(fit.vocabulary), bool)
    return np.asarray(table.mean().any(axis=0))
