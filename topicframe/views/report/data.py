"""The numbers and text that the page's script draws. Whatever is not built here cannot be in the file."""

from itertools import pairwise

import numpy as np

from topicframe.analysis import documents, naming, topic_map, words
from topicframe.analysis.document_map import document_map
from topicframe.analysis.documents import content
from topicframe.analysis.intervals import word_intervals
from topicframe.analysis.phrases import automatic_names
from topicframe.analysis.prevalence import OTHERS
from topicframe.analysis.tree import joined_words, tree_of
from topicframe.compute.ragged import largest
from topicframe.privacy import FEWEST
from topicframe.results.names import LONGEST_NAME
from topicframe.results.record import Record, listed_words
from topicframe.views.report import ReportOptions, metadata, passages, steering
from topicframe.views.report.compact import Json, short
from topicframe.views.report.privacy import Reported, masked

RELEVANCE_STEPS = 10  # of the slider, from 1 to 0
SEARCHED_FROM = 5  # occurrences; a rarer word may be one person's name
# These keep the file small enough to send. `tests.benchmarks.report` measures its size and speed.
SEARCHED_WORDS, LISTED_AUTHORS = 20_000, 5_000
PROFILE_CELLS = 60_000  # authors x topics, past which each author's least topics are left out
PROFILE_TOPICS, LEAST_IN_PROFILE = 8, 0.01  # that an author then keeps, and the least share of each
INDEXED_TOPICS, LEAST_INDEXED = 4, 0.05  # likewise for a word
NEIGHBOURS, TYPICAL_AUTHORS = 3, 5  # listed beside a topic
WORDS_AT_A_TIME = 1024  # so that words x topics is never copied whole
FEWEST_TO_NAME = 100  # texts. Fewer share hardly a phrase, and a name would only repeat the first words
FEWEST_TOPICS, MOST_TOPICS = 4, 1_000  # in use, for a tree that is worth showing and quick to find
NODE_WORDS = 8  # about a line of the page
# The relevance λ of a node's words. By probability alone, all broad nodes would have the commonest words.
NODE_RELEVANCE = 0.6
FEWEST_MAPPED = 50  # documents; fewer make no pattern


def report_data(fit: Reported, options: ReportOptions) -> Json:
    corpus = fit.corpus
    shares = documents.content(fit) if len(corpus) else np.zeros((0, fit.model.topics))
    grouped = fit.model.one_topic_per_document and len(corpus)
    topics: list[Json] = [
        {"name": name, "share": share, "unused": unused, "words": top}
        for name, share, unused, top in zip(
            fit.names,
            short(fit.topic_shares),
            (fit.unused | fit.withheld).tolist(),
            _words(fit, options.top_words),
            strict=True,
        )
    ]
    for number, name in _automatic_names(fit, options).items():  # nobody chose it, so it makes no theme
        topics[number] |= {"name": None, "automatic": masked(name)}
    for number in np.flatnonzero(fit.withheld).tolist():
        topics[number] |= {"withheld": True, "words": []}
    # With no excerpt and no id, a typical document has only the columns of `show` to tell.
    is_listing = len(corpus) and (not fit.is_anonymous or naming.column_names(corpus, options.show))
    typical = documents.typical_documents(fit, shares, options.top_documents) if is_listing else []
    typical = [chosen[:0] if fit.withheld[number] else chosen for number, chosen in enumerate(typical)]
    described = passages.described(fit, sorted({int(d) for chosen in typical for d in chosen}), options)
    places = {document: place for place, document in enumerate(described)}
    for number, chosen in enumerate(typical):
        pairs = zip(chosen.tolist(), short(shares[chosen, number]), strict=True)
        topics[number]["documents"] = [[places[document], share] for document, share in pairs]
    for number, size in enumerate(documents.group_sizes(fit).tolist() if grouped else []):
        topics[number]["members"] = 0 if fit.withheld[number] else size
    _add_map(fit, topics)
    steering.add_keywords(fit, topics)
    steering.add_companions(fit, topics)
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
        **metadata.by_metadata(fit, options),
        # A merged fit's own tree would not be the one that `merged` cuts.
        "joins": _joins(fit) if options.merged is None else [],
        "points": _mapped_documents(fit, options.mapped_documents),
        "index": _index(fit),
        "fewest": FEWEST if fit.is_anonymous else 1,
    }


def _automatic_names(fit: Reported, options: ReportOptions) -> dict[int, str]:
    """The fit's own, or else new ones."""
    names = [name if is_made else None for name, is_made in zip(fit.names, fit.automatic_names, strict=True)]
    has_phrases = len(fit.corpus) >= FEWEST_TO_NAME and fit.corpus.excerpts is not None
    if options.auto_names and has_phrases and not any(fit.automatic_names):
        names = automatic_names(fit)
    return {
        number: name
        for number, name in enumerate(names)
        if name and not fit.withheld[number] and fit.may_quote(name)
    }


