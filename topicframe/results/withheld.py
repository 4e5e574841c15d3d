"""The topics and names of a fit that too few documents stand behind."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from topicframe.privacy import FEWEST, Crowd
from topicframe.results.merging import finest, homes_of
from topicframe.results.names import overlaid
from topicframe.results.record import Record, once_per_fit, setup_of, state_doc_topic
from topicframe.state import Dirichlet, State


@once_per_fit
def crowd_of(fit: Record) -> Crowd:
    return Crowd(fit.corpus)


@once_per_fit
def withheld_topics(fit: Record) -> np.ndarray:
    """A mask of the topics whose words come from some documents, but from too few."""
    if setup_of(fit).merging is None:
        return rare_topics(fit, fit.states)
    # A merged fit has no parts to ask. Joined with unused topics alone, a rare one is as rare as it was.
    fine = finest(fit)
    rare, others = withheld_topics(fine), ~withheld_topics(fine) & ~fine.unused
    has_rare, has_others = (np.bincount(homes_of(fit), mask) > 0 for mask in (rare, others))
    return has_rare & ~has_others


def rare_topics(fit: Record, states: Sequence[State]) -> np.ndarray:
    """As `withheld_topics`, in any of these states of one chain."""
    rare = np.logical_or.reduce([_rare_in(fit, state) for state in states])
    for part in fit.model.parts():
        rare[list(part(fit.model, fit.corpus).rare_topics(crowd_of(fit)))] = True
    return rare


def _rare_in(fit: Record, state: State) -> np.ndarray:
    crowd, topics = crowd_of(fit), fit.model.topics
    table = state.tables.get("doc_topic")
    if fit.model.one_topic_per_document:
        rows, held = np.arange(len(fit.corpus)), state_doc_topic(fit, state).argmax(axis=1)
    elif isinstance(table, Dirichlet):
        rows, held = (table.counts >= 0.5).nonzero()  # a variational count of a token is a fraction
    else:
        rows, held = np.nonzero(state_doc_topic(fit, state) * fit.corpus.lengths[:, None] >= 0.5)
    sizes = crowd.sizes(rows, held, topics)
    rare = (sizes > 0) & (sizes < FEWEST)
    if fit.model.one_topic_per_document and isinstance(weights := state.tables.get("weights"), Dirichlet):
        # A sampler may have put a document in another group than its likeliest.
        drawn = sparse.csr_array(weights.counts).toarray()[0].round()
        rare |= (drawn > 0) & (drawn < FEWEST)
    return rare


def public_names(fit: Record, from_columns: bool) -> list[str | None]:
    """Names that the user typed stay. Any other needs a topic that is not withheld, and no rare word.

    `from_columns` lets a name that is a value of a column, such as a label, stay if enough documents have it.
    """
    crowd, withheld, count = crowd_of(fit), withheld_topics(fit), fit.model.topics
    typed, asked = overlaid(count, setup_of(fit).names), overlaid(count, fit.model.given_names())
    automatic = fit.automatic_names
    largest = fit.doc_topic.argmax(axis=1)
    is_crowded = crowd.backs(np.arange(len(largest)), largest, count)

    def may_leave(topic: int, name: str) -> bool:
        if automatic[topic]:
            return not withheld[topic] and crowd.says(name)
        if typed[topic]:
            return True
        if asked[topic]:  # a list of keywords may be called by one of them
            return not (withheld[topic] or crowd.has_rare_word(name))
        return from_columns and bool(is_crowded[topic] and not withheld[topic])

    return [name if name and may_leave(topic, name) else None for topic, name in enumerate(fit.names)]
