"""A paragraph for a paper, built from the record of the run.

Models, parts, methods and starts supply their own words. Any option that none of them states is listed.
"""

import re
from collections.abc import Callable, Iterator
from numbers import Real
from string import Formatter

from topicframe.analysis import convergence
from topicframe.analysis.diagnosis import describe_errors, diagnose
from topicframe.analysis.estimator import estimator_wording
from topicframe.analysis.stability import stability_of
from topicframe.base.options import declared, values
from topicframe.contracts.registry import plugins
from topicframe.contracts.wording import Wording
from topicframe.results.merging import finest
from topicframe.results.record import Record, documents_withheld, setup_of

GREEK = {"alpha": "α", "beta": "β"}
PLAIN_NAME = re.compile(r"[\w-]{1,40}")  # any other text may be a path, or part of the user's data
FILTER_NOTE = re.compile(r"Dropped [^:]*\b(min_documents|max_share|max_words)=([\d.e-]+)")
FILTERS: dict[str, Callable[[str], str]] = {
    "min_documents": lambda least: f"Words in fewer than {least} documents were dropped.",
    "max_share": lambda share: f"Words in over {100 * float(share):g}% of the documents were dropped.",
    "max_words": lambda most: f"Only the {int(most):,} commonest words were kept.",
}
BY_WORDS = Wording(
    "The number of topics was chosen automatically, by comparing the eigenvalues of the words' co-occurrence"
    " with those of shuffled tokens (Horn 1965), up to a number that can be read.",
    ("Horn (1965). A rationale and test for the number of factors in factor analysis. Psychometrika 30.",),
)
BY_VECTORS = Wording(
    "The number of groups was chosen automatically, by the modularity (Newman and Girvan 2004) of the graph"
    " of nearest neighbours among the documents' vectors.",
    (
        "Newman and Girvan (2004). Finding and evaluating community structure in networks."
        " Physical Review E 69.",
    ),
)


class _Paragraph:
    """Keeps track of the works that have been cited, and of the options that have been stated."""

    def __init__(self) -> None:
        self.references: set[str] = set()
        self.stated: set[str] = set()

    def say(self, wording: Wording, options: object = None) -> str:
        """The text, with its braces filled in from a dataclass of options."""
        self.references.update(wording.references)
        if options is None:
            return wording.text
        self.stated.update(name for _, name, _, _ in Formatter().parse(wording.text) if name)
        return wording.text.format(**values(options))


def methods(fit: Record) -> str:
    """How the fit was made and checked, and then its references."""
    paragraph = _Paragraph()
    sentences = list(_preparation(fit, paragraph))
    if fit.method.kernel is None:
        given = f"The {fit.model.topics} topics were given to {_software(fit)}, not fitted by it."
        return " ".join([*sentences, given])
    for section in (_model, _inference, _priors, _other_options):
        sentences += section(finest(fit), paragraph)
    sentences += map(paragraph.say, run_wordings(fit))
    sentences += [*_checks(fit, paragraph), *_effects(fit, paragraph)]
    if documents_withheld(fit):
        sentences.append(
            "[This copy was saved without its documents, and lacks the options that describe them."
            " Take the paragraph for a paper from the full fit.]"
        )
    references = sorted(paragraph.references)
    return "\n".join([" ".join(filter(None, sentences)), *["", "References"] * bool(references), *references])


def _software(fit: Record) -> str:
    """The versions that did the work, which need not be the one that reads the fit."""
    return "topicframe " + " and then ".join(setup_of(fit).versions)


