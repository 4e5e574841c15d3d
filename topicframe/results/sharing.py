"""A Fit to hand to others: its topics and text rules, and nothing of any one document or author."""

import warnings
from collections.abc import Sized
from dataclasses import MISSING, fields, replace
from typing import Any

import numpy as np
from scipy import sparse

from topicframe.contracts.likelihood import SHAREABLE
from topicframe.contracts.model import Model
from topicframe.corpus import Corpus
from topicframe.corpus.text import TextRules, stoplists
from topicframe.corpus.text.learning import without_idle_words
from topicframe.corpus.wholes import documents_in_groups
from topicframe.errors import InputError
from topicframe.results.fit import Fit
from topicframe.results.record import ASSOCIATED, TOPIC_TOKENS
from topicframe.running.chain import Chain
from topicframe.running.setup import Setup
from topicframe.state import Dirichlet, Point, State, Table

_PERSONAL_AXES = {"document", "author", "authorship"}


def without_documents(fit: Fit) -> Fit:
    """Built afresh from what transforming needs, so that nothing else comes along by oversight."""
    if not len(fit.corpus):
        return fit
    rules = fit.corpus.rules and _public_rules(fit.corpus.rules, set(fit.vocabulary))
    corpus = replace(Corpus.from_tokens([]), vocabulary=fit.vocabulary, rules=rules)
    model, options = (_public_options(holder, fit) for holder in (fit.model, fit.setup.options))
    setup = Setup(
        corpus, model, fit.method, options, fit.settings, length=fit.setup.length, names=fit.setup.names
    )
    summaries = {
        ASSOCIATED: Point(np.full((1, 1), float(fit.words_go_together))),
        **fit.model.for_sharing(fit),
    }

    def public(state: State) -> State:
        sizes = Point(np.asarray(fit.state_topic_sizes(state), np.float64)[None])
        return replace(state, tables=_public_tables(fit, state) | {TOPIC_TOKENS: sizes, **summaries})

    chains = []
    for chain in fit.chains:
        states = list(map(public, chain.states))
        chains.append(Chain(chain.iteration, states, chain.trace, [], chain.converged, chain.searches))
    if len(lone := np.flatnonzero(_lone_groups(fit, fit.states[-1]))):
        warnings.warn(
            f"{len(lone):,} groups, such as group {lone[0]}, hold one document and would give away its words."
            " They are saved empty.",
            stacklevel=3,
        )
    return Fit(setup, chains)


def _public_rules(rules: TextRules, known: set[str]) -> TextRules:
    """A user's own stop words are often people's names. Outside the vocabulary they are dropped anyway."""
    public = known | (stoplists.stop_list(rules.language) if rules.language else set())
    kept = (word for word in rules.stop_words if not public.isdisjoint([word, *word.split("'")]))
    return without_idle_words(replace(rules, stop_words=frozenset(kept)), known)


def _public_options(holder: Any, fit: Fit) -> Any:
    """Options that name a column, or list anything but a prior, go back to their defaults."""
    changes, needed = {}, {*fit.priors, *fit.model.options_for_new_documents()}
    for field in fields(holder):
        value = getattr(holder, field.name)
        if field.name in needed:
            continue
        if value in fit.corpus.metadata if isinstance(value, str) else isinstance(value, Sized):
            if field.default is MISSING:
                raise InputError(
                    f"The option {field.name} may describe documents, and has no default to take its place."
                    " Share a report or a table instead."
                )
            changes[field.name] = field.default
    return replace(holder, **changes)


def _public_tables(fit: Fit, state: State) -> dict[str, Table]:
    dims = {**Model.dims, **fit.model.dims}
    # A table whose axes the model does not name may have a row for each document.
    tables = {n: t for n, t in state.tables.items() if n in dims and _PERSONAL_AXES.isdisjoint(dims[n])}
    tables |= {name: table for name, table in state.tables.items() if name.startswith(SHAREABLE)}
    if "author_topic" in state.tables:
        tables["author_topic"] = Point(np.zeros((0, fit.model.topics)))
    if (lone := _lone_groups(fit, state)).any():
        tables["topic_word"] = _emptied(tables["topic_word"], lone)
        for name in tables.keys() - {"topic_word"}:
            if dims[name][0] == "topic":  # it describes the group's documents too, as their mean vector does
                tables[name] = Point(np.where(lone[:, None], 0, tables[name].mean()))
    return tables


def _lone_groups(fit: Fit, state: State) -> np.ndarray:
    """Where a document has one topic, a topic with one document is that document's words."""
    if not fit.model.one_topic_per_document:
        return np.zeros(fit.model.topics, bool)
    groups = fit.state_doc_topic(state).argmax(axis=1)
    lone = documents_in_groups(fit.corpus, groups, fit.model.topics) == 1
    if fit.corpus.vectors is not None:  # which describe a document that has no tokens too
        pairs = np.unique(fit.corpus.wholes * fit.model.topics + groups)
        lone |= np.bincount(pairs % fit.model.topics, minlength=fit.model.topics) == 1
    if isinstance(weights := state.tables.get("weights"), Dirichlet):
        # A sampler may have put a document in another group than its likeliest.
        lone |= sparse.csr_array(weights.counts).toarray()[0].round() == 1
    return lone


def _emptied(table: Table, rows: np.ndarray) -> Table:
    if isinstance(table, Dirichlet) and table.row_prior.base.all():
        counts = sparse.csr_array(table.counts, copy=True)
        counts.data[np.repeat(rows, np.diff(counts.indptr))] = 0
        counts.eliminate_zeros()
        return replace(table, counts=counts)
    return Point(np.where(rows[:, None], 1 / table.shape[1], table.mean()))
