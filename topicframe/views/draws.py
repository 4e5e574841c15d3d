"""Posterior draws of a fit's assignments, from which `shrinkage` learns how much is in doubt."""

import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
from scipy import optimize, sparse
from scipy.special import gammaln

from topicframe.compute.workers import Workers
from topicframe.contracts.registry import plugins
from topicframe.results.fit import Fit
from topicframe.running.chain import Chain, Runner
from topicframe.running.setup import Settings, Setup
from topicframe.state import Dirichlet, State, Table

FEWEST_DRAWS, MOST_DRAWS = 10, 40
LEAST_SPACING = 2  # sweeps; closer draws are too alike to show what is in doubt
WARMUP, SWEEPS, ROUND = 200, 300, 10  # of the run that stands in for a fit's own draws
MOST_EXCESS = 0.0  # pseudo-counts for each token that a learnt β may owe to missing words

_stand_ins: WeakKeyDictionary[State, list[State]] = WeakKeyDictionary()


def assignment_draws(fit: Fit, states: Sequence[State]) -> Sequence[State] | None:
    """`states` if they will do, or else those of a short run of the model's sampler from the last of them.

    None if the model has no sampler that counts each document's tokens, or gives its group's probabilities.
    """
    if fit.author_topic is not None:
        return None
    last = states[-1]
    if fit.method.kernel is None:
        return states if len(states) > 1 and _readable(fit, last) else None
    sampler = plugins().method(None, fit.model)
    if sampler.needs or sampler.kind != "sampler" or (fit.method == sampler and not _readable(fit, last)):
        return None
    spread = len(states) >= FEWEST_DRAWS and last.iteration - states[0].iteration >= LEAST_SPACING * (
        len(states) - 1
    )
    if fit.method == sampler and spread and not _too_smooth(fit, last):
        return states[:: math.ceil(len(states) / MOST_DRAWS)]
    if last not in _stand_ins:
        settings = Settings(iterations=SWEEPS, warmup=WARMUP, seed=fit.settings.seed)
        _stand_ins[last] = _run(fit, Setup(fit.corpus, fit.model, sampler, sampler.options(), settings, last))
    return _stand_ins[last] if _readable(fit, _stand_ins[last][-1]) else None


def _readable(fit: Fit, state: State) -> bool:
    table = state.tables.get("doc_topic")
    if fit.model.one_topic_per_document:
        return table is not None and "weights" in state.tables
    return isinstance(table, Dirichlet) and np.array_equal(table.sizes(), fit.corpus.lengths)


def _run(fit: Fit, setup: Setup) -> list[State]:
    with Workers() as workers:
        runner = Runner(setup, 0, Chain(), workers)
        kernel = runner.kernel
        kernel.priors = kernel.priors | {
            name: fit.priors[name] for name, p in setup.priors.items() if p.learn
        }
        for until in range(ROUND, WARMUP + 1, ROUND):
            runner.advance(math.inf, until)
            if _learns_beta(fit, words := kernel.draw()["topic_word"]):
                kernel.priors = kernel.priors | {"beta": np.full(words.shape[1], unbiased_beta(words))}
        runner.advance(math.inf, SWEEPS)
        return runner.chain.states


def _learns_beta(fit: Fit, words: Table) -> bool:
    prior = fit.setup.priors.get("beta")
    return isinstance(words, Dirichlet) and prior is not None and prior.learn == "symmetric"


def _too_smooth(fit: Fit, state: State) -> bool:
    words = state.tables["topic_word"]
    if not _learns_beta(fit, words):
        return False
    excess = (state.priors["beta"][0] - unbiased_beta(words)) * math.prod(words.shape)
    return bool(excess > MOST_EXCESS * len(fit.corpus.words))


def unbiased_beta(words: Dirichlet) -> float:
    """The likeliest β, where the number of words that happened never to occur is unknown too.

    A vocabulary lacks its columns of zeros, so a β learnt from it is too large. Words then seem to say less
    about their topics than they do, and undoing the shrinkage would overshoot: by 10% in a small corpus.
    """
    cells = sparse.coo_array(words.counts)
    counts, times = np.unique(cells.data[cells.data > 0].astype(float), return_counts=True)
    seen, sizes = np.count_nonzero(np.bincount(cells.col, cells.data)), words.sizes()

    def misfit(logs: np.ndarray) -> float:
        beta, unseen = np.exp(logs)
        total = (seen + unseen) * beta
        evidence = (
            times @ (gammaln(counts + beta) - gammaln(beta)) + (gammaln(total) - gammaln(total + sizes)).sum()
        )
        return -(evidence + gammaln(seen + unseen + 1) - gammaln(unseen + 1))

    bounds = np.log([[1e-4, 1e2], [1e-2, 100 * seen]])
    start = np.clip(np.log([words.prior.mean(), seen / 10]), *bounds.T)
    return float(np.exp(optimize.minimize(misfit, start, method="Nelder-Mead", bounds=bounds).x[0]))
