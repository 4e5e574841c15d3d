"""Whether to trust a fit, in plain words: would a longer run change it, and would another seed?"""

import shlex
from typing import Any

import numpy as np

from topicframe.analysis.convergence import LEAST_VALUES, OVERALL, assess, series
from topicframe.analysis.matched_chains import MatchedChain, match_chains
from topicframe.analysis.shares import share_margins
from topicframe.analysis.stability import stability_of
from topicframe.analysis.verdict import Answer, Diagnosis, TopicCheck
from topicframe.base.options import NoOptions, build
from topicframe.contracts.searches import READABLE
from topicframe.results.record import Record

MOST_DIVERGENCES = 0.01  # of the steps after warm-up
# A share is at rest if it drifts by less than this part of its margin, and so many of them must be.
SMALL_DRIFT, AT_REST = 0.5, 0.9
LISTED = 10  # topics named in the text
MOSTLY = 0.8  # of the topics: with fewer stable, more searches are advised
THOROUGH = 48  # searches


def diagnose(fit: Record, path: str = "run.nc", **options: Any) -> Diagnosis:
    """`path` is the fit's file, for the commands in the advice."""
    build(options, NoOptions)
    if fit.method.kernel is None:
        summary = "These topics came from another tool, so there is no run to judge."
        return Diagnosis("unknown", summary, [], ["Score them on held-out documents with evaluate."])
    chains, file = match_chains(fit), shlex.quote(str(path))
    if fit.documents_withheld:
        summary = "These topics were saved without their documents, so the run cannot be judged."
        result = Diagnosis("unknown", summary, [], ["Score them on held-out documents with evaluate."])
    else:
        result = _sampler(fit, chains, file) if fit.setup.is_sampler else _optimiser(fit, file)
    result.chains = len(chains)
    if fit.interrupted:
        planned = fit.setup.schedule.iterations
        result.status, result.longer_run = "interrupted", Answer(True, "Yes: this one is unfinished.")
        result.summary = f"Not converged: the run was interrupted before its {planned:,} iterations."
        result.advice = [f"Finish the run, with fit.resume() or:\ntopicframe resume {file}"]
    result.topics = _topics(fit, chains)
    _judge_topics(fit, result, file)
    result.advice = result.advice or [
        "Nothing more is needed. Convergence does not show that the model fits: see evaluate."
    ]
    return result


def _longer(fit: Record, file: str) -> str:
    more = max(3 * fit.iterations, fit.method.iterations)
    return f"Run longer, with fit.resume({more}) or:\ntopicframe resume {file} --iterations {more}"


def _sampler(fit: Record, chains: list[MatchedChain], file: str) -> Diagnosis:
    found = series(fit, {chain.number: chain.states for chain in chains})
    quantities = [assess(name, values) for name, values in found.items() if values.shape[1] >= LEAST_VALUES]
    if not quantities:
        summary = (
            f"Not converged: a run of {fit.iterations:,} iterations is too short to"
            f" judge. That takes at least {LEAST_VALUES} draws after warm-up."
        )
        is_short = fit.iterations < fit.method.iterations
        more = _longer(fit, file) if is_short else f"Fit again with draws={LEAST_VALUES} or more."
        return Diagnosis("too short", summary, [], [more])
    unsettled = [quantity.name for quantity in quantities if not quantity.settled]
    answer = _shares_answer(fit, next(chain for chain in chains if chain.number == fit.best_chain))
    if own := [name for name in unsettled if name not in (fit.method.objective, *OVERALL)]:
        answer = Answer(True, f"Yes, it may: the draws of {', '.join(own)} still drift, or move too slowly.")
    elif answer.changes is None:
        text = "Yes, it may: R-hat or ESS fails." if unsettled else "No: R-hat and ESS show no drift."
        answer = Answer(bool(unsettled), text)
    if answer.changes:
        summary = "Not converged: the draws still drift, or move too slowly."
        result = Diagnosis("not converged", summary, [], [_longer(fit, file)])
    elif unsettled:
        summary = "Settled: the stable topics are at rest, though the sampler as a whole fails R-hat or ESS."
        result = Diagnosis("settled", summary, [_drift(fit, found[fit.method.objective])])
    elif not all(quantity.passed for quantity in quantities):
        summary = "Not converged: each chain has settled, but not in the same place as the others."
        result = Diagnosis("chains disagree", summary)
    elif len(chains) > 1:
        result = Diagnosis("converged", f"Converged: the {len(chains)} chains have settled and agree.")
    else:
        result = Diagnosis("converged", "Converged, as far as one chain can show: it has stopped moving.")
    result.quantities, result.longer_run = quantities, answer
    steps = [row for chain in chains for row in fit.setup.schedule.after_warmup(fit.chains[chain.number])]
    if divergences := int(sum(row.get("diverging", 0) for row in steps)):
        result.findings.append(f"{divergences:,} of {len(steps):,} steps diverged, which can bias the draws.")
        if divergences > MOST_DIVERGENCES * len(steps):
            result.status, result.summary = "not converged", "Not converged: too many steps diverged."
            result.longer_run = Answer(None, "Not known, while steps diverge.")
            result.advice.insert(0, "Fit again with target_accept=0.99, or with larger priors.")
    return result


