"""Topics joined two at a time, from fine to broad, by how they are worded and used."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from topicframe.analysis.phrases import auto_named
from topicframe.analysis.words import TINY, overall
from topicframe.compute.ragged import largest
from topicframe.compute.workers import single_threaded_libraries
from topicframe.errors import whole_number
from topicframe.matching import Comparison
from topicframe.results.merging import AnyRecord, merged_into
from topicframe.results.neighbours import sampled, unit_rows
from topicframe.results.record import Record, listed_words, once_per_fit, setup_of, topic_profiles
from topicframe.results.withheld import public_names

MOST_TOPICS = 5000  # in use: the tree compares every pair
SAMPLE = 20_000  # documents that show how topics are used
ALWAYS_TOGETHER = 0.9  # two topics whose shares correlate above this are halves of one
MOST_NAMES_JOINED = 3  # more would be too long for a label


class Join(NamedTuple):
    """Topic k is node k, and join j makes node `topics + j`."""

    first: int
    second: int
    members: list[int]  # the topics below it
    height: float  # rises from join to join; 0 where an unused topic is taken in
    similarity: float  # the mean over pairs of topics from its two sides, from -1 to 1
    is_copy: bool  # whether every such pair is the same topic twice


def groups_at(fit: Record, n: int) -> np.ndarray:
    """Each topic's group, at the level with n groups. Groups are in the order of their first topics."""
    count = fit.model.topics
    homes = np.arange(count)
    for join in tree_of(fit)[: count - whole_number("The number of merged topics", n, 1, count)]:
        homes[join.members] = join.members[0]
    return np.unique(homes, return_inverse=True)[1]


def merged(fit: AnyRecord, n: int) -> AnyRecord:
    """The fit at the level with n topics. Given names are joined, and automatic ones are made afresh."""
    homes = groups_at(fit, n)
    result = merged_into(fit, homes)
    # Once joined, a name counts as typed by the user, so it must be one that may leave with the fit.
    given = public_names(fit, from_columns=True) if len(fit.corpus) else fit.names
    given = [None if automatic else name for name, automatic in zip(given, fit.automatic_names, strict=True)]
    names = []
    for home in range(n):
        members = np.flatnonzero((homes == home) & ~fit.unused)
        parts = list(dict.fromkeys(given[k] for k in members[np.argsort(-fit.topic_shares[members])]))
        names.append(
            " / ".join(map(str, parts)) if all(parts) and 0 < len(parts) <= MOST_NAMES_JOINED else None
        )
    result = type(fit)(replace(setup_of(result), names=tuple(names)), result.chains)
    return auto_named(result) if any(fit.automatic_names) else result


@once_per_fit
@single_threaded_libraries()
def tree_of(fit: Record) -> list[Join]:
    """The joins in order. Unused topics go first, and then Ward's rule joins the rest."""
    from scipy.cluster.hierarchy import linkage  # slow to import

    used = np.flatnonzero(~fit.unused)
    whole_number("The number of topics in use, for a tree,", len(used), most=MOST_TOPICS)
    wording, use = _wording(fit, used), _use(fit, used)
    similarity = wording if use is None else (wording + use) / 2
    profiles = topic_profiles(fit).take(used)
    copies = Comparison(profiles, profiles).copies
    if use is not None and not fit.model.one_topic_per_document:
        copies |= use > ALWAYS_TOGETHER

    members, joins = {topic: [topic] for topic in range(fit.model.topics)}, list[Join]()

    def join(first: int, second: int, height: float, alike: float, is_copy: bool) -> int:
        node = fit.model.topics + len(joins)
        members[node] = sorted(members.pop(first) + members.pop(second))
        joins.append(Join(first, second, members[node], height, alike, is_copy))
        return node

    nodes, leaves = used.tolist(), [[place] for place in range(len(used))]  # by SciPy's numbers
    for topic in np.flatnonzero(fit.unused).tolist():
        host = _host(fit, topic, used)
        nodes[host] = join(nodes[host], topic, 0.0, np.nan, False)
    # Copies are brought close, so that they are joined before any two different topics.
    gaps = np.sqrt(np.maximum(1 - similarity, 0)) * np.where(copies, 0.01, 1)
    steps = linkage(gaps[np.triu_indices(len(used), 1)], "ward") if len(used) > 1 else ()
    for first, second, height, _ in steps:
        first, second = int(first), int(second)
        pairs = np.ix_(leaves[first], leaves[second])
        alike, is_copy = float(similarity[pairs].mean()), bool(copies[pairs].all())
        nodes.append(join(nodes[first], nodes[second], float(height), alike, is_copy))
        leaves.append(leaves[first] + leaves[second])
    return joins


def joined_words(fit: Record, n: int, sizes: np.ndarray, relevance: float = 1.0) -> Iterator[list[str]]:
    """The top words of each join, by relevance. Its topics count by their `sizes`."""
    listed, masses = np.flatnonzero(listed_words(fit)), dict[int, np.ndarray]()
    discount = np.maximum(overall(fit)[listed], TINY) ** (relevance - 1)

    def mass(node: int) -> np.ndarray:
        return masses.pop(node) if node in masses else sizes[node] * fit.topic_word[node, listed]

    for node, join in enumerate(tree_of(fit), fit.model.topics):
        masses[node] = mass(join.first) + mass(join.second)
        yield [fit.vocabulary[word] for word in listed[largest(masses[node] * discount, n)]]


def _host(fit: Record, topic: int, used: np.ndarray) -> int:
    """The place in `used` of the topic that best explains an unused one's few words."""
    profiles = topic_profiles(fit)
    words, chances = profiles.words[topic], profiles.probabilities[topic]
    return int((np.sqrt(fit.topic_word[np.ix_(used, words)]) @ np.sqrt(chances)).argmax())


def _wording(fit: Record, used: np.ndarray) -> np.ndarray:
    """Cosines of what each topic says more often than the corpus does."""
    usual = np.sqrt(topic_profiles(fit).usual, dtype=np.float32)
    excess = unit_rows(np.maximum(np.sqrt(fit.topic_word[used], dtype=np.float32) - usual, 0))
    return excess @ excess.T


def _use(fit: Record, used: np.ndarray) -> np.ndarray | None:
    """How alike the topics' documents are: by their vectors, or else by sharing documents."""
    if not len(fit.corpus):
        return None
    rows = sampled(np.arange(len(fit.corpus)), SAMPLE)
    shares = fit.doc_topic[np.ix_(rows, used)]
    if fit.corpus.vectors is not None:
        vectors = unit_rows(fit.corpus.vectors[rows])
        described = shares.T @ (vectors - vectors.mean(axis=0))
    else:
        roots = np.sqrt(shares.T)  # or the few documents that are wholly of a topic would decide
        described = roots - roots.mean(axis=1, keepdims=True)
    described = unit_rows(described)
    return described @ described.T
