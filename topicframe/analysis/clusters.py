"""Which documents are not independent of each other: as the user says, or as their authors show."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import fdtrc

from topicframe.analysis.naming import column_name
from topicframe.analysis.sample import Sample, distinct_rows, joined
from topicframe.compute import ragged
from topicframe.corpus import Corpus
from topicframe.corpus.covariates import Covariate
from topicframe.errors import InputError

# With this many authors clustering costs little precision, so any clear likeness within them is enough.
MANY_AUTHORS = 30
# With fewer, the part of a column's variance that must lie between authors. A number must be constant, since
# successive authors differ in their dates and yet a trend is not a property of an author.
MOSTLY, WHOLLY = 0.5, 0.99
SEARCHED = 20_000  # documents, which are enough to find a column whose groups differ
CLEARLY = 0.01  # the chance of naming a column whose groups do not differ


class Clusters(NamedTuple):
    """`name` is None where each whole document is a cluster of its own."""

    name: str | None
    of_documents: np.ndarray


class Compared(NamedTuple):
    """A column that a table compares documents by: each one's number, or the code of its level."""

    values: np.ndarray
    is_number: bool


def clusters_of(corpus: Corpus, column: str | None) -> Clusters:
    """A whole document is never divided between two clusters.

    With "authors" for the column, documents are in one cluster if a chain of shared authors joins them.
    """
    if column is None or column == "":
        return Clusters(None, corpus.wholes)
    try:
        name = column_name(corpus, column)
    except InputError as error:
        if not corpus.author_names:
            raise
        if str(column).strip().casefold() not in ("author", "authors"):
            raise InputError(f'{error} For the documents\' authors, give "authors".') from None
        return _by_author(corpus)
    documents, cells = np.flatnonzero(corpus.lengths), corpus.metadata[name]
    found = Covariate.of(name, [cells[document] for document in documents.tolist()])
    return Clusters(name, _linked(corpus, documents, found.positions(found.levels())))


def default_clusters(corpus: Corpus, documents: np.ndarray, columns: Sequence[Compared]) -> Clusters:
    """The authors, if what is compared is a property of theirs. Each column has a value for each document."""
    if corpus.author_offsets is None or not len(corpus.author_ids):
        return clusters_of(corpus, None)
    first_authors = _by_first_author(corpus).of_documents[documents]
    for column in columns:
        once, _ = distinct_rows(corpus.wholes[documents], column.values)
        if _belongs_to_authors(column._replace(values=column.values[once]), first_authors[once]):
            return _by_author(corpus)
    return clusters_of(corpus, None)


def _belongs_to_authors(column: Compared, authors: np.ndarray) -> bool:
    """By the column's intraclass correlation, unless its levels are as good as the authors themselves."""
    authors, levels = (np.unique(codes, return_inverse=True)[1] for codes in (authors, column.values))
    sizes, count = np.bincount(authors), len(authors)
    first, pairs = distinct_rows(levels, authors)
    if len(sizes) in (1, count) or not levels.any():
        return False
    if column.is_number:
        x = column.values - column.values.mean()
        total, between = x @ x, (np.bincount(authors, x) ** 2 / sizes).sum()
    elif np.median(np.bincount(levels[first])) < 1.5:  # most levels have one author
        return False
    else:
        chance = (np.bincount(levels) ** 2).sum() / count
        total, between = count - chance, (np.bincount(pairs) ** 2 / sizes[authors[first]]).sum() - chance
    correlation = 1 - (total - between) / (count - len(sizes)) / (total / (count - 1))
    by_chance = np.sqrt(2 * len(sizes) / count / (count - len(sizes)))
    is_clear = len(sizes) >= MANY_AUTHORS and correlation > 3 * by_chance  # three standard errors
    return bool(is_clear or correlation >= (WHOLLY if column.is_number else MOSTLY))


def _by_author(corpus: Corpus) -> Clusters:
    """In science, chains of co-authors join most papers into one cluster. Then first authors stand in."""
    linked = _linked(corpus, ragged.row_of_each(np.asarray(corpus.author_offsets)), corpus.author_ids)
    first = _by_first_author(corpus)
    largest = [int(np.bincount(codes).max()) for codes in (linked, first.of_documents)]
    # Too large: over a quarter of the corpus, and far beyond what any one author wrote.
    return first if largest[0] > max(len(corpus) / 4, 4 * largest[1]) else Clusters("authors", linked)


def _by_first_author(corpus: Corpus) -> Clusters:
    offsets = np.asarray(corpus.author_offsets)
    signed = np.flatnonzero(np.diff(offsets))
    return Clusters("first authors", _linked(corpus, signed, corpus.author_ids[offsets[signed]]))


def _linked(corpus: Corpus, documents: np.ndarray, codes: np.ndarray) -> np.ndarray:
    ends = corpus.wholes[documents], corpus.whole_count + codes.astype(np.int64)
    links = sparse.coo_array((np.ones(len(codes)), ends), shape=(ends[1].max(initial=len(corpus)) + 1,) * 2)
    return connected_components(links, directed=False)[1][corpus.wholes]


def overlooked_groups(
    corpus: Corpus, sample: Sample, documents: np.ndarray, compared: np.ndarray, shares: np.ndarray,
    skipped: Collection[str],
) -> list[str]:  # fmt: skip
    """The metadata columns within which `compared` is constant, and whose groups differ in their topics.

    `documents` and `compared` have a value for each unit. The column with the fewest groups comes first.
    """
    step = -(-len(documents) // SEARCHED)
    units = np.flatnonzero(sample.clusters % step == 0)
    levels = np.unique(compared[units], return_inverse=True)[1]
    values, rows, found = joined(sample.joining[units], shares), documents[units].tolist(), {}
    for name in corpus.metadata.keys() - set(skipped):
        column = corpus.metadata[name]
        groups = pd.factorize(np.array([str(column[row]) for row in rows], object))[0]
        count = groups.max() + 1
        is_nested = len(distinct_rows(groups, levels)[0]) == count > levels.max() + 1
        if is_nested and _groups_differ(values, sample.clusters[units], groups, levels):
            found[name] = count
    return sorted(found, key=lambda name: (found[name], name))


def _groups_differ(values: np.ndarray, clusters: np.ndarray, groups: np.ndarray, levels: np.ndarray) -> bool:
    """A nested analysis of variance: groups within levels, against the clusters within groups."""
    first, blocks = distinct_rows(groups, clusters)
    values = _means(values, blocks)
    by_group, by_level = (_means(values, codes[first])[codes[first]] for codes in (groups, levels))
    between, within = groups.max() - levels.max(), len(first) - groups.max() - 1
    if within < 1:
        return False
    noise = ((values - by_group) ** 2).sum(axis=0) / within + 1e-12
    ratios = ((by_group - by_level) ** 2).sum(axis=0) / between / noise
    # The mean over topics, since one rare topic's ratio has a far heavier tail than F.
    return bool(fdtrc(between, within, np.average(ratios, weights=noise)) < CLEARLY or (
        fdtrc(between, within, ratios.max()) < CLEARLY**2 / len(ratios)
    ))  # fmt: skip


def _means(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return sparse.csr_array((1 / np.bincount(codes)[codes], (codes, np.arange(len(codes))))) @ values
