"""A Fit that goes on from an earlier one: for longer, or with more documents and their new words."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from topicframe.base.options import among, build, values
from topicframe.base.types import Documents, Metadata, Vectors
from topicframe.compute import disk
from topicframe.compute.ragged import offsets_of
from topicframe.contracts.registry import plugins
from topicframe.corpus import Authors, Corpus
from topicframe.errors import InputError, printable, whole_number
from topicframe.results.create import configure
from topicframe.results.drift import before_update, report_changes
from topicframe.results.fit import Fit, run_setup
from topicframe.results.incoming import RENUMBERED, additions
from topicframe.results.merging import finest
from topicframe.results.new_topics import new_theme_count, with_new_topics
from topicframe.results.new_words import WordFilters, frequent
from topicframe.results.record import Record, need_documents, setup_of
from topicframe.results.topic_count import AUTO
from topicframe.running.driver import Execution
from topicframe.running.setup import Merging, Setup
from topicframe.state import Dirichlet, Point, State, Table, average


def update(
    fit: Fit,
    documents: Documents,
    authors: Authors = None,
    *,
    metadata: Metadata = None,
    embeddings: Vectors | None = None,
    topics: int | str | None = None,
    method: str | None = None,
    **options: Any,
) -> Fit:
    """A new Fit that has also learnt from these documents and their new words.

    Options that are left out keep the fit's own values.

    Parameters
    ----------
    documents
        A list of texts or of token lists, a Corpus, a frame or a file.
    authors, metadata
        The documents' authors and columns.
    embeddings
        For a fit made with embeddings: the texts' vectors, or the model if the fit cannot find it.
    topics
        The number of topics in all, to add some. "auto" adds as many as new themes need, and is the default
        for a fit that chose its own number.
    method
        An inference method.
    """
    execution = Execution(**among(options, Execution))
    setup = update_setup(fit, documents, authors, method, metadata, embeddings, topics, **options)
    updated = run_setup(setup, execution)
    report_changes(updated, execution.progress)
    return updated


def update_setup(
    fit: Fit,
    documents: Documents,
    authors: Authors = None,
    method: str | None = None,
    metadata: Metadata = None,
    embeddings: Vectors | None = None,
    topics: int | str | None = None,
    **options: Any,
) -> Setup:
    """The method and its options are the old fit's unless given. The old state is the setup's `start`."""
    need_documents(fit, "An update")
    if merging := setup_of(fit).merging:  # the finer fit learns, and `run_setup` merges it again
        if topics is not None and topics != AUTO:
            topics = len(merging.homes) + _added_topics(fit, topics)
        finer = update_setup(finest(fit), documents, authors, method, metadata, embeddings, topics, **options)
        return replace(setup_of(fit), corpus=finer.corpus, merging=Merging(finer, [], merging.homes))
    if fit.method.kernel is None:
        raise InputError("These topics came from another tool, with no counts to add to. Fit the documents.")
    if fixed := sorted(options.keys() & values(fit.model).keys()):
        raise InputError(f"An update keeps the model, so it takes no {fixed[0]}=. To change that, fit again.")
    is_automatic = topics == AUTO or (topics is None and setup_of(fit).choice is not None)
    more = 0 if is_automatic or topics is None else _added_topics(fit, topics)
    filters = WordFilters(**{name: options.pop(name) for name in among(options, WordFilters)})
    added = additions(fit, documents, authors, metadata, embeddings, options.get("threads"))
    choice = setup_of(fit).choice
    if is_automatic and (more := new_theme_count(fit, added, options.get("threads"))) and choice:
        choice += f" An update added {more}, for documents that were unlike the earlier ones."
    topics = fit.model.topics + more
    renumbered = RENUMBERED in added.notes
    added = frequent(fit.corpus, added, filters, fit.model.words_to_keep())
    corpus = joined(fit.corpus, added)
    corpus = replace(corpus, notes=(*corpus.notes, *map(printable, added.notes)))
    if (renumbered or _reuses_ids(corpus, len(fit.corpus))) and RENUMBERED not in corpus.notes:
        corpus = replace(corpus, notes=(*corpus.notes, RENUMBERED))
    method = fit.method.name if method is None else plugins().method(method, fit.model).name
    inherited = {"seed": fit.settings.seed}
    if method == fit.method.name:
        # Chains from one start could not show disagreement, so one is the default.
        inherited = values(setup_of(fit).options) | values(fit.settings) | {"chains": 1}
        if "iterations" in options:
            del inherited["warmup"]
    model = fit.model.extended(fit.corpus, corpus).with_topics(topics)
    setup = Setup(corpus, *configure(model, method, **inherited | options))
    setup = replace(
        setup,
        names=setup_of(fit).names,
        automatic_names=setup_of(fit).automatic_names,
        choice=choice,
        versions=setup_of(fit).versions,
    )
    start = _start(fit, averaged=not setup.is_sampler)
    if topics > fit.model.topics:
        setup.check()
        start = with_new_topics(start, fit, setup, options.get("threads"))
    return replace(setup, start=replace(start, tables={**start.tables, **before_update(fit)}))


def _reuses_ids(corpus: Corpus, old_count: int) -> bool:
    """Ids that already repeated, such as a respondent's, were never meant to name one document."""
    ids = [str(id_) for id_ in corpus.given_ids or ()]
    old_ids = set(ids[:old_count])
    return len(old_ids) == old_count and not old_ids.isdisjoint(ids[old_count:])


