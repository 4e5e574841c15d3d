"""A model made of parts. Its log joint, conditional, simulation and PyMC form follow from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from topicframe import Corpus, Dirichlet, InputError, Model, Part, Prior, option
from topicframe.plugin import Values, Wording, quiet_import, resolve
from topicframe.priors import PriorOption, parse_prior
from topicframe.state import Table
from topicframe_models.composition import Composition
from topicframe_models.parts.shares import Shares, count
from topicframe_models.simulation import Lengths, Simulated, Simulation

ALPHA_HELP = "Prior over topics: fixed numbers, or 'symmetric' or 'asymmetric' to learn it."
BETA_HELP = "Prior over words, given in the same way."
_FROM_PARTS = {"choices", "conditional", "log_joint", "pymc_model", "doc_topic"}


PREVALENCE_HELP = "A formula of the columns that topics' shares depend on, such as 'party + year' (lda, dmm)."


class PyMCWeights(NamedTuple):
    positive: Any  # documents x topics, with 1 in place of 0
    allowed: np.ndarray


@dataclass(frozen=True, kw_only=True, eq=False)
class Composed(Model):
    """Topics φ_k ~ Dir(β). `shares` says how documents get them, and `parts` change the priors by row."""

    shares: ClassVar[type[Shares]]
    optional_parts: ClassVar[
        Sequence[Any]
    ] = ()  # Parts, or "module:name"; each is used if its option is given

    alpha: PriorOption = option("asymmetric", help=ALPHA_HELP, parse=parse_prior)
    beta: PriorOption = option("symmetric", help=BETA_HELP, parse=parse_prior)
    encodings: Mapping[str, Any] | None = field(default=None, repr=False, metadata={"hidden": True})

    def __init_subclass__(cls) -> None:
        if "shares" in vars(cls):
            cls.kind = cls.shares.kind
        elif not _FROM_PARTS.isdisjoint(vars(cls)):
            cls.kind = None  # it states mathematics of its own, which a method that reads parts would miss

    def __post_init__(self) -> None:
        super().__post_init__()
        for member in ("dims", "tables", "plots"):
            if own := {name: value for part in self.parts() for name, value in getattr(part, member).items()}:
                object.__setattr__(self, member, {**getattr(self, member), **own})

    def parts(self) -> list[type[Part]]:
        """A new model adds its own to these."""
        return [part for part in map(resolve, self.optional_parts) if part.is_used(self)]

    def kinds(self) -> set[str]:
        return {self.shares.kind}.union(*(part.kinds() for part in self.parts()))

    def options_in_use(self) -> list[str]:
        optional = list(map(resolve, self.optional_parts))
        return list(dict.fromkeys(f"{part.option}=" for part in self.parts() if part in optional))

    def part_wordings(self) -> list[Wording]:
        return [
            part.wording or Wording(f"The model had the part {part.option or part.__name__}.")
            for part in self.parts()
        ]

    def options_for_new_documents(self) -> list[str]:
        return [
            "encodings",
            *(part.option for part in self.parts() if part.option and part.reads_new_documents),
        ]

    def options_that_read_words(self) -> list[str]:
        return [f"{part.option}=" for part in self.parts() if part.reads_words]

    def notes(self, corpus: Corpus) -> list[str]:
        return [note for part in self.compose(corpus).parts for note in part.notes()]

    def extended(self, old: Corpus, joined: Corpus) -> Self:
        encodings = {part.key(self): part(self, joined).extended() for part in self.parts()}
        return replace(super().extended(old, joined), encodings=encodings or self.encodings)

    def compose(self, corpus: Corpus, new: bool = False) -> Composition:
        return Composition(self, corpus, new)

    def gathered(self, corpus: Corpus) -> tuple[Self, Corpus]:
        model = self
        for part in self.parts():
            if hasattr(part, "gather"):
                left, corpus = part.gather(model, corpus)
                model = replace(model, **{str(part.option): left})
                others = {k: own for k, own in (model.encodings or {}).items() if k != part.key(model)}
                model = replace(model, encodings=others)  # its own described other data
        return model, corpus

    def embedded(self, corpus: Corpus, embeddings: Any) -> Corpus:
        part: Any = next((part for part in self.parts() if part.option == "embeddings"), None)
        return (
            super().embedded(corpus, embeddings) if part is None else part(self, corpus).for_new(embeddings)
        )

    def _of_words_alone(self, corpus: Corpus, what: str) -> Composition:
        whole = self.compose(corpus)
        for part in whole.observing:
            raise InputError(f"With {part.option}=, the model has no {what}. Only method='gibbs' serves it.")
        return whole

    def adapted(self, corpus: Corpus) -> Self:
        encodings = {part.key(self): part(self, corpus).encoding for part in self.parts()}
        return (
            self if encodings.keys() == (self.encodings or {}).keys() else replace(self, encodings=encodings)
        )

    def for_sharing(self, fit: Any) -> Mapping[str, Any]:
        return {n: t for part in self.compose(fit.corpus).parts for n, t in part.for_sharing(fit).items()}

    def starts(self) -> tuple[float, float]:
        """Where the learning of α and of β begins."""
        return min(0.1, 5 / self.topics), 0.01

    def priors(self, corpus: Corpus) -> dict[str, Prior]:
        whole, (alpha, beta) = self.compose(corpus), self.starts()
        whole.check()
        priors = {
            "alpha": Prior.of("alpha", self.alpha, self.topics, start=alpha),
            "beta": Prior.of(
                "beta", self.beta, len(corpus.vocabulary), start=beta, zero=whole.boosts is None
            ),
        }
        if any(part.scales_alpha for part in whole.parts) or {"mixture", "weights"} <= self.kinds():
            priors["alpha"] = Prior(priors["alpha"].value)
        return priors

    def topic_names(self, corpus: Corpus) -> list[str | None]:
        """The name that a part gives each topic, or None."""
        return self.compose(corpus).topic_names()

    def coordinates(self, corpus: Corpus) -> Mapping[str, Sequence[Any]]:
        return {axis: own for part in self.compose(corpus).parts for axis, own in part.coordinates().items()}

    @property
    def choices(self) -> Any:
        """Absent where parameters are drawn, since no list of assignments then holds the posterior."""
        if any(part.dims for part in self.parts()) or {"mixture", "weights"} <= self.kinds():
            raise AttributeError("choices")
        return lambda corpus: self.shares(self, corpus).choices()

    def _counted(self, whole: Composition, assignments: Any, priors: Values) -> dict[str, Dirichlet]:
        if whole.sliced:
            raise InputError(
                f"With {whole.sliced.option}=, the topics cannot be integrated out given assignments."
            )
        topics, tables = whole.shares.counted(np.asarray(assignments, np.int64), whole.share_prior(priors))
        words = count(topics, whole.corpus.words, self.topics, whole.word_prior(priors), "beta")
        return {"topic_word": words, **tables}

    def conditional(self, corpus: Corpus, assignments: Any, priors: Values) -> dict[str, Table]:
        whole = self._of_words_alone(corpus, "conditional")
        tables = self._counted(whole, assignments, priors)
        return {**tables, **whole.shares.summaries(np.asarray(assignments, np.int64), tables)}

    def log_joint(self, corpus: Corpus, assignments: Any, priors: Values) -> float:
        """log p(words, assignments): each row of counts gives B(counts + prior) / B(prior)."""
        whole = self._of_words_alone(corpus, "log joint of the words alone")
        tables = self._counted(whole, assignments, priors).values()
        if whole.allowed is not None:
            topics = np.asarray(assignments, np.int64) % self.topics
            if not whole.allowed.values[whole.allowed.index[corpus.token_documents], topics].all():
                return -np.inf
        return sum(table.log_evidence() for table in tables) + whole.shares.log_picks()

    def simulate(
        self, documents: int | None = None, length: Lengths = 100, words: int | None = None, seed: int = 0,
        *, like: Corpus | None = None, metadata: Any = None, **given: Any,
    ) -> Simulated:  # fmt: skip
        """A corpus and its true parameters. Tables that are not given are drawn from the priors.

        With `like`, it has that corpus's lengths, vocabulary, authors and metadata.
        """
        story = Simulation(self, seed, given)
        return story.told(story.blank(documents, length, words, metadata) if like is None else like)

    def pymc_model(self, corpus: Corpus, priors: Values) -> Any:
        with quiet_import():
            import pymc as pm

        whole = self._of_words_alone(corpus, "PyMC form")
        labels = {"topic": range(self.topics), "word": corpus.vocabulary, "document": range(len(corpus))}
        with pm.Model(coords={**labels, **self.coordinates(corpus)}) as built:
            beta, shape = whole.word_prior(priors).block(), (self.topics, len(corpus.vocabulary))
            topic_word = pm.Dirichlet("topic_word", beta, shape=shape, dims=("topic", "word"))
            weights, alpha = None, np.asarray(priors["alpha"], np.float64)
            if whole.is_weighted:
                drawn, fixed = 1.0, np.ones((len(corpus), self.topics))
                for part, own in zip(whole.weighing, whole.at_start.weights, strict=True):
                    drawn, fixed = (
                        (drawn * part.pymc_weights(), fixed) if part.dims else (drawn, fixed * own.rows())
                    )
                allowed = whole.at_start.block() > 0
                weights = PyMCWeights(pm.math.switch(allowed, drawn * fixed, 1.0), allowed)
            if whole.sliced:
                corpus, topic_word = whole.sliced.pymc_words(topic_word)
            (self.shares(self, corpus) if whole.sliced else whole.shares).observe(alpha, weights, topic_word)
        return built
