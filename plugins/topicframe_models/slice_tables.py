"""How each slice words a topic, as tables with 95% posterior intervals."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import ndtri

from topicframe import Fit, InputError, Point, plugin, tables
from topicframe.errors import unknown, whole_number
from topicframe.nested import Nested
from topicframe.plugin import documents_withheld, likelihood_of, listed_words, ragged
from topicframe.priors import ALL, Index
from topicframe.state import Table
from topicframe_models.composed import Composed
from topicframe_models.parts.slicing import Slicing

if TYPE_CHECKING:
    from topicframe.results.record import Record

TINY = 1e-300  # stands in for a probability of 0 under a logarithm
BURSTS = "word_bursts"  # the table that stands in for withheld documents


Topics = int | Sequence[int] | None
Pair = str | Sequence[str | int | float] | None


def words(
    fit: Fit, n: int = 10, relevance: float = 1.0, frex: float | None = None, by: str | None = None
) -> pd.DataFrame:
    """The top words of each topic, with their probabilities and 95% intervals: pooled, or in each slice.

    Parameters
    ----------
    n
        How many words to give for each topic.
    relevance
        From 0 to 1. At 1 words are ranked by probability; lower values favour those special to the topic.
    frex
        Rank by FREX instead, with this weight from 0 to 1 on exclusivity against frequency; 0.5 is usual.
    by
        The fit's `content` column, to give each of its slices its own words.
    """
    pooled = plugin.resolve(tables.TABLES["words"])(fit, n, relevance, frex)
    if by is None:
        return pooled
    if "frex" in pooled:
        raise InputError(
            "FREX ranks the pooled topics. For what sets a slice apart, use the table distinctive."
        )
    overall = np.maximum(fit.topic_shares @ fit.topic_word, TINY) ** (1 - relevance)
    seen = fit.corpus.word_counts > 0 if len(fit.corpus) and relevance < 1 else 1
    return _by_slice(fit, by, range(fit.model.topics), _best(lambda means: means / overall * seen, n), False)


def distinctive(fit: Fit, n: int = 10, by: str | None = None) -> pd.DataFrame:
    """The words that most set each slice's version of a topic apart from the others'.

    Parameters
    ----------
    n
        How many words to give for each slice and topic.
    by
        The fit's `content` column, which is also the default.
    """
    return _by_slice(fit, by, range(fit.model.topics), _most_distinctive(fit, n), True)


def wording(fit: Fit, between: Pair = None, topics: Topics = None, n: int = 8) -> pd.DataFrame:
    """How two groups word a topic, side by side: the words that most favour each, with both probabilities.

    Parameters
    ----------
    between
        Two values of the fit's `content` column; by default its only two, or its first and last period.
    topics
        The numbers of the topics to compare; by default all that are in use.
    n
        The most words to give for each of the two.
    """
    pair, excess, choose = _pair(slicing(fit), between), bursts(fit), _most_distinctive(fit, n)
    numbers = np.flatnonzero(~fit.unused).tolist() if topics is None else _topic_numbers(fit, topics)
    rows = pd.concat([_of_topic(fit, k, choose(fit, k, pair), excess, True, pair) for k in numbers])
    rows = rows[rows["difference"] > 0]
    is_first = rows["slice"].to_numpy() == 0
    frame = rows[["topic", "word"]].reset_index(drop=True)
    for place, is_favoured in zip(pair, (is_first, ~is_first), strict=True):
        label = plugin.free_name(
            [*frame, "name", "difference", "lower", "upper"], str(slicing(fit).labels[place])
        )
        frame[label] = np.where(is_favoured, rows["probability"], rows["elsewhere"])
    for name, mirrored in (("difference", "difference"), ("lower", "upper"), ("upper", "lower")):
        frame[name] = np.where(is_first, rows[name], -rows[mirrored])
    return frame.sort_values(["topic", "difference"], ascending=[True, False], ignore_index=True)


def word_path(
    fit: Fit, words: str | Sequence[str], topics: Topics = None, by: str | None = None
) -> pd.DataFrame:
    """Some words' probabilities in each slice.

    Parameters
    ----------
    words
        The words to follow.
    topics
        The numbers of the topics to follow them in; by default the one that uses each word most.
    by
        The fit's `content` column, which is also the default.
    """
    names = plugin.as_list(words, is_one=fit.vocabulary.__contains__)
    names = list(dict.fromkeys(str(name).strip() for name in names))
    found = ragged.positions(names, fit.vocabulary)
    if not names:
        raise InputError("words is empty. Give a word, or a list of them.")
    if found.min() < 0:
        raise unknown("word", names[found.argmin()], fit.vocabulary)
    if topics is None:
        homes = (fit.topic_shares[:, None] * fit.topic_word[:, found]).argmax(axis=0)
        chosen = {int(topic): found[homes == topic] for topic in np.unique(homes)}
    else:
        chosen = dict.fromkeys(_topic_numbers(fit, topics), found)
    slices = len(slicing(fit).labels)
    frame = _by_slice(fit, by, chosen, lambda _, topic: np.tile(chosen[topic], (slices, 1)), False)
    return frame.drop(columns="rank")


for maker in (words, distinctive, wording, word_path):
    vars(maker)["needs_documents"] = False


def bursts(fit: "Record") -> np.ndarray:
    """How many times as much each word's count c in a document varies as the model's Poisson e allows.

    This is Σ (c − e)² / Σ c, and at least 1. Writers repeat words, so tokens say less than the model thinks.
    """
    if documents_withheld(fit):
        return fit.parameters[BURSTS][0]
    squares = np.zeros(len(fit.vocabulary))
    for _, words, corpus, mixture in likelihood_of(fit).of_state(fit.states[-1]).by_slice(fit.corpus):
        assert mixture.components is not None
        counts, topics = corpus.to_matrix().astype(np.float64), mixture.components.mean()
        tokens = mixture.shares * corpus.lengths[:, None]
        crossed = tokens.T @ tokens @ topics - 2 * (counts.T @ tokens).T
        squares[words] += counts.power(2).sum(axis=0) + (crossed * topics).sum(axis=0)
    return np.maximum(squares / np.maximum(fit.corpus.word_counts, 1), 1)


def slicing(fit: Fit) -> Slicing:
    part = Composed.of(fit).compose(fit.corpus).sliced
    assert part is not None
    return part.slicing


def _topic_numbers(fit: Fit, topics: Topics) -> list[int]:
    if not (listed := plugin.as_list(topics)):
        raise InputError("topics is empty. Give topic numbers, or leave it out.")
    return list(dict.fromkeys(whole_number("A topic's number", k, 0, fit.model.topics - 1) for k in listed))


def _pair(sliced: Slicing, between: Pair) -> np.ndarray:
    """The places of two slices. A number or date stands for the slice that holds it."""
    if between is None and (sliced.lows or len(sliced.labels) == 2):
        return np.array([0, len(sliced.labels) - 1])
    given = plugin.as_list(between)
    keys, places = list(map(plugin.covariates.level_key, sliced.labels)), []
    for value in given if len(given) == 2 else ():
        if (key := plugin.covariates.level_key(value)) in keys:
            places.append(keys.index(key))
        else:
            places.append(sliced.index(plugin.covariates.Covariate.of(sliced.column, [value]))[0])
    if len(set(places)) != 2:
        example = [str(label) for label in sliced.labels[:2]]
        raise InputError(f"between must name two different slices of {sliced.column!r}, such as {example}.")
    return np.array(places)


def _moments(
    fit: Fit, topic: int, columns: Index = ALL, slices: Index = ALL
) -> Iterator[tuple[np.ndarray, ...]]:
    """As `Nested.moments`, for each state. Where a state is one draw, nothing varies within it."""
    for state in fit.states:
        table: Table | Nested = state.tables["slice_word"]
        if isinstance(table, Nested):
            means, loadings, noise = table.moments(topic, columns)
            yield means[slices], loadings[slices], noise
        elif isinstance(table, Point):
            means = table.values[slices, topic][:, columns]
            yield means, np.zeros((len(means), 0)), means[:0]


def _best(merit: Callable[[np.ndarray], np.ndarray], n: int) -> Callable[..., np.ndarray]:
    """Chooses a topic's slices x n words, by a function of its slices x words probabilities."""
    n = whole_number("The number of words", n)

    def choose(fit: Fit, topic: int, slices: Index = ALL) -> np.ndarray:
        means = np.asarray(sum(moments[0] for moments in _moments(fit, topic, ALL, slices))) / len(fit.states)
        listed = np.flatnonzero(listed_words(fit))
        return np.array([listed[ragged.largest(row[listed], n)] for row in merit(means)])

    return choose


