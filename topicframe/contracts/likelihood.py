"""What a model says about words: their distribution in each document, known or new."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import Generic

import numpy as np

from topicframe.compute.workers import Workers
from topicframe.contracts.model import Model
from topicframe.contracts.parts import HIDDEN, Host, Values
from topicframe.contracts.reference import resolve
from topicframe.contracts.registry import plugins
from topicframe.contracts.word_mixture import WordMixture
from topicframe.corpus import Corpus
from topicframe.errors import InputError, PluginError
from topicframe.priors import ALL, Index, RowPrior
from topicframe.state import Dirichlet, Point, State, dirichlet

# Tables outside a model's `dims`, which a method keeps so that the likelihood can be worked out later.
SHAREABLE = HIDDEN + "shared_"  # those that say nothing of any document, author or column


# What may be impossible to derive, and the member by which a model can state it.
WORDS, NEW_DOCUMENT, GROUPS, PRIOR = (
    "word likelihood",
    "posterior of a new document",
    "chance of each group",
    "prior",
)
_REMEDIES = {
    WORDS: "`word_mixture(parameters, corpus)`",
    NEW_DOCUMENT: "`transform(parameters, priors, corpus, seed)`",
    GROUPS: "a `pymc_model` that calls `observe_groups`",
    PRIOR: "`pymc_model`",
}
ROW_SUM_ERROR = 1e-4  # that single precision can leave in a long row of probabilities


class Underivable(InputError):
    """The model does not state something, and it cannot be derived."""


class Likelihood(Generic[Host]):
    """What can be derived of one model's mathematics, on its training corpus.

    What it cannot derive itself it asks of its `fallback`. The last in that line raises InputError, and names
    what the model must add.
    """

    is_plain = False  # whether it is `doc_topic @ topic_word`
    most_states: int | None = None  # that a score averages by default, where each is slow

    def __init__(self, model: Host, corpus: Corpus) -> None:
        self.model, self.corpus = model, corpus

    @cached_property
    def fallback(self) -> "Likelihood | None":
        """Made on first use, since it may load PyMC."""
        return None

    def _source_of(self, what: str) -> "Likelihood":
        if self.fallback is None:
            raise self.lacks(what)
        return self.fallback

    def given(self, parameters: Values, priors: Values, new: Corpus | None = None) -> WordMixture:
        """One more token in each training document, or in `new` ones whose tables are among `parameters`."""
        raise self.lacks(WORDS)

    def of_state(self, state: State, documents: Index = ALL) -> WordMixture:
        return self.given(state.means(), state.priors).take(documents)

    def before_words(self, parameters: Values, priors: Values) -> WordMixture:
        """Where documents are grouped, their chances before their words are seen."""
        return self._source_of(GROUPS).before_words(parameters, priors)

    def infer(
        self, parameters: Values, priors: Values, corpus: Corpus, seed: int, workers: Workers, rough: bool
    ) -> tuple[np.ndarray, WordMixture]:
        """New documents' topic shares, and one more token in each. `rough` says that many are averaged."""
        return self._source_of(NEW_DOCUMENT).infer(parameters, priors, corpus, seed, workers, rough)

    def has_document_parameters(self, corpus: Corpus) -> bool:
        """Whether documents have parameters beside their shares, which only `infer` finds for new ones."""
        return False

    def observed_data(self) -> Values:
        """Each document's value in each column of numbers that the model observes, or NaN."""
        found = {}
        for name in sorted(self.model.observed_columns(self.corpus)):
            with suppress(TypeError, ValueError):
                found[name] = np.array(self.corpus.metadata[name], np.float64)
        return found

    def data_log_likelihoods(self, parameters: Values, priors: Values) -> Values:
        """For each column that the model observes, the log likelihood of each document's value."""
        return {}

    def replicated_data(self, parameters: Values, priors: Values, rng: np.random.Generator) -> Values:
        """A new value of each such column for each document."""
        return {}

    def prior_draw(self, priors: Values, rng: np.random.Generator) -> Values:
        """The model's tables, drawn from their prior."""
        return self._source_of(PRIOR).prior_draw(priors, rng)

    def log_prior(self, parameters: Values, priors: Values) -> Mapping[str, float]:
        """The log density of each variable that has a prior of its own."""
        return self._source_of(PRIOR).log_prior(parameters, priors)

    def lacks(self, what: str, reason: str = "", remedy: str | None = None) -> InputError:
        remedy = remedy or _REMEDIES[what]
        if type(self) is Likelihood:
            remedy += ", or name in `predicts_like` a model whose documents are like its own"
        return Underivable(
            f"The {what} cannot be derived for {type(self.model).__name__}{reason and ': '}{reason}."
            f" Give the model {remedy}."
        )


