"""The numbers and text that the page's script draws. Whatever is not built here cannot be in the file."""

from itertools import pairwise
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

import numpy as np

from topicframe import views
from topicframe.compute.ragged import largest
from topicframe.corpus import Corpus
from topicframe.results.fit import Fit
from topicframe.results.names import overlaid
from topicframe.views import documents, topic_map, words
from topicframe.views.chains import pooled_shares
from topicframe.views.charts import Chart
from topicframe.views.means import Means
from topicframe.views.report import ReportOptions, privacy
from topicframe.views.shrinkage import SHRUNK

RELEVANCE_STEPS = 10
SEARCHED_WORDS = 20_000
SEARCHED_FROM = 5  # occurrences; a rarer word may be one person's name
LISTED_AUTHORS = 5_000
PROFILE_TOPICS = 8
NEIGHBOURS = 3


def report_data(fit: Fit, options: ReportOptions, shown: np.ndarray) -> dict[str, Any]:
    """`shown` is a mask of the words that may be printed."""
    corpus = fit.corpus
    shares = documents.content(fit) if len(corpus) else np.zeros((0, fit.model.topics))
    grouped = fit.model.one_topic_per_document and len(corpus)
    topics: list[dict[str, Any]] = [
        {"name": name, "share": share, "unused": unused, "words": top}
        for name, share, unused, top in zip(
            _names(fit, options),
            _short(fit.topic_shares),
            fit.unused.tolist(),
            _words(fit, options.top_words, shown),
            strict=True,
        )
    ]
    typical = documents.typical_documents(fit, shares, options.top_documents) if len(corpus) else []
    described = _documents(corpus, sorted({int(d) for chosen in typical for d in chosen}), options)
    places = {document: place for place, document in enumerate(described)}
    for number, chosen in enumerate(typical):
        pairs = zip(chosen.tolist(), _short(shares[chosen, number]), strict=True)
        topics[number]["documents"] = [[places[document], share] for document, share in pairs]
    for number, size in enumerate(documents.group_sizes(fit).tolist() if grouped else []):
        topics[number]["members"] = size
    _add_map(fit, topics)
    return {
        "unit": views.unit(fit),
        "topWords": options.top_words,
        "steps": RELEVANCE_STEPS,
        "order": views.by_size(fit),
        "topics": topics,
        "documents": list(described.values()),
        "authors": _authors(fit, topics) if options.author_names and corpus.author_names else [],
        "columns": _charts(fit, options),
        "index": _index(fit, shown),
    }


def _short(values: np.ndarray, digits: int = 4) -> list[Any]:
    """Numbers rounded to keep the file small, with None for NaN."""
    return [float(f"{value:.{digits}g}") if np.isfinite(value) else None for value in values.tolist()]


def _names(fit: Fit, options: ReportOptions) -> list[str | None]:
    """The label of a topic that few documents have could single one out, as a word could."""
    names = fit.names
    if not (privacy.is_anonymous(options) and any(names)):
        return names
    sizes = documents.group_sizes(fit)
    crowded = [name if size >= privacy.CROWD else None for name, size in zip(names, sizes, strict=True)]
    return overlaid(len(names), crowded, fit.model.given_names(), fit.setup.names)


def _words(fit: Fit, n: int, shown: np.ndarray) -> list[list[tuple[Any, ...]]]:
    """Each topic's rows of word, probability, interval and overall probability, for any slider position."""
    ranked = words.relevant_words(fit, n, np.linspace(1, 0, RELEVANCE_STEPS + 1).tolist(), shown)
    chosen = [list(dict.fromkeys(lists.ravel().tolist())) for lists in ranked]
    topics, ids = np.repeat(np.arange(len(chosen)), list(map(len, chosen))), np.concatenate(chosen)
    if not len(ids):
        return [[] for _ in chosen]
    lower, upper = words.word_intervals(fit, topics, ids)
    numbers = _short(fit.topic_word[topics, ids]), _short(lower, 3), _short(upper, 3)
    rows = zip((fit.vocabulary[w] for w in ids), *numbers, _short(words.overall(fit)[ids]), strict=True)
    return [[next(rows) for _ in own] for own in chosen]


def _documents(corpus: Corpus, chosen: list[int], options: ReportOptions) -> dict[int, dict[str, Any]]:
    part = corpus.take(np.array(chosen, np.intp))
    columns: dict[str, Any] = {"tokens": part.lengths.tolist()}
    if options.document_ids:
        columns["id"] = [_without_folders(str(id_)) for id_ in part.ids]
    if options.excerpts and part.excerpts is not None:
        columns["text"] = [privacy.masked(text) for text in part.excerpts]
    if options.author_names and part.authors is not None:
        columns["authors"] = part.authors
    shown = views.column_names(corpus, options.show)
    columns["cells"] = [
        [[name, _text(part.metadata[name][row])] for name in shown if part.metadata[name][row] is not None]
        for row in range(len(part))
    ]
    return {d: {key: column[row] for key, column in columns.items()} for row, d in enumerate(chosen)}


