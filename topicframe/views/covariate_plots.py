"""The figures that relate topics to metadata: prevalence and effects."""

import warnings
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from topicframe.analysis.charts import Chart, groups_of
from topicframe.analysis.effects import Comparison, Given
from topicframe.analysis.prevalence import By, Cells
from topicframe.analysis.shrinkage import Shares
from topicframe.analysis.themes import Columns
from topicframe.errors import whole_number
from topicframe.results.record import Record
from topicframe.views.drawing import (
    DARK,
    LIGHT,
    LITERAL,
    Figure,
    Topics,
    bars,
    chosen_columns,
    new_panels,
    shortened,
)

COLOURS = DARK, "#d55e00", "#009e73", "#cc79a7", "#b58900", "#56b4e9", "#555555"
GREY = "#8a93a0"
MOST_PANELS = 12


def prevalence_plot(
    fit: Record,
    by: By,
    topics: Topics = None,
    bins: int = 30,
    cluster: str | None = None,
    themes: bool = True,
) -> Figure:
    fit.need_documents("The plot 'prevalence'")
    columns = Columns(fit, themes)
    chosen, labels = chosen_columns(columns, topics, MOST_PANELS, 3)
    shares = columns.shares()
    chart = Chart.of(fit.corpus, shares, by, whole_number("bins", bins, 2), cluster, topics=chosen)
    points = chart.points
    ordered, rows = points.axes[0].positions is not None, max(len(cells.share) for cells in points.topics)
    drawing, panels = new_panels(len(chosen), 4, 2.6 if ordered else 1 + 0.2 * rows)
    groups = [_largest_first(cells) for cells in points.topics]
    for place, (topic, axes) in enumerate(zip(chosen, panels, strict=True)):
        axes.set_title(shortened(labels[topic], 36), loc="left", fontsize="medium", **LITERAL)
        if not ordered:
            cells = points.topics[place]
            parts = [[points.values(axis)[code] for code in codes] for axis, codes in enumerate(cells.codes)]
            names = [
                ", ".join(shortened(str(value), 24) for value in row) for row in zip(*parts, strict=True)
            ]
            bars(axes, names, cells.share, np.stack([cells.lower, cells.upper]))
            continue
        _over_time(axes, chart, place, topic, groups[place])
        if len(points.axes) > 1 and (place == 0 or groups.count(groups[0]) < len(groups)):
            _legend(axes, [shortened(str(points.values(1)[code]), 20) for code in groups[place]])
    return _labelled(drawing, shares)


def _largest_first(cells: Cells) -> list[int]:
    """The groups, in the order in which they take the colours."""
    sizes = np.bincount(groups_of(cells), cells.documents)
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()


def _over_time(axes: Axes, chart: Chart, place: int, topic: int, groups: list[int]) -> None:
    cells, across = chart.points.topics[place], chart.points.axes[0]
    highest = 0.0
    for group, colour in zip(groups, COLOURS, strict=False):
        own = groups_of(cells) == group
        x = np.take(across.positions or [], cells.codes[0, own])
        axes.plot(x, cells.share[own], ".", color=colour, markersize=4, alpha=0.7)
        if curve := chart.curves.get(group):
            x, (share, lower, upper) = curve.positions, (figure[:, topic] for figure in curve.figures)
            axes.fill_between(x, lower, upper, color=colour, alpha=0.2, linewidth=0)
            axes.plot(x, share, color=colour)
        else:
            share, upper = cells.share[own], cells.upper[own]
            axes.vlines(x, cells.lower[own], upper, color=colour, alpha=0.35, linewidth=1)
        # One doubtful stretch must not flatten the rest of the picture.
        highest = max(highest, cells.share[own].max(), share.max(), min(upper.max(), 2 * share.max()))
    axes.set_ylim(0, 1.05 * highest or None)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(across.name, **LITERAL)
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.locator_params(axis="x", nbins=5)


def _legend(axes: Axes, names: list[str]) -> None:
    marks = [Line2D([], [], color=colour, marker=".") for colour in COLOURS[: len(names)]]
    legend = axes.legend(marks, ["x"] * len(names), fontsize="x-small", framealpha=0.6, edgecolor="none")
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **LITERAL)


def effects_plot(
    fit: Record, of: str, given: Given = None, cluster: str | None = None, baseline: Any = None,
    topics: Topics = None, n: int = 4, themes: bool = True,
) -> Figure:  # fmt: skip
    """A panel for each value. Without `topics`, each has the 30 whose effect is most surely large."""
    fit.need_documents("The plot 'effects'")
    columns = Columns(fit, themes)
    listed, labels = chosen_columns(columns, topics, fit.model.topics, n)
    allowed = np.array(listed)
    comparison, shares = Comparison.of(fit, of, given, cluster, baseline), columns.shares()
    found = comparison.effects(shares)
    sure = np.nan_to_num(np.maximum(found.lower, -found.upper), nan=-np.inf)[:, allowed]
    known = np.flatnonzero(~np.isnan(found.estimate[:, 0]))
    shown = np.sort(known[np.argsort(-sure[known].max(axis=1), kind="stable")[:MOST_PANELS]])
    if len(shown) < len(known):
        warnings.warn(f"Of {len(known):,} values, the {len(shown)} clearest are drawn.", stacklevel=5)
    rows = len(allowed) if topics is not None else min(len(allowed), 30)
    drawing, panels = new_panels(len(shown), 8 if len(shown) == 1 else 6.5, 1.2 + 0.25 * rows)
    for value, axes in zip(shown, panels, strict=True):
        chosen = allowed[np.argsort(-sure[value], kind="stable")[:rows]]
        chosen = chosen[np.argsort(-found.estimate[value, chosen], kind="stable")]
        estimate, lower, upper = (
            100 * part[value, chosen] for part in (found.estimate, found.lower, found.upper)
        )
        clear = (lower > 0) | (upper < 0)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.hlines(range(rows), lower, upper, colors=np.where(clear, LIGHT, "#d0d5dc").tolist(), linewidth=3)
        axes.scatter(estimate, range(rows), s=18, color=np.where(clear, DARK, GREY).tolist(), zorder=3)
        axes.set_yticks(range(rows), [shortened(labels[topic], 48) for topic in chosen], **LITERAL)
        axes.set_ylim(rows - 0.4, -0.6)
        axes.locator_params(axis="x", nbins=6)
        axes.set_xlabel("Difference in share, in percentage points")
        title = f"{found.values[value]} minus {found.baseline}"
        title = f"Per unit of {comparison.name}" if found.baseline is None else title
        axes.set_title(shortened(title, 44), loc="left", fontsize="medium", **LITERAL)
    return _labelled(drawing, shares)


def _labelled(drawing: Figure, shares: Shares) -> Figure:
    if shares.shrunk:
        drawing.supxlabel("Estimated shares: differences may be too small.", fontsize="small", color=GREY)
    return drawing
