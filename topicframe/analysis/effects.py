"""How much a topic's expected share differs with a metadata column, other columns being equal."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from topicframe.analysis.naming import column_name
from topicframe.analysis.regression import contrasts
from topicframe.analysis.sample import Sample, clusters_of, distinct_rows
from topicframe.analysis.shrinkage import Shares
from topicframe.corpus import Corpus
from topicframe.corpus.covariates import Covariate, is_missing, quoted, spelling
from topicframe.corpus.design import MAX_DESIGN_CELLS, Design, Values
from topicframe.errors import InputError
from topicframe.results.record import Record

Given = str | Sequence[str] | None


@dataclass(frozen=True)
class Effects:
    """Values x topics. The effect of a number is per unit, and its one value and its baseline are None."""

    values: list[Any]
    baseline: Any
    estimate: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


@dataclass(frozen=True)
class Comparison:
    """What is compared with what. It needs no topics, so one serves any themes and any chain."""

    name: str
    formula: str
    values: list[Any]
    baseline: Any
    sample: Sample
    columns: np.ndarray  # units x the design's columns, the intercept first
    differences: np.ndarray  # values x those columns: the mean change, were every unit given that value

    @classmethod
    def of(
        cls, fit: Record, of: str, given: Given = None, cluster: str | None = None, baseline: Any = None
    ) -> "Comparison":
        """Without `given`, the other covariates are those of the fit's own formula."""
        given = getattr(fit.model, "prevalence", None) if given is None else given
        return cls.within(fit.corpus, of, given, cluster, baseline)

    @classmethod
    def within(
        cls, corpus: Corpus, of: str, given: Given = None, cluster: str | None = None, baseline: Any = None
    ) -> "Comparison":
        name, as_factor = _subject(corpus, of)
        others = _as_formula(corpus, given)
        read = {own: spelling(own, corpus.metadata) for own in Design.variables_of(others)} if others else {}
        documents = _complete(corpus, {name, *read.values()})
        metadata = {
            column: [corpus.metadata[column][d] for d in documents.tolist()]
            for column in {name, *read.values()}
        }
        formula = others
        if name not in read.values() or as_factor:
            as_factor |= baseline is not None
            formula = " + ".join(filter(None, [f"C({quoted(name)})" if as_factor else quoted(name), others]))
        design = Design.encode(formula, metadata)
        covariates = design.read(metadata)
        _, keys = distinct_rows(*covariates.values())
        sample = Sample.of(corpus, documents, keys, clusters_of(corpus, cluster))
        covariates = {own: column[sample.first] for own, column in covariates.items()}
        count = len(sample.first)
        if count * len(design.names) > MAX_DESIGN_CELLS:
            raise InputError(f"The formula {formula!r} makes too many columns for {count:,} documents.")
        columns = np.ones((count, len(design.names) + 1))
        for run, block in design.blocks(covariates, count):
            columns[run, 1:] = block
        spellings = [own for own in design.variables if spelling(own, metadata) == name]
        values, baseline, differences = _differences(design, covariates, spellings, baseline)
        return cls(name, formula, values, baseline, sample, columns, np.insert(differences, 0, 0, axis=1))

    def effects(self, shares: Shares) -> Effects:
        """What the documents cannot tell is NaN, with a warning."""
        found = contrasts(self.columns, self.differences, self.sample, shares.values)
        estimate = found.estimate
        lower, upper = found.spread.bounds(estimate, shares.variance_of_differences(estimate))
        if self.baseline is not None:
            estimate = estimate / np.maximum(abs(estimate).max(axis=1, keepdims=True), 1)
            lower, upper = np.minimum(lower, estimate).clip(-1, 1), np.maximum(upper, estimate).clip(-1, 1)
        self._own_up(
            np.isnan(estimate[:, 0]), "estimate",
            f"in {self.formula!r} the other columns fix it, or never occur with it. Put fewer in given=",
        )  # fmt: skip
        self._own_up(
            np.isnan(lower[:, 0]) & ~np.isnan(estimate[:, 0]), "interval",
            "it or the baseline rests on a single document or cluster. Choose another baseline= or cluster=",
        )  # fmt: skip
        return Effects(self.values, self.baseline, estimate, lower, upper)

    def _own_up(self, lacking: np.ndarray, what: str, why: str) -> None:
        if lacking.any():
            values = [repr(value) for value, lacks in zip(self.values, lacking, strict=True) if lacks]
            listed = ", ".join(values[:5]) + ", ..." * (len(values) > 5)
            where = "" if self.baseline is None else f" at {listed} against {self.baseline!r}"
            message = f"The effect of {self.name}{where} has no {what}: {why}."
            if what == "estimate" and lacking.all():
                raise InputError(message)
            warnings.warn(message, stacklevel=7)


