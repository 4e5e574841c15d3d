"""The column that `outcome=` names, on the scale on which the model reads it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from topicframe import Corpus, InputError, plugin


def split_formula(given: str, columns: Iterable[str]) -> tuple[str, str]:
    """The column, and the formula of its controls, which may be empty."""
    name, formula = (given, "") if given in columns else given.partition("~")[::2]
    return plugin.covariates.spelling(name.strip().strip("`"), columns), formula.strip()


def logistic(linear: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(linear / 2)) / 2


@dataclass(frozen=True)
class Scale:
    """A number is `centre + spread · y`. Of two `levels`, the second is y = 1 and has the chance `centre`."""

    column: str
    centre: float
    spread: float = 1.0
    levels: list[object] | None = None

    @classmethod
    def learn(cls, column: str, corpus: Corpus) -> "Scale":
        """Words with two values, true and false, or 0 and 1 are a yes and no. Other numbers are numbers."""
        _, found = plugin.filled(column, corpus)
        if len(levels := found.levels()) < 2:
            state = "the same" if levels else "blank"
            raise InputError(f"The outcome {column!r} is {state} in every document, so nothing predicts it.")
        if len(levels) == 2 and (levels == [0, 1] or not found.holds_numbers()):
            return cls(column, _rounded(found.positions(levels).mean(), 0.01), levels=levels)
        try:
            numbers = found.numbers()
        except InputError as error:
            raise InputError(
                f"An outcome is a number, or has two values. {error} To study one value of several, make a"
                " column of true and false."
            ) from None
        return cls(column, _rounded(numbers.mean(), numbers.std()), _rounded(numbers.std(), numbers.std()))

    @property
    def is_binary(self) -> bool:
        return self.levels is not None

    @property
    def yes(self) -> object:
        return self.levels and self.levels[1]

    @property
    def offset(self) -> float:
        """The linear predictor of a document that is as usual, on which the slopes' prior is centred."""
        chance = np.clip(self.centre, 1e-3, 1 - 1e-3)  # it is rounded to a thousandth, perhaps to 0 or 1
        return float(np.log(chance / (1 - chance))) if self.is_binary else 0.0

    def read(self, corpus: Corpus) -> np.ndarray:
        """Each document's y, or NaN where it has none."""
        known, found = plugin.filled(self.column, corpus)
        y = np.full(len(corpus), np.nan)
        if known.any():
            y[known] = (
                found.positions(self.levels) if self.levels else (found.numbers() - self.centre) / self.spread
            )
        return y

    def expected(self, linear: np.ndarray) -> np.ndarray:
        """The outcome in the column's own units, or the chance of a yes."""
        return logistic(linear) if self.is_binary else self.centre + self.spread * linear

    def cells(self, y: np.ndarray) -> list[object]:
        """The column that `read` would turn into these."""
        levels = self.levels

        def cell(one: float) -> object:
            return levels[int(one)] if levels else self.centre + self.spread * one

        return [None if np.isnan(one) else cell(one) for one in y.tolist()]


def _rounded(value: float, unit: float) -> float:
    """To about a tenth of `unit`. It only centres a prior, and a shared fit should not hold an exact sum."""
    return round(float(value), 1 - int(np.floor(np.log10(unit))))
