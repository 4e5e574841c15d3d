"""A metadata column as slices: a group for each value, or runs of neighbouring numbers or dates."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from topicframe import InputError
from topicframe.nested import Nested
from topicframe.privacy import FEWEST, Crowd
from topicframe.state import Table

if TYPE_CHECKING:
    from topicframe.corpus.covariates import Covariate

MOST_SLICES = 1000  # a column with more values is more likely an identifier than a grouping
# The most neighbours that share a parent. Fewer share more closely, but make more levels to pass through.
BRANCHES = 4  # `python -m tests.benchmarks.constants content` varies it


@dataclass(frozen=True)
class Slicing:
    """Its fields are JSON values. Ordered slices have the least and greatest number that each was given."""

    column: str
    labels: list[object]
    lows: list[float] | None = None
    highs: list[float] | None = None

    @classmethod
    def learn(cls, column: "Covariate", ordered: bool, most: int) -> "Slicing":
        """From a Covariate. Ordered values are binned if there are more than `most`."""
        found = cls._in_order(column, most) if ordered else cls(column.name, column.levels())
        if not 2 <= len(found.labels) <= MOST_SLICES:
            raise InputError(
                f"content needs a column with 2 to {MOST_SLICES:,} values, but {column.name!r} has"
                f" {len(found.labels):,}."
            )
        return found

    @classmethod
    def _in_order(cls, column: "Covariate", most: int) -> "Slicing":
        numbers, first, sizes = np.unique(column.numbers(), return_index=True, return_counts=True)
        spelt = [column.distinct[code] for code in column.codes[first]]
        spelt = [value.strip() if isinstance(value, str) else _plain(value) for value in spelt]
        bins = next(keys for keys in _binnings(numbers, spelt) if np.count_nonzero(np.diff(keys)) < most)
        starts = np.flatnonzero(np.diff(bins, prepend=np.nan))
        if (
            len(starts) < len(numbers)
            and np.add.reduceat(sizes, starts).max() > max(0.5, 2 / most) * sizes.sum()
        ):
            # Skewed values, or a stray one, would leave most documents in one bin.
            bins = (sizes.cumsum() - sizes / 2) * most // sizes.sum()
            starts = np.flatnonzero(np.diff(bins, prepend=np.nan))
        ends = np.append(starts[1:], len(numbers)) - 1
        labels = spelt
        if len(starts) < len(numbers):
            labels = [
                f"{spelt[a]}" + f" to {spelt[b]}" * int(a < b) for a, b in zip(starts, ends, strict=True)
            ]
        return cls(column.name, labels, numbers[starts].tolist(), numbers[ends].tolist())

    def index(self, column: "Covariate") -> np.ndarray:
        """Each document's slice. A new number gets the nearest, up to one slice's width beyond the ends."""
        if self.lows is None or self.highs is None:
            return column.positions(self.labels)
        numbers, lows, highs = column.numbers(), np.array(self.lows), np.array(self.highs)
        width = np.median(np.diff(lows)) * 1.01  # months and years differ a little in length
        if (far := (numbers < lows[0] - width) | (numbers > highs[-1] + width)).any():
            raise InputError(
                f"The column {self.column!r} has {column.distinct[column.codes[far.argmax()]]!r:.40}, far"
                f" outside the fit's slices, whose first is {self.labels[0]} and last {self.labels[-1]}. Give"
                " a value within those, or add such documents with update."
            )
        return np.searchsorted((highs[:-1] + lows[1:]) / 2, numbers)

    def levels(self) -> list[np.ndarray]:
        """For each level below the pooled topic, the place of each node's parent in the level above."""
        levels, size = list[np.ndarray](), len(self.labels)
        while size > 1:
            above = 1 if self.lows is None else -(-size // BRANCHES)
            if self.lows is not None and not levels and size > 2:  # even three slices have neighbours
                above = max(above, 2)
            levels.append(np.arange(size) * above // size)
            size = above
        return levels[::-1]


def _plain(number: float) -> float:
    return int(number) if float(number).is_integer() else number


def _binnings(numbers: np.ndarray, spelt: list[Any]) -> Iterator[np.ndarray]:
    """A bin for each of the rising values, in ever coarser ways: days, weeks, months, then round widths."""
    yield numbers
    least = int(np.floor(np.log10(np.ptp(numbers) / MOST_SLICES)))
    if all(isinstance(value, str) and value[4:5] == "-" for value in spelt):
        days = np.maximum.accumulate(np.array([value[:10] for value in spelt], "datetime64[D]"))
        yield from ((days.astype(int) + 3) // width for width in (1, 7))  # weeks begin on Monday
        yield from (days.astype("datetime64[M]").astype(int) // width for width in (1, 3, 6))
        least = 0
    for power in itertools.count(least):
        yield from (np.floor(np.round(numbers / (step * 10.0**power), 9)) for step in (1, 2, 5))


def shared_slicing(
    slicing: Slicing, crowd: Crowd, index: np.ndarray, numbers: np.ndarray | None
) -> tuple[Slicing, np.ndarray]:
    """And a mask of the slices that stay. Each document has a slice, and where those are ordered a number."""
    kept = crowd.backs(np.arange(len(index)), index, len(slicing.labels))
    if kept.sum() < 2:
        raise InputError(
            f"A shared fit leaves out the slices of fewer than {FEWEST} documents, and {slicing.column!r}"
            " would have no two left. Join some of its values, and fit again."
        )
    labels = list(itertools.compress(slicing.labels, kept))
    if numbers is None:
        return Slicing(slicing.column, labels), kept
    lows, highs = [], []
    for place, members in enumerate(np.flatnonzero(index == at) for at in np.flatnonzero(kept)):
        blurred = crowd.blurred(numbers[members], members)
        lows.append(low := float(blurred.min()))
        highs.append(high := float(blurred.max()))
        if (low, high) != (numbers[members].min(), numbers[members].max()):
            labels[place] = f"about {low:.7g}" + f" to {high:.7g}" * (low < high)
    return Slicing(slicing.column, labels, lows, highs), kept


def with_slices(table: Nested | Table, kept: np.ndarray) -> Nested | Table:
    """The table of these slices alone. A period that is left with none goes too."""
    if not isinstance(table, Nested):
        return table.take(np.flatnonzero(kept))
    stays = np.zeros(len(table.parents), bool)
    stays[-len(kept) :] = kept
    for node in range(len(stays) - 1, 0, -1):
        stays[table.parents[node]] |= stays[node]
    parents = np.append(-1, (stays.cumsum() - 1)[table.parents[stays][1:]])
    counts = table.counts[np.flatnonzero(np.repeat(stays, table.shape[1]))]
    return replace(table, counts=counts, parents=parents, strengths=table.strengths[stays])
