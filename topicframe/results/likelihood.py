"""Finds a model's own likelihood: stated, or derived from its parts, its log joint or a method's graph."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any, cast

import numpy as np

from topicframe.compute.workers import Workers
from topicframe.contracts.likelihood import Likelihood, WordMixture, dirichlet_log_density
from topicframe.contracts.parts import Values
from topicframe.contracts.reference import resolve
from topicframe.contracts.registry import plugins
from topicframe.corpus import Corpus
from topicframe.errors import InputError, PluginError
from topicframe.nested import compact
from topicframe.priors import ALL, Index
from topicframe.state import Dirichlet, Point, State, dense, dirichlet

ENUMERATION = ("choices", "log_joint", "conditional")


def likelihood_for(model: Any, corpus: Corpus, priors: Values) -> Likelihood:
    return (
        Stated(model, corpus, priors) if hasattr(model, "word_mixture") else _derived(model, corpus, priors)
    )


def _derived(model: Any, corpus: Corpus, priors: Values) -> Likelihood:
    if model.kind is not None:
        return (OfSlices if "slices" in model.kinds() else OfParts)(model, corpus)

    def depth(*names: str) -> int:
        """A subclass's own statement overrules one that it inherits."""
        classes = type(model).__mro__
        return next((n for n, cls in enumerate(classes) if not vars(cls).keys().isdisjoint(names)), 99)

    methods = (method for method in plugins().methods(model) if method.likelihood and method.needs)
    reader = next((method for method in methods if depth(str(method.needs)) <= depth("log_joint")), None)
    enumerable = all(hasattr(model, name) for name in ENUMERATION)
    provable = enumerable and (reader is None or depth(*ENUMERATION) <= depth(str(reader.needs)))
    if provable and (proven := Proven(model, corpus)).holds(priors):
        return proven
    return Likelihood(model, corpus) if reader is None else resolve(reader.likelihood)(model, corpus)


class Plain(Likelihood):
    """Tokens, or whole documents, draw a topic from `doc_topic` and then words from `topic_word`."""

    is_plain = True

    def _shares(self, parameters: Values, corpus: Corpus) -> np.ndarray:
        return (
            parameters["doc_topic"] if "doc_topic" in parameters else self.model.doc_topic(parameters, corpus)
        )

    def given(self, parameters: Values, priors: Values, new: Corpus | None = None) -> WordMixture:
        shares = self._shares(parameters, self.corpus if new is None else new)
        return WordMixture(shares, Point(parameters["topic_word"]), self.model.one_topic_per_document)

    def of_state(self, state: State, documents: Index = ALL) -> WordMixture:
        table = state.tables.get("doc_topic")
        shares = (
            self._shares(state.means(), self.corpus)[documents] if table is None else table.mean(documents)
        )
        return WordMixture(shares, state.tables["topic_word"], self.model.one_topic_per_document)


class OfParts(Plain):
    def before_words(self, parameters: Values, priors: Values) -> WordMixture:
        blank = self.corpus.keep_tokens(np.zeros(len(self.corpus.words), bool))
        return WordMixture(self.model.doc_topic(parameters, blank), Point(parameters["topic_word"]), True)

    def prior_draw(self, priors: Values, rng: np.random.Generator) -> Values:
        return replace(self.model, **priors).simulate(like=self.corpus, seed=int(rng.integers(2**62)))[1]

    def log_prior(self, parameters: Values, priors: Values) -> Mapping[str, float]:
        whole, values = self.model.compose(self.corpus), ChainMap(cast(Any, priors), cast(Any, parameters))
        found = {next(iter(part.dims)): part.log_prior(values) for part in whole.parts if part.dims}
        for name, prior in whole.dirichlet_priors(values).items():
            found[name] = dirichlet_log_density(parameters[name], prior)
        return found


class OfSlices(OfParts):
    """Each document draws its words from its own slice of `slice_word`."""

    is_plain = False

    def slices_of(self, corpus: Corpus) -> np.ndarray:
        return self.model.compose(corpus).sliced.slices().of_documents

    @cached_property
    def slices(self) -> np.ndarray:
        return self.slices_of(self.corpus)

    def given(self, parameters: Values, priors: Values, new: Corpus | None = None) -> WordMixture:
        tables = compact(parameters, "slice_word")
        components = tables[0] if len(tables) == 1 else Point(parameters["slice_word"])
        slices = self.slices if new is None else self.slices_of(new)
        return WordMixture(parameters["doc_topic"], components, slices=slices)

    def of_state(self, state: State, documents: Index = ALL) -> WordMixture:
        shares = state.tables["doc_topic"].mean(documents)
        return WordMixture(shares, state.tables["slice_word"], slices=self.slices[documents])

    def log_prior(self, parameters: Values, priors: Values) -> Mapping[str, float]:
        raise InputError("The prior density of words that vary by slice is not kept. Leave it out.")


