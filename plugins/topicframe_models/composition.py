"""A model's parts for one corpus: the prior rows that methods need, and the steps that change those."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from topicframe import Corpus, InputError, Part, PluginError, Prior
from topicframe.plugin import Values, limits, resolve
from topicframe.priors import RowPrior, Weights
from topicframe.state import dirichlet

IMPROVEMENTS = 3  # steps towards the mode in one update of the priors
LEAST_SEEN = 0.5  # a topic that no document uses keeps this much, so that it can come back


class Composition:
    """`values` are the priors and the parts' parameters by name. `new` marks unseen documents."""

    def __init__(self, model: Any, corpus: Corpus, new: bool = False) -> None:
        self.model, self.corpus, self.topics = model, corpus, model.topics
        self.parts: list[Any] = [part(model, corpus) for part in model.parts()]
        self.weighing = [
            p for p in self.parts if hasattr(p, "weights") and (p.reads_new_documents or not new)
        ]
        self.observing = [part for part in self.parts if hasattr(part, "likelihoods")]
        self.is_weighted = bool(self.weighing)
        self.sliced = next((part for part in self.parts if hasattr(part, "slices")), None)
        # A mixture's own weights can be summed out only while all documents share them.
        self._draws_mixture = model.kind == "mixture" and "weights" in model.kinds()
        self._fixed: dict[Part, Weights] = {}

    @cached_property
    def shares(self) -> Any:
        """The part that says how documents get their topics."""
        return self.model.shares(self.model, self.corpus)

    def start(self, *sources: Mapping[str, np.ndarray] | None) -> dict[str, np.ndarray]:
        """The parameters that are drawn, not summed out: as in the first of `sources` that has them."""
        values = {name: value for part in self.parts for name, value in part.start().items()}
        if self._draws_mixture:
            values["weights"] = np.full((1, self.topics), 1 / self.topics)
        for name, value in values.items():
            values[name] = next((np.array(s[name]) for s in sources if s and name in s), value)
            if values[name].shape != value.shape:
                raise InputError(f"The saved {name} do not fit the model, so the file is damaged. Fit again.")
        return values

    def share_prior(self, values: Values) -> RowPrior:
        """α for each row of shares. In a mixture with weights, each document's chances up to a factor."""
        base = np.ravel(values["weights"]) if self._draws_mixture else values["alpha"]
        return RowPrior(base, [self._weights(part, values) for part in self.weighing])

    def word_prior(self, values: Values) -> RowPrior:
        """β for each topic."""
        return RowPrior(values["beta"], boosts=self.boosts)

    def log_likelihoods(self, values: Values) -> np.ndarray | None:
        """Documents x groups, of whatever a mixture observes beside the words. None if there is nothing."""
        tables = [table for part in self.observing if (table := part.likelihoods(values)) is not None]
        return sum(tables[1:], tables[0]) if tables else None

    def dirichlet_priors(self, values: Values) -> dict[str, RowPrior]:
        """The prior of each table of distributions."""
        shares = RowPrior(values["alpha"]) if self.model.kind == "mixture" else self.share_prior(values)
        table = {"documents": "doc_topic", "authors": "author_topic", "mixture": "weights"}[self.shares.kind]
        return {"topic_word": self.word_prior(values), table: shares}

    def _weights(self, part: Any, values: Values) -> Weights:
        if part in self._fixed:
            return self._fixed[part]
        weights, wanted = part.weights(values), (len(self.corpus), self.topics)
        if not isinstance(weights, Weights):
            if np.shape(weights) != wanted or not np.all(np.isfinite(weights) & (weights >= 0)):
                raise PluginError(
                    f"{type(part).__name__}.weights must be {wanted} finite numbers, 0 or more."
                )
            own_rows = np.arange(len(weights)), np.asarray(weights, np.float64)
            weights = Weights(*own_rows) if part.dims else Weights.of(weights)
        if not part.dims:
            self._fixed[part] = weights
        return weights

    @cached_property
    def boosts(self) -> Any:
        """What the parts add to β, or None."""
        from scipy.sparse import csr_array

        wanted = self.topics, len(self.corpus.vocabulary)
        tables = [
            csr_array(part.boosts(), dtype=np.float64) for part in self.parts if hasattr(part, "boosts")
        ]
        if any(t.shape != wanted or not np.all((t.data >= 0) & (t.data <= limits.MAX_PRIOR)) for t in tables):
            raise PluginError(f"A part's boosts must be {wanted} numbers from 0 to {limits.MAX_PRIOR:g}.")
        return sum(tables[1:], tables[0]) if tables else None

    @cached_property
    def allowed(self) -> Weights | None:
        """Documents x topics, with a 0 where no token may be. None if all are open."""
        tables = [part.allowed() for part in self.parts if hasattr(part, "allowed")]
        if len(tables) > 1:
            return Weights.of(np.prod([table.rows() for table in tables], axis=0))
        return next(iter(tables), None)

    @cached_property
    def at_start(self) -> RowPrior:
        values = self.start()
        return RowPrior(np.ones(self.topics), [self._weights(part, values) for part in self.weighing])

    @cached_property
    def patterns(self) -> tuple[np.ndarray, np.ndarray]:
        """Documents whose prior is always the same share a pattern: each one's, and a document of each."""
        index = np.zeros(len(self.corpus), np.int64)
        first = index[:1]
        for weights in self.at_start.weights:
            _, first, index = np.unique(index * len(weights.values) + weights.index, True, True)
        return index, first

    @cached_property
    def pinned(self) -> int:
        """The first so many topics have a role of their own, so that no other can take their place."""
        special = np.zeros(self.topics, bool) if self.boosts is None else np.diff(self.boosts.indptr) > 0
        for weights in self.at_start.weights:
            if weights.coefficients is None or weights.coefficients.any():
                special |= (weights.rows(self.patterns[1]) != 1).any(axis=0)
        return int(np.flatnonzero(special).max(initial=-1)) + 1

    def check(self) -> None:
        """Refuse a corpus that does not suit the parts."""
        if not len(self.corpus):  # the fit was saved without its documents
            return
        self.shares.topic_names()
        if self.sliced:
            self.sliced.slices()
        if self.pinned and self.is_weighted and not (totals := self.at_start.totals()).all():
            raise InputError(f"Document {self.corpus.ids[totals.argmin()]!r} may use no topic. Add topics.")

    def log_prior(self, values: Values) -> float:
        """The log density of the drawn parameters, up to a constant."""
        total = sum(part.log_prior(values) for part in self.parts)
        return total + (values["alpha"] @ np.log(values["weights"][0]) if self._draws_mixture else 0.0)

    def draw(self, counts: Any, values: Values, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """New parameters from their posterior, given the sparse documents x topics counts."""
        return self._step(counts, values, rng, learns_alpha=False)

    def improve(self, counts: Any, values: Values, priors: Mapping[str, Prior]) -> dict[str, np.ndarray]:
        """Values nearer the mode, α among them if it is learnt. Counts need not be whole."""
        values, learn = dict(values), not self._draws_mixture and priors["alpha"].learn
        for _ in range(IMPROVEMENTS):
            values |= self._step(counts, values, None, learn)
        return {name: values[name] for name in [*self.start(), *["alpha"] * bool(learn)]}

    def _step(self, counts: Any, values: Values, rng: Any, learns_alpha: Any) -> dict[str, np.ndarray]:
        """Given how often each prior was consulted, and for how long, each factor of it is a Poisson rate."""
        tallies: Callable[..., Any] = resolve("topicframe_models.tallies:Tallies")
        prior, changed = self.share_prior(values), dict[str, np.ndarray]()
        # The mixture's weights are gamma variables over their sum, on which nothing else depends.
        scale = 1.0 if not self._draws_mixture else self._gamma_total(values["alpha"], rng)
        tally = tallies(counts, *self.patterns, RowPrior(prior.base * scale, prior.weights), rng)
        for part, before in zip(self.weighing, prior.weights, strict=True):
            if part.dims:
                own = tally.pooled(before)
                changed |= part.improve(own, values) if rng is None else part.draw(own, values, rng)
                if part is not self.weighing[-1] or self._draws_mixture or learns_alpha:
                    tally.rescale(before, self._weights(part, {**values, **changed}))
        if not (self._draws_mixture or learns_alpha):
            return changed
        seen, expected = tally.by_topic()
        if self._draws_mixture:
            shapes, rates = values["alpha"] + seen, 1 + expected / (prior.base * scale)
            gammas = np.maximum((shapes if rng is None else dirichlet(rng, shapes)) / rates, 1e-200)
            changed["weights"] = (gammas / gammas.sum())[None]
        else:
            seen, usable = np.maximum(seen, LEAST_SEEN), expected > 0
            gain = np.divide(seen, expected, out=np.ones(self.topics), where=usable)
            gain = seen.sum() / expected.sum() if learns_alpha == "symmetric" else gain
            changed["alpha"] = np.clip(prior.base * gain, 1e-6, 1e3)
        return changed

    @staticmethod
    def _gamma_total(alpha: np.ndarray, rng: Any) -> float:
        return float(alpha.sum() if rng is None else max(rng.standard_gamma(alpha.sum()), 1e-50))

    def topic_names(self) -> list[str | None]:
        names: list[str | None] = [None] * self.topics
        for part in (*self.parts, *[self.shares] * (self.model.shares.option is not None)):
            own: Sequence[str | None] = part.topic_names()
            names[: len(own)] = [name or earlier for name, earlier in zip(own, names, strict=False)]
        return names
