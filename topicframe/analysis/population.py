"""The documents that a table is about, with their covariates, clusters and weights."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from topicframe.analysis.clusters import Clusters, Compared, clusters_of, default_clusters
from topicframe.analysis.naming import column_name
from topicframe.analysis.sample import Sample
from topicframe.base.options import as_list
from topicframe.compute import disk
from topicframe.corpus import Corpus
from topicframe.corpus.columns import as_used
from topicframe.corpus.covariates import Covariate, is_missing, quoted, spelling
from topicframe.corpus.design import MAX_DESIGN_CELLS, Design, Term, Values
from topicframe.corpus.formula import parse
from topicframe.errors import InputError
from topicframe.results.merging import finest
from topicframe.results.record import Record

Given = str | Sequence[str] | None


@dataclass(frozen=True)
class Population:
    """Those that have tokens, a value for every covariate, and a weight above 0."""

    corpus: Corpus
    documents: np.ndarray
    design: Design
    terms: tuple[Term, ...]
    covariates: Values  # of `documents`
    weighted_by: str | None
    weights: np.ndarray | None  # of the whole corpus
    clusters: Clusters | None  # None until the table knows what it compares

    @classmethod
    def of(
        cls, corpus: Corpus, formula: str = "", cluster: str | None = None, weights: str | None = None
    ) -> "Population":
        read = (
            {spelling(name, corpus.metadata) for name in Design.variables_of(formula)} if formula else set()
        )
        weights = None if weights is None else column_name(corpus, weights)
        documents = _complete(corpus, read if weights is None else read | {weights})
        numbers = None if weights is None else _weights(corpus, weights, documents)
        documents = documents if numbers is None else documents[numbers[documents] > 0]
        metadata = {name: as_used(name, _cells(corpus, name, documents)) for name in read}
        design = Design.encode(formula, metadata) if formula else Design("", {}, {})
        clusters = None if cluster is None else clusters_of(corpus, cluster)
        terms = parse(formula) if formula else ()
        return cls(corpus, documents, design, terms, design.read(metadata), weights, numbers, clusters)

    @classmethod
    def adjusted(
        cls, corpus: Corpus, by: Collection[str], given: Given = None, cluster: str | None = None,
        weights: str | None = None,
    ) -> "Population":  # fmt: skip
        """For shares at each value of the columns `by`, with those of `given` held equal."""
        population, terms = cls.of(corpus, as_formula(corpus, given), cluster, weights), []
        for term in population.terms:
            read = columns_read(corpus, term)
            if read.isdisjoint(by):
                terms.append(term)
            elif not read <= set(by):
                raise InputError(
                    f"given= cannot make {' or '.join(by)} interact with another column here. Put both in "
                    "by=, or use the table effects."
                )
        return replace(population, terms=tuple(terms))

    def clustered(self, documents: np.ndarray, compared: Sequence[Compared]) -> "Population":
        """With the clusters that suit a comparison of these documents, unless the user named some."""
        return replace(self, clusters=self.clusters or default_clusters(self.corpus, documents, compared))

    @property
    def cluster(self) -> str | None:
        """What the errors are clustered by."""
        return self.clusters.name if self.clusters else None

    def sample(self, documents: np.ndarray, *keys: np.ndarray) -> tuple[Sample, Values]:
        """Some of the documents as units, and the units' covariates."""
        places = np.searchsorted(self.documents, documents)
        covariates = {name: column[places] for name, column in self.covariates.items()}
        clusters = self.clusters.of_documents if self.clusters else self.corpus.wholes
        sample = Sample.of(self.corpus, documents, [*keys, *covariates.values()], clusters, self.weights)
        return sample, {name: column[sample.first] for name, column in covariates.items()}

    def columns(self, covariates: Values, count: int, terms: Sequence[Term] | None = None) -> np.ndarray:
        """The design's columns for `count` units, or those of some of its terms."""
        terms = self.terms if terms is None else terms
        self.design.check_width(terms)
        width = sum(map(self.design.width, terms))
        if count * width > MAX_DESIGN_CELLS:
            raise InputError(
                f"The formula {self.design.formula!r} makes too many columns for {count:,} documents."
            )
        columns = np.empty((count, width))
        for run in disk.pieces(count, max(width, 40)) if terms else ():
            values = {name: column[run] for name, column in covariates.items()}
            columns[run] = np.hstack([self.design.term_columns(term, values) for term in terms])
        return columns


def columns_read(corpus: Corpus, term: Term) -> set[str]:
    return {spelling(name, corpus.metadata) for piece in term for name in piece.variables}


def as_formula(corpus: Corpus, given: Given) -> str:
    """A formula from a formula, a list of columns, or columns with commas between."""
    if isinstance(given, str):
        known = {name.strip().casefold() for name in corpus.metadata}
        parts = as_list(given, is_one=lambda text: text.strip().casefold() in known)
        if not all(part.strip().casefold() in known for part in parts):
            return given.strip().removeprefix("~").strip()
        given = parts
    if given is not None and not isinstance(given, list | tuple):
        raise InputError(f'given must be a formula such as "region + year", not {given!r:.40}.')
    return " + ".join(quoted(column_name(corpus, name)) for name in given or ())


def refuse_circular(fit: Record, columns: Collection[str]) -> None:
    """A column that the model observes has shaped each document's shares, so it would explain them."""
    if name := min(finest(fit).model.observed_columns(fit.corpus).intersection(columns), default=None):
        raise InputError(
            f"The model was shown {name!r} and used it to place each document, so comparing shares by it "
            "would be circular. Fit again without it."
        )


def warn_if_circular(fit: Record, columns: Collection[str]) -> None:
    """Shares by such a column still describe the fit, though they are no evidence about the column."""
    if name := min(finest(fit).model.observed_columns(fit.corpus).intersection(columns), default=None):
        warnings.warn(
            f"The model was shown {name!r}, so shares differ with it by construction. They describe the fit, "
            "and are no evidence of an effect.",
            stacklevel=6,
        )


def _cells(corpus: Corpus, name: str, documents: np.ndarray) -> Sequence[object]:
    column = corpus.metadata[name]
    return column if len(documents) == len(corpus) else [column[row] for row in documents.tolist()]


def _weights(corpus: Corpus, name: str, documents: np.ndarray) -> np.ndarray:
    weights = np.zeros(len(corpus))
    weights[documents] = Covariate.of(name, _cells(corpus, name, documents)).numbers()
    if weights.min() < 0 or not weights.any():
        raise InputError(f"Weights must be 0 or more, and not all 0, but {name!r} holds {weights.min():g}.")
    return weights


def _complete(corpus: Corpus, names: set[str]) -> np.ndarray:
    """The documents that have tokens, and a value in each of these columns."""
    filled = corpus.lengths > 0
    gaps = {
        name: filled & np.fromiter(map(is_missing, corpus.metadata[name]), bool) for name in sorted(names)
    }
    kept = filled & ~np.any([np.zeros_like(filled), *gaps.values()], axis=0)
    if lacking := " or ".join(name for name in gaps if gaps[name].any()):
        if not kept.any():
            raise InputError(f"Every document that has tokens lacks a value for {lacking}.")
        total, left = (len(np.unique(corpus.wholes[rows])) for rows in (filled, kept))
        warnings.warn(
            f"Left out for having no value for {lacking}: {total - left:,} of {total:,} documents.",
            stacklevel=7,
        )
    return np.flatnonzero(kept)
