"""What metadata says of topics and themes: prevalence, trends and effects, as in their tables."""

import numpy as np

from topicframe.analysis.chains import pooled_shares
from topicframe.analysis.charts import Chart
from topicframe.analysis.effects import Comparison
from topicframe.analysis.means import Means
from topicframe.analysis.naming import column_names
from topicframe.analysis.population import warn_if_circular
from topicframe.analysis.shrinkage import Shares, Summing
from topicframe.analysis.stability import stability_of
from topicframe.privacy import FEWEST
from topicframe.results.names import Themes
from topicframe.results.record import Record
from topicframe.results.withheld import crowd_of
from topicframe.views.report import ReportOptions, rare_values
from topicframe.views.report.compact import Json, as_text, short
from topicframe.views.report.privacy import Reported

MOST_HIDDEN = 0.1  # of the documents; past it, an anonymous report merges numbers into wider ranges


def by_metadata(fit: Reported, options: ReportOptions) -> Json:
    """`columns` and `effects` of the topics, and under `themes` those of each name that several have."""
    warn_if_circular(fit, [name for by in options.charts(fit.corpus) for name in by])
    comparisons = [_comparison(fit, name, options) for name in options.compared(fit.corpus)]
    themes = Themes.of([None if gone else name for name, gone in zip(fit.names, fit.withheld, strict=True)])
    several = [place for place, members in enumerate(themes.topics) if len(members) > 1]
    shares = short(themes.summed(fit.topic_shares))
    is_judged = bool(several) and stability_of(fit).known
    stable = stability_of(fit).stable_themes(themes.matrix).tolist() if is_judged else [None] * len(shares)
    listed = [
        {"name": themes.names[at], "topics": themes.topics[at], "share": shares[at], "stable": stable[at]}
        for at in several
    ]
    of_themes = _figures(fit, options, comparisons, several, themes.matrix) | {"list": listed}
    return _figures(fit, options, comparisons, list(range(fit.model.topics))) | {"themes": of_themes}


def _comparison(fit: Reported, name: str, options: ReportOptions) -> Comparison:
    comparison = Comparison.of(fit, name, options.given, options.cluster)
    if fit.is_anonymous and comparison.baseline is not None and not any(_shown_values(fit, comparison)):
        factors = [variable for variable, levels in comparison.population.design.variables.items() if levels]
        columns = [
            variable for variable in comparison.question.of if variable in column_names(fit.corpus, factors)
        ]
        baseline = [rare_values.commonest(crowd_of(fit), column) for column in columns]
        if (levels := [level for level in baseline if level is not None]) and levels == baseline:
            return Comparison.of(fit, name, options.given, options.cluster, levels)
    return comparison


def _shown_values(fit: Reported, comparison: Comparison) -> list[bool]:
    if comparison.baseline is not None and len(comparison.question.of) == 1:
        return list(comparison.fewest >= FEWEST)
    vary = all(rare_values.varies_enough(crowd_of(fit), column) for column in comparison.question.of)
    return list((comparison.fewest >= FEWEST) & vary)


def _figures(
    fit: Reported,
    options: ReportOptions,
    comparisons: list[Comparison],
    kept: list[int],
    themes: Summing | None = None,
) -> Json:
    wanted = options.charts(fit.corpus)
    if not (kept and (wanted or comparisons)):
        return {"columns": [], "effects": []}
    shares = pooled_shares(fit, themes)
    withheld = fit.withheld if themes is None else np.zeros(len(kept), bool)

    def chart(by: tuple[str, ...], bins: int) -> Json:
        fewest = FEWEST if fit.is_anonymous else 1
        figure = _chart(Chart.of(fit.corpus, shares, by, bins, options.cluster, fewest, kept), kept)
        if not fit.is_anonymous:
            return figure
        if figure["positions"] and bins > 2 and rare_values.hidden_share(figure) > MOST_HIDDEN:
            return chart(by, max(min(bins, len(figure["positions"])) // 2, 2))
        return rare_values.public_chart(figure, withheld)

    def effect(comparison: Comparison) -> Json:
        figure = _effect(fit, comparison, shares, kept, themes)
        if not fit.is_anonymous:
            return figure
        return rare_values.public_effect(figure, _shown_values(fit, comparison), withheld)

    remarks = {"caveat": shares.caveat}
    return {
        "columns": [remarks | chart(by, options.bins) for by in wanted],
        "effects": [remarks | effect(comparison) for comparison in comparisons],
    }


def _effect(
    fit: Record, comparison: Comparison, shares: Shares, kept: list[int], themes: Summing | None
) -> Json:
    """The figures are topics x values. The estimate is called `share`, as in every bar of the page."""
    found = comparison.effects(shares)
    depends = comparison.depends_on_run(fit, found, themes)
    figures = {
        "share": found.estimate,
        "lower": found.lower,
        "upper": found.upper,
        "p_adjusted": found.p_adjusted,
    }
    return {
        "name": comparison.name,
        "formula": comparison.formula,
        "cluster": comparison.cluster,
        "isInteraction": len(comparison.question.of) > 1,
        "overlooked": comparison.warn_of_overlooked_groups(shares),
        "reasons": [found.reasons] * len(kept),
        "values": [None if value is None else as_text(value) for value in found.values],
        "baseline": None if found.baseline is None else as_text(found.baseline),
        **{part: [short(row, 3) for row in figure.T[kept]] for part, figure in figures.items()},
        "depends": depends.to_numpy(object, na_value=None).reshape(found.estimate.shape).T[kept].tolist(),
    }


def _chart(chart: Chart, kept: list[int]) -> Json:
    """Each topic has its own points, whose `codes` give a place among each column's `values`."""
    axes, topics = chart.points.axes, chart.points.topics
    # A value that every topic merged stays out of the file.
    used = [np.unique(np.hstack([cells.codes[axis] for cells in topics])) for axis in range(len(axes))]
    curves = [
        {"positions": curve.positions.tolist()}
        | {
            part: [short(row, 3) for row in figure.T[kept]]
            for part, figure in curve.figures._asdict().items()
        }
        if (curve := chart.curves.get(group))
        else None
        for group in (used[1].tolist() if len(axes) > 1 else [0])
    ]
    return {
        "name": " and ".join(axis.name for axis in axes),
        "cluster": chart.points.population.cluster,
        "axes": [axis.name for axis in axes],
        "values": [
            [as_text(value) for value in np.array(chart.points.values(axis), object)[used_codes]]
            for axis, used_codes in enumerate(used)
        ],
        "positions": axes[0].positions and [axes[0].positions[code] for code in used[0]],
        "codes": [
            [used_codes.searchsorted(cells.codes[axis]).tolist() for axis, used_codes in enumerate(used)]
            for cells in topics
        ],
        "documents": [cells.documents.tolist() for cells in topics],
        **{part: [short(getattr(cells, part), 3) for cells in topics] for part in Means._fields},
        "curves": curves,
    }
