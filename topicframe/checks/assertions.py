"""Each rung of a crosscheck asserted, and checks of a log joint, an evaluator and an estimator."""

import itertools
from dataclasses import replace
from typing import Any
from unittest import SkipTest

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

from topicframe.base.options import values
from topicframe.checks.calibration import Unsimulable, calibrate, simulator
from topicframe.checks.exact import exact_posterior
from topicframe.checks.problem import (
    FitOptions,
    enumerable_part,
    small_corpus,
    tiny_corpus,
    tiny_problem,
    with_fixed_priors,
)
from topicframe.checks.result import Crosscheck
from topicframe.checks.running import crosscheck
from topicframe.contracts.method import Method
from topicframe.contracts.model import ENUMERATION, Model
from topicframe.contracts.parts import DATA, Part
from topicframe.contracts.reference import resolve
from topicframe.contracts.registry import plugins
from topicframe.contracts.score import Score
from topicframe.corpus import Corpus
from topicframe.errors import InputError, PluginError, whole_number
from topicframe.results.create import built_model, configure, finished_fit
from topicframe.state import Array

# Simulated corpora. A rank's deviation is 0.29, so these know its mean to within 0.02 and 0.04.
REPLICATES, LEAST_REPLICATES = 200, 50
CALIBRATION_RUN = {"iterations": 120, "warmup": 60, "draws": 10}  # short, since a second round is longer
EVIDENCE_ASSIGNMENTS = 300  # for each of the corpora that `check_evidence` lists, of which there are dozens
ROWS, ROW_TOTAL, UPDATES = 4000, 30, 50  # the table of counts that an estimator is given, and how often
RECOVERY = 0.1  # the relative error that it may leave: about five standard errors with that many rows

ModelLike = str | Model | type[Model]


class Skipped(SkipTest):
    """A check does not apply. The message says why, and pytest counts it as skipped."""


class Inconclusive(AssertionError):
    """A check ran, but proved nothing either way."""


def resolved(model: ModelLike, method: str | None, options: FitOptions, topics: int) -> tuple[Model, Method]:
    """The model object and the method's record. `topics` serves where the caller named no number."""
    default = {} if isinstance(model, Model) else {"topics": topics}
    return configure(model, method, **(default | options))[:2]


def require_sampler(method: Method) -> None:
    if not method.is_sampler:
        raise Skipped("An optimiser does not claim the exact posterior; crosscheck describes its error.")


def require_members(model: Model, *members: str) -> None:
    if reason := model.lacks(*members):
        raise Skipped(f"There is no valid reference: {reason}.")


def check_enumeration(
    model: ModelLike, method: str | None = None, corpus: Corpus | None = None, **options: Any
) -> Crosscheck:
    """Assert that a sampler matches the enumerated posterior of a tiny corpus, within Monte Carlo error.

    `options` are those of `fit`, such as `topics` (2), `blocks`, `seed` and `draws`. Priors that would be
    learnt get uneven values.
    """
    built, record = resolved(model, method, options, topics=2)
    require_sampler(record)
    require_members(built, *ENUMERATION)
    return _agree(tiny_corpus(built) if corpus is None else corpus, built, record, "exact", options)


def check_nuts(
    model: ModelLike, method: str | None = None, corpus: Corpus | None = None, **options: Any
) -> Crosscheck:
    """Assert that a sampler matches NUTS on the model's `pymc_model`.

    `options` are those of `fit`, such as `topics` (3), and crosscheck's `reference_options`.
    """
    ours = {name: value for name, value in options.items() if name != "reference_options"}
    built, record = resolved(model, method, ours, topics=3)
    require_sampler(record)
    if record.name == "nuts":
        raise Skipped("NUTS is the reference itself.")
    require_members(built, "pymc_model")
    return _agree(small_corpus(built) if corpus is None else corpus, built, record, "nuts", options)


class Scores(dict[str, float]):
    """Each statistic of a calibration, in standard errors."""

    def __init__(self, scores: dict[str, float], not_compared: list[str]) -> None:
        super().__init__(scores)
        self.reason = f"Not compared: {', '.join(not_compared)}." if not_compared else ""


def check_calibration(
    model: ModelLike, method: str | None = None, replicates: int | None = None, seed: int = 0, **options: Any
) -> Scores:
    """Assert that true values rank evenly among a sampler's draws, over many simulated corpora.

    Returns each statistic in standard errors. `options` are those of `fit`; `topics` is 3 by default.
    """
    built, record = resolved(model, method, options, topics=3)
    require_sampler(record)
    require_members(built, "simulate")
    if record.needs == "pymc_model" and replicates is None:
        raise Skipped("PyMC compiles anew for each corpus. To wait, call check_calibration with replicates=.")
    if replicates is None:  # a part that is written in PyMC is compiled for each corpus too
        replicates = LEAST_REPLICATES if any(map(is_derived, built.parts())) else REPLICATES
    replicates, example = whole_number("replicates", replicates, 2), small_corpus(built)
    built = with_fixed_priors(built.for_checks(example), example, uneven=False)
    run = {key: value for key, value in options.items() if key not in values(built)}
    run = ({} if "iterations" in run else CALIBRATION_RUN) | run | {"method": record.name, "chains": 2}
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    try:
        verdict, found = calibrate(built, simulator(built, example), run, (replicates, replicates), rng)
    except Unsimulable as reason:
        raise Skipped(f"There is no valid reference: {reason}") from None
    if verdict == "fail":
        raise AssertionError(f"The {found.describe()}. The sampler or simulate is wrong.")
    if verdict == "inconclusive":
        raise Inconclusive(f"The {found.describe()}, but less so in longer runs. Give it more iterations.")
    if replicates < LEAST_REPLICATES or not any(found.means.values()):
        raise Inconclusive(f"A pass needs {LEAST_REPLICATES} replicates or more, and draws that vary.")
    return Scores(found.scores, found.not_compared)


