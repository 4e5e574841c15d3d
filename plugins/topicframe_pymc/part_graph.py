"""A part's PyMC member as a model of its own, in which the topics' statistics are the data."""

import math
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from topicframe import Corpus, Part, PluginError
from topicframe.plugin import HIDDEN, KINDS, Tensor, Values
from topicframe_pymc.backend import Function, compiling, depends, flat, function, pm, pt, pytensor
from topicframe_pymc.density import Block, blocks_of
from topicframe_pymc.graph import ReadColumns, Unreadable, Variables
from topicframe_pymc.tuned_steps import LogDensity

SHARES = "document_shares"  # the name under which they are among the values


def on_corpus(part: Part, corpus: Corpus) -> Part:
    """The part for other documents, which remembers what it learnt from its own."""
    other = type(part)(part.model, corpus)
    other.encoding = copy(part.encoding)
    return other


def data_terms(model: pm.Model, variables: list[Tensor], potentials: list[Tensor]) -> Tensor:
    """The log likelihood of these observed variables and potentials, term by term in one vector."""
    logs = [pm.logp(rv, model.rvs_to_values[rv], warn_rvs=False) for rv in variables]
    return pt.concatenate([pt.zeros(0), *(pt.as_tensor(term).ravel() for term in logs + potentials)])


