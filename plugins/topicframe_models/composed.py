"""A model made of parts. Its log joint, conditional, simulation and PyMC form follow from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from topicframe import Corpus, Dirichlet, InputError, Model, PluginError, Prior, State, option
from topicframe.plugin import DATA, ENUMERATION, Doubt, Simulated, Values, resolve
from topicframe.priors import PriorOption, parse_prior
from topicframe.state import Table
from topicframe_models.composition import Composition, named
from topicframe_models.parts.content import Content
from topicframe_models.parts.shares import Shares, count
from topicframe_models.simulation import Lengths, Simulation

if TYPE_CHECKING:
    import pymc

    from topicframe.base.types import Metadata
    from topicframe.results.record import Record

ALPHA_HELP = "Prior over topics: fixed numbers, or 'symmetric' or 'asymmetric' to learn it."
BETA_HELP = "Prior over words, given in the same way."


@lru_cache(maxsize=1)
def _enumerated(model: "Composed", corpus: Corpus) -> Composition:
    """Enumeration asks about one corpus thousands of times."""
    return model.compose(corpus)


@dataclass(frozen=True, kw_only=True, eq=False)
class Composed(Model):
    """Topics φ_k ~ Dir(β). `shares` says who owns a row of shares, and `parts` say the rest."""

    shares: ClassVar[type[Shares]]
    share_owner: ClassVar[str | None] = None
    likelihood_class = "topicframe_models.likelihood:OfParts"

    alpha: PriorOption = option("asymmetric", help=ALPHA_HELP, parse=parse_prior)
    beta: PriorOption = option("symmetric", help=BETA_HELP, parse=parse_prior)
    keywords: str | Path | Mapping[str, Sequence[str]] | None = option(
        None, help="Topics' names and their keywords: a dict, or a CSV or JSON file."
    )
    confine: bool = option(True, help="Keep a keyword topic to the documents about it (the default).")
    prevalence: str | None = option(
        None, help="A formula of the columns that topics' shares depend on, such as 'party + year'."
    )
    labels: str | None = option(None, help="Column of labels, with ; between them: each label gets a topic.")

    @classmethod
    def of(cls, fit: "Record") -> Self:
        """The model of a fit that is known to have one of this class, as its own tables know."""
        assert isinstance(fit.model, cls)
        return fit.model

    @property
    def keyword_lists(self) -> Mapping[str, Sequence[str]]:
        """Each keyword topic's name and keywords. A file of them is read when the model is made."""
        return self.keywords if isinstance(self.keywords, Mapping) else {}

    def compose(self, corpus: Corpus, new: bool = False) -> Composition:
        return Composition(self, corpus, new)

    def kinds(self) -> set[str]:
        """Where a document owns its shares, to bar a topic is to give it no weight."""
        kinds = super().kinds()
        if "allowed" in kinds and self.shares.are_documents:
            return kinds - {"allowed"} | {"weights"}
        return kinds

    def check_declarations(self) -> None:
        super().check_declarations()
        for part in self.parts():
            if "slices" in part.kinds() and not issubclass(part, Content):
                raise PluginError(
                    f"{part.__name__} has slices, so it must subclass Content, which has their prior."
                )
            if "likelihoods" in part.kinds() and self.share_owner and not self.one_topic_per_document:
                raise InputError(
                    f"{named(part)} gives likelihoods by group, which only a subclass of DMM has. Here, write"
                    " it as pymc_observe(shares) or pymc_token_likelihoods()."
                )

    def lacks(self, *members: str) -> str | None:
        inherited = list(filter(self._is_inherited, members))
        explained = {*Model.dims, *self.shares.dims, *(name for part in self.parts() for name in part.dims)}
        if inherited and self.share_owner and (unexplained := sorted(self.dims.keys() - explained)):
            return f"no part states the model's {unexplained[0]!r}"
        return super().lacks(*members) or next(filter(None, map(self._lacks, inherited)), None)

    def _is_inherited(self, member: str) -> bool:
        return member in vars(Composed) and (
            self.share_owner is not None or getattr(type(self), member, None) is vars(Composed)[member]
        )

    def _lacks(self, member: str) -> str | None:
        """Why a member that follows from the parts would not be the whole truth."""
        if member in ENUMERATION and self.one_topic_per_document and "weights" in self.kinds():
            return "a mixture's own weights cannot be summed out once a part weighs them"
        for part in self.parts():
            kinds, learnt = part.kinds(), part.learnt_kind()
            if member in ENUMERATION and (
                learnt not in (None, "likelihoods") or "share_likelihoods" in kinds
            ):
                return f"with {named(part)}, no list of assignments holds the posterior"
            is_stated = part.is_in_pymc() or learnt == "slices" or part.defines("pymc_rows_and_chances")
            if member == "pymc_model" and not is_stated and (learnt or kinds & DATA - {"token_likelihoods"}):
                return f"{named(part)} is not written in PyMC"
            if member == "simulate" and (reason := Simulation.obstacle(part, self.shares)):
                return f"{named(part)} {reason}"
        return None

    def _stated(self, member: str, corpus: Corpus) -> Composition:
        if reason := self._lacks(member):
            raise InputError(f"The model has no {member}: {reason}.")
        return _enumerated(self, corpus) if member in ENUMERATION else self.compose(corpus)

    def starts(self) -> tuple[float, float]:
        """Where the learning of α and of β begins: MALLET's defaults, but with sparse shares of few topics.

        `python -m tests.benchmarks.constants starts` varies them, in every model.
        """
        return min(0.1, 5 / self.topics), 0.01

    def priors(self, corpus: Corpus) -> dict[str, Prior]:
        composition, (alpha, beta) = self.compose(corpus), self.starts()
        composition.check()
        priors = {
            "alpha": Prior.of("alpha", self.alpha, self.topics, start=alpha),
            "beta": Prior.of("beta", self.beta, len(corpus.vocabulary), beta, "boosts" not in self.kinds()),
        }
        if composition.draws_mixture or any(part.scales_alpha for part in composition.parts):
            priors["alpha"] = Prior(priors["alpha"].value)
        return priors

    def topic_names(self, corpus: Corpus) -> list[str | None]:
        """The name that a part gives each topic, or None."""
        return self.compose(corpus).topic_names()

    def observed_columns(self, corpus: Corpus) -> set[str]:
        known = self.shares.option and getattr(self, self.shares.option)  # a mixture's known groups
        return super().observed_columns(corpus) | ({known} if isinstance(known, str) else set())

    def doubt(self, state: State, corpus: Corpus) -> Doubt | None:
        return None if self.share_owner is None else self.shares(self, corpus).doubt(state)

    def choices(self, corpus: Corpus) -> np.ndarray:
        return self.shares(self, corpus).choices()

    def _counted(
        self, composition: Composition, assignments: np.ndarray, priors: Values
    ) -> dict[str, Dirichlet]:
        shares, prior = composition.shares, composition.share_prior(priors)
        topics, counts = shares.counted(assignments, prior)
        words = count(topics, composition.corpus.words, self.topics, composition.word_prior(priors), "beta")
        return {"topic_word": words, shares.table: counts}

    def conditional(self, corpus: Corpus, assignments: np.ndarray, priors: Values) -> dict[str, Table]:
        composition, assignments = self._stated("conditional", corpus), np.asarray(assignments, np.int64)
        tables = self._counted(composition, assignments, priors)
        return {**tables, **composition.shares.summaries(assignments, tables)}

    def log_joint(self, corpus: Corpus, assignments: np.ndarray, priors: Values) -> float:
        """log p(words, assignments): each row of counts gives B(counts + prior) / B(prior)."""
        composition, assignments = self._stated("log_joint", corpus), np.asarray(assignments, np.int64)
        shares = composition.shares
        total = sum(
            table.log_evidence() for table in self._counted(composition, assignments, priors).values()
        )
        if (factors := composition.token_factors(priors)) is not None:
            total += factors.values[
                factors.index[corpus.token_documents], shares.of_tokens(assignments)
            ].sum()
        for part in composition.observing:
            total += part.posterior(shares.of_documents(assignments)).log_evidence()
        return total + shares.log_picks()

    def simulate(
        self, documents: int | None = None, length: Lengths = 100, words: int | None = None, seed: int = 0,
        *, like: Corpus | None = None, metadata: "Metadata" = None, **given: Any,
    ) -> Simulated:  # fmt: skip
        """A corpus and its true parameters. Tables that are not given are drawn from the priors.

        With `like`, it has that corpus's lengths, vocabulary, authors and metadata.
        """
        story = Simulation(self, seed, given)
        return story.told(story.blank(documents, length, words, metadata) if like is None else like)

    def pymc_model(self, corpus: Corpus, priors: Values) -> "pymc.Model":
        return resolve("topicframe_models.pymc_form:pymc_model")(self._stated("pymc_model", corpus), priors)


@dataclass(frozen=True, kw_only=True, eq=False)
class DocumentModel(Composed):
    """A model whose documents have topics of their own, and not their authors'."""

    content: str | None = option(
        None, help="A column by which topics' words vary, such as party or year (lda, dmm)."
    )
    # A sweep's time grows with the number of slices, and each then has fewer tokens of its own.
    slices: int = option(32, help="Bin an ordered content column into at most this many slices.", parse=int)
    outcome: str | None = option(
        None,
        help="A column for the topics to predict, with any controls: 'stars' or 'stars ~ price' (lda, dmm).",
    )
