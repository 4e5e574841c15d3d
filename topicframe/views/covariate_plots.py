"""The figures that relate topics to metadata: prevalence and effects."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from topicframe.analysis.chains import Columns
from topicframe.analysis.charts import Chart, groups_of
from topicframe.analysis.effects import Comparison
from topicframe.analysis.intervals import LEVEL
from topicframe.analysis.population import Given, warn_if_circular
from topicframe.analysis.prevalence import By, Cells, columns_of
from topicframe.analysis.shrinkage import Shares
from topicframe.errors import InputError, whole_number
from topicframe.results.record import Record, need_documents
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
from topicframe.views.meanings import Marks, documented

COLOURS = DARK, "#d55e00", "#009e73", "#cc79a7", "#b58900", "#56b4e9", "#555555"
GREY = "#8a93a0"
MOST_PANELS, MOST_ROWS = 12, 30  # about what fits on a page
USUAL_BINS = 30  # dots that a panel has room for
UNSURE = "†"
SHRUNK = "Estimated shares: differences may be too small."
APPROXIMATE = "A variational fit: intervals may be too narrow."
DEPENDS = f"{UNSURE} Depends on the run: another seed may give another result."


@documented()
def prevalence_plot(
    fit: Record, by: By, topics: Topics = None, bins: int = USUAL_BINS, cluster: str | None = None,
    themes: bool = True, given: Given = None, df: int | None = None,
    breaks: Marks = None, weights: str | None = None, level: float = LEVEL,
) -> Figure:  # fmt: skip
    """Each topic's share at each value of one or two metadata columns: bars, or dots and a curve."""
    chart = partial(
        Chart.of, fit.corpus, by=by, bins=whole_number("bins", bins, 2), cluster=cluster, given=given,
        weights=weights, level=level, breaks=breaks, df=df,
    )  # fmt: skip
    return _panels(fit, by, chart, topics, themes, has_dots=True)


@documented(by="axis", breaks="knots")
def trend_plot(
    fit: Record, by: By, topics: Topics = None, cluster: str | None = None, themes: bool = True,
    given: Given = None, df: int | None = None, breaks: Marks = None,
    weights: str | None = None, level: float = LEVEL,
) -> Figure:  # fmt: skip
    """Each topic's share as a smooth curve over a number or date, with its band."""
    chart = partial(
        Chart.of, fit.corpus, by=by, bins=USUAL_BINS, cluster=cluster, given=given, weights=weights,
        level=level, breaks=breaks, df=df, bends_at_breaks=True,
    )  # fmt: skip
    return _panels(fit, by, chart, topics, themes, has_dots=False)


def _panels(
    fit: Record, by: By, chart_of: Callable[..., Chart], topics: Topics, themes: bool, has_dots: bool
) -> Figure:
    need_documents(fit, "A plot of prevalence")
    warn_if_circular(fit, columns_of(fit.corpus, by))
    columns = Columns(fit, themes)
    chosen, labels = chosen_columns(columns, topics, MOST_PANELS, 3)
    shares = columns.shares()
    chart = chart_of(shares=shares, topics=chosen)
    if not (has_dots or chart.curves):
        raise InputError("A curve needs numbers or dates, and enough documents. Use the plot prevalence.")
    owners, every = chart.points.stacked(chosen)
    depends = columns.depends_on_run(
        owners, every, lambda other: chart_of(shares=other, topics=chosen).points.shares_at(chart.points)
    )
    unsure = set(owners[depends.to_numpy(bool, na_value=False)].tolist())
    points = chart.points
    ordered, rows = points.axes[0].positions is not None, max(len(cells.share) for cells in points.topics)
    drawing, panels = new_panels(len(chosen), 4, 2.6 if ordered else 1 + 0.2 * rows)
    groups = [_largest_first(cells) for cells in points.topics]
    for place, (topic, axes) in enumerate(zip(chosen, panels, strict=True)):
        title = shortened(labels[topic], 36) + f" {UNSURE}" * (topic in unsure)
        axes.set_title(title, loc="left", fontsize="medium", **LITERAL)
        if not ordered:
            cells = points.topics[place]
            parts = [[points.values(axis)[code] for code in codes] for axis, codes in enumerate(cells.codes)]
            names = [
                ", ".join(shortened(str(value), 24) for value in row) for row in zip(*parts, strict=True)
            ]
            bars(axes, names, cells.share, np.stack([cells.lower, cells.upper]))
            continue
        _over_time(axes, chart, place, topic, groups[place], has_dots)
        if len(points.axes) > 1 and (place == 0 or groups.count(groups[0]) < len(groups)):
            _legend(axes, [shortened(str(points.values(1)[code]), 20) for code in groups[place]])
    return _labelled(drawing, shares, bool(unsure), points.population.cluster)


def _largest_first(cells: Cells) -> list[int]:
    """The groups, in the order in which they take the colours."""
    sizes = np.bincount(groups_of(cells), cells.documents)
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()


