"""Chooses the reference, the sample and the length of the runs."""

from dataclasses import replace
from typing import Any

import numpy as np

from topicframe.base.options import among, values
from topicframe.checks.comparison import DOUBT, compare
from topicframe.checks.exact import ExactPosterior, can_enumerate, exact_posterior, has_few_assignments
from topicframe.checks.full_length import at_full_length
from topicframe.checks.problem import enumerable_part, small_sample, with_few_columns, with_fixed_priors
from topicframe.checks.result import Crosscheck
from topicframe.contracts.method import Method
from topicframe.contracts.model import Model
from topicframe.contracts.registry import plugins
from topicframe.corpus import Corpus
from topicframe.errors import InputError, whole_number
from topicframe.results.create import configure, finished_fit
from topicframe.results.fit import Fit

# A corpus within these sizes is used whole. A larger one is sampled.
WHOLE = {"documents": 30, "tokens": 1200, "words": 30, "authors": 30}
WHOLE_ASSIGNMENTS = 70_000
SAMPLE = {"documents": 16, "length": 8, "words": 10}
TINY_SAMPLE = {"documents": 8, "length": 4, "words": 4}
SAMPLE_ASSIGNMENTS = 7000
MOST_ENUMERATED_TOPICS = 9  # with more, under four tokens fit
MAX_TOPICS = 100
MAX_COMPARED = 200_000_000  # numbers held for one side: draws x cells

CHAINS = 4
WARMUP = 300
DRAWS = 2500  # per chain
GENERIC_DRAWS = 1250  # a step of NUTS is a whole trajectory: slow, but in no need of thinning
THINNING = 2
THREADS = 2  # per chain
LONGER = 5  # a method that leaves the answer open runs once more, this many times as long
# For NUTS, once more, if it cannot judge: a prior that is itself drawn makes a funnel.
CAREFUL = {"target_accept": 0.99, "draws": 2 * GENERIC_DRAWS}


def crosscheck(
    corpus: Corpus,
    model: str | Model | type[Model] = "lda",
    *,
    method: str | None = None,
    reference: str | None = None,
    reference_options: dict[str, Any] | None = None,
    sample: bool = True,
    **options: Any,
) -> Crosscheck:
    """Compare a method's posterior with a reference's: "exact", "nuts", "advi" or any other method.

    `options` are those of `fit`. Priors that would be learnt are fixed. A corpus too large for the
    reference is sampled, unless `sample` is False. With no reference named, a sampler gets "exact",
    which sees the smallest errors, and then "nuts", which reaches a larger sample, and then
    simulated corpora whose documents are as long as the corpus's own.
    """
    if not isinstance(corpus, Corpus) or not len(corpus.words):
        raise InputError("crosscheck needs a Corpus with tokens. Use topicframe.read or Corpus.from_texts.")
    built, record, _, settings = configure(model, method, **options)
    whole_number("For a crosscheck, topics", built.topics, most=MAX_TOPICS)
    built.priors(corpus)  # the model refuses a corpus that does not suit it
    if reference is not None and str(reference) != "exact":
        plugins().method(reference, built)
    if reference_options and reference in (None, "exact"):
        raise InputError("reference_options needs a reference that takes options, such as reference='nuts'.")
    if reference == "exact" and not can_enumerate(built):
        raise InputError("The model lacks choices, log_joint or conditional. Try the reference 'nuts'.")
    own = {key: value for key, value in options.items() if key not in values(built)}
    theirs: dict[str, Any] = {key: own[key] for key in ("threads", "progress") if key in own}
    theirs |= {"seed": settings.seed + 1, **(reference_options or {})}
    built, corpus = with_few_columns(built, corpus) if sample else (built.adapted(corpus), corpus)
    results = []
    for name in [reference] if reference else _default_references(built, record, corpus, sample):
        problem = _within_reach(built, corpus, name, settings.seed) if sample else (built, corpus)
        results.append(_against(*problem, record, own, name, theirs))
        if results[-1].verdict == "fail":
            break
    best = next((one for one in reversed(results) if one.verdict != "inconclusive"), results[-1])
    notes = [
        f" Against {one.names[1]}, on {len(one.fit.corpus.words):,} tokens: {one.verdict}."
        for one in results
        if one is not best
    ]
    best = replace(best, reason=best.reason + "".join(notes))
    tried = max(one.fit.corpus.lengths.max() for one in results)
    beyond = corpus.lengths.max() > tried or best.not_compared
    if (
        reference is None
        and beyond
        and best.verdict != "fail"
        and record.kind == "sampler"
        and not record.needs
    ):
        run = {"method": record.name, **among(own, record.options)}
        verdict, note = at_full_length(built, corpus, run, settings.seed)
        if verdict == "fail":
            return replace(best, verdict=verdict, reason=f"{note} On the small sample: {best.verdict}.")
        return replace(best, reason=f"{best.reason} {note}")
    return best


