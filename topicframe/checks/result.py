"""What a crosscheck returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from math import nan
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from topicframe.checks.exact import ExactPosterior
from topicframe.contracts.registry import plugins
from topicframe.errors import InputError
from topicframe.results.fit import Fit

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Verdict = Literal["pass", "fail", "inconclusive", "approximate"]
Lagging = Literal["method", "reference", "labels"] | None


@dataclass(frozen=True)
class Row:
    """One quantity. The figures from `gap` on are NaN where it is constant in the reference."""

    quantity: str
    cells: int
    z: float  # the largest difference of a mean or a spread, in Monte Carlo errors
    limit: float  # the largest z that chance explains
    gap: float = nan  # between the means, in posterior s.d., root mean square over the cells
    spread: float = nan  # the method's s.d. over the reference's, median over the cells
    resolution: float = nan  # the gap at which z would reach its limit
    ess: float = nan
    rhat: float = nan
    reference_ess: float = nan
    reference_rhat: float = nan


@dataclass(frozen=True, eq=False, repr=False)
class Crosscheck:
    """A verdict, its evidence, and both posteriors."""

    verdict: Verdict
    reason: str
    rows: list[Row]
    fit: Fit
    source: Fit | ExactPosterior | None
    summaries: tuple[dict[str, np.ndarray], dict[str, np.ndarray]]  # chains x draws, for each side
    not_compared: Sequence[str] = ()
    lagging: Lagging = None  # the side whose longer run could settle an open answer; or an even prior could

    def __repr__(self) -> str:
        method, reference = self.names
        model = plugins().model_name(self.fit.model)
        return (
            f"{self.verdict}: {model} by {method} against {reference}, {self.fit.model.topics} topics; "
            f"{self.fit.corpus.summary()}.\n{self.reason}"
        )

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def names(self) -> tuple[str, str]:
        """Of the method and of the reference."""
        if isinstance(self.source, Fit):
            return self.fit.method.name, self.source.method.name
        return self.fit.method.name, "exact" if self.source else "no reference"

    @cached_property
    def reference(self) -> Fit:
        """The reference's posterior. An enumerated one is given as independent draws."""
        if self.source is None:
            raise InputError(f"There is no reference posterior. {self.reason}")
        return self.source if isinstance(self.source, Fit) else self.source.to_fit()

    @property
    def table(self) -> "pd.DataFrame":
        """A pandas table with a row for each quantity."""
        import pandas as pd

        return pd.DataFrame([asdict(row) for row in self.rows])

    def to_arviz(self, **options: Any) -> tuple[Any, Any]:
        """The method's posterior and the reference's, each in ArviZ's own container."""
        return self.fit.to_arviz(**options), self.reference.to_arviz(**options)

    def plot(self) -> "Figure":
        """A matplotlib figure: ArviZ's densities of each summary, the method's over the reference's."""
        from topicframe.checks.overlay import overlay

        return overlay(self)
