"""A model's word likelihood, prior and posterior of new documents, from its own PyMC graph."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from topicframe import Corpus, InputError, Model, Point
from topicframe.plugin import (
    NEW_DOCUMENT,
    PRIOR,
    WORDS,
    Likelihood,
    Tensor,
    Values,
    WordMixture,
    Workers,
    joined,
)
from topicframe_pymc.backend import compiling, pm
from topicframe_pymc.density import TINY
from topicframe_pymc.graph import Graph, ReadColumns, Unreadable
from topicframe_pymc.hamiltonian import posterior_means
from topicframe_pymc.new_documents import Documents, Posterior
from topicframe_pymc.words import other_potentials

EFFORT = {False: (25, 150), True: (10, 20)}  # steps of warm-up and draws: in full, and rough
MOST_CELLS = 20_000_000  # of the mass matrices of the documents that are inferred together
FEW_CELLS = 10_000  # training documents x topics, under which they cost nothing to carry along
# Copies of the training documents steady a column's mean. The cells bound the cost, and the number of copies
# keeps as many new documents from moving it by much more than DRIFT.
COPIED_CELLS, MOST_COPIES = 60_000, 30
OF_THESE = "a `pymc_model` for these documents"
UNMOVED = 1e-6  # a change in a share that is put down to rounding
DRIFT = 0.02  # how far new documents may move a training document's shares or log prior


class GraphLikelihood(Likelihood[Model]):
    most_states = 20  # as many as a default run of Gibbs keeps, where NUTS keeps a thousand

    def __init__(self, model: Model, corpus: Corpus) -> None:
        super().__init__(model, corpus)
        self._graphs: dict[bytes, Graph] = {}
        self._latest: tuple[Corpus | None, Graph | None, list[tuple[Corpus, Documents]]] = None, None, []

    @contextmanager
    def _deriving(self, what: str, remedy: str | None = None) -> Iterator[None]:
        try:
            yield
        except Unreadable as reason:
            raise self.lacks(what, f"in its pymc_model {reason}", remedy) from None

    def _graph(self, priors: Values) -> Graph:
        """On the training documents, or on one blank document if the fit was saved without them."""
        key = b"".join(value.tobytes() for value in priors.values())
        with compiling():
            if key not in self._graphs:
                corpus = (
                    self.corpus if len(self.corpus) else replace(self.corpus, offsets=np.zeros(2, np.int64))
                )
                self._graphs[key] = self._built(self.model, corpus, priors)
        return self._graphs[key]

    def _built(self, model: Model, corpus: Corpus, priors: Values) -> Graph:
        try:
            return Graph(model, corpus, priors)
        except Exception as error:  # whatever a model raises when it misses a column
            raise Unreadable(f"these documents, or a lack of columns, raise {error!r:.200}") from None

    def before_words(self, parameters: Values, priors: Values) -> WordMixture:
        with self._deriving(WORDS):
            graph = self._graph(priors)
            shares, *components = graph.evaluate("words", lambda: graph.words[0], parameters)
        return self._mixture(shares, components[0] if components else None, graph.words[1])

    def _mixture(self, shares: np.ndarray, components: np.ndarray | None, grouped: bool) -> WordMixture:
        totals = shares.sum(axis=1) if components is None else shares @ components.sum(axis=1)
        # Loosely, since a model may add a little to keep a probability from 0.
        if not (grouped or np.allclose(totals, 1, atol=1e-3)) or not np.isfinite(totals).all():
            raise self.lacks(WORDS, "in its pymc_model a document's word probabilities do not sum to 1")
        shares = shares / shares.sum(axis=1, keepdims=True) if grouped else shares
        return WordMixture(shares, None if components is None else Point(components), grouped)

    def given(self, parameters: Values, priors: Values, new: Corpus | None = None) -> WordMixture:
        if new is not None:
            return self._of_new(parameters, priors, new)
        found = self.before_words(parameters, priors)
        if not found.grouped or found.components is None:
            return found
        return replace(found, shares=softmax(found.of_groups(self.corpus, TINY), axis=1))

    def _of_new(self, parameters: Values, priors: Values, new: Corpus) -> WordMixture:
        """Where the model's own `transform` gave the tables: enough if they are the graph's arguments."""
        with self._deriving(WORDS):
            graph = self._graph(priors)
            tensors, grouped = graph.words
            inputs = [
                name for name, variable in graph.variables.items() if variable in tensors[0].owner.inputs
            ]
            if inputs == ["doc_topic"] and len(tensors) == 2:
                (components,) = graph.evaluate("components", lambda: tensors[1:], parameters)
                return self._mixture(parameters["doc_topic"], components, grouped)
        return self.infer(parameters, priors, new, 0, Workers(1), rough=True)[1]

    def infer(
        self, parameters: Values, priors: Values, corpus: Corpus, seed: int, workers: Workers, rough: bool
    ) -> tuple[np.ndarray, WordMixture]:
        rows, shares, components, grouped = [np.zeros((0, self.model.topics))], [], None, False
        with self._deriving(NEW_DOCUMENT):
            for part, documents in self._batches(parameters, priors, corpus):
                posterior, rng = Posterior(documents, parameters, part), np.random.default_rng(seed)
                per_document, *named = posterior_means(
                    posterior, (len(part), documents.size), *EFFORT[rough], rng
                )
                rows.append(self._doc_topic(documents, parameters, per_document, named))
                shares.append(per_document)
                components, grouped = posterior.components, documents.grouped
        return np.vstack(rows), self._mixture(np.vstack(shares or rows), components, grouped)

    def _doc_topic(
        self, documents: Documents, parameters: Values, shares: np.ndarray, named: list[np.ndarray]
    ) -> np.ndarray:
        tables = dict(zip(documents.named, named, strict=True))
        if documents.grouped and shares.shape[1] == self.model.topics:
            return shares
        if "doc_topic" in tables:
            return tables["doc_topic"]
        for name, table in tables.items():
            earlier = np.repeat(table[:1], documents.first, axis=0)
            tables[name] = np.moveaxis(np.concatenate([earlier, table]), 0, documents.axes[name])
        shared = {name: parameters[table] for name, table in documents.shared.items()}
        return self.model.doc_topic(shared | tables, documents.graph.corpus)[documents.first :]

    def _batches(self, parameters: Values, priors: Values, corpus: Corpus) -> list[tuple[Corpus, Documents]]:
        """Built once for all the states that a score averages."""
        with compiling():
            trained = self._graph(priors)
            if self._latest[0] is not corpus or self._latest[1] is not trained:
                step = max(MOST_CELLS // self.model.topics**2, 1)
                parts = [corpus.take(slice(first, first + step)) for first in range(0, len(corpus), step)]
                batches = [(part, self._documents(trained, parameters, priors, part)) for part in parts]
                self._latest = corpus, trained, batches
            return self._latest[2]

    def _arrangements(self, old: Corpus, new: Corpus) -> Iterator[tuple[Corpus, Corpus, float]]:
        """Old documents, new ones, and how far those may move the old ones' shares. The best comes first."""
        yield old, new, UNMOVED
        if len(self.corpus):
            # Blank documents leave the word frequencies be, and copies of old ones steady a column's mean.
            blank = new.keep_tokens(np.zeros(len(new.words), bool))
            yield old, blank, UNMOVED
            copies = np.clip(COPIED_CELLS // (len(old) * self.model.topics), 1, MOST_COPIES)
            yield old.take(np.tile(np.arange(len(old)), copies)), blank, DRIFT

    def _documents(self, trained: Graph, parameters: Values, priors: Values, new: Corpus) -> Documents:
        """New documents come after the training ones, so that whatever the graph takes from those holds."""
        held, count = trained.held(parameters), len(trained.corpus)
        for old, added, drift in self._arrangements(trained.corpus, new):
            both = joined(old, added)
            both = replace(both, metadata=(columns := ReadColumns(both.metadata)))
            columns.read.clear()
            graph = self._built(self.model.extended(old, both), both, priors)
            axes = _document_axes(trained, graph)
            shared = {name: table for name, table in held.items() if name not in axes}
            before, common = Documents(trained, axes, shared, 0).probe(parameters)
            after, still = Documents(graph, axes, shared, 0).probe(parameters)
            if np.allclose(common, still) and np.allclose(before, after[:count], rtol=0, atol=drift):
                break
        else:
            after = np.array(np.nan)
        absent = sorted(columns.read - new.metadata.keys())
        if not np.isfinite(after).all():
            if absent:
                raise InputError(
                    f"The model reads the column {absent[0]!r}. Give it for these documents too."
                )
            raise Unreadable(
                "these documents have blank cells, or change what it takes from the corpus"
                " (`adapted` can remember that)"
            )
        if absent:
            warnings.warn(
                f"These documents lack the column {absent[0]!r}, so it counts as blank.", stacklevel=2
            )
        if len(old) * self.model.topics > FEW_CELLS:
            with suppress(Unreadable, ValueError):
                part = both.take(slice(len(old), None))
                alone = Documents(self._built(self.model, part, priors), axes, shared, 0)
                probed, same = alone.probe(parameters)
                if np.allclose(probed, after[len(old) :]) and np.allclose(same, common):
                    return alone
        return Documents(graph, axes, shared, len(old))

    def prior_draw(self, priors: Values, rng: np.random.Generator) -> Values:
        with self._deriving(PRIOR, OF_THESE), compiling():
            graph = self._graph(priors)
            if other_potentials(graph.model):
                raise Unreadable("a pm.Potential may be part of the prior")
            drawn = graph.draw("prior", list(graph.variables.values()), {}, rng)
            return dict(zip(graph.variables, drawn, strict=True))

    def log_prior(self, parameters: Values, priors: Values) -> Mapping[str, float]:
        with self._deriving(PRIOR, OF_THESE):
            graph = self._graph(priors)
            free = graph.model.free_RVs
            terms = graph.evaluate(
                "prior", lambda: [pm.logp(rv, _inside(rv), warn_rvs=False).sum() for rv in free], parameters
            )
        return {rv.name: float(term) for rv, term in zip(free, terms, strict=True)}


def _inside(rv: Tensor) -> Tensor:
    """A probability that underflowed counts as the smallest float."""
    return pm.math.maximum(rv, np.finfo(np.float64).tiny) if isinstance(rv.owner.op, pm.Dirichlet) else rv


def _document_axes(before: Graph, after: Graph) -> dict[str, int]:
    """The variables that grow by a row with each document, and along which axis."""
    sizes, axes = (len(before.corpus), len(after.corpus)), {}
    for name, shape in before.shapes.items():
        pairs = list(zip(shape, after.shapes.get(name, shape), strict=True))
        grown = [axis for axis, (first, second) in enumerate(pairs) if first != second]
        if len(grown) == 1 and pairs[grown[0]] == sizes:
            axes[name] = grown[0]
    return axes