def _against(
    model: Model, corpus: Corpus, method: Method, own: dict[str, Any], reference: str, theirs: dict[str, Any]
) -> Crosscheck:
    model = with_fixed_priors(model, corpus, uneven=reference == "exact")
    run = _long_run(method, corpus, own)
    truth: Fit | ExactPosterior
    if reference == "exact":
        if not has_few_assignments(model, corpus, _most_states(corpus)):
            raise InputError("There are too many assignments to compare. Let the corpus be sampled.")
        truth = exact_posterior(model, corpus)
    else:
        truth = finished_fit(corpus, model, **_long_run(plugins().method(reference, model), corpus, theirs))
    if "threads" not in own and not method.needs and _depends_on_threads(corpus, model, run):
        run["threads"] = THREADS * run.get("chains", 1)
    fit = finished_fit(corpus, model, **run)
    result = compare(fit, truth)
    if (
        reference == "nuts"
        and result.reason.startswith(DOUBT)
        and theirs.keys() <= {"seed", "threads", "progress"}
    ):
        careful = _long_run(plugins().method(reference, model), corpus, theirs | CAREFUL)
        truth = finished_fit(corpus, model, **careful)
        result = compare(fit, truth)
    if result.longer_run_may_help and not method.needs and "iterations" not in own:
        run |= {"iterations": LONGER * run["iterations"], "warmup": LONGER * run["warmup"]}
        return compare(finished_fit(corpus, model, **run), truth)
    return result


def _long_run(method: Method, corpus: Corpus, options: dict[str, Any]) -> dict[str, Any]:
    """The options of `fit`, with enough chains and draws for a comparison wherever none are given."""
    # On so little work, threads only wait for each other.
    run = {"method": method.name, "threads": 1, "draws": GENERIC_DRAWS if method.needs else DRAWS, **options}
    if method.kind == "sampler":
        run.setdefault("chains", CHAINS)
    draws = whole_number("chains", run.get("chains", 1)) * whole_number("draws", run["draws"])
    if max(draws, DRAWS) > _most_states(corpus):
        raise InputError("That is too much to compare. Take fewer draws, or let the corpus be sampled.")
    if method.kind == "sampler" and "iterations" not in run:
        warmup = whole_number("warmup", run.setdefault("warmup", WARMUP), 0)
        run["iterations"] = warmup + run["draws"] * (1 if method.needs else THINNING)
    return run


def _most_states(corpus: Corpus) -> int:
    """How many states' quantities fit in memory."""
    rows = len(corpus) + len(corpus.vocabulary) + len(corpus.author_names)
    return MAX_COMPARED // (rows**2 + len(corpus.words))


def _depends_on_threads(corpus: Corpus, model: Model, run: dict[str, Any]) -> bool:
    """No method should. One that does is judged as it runs on several."""
    short: dict[str, Any] = run | {"chains": 1, "iterations": 20, "warmup": 0, "progress": False}
    del short["threads"]
    return not same_draws(*(finished_fit(corpus, model, threads=number, **short) for number in (1, THREADS)))


def same_draws(first: Fit, second: Fit) -> bool:
    ours, theirs = ([state for chain in one.chains for state in chain.states] for one in (first, second))
    return len(ours) == len(theirs) and all(
        a.tables.keys() == b.tables.keys()
        and all(np.array_equal(a.tables[name].mean(), b.tables[name].mean()) for name in a.tables)
        for a, b in zip(ours, theirs, strict=True)
    )


def _default_references(model: Model, method: Method, corpus: Corpus, sample: bool) -> list[str]:
    if can_enumerate(model) and _enumerable_whole(model, corpus):
        return ["exact"]
    nuts = method.name != "nuts" and any(other.name == "nuts" for other in plugins().methods(model))
    worthwhile = sample and method.kind == "sampler" and model.topics <= MOST_ENUMERATED_TOPICS
    exact = can_enumerate(model) and (worthwhile or not nuts)
    if not (exact or nuts):
        raise InputError(
            "No reference serves this model and method. Give the model pymc_model, or choices, log_joint and "
            "conditional; or name another method with reference= (--reference)."
        )
    return ["exact"] * exact + ["nuts"] * nuts


def _is_small(corpus: Corpus) -> bool:
    sizes = len(corpus), len(corpus.words), len(corpus.vocabulary), len(corpus.author_names)
    return all(size <= most for size, most in zip(sizes, WHOLE.values(), strict=True))


def _enumerable_whole(model: Model, corpus: Corpus) -> bool:
    return _is_small(corpus) and has_few_assignments(
        model, corpus, min(WHOLE_ASSIGNMENTS, _most_states(corpus))
    )


def _within_reach(model: Model, corpus: Corpus, reference: str, seed: int) -> tuple[Model, Corpus]:
    if _enumerable_whole(model, corpus) if reference == "exact" else _is_small(corpus):
        return model, corpus
    part = small_sample(
        corpus, **(TINY_SAMPLE if reference == "exact" else SAMPLE), rng=np.random.default_rng(seed)
    )
    if np.ndim(beta := getattr(model, "beta", 0)):
        positions = [corpus.vocabulary.index(word) for word in part.vocabulary]
        model = replace(model, beta=np.asarray(beta)[positions])  # type: ignore[call-arg]
    return model, enumerable_part(model, part, SAMPLE_ASSIGNMENTS) if reference == "exact" else part
