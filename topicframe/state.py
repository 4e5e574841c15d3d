"""A kept posterior state: compact tables that give their means, or real draws, on request."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Union, runtime_checkable

import numpy as np

from topicframe.compute import disk
from topicframe.errors import PluginError
from topicframe.priors import ALL, Index, RowPrior, Weights

if TYPE_CHECKING:
    from scipy.sparse import sparray

Array = Union[np.ndarray, "sparray"]  # dense, CSR or CSC
Values = Mapping[str, np.ndarray]  # priors and parameters, by name


def dense(matrix: Array) -> np.ndarray:
    """A NumPy array from a NumPy or SciPy sparse one."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _part(matrix: Array, rows: Index, columns: Index) -> Array:
    matrix = matrix if rows is ALL else matrix[rows]
    return matrix if columns is ALL else matrix[:, columns]


@dataclass(frozen=True, eq=False)
class Dirichlet:
    """Independent rows, each distributed as Dir(counts[row] + prior).

    `counts` is a dense, CSR or CSC array of any number type: choose the smallest. `prior` is a vector, a
    table or a RowPrior. `prior_name` says which of the model's priors it comes from, so that an estimator
    can learn that from these counts.
    """

    counts: Array
    prior: np.ndarray | RowPrior
    prior_name: str | None = None

    def __post_init__(self) -> None:
        prior = self.prior
        if isinstance(prior, RowPrior):
            prior = prior.base if prior.is_even else prior
        elif np.shape(prior) == self.shape:
            prior = RowPrior(np.ones(self.shape[1]), [Weights.of(prior)])
        elif np.shape(prior) != self.shape[1:]:
            raise PluginError(
                f"A prior of shape {np.shape(prior)} does not suit counts of shape {self.shape}."
            )
        object.__setattr__(self, "prior", prior)

    @property
    def row_prior(self) -> RowPrior:
        """The prior in one form, whether or not it differs by row."""
        return self.prior if isinstance(self.prior, RowPrior) else RowPrior(self.prior)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.counts.shape)

    def sizes(self, rows: Index = ALL) -> np.ndarray:
        """Each row's total count, without the prior."""
        counts = _part(self.counts, rows, ALL)
        if isinstance(counts, np.ndarray):
            return counts.sum(axis=1, dtype=np.float64)
        if counts.format != "csr" or counts.nnz <= disk.PIECE:
            return counts @ np.ones(counts.shape[1])
        # A product first copies all the counts as floats.
        runs = disk.pieces(counts.shape[0], counts.nnz // counts.shape[0])
        return np.concatenate([counts[run] @ np.ones(counts.shape[1]) for run in runs])

    def totals(self, rows: Index = ALL) -> np.ndarray:
        """Each row's total, with the prior."""
        return self.sizes(rows) + self.row_prior.totals(rows)

    def shapes(self, rows: Index = ALL, columns: Index = ALL) -> np.ndarray:
        """Counts plus prior."""
        return dense(_part(self.counts, rows, columns)) + self.row_prior.block(rows, columns)

    def take(self, rows: Index) -> "Dirichlet":
        return Dirichlet(self.counts[rows], self.row_prior.take(rows), self.prior_name)

    def log_evidence(self) -> float:
        """The log probability of the counted sequences: Σ_rows log B(counts + prior) − log B(prior)."""
        from topicframe.compute.evidence import log_evidence

        return log_evidence(self.counts, self.row_prior)

    def mean(self, rows: Index = ALL, columns: Index = ALL) -> np.ndarray:
        shapes = self.shapes(rows, columns)
        shapes /= self.totals(rows)[:, None]
        return shapes

    def sample(self, rng: np.random.Generator, rows: Index = ALL, columns: Index = ALL) -> np.ndarray:
        """A draw of the chosen cells. The other columns are drawn as one lump, which is exact."""
        chosen = self.shapes(rows, columns)
        rest = np.zeros(len(chosen))
        if chosen.shape[1] < self.shape[1]:
            rest = np.maximum(self.totals(rows) - chosen.sum(axis=1), 0)
        return dirichlet(rng, np.column_stack([chosen, rest]))[:, :-1]


@dataclass(frozen=True, eq=False)
class Point:
    """A parameter whose value is known in this state. `values` is dense, CSR or CSC."""

    values: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.values.shape)

    def take(self, rows: Index) -> "Point":
        return Point(self.values[rows])

    def mean(self, rows: Index = ALL, columns: Index = ALL) -> np.ndarray:
        return np.array(dense(_part(self.values, rows, columns)), np.float64)

    def sample(self, rng: np.random.Generator, rows: Index = ALL, columns: Index = ALL) -> np.ndarray:
        return self.mean(rows, columns)