def _preparation(fit: Record, paragraph: _Paragraph) -> Iterator[str]:
    corpus = fit.corpus
    if corpus.recipe is not None:
        yield corpus.recipe.describe()
    if corpus.rules is not None:
        yield from corpus.rules.describe(withheld=documents_withheld(fit), notes=corpus.notes)
        paragraph.references.update(corpus.rules.references())
    else:  # counts have no rules, so only the notes say how they were filtered
        if any(note.startswith("Dropped") and "as stop words" in note for note in corpus.notes):
            yield "Stop words were removed."
        yield from (FILTERS[found[1]](found[2]) for found in map(FILTER_NOTE.match, corpus.notes) if found)
    words = f"{fit.tokens:,} tokens of {len(fit.vocabulary):,} distinct words"
    if len(corpus):
        parts = f", cut into {len(corpus):,} parts," if corpus.whole_count < len(corpus) else ""
        authors = f" by {len(fit.authors):,} authors" if fit.authors else ""
        yield f"The corpus had {corpus.whole_count:,} documents{authors}{parts} with {words}."
    elif documents_withheld(fit):
        yield f"The corpus had {words}."


def _model(fit: Record, paragraph: _Paragraph) -> Iterator[str]:
    model = fit.model
    # A subclass is another model, so it does not inherit its parent's words.
    wording = vars(type(model)).get("wording") or Wording(
        f"the model {plugins().model_name(model)!r} with {{topics}} topics"
    )
    yield f"We fitted {paragraph.say(wording, model)}."
    yield from (paragraph.say(part, model) for part in model.part_wordings())
    paragraph.stated.update(option.removesuffix("=") for option in model.options_in_use())


def _inference(fit: Record, paragraph: _Paragraph) -> Iterator[str]:
    setup, schedule, chains = setup_of(fit), setup_of(fit).schedule, len(fit.chains)
    method = paragraph.say(fit.method.wording or Wording(f"the method {fit.method.name!r}"), setup.options)
    yield f"Inference was by {method}, in {_software(fit)} with seed {fit.settings.seed}."
    if setup.start is not None:
        yield "The run started from the topics of an earlier fit."
    elif searches := len(fit.chains[fit.best_chain].searches):
        how = ""
        if name := getattr(setup.options, "start", None):
            how = " by " + paragraph.say(
                plugins().find("start", name).wording or Wording(f"the start {name!r}")
            )
        yield f"{'Each' if chains > 1 else 'The'} run started from {searches} independent searches{how}."
        paragraph.stated.update(
            ["start", *["searches"] * (getattr(setup.options, "searches", 0) == searches)]
        )
    paragraph.stated.update(["seed", "chains", "iterations"])
    if fit.interrupted:
        runs = f"The {chains} chains were" if chains > 1 else "The run was"
        yield f"{runs} interrupted after {fit.iterations:,} of {schedule.iterations:,} iterations."
    elif setup.is_sampler:
        yield (
            f"We ran {f'{chains} chains' if chains > 1 else 'one chain'} of {fit.iterations:,} iterations,"
            f" discarded the first {schedule.warmup:,} and averaged {len(fit.states):,} evenly spaced draws."
        )
        paragraph.stated.update(["warmup", "draws"])
    else:
        ending = "on meeting" if fit.converged else "without meeting"
        run = f"Of {chains} runs, the one reported" if chains > 1 else "It"
        yield (
            f"{run} stopped after {fit.iterations:,} of at most {schedule.iterations:,} passes,"
            f" {ending} a relative tolerance of {schedule.tolerance:g}."
        )
        paragraph.stated.add("tolerance")
    if schedule.tolerance == fit.method.tolerance:  # a saved fit spells that default out
        paragraph.stated.add("tolerance")
    if chains > 2:
        yield "The topics reported are those of the run that the others agreed with most."
    elif chains == 2:
        yield "The topics reported are those of one run: the first, unless the second fitted clearly better."


