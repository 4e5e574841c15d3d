"""Perplexity, exp(−log p(test) / N), over a fit's kept states."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from topicframe import Corpus, Fit, InputError, Score, State
from topicframe.plugin import WordMixture, Workers, fingerprints, likelihood_of, need_documents, predict
from topicframe_evaluators import PerplexityOptions, leaks, left_to_right
from topicframe_evaluators.unknown_words import scorable

# A state, a seed and a number of threads → the distribution of one more token in each document.
Source = Callable[[State, int, int], WordMixture]
# A state, its number and the threads it may use → log probabilities, of each token or each document.
Terms = Callable[[State, int, int], np.ndarray]
STATES_AT_ONCE = 4  # each holds a dense topics x words table while it is in progress


def perplexity(fit: Fit, corpus: Corpus | None, options: PerplexityOptions) -> Score:
    corpus = _documents(fit, corpus, options.method)
    test = scorable(fit, corpus, options.unknown)
    keys = fingerprints.word_keys(fit.vocabulary)
    trained, tested = fingerprints.of_documents(fit.corpus, keys), fingerprints.of_documents(test, keys)
    method = options.method or _default_method(fit, test, trained)
    level = _level(fit, method, options.level)
    held_out, notes = (False, []) if method == "training" else _check_held_out(fit, test, keys, trained)

    # From here on, nothing depends on a document's position, its batch or the order of its tokens.
    scored = replace(test, words=fingerprints.in_key_order(test, keys))
    observed = scored.keep_tokens(np.zeros(len(scored.words), bool))
    if method == "completion":
        seen = fingerprints.random_part(test.offsets, test.lengths // 2, tested ^ _seed(options.seed))
        observed, scored = scored.keep_tokens(seen), scored.keep_tokens(~seen)

    logs = _log_likelihoods(fit, observed, scored, tested, replace(options, method=method, level=level))
    if impossible := np.count_nonzero(np.isinf(logs)):
        notes.append(f"The topics give probability 0 to {impossible:,} documents. Smooth them with beta > 0.")
    return Score.of_likelihoods(
        logs,
        scored.lengths,
        method=method,
        level=level,
        left_out=len(corpus.words) - len(test.words),
        observed=len(observed.words),
        held_out=held_out,
        notes=notes,
        targets=fingerprints.of_documents(scored, keys),
    )


def _documents(fit: Fit, corpus: Corpus | None, method: str | None) -> Corpus:
    if method != "training":
        if corpus is None:
            raise InputError(
                "Perplexity needs test documents: hold some out with corpus.split() before fitting. "
                "For the fit to its own training tokens, give method='training'."
            )
        return corpus
    if corpus is not None:
        raise InputError("method='training' scores the fit's own documents. Give it no corpus.")
    if not len(fit.corpus):
        raise InputError("These topics came without training documents. Give test documents instead.")
    return fit.corpus


def _default_method(fit: Fit, test: Corpus, trained: np.ndarray) -> str:
    if test.twins is None or not len(fit.corpus):
        return "completion"
    if leaks.is_other_half(test, trained):
        return "tokens"
    raise InputError(
        "These tokens were held out by split(by='tokens'), but the fit's corpus is not the rest of that "
        "split, so it may have seen them. Fit on that half. If it has not seen them, give method='tokens' to "
        "use the training documents' topics, or method='completion'."
    )


def _level(fit: Fit, method: str, level: str | None) -> str:
    """The level to score at, once the method is known to suit the model."""
    if method == "authors" and fit.author_topic is None:
        raise InputError("method='authors' needs a model with authors. Use method='completion'.")
    if method == "tokens" and fit.corpus.vectors is not None:
        raise InputError("The fit's embeddings may describe the held-out tokens too. Split by documents.")
    if method != "left-to-right":
        return level or "word"
    for option in fit.model.options_that_read_words():
        raise InputError(f"With {option} the prior has read the whole document. Use method='completion'.")
    is_plain_lda = fit.model.kinds() - {"boosts", "drawn_boosts"} == {"documents"}
    if not (fit.model.one_topic_per_document or is_plain_lda):
        raise InputError(
            "Left-to-right serves plain LDA and models with one topic per document. Use method='completion', "
            "or method='authors' for a model with authors."
        )
    if level == "word":
        raise InputError("Left-to-right gives the probability of whole documents. Use level='document'.")
    return "document"


def _check_held_out(fit: Fit, test: Corpus, keys: np.ndarray, trained: np.ndarray) -> tuple[bool, list[str]]:
    if leaks.is_other_half(test, trained):
        return True, []
    if not len(fit.corpus):
        return True, ["The topics came without their training documents, so overlap could not be checked."]
    if leaks.includes_both_halves(test, keys, trained):
        leak, notes = True, ["The fit was trained on these tokens as well as the rest of their documents."]
    else:
        found, leak = leaks.repeats(fit.corpus, test, keys)
        note = f"{found:,} of the {len(test):,} test documents are also among the training documents."
        notes = [note] if found else []
        if test.twins is not None:
            notes.append("The fit's corpus is not the other half of this split, so it may hold these tokens.")
    if leak:
        warnings.warn(f"{notes[0]} This is not a held-out score: split before fitting.", stacklevel=4)
    return not leak, notes


def _log_likelihoods(
    fit: Fit, observed: Corpus, scored: Corpus, keys: np.ndarray, options: PerplexityOptions
) -> np.ndarray:
    """log p(scored tokens | observed tokens) of each document."""
    one_topic = fit.model.one_topic_per_document
    mixture_of = _source(fit, observed, options.method)
    # Labels differ between chains, which is harmless: products are taken within a state.
    states = [state for chain in fit.chains for state in chain.states]
    count = min(options.states or likelihood_of(fit).most_states or len(states), len(states))
    states = [states[len(states) * step // count - 1] for step in range(1, count + 1)]
    particles = options.particles or left_to_right.default_particles(count)

    def by_document(logs: np.ndarray) -> np.ndarray:
        return np.bincount(scored.token_documents, logs, len(scored))

    def terms(state: State, number: int, threads: int) -> np.ndarray:
        seed = _seed(options.seed, number)
        # With one topic per document, the sum over topics is exact and needs no particles.
        if options.method == "left-to-right" and not one_topic:
            return left_to_right.log_probabilities(scored, state, particles, keys ^ seed, threads)
        mixture = mixture_of(state, int(seed) >> 33, threads)  # a seed that fits a 32-bit integer
        if options.level == "document" and mixture.grouped and mixture.components is not None:
            return np.logaddexp.reduce(mixture.of_groups(scored, floor=0), axis=1)
        with np.errstate(divide="ignore"):
            logs = np.log(mixture.of_tokens(scored))
        return logs if options.level == "word" else by_document(logs)

    logs = _log_mean_over_states(terms, states, options.threads)
    return by_document(logs) if options.level == "word" else np.where(scored.lengths, logs, 0.0)


def _source(fit: Fit, observed: Corpus, method: str | None) -> Source:
    if method in ("tokens", "training"):
        need_documents(fit, "A table of documents x topics")
        rows = slice(None) if method == "training" else leaks.training_rows(fit.corpus, observed)
        return lambda state, *_: likelihood_of(fit).of_state(state, rows)
    if method == "authors" and observed.author_offsets is None:
        raise InputError("method='authors' needs the test documents' authors. Read them with authors=.")
    return lambda state, seed, threads: predict(fit, observed, state, seed, threads)


def _seed(seed: int, *stream: int) -> np.uint64:
    return np.random.SeedSequence(seed, spawn_key=stream).generate_state(1, np.uint64)[0]


def _log_mean_over_states(terms: Terms, states: Sequence[State], threads: int | None) -> np.ndarray:
    """log (1/S) Σ_s exp(terms of state s), added in the same order on any number of threads."""
    total = np.array(-np.inf)
    with Workers(threads) as workers:
        at_once = min(workers.threads, STATES_AT_ONCE, len(states))
        for first in range(0, len(states), at_once):
            numbers = range(first, min(first + at_once, len(states)))
            for logs in workers.map(lambda s: terms(states[s], s, workers.threads // at_once), numbers):
                total = np.logaddexp(total, logs)
    return total - np.log(len(states))
