"""What a chart of prevalence shows, in a figure or in the report: points, and a smooth curve through them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from topicframe.analysis.axes import Axis
from topicframe.analysis.intervals import LEVEL
from topicframe.analysis.population import Given
from topicframe.analysis.prevalence import By, Cells, Prevalence, column_to_cut, columns_of, prevalence
from topicframe.analysis.question import Levels
from topicframe.analysis.shrinkage import Shares
from topicframe.analysis.trends import Curve, ordered_first, trends
from topicframe.corpus import Corpus

MOST_GROUPS = 7  # of a second column, the others among them: one for each colour


@dataclass(frozen=True)
class Chart:
    """The first axis runs across. The values of any second one are groups, with a colour and a curve each."""

    points: Prevalence
    curves: dict[int, Curve]

    @classmethod
    def of(
        cls, corpus: Corpus, shares: Shares, by: By, bins: int, cluster: str | None = None, fewest: int = 1,
        topics: Sequence[int] | None = None, *, given: Given = None, weights: str | None = None,
        level: float = LEVEL, breaks: Levels = None, df: int | None = None, bends_at_breaks: bool = False,
    ) -> "Chart":  # fmt: skip
        """The points are those of `topics`, and the curves have a column for every topic."""
        names = ordered_first(corpus, columns_of(corpus, by))
        points = prevalence(
            corpus, shares, names, [bins, MOST_GROUPS][: len(names)], cluster, fewest, topics,
            given=given, weights=weights, level=level, breaks=breaks,
        )  # fmt: skip
        if points.axes[0].positions is None:
            return cls(points, {})
        groups = points.axes[1] if len(names) > 1 else None
        wanted = {code for cells in points.topics for code in groups_of(cells).tolist()}
        axis = Axis.of(corpus, names[0], among=points.population.documents)
        knots = knots_among(corpus, names, breaks) if bends_at_breaks else None
        return cls(points, trends(points.population, shares, axis, groups, wanted, df, knots, level))


def knots_among(corpus: Corpus, names: Sequence[str], breaks: Levels) -> Levels:
    """The `breaks`, if they are for the first column: they are then where its curve may bend."""
    return breaks if column_to_cut(corpus, names, breaks) == names[0] else None


def groups_of(cells: Cells) -> np.ndarray:
    """The group of each point."""
    return cells.codes[1] if len(cells.codes) > 1 else np.zeros_like(cells.codes[0])
