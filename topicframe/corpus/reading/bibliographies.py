"""Tagged exports of Web of Science, PubMed and reference managers (RIS)."""

import re
from collections.abc import Iterator
from typing import Any

import rispy

from topicframe.corpus.reading.records import Numbered, Record, Records
from topicframe.corpus.reading.text_files import TextFile, malformed

# Each column's tags, the preferred first.
_TAGS = {
    "wos": {
        "id": "UT", "type": "DT PT", "title": "TI", "abstract": "AB", "authors": "AU CA", "year": "PY EA",
        "journal": "SO", "keywords": "DE", "doi": "DI", "language": "LA", "categories": "WC",
        "citations": "TC",
    },
    "ris": {
        "id": "ID AN", "type": "TY", "title": "TI T1", "abstract": "AB N2", "authors": "AU A1",
        "year": "PY Y1 DA", "journal": "JF T2 JO JA", "keywords": "KW", "doi": "DO", "language": "LA",
    },
    "pubmed": {
        "id": "PMID", "type": "PT", "title": "TI BTI", "abstract": "AB OAB", "authors": "AU CN", "year": "DP",
        "journal": "JT TA", "keywords": "OT", "doi": "AID LID", "language": "LA", "categories": "MH",
    },
}  # fmt: skip
_RETYPED = str.maketrans("\u00a0–—", " --")  # what a word processor makes of a tag's marks


class _PubMedParser(rispy.RisParser):
    START_TAG = "PMID"

    def parse_line(self, line: str) -> Any:
        return line[:4].strip(), line[6:].strip()


_PARSERS = {"wos": rispy.WokParser, "ris": rispy.RisParser, "pubmed": _PubMedParser}


def bibliography(file: TextFile, format: str) -> Records:
    columns = {name: tags.split() for name, tags in _TAGS[format].items()}
    tags = [tag for listed in columns.values() for tag in listed]
    parser = _PARSERS[format](
        mapping={tag: tag for tag in tags}, list_tags=tags, delimiter_tags_mapping={}, skip_unknown_tags=True
    )

    def rows() -> Numbered:
        for number, lines in _entries(file, format):
            parsed = parser.parse_lines(iter(lines))
            if not parsed:
                raise malformed(
                    file.path, number, "this record has no last line ER. The file may be cut short."
                )
            found: Record = {
                name: next(filter(None, map(parsed[0].get, tags)), []) for name, tags in columns.items()
            }
            yield number, {name: _cell(name, value, format) for name, value in found.items()}

    return Records(
        str(file.path), rows(), list(columns), ["title", "abstract"], authors="authors", notes=file.notes
    )


def _entries(file: TextFile, format: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's lines. rispy would hold a whole file, and drop an unfinished record without a word."""
    opening = re.compile({"wos": "PT ", "ris": "TY  -", "pubmed": "PMID-"}[format])
    ending = ["ER"] if format == "pubmed" else []
    first, lines = 0, list[str]()
    for number, line in enumerate(file.lines(), 1):
        line = line[:6].translate(_RETYPED) + line[6:]
        if opening.match(line):
            if first:
                yield first, lines + ending
            first, lines = number, []
        if format == "pubmed" and line.startswith(" ") and lines:
            lines[-1] += f" {line.strip()}"
        elif line.strip():
            lines.append(line.rstrip())
    if first:
        yield first, lines + ending


def _cell(name: str, value: Any, format: str) -> Any:
    parts = [value] if isinstance(value, str) else value
    if name == "authors":
        return parts
    if name in ("keywords", "categories"):
        joined = (" " if format == "wos" else ";").join(parts)
        return [word.strip() for word in joined.split(";") if word.strip()]
    if name == "doi" and format == "pubmed":
        parts = [part.removesuffix(" [doi]") for part in parts if part.endswith("[doi]")]
    if name == "year":
        return year[0] if (year := re.search(r"\d{4}", " ".join(parts))) else None
    return " ".join(parts if name in ("title", "abstract", "journal") else parts[:1])
