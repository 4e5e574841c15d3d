"""The ladder: enumeration of a tiny sample, NUTS on a small one, and calibration at length."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from topicframe.base.options import among, values
from topicframe.checks.comparison import compare
from topicframe.checks.exact import can_enumerate, exact_posterior, has_few_assignments
from topicframe.checks.full_length import at_full_length
from topicframe.checks.problem import (
    enumerable_part,
    fit_as_it_is,
    small_sample,
    with_few_columns,
    with_fixed_priors,
)
from topicframe.checks.result import Crosscheck, Verdict
from topicframe.contracts.method import Method
from topicframe.contracts.model import ENUMERATION, Model
from topicframe.contracts.registry import plugins
from topicframe.corpus import Corpus
from topicframe.errors import InputError, whole_number
from topicframe.results.create import configure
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
LONGER = 5  # a side that leaves the answer open runs once more, this many times as long
CAREFUL = {"target_accept": 0.99}  # or with shorter steps, since a prior that is itself drawn makes a funnel


def crosscheck(
    corpus: Corpus,
    model: str | Model | type[Model] = "lda",
    *,
    method: str | None = None,
    reference: str | None = None,
    reference_options: Mapping[str, object] | None = None,
    sample: bool = True,
    **options: Any,
) -> Crosscheck:
    """Compare a method's posterior with a reference's.

    Priors that would be learnt are fixed. With no reference named, a sampler gets "exact", which sees the
    smallest errors, then "nuts", which reaches a larger sample, and then simulated corpora whose documents
    are as long as the corpus's own.

    Parameters
    ----------
    corpus
        The documents.
    model
        A model, as for `fit`.
    method
        The method to test; by default the model's own.
    reference
        "exact", "nuts", "advi" or any other method.
    reference_options
        Options of `fit` for the reference alone.
    sample
        Take a sample of a corpus that is too large for the reference.
    """
    if not isinstance(corpus, Corpus) or not len(corpus.words):
        raise InputError("crosscheck needs a Corpus with tokens. Use topicframe.read or Corpus.from_texts.")
    built, record, _, settings = configure(model, method, **options)
    whole_number("For a crosscheck, topics", built.topics, most=MAX_TOPICS)
    built, corpus = built.gathered(corpus)  # once, so that both sides have the same model
    built.priors(corpus)  # the model refuses a corpus that does not suit it
    if reference is not None and str(reference) != "exact":
        plugins().method(reference, built)
    if reference_options and reference in (None, "exact"):
        raise InputError("reference_options needs a reference that takes options, such as reference='nuts'.")
    if reference == "exact" and (reason := built.lacks(*ENUMERATION)):
        raise InputError(f"The model cannot be enumerated: {reason}. Leave reference out.")
    ours = {key: value for key, value in options.items() if key not in values(built)}
    theirs: dict[str, Any] = {key: ours[key] for key in ("threads", "progress") if key in ours}
    theirs |= {"seed": settings.seed + 1, **(reference_options or {})}
    built, corpus = with_few_columns(built, corpus) if sample else (built.for_checks(corpus), corpus)
    results = []
    for name in [reference] if reference else _default_references(built, record, corpus, sample):
        problem = _within_reach(built, corpus, name, settings.seed) if sample else (built, corpus)
        results.append(_against(*problem, record, ours, name, theirs))
        if results[-1].verdict == "fail":
            break
    run = {"method": record.name, **among(ours, record.options)}
    if not results:
        return _without_reference(built, corpus, record, run, settings.seed)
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
        verdict, note = at_full_length(built, corpus, run, settings.seed)
        if verdict == "fail":
            return replace(best, verdict=verdict, reason=f"{note} On the small sample: {best.verdict}.")
        return replace(best, reason=f"{best.reason} {note}")
    return best


def _without_reference(
    model: Model, corpus: Corpus, method: Method, run: dict[str, Any], seed: int
) -> Crosscheck:
    """No other posterior is known to be this model's, so only the last rung is left."""
    reasons = dict.fromkeys(filter(None, (model.lacks(*ENUMERATION), model.lacks("pymc_model"))))
    reason = f"There is no valid reference: {', and '.join(reasons) or 'NUTS is the reference itself'}."
    verdict: Verdict = "inconclusive"
    if method.kind == "sampler" and not method.needs:
        verdict, note = at_full_length(model, corpus, run, seed)
        reason += f" {note}"
    model, part = _within_reach(model, corpus, "", seed)
    fit = fit_as_it_is(part, model, **run, iterations=20, threads=1, progress=False)
    return Crosscheck(verdict, reason, [], fit, None, ({}, {}))


def _against(
    model: Model, corpus: Corpus, method: Method, ours: dict[str, Any], reference: str,
    theirs: dict[str, Any], uneven: bool = True,
) -> Crosscheck:  # fmt: skip
    """A side that leaves the answer open runs once more, unless the caller chose how it runs."""
    asked, model = model, with_fixed_priors(model, corpus, uneven and reference == "exact")
    methods, runs = {"method": method}, {"method": _long_run(method, corpus, ours)}
    may_rerun = {"method": "iterations" not in ours and not method.needs}
    sides: dict[str, Any] = {}
    if reference == "exact":
        if not has_few_assignments(model, corpus, _most_states(corpus)):
            raise InputError("There are too many assignments to compare. Let the corpus be sampled.")
        sides["reference"] = exact_posterior(model, corpus)
    else:
        methods["reference"] = plugins().method(reference, model)
        runs["reference"] = _long_run(methods["reference"], corpus, theirs)
        may_rerun["reference"] = theirs.keys() <= {"seed", "threads", "progress"}
    if "threads" not in ours and not method.needs and _depends_on_threads(corpus, model, runs["method"]):
        runs["method"]["threads"] = THREADS * runs["method"].get("chains", 1)
    while True:
        sides |= {side: fit_as_it_is(corpus, model, **run) for side, run in runs.items() if side not in sides}
        result = compare(sides["method"], sides["reference"])
        if result.lagging == "labels" and uneven:  # under an even prior, any labelling is the whole posterior
            return _against(asked, corpus, method, ours, reference, theirs, uneven=False)
        if not may_rerun.pop(side := str(result.lagging), False):
            return result
        del sides[side]
        careful = among(CAREFUL, methods[side].options)
        # Shorter steps make each draw dearer too, so such a run is only twice as long.
        times, lengths = (2, ("draws", "iterations")) if careful else (LONGER, ("warmup", "iterations"))
        runs[side] |= careful | {name: times * runs[side][name] for name in lengths}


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
    return not same_draws(*(fit_as_it_is(corpus, model, threads=number, **short) for number in (1, THREADS)))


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