def _over_time(axes: Axes, chart: Chart, place: int, topic: int, groups: list[int], has_dots: bool) -> None:
    cells, across = chart.points.topics[place], chart.points.axes[0]
    highest = 0.0
    for group, colour in zip(groups, COLOURS, strict=False):
        in_group = groups_of(cells) == group
        x = np.take(across.positions or [], cells.codes[0, in_group])
        if has_dots or group not in chart.curves:
            axes.plot(x, cells.share[in_group], ".", color=colour, markersize=4, alpha=0.7)
            highest = np.fmax.reduce(cells.share[in_group], initial=highest)
        if curve := chart.curves.get(group):
            x, (share, lower, upper) = curve.positions, (figure[:, topic] for figure in curve.figures)
            axes.fill_between(x, lower, upper, color=colour, alpha=0.2, linewidth=0)
            axes.plot(x, share, color=colour)
        else:
            share, upper = cells.share[in_group], cells.upper[in_group]
            axes.vlines(x, cells.lower[in_group], upper, color=colour, alpha=0.35, linewidth=1)
        # One doubtful stretch must not flatten the rest of the picture.
        highest = np.fmax.reduce(np.minimum(upper, 2 * np.fmax.reduce(share)), initial=highest)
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


@documented(given="controls", n="label_words", by="within")
def effects_plot(
    fit: Record, of: str, given: Given = None, cluster: str | None = None,
    baseline: str | Sequence[str] | None = None, topics: Topics = None, n: int = 4, themes: bool = True,
    by: By | None = None, at: Marks = None, weights: str | None = None,
    level: float = LEVEL,
) -> Figure:  # fmt: skip
    """Each topic's effect and interval, in colour where its adjusted p-value is small.

    There is a panel for each value and group. Without `topics`, they show the 30 with the clearest effects.
    """
    need_documents(fit, "The plot 'effects'")
    columns = Columns(fit, themes)
    listed, labels = chosen_columns(columns, topics, fit.model.topics, n)
    comparison = Comparison.of(fit, of, given, cluster, baseline, by=by, at=at, weights=weights)
    allowed, shares = np.array(listed), columns.shares()
    found = comparison.effects(shares, level)
    depends = comparison.depends_on_run(fit, found, columns.summing)
    unsure = depends.to_numpy(bool, na_value=False).reshape(found.estimate.shape)
    sure = np.nan_to_num(np.maximum(found.lower, -found.upper), nan=-np.inf)[:, allowed]
    known = np.flatnonzero(~np.isnan(found.estimate[:, 0]))
    shown = np.sort(known[np.argsort(-sure[known].max(axis=1), kind="stable")[:MOST_PANELS]])
    if len(shown) < len(known):
        warnings.warn(f"Of {len(known):,} values, the {len(shown)} clearest are drawn.", stacklevel=5)
    rows = len(allowed) if topics is not None else min(len(allowed), MOST_ROWS)
    drawing, panels = new_panels(len(shown), 8 if len(shown) == 1 else 6.5, 1.4 + 0.25 * rows)
    is_marked = False
    for row, axes in zip(shown, panels, strict=True):
        # The groups of one effect are read side by side, so they have the same topics, order and scale.
        alike = shown if comparison.question.by else [row]
        chosen = allowed[np.argsort(-sure[alike].max(axis=0), kind="stable")[:rows]]
        chosen = chosen[np.argsort(-found.estimate[alike].mean(axis=0)[chosen], kind="stable")]
        if comparison.question.by and axes is not panels[0]:
            axes.sharex(panels[0])
        names = [shortened(labels[topic], 48) + f" {UNSURE}" * bool(unsure[row, topic]) for topic in chosen]
        is_marked |= bool(unsure[row, chosen].any())
        figures = (100 * part[row, chosen] for part in (found.estimate, found.lower, found.upper))
        _intervals(axes, names, found.p_adjusted[row, chosen] < 1 - level, *figures)
        axes.set_title(shortened(_contrast(comparison, row), 60), loc="left", fontsize="medium", **LITERAL)
    for axes in panels:
        axes.autoscale(axis="x")
    notes = [f"In colour: p < {1 - level:.3g}, adjusted for testing every topic."]
    if overlooked := comparison.warn_of_overlooked_groups(shares):
        notes.append(f"Too narrow: cluster by {shortened(overlooked, 30)}.")
    return _labelled(drawing, shares, is_marked, comparison.cluster, notes)


def _intervals(
    axes: Axes,
    names: list[str],
    clear: np.ndarray,
    estimate: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
) -> None:
    places = range(len(names))
    axes.axvline(0, color="black", linewidth=0.8)
    axes.hlines(places, lower, upper, colors=np.where(clear, LIGHT, "#d0d5dc").tolist(), linewidth=3)
    axes.scatter(estimate, places, s=18, color=np.where(clear, DARK, GREY).tolist(), zorder=3)
    axes.set_yticks(places, names, **LITERAL)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=6)
    axes.set_xlabel("Difference in share, in percentage points")


def _contrast(comparison: Comparison, row: int) -> str:
    title = f"{comparison.values[row]} minus {comparison.baseline}"
    if comparison.baseline is None:
        title = f"Per unit of {comparison.name}"
    elif len(comparison.question.of) > 1:
        title = f"Interaction {comparison.name}, {title.replace(' minus ', ' against ')}"
    elif not isinstance(comparison.baseline, str):
        title = f"{comparison.name} {title}"
    pairs = zip(comparison.question.by, comparison.groups[row], strict=True)
    return title + "".join(
        f", {name} {label:.6g}" if isinstance(label, float) else f", {name} {label}" for name, label in pairs
    )


def _labelled(
    drawing: Figure, shares: Shares, is_marked: bool, cluster: str | None, notes: Sequence[str] = ()
) -> Figure:
    lines = [*notes, *[SHRUNK] * shares.shrunk, *[APPROXIMATE] * shares.approximate, *[DEPENDS] * is_marked]
    lines += [f"Intervals are clustered by {shortened(cluster, 30)}."] if cluster else []
    if lines:
        drawing.supxlabel("\n".join(lines), fontsize="small", color=GREY, **LITERAL)
    return drawing
