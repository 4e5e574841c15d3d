"""The ladder: enumeration of a tiny sample, NUTS on a small one, and calibration at length."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from topicframe.base.options import among, values
from topicframe.checks.calibration import at_full_length
from topicframe.checks.comparison import compare
from topicframe.checks.exact import can_enumerate, exact_posterior, has_few_assignments
from topicframe.checks.problem import (
    FitOptions,
    all_states,
    enumerable_part,
    fit_as_it_is,
    small_sample,
    with_few_columns,
    with_fixed_priors,
)
from topicframe.checks.result import Crosscheck, Verdict
from topicframe.contracts.method import Method
from topicframe.contracts.model import DEFAULT_MODEL, ENUMERATION, Model
from topicframe.contracts.registry import plugins
from topicframe.corpus import Corpus
from topicframe.errors import InputError, whole_number
from topicframe.results.create import configure
from topicframe.results.fit import Fit

# These sizes trade a check's time against the errors that it can see. `python -m tests.benchmarks.crosscheck`
# measures both. A corpus within the first two is used as it is, and a larger one is sampled.
UNSAMPLED = {"documents": 30, "tokens": 1200, "words": 30, "authors": 30}
UNSAMPLED_ASSIGNMENTS = 70_000
SAMPLE = {"documents": 16, "length": 8, "words": 10}  # for NUTS
TINY_SAMPLE = {"documents": 8, "length": 4, "words": 4}  # for enumeration, which cuts it further
SAMPLE_ASSIGNMENTS = 7000
MOST_ENUMERATED_TOPICS = 9  # with more, under four tokens fit
MAX_TOPICS = 100  # near the tokens of a sample, so more would all be empty
MAX_COMPARED = 200_000_000  # numbers held for one side, draws x cells, which take 1.6 GB

CHAINS = 4  # the usual number for R-hat
WARMUP = 300
DRAWS = 2500  # per chain
GENERIC_DRAWS = 1250  # a step of NUTS is a whole trajectory: slow, but in no need of thinning
THINNING = 2  # sweeps to a draw, since a draw costs memory and a sweep does not
THREADS = 2  # per chain, for a method whose result depends on them: the fewest that can race
GLANCE = 20  # iterations of a run whose posterior is not judged
LONGER = 5  # a side that leaves the answer open runs once more, this many times as long
CAREFUL = {"target_accept": 0.99}  # or with shorter steps, since a prior that is itself drawn makes a funnel


def crosscheck(
    corpus: Corpus,
    model: str | Model | type[Model] = DEFAULT_MODEL,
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
    theirs: FitOptions = {key: ours[key] for key in ("threads", "progress") if key in ours}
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
    if reference is None and beyond and best.verdict != "fail" and _is_calibrated(record):
        verdict, note = at_full_length(built, corpus, run, settings.seed)
        if verdict == "fail":
            return replace(best, verdict=verdict, reason=f"{note} On the small sample: {best.verdict}.")
        return replace(best, reason=f"{best.reason} {note}")
    return best


def _without_reference(
    model: Model, corpus: Corpus, method: Method, run: FitOptions, seed: int
) -> Crosscheck:
    """No other posterior is known to be this model's, so only the last rung is left."""
    reasons = dict.fromkeys(filter(None, (model.lacks(*ENUMERATION), model.lacks("pymc_model"))))
    reason = f"There is no valid reference: {', and '.join(reasons) or 'NUTS is the reference itself'}."
    verdict: Verdict = "inconclusive"
    if _is_calibrated(method):
        verdict, note = at_full_length(model, corpus, run, seed)
        reason += f" {note}"
    model, part = _within_reach(model, corpus, "", seed)
    fit = fit_as_it_is(part, model, **run, iterations=GLANCE, threads=1, progress=False)
    return Crosscheck(verdict, reason, [], fit, None, ({}, {}))


def _is_calibrated(method: Method) -> bool:
    """A generic method would be compiled anew for each simulated corpus."""
    return method.is_sampler and not method.is_generic


@dataclass(frozen=True)
class _Run:
    """How one side of a comparison is fitted."""

    method: Method
    options: FitOptions
    may_lengthen: bool

    @classmethod
    def long_enough(cls, method: Method, corpus: Corpus, given: FitOptions, may_lengthen: bool) -> "_Run":
        """With enough chains and draws for a comparison, wherever none are given."""
        draws, thinning = (GENERIC_DRAWS, 1) if method.is_generic else (DRAWS, THINNING)
        # On so little work, threads only wait for each other.
        options: FitOptions = {"method": method.name, "threads": 1, "draws": draws, **given}
        if method.is_sampler:
            options.setdefault("chains", CHAINS)
        draws = whole_number("chains", options.get("chains", 1)) * whole_number("draws", options["draws"])
        if max(draws, DRAWS) > _most_states(corpus):
            raise InputError("That is too much to compare. Take fewer draws, or let the corpus be sampled.")
        if method.is_sampler and "iterations" not in options:
            warmup = whole_number("warmup", options.setdefault("warmup", WARMUP), 0)
            options["iterations"] = warmup + options["draws"] * thinning
        return cls(method, options, may_lengthen)

    def lengthened(self) -> "_Run":
        careful = among(CAREFUL, self.method.options)
        # Shorter steps make each draw dearer too, so such a run is only twice as long.
        times, lengths = (2, ("draws", "iterations")) if careful else (LONGER, ("warmup", "iterations"))
        longer = {name: times * self.options[name] for name in lengths}
        return _Run(self.method, self.options | careful | longer, may_lengthen=False)


