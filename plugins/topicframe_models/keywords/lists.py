"""The `keywords` option, from a mapping, lists or a file."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from topicframe import InputError, plugin
from topicframe.errors import whole_number

Lists = dict[str, list[str]]
MOST_LISTS, MOST_KEYWORDS = 500, 20_000  # more is no list that a person wrote, but the wrong file
_BETWEEN = re.compile(r"[,;|\n]")
_HEADING = re.compile(r"(key|seed)?[ _]?(word|term)s?[ _]?\d*|seeds?|patterns?", re.IGNORECASE)
_SURE_HEADING = re.compile(
    r"(key|seed)[ _]?words?|topics?|names?|themes?|concepts?|category|label", re.IGNORECASE
)


def keyword_lists(given: object) -> Lists:
    """Each topic's name and its keywords. A list without a name is called by its first keyword."""
    if isinstance(given, str | os.PathLike):
        given = _read(Path(given))
    if isinstance(given, list | tuple) and all(isinstance(entries, list | tuple) for entries in given):
        pairs = [(next(iter(entries), ""), entries) for entries in given]
    elif isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        raise InputError(f"keywords must be like {{'Climate': ['climate', 'emission*']}}, not {given!r:.40}.")
    lists: Lists = {}
    for key, entries in pairs:
        if not (name := plugin.clean_name(key)) or name in lists:
            raise InputError(f"Each list of keywords needs a name of its own, and {name!r} is not one.")
        lists[name] = _keywords(name, entries)
    whole_number("The number of lists of keywords", len(lists), 1, MOST_LISTS)
    whole_number("The number of keywords", sum(map(len, lists.values())), 1, MOST_KEYWORDS)
    return lists


def _keywords(name: str, given: object) -> list[str]:
    if isinstance(given, set | frozenset):
        given = sorted(given, key=str)
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(entry, str) for entry in listed):
        raise InputError(f"The keywords of {name!r} must be text, not {given!r:.40}.")
    pieces = _BETWEEN.split(given) if isinstance(given, str) else map(str, listed)
    keywords = list(dict.fromkeys(filter(None, (" ".join(piece.split()) for piece in pieces))))
    if not keywords:
        raise InputError(f"{name!r} has no keywords.")
    for keyword in keywords:
        if "*" in keyword[:-1] or keyword == "*" or keyword.endswith(" *"):
            raise InputError(f"In the keyword {keyword!r:.60}, * may only follow the start of the last word.")
    return keywords


def _read(path: Path) -> object:
    if path.suffix.lower() != ".json":
        return _from_rows(path, [cells for _, cells in plugin.read_rows(path)])
    try:
        return json.loads(path.expanduser().read_bytes(), object_pairs_hook=_distinct)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot read the keywords in {path}: {error}") from None


def _distinct(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("two lists have the same name.")
    return found


def _from_rows(path: Path, rows: list[list[str]]) -> Lists:
    """A name and then keywords in each row, or else a column of keywords under each name."""
    if not rows:
        raise InputError(f"{path} holds no keywords.")
    headed = [at for at, cell in enumerate(rows[0]) if _HEADING.fullmatch(cell)]
    if headed and any(map(_SURE_HEADING.fullmatch, rows[0])):  # "seeds" alone may be a keyword of farming
        others = [at for at in range(len(rows[0])) if at not in headed]
        named = next((at for at in others if rows[0][at].casefold() == "name"), next(iter(others), None))
        if named is None:
            raise InputError(f"{path} needs a column of topics' names beside its keywords.")
        unheaded = [at for at in others if at > headed[0] and (not rows[0][at]) and at != named]
        rows = [[cells[at] for at in (named, *headed, *unheaded)] for cells in rows[1:]]
    elif _lies_in_columns(path, rows):
        rows = [list(column) for column in zip(*rows, strict=True) if any(column)]
    lists: Lists = {}
    name = ""
    for first, *cells in rows:
        name = first or name  # a spreadsheet's merged cell has its text in the first row only
        lists.setdefault(name, []).extend(piece for cell in cells for piece in _BETWEEN.split(cell))
    return lists


def _lies_in_columns(path: Path, rows: list[list[str]]) -> bool:
    """Without a heading, only repeats, lists in a cell or capitals can tell the names from the keywords."""
    across, down = list(filter(None, rows[0][1:])), [cells[0] for cells in rows[1:] if cells[0]]
    if not across or not down:
        return not across
    if len({rows[0][0], *down}) <= len(down) or any(map(_BETWEEN.search, across)):
        return False
    in_columns, in_rows = (all(cell[0].isupper() for cell in cells) for cells in (across, down))
    if in_columns == in_rows:
        raise InputError(
            f"In {path} the topics' names may be the first row or the first column. Give a name and then its"
            " keywords in each row, under the heading topic,keywords."
        )
    return in_columns
