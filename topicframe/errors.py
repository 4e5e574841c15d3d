"""The errors that users are meant to read, and the checks of single values that raise them."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice
from numbers import Integral, Real
from operator import ge, gt, le, lt

LISTED = 30  # choices in a message, which more would bury


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy."""

    def __str__(self) -> str:
        return printable_lines(super().__str__())


class PluginError(InputError):
    """Installed plugins clash, or one breaks its contract."""


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor or change its state."""
    if text.isprintable():
        return text
    keep = "\u200c\u200d"  # joiners are part of Persian and Indic words
    return "".join(letter if letter.isprintable() or letter in keep else " " for letter in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest spelling."""
    choices = sorted(set(known))
    nearest = get_close_matches(str(name).lower(), choices, n=1)
    guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = ", ".join(choices[:LISTED]) + (", ..." if len(choices) > LISTED else "")
    shown = repr(name) if isinstance(name, str) else " ".join(f"{name!r:.60}".split())
    return InputError(f"There is no {what} {shown}.{guess} Choose from: {listed or 'none'}.")


def one_of(what: str, name: object, known: Iterable[str]) -> str:
    """`name`, if it is text and among `known`."""
    choices = list(known)
    if not isinstance(name, str) or name not in choices:
        raise unknown(what, name, choices)
    return name


def whole_number(name: str, value: object, least: int = 1, most: int | None = None) -> int:
    """`value` as an int, if it is one and lies in the range."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    if int(value) < least:
        raise InputError(f"{name} must be at least {least}, not {value}.")
    if most is not None and int(value) > most:
        raise InputError(f"{name} is {int(value):,}, above the limit of {most:,}.")
    return int(value)


def several_numbers(name: str, given: object, least: int, most_values: int) -> list[int]:
    """One whole number or several, in order and without repeats. `given` may be an endless iterator."""
    listed = (
        list(islice(given, most_values + 1))
        if isinstance(given, Iterable) and not isinstance(given, str)
        else [given]
    )
    whole_number(f"The number of values of {name}", len(listed), most=most_values)
    return sorted({whole_number(f"Each value of {name}", value, least) for value in listed})


def real_number(
    name: str, value: object, least: float | None = None, most: float | None = None, *,
    above: float | None = None, below: float | None = None,
) -> float:  # fmt: skip
    """`value` as a float, if it is a number within the bounds. `above` and `below` exclude theirs."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    bounds = [("at least", ge, least), ("above", gt, above), ("at most", le, most), ("below", lt, below)]
    stated = [(words, holds, bound) for words, holds, bound in bounds if bound is not None]
    if math.isnan(number) or not all(holds(number, bound) for _, holds, bound in stated):
        wanted = " and".join(f" {words} {bound:g}" for words, _, bound in stated)
        if above is not None and below is not None:
            wanted = f" between {above:g} and {below:g}"
        elif least is not None and most is not None:
            wanted = f" from {least:g} to {most:g}"
        raise InputError(f"{name} must be a number{wanted}, not {value!r:.40}.")
    return number


def true_or_false(name: str, value: object) -> bool:
    """`value` as a bool. The text "no" counts as true in Python, and could publish what it meant to hide."""
    if getattr(value, "ndim", 0) or value not in (True, False):
        raise InputError(f"{name} must be True or False, not {value!r:.40}.")
    return bool(value)
