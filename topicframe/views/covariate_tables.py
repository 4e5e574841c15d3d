"""The tables that relate topics to metadata: effects, prevalence, trend, and the shares behind them."""

import warnings
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from topicframe.analysis import naming
from topicframe.analysis.axes import Axis, clustered_for
from topicframe.analysis.chains import Columns
from topicframe.analysis.charts import knots_among
from topicframe.analysis.effects import NO_ESTIMATE, Comparison
from topicframe.analysis.estimator import effects_note, means_note
from topicframe.analysis.intervals import LEVEL, holm
from topicframe.analysis.means import means
from topicframe.analysis.population import Given, Population, warn_if_circular
from topicframe.analysis.prevalence import By, columns_of, prevalence
from topicframe.analysis.sample import Sample, joined
from topicframe.analysis.shrinkage import Shares
from topicframe.analysis.trends import FEWEST_CLUSTERS, FEWEST_DOCUMENTS, FEWEST_VALUES, ordered_first, trends
from topicframe.base.options import as_list
from topicframe.corpus.covariates import is_missing
from topicframe.errors import InputError, whole_number
from topicframe.results.record import Record
from topicframe.results.wholes import whole_ids
from topicframe.views.meanings import Marks, documented


@documented(given="controls", by="within")
def effects_table(
    fit: Record, of: str, given: Given = None, cluster: str | None = None,
    baseline: str | Sequence[str] | None = None, themes: bool = True, by: By | None = None,
    at: Marks = None, weights: str | None = None, level: float = LEVEL,
) -> pd.DataFrame:  # fmt: skip
    """How much each topic's share differs with a metadata column, as a regression table."""
    columns = Columns(fit, themes)
    comparison = Comparison.of(fit, of, given, cluster, baseline, by=by, at=at, weights=weights)
    shares = columns.shares().warn_if_shrunk()
    found = comparison.effects(shares, level)
    rows, topics = (index.ravel() for index in np.indices(found.estimate.shape))
    joint = comparison.joint_p(shares, found.p)
    groups = rows // (len(found.values) // len(joint))
    figures = ("estimate", "lower", "upper", "stderr", "df", "p", "p_adjusted")
    frame = pd.DataFrame(
        {
            "value": pd.Index(found.values).take(rows),
            "baseline": found.baseline,
            **columns.naming(topics),
            **{name: getattr(found, name).ravel() for name in figures},
            "p_joint": joint[groups, topics],
            "p_joint_adjusted": holm(joint)[groups, topics],
            "documents": comparison.documents[rows],
            "depends_on_run": comparison.depends_on_run(fit, found, columns.summing),
            "reason": pd.Index(found.reasons, dtype=object).take(rows),
        }
    )
    for place, name in enumerate(comparison.question.by):
        labels = pd.Index([group[place] for group in comparison.groups])
        frame.insert(place, naming.free_name([*frame, "name"], name), labels.take(rows))
    comparison.warn_of_overlooked_groups(shares)
    return _noted(frame, effects_note(fit, comparison, level), comparison.population)


@documented()
def prevalence_table(
    fit: Record, by: By, bins: int | None = None, cluster: str | None = None, themes: bool = True,
    given: Given = None, breaks: Marks = None, weights: str | None = None,
    level: float = LEVEL,
) -> pd.DataFrame:  # fmt: skip
    """Each topic's expected share at each value of one or two metadata columns."""
    columns, names = Columns(fit, themes), columns_of(fit.corpus, by)
    warn_if_circular(fit, names)
    at = partial(
        prevalence, fit.corpus, by=names, bins=bins, cluster=cluster, given=given, weights=weights,
        level=level, breaks=breaks,
    )  # fmt: skip
    found = at(columns.shares().warn_if_shrunk())
    topics, (codes, documents, share, lower, upper) = found.stacked(range(len(found.topics)))
    frame = pd.DataFrame(
        {"documents": documents, **columns.naming(topics), "share": share, "lower": lower, "upper": upper}
    )
    frame["depends_on_run"] = columns.depends_on_run(
        topics, frame, lambda shares: at(shares).shares_at(found)
    )
    if found.population.terms:
        frame["reason"] = pd.Series(
            [NO_ESTIMATE if blank else None for blank in np.isnan(share)], dtype=object
        )
        if np.isnan(share).any():
            warnings.warn(
                f"Some values have no adjusted share: {NO_ESTIMATE}. Put fewer in given=.", stacklevel=5
            )
    for place, name in enumerate(names):
        values = pd.Index(found.values(place)[: codes[place].max() + 1])
        frame.insert(place, naming.free_name(frame, name), values.take(codes[place]))
    frame = frame.take(np.lexsort((topics, *codes[::-1]))).reset_index(drop=True)
    return _noted(frame, means_note(fit, found.population, level), found.population)