def _added_topics(fit: Fit, topics: int | str) -> int:
    if (more := whole_number("topics", topics) - fit.model.topics) < 0:
        raise InputError(
            f"An update keeps the {fit.model.topics:,} topics, so topics= counts those and any more."
        )
    return more


def joined(old: Corpus, new: Corpus) -> Corpus:
    """One corpus in which the old documents, words and authors keep their numbers."""
    used = [new.vocabulary[word] for word in np.flatnonzero(new.word_counts)]
    new = new.reindex(list(dict.fromkeys([*old.vocabulary, *used])), old.author_names)
    parts = (old, new)

    def column(
        first: Sequence[object] | None, second: Sequence[object] | None, blank: object
    ) -> list[Any] | None:
        if first is None and second is None:
            return None
        pairs = zip(parts, (first, second), strict=True)
        return [cell for part, cells in pairs for cell in ([blank] * len(part) if cells is None else cells)]

    labels: dict[str, Any] = {}
    if old.author_offsets is not None or new.author_offsets is not None:
        teams = [
            np.zeros(len(p), int) if p.author_offsets is None else np.diff(p.author_offsets) for p in parts
        ]
        labels["author_ids"] = np.concatenate([old.author_ids, new.author_ids])
        labels["author_offsets"] = offsets_of(np.concatenate(teams))
        labels["author_names"] = list(dict.fromkeys([*old.author_names, *new.author_names]))
    if old.given_ids is not None or new.given_ids is not None:
        positions = range(len(old), len(old) + len(new))
        labels["given_ids"] = [*old.ids, *(positions if new.given_ids is None else new.given_ids)]
    if old.whole_numbers is not None or new.whole_numbers is not None:
        labels["whole_numbers"] = np.concatenate([old.wholes, new.wholes + old.whole_count])
    if old.vectors is not None and new.vectors is not None:
        labels["vectors"] = np.concatenate([old.vectors, new.vectors])
    names = dict.fromkeys([*old.metadata, *new.metadata])
    labels["metadata"] = {
        name: column(old.metadata.get(name), new.metadata.get(name), None) for name in names
    }
    new_words = len(new.vocabulary) - len(old.vocabulary)
    return Corpus(
        disk.joined(
            (part.words[run] for part in parts for run in disk.pieces(len(part.words))), np.int32, old.folder
        ),
        offsets_of(np.concatenate([old.lengths, new.lengths])),
        new.vocabulary,
        rules=old.rules and old.rules.showing(new.vocabulary),
        recipe=old.recipe,
        saved_excerpts=column(old.excerpts, new.excerpts, ""),
        notes=(*old.notes, f"Added {new.whole_count:,} documents and {new_words:,} words"),
        **labels,
    )


def _start(fit: Fit, averaged: bool) -> State:
    """The last kept state for a sampler. An optimiser holds the old counts fixed, so it gets their mean."""
    last = fit.states[-1]
    tables: dict[str, Table] = dict(last.tables)
    if averaged and len(fit.states) > 1:
        for name, table in tables.items():
            kept: list[Any] = [state.tables[name] for state in fit.states]
            if isinstance(table, Dirichlet):
                total = sum((other.counts.astype(np.float32) for other in kept[1:]), kept[0].counts)
                tables[name] = replace(table, counts=(total / len(kept)).astype(np.float32))
            else:
                tables[name] = Point(average(kept))
    if "doc_topic" not in tables:  # a kernel counts its rows to learn how many documents are old
        tables["doc_topic"] = Point(fit.doc_topic.astype(np.float32))
    return replace(last, tables=tables)


def resume(fit: Fit, iterations: int | None = None, **execution: object) -> Fit:
    """A new Fit that has run for longer, under the same topic numbers and names.

    Parameters
    ----------
    iterations
        How many sweeps or passes to add. Leave it out to finish a run that was stopped.
    """
    (how,) = build(execution, Execution)
    return run_setup(extended(fit, iterations), how, fit.chains)


def extended(fit: Record, iterations: int | None) -> Setup:
    """The setup that `resume` carries out."""
    need_documents(fit, "Resuming")
    if merging := setup_of(fit).merging:
        return replace(setup_of(fit), merging=merging._replace(setup=extended(finest(fit), iterations)))
    if fit.method.kernel is None:
        raise InputError("These topics came from another tool, so there is no run to resume.")
    return setup_of(fit).schedule.extended(fit.chains, iterations)
