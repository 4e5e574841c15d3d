"""The slices of a fit that is shared, without those of few documents or any one document's number."""

from dataclasses import replace
from itertools import compress

import numpy as np

from topicframe import InputError
from topicframe.nested import Nested
from topicframe.privacy import FEWEST, Crowd
from topicframe.state import Table
from topicframe_models.parts.slicing import Slicing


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
    labels = list(compress(slicing.labels, kept))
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
