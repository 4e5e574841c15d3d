"""What a table of effects is asked: the columns to compare, the groups to do it in, and the formula."""

import itertools
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from topicframe.analysis.naming import column_name
from topicframe.analysis.population import Given, as_formula, columns_read
from topicframe.corpus import Corpus
from topicframe.corpus.covariates import Covariate, level_key, quoted, spelling
from topicframe.corpus.design import Design, Values
from topicframe.corpus.formula import parse
from topicframe.errors import InputError

Level = str | int | float | bool
Levels = Level | Sequence[Level] | None
SCALE_POINTS = 7  # a number with no more values than a survey's scale is shown at each of them


class Mention(NamedTuple):
    """A metadata column, and how it was written if not bare: as C(year), say, or bs(year, df=4)."""

    column: str
    written: str | None = None


@dataclass(frozen=True)
class Question:
    of: list[str]
    by: list[str]
    formula: str

    @classmethod
    def asked(
        cls, corpus: Corpus, of: str, by: str | Sequence[str] | None, given: Given, has_baseline: bool
    ) -> "Question":
        """The formula is `given`, with the interaction of `of` and `by` if it has no term of them all."""
        subjects, groups = _mentions(corpus, of, ":"), _mentions(corpus, by, ",")
        mentions, others = subjects + groups, as_formula(corpus, given)
        columns = [mention.column for mention in mentions]
        if len(set(columns)) < len(columns) or not subjects:
            raise InputError(f"Name each column once in of= and by=, not {', '.join(columns) or 'none'}.")
        terms = parse(others) if others else ()
        read = [columns_read(corpus, term) for term in terms]

        def pieces(mention: Mention) -> str:
            alone = [term for term, names in zip(terms, read, strict=True) if names == {mention.column}]
            labels = [piece.label if piece.function else quoted(piece.label) for (piece, *_) in alone]
            bare = quoted(mention.column)
            default = f"C({bare})" if has_baseline and subjects == [mention] else bare
            # As a factor, a column of 0 or 1 makes cells with the others, which cost less than columns.
            if mentions[1:] and _is_indicator(corpus.metadata[mention.column]):
                default, labels = f"C({bare})", [label for label in labels if label != bare]
            return mention.written or " + ".join(labels) or default

        formula = others
        if any(mention.written for mention in mentions) or not any(set(columns) <= names for names in read):
            parts = list(map(pieces, mentions))
            product = " * ".join(f"({part})" if " + " in part and parts[1:] else part for part in parts)
            formula = " + ".join(filter(None, [product, others]))
        return cls(columns[: len(subjects)], columns[len(subjects) :], formula)


def _is_indicator(cells: Sequence[object]) -> bool:
    return all(cell is None or (type(cell) in (int, float) and cell in (0, 1)) for cell in cells)


def _mentions(corpus: Corpus, given: str | Sequence[str] | None, separator: str) -> list[Mention]:
    if given is None:
        return []
    if isinstance(given, list | tuple):
        return [mention for part in given for mention in _mentions(corpus, part, separator)]
    if not isinstance(given, str):
        raise InputError(f"Give a metadata column by its name, not as {given!r:.40}.")
    with suppress(InputError):  # a column's own name may hold any sign
        return [Mention(column_name(corpus, given))]
    if len(parts := re.split(rf"{separator}(?![^(]*\))", given)) > 1:
        return _mentions(corpus, parts, separator)
    if factor := re.fullmatch(r"\s*C\((.*)\)\s*", given):
        column = column_name(corpus, factor[1].strip("` "))
        return [Mention(column, f"C({quoted(column)})")]
    if set(given).isdisjoint("(*+"):
        return [Mention(column_name(corpus, given.strip("` ")))]
    (piece, *others), *more = parse(given)
    if others or more or len(piece.variables) > 1:
        raise InputError(
            f"Write {given!r} as one column, or an interaction as treatment:party. Put the rest in given=."
        )
    return [Mention(spelling(piece.variables[0], corpus.metadata), piece.label if piece.function else None)]


