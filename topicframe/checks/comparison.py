"""Compares a fit with a reference posterior, within Monte Carlo error, and reaches a verdict."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from topicframe.checks.estimates import BATCHES, Estimate, Side
from topicframe.checks.exact import ExactPosterior
from topicframe.checks.problem import all_states
from topicframe.checks.quantities import (
    Arrays,
    conditional_means,
    dirichlet_names,
    not_compared,
    parameter_draws,
    quantities,
)
from topicframe.checks.result import Crosscheck, Lagging, Row, Verdict
from topicframe.errors import InputError
from topicframe.results.fit import Fit
from topicframe.results.record import likelihood_of, setup_of
from topicframe.state import State, average

FALSE_ALARMS = 1e-4  # the share of right samplers that may fail, so that a suite of a hundred seldom does
# A side that has not mixed gives no verdict. `python -m tests.benchmarks.crosscheck` counts how often.
LEAST_ESS = 200  # effective draws, below which a side counts as not mixed
MOST_RHAT = 1.03  # and the R-hat above which it does; chance alone gives 1.01 with so few
MOST_UNSEEN = 0.25  # a pass needs the power to see an error of this many posterior s.d.
MOST_DIVERGENT = 0.01  # the share of NUTS's steps that may diverge in a reference, which they bias
APPROXIMATE_DRAWS = 4000  # from an optimiser's posterior, which gives its gap to within 0.02 s.d.
EXACT_DRAWS = 20_000  # from an enumerated posterior: twice a sampler's, so that they add little error
CHAINS = 4  # into which independent draws are dealt
ROUNDING = 1e-6  # a relative difference that single precision explains
# Chains that keep one numbering for this share of their draws have missed modes, if it has less than that.
NEVER_SWAPPED, OFTEN_SWAPPED = 0.99, 0.95


class Draws(NamedTuple):
    """One side's tables, each with a first axis of all its chains' draws, or of enumerated states."""

    tables: Arrays
    chains: int
    probabilities: np.ndarray | None = None


def compare(fit: Fit, reference: Fit | ExactPosterior) -> Crosscheck:
    """Compare two posteriors of one model, with the same fixed priors, on one corpus."""
    _require_same_problem(fit, reference)
    rng = np.random.default_rng([fit.settings.seed, 1])
    ours, theirs, left_out = _sides(fit, reference, rng)
    names = [name for name in theirs.values if name in ours.values]
    cells = {name: theirs.values[name].shape[-1] for name in names}
    # Each quantity has an even share of the false alarms, split among its cells' means and spreads.
    rows = [_row(name, ours, theirs, FALSE_ALARMS / len(names) / (2 * cells[name])) for name in names]
    verdict, reason = _judge(fit, reference, rows, broken=set(theirs.values) - set(ours.values))
    lagging = _lagging(fit, reference, rows) if verdict == "inconclusive" else None
    if verdict in ("fail", "inconclusive") and _keeps_to_one_labelling(fit, reference):
        verdict, lagging = "inconclusive", "labels"
        reason = "The topics never swapped numbers, so under an uneven alpha some modes went unseen."
    reason += f" Not compared: {', '.join(left_out)}." if left_out else ""
    summaries = [name for name in names if cells[name] == 1]
    first, second = ({name: side.draws(name, rng) for name in summaries} for side in (ours, theirs))
    return Crosscheck(verdict, reason, rows, fit, reference, (first, second), left_out, lagging)


def _keeps_to_one_labelling(fit: Fit, reference: Fit | ExactPosterior) -> bool:
    """Whether each chain keeps its topics' numbers, though the exact posterior gives weight to others."""
    if isinstance(reference, Fit) or not setup_of(fit).is_sampler or not np.ptp(fit.priors.get("alpha", 0)):
        return False

    def is_in_order(states: Sequence[State], anchor: np.ndarray) -> np.ndarray:
        likeness = np.array([state.tables["topic_word"].mean() for state in states]) @ anchor.T
        matched = np.einsum("skk->sk", likeness)
        swapped = likeness + likeness.transpose(0, 2, 1)
        return (matched[:, :, None] + matched[:, None] >= swapped - ROUNDING).all(axis=(1, 2))

    for chain in fit.chains:
        anchor = average([state.tables["topic_word"] for state in chain.states])
        if is_in_order(chain.states, anchor).mean() < NEVER_SWAPPED:
            return False
    return bool(reference.probabilities @ is_in_order(reference.states, anchor) < OFTEN_SWAPPED)


