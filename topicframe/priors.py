"""Dirichlet priors: as users give them, fixed or to be learnt, and as parts make them differ by row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from topicframe.base.limits import MAX_PRIOR, MIN_PRIOR
from topicframe.compute import disk
from topicframe.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SHAPES = ("symmetric", "asymmetric")
PriorOption = str | float | Sequence[float] | np.ndarray
Index = np.ndarray | slice
ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Prior:
    """Pseudo-counts, one for each component: the start if `learn` names a shape, else the value."""

    value: np.ndarray
    learn: str | None = None

    @classmethod
    def of(cls, name: str, given: PriorOption, size: int, start: float, zero: bool = False) -> "Prior":
        """Read a user's option. `zero` allows the plain number 0, which turns smoothing off."""
        if isinstance(given, str) and given in SHAPES:
            return cls(np.full(size, float(start)), given)
        value = np.asarray(given) if not isinstance(given, str) else np.array(None)
        if value.dtype.kind not in "iuf":
            raise InputError(
                f"{name} must be a number, a vector, 'symmetric' or 'asymmetric', not {given!r}."
            )
        if value.shape not in ((), (size,)):
            raise InputError(f"{name} needs one number or {size:,} of them, but its shape is {value.shape}.")
        in_range = np.all((value >= MIN_PRIOR) & (value <= MAX_PRIOR))
        if not in_range and not (zero and not value.any()):
            raise InputError(f"Every value of {name} must lie between {MIN_PRIOR:g} and {MAX_PRIOR:g}.")
        return cls(np.full(size, value, np.float64))


def parse_prior(text: str) -> PriorOption:
    """A prior from the command line: a shape, a number, or numbers with commas between."""
    if text.lower() in SHAPES:
        return text.lower()
    numbers = [float(part) for part in text.split(",")]
    return numbers if len(numbers) > 1 else numbers[0]


@dataclass(frozen=True, eq=False)
class Weights:
    """Row r is `values[index[r]]`, so equal rows are held once. With `coefficients`, exp(that @ those)."""

    index: np.ndarray
    values: np.ndarray
    coefficients: np.ndarray | None = None

    @classmethod
    def of(cls, table: np.ndarray) -> "Weights":
        """From a table with every row written out."""
        table = np.ascontiguousarray(table) + 0  # which makes −0 and 0 one
        rows = table.view(f"V{table.itemsize * table.shape[1]}").ravel()
        _, first, index = np.unique(rows, return_index=True, return_inverse=True)
        return cls(index, table[first].astype(np.float64))

    def rows(self, rows: Index = ALL) -> np.ndarray:
        index = self.index[rows]
        if self.coefficients is None:
            return self.values[index]
        if len(index) > len(self.values):
            return np.exp(self.values @ self.coefficients)[index]
        return np.exp(self.values[index] @ self.coefficients)


@dataclass(frozen=True, eq=False)
class RowPrior:
    """Pseudo-counts that differ by row, never held whole: `base` times each of `weights`, plus `boosts`."""

    base: np.ndarray
    weights: Sequence[Weights] = ()
    boosts: "csr_array | None" = None

    @property
    def is_even(self) -> bool:
        """Whether every row is just `base`."""
        return not self.weights and self.boosts is None

    def block(self, rows: Index = ALL, columns: Index = ALL) -> np.ndarray:
        """Rows x columns, or one row that stands for them all."""
        block = self.base[columns]
        for weights in self.weights:
            block = block * weights.rows(rows)[:, columns]
        return block if self.boosts is None else block + self.boosts[rows][:, columns].toarray()

    def cells(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The values at pairs of a row and a column."""
        cells = self.base[columns]
        for run in disk.pieces(len(rows), len(self.base)) if self.weights else ():
            distinct, places = np.unique(rows[run], return_inverse=True)
            cells[run] = replace(self, boosts=None).block(distinct)[places, columns[run]]
        return cells if self.boosts is None or not len(rows) else cells + self.boosts[rows, columns]

    def totals(self, rows: Index = ALL) -> np.ndarray:
        """Each row's sum, or one number for them all."""
        totals = self.base.sum()
        if self.weights:
            numbers, scaled = np.arange(len(self.weights[0].index))[rows], replace(self, boosts=None)
            runs = disk.pieces(len(numbers), len(self.base))
            totals = np.concatenate([np.zeros(0), *(scaled.block(numbers[run]).sum(axis=1) for run in runs)])
        return totals if self.boosts is None else totals + self.boosts.sum(axis=1)[rows]

    def take(self, rows: Index) -> "RowPrior":
        weights = [replace(weights, index=weights.index[rows]) for weights in self.weights]
        return RowPrior(self.base, weights, None if self.boosts is None else self.boosts[rows])