Table = Dirichlet | Point  # or, with three axes, a `nested.Nested`


@runtime_checkable
class Dependent(Protocol):
    """A table, such as a `nested.Nested`, that is drawn around the draw of the table named `root`."""

    @property
    def root(self) -> str: ...

    def around(self, root: np.ndarray, rng: np.random.Generator, /) -> np.ndarray: ...


def dirichlet(rng: np.random.Generator, shapes: np.ndarray) -> np.ndarray:
    """A Dirichlet draw along the last axis, in log space so that tiny shapes cannot underflow a row."""
    with np.errstate(divide="ignore"):
        # Gamma(a) is Gamma(a + 1) · U^(1/a).
        logs = np.log(rng.standard_gamma(shapes + 1.0)) - rng.standard_exponential(shapes.shape) / shapes
    logs -= logs.max(axis=-1, keepdims=True)
    weights = np.exp(logs, out=logs)
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


class Parameters(Mapping[str, np.ndarray]):
    """Dense parameters by name, each made when first asked for. They may be the means of some `states`."""

    def __init__(
        self, names: Sequence[str], make: Callable[[str], np.ndarray], states: Sequence["State"] = ()
    ) -> None:
        self._names, self._make, self.states = names, make, states
        self._made: dict[str, np.ndarray] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._names:
            raise KeyError(name)
        if name not in self._made:
            self._made[name] = self._make(name)
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def layered(*layers: Values) -> Values:
    """Each name's value in the first layer that has it. No value is made before it is read."""
    names = list(dict.fromkeys(name for layer in layers for name in layer))
    return Parameters(names, lambda name: next(layer[name] for layer in layers if name in layer))


@dataclass(frozen=True, eq=False)
class State:
    """The distribution of the parameters given one sweep's assignments, or a variational posterior."""

    tables: Mapping[str, Table]
    priors: Mapping[str, np.ndarray] = field(default_factory=dict)
    iteration: int = 0

    def means(self) -> Parameters:
        return Parameters(list(self.tables), lambda name: self.tables[name].mean(), [self])

    def sample(self, rng: np.random.Generator) -> Parameters:
        """One joint draw."""

        def draw(name: str) -> np.ndarray:
            table = self.tables[name]
            return table.around(drawn[table.root], rng) if isinstance(table, Dependent) else table.sample(rng)

        drawn = Parameters(list(self.tables), draw)
        return drawn


def average(tables: Sequence[Table], folder: Path | None = None) -> np.ndarray:
    """The mean of the tables' means. With a folder, a large one is made on disk."""

    def part(table: Table, rows: slice) -> Table:
        return table if rows == slice(0, table.shape[0]) else table.take(rows)

    return disk.by_rows(
        lambda rows: _average([part(table, rows) for table in tables]), tables[0].shape, folder
    )


def _average(tables: Sequence[Table]) -> np.ndarray:
    """Sparse counts are never made dense one by one."""
    total = np.zeros(tables[0].shape)
    smoothing: dict[bytes, np.ndarray] = {}
    for table in tables:
        if isinstance(table, Dirichlet):
            matrix, scale, prior = table.counts, 1 / table.totals(), table.row_prior
            if prior.weights:
                total += prior.block() * scale[:, None]
            else:
                key = prior.base.astype(np.float64).tobytes()
                smoothing[key] = smoothing.get(key, 0) + scale
                matrix = matrix if prior.boosts is None else matrix + prior.boosts
        else:
            matrix, scale = table.values if isinstance(table, Point) else table.mean(), None
        if isinstance(matrix, np.ndarray):
            total += matrix if scale is None else matrix * scale[:, None]
        else:
            cells = matrix.tocoo(copy=False)
            weights = cells.data if scale is None else cells.data * scale[cells.row]
            np.add.at(total.reshape(-1), cells.row.astype(np.intp) * total.shape[1] + cells.col, weights)
    for key, scale in smoothing.items():
        total += np.outer(scale, np.frombuffer(key))
    total /= len(tables)
    return total
