"""The ways to make a Fit."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from topicframe.base.options import among, build, declared, values
from topicframe.base.progress import interruptible
from topicframe.base.types import Matrix
from topicframe.compute.ragged import distinct_names
from topicframe.contracts.method import Method
from topicframe.contracts.model import DEFAULT_MODEL, Model
from topicframe.contracts.registry import plugins
from topicframe.corpus import Corpus
from topicframe.errors import InputError
from topicframe.priors import PriorOption
from topicframe.results.fit import Fit, run_setup
from topicframe.results.topic_count import AUTO, ROOM, with_chosen_topics
from topicframe.running.chain import Chain
from topicframe.running.driver import Execution
from topicframe.running.setup import Settings, Setup
from topicframe.state import Dirichlet, Point, State, dense

GIVEN = Method(name="given", summary="Topics from another tool.", kernel=None, kind="optimiser")
EXACT = Method(name="exact", summary="Independent draws from an enumerated posterior.", kernel=None)


def built_model(model: str | Model | type[Model], options: Mapping[str, object]) -> Model:
    """The model object, with those of the options that it declares."""
    if isinstance(model, str):
        model = plugins().find("model", model)
    if isinstance(model, Model):
        model, options = type(model), values(model) | dict(options)
    if not (isinstance(model, type) and issubclass(model, Model)):
        raise InputError(f"The model must be a name such as 'lda', or a Model, not {model!r:.40}.")
    return build(among(options, model), model)[0]


def configure(
    model: str | Model | type[Model], method: str | None = None, **options: Any
) -> tuple[Model, Method, object, Settings]:
    """Share the options out between the model, the method and the run."""
    built = built_model(model, options)
    record = plugins().method(method, built)
    _refuse_foreign_options(options, built, record)
    options = options if record.draws is None else {"draws": record.draws, **options}
    method_options, settings, _ = build(options, record.options, Settings, Execution, taken=values(built))
    return built, record, method_options, settings


def _refuse_foreign_options(options: Iterable[str], model: Model, method: Method) -> None:
    """An option that belongs to another model or method is not a misspelling, so say whose it is."""
    registry = plugins()
    taken = {
        field.name for holder in (model, method.options, Settings, Execution) for field in declared(holder)
    }
    for name in options:
        if name not in taken:
            methods = [
                m.name for m in registry.methods(model) if name in {f.name for f in declared(m.options)}
            ]
            for what, used, owners in (
                ("model", registry.model_name(model), registry.models_with(name)),
                ("method", method.name, methods),
            ):
                if owners:
                    choices = " or ".join(map(repr, dict.fromkeys(owners)))
                    raise InputError(f"{name}= is an option of the {what} {choices}, not of {used!r}.")


def asked_setup(
    corpus: Corpus,
    model: str | Model | type[Model] | None = None,
    method: str | None = None,
    topics: int | str = AUTO,
    **options: Any,
) -> Setup:
    """The setup for what the user has just described, with the model and the topics chosen if left out."""
    for name in plugins().choosing_options():
        if options.get(name, True) is None:  # which says no more than leaving it out
            del options[name]
    model, threads = plugins().default_model(options) if model is None else model, options.get("threads")
    if not (isinstance(topics, str) and topics == AUTO):
        options["topics"] = topics
    elif not isinstance(model, Model):  # a Model has its number already
        roomy, record, method_options, settings = configure(model, method, **options, topics=ROOM)
        roomy, corpus = roomy.gathered(corpus, threads)
        chosen, choice = with_chosen_topics(roomy, corpus, settings.seed)
        return Setup(corpus, chosen, record, method_options, settings, choice=choice)
    return Setup.asked(corpus, *configure(model, method, **options), threads=threads)


def fit(
    corpus: Corpus,
    model: str | Model | type[Model] | None = None,
    *,
    topics: int | Literal["auto"] = "auto",
    method: str | None = None,
    **options: Any,
) -> Fit:
    """Fit a topic model.

    `threads`, `progress`, `client` and `checkpoint` never change the result.

    Parameters
    ----------
    corpus
        The documents, from `topicframe.read` or `Corpus.from_texts`.
    model
        "lda", "dmm" (the mixture), "at" (author-topic), a plugin's name, or a Model. By default it is LDA,
        or the mixture if `embeddings` are given.
    topics
        The number of topics. "auto" chooses it from the documents, or leaves it to a Model that was given.
    method
        "gibbs", "cvb0", "cavi", "svi", "advi", "nuts" or a plugin's; by default the model's own.
    """
    if not isinstance(corpus, Corpus):
        raise InputError(
            f"fit needs a Corpus, not a {type(corpus).__name__}. Use topicframe.read or Corpus.from_texts."
        )
    execution = Execution(**among(options, Execution))
    setup = asked_setup(corpus, model, method, topics, **options)
    if setup.choice and execution.progress:
        print(setup.choice, file=sys.stderr)
    return run_setup(setup, execution)


def finished_fit(corpus: Corpus, model: str | Model | type[Model], **options: Any) -> Fit:
    """`fit` for a caller that passes a verdict, which part of a run cannot support: Ctrl-C raises."""
    with interruptible() as interrupted:
        result = fit(corpus, model, **options)
        if interrupted.is_set():
            raise KeyboardInterrupt
    return result


def from_topics(topic_word: Matrix, vocabulary: Iterable[str], alpha: PriorOption = 0.1) -> Fit:
    """An LDA Fit from any tool's topics x words table, ready to transform and evaluate.

    Parameters
    ----------
    topic_word
        Probabilities or counts, with a row for each topic. Rows are rescaled to add up to 1.
    vocabulary
        The word of each column.
    alpha
        The prior on a document's shares: one number, or one for each topic.
    """
    words = distinct_names("vocabulary", vocabulary)
    try:
        topics = np.array(dense(topic_word) if hasattr(topic_word, "toarray") else topic_word, np.float64)
    except (TypeError, ValueError):
        raise InputError("topic_word must be a topics x words table of numbers.") from None
    if topics.ndim != 2 or topics.shape[1] != len(words):
        raise InputError(
            f"topic_word has shape {topics.shape}, but needs {len(words):,} columns, one per word."
        )
    if not (np.all(np.isfinite(topics) & (topics >= 0)) and topics.any(axis=1).all()):
        raise InputError("topic_word must hold finite weights, 0 or more, with some in each row. Not logs.")
    if isinstance(alpha, str):
        raise InputError("There are no documents to learn alpha from. Give a number or a vector.")
    corpus = replace(Corpus.from_tokens([]), vocabulary=words)
    model = plugins().find("model", DEFAULT_MODEL)(topics=len(topics), alpha=alpha, beta=0)
    setup = Setup(corpus, model, GIVEN, GIVEN.options(), Settings(iterations=1))
    priors = {name: prior.value for name, prior in setup.priors.items()}
    tables: dict[str, Point | Dirichlet] = {
        "topic_word": Point(topics / topics.sum(axis=1, keepdims=True)),
        "doc_topic": Dirichlet(np.zeros((0, len(topics))), priors["alpha"], "alpha"),
    }
    return Fit(setup, [Chain(1, [State(tables, priors, 1)], [{"iteration": 1, GIVEN.objective: np.nan}])])
