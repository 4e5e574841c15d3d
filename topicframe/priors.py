"""Dirichlet priors as users give them: fixed pseudo-counts, or a shape to learn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from topicframe.base.limits import MAX_PRIOR, MIN_PRIOR
from topicframe.errors import InputError

SHAPES = ("symmetric", "asymmetric")
PriorOption = str | float | Sequence[float] | np.ndarray


@dataclass(frozen=True, eq=False)
class Prior:
    """Pseudo-counts, one for each component: the start if `learn` names a shape, else the value."""

    value: np.ndarray
    learn: str | None = None

    @classmethod
    def of(cls, name: str, given: PriorOption, size: int, start: float, zero: bool = False) -> "Prior":
        """Read a user's option. `zero` allows the plain number 0, which turns smoothing off."""
        if isinstance(given, str) and given in SHAPES:
            return cls(np.full(size, float(start)), given)
        value = np.asarray(given) if not isinstance(given, str) else np.array(None)
        if value.dtype.kind not in "iuf":
            raise InputError(
                f"{name} must be a number, a vector, 'symmetric' or 'asymmetric', not {given!r}."
            )
        if value.shape not in ((), (size,)):
            raise InputError(f"{name} needs one number or {size:,} of them, but its shape is {value.shape}.")
        in_range = np.all((value >= MIN_PRIOR) & (value <= MAX_PRIOR))
        if not in_range and not (zero and not value.any()):
            raise InputError(f"Every value of {name} must lie between {MIN_PRIOR:g} and {MAX_PRIOR:g}.")
        return cls(np.full(size, value, np.float64))


def parse_prior(text: str) -> Any:
    """A prior from the command line: a shape, a number, or numbers with commas between."""
    if text.lower() in SHAPES:
        return text.lower()
    numbers = [float(part) for part in text.split(",")]
    return numbers if len(numbers) > 1 else numbers[0]
