"""Checks that what a model states about words agrees with the rest of its mathematics."""

from contextlib import suppress
from typing import Any

import numpy as np

from topicframe.checks.assertions import require
from topicframe.compute.workers import Workers
from topicframe.contracts.likelihood import Stated, Underivable, likelihood_for
from topicframe.results.fit import Fit
from topicframe.results.record import likelihood_of
from topicframe.results.transform import infer
from topicframe.state import State

SEEDS = 4
MOST_GAP = 0.035  # between two estimates of a share, on average
SIMULATED = 4, 20_000, 6  # documents, their length, and words


def check_likelihood(fit: Fit) -> None:
    state, corpus = fit.states[-1], fit.corpus
    states = [one for chain in fit.chains for one in chain.states]
    chances = np.mean([likelihood_of(fit).of_state(one).of_tokens(corpus) for one in states], axis=0)
    found = fit.evaluate("perplexity", method="training", states=len(states)).value
    wanted = np.exp(-np.log(chances).mean())
    require(np.isclose(found, wanted), f"The perplexity is {found:.4g}; the likelihood gives {wanted:.4g}.")
    if isinstance(stated := likelihood_of(fit), Stated):
        with suppress(Underivable):
            ours, theirs = (one.of_state(state).probabilities() for one in (stated, stated.derived))
            require(
                np.allclose(ours, theirs, atol=1e-6), "word_mixture disagrees with the model's mathematics."
            )
    if not (fit.model.share_owner or fit.model.lacks("simulate") or fit.model.one_topic_per_document):
        _against_simulation(fit)
    if hasattr(fit.model, "transform") or (fit.model.share_owner is None and fit.method.infer):
        with suppress(Underivable):
            _against_derived(fit, state)


def _against_simulation(fit: Fit) -> None:
    """Long simulated documents have the likelihood's word frequencies."""
    model: Any = fit.model
    corpus, truth = model.simulate(*SIMULATED, 0)
    priors = {name: prior.value for name, prior in model.priors(corpus).items()}
    with suppress(Underivable):
        expected = likelihood_for(model, corpus).given(truth, priors).probabilities()
        gap = np.abs(corpus.to_matrix().toarray() / corpus.lengths[:, None] - expected).max()
        # Six standard errors of a frequency.
        require(
            gap < 3 / np.sqrt(corpus.lengths.min()), "The likelihood disagrees with what simulate writes."
        )


def _against_derived(fit: Fit, state: State) -> None:
    """With the posterior that the model's own graph or log joint gives."""
    corpus, means = fit.corpus, state.means()
    ours = np.mean([infer(fit, corpus, seed=seed, state=state) for seed in range(SEEDS)], axis=0)
    with Workers(1) as workers:
        theirs = [
            likelihood_of(fit).infer(means, state.priors, corpus, s, workers, False)[0] for s in range(SEEDS)
        ]
    gap, noise = np.abs(ours - np.mean(theirs, axis=0)).mean(), np.std(theirs, axis=0, ddof=1).mean()
    require(gap < MOST_GAP + noise, f"transform is {gap:.2f} a share away from the model's own posterior.")