class PartGraph(Variables):
    """`output` is what the member returns; or if it observes the shares, the terms of its likelihood.

    A position is all the free variables, unconstrained, in one vector.
    """

    def __init__(self, part: Part) -> None:
        self.kind, corpus = str(part.learnt_kind()), part.corpus
        self.owner = f"{type(part).__name__}.{KINDS[self.kind][-1]}"
        columns = ReadColumns(corpus.metadata)
        part = on_corpus(part, replace(corpus, metadata=columns))
        columns.read.clear()
        labels = {"topic": range(part.topics), "word": corpus.vocabulary, "document": range(len(corpus))}
        with (
            compiling(),
            np.errstate(all="ignore"),
            pm.Model(model=None, coords={**labels, **part.coordinates()}) as built,
        ):
            member = getattr(part, KINDS[self.kind][-1])
            if self.kind == "share_likelihoods":
                shape = len(corpus), part.topics
                self.shares = pytensor.shared(np.full(shape, 1 / part.topics), shape=shape)
                member(self.shares)
                self.data = [term for term in built.potentials if depends([term], [self.shares])]
                self.output = data_terms(built, built.observed_RVs, self.data)
            else:
                self.shares, self.data, self.output = None, [], pt.as_tensor(member())
        super().__init__(built, part.dims)
        self.columns_read = sorted(columns.read)
        self._check(part)
        self.tables = {name: name if name in part.dims else HIDDEN + name for name in self.variables}
        if self.shares is not None:
            self.variables[SHARES] = self.shares

    def _check(self, part: Part) -> None:
        model = self.model
        # A part that starts its own parameters may do without some, as an outcome with no controls does.
        wanted = part.dims.keys() & (part.start() if part.defines("start") else part.dims)
        if missing := sorted(wanted - model.named_vars.keys()):
            raise PluginError(f"{self.owner} has no variable {missing[0]!r}. pm.Deterministic names one.")
        if model.free_RVs and not part.dims:
            raise PluginError(
                f"{self.owner} has parameters, such as {model.free_RVs[0].name!r}. List them in dims."
            )
        if model.discrete_value_vars:
            name = model.discrete_value_vars[0].name
            raise PluginError(f"{self.owner} has the discrete variable {name!r}. Sum it out, or write draw.")
        if self.shares is not None and (
            not depends([self.output], [self.shares]) or depends(model.free_RVs, [self.shares])
        ):
            raise PluginError(
                f"In {self.owner}, observed variables must read the shares, and no parameter may."
            )

    @cached_property
    def _origin(self) -> dict[str, np.ndarray]:
        with compiling():
            point = self.model.initial_point(0) if self.model.free_RVs else {}
        return {value.name: point[value.name] for value in self.model.value_vars}

    @cached_property
    def _blocks(self) -> list[Block]:
        return blocks_of({name: piece.shape for name, piece in self._origin.items()})

    @cached_property
    def origin(self) -> np.ndarray:
        """PyMC's starting position."""
        return flat(self._origin.values())

    @cached_property
    def constrained(self) -> np.ndarray:
        """Which coordinates are the logs or logits of bounded variables."""
        model = self.model
        bounded = (
            model.rvs_to_transforms[model.values_to_rvs[value]] is not None for value in model.value_vars
        )
        return np.repeat(list(bounded), [piece.size for piece in self._origin.values()]).astype(bool)

    def _pieces(self, position: np.ndarray) -> list[np.ndarray]:
        return [block.of(position) for block in self._blocks]

    @cached_property
    def _constrain(self) -> Function:
        with compiling():
            outputs = [self.variables[name] for name in self.tables]
            return function(
                self.model.value_vars, self.model.replace_rvs_by_values(outputs) if outputs else []
            )

    def values_at(self, position: np.ndarray) -> dict[str, np.ndarray]:
        with np.errstate(all="ignore"):
            found = self._constrain(*self._pieces(position))
        return {n: np.array(v, np.float64, ndmin=1) for n, v in zip(self.tables.values(), found, strict=True)}

    def position_of(self, values: Values) -> np.ndarray:
        model = self.model

        def unconstrained() -> list[Tensor]:
            pairs = (
                (rv, model.rvs_to_transforms[rv]) for rv in map(model.values_to_rvs.get, model.value_vars)
            )
            return [rv + 0 if way is None else way.forward(rv, *rv.owner.inputs) for rv, way in pairs]

        return flat(self.at("position", unconstrained, values))

    def at(self, key: str, outputs: Callable[[], list[Tensor]], values: Values) -> list[np.ndarray]:
        try:
            return self.evaluate(key, outputs, values)
        except Unreadable as reason:
            raise PluginError(
                f"{self.owner} cannot be worked out here: {reason}. What it takes from the training corpus,"
                " such as a column's levels, belongs in encode()."
            ) from None

    def output_at(self, values: Values) -> np.ndarray:
        return np.asarray(self.at("output", lambda: [self.output], values)[0], np.float64)

    def density(self, statistics: tuple[np.ndarray, ...], rows: np.ndarray | None) -> LogDensity:
        """The log posterior and its gradient, given statistics for these `rows` of the output."""
        if ("density",) not in self._functions:
            self._functions["density",] = [], self._compile_density(rows)
        compiled = self._functions["density",][1]
        data = [np.ascontiguousarray(table, np.float64) for table in statistics]

        def at(position: np.ndarray) -> tuple[float, np.ndarray]:
            height, *slopes = compiled(*self._pieces(position), *data)
            return float(height), flat(slopes)

        return at

    def _compile_density(self, rows: np.ndarray | None) -> Function:
        model, first, second = self.model, pt.dmatrix(), pt.dmatrix()
        with compiling():
            height, data = model.logp(), [first]
            if self.shares is not None:
                height = pytensor.graph.clone_replace(
                    height, {self.shares: pt.specify_shape(first, self.shares.type.shape)}
                )
            else:
                (output,) = model.replace_rvs_by_values([self.output if rows is None else self.output[rows]])
                if self.kind == "token_likelihoods":
                    height += (first * pt.switch(first > 0, output, 0)).sum()
                else:
                    height += (first * pt.log(output + np.finfo(np.float64).tiny) - second * output).sum()
                    data.append(second)
            height = pm.pytensorf.rewrite_pregrad(height)
            return function([*model.value_vars, *data], [height, *pt.grad(height, model.value_vars)])

    def somewhere(self) -> Mapping[str, np.ndarray]:
        """Values at which no two parameters are alike."""
        return self.values_at(self.origin + 0.3 * np.sin(1.0 + math.e * np.arange(len(self.origin))))
