"""Whether to trust a fit, in plain words: would a longer run change it, and would another seed?"""

import shlex
from typing import NamedTuple

import numpy as np

from topicframe.analysis import convergence
from topicframe.analysis.convergence import LEAST_VALUES, Quantity
from topicframe.analysis.matched_chains import match_chains
from topicframe.analysis.shares import share_margins
from topicframe.analysis.stability import stability_of
from topicframe.analysis.verdict import Answer, Diagnosis, TopicCheck
from topicframe.analysis.words import leading_words_note
from topicframe.contracts.method import READABLE
from topicframe.results.merging import finest
from topicframe.results.record import Record, documents_withheld, once_per_fit, setup_of

MOST_DIVERGENCES = 0.01  # of the steps after warm-up
# A share is at rest if it drifts by less than this part of its margin, and so many of them must be.
# docs/methods/stability.md measures how often a longer run bears that out.
SMALL_DRIFT, AT_REST = 0.5, 0.9
LISTED = 10  # topics named in the text


class _Run(NamedTuple):
    """How the run ended, whatever its topics. With a `remedy`, the fit is not ready to be reported."""

    status: str
    longer_run: Answer
    findings: list[str]
    fault: str = ""  # ends "Do not report this fit yet: ..."
    remedy: str = ""


def diagnose(fit: Record, path: str = "run.nc") -> Diagnosis:
    """Say whether the fit can be reported, and what to do next. `path` is for the advice's commands."""
    score = "Score them on held-out documents with evaluate."
    if fit.method.kernel is None:
        return Diagnosis(
            "unknown", "These topics came from another tool, so there is no run to judge.", score
        )
    made = finest(fit)  # merging topics changes nothing about the run
    file, quantities = shlex.quote(str(path)), _quantities(made)
    run = _judge_run(made, quantities, file)
    summary, next_step = _judge_topics(fit, file)
    if run.remedy:
        summary, next_step = f"Do not report this fit yet: {run.fault}.", run.remedy
    elif documents_withheld(fit):
        summary = "These topics were saved without their documents, so the run cannot be judged."
        next_step = score
    errors, findings = monte_carlo_errors(fit), list(run.findings)
    if quantities:
        findings.append(_against_limits(fit, run.status == "converged"))
    return Diagnosis(
        run.status,
        summary,
        next_step,
        findings + _findings_on_topics(fit),
        len(match_chains(made)),
        quantities,
        _topics(fit),
        run.longer_run,
        _other_seed(fit),
        float(errors.max()) if len(errors) else None,
    )


def _against_limits(fit: Record, converged: bool) -> str:
    limits = f"ArviZ's limits for convergence ({convergence.LIMITS})"
    if converged:
        return f"The run meets {limits}."
    return " ".join([f"The run does not meet {limits}, which few do on real text.", *describe_errors(fit)])


def monte_carlo_errors(fit: Record) -> np.ndarray:
    """Of the stable topics' shares, or of all in use if none is stable. Empty where they are not known."""
    if not len(fit.corpus):
        return np.zeros(0)
    stable = stability_of(fit).stable
    errors = share_margins(fit).error[stable if stable.any() else ~fit.unused]
    return errors[np.isfinite(errors)]


def describe_errors(fit: Record) -> list[str]:
    """A sentence on the Monte Carlo errors, if they are known."""
    if not len(points := 100 * monte_carlo_errors(fit)):
        return []
    topic = "a stable topic" if stability_of(fit).stable.any() else "a topic"
    median, most = (
        f"{value:.2f}" if value >= 0.005 else "under 0.01" for value in (np.median(points), points.max())
    )
    return [
        f"The Monte Carlo error of {topic}'s share of the tokens was {median} percentage points at the"
        f" median, and {most} at most."
    ]


@once_per_fit
def _quantities(fit: Record) -> list[Quantity]:
    if not setup_of(fit).is_sampler or documents_withheld(fit):
        return []
    chains = match_chains(fit)
    series = convergence.series(fit, {chain.number: chain.states for chain in chains})
    found = [convergence.assess(name, one) for name, one in series.items() if one.shape[1] >= LEAST_VALUES]
    if len(chains[0].states) >= LEAST_VALUES:
        found.append(convergence.assess_shares(np.array([chain.shares[:, ~fit.unused] for chain in chains])))
    return found


