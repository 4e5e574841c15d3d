"""Posterior draws of a fit's assignments, from which `shrinkage` learns how much is in doubt."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeGuard
from weakref import WeakKeyDictionary

import numpy as np
from scipy import optimize, sparse
from scipy.special import gammaln

from topicframe.compute.workers import Workers, single_threaded_libraries
from topicframe.contracts.method import Method
from topicframe.contracts.reference import resolve
from topicframe.contracts.registry import plugins
from topicframe.matching import match_topics
from topicframe.results.record import Record
from topicframe.running.chain import Chain, Runner
from topicframe.running.setup import Settings, Setup
from topicframe.state import Dirichlet, State, Table, average

FEWEST_DRAWS, MOST_DRAWS = 10, 40
LEAST_SPACING = 2  # sweeps; closer draws are too alike to show what is in doubt
# The run that stands in for a fit's own draws: rounds of sweeps that learn the priors, and then that draw.
LEARNING_ROUNDS, DRAWS, ROUND = 30, 20, 5
# A learnt β is learnt again if it is too large by this part of itself, and by this much for each token.
EXCESS, EXCESS_PER_TOKEN = 0.05, 0.0005

_stand_ins: WeakKeyDictionary[State, list[State] | None] = WeakKeyDictionary()


def assignment_draws(fit: Record, states: Sequence[State]) -> Sequence[State] | None:
    """`states` if they will do, or else those of a short run of the model's sampler from the last of them.

    None if the model has no sampler that counts each document's tokens, or gives its group's probabilities.
    """
    last = states[-1]
    if fit.author_topic is not None:
        return None
    own = states[:: math.ceil(len(states) / MOST_DRAWS)] if len(states) > 1 and _readable(fit, last) else None
    if fit.method.kernel is None:
        return own
    sampler = plugins().method(None, fit.model)
    if sampler.needs or sampler.kind != "sampler" or (fit.method == sampler and not _readable(fit, last)):
        return None
    if fit.method != sampler:
        own = None
    span = last.iteration - states[0].iteration
    if (
        own
        and len(own) >= FEWEST_DRAWS
        and span >= LEAST_SPACING * (len(own) - 1)
        and not _too_smooth(fit, last)
    ):
        return own
    if last not in _stand_ins:
        _stand_ins[last] = _run(fit, sampler, states)
    return _stand_ins[last] or own


def _readable(fit: Record, state: State) -> bool:
    table = state.tables.get("doc_topic")
    if fit.model.one_topic_per_document:
        return table is not None and "weights" in state.tables
    return isinstance(table, Dirichlet) and np.allclose(table.sizes(), fit.corpus.lengths)


def _run(fit: Record, sampler: Method, states: Sequence[State]) -> list[State] | None:
    """Draws about the same topics as `states`, or None if the run left those for others."""
    # With no warm-up of its own a kernel makes no search, which would renumber the topics.
    settings = Settings(iterations=DRAWS, warmup=0, seed=fit.settings.seed)
    start = states[-1]
    # A sampler needs smoothing, which a variational fit may have gone without.
    unsmoothed: dict[str, Any] = {
        name: "symmetric" for name, own in fit.setup.priors.items() if not own.value.all()
    }
    model = replace(fit.model, **unsmoothed) if unsmoothed else fit.model
    setup = Setup(fit.corpus, model, sampler, sampler.options(), settings, start)
    estimate = resolve(plugins().find("estimator", fit.settings.estimator).function)
    learnt = [name for name, prior in setup.priors.items() if prior.learn]
    rng, draws = np.random.default_rng(settings.seed), []
    with Workers() as workers, single_threaded_libraries():
        kernel = Runner(setup, 0, Chain(), workers).kernel
        kernel.priors = kernel.priors | {
            name: start.priors[name] for name in learnt if name not in unsmoothed
        }
        for turn in range(LEARNING_ROUNDS + DRAWS):
            for _ in range(ROUND):
                kernel.step(rng)
            if turn >= LEARNING_ROUNDS:
                draws.append(State(dict(kernel.draw()), kernel.priors))
            elif learnt and not fit.model.one_topic_per_document:
                kernel.learn_priors(estimate)
                if _learns_beta(words := kernel.draw()["topic_word"], fit):
                    kernel.priors = kernel.priors | {"beta": np.full(words.shape[1], unbiased_beta(words))}
    before, after = (average([state.tables["topic_word"] for state in some]) for some in (states, draws))
    used = np.flatnonzero(~fit.unused) if states is fit.states else np.arange(len(before))
    same = np.array_equal(match_topics(before[used], after)[0], used)
    return draws if same and _readable(fit, draws[-1]) else None


def _learns_beta(words: Table, fit: Record) -> TypeGuard[Dirichlet]:
    """A mixture's groups are told apart so surely that β hardly matters, and a new one would split them."""
    prior = fit.setup.priors.get("beta")
    even = isinstance(words, Dirichlet) and words.row_prior.is_even
    return even and prior is not None and prior.learn == "symmetric" and not fit.model.one_topic_per_document


def _too_smooth(fit: Record, state: State) -> bool:
    if not _learns_beta(words := state.tables["topic_word"], fit):
        return False
    excess = (beta := words.prior[0]) - unbiased_beta(words)
    return bool(
        excess > max(EXCESS * beta, EXCESS_PER_TOKEN * len(fit.corpus.words) / math.prod(words.shape))
    )


def unbiased_beta(words: Dirichlet) -> float:
    """The likeliest β, where the number of words that happened never to occur is unknown too.

    A vocabulary lacks its columns of zeros, so a β learnt from it is too large. Words then seem to say less
    about their topics than they do, and undoing the shrinkage would overshoot: by 10% in a small corpus.
    """
    cells = sparse.coo_array(words.counts)
    counts, times = np.unique(cells.data[cells.data > 0].astype(float), return_counts=True)
    seen, sizes = int(np.count_nonzero(np.bincount(cells.col, cells.data))), words.sizes()

    def misfit(logs: np.ndarray) -> float:
        beta, unseen = np.exp(logs)
        total = (seen + unseen) * beta
        evidence = (
            times @ (gammaln(counts + beta) - gammaln(beta)) + (gammaln(total) - gammaln(total + sizes)).sum()
        )
        return -(evidence + gammaln(seen + unseen + 1) - gammaln(unseen + 1))

    bounds = np.log([[1e-4, 1e2], [1e-2, 100.0 * seen]])
    start = np.clip(np.log([words.prior.mean(), seen / 10]), *bounds.T)
    best = optimize.minimize(misfit, start, method="Nelder-Mead", bounds=bounds, tol=0.01)
    return float(np.exp(best.x[0]))
