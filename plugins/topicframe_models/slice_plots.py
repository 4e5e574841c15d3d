"""How slices word a topic: two side by side, or a word's probability from slice to slice."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from topicframe import Fit, InputError
from topicframe.plugin import drawing
from topicframe_models import slice_tables
from topicframe_models.slice_tables import Pair, Topics

MOST_PANELS = 36  # more could not be read on one page
USUAL_PANELS = 6  # two rows of three
SIDES = (drawing.DARK, "#d55e00")  # blue and vermilion, which the colour-blind can tell apart


def wording(fit: Fit, between: Pair = None, topics: Topics = None, n: int = 8) -> Figure:
    """How two groups word a topic, as bars back to back. A bold word's interval of the difference misses 0.

    Parameters
    ----------
    between
        Two values of the fit's `content` column; by default its only two, or its first and last period.
    topics
        The numbers or names of the topics to draw; by default the six largest.
    n
        The most words to give for each of the two.
    """
    chosen, labels = drawing.chosen_topics(fit, topics, USUAL_PANELS), drawing.topic_labels(fit, 3)
    _refuse_too_many(len(chosen), "topics")
    frame = slice_tables.wording(fit, between, chosen, n)
    figure, panels = drawing.new_panels(len(chosen), 4.4, 1.3 + 0.4 * n)
    for topic, axes in zip(chosen, panels, strict=True):
        rows = frame[frame["topic"] == topic]
        places = np.arange(len(rows))
        for side, sign, colour in zip(frame.columns[2:4], (-1, 1), SIDES, strict=True):
            axes.barh(places, sign * rows[side], color=colour)
            name, align = drawing.shortened(side, 20), "left" if sign < 0 else "right"
            axes.text(
                sign > 0,
                1,
                name,
                color=colour,
                ha=align,
                va="bottom",
                transform=axes.transAxes,
                **drawing.LITERAL,
            )
        axes.set_yticks(places, [drawing.shortened(word, 24) for word in rows["word"]], **drawing.LITERAL)
        for label, is_clear in zip(axes.get_yticklabels(), rows["lower"] * rows["upper"] > 0, strict=True):
            label.set_fontweight("bold" if is_clear else "normal")
        reach = max(map(abs, axes.get_xlim()))
        axes.set(xlim=(-reach, reach), ylim=(len(rows) - 0.4, -0.6), xlabel="Probability in the topic")
        axes.xaxis.set_major_formatter(lambda value, _: f"{100 * abs(value):.3g}%")
        axes.locator_params(axis="x", nbins=5)
        axes.set_title(drawing.shortened(labels[topic], 40), loc="left", pad=18, **drawing.LITERAL)
    return figure


def _refuse_too_many(panels: int, what: str) -> None:
    if panels > MOST_PANELS:
        raise InputError(f"That is {panels:,} panels, and the limit is {MOST_PANELS}. Ask for fewer {what}.")


def word_path(fit: Fit, words: str | Sequence[str], topics: Topics = None, by: str | None = None) -> Figure:
    """A panel for each word and topic: a line with its band where slices are ordered, and else bars.

    Parameters
    ----------
    words
        The words to follow.
    topics
        The numbers of the topics to follow them in; by default the one that uses each word most.
    by
        The fit's `content` column, which is also the default.
    """
    slicing, labels = slice_tables.slicing(fit), drawing.topic_labels(fit, 3)
    paths = slice_tables.word_path(fit, words, topics, by).groupby(["word", "topic"], sort=False)
    _refuse_too_many(len(paths), "words")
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
