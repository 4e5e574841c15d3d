"""Which topics go together, as a table and as a network."""

from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from topicframe import Fit, InputError, plugin
from topicframe_models.chain_intervals import interval, need_draws
from topicframe_models.correlations import correlations

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Topics = int | str | list[int | str] | None
MOST_DRAWN = 40  # topics by default, beyond which their labels overlap
LAYOUT_STEPS = 300  # of stress majorisation, as scikit-learn's takes
# Draws miss how far topics may be blends of each other, and any misfit of the prior. So a correlation is also
# in doubt by this part of its distance from independence, and by a little in any case. `python -m
# tests.benchmarks.together correlations` measures the coverage.
BLENDED, LEAST_DOUBT = 0.1, 0.01


def correlations_table(fit: Fit, level: float = 0.95) -> pd.DataFrame:
    """The correlation across documents of each topic's share with each other's, with an interval.

    Shares sum to 1, so even topics that have nothing to do with each other correlate a little below 0.
    `independent` is that value. Two topics go together where `lower` is above it.

    Parameters
    ----------
    level
        The chance that an interval holds the truth.
    """
    need_draws(fit, "correlations")
    draws, independent = correlations(fit)
    first, second = np.nonzero(~np.eye(fit.model.topics, dtype=bool))
    pairs = draws[:, first, second]
    estimate = pairs.mean(axis=0, dtype=np.float64)
    doubt = np.hypot(BLENDED * (estimate - independent[first, second]), LEAST_DOUBT)
    # On Fisher's scale a correlation's draws are close to normal.
    fisher = np.arctanh(pairs.clip(-0.999999, 0.999999))
    lower, upper = np.tanh(interval(fisher, level, doubt / np.maximum(1 - estimate**2, BLENDED)))
    names = {"other_name": pd.Series(fit.names)[second].to_numpy()} if any(fit.names) else {}
    bounds = {"lower": np.minimum(lower, estimate), "upper": np.maximum(upper, estimate)}
    about = {"topic": first, "other": second, **names}
    return pd.DataFrame({**about, "estimate": estimate, **bounds, "independent": independent[first, second]})


def correlations_plot(fit: Fit, topics: Topics = None, least: float = 0.1, n: int = 3) -> "Figure":
    """A network in which a line joins topics that go together, and is thicker the more they do.

    Parameters
    ----------
    topics
        The numbers or names of the topics to draw; by default the 40 largest.
    least
        Join two topics if their correlation is at least this much above what independence would give, and
        its interval lies wholly above that.
    n
        How many words to label each topic with.
    """
    if not (isinstance(least, Real) and 0 <= least <= 2):
        raise InputError(f"least must be a number from 0 to 2, such as 0.1, not {least!r:.40}.")
    drawing = plugin.drawing
    chosen = list(dict.fromkeys(drawing.chosen_topics(fit, topics, MOST_DRAWN)))
    pairs, ties = correlations_table(fit), np.zeros((fit.model.topics,) * 2)
    excess = (pairs.estimate - pairs.independent).where(pairs.lower > pairs.independent, 0)
    ties[pairs.topic, pairs.other] = excess.where(excess >= least, 0)
    ties = ties[np.ix_(chosen, chosen)]
    places, labels, shares = _layout(ties), drawing.topic_labels(fit, n), fit.topic_shares[chosen]
    side = 4 + 0.9 * len(chosen) ** 0.5
    figure, (axes,) = drawing.new_panels(1, 1.25 * side, side)
    for one, other in zip(*np.nonzero(np.triu(ties)), strict=True):
        axes.plot(*places[[one, other]].T, color=drawing.DARK, alpha=0.45, linewidth=12 * ties[one, other])
    axes.scatter(
        *places.T, 30 + 400 * shares / shares.max(), drawing.LIGHT, edgecolors=drawing.DARK, zorder=3
    )
    for topic, place in zip(chosen, places, strict=True):
        text = drawing.shortened(labels[topic], 40).replace(", ", ",\n", 1)
        style = {"textcoords": "offset points", "ha": "center", "va": "top", "fontsize": 8}
        axes.annotate(text, place, (0, -12), **style, **drawing.LITERAL)
    axes.set_title(
        "Topics that go together" if ties.any() else "No two topics clearly go together", loc="left"
    )
    axes.margins(0.12)
    axes.set_axis_off()
    return figure


def _layout(ties: np.ndarray) -> np.ndarray:
    """Places whose distances are near the lengths of the paths between them, by stress majorisation."""
    from scipy.sparse.csgraph import shortest_path

    count = len(ties)
    apart = np.minimum(shortest_path(np.where(ties > 0, 1.3 - ties.clip(0, 0.5), 0)), 1 + count**0.25)
    stiffness = np.divide(1, apart**2, out=np.zeros(ties.shape), where=apart > 0)
    places = np.random.default_rng(0).normal(size=(count, 2))
    undo = np.linalg.pinv(np.diag(stiffness.sum(axis=1)) - stiffness)
    for _ in range(LAYOUT_STEPS):
        pulls = stiffness * apart / np.maximum(np.linalg.norm(places[:, None] - places, axis=2), 1e-9)
        places = undo @ (np.diag(pulls.sum(axis=1)) - pulls) @ places
    return places


for view in (correlations_table, correlations_plot):
    vars(view)["needs_documents"] = False
