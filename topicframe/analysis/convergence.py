"""ArviZ's R-hat and effective sample size, on quantities that ignore how topics are numbered."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module

import numpy as np
from scipy.special import entr, fdtri

from topicframe.base.quiet import quiet_import
from topicframe.errors import InputError
from topicframe.results.record import Record, likelihood_of, setup_of, state_doc_topic
from topicframe.state import State

LEAST_VALUES = 16  # per chain; fewer can show nothing
# ArviZ's limits (Vehtari et al. 2021). Only a run of several chains that meets them is called converged.
RHAT_LIMIT, ESS_PER_CHAIN = 1.01, 100
LIMITS = (
    f"several chains, R-hat up to {RHAT_LIMIT}, and an effective sample size of {ESS_PER_CHAIN} per chain"
)
REFERENCE = (
    "Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021). Rank-normalization, folding, and localization:"
    " an improved R-hat for assessing convergence of MCMC. Bayesian Analysis 16."
)
# A short run fails those even if its draws are independent, so drift is judged against chance instead:
FALSE_ALARMS = 0.002  # of each quantity, were its draws independent
SMALL_RHAT, ENOUGH_ESS = 1.05, 50  # and however many draws there are, these show no drift
LARGEST_TOPICS = 30  # whose shares are checked: ArviZ takes one at a time
PROBES = 200  # documents, and words, that the quantities look at
OVERALL = ("word_fit", "document_entropy", "topic_entropy")  # of the whole fit, not of any one parameter


@dataclass(frozen=True)
class Quantity:
    """`rhat` and `ess` are over all chains, and `passed` is whether they meet ArviZ's limits."""

    name: str
    values: int  # per chain
    rhat: float
    rhat_limit: float
    ess: float
    passed: bool
    settled: bool  # whether no chain drifts by more than chance would make it seem to
    agrees: bool  # whether the chains also lie no further apart than that


