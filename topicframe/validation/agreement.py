"""How well a fit's topics agree with codes that people gave the documents."""

import re
import warnings
from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse, stats

from topicframe.analysis.documents import content
from topicframe.analysis.naming import column_name
from topicframe.base.options import values
from topicframe.corpus.covariates import is_missing, level_key
from topicframe.errors import InputError, whole_number
from topicframe.results.merging import finest
from topicframe.results.record import Record
from topicframe.results.wholes import by_whole

MOST_CODES = 10_000  # the codes x topics table is dense


def agreement_table(fit: Record, labels: str | Sequence[str | None], n: int = 5) -> pd.DataFrame:
    """For each code that people gave documents, the topic that best picks out those documents.

    Parameters
    ----------
    labels
        A column of codes, or a code for each document. Documents without one are left out. A document may
        have several, as a list or with semicolons between.
    n
        Words to show for each topic.
    """
    if not len(fit.corpus):
        raise InputError("These topics came from another tool, so there are no documents to compare.")
    names, coded = _codes(fit, labels)
    corpus, themes = fit.corpus, fit.themes
    parts = by_whole(corpus, corpus.lengths)
    rows = np.flatnonzero((coded.sum(axis=1) > 0) & (parts.sum(axis=1) > 0))
    coded, tokens = coded[rows], themes.summed(parts[rows] @ np.asarray(content(fit)))
    sizes = coded.sum(axis=0)
    if np.count_nonzero(sizes) < 2:
        raise InputError("labels needs at least two different codes, on documents that have words.")
    shares = (tokens / tokens.sum(axis=1, keepdims=True)).round(9)  # so that rounding error breaks no tie
    largest = sparse.csr_array(
        (np.ones(len(rows)), (np.arange(len(rows)), shares.argmax(axis=1))), shares.shape
    )
    both, chosen = (coded.T @ largest).toarray(), largest.sum(axis=0)
    f1 = 2 * both / np.maximum(sizes[:, None] + chosen, 1)
    codes, best = np.arange(len(names)), f1.argmax(axis=1)
    # Mann and Whitney's U: how often a document with the code has more of the topic than one without.
    ranked, columns_of_codes = np.unique(best, return_inverse=True)
    ranks = (coded.T @ stats.rankdata(shares[:, ranked], axis=0))[codes, columns_of_codes]
    with np.errstate(divide="ignore", invalid="ignore"):
        auc = (ranks - sizes * (sizes + 1) / 2) / (sizes * (len(rows) - sizes))
        precision, recall = both[codes, best] / chosen[best], both[codes, best] / sizes
    topics, words = [themes.topics[theme][0] for theme in best], fit.top_words(n)
    rand, information = _overall(both) if coded.sum() == len(rows) else (np.nan, np.nan)
    columns = {
        "label": names, "documents": sizes.astype(int), "topic": topics, "precision": precision,
        "chance": sizes / len(rows), "recall": recall, "f1": f1[codes, best], "auc": auc,
        "adjusted_rand": rand, "nmi": information, "words": [", ".join(words[topic]) for topic in topics],
    }  # fmt: skip
    frame = pd.DataFrame(columns)[sizes > 0]
    return frame.sort_values("documents", ascending=False, kind="stable", ignore_index=True)


def _codes(fit: Record, labels: str | Sequence[str | None]) -> tuple[list[object], sparse.csr_array]:
    """The codes, each as it is first spelt, and whole documents x codes with a 1 where one has the other."""
    corpus = fit.corpus
    if isinstance(labels, str):
        column = column_name(corpus, labels)
        cells, mention = (
            corpus.metadata[column],
            re.compile(rf"(?<!\w){re.escape(column)}(?!\w)", re.IGNORECASE),
        )
        texts = {name: value for name, value in values(finest(fit).model).items() if isinstance(value, str)}
        if options := [name for name, value in texts.items() if mention.search(value)]:
            warnings.warn(
                f"The fit was made with {column!r} in {options[0]}=, so its agreement with that column is no"
                " independent check. Compare it with codes that it has not seen.",
                stacklevel=5,
            )
    elif not hasattr(labels, "__len__") or len(cells := list(labels)) != len(corpus):
        raise InputError(
            f"labels must name a column, or give a code for each of the {len(corpus):,} documents."
        )
    found: dict[str, tuple[int, object]] = {}

    @lru_cache(MOST_CODES, typed=True)
    def numbers_in(cell: Hashable) -> list[int]:
        """The number of each code that a cell holds."""
        several = (
            cell.split(";") if isinstance(cell, str) else cell if isinstance(cell, list | tuple) else [cell]
        )
        stripped = (code.strip() if isinstance(code, str) else code for code in several)
        plain = (code.item() if isinstance(code, np.generic) else code for code in stripped)
        given = (code for code in plain if code is not pd.NA and not is_missing(code))
        return [found.setdefault(level_key(code), (len(found), code))[0] for code in given]

    # Lists cannot be remembered, but most cells are one of a few texts.
    numbers = [
        (numbers_in if isinstance(cell, str | int) else numbers_in.__wrapped__)(cell) for cell in cells
    ]
    whole_number("The number of different codes", len(found), 0, MOST_CODES)
    places = (
        np.repeat(corpus.wholes, list(map(len, numbers))),
        np.fromiter(chain.from_iterable(numbers), np.intp),
    )
    coded = sparse.csr_array((np.ones(len(places[0])), places), (corpus.whole_count, len(found))).sign()
    return [code for _, code in found.values()], coded


def _overall(both: np.ndarray) -> tuple[float, float]:
    """The adjusted Rand index and the normalised mutual information of a codes x topics table of counts."""
    tables = both.ravel(), both.sum(axis=1), both.sum(axis=0)
    together, by_code, by_topic, every = (np.sum(counts * (counts - 1)) for counts in (*tables, both.sum()))
    expected = by_code * by_topic / every
    most = (by_code + by_topic) / 2
    joint, of_codes, of_topics = map(stats.entropy, tables)
    rand = (together - expected) / (most - expected) if most > expected else 1.0
    return float(rand), float(2 * (of_codes + of_topics - joint) / (of_codes + of_topics))