@documented(by="axis", breaks="knots")
def trend_table(
    fit: Record, by: By, cluster: str | None = None, themes: bool = True, given: Given = None,
    df: int | None = None, breaks: Marks = None, weights: str | None = None,
    level: float = LEVEL,
) -> pd.DataFrame:  # fmt: skip
    """Each topic's share as a smooth curve over a number or date, at 50 points."""
    columns, names = Columns(fit, themes), ordered_first(fit.corpus, columns_of(fit.corpus, by))
    warn_if_circular(fit, names)
    population = Population.adjusted(fit.corpus, names, given, cluster, weights)
    knots = knots_among(fit.corpus, names, breaks)
    axis = Axis.of(fit.corpus, names[0], among=population.documents)
    cuts = breaks if knots is None else None
    groups = [Axis.of(fit.corpus, name, None, cuts, population.documents) for name in names[1:]]
    population = clustered_for(population, [axis, *groups])
    curves_of = partial(
        trends, population, axis=axis, groups=next(iter(groups), None), knots=knots, level=level
    )
    curves = curves_of(columns.shares().warn_if_shrunk(), df=df)
    if not curves:
        raise InputError(
            f"A curve needs {FEWEST_DOCUMENTS} documents in {FEWEST_CLUSTERS} clusters, with {FEWEST_VALUES} "
            f"values of {axis.name!r} that given= does not fix. Use the table prevalence."
        )
    frames = []
    for code, curve in curves.items():
        rows, topics = (index.ravel() for index in np.indices(curve.figures.share.shape))
        frame = pd.DataFrame(
            columns.naming(topics) | {name: f.ravel() for name, f in curve.figures._asdict().items()}
        )
        for group in groups:
            frame.insert(0, naming.free_name(frame, group.name), group.values[code])
        frame.insert(0, naming.free_name(frame, axis.name), curve.positions[rows])
        frames.append(frame)
    frame = pd.concat(frames, ignore_index=True)
    freedoms = {code: curve.df for code, curve in curves.items()}

    def figures(shares: Shares) -> np.ndarray:
        again = curves_of(shares, df=freedoms if knots is None else None)
        return np.vstack([again[code].figures.share for code in curves])

    frame["depends_on_run"] = columns.depends_on_run(np.resize(topics, len(frame)), frame, figures)
    shape = f" Curves are natural cubic splines with df = {', '.join(map(str, freedoms.values()))}."
    frame.attrs["df"] = (
        {groups[0].values[code]: df for code, df in freedoms.items()} if groups else freedoms[0]
    )
    return _noted(frame, means_note(fit, population, level) + shape, population)


@documented()
def shares_table(fit: Record, show: str | Sequence[str] = ()) -> pd.DataFrame:
    """Each whole document's corrected shares, which reproduce the effects in any regression program.

    One document's shares are noisy, and may lie outside 0 and 1. Their means are unbiased.
    """
    corpus, shares = fit.corpus, Columns(fit, themes=False).shares().warn_if_shrunk()
    filled, first = np.flatnonzero(corpus.lengths), corpus.first_parts
    sample = Sample.of(corpus, filled, [], corpus.wholes)
    values = np.full((corpus.whole_count, fit.model.topics), np.nan)
    values[corpus.wholes[filled[sample.first]]] = joined(sample.joining, shares.values)
    frame = pd.DataFrame(values, columns=[f"topic_{topic}" for topic in range(fit.model.topics)])
    frame.insert(0, "document", _column(whole_ids(corpus)))
    for name, cells in _shown_columns(fit, show).items():
        if corpus.whole_count < len(corpus) and any(
            cells[row] != cells[other] and not (is_missing(cells[row]) and is_missing(cells[other]))
            for row, other in enumerate(first[corpus.wholes].tolist())
        ):
            raise InputError(f"{name!r} differs between the parts of one document, which has one row here.")
        frame[naming.free_name(frame, name)] = _column([cells[row] for row in first.tolist()])
    return frame


def _shown_columns(fit: Record, show: str | Sequence[str]) -> dict[str, Sequence[object]]:
    corpus, shown = fit.corpus, dict[str, Sequence[object]]()
    for name in as_list(show, is_one=corpus.metadata.__contains__):
        is_column = str(name).strip().casefold() in {column.strip().casefold() for column in corpus.metadata}
        if str(name).strip().casefold() == "authors" and corpus.author_offsets is not None and not is_column:
            teams = np.split(corpus.author_ids, corpus.author_offsets[1:-1])
            shown["authors"] = ["; ".join(corpus.author_names[author] for author in team) for team in teams]
        else:
            column = naming.column_name(corpus, name)
            shown[column] = corpus.metadata[column]
    return shown


def _column(values: Sequence[object]) -> pd.Series:
    """Whole numbers among blanks stay numbers, which a regression needs."""
    types = {type(value) for value in values if value is not None}
    return pd.Series(values, dtype=None if len(types) == 1 or types == {int, float} else object)


@documented(n="theme_words")
def themes_table(fit: Record, n: int = 10, cluster: str | None = None) -> pd.DataFrame:
    """The topics of each name together: their share of the tokens, and their expected share in a document."""
    columns, n = Columns(fit), whole_number("n", n)
    population, every = Population.of(fit.corpus, cluster=cluster), range(len(columns.themes.topics))
    documents = population.documents
    _, found = means(population, documents, np.zeros_like(documents), columns.shares().warn_if_shrunk())
    figures = dict(zip(("prevalence", "lower", "upper"), (figure[0] for figure in found), strict=True))
    frame = pd.DataFrame({"name": columns.themes.names, "topics": list(map(columns.listed, every))})
    words = [", ".join(columns.top_words(column, n)) for column in every]
    return frame.assign(share=columns.sizes, **figures, words=words)


def _noted(frame: pd.DataFrame, note: str, population: Population) -> pd.DataFrame:
    frame.attrs |= {"methods": note, "cluster": population.cluster}
    return frame
