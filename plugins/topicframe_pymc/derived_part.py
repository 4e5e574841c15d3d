"""Everything that follows from a part's one PyMC member: its start, steps, prior and simulation.

Given what the topics say, the posterior of its parameters is a small model of its own, so one step of
Hamiltonian Monte Carlo on that is a valid draw. The tokens stay with the fast kernel.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from scipy import sparse

from topicframe import Corpus, InputError, Part, PluginError
from topicframe.plugin import TUNING, Columns, Tally, Tensor, Values, covariates
from topicframe.priors import Weights
from topicframe.state import Array, dense, layered
from topicframe_pymc.backend import compiled_once, compiling, depends, pm, pt, pytensor
from topicframe_pymc.graph import Unreadable
from topicframe_pymc.part_graph import SHARES, PartGraph, data_terms, on_corpus
from topicframe_pymc.tuned_steps import LogDensity, Tuning, climbed, step, tuned_step

FIRST_TURNS = 8  # of tuning, at once, which bring the parameters from the mode to where most of the mass is
IMPROVING_TURNS = 2  # in a step of a start. `python -m tests.benchmarks.constants derived` varies both


class DerivedPart:
    """It holds no state of a chain, so all chains share it. Each step is given the part that asks."""

    def __init__(self, part: Part, graph: PartGraph) -> None:
        self.graph, self.columns_read = graph, graph.columns_read
        self._root, self._pace = (f"{TUNING}{type(part).__name__}_{name}" for name in ("root", "pace"))

    def start(self) -> Values:
        graph = self.graph
        if not len(graph.origin):
            return {}
        return graph.values_at(graph.origin) | self._saved(Tuning.blank(len(graph.origin)))

    def _saved(self, tuning: Tuning) -> dict[str, np.ndarray]:
        return {self._root: tuning.root, self._pace: np.array(tuning[1:], np.float64)}

    def _tuning(self, values: Values) -> Tuning:
        return Tuning(values[self._root], *values[self._pace].tolist())

    def _densities(
        self, part: Part, statistics: Tally | Array, values: Values
    ) -> tuple[LogDensity, LogDensity]:
        """The log posterior, and one whose curvature is a good mass matrix for it."""
        raise NotImplementedError

    def draw(self, part: Part, statistics: Tally | Array, values: Values, rng: np.random.Generator) -> Values:
        if not (tuning := self._tuning(values)).turns:  # a run with no warm-up
            return self.tune(part, statistics, values, rng)
        density = self._densities(part, statistics, values)[0]
        return self.graph.values_at(step(density, self.graph.position_of(values), tuning, rng)[0])

    def tune(
        self, part: Part, statistics: Tally | Array, values: Values, rng: np.random.Generator, turns: int = 1
    ) -> Values:
        graph, tuning = self.graph, self._tuning(values)
        position, densities = graph.position_of(values), self._densities(part, statistics, values)
        with np.errstate(all="ignore"):
            if not tuning.turns and not np.isfinite(densities[0](position)[0]):
                raise InputError(f"The log density of {graph.owner} is not finite. Check its data's range.")
        if not tuning.turns:
            position = climbed(densities[0], position, graph.constrained)
        for _ in range(turns if tuning.turns else FIRST_TURNS):
            position, tuning = tuned_step(*densities, position, graph.constrained, tuning, rng)
        return graph.values_at(position) | self._saved(tuning)

    def improve(self, part: Part, statistics: Tally | Array, values: Values) -> Values:
        """By seeded draws, since the mode of a prior with a learnt scale lies far from most of its mass."""
        rng = np.random.default_rng(int(self._tuning(values).turns))
        return self.tune(part, statistics, values, rng, IMPROVING_TURNS)

    def log_prior(self, values: Values) -> float:
        graph = self.graph

        def terms() -> list[Tensor]:
            potentials = [term for term in graph.model.potentials if term not in graph.data]
            return [
                pt.sum(t)
                for t in [pm.logp(rv, rv, warn_rvs=False) for rv in graph.model.free_RVs] + potentials
            ]

        with suppress(Unreadable):  # a hand-written draw need not keep the variables outside `dims`
            return float(np.sum(graph.evaluate("prior", terms, values)))
        return 0.0

    def simulate(self, rng: np.random.Generator) -> Values:
        graph = self.graph
        if graph.model.potentials or (graph.shares is None and graph.model.observed_RVs):
            raise InputError(
                f"{graph.owner} cannot be simulated, since a potential or data may be part of its prior."
            )
        drawn = graph.draw("simulate", [graph.variables[name] for name in graph.tables], {}, rng)
        return dict(zip(graph.tables.values(), drawn, strict=True))


class DerivedFactor(DerivedPart):
    """Weights, boosts or token likelihoods. Row r of the part's table is row `index[r]` of `_table`."""

    def __init__(self, part: Part) -> None:
        graph, self.rows = PartGraph(part), None
        values, corpus = graph.somewhere(), part.corpus
        table = graph.output_at(values)
        wanted = (
            (part.topics, len(corpus.vocabulary)) if graph.kind == "boosts" else (len(corpus), part.topics)
        )
        if table.shape != wanted:
            raise PluginError(f"{graph.owner} must return a table of shape {wanted}, not {table.shape}.")
        self.index = self.examples = np.arange(len(table))
        if graph.kind != "boosts" and len(table):
            distinct = Weights.of(table).index
            # In order of first appearance, so that the numbering does not depend on the values.
            self.examples = np.sort(np.unique(distinct, return_index=True)[1])
            self.index = np.argsort(distinct[self.examples])[distinct]
        if len(self.examples) < len(table):
            self.rows = self.examples
            with suppress(Exception):  # whatever a part raises when it is given only some of its documents
                few = PartGraph(on_corpus(part, corpus.take(self.examples)))
                if few.shapes == graph.shapes and np.allclose(few.output_at(values), table[self.examples]):
                    graph, self.rows = few, None  # a gradient then costs a row for each pattern, not document
        super().__init__(part, graph)

    def factor(self, values: Values) -> Weights:
        table = self.graph.output_at(values)
        return Weights(self.index, table if self.rows is None else table[self.rows])

    def _pooled(self, table: Array, index: np.ndarray) -> np.ndarray:
        pooling = sparse.csr_array(
            (np.ones(len(index)), (index, np.arange(len(index)))), (len(self.examples), len(index))
        )
        return dense(pooling @ table)

    def _densities(
        self, part: Part, statistics: Tally | Array, values: Values
    ) -> tuple[LogDensity, LogDensity]:
        if not isinstance(statistics, Tally):
            density = self.graph.density((self._pooled(statistics, self.index),), self.rows)
            return density, density
        seen, expected = statistics
        if self.graph.kind == "weights" and part.defines("weights"):  # the tally has the rows of those
            written, index = part.weights(values), self.index
            if isinstance(written, Weights):
                index = np.zeros(len(written.values), np.int64)
                index[written.index] = self.index
            seen, expected = self._pooled(seen, index), self._pooled(expected, index)
        now = self.factor(values).values
        exposure = np.divide(expected, now, out=np.zeros(now.shape), where=now > 0)
        # Where what is seen is what was expected, the curvature is the information, which is never negative.
        return self.graph.density((seen, exposure), self.rows), self.graph.density(
            (expected, exposure), self.rows
        )