def _subject(corpus: Corpus, of: str) -> tuple[str, bool]:
    """The column, and whether it was written as C(column)."""
    if isinstance(of, str) and of not in corpus.metadata and of.startswith("C(") and of.endswith(")"):
        return column_name(corpus, of[2:-1].strip("` ")), True
    return column_name(corpus, of), False


def _as_formula(corpus: Corpus, given: Given) -> str:
    """A formula from a formula, a list of columns, or columns with commas between."""
    if isinstance(given, str):
        known = {name.strip().casefold() for name in corpus.metadata}
        parts = [given] if given.strip().casefold() in known else given.split(",")
        if not all(part.strip().casefold() in known for part in parts):
            return given.strip().removeprefix("~").strip()
        given = parts
    if given is not None and not isinstance(given, list | tuple):
        raise InputError(f'given must be a formula such as "region + year", not {given!r:.40}.')
    return " + ".join(quoted(column_name(corpus, name)) for name in given or ())


def _complete(corpus: Corpus, names: set[str]) -> np.ndarray:
    """The documents that have tokens, and a value in each of these columns."""
    filled = corpus.lengths > 0
    gaps = {
        name: filled & np.fromiter(map(is_missing, corpus.metadata[name]), bool) for name in sorted(names)
    }
    lost, lacking = (
        np.any(list(gaps.values()), axis=0),
        " or ".join(name for name in gaps if gaps[name].any()),
    )
    if lost.sum() == filled.sum():
        raise InputError(f"Every document that has tokens lacks a value for {lacking}.")
    if lost.any():
        warnings.warn(
            f"Left out for having no value for {lacking}: {lost.sum():,} of {filled.sum():,} documents.",
            stacklevel=7,
        )
    return np.flatnonzero(filled & ~lost)


def _differences(
    design: Design, covariates: Values, names: list[str], baseline: Any
) -> tuple[list[Any], Any, np.ndarray]:
    """The values, the baseline, and the mean change of the design's row from that to each of them."""
    x, levels = covariates[names[0]], design.variables[names[0]]
    rest = [column for name, column in covariates.items() if name not in names]
    # Units that differ only in this column would be given the same rows.
    first, alike = distinct_rows(x if levels is None else 0 * x, *rest)
    weights, x = np.bincount(alike) / len(alike), x[first]
    kinds = {name: column[first] for name, column in covariates.items()}

    def mean_row(at: np.ndarray, scale: Any = 1.0) -> np.ndarray:
        blocks, scaled = design.blocks(kinds | dict.fromkeys(names, at), len(at)), weights * scale
        return np.sum([scaled[run] @ block for run, block in blocks], axis=0)

    if levels is None and (baseline is not None or set(x) == {0, 1}):
        levels = [int(number) if number.is_integer() else number for number in np.unique(x).tolist()]
    if levels is None:
        # A step of at least the values' own spacing also sees a formula that jumps.
        step = max(np.ptp(x) / 200, np.diff(np.unique(x)).min() / 2)
        low, high = np.maximum(x - step, x.min()), np.minimum(x + step, x.max())
        return [None], None, (mean_row(high, 1 / (high - low)) - mean_row(low, 1 / (high - low)))[None]
    base = 0 if baseline is None else int(Covariate.of(names[0], [baseline]).positions(levels)[0])
    settings = np.arange(len(levels)) if design.variables[names[0]] else np.array(levels, float)
    rows = np.array([mean_row(np.full(len(x), setting)) for setting in settings])
    return levels[:base] + levels[base + 1 :], levels[base], np.delete(rows - rows[base], base, axis=0)