def _shares_answer(fit: Record, best: MatchedChain) -> Answer:
    """Judged by what is reported: a large corpus fails R-hat over a drift that no reader would see."""
    stable = stability_of(fit).stable
    if not stable.any():
        return Answer(None, "")
    _, noise, drift = share_margins(fit, best)
    if drift is None:
        return Answer(None, "")
    still = np.abs(drift[stable]) <= SMALL_DRIFT * noise[stable]
    tally = f"the shares of {still.sum()} of the {len(still)} stable topics are at rest"
    if still.mean() >= AT_REST:
        return Answer(False, f"No: {tally}, well inside their intervals.")
    return Answer(True, f"Yes, it may: only {tally}.")


def _drift(fit: Record, values: np.ndarray) -> str:
    quarter = max(values.shape[1] // 4, 1)
    changes = (values[:, -quarter:].mean(axis=1) - values[:, :quarter].mean(axis=1)) / len(fit.corpus.words)
    change = changes[np.argmax(np.abs(changes))]
    return (
        f"From the first quarter of the draws to the last, the {fit.method.objective.replace('_', ' ')}"
        f" {'rose' if change > 0 else 'fell'} by {abs(change):.2g} per token. Intervals that come from the"
        " draws alone, such as those of words, are too narrow."
    )


def _optimiser(fit: Record, file: str) -> Diagnosis:
    objective = fit.method.objective.replace("_", " ").replace("elbo", "bound (ELBO)")
    note = (
        "This is an optimiser's approximation, so R-hat and effective sample size do not apply."
        " It finds a local optimum, and its intervals tend to be too narrow."
    )
    if all(chain.converged for chain in fit.chains):
        summary = f"Converged: the {objective} stopped rising after {fit.iterations:,} iterations."
        answer = Answer(False, "No: it stops here however many iterations it is allowed.")
        return Diagnosis("converged", summary, [note], longer_run=answer)
    schedule = fit.setup.schedule
    summary = f"Not converged: the {objective} had not levelled off by iteration {schedule.iterations:,}."
    advice = _longer(fit, file) if schedule.tolerance else "Set a tolerance above 0."
    answer = Answer(True, "Yes, it may: it has not met a tolerance.")
    return Diagnosis("not converged", summary, [note], [advice], longer_run=answer)


def _topics(fit: Record, chains: list[MatchedChain]) -> list[TopicCheck]:
    stability, words, unused = stability_of(fit), fit.top_words(5), fit.unused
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


def _judge_topics(fit: Record, result: Diagnosis, file: str) -> None:
    stability, used = stability_of(fit), [topic for topic in result.topics if not topic.unused]
    if spare := len(result.topics) - len(used):
        result.findings.append(f"Unused topics, which hold next to no tokens and are not compared: {spare}.")
    if not stability.known:
        result.other_seed = Answer(None, "Not known: this fit holds no independent run to compare with.")
        again = "Fit all the documents afresh" if fit.setup.start else "Fit again"
        if fit.model.topics > 1 and not fit.interrupted:
            result.advice.append(f"{again} with chains=4 (--chains 4) to see which topics are stable.")
        return
    if stability.is_noise:
        result.other_seed = Answer(True, "Yes, it may: words occur together no more than by chance here.")
        result.advice.append("Rely on no topic. Add documents, or check how the text was read.")
        return
    shaky = sorted((topic for topic in used if not topic.stable), key=lambda topic: topic.found)
    tally = f"{len(used) - len(shaky)} of the {len(used)} topics in use are stable across {stability.source}"
    if not shaky:
        result.other_seed = Answer(False, f"No: {tally}.")
        return
    result.other_seed = Answer(True, f"Yes{', in part' * (len(shaky) < len(used))}: {tally}.")
    named = [f"{topic.topic} ({' '.join(topic.words[:3])})" for topic in shaky]
    result.findings.append(f"Other runs found different topics in place of: {_listed(named)}.")
    if sets := [" + ".join(map(str, members)) for members in stability.together]:
        result.findings.append(f"Stable when taken together: {_listed(sets)}.")
    if result.chains > 1:
        result.findings.append(f"The fit's topics are those of chain {fit.best_chain}, the best.")
        if result.status == "converged" and any(topic.chains <= stability.chains for topic in shaky):
            result.status = "chains disagree"
            result.summary = "Not converged: each chain has settled, but they found different topics."
    result.advice.append(
        "Base conclusions on the stable topics. See what other runs made of the rest, with"
        f' fit.table("stability") or:\ntopicframe table {file} stability'
    )
    stable = len(used) - len(shaky)
    if not stable:
        result.advice.append("No topic is stable. The corpus may be too small for so many topics.")
    elif stable < READABLE * len(used):
        fewer = max(min(2 * stable, len(used) // 2), 2)
        result.advice.append(f"Most topics are unstable: fit again with topics={fewer} (--topics {fewer}).")
    if 0 < stable < MOSTLY * len(used) and 0 < len(fit.chains[fit.best_chain].searches) < THOROUGH:
        result.advice.append(
            f"More topics come back if you fit again with searches={THOROUGH} (--searches {THOROUGH})."
        )


def _listed(items: list[str]) -> str:
    return "; ".join(items[:LISTED]) + f"; and {len(items) - LISTED} more" * (len(items) > LISTED)
