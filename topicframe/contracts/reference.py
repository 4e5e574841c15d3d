"""Code that a record names, so that announcing it imports nothing heavy."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

# "package.module:name", imported on first use, or the object itself.
Reference = str | Callable[..., Any] | None


def resolve(reference: Reference) -> Any:
    return resolve_name(reference) if isinstance(reference, str) else reference
