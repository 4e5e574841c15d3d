"""A Fit to hand to others: its topics and text rules, and nothing that fewer than five documents have."""

import itertools
import json
import warnings
from collections.abc import Mapping, Sized
from dataclasses import MISSING, fields, replace
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from topicframe.base.options import values
from topicframe.contracts.likelihood import SHAREABLE
from topicframe.contracts.model import Model
from topicframe.contracts.parts import Part
from topicframe.corpus import Corpus
from topicframe.corpus.text import TextRules, stoplists
from topicframe.corpus.text.learning import without_idle_words
from topicframe.errors import InputError
from topicframe.matching import Outline
from topicframe.nested import Nested
from topicframe.privacy import FEWEST, Crowd, Shared
from topicframe.results.familiarity import shared_familiarity
from topicframe.results.fit import Fit
from topicframe.results.merging import finest, merged_like
from topicframe.results.record import (
    ASSOCIATED,
    TOPIC_TOKENS,
    UNUSED,
    Record,
    has_associated_words,
    setup_of,
    state_topic_sizes,
)
from topicframe.results.withheld import crowd_of, public_names, rare_topics, withheld_topics
from topicframe.running.chain import Chain
from topicframe.running.setup import Setup
from topicframe.state import Dirichlet, Point, State, Table

PERSONAL_AXES = {"document", "author", "authorship"}
NOTICEABLE_LOSS = 0.05  # of the tokens, in words that are left out
Options = TypeVar("Options")


def without_documents(fit: Fit) -> Fit:
    """Built afresh from what transforming needs, so that nothing else comes along by oversight."""
    if not len(fit.corpus):
        return fit
    names = tuple(name or "" for name in public_names(fit, from_columns=False))
    automatic = tuple(name * is_made for name, is_made in zip(names, fit.automatic_names, strict=True))
    if setup_of(fit).merging is not None:
        named = replace(setup_of(fit), names=names, automatic_names=automatic)
        return merged_like(without_documents(finest(fit)), named)
    crowd = crowd_of(fit)
    need_shareable_words(crowd)
    model, declared = shared_model(fit)
    withheld = withheld_topics(fit)
    summaries = {
        ASSOCIATED: Point(np.full((1, 1), float(has_associated_words(fit)))),
        UNUSED: Point((fit.unused | withheld)[None].astype(float)),
        **shared_familiarity(fit, withheld),
    }

    def public(state: State, rare: np.ndarray) -> State:
        of_parts = {name: table for shared in declared for name, table in shared.tables(state).items()}
        tables = _public_tables(fit, state, of_parts, rare)
        sizes = Point(np.asarray(state_topic_sizes(fit, state), np.float64)[None])
        return replace(state, tables=tables | {TOPIC_TOKENS: sizes, **summaries})

    chains = []
    for number, chain in enumerate(fit.chains):
        rare = withheld if number == fit.best_chain else rare_topics(fit, chain.states)
        states = [public(state, rare) for state in chain.states]
        searches = [_public_outline(outline, fit, withheld) for outline in chain.searches]
        is_shown = number == fit.best_chain
        chains.append(
            Chain(chain.iteration, states, chain.trace, [], chain.converged, searches, shown=is_shown)
        )
    _warn_of_losses(fit, withheld)
    rules = fit.corpus.rules and _public_rules(fit.corpus.rules, crowd)
    texts = [value for value in values(model).values() if isinstance(value, str)]
    read = {name.strip().casefold() for name in (*texts, *(c for shared in declared for c in shared.columns))}
    columns = [name for name in fit.corpus.metadata if name.strip().casefold() in read]
    recipe = fit.corpus.recipe and fit.corpus.recipe.shareable(columns)
    corpus = replace(Corpus.from_tokens([]), vocabulary=crowd.vocabulary, rules=rules, recipe=recipe)
    options = public_options(setup_of(fit).options, fit, {})
    setup = Setup(
        corpus,
        model,
        fit.method,
        options,
        fit.settings,
        length=setup_of(fit).length,
        names=names,
        versions=setup_of(fit).versions,
    )
    return Fit(replace(setup, automatic_names=automatic, choice=fit.choice), chains)


