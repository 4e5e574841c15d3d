"""Whether to trust a fit, in plain words."""

import math
import textwrap
from dataclasses import asdict, dataclass, field
from html import escape
from typing import Any

import numpy as np

from topicframe.base.options import NoOptions, build
from topicframe.diagnostics.convergence import LEAST_VALUES, Quantity, assess, series
from topicframe.errors import printable_lines
from topicframe.matching import SAME_FROM, MatchedChain, match_chains, overlaps
from topicframe.results.fit import Fit

MOST_DIVERGENCES = 0.01  # of the steps after warm-up
SMALL_DRIFT = 0.01  # of the objective, per token
LISTED = 10  # topics named in the text


@dataclass(frozen=True)
class TopicCheck:
    """`overlap` is the least with its match in another chain, or between the halves of a single chain."""

    topic: int
    words: list[str]
    unused: bool
    overlap: float | None
    chains: int  # that found it
    stable: bool | None


@dataclass(repr=False)
class Diagnosis:
    """`status` is one of: converged, not converged, chains disagree, too short, interrupted, unknown."""

    status: str
    summary: str
    findings: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    chains: int = 1
    quantities: list[Quantity] = field(default_factory=list)  # none for a variational fit
    topics: list[TopicCheck] = field(default_factory=list)

    @property
    def converged(self) -> bool | None:
        return None if self.status == "unknown" else self.status == "converged"

    @property
    def rhat(self) -> float | None:
        """The worst R-hat."""
        return max((quantity.rhat for quantity in self.quantities), default=None)

    @property
    def ess(self) -> float | None:
        """The smallest effective sample size."""
        return min((quantity.ess for quantity in self.quantities), default=None)

    def to_dict(self) -> dict[str, Any]:
        """Everything, as values that strict JSON can hold. An infinite R-hat becomes None."""

        def finite(items: Any) -> dict[str, Any]:
            return {k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in items}

        extremes = [("converged", self.converged), ("rhat", self.rhat), ("ess", self.ess)]
        return finite(extremes) | asdict(self, dict_factory=finite)

    def __repr__(self) -> str:
        parts = [textwrap.fill(text, 100) for text in (self.summary, *self.findings)]
        if self.quantities:
            rows = [f"{'quantity':<18}{'R-hat':>7}{'limit':>7}{'ESS':>7}{'values':>8}"]
            rows += [
                f"{q.name:<18}{q.rhat:7.2f}{q.rhat_limit:7.2f}{q.ess:7.0f}{q.values * self.chains:8}"
                + ("" if q.passed else "  failed")
                for q in self.quantities
            ]
            parts.append("\n".join(rows))
        steps = [
            textwrap.fill(text, 100, initial_indent="- ", subsequent_indent="  ") for text in self.advice
        ]
        return printable_lines("\n\n".join([*parts, "\n".join(["What to do next:", *steps])]))

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def diagnose(fit: Fit, **options: Any) -> Diagnosis:
    """Has it converged, which topics come back in every chain, and what to do next."""
    build(options, NoOptions)
    if fit.documents_withheld or fit.method.kernel is None:
        summary = "These topics came from another tool, so there is no run to judge."
        if fit.documents_withheld:
            summary = "These topics were saved without their documents, so the run cannot be judged."
        return Diagnosis("unknown", summary, [], ["Score them on held-out documents with evaluate."])
    chains = match_chains(fit)
    result = _sampler(fit, chains) if fit.setup.is_sampler else _optimiser(fit)
    result.chains = len(chains)
    if fit.interrupted:
        result.status, result.advice = "interrupted", ["Finish the run with resume."]
        planned = fit.setup.schedule.iterations
        result.summary = f"Not converged: the run was interrupted before its {planned:,} iterations."
    result.topics = _topics(fit, chains)
    _judge_topics(fit, result)
    result.advice = result.advice or [
        "Nothing more is needed. Convergence does not show that the model fits: see evaluate."
    ]
    return result


def _sampler(fit: Fit, chains: list[MatchedChain]) -> Diagnosis:
    found = series(fit, {chain.number: chain.states for chain in chains})
    quantities = [assess(name, values) for name, values in found.items() if values.shape[1] >= LEAST_VALUES]
    longer = f"Run longer: resume with iterations={max(fit.iterations, fit.method.iterations):,} more."
    if not quantities:
        summary = (
            f"Not converged: a run of {fit.iterations:,} iterations is too short to"
            f" judge. That takes at least {LEAST_VALUES} draws after warm-up."
        )
        more = (
            longer
            if fit.iterations < fit.method.iterations
            else f"Fit again with draws={LEAST_VALUES} or more."
        )
        return Diagnosis("too short", summary, [], [more])
    if all(quantity.passed for quantity in quantities):
        result = Diagnosis("converged", f"Converged: the {len(chains)} chains have settled and agree.")
        if len(chains) == 1:
            result.summary = "Converged, as far as one chain can show: it has stopped moving."
    elif all(quantity.settled for quantity in quantities):
        summary = "Not converged: each chain has settled, but not in the same place as the others."
        result = Diagnosis(
            "chains disagree", summary, [], [longer + " Chains in different optima may never agree."]
        )
    else:
        result = Diagnosis(
            "not converged", "Not converged: the draws still drift, or move too slowly.", [], [longer]
        )
        result.findings.append(_drift(fit, found[fit.method.objective]))
    result.quantities = quantities
    steps = [row for chain in chains for row in fit.setup.schedule.after_warmup(fit.chains[chain.number])]
    if divergences := int(sum(row.get("diverging", 0) for row in steps)):
        result.findings.append(f"{divergences:,} of {len(steps):,} steps diverged, which can bias the draws.")
        if divergences > MOST_DIVERGENCES * len(steps):
            result.status, result.summary = "not converged", "Not converged: too many steps diverged."
            result.advice.insert(0, "Fit again with target_accept=0.99, or with larger priors.")
    return result


