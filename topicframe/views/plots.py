"""matplotlib figures of a fit. None touches pyplot's state, so they work in scripts, threads and servers."""

import io
import math
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib import figure
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from matplotlib.ticker import PercentFormatter

from topicframe import views
from topicframe.errors import InputError, whole_number
from topicframe.results.fit import Fit
from topicframe.tables import call
from topicframe.views import topic_map
from topicframe.views.documents import content
from topicframe.views.prevalence import prevalence
from topicframe.views.words import relevant_words, word_intervals

Topics = int | Iterable[int] | None
LIGHT, DARK = "#8db6ea", "#1d5fb4"
# Users' words may hold $, _ or \, which both of matplotlib's typesetters would act on.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


class Figure(figure.Figure):
    """A figure that a notebook can show even if pyplot has never been imported."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def plot(fit: Fit, name: str = "topics", **options: Any) -> Figure:
    """The figure of this name, one of `PLOTS`."""
    return call("plot", PLOTS, name, fit, options)


def _topics(fit: Fit, topics: Topics = None, n: int = 5) -> Figure:
    chosen, labels = _chosen(fit, topics, 40), _labels(fit, n)
    drawing, (axes,) = _panels(1, 8, 1 + 0.25 * len(chosen))
    _bars(axes, [labels[topic] for topic in chosen], fit.topic_shares[chosen])
    axes.set_xlabel("Share of tokens")
    return drawing


def _words(fit: Fit, topics: Topics = None, n: int = 10, relevance: float = 1.0) -> Figure:
    chosen, best = _chosen(fit, topics, 12), relevant_words(fit, n, [relevance])[:, 0]
    lower, upper = word_intervals(fit, np.repeat(chosen, best.shape[1]), best[chosen].ravel())
    bounds = np.stack([lower, upper]).reshape(2, len(chosen), -1)
    drawing, panels = _panels(len(chosen), 3.6, 0.8 + 0.2 * best.shape[1])
    labels = _labels(fit, 0)
    for place, (topic, axes) in enumerate(zip(chosen, panels, strict=True)):
        spelt = [_shortened(fit.vocabulary[word], 24) for word in best[topic]]
        _bars(axes, spelt, fit.topic_word[topic, best[topic]], bounds[:, place])
        axes.set_title(_shortened(f"{views.unit(fit).title()} {labels[topic]}", 30), loc="left", **LITERAL)
    return drawing


def _prevalence(fit: Fit, by: str, topics: Topics = None, bins: int = 30) -> Figure:
    chosen, labels = _chosen(fit, topics, 12), _labels(fit, 3)
    found = prevalence(fit.corpus, content(fit)[:, chosen], by, bins)
    drawing, panels = _panels(len(chosen), 4, 2.4 if found.positions else 1 + 0.2 * len(found.values))
    for place, (topic, axes) in enumerate(zip(chosen, panels, strict=True)):
        share, lower, upper = found.share[:, place], found.lower[:, place], found.upper[:, place]
        if found.positions:
            axes.fill_between(found.positions, lower, upper, color=LIGHT, alpha=0.5, linewidth=0)
            axes.plot(found.positions, share, ".-", color=DARK)
            axes.set_ylim(bottom=0)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.set_xlabel(by, **LITERAL)
        else:
            _bars(axes, [_shortened(value, 24) for value in found.values], share, np.stack([lower, upper]))
        axes.set_title(_shortened(labels[topic], 36), loc="left", fontsize="medium", **LITERAL)
    return drawing


def _map(fit: Fit) -> Figure:
    mapped = topic_map.mapped_topics(fit)
    centres, radii = topic_map.topic_map(
        topic_map.overlaps_without_prior(fit, mapped), fit.topic_shares[mapped]
    )
    drawing, (axes,) = _panels(1, 6, 6)
    for topic, (x, y), radius in zip(mapped, centres, radii, strict=True):
        axes.add_patch(Circle((x, y), radius, facecolor=LIGHT, edgecolor=DARK, alpha=0.6))
        label = "\n".join(filter(None, [str(topic), _shortened(fit.names[topic] or "", 16)]))
        axes.text(x, y, label, ha="center", va="center", fontsize=np.clip(220 * radius, 4, 11), **LITERAL)
    axes.set(xlim=(-1.02, 1.02), ylim=(-1.02, 1.02), aspect="equal")
    axes.set_axis_off()
    return drawing


def _trace(fit: Fit) -> Figure:
    drawing, (axes,) = _panels(1, 7, 3.5)
    objective = fit.method.objective
    for number, chain in enumerate(fit.chains):
        path = [[row[name] for row in chain.trace] for name in ("iteration", objective)]
        axes.plot(*path, label=f"chain {number}")
    axes.set(xlabel="iteration", ylabel=objective.replace("_", " "))
    if 1 < len(fit.chains) <= 10:
        axes.legend()
    return drawing


PLOTS: dict[str, Callable[..., Figure]] = {
    "topics": _topics, "words": _words, "prevalence": _prevalence, "map": _map, "trace": _trace,
}  # fmt: skip


def _chosen(fit: Fit, topics: Topics, most: int) -> list[int]:
    """The topics asked for, or else the largest that are in use."""
    if topics is None:
        return topic_map.mapped_topics(fit)[:most].tolist()
    listed = [topics] if isinstance(topics, Integral) or not isinstance(topics, Iterable) else list(topics)
    if not listed:
        raise InputError("topics is empty. Give topic numbers, or leave it out for the largest.")
    return [whole_number("A topic's number", topic, 0, fit.model.topics - 1) for topic in listed]


def _labels(fit: Fit, n: int) -> list[str]:
    """Each topic's number, name and n words."""
    words = fit.top_words(n) if n else [[]] * fit.model.topics
    parts = zip(fit.names, words, fit.unused, strict=True)
    return [
        _shortened(" ".join(filter(None, [str(topic), name, "(unused)" if unused else ", ".join(top)])), 60)
        for topic, (name, top, unused) in enumerate(parts)
    ]


def _shortened(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def _panels(count: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    columns = min(count, 3)
    rows = math.ceil(count / columns)
    drawing = Figure(figsize=(width * columns, height * rows), layout="constrained")
    panels = [drawing.add_subplot(rows, columns, place + 1) for place in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return drawing, panels


def _bars(axes: Axes, labels: list[str], shares: np.ndarray, bounds: np.ndarray | None = None) -> None:
    places = np.arange(len(labels))
    axes.barh(places, shares, color=LIGHT)
    if bounds is not None:
        axes.hlines(places, bounds[0], bounds[1], color="black", linewidth=1)
    axes.set_yticks(places, labels, **LITERAL)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params(axis="x", nbins=4)
