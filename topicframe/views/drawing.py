"""What the matplotlib figures share."""

import io
import math
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib import figure
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from topicframe.errors import InputError, whole_number
from topicframe.results.fit import Fit
from topicframe.views import topic_map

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


def chosen_topics(fit: Fit, topics: Topics, most: int) -> list[int]:
    """The topics asked for, or else the largest that are in use."""
    if topics is None:
        return topic_map.mapped_topics(fit)[:most].tolist()
    listed = [topics] if isinstance(topics, Integral) or not isinstance(topics, Iterable) else list(topics)
    if not listed:
        raise InputError("topics is empty. Give topic numbers, or leave it out for the largest.")
    return [whole_number("A topic's number", topic, 0, fit.model.topics - 1) for topic in listed]


def topic_labels(fit: Fit, n: int) -> list[str]:
    """Each topic's number, name and n words."""
    words = fit.top_words(n) if n else [[]] * fit.model.topics
    parts = zip(fit.names, words, fit.unused, strict=True)
    return [
        shortened(" ".join(filter(None, [str(topic), name, "(unused)" if unused else ", ".join(top)])), 60)
        for topic, (name, top, unused) in enumerate(parts)
    ]


def shortened(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def new_panels(count: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    columns = min(count, 3)
    rows = math.ceil(count / columns)
    drawing = Figure(figsize=(width * columns, height * rows), layout="constrained")
    panels = [drawing.add_subplot(rows, columns, place + 1) for place in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return drawing, panels


def bars(axes: Axes, labels: list[str], shares: np.ndarray, bounds: np.ndarray | None = None) -> None:
    places = np.arange(len(labels))
    axes.barh(places, shares, color=LIGHT)
    if bounds is not None:
        axes.hlines(places, bounds[0], bounds[1], color="black", linewidth=1)
    axes.set_yticks(places, labels, **LITERAL)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params(axis="x", nbins=4)
