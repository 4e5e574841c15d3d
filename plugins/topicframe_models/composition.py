"""A model's parts on one corpus: the prior rows and the factors that methods need of them."""

from collections.abc import Mapping
from functools import cached_property, reduce
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from topicframe import Corpus, InputError, Part, PluginError, Point, Prior
from topicframe.plugin import TUNING, Values, limits
from topicframe.priors import RowPrior, Weights
from topicframe.state import Table
from topicframe_models.parts.content import Content

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from topicframe_models.composed import Composed
    from topicframe_models.parts.by_author import ByAuthor
    from topicframe_models.parts.shares import Shares
    from topicframe_models.updates import Updates

# Steps towards the mode in one update of the priors: α and the parts' parameters each move given the other.
IMPROVEMENTS = 3  # `python -m tests.benchmarks.constants prevalence` varies it


def named(part: type[Part]) -> str:
    """As a message names it."""
    return f"{part.option}=" if part.option else f"the part {part.__name__}"


def patterns_of(prior: RowPrior, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows of a prior that are sure to be equal share a pattern: each row's, and a row of each."""
    index = np.zeros(rows, np.int64)
    first = index[:1]
    for weights in prior.weights:
        _, first, index = np.unique(index * len(weights.values) + weights.index, True, True)
    return index, first


class Composition:
    """`values` are the priors and the parts' parameters by name. `new` marks unseen documents.

    What a part observes of a document counts as unknown in a new one, unless it comes from the text.
    """

    def __init__(self, model: "Composed", corpus: Corpus, new: bool = False) -> None:
        self.model, self.corpus, self.topics = model, corpus, model.topics
        self.parts = [part(model, corpus) for part in model.parts()]

        def of_kind(kind: str) -> list[Part]:
            read = (part for part in self.parts if part.reads_new_documents or not new)
            return [part for part in read if kind in part.kinds()]

        self.weighing = of_kind("weights")
        self.barring = of_kind("allowed")
        self.boosting = [part for part in self.parts if "boosts" in part.kinds()]
        self.observing = of_kind("likelihoods")
        self.on_tokens = [] if new else of_kind("token_likelihoods")
        self.on_shares = [] if new else of_kind("share_likelihoods")
        self.mixed = next(iter(of_kind("drawn_index")), None)  # the part whose row is drawn for each document
        self.sliced = next((part for part in of_kind("slices") if isinstance(part, Content)), None)
        # Where a document owns its shares, to bar a topic is to give it no weight.
        self._bars_by_weight = bool(self.barring) and model.shares.are_documents
        self.is_weighted = bool(self.weighing) or self._bars_by_weight
        # A mixture's own weights can be summed out only while all documents share them.
        self.draws_mixture = model.one_topic_per_document and "weights" in model.kinds()
        self._fixed: dict[Part, Weights] = {}

    @cached_property
    def shares(self) -> "Shares":
        """Who owns a row of shares."""
        return self.model.shares(self.model, self.corpus)

    @property
    def authors(self) -> "ByAuthor":
        """`shares`, in a model whose authors own them."""
        from topicframe_models.parts.by_author import ByAuthor

        assert isinstance(self.shares, ByAuthor)
        return self.shares

    @property
    def known_groups(self) -> np.ndarray:
        """Each document's topic in a mixture, or -1 where it is unknown."""
        return self.shares.known

    @property
    def slice_of_documents(self) -> np.ndarray | None:
        return self.sliced.slices().of_documents if self.sliced else None

    # The values.

    def start(self, saved: Values | None = None, earlier: Values | None = None) -> dict[str, np.ndarray]:
        """The values that are drawn, not summed out: as `saved`, or as far as they go in an `earlier` fit."""
        values = {name: value for part in self.parts for name, value in part.first_values().items()}
        if self.draws_mixture:
            values["weights"] = np.full((1, self.topics), 1 / self.topics)
        for name, value in values.items():
            source = next((source for source in (saved, earlier) if source and name in source), None)
            if source is None:
                continue
            found = np.array(source[name])
            if found.shape == value.shape:
                values[name] = found
            elif found.ndim == value.ndim and np.all(np.less_equal(found.shape, value.shape)):
                values[name] = value.copy()  # an update adds documents, or topics, after the earlier ones
                values[name][tuple(map(slice, found.shape))] = found
            elif source is saved:
                raise InputError(f"The saved {name} do not fit the model, so the file is damaged. Fit again.")
        return values

    @staticmethod
    def tables(values: Values) -> dict[str, Table]:
        """Drawn values as a state holds them."""
        return {name: Point(value) for name, value in values.items() if not name.startswith(TUNING)}

    def log_prior(self, values: Values) -> float:
        """The log density of the drawn parameters, up to a constant."""
        total = sum(part.log_prior(values) for part in self.parts)
        return total + (values["alpha"] @ np.log(values["weights"][0]) if self.draws_mixture else 0.0)

    def updates(self, values: Values, rng: np.random.Generator | None, tunes: bool = False) -> "Updates":
        """Steps that change the parameters: draws, or with no generator, steps towards the mode."""
        from topicframe_models.updates import Updates  # which loads Numba

        return Updates(self, values, rng, tunes)

    def improve(
        self, counts: "csr_array", values: Values, priors: Mapping[str, Prior]
    ) -> dict[str, np.ndarray]:
        """Values nearer the mode, α among them if it is learnt. Counts need not be whole."""
        values, learn = dict(values), None if self.draws_mixture else priors["alpha"].learn
        for _ in range(IMPROVEMENTS):
            values |= self.updates(values, None).of_weights(counts, learn)
        return {name: values[name] for name in [*self.start(), *["alpha"] * bool(learn)]}

    # The prior of the shares.

    def document_prior(self, values: Values) -> RowPrior:
        """α for each document. In a mixture with weights, each document's chances up to a factor."""
        base = np.ravel(values["weights"]) if self.draws_mixture else values["alpha"]
        return RowPrior(base, self._all_weights(values))

    def share_prior(self, values: Values) -> RowPrior:
        """The same for each owner of a row of shares."""
        prior = self.document_prior(values)
        if self.model.shares.are_documents or not prior.weights:
            return prior
        return RowPrior(prior.base, list(map(self.shares.pooled, prior.weights)))

    def unmixed_prior(self, values: Values) -> RowPrior:
        """α for each document, without the weights of the part that is `mixed`."""
        return RowPrior(values["alpha"], self._all_weights(values, self.mixed))

    def _all_weights(self, values: Values, without: Part | None = None) -> list[Weights]:
        weights = [self.weights_of(part, values) for part in self.weighing if part is not without]
        return [*weights, self._barred] if self._bars_by_weight else weights

    def weights_of(self, part: Part, values: Values) -> Weights:
        if part in self._fixed:
            return self._fixed[part]
        is_drawn = part.learnt_kind() == "weights" and bool(part.dims)
        weights = self._by_document(part, "weights", part.weights(values), is_drawn)
        if weights.coefficients is None and not np.all(np.isfinite(weights.values) & (weights.values >= 0)):
            raise PluginError(f"{type(part).__name__}.weights must be finite numbers, 0 or more.")
        if not is_drawn:
            self._fixed[part] = weights
        return weights

    def _by_document(self, part: Part, member: str, table: np.ndarray | Weights, is_drawn: bool) -> Weights:
        wanted = len(self.corpus), self.topics
        if isinstance(table, Weights) and len(table.index) == wanted[0]:
            return table
        if isinstance(table, Weights) or np.shape(table) != wanted:
            raise PluginError(f"{type(part).__name__}.{member} must be documents x topics, here {wanted}.")
        return Weights(np.arange(wanted[0]), np.asarray(table, np.float64)) if is_drawn else Weights.of(table)

    @cached_property
    def at_start(self) -> RowPrior:
        """Each document's weights before anything is drawn."""
        return RowPrior(np.ones(self.topics), self._all_weights(self.start() if self.weighing else {}))

    @cached_property
    def patterns(self) -> tuple[np.ndarray, np.ndarray]:
        """Documents whose prior is the same share a pattern: each one's, and a document of each."""
        return patterns_of(self.at_start, len(self.corpus))

    def patterns_at(self, prior: RowPrior) -> tuple[np.ndarray, np.ndarray]:
        """The patterns of a `share_prior`."""
        if self.model.shares.are_documents and not self.mixed:
            return self.patterns
        return patterns_of(prior, self.shares.rows)

    # The prior of the words.

    def word_prior(self, values: Values) -> RowPrior:
        """β for each topic."""
        return RowPrior(values["beta"], boosts=self._boosts(values) if self.draws_boosts else self.boosts)

    @cached_property
    def draws_boosts(self) -> bool:
        return any(part.learnt_kind() == "boosts" for part in self.boosting)

    @cached_property
    def boosts(self) -> "csr_array | None":
        """What the parts add to β before anything is drawn."""
        return self._boosts(self.start() if self.draws_boosts else {})

    def _boosts(self, values: Values) -> "csr_array | None":
        tables = [self.boosts_of(part, values) for part in self.boosting]
        return reduce(add, tables) if tables else None

    def boosts_of(self, part: Part, values: Values) -> "csr_array":
        from scipy.sparse import csr_array

        wanted = self.topics, len(self.corpus.vocabulary)
        table = csr_array(part.boosts(*[values] * (part.learnt_kind() == "boosts")), dtype=np.float64)
        if table.shape != wanted or not np.all((table.data >= 0) & (table.data <= limits.MAX_PRIOR)):
            raise PluginError(f"A part's boosts must be {wanted} numbers from 0 to {limits.MAX_PRIOR:g}.")
        return table

    # Factors on a document's topics.

    @cached_property
    def _barred(self) -> Weights:
        tables = [self._by_document(part, "allowed", part.allowed(), False) for part in self.barring]
        return tables[0] if len(tables) == 1 else Weights.of(np.prod([t.rows() for t in tables], axis=0))

    @property
    def allowed(self) -> Weights | None:
        """Documents x topics, with a 0 where no token may be though its owner's prior is open."""
        return self._barred if self.barring and not self._bars_by_weight else None

    def token_logs(self, part: Part, values: Values) -> Weights:
        return self._by_document(part, "token_likelihoods", part.token_likelihoods(values), True)

    def token_factors(self, values: Values) -> Weights | None:
        """Documents x topics, in logs, that weigh each token's choice of topic. None if nothing does."""
        tables = [self.token_logs(part, values) for part in self.on_tokens]
        if (allowed := self.allowed) is not None:
            tables.append(Weights(allowed.index, np.where(allowed.values > 0, 0, -np.inf)))
        if len(tables) < 2:
            return next(iter(tables), None)
        index, first = patterns_of(RowPrior(np.ones(self.topics), tables), len(self.corpus))
        return Weights(index, np.sum([table.rows(first) for table in tables], axis=0))

    def share_likelihoods(self, shares: np.ndarray, values: Values) -> np.ndarray:
        """The log likelihood of each document's data, given its shares."""
        return reduce(add, (part.share_likelihoods(shares, values) for part in self.on_shares))

    def log_likelihoods(self, values: Values) -> np.ndarray | None:
        """Documents x groups, of whatever a mixture observes beside the words. None if there is nothing."""
        tables = [table for part in self.observing if (table := part.likelihoods(values)) is not None]
        if (drawn := self.drawn_likelihoods(values)) is not None:
            tables.append(drawn)
        return reduce(add, tables) if tables else None

    def drawn_likelihoods(self, values: Values) -> np.ndarray | None:
        """Those of them whose parameters cannot be integrated out."""
        tables = [self.by_group(part, values) for part in self.on_shares]
        if (factors := self.token_factors(values)) is not None:
            lengths = self.corpus.lengths[:, None]
            tables.append(np.where(lengths > 0, factors.rows(), 0) * lengths)
        return reduce(add, tables) if tables else None

    def by_group(self, part: Part, values: Values) -> np.ndarray:
        """Documents x groups: a part's share likelihoods, were each document wholly of each topic."""
        pure = (np.tile(row, (len(self.corpus), 1)) for row in np.eye(self.topics))
        return np.column_stack([part.share_likelihoods(shares, values) for shares in pure])

    # What the parts ask of the topics.

    @cached_property
    def pinned(self) -> int:
        """The first so many topics have a role of their own, so that no other can take their place."""
        special = np.zeros(self.topics, bool)
        if (boosts := self.boosts) is not None:
            is_alike = self.draws_boosts and not (boosts != boosts[np.zeros(self.topics, int)]).nnz
            special |= (np.diff(boosts.indptr) > 0) & (not is_alike)
        for part, weights in zip([*self.weighing, None], self.at_start.weights, strict=False):
            if weights.coefficients is None or weights.coefficients.any():
                rows = weights.rows(self.patterns[1])
                # Parameters that start alike in every topic single none out, whatever they start at.
                if not (part and part.dims and (rows == rows[:, :1]).all()):
                    special |= (rows != 1).any(axis=0)
        if self.allowed is not None:
            special |= ~self.allowed.values.all(axis=0)
        return int(np.flatnonzero(special).max(initial=-1)) + 1

    def check(self) -> None:
        """Refuse a corpus that does not suit the parts."""
        if not len(self.corpus):  # the fit was saved without its documents
            return
        self.shares.topic_names()
        if self.sliced:
            self.sliced.slices()
        if self.on_tokens or self.on_shares:
            self.token_factors(self.start())
        if not self.pinned:
            return
        factors = [*self.at_start.weights, *filter(None, [self.allowed])]
        if factors and not (totals := RowPrior(np.ones(self.topics), factors).totals()).all():
            raise InputError(f"Document {self.corpus.ids[totals.argmin()]!r} may use no topic. Add topics.")

    def topic_names(self) -> list[str | None]:
        names: list[str | None] = [None] * self.topics
        lists = [part.topic_names() for part in self.parts]
        for given in [*lists, self.shares.topic_names()] if self.model.shares.option else lists:
            names[: len(given)] = [name or earlier for name, earlier in zip(given, names, strict=False)]
        return names