def is_derived(part: type[Part]) -> bool:
    return part.is_in_pymc() and not part.defines("draw")


def _agree(corpus: Corpus, model: Model, method: Method, reference: str, options: FitOptions) -> Crosscheck:
    options = {"progress": False, "sample": False, **options}
    result = crosscheck(corpus, model, method=method.name, reference=reference, **options)
    if not result.passed:
        raise (AssertionError if result.verdict == "fail" else Inconclusive)(repr(result))
    return result


def require(condition: object, message: str) -> None:
    """An assertion that `python -O` leaves in."""
    if not condition:
        raise AssertionError(message)


def check_evidence(model: ModelLike, **options: Any) -> None:
    """Assert that `log_joint` sums to 1 over all assignments of all corpora of one shape."""
    built = built_model(model, options if isinstance(model, Model) else {"topics": 2} | options)
    require_members(built, *ENUMERATION)
    built, corpus = tiny_problem(built)
    # Two tokens of the first document, and one of the second.
    corpus = corpus.take(slice(2))
    if built.kinds() & DATA:
        raise Skipped("The log joint covers more data than the words, so it does not sum to 1 over those.")
    corpus = corpus.keep_tokens(np.isin(np.arange(len(corpus.words)), [0, 1, corpus.offsets[1]]))
    corpus = enumerable_part(built, corpus, EVIDENCE_ASSIGNMENTS)
    texts = itertools.product(range(len(corpus.vocabulary)), repeat=len(corpus.words))
    evidence = [exact_posterior(built, replace(corpus, words=np.array(text))).log_evidence for text in texts]
    total = np.exp(logsumexp(evidence))
    require(np.isclose(total, 1), f"The probabilities of all corpora sum to {total:.6g}, not 1.")


def check_evaluator(name: str, **options: Any) -> None:
    """Assert that an evaluator gives each model a finite, repeatable Score and leaves the fit alone."""
    registry, refusals = plugins(), []
    registry.find("evaluator", name)
    # Models that only a generic method serves are left out: they take a compiler's time and add nothing.
    models = [m for m in registry.records("model") if any(not way.is_generic for way in registry.methods(m))]
    for model in models:
        built = resolved(model, None, {}, topics=3)[0]
        corpus, test = small_corpus(built), small_corpus(built, seed=1)
        result = finished_fit(corpus, built, iterations=20, draws=3, threads=1, progress=False)
        before = result.topic_word.copy(), result.doc_topic.copy()
        try:
            score = result.evaluate(name, test, **options)
        except PluginError:
            raise
        except InputError as error:
            refusals.append(str(error))
            continue
        require(isinstance(score, Score), f"It returned {score!r:.40}, not a Score.")
        require(np.isfinite(score.value), f"It scored {model.name} {score.value}.")
        require(result.evaluate(name, test, **options).value == score.value, "Two calls gave two scores.")
        require(
            all(map(np.array_equal, before, (result.topic_word, result.doc_topic))), "It changed the fit."
        )
    if len(refusals) == len(models):
        raise Skipped(f"It refused every model: {' '.join(refusals[:1])}")


def check_estimator(name: str) -> None:
    """Assert that a prior estimator recovers known priors, and stays finite where the counts say nothing."""
    function = resolve(plugins().find("estimator", name).function)

    def estimate(counts: Array, shape: str, updates: int) -> np.ndarray:
        prior = np.ones(counts.shape[1])
        for _ in range(updates):
            given, kept = prior.copy(), counts.copy()
            updated = np.asarray(function(counts, given, shape))
            require(np.array_equal(given, prior) and not (counts != kept).sum(), "It changed its arguments.")
            require(updated.shape == prior.shape, "It must return one value for each column.")
            require(np.all((updated > 0) & (updated < np.inf)), f"It returned {updated}.")
            require(shape != "symmetric" or np.allclose(updated, updated[0]), "A symmetric prior is uneven.")
            prior = updated
        return prior

    rng = np.random.default_rng(0)
    for shape, truth in (("symmetric", [0.4] * 4), ("asymmetric", [0.3, 0.5, 1.0, 2.0])):
        counts = rng.multinomial(ROW_TOTAL, rng.dirichlet(truth, ROWS))
        found = estimate(counts, shape, UPDATES)
        require(np.allclose(found, truth, rtol=RECOVERY), f"It found {found.round(2)} for {truth}.")
        same = np.allclose(estimate(csr_array(counts), shape, 1), estimate(counts, shape, 1))
        require(same, "Sparse and dense counts gave different priors.")
        for rows in ([[0, 0, 0]], [[5, 5, 5]], [[9, 1, 0], [2, 7, 0]]):
            estimate(np.array(rows), shape, UPDATES)
