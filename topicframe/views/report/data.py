"""The numbers and text that the page's script draws. Whatever is not built here cannot be in the file."""

from itertools import pairwise
from typing import Any

import numpy as np

from topicframe.analysis import documents, naming, topic_map, words
from topicframe.analysis.prevalence import OTHERS
from topicframe.compute.ragged import largest
from topicframe.results.names import LONGEST_NAME, overlaid
from topicframe.results.record import Record
from topicframe.views.report import ReportOptions, metadata, passages, privacy, steering
from topicframe.views.report.compact import short

RELEVANCE_STEPS = 10
SEARCHED_WORDS = 20_000
SEARCHED_FROM = 5  # occurrences; a rarer word may be one person's name
LISTED_AUTHORS = 5_000
PROFILE_TOPICS = 8
PROFILE_CELLS = 60_000  # authors x topics, past which each author's least topics are left out
NEIGHBOURS = 3


def report_data(fit: Record, options: ReportOptions, shown: np.ndarray) -> dict[str, Any]:
    """`shown` is a mask of the words that may be printed."""
    corpus = fit.corpus
    shares = documents.content(fit) if len(corpus) else np.zeros((0, fit.model.topics))
    names = _names(fit, options)
    grouped = fit.model.one_topic_per_document and len(corpus)
    topics: list[dict[str, Any]] = [
        {"name": name, "share": share, "unused": unused, "words": top}
        for name, share, unused, top in zip(
            names,
            short(fit.topic_shares),
            fit.unused.tolist(),
            _words(fit, options.top_words, shown),
            strict=True,
        )
    ]
    typical = documents.typical_documents(fit, shares, options.top_documents) if len(corpus) else []
    described = passages.described(corpus, sorted({int(d) for chosen in typical for d in chosen}), options)
    places = {document: place for place, document in enumerate(described)}
    for number, chosen in enumerate(typical):
        pairs = zip(chosen.tolist(), short(shares[chosen, number]), strict=True)
        topics[number]["documents"] = [[places[document], share] for document, share in pairs]
    for number, size in enumerate(documents.group_sizes(fit).tolist() if grouped else []):
        topics[number]["members"] = size
    _add_map(fit, topics)
    steering.add_keywords(fit, options, topics)
    is_split = corpus.whole_count < len(corpus)
    return {
        "unit": naming.unit(fit),
        "passage": "passage" if is_split else "document",
        "whole": "whole document" if is_split else "document",
        "others": OTHERS,
        "longestName": LONGEST_NAME,
        "profileTopics": PROFILE_TOPICS,
        "topWords": options.top_words,
        "steps": RELEVANCE_STEPS,
        "order": sorted(naming.by_size(fit), key=lambda number: -topics[number].get("members", 0)),
        "topics": topics,
        "documents": list(described.values()),
        "authors": _authors(fit, topics) if options.author_names and corpus.author_names else [],
        "cited": passages.cited_columns(corpus, options),
        "wording": steering.add_wording(fit, options, topics),
        **metadata.by_metadata(fit, options, names),
        "index": _index(fit, shown),
    }


def _names(fit: Record, options: ReportOptions) -> list[str | None]:
    """The label of a topic that few documents have could single one out, as a word could."""
    names = fit.names
    if not (privacy.is_anonymous(options) and any(names)):
        return names
    sizes = documents.group_sizes(fit)
    crowded = [name if size >= privacy.CROWD else None for name, size in zip(names, sizes, strict=True)]
    return overlaid(len(names), crowded, fit.model.given_names(), fit.setup.names)


def _words(fit: Record, n: int, shown: np.ndarray) -> list[list[tuple[Any, ...]]]:
    """Each topic's rows of word, probability, interval and overall probability, for any slider position."""
    ranked = words.relevant_words(fit, n, np.linspace(1, 0, RELEVANCE_STEPS + 1).tolist(), shown)
    chosen = [list(dict.fromkeys(lists.ravel().tolist())) for lists in ranked]
    topics, ids = np.repeat(np.arange(len(chosen)), list(map(len, chosen))), np.concatenate(chosen)
    if not len(ids):
        return [[] for _ in chosen]
    lower, upper = words.word_intervals(fit, topics, ids)
    numbers = short(fit.topic_word[topics, ids]), short(lower, 3), short(upper, 3)
    rows = zip((fit.vocabulary[w] for w in ids), *numbers, short(words.overall(fit)[ids]), strict=True)
    return [[next(rows) for _ in own] for own in chosen]


def _add_map(fit: Record, topics: list[dict[str, Any]]) -> None:
    mapped = topic_map.mapped_topics(fit)
    overlap = topic_map.overlaps_without_prior(fit, mapped)
    circles = np.column_stack(topic_map.topic_map(overlap, fit.topic_shares[mapped])).round(4).tolist()
    for place, number in enumerate(mapped):
        near = [other for other in largest(overlap[place], NEIGHBOURS + 1) if other != place]
        topics[number]["circle"] = circles[place]
        topics[number]["near"] = [[int(mapped[o]), round(overlap[place, o], 2)] for o in near[:NEIGHBOURS]]


def _authors(fit: Record, topics: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The most prolific authors and each topic's most typical, whom it also adds to `topics`."""
    profiles, counts = documents.author_profiles(fit)
    typical = documents.leaders(profiles, counts > 0, 5)
    listed = np.union1d(largest(counts, LISTED_AUTHORS), np.concatenate(typical))
    listed = listed[np.argsort(-counts[listed], kind="stable")]
    places = {author: place for place, author in enumerate(listed[counts[listed] > 0].tolist())}
    for number, chosen in enumerate(typical):
        pairs = zip(chosen.tolist(), short(profiles[chosen, number], 3), strict=True)
        topics[number]["authors"] = [[places[author], share] for author, share in pairs]
    most = max(PROFILE_TOPICS, PROFILE_CELLS // max(len(places), 1))
    return [
        {"name": fit.corpus.author_names[author], "documents": int(counts[author]), "topics": leading}
        for author, leading in zip(
            places,
            _leading(profiles[list(places)], most, 0 if most > PROFILE_TOPICS else 0.01, 4),
            strict=True,
        )
    ]


def _leading(rows: np.ndarray, n: int, least: float, digits: int = 3) -> list[list[tuple[int, float]]]:
    """For each row, up to n pairs of a topic and its share: the largest, and others of at least `least`."""
    places, topics = np.nonzero(rows >= np.minimum(rows.max(axis=1, keepdims=True), least))
    order = np.lexsort((-rows[places, topics], places))
    pairs = list(zip(topics[order].tolist(), rows[places, topics][order].round(digits).tolist(), strict=True))
    starts = np.searchsorted(places, np.arange(len(rows) + 1)).tolist()
    return [pairs[start : min(end, start + n)] for start, end in pairwise(starts)]


def _index(fit: Record, shown: np.ndarray) -> list[list[Any]]:
    """For search: each common word, with the topics that hold most of its tokens."""
    if len(fit.corpus):
        common = largest(fit.corpus.word_counts, SEARCHED_WORDS)
        common = common[fit.corpus.word_counts[common] >= SEARCHED_FROM]
        common = common[shown[common]]
    else:
        common = largest(words.overall(fit), SEARCHED_WORDS)
    rows = []
    for chunk in np.split(common, range(1024, len(common), 1024)):
        masses = fit.topic_word.T[chunk] * fit.topic_shares
        masses /= np.maximum(masses.sum(axis=1, keepdims=True), words.TINY)
        for word, leading in zip(chunk.tolist(), _leading(masses, 4, 0.05), strict=True):
            rows.append([fit.vocabulary[word], *leading])
    return rows
