"""The errors that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy."""


class PluginError(InputError):
    """Installed plugins clash, or one breaks its contract."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest spelling."""
    choices = sorted(set(known))
    nearest = get_close_matches(str(name).lower(), choices, n=1)
    guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = ", ".join(choices[:30]) + (", ..." if len(choices) > 30 else "")
    return InputError(f"There is no {kind} {name!r}.{guess} Choose from: {listed or 'none'}.")


def whole_number(name: str, value: object, least: int = 1, most: int | None = None) -> int:
    """`value` as an int, if it is one and lies in the range."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    if int(value) < least:
        raise InputError(f"{name} must be at least {least}, not {value}.")
    if most is not None and int(value) > most:
        raise InputError(f"{name} is {int(value):,}, above the limit of {most:,}.")
    return int(value)