def _lagging(fit: Fit, reference: Fit | ExactPosterior, rows: list[Row]) -> Lagging:
    """The side whose longer run could settle an open answer."""
    if not (varying := [row for row in rows if not np.isnan(row.gap)]):
        return None
    if isinstance(reference, Fit) and _doubt_about_reference(reference, varying):
        return "reference" if setup_of(reference).is_sampler else None
    return "method" if setup_of(fit).is_sampler and any(row.ess < row.reference_ess for row in rows) else None


def _require_same_problem(fit: Fit, reference: Fit | ExactPosterior) -> None:
    same = type(fit.model) is type(reference.model) and fit.model.topics == reference.model.topics
    same &= np.array_equal(fit.corpus.words, reference.corpus.words)
    same &= np.array_equal(fit.corpus.offsets, reference.corpus.offsets)
    theirs = reference.model.priors(reference.corpus)
    if not same or any(
        prior.learn or theirs[name].learn or not np.array_equal(prior.value, theirs[name].value)
        for name, prior in setup_of(fit).priors.items()
    ):
        raise InputError(
            "To be compared, two posteriors need one corpus, one model and the same fixed priors."
        )


def _sides(
    fit: Fit, reference: Fit | ExactPosterior, rng: np.random.Generator
) -> tuple[Side, Side, list[str]]:
    """Both sides' quantities, and the parameters that only one side has, or neither."""
    ours, theirs = _tables(fit, reference, rng)
    left_out = not_compared(
        fit.model, ours.tables.keys() & theirs.tables.keys(), fit.states[0], reference.states[0]
    )

    def side(draws: Draws) -> Side:
        found = quantities({n: v for n, v in draws.tables.items() if n not in left_out}, likelihood_of(fit))
        return Side(
            {n: v.reshape(draws.chains, -1, v.shape[1]) for n, v in found.items()}, draws.probabilities
        )

    return side(ours), side(theirs), left_out