def _drift(fit: Fit, values: np.ndarray) -> str:
    """How much the drift matters: a long run on a large corpus can fail R-hat over a trifle."""
    quarter = max(values.shape[1] // 4, 1)
    changes = (values[:, -quarter:].mean(axis=1) - values[:, :quarter].mean(axis=1)) / len(fit.corpus.words)
    change = changes[np.argmax(np.abs(changes))]
    text = (
        f"From the first quarter of the draws to the last, the {fit.method.objective.replace('_', ' ')}"
        f" {'rose' if change > 0 else 'fell'} by {abs(change):.2g} per token."
    )
    if abs(change) < SMALL_DRIFT:
        text += (
            " That is small: stable topics are fit to read, but intervals from these draws are too narrow."
        )
    return text


def _optimiser(fit: Fit) -> Diagnosis:
    objective = fit.method.objective.replace("_", " ").replace("elbo", "bound (ELBO)")
    note = (
        "This is an optimiser's approximation, so R-hat and effective sample size do not apply."
        " It finds a local optimum, and its intervals tend to be too narrow."
    )
    if all(chain.converged for chain in fit.chains):
        summary = f"Converged: the {objective} stopped rising after {fit.iterations:,} iterations."
        return Diagnosis("converged", summary, [note])
    schedule = fit.setup.schedule
    summary = f"Not converged: the {objective} had not levelled off by iteration {schedule.iterations:,}."
    advice = f"Run longer: resume with iterations={max(fit.iterations, fit.method.iterations):,} more."
    return Diagnosis(
        "not converged", summary, [note], [advice if schedule.tolerance else "Set a tolerance above 0."]
    )


def _topics(fit: Fit, chains: list[MatchedChain]) -> list[TopicCheck]:
    count, overlap, stable = fit.model.topics, None, None
    found = np.sum([chain.same for chain in chains], axis=0)
    if len(chains) > 1:
        overlap, stable = np.min([chain.overlap for chain in chains], axis=0), found == len(chains)
    elif fit.setup.is_sampler and (half := len(chains[0].states) // 2) >= 2:
        early, late = (chains[0].topic_word(part) for part in (slice(half), slice(half, None)))
        overlap = np.array([overlaps(a[None], b[None]).item() for a, b in zip(early, late, strict=True)])
        stable = overlap >= SAME_FROM
    words, unused = fit.top_words(5), fit.unused
    return [
        TopicCheck(
            k, words[k], bool(unused[k]), None if overlap is None else float(overlap[k]), int(found[k]),
            None if stable is None else bool(stable[k]),
        )
        for k in range(count)
    ]  # fmt: skip


def _judge_topics(fit: Fit, result: Diagnosis) -> None:
    used = [topic for topic in result.topics if not topic.unused]
    shaky = sorted((topic for topic in used if topic.stable is False), key=lambda topic: topic.overlap or 0)
    tally = f"{len(used) - len(shaky)} of {len(used)} topics in use"
    named = "; ".join(f"{t.topic} ({' '.join(t.words[:3])})" for t in shaky[:LISTED])
    named += f"; and {len(shaky) - LISTED} more" if len(shaky) > LISTED else ""
    if result.chains > 1:
        result.findings.append(f"{tally} come back in each of the {result.chains} chains.")
        if shaky:
            result.findings[-1] += (
                f" The chains found different topics in place of: {named}."
                f" The fit's topics are those of chain {fit.best_chain}, the best; chains are never averaged."
            )
            result.advice.append(
                "Base conclusions on the topics that come back. If many do not, try fewer topics: see select."
            )
            if result.status == "converged":
                result.status = "chains disagree"
                result.summary = "Not converged: each chain has settled, but they found different topics."
    else:
        if used[0].stable is not None:
            result.findings.append(f"{tally} held still from the first half of the draws to the second.")
            result.findings[-1] += f" These did not: {named}." if shaky else ""
        if shaky and result.status == "converged":
            result.advice.append("Do not rely on the topics that moved: the corpus does not pin them down.")
        result.advice.append("Fit with chains=4 to see which topics come back from other starts.")
    if spare := len(result.topics) - len(used):
        result.findings.append(f"Unused topics, which hold next to no tokens and are not compared: {spare}.")
