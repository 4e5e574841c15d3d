"""Each topic's share as a smooth curve over a number or date, with one for each value of another column."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy import sparse
from scipy.interpolate import CubicSpline
from scipy.special import chdtri, ndtri, stdtr

from topicframe.analysis.axes import Axis, break_points, crossed
from topicframe.analysis.intervals import LEVEL
from topicframe.analysis.means import Means
from topicframe.analysis.population import Population
from topicframe.analysis.question import Levels
from topicframe.analysis.regression import Contrasts, Regression
from topicframe.analysis.sample import Sample
from topicframe.analysis.sandwich import Rows
from topicframe.analysis.shrinkage import Shares
from topicframe.corpus import Corpus
from topicframe.corpus.formula import MAX_COLUMNS
from topicframe.errors import InputError, whole_number

POINTS = 50  # at which a curve is reported
FEWEST_VALUES, FEWEST_DOCUMENTS, FEWEST_CLUSTERS = 3, 12, 4  # below these a group gets no curve
MOST_FREEDOM = 12  # of a spline whose df is not given
# The chance that noise in any of the topics makes a straight line bend. A lower one misses real bends, and
# the band then covers less: `tests.benchmarks.effects_designs` measures both.
FALSE_BEND = 0.1
FALSE_WIGGLE = 0.05  # the same for each further bend of one topic that does bend
EPISODE_FREEDOM = 9  # what it takes to follow a rise and fall within a quarter of the range


@dataclass(frozen=True)
class Curve:
    """`figures` has a row for each of the positions. A natural cubic spline with one `df` is a line."""

    positions: np.ndarray
    figures: Means
    df: int


class Points(NamedTuple):
    """Some documents as units, with each unit's place on the axis, its group and its other columns."""

    sample: Sample
    x: np.ndarray
    groups: np.ndarray
    columns: np.ndarray


def ordered_first(corpus: Corpus, names: Sequence[str]) -> list[str]:
    """A chart's columns, with any number or date first, to be its horizontal axis."""
    if len(names) == 1:  # reading a column is slow
        return list(names)
    return sorted(names, key=lambda name: Axis.of(corpus, name).positions is None)


def trends(
    population: Population, shares: Shares, axis: Axis, groups: Axis | None = None,
    wanted: Collection[int] | None = None, df: int | dict[int, int] | None = None, knots: Levels = None,
    level: float = LEVEL,
) -> dict[int, Curve]:  # fmt: skip
    """The curves by the code of their group, or under 0. A group with too few documents for one has none.

    A curve may bend at `knots`, or has `df` degrees of freedom, which may differ by group.
    """
    if axis.positions is None:
        raise InputError(f"A trend needs numbers or dates, and {axis.name!r} holds {axis.values[0]!r:.40}.")
    if df is not None and knots is not None:
        raise InputError("Give df= or breaks= for a curve, not both.")
    curves = _curves(population, shares, axis, groups, wanted, df, knots, level)
    if df is None and knots is None and (lines := [code for code, curve in curves.items() if curve.df == 1]):
        # A slight bend may have gone unseen, so the band of a line also holds that of a curve with one.
        for code, bent in _curves(population, shares, axis, groups, lines, 2, None, level).items():
            share, lower, upper = curves[code].figures
            figures = Means(
                share, np.minimum(lower, bent.figures.lower), np.maximum(upper, bent.figures.upper)
            )
            curves[code] = replace(curves[code], figures=figures)
    return curves


def _curves(
    population: Population, shares: Shares, axis: Axis, groups: Axis | None, wanted: Collection[int] | None,
    df: int | dict[int, int] | None, knots: Levels, level: float,
) -> dict[int, Curve]:  # fmt: skip
    documents, codes = crossed([axis] if groups is None else [axis, groups])
    x, members = np.array(axis.positions)[codes[0]], codes[-1] * (groups is not None)

    def points_of(rows: np.ndarray, codes: np.ndarray = members) -> Points:
        sample, covariates = population.sample(documents[rows], x[rows], codes[rows])
        first = rows[sample.first]
        return Points(sample, x[first], codes[first], population.columns(covariates, len(first)))

    order, chosen, found = np.argsort(members, kind="stable"), {}, {}
    for rows in np.split(order, np.flatnonzero(np.diff(members[order])) + 1):
        code = int(members[rows[0]])
        if len(rows) >= FEWEST_DOCUMENTS and (wanted is None or code in wanted):
            points, asked = points_of(rows), df.get(code) if isinstance(df, dict) else df
            if _is_enough(points):
                chosen[code] = points, _knots(points, shares, np.ptp(x), asked, knots)
    if population.terms and chosen:  # the other columns have the same slopes in every group
        every = points_of(np.arange(len(x)))
        kept = points_of(np.flatnonzero(np.isin(members, list(chosen))))
        centre = every.sample.weights @ every.columns / len(every.x)
        found = _splines(kept, {code: of_group for code, (_, of_group) in chosen.items()}, centre, shares)
    elif chosen:
        # A group that lacks a topic cannot show how unevenly documents hold it, so all share one dispersion.
        dispersion = (
            None if groups is None else _dispersion(points_of(np.arange(len(x)), 0 * members), shares)
        )
        for code, (points, of_group) in chosen.items():
            found |= _splines(points, {code: of_group}, np.zeros(0), shares, dispersion)
    return {
        code: Curve(
            _grid(chosen[code][1]),
            Means.of(of_group.estimate, of_group.spread, shares, level),
            len(chosen[code][1]) - 1,
        )
        for code, of_group in found.items()
        if not np.isnan(of_group.estimate).any()
    }


