"""The columns of a table or plot of shares: themes where topics share a name, and otherwise topics."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from topicframe.analysis.chains import Bounds, depends_on_run, pooled_shares
from topicframe.analysis.shrinkage import Shares
from topicframe.compute.ragged import largest
from topicframe.errors import true_or_false
from topicframe.results.names import Themes
from topicframe.results.record import Record


class Columns:
    """With `themes=False` each topic stands alone."""

    def __init__(self, fit: Record, themes: bool = True) -> None:
        true_or_false("themes", themes)
        self.fit, self.are_merged = fit, themes and len(fit.themes.topics) < fit.model.topics
        self.themes = (
            fit.themes if self.are_merged else Themes(fit.names, [[t] for t in range(len(fit.names))])
        )

    def shares(self) -> Shares:
        """Topics are added up within each document and draw, so an interval allows for how they covary."""
        return pooled_shares(self.fit, self.themes.matrix if self.are_merged else None)

    def depends_on_run(
        self, columns: np.ndarray, bounds: Bounds, figures: Callable[[Shares], np.ndarray]
    ) -> pd.arrays.BooleanArray:
        themes = self.themes.matrix if self.are_merged else None
        return depends_on_run(self.fit, columns, bounds, figures, themes)

    @property
    def sizes(self) -> np.ndarray:
        return self.themes.summed(self.fit.topic_shares)

    def top_words(self, column: int, n: int) -> list[str]:
        topics = self.themes.topics[column]
        words = (self.fit.topic_shares[topics] + 1e-12) @ self.fit.topic_word[topics]
        return [self.fit.vocabulary[word] for word in largest(words, n)]

    def listed(self, column: int) -> str:
        return ", ".join(map(str, self.themes.topics[column]))

    def naming(self, columns: np.ndarray) -> dict[str, Any]:
        """What says, in a table, which column each row is about. A theme of several has no one `topic`."""
        if not self.are_merged:
            return {"topic": columns}
        alone = pd.array(
            [members[0] if len(members) == 1 else None for members in self.themes.topics], "Int64"
        )
        listed = pd.Index(map(self.listed, range(len(alone))))
        names = pd.Index(self.themes.names)
        return {"topic": alone.take(columns), "name": names.take(columns), "topics": listed.take(columns)}
