"""A PyMC model read as a topic model: where its words come from, and what that depends on."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from topicframe import Corpus, InputError, Model
from topicframe.plugin import HIDDEN, SHAREABLE, Tensor, Values
from topicframe_pymc.backend import INTERPRETED, Function, compiling, function, pm, pt, pytensor
from topicframe_pymc.words import word_likelihoods

if TYPE_CHECKING:
    from topicframe import Fit

Key = tuple[str, ...]  # what was compiled, and the variables that were held


class Unreadable(Exception):
    """Why a graph does not give what was asked of it."""


class ReadColumns(dict[str, Any]):
    """Metadata that notes which columns are read."""

    def __init__(self, columns: Mapping[str, Any]) -> None:
        super().__init__(columns)
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


class Variables:
    """A PyMC model's `variables` that a fit can hold: the free ones, and any other in `dims`."""

    def __init__(self, built: pm.Model, dims: Collection[str]) -> None:
        self.model = built
        self.variables = {rv.name: rv for rv in built.free_RVs}
        self.variables |= {name: built[name] for name in dims if name in built.named_vars}
        self._functions: dict[Key, tuple[list[str], Function]] = {}
        self._draws: dict[Key, tuple[list[str], Function, list[Tensor]]] = {}

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        found = function([], [variable.shape for variable in self.variables.values()])()
        return {name: tuple(shape.tolist()) for name, shape in zip(self.variables, found, strict=True)}

    def held(self, parameters: Values) -> dict[str, str]:
        """For each variable that is among a fit's parameters, the name of its table."""
        names = (
            (name, table) for name in self.variables for table in (HIDDEN + name, SHAREABLE + name, name)
        )
        return {name: table for name, table in names if table in parameters}

    def opened(
        self, outputs: Sequence[Tensor], names: Collection[str], random: bool = False
    ) -> tuple[dict[str, Tensor], list[Tensor]]:
        """An input for each of these variables that the outputs need, and the outputs in terms of those.

        Only if the outputs are to be `random` may they depend on any other random variable.
        """
        cuts = {self.variables[name]: name for name in names}
        # A Deterministic is a named copy, and the model may have gone on with the original.
        copies = [variable for variable in cuts if variable in self.model.deterministics]
        cuts = {v.owner.inputs[0]: cuts[v] for v in copies if _is_copy(v)} | cuts
        reached = set(pytensor.graph.ancestors(outputs, blockers=cuts))
        missing = [rv.name for rv in self.model.basic_RVs if rv in reached and rv not in cuts]
        if missing and not random:
            raise Unreadable(
                f"the fit holds no values of {', '.join(missing)} (fit again, with them in dims)"
            )
        inputs = {name: self.variables[name].type() for variable, name in cuts.items() if variable in reached}
        swaps = {variable: inputs[name] for variable, name in cuts.items() if variable in reached}
        return inputs, pytensor.graph.clone_replace(list(outputs), swaps)

    def value(self, name: str, table: np.ndarray) -> np.ndarray:
        if table.size != np.prod(self.shapes[name]):
            raise Unreadable(f"{name} has another size for these documents")
        return np.asarray(table, self.variables[name].dtype).reshape(self.shapes[name])

    def evaluate(
        self, key: str, outputs: Callable[[], Sequence[Tensor]], parameters: Values
    ) -> list[np.ndarray]:
        """The outputs at a fit's parameters. They are compiled once for each key."""
        held = self.held(parameters)
        if (key, *held) not in self._functions:
            with compiling():
                inputs, opened = self.opened(outputs(), held)
                self._functions[key, *held] = list(inputs), function(list(inputs.values()), opened)
        names, compiled = self._functions[key, *held]
        with np.errstate(all="ignore"):
            return compiled(*(self.value(name, parameters[held[name]]) for name in names))

    def draw(
        self, key: str, outputs: Sequence[Tensor], parameters: Values, rng: np.random.Generator
    ) -> list[np.ndarray]:
        """A draw of the outputs, with the variables that are among the parameters held."""
        held = self.held(parameters)
        with compiling():
            if (key, *held) not in self._draws:
                inputs, opened = self.opened(outputs, held, random=True)
                compiled = pm.compile(list(inputs.values()), opened, mode=INTERPRETED)
                self._draws[key, *held] = list(inputs), compiled, pm.pytensorf.find_rng_nodes(opened)
            names, compiled, generators = self._draws[key, *held]
            pm.pytensorf.reseed_rngs(generators, int(rng.integers(2**62)))
            return compiled(*(self.value(name, parameters[held[name]]) for name in names))


