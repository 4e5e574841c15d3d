"""Cells of authors as lists of names."""

import ast
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from topicframe.compute.ragged import is_missing
from topicframe.errors import InputError

_CERTAIN = re.compile(r"[;|\n；、]")
_AND = re.compile(r",? (?:and|&) ")
_BELONGS_TO_LAST = re.compile(r"(?:[^\W\d_]\.[ -]?)+|[A-Z]|[JS]r\.?|I{2,3}|IV|Inc\.?|Ltd\.?")


def split_authors(cells: Sequence[Any], separator: str | None = None) -> list[list[str]]:
    """A list of names per cell. Without a separator, the column as a whole shows how names are parted."""
    texts = {cell for cell in cells if isinstance(cell, str)}
    whole = {_tidy(text) for text in texts}
    certain = any(_CERTAIN.search(text.strip()) for text in texts)

    def split(text: str) -> Iterable[Any]:
        if separator is not None:
            return [text] if separator.lower() in ("none", "") else text.split(separator)
        if text.startswith("[") and text.endswith("]"):  # how pandas writes a list to CSV
            with suppress(ValueError, SyntaxError, RecursionError, TypeError, MemoryError):
                if isinstance(listed := ast.literal_eval(text), list):
                    return listed
        return _CERTAIN.split(text) if certain else _split_prose(_tidy(text), whole)

    known = {text: _names(split(text.strip())) for text in texts}
    return [known[cell] if isinstance(cell, str) else _names(cell) for cell in cells]


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


def _names(cell: Any) -> list[str]:
    names = []
    for name in cell if isinstance(cell, Iterable) and not isinstance(cell, Mapping) else [cell]:
        if isinstance(name, Mapping):
            if "name" not in name:
                raise InputError(f"An author must be a name, or an object with a 'name', not {name!r:.60}.")
            name = name["name"]
        if not is_missing(name):
            names.append(_tidy(str(int(name) if isinstance(name, float) and name.is_integer() else name)))
    return [name for name in names if name]


def _split_prose(text: str, whole: set[str]) -> list[str]:
    """Cuts at "and" and commas where that evidently gives names: not "Lee, Jo" or "Trinidad and Tobago"."""

    def evident(parts: list[str]) -> bool:
        return len(parts) > 2 or all(" " in part for part in parts) or any(part in whole for part in parts)

    def at_commas(group: str) -> list[str]:
        parts: list[str] = []
        for part in filter(None, map(str.strip, group.split(","))):
            if parts and _BELONGS_TO_LAST.fullmatch(part):
                parts[-1] += f", {part}"
            else:
                parts.append(part)
        return parts if evident(parts) else [group]

    groups = _AND.split(text)
    if len(groups) == 2 and " " not in groups[1] and "," in groups[0]:  # "Ann, Bo and Cy"
        groups = [*groups[0].split(", "), groups[1]]
    return [name for group in (groups if evident(groups) else [text]) for name in at_commas(group)]
