"""Least squares of every topic's share on the same columns. Means, trends and effects are its contrasts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular
from scipy.special import fdtrc

from topicframe.analysis.intervals import Spread, part_of
from topicframe.analysis.sample import Sample, joined
from topicframe.analysis.sandwich import Rows, Run, Sandwich
from topicframe.compute import disk
from topicframe.compute.workers import single_threaded_libraries
from topicframe.corpus.design import independent
from topicframe.errors import InputError

MAX_LOADINGS = 5_000_000_000  # documents x contrasts, which take minutes
ROUNDING = 1e-5  # the part of a contrast that may lie outside the columns' span by rounding error alone


@dataclass(frozen=True)
class Contrasts:
    """Contrasts x topics. One that the documents do not determine is NaN."""

    estimate: np.ndarray
    spread: Spread
    dispersion: np.ndarray  # for each topic, the errors' variance as a part of share · (1 − share)
    concentration: np.ndarray  # for each contrast, Σ (a cluster's total weight)²: 1 / n for a mean of n


class Regression:
    """Each of the `cells`, numbered from 0 without gaps, has a level of its own, and `columns` have slopes.

    The cells are taken out by centring the columns within them (Frisch, Waugh and Lovell), so no step costs
    the square of their number. A contrast is a row of weights on those levels and slopes.
    """

    @single_threaded_libraries()
    def __init__(self, sample: Sample, cells: np.ndarray, columns: np.ndarray) -> None:
        self.sample, self._roots = sample, np.sqrt(sample.weights)[:, None]
        self._scales = np.bincount(cells, sample.weights) ** -0.5
        entries = self._roots[:, 0] * self._scales[cells], cells, np.arange(len(cells) + 1)
        indicators, centred = sparse.csr_array(entries), self._roots * columns
        sizes, within = np.einsum("ij,ij->j", centred, centred), indicators.T @ centred
        self._cell_means = self._scales[:, None] * within
        for run in disk.pieces(*centred.shape):  # with millions of units, each copy of the columns counts
            centred[run] -= indicators[run] @ within
        # Of a column that the cells fix, only rounding error is left.
        centred *= np.einsum("ij,ij->j", centred, centred) > 1e-10 * sizes
        gram = centred.T @ centred
        self._kept = independent(gram)
        factor = np.linalg.cholesky(gram[np.ix_(self._kept, self._kept)])
        self._inverse = solve_triangular(factor, np.eye(len(factor)), lower=True)
        self._triangle = self._inverse @ gram[self._kept]
        basis = np.empty((len(centred), len(factor)))
        for run in disk.pieces(*centred.shape):
            basis[run] = centred[run, self._kept] @ self._inverse.T
        self._basis = Rows(indicators, basis)

    @cached_property
    def _sandwich(self) -> Sandwich:
        return Sandwich(self._basis, self.sample.clusters, self.sample.weights)

    @single_threaded_libraries()
    def estimates(self, wanted: Rows, values: np.ndarray) -> np.ndarray:
        """Contrasts x topics, from the documents' `values`."""
        directions, known = self._directions(wanted)
        return np.where(known[:, None], _applied(directions, self._coefficients(values)), np.nan)

    @single_threaded_libraries()
    def contrasts(self, wanted: Rows, values: np.ndarray, dispersion: np.ndarray | None = None) -> Contrasts:
        """The estimates with their errors. `dispersion` may be borrowed from a regression on more units."""
        (directions, known), sandwich = self._directions(wanted), self._sandwich
        if len(self._roots) * (width := sandwich.width(directions)) > MAX_LOADINGS:
            raise InputError(
                f"{len(known):,} comparisons are too many for {len(self._roots):,} documents. Merge values."
            )
        coefficients = self._coefficients(values)
        variance, widest, skew = np.zeros((3, len(known), values.shape[1]))
        (second, fourth), (squares, binomial) = np.zeros((2, len(known))), np.zeros((2, values.shape[1]))
        for run, expected, errors, residuals in self._errors(values, coefficients, width):
            loadings = sandwich.loadings(sandwich.rows.take(run.rows), directions)
            if sandwich.stays_sparse(directions) or run.summing.shape[0] == len(residuals):
                variance += (loadings**2).T @ residuals**2
            elif run.summing.shape[0] < len(known):  # loop over the clusters or the contrasts, the fewer
                for first, end in pairwise(run.summing.indptr):
                    variance += (loadings[first:end].T @ residuals[first:end]) ** 2
            else:
                for place, column in enumerate(loadings.T):
                    variance[place] += ((run.summing * column @ residuals) ** 2).sum(axis=0)
            # How much each unit's share counts in each contrast.
            by_unit = (
                sandwich.loadings(self._basis.take(run.units), directions) if sandwich.rotates else loadings
            )
            influence, expected = by_unit * self._roots[run.units], expected.clip(0, 1)
            squared, largest_variance = influence * influence, expected * (1 - expected)
            squares += (errors**2).sum(axis=0)
            binomial += largest_variance.sum(axis=0)
            widest += squared.T @ largest_variance
            skew += (squared * influence).T @ (1 - 2 * expected)
            second += squared.sum(axis=0)
            fourth += (squared * squared).sum(axis=0)
        freedom, concentration = sandwich.freedom(directions)
        dispersion = part_of(squares, binomial) if dispersion is None else dispersion
        second = np.maximum(second, 1e-300)
        slope, bend = dispersion * skew / second[:, None], dispersion * (fourth / second / second)[:, None]
        spread = Spread(variance, freedom[:, None], slope, bend, part_of(variance, dispersion * widest))
        estimate = np.where(known[:, None], _applied(directions, coefficients), np.nan)
        return Contrasts(estimate, spread, dispersion, concentration)

    def rank(self, wanted: Rows) -> int:
        """How many of these contrasts are no combination of the others."""
        return len(self._orthonormal(wanted).others)

    @single_threaded_libraries()
    def joint_p(self, wanted: Rows, values: np.ndarray) -> np.ndarray:
        """For each topic, the p-value that all these contrasts are 0. NaN if the clusters are too few.

        It is the larger of two F tests'. The sandwich's is fooled by a small group that happens to lack a
        topic, and the classical one by clusters and unequal variances.
        """
        directions, sandwich = self._orthonormal(wanted), self._sandwich
        count, topics, coefficients = len(directions.others), values.shape[1], self._coefficients(values)
        freedom = sandwich.joint_freedom(directions) - count + 1
        spare = len(self._roots) - sum(map(len, coefficients))
        if min(freedom, spare) < 1:
            return np.full(topics, np.nan)
        covariance, squares = np.zeros((topics, count, count)), np.zeros(topics)
        for run, _, errors, residuals in self._errors(values, coefficients, count):
            loadings = sandwich.rows.take(run.rows).products(directions)
            squares += ((self._roots[run.units] * errors) ** 2).sum(axis=0)
            for topic, column in enumerate(residuals.T):
                scores = run.summing @ (loadings * column[:, None])
                covariance[topic] += scores.T @ scores
        estimates = _applied(directions, coefficients).T
        wald = np.einsum("ki,kij,kj->k", estimates, np.linalg.pinv(covariance, hermitian=True), estimates)
        robust = fdtrc(count, freedom, wald.clip(0) / count * freedom / (freedom + count - 1))
        classical = fdtrc(count, spare, (estimates**2).sum(axis=1) / count / (squares / spare + 1e-300))
        return np.maximum(robust, classical)

    def successive_columns(self) -> tuple[Rows, np.ndarray]:
        """For each column that those before it do not determine, a contrast of what it adds; and which."""
        rows = self._triangle
        return Rows(sparse.csr_array((len(rows), len(self._scales))), rows), np.flatnonzero(self._kept)

    def _directions(self, wanted: Rows) -> tuple[Rows, np.ndarray]:
        """The contrasts in terms of the orthonormal basis, and whether the columns determine each."""
        carried = wanted.cells @ self._cell_means
        left = wanted.others - carried
        slopes = left[:, self._kept] @ self._inverse.T
        missed = abs(slopes @ self._triangle - left).max(axis=1, initial=0)
        size = np.maximum(abs(wanted.others).max(axis=1, initial=0), abs(wanted.cells).sum(axis=1))
        return Rows(sparse.csr_array(wanted.cells * self._scales), slopes), missed <= ROUNDING * size

    def _orthonormal(self, wanted: Rows) -> Rows:
        directions, known = self._directions(wanted)
        directions = directions.take(np.flatnonzero(known))
        sizes, vectors = np.linalg.eigh(directions.products(directions))
        large = sizes > 1e-10 * sizes.max(initial=0)
        return directions.combined(sparse.csr_array((vectors[:, large] / np.sqrt(sizes[large])).T))

    def _coefficients(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The basis's cells x topics, and its other columns x topics."""
        levels, slopes = (np.zeros((part.shape[1], values.shape[1])) for part in self._basis)
        for run in disk.pieces(len(self._roots), values.shape[1]):
            shares = self._roots[run] * joined(self.sample.joining[run], values)
            levels += self._basis.cells[run].T @ shares
            slopes += self._basis.others[run].T @ shares
        return levels, slopes

    def _errors(
        self, values: np.ndarray, coefficients: tuple[np.ndarray, np.ndarray], width: int
    ) -> Iterator[tuple[Run, np.ndarray, np.ndarray, np.ndarray]]:
        """Runs of clusters, their units' fitted shares and errors, and their rows' stretched residuals."""
        for run in self._sandwich.runs(max(width, values.shape[1])):
            roots = self._roots[run.units]
            expected = _applied(self._basis.take(run.units), coefficients) / roots
            errors = joined(self.sample.joining[run.units], values) - expected
            residuals = self._sandwich.rotated(roots * errors, run) * self._sandwich.stretch[run.rows, None]
            yield run, expected, errors, residuals


def _applied(rows: Rows, coefficients: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    return rows.cells @ coefficients[0] + rows.others @ coefficients[1]
