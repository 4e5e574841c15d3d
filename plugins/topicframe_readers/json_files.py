"""JSON, with an object on each line or as one value."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from topicframe.reading import BUNDLE, TEXT_NAMES, Block, Record, Records, Source, name_key

_WRAPPERS = (
    "data", "results", "items", "records", "documents", "docs", "rows", "articles", "messages", "posts",
    "tweets",
)  # fmt: skip


def read_json(source: Source) -> Records:
    """An object per line, or one array of objects. A plain string counts as an object with only a text."""
    decoder = json.JSONDecoder(strict=False)

    def parse(text: str, line: int) -> Any:
        try:
            return decoder.decode(text.strip())
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            problem = f"not valid JSON ({reason}). Give one object per line, or one array."
            raise source.malformed(line + getattr(error, "lineno", 1) - 1, problem) from None

    def parse_each(texts: Sequence[str], lines: Sequence[int]) -> list[Any]:
        """As one array, which takes a third of the time. A fault is then sought line by line."""
        with suppress(ValueError, RecursionError):
            if len(values := decoder.decode(f"[{','.join(texts)}]")) == len(texts):
                return values
        return list(map(parse, texts, lines))

    def document(line: int, value: object) -> Record:
        if not isinstance(value, dict | str):
            raise source.malformed(line, f'expected an object such as {{"text": ...}}, not {value!r:.40}.')
        return _mended(value) if isinstance(value, dict) else {"text": value}

    def blocks() -> Iterator[Block | tuple[int, Record]]:
        lines = source.lines()
        numbered = (row for row in enumerate(lines, 1) if not row[1].isspace() and row[1])
        number, line = first = next(numbered, (1, "[]"))
        spans_lines = line.lstrip().startswith("[") or line.rstrip().endswith(("{", "[", ","))
        if spans_lines or (second := next(numbered, None)) is None:
            values = _listed(parse(line + "".join(lines), number))
            yield from ((number, document(number, value)) for value in values)
            return
        rest = chain([first, second], numbered)
        while bundle := list(islice(rest, BUNDLE)):
            numbers, texts = zip(*bundle, strict=True)
            values = parse_each(texts, numbers)
            if set(map(type, values)) == {dict} and _is_plain(block := Block.of(numbers, values)):
                yield block
            else:
                for at, value in zip(numbers, values, strict=True):
                    yield from ((at, document(at, inner)) for inner in _unwrapped(value))

    return Records(blocks())


def _is_plain(block: Block) -> bool:
    """Whether no object can need `_unwrapped` or `_mended`."""
    suspects = (block.columns[name] for name in ("text", *_WRAPPERS) if name in block.columns)
    return "sender_name" not in block.columns and list not in set(map(type, chain.from_iterable(suspects)))


def _mended(cells: Record) -> Record:
    if type(pieces := cells.get("text")) is list and any(isinstance(part, dict) for part in pieces):
        # Telegram cuts a message wherever its style changes.
        cells["text"] = "".join(str(p.get("text", "") if isinstance(p, dict) else p) for p in pieces)
    if "sender_name" in cells and "timestamp_ms" in cells:
        # Facebook and Instagram write each byte of UTF-8 as if it were a letter.
        for key, cell in cells.items():
            with suppress(UnicodeError):
                cells[key] = cell.encode("latin-1").decode() if isinstance(cell, str) else cell
    return cells


def _listed(value: object) -> Sequence[object]:
    """The documents of a file that is one JSON value, in any of the layouts that pandas writes."""
    if not isinstance(value, dict) or not value:
        return value if isinstance(value, list) else [value]
    parts = list(value.values())
    if {"columns", "data"} <= value.keys() <= {"columns", "index", "data"}:
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    are_columns = all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts)
    if are_columns and _unwrapped(value) == [value]:
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if all(isinstance(part, dict) for part in parts):
        if not _are_column_names(list(value), list(parts[0])):
            return [{"id": key} | part for key, part in value.items()]
        keys = dict.fromkeys(key for part in parts for key in part)
        return [{name: part.get(key) for name, part in value.items()} for key in keys]
    if all(isinstance(part, str) for part in parts) and not _are_column_names(list(value), []):
        return [{"id": key, "text": text} for key, text in value.items()]
    return _unwrapped(value)


def _unwrapped(value: object) -> Sequence[object]:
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