def _most_distinctive(fit: Fit, n: int) -> Callable[..., np.ndarray]:
    """By p log(p / q), where q is the mean of the other slices.

    That is divided by `bursts`, so that a word which one document repeats does not lead.
    """
    excess = bursts(fit)

    def merit(means: np.ndarray) -> np.ndarray:
        others = (means.sum(axis=0) - means) / (len(means) - 1)
        return means * np.log(np.maximum(means, TINY) / np.maximum(others, TINY)) / excess

    return _best(merit, n)


def _by_slice(
    fit: Fit, by: str | None, topics: Iterable[int], choose: Callable[..., np.ndarray], contrast: bool
) -> pd.DataFrame:
    sliced = slicing(fit)
    if by is not None and str(by).strip().casefold() != sliced.column.strip().casefold():
        raise InputError(
            f"This fit's words vary by {sliced.column!r}, not by {by!r:.40}. For another column, fit again"
            " with that as content=."
        )
    excess = bursts(fit)
    frame = pd.concat([_of_topic(fit, topic, choose(fit, topic), excess, contrast) for topic in topics])
    frame = frame.sort_values("slice", kind="stable", ignore_index=True)
    labels = pd.Index(sliced.labels).take(frame.pop("slice"))
    frame.insert(0, plugin.free_name([*frame, "name", "rank"], sliced.column), labels)
    return frame