class DerivedData(DerivedPart):
    """Observations of the `known` documents' shares. Term t of the likelihood is document `owners[t]`'s."""

    def __init__(self, part: Part) -> None:
        corpus, self.documents = part.corpus, len(part.corpus)
        self.known = np.arange(len(corpus))
        if part.defines("observed_columns") or isinstance(part.given, str):
            self.known = _with_values(corpus, part.observed_columns())
        super().__init__(part, PartGraph(self._on_known(part)))
        self.owners = self.known[self._owners(part.topics)]

    def _on_known(self, part: Part) -> Part:
        return part if len(self.known) == self.documents else on_corpus(part, part.corpus.take(self.known))

    def _owners(self, topics: int) -> np.ndarray:
        """Found one binary digit at a time, by changing the shares of the documents that have it."""
        graph, places = self.graph, np.arange(len(self.known))
        values = graph.somewhere()
        usual, other = np.random.default_rng(0).dirichlet(np.ones(topics), (2, len(places)))

        def terms(changed: np.ndarray) -> np.ndarray:
            return graph.output_at({**values, SHARES: np.where(changed[:, None], other, usual)})

        before = terms(places < 0)
        owners = np.zeros(len(before), np.int64)
        for digit in range((len(places) - 1).bit_length()):
            with_it, without = (
                ~np.isclose(terms((places >> digit & 1) == bit), before, 1e-12, 0, equal_nan=True)
                for bit in (1, 0)
            )
            if (with_it & without).any():
                raise PluginError(
                    f"In {graph.owner}, each observation may depend on one document's shares only."
                )
            owners += with_it << digit
        return owners

    def pointwise(self, shares: np.ndarray, values: Values) -> np.ndarray:
        terms = self.graph.output_at(layered({SHARES: shares[self.known]}, values))
        return np.bincount(self.owners, terms, self.documents)

    def _densities(
        self, part: Part, statistics: Tally | Array, values: Values
    ) -> tuple[LogDensity, LogDensity]:
        density = self.graph.density((np.asarray(statistics)[self.known],), None)
        return density, density

    def replicate(self, part: Part, shares: np.ndarray, values: Values, rng: np.random.Generator) -> Columns:
        """New cells for each column that is, as it stands, the data of an observed variable."""
        graph, model, metadata = self.graph, self.graph.model, part.corpus.metadata
        drawn = graph.draw("data", model.observed_RVs, layered({SHARES: shares[self.known]}, values), rng)
        columns = {covariates.spelling(name, metadata) for name in part.observed_columns()}
        found: dict[str, list[object]] = {}
        for rv, new in zip(model.observed_RVs, drawn, strict=True):
            with compiling():
                seen = model.rvs_to_values[rv].eval().tolist()
            unused = sorted(columns - found.keys())
            alike = (name for name in unused if [metadata[name][d] for d in self.known.tolist()] == seen)
            if (name := next(alike, None)) is None:
                raise InputError(
                    f"{graph.owner} cannot be simulated, since {rv.name!r} is no column as it stands."
                )
            found[name] = cells = list(metadata[name])
            for document, value in zip(self.known, new.tolist(), strict=True):
                cells[document] = value
        return found

    def observe(self, part: Part, shares: Tensor) -> None:
        """Add the part to the open PyMC model."""
        self._on_known(part).pymc_observe(shares if len(self.known) == self.documents else shares[self.known])

    def observe_by_group(self, part: Part) -> Tensor:
        """Add its parameters to the open PyMC model, and return its documents x groups log likelihoods."""
        model, shape = pm.modelcontext(None), (len(self.known), part.topics)
        stand_in = pytensor.shared(np.full(shape, 1 / part.topics), shape=shape)
        observed, potentials = len(model.observed_RVs), len(model.potentials)
        self._on_known(part).pymc_observe(stand_in)
        data = [term for term in model.potentials[potentials:] if depends([term], [stand_in])]
        terms = data_terms(model, model.observed_RVs[observed:], data)
        # The group is summed out, so the terms at the stand-in are taken away again.
        pm.Potential(f"without_{type(part).__name__}", -terms.sum())
        pure = (
            stand_in.type.filter_variable(pt.as_tensor(np.tile(row, (shape[0], 1))))
            for row in np.eye(part.topics)
        )
        by_term = pt.stack(
            [pytensor.graph.graph_replace(terms, {stand_in: shares}) for shares in pure], axis=1
        )
        return pt.inc_subtensor(pt.zeros((self.documents, part.topics))[self.owners], by_term)


def _with_values(corpus: Corpus, columns: Sequence[str]) -> np.ndarray:
    """The documents that have a value in each of the columns. The others still count for the topics."""
    known = np.ones(len(corpus), bool)
    for name in columns:
        cells = corpus.metadata[covariates.spelling(name, corpus.metadata)]
        known &= ~np.fromiter(map(covariates.is_missing, cells), bool, len(corpus))
        if len(corpus) and not known.any():
            raise InputError(f"The column {name!r} is blank in every document.")
    return np.flatnonzero(known)


def derived_part(part: Part) -> DerivedPart:
    """Compiled once for a model and a corpus, however often they are composed."""
    derive = DerivedData if part.learnt_kind() == "share_likelihoods" else DerivedFactor
    return compiled_once(part.model, part.corpus, type(part), lambda: derive(part))
