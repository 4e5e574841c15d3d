"""A formula's columns, with the encodings learnt from one corpus and reused on any other."""

import itertools
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from topicframe.corpus.columns import Cells, Columns, are_compact_dates, as_used
from topicframe.corpus.corpus import Corpus
from topicframe.corpus.covariates import Covariate, quoted, spelling
from topicframe.corpus.formula import MAX_COLUMNS, Knots, Piece, parse
from topicframe.errors import InputError

MAX_DESIGN_CELLS = 500_000_000  # documents x columns: 4 GB
FAR = 0.1  # of a covariate's range; a random test set stays closer than this to its training set
FORMER_REACH = 16  # standard deviations, at which designs saved without a reach were clipped
_BLOCK_CELLS, _NARROWEST = 2_000_000, 20  # 16 MB of the matrix; a narrow one needs as much to work in
_COLLINEAR = 1e-10  # of a column's sum of squares: so little that the others leave only rounding error
_CONSTANT = 1e-13  # a standard deviation, as a part of the mean, that is only rounding error
Encoding = dict[str, Any]  # as JSON holds it
Values = Mapping[str, np.ndarray]  # for each variable, the documents' numbers or their levels' positions
Term = tuple[Piece, ...]


@dataclass(frozen=True)
class Design:
    """There is no intercept. Factors are contrasts with their first level, and numbers are standardised."""

    formula: str
    variables: dict[str, Cells | None]  # each factor's levels, or None for a number
    encodings: dict[str, Encoding]  # for each piece that is no factor: its knots, centre and scale
    dropped: tuple[int, ...] = ()  # columns that the others determine, such as an interaction's empty cells
    compact_dates: tuple[str, ...] = ()  # variables in which a number such as 202103 is a date

    @staticmethod
    def variables_of(formula: str) -> list[str]:
        """The metadata columns that a formula reads, as it spells them."""
        return list(dict.fromkeys(name for piece in _pieces(formula) for name in piece.variables))

    @classmethod
    def learn(cls, formula: str, corpus: Corpus) -> "Design":
        """Refuses a term that adds nothing to those before it."""
        factors = {name for piece in _pieces(formula) if piece.function == "C" for name in piece.variables}
        numeric = [name for name in cls.variables_of(formula) if name not in factors]
        # This is decided once, since a few new documents could not show that 202103 is a month.
        dated = tuple(n for n in numeric if are_compact_dates(corpus.metadata[spelling(n, corpus.metadata)]))
        metadata = _as_used(corpus, numeric, dated)
        design = replace(cls.encode(formula, metadata), compact_dates=dated)
        design.check_width(parse(formula))
        if len(corpus) * len(design.names) > MAX_DESIGN_CELLS:
            raise InputError(
                f"The formula makes {len(design.names):,} columns for {len(corpus):,} documents, above the "
                f"limit of {MAX_DESIGN_CELLS:,} cells. Use fewer levels or terms."
            )
        new = independent(design.gram(design.read(metadata), len(corpus)))[1:]
        useful = set(itertools.compress(design.terms, new))
        if idle := next((term for term in design.terms if term not in useful), None):
            raise InputError(
                f"In the formula {formula!r}, {idle} is collinear: the terms before it determine it in "
                "these documents. Leave it out, or one of those."
            )
        return replace(design, dropped=tuple(np.flatnonzero(~new).tolist()))

    @classmethod
    def encode(cls, formula: str, metadata: Columns) -> "Design":
        """A design with every column, collinear or not."""
        pieces = _pieces(formula)
        variables: dict[str, Cells | None] = {}
        values = {}
        for name in cls.variables_of(formula):
            column = Covariate.of(name, metadata[spelling(name, metadata)])
            uses = {piece.function for piece in pieces if name in piece.variables}
            if "C" in uses and uses - {"C", ""}:
                raise InputError(f"The formula uses {name!r} both as a factor and as a number. Choose one.")
            if "C" not in uses and (uses != {""} or column.holds_numbers()):
                variables[name], values[name] = None, column.numbers()
            else:
                variables[name] = column.levels()
            if len(variables[name] or column.distinct) < 2:
                raise InputError(
                    f"The column {name!r} is the same in every document, so it explains nothing."
                )
        encodings = {p.label: _encoding(p, values) for p in pieces if variables[p.variables[0]] is None}
        return cls(formula, variables, encodings)

    def extended(self, corpus: Corpus) -> "Design":
        """For an update: the same columns, with new knots and scales where documents lie past the old."""
        values, encodings = self.values_of(corpus), dict(self.encodings)
        for piece in _pieces(self.formula):
            if piece.label in encodings and _overshoot(piece, encodings[piece.label], values) > 0:
                encodings[piece.label] = _encoding(piece, values)
        return replace(self, encodings=encodings)

    def to_json(self) -> dict[str, Any]:
        return deepcopy(
            {"formula": self.formula, "variables": self.variables, "encodings": self.encodings}
        ) | {"dropped": list(self.dropped), "compact_dates": list(self.compact_dates)}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Design":
        try:
            parts = saved["formula"], dict(saved["variables"]), deepcopy(dict(saved["encodings"]))
            design = cls(*parts, tuple(saved["dropped"]), tuple(saved.get("compact_dates", ())))
            design.check_width(parse(design.formula))
        except (KeyError, TypeError, IndexError, ValueError) as error:
            raise InputError(f"The saved formula is damaged: {error}") from None
        return design

    @property
    def names(self) -> list[str]:
        """A label for each column."""
        return [name for name, _ in self._columns]

    @property
    def terms(self) -> list[str]:
        """For each column, its term's label."""
        return [term for _, term in self._columns]

    def matrix(self, corpus: Corpus) -> np.ndarray:
        """Documents x columns. A row depends on that document alone."""
        matrix, values = np.empty((len(corpus), len(self.names))), self.values_of(corpus)
        for piece in _pieces(self.formula) if len(corpus) else ():
            if piece.label in self.encodings and _overshoot(piece, self.encodings[piece.label], values) > FAR:
                warnings.warn(
                    f"In some documents, {piece.label} lies far outside the fit's training range. "
                    "They are treated as if it lay at the edge. To learn from them, update the fit.",
                    stacklevel=2,
                )
        for rows, block in self.blocks(values, len(corpus)):
            matrix[rows] = block
        return matrix

    def read(self, metadata: Columns) -> dict[str, np.ndarray]:
        """The variables' values, checked."""
        values = {}
        for name, levels in self.variables.items():
            try:
                column = spelling(name, metadata)
            except InputError as error:
                raise InputError(f"The formula {self.formula!r} needs {quoted(name)}. {error}") from None
            found = Covariate.of(name, metadata[column])
            values[name] = found.numbers() if levels is None else found.positions(levels)
        return values

    def rows(self, values: Values) -> np.ndarray:
        """The matrix for these values, which need not be any document's."""
        columns = [self.term_columns(term, values) for term in parse(self.formula)]
        return np.delete(np.hstack(columns), self.dropped, axis=1)

    def term_columns(self, term: Term, values: Values) -> np.ndarray:
        """One term's part of the matrix, before any column is dropped."""
        product, *others = (self._block(piece, term, values) for piece in term)
        for block in others:
            product = (product[:, :, None] * block[:, None, :]).reshape(len(block), -1)
        return product

    def width(self, term: Term) -> int:
        return math.prod(len(self._labels(piece, term)) for piece in term)

    def blocks(self, values: Values, count: int) -> Iterator[tuple[slice, np.ndarray]]:
        """The matrix, a few megabytes at a time."""
        step = _BLOCK_CELLS // max(len(self.names) + len(self.dropped), _NARROWEST)
        for start in range(0, count, step):
            run = slice(start, start + step)
            yield run, self.rows({name: column[run] for name, column in values.items()})

    def gram(self, values: Values, count: int) -> np.ndarray:
        """X'X, with an intercept in front."""
        gram = np.zeros((len(self.names) + 1,) * 2)
        for _, block in self.blocks(values, count):
            with_intercept = np.column_stack([np.ones(len(block)), block])
            gram += with_intercept.T @ with_intercept
        return gram

    def values_of(self, corpus: Corpus) -> dict[str, np.ndarray]:
        """The variables' values in these documents, with dates taken as the fit's were."""
        numeric = [name for name, levels in self.variables.items() if levels is None]
        return self.read(_as_used(corpus, numeric, self.compact_dates))

    def _block(self, piece: Piece, term: Term, values: Values) -> np.ndarray:
        name, relative = piece.variables[0], self._has_margin(piece, term)
        if (levels := self.variables[name]) is not None:
            return (values[name][:, None] == np.arange(int(relative), len(levels))).astype(float)
        encoding = self.encodings[piece.label]
        numbers = piece.numbers(values, dict(encoding["curve"]))
        centre, scale = np.array(encoding["centre"]), np.array(encoding["scale"])
        # A prior is the exponential of these columns, so one far-off number would overflow it.
        reach = encoding.get("reach", FORMER_REACH) * scale
        return (numbers.clip(centre - reach, centre + reach) - centre * relative) / scale

    def _has_margin(self, piece: Piece, term: Term) -> bool:
        """If the term without this piece is there too, dropping a level or centring loses nothing."""
        return frozenset(other.label for other in term if other is not piece) in self._term_sets

    @cached_property
    def _term_sets(self) -> set[frozenset[str]]:
        return {frozenset(piece.label for piece in term) for term in ((), *parse(self.formula))}

    def _labels(self, piece: Piece, term: Term) -> list[str]:
        if (levels := self.variables[piece.variables[0]]) is not None:
            return [f"{piece.label}[{level}]" for level in levels[self._has_margin(piece, term) :]]
        count = len(self.encodings[piece.label]["scale"])
        return [f"{piece.label}[{number + 1}]" for number in range(count)] if count > 1 else [piece.label]

    @cached_property
    def _columns(self) -> list[tuple[str, str]]:
        every = [
            (":".join(labels), ":".join(piece.label for piece in term))
            for term in parse(self.formula)
            for labels in itertools.product(*(self._labels(piece, term) for piece in term))
        ]
        return [column for place, column in enumerate(every) if place not in self.dropped]

    def check_width(self, terms: Sequence[Term]) -> None:
        if (width := sum(map(self.width, terms))) > MAX_COLUMNS:
            sizes = [
                f"{name} has {len(levels):,} levels" for name, levels in self.variables.items() if levels
            ]
            raise InputError(
                f"The formula {self.formula!r} makes {width:,} columns, above the limit of {MAX_COLUMNS:,}. "
                f"Use fewer terms, or merge levels ({'; '.join(sizes) or 'there are no factors'})."
            )


