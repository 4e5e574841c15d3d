"""How each slice words a topic, as tables with 95% posterior intervals."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from topicframe import Fit, InputError, plugin, tables
from topicframe.errors import unknown, whole_number
from topicframe.nested import Nested
from topicframe.plugin import ragged
from topicframe.priors import ALL, Index
from topicframe_models.parts.slicing import Slicing

TINY = 1e-300  # stands in for a probability of 0 under a logarithm
BURSTS = "word_bursts"  # the table that stands in for withheld documents


def words(fit: Fit, n: int = 10, relevance: float = 1.0, by: str | None = None) -> pd.DataFrame:
    """Each topic's top words: pooled, or in each slice."""
    pooled = plugin.resolve(tables.TABLES["words"])(fit, n, relevance)
    if by is None:
        return pooled
    overall = np.maximum(fit.topic_shares @ fit.topic_word, TINY) ** (1 - relevance)
    seen = fit.corpus.word_counts > 0 if len(fit.corpus) and relevance < 1 else 1
    return _by_slice(fit, by, range(fit.model.topics), _best(lambda means: means / overall * seen, n), False)


def distinctive(fit: Fit, n: int = 10, by: str | None = None) -> pd.DataFrame:
    """The words that most set each slice's topic apart from the mean q of the others', by p log(p / q).

    That is divided by `bursts`, so that a word which one document repeats does not lead.
    """
    excess = bursts(fit)

    def merit(means: np.ndarray) -> np.ndarray:
        others = (means.sum(axis=0) - means) / (len(means) - 1)
        return means * np.log(np.maximum(means, TINY) / np.maximum(others, TINY)) / excess

    return _by_slice(fit, by, range(fit.model.topics), _best(merit, n), True)


def word_path(fit: Fit, words: Any, topics: Any = None, by: str | None = None) -> pd.DataFrame:
    """Some words' probabilities in each slice: in these topics, or in the one that uses each word most."""
    names = words.split(",") if isinstance(words, str) and words not in fit.vocabulary else _listed(words)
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
        numbers = (whole_number("A topic's number", k, 0, fit.model.topics - 1) for k in _listed(topics))
        chosen = dict.fromkeys(numbers, found)
    if not chosen:
        raise InputError("topics is empty. Give topic numbers, or leave it out.")
    slices = len(slicing(fit).labels)
    frame = _by_slice(fit, by, chosen, lambda _, topic: np.tile(chosen[topic], (slices, 1)), False)
    return frame.drop(columns="rank")


for maker in (words, distinctive, word_path):
    vars(maker)["needs_documents"] = False


def bursts(fit: Fit) -> np.ndarray:
    """How many times as much each word's count c in a document varies as the model's Poisson e allows.

    This is Σ (c − e)² / Σ c, and at least 1. Writers repeat words, so tokens say less than the model thinks.
    """
    if fit.documents_withheld:
        return fit.parameters[BURSTS][0]
    squares = np.zeros(len(fit.vocabulary))
    for _, words, corpus, mixture in fit.likelihood.of_state(fit.states[-1]).by_slice(fit.corpus):
        assert mixture.components is not None
        counts, topics = corpus.to_matrix().astype(np.float64), mixture.components.mean()
        tokens = mixture.shares * corpus.lengths[:, None]
        crossed = tokens.T @ tokens @ topics - 2 * (counts.T @ tokens).T
        squares[words] += counts.power(2).sum(axis=0) + (crossed * topics).sum(axis=0)
    return np.maximum(squares / np.maximum(fit.corpus.word_counts, 1), 1)


def slicing(fit: Fit) -> Slicing:
    model: Any = fit.model
    return model.compose(fit.corpus).sliced.slicing


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _moments(fit: Fit, topic: int, columns: Index = ALL) -> Iterator[tuple[np.ndarray, ...]]:
    """As `Nested.moments`, for each state. Where a state is one draw, nothing varies within it."""
    for state in fit.states:
        table: Any = state.tables["slice_word"]
        if isinstance(table, Nested):
            yield table.moments(topic, columns)
        else:
            means = table.values[:, topic][:, columns]
            yield means, np.zeros((len(means), 0)), means[:0]


def _best(merit: Callable[[np.ndarray], np.ndarray], n: int) -> Callable[[Fit, int], np.ndarray]:
    """Chooses a topic's slices x n words, by a function of its slices x words probabilities."""
    n = whole_number("The number of words", n)

    def choose(fit: Fit, topic: int) -> np.ndarray:
        means = np.asarray(sum(own[0] for own in _moments(fit, topic))) / len(fit.states)
        return np.array([ragged.largest(row, n) for row in merit(means)])

    return choose


def _by_slice(fit: Fit, by: Any, topics: Iterable[int], choose: Any, contrast: bool) -> pd.DataFrame:
    own = slicing(fit)
    if by is not None and str(by).strip().casefold() != own.column.strip().casefold():
        raise InputError(
            f"This fit's words vary by {own.column!r}, not by {by!r:.40}. For another column, fit again with"
            " that as content= (--content)."
        )
    excess = bursts(fit)
    frame = pd.concat([_of_topic(fit, topic, choose(fit, topic), excess, contrast) for topic in topics])
    frame = frame.sort_values("slice", kind="stable", ignore_index=True)
    labels = pd.Index(own.labels).take(frame.pop("slice"))
    frame.insert(0, plugin.free_name([*frame, "name", "rank"], own.column), labels)
    return frame


def _of_topic(fit: Fit, topic: int, chosen: np.ndarray, excess: np.ndarray, contrast: bool) -> pd.DataFrame:
    """The variance is that of the kept states' means, plus `excess` times the mean one within a state."""
    columns, places = np.unique(chosen.ravel(), return_inverse=True)
    slices, ranks = (index.ravel() for index in np.indices(chosen.shape))

    def measured(values: np.ndarray) -> np.ndarray:
        """Each slice's own, or that less the mean of the others."""
        return values - (values.sum(axis=0) - values) / (len(values) - 1) if contrast else values

    probabilities, estimates, variance = [], [], np.zeros(len(places))
    for means, loadings, noise in _moments(fit, topic, columns):
        probabilities.append(means[slices, places])
        estimates.append(measured(means)[slices, places])
        own = noise.T[places.reshape(chosen.shape)] @ (measured(loadings) ** 2)[:, :, None]
        variance += own.ravel() * excess[chosen.ravel()] / len(fit.states)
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
