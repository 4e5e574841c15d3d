"""The posterior of each new document's own variables, with all that documents share held fixed."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from topicframe import Corpus
from topicframe.plugin import Tensor, Values
from topicframe_pymc.backend import Function, compiling, depends, function, pm, pt, pytensor
from topicframe_pymc.density import TINY, is_dirichlet
from topicframe_pymc.graph import Graph, Unreadable
from topicframe_pymc.words import by_document, other_potentials


class Documents:
    """A graph's documents from `first` on. A row of `position` is one document's variables, unconstrained.

    `axes` says which variables belong to documents, and along which axis.
    """

    def __init__(self, graph: Graph, axes: Mapping[str, int], shared: Mapping[str, str], first: int) -> None:
        self.graph, self.axes, self.shared, self.first = graph, axes, shared, first
        self.count, self.size, self.position = len(graph.corpus) - first, 0, pt.dmatrix()
        (shares, *components), self.grouped = graph.words
        free = [rv for rv in graph.model.free_RVs if rv.name in axes]
        self.named = [name for name in axes if graph.variables[name] not in free] + [rv.name for rv in free]
        if depends(other_potentials(graph.model) + components, free, [graph.variables[n] for n in shared]):
            raise Unreadable("a document's variables enter a pm.Potential or the words of a topic")
        with compiling():
            values, prior = {}, pt.zeros(len(graph.corpus))
            for rv in free:
                values[rv.name], terms = self._constrained(rv)
                for term in terms:
                    if term.ndim <= axes[rv.name]:
                        raise Unreadable(f"{rv.name} ties documents together")
                    prior += pt.moveaxis(term, axes[rv.name], 0).reshape((len(graph.corpus), -1)).sum(axis=1)
            named = [pt.moveaxis(graph.variables[name], axes[name], 0) for name in self.named]
            outputs = [output[first:] for output in (prior, shares, *named)] + components
            inputs, opened = graph.opened([*outputs, *values.values()], [*shared, *values])
            outputs, values = opened[: len(outputs)], dict(zip(values, opened[len(outputs) :], strict=True))
            swaps = {
                variable_input: variable_input.type.filter_variable(
                    pt.specify_shape(values[name], variable_input.type.shape)
                )
                for name in values
                if (variable_input := inputs.pop(name, None)) is not None
            }
            for _ in swaps:  # one variable's bounds may depend on another
                outputs = pytensor.graph.clone_replace(outputs, swaps)
        self.inputs, self.outputs = inputs, outputs
        self._forward = function([self.position, *inputs.values()], outputs)

    def _constrained(self, rv: Tensor) -> tuple[Tensor, list[Tensor]]:
        """A variable from its part of the position, and the terms of its log density there."""
        graph, axis = self.graph, self.axes[rv.name]
        simplex = is_dirichlet(graph.model, rv)
        transform = None if simplex else graph.model.rvs_to_transforms[rv]
        shape = list(graph.shapes[rv.name])
        if transform is not None:
            shape = function([], [transform.forward(rv, *rv.owner.inputs).shape])()[0].tolist()
        del shape[axis]
        start, self.size = self.size, self.size + math.prod(shape)
        padded = pt.concatenate(
            [pt.zeros((self.first, self.size - start)), self.position[:, start : self.size]]
        )
        free = pt.moveaxis(padded.reshape((len(graph.corpus), *shape)), 0, axis)
        if simplex:  # as in NUTS: normalised gamma variables, whose sum is near the number of tokens
            prior, logs = rv.owner.op.dist_params(rv.owner)[0], free - pt.exp(-free)
            top = pytensor.gradient.disconnected_grad(logs.max(axis=-1, keepdims=True))
            total = top + pt.log(pt.exp(logs - top).sum(axis=-1, keepdims=True))
            sizes = np.expand_dims(graph.corpus.lengths + 1.0, tuple(set(range(rv.ndim)) - {axis}))
            terms = prior * (logs - total) - pt.gammaln(prior) + pt.softplus(-free)
            rest = sizes * total - pt.exp(total) + pt.gammaln(prior.sum(axis=-1, keepdims=True))
            return pt.exp(logs - total) + TINY, [terms.sum(axis=-1), rest.sum(axis=-1)]
        if transform is None:
            return free, [pm.logp(rv, free, warn_rvs=False)]
        value = transform.backward(free, *rv.owner.inputs)
        return value, [pm.logp(rv, value, warn_rvs=False), transform.log_jac_det(free, *rv.owner.inputs)]

    @cached_property
    def backward(self) -> Function:
        with compiling():
            prior, shares = pm.pytensorf.rewrite_pregrad(self.outputs[0]), self.outputs[1]
            slope = pt.dmatrix()
            gradient = pt.grad(
                prior.sum() + (slope * shares).sum(), self.position, disconnected_inputs="ignore"
            )
        return function([self.position, slope, *self.inputs.values()], [gradient])

    def values(self, parameters: Values) -> list[np.ndarray]:
        return [self.graph.value(name, parameters[self.shared[name]]) for name in self.inputs]

    def at(self, position: np.ndarray, values: list[np.ndarray]) -> list[np.ndarray]:
        """Each document's log prior, its shares, each of `named`, and then any components."""
        with np.errstate(all="ignore"):
            return self._forward(position, *values)

    def probe(self, parameters: Values) -> tuple[np.ndarray, np.ndarray]:
        """To compare graphs by: each document's shares and prior at one position, and the components."""
        position = np.tile(np.sin(1.0 + np.arange(self.size)), (self.count, 1))  # no two coordinates alike
        values = self.values(parameters)
        prior, shares, *rest = self.at(position, values)
        change = self.at(position[:, ::-1].copy(), values)[0] - prior
        return np.column_stack([shares, change]), np.ravel(rest[len(self.named) :])


class Posterior:
    """The density of each document's position, given its words in `corpus`."""

    def __init__(self, documents: Documents, parameters: Values, corpus: Corpus) -> None:
        self.documents, self.values, self.counts = documents, documents.values(parameters), corpus.to_matrix()
        found = documents.at(np.zeros((len(corpus), documents.size)), self.values)[2 + len(documents.named) :]
        self.components = found[0] if found else None
        if found:
            self.words = np.ascontiguousarray(np.maximum(found[0].T, TINY))
            self.by_group = self.counts @ np.log(self.words) if documents.grouped else None

    def __call__(self, position: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        """Log densities, their gradients, and what is to be averaged: the shares, then each of `named`."""
        documents, counts = self.documents, self.counts
        prior, shares, *rest = documents.at(position, self.values)
        shares, slope = np.ascontiguousarray(shares), np.zeros(shares.shape)
        if self.components is None:
            cells = counts.tocoo()
            chances = shares[cells.row, cells.col]
            fit = np.bincount(cells.row, cells.data * np.log(chances), len(shares))
            slope[cells.row, cells.col] = cells.data / chances
        elif documents.grouped:
            joint = np.log(shares) + self.by_group
            fit = logsumexp(joint, axis=1)
            given, shares = shares, np.exp(joint - fit[:, None])
            np.divide(shares, given, out=slope, where=shares > 0)
        else:
            fit = by_document(counts.indptr, counts.indices, counts.data, shares, self.words, slope)
        gradient = documents.backward(position, slope, *self.values)[0] if documents.size else position
        return prior + fit, gradient, [shares, *rest[: len(documents.named)]]