def need_shareable_words(crowd: Crowd) -> None:
    if not crowd.words.any():
        raise InputError(
            f"No word is in {FEWEST} documents or more, so this fit has nothing that it may share."
        )


def _warn_of_losses(fit: Fit, withheld: np.ndarray) -> None:
    if len(topics := np.flatnonzero(withheld & (fit.model.one_topic_per_document | ~fit.unused))):
        unit = "group" if fit.model.one_topic_per_document else "topic"
        warnings.warn(
            f"Saved empty, because fewer than {FEWEST} documents stand behind them: {len(topics):,} of the"
            f" {unit}s, such as {unit} {topics[0]}.",
            stacklevel=4,
        )
    rare = fit.corpus.word_counts[~crowd_of(fit).words]
    if (lost := rare.sum() / len(fit.corpus.words)) > NOTICEABLE_LOSS:
        warnings.warn(
            f"The copy leaves out {len(rare):,} words that are in fewer than {FEWEST} documents. They hold"
            f" {lost:.0%} of the tokens, and it will not know them in new texts.",
            stacklevel=4,
        )


def _public_rules(rules: TextRules, crowd: Crowd) -> TextRules:
    """Lists of words, the user's own among them, often hold people's names."""
    known = set(itertools.compress(crowd.vocabulary, crowd.words))
    with warnings.catch_warnings(action="ignore"):  # it would quote a replacement that may yet go
        rules = without_idle_words(rules, known)
    standard = stoplists.stop_list(rules.language) if rules.language else frozenset()

    def may_leave(entry: str | tuple[str, ...]) -> bool:
        if isinstance(entry, tuple):
            return all(map(may_leave, entry))
        is_start = entry.endswith("*") and any(word.startswith(entry[:-1]) for word in known)
        return entry in known or is_start or crowd.says(entry)

    # Every list is filtered unless it is named here, so that a new kind of rule is safe from the start.
    lists = {field.name: getattr(rules, field.name) for field in fields(rules)}
    changes: dict[str, Any] = {
        name: type(entries)(filter(may_leave, entries))
        for name, entries in lists.items()
        if isinstance(entries, frozenset | tuple) and name not in ("boilerplate", "stop_words")  # digests
    }
    # A word outside the vocabulary is dropped in any case, so the copy need not say which the user feared.
    matters = (word for word in rules.stop_words if not known.isdisjoint([word, *word.split("'")]))
    changes |= {"stop_words": (rules.stop_words & standard) | {*filter(may_leave, matters)}}
    changes["phrases"] = frozenset(
        pair for pair in rules.phrases if "_".join(pair) in known | rules.widespread
    )
    if lost := len(rules.replacements) - len(changes["replacements"]):
        warnings.warn(
            f"The copy leaves out {lost:,} of your replacements and phrases, whose words are not known to be"
            f" in {FEWEST} documents.",
            stacklevel=4,
        )
    return without_idle_words(replace(rules, **changes), known)


def _public_tables(
    fit: Fit, state: State, declared: Mapping[str, Table], rare: np.ndarray
) -> dict[str, Table]:
    axes = {**Model.dims, **fit.model.dims}
    # A table whose axes the model does not name may have a row for each document.
    tables = {n: t for n, t in state.tables.items() if n in axes and PERSONAL_AXES.isdisjoint(axes[n])}
    tables |= {name: table for name, table in state.tables.items() if name.startswith(SHAREABLE)}
    tables |= declared
    for name, table in tables.items() if rare.any() else ():
        if name in axes:
            tables[name] = _emptied(table, axes[name], rare)
        elif name not in declared:
            raise InputError(
                f"Fewer than {FEWEST} documents stand behind topic {rare.argmax()}, and it cannot be taken"
                f" out of {name.removeprefix(SHAREABLE)!r}, whose axes the model does not name. Fit fewer"
                " topics."
            )
    if "author_topic" in state.tables:
        tables["author_topic"] = Point(np.zeros((0, fit.model.topics)))
    return tables