class Plain(Likelihood[Host]):
    """Tokens, or whole documents, draw a topic from `doc_topic` and then words from `topic_word`."""

    is_plain = True

    def _shares(self, parameters: Values, corpus: Corpus) -> np.ndarray:
        return (
            parameters["doc_topic"] if "doc_topic" in parameters else self.model.doc_topic(parameters, corpus)
        )

    def given(self, parameters: Values, priors: Values, new: Corpus | None = None) -> WordMixture:
        return self.with_words(self._shares(parameters, self.corpus if new is None else new), parameters, new)

    def with_words(self, shares: np.ndarray, parameters: Values, new: Corpus | None = None) -> WordMixture:
        return WordMixture(shares, Point(parameters["topic_word"]), self.model.one_topic_per_document)

    def of_state(self, state: State, documents: Index = ALL) -> WordMixture:
        table = state.tables.get("doc_topic")
        shares = (
            self._shares(state.means(), self.corpus)[documents] if table is None else table.mean(documents)
        )
        return WordMixture(shares, state.tables["topic_word"], self.model.one_topic_per_document)

    @staticmethod
    def log_density(rows: np.ndarray, prior: RowPrior) -> float:
        """A cell whose prior is 0 is no part of its row. An underflow counts as the smallest float."""
        from scipy.special import gammaln

        shapes = np.broadcast_to(prior.block(), rows.shape)
        used, logs = shapes[shapes > 0], np.log(np.maximum(rows[shapes > 0], np.finfo(np.float64).tiny))
        return float(gammaln(shapes.sum(axis=1)).sum() + ((used - 1) * logs - gammaln(used)).sum())


class Borrowed(Plain[Model]):
    """That of the model which this one `predicts_like`. Its topics may have any prior, as they are held."""

    @cached_property
    def fallback(self) -> Likelihood:
        twin = plugins().find("model", str(self.model.predicts_like))(topics=self.model.topics)
        return likelihood_for(twin, self.corpus)

    def infer(
        self, parameters: Values, priors: Values, corpus: Corpus, seed: int, workers: Workers, rough: bool
    ) -> tuple[np.ndarray, WordMixture]:
        twin = self.fallback.model
        method = next(method for method in plugins().methods(twin) if method.infer)
        function = resolve((rough and method.rough_infer) or method.infer)
        rows = function(twin, parameters, priors, corpus, seed, workers)
        return rows, self.with_words(rows, parameters)

    def _dirichlets(self, priors: Values) -> dict[str, Dirichlet]:
        """The tables whose priors are the model's, as its `conditional` has them."""
        if reason := self.model.lacks("choices", "conditional"):
            raise self.lacks(PRIOR, reason, "`choices` and `conditional`")
        tables = self.model.conditional(self.corpus, np.zeros_like(self.model.choices(self.corpus)), priors)
        return {name: table for name, table in tables.items() if isinstance(table, Dirichlet)}

    def prior_draw(self, priors: Values, rng: np.random.Generator) -> Values:
        tables = self._dirichlets(priors).items()
        return {name: dirichlet(rng, np.broadcast_to(t.row_prior.block(), t.shape)) for name, t in tables}

    def log_prior(self, parameters: Values, priors: Values) -> Mapping[str, float]:
        return {n: self.log_density(parameters[n], t.row_prior) for n, t in self._dirichlets(priors).items()}


class Stated(Likelihood[Model]):
    """The model's `word_mixture`. All else is derived when it is first asked for."""

    @cached_property
    def fallback(self) -> Likelihood:
        return _derived(self.model, self.corpus)

    def given(self, parameters: Values, priors: Values, new: Corpus | None = None) -> WordMixture:
        corpus, owner = self.corpus if new is None else new, f"{type(self.model).__name__}.word_mixture"
        try:
            shares, components = self.model.word_mixture(parameters, corpus)
        except KeyError as error:
            if error.args[0] not in self.model.dims:
                raise
            source = (
                "the method does not draw" if new is None else "`transform` must return for new documents"
            )
            raise PluginError(f"{owner} reads {error}, which {source}.") from None
        tables = [np.asarray(table, np.float64) for table in (shares, components) if table is not None]
        sizes = [len(corpus), *(len(table) for table in tables[1:]), len(corpus.vocabulary)]
        for table, shape in zip(tables, pairwise(sizes), strict=True):
            if table.shape != shape or not (
                np.all(table >= 0) and np.allclose(table.sum(axis=1), 1, atol=ROW_SUM_ERROR)
            ):
                raise PluginError(
                    f"{owner} must return documents x components and components x words, with rows that are"
                    f" distributions. It gave shapes {[table.shape for table in tables]}."
                )
        grouped = self.model.one_topic_per_document
        return WordMixture(tables[0], None if components is None else Point(tables[1]), grouped)


def likelihood_for(model: Model, corpus: Corpus) -> Likelihood:
    """From the first of these that the model has: `word_mixture`, parts, `predicts_like`, a PyMC graph."""
    return Stated(model, corpus) if hasattr(model, "word_mixture") else _derived(model, corpus)


def _derived(model: Model, corpus: Corpus) -> Likelihood:
    if model.likelihood_class is not None:
        return resolve(model.likelihood_class)(model, corpus)
    return Borrowed(model, corpus) if model.predicts_like else read_by_a_method(model, corpus)


def read_by_a_method(model: Model, corpus: Corpus) -> Likelihood:
    """What a generic method can read from the member that it needs, such as a PyMC graph."""
    readers = [method.likelihood for method in plugins().methods(model, held=True) if method.likelihood]
    return (resolve(readers[0]) if readers else Likelihood)(model, corpus)
