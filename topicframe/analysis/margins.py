"""Average marginal effects as contrasts: how a design's mean row changes when every unit is given a value."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicframe.analysis.population import Population
from topicframe.analysis.question import Group, Variable
from topicframe.analysis.sample import distinct_rows
from topicframe.analysis.sandwich import Rows
from topicframe.compute import disk
from topicframe.corpus.design import Term, Values

SLOPE_STEPS = 200  # across a number's range, which is fine enough for any curve that a formula allows


class Change(NamedTuple):
    """From the `baseline` among `settings` to each of the others, or with no baseline, by one unit."""

    variable: Variable
    settings: np.ndarray
    baseline: int | None


class Margins:
    """The formula's widest term of factors alone makes the regression's cells. The rest are its columns."""

    def __init__(self, population: Population, covariates: Values, weights: np.ndarray) -> None:
        self._design, self._covariates, self._weights = population.design, covariates, weights
        levels = self._design.variables
        factors = [term for term in population.terms if all(levels[name] for name in _names(term))]
        self._factors = sorted(_names(max(factors, key=self._cell_count, default=())))
        self._terms = [term for term in population.terms if not _names(term) <= set(self._factors)]
        self._keys, self.cells = np.unique(self._key(covariates, len(weights)), return_inverse=True)
        self.columns = population.columns(covariates, len(weights), self._terms)

    def contrasts(self, changes: Sequence[Change], group: Group) -> tuple[Rows, np.ndarray]:
        """A row for each combination of the changes' values, and whether all the cells that it needs occur.

        With two changes it is a difference of differences, in which a term that lacks either one cancels.
        """
        values = {name: column[group.units] for name, column in self._covariates.items()}
        weights = self._weights[group.units] / self._weights[group.units].sum()
        for change in changes:
            if change.baseline is None:
                values, weights = _nudged(change.variable, values, weights)
        steps = [change for change in changes if change.baseline is not None]
        differencing = sparse.csr_array(
            reduce(sparse.kron, map(_against_baseline, steps), sparse.eye_array(1))
        )
        count = differencing.shape[1]
        settings = {name: np.full(count, value) for name, value in group.settings.items()}
        for change, grid in zip(
            steps, np.meshgrid(*(step.settings for step in steps), indexing="ij"), strict=True
        ):
            settings |= dict.fromkeys(change.variable.spellings, grid.ravel())

        def varies(names: set[str]) -> bool:
            return all(names.intersection(change.variable.spellings) for change in changes)

        cells, absent = sparse.csr_array((count, len(self._keys))), np.zeros(count)
        if varies(set(self._factors)):
            crossed, averaging = _crossed(set(self._factors), values, weights, settings, slice(0, count))
            keys = self._key(crossed, averaging.shape[1])
            places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
            entries = np.ones(len(keys)), places, np.arange(len(keys) + 1)
            cells = averaging @ sparse.csr_array(entries, shape=(len(keys), len(self._keys)))
            absent = averaging @ (self._keys[places] != keys).astype(float)
        blocks = [
            self._mean_columns(term, values, weights, settings, count)
            if varies(_names(term))
            else np.zeros((count, self._design.width(term)))
            for term in self._terms
        ]
        rows = Rows(cells, np.hstack([np.zeros((count, 0)), *blocks])).combined(differencing)
        return rows, abs(differencing) @ absent == 0

    def _mean_columns(
        self, term: Term, values: Values, weights: np.ndarray, settings: Values, count: int
    ) -> np.ndarray:
        free = _names(term) - settings.keys()
        values, weights = _merged(free, values, weights)
        runs = disk.pieces(count, len(weights) * max(self._design.width(term), 10))
        pairs = (_crossed(_names(term), values, weights, settings, run) for run in runs)
        return np.vstack(
            [averaging @ self._design.term_columns(term, crossed) for crossed, averaging in pairs]
        )

    def _cell_count(self, term: Term) -> float:
        return float(np.prod([len(self._design.variables[name] or ()) for name in _names(term)], dtype=float))

    def _key(self, values: Values, count: int) -> np.ndarray:
        key = np.zeros(count, np.int64)
        for name in self._factors:
            key = key * len(self._design.variables[name] or ()) + values[name]
        return key


def _names(term: Term) -> set[str]:
    return {name for piece in term for name in piece.variables}


def _against_baseline(change: Change) -> sparse.csr_array:
    identity = sparse.eye_array(len(change.settings), format="csr")
    others = np.delete(np.arange(len(change.settings)), change.baseline or 0)
    return identity[others] - identity[np.full(len(others), change.baseline)]


def _nudged(
    variable: Variable, values: Values, weights: np.ndarray
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each unit twice, with its number a little higher and a little lower, weighted to give the slope."""
    every, x = variable.values, values[variable.spellings[0]]
    # A step of at least the values' own spacing also sees a formula that jumps.
    step = max(np.ptp(every) / SLOPE_STEPS, np.diff(np.unique(every)).min() / 2)
    low, high = np.maximum(x - step, every.min()), np.minimum(x + step, every.max())
    doubled = {name: np.tile(column, 2) for name, column in values.items()}
    doubled |= dict.fromkeys(variable.spellings, np.concatenate([high, low]))
    return doubled, np.concatenate([weights, -weights]) / np.tile(high - low, 2)


def _merged(names: set[str], values: Values, weights: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Units that agree in these columns, as one."""
    if not names:
        return {}, weights.sum(keepdims=True)
    first, alike = distinct_rows(*(values[name] for name in sorted(names)))
    return {name: values[name][first] for name in names}, np.bincount(alike, weights)


def _crossed(
    names: set[str], values: Values, weights: np.ndarray, settings: Mapping[str, np.ndarray], run: slice
) -> tuple[dict[str, np.ndarray], sparse.csr_array]:
    """These columns for every unit under each of a run of settings, and the matrix that averages them."""
    values, weights = _merged(names - settings.keys(), values, weights)
    count, size = run.stop - run.start, len(weights)
    crossed = {name: np.tile(column, count) for name, column in values.items()}
    crossed |= {name: np.repeat(settings[name][run], size) for name in names & settings.keys()}
    entries = np.tile(weights, count), np.arange(count * size), np.arange(count + 1) * size
    return crossed, sparse.csr_array(entries)
