"""Charts and effects, as the page holds them, without the figures of fewer than five documents."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from topicframe.analysis.question import Level
from topicframe.corpus.corpus import numbered
from topicframe.corpus.covariates import is_missing, level_key
from topicframe.privacy import FEWEST, Crowd
from topicframe.views.report.compact import Json, short

FIGURES = ("share", "lower", "upper")


def hidden_share(chart: Json) -> float:
    """How much of a chart's documents are in points that are too small to show."""
    documents = np.concatenate(chart["documents"])
    return float(documents[documents < FEWEST].sum() / documents.sum())


def public_chart(chart: Json, withheld: np.ndarray) -> Json:
    """`withheld` marks the chart's topics that get no figures at all."""
    shown = [
        (np.array(of_axis) >= FEWEST) & ~gone
        for of_axis, gone in zip(chart["documents"], withheld, strict=True)
    ]
    codes = [np.array(of_axis)[:, kept] for of_axis, kept in zip(chart["codes"], shown, strict=True)]
    points = np.hstack(codes)
    used = [np.unique(axis) for axis in points]
    groups = points[1] if len(points) > 1 else np.zeros_like(points[0])
    curves = [
        chart["curves"][group]
        and _between(
            chart["curves"][group], np.array(chart["positions"])[points[0, groups == group]], withheld
        )
        for group in np.unique(groups)
    ]
    return chart | {
        "values": [
            [values[code] for code in of_axis] for values, of_axis in zip(chart["values"], used, strict=True)
        ],
        "positions": chart["positions"] and [chart["positions"][code] for code in used[0]],
        "codes": [
            [of_axis.searchsorted(cells[axis]).tolist() for axis, of_axis in enumerate(used)]
            for cells in codes
        ],
        **{
            part: [list(compress(row, kept)) for row, kept in zip(chart[part], shown, strict=True)]
            for part in ("documents", *FIGURES)
        },
        "curves": curves,
    }


def _between(curve: Json, points: np.ndarray, withheld: np.ndarray) -> Json:
    """A curve's own positions run from the least value of any document to the greatest."""
    positions = np.linspace(points.min(), points.max(), len(curve["positions"]))

    def moved(row: list[float | None], is_withheld: bool) -> list[float | None]:
        return [] if is_withheld else short(np.interp(positions, curve["positions"], np.array(row, float)), 3)

    return {"positions": positions.tolist()} | {
        part: [*map(moved, curve[part], withheld)] for part in FIGURES
    }


def public_effect(effect: Json, shown: Sequence[bool], withheld: np.ndarray) -> Json:
    """Only the `shown` values. Every list but `values` has a row for each topic."""
    figures = {
        part: [[] if gone else list(compress(row, shown)) for row, gone in zip(rows, withheld, strict=True)]
        for part, rows in effect.items()
        if isinstance(rows, list) and part != "values"
    }
    values = list(compress(effect["values"], shown))
    return effect | figures | {"values": values, "baseline": effect["baseline"] if values else None}


def commonest(crowd: Crowd, column: str) -> Level | None:
    """A baseline in place of one that too few documents have, or None if there is none."""
    cells = filter(crowd.values(column), compress(crowd.corpus.metadata[column], crowd.counted))
    return next((cell for cell, _ in Counter(cells).most_common() if not is_missing(cell)), None)


def varies_enough(crowd: Crowd, column: str) -> bool:
    """Where nearly all documents have one number, a slope compares the few others with them."""
    cells = crowd.corpus.metadata[column]
    rows = np.flatnonzero([not is_missing(cell) for cell in cells] & crowd.counted)
    codes = numbered(level_key(cells[row]) for row in rows.tolist())
    return bool(crowd.backs(rows, (codes == np.bincount(codes).argmax()).astype(int), 2)[0])
