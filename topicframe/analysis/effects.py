"""How much a topic's expected share differs with a metadata column, other columns being equal."""

import itertools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from topicframe.analysis.chains import depends_on_run
from topicframe.analysis.clusters import Compared, overlooked_groups
from topicframe.analysis.intervals import LEVEL, checked_level, holm
from topicframe.analysis.margins import Change, Margins
from topicframe.analysis.population import Given, Population, columns_read, refuse_circular
from topicframe.analysis.question import Group, Level, Levels, Question, Variable, baselines, groups_of
from topicframe.analysis.regression import Regression
from topicframe.analysis.sample import distinct_rows
from topicframe.analysis.sandwich import Rows
from topicframe.analysis.shrinkage import Shares, Summing
from topicframe.corpus import Corpus
from topicframe.errors import InputError
from topicframe.results.merging import finest
from topicframe.results.record import Record

MAX_CONTRASTS = 20_000  # each is a row of the table for every topic
# An F test needs the covariance of its contrasts, which costs their square and is ill measured for more.
MOST_JOINT = 30
NO_ESTIMATE = "the other columns fix it, or never occur with it"
OUT_OF_RANGE = "the value in at= lies outside the documents' range"
NO_INTERVAL = "it or the baseline rests on a single document or cluster"
REMEDIES = {
    NO_ESTIMATE: ("estimate", "Put fewer in given= or by="),
    OUT_OF_RANGE: ("estimate", "Choose one inside it"),
    NO_INTERVAL: ("interval", "Choose another baseline= or cluster="),
}


@dataclass(frozen=True)
class Effects:
    """Contrasts x topics. The effect of a number is per unit, and its one value and its baseline are None."""

    values: list[Level | None]
    baseline: Level | None
    estimate: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    stderr: np.ndarray
    df: np.ndarray
    p: np.ndarray
    p_adjusted: np.ndarray
    reasons: list[str | None]  # for each contrast, why some of its figures are NaN


