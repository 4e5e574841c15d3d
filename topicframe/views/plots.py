"""matplotlib figures of a fit. None touches pyplot's state, so they work in scripts, threads and servers."""

import numpy as np
from matplotlib.patches import Circle

from topicframe.analysis import naming, topic_map
from topicframe.analysis.intervals import word_intervals
from topicframe.analysis.words import ranked_words
from topicframe.compute.workers import single_threaded_libraries
from topicframe.contracts.reference import Reference
from topicframe.results.record import Record
from topicframe.tables import check_options, every_view, found, offered
from topicframe.views.drawing import (
    DARK,
    LIGHT,
    LITERAL,
    Figure,
    Topics,
    bars,
    chosen_topics,
    new_panels,
    shortened,
    topic_labels,
)
from topicframe.views.meanings import documented


@single_threaded_libraries()
def plot(fit: Record, name: str = "topics", **options: object) -> Figure:
    """A matplotlib figure. `fit.plots` lists the names that this fit has."""
    maker = found(fit, "plots", plots_of(fit), name)
    check_options(f"plot {name!r}", maker, options)
    return maker(fit, **options)


def plots_of(fit: Record) -> dict[str, Reference]:
    """The function behind each plot of a fit."""
    return {**PLOTS, **offered(fit, "plots")}


def every_plot() -> dict[str, list[Reference]]:
    return every_view("plots", PLOTS)


def _topics(fit: Record, topics: Topics = None, n: int = 5) -> Figure:
    """A bar for each topic's share of the tokens.

    Parameters
    ----------
    topics
        The numbers or names of the topics to draw; by default the 40 largest.
    n
        How many words to label each topic with.
    """
    chosen, labels = chosen_topics(fit, topics, 40), topic_labels(fit, n)
    drawing, (axes,) = new_panels(1, 8, 1 + 0.25 * len(chosen))
    bars(axes, [labels[topic] for topic in chosen], fit.topic_shares[chosen])
    axes.set_xlabel("Share of tokens")
    return drawing


@documented(topics="largest_twelve", n="topic_words")
def _words(
    fit: Record, topics: Topics = None, n: int = 10, relevance: float = 1.0, frex: float | None = None
) -> Figure:
    """The top words of each topic, with 95% intervals."""
    chosen, best = chosen_topics(fit, topics, 12), ranked_words(fit, n, relevance, frex)
    lower, upper = word_intervals(fit, np.repeat(chosen, best.shape[1]), best[chosen].ravel())
    bounds = np.stack([lower, upper]).reshape(2, len(chosen), -1)
    drawing, panels = new_panels(len(chosen), 3.6, 0.8 + 0.2 * best.shape[1])
    labels = topic_labels(fit, 0)
    for place, (topic, axes) in enumerate(zip(chosen, panels, strict=True)):
        spelt = [shortened(fit.vocabulary[word], 24) for word in best[topic]]
        bars(axes, spelt, fit.topic_word[topic, best[topic]], bounds[:, place])
        axes.set_title(shortened(f"{naming.unit(fit).title()} {labels[topic]}", 30), loc="left", **LITERAL)
    return drawing


def _map(fit: Record) -> Figure:
    """A map on which topics with like words lie together, each a circle of its size."""
    mapped = topic_map.mapped_topics(fit)
    centres, radii = topic_map.topic_map(
        topic_map.overlaps_without_prior(fit, mapped), fit.topic_shares[mapped]
    )
    drawing, (axes,) = new_panels(1, 6, 6)
    for topic, (x, y), radius in zip(mapped, centres, radii, strict=True):
        axes.add_patch(Circle((x, y), radius, facecolor=LIGHT, edgecolor=DARK, alpha=0.6))
        label = "\n".join(filter(None, [str(topic), shortened(fit.names[topic] or "", 16)]))
        axes.text(x, y, label, ha="center", va="center", fontsize=np.clip(220 * radius, 4, 11), **LITERAL)
    axes.set(xlim=(-1.02, 1.02), ylim=(-1.02, 1.02), aspect="equal")
    axes.set_axis_off()
    return drawing


def _trace(fit: Record) -> Figure:
    """Each chain's objective as the run went on."""
    drawing, (axes,) = new_panels(1, 7, 3.5)
    objective = fit.method.objective
    for number, chain in enumerate(fit.chains):
        path = [[row[name] for row in chain.trace] for name in ("iteration", objective)]
        axes.plot(*path, label=f"chain {number}")
    axes.set(xlabel="iteration", ylabel=objective.replace("_", " "))
    if 1 < len(fit.chains) <= 10:
        axes.legend()
    return drawing


PLOTS: dict[str, Reference] = {
    "topics": _topics,
    "words": _words,
    "map": _map,
    "tree": "topicframe.views.exploring_plots:tree_plot",
    "documents": "topicframe.views.exploring_plots:documents_plot",
    "prevalence": "topicframe.views.covariate_plots:prevalence_plot",
    "trend": "topicframe.views.covariate_plots:trend_plot",
    "effects": "topicframe.views.covariate_plots:effects_plot",
    "trace": _trace,
}