def _is_enough(points: Points) -> bool:
    enough_units = len(points.x) >= FEWEST_DOCUMENTS and points.sample.clusters[-1] + 1 >= FEWEST_CLUSTERS
    return enough_units and len(np.unique(points.x)) >= FEWEST_VALUES


def _knots(points: Points, shares: Shares, span: float, df: int | None, breaks: Levels) -> np.ndarray:
    """The ends, and where the curve may bend between them."""
    distinct = np.unique(points.x)
    if breaks is not None:
        inner = break_points(breaks)[1]
        return np.array([distinct[0], *inner[(distinct[0] < inner) & (inner < distinct[-1])], distinct[-1]])
    df = _supported_freedom(points, shares, span) if df is None else whole_number("df", df, most=100)
    return np.quantile(distinct, np.linspace(0, 1, min(df + 1, len(distinct))))


def _supported_freedom(points: Points, shares: Shares, span: float) -> int:
    """One for a line, unless some topic clearly bends. All topics share it, so that their curves sum to 1.

    Polynomials of rising degree are tested in turn. A curve that bends gets a degree more than the evidence
    asks for, since a band around a curve that is too stiff would miss the truth.
    """
    distinct, ranks = np.unique(points.x, return_inverse=True)
    clusters, width = points.sample.clusters[-1] + 1, points.columns.shape[1]
    affordable = max(_affordable_knots(clusters), min(clusters / 3, EPISODE_FREEDOM))
    limits = affordable, len(distinct) - 1, max(MOST_FREEDOM * np.ptp(distinct) / span, 2)
    most = round(min(limits))
    powers = legvander(2 * np.arange(len(distinct)) / ranks.max() - 1, most)[:, 2:]
    polynomials = np.column_stack([(distinct - distinct[0]) / np.ptp(distinct), powers])
    columns = np.column_stack([points.columns, polynomials[ranks]])
    regression = Regression(points.sample, np.zeros_like(ranks), columns)
    rows, places = regression.successive_columns()
    if not len(bends := np.flatnonzero(places > width)):
        return 1
    found = regression.contrasts(rows.take(bends), shares.values)
    # The polynomials are orthonormal, so they share one variance, which few clusters measure far better than
    # each one's own. That would also count a hump's height as noise, just where the polynomial looks for it.
    error = np.sqrt(np.maximum(found.spread.variance.mean(axis=0), 1e-24))
    spare = max(clusters - len(places) - 1, 1)
    freedom = np.clip(np.nansum(found.spread.freedom), 1, spare)
    tails = np.nan_to_num(stdtr(freedom, -abs(found.estimate) / error), nan=0.5)
    evidence = ndtri(tails.clip(1e-300)) ** 2
    does_bend = np.cumsum(evidence - chdtri(1, FALSE_BEND / evidence.shape[1]), axis=0).max(axis=0) > 0
    needed = np.cumsum(evidence - chdtri(1, FALSE_WIGGLE), axis=0).argmax(axis=0)[does_bend] + 2
    return min(int(needed.max()) + 1, most) if len(needed) else 1


def _affordable_knots(size: int) -> float:
    """A spline's best number of knots grows about as the cube root of the sample does, or more slowly."""
    return 1.5 * size ** (1 / 3)


def _grid(knots: np.ndarray) -> np.ndarray:
    return np.linspace(knots[0], knots[-1], POINTS)


def _basis(knots: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Without the first function, since together they would span the intercept."""
    return CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")(x)


def _splines(
    points: Points, knots: dict[int, np.ndarray], centre: np.ndarray, shares: Shares,
    dispersion: np.ndarray | None = None,
) -> dict[int, Contrasts]:  # fmt: skip
    """Each group's curve, with the other columns at `centre`. The groups' codes must be in order."""
    if sum(map(len, knots.values())) > MAX_COLUMNS:
        raise InputError(f"{len(knots):,} curves are too many to adjust together. Leave out given=.")
    codes = np.array(list(knots))
    owners = np.repeat(codes, POINTS)
    grid = np.concatenate([_grid(of_group) for of_group in knots.values()])

    def design(x: np.ndarray, groups: np.ndarray, others: np.ndarray) -> np.ndarray:
        return np.hstack(
            [*(_basis(of_group, x) * (groups == code)[:, None] for code, of_group in knots.items()), others]
        )

    cells = sparse.eye_array(len(codes), format="csr")[np.searchsorted(codes, owners)]
    wanted = Rows(cells, design(grid, owners, np.tile(centre, (len(grid), 1))))
    columns = design(points.x, points.groups, points.columns)
    regression = Regression(points.sample, np.searchsorted(codes, points.groups), columns)
    return {
        code: regression.contrasts(wanted.take(np.flatnonzero(owners == code)), shares.values, dispersion)
        for code in knots
    }


def _dispersion(points: Points, shares: Shares) -> np.ndarray:
    """About one flexible curve through all the groups."""
    distinct = np.unique(points.x)
    count = min(MOST_FREEDOM + 1, len(distinct), round(_affordable_knots(len(points.x))))
    columns = _basis(np.quantile(distinct, np.linspace(0, 1, count)), points.x)
    level = Rows(sparse.eye_array(1, format="csr"), columns[:1])
    return Regression(points.sample, points.groups, columns).contrasts(level, shares.values).dispersion
