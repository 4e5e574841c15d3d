"""The user's own words, from a list, a file or a string."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from topicframe.errors import InputError


def word_file(value: object) -> Path | None:
    """The file that an option of words names, if it names one."""
    if isinstance(value, os.PathLike):
        return Path(value).expanduser()
    if not isinstance(value, str):
        return None
    path = Path(os.path.expanduser(value))  # noqa: PTH111 - Path.expanduser raises on "~word"
    evident = not {",", "="} & set(value) and (os.sep in value or path.suffix in (".txt", ".csv", ".tsv"))
    return path if evident or os.path.isfile(path) else None  # noqa: PTH113 - likewise on a long list


def _lines(path: Path) -> list[str]:
    from topicframe.base.text_files import TextFile

    return [line for line in TextFile(path).lines() if not line.startswith("#")]


def _cells(text: str, marks: str) -> list[str]:
    return [cell.strip().strip('"').strip() for cell in re.split(marks, text)]


def entries(name: str, value: object) -> list[str]:
    """Words or phrases. In a file or a string, commas, semicolons, tabs and line breaks part them."""
    if value is None or value is False or (isinstance(value, str) and value.lower() == "none"):
        return []
    if path := word_file(value):
        value = "\n".join(_lines(path))
    if isinstance(value, str):
        return list(filter(None, _cells(value, "[,;\t\n]")))
    words = list(value) if isinstance(value, Iterable) else None
    if words is None or not all(isinstance(word, str) for word in words):
        raise InputError(f"{name} must be a list of words or the path of a file, not {value!r:.40}.")
    return [word.strip() for word in words if word.strip()]


def pairs(name: str, value: object) -> list[tuple[str, str]]:
    """From a mapping, a file of two columns, or old=new with commas between."""
    if isinstance(value, Mapping):
        found = [list(pair) for pair in value.items()]
    elif path := word_file(value):
        found = [_cells(line, "[,;\t=]") for line in _lines(path) if line.strip(",;\t\n ")]
    else:
        found = [_cells(entry, "=") for entry in entries(name, value)]
    for pair in found:
        if len(pair) != 2 or not all(isinstance(side, str) for side in pair) or not pair[0].strip():
            raise InputError(
                f"Each of {name} must be an old and a new spelling, as in colour=color, not {pair!r:.60}."
            )
    return [(old.strip(), new.strip()) for old, new in found]