class Comparison:
    """What is compared with what. It needs no topics, so one serves any themes and any chain.

    It has a contrast for each value of `of` in each group of `by`. `documents` counts the whole documents
    that each compares, and `fewest` those on its smallest side.
    """

    def __init__(
        self, corpus: Corpus, of: str, given: Given = None, cluster: str | None = None,
        baseline: Levels = None, *, by: str | Sequence[str] | None = None, at: Levels = None,
        weights: str | None = None,
    ) -> None:  # fmt: skip
        self.question = question = Question.asked(corpus, of, by, given, baseline is not None)
        self.name, self.formula, self._corpus = ":".join(question.of), question.formula, corpus
        population = Population.of(corpus, question.formula, cluster, weights)
        columns = [
            Variable.of(corpus, name, population.design, population.covariates) for name in question.of
        ]
        compared = [Compared(column.values, column.levels is None) for column in columns]
        self.population = population = population.clustered(population.documents, compared)
        sample, covariates = population.sample(population.documents)
        self.cluster, self._units = population.cluster, population.documents[sample.first]
        subjects, grouping = (
            [Variable.of(corpus, name, population.design, covariates) for name in names]
            for names in (question.of, question.by)
        )
        self._changes = [
            Change(subject, subject.distinct()[1], place)
            for subject, place in zip(subjects, baselines(subjects, baseline), strict=True)
        ]
        self._groups = groups_of(grouping, at, len(self._units))
        steps = [change for change in self._changes if change.baseline is not None]
        count = len(self._groups) * np.prod([len(step.settings) - 1.0 for step in steps])
        if count > MAX_CONTRASTS:
            raise InputError(f"That makes {count:,.0f} comparisons, above the limit of {MAX_CONTRASTS:,}.")
        values, self.baseline = _labels(steps)
        self.values = values * len(self._groups)
        self.groups = [group.labels for group in self._groups for _ in values]
        self._margins = Margins(population, covariates, sample.weights)
        self._regression = Regression(sample, self._margins.cells, self._margins.columns)
        rows, occurs = zip(
            *(self._margins.contrasts(self._changes, group) for group in self._groups), strict=True
        )
        self._wanted = Rows(
            sparse.vstack([row.cells for row in rows], format="csr"), np.vstack([row.others for row in rows])
        )
        self._in_range = np.repeat([group.is_in_range for group in self._groups], len(values))
        self._is_possible = np.concatenate(occurs) & self._in_range
        counts = [_counts(steps, group, corpus.wholes[self._units]) for group in self._groups]
        self.documents, self.fewest = np.hstack(counts)

    @classmethod
    def of(
        cls, fit: Record, of: str, given: Given = None, cluster: str | None = None, baseline: Levels = None,
        *, by: str | Sequence[str] | None = None, at: Levels = None, weights: str | None = None,
    ) -> "Comparison":  # fmt: skip
        """Without `given`, the other covariates are those of the fit's own formula."""
        given = finest(fit).model.prior_formula() if given is None else given
        comparison = cls(fit.corpus, of, given, cluster, baseline, by=by, at=at, weights=weights)
        refuse_circular(fit, comparison.question.of + comparison.question.by)
        return comparison

    def estimates(self, shares: Shares) -> np.ndarray:
        """Contrasts x topics, without their errors."""
        return self._bounded(self._regression.estimates(self._wanted, shares.values))

    def effects(self, shares: Shares, level: float = LEVEL) -> Effects:
        """What the documents cannot tell is NaN, with a warning."""
        found = self._regression.contrasts(self._wanted, shares.values)
        raw = np.where(self._is_possible[:, None], found.estimate, np.nan)
        doubt = shares.variance_of_differences(raw, partial(self._regression.estimates, self._wanted))
        lower, upper, stderr, p = found.spread.test(raw, checked_level(level), doubt)
        estimate = self._bounded(raw)
        if self._is_difference_of_shares:
            lower, upper = np.minimum(lower, estimate).clip(-1, 1), np.maximum(upper, estimate).clip(-1, 1)
        faults = [~self._in_range, np.isnan(estimate[:, 0]), np.isnan(lower[:, 0])]
        reasons = np.select(faults, [OUT_OF_RANGE, NO_ESTIMATE, NO_INTERVAL], "").tolist()
        self._warn_of_gaps(reasons)
        df = np.where(np.isnan(p), np.nan, found.spread.freedom)
        figures = estimate, lower, upper, stderr, df, p, holm(p)
        return Effects(self.values, self.baseline, *figures, [reason or None for reason in reasons])

    def depends_on_run(self, fit: Record, found: Effects, themes: Summing | None) -> pd.arrays.BooleanArray:
        """For each contrast and, within it, each topic: might another run give another effect?"""
        return depends_on_run(fit, np.indices(found.estimate.shape)[1].ravel(), found, self.estimates, themes)

    def joint_p(self, shares: Shares, p: np.ndarray) -> np.ndarray:
        """Groups x topics: the p-value that `of` matters at none of its values. `p` is each value's own."""
        joint = []
        for group, group_p in zip(self._groups, np.split(p, len(self._groups)), strict=True):
            tested = np.flatnonzero(~np.isnan(group_p[:, 0]))
            # Bonferroni's, where there is no F test.
            found = (np.fmin.reduce(group_p) * len(tested)).clip(max=1)
            if 0 < len(tested) <= MOST_JOINT and (wanted := self._hypothesis(group, tested)) is not None:
                f_test = self._regression.joint_p(wanted, shares.values)
                found = np.where(np.isnan(f_test), found, f_test)
            joint.append(found)
        return np.array(joint)

    def _hypothesis(self, group: Group, tested: np.ndarray) -> Rows | None:
        """The contrasts that must all be 0, or None if they come to one. A curve is tried along its range."""
        changes = [
            Change(variable, settings[np.linspace(0, len(settings) - 1, MOST_JOINT + 1).astype(int)], 0)
            if baseline is None
            else Change(variable, settings, baseline)
            for variable, settings, baseline in self._changes
        ]
        rows, occurs = self._margins.contrasts(changes, group)
        has_slope = any(change.baseline is None for change in self._changes)
        rows = rows.take(np.flatnonzero(occurs) if has_slope else tested)
        return rows if 1 < self._regression.rank(rows) <= MOST_JOINT else None

    def warn_of_overlooked_groups(self, shares: Shares) -> str | None:
        """Name a column, such as the blog where `of` is its party, that the errors should be clustered by."""
        read = {name for term in self.population.terms for name in columns_read(self._corpus, term)}
        compared = distinct_rows(*(change.variable.values for change in self._changes))[1]
        sample = self._regression.sample
        names = overlooked_groups(self._corpus, sample, self._units, compared, shares.values, read)
        if names:
            warnings.warn(
                f"{self.name} is the same within each {' and each '.join(names[:3])}, and those differ "
                f"in their topics, so these intervals are too narrow. Give cluster={names[0]!r}.",
                stacklevel=6,
            )
        return names[0] if names else None

    @property
    def _is_difference_of_shares(self) -> bool:
        return len(self._changes) == 1 and self.baseline is not None

    def _bounded(self, estimate: np.ndarray) -> np.ndarray:
        estimate = np.where(self._is_possible[:, None], estimate, np.nan)
        if self._is_difference_of_shares:
            return estimate / np.maximum(abs(estimate).max(axis=1, keepdims=True), 1)
        return estimate

    def _warn_of_gaps(self, reasons: list[str]) -> None:
        for reason in filter(None, dict.fromkeys(reasons)):
            places = [self._where(place) for place, found in enumerate(reasons) if found == reason]
            (lacking, remedy), where = REMEDIES[reason], ",".join(places[:5]) + ", ..." * (len(places) > 5)
            against = "" if self.baseline is None else f" against {self.baseline!r}"
            message = f"The effect of {self.name}{where}{against} has no {lacking}: {reason}. {remedy}."
            if lacking == "estimate" and len(places) == len(reasons):
                raise InputError(f"{message} The formula was {self.formula!r}.")
            warnings.warn(message, stacklevel=7)

    def _where(self, place: int) -> str:
        pairs = zip(self.question.by, self.groups[place], strict=True)
        group = "".join(f" where {name} is {label!r}" for name, label in pairs)
        return ("" if self.baseline is None else f" at {self.values[place]!r}") + group