class Graph(Variables):
    """A whole model's, on one corpus."""

    def __init__(self, model: Model, corpus: Corpus, priors: Values) -> None:
        self.corpus = corpus
        with compiling(), np.errstate(all="ignore"):
            super().__init__(model.pymc_model(corpus, priors), model.dims)

    @cached_property
    def words(self) -> tuple[list[Tensor], bool]:
        """The shares and the components, or documents x words alone; and whether documents are grouped."""
        counts, tagged = self.corpus.to_matrix(), word_likelihoods(self.model)
        if (
            len(tagged) == 1
            and (only := tagged[0]).counts.shape == counts.shape
            and not (only.counts != counts).nnz
        ):
            shares, components = only.tensors
            return [pt.broadcast_to(shares, (len(self.corpus), shares.shape[1])), components], only.grouped
        for rv in () if tagged else self.model.observed_RVs:
            if isinstance(rv.owner.op, pm.Multinomial):
                seen = self.model.rvs_to_values[rv].eval()
                if np.array_equal(seen, self.corpus.word_counts if seen.ndim == 1 else counts.toarray()):
                    return [pt.broadcast_to(rv.owner.op.dist_params(rv.owner)[1], counts.shape)], False
        raise Unreadable("its words are not observed by one observe_words, observe_groups or pm.Multinomial")


def _is_copy(variable: Tensor) -> bool:
    op = variable.owner.op
    return type(getattr(op, "scalar_op", op)).__name__ in ("Identity", "ViewOp")


def table_names(model: Model, corpus: Corpus, priors: Values, built: pm.Model) -> dict[str, str]:
    """The variables that a fit keeps, and their tables. A model made of parts needs only what those hold."""
    names = {name: name for name in model.dims if name in built.named_vars}
    others = [rv for rv in built.free_RVs if rv.name not in names]
    if model.share_owner is not None:
        held = {name for part in model.parts() for name in part(model, corpus).first_values()}
        return names | {rv.name: HIDDEN + rv.name for rv in others if HIDDEN + rv.name in held}
    if not others:
        return names
    shared: dict[str, tuple[int, ...]] = {}
    with suppress(Exception):  # whatever a model raises when it misses a column
        few = corpus.take(np.full(2 if len(corpus) != 2 else 3, corpus.lengths.argmax()))
        bare = replace(
            Corpus.from_tokens([]), words=few.words, offsets=few.offsets, vocabulary=few.vocabulary
        )
        shared = Graph(model, bare, priors).shapes
    for rv, shape in zip(others, function([], [rv.shape for rv in others])(), strict=True):
        names[rv.name] = (SHAREABLE if shared.get(rv.name) == tuple(shape) else HIDDEN) + rv.name
    return names


def build(fit: "Fit", corpus: Corpus | None = None) -> pm.Model:
    """The PyMC model behind a Fit, under the priors that it ended with, to extend or sample as you like."""
    if reason := fit.model.lacks("pymc_model"):
        raise InputError(f"The model {fit.model.name!r} has no pymc_model: {reason}.")
    corpus = fit.corpus if corpus is None else corpus.reindex(fit.vocabulary)
    return fit.model.pymc_model(corpus, fit.priors)
