"""Each topic's expected outcome, and the differences between topics, as a table and as a plot."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from topicframe import Fit, plugin
from topicframe_models.chain_intervals import interval, need_draws
from topicframe_models.composed import DocumentModel
from topicframe_models.correlation_views import MOST_DRAWN, Topics
from topicframe_models.parts.outcome import SLOPES, Outcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EACH = "each"
# Draws miss how far topics may be blends of each other, which stretches the differences between them. So a
# difference is also in doubt by a part of itself, and by a part of the spread of all the topics' values.
# `python -m tests.benchmarks.together slopes` measures the coverage.
STRETCH, SPREAD = 0.06, 0.025


def outcome_table(fit: Fit, versus: int | str | None = None, level: float = 0.95) -> pd.DataFrame:
    """The expected outcome of a document that is wholly of each topic, with an interval.

    For a yes and no it is the chance of a yes. Any controls are held at their means.

    Parameters
    ----------
    versus
        A topic's number or name: give each other topic's difference from it. "each" gives every pair.
    level
        The chance that an interval holds the truth.
    """
    need_draws(fit, "expected outcomes")
    scale, every = _part(fit).scale, np.arange(fit.model.topics)
    linear = _linear(fit, np.eye(len(every)))
    expected = scale.expected(linear)
    about: dict[str, object]
    if versus is None:
        about, draws, centre = {"topic": every}, expected, _linear(fit, np.ones((len(every), 1)))
        lower, upper = map(scale.expected, interval(linear, level, _doubt(fit, linear - centre, linear)))
    else:
        if versus == EACH and EACH not in fit.names:
            first, second = np.nonzero(every[:, None] != every)
            about, draws = {"topic": first, "other": second}, expected[:, first] - expected[:, second]
        else:
            is_other = np.isin(every, plugin.drawing.chosen_topics(fit, versus, len(every)))
            other = scale.expected(_linear(fit, is_other[:, None]))
            about, draws = {"topic": every[~is_other], "other": versus}, expected[:, ~is_other] - other
        bounds = interval(draws, level, _doubt(fit, draws, expected))
        lower, upper = np.clip(bounds, *(-1, 1) if scale.is_binary else (-np.inf, np.inf))
    return pd.DataFrame({**about, "estimate": draws.mean(axis=0), "lower": lower, "upper": upper})


def _doubt(fit: Fit, differences: np.ndarray, values: np.ndarray) -> np.ndarray | float:
    """From draws of some differences, and of each topic's value. A mixture's groups cannot be blends."""
    if fit.model.one_topic_per_document:
        return 0.0
    means = values.mean(axis=0)
    sizes = np.where(np.isnan(means), 0, fit.topic_shares) + 1e-300
    variance = np.cov(np.nan_to_num(means), aweights=sizes, ddof=0)
    return np.hypot(STRETCH * differences.mean(axis=0), SPREAD * np.sqrt(variance))


def _part(fit: Fit) -> Outcome:
    return Outcome(DocumentModel.of(plugin.finest(fit)), fit.corpus)


def _linear(fit: Fit, sets: np.ndarray) -> np.ndarray:
    """Draws x sets of topics: the linear predictor of a set's topics, mixed as they are in the corpus."""
    fine = plugin.finest(fit)
    chain = plugin.shown_chain(fine)
    slopes = np.array(
        [s.tables[SLOPES].mean()[order] for s, order in zip(chain.states, chain.orders, strict=True)]
    )
    # A shared fit has 0 for what it withholds, and the slope of an empty group is only a draw from its prior.
    is_kept = (slopes != 0) & ~(fine.unused & fine.model.one_topic_per_document)
    sizes = (fine.topic_shares + 1e-12)[:, None] * (plugin.summed(fit, np.eye(fine.model.topics)) @ sets)
    with np.errstate(invalid="ignore"):
        return (slopes * is_kept) @ sizes / (is_kept @ sizes) + _part(fit).scale.offset


def outcome_plot(
    fit: Fit, topics: Topics = None, versus: int | str | None = None, level: float = 0.95, n: int = 3
) -> "Figure":
    """Each topic's expected outcome with its interval, from the highest to the lowest.

    Parameters
    ----------
    topics
        The numbers or names of the topics to draw; by default the 40 largest.
    versus
        A topic's number or name: draw each other topic's difference from it.
    level
        The chance that an interval holds the truth.
    n
        How many words to label each topic with.
    """
    drawing, scale = plugin.drawing, _part(fit).scale
    labels = drawing.topic_labels(fit, n)
    other = None if versus is None else drawing.chosen_topics(fit, versus, fit.model.topics)
    rows = outcome_table(fit, versus, level)
    rows = rows[rows.topic.isin(drawing.chosen_topics(fit, topics, MOST_DRAWN))].sort_values("estimate")
    figure, (axes,) = drawing.new_panels(1, 8, 1.2 + 0.28 * len(rows))
    places = np.arange(len(rows))
    axes.axvline(0 if other else scale.centre, color="grey", linewidth=1, linestyle=":")
    axes.hlines(places, rows.lower, rows.upper, color=drawing.LIGHT, linewidth=3)
    axes.plot(rows.estimate, places, "o", color=drawing.DARK)
    axes.set_yticks(places, [labels[topic] for topic in rows.topic], **drawing.LITERAL)
    what = f"chance that {scale.column} is {scale.yes}" if scale.is_binary else f"expected {scale.column}"
    text = f"Difference from topic {versus} in the {what}" if other else f"The {what}, if wholly of the topic"
    axes.set_xlabel(drawing.shortened(text, 80), **drawing.LITERAL)
    return figure


for view in (outcome_table, outcome_plot):
    vars(view)["needs_documents"] = False