def _tables(fit: Fit, reference: Fit | ExactPosterior, rng: np.random.Generator) -> tuple[Draws, Draws]:
    """Conditional means where both sides have them, since they are less noisy. Otherwise real draws."""
    model, corpus = fit.model, fit.corpus

    def drawn(source: Fit, points: bool = True) -> Draws:
        if not setup_of(source).is_sampler:
            repeated = list(islice(cycle(source.states), APPROXIMATE_DRAWS))
            return Draws(parameter_draws(repeated, model, corpus, rng), CHAINS)
        return Draws(parameter_draws(all_states(source), model, corpus, rng, points), len(source.chains))

    if isinstance(reference, Fit):
        return drawn(fit), drawn(reference)
    names = dirichlet_names(reference.states[0])
    if not (setup_of(fit).is_sampler and names <= dirichlet_names(fit.states[0])):
        return drawn(fit), drawn(
            reference.to_fit(EXACT_DRAWS // CHAINS, CHAINS, fit.settings.seed), points=False
        )
    return (
        Draws(conditional_means(all_states(fit), names), len(fit.chains)),
        Draws(conditional_means(reference.states, names), 1, reference.probabilities),
    )


def _row(name: str, ours: Side, theirs: Side, false_alarms: float) -> Row:
    found, wanted = ours.estimate(name), theirs.estimate(name)
    rounding = ROUNDING * np.abs(wanted.mean) + np.finfo(float).tiny
    draws = np.prod(ours.values[name].shape[:2])

    def error(first: Estimate, second: Estimate) -> np.ndarray:
        # A run that misses a rare value also underrates its error, so independent draws set a floor.
        return np.hypot(np.maximum(first.error, second.sd / np.sqrt(draws)), second.error) + rounding

    spreads = ours.estimate(name, wanted.mean), theirs.estimate(name, wanted.mean)
    z = max(np.max(np.abs(a.mean - b.mean) / error(a, b)) for a, b in ((found, wanted), spreads))
    limit = float(-stdtrit(BATCHES - 1, false_alarms / 2))
    varies = wanted.sd > rounding
    if not varies.any():
        return Row(name, len(varies), float(z), limit)
    sd = wanted.sd[varies]
    gap = float(np.sqrt(np.mean(np.square((found.mean - wanted.mean)[varies] / sd))))
    spread = float(np.median(found.sd[varies] / sd))
    resolution = float(limit * np.median(error(found, wanted)[varies] / sd))
    mixed = *ours.mixing(name, varies), *theirs.mixing(name, varies)
    return Row(name, len(varies), float(z), limit, gap, spread, resolution, *mixed)


def _judge(
    fit: Fit, reference: Fit | ExactPosterior, rows: list[Row], broken: set[str]
) -> tuple[Verdict, str]:
    varying = [row for row in rows if not np.isnan(row.gap)]
    if broken and setup_of(fit).is_sampler and not rows:
        return "fail", "Its tables do not hold probability distributions."
    if not varying:
        return "inconclusive", "Nothing compared varies in this posterior. Use more topics or more words."
    if isinstance(reference, Fit) and (doubt := _doubt_about_reference(reference, varying)):
        return "inconclusive", f"The reference {doubt}, so it cannot judge."
    if not setup_of(fit).is_sampler or (isinstance(reference, Fit) and not setup_of(reference).is_sampler):
        shown = next((row for row in varying if row.quantity == "doc_topic @ topic_word"), varying[0])
        return "approximate", (
            f"An approximation is described, not judged: on {shown.quantity} the means differ by "
            f"{shown.gap:.2f} posterior s.d., and the spread is {shown.spread:.2f} of the reference's."
        )
    # A quantity that stands still in every chain, while others move, is an error and not slow mixing.
    moving = [row for row in varying if row.spread > ROUNDING] or varying
    if doubt := _unmixed(min(row.ess for row in moving), max(row.rhat for row in moving)):
        return "inconclusive", f"The method {doubt}. Give it more iterations."
    worst = max(rows, key=lambda row: row.z / row.limit)
    if worst.z > worst.limit:
        return "fail", (
            f"{worst.quantity} differs by {worst.z:.1f} Monte Carlo errors; chance explains up to "
            f"{worst.limit:.1f}."
        )
    if broken:
        return "fail", f"Its tables are missing or are not distributions: there is no {min(broken)}."
    unseen = float(np.median([row.resolution for row in varying]))
    if unseen > MOST_UNSEEN:
        return "inconclusive", f"An error of {unseen:.2f} posterior s.d. would go unseen. Take more draws."
    return "pass", f"Means and spreads agree. An error of about {unseen:.2f} posterior s.d. would show."


def _doubt_about_reference(reference: Fit, rows: list[Row]) -> str | None:
    if not setup_of(reference).is_sampler:
        return None if reference.converged else "stopped before it converged"
    kept = [row for chain in reference.chains for row in setup_of(reference).schedule.after_warmup(chain)]
    if (share := np.mean([row.get("diverging", 0) for row in kept])) > MOST_DIVERGENT:
        return f"diverged in {share:.0%} of its steps"
    return _unmixed(min(row.reference_ess for row in rows), max(row.reference_rhat for row in rows))


def _unmixed(ess: float, rhat: float) -> str | None:
    if ess >= LEAST_ESS and rhat <= MOST_RHAT:
        return None
    return f"did not converge (least ESS {ess:,.0f}, largest R-hat {min(rhat, 99):.2f})"
