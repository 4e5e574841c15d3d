"""A metadata column as numbers, or as the levels of a factor."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from topicframe.corpus.columns import Cells
from topicframe.corpus.corpus import is_blank
from topicframe.corpus.patterns import pattern
from topicframe.errors import InputError, unknown

DECIMAL = pattern(r"[-+]?(0|[1-9]\d{0,14})?(\.\d+)?(?<=\d)([eE][-+]?\d{1,2})?")
ISO_DATE = pattern(r"\d{4}-\d\d(-\d\d([T ].*)?)?")
LARGEST = 1e100  # so that squares and their sums stay finite


def spelling(name: str, columns: Iterable[str]) -> str:
    """The column that `name` means, whatever its case and outer spaces."""
    known = list(columns)
    matches = [column for column in known if column.strip().casefold() == name.strip().casefold()]
    if name not in known and len(matches) != 1:
        raise unknown("metadata column", name, known)
    return name if name in known else matches[0]


def level_key(value: object) -> str:
    """Equal for the spellings of one level: "Whig" and " whig", or 7, 7.0 and "7"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip().casefold()


def is_missing(value: object) -> bool:
    return is_blank(value) or value != value or value == []


@dataclass(frozen=True)
class Covariate:
    """A column in which each document has one value: `distinct[codes[document]]`."""

    name: str
    distinct: Cells
    codes: np.ndarray

    @classmethod
    def of(cls, name: str, cells: Sequence[object]) -> "Covariate":
        if list in set(map(type, cells)):
            if several := next((cell for cell in cells if isinstance(cell, list) and len(cell) > 1), None):
                raise InputError(
                    f"The column {name!r} holds lists, such as {several!r:.60}, but a formula needs one "
                    "value for each document. Make a column of true and false for each value that matters."
                )
            cells = [(str(cell[0]) if cell else None) if isinstance(cell, list) else cell for cell in cells]
        codes, found = pd.factorize(np.fromiter(cells, object, len(cells)))
        distinct = found.tolist()
        absent = np.array([*map(is_blank, distinct), True])[codes]
        if absent.any():
            raise InputError(
                f"The column {name!r} has no value for {absent.sum():,} of {len(codes):,} documents, first "
                f"at position {absent.argmax():,}. Fill those in (a factor may have a level such as "
                '"unknown"), or leave those documents out.'
            )
        return cls(name, distinct, codes)

    def holds_numbers(self) -> bool:
        """Whether a formula takes the column as a number. Dates are numbers, and true and false are not."""
        texts = [value.strip() for value in self.distinct if isinstance(value, str)]
        if not texts:
            return not all(isinstance(value, bool) for value in self.distinct)
        for form in (ISO_DATE, DECIMAL):
            odd = [text for text in texts if not form.fullmatch(text)]
            if not odd:
                # Whole numbers that were kept as text are codes.
                return form is ISO_DATE or len(texts) < len(self.distinct) or "." in "".join(texts)
            # A few among many numbers are slips. A quarter or more are levels, as in 1, 2, 3+.
            if 4 * len(odd) < len(self.distinct) and not all(map(str.isdigit, odd)):
                raise InputError(
                    f"The column {self.name!r} holds numbers or dates, but also {odd[0]!r:.40}. Mend that, "
                    f"or write C({quoted(self.name)}) to take each value as a level."
                )
        return False

    def numbers(self) -> np.ndarray:
        """Each document's number. A date is its year, with a fraction."""
        values = pd.Series(self.distinct, dtype=object)
        if all(isinstance(value, str) and ISO_DATE.fullmatch(value.strip()) for value in self.distinct):
            found = years([value.strip() for value in self.distinct])
        else:
            found = pd.to_numeric(values, errors="coerce").to_numpy(float)
        if (bad := ~(abs(found) < LARGEST)).any():
            raise InputError(
                f"The column {self.name!r} must hold numbers, or dates such as 2024-01-31, but it has "
                f"{self.distinct[bad.argmax()]!r:.40}."
            )
        return found[self.codes]

    def levels(self) -> Cells:
        """The commonest spelling of each level, in order."""
        commonest: dict[str, Any] = {}
        for code in np.argsort(-np.bincount(self.codes), kind="stable").tolist():
            value = self.distinct[code]
            commonest.setdefault(level_key(value), value.strip() if isinstance(value, str) else value)
        if any(isinstance(value, str) for value in commonest.values()):
            return [commonest[key] for key in sorted(commonest)]
        return sorted(commonest.values())

    def positions(self, levels: Sequence[object]) -> np.ndarray:
        """The place of each document's value among `levels`."""
        places = {level_key(level): place for place, level in enumerate(levels)}
        for value in self.distinct:
            if level_key(value) not in places:
                raise unknown(f"known level of {self.name!r} called", value, map(str, levels))
        return np.array([places[level_key(value)] for value in self.distinct], np.int64)[self.codes]


def years(dates: Sequence[str]) -> np.ndarray:
    """ISO dates as years with a fraction, or NaN for a day that does not exist."""
    moments = pd.to_datetime(pd.Series(dates, dtype=object), format="ISO8601", errors="coerce", utc=True).dt
    days = moments.day_of_year - 1 + (moments.hour + (moments.minute + moments.second / 60) / 60) / 24
    return (moments.year + days / (365 + moments.is_leap_year)).to_numpy(float)


def quoted(name: str) -> str:
    """A column's name as a formula must spell it."""
    return name if name.isidentifier() else f"`{name}`"