def _against(
    model: Model, corpus: Corpus, method: Method, ours: FitOptions, reference: str, theirs: FitOptions
) -> Crosscheck:
    """Uneven priors expose more faults, but under even ones any one labelling is the whole posterior."""
    for uneven in (True, False) if reference == "exact" else (False,):
        result = _compared(with_fixed_priors(model, corpus, uneven), corpus, method, ours, reference, theirs)
        if result.lagging != "labels":
            break
    return result


def _compared(
    model: Model, corpus: Corpus, method: Method, ours: FitOptions, reference: str, theirs: FitOptions
) -> Crosscheck:
    """A side that leaves the answer open runs once more, unless the caller chose how it runs."""
    run = _Run.long_enough(method, corpus, ours, "iterations" not in ours and not method.is_generic)
    runs, exact = {"method": run}, None
    if reference != "exact":
        is_unchosen = theirs.keys() <= {"seed", "threads", "progress"}
        runs["reference"] = _Run.long_enough(plugins().method(reference, model), corpus, theirs, is_unchosen)
    elif has_few_assignments(model, corpus, _most_states(corpus)):
        exact = exact_posterior(model, corpus)
    else:
        raise InputError("There are too many assignments to compare. Let the corpus be sampled.")
    if "threads" not in ours and not method.is_generic and _depends_on_threads(corpus, model, run.options):
        run.options["threads"] = THREADS * run.options.get("chains", 1)
    fits = {side: fit_as_it_is(corpus, model, **run.options) for side, run in runs.items()}
    while True:
        result = compare(fits["method"], exact or fits["reference"])
        if (side := str(result.lagging)) not in runs or not runs[side].may_lengthen:
            return result
        runs[side] = runs[side].lengthened()
        fits[side] = fit_as_it_is(corpus, model, **runs[side].options)


def _most_states(corpus: Corpus) -> int:
    """How many states' quantities fit in memory."""
    rows = len(corpus) + len(corpus.vocabulary) + len(corpus.author_names)
    return MAX_COMPARED // (rows**2 + len(corpus.words))


def _depends_on_threads(corpus: Corpus, model: Model, run: FitOptions) -> bool:
    """No method should. One that does is judged as it runs on several."""
    short: FitOptions = run | {"chains": 1, "iterations": GLANCE, "warmup": 0, "progress": False}
    del short["threads"]
    return not same_draws(*(fit_as_it_is(corpus, model, threads=number, **short) for number in (1, THREADS)))


def same_draws(first: Fit, second: Fit) -> bool:
    ours, theirs = all_states(first), all_states(second)
    return len(ours) == len(theirs) and all(
        a.tables.keys() == b.tables.keys()
        and all(np.array_equal(a.tables[name].mean(), b.tables[name].mean()) for name in a.tables)
        for a, b in zip(ours, theirs, strict=True)
    )


def _default_references(model: Model, method: Method, corpus: Corpus, sample: bool) -> list[str]:
    if can_enumerate(model) and _is_enumerable_as_it_is(model, corpus):
        return ["exact"]
    nuts = method.name != "nuts" and any(other.name == "nuts" for other in plugins().methods(model))
    worthwhile = sample and method.is_sampler and model.topics <= MOST_ENUMERATED_TOPICS
    exact = can_enumerate(model) and (worthwhile or not nuts)
    return ["exact"] * exact + ["nuts"] * nuts


def _is_small(corpus: Corpus) -> bool:
    sizes = len(corpus), len(corpus.words), len(corpus.vocabulary), len(corpus.author_names)
    return all(size <= most for size, most in zip(sizes, UNSAMPLED.values(), strict=True))


def _is_enumerable_as_it_is(model: Model, corpus: Corpus) -> bool:
    return _is_small(corpus) and has_few_assignments(
        model, corpus, min(UNSAMPLED_ASSIGNMENTS, _most_states(corpus))
    )


def _within_reach(model: Model, corpus: Corpus, reference: str, seed: int) -> tuple[Model, Corpus]:
    if _is_enumerable_as_it_is(model, corpus) if reference == "exact" else _is_small(corpus):
        return model, corpus
    part = small_sample(
        corpus, **(TINY_SAMPLE if reference == "exact" else SAMPLE), rng=np.random.default_rng(seed)
    )
    if np.ndim(beta := getattr(model, "beta", 0)):
        positions = [corpus.vocabulary.index(word) for word in part.vocabulary]
        model = model.with_options({"beta": np.asarray(beta)[positions]})
    return model, enumerable_part(model, part, SAMPLE_ASSIGNMENTS) if reference == "exact" else part