def _labels(steps: Sequence[Change]) -> tuple[list[Level | None], Level | None]:
    """The values and the baseline. Those of several factors have colons between."""

    def joined(levels: Sequence[Level]) -> Level | None:
        return ":".join(map(str, levels)) if levels[1:] else next(iter(levels), None)

    levels = [list(step.variable.distinct()[0]) for step in steps]
    baseline = [step_levels.pop(step.baseline or 0) for step_levels, step in zip(levels, steps, strict=True)]
    return list(map(joined, itertools.product(*levels))), joined(baseline)


def _counts(steps: Sequence[Change], group: Group, documents: np.ndarray) -> np.ndarray:
    """For each of a group's contrasts, the whole documents on all its sides, and on the smallest."""
    places = [np.searchsorted(step.settings, step.variable.values[group.units]) for step in steps]
    first, _ = distinct_rows(documents[group.units], *places)
    sizes = np.zeros([1, *(len(step.settings) for step in steps)], int)
    np.add.at(sizes, (np.zeros_like(first), *(place[first] for place in places)), 1)
    total = fewest = sizes
    for axis, step in enumerate(steps, 1):
        base = [step.baseline or 0]
        total = np.delete(total, base, axis) + total.take(base, axis)
        fewest = np.minimum(np.delete(fewest, base, axis), fewest.take(base, axis))
    return np.array([total.ravel(), fewest.ravel()])