class Proven(Plain):
    """A model whose own log joint shows that its documents get their topics as a built-in model's do.

    Its topics may have any Dirichlet prior, since new documents are inferred with those held fixed.
    """

    def __init__(self, model: Any, corpus: Corpus) -> None:
        super().__init__(model, corpus)
        grouped = model.one_topic_per_document
        self.table, self.twin_name = ("weights", "dmm") if grouped else ("doc_topic", "lda")
        self.probe = corpus
        if not len(corpus):  # the fit was saved without its documents
            words = np.random.default_rng(0).integers(len(corpus.vocabulary), size=90)
            self.probe = Corpus(words, np.array([0, 3, 20, 90]), corpus.vocabulary)

    @cached_property
    def twin(self) -> Any:
        return plugins().find("model", self.twin_name)(topics=self.model.topics)

    def holds(self, priors: Values) -> bool:
        try:
            choices, rng = self.twin.choices(self.probe), np.random.default_rng(0)
            same = np.array_equal(self.model.choices(self.probe), choices)
            return same and all(self._agree(z, priors) for z in (rng.integers(choices), choices - 1))
        except (InputError, KeyError):  # it reads columns that a fit without documents no longer has
            return False

    def _agree(self, assignments: np.ndarray, priors: Values) -> bool:
        own = self.model.conditional(self.probe, assignments, priors)
        names = "topic_word", self.table
        if {name for name, table in own.items() if isinstance(table, Dirichlet)} != set(names):
            return False
        if not own[self.table].row_prior.is_even or self.model.own_parameters(own) not in ([], [self.table]):
            return False
        theirs = self.twin.conditional(
            self.probe,
            assignments,
            {"alpha": own[self.table].prior, "beta": np.ones(len(self.probe.vocabulary))},
        )
        evidence = sum(own[name].log_evidence() for name in names)
        return all(np.array_equal(dense(own[n].counts), dense(theirs[n].counts)) for n in names) and bool(
            np.isclose(self.model.log_joint(self.probe, assignments, priors), evidence, rtol=1e-9, atol=1e-6)
        )

    def _priors(self, priors: Values) -> dict[str, Any]:
        tables = self.model.conditional(self.probe, np.zeros_like(self.twin.choices(self.probe)), priors)
        return {name: tables[name] for name in ("topic_word", self.table)}

    def before_words(self, parameters: Values, priors: Values) -> WordMixture:
        chances = np.repeat(parameters["weights"], len(self.corpus), axis=0)
        return WordMixture(chances, Point(parameters["topic_word"]), True)

    def infer(
        self, parameters: Values, priors: Values, corpus: Corpus, seed: int, workers: Workers, rough: bool
    ) -> tuple[np.ndarray, WordMixture]:
        method = next(method for method in plugins().methods(self.twin) if method.infer)
        function = resolve((rough and method.rough_infer) or method.infer)
        alpha = self._priors(priors)[self.table].prior
        rows = function(self.twin, parameters, {"alpha": alpha}, corpus, seed, workers)
        return rows, WordMixture(rows, Point(parameters["topic_word"]), self.model.one_topic_per_document)

    def prior_draw(self, priors: Values, rng: np.random.Generator) -> Values:
        tables = self._priors(priors).items()
        return {name: dirichlet(rng, np.broadcast_to(t.row_prior.block(), t.shape)) for name, t in tables}

    def log_prior(self, parameters: Values, priors: Values) -> Mapping[str, float]:
        return {n: dirichlet_log_density(parameters[n], t.row_prior) for n, t in self._priors(priors).items()}


class Stated(Likelihood):
    """The model's `word_mixture`. All else is derived when it is first asked for."""

    def __init__(self, model: Any, corpus: Corpus, priors: Values) -> None:
        super().__init__(model, corpus)
        self.priors = priors

    @cached_property
    def derived(self) -> Likelihood:
        return _derived(self.model, self.corpus, self.priors)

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
                np.all(table >= 0) and np.allclose(table.sum(axis=1), 1, atol=1e-4)
            ):
                raise PluginError(
                    f"{owner} must return documents x components and components x words, with rows that are"
                    f" distributions. It gave shapes {[table.shape for table in tables]}."
                )
        grouped = self.model.one_topic_per_document
        return WordMixture(tables[0], None if components is None else Point(tables[1]), grouped)

    def before_words(self, parameters: Values, priors: Values) -> WordMixture:
        return self.derived.before_words(parameters, priors)

    def infer(
        self, parameters: Values, priors: Values, corpus: Corpus, seed: int, workers: Workers, rough: bool
    ) -> tuple[np.ndarray, WordMixture]:
        return self.derived.infer(parameters, priors, corpus, seed, workers, rough)

    def prior_draw(self, priors: Values, rng: np.random.Generator) -> Values:
        return self.derived.prior_draw(priors, rng)

    def log_prior(self, parameters: Values, priors: Values) -> Mapping[str, float]:
        return self.derived.log_prior(parameters, priors)