def independent(gram: np.ndarray) -> np.ndarray:
    """Which columns are no combination of those before them, by a Cholesky factoring that skips the rest."""
    factor, new = np.zeros(gram.shape), np.zeros(len(gram), bool)
    for place in range(len(gram)):
        left = gram[place:, place] - factor[place:, :place] @ factor[place, :place]
        if left[0] > _COLLINEAR * gram[place, place]:
            new[place], factor[place:, place] = True, left / math.sqrt(left[0])
    return new


def _as_used(corpus: Corpus, variables: Sequence[str], dated: Sequence[str]) -> Columns:
    is_dated = {name.strip().casefold(): name in dated for name in variables}
    return {
        name: as_used(name, column, is_dated[key]) if (key := name.strip().casefold()) in is_dated else column
        for name, column in corpus.metadata.items()
    }


def _pieces(formula: str) -> list[Piece]:
    return list({piece.label: piece for term in parse(formula) for piece in term}.values())


def _encoding(piece: Piece, values: Values) -> Encoding:
    curve: Knots = {}
    numbers = piece.numbers(values, curve)
    centre, scale = numbers.mean(axis=0), numbers.std(axis=0)
    if (scale <= _CONSTANT * abs(centre)).any():
        raise InputError(f"{piece.label} is the same in every document, so it explains nothing.")
    # In standard deviations, and rounded up so that it does not give away any one document's value.
    reach = math.ceil((abs(numbers - centre) / scale).max() + 0.5)
    return {"curve": curve, "centre": centre.tolist(), "scale": scale.tolist(), "reach": reach}


def _overshoot(piece: Piece, encoding: Encoding, values: Values) -> float:
    """How far the values go past those that the encoding can tell apart, as a part of that range."""
    curve = encoding["curve"]
    if "lower_bound" in curve:
        if piece.options.get("period"):
            return 0.0
        x, low, high = piece.argument(values), curve["lower_bound"], curve["upper_bound"]
        return float(max(low - x.min(), x.max() - high) / (high - low))
    standard = (piece.numbers(values, dict(curve)) - encoding["centre"]) / encoding["scale"]
    return float((abs(standard).max() / encoding.get("reach", FORMER_REACH) - 1) / 2)