def series(fit: Record, states: Mapping[int, list[State]]) -> dict[str, np.ndarray]:
    """Chains x values after warm-up. States give their conditional means, which hide no drift in noise."""
    corpus, objective = fit.corpus, fit.method.objective
    traces = [[row[objective] for row in setup_of(fit).schedule.after_warmup(fit.chains[n])] for n in states]
    shortest = min(map(len, traces))
    filled = np.flatnonzero(corpus.lengths)
    documents = filled[:: -(-len(filled) // PROBES)]
    probes = corpus.take(documents)
    words = np.argsort(-probes.word_counts, kind="stable")[:PROBES]
    counts = probes.to_matrix()[:, words].toarray()

    def measure(state: State) -> tuple[float, float, float]:
        table = state.tables.get("doc_topic")
        shares = state_doc_topic(fit, state)[documents] if table is None else table.mean(documents)
        word_fit = _word_fit(fit, state, documents, words, counts)
        return word_fit, entr(shares).sum(axis=1).mean(), entr(shares.mean(axis=0)).sum()

    measured = np.moveaxis(np.array([list(map(measure, of_chain)) for of_chain in states.values()]), 2, 0)
    found = {objective: np.array([trace[len(trace) - shortest :] for trace in traces])}
    found |= dict(zip(OVERALL, measured, strict=True))
    if np.isnan(found["word_fit"]).all():
        del found["word_fit"]
    found |= _parameter_series(fit, states)
    # Rounded, or the order of a sum would make a constant look like a quantity that moves.
    return {name: values.astype(np.float32).astype(np.float64).round(7) for name, values in found.items()}


def _parameter_series(fit: Record, states: Mapping[int, list[State]]) -> dict[str, np.ndarray]:
    """Chains x states of the mean and the size of each other parameter. Neither depends on topic numbers."""
    found = {}
    for name in fit.model.own_parameters(fit.states[0].tables):
        cells = ((state.tables[name].mean() for state in of_chain) for of_chain in states.values())
        pairs = np.array([[(x.mean(), np.sqrt(np.square(x).mean())) for x in of_chain] for of_chain in cells])
        for label, values in zip(("mean", "size"), np.moveaxis(pairs, 2, 0), strict=True):
            # Rows that sum to 1 have a constant mean. A value that overflowed still counts as a move.
            if not np.allclose(values, values.flat[0], rtol=1e-6, atol=0):
                found[f"{name}_{label}"] = np.clip(np.nan_to_num(values, nan=1e30), -1e30, 1e30)
    return found


def _word_fit(
    fit: Record, state: State, documents: np.ndarray, words: np.ndarray, counts: np.ndarray
) -> float:
    """The mean log probability of these documents x words counts, or NaN if the likelihood is unknown."""
    with suppress(InputError):
        predicted = likelihood_of(fit).of_state(state, documents).probabilities(words)
        return (counts * np.log(np.maximum(predicted, 1e-300))).sum() / counts.sum()
    return np.nan


def assess(name: str, values: np.ndarray) -> Quantity:
    """The verdict on one chains x values array."""
    chains, count = values.shape
    if np.ptp(values) == 0:
        return Quantity(name, count, 1.0, RHAT_LIMIT, values.size, True, True, True)
    rhat, by_chance = _rhat(values, FALSE_ALARMS)
    ess = float(statistic("ess", values, "bulk"))
    passed = rhat <= RHAT_LIMIT and ess >= ESS_PER_CHAIN * chains
    agrees = rhat <= by_chance and ess >= min(ENOUGH_ESS, values.size / 5)
    alone = (_rhat(chain[None], FALSE_ALARMS / chains) for chain in values)
    settled = agrees or (chains > 1 and all(found <= limit for found, limit in alone))
    return Quantity(name, count, rhat, RHAT_LIMIT, ess, bool(passed), bool(settled), bool(agrees))


def assess_shares(shares: np.ndarray) -> Quantity:
    """The worst figures among the largest topics, from chains x draws x topics."""
    largest = np.argsort(-shares.mean(axis=(0, 1)), kind="stable")[:LARGEST_TOPICS]
    each = [assess("topic_shares", shares[..., topic].round(7)) for topic in largest]
    rhat, ess = max(one.rhat for one in each), min(one.ess for one in each)
    # Whether shares drift is judged by how far they move, in `diagnosis`.
    return replace(
        each[0], rhat=rhat, ess=ess, passed=all(one.passed for one in each), settled=True, agrees=True
    )


def _rhat(values: np.ndarray, false_alarms: float) -> tuple[float, float]:
    """Rank-normalised split R-hat, and the limit that chance alone would seldom pass with so few values."""
    values = several_chains(values)
    freedom, length = 2 * len(values) - 1, values.shape[1] // 2
    # The ratio of the variance between parts to that within them follows an F distribution.
    ratio = fdtri(freedom, (freedom + 1) * (length - 1), 1 - false_alarms)
    limit = max(float(np.sqrt(1 + (ratio - 1) / length)), SMALL_RHAT)
    if not np.ptp(values, axis=1).any():
        return np.inf if np.ptp(values) else 1.0, limit
    return float(statistic("rhat", values, "rank")), limit


def several_chains(values: np.ndarray) -> np.ndarray:
    """R-hat needs two chains, so a single one is halved."""
    return values if len(values) > 1 else np.stack(np.split(values[0, values.shape[1] % 2 :], 2))


def statistic(name: str, values: np.ndarray, method: str) -> np.ndarray:
    """ArviZ's "rhat" or "ess" of each cell in chains x draws x cells, or of chains x draws."""
    function = getattr(_arviz(), name)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        found = [function(cell, method=method) for cell in np.atleast_3d(values).transpose(2, 0, 1).copy()]
    return np.reshape(found, values.shape[2:])


@cache
def _arviz() -> object:
    """From ArviZ 1, its statistics can be had without loading its plots."""
    with quiet_import():
        try:
            return import_module("arviz_stats.base").array_stats
        except ImportError:
            return import_module("arviz")