@dataclass(frozen=True)
class Variable:
    """A column as the formula reads it, which may be under several spellings."""

    column: str
    spellings: list[str]
    values: np.ndarray  # each unit's number, or the place of its level
    levels: list[Level] | None

    @classmethod
    def of(cls, corpus: Corpus, column: str, design: Design, covariates: Values) -> "Variable":
        names = [name for name in design.variables if spelling(name, corpus.metadata) == column]
        if len({design.variables[name] is None for name in names}) > 1:
            raise InputError(f"The formula uses {column!r} both as a factor and as a number. Choose one.")
        return cls(column, names, covariates[names[0]], design.variables[names[0]])

    @cached_property
    def is_factor(self) -> bool:
        """A number that is only ever 0 or 1 counts as one."""
        return bool(self.levels or np.isin(self.values, (0, 1)).all())

    def distinct(self) -> tuple[list[Level], np.ndarray]:
        """Its levels or numbers, as they are shown and as the design takes them."""
        settings = np.unique(self.values)
        return self.levels or _shown(settings), settings

    def chosen(self, at: Levels) -> tuple[list[Level], np.ndarray]:
        """Likewise for the values `at`. By default a number with many values is taken at its quartiles."""
        if at is not None:
            cells = listed(at, ",")
            given = Covariate.of(self.column, cells)
            if self.levels:
                places = given.positions(self.levels)
                return [self.levels[place] for place in places], places
            is_date = all(isinstance(cell, str) and "-" in cell.strip()[1:] for cell in cells)
            return cells if is_date else _shown(given.numbers()), given.numbers()
        if self.levels or len(np.unique(self.values)) <= SCALE_POINTS:
            return self.distinct()
        quartiles = np.unique(np.quantile(self.values, [0.25, 0.5, 0.75], method="nearest"))
        return _shown(quartiles), quartiles


def baselines(variables: Sequence[Variable], baseline: Levels) -> list[int | None]:
    """For each column of `of`, the place of its baseline among its values. None asks for a number's slope."""
    given: list[Level | None] = [None] * len(variables)
    if baseline is not None:
        parts = listed(baseline, ":" if variables[1:] else None)
        if len(parts) == len(variables):
            given = list(parts)
        for part in parts if len(parts) != len(variables) else ():
            has_it = [level_key(part) in map(level_key, variable.distinct()[0]) for variable in variables]
            if len(parts) > len(variables) or sum(has_it) != 1:
                raise InputError("Give a baseline for each column of of=, as in 'control:left'.")
            given[has_it.index(True)] = part
    places: list[int | None] = []
    for variable, level in zip(variables, given, strict=True):
        if level is not None:
            places.append(int(Covariate.of(variable.column, [level]).positions(variable.distinct()[0])[0]))
        else:
            places.append(0 if variable.is_factor else None)
    return places


class Group(NamedTuple):
    """Where an effect is taken: among the units at some levels, with any numbers set to some values."""

    labels: tuple[Level, ...]
    units: np.ndarray
    settings: dict[str, float]
    is_in_range: bool


def groups_of(variables: Sequence[Variable], at: Levels, count: int) -> list[Group]:
    """`at` is for the first number among the columns of `by`, or else for the first of them."""
    if at is not None and not variables:
        raise InputError("at= gives values of the column in by=, which is not given.")
    target = next(
        (variable for variable in variables if not variable.is_factor), variables[0] if variables else None
    )
    choices = [
        zip(*variable.chosen(at if variable is target else None), strict=True) for variable in variables
    ]
    groups = []
    for combination in itertools.product(*choices):
        inside, settings, is_in_range = np.ones(count, bool), dict[str, float](), True
        for variable, (_, setting) in zip(variables, combination, strict=True):
            if variable.is_factor and setting == int(setting):
                inside &= variable.values == setting
            else:
                settings |= dict.fromkeys(variable.spellings, setting)
                is_in_range &= variable.values.min() <= setting <= variable.values.max()
        if inside.any():
            labels = tuple(label for label, _ in combination)
            groups.append(Group(labels, np.flatnonzero(inside), settings, is_in_range))
    if not groups:
        raise InputError(f"No document has the values {at!r:.60} of at=.")
    return groups


def listed(given: Levels, separator: str | None) -> list[Level]:
    """Values from a list, from one value, or from text with `separator` between them."""
    if isinstance(given, str):
        return [part.strip() for part in given.split(separator)] if separator else [given]
    if not (values := np.ravel(np.array(given, object)).tolist()):
        raise InputError("A list of values must have at least one.")
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _shown(numbers: np.ndarray) -> list[Level]:
    return [int(number) if float(number).is_integer() else number for number in numbers.tolist()]