def _of_topic(
    fit: Fit, topic: int, chosen: np.ndarray, excess: np.ndarray, contrast: bool, among: Index = ALL
) -> pd.DataFrame:
    """The variance is that of the kept states' means, plus `excess` times the mean one within a state."""
    columns, places = np.unique(chosen.ravel(), return_inverse=True)
    slices, ranks = (index.ravel() for index in np.indices(chosen.shape))

    def measured(values: np.ndarray) -> np.ndarray:
        """Each slice's own, or that less the mean of the others."""
        return values - (values.sum(axis=0) - values) / (len(values) - 1) if contrast else values

    probabilities, estimates, variance = [], [], np.zeros(len(places))
    for means, loadings, noise in _moments(fit, topic, columns, among):
        probabilities.append(means[slices, places])
        estimates.append(measured(means)[slices, places])
        slice_variances = noise.T[places.reshape(chosen.shape)] @ (measured(loadings) ** 2)[:, :, None]
        variance += slice_variances.ravel() * excess[chosen.ravel()] / len(fit.states)
    probability, estimate = np.mean(probabilities, axis=0), np.mean(estimates, axis=0)
    variance += np.var(estimates, axis=0)
    spelt = [fit.vocabulary[word] for word in chosen.ravel()]
    frame = pd.DataFrame({"slice": slices, "topic": topic, "rank": ranks + 1, "word": spelt})
    frame["probability"], tail = probability, plugin.intervals.TAIL
    if contrast:
        half = -ndtri(tail) * np.sqrt(variance)
        frame = frame.assign(elsewhere=np.maximum(probability - estimate, 0), difference=estimate)
        return frame.assign(lower=estimate - half, upper=estimate + half)
    lower, upper = (plugin.intervals.beta_quantile(estimate, variance, level) for level in (tail, 1 - tail))
    return frame.assign(lower=np.minimum(lower, estimate), upper=np.maximum(upper, estimate))