def _priors(fit: Record, paragraph: _Paragraph) -> Iterator[str]:
    asked, said = {} if documents_withheld(fit) else setup_of(fit).priors, []
    for name, value in fit.priors.items():
        low, high = value.min(), value.max()
        size = f"{low:.3g}" if low == high else f"{low:.3g} to {high:.3g}, with sum {value.sum():.3g}"
        how = ""
        if name in asked:
            how = f" (learnt, {asked[name].learn})" if asked[name].learn else " (fixed)"
        said.append(f"{GREEK.get(name, name)} = {size}{how}")
        paragraph.stated.add(name)
    if said:
        yield f"The Dirichlet priors were {_and(said)}."
    if setup_of(fit).is_sampler and any(prior.learn for prior in asked.values()):
        name = fit.settings.estimator
        how = paragraph.say(plugins().find("estimator", name).wording or Wording(f"the estimator {name!r}"))
        then = (
            "shared between the chains and held fixed"
            if setup_of(fit).schedule.shares_priors
            else "held fixed"
        )
        yield f"Priors were learnt during warm-up by {how}, and then {then}."
        paragraph.stated.add("estimator")


def _other_options(fit: Record, paragraph: _Paragraph) -> Iterator[str]:
    """Every option that is not at its default, and that no sentence so far has stated."""
    others = []
    for holder in (fit.model, setup_of(fit).options, fit.settings):
        for field in declared(holder):
            value = getattr(holder, field.name)
            is_default = value is field.default or (isinstance(value, Real | str) and value == field.default)
            # A field that is left out of the repr is what the model remembers, and no choice of the user's.
            if is_default or field.name in paragraph.stated or not field.repr:
                continue
            is_plain = isinstance(value, Real | None) or (
                isinstance(value, str) and (PLAIN_NAME.fullmatch(value) or value in fit.corpus.metadata)
            )
            others.append(f"{field.name}={value}" if is_plain else f"our own {field.name}")
    if others:
        yield f"We also set {_and(others)}."


def _checks(fit: Record, paragraph: _Paragraph) -> Iterator[str]:
    diagnosis, stability = diagnose(fit), stability_of(fit)
    if diagnosis.quantities:
        checked = Wording(
            f"Over {len(diagnosis.quantities)} summaries of the draws, the largest rank-normalised split"
            f" R-hat was {diagnosis.rhat:.3f} and the least effective sample size {diagnosis.ess:.0f},"
            f" so the run {'met' if diagnosis.converged else 'did not meet'} the usual limits for convergence"
            f" ({convergence.LIMITS}; Vehtari et al. 2021).",
            (convergence.REFERENCE,),
        )
        yield paragraph.say(checked)
        if not diagnosis.converged:
            yield from describe_errors(fit)
        if diagnosis.status == "not converged":
            yield "The draws had not come to rest."
    elif diagnosis.status == "too short":
        yield "The run was too short for its convergence to be judged."
    if not stability.known:
        yield "The stability of the topics across seeds was not assessed."
    elif stability.is_noise:
        yield "Words occurred together no more than by chance, so no topic was counted as stable."
    else:
        kinds = zip(stability.needed, ("searches", "other chains"), strict=True)
        needed = _and([f"{least} of the {what}" for least, what in kinds if least])
        yield (
            f"Of the {(~fit.unused).sum()} topics in use, {stability.stable.sum()} were stable across"
            f" {stability.source}: at least {needed} had a like topic with six of the same top ten words."
        )


def _effects(fit: Record, paragraph: _Paragraph) -> Iterator[str]:
    if len(fit.corpus) and (fit.corpus.metadata or fit.authors):
        yield paragraph.say(estimator_wording(fit))


def _and(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def run_wordings(fit: Record) -> list[Wording]:
    """They follow the sentences that describe `finest(fit)`, and quote no word of the corpus."""
    fine, wordings = finest(fit), []
    if setup_of(fine).choice:
        wordings.append(BY_VECTORS if fine.model.reads_vectors() else BY_WORDS)
    if fine is not fit:
        wordings.append(
            Wording(
                f"The {fine.model.topics} topics were then summed into {fit.model.topics}, by Ward's"
                " clustering of their words and documents; all results are for these."
            )
        )
    if count := sum(fit.automatic_names):
        wordings.append(Wording(f"The names of {count} of the topics were made automatically."))
    return wordings
