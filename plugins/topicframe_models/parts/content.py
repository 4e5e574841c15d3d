"""Words that vary: each slice of the documents has its own version of a topic, φ_ks ~ Dir(τ_k · parent).

A group's parent is the pooled topic φ_k. Ordered slices hang from a tree of ever longer periods, so that
neighbours share strength. Each level has its own closeness τ_k, with log τ ~ N(log words, SPREAD²).
"""

import json
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from topicframe import Corpus, InputError, Part, Point, State, plugin
from topicframe.errors import whole_number
from topicframe.plugin import Columns, Encoding, Slices, Tensor, Wording
from topicframe.privacy import Crowd, Shared
from topicframe.state import dirichlet
from topicframe_models.parts.slicing import MOST_SLICES, Slicing, shared_slicing, with_slices

if TYPE_CHECKING:
    from topicframe.corpus.covariates import Covariate
    from topicframe.results.record import Record
    from topicframe_models.composed import DocumentModel
    from topicframe_models.simulation import Simulation

# `python -m tests.benchmarks.constants content` varies the first two.
SPREAD = 1.0  # of log τ. It matters only for a topic with few tokens, since any other's counts decide τ
STEPS = 4  # of Metropolis for τ in each sweep, which cost little beside it
MOST_DENSE = 20_000_000  # slices x topics x words, where PyMC or a simulation holds them all: 160 MB a copy


