"""What an update changed: the old and new documents in each topic, new themes, and topics that moved."""

import sys
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from topicframe.compute import disk
from topicframe.errors import InputError, printable
from topicframe.matching import HEADLINE, Comparison, Outline, Profiles
from topicframe.privacy import FEWEST
from topicframe.results.merging import finest, homes_of
from topicframe.results.record import Record, once_per_fit, setup_of, top_word_ids, topic_profiles
from topicframe.results.wholes import whole_means
from topicframe.state import Point, Table, dense

if TYPE_CHECKING:
    import pandas as pd

LEADING, SHOWN = 20, 10  # words that are compared, and shown
DRIFTED = 0.5  # of its leading words' probability, that a topic must lose as well as ceasing to be the same
NEWCOMERS = 3  # a new theme is at least this many times as common among the new documents as among the old
LISTED = 5  # topics in a message
# What an update's start remembers of the earlier fit, with a row for each of its topics.
_WORDS, _PROBABILITIES, _SIZES = "earlier_words", "earlier_probabilities", "earlier_sizes"


def before_update(fit: Record) -> dict[str, Table]:
    words = top_word_ids(fit, LEADING)
    return {
        _WORDS: Point(words),
        _PROBABILITIES: Point(np.take_along_axis(fit.topic_word, words, axis=1)),
        _SIZES: Point(np.column_stack([fit.topic_shares, fit.unused])),
    }


def drift_table(fit: Record) -> "pd.DataFrame":
    """What an update changed: each topic's old and new documents, and whether it is new or has moved.

    `drift` is the part of its leading words' probability that a topic has lost, and `kept` the share of
    its earlier documents that it still has.
    """
    import pandas as pd

    return pd.DataFrame(_columns(fit))


def report_changes(fit: Record, progress: bool) -> None:
    """Warn of topics that have lost their meaning. With `progress`, also name the new themes."""
    found = _columns(fit)

    def said(topic: int, column: str) -> str:
        return repr(" ".join(found[column][topic].split(", ")[:HEADLINE]))

    def change(topic: int) -> str:
        was, now = said(topic, "words_before"), said(topic, "words")
        # An emptied group has only its prior's words, which are no new meaning.
        is_emptied = fit.unused[topic] and found["kept"][topic] == 0
        is_reworded = set(was[1:-1].split()) != set(now[1:-1].split())
        if found["drift"][topic] > DRIFTED and is_reworded and not is_emptied:
            return f"{fit.display_names[topic]} from {was} to {now}"
        return f"{fit.display_names[topic]} ({was}) kept only {found['kept'][topic]:.0%} of its documents"

    def listed(phrases: list[str]) -> str:
        return "; ".join(phrases[:LISTED]) + "; ..." * (len(phrases) > LISTED)

    new = sorted(
        np.flatnonzero(found["new_theme"]).tolist(), key=lambda topic: -found["new_documents"][topic]
    )
    if new and progress:
        themes = [f"{k} {said(k, 'words')} in {found['new_documents'][k]:,} new documents" for k in new]
        print(printable(f"New themes: {listed(themes)}."), file=sys.stderr)
    if moved := sorted(np.flatnonzero(found["drifted"]).tolist(), key=lambda topic: -found["drift"][topic]):
        changes = list(map(change, moved))
        message = (
            f"The update changed {len(moved):,} of the earlier topics by more than half: {listed(changes)}."
            " See the table 'drift'. To make room for new themes, give topics='auto'."
        )
        warnings.warn(printable(message), stacklevel=4)


