"""The start of an update that adds topics. Left empty, they would seldom win a token from the old ones."""

from dataclasses import replace
from typing import Literal

import numpy as np
from scipy import sparse

from topicframe.contracts.model import DEFAULT_MODEL
from topicframe.corpus import Corpus
from topicframe.priors import RowPrior
from topicframe.results.create import finished_fit
from topicframe.results.familiarity import OUTLIERS, placed
from topicframe.results.record import Record
from topicframe.results.topic_count import supported_count
from topicframe.running.setup import Setup
from topicframe.state import Array, Dirichlet, Point, State, Table, dense

SURPRISE = 3  # a word's tokens count as new beyond this many times what the old corpus predicts
BACKGROUND = 0.2  # of a seed's weight is spread over the new documents' words, so none is ruled out
SWEEPS = 50  # of the rough fit that seeds the new topics
MOST_TOKENS = 1 << 21  # of the new documents, which that fit samples
CLEAR = 3  # standard deviations by which outliers must exceed their usual number
DOCUMENTS_PER_THEME = 15  # of those extra outliers, at least


def new_theme_count(fit: Record, added: Corpus, threads: int | None) -> int:
    """The topics to add: as many as the outliers among the new documents support, if they are too many."""
    is_outlier = placed(fit, added, threads).novelty > 1 - OUTLIERS
    has_text = np.bincount(added.wholes, added.lengths) > 0
    expected = OUTLIERS * len(is_outlier)
    extra = np.count_nonzero(is_outlier & has_text) - expected
    if extra < max(CLEAR * expected**0.5, DOCUMENTS_PER_THEME):
        return 0
    outliers = added.take((is_outlier & has_text)[added.wholes])
    count, _ = supported_count(outliers, fit.model.one_topic_per_document, fit.settings.seed)
    return min(count, int(extra // DOCUMENTS_PER_THEME))


def with_new_topics(start: State, fit: Record, setup: Setup, threads: int | None) -> State:
    """The new topics have no counts. What they should begin as is in the prior of "topic_word"."""
    old, topics, words = fit.model.topics, setup.model.topics, len(setup.corpus.vocabulary)
    sizes = {"alpha": topics, "beta": words}
    priors = {
        name: _padded(earlier_prior, (sizes.get(name, len(earlier_prior)),), "median")
        for name, earlier_prior in start.priors.items()
    }
    tables: dict[str, Table] = dict(start.tables)
    for name, table in start.tables.items():
        axes = {"doc_topic": ("document", "topic"), **fit.model.dims}.get(name, ())
        shape = tuple(topics if axis == "topic" else n for axis, n in zip(axes, table.shape, strict=False))
        if name == "topic_word" or "topic" not in axes:
            continue
        if isinstance(table, Dirichlet):
            base = _padded(table.row_prior.base, shape[1:], "median")
            tables[name] = Dirichlet(_resized(table.counts, shape), base, table.prior_name)
        else:
            tables[name] = Point(
                _padded(table.mean(), shape, "constant" if name == "doc_topic" else "median")
            )
    table = start.tables["topic_word"]
    if not isinstance(table, Dirichlet):
        table = Dirichlet(table.mean() * fit.topic_shares[:, None] * fit.tokens, np.zeros(table.shape[1]))
    seeds = sparse.vstack([sparse.csr_array((old, words)), _seeds(fit, setup, threads)], format="csr")
    prior = RowPrior(_padded(table.row_prior.base, (words,), "median"), boosts=seeds)
    tables["topic_word"] = Dirichlet(_resized(table.counts, (topics, words)), prior, "beta")
    return replace(start, tables=tables, priors=priors)


def _padded(values: np.ndarray, shape: tuple[int, ...], mode: Literal["constant", "median"]) -> np.ndarray:
    return np.pad(values, [(0, new - old) for new, old in zip(shape, values.shape, strict=True)], mode)


def _resized(counts: Array, shape: tuple[int, ...]) -> sparse.csr_array:
    resized = sparse.csr_array(counts, copy=True)
    resized.resize(shape)
    return resized


def _seeds(fit: Record, setup: Setup, threads: int | None) -> sparse.csr_array:
    """Topics of the new documents' surprising tokens, as counts."""
    corpus, rng = setup.corpus, np.random.default_rng(setup.settings.seed)
    step = (len(corpus.words) - fit.tokens) // MOST_TOKENS + 1
    part = corpus.take(slice(len(fit.corpus), None, step))
    expected = (
        _padded(fit.corpus.word_counts, part.word_counts.shape, "constant") * len(part.words) / fit.tokens
    )
    # Each token is kept with the chance that it is one of its word's surplus, and no word is ruled out.
    chances = np.maximum(1 - SURPRISE * expected / np.maximum(part.word_counts, 1), 0.01)
    surprising = part.keep_tokens(rng.random(len(part.words)) < chances[part.words])
    source = next((one for one in (surprising, part) if len(one.words)), corpus)
    count = setup.model.topics - fit.model.topics
    found = finished_fit(
        Corpus(source.words, source.offsets, corpus.vocabulary), DEFAULT_MODEL, topics=count,
        iterations=SWEEPS, draws=1, seed=setup.settings.seed, threads=threads, progress=False,
    )  # fmt: skip
    table = found.states[-1].tables["topic_word"]
    assert isinstance(table, Dirichlet)
    counts = dense(table.counts) * float(step)
    # Some of every word, or an unsmoothed topic could never gain one.
    return sparse.csr_array(
        counts + BACKGROUND * np.outer(counts.sum(axis=1), part.word_counts) / max(len(part.words), 1)
    )
