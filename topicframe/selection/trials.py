"""Choosing the number of topics, or the model: every candidate is fitted and scored on the same splits."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from topicframe import splits
from topicframe.base.limits import MAX_TOPICS
from topicframe.base.options import build, declared
from topicframe.base.progress import interruptible, progress_bar
from topicframe.base.types import Scheduler
from topicframe.contracts.model import Model
from topicframe.contracts.registry import plugins
from topicframe.contracts.score import Score, pool
from topicframe.corpus import Corpus
from topicframe.errors import InputError, one_of, several_numbers, whole_number
from topicframe.results.create import configure
from topicframe.results.fit import run_setup
from topicframe.results.topic_count import supported_count
from topicframe.running.backend import backend_for
from topicframe.running.driver import Execution
from topicframe.running.setup import Settings, Setup
from topicframe.selection.choice import Candidate, Selection

DEFAULT_TOPICS = (5, 10, 20, 40, 80)  # doubling, up to about as many as can be read
HELD_OUT = 0.2  # the customary share for testing
MAX_CANDIDATES = MAX_TOPICS  # there are no more different numbers to try

AnyModel = str | Model | type[Model]


@dataclass(frozen=True, eq=False)
class Trial:
    """One candidate on one split. Only the trials in progress hold a split and a Fit."""

    setup: Setup  # with the whole corpus
    fraction: float
    by: str
    labels: np.ndarray | None  # of the folds, if there are some
    fold: int
    scoring: Mapping[str, Any]  # options of perplexity

    def halves(self) -> splits.Halves:
        corpus = self.setup.corpus
        if self.labels is None:
            train, test = splits.split(corpus, self.fraction, self.setup.settings.seed, self.by)
        else:
            train, test = splits.fold(corpus, self.labels, self.fold, self.by)
        return splits.with_stand_in(train) if self.scoring["unknown"] == "stand-in" else train, test


@dataclass(frozen=True, eq=False)
class Outcome:
    perplexity: Score
    coherence: Score
    unused: int
    stable: float  # NaN where it is not known
    exclusivity: float


def run_trial(trial: Trial, threads: int) -> Outcome | None:
    """Fit and score. None if Ctrl-C cut the fit short, since it would lose unfairly."""
    with interruptible() as interrupted:
        if interrupted.is_set():
            return None
    train, test = trial.halves()
    setup = replace(trial.setup, corpus=train)
    fit = run_setup(setup, Execution(threads=threads, progress=False))
    if fit.interrupted:
        return None
    perplexity = fit.evaluate("perplexity", test, threads=threads, **trial.scoring)
    coherence = fit.evaluate("coherence") if len(fit.vocabulary) > 1 else Score("coherence", np.nan)
    stable = fit.stability.stable[~fit.unused].mean() if fit.stability.known else np.nan
    exclusivity = fit.evaluate("exclusivity").value
    return Outcome(perplexity, coherence, int(fit.unused.sum()), stable, exclusivity)


def select(
    corpus: Corpus,
    model: AnyModel | Sequence[AnyModel] | None = None,
    *,
    topics: int | Iterable[int] | None = None,
    folds: int = 1,
    fraction: float | None = None,
    by: str = "documents",
    level: str = "word",
    unknown: str = "drop",
    method: str | None = None,
    threads: int | None = None,
    client: Scheduler = None,
    progress: bool = True,
    **options: Any,
) -> Selection:
    """Fit each model with each number of topics, and recommend one that predicts well and can be read.

    The options of `fit` may be given too, and each goes to the models that take it.

    Parameters
    ----------
    corpus
        The documents.
    model
        A model as for `fit`, or a list of them to compare.
    topics
        The numbers of topics to try.
    folds
        Hold everything out once, in this many folds. With 1 there is a single split.
    fraction
        The share that a single split holds out; 0.2 by default.
    by
        Hold out "documents" or "tokens".
    level
        Perplexity at "word" or "document" level.
    unknown
        Words that training never saw: "drop", "prior" or "stand-in".
    method
        An inference method; by default each model's own.
    threads
        Threads to use; all cores by default. This never changes the result.
    client
        A Dask client, or the address of a scheduler. Nor does this change the result.
    progress
        Show a progress bar.
    """
    if not isinstance(corpus, Corpus):
        raise InputError(
            f"select needs a Corpus, not a {type(corpus).__name__}. Use topicframe.read or Corpus.from_texts."
        )
    if whole_number("folds", folds) > 1 and fraction is not None:
        raise InputError("Give folds or fraction, not both: each fold holds out its own share.")
    model = plugins().default_model(options) if model is None else model
    named = _setups(corpus, model, topics, method, options, threads)
    seed = named[0][1].settings.seed
    by = one_of("way to split by", by, splits.UNITS)
    scoring = {"method": "tokens" if by == "tokens" else "completion", "level": level, "unknown": unknown}
    build(scoring, plugins().find("evaluator", "perplexity").options)
    labels = splits.fold_labels(corpus, folds, seed, by) if folds > 1 else None
    share = HELD_OUT if fraction is None else fraction
    trials = [
        Trial(setup, share, by, labels, fold, scoring | {"seed": seed})
        for _, setup in named
        for fold in range(folds)
    ]
    outcomes = _run_all(trials, threads, client, progress)

    candidates = []
    for number, (name, setup) in enumerate(named):
        done = [outcome for outcome in outcomes[number * folds : (number + 1) * folds] if outcome]
        if len(done) == folds:
            candidates.append(_candidate(name, setup.model, done, by))
    if not candidates:
        raise KeyboardInterrupt
    design = f"{folds} folds of the {by}" if folds > 1 else f"{share * 100:g}% of the {by}"
    # Perplexity judges the words alone, so it cannot say how many groups the vectors support.
    by_vectors = None
    if all(setup.model.reads_vectors() for _, setup in named):
        by_vectors = supported_count(named[0][1].corpus, True, seed)[0]
    return Selection(candidates, design, len(named) - len(candidates), by_vectors)


def _run_all(
    trials: list[Trial], threads: int | None, client: Scheduler, progress: bool
) -> list[Outcome | None]:
    # The slowest start first, so that no core is left waiting for one of them at the end.
    order = sorted(range(len(trials)), key=lambda number: -trials[number].setup.model.topics)
    with (
        backend_for([trial.setup for trial in trials], threads, client) as backend,
        interruptible(),
        progress_bar(len(trials), "select", progress) as advance,
        warnings.catch_warnings(),
    ):
        # The reason reports both of these, once.
        warnings.filterwarnings("ignore", "Interrupted|.*not a held-out score")
        outcomes = backend.map(run_trial, [trials[number] for number in order], lambda: advance(1))
    return [outcomes[place] for place in np.argsort(order)]


def _setups(
    corpus: Corpus,
    models: AnyModel | Sequence[AnyModel],
    topics: int | Iterable[int] | None,
    method: str | None,
    options: Mapping[str, Any],
    threads: int | None,
) -> list[tuple[str, Setup]]:
    """Every candidate with its model's name, checked before any is fitted."""
    listed = [models] if isinstance(models, str) or not isinstance(models, Sequence) else list(models)
    if not listed:
        raise InputError("Give at least one model, such as 'lda'.")
    sizes = [] if topics is None else several_numbers("topics", topics, 1, MAX_CANDIDATES)
    takes = [_option_names(model, method) for model in listed]
    setups: list[tuple[str, Setup]] = []
    names: list[str] = []
    # Without its raw text the corpus is light to send, and no trial tokenises it again.
    light = replace(corpus, texts=None, saved_excerpts=None)
    for model, taken in zip(listed, takes, strict=True):
        # An option that no model takes stays in, to be refused with the nearest spelling.
        its_options = {
            k: v for k, v in options.items() if k in taken or not any(k in other for other in takes)
        }
        default = [model.topics] if isinstance(model, Model) else DEFAULT_TOPICS
        asked = [configure(model, method, topics=size, **its_options) for size in sizes or default]
        ready, read = asked[0][0].gathered(corpus, threads)
        read = light if read is corpus else replace(light, vectors=read.vectors)
        made = [Setup(read, replace(ready, topics=one[0].topics), *one[1:]) for one in asked]
        for setup in made:
            replace(setup).check()  # on a copy, since checking keeps vectors of priors
        names.append(plugins().model_name(made[0].model))
        repeat = names.count(names[-1])
        setups += [(names[-1] if repeat == 1 else f"{names[-1]} ({repeat})", setup) for setup in made]
    return setups


def _option_names(model: object, method: str | None) -> set[str]:
    found = plugins().find("model", model) if isinstance(model, str) else model
    if not (isinstance(found, Model) or (isinstance(found, type) and issubclass(found, Model))):
        return set()  # `configure` refuses it
    holders = found, plugins().method(method, found).options, Settings
    return {field.name for holder in holders for field in declared(holder)}


def _candidate(name: str, model: Model, outcomes: list[Outcome], by: str) -> Candidate:
    perplexity = pool([outcome.perplexity for outcome in outcomes], same_documents=by == "tokens")
    # Folds find much the same topics, so more of them do not shrink the error over topics.
    value, stderr = np.mean([(o.coherence.value, o.coherence.stderr) for o in outcomes], axis=0).tolist()
    coherence = Score("coherence", value, stderr, outcomes[0].coherence.method)
    unused, stable, exclusivity = np.mean(
        [(o.unused, o.stable, o.exclusivity) for o in outcomes], axis=0
    ).tolist()
    known = None if np.isnan(stable) else stable
    return Candidate(name, model, perplexity, coherence, round(unused), known, exclusivity)
