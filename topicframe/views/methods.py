"""A paragraph for a paper. Models, parts, methods and starts supply their own words."""

import re
from typing import Any

from topicframe.analysis.diagnosis import diagnose
from topicframe.analysis.stability import stability_of
from topicframe.base.options import values
from topicframe.contracts.registry import plugins
from topicframe.contracts.wording import Wording
from topicframe.results.record import Record
from topicframe.version import __version__

GREEK = {"alpha": "α", "beta": "β"}
# The corpus's notes name the filters that dropped words.
FILTER_NOTE = re.compile(r"Dropped [^:]*\b(min_documents|max_share|max_words)=([\d.e-]+)")


def methods(fit: Record) -> str:
    cited: list[str] = []

    def say(wording: Wording | None, plain: str, holder: Any = None) -> str:
        if wording is None:
            return plain
        cited.extend(wording.references)
        return wording.text if holder is None else wording.text.format(**values(holder))

    model, setup = fit.model, fit.setup
    sentences = _preparation(fit)
    if fit.method.kernel is None:
        sentences.append(
            f"The {model.topics} topics were given to topicframe {__version__}, not fitted by it."
        )
        return " ".join(sentences)
    plain = f"the model {plugins().model_name(model)!r} with {model.topics} topics"
    sentences.append(f"We fitted {say(vars(type(model)).get('wording'), plain, model)}.")
    sentences += [say(wording, "", model) for wording in model.part_wordings()]
    method = say(fit.method.wording, f"the method {fit.method.name!r}", setup.options)
    sentences.append(f"Inference was by {method}, in topicframe {__version__} with seed {fit.settings.seed}.")
    if setup.start is not None:
        sentences.append("The run started from an earlier fit to some of the documents.")
    elif searches := len(fit.chains[fit.best_chain].searches):
        name = getattr(setup.options, "start", None)
        how = name and say(plugins().find("start", name).wording, f"the start {name!r}")
        pooled = f"the pooled topics of {searches} independent searches"
        sentences.append(f"{'Each' if len(fit.chains) > 1 else 'The'} run started from {pooled}")
        sentences[-1] += f" by {how}." if how else "."
    sentences += [_run(fit), *_priors(fit)]
    if setup.is_sampler and len(fit.corpus) and any(prior.learn for prior in setup.priors.values()):
        name = fit.settings.estimator
        how = say(plugins().find("estimator", name).wording, f"the estimator {name!r}")
        then = "shared between the chains and held fixed" if setup.schedule.shares_priors else "held fixed"
        sentences.append(f"Priors were learnt during warm-up by {how}, and then {then}.")
    paragraph = " ".join([*sentences, *_checks(fit)])
    return "\n".join([paragraph, *["", "References"] * bool(cited), *sorted(set(cited))])


def _preparation(fit: Record) -> list[str]:
    corpus, rules, said = fit.corpus, fit.corpus.rules, []
    if rules is not None:
        tokeniser = {"words": "into words", "whitespace": "at white space"}.get(rules.tokeniser)
        said.append(f"Texts were split {tokeniser or f'by the tokeniser {rules.tokeniser}'}")
        said[-1] += " and put in lower case." if rules.lowercase else "."
        removed = [f"{len(rules.stop_words):,} stop words"] if rules.stop_words else []
        if fit.documents_withheld and removed:  # it keeps only some of them
            removed = ["stop words"]
        removed += ["numbers"] * (not rules.numbers)
        removed += [f"words of fewer than {rules.min_length} letters"] * (rules.min_length > 1)
        said += [f"We removed {_and(removed)}."] * bool(removed)
        said += [f"We joined {len(rules.phrases):,} common pairs of words."] * bool(rules.phrases)
    filters = {
        "min_documents": lambda least: f"Words in fewer than {least} documents were dropped.",
        "max_share": lambda share: f"Words in over {100 * float(share):g}% of the documents were dropped.",
        "max_words": lambda most: f"Only the {int(most):,} commonest words were kept.",
    }
    for match in filter(None, map(FILTER_NOTE.match, corpus.notes)):
        name, value = match.groups()
        said.append(filters[name](value))
    words = f"{fit.tokens:,} tokens of {len(fit.vocabulary):,} distinct words"
    if len(corpus):
        parts = f", cut into {len(corpus):,} parts," if corpus.whole_count < len(corpus) else ""
        authors = f" by {len(fit.authors):,} authors" if fit.authors else ""
        said.append(f"The corpus had {corpus.whole_count:,} documents{authors}{parts} with {words}.")
    elif fit.documents_withheld:
        said.append(f"The corpus had {words}.")
    return said


def _run(fit: Record) -> str:
    chains, best = len(fit.chains), "; estimates are from the one with the highest objective"
    if fit.interrupted:
        return f"The run was interrupted after {fit.iterations:,} iterations."
    if not fit.setup.is_sampler:
        runs = f" There were {chains} runs{best}." * (chains > 1)
        return f"It stopped after {fit.iterations:,} passes.{runs}"
    return (
        f"We ran {f'{chains} chains' if chains > 1 else 'one chain'} of {fit.iterations:,} iterations,"
        f" discarded the first {fit.setup.schedule.warmup:,} and averaged {len(fit.states):,}"
        f" evenly spaced draws{best * (chains > 1)}."
    )


def _priors(fit: Record) -> list[str]:
    declared, said = {} if fit.documents_withheld else fit.setup.priors, []
    for name, value in fit.priors.items():
        low, high = value.min(), value.max()
        size = f"{low:.3g}" if low == high else f"{low:.3g} to {high:.3g}, with sum {value.sum():.3g}"
        how = "" if name not in declared else " (learnt)" if declared[name].learn else " (fixed)"
        said.append(f"{GREEK.get(name, name)} = {size}{how}")
    return [f"The Dirichlet priors were {_and(said)}."] * bool(said)


def _checks(fit: Record) -> list[str]:
    diagnosis, stability, said = diagnose(fit), stability_of(fit), []
    if diagnosis.quantities:
        failed = sum(not quantity.passed for quantity in diagnosis.quantities)
        said.append(
            f"Over {len(diagnosis.quantities)} summaries of the draws, the largest rank-normalised split"
            f" R-hat was {diagnosis.rhat:.2f} and the least effective sample size {diagnosis.ess:.0f};"
            f" {failed or 'none'} failed the limits for so many draws."
        )
    verdicts = {
        "converged": "The run passed its checks of convergence.",
        "settled": "The run had not converged by those limits, but the stable topics' shares were at rest.",
        "chains disagree": "The chains settled in different places.",
        "unknown": "Convergence cannot be judged from this file.",
    }
    said.append(verdicts.get(diagnosis.status, "The run had not converged."))
    if not stability.known:
        return [*said, "The stability of the topics across seeds was not assessed."]
    if stability.is_noise:
        return [*said, "Words occurred together no more than by chance, so no topic was counted as stable."]
    kinds = zip(stability.needed, ("searches", "other chains"), strict=True)
    needed = _and([f"{least} of the {kind}" for least, kind in kinds if least])
    said.append(
        f"Of the {(~fit.unused).sum()} topics in use, {stability.stable.sum()} were stable across"
        f" {stability.source}: at least {needed} had a like topic with six of the same top ten words."
    )
    return said


def _and(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