def _emptied(table: Table, axes: tuple[str, ...], topics: np.ndarray) -> Table:
    """Without what describes these topics' documents, such as their words or their mean vector."""
    if "topic" not in axes[:-1]:  # a last axis of topics holds their sizes, which stay
        return table
    if isinstance(table, Nested) or (isinstance(table, Dirichlet) and table.row_prior.base.all()):
        counts = sparse.csr_array(table.counts, copy=True)
        counts.data[np.repeat(np.resize(topics, counts.shape[0]), np.diff(counts.indptr))] = 0
        counts.eliminate_zeros()
        return replace(table, counts=counts)
    values = table.mean()
    np.moveaxis(values, axes.index("topic"), 0)[topics] = 1 / values.shape[-1] if axes[-1] == "word" else 0
    return Point(values)


def _public_outline(outline: Outline, fit: Fit, withheld: np.ndarray) -> Outline:
    """A search does not record its groups' documents, so they are judged by their tokens."""
    if not fit.model.one_topic_per_document:
        return outline
    # A little above the largest withheld group, so that rounding cannot let that one through.
    least = max(FEWEST / fit.corpus.whole_count, 1.001 * fit.topic_shares[withheld].max(initial=0))
    shown = (outline.shares >= least)[:, None]
    return outline._replace(words=outline.words * shown, probabilities=outline.probabilities * shown)


def shared_model(fit: Record) -> tuple[Model, list[Shared]]:
    """With every declaration, whose tables the states need."""
    parts = [part(fit.model, fit.corpus) for part in fit.model.parts()]
    declared = [_as_shared(part.for_sharing(fit)) for part in parts] + [
        _as_shared(fit.model.for_sharing(fit))
    ]
    changes = {name: value for shared in declared for name, value in shared.options.items()}
    model, encodings = public_options(fit.model, fit, changes), {}
    for part, shared in zip(parts, declared, strict=False):
        if type(part) in model.parts():
            if not part.defines("for_sharing"):
                _refuse_rare_encoding(part, fit)
            encodings[part.key(model)] = part.encoding if shared.encoding is None else shared.encoding
    return replace(model, encodings=encodings or None), declared


def _as_shared(declared: Shared | Mapping[str, Table]) -> Shared:
    return declared if isinstance(declared, Shared) else Shared(tables=lambda state: declared)


def _refuse_rare_encoding(part: Part, fit: Record) -> None:
    """A part that declares nothing may keep its encoding if it would learn the same without what is rare."""
    if part.encoding is None:
        return
    try:
        blurred = type(part)(fit.model, crowd_of(fit).blurred_corpus())
        encodings = {
            json.dumps(version.encode(), default=lambda array: np.asarray(array).tolist())
            for version in (part, blurred)
        }
    except (ValueError, TypeError, LookupError):  # what a part raises on a blank cell, InputError among it
        encodings = set()
    if len(encodings) != 1:
        raise InputError(
            f"The part {type(part).__name__} remembers something that fewer than {FEWEST} documents have. It"
            " needs a method for_sharing that says what may leave. Share a report or a table instead."
        )


def public_options(holder: Options, fit: Record, changes: Mapping[str, object]) -> Options:
    """Options that name a column, or list anything but a prior, go back to their defaults."""
    needed, defaults = {*fit.priors, *fit.model.options_for_new_documents(), *changes}, {}
    for field in fields(holder):  # type: ignore[arg-type]
        value = getattr(holder, field.name)
        if field.name in needed:
            continue
        if value in fit.corpus.metadata if isinstance(value, str) else isinstance(value, Sized):
            if field.default is MISSING:
                raise InputError(
                    f"The option {field.name} may describe documents, and has no default to take its place."
                    " Share a report or a table instead."
                )
            defaults[field.name] = field.default
    return replace(holder, **defaults, **changes)  # type: ignore[type-var]
