"""Checks of a model on its own, of an evaluator, and of a prior estimator."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

from topicframe.checks.exact import can_enumerate, exact_posterior
from topicframe.checks.problem import enumerable_part
from topicframe.contracts.reference import resolve
from topicframe.contracts.registry import plugins
from topicframe.contracts.score import Score
from topicframe.errors import InputError, PluginError
from topicframe.results.create import finished_fit
from topicframe.testing.corpora import small_corpus, tiny_problem
from topicframe.testing.posteriors import ModelLike, Skipped, require, resolved

ROWS, ROW_TOTAL, UPDATES = 4000, 30, 50
RECOVERY = 0.1  # about five standard errors with that many rows


def check_evidence(model: ModelLike, **options: Any) -> None:
    """Assert that `log_joint` sums to 1 over all assignments of all corpora of one shape."""
    built = resolved(model, None, options, topics=2)[0]
    if not can_enumerate(built):
        raise Skipped("The model lacks choices, log_joint or conditional.")
    built, corpus = tiny_problem(built)
    # Two tokens of the first document, and one of the second.
    corpus = corpus.take(slice(2))
    corpus = corpus.keep_tokens(np.isin(np.arange(len(corpus.words)), [0, 1, corpus.offsets[1]]))
    corpus = enumerable_part(built, corpus, 300)
    texts = itertools.product(range(len(corpus.vocabulary)), repeat=len(corpus.words))
    evidence = [exact_posterior(built, replace(corpus, words=np.array(text))).log_evidence for text in texts]
    total = np.exp(logsumexp(evidence))
    require(np.isclose(total, 1), f"The probabilities of all corpora sum to {total:.6g}, not 1.")


def check_evaluator(name: str, **options: Any) -> None:
    """Assert that an evaluator gives each model a finite, repeatable Score and leaves the fit alone."""
    registry, refusals = plugins(), []
    registry.find("evaluator", name)
    # Models that only a generic method serves are left out: they take a compiler's time and add nothing.
    models = [m for m in registry.records("model") if any(not way.needs for way in registry.methods(m))]
    for model in models:
        built = resolved(model, None, {}, topics=3)[0]
        corpus, test = small_corpus(built), small_corpus(built, seed=1)
        result = finished_fit(corpus, built, iterations=20, draws=3, threads=1, progress=False)
        before = result.topic_word.copy(), result.doc_topic.copy()
        try:
            score = result.evaluate(name, test, **options)
        except PluginError:
            raise
        except InputError as error:
            refusals.append(str(error))
            continue
        require(isinstance(score, Score), f"It returned {score!r:.40}, not a Score.")
        require(np.isfinite(score.value), f"It scored {model.name} {score.value}.")
        require(result.evaluate(name, test, **options).value == score.value, "Two calls gave two scores.")
        require(
            all(map(np.array_equal, before, (result.topic_word, result.doc_topic))), "It changed the fit."
        )
    if len(refusals) == len(models):
        raise Skipped(f"It refused every model: {' '.join(refusals[:1])}")


def check_estimator(name: str) -> None:
    """Assert that a prior estimator recovers known priors, and stays finite where the counts say nothing."""
    function = resolve(plugins().find("estimator", name).function)

    def estimate(counts: Any, shape: str, updates: int) -> np.ndarray:
        prior = np.ones(counts.shape[1])
        for _ in range(updates):
            given, kept = prior.copy(), counts.copy()
            updated = np.asarray(function(counts, given, shape))
            require(np.array_equal(given, prior) and not (counts != kept).sum(), "It changed its arguments.")
            require(updated.shape == prior.shape, "It must return one value for each column.")
            require(np.all((updated > 0) & (updated < np.inf)), f"It returned {updated}.")
            require(shape != "symmetric" or np.allclose(updated, updated[0]), "A symmetric prior is uneven.")
            prior = updated
        return prior

    rng = np.random.default_rng(0)
    for shape, truth in (("symmetric", [0.4] * 4), ("asymmetric", [0.3, 0.5, 1.0, 2.0])):
        counts = rng.multinomial(ROW_TOTAL, rng.dirichlet(truth, ROWS))
        found = estimate(counts, shape, UPDATES)
        require(np.allclose(found, truth, rtol=RECOVERY), f"It found {found.round(2)} for {truth}.")
        same = np.allclose(estimate(csr_array(counts), shape, 1), estimate(counts, shape, 1))
        require(same, "Sparse and dense counts gave different priors.")
        for rows in ([[0, 0, 0]], [[5, 5, 5]], [[9, 1, 0], [2, 7, 0]]):
            estimate(np.array(rows), shape, UPDATES)
