"""A word's probability in a topic, from slice to slice."""

from typing import Any

import numpy as np
from matplotlib.ticker import PercentFormatter

from topicframe import Fit, InputError
from topicframe.plugin import drawing
from topicframe_models import slice_tables

MOST_PANELS = 36


def word_path(fit: Fit, words: Any, topics: Any = None, by: str | None = None) -> Any:
    """A panel for each word and topic: a line with its band where slices are ordered, and else bars."""
    slicing, labels = slice_tables.slicing(fit), drawing.topic_labels(fit, 3)
    paths = slice_tables.word_path(fit, words, topics, by).groupby(["word", "topic"], sort=False)
    if len(paths) > MOST_PANELS:
        raise InputError(
            f"That is {len(paths):,} panels, and the limit is {MOST_PANELS}. Ask for fewer words."
        )
    height = 2.4 if slicing.lows else 1 + 0.2 * len(slicing.labels)
    figure, panels = drawing.new_panels(len(paths), 4, height)
    for ((word, topic), rows), axes in zip(paths, panels, strict=True):
        probability, bounds = rows["probability"].to_numpy(), rows[["lower", "upper"]].to_numpy().T
        if slicing.lows and slicing.highs:
            places = np.add(slicing.lows, slicing.highs) / 2
            axes.fill_between(places, *bounds, color=drawing.LIGHT, alpha=0.5, linewidth=0)
            axes.plot(places, probability, ".-", color=drawing.DARK)
            axes.set_ylim(bottom=0)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.set_xlabel(slicing.column, **drawing.LITERAL)
        else:
            drawing.bars(
                axes, [drawing.shortened(str(name), 24) for name in slicing.labels], probability, bounds
            )
        title = drawing.shortened(f"{word} in {labels[topic]}", 40)
        axes.set_title(title, loc="left", fontsize="medium", **drawing.LITERAL)
    return figure
