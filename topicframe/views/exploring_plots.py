"""Figures of the tree of topics and of the map of documents."""

import numpy as np
from matplotlib import colormaps, patheffects

from topicframe.analysis.document_map import document_map
from topicframe.analysis.documents import content
from topicframe.analysis.tree import merged, tree_of
from topicframe.errors import whole_number
from topicframe.results.record import Record
from topicframe.views.drawing import DARK, LITERAL, Figure, new_panels, shortened, topic_labels

MOST_LEAVES = 300  # that a figure can hold
COPY = "#c2410c"
LABEL_WIDTH, LABEL_HEIGHT = 0.017, 0.055  # of a letter, on a map that runs from -1 to 1


def tree_plot(fit: Record, n: int = 4) -> Figure:
    """The topics joined from fine to broad, with copies marked.

    Parameters
    ----------
    n
        How many words to label each topic with, unless all have names.
    """
    count, used = fit.model.topics, np.flatnonzero(~fit.unused)
    whole_number(
        "The number of topics in a figure of the tree (merge them first)", len(used), most=MOST_LEAVES
    )
    joins = tree_of(fit)
    leaves = {topic: [topic] * (not fit.unused[topic]) for topic in range(count)}
    for step, join in enumerate(joins):
        leaves[count + step] = leaves.pop(join.first) + leaves.pop(join.second)
    (order,) = leaves.values()
    tips = {topic: (0.0, float(row)) for row, topic in enumerate(order)}
    drawing, (axes,) = new_panels(1, 9, 1 + 0.22 * len(order))
    for step, join in enumerate(joins):
        if join.second not in tips:  # an unused topic
            tips[count + step] = tips[join.first]
            continue
        (x, y), (other_x, other_y) = tips[join.first], tips[join.second]
        height = max(join.height, 0.03)  # or a join of copies could not be seen
        colour, width = (COPY, 2.5) if join.is_copy else (DARK, 1)
        axes.plot([x, height, height, other_x], [y, y, other_y, other_y], color=colour, linewidth=width)
        if join.is_copy:
            axes.text(height, (y + other_y) / 2, " copies", color=COPY, va="center", fontsize=8)
        tips[count + step] = height, (y + other_y) / 2
    labels = topic_labels(fit, 0 if all(fit.names[topic] for topic in order) else n)
    axes.set_yticks(range(len(order)), [labels[topic] for topic in order], fontsize=9, **LITERAL)
    axes.set(ylim=(len(order) - 0.4, -0.6), xlim=(0, None), xticks=[])
    axes.set_xlabel("Topics that join further to the right are less alike")
    axes.spines[["left", "bottom"]].set_visible(False)
    return drawing


def documents_plot(fit: Record, most: int = 3000, level: int | None = None) -> Figure:
    """A map of the documents, each in the colour of its largest topic.

    Parameters
    ----------
    most
        A larger corpus is shown by a random sample of this many documents.
    level
        Colour and label them by this many broad topics, as `merged` makes them.
    """
    rows, places = document_map(fit, most)
    shown = fit if level is None else merged(fit, level)
    topics, words = content(shown)[rows].argmax(axis=1), shown.top_words(2)
    drawing, (axes,) = new_panels(1, 9, 9)
    # Dots shrink as they grow many. Steps of 7 through 20 colours give neighbouring numbers unlike hues.
    area, colours = np.clip(20_000 / max(len(rows), 1), 4, 40), colormaps["tab20"](topics * 7 % 20)
    axes.scatter(places[:, 0], places[:, 1], s=area, c=colours, linewidths=0, alpha=0.8)
    halo = [patheffects.withStroke(linewidth=3, foreground="white")]
    boxes: list[tuple[float, float, float]] = []
    sizes = np.bincount(topics)
    for topic in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
        label = shortened(shown.names[topic] or f"{topic} {', '.join(words[topic])}", 30)
        x, y = _densest(places[topics == topic])
        half = LABEL_WIDTH * len(label) / 2
        if all(abs(x - a) > half + other or abs(y - b) > LABEL_HEIGHT for a, b, other in boxes):
            boxes.append((x, y, half))
            axes.text(x, y, label, ha="center", va="center", fontsize=9, path_effects=halo, **LITERAL)
    axes.set(xlim=(-1.08, 1.08), ylim=(-1.05, 1.05), aspect="equal")
    axes.set_axis_off()
    return drawing


def _densest(places: np.ndarray) -> np.ndarray:
    """Where most of a topic's documents are. Their mean could lie between two patches."""
    some = places[:300]  # every pair is compared, by a kernel a tenth as wide as half the map
    return some[np.exp(-((some[:, None] - some) ** 2).sum(axis=2) / 0.01).sum(axis=1).argmax()]
