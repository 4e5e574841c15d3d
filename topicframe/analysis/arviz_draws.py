"""The draws of an export to ArviZ: those chosen of each table, and what each draw says of the data."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import xarray as xr

from topicframe.analysis import predictive
from topicframe.analysis.matched_chains import MatchedChain
from topicframe.analysis.naming import distinct_axes
from topicframe.base.options import Options, option
from topicframe.compute.workers import Workers
from topicframe.contracts.likelihood import HIDDEN, WordMixture
from topicframe.contracts.model import Model
from topicframe.contracts.parts import Values
from topicframe.errors import InputError, unknown, whole_number
from topicframe.nested import Nested
from topicframe.results.record import Record, likelihood_of, setup_of, top_word_ids
from topicframe.state import ALL, Index, Parameters, State

MOST_NUMBERS = 250_000_000  # 2 GB
LOO_DRAWS = 25  # az.loo refuses fewer, so a state may have to give several
SAMPLE = ("chain", "draw")
Labelled = tuple[tuple[str, ...], np.ndarray]  # the names of its axes, and its values
Arrays = dict[tuple[str, str], np.ndarray]  # by ArviZ's group and the variable's name
Chosen = int | Iterable[int | str] | None


@dataclass(frozen=True, kw_only=True)
class ExportOptions(Options):
    words: Chosen = option(
        None, help="The words to keep, by name or position; a number n takes each topic's top n."
    )
    documents: Chosen = option(None, help="The documents to keep; a number n takes n, evenly spaced.")
    authors: Chosen = option(None, help="The authors to keep; a number n takes n, evenly spaced.")
    variables: Sequence[str] | None = option(None, help="Which of the model's tables to keep.")
    log_likelihood: bool = option(False, help="Add each draw's log-likelihood, for leave-one-out.")
    posterior_predictive: bool = option(False, help="Add words simulated from each draw.")
    log_prior: bool = option(False, help="Add each draw's log prior.")
    prior: bool = option(False, help="Add draws from the prior.")
    prior_predictive: bool = option(False, help="Add words simulated from the prior.")
    match: bool = option(
        True, help="Match topics across draws and chains; otherwise each keeps its own labels."
    )
    seed: int = option(0, help="The seed of the simulated groups.", parse=int, least=0)


class Export:
    """The choices of one call, checked before anything is drawn."""

    def __init__(self, fit: Record, asked: ExportOptions) -> None:
        self.fit, self.asked, corpus, model = fit, asked, fit.corpus, fit.model
        self.grouped = model.one_topic_per_document
        self.seed = asked.seed
        words = asked.words
        if isinstance(words, Integral):
            words = list(dict.fromkeys(top_word_ids(fit, int(words)).ravel().tolist()))
        names = {"word": corpus.vocabulary, "document": corpus.ids, "author": corpus.author_names}
        given = {"word": words, "document": asked.documents, "author": asked.authors}
        self.chosen = {axis: _positions(axis, given[axis], names[axis]) for axis in names}
        self.coords = {axis: _labels(names[axis], chosen) for axis, chosen in self.chosen.items()}
        self.coords["topic"] = (
            np.array(fit.display_names, object) if any(fit.names) else np.arange(model.topics)
        )
        self.coords |= {
            axis: _labels(labels, np.arange(len(labels)))
            for axis, labels in model.coordinates(corpus).items()
        }
        self.observed = corpus if asked.documents is None else corpus.take(self.chosen["document"])

        shapes = {name: table.shape for name, table in fit.states[0].tables.items()}
        shapes["doc_topic"] = len(corpus), model.topics
        dims = {**Model.dims, **model.dims}
        self.dims = {n: dims.get(n) or tuple(f"{n}_{i}" for i in range(len(s))) for n, s in shapes.items()}
        # Who wrote which share of a document is a tally of assignments, not a parameter.
        wanted = [
            name for name in shapes if "authorship" not in self.dims[name] and not name.startswith(HIDDEN)
        ]
        if asked.variables is not None:
            wanted = [asked.variables] if isinstance(asked.variables, str) else list(asked.variables)
        for name in wanted:
            if name not in shapes:
                raise unknown("variable", name, shapes)
        self.sizes = {name: self._size(self.dims[name], shapes[name]) for name in wanted}
        for choice in model.options_that_read_words() if asked.log_likelihood else ():
            raise InputError(f"With {choice} the prior has read every word, so none can be left out of it.")
        tokens = len(self.observed.words)
        each = sum(self.sizes.values()) * (1 + bool(asked.prior))
        each += tokens * (bool(asked.posterior_predictive) + bool(asked.prior_predictive))
        each += bool(asked.log_likelihood) * (len(self.observed) if model.one_topic_per_document else tokens)
        numbers = each * len(fit.chains) * self.count(fit.states)
        if numbers > MOST_NUMBERS:
            raise InputError(
                f"These draws need {8e-9 * numbers:.1f} GB; the limit is {8e-9 * MOST_NUMBERS:.0f} GB."
                " Choose a part, such as words=10 (each topic's top ten) and documents=100."
            )

    def _size(self, dims: tuple[str, ...], shape: tuple[int, ...]) -> int:
        return math.prod(len(self.coords.get(axis, range(n))) for axis, n in zip(dims, shape, strict=True))

    def count(self, states: Sequence[State]) -> int:
        """Draws for each chain. An optimiser's one state is a whole posterior, and gives as many as asked."""
        count = len(states) if setup_of(self.fit).is_sampler or len(states) > 1 else self.fit.settings.draws
        repeats = math.ceil(LOO_DRAWS / count / len(self.fit.chains)) if self.asked.log_likelihood else 1
        return count * repeats

    def draws(self, chains: list[MatchedChain]) -> dict[str, xr.Dataset]:
        count = self.count(chains[0].states)
        arrays: Arrays = {}
        places = [(row, draw) for row in range(len(chains)) for draw in range(count)]

        def drawn(at: tuple[int, int]) -> Arrays:
            chain, draw = chains[at[0]], at[1]
            place = draw * len(chain.states) // count
            order = chain.orders[place] if self.asked.match else np.arange(self.fit.model.topics)
            return self._draw(
                chain.states[place], order, np.random.default_rng([self.seed, chain.number, draw])
            )

        # Each draw has its own generator. A model's likelihood need not be safe on several threads.
        reads_likelihood = (
            self.asked.log_likelihood or self.asked.posterior_predictive or self.asked.log_prior
        )
        with Workers(1 if reads_likelihood else None) as workers:
            for at, values in zip(places, workers.in_waves(drawn, places), strict=True):
                for key, value in values.items():
                    if key not in arrays:
                        arrays[key] = np.empty((len(chains), count, *value.shape), value.dtype)
                    arrays[key][at] = value
        return self._groups(arrays, [chain.number for chain in chains])

    def prior(self, count: int) -> dict[str, xr.Dataset]:
        """One chain of draws from the prior that the fit ended with."""
        fit, draws = self.fit, list[Arrays]()
        for draw in range(count if self.asked.prior or self.asked.prior_predictive else 0):
            rng = np.random.default_rng([self.seed, len(fit.chains), draw])
            tables = dict(likelihood_of(fit).prior_draw(fit.priors, rng))
            drawn = {}
            if self.asked.prior_predictive:
                drawn["prior_predictive", "words"] = predictive.replicate(
                    self.observed, self._mixture(tables, fit.priors), rng
                )
                drawn |= self._by_document(
                    "prior_predictive", likelihood_of(fit).replicated_data(tables, fit.priors, rng)
                )
            for name in (name for name in self.sizes if self.asked.prior and name in tables):
                drawn["prior", name] = self._chosen(name, np.atleast_1d(tables[name]), ALL)
            draws.append(drawn)
        return (
            self._groups({key: np.array([[d[key] for d in draws]]) for key in draws[0]}, [0]) if draws else {}
        )

    def _groups(self, arrays: Arrays, chains: list[int]) -> dict[str, xr.Dataset]:
        groups: dict[str, dict[str, Labelled]] = {}
        for (group, name), array in arrays.items():
            axes: tuple[str, ...] = () if group == "log_prior" else ("token",)
            if group in ("posterior", "prior"):
                axes = distinct_axes(self.dims[name])
            elif group != "log_prior" and (name != "words" or (group == "log_likelihood" and self.grouped)):
                axes = ("document",)
            groups.setdefault(group, {})[name] = (SAMPLE + axes, array)
        return {group: self._labelled(variables, chains) for group, variables in groups.items()}

    def _by_document(self, group: str, columns: Values) -> Arrays:
        """What the model observes beside the words, for the chosen documents."""
        return {(group, name): values[self.chosen["document"]] for name, values in columns.items()}

    def _mixture(self, parameters: Values, priors: Values) -> WordMixture:
        """For the chosen documents. Groups get the chances that they have before the words are seen."""
        likelihood, grouped = likelihood_of(self.fit), self.fit.model.one_topic_per_document
        mixture = (
            likelihood.before_words(parameters, priors) if grouped else likelihood.given(parameters, priors)
        )
        if mixture.grouped and not grouped:
            mixture = likelihood.before_words(parameters, priors)
        self.grouped = mixture.grouped
        return mixture.take(self.chosen["document"])

    def _chosen(self, name: str, value: np.ndarray, order: Index) -> np.ndarray:
        for place, axis in enumerate(self.dims[name]):
            value = value[(ALL,) * place + (order if axis == "topic" else self.chosen.get(axis, ALL),)]
        return value

    def _draw(self, state: State, order: np.ndarray, rng: np.random.Generator) -> Arrays:
        """One joint draw. A table is drawn whole only where something else is computed from it."""
        model, asked = self.fit.model, self.asked
        uncut: dict[str, np.ndarray] = {}

        def draw_uncut(name: str) -> np.ndarray:
            return uncut.setdefault(name, joint[name])

        joint, parameters = state.sample(rng), Parameters(list(state.tables), draw_uncut)
        derived = type(model).doc_topic is not Model.doc_topic
        pointwise = asked.log_likelihood or asked.posterior_predictive
        if derived and (pointwise or "doc_topic" in self.sizes):
            uncut["doc_topic"] = model.doc_topic(parameters, self.fit.corpus)
        drawn = {}
        if pointwise:
            mixture = self._mixture(parameters, state.priors)
            if asked.log_likelihood:
                drawn["log_likelihood", "words"] = predictive.log_likelihood(self.observed, mixture)
                logs = likelihood_of(self.fit).data_log_likelihoods(parameters, state.priors)
                drawn |= self._by_document("log_likelihood", logs)
            if asked.posterior_predictive:
                if mixture.grouped:  # a replicate keeps each document's group
                    mixture = (
                        likelihood_of(self.fit).given(parameters, state.priors).take(self.chosen["document"])
                    )
                drawn["posterior_predictive", "words"] = predictive.replicate(self.observed, mixture, rng)
                columns = likelihood_of(self.fit).replicated_data(parameters, state.priors, rng)
                drawn |= self._by_document("posterior_predictive", columns)
        if asked.log_prior:
            for name, term in likelihood_of(self.fit).log_prior(parameters, state.priors).items():
                drawn["log_prior", name] = np.array(term)
        # Slices come first, since they make their root be drawn uncut.
        for name in [name for name in self.sizes if name not in uncut]:
            if isinstance(table := state.tables.get(name), Nested):
                words = self.chosen["word"]
                slices = table.around(parameters[table.root][:, words], rng, words)
                drawn["posterior", name] = slices[:, order]
        for name in (name for name in self.sizes if ("posterior", name) not in drawn):
            picks = [order if axis == "topic" else self.chosen.get(axis, ALL) for axis in self.dims[name]]
            if name not in uncut and len(picks) == 2:
                drawn["posterior", name] = state.tables[name].sample(rng, *picks)
            else:
                value = uncut[name] if name in uncut else parameters[name]
                drawn["posterior", name] = self._chosen(name, value, order)
        return drawn

    def data(self, chains: list[MatchedChain]) -> dict[str, xr.Dataset]:
        """The chosen documents' tokens, as positions in the vocabulary, and the constants."""
        constants: dict[str, Labelled] = {
            "token_document": (("token",), self.chosen["document"][self.observed.token_documents]),
            "overlap": (("chain", "topic"), np.array([chain.overlap for chain in chains])),
        }
        if self.fit.alpha is not None and self.fit.alpha.shape == (self.fit.model.topics,):
            rows = [c.states[-1].priors["alpha"][c.orders[-1] if self.asked.match else ALL] for c in chains]
            constants["alpha"] = ("chain", "topic"), np.array(rows)
        if self.fit.beta is not None and self.fit.beta.shape == (len(self.fit.vocabulary),):
            rows = [chain.states[-1].priors["beta"][self.chosen["word"]] for chain in chains]
            constants["beta"] = ("chain", "word"), np.array(rows)
        numbers = [chain.number for chain in chains]
        columns = self._by_document("observed_data", likelihood_of(self.fit).observed_data())
        observed = {name: (("document",), values) for (_, name), values in columns.items()}
        return {
            "observed_data": self._labelled(
                {"words": (("token",), self.observed.words.copy()), **observed}, numbers
            ),
            "constant_data": self._labelled(constants, numbers),
        }

    def _labelled(self, variables: Mapping[str, Labelled], chains: list[int]) -> xr.Dataset:
        data, known = xr.Dataset(variables), self.coords | {"chain": chains}
        known |= {
            f"{axis}_{n}": known[axis] for axis in list(known) for n in (2, 3) if f"{axis}_{n}" in data.sizes
        }
        return data.assign_coords({axis: known.get(str(axis), range(n)) for axis, n in data.sizes.items()})


