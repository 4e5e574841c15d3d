"""JSON, with an object on each line or as one value."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

from topicframe.reading import TEXT_NAMES, Numbered, Records, Source, name_key

_WRAPPERS = (
    "data", "results", "items", "records", "documents", "docs", "rows", "articles", "messages", "posts",
    "tweets",
)  # fmt: skip


def read_json(source: Source) -> Records:
    """An object per line, or one array of objects. A plain string counts as an object with only a text."""
    decoder = json.JSONDecoder(strict=False)

    def parse(text: str, line: int) -> Any:
        try:
            value, end = decoder.raw_decode(text := text.strip())
            return value if end == len(text) else decoder.decode(text)  # which names what is left over
        except (ValueError, RecursionError) as error:
            problem = (
                f"not valid JSON ({getattr(error, 'msg', error)}). Give one object per line, or one array."
            )
            raise source.malformed(line + getattr(error, "lineno", 1) - 1, problem) from None

    def documents(line: int, values: list[Any]) -> Numbered:
        for value in values:
            if not isinstance(value, dict | str):
                raise source.malformed(
                    line, f'expected an object such as {{"text": ...}}, not {value!r:.40}.'
                )
            cells = value if isinstance(value, dict) else {"text": value}
            if type(pieces := cells.get("text")) is list and any(isinstance(part, dict) for part in pieces):
                # Telegram cuts a message wherever its style changes.
                cells["text"] = "".join(str(p.get("text", "") if isinstance(p, dict) else p) for p in pieces)
            if "sender_name" in cells and "timestamp_ms" in cells:
                cells = {key: _from_messenger(cell) for key, cell in cells.items()}
            yield line, cells

    def rows() -> Numbered:
        lines = source.lines()
        numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
        number, line = next(numbered, (1, "[]"))
        if line.lstrip().startswith("[") or line.rstrip().endswith(("{", "[", ",")):
            yield from documents(number, _listed(parse(line + "".join(lines), number)))
        elif (second := next(numbered, None)) is None:
            yield from documents(number, _listed(parse(line, number)))
        else:
            for at, text in chain([(number, line), second], numbered):
                value = parse(text, at)
                if type(value) is dict and type(value.get("text")) is str:  # the usual line, by a short way
                    yield at, value
                else:
                    yield from documents(at, _unwrapped(value))

    return Records(rows())


def _from_messenger(cell: object) -> Any:
    """Facebook and Instagram write each byte of UTF-8 as if it were a letter."""
    try:
        return cell.encode("latin-1").decode() if isinstance(cell, str) else cell
    except UnicodeError:
        return cell


def _listed(value: object) -> list[Any]:
    """The documents of a file that is one JSON value, in any of the layouts that pandas writes."""
    if not isinstance(value, dict) or not value:
        return value if isinstance(value, list) else [value]
    parts = list(value.values())
    if {"columns", "data"} <= value.keys() <= {"columns", "index", "data"}:
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts) and _unwrapped(value) == [
        value
    ]:
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if all(isinstance(part, dict) for part in parts):
        if not _are_column_names(list(value), list(parts[0])):
            return [{"id": key} | part for key, part in value.items()]
        keys = dict.fromkeys(key for part in parts for key in part)
        return [{name: part.get(key) for name, part in value.items()} for key in keys]
    if all(isinstance(part, str) for part in parts) and not _are_column_names(list(value), []):
        return [{"id": key, "text": text} for key, text in value.items()]
    return _unwrapped(value)


def _unwrapped(value: object) -> list[Any]:
    """The documents in a reply such as {"data": [...], "next": ...}, or else the one that the value is."""
    if not isinstance(value, dict) or value.keys().isdisjoint(_WRAPPERS):
        return [value]
    if TEXT_NAMES.isdisjoint(key for key in value if isinstance(value[key], str)):
        for name in _WRAPPERS:
            if isinstance(inner := value.get(name), list) and all(isinstance(part, dict) for part in inner):
                return inner
    return [value]


def _are_column_names(outer: Sequence[str], inner: Sequence[str]) -> bool:
    """Whether the keys of a JSON object name columns, rather than documents."""
    if TEXT_NAMES & set(map(name_key, inner)):
        return False
    return (
        bool(TEXT_NAMES & set(map(name_key, outer)))
        or not all(re.search(r"\d", key) for key in outer)
        or (bool(inner) and all(map(str.isdecimal, inner)))
    )