class Content(Part["DocumentModel"]):
    option, qualifiers = "content", ("slices",)
    wording = Wording("Each topic's words varied with {content}, around those of the pooled topic.")
    encodes_updates = True  # new documents may bring new slices
    dims: ClassVar = {"slice_word": ("slice", "topic", "word"), "closeness": ("level", "topic")}
    tables: ClassVar = {
        name: f"topicframe_models.slice_tables:{name}"
        for name in ("words", "distinctive", "wording", "word_path")
    }
    report_tables: ClassVar = {"wording": "distinctive"}
    plots: ClassVar = {name: f"topicframe_models.slice_plots:{name}" for name in ("wording", "word_path")}

    @classmethod
    def key(cls, model: "DocumentModel") -> str:
        return json.dumps([cls.__name__, model.content, model.slices], default=str)

    @classmethod
    def gather(
        cls, model: "DocumentModel", corpus: Corpus, threads: int | None = None
    ) -> tuple[object, Corpus]:
        """A new fit warns of a column that explains both how much a topic is used and in what words."""
        column, formula = _named(model.content)[0].strip(), model.prior_formula()
        read = plugin.Design.variables_of(formula) if formula else []
        if column.casefold() in (name.strip().casefold() for name in read):
            warnings.warn(
                f"{column} is in both content= and prevalence=, and the two trade off: groups that differ"
                " can be fitted as using different topics, or as wording one topic differently. Check that"
                f" an effect of {column} also appears in a fit without content=.",
                stacklevel=6,
            )
        return model.content, corpus

    def encode(self) -> Encoding:
        name, as_groups = _named(self.given)
        column = self._column(name if self.given not in self.corpus.metadata else str(self.given))
        most = whole_number("slices", self.model.slices, 2, MOST_SLICES)
        return asdict(Slicing.learn(column, not as_groups and column.holds_numbers(), most))

    def _column(self, name: str) -> "Covariate":
        if not self.corpus.metadata:
            raise InputError(f"content needs the column {name!r}, in the Corpus or as metadata=.")
        name = plugin.covariates.spelling(name, self.corpus.metadata)
        return plugin.covariates.Covariate.of(name, self.corpus.metadata[name])

    @cached_property
    def slicing(self) -> Slicing:
        return Slicing(**self.encoding)

    @cached_property
    def index(self) -> np.ndarray:
        """Each document's slice."""
        return self.slicing.index(self._column(self.slicing.column)) if len(self.corpus) else np.zeros(0, int)

    def slices(self) -> Slices:
        return Slices(self.index, self._levels)

    @cached_property
    def _levels(self) -> list[np.ndarray]:
        return self.slicing.levels()

    def coordinates(self) -> Mapping[str, Sequence[object]]:
        return {"slice": self.slicing.labels, "level": [f"{len(level)} parts" for level in self._levels]}

    @classmethod
    def made_up_columns(cls, model: "DocumentModel", documents: int, rng: np.random.Generator) -> Columns:
        return {_named(model.content)[0]: rng.permutation(np.arange(documents) % 4)}

    def for_sharing(self, fit: "Record") -> Shared:
        from topicframe_models.slice_tables import BURSTS, bursts

        numbers = self._column(self.slicing.column).numbers() if self.slicing.lows else None
        slicing, kept = shared_slicing(self.slicing, Crowd(self.corpus), self.index, numbers)
        excess = Point(bursts(fit)[None])

        def tables(state: State) -> Mapping[str, Any]:
            return {BURSTS: excess, "slice_word": with_slices(state.tables["slice_word"], kept)}

        return Shared(encoding=asdict(slicing), tables=tables, columns=[slicing.column])

    def first_closeness(self) -> np.ndarray:
        """Levels x topics: the median of the prior."""
        return np.full((len(self._levels), self.topics), float(len(self.corpus.vocabulary)))

    def draw_closeness(
        self, closeness: np.ndarray, sizes: Sequence[np.ndarray], rng: np.random.Generator
    ) -> np.ndarray:
        """`sizes` has nodes x topics totals for the root and each level.

        With all rows integrated out, a level's likelihood is τ^M Π_nodes Γ(τ) / Γ(τ + N), where N is a node's
        total and M that of the level above.
        """
        from scipy.special import gammaln

        passed = np.array([above.sum(axis=0) for above in sizes[:-1]])
        below, starts = np.vstack(sizes[1:]), np.cumsum([0, *map(len, sizes[1:-1])])
        level = np.repeat(np.arange(len(passed)), list(map(len, sizes[1:])))
        centre = np.log(len(self.corpus.vocabulary))

        def log_density(logs: np.ndarray) -> np.ndarray:
            of_level = np.exp(logs)[level]
            rising = np.add.reduceat(gammaln(of_level + below) - gammaln(of_level), starts)
            return passed * logs - rising - ((logs - centre) / SPREAD) ** 2 / 2

        # The step depends on the counts alone: about the tokens that were not passed up, or those that were.
        information = np.minimum(passed, np.add.reduceat(below, starts) - passed) / 2
        logs, step = np.log(closeness), 2 / np.sqrt(information + SPREAD**-2)
        now = log_density(logs)
        for _ in range(STEPS):
            tried = logs + step * rng.standard_normal(logs.shape)
            then = log_density(tried)
            taken = now - then < rng.exponential(size=logs.shape)
            logs, now = np.where(taken, tried, logs), np.where(taken, then, now)
        return np.exp(logs)

    def _check_size(self) -> None:
        cells = len(self.slicing.labels) * self.topics * len(self.corpus.vocabulary)
        whole_number("Slices x topics x words, except under gibbs,", cells, most=MOST_DENSE)

    def generate(self, story: "Simulation", topics: np.ndarray) -> np.ndarray:
        """Draw into `story.truth` the tables that are not given. Returns a word for each token's topic."""
        self._check_size()
        drawn = self.first_closeness() * story.rng.lognormal(0, SPREAD, (len(self._levels), self.topics))
        closeness = _given(story, "closeness", drawn)
        tables = story.truth["topic_word"][None]
        for parents, of_level in zip(self._levels, closeness, strict=True):
            with np.errstate(over="ignore"):
                tables = dirichlet(story.rng, of_level[:, None] * tables[parents])
        tables = _given(story, "slice_word", tables)
        if not np.allclose(tables.sum(axis=2), 1):
            raise InputError("Each row of slice_word must hold probabilities that sum to 1.")
        rows = self.index[self.corpus.token_documents] * self.topics + topics
        return story.choose(tables.reshape(-1, tables.shape[2]), rows)

    def pymc_words(self, topic_word: Tensor) -> tuple[Corpus, Tensor]:
        """Adds its tables to the open PyMC model. Returns a corpus and topics with a word for each slice."""
        import pymc as pm

        self._check_size()
        words, centre = len(self.corpus.vocabulary), self.first_closeness()
        noise = pm.Normal("standard_closeness", shape=centre.shape)
        closeness, tables = (
            pm.Deterministic("closeness", centre * pm.math.exp(SPREAD * noise)),
            topic_word[None],
        )
        for depth, parents in enumerate(self._levels):
            name = "slice_word" if depth == len(self._levels) - 1 else f"period_word_{depth}"
            shape = len(parents), self.topics, words
            tables = pm.Dirichlet(name, closeness[depth][:, None] * tables[parents], shape=shape)
        pairs = self.index[self.corpus.token_documents] * words + self.corpus.words
        names = list(map(str, range(len(self.slicing.labels) * words)))
        return Corpus(pairs, self.corpus.offsets, names), tables.transpose(1, 0, 2).reshape((self.topics, -1))


def _named(given: object) -> tuple[str, bool]:
    """The column, and whether it was written C(column) to make its values unordered groups."""
    if not isinstance(given, str):
        raise InputError(f"content must be the name of one column, such as 'party', not {given!r:.40}.")
    match = re.fullmatch(r"\s*C\(\s*`?(.+?)`?\s*\)\s*", given)
    return (match[1], True) if match else (given, False)


def _given(story: "Simulation", name: str, drawn: np.ndarray) -> np.ndarray:
    try:
        table = np.broadcast_to(np.array(story.given.get(name, drawn), np.float64), drawn.shape)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a table of numbers with shape {drawn.shape}.") from None
    if not np.all(np.isfinite(table) & (table > 0 if name == "closeness" else table >= 0)):
        raise InputError(f"{name} must hold finite, positive numbers.")
    story.truth[name] = table.copy()
    return table
