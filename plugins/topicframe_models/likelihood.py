"""The words, the other data and the prior of a model made of parts, as scores and ArviZ read them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from topicframe import Corpus, InputError, Point, State
from topicframe.nested import compact
from topicframe.plugin import NEW_DOCUMENT, Likelihood, Plain, Values, WordMixture, Workers, read_by_a_method
from topicframe.priors import ALL, Index, RowPrior
from topicframe.state import layered
from topicframe_models.composed import Composed
from topicframe_models.composition import Composition
from topicframe_models.dmm import DMM


class OfParts(Plain[Composed]):
    """With slices, each document draws its words from its own slice of `slice_word`."""

    def __init__(self, model: Composed, corpus: Corpus) -> None:
        super().__init__(model, corpus)
        self.is_plain = "slices" not in model.kinds()
        self._has_document_parameters: bool | None = None

    @cached_property
    def composition(self) -> Composition:
        return self.model.compose(self.corpus)

    @cached_property
    def fallback(self) -> Likelihood:
        return read_by_a_method(self.model, self.corpus)

    def with_words(self, shares: np.ndarray, parameters: Values, new: Corpus | None = None) -> WordMixture:
        if self.is_plain:
            return super().with_words(shares, parameters)
        tables = compact(parameters, "slice_word")
        components = tables[0] if len(tables) == 1 else Point(parameters["slice_word"])
        composition = self.composition if new is None else self.model.compose(new)
        return WordMixture(
            shares, components, self.model.one_topic_per_document, composition.slice_of_documents
        )

    def of_state(self, state: State, documents: Index = ALL) -> WordMixture:
        mixture = super().of_state(state, documents)
        if (slices := self.composition.slice_of_documents) is None:
            return mixture
        return replace(mixture, components=state.tables["slice_word"], slices=slices[documents])

    def before_words(self, parameters: Values, priors: Values) -> WordMixture:
        return self.with_words(self._chances(parameters), parameters)

    def _chances(self, parameters: Values, new: bool = False) -> np.ndarray:
        assert isinstance(self.model, DMM)
        return self.model.chances(parameters, self.corpus, new)

    def has_document_parameters(self, corpus: Corpus) -> bool:
        """They are listed as such in `dims`, or else they grow when a document is added."""
        if self._has_document_parameters is None and len(corpus):
            composition = self.model.compose(corpus, new=True)
            weighing = [part for part in composition.weighing if part is not composition.mixed]
            parts = [type(part) for part in weighing if part.dims]
            one, two = (
                [np.shape(v) for part in parts for v in part(self.model, corpus.take(rows)).start().values()]
                for rows in ([0], [0, 0])
            )
            listed = any("document" in axes for part in weighing for axes in part.dims.values())
            self._has_document_parameters = listed or one != two
            self.most_states = self.fallback.most_states if self._has_document_parameters else None
        return bool(self._has_document_parameters)

    def infer(
        self, parameters: Values, priors: Values, corpus: Corpus, seed: int, workers: Workers, rough: bool
    ) -> tuple[np.ndarray, WordMixture]:
        """Where no method's `infer` serves: from the model's PyMC form."""
        if reason := self.model.lacks("pymc_model"):
            raise self.lacks(NEW_DOCUMENT, reason)
        # What the model would rather not know of a new document is taken from it.
        unread = {part.given for part in self.composition.parts if not part.reads_new_documents}
        unread |= self.model.observed_columns(corpus) if unread or self.composition.on_shares else set()
        if not unread.isdisjoint(corpus.metadata):
            corpus = replace(corpus, metadata={n: c for n, c in corpus.metadata.items() if n not in unread})
        return self.fallback.infer(parameters, priors, corpus, seed, workers, rough)

    def data_log_likelihoods(self, parameters: Values, priors: Values) -> Values:
        """In a mixture the group is summed out, and the words' own term is then given these data."""
        composition, values, found = self.composition, layered(priors, parameters), dict[str, np.ndarray]()
        for part in composition.on_shares:
            if self.model.one_topic_per_document:
                with np.errstate(divide="ignore"):
                    chances = np.log(self._chances(parameters, new=True))
                logs = np.logaddexp.reduce(chances + composition.by_group(part, values), axis=1)
            else:
                logs = part.share_likelihoods(self._shares(parameters, self.corpus), values)
            found[" and ".join(part.observed_columns()) or type(part).__name__] = logs
        return found

    def replicated_data(self, parameters: Values, priors: Values, rng: np.random.Generator) -> Values:
        found: dict[str, np.ndarray] = {}
        for part in self.composition.on_shares:
            shares = self._shares(parameters, self.corpus)
            if self.model.one_topic_per_document:
                shares = rng.multinomial(1, shares / shares.sum(axis=1, keepdims=True)).astype(np.float64)
            columns = part.with_data(shares, layered(priors, parameters), rng).metadata
            changed = [name for name, cells in columns.items() if cells != self.corpus.metadata.get(name)]
            names = self.model.observed_columns(self.corpus) & {*changed, *part.observed_columns()}
            found |= {name: np.array(columns[name], np.float64) for name in sorted(names)}
        return found

    def prior_draw(self, priors: Values, rng: np.random.Generator) -> Values:
        fixed = replace(self.model, alpha=priors["alpha"], beta=priors["beta"])
        return fixed.simulate(like=self.corpus, seed=int(rng.integers(2**62)))[1]

    def log_prior(self, parameters: Values, priors: Values) -> Mapping[str, float]:
        composition, values = self.composition, layered(priors, parameters)
        if composition.sliced:
            raise InputError("The prior density of words that vary by slice is not kept. Leave it out.")
        found = {next(iter(part.dims)): part.log_prior(values) for part in composition.parts if part.dims}
        grouped, table = self.model.one_topic_per_document, self.model.shares.table
        shares = RowPrior(values["alpha"]) if grouped else composition.share_prior(values)
        for name, prior in (("topic_word", composition.word_prior(values)), (table, shares)):
            found[name] = self.log_density(parameters[name], prior)
        return found
