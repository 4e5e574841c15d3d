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

from topicframe.analysis import topic_map
from topicframe.analysis.chains import Columns
from topicframe.errors import InputError, one_of, whole_number
from topicframe.results.record import Record

Topics = int | str | Iterable[int | str] | None
LIGHT, DARK = "#8db6ea", "#1d5fb4"
# Users' words may hold $, _ or \, which both of matplotlib's typesetters would act on.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


class Figure(figure.Figure):
    """A figure that a notebook can show even if pyplot has never been imported."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def chosen_topics(fit: Record, topics: Topics, most: int) -> list[int]:
    """The topics asked for, or else the largest that are in use."""
    if topics is None:
        return topic_map.mapped_topics(fit)[:most].tolist()
    listed = (
        [topics] if isinstance(topics, Integral | str) or not isinstance(topics, Iterable) else list(topics)
    )
    if not listed:
        raise InputError("topics is empty. Give topic numbers, or leave it out for the largest.")
    named = dict(zip(fit.themes.names, fit.themes.topics, strict=True))
    known = [name for name in named if name]
    numbers = (
        named[one_of("name", item, known)] if known and isinstance(item, str) else [item] for item in listed
    )
    return [
        whole_number("A topic's number", topic, 0, fit.model.topics - 1) for item in numbers for topic in item
    ]


def chosen_columns(columns: Columns, topics: Topics, most: int, n: int) -> tuple[list[int], list[str]]:
    """Those that hold the topics asked for, or else the largest; and every column's label, with n words."""
    fit, themes, labels = columns.fit, columns.themes, topic_labels(columns.fit, n)
    chosen = list(dict.fromkeys(themes.of_topic[chosen_topics(fit, topics, fit.model.topics)].tolist()))
    if topics is None:
        chosen = [chosen[at] for at in np.argsort(-columns.sizes[chosen], kind="stable")[:most]]
    return chosen, [
        labels[members[0]]
        if len(members) == 1
        else f"{name} ({columns.listed(at)}) {', '.join(columns.top_words(at, n or 1)[:n])}"
        for at, (name, members) in enumerate(zip(themes.names, themes.topics, strict=True))
    ]


def topic_labels(fit: Record, n: int) -> list[str]:
    """Each topic's number, name and n words."""
    words = fit.top_words(n) if n else [[]] * fit.model.topics
    labels = []
    for topic, (name, top, unused) in enumerate(zip(fit.names, words, fit.unused, strict=True)):
        said = "(unused)" if unused else ", ".join(top)
        colon = ":" * bool(name and top and not unused)
        labels.append(shortened(f"{topic} {name or ''}{colon} {said}", 60))
    return labels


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
