"""What a chart of prevalence shows, in a figure or in the report: points, and a smooth curve through them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from topicframe.analysis.axes import Axis
from topicframe.analysis.prevalence import By, Cells, Prevalence, columns_of, prevalence
from topicframe.analysis.shrinkage import Shares
from topicframe.analysis.trends import Curve, ordered_first, trends
from topicframe.corpus import Corpus

MOST_GROUPS = 7  # of a second column, the others among them


@dataclass(frozen=True)
class Chart:
    """The first axis runs across. The values of any second one are groups, with a colour and a curve each."""

    points: Prevalence
    curves: dict[int, Curve]

    @classmethod
    def of(
        cls, corpus: Corpus, shares: Shares, by: By, bins: int, cluster: str | None = None, fewest: int = 1,
        topics: Sequence[int] | None = None,
    ) -> "Chart":  # fmt: skip
        """The points are those of `topics`, and the curves have a column for every topic."""
        names = ordered_first(corpus, columns_of(corpus, by))
        points = prevalence(corpus, shares, names, [bins, MOST_GROUPS][: len(names)], cluster, fewest, topics)
        if points.axes[0].positions is None:
            return cls(points, {})
        groups = points.axes[1] if len(names) > 1 else None
        wanted = {code for cells in points.topics for code in groups_of(cells).tolist()}
        return cls(points, trends(corpus, shares, Axis.of(corpus, names[0]), groups, cluster, wanted))


def groups_of(cells: Cells) -> np.ndarray:
    """The group of each point."""
    return cells.codes[1] if len(cells.codes) > 1 else np.zeros_like(cells.codes[0])
