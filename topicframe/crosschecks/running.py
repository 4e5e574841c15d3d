"""Chooses the reference, the sample and the length of the runs."""

from dataclasses import replace
from typing import Any

import numpy as np

from topicframe import options as declared
from topicframe.corpus import Corpus
from topicframe.crosschecks.comparison import compare
from topicframe.crosschecks.exact import ExactPosterior, can_enumerate, exact_posterior, has_few_assignments
from topicframe.crosschecks.problem import enumerable_part, small_sample, with_fixed_priors
from topicframe.crosschecks.result import Crosscheck
from topicframe.errors import InputError, whole_number
from topicframe.fitted import Fit
from topicframe.fitting import configure, fit
from topicframe.registry import plugins
from topicframe.specs import Method, Model

# A corpus within these sizes is used whole. A larger one is sampled.
WHOLE = {"documents": 30, "tokens": 1200, "words": 30, "authors": 30}
WHOLE_ASSIGNMENTS = 70_000
SAMPLE = {"documents": 16, "length": 8, "words": 10}
TINY_SAMPLE = {"documents": 8, "length": 4, "words": 4}
SAMPLE_ASSIGNMENTS = 7000
MAX_TOPICS = 100
MAX_COMPARED = 200_000_000  # numbers held for one side: draws x cells

CHAINS = 4
WARMUP = 500
DRAWS = 2000  # per chain
THINNING = 2
LONGER = 5  # a method that leaves the answer open runs once more, this many times as long


def crosscheck(
    corpus: Corpus,
    model: str | Model | type[Model] = "lda",
    *,
    method: str | None = None,
    reference: str | None = None,
    reference_options: dict[str, Any] | None = None,
    sample: bool = True,
    threads: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Crosscheck:
    """Compare a method's posterior with a reference's: "exact", "nuts", "advi" or any other method.

    `options` are those of `fit`. Priors that would be learnt are fixed. A corpus too large for the
    reference is sampled, unless `sample` is False. The default reference is "exact" if the whole corpus
    can be enumerated, else "nuts".
    """
    if not isinstance(corpus, Corpus) or not len(corpus.words):
        raise InputError(
            "crosscheck needs a Corpus with some tokens. Use topicframe.read or Corpus.from_texts."
        )
    built, record, _, settings = configure(model, method, **options)
    if built.topics > MAX_TOPICS:
        raise InputError(f"crosscheck takes at most {MAX_TOPICS} topics. A few are enough to test a method.")
    built.priors(corpus)  # the model refuses a corpus that does not suit it
    name = reference or _default_reference(built, record, corpus)
    if name == "exact" and (reference_options or not can_enumerate(built)):
        raise InputError(
            "The reference 'exact' takes no options, and needs a model with choices, log_joint and "
            "conditional. Try reference='nuts'."
        )
    if sample:
        built, corpus = _within_reach(built, corpus, name, np.random.default_rng(settings.seed))
    built = with_fixed_priors(built, corpus, uneven=name == "exact")
    own = {key: value for key, value in options.items() if key not in declared.values(built)}
    own = long_run(record, own, THINNING)
    _refuse_too_large(corpus, own)
    if name == "exact":
        truth: Fit | ExactPosterior = exact_posterior(built, corpus)
    else:
        theirs = long_run(
            plugins().method(name, built), {"seed": settings.seed + 1, **(reference_options or {})}
        )
        _refuse_too_large(corpus, theirs)
        truth = fit(corpus, built, method=name, threads=threads, progress=progress, **theirs)

    def attempt(**longer: Any) -> Crosscheck:
        run = own | longer
        return compare(
            fit(corpus, built, method=record.name, threads=threads, progress=progress, **run), truth
        )

    result = attempt()
    if result.longer_run_may_help and not record.needs and "iterations" not in options:
        return attempt(iterations=LONGER * own["iterations"], warmup=LONGER * own["warmup"])
    return result


def long_run(method: Method, options: dict[str, Any], thinning: int = 1) -> dict[str, Any]:
    """The options of `fit`, with enough chains and draws for a comparison wherever none are given."""
    if method.kind != "sampler":
        return options
    run = {"chains": CHAINS, "draws": DRAWS, **options}
    if "iterations" not in run:
        run.setdefault("warmup", WARMUP)
        # A generic sampler's step is a whole trajectory, so its draws need no thinning.
        run["iterations"] = run["warmup"] + run["draws"] * (1 if method.needs else thinning)
    return run


def _default_reference(model: Model, method: Method, corpus: Corpus) -> str:
    has_nuts = method.name != "nuts" and any(other.name == "nuts" for other in plugins().methods(model))
    if can_enumerate(model) and (not has_nuts or _enumerable_whole(model, corpus)):
        return "exact"
    if has_nuts:
        return "nuts"
    raise InputError(
        "No reference serves this model and method. Give the model pymc_model, or choices, log_joint and "
        "conditional; or name another method with reference= (--reference)."
    )


def _is_small(corpus: Corpus) -> bool:
    sizes = len(corpus), len(corpus.words), len(corpus.vocabulary), len(corpus.author_names)
    return all(size <= most for size, most in zip(sizes, WHOLE.values(), strict=True))


def _enumerable_whole(model: Model, corpus: Corpus) -> bool:
    return _is_small(corpus) and has_few_assignments(model, corpus, WHOLE_ASSIGNMENTS)


def _within_reach(
    model: Model, corpus: Corpus, reference: str, rng: np.random.Generator
) -> tuple[Model, Corpus]:
    if _enumerable_whole(model, corpus) if reference == "exact" else _is_small(corpus):
        return model, corpus
    part = small_sample(corpus, **(TINY_SAMPLE if reference == "exact" else SAMPLE), rng=rng)
    if np.ndim(beta := getattr(model, "beta", None)):
        positions = [corpus.vocabulary.index(word) for word in part.vocabulary]
        model = replace(model, beta=np.asarray(beta)[positions])  # type: ignore[call-arg]
    return model, enumerable_part(model, part, SAMPLE_ASSIGNMENTS) if reference == "exact" else part


def _refuse_too_large(corpus: Corpus, run: dict[str, Any]) -> None:
    rows = len(corpus) + len(corpus.vocabulary) + len(corpus.author_names)
    draws = whole_number("chains", run.get("chains", 1)) * whole_number("draws", run.get("draws", DRAWS))
    if draws * (rows**2 + len(corpus.words)) > MAX_COMPARED:
        raise InputError(
            "That is too much to compare. Take fewer draws, or let crosscheck sample the corpus."
        )
