"""A PyMC model as a log density and its gradient.

PyMC maps a Dirichlet to one coordinate fewer, which ties the last component to all the others, and computes
its density from probabilities that underflow when the prior is small. So Dirichlet variables are taken out of
the graph: they enter as log-probabilities, and a fixed prior's term is left to the caller, who may learn it.
"""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from topicframe import Corpus, InputError, Model, PluginError
from topicframe.plugin import Tensor
from topicframe_pymc.backend import Function, compiled_once, compiling, depends, flat, function, pm, pt
from topicframe_pymc.graph import table_names
from topicframe_pymc.words import other_potentials, word_likelihoods

# Added to probabilities on their way into the graph, so that a product of two is never 0.
TINY = 1e-100


class Rows:
    """Many Dirichlet rows of any lengths, laid end to end in one vector."""

    def __init__(self, lengths: np.ndarray) -> None:
        self.lengths = lengths
        self.starts = np.cumsum(lengths) - lengths
        self.size = int(lengths.sum())

    def sum(self, cells: np.ndarray) -> np.ndarray:
        return np.add.reduceat(cells, self.starts)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """One value a row, repeated for each of its cells."""
        return values.repeat(self.lengths)

    def total(self, cells: np.ndarray) -> np.ndarray:
        """For each cell, the sum of its row."""
        return self.spread(self.sum(cells))

    def softmax(self, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows as probabilities, the logs of those, and the log of each row's normaliser."""
        top = np.maximum.reduceat(logs, self.starts)
        weights = np.exp(logs - self.spread(top))
        sums = self.sum(weights)
        top += np.log(sums)
        return weights / self.spread(sums), logs - self.spread(top), top

    def log_beta(self, shapes: np.ndarray) -> float:
        """Σ over rows of log B(shapes)."""
        return float(gammaln(shapes).sum() - gammaln(self.sum(shapes)).sum())


@dataclass(frozen=True, eq=False)
class Block:
    """One variable's place in a flat vector."""

    name: str
    shape: tuple[int, ...]
    cells: slice
    prior: np.ndarray | None = None  # a Dirichlet's pseudo-counts, unless they are random
    prior_name: str | None = None  # which of the model's learnt priors that is

    def of(self, vector: np.ndarray) -> np.ndarray:
        return vector[self.cells].reshape(self.shape)


def blocks_of(shapes: Mapping[str, tuple[int, ...]]) -> list[Block]:
    blocks, end = [], 0
    for name, shape in shapes.items():
        start, end = end, end + math.prod(shape)
        blocks.append(Block(name, shape, slice(start, end)))
    return blocks


class Density:
    """`simplexes` are the Dirichlet variables. `others` are the rest, in PyMC's unconstrained coordinates."""

    def __init__(self, model: Model, corpus: Corpus) -> None:
        declared = model.priors(corpus)
        learnt = [name for name, prior in declared.items() if prior.learn]
        priors = {name: prior.value for name, prior in declared.items()}
        # A mark in the last digits tells apart two learnt priors that start equal.
        priors |= {name: priors[name] * (1 + 1e-12 * mark) for mark, name in enumerate(learnt, 1)}
        self.graph = graph = _checked(model.pymc_model(corpus, priors), model)
        self.tables = table_names(model, corpus, priors, graph)
        self.names = list(self.tables)
        dirichlets = [rv for rv in graph.free_RVs if is_dirichlet(graph, rv)]
        rest = [rv for rv in graph.free_RVs if rv not in dirichlets]
        for rv in dirichlets:
            del graph.values_to_rvs[graph.rvs_to_values[rv]]
            graph.create_value_var(rv, transform=None, default_transform=None)
        values = [graph.rvs_to_values[rv] for rv in dirichlets + rest]
        point = graph.initial_point(0)

        given = {rv.name: rv.owner.op.dist_params(rv.owner)[0] for rv in dirichlets}
        fixed = {name: a.eval() for name, a in given.items() if not depends([a], graph.free_RVs)}
        owners = {
            name: prior
            for name, a in fixed.items()
            for prior in learnt
            if a.shape[-1] == len(priors[prior]) and np.all(a == priors[prior])
        }
        for prior in sorted(set(learnt) - set(owners.values())):
            message = f"{prior} is not learnt, since it is not the prior of a pm.Dirichlet. Give it a value."
            warnings.warn(message, stacklevel=1)
        shapes = [(rv.name, point[graph.rvs_to_values[rv].name].shape) for rv in dirichlets + rest]
        self.simplexes = [
            replace(block, prior=fixed.get(block.name), prior_name=owners.get(block.name))
            for block in blocks_of(dict(shapes[: len(dirichlets)]))
        ]
        self.others = blocks_of(dict(shapes[len(dirichlets) :]))
        self.start = flat([point[value.name] for value in values[len(dirichlets) :]])
        lengths = [np.full(math.prod(block.shape[:-1]), block.shape[-1]) for block in self.simplexes]
        self.rows = Rows(flat(lengths).astype(np.intp))

        self._nested = [block for block in self.simplexes if block.prior is None]
        logs = [graph.rvs_to_values[graph[block.name]].type() for block in self._nested]
        self._inputs = values + logs
        self.likelihoods = word_likelihoods(graph)
        terms = rest + graph.observed_RVs + other_potentials(graph)
        self._cost = graph.logp(terms) if terms else pt.constant(0.0)
        for a, log in zip(self._valued([given[block.name] for block in self._nested]), logs, strict=True):
            self._cost += (pt.gammaln(a.sum(axis=-1)) + (a * log - pt.gammaln(a)).sum(axis=-1)).sum()
        self._tensors = self._valued([tensor for words in self.likelihoods for tensor in words.tensors])
        # Where the Dirichlets go straight into the likelihood, there is nothing for PyTensor to do.
        self.plain = not terms and not logs and sorted(map(id, self._tensors)) == sorted(map(id, values))
        self._functions: dict[bool, tuple[Function, Function]] = {}

    def _valued(self, tensors: list[Tensor]) -> list[Tensor]:
        return self.graph.replace_rvs_by_values(tensors) if tensors else []

    def feeds(self, name: str, others: list[str]) -> bool:
        """Whether any of the variables `others` is computed from the variable `name`."""
        graph = self.graph
        computed = self._valued([graph[other] for other in others])
        return depends(computed, [graph.rvs_to_values[graph[name]]])

    def _compile(self, native: bool) -> tuple[Function, Function]:
        """A pass forward to the likelihoods' arguments, and one back from their gradients."""
        with compiling():
            if native not in self._functions:
                slopes = [tensor.type() for tensor in self._tensors]
                if self.plain:
                    outputs = [slopes[self._tensors.index(value)] for value in self._inputs]
                else:
                    cost = pm.pytensorf.rewrite_pregrad(self._cost)
                    chained = sum(((s * t).sum() for s, t in zip(slopes, self._tensors, strict=True)), cost)
                    outputs = [*pt.grad(chained, self._inputs, disconnected_inputs="ignore"), cost]
                self._functions[native] = (
                    function(self._inputs, self._tensors, native),
                    function(self._inputs + slopes, outputs, native),
                )
        return self._functions[native]

    def _values(self, theta: np.ndarray, logs: np.ndarray, free: np.ndarray) -> list[np.ndarray]:
        places = ((self.simplexes, theta), (self.others, free), (self._nested, logs))
        return [block.of(vector) for blocks, vector in places for block in blocks]

    def __call__(
        self, theta: np.ndarray, logs: np.ndarray, free: np.ndarray,
        batch: int = 0, batches: int = 1, native: bool = False,
    ) -> tuple[float, np.ndarray, np.ndarray]:  # fmt: skip
        """The log density without the fixed Dirichlet priors, and its gradients by `logs` and by `free`.

        The gradient by `logs` is the expected number of tokens in each cell, in a model like LDA.
        """
        forward, backward = self._functions.get(native) or self._compile(native)
        theta = theta + TINY
        values = self._values(theta, logs, free)
        tensors, total = forward(*values), 0.0
        slopes: list[np.ndarray] = []
        for number, words in enumerate(self.likelihoods):
            value, *pair = words(tensors[2 * number], tensors[2 * number + 1], batch, batches)
            total += value
            slopes += map(np.ascontiguousarray, pair) if native else pair
        gradients = backward(*values, *slopes)
        first, second = len(self.simplexes), len(self.simplexes) + len(self.others)
        counts = theta * flat(gradients[:first])
        for block, gradient in zip(self._nested, gradients[second:], strict=False):
            counts[block.cells] += gradient.ravel()
        return total if self.plain else total + float(gradients[-1]), counts, flat(gradients[first:second])

    def pseudo_counts(self, priors: Mapping[str, np.ndarray]) -> tuple[np.ndarray, float]:
        """Each cell's fixed prior, 0 where it is random, and the log of the priors' normalisers."""
        cells, normaliser = np.zeros(self.rows.size), 0.0
        for block in self.simplexes:
            if block.prior is not None:
                table, width = block.of(cells), block.shape[-1]
                table[...] = priors[block.prior_name] if block.prior_name else block.prior
                normaliser -= Rows(np.full(table.size // width, width)).log_beta(table.ravel())
        return cells, normaliser

    @cached_property
    def _named(self) -> Function:
        with compiling():
            return function(self._inputs, self._valued([self.graph[name] for name in self.names]))

    def parameters(self, theta: np.ndarray, logs: np.ndarray, free: np.ndarray) -> dict[str, np.ndarray]:
        """The variables that a fit keeps. A single number becomes a table of one cell."""
        tables = self._named(*self._values(theta + TINY, logs, free))
        return {
            name: np.array(table, np.float64, ndmin=1) for name, table in zip(self.names, tables, strict=True)
        }


def is_dirichlet(graph: pm.Model, rv: Tensor) -> bool:
    """Whether it is a Dirichlet with no constraint added."""
    transform = graph.rvs_to_transforms[rv]
    return isinstance(rv.owner.op, pm.Dirichlet) and (transform is None or transform.name == "simplex")


def _checked(graph: pm.Model, model: Model) -> pm.Model:
    owner = f"{type(model).__name__}.pymc_model"
    if not isinstance(graph, pm.Model):
        raise PluginError(f"{owner} must return a pm.Model, not {graph!r:.40}.")
    needed = ["topic_word"] + ["doc_topic"] * (type(model).doc_topic is Model.doc_topic)
    for name in needed:
        if name not in graph.named_vars or name not in model.dims:
            raise PluginError(
                f"{owner} must have a variable {name!r}, also in dims. pm.Deterministic names one."
            )
    if graph.discrete_value_vars:
        raise InputError(
            f"{owner} has the discrete variable {graph.discrete_value_vars[0].name!r}, which has no gradient."
            " Sum it out, as topicframe_pymc.observe_words does."
        )
    return graph


def density_of(model: Model, corpus: Corpus) -> Density:
    """One Density for all the chains of a fit."""
    return compiled_once(model, corpus, Density, lambda: Density(model, corpus))