def _judge_run(fit: Record, quantities: list[Quantity], file: str) -> _Run:
    # Four times as long in all, which halves a Monte Carlo error.
    more = max(3 * fit.iterations, fit.method.iterations)
    longer = f"Run longer, with fit.resume({more}) or:\ntopicframe resume {file} --iterations {more}"
    if fit.interrupted:
        fault = f"the run was interrupted before its {setup_of(fit).schedule.iterations:,} iterations"
        finish = f"Finish the run, with fit.resume() or:\ntopicframe resume {file}"
        return _Run("interrupted", Answer(True, "Yes: this one is unfinished."), [], fault, finish)
    if documents_withheld(fit):
        return _Run("unknown", Answer(None, "Not known."), [])
    if not setup_of(fit).is_sampler:
        return _judge_optimiser(fit, longer)
    if not quantities:
        fault = f"the run is too short to judge, which takes {LEAST_VALUES} draws after warm-up"
        is_short = fit.iterations < fit.method.iterations
        remedy = longer if is_short else f"Fit again with draws={LEAST_VALUES} or more."
        return _Run("too short", Answer(None, "Not known."), [], fault, remedy)
    steps = [row for chain in fit.chains for row in setup_of(fit).schedule.after_warmup(chain)]
    divergences = int(sum(row.get("diverging", 0) for row in steps))
    warning = f"{divergences:,} of {len(steps):,} steps diverged, which can bias the draws."
    findings = [warning] if divergences else []
    if divergences > MOST_DIVERGENCES * len(steps):
        remedy = "Fit again with target_accept=0.99, or with larger priors."
        answer = Answer(None, "Not known, while steps diverge.")
        return _Run("not converged", answer, findings, "too many steps diverged", remedy)
    answer = _longer_run(fit, quantities)
    status = _sampler_status(fit, quantities, answer, divergences)
    if status == "not converged":
        return _Run(status, answer, findings, "its draws still drift, or move too slowly", longer)
    return _Run(status, answer, findings)


def _sampler_status(fit: Record, quantities: list[Quantity], longer_run: Answer, divergences: int) -> str:
    chains = match_chains(fit)
    if longer_run.changes:
        return "not converged"
    if not all((chain.same | fit.unused).all() for chain in chains):
        return "chains disagree"
    # Chains that share a start, as an update's do, could agree without having explored anything.
    enough = len(chains) > 1 and setup_of(fit).start is None and len(chains[0].states) >= LEAST_VALUES
    if enough and not divergences and all(quantity.passed for quantity in quantities):
        return "converged"
    apart = all(quantity.settled for quantity in quantities) and not all(q.agrees for q in quantities)
    return "chains disagree" if apart else "settled"


def _longer_run(fit: Record, quantities: list[Quantity]) -> Answer:
    """Judged by what is reported: a large corpus fails R-hat over a drift that no reader would see."""
    drifting = [quantity.name for quantity in quantities if not quantity.settled]
    if parameters := [name for name in drifting if name not in (fit.method.objective, *convergence.OVERALL)]:
        return Answer(
            True, f"Yes, it may: the draws of {', '.join(parameters)} still drift, or move too slowly."
        )
    stable, margins = stability_of(fit).stable, share_margins(fit)
    # In a run shorter than the method would choose, slow shares have had no time to show their drift.
    hurried = fit.iterations < (fit.method.shortest or 0)
    if not stable.any() or margins.drift is None or (hurried and drifting):
        return Answer(
            bool(drifting), "Yes, it may: the draws drift." if drifting else "No: the draws show no drift."
        )
    still = np.abs(margins.drift[stable]) <= SMALL_DRIFT * margins.noise[stable]
    tally = f"the shares of {still.sum()} of the {len(still)} stable topics are at rest"
    if still.mean() >= AT_REST:
        return Answer(False, f"No: {tally}.")
    return Answer(True, f"Yes, it may: only {tally}.")


