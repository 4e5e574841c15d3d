"""How far an update moved each of the earlier topics."""

import warnings
from typing import Any

import numpy as np

from topicframe.errors import InputError, printable
from topicframe.results.record import Record
from topicframe.state import Point, Table

LEADING, SHOWN = 20, 10  # words that are compared, and shown
DRIFTED = 0.5
LISTED = 5  # topics in the warning
# What an update's start remembers of the earlier fit, with a row for each of its topics.
_WORDS, _PROBABILITIES, _SIZES = "earlier_words", "earlier_probabilities", "earlier_sizes"


def before_update(fit: Record) -> dict[str, Table]:
    words = fit.top_word_ids(LEADING)
    return {
        _WORDS: Point(words),
        _PROBABILITIES: Point(np.take_along_axis(fit.topic_word, words, axis=1)),
        _SIZES: Point(np.column_stack([fit.topic_shares, fit.unused])),
    }


def _columns(fit: Record) -> dict[str, Any]:
    """`drift` is the part of its leading words' probability that a topic has lost."""
    start: Any = fit.setup.start
    if start is None or _WORDS not in start.tables:
        raise InputError("Drift compares a fit from update with the one before, and this fit records none.")
    words, before, sizes = (start.tables[name].values for name in (_WORDS, _PROBABILITIES, _SIZES))
    after, added = (
        np.take_along_axis(fit.topic_word[: len(words)], words, axis=1),
        fit.model.topics - len(words),
    )
    drift = np.append(np.maximum(before - after, 0).sum(axis=1) / before.sum(axis=1), [np.nan] * added)
    was = [", ".join(fit.vocabulary[word] for word in row[:SHOWN]) for row in words]
    return {
        "topic": np.arange(fit.model.topics),
        "drift": drift,
        # A topic that held nothing had no meaning to lose.
        "drifted": (drift > DRIFTED) & np.append(sizes[:, 1] == 0, np.zeros(added, bool)),
        "share_before": np.append(sizes[:, 0], [np.nan] * added),
        "share": fit.topic_shares,
        "words_before": [*was, *[None] * added],
        "words": list(map(", ".join, fit.top_words(SHOWN))),
    }


def drift_table(fit: Record) -> Any:
    import pandas as pd

    return pd.DataFrame(_columns(fit))


def warn_of_drift(fit: Record) -> None:
    found = _columns(fit)
    moved = sorted(np.flatnonzero(found["drifted"]).tolist(), key=lambda topic: -found["drift"][topic])

    def change(topic: int) -> str:
        was, now = (" ".join(found[name][topic].split(", ")[:3]) for name in ("words_before", "words"))
        return f"{fit.display_names[topic]} from '{was}' to '{now}'"

    if moved:
        listed = "; ".join(map(change, moved[:LISTED])) + "; ..." * (len(moved) > LISTED)
        message = (
            f"The update changed {len(moved):,} of the earlier topics by more than half: {listed}."
            " See the table 'drift'. To make room for new themes, raise topics= (--topics)."
        )
        warnings.warn(printable(message), stacklevel=4)
