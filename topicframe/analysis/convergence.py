"""ArviZ's R-hat and effective sample size, on quantities that ignore how topics are numbered."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from scipy.special import entr, fdtri

from topicframe.analysis import watched
from topicframe.base.quiet import quiet_import
from topicframe.results.record import Record
from topicframe.state import State

LEAST_VALUES = 16  # per chain; fewer can show nothing
RHAT_LIMIT = 1.05
FALSE_ALARMS = 0.002  # of each quantity, were its draws independent
ENOUGH_ESS = 50
PROBES = 200  # documents, and words, that the quantities look at
OVERALL = ("word_fit", "document_entropy", "topic_entropy")  # of the whole fit, not of any one parameter


@dataclass(frozen=True)
class Quantity:
    """`rhat` and `ess` are over all chains. `settled` is whether each chain on its own has stopped moving."""

    name: str
    values: int  # per chain
    rhat: float
    rhat_limit: float
    ess: float
    passed: bool
    settled: bool


def series(fit: Record, states: Mapping[int, list[State]]) -> dict[str, np.ndarray]:
    """Chains x values after warm-up. States give their conditional means, which hide no drift in noise."""
    corpus, objective = fit.corpus, fit.method.objective
    traces = [[row[objective] for row in fit.setup.schedule.after_warmup(fit.chains[n])] for n in states]
    shortest = min(map(len, traces))
    filled = np.flatnonzero(corpus.lengths)
    documents = filled[:: -(-len(filled) // PROBES)]
    probes = corpus.take(documents)
    words = np.argsort(-probes.word_counts, kind="stable")[:PROBES]
    counts = probes.to_matrix()[:, words].toarray()

    def measure(state: State) -> tuple[float, float, float]:
        table = state.tables.get("doc_topic")
        shares = fit.state_doc_topic(state)[documents] if table is None else table.mean(documents)
        word_fit = watched.word_fit(fit, state, documents, words, counts)
        return word_fit, entr(shares).sum(axis=1).mean(), entr(shares.mean(axis=0)).sum()

    measured = np.moveaxis(np.array([list(map(measure, own)) for own in states.values()]), 2, 0)
    found = {objective: np.array([trace[len(trace) - shortest :] for trace in traces])}
    found |= dict(zip(OVERALL, measured, strict=True))
    found = watched.known(found) | watched.parameter_series(fit, states)
    # Rounded, or the order of a sum would make a constant look like a quantity that moves.
    return {name: values.astype(np.float32).astype(np.float64).round(7) for name, values in found.items()}


def assess(name: str, values: np.ndarray) -> Quantity:
    """The verdict on one chains x values array."""
    if np.ptp(values) == 0:
        return Quantity(name, values.shape[1], 1.0, RHAT_LIMIT, values.size, True, True)
    rhat, limit = _rhat(values, FALSE_ALARMS)
    ess = float(statistic("ess", values, "bulk"))
    passed = rhat <= limit and ess >= min(ENOUGH_ESS, values.size / 5)
    alone = (_rhat(chain[None], FALSE_ALARMS / len(values)) for chain in values)
    settled = passed or (len(values) > 1 and all(own <= own_limit for own, own_limit in alone))
    return Quantity(name, values.shape[1], rhat, limit, ess, bool(passed), bool(settled))


def _rhat(values: np.ndarray, false_alarms: float) -> tuple[float, float]:
    """Rank-normalised split R-hat, and the limit that chance alone would seldom pass with so few values."""
    values = several_chains(values)
    freedom, length = 2 * len(values) - 1, values.shape[1] // 2
    # The ratio of the variance between parts to that within them follows an F distribution.
    ratio = fdtri(freedom, (freedom + 1) * (length - 1), 1 - false_alarms)
    limit = max(float(np.sqrt(1 + (ratio - 1) / length)), RHAT_LIMIT)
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
def _arviz() -> Any:
    """From ArviZ 1, its statistics can be had without loading its plots."""
    with quiet_import():
        try:
            return import_module("arviz_stats.base").array_stats
        except ImportError:
            return import_module("arviz")