def _judge_optimiser(fit: Record, longer: str) -> _Run:
    objective = fit.method.objective.replace("_", " ").replace("elbo", "bound (ELBO)")
    note = (
        "This is an optimiser's approximation, so R-hat and effective sample size do not apply."
        " It finds a local optimum, and its intervals tend to be too narrow."
    )
    if all(chain.converged for chain in fit.chains):
        answer = Answer(False, f"No: the {objective} stopped rising after {fit.iterations:,} iterations.")
        return _Run("converged", answer, [note])
    schedule = setup_of(fit).schedule
    fault = f"the {objective} had not levelled off by iteration {schedule.iterations:,}"
    answer = Answer(True, "Yes, it may: it has not met a tolerance.")
    return _Run(
        "not converged", answer, [note], fault, longer if schedule.tolerance else "Set a tolerance above 0."
    )


def _judge_topics(fit: Record, file: str) -> tuple[str, str]:
    """The verdict and the next step for a run that has come to rest."""
    stability, used = stability_of(fit), int((~fit.unused).sum())
    stable, nothing = int(stability.stable.sum()), "Nothing more is needed from the run. Read the topics."
    if fit.model.topics == 1:
        return "You can report this fit: it has one topic.", nothing
    if not stability.known:
        again = "Fit all the documents afresh" if setup_of(fit).start else "Fit again"
        return (
            "The run has come to rest, but whether another seed would find these topics is not known.",
            f"{again} with chains=4 to see which topics are stable.",
        )
    if stability.is_noise:
        return (
            "Do not report these topics: words occur together no more than by chance here.",
            "Add documents, or check how the text was read.",
        )
    if stable == used:
        return (
            "You can report these topics: other runs found them all, and their shares are at rest.",
            nothing,
        )
    # Room for twice the stable topics, but at most half as many as now, so that the refit really differs.
    fewer = max(min(2 * stable, used // 2), 2)
    refit = f"Fit again with topics={fewer}."
    if not stable:
        summary = "Do not report these topics: other runs found none of them again."
        return summary, refit if fewer < used else "Add documents."
    summary = f"You can report the {stable} stable topics of the {used}. The others change with the seed."
    if stable < READABLE * used:
        return summary, refit
    return summary, f'See which they are, with fit.table("stability") or:\ntopicframe table {file} stability'


def _other_seed(fit: Record) -> Answer:
    stability, used = stability_of(fit), int((~fit.unused).sum())
    if not stability.known:
        return Answer(None, "Not known: this fit holds no independent run to compare with.")
    if stability.is_noise:
        return Answer(True, "Yes, it may: words occur together no more than by chance here.")
    stable = int(stability.stable.sum())
    opening = "No" if stable == used else "Yes, in part" if stable else "Yes"
    return Answer(
        stable < used,
        f"{opening}: {stable} of the {used} topics in use are stable across {stability.source}.",
    )


def _findings_on_topics(fit: Record) -> list[str]:
    stability, findings = stability_of(fit), list(filter(None, [leading_words_note(fit)]))
    if spare := int(fit.unused.sum()):
        findings.append(f"Unused topics, which hold next to no tokens and are not compared: {spare}.")
    if stability.is_noise or not stability.unstable.any():
        return findings
    found, words = stability.found, fit.top_words(3)
    unstable = sorted(np.flatnonzero(stability.unstable).tolist(), key=lambda topic: found[topic])
    named = [f"{topic} ({' '.join(words[topic])})" for topic in unstable]
    findings.append(f"Other runs found different topics in place of: {_listed(named)}.")
    if sets := [" + ".join(map(str, members)) for members in stability.together]:
        findings.append(f"Stable when taken together: {_listed(sets)}.")
    if len(fit.chains) > 1:
        findings.append(f"The topics that are shown are those of chain {fit.best_chain}.")
    return findings


def _topics(fit: Record) -> list[TopicCheck]:
    stability, words, unused, chains = stability_of(fit), fit.top_words(5), fit.unused, match_chains(fit)
    overlap = np.min([chain.overlap for chain in chains], axis=0)
    found, by_chains = stability.found, stability.found_by_chains
    return [
        TopicCheck(
            k, words[k], bool(unused[k]), float(overlap[k]) if len(chains) > 1 else None,
            1 + int(by_chains[k]), bool(stability.stable[k]) if stability.known else None, int(found[k]),
            stability.runs, stability.partners(k),
        )
        for k in range(fit.model.topics)
    ]  # fmt: skip


def _listed(items: list[str]) -> str:
    return "; ".join(items[:LISTED]) + f"; and {len(items) - LISTED} more" * (len(items) > LISTED)