@once_per_fit
def _columns(fit: Record) -> dict[str, Any]:
    start = setup_of(finest(fit)).start
    if start is None or _WORDS not in start.tables:
        raise InputError("Drift compares a fit from update with the one before, and this fit records none.")
    earlier, was_used = _earlier(
        fit, *(_values(start.tables[name]) for name in (_WORDS, _PROBABILITIES, _SIZES))
    )
    count, added = len(was_used), fit.model.topics - len(was_used)
    after = np.take_along_axis(fit.topic_word[:count], earlier.words, axis=1)
    drift = np.maximum(earlier.probabilities - after, 0).sum(axis=1) / earlier.probabilities.sum(axis=1)
    is_same = Comparison(earlier, topic_profiles(fit)).kept_in_place
    # A topic that held nothing had no meaning to lose.
    drifted = np.pad(was_used & (drift > DRIFTED) & ~is_same, (0, added))
    kept = np.pad(_kept_documents(fit, start.tables["doc_topic"], count), (0, added), constant_values=np.nan)
    old, new = _documents_by_topic(fit, start.tables["doc_topic"].shape[0])
    is_newcomer = (new >= FEWEST) & (new * old.sum() > NEWCOMERS * old * new.sum())
    was = [", ".join(fit.vocabulary[word] for word in row[:SHOWN]) for row in earlier.words]
    return {
        "topic": np.arange(fit.model.topics),
        "old_documents": old,
        "new_documents": new,
        "new_theme": is_newcomer & (drifted | ~np.pad(was_used, (0, added))),
        "drift": np.append(drift, [np.nan] * added),
        "kept": kept,
        # In LDA a document's largest topic is often a close call, so only a mixture is judged by this.
        "drifted": drifted | (fit.model.one_topic_per_document & (kept < DRIFTED)),
        "share_before": np.append(earlier.shares, [np.nan] * added),
        "share": fit.topic_shares,
        "words_before": [*was, *[None] * added],
        "words": list(map(", ".join, fit.top_words(SHOWN))),
    }


def _values(table: Table) -> np.ndarray:
    """In their own type, since some are positions in the vocabulary."""
    assert isinstance(table, Point)
    return dense(table.values)


def _earlier(
    fit: Record, words: np.ndarray, probabilities: np.ndarray, sizes: np.ndarray
) -> tuple[Profiles, np.ndarray]:
    """The topics before the update, merged as the fit's are, and which of them were in use."""
    fine = Profiles(Outline(words, probabilities, sizes[:, 0] + 1e-12), topic_profiles(fit).usual)
    if setup_of(fit).merging is None:
        return fine, sizes[:, 1] == 0
    homes = homes_of(fit)[: len(words)]
    sums = [fine.summed(np.flatnonzero(homes == home)) for home in range(homes.max() + 1)]
    rows = np.vstack([one.words for one in sums]), np.vstack([one.probabilities for one in sums])
    outline = Outline(*rows, np.bincount(homes, sizes[:, 0]))
    return Profiles(outline, fine.usual), np.bincount(homes, sizes[:, 1] == 0) > 0


def _kept_documents(fit: Record, earlier: Table, count: int) -> np.ndarray:
    """Of the documents whose largest topic each was, the share that still have it. NaN if they were few."""
    runs = disk.pieces(*earlier.shape)
    homes = homes_of(fit)[: earlier.shape[1]]
    before = np.concatenate([homes[earlier.mean(run).argmax(axis=1)] for run in runs])
    stayed = before == fit.doc_topic[: len(before)].argmax(axis=1)
    sizes = np.bincount(before, minlength=count)
    return np.where(sizes >= FEWEST, np.bincount(before, stayed, count) / np.maximum(sizes, 1), np.nan)


def _documents_by_topic(fit: Record, old_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The old and the new whole documents whose largest topic is each. Those that say nothing are in none."""
    corpus = fit.corpus
    topics = whole_means(corpus, fit.doc_topic).argmax(axis=1)
    counted = np.bincount(corpus.wholes, corpus.has_content) > 0
    is_old = np.isin(np.arange(corpus.whole_count), corpus.wholes[:old_rows])
    old, new = (np.bincount(topics[counted & side], minlength=fit.model.topics) for side in (is_old, ~is_old))
    return old, new