def _without_folders(name: str) -> str:
    """An id that is a full path would give away a user's name and folders."""
    paths = PurePosixPath(name), PureWindowsPath(name)
    return next((path.name for path in paths if path.is_absolute()), name)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _add_map(fit: Fit, topics: list[dict[str, Any]]) -> None:
    mapped = topic_map.mapped_topics(fit)
    overlap = topic_map.overlaps_without_prior(fit, mapped)
    circles = np.column_stack(topic_map.topic_map(overlap, fit.topic_shares[mapped])).round(4).tolist()
    for place, number in enumerate(mapped):
        near = [other for other in largest(overlap[place], NEIGHBOURS + 1) if other != place]
        topics[number]["circle"] = circles[place]
        topics[number]["near"] = [[int(mapped[o]), round(overlap[place, o], 2)] for o in near[:NEIGHBOURS]]


def _authors(fit: Fit, topics: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The most prolific authors and each topic's most typical, whom it also adds to `topics`."""
    profiles, counts = documents.author_profiles(fit)
    typical = documents.leaders(profiles, counts > 0, 5)
    listed = np.union1d(largest(counts, LISTED_AUTHORS), np.concatenate(typical))
    listed = listed[np.argsort(-counts[listed], kind="stable")]
    places = {author: place for place, author in enumerate(listed[counts[listed] > 0].tolist())}
    for number, chosen in enumerate(typical):
        pairs = zip(chosen.tolist(), _short(profiles[chosen, number], 3), strict=True)
        topics[number]["authors"] = [[places[author], share] for author, share in pairs]
    return [
        {"name": fit.corpus.author_names[author], "documents": int(counts[author]), "topics": leading}
        for author, leading in zip(
            places, _leading(profiles[list(places)], PROFILE_TOPICS, 0.01), strict=True
        )
    ]


def _leading(rows: np.ndarray, n: int, least: float) -> list[list[tuple[int, float]]]:
    """For each row, up to n pairs of a topic and its share: the largest, and others of at least `least`."""
    places, topics = np.nonzero(rows >= np.minimum(rows.max(axis=1, keepdims=True), least))
    order = np.lexsort((-rows[places, topics], places))
    pairs = list(zip(topics[order].tolist(), rows[places, topics][order].round(3).tolist(), strict=True))
    starts = np.searchsorted(places, np.arange(len(rows) + 1)).tolist()
    return [pairs[start : min(end, start + n)] for start, end in pairwise(starts)]


def _charts(fit: Fit, options: ReportOptions) -> list[dict[str, Any]]:
    if not (wanted := options.charts(fit.corpus)):
        return []
    shares, fewest = pooled_shares(fit), privacy.CROWD if privacy.is_anonymous(options) else 1
    charts = (Chart.of(fit.corpus, shares, by, options.bins, options.cluster, fewest) for by in wanted)
    return [_chart(chart) | {"caveat": SHRUNK if shares.shrunk else None} for chart in charts]


def _chart(chart: Chart) -> dict[str, Any]:
    """Each topic has its own points, whose `codes` give a place among each column's `values`."""
    axes, topics = chart.points.axes, chart.points.topics
    # A value that every topic merged stays out of the file.
    used = [np.unique(np.hstack([cells.codes[axis] for cells in topics])) for axis in range(len(axes))]
    curves = [
        {"positions": curve.positions.tolist()}
        | {part: [_short(row, 3) for row in figure.T] for part, figure in curve.figures._asdict().items()}
        if (curve := chart.curves.get(group))
        else None
        for group in (used[1].tolist() if len(axes) > 1 else [0])
    ]
    return {
        "name": " and ".join(axis.name for axis in axes),
        "values": [
            [_text(value) for value in np.array(chart.points.values(axis), object)[own]]
            for axis, own in enumerate(used)
        ],
        "positions": axes[0].positions and [axes[0].positions[code] for code in used[0]],
        "codes": [
            [own.searchsorted(cells.codes[axis]).tolist() for axis, own in enumerate(used)]
            for cells in topics
        ],
        "documents": [cells.documents.tolist() for cells in topics],
        **{part: [_short(getattr(cells, part), 3) for cells in topics] for part in Means._fields},
        "curves": curves,
    }


def _index(fit: Fit, shown: np.ndarray) -> list[list[Any]]:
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
