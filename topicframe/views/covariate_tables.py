"""The tables that relate topics to metadata: prevalence, trend and effects."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from topicframe.analysis import naming
from topicframe.analysis.axes import Axis
from topicframe.analysis.effects import Comparison, Given
from topicframe.analysis.means import means
from topicframe.analysis.prevalence import By, columns_of, prevalence
from topicframe.analysis.sample import Sample, clusters_of
from topicframe.analysis.shrinkage import Shares
from topicframe.analysis.themes import Columns
from topicframe.analysis.trends import FEWEST_CLUSTERS, FEWEST_VALUES, ordered_first, trends
from topicframe.errors import InputError, whole_number
from topicframe.results.record import Record


def effects_table(
    fit: Record,
    of: str,
    given: Given = None,
    cluster: str | None = None,
    baseline: Any = None,
    themes: bool = True,
) -> pd.DataFrame:
    columns, comparison = Columns(fit, themes), Comparison.of(fit, of, given, cluster, baseline)
    found = comparison.effects(columns.shares().warn_if_shrunk())
    rows, topics = (index.ravel() for index in np.indices(found.estimate.shape))
    frame = pd.DataFrame(
        {"value": pd.Index(found.values).take(rows), "baseline": found.baseline, **columns.naming(topics)}
    )
    frame = frame.assign(
        estimate=found.estimate.ravel(), lower=found.lower.ravel(), upper=found.upper.ravel()
    )
    depends = columns.depends_on_run(topics, frame, lambda shares: comparison.effects(shares).estimate)
    return frame.assign(depends_on_run=depends)


def prevalence_table(
    fit: Record, by: By, bins: int | None = None, cluster: str | None = None, themes: bool = True
) -> pd.DataFrame:
    columns = Columns(fit, themes)
    names = columns_of(fit.corpus, by)
    found = prevalence(fit.corpus, columns.shares().warn_if_shrunk(), names, bins, cluster)
    codes, documents, share, lower, upper = (np.hstack(part) for part in zip(*found.topics, strict=True))
    topics = np.repeat(np.arange(len(found.topics)), [len(cells.share) for cells in found.topics])
    frame = pd.DataFrame(
        {"documents": documents, **columns.naming(topics), "share": share, "lower": lower, "upper": upper}
    )

    def figures(shares: Shares) -> np.ndarray:
        return prevalence(fit.corpus, shares, names, bins, cluster).shares_at(found)

    frame["depends_on_run"] = columns.depends_on_run(topics, frame, figures)
    for place, name in enumerate(names):
        values = pd.Index(found.values(place)[: codes[place].max() + 1])
        frame.insert(place, naming.free_name(frame, name), values.take(codes[place]))
    return frame.take(np.lexsort((topics, *codes[::-1]))).reset_index(drop=True)


def trend_table(fit: Record, by: By, cluster: str | None = None, themes: bool = True) -> pd.DataFrame:
    columns = Columns(fit, themes)
    axis, *groups = (
        Axis.of(fit.corpus, name) for name in ordered_first(fit.corpus, columns_of(fit.corpus, by))
    )
    curves_of = partial(trends, fit.corpus, axis=axis, groups=groups[0] if groups else None, cluster=cluster)
    curves = curves_of(columns.shares().warn_if_shrunk())
    if not curves:
        raise InputError(
            f"A curve needs {FEWEST_CLUSTERS} documents or clusters, with {FEWEST_VALUES} values of "
            f"{axis.name!r}. Use the table prevalence."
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

    def figures(shares: Shares) -> np.ndarray:
        return np.vstack([curve.figures.share for curve in curves_of(shares).values()])

    topics = np.resize(topics, len(frame))
    return frame.assign(depends_on_run=columns.depends_on_run(topics, frame, figures))


def themes_table(fit: Record, n: int = 10, cluster: str | None = None) -> pd.DataFrame:
    """`share` is of the tokens. `prevalence` is the expected share in a document, and has the interval."""
    columns, corpus, n = Columns(fit), fit.corpus, whole_number("n", n)
    filled, every = np.flatnonzero(corpus.lengths), range(len(columns.themes.topics))
    sample = Sample.of(corpus, filled, np.zeros_like(filled), clusters_of(corpus, cluster))
    found = means(sample, np.zeros_like(sample.clusters), columns.shares().warn_if_shrunk())
    figures = dict(zip(("prevalence", "lower", "upper"), (figure[0] for figure in found), strict=True))
    frame = pd.DataFrame({"name": columns.themes.names, "topics": list(map(columns.listed, every))})
    words = [", ".join(columns.top_words(column, n)) for column in every]
    return frame.assign(share=columns.sizes, **figures, words=words)