def _words(fit: Record, n: int) -> list[list[tuple[object, ...]]]:
    """Each topic's rows of word, probability, interval, overall probability and place by FREX, if it has one.

    They serve for any position of the slider.
    """
    ranked = words.relevant_words(fit, n, np.linspace(1, 0, RELEVANCE_STEPS + 1).tolist())
    by_frex = words.ranked_words(fit, n, frex=words.USUAL_FREX).tolist()
    chosen = [
        list(dict.fromkeys(lists.ravel().tolist() + more))
        for lists, more in zip(ranked, by_frex, strict=True)
    ]
    topics, ids = np.repeat(np.arange(len(chosen)), list(map(len, chosen))), np.concatenate(chosen)
    if not len(ids):
        return [[] for _ in chosen]
    lower, upper = word_intervals(fit, topics, ids)
    numbers = short(fit.topic_word[topics, ids]), short(lower, 3), short(upper, 3)
    rows = zip((fit.vocabulary[w] for w in ids), *numbers, short(words.overall(fit)[ids]), strict=True)
    places = ({word: [place] for place, word in enumerate(best)} for best in by_frex)
    return [
        [(*next(rows), *place.get(word, ())) for word in of_topic]
        for of_topic, place in zip(chosen, places, strict=True)
    ]


def _add_map(fit: Reported, topics: list[Json]) -> None:
    mapped = topic_map.mapped_topics(fit)
    if not len(mapped := mapped[~fit.withheld[mapped]]):
        return
    overlap = topic_map.overlaps_without_prior(fit, mapped)
    circles = np.column_stack(topic_map.topic_map(overlap, fit.topic_shares[mapped])).round(4).tolist()
    for place, number in enumerate(mapped):
        near = [other for other in largest(overlap[place], NEIGHBOURS + 1) if other != place]
        topics[number]["circle"] = circles[place]
        topics[number]["near"] = [[int(mapped[o]), round(overlap[place, o], 2)] for o in near[:NEIGHBOURS]]


def _authors(fit: Record, topics: list[Json]) -> list[Json]:
    """The most prolific authors and each topic's most typical, whom it also adds to `topics`."""
    profiles, counts = documents.author_profiles(fit)
    typical = documents.leaders(profiles, counts > 0, TYPICAL_AUTHORS)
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
            _leading(profiles[list(places)], most, 0 if most > PROFILE_TOPICS else LEAST_IN_PROFILE, 4),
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


def _index(fit: Reported) -> list[list[object]]:
    """For search: each common word, with triples of a topic, its share of the word and its probability there.

    The topics are those that hold most of the word's tokens, and the one in which it weighs most.
    """
    counts = fit.corpus.word_counts if len(fit.corpus) else words.overall(fit)
    common = largest(counts * listed_words(fit), SEARCHED_WORDS)
    common = common[listed_words(fit)[common] & (counts[common] >= SEARCHED_FROM * bool(len(fit.corpus)))]
    rows, is_listed = list[list[object]](), ~(fit.unused | fit.withheld)
    for chunk in np.split(common, range(WORDS_AT_A_TIME, len(common), WORDS_AT_A_TIME)):
        chances = fit.topic_word.T[chunk]
        masses = chances * fit.topic_shares
        masses /= np.maximum(masses.sum(axis=1, keepdims=True), words.TINY)
        heaviest = (chances * is_listed).argmax(axis=1).tolist()
        for place, leading in enumerate(_leading(masses, INDEXED_TOPICS, LEAST_INDEXED)):
            parts = dict(leading) | {heaviest[place]: round(float(masses[place, heaviest[place]]), 3)}
            held = [(k, part, float(f"{chances[place, k]:.3g}")) for k, part in parts.items() if is_listed[k]]
            rows.append([fit.vocabulary[chunk[place]], *held])
    return rows


def _joins(fit: Reported) -> list[list[object]]:
    """Each join's two nodes, whether they are copies, and its words. Join j makes the node `topics + j`."""
    if not FEWEST_TOPICS <= np.count_nonzero(~fit.unused) <= MOST_TOPICS:
        return []
    words = joined_words(fit, NODE_WORDS, fit.topic_shares * ~fit.withheld, NODE_RELEVANCE)
    return [
        [join.first, join.second, join.is_copy, top] for join, top in zip(tree_of(fit), words, strict=True)
    ]


def _mapped_documents(fit: Reported, most: int) -> list[list[int]]:
    """Triples of x and y, from 0 to 1,000, and the largest topic. An anonymous report has no such points."""
    if fit.is_anonymous or min(most, int(np.count_nonzero(fit.corpus.lengths))) < FEWEST_MAPPED:
        return []
    rows, points = document_map(fit, most)
    triples = np.column_stack([np.rint(500 * (points + 1)), content(fit)[rows].argmax(axis=1)]).astype(int)
    # In order of place, since the corpus's order would say which document each point is.
    return sorted(triples.tolist())