def _labels(names: Sequence[object], chosen: np.ndarray) -> np.ndarray:
    """The chosen names, or their positions if those cannot serve as an index."""
    labels = [names[position] for position in chosen.tolist()]
    types = set(map(type, labels))
    if types not in ({str}, {int}) or len(set(labels)) < len(labels):
        return chosen
    return np.array(labels, object if types == {str} else None)


def _positions(axis: str, given: Chosen | slice, names: Sequence[object]) -> np.ndarray:
    """Text is a name, a whole number in a list is a position, and a bare number is how many."""
    everything = np.arange(len(names))
    if given is None or isinstance(given, slice):
        return everything[given or ALL]
    if isinstance(given, Integral):
        count = min(whole_number(f"{axis}s", given), len(names))
        return np.arange(count) * len(names) // max(count, 1)
    if not isinstance(given, Iterable):
        raise InputError(f"{axis}s must be a list of names or positions, or how many, not {given!r:.40}.")
    listed = [given] if isinstance(given, str) else list(given)
    if len(listed) == len(names) and all(isinstance(item, bool | np.bool_) for item in listed):
        listed = everything[np.array(listed, bool)].tolist()
    if not listed:
        raise InputError(f"No {axis}s were chosen. To leave out a table, use variables=.")
    index = {name: position for position, name in enumerate(names) if isinstance(name, str)}
    for item in listed:
        if not isinstance(item, str):
            whole_number(f"A {axis}'s position", item, 0, len(names) - 1)
        elif item not in index:
            raise unknown(axis, item, index)
    return np.array(list(dict.fromkeys(index[item] if isinstance(item, str) else item for item in listed)))
