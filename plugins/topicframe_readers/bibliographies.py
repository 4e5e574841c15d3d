"""Bibliographies: Web of Science, PubMed, RIS, RefWorks, EndNote and BibTeX."""

import logging
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import rispy

from topicframe.reading import Numbered, Record, Records, Source

# Each column's tags, the preferred first.
_TAGS = {
    "wos": {
        "id": "UT", "type": "DT PT", "title": "TI", "abstract": "AB", "authors": "AF AU CA", "year": "PY EA",
        "journal": "SO", "keywords": "DE", "doi": "DI", "language": "LA", "categories": "WC",
        "citations": "TC",
    },
    "ris": {
        "id": "ID AN", "type": "TY", "title": "TI T1", "abstract": "AB N2", "authors": "AU A1",
        "year": "PY Y1 DA", "journal": "JF T2 JO JA", "keywords": "KW", "doi": "DO", "language": "LA",
    },
    "pubmed": {
        "id": "PMID", "type": "PT", "title": "TI BTI", "abstract": "AB OAB", "authors": "FAU AU CN",
        "year": "DP", "journal": "JT TA", "keywords": "OT", "doi": "AID LID", "language": "LA",
        "categories": "MH",
    },
    "refworks": {
        "id": "ID AN", "type": "RT", "title": "T1", "abstract": "AB", "authors": "A1", "year": "YR FD",
        "journal": "JF JO", "keywords": "K1", "doi": "DO", "language": "LA",
    },
    "endnote": {
        "id": "%M %F", "type": "%0", "title": "%T", "abstract": "%X", "authors": "%A", "year": "%D %8",
        "journal": "%J %B", "keywords": "%K", "doi": "%R", "language": "%G",
    },
    "bibtex": {
        "id": "ID", "type": "ENTRYTYPE", "title": "title", "abstract": "abstract", "authors": "author",
        "year": "year date", "journal": "journal journaltitle booktitle",
        "keywords": "keywords author_keywords keyword", "doi": "doi", "language": "language langid",
    },
}  # fmt: skip
_TAG_WIDTH = len("TY  - ")
_RETYPED = str.maketrans("\u00a0–—", " --")  # what a word processor makes of a tag's marks


_OPENINGS = {"wos": "PT ", "ris": "TY  -", "pubmed": "PMID-", "refworks": "RT ", "endnote": "%0 "}
_PARSERS = {"wos": rispy.WokParser, "ris": rispy.RisParser}
# rispy knows none of these, whose records have no last line.
_TAG = {
    "pubmed": re.compile(r"([A-Z]{2,4}) *-"),
    "refworks": re.compile(r"([A-Z][A-Z0-9])(?= |$)"),
    "endnote": re.compile(r"(%\S)(?= |$)"),
}
# In an exported abstract a bare %, & or price is no markup, whatever LaTeX would make of it.
_NOT_MARKUP = re.compile(r"(?<!\\)([%&#]|\$(?=\d[\d,.]*\s+[a-z]{2})|\$(?![^$]*\$)(?=\d))")
Entries = Iterator[tuple[int, Mapping[str, str | list[str]]]]  # each record's line, and its values by tag


def _read_tagged(format: str, source: Source) -> Records:
    return _records(format, (_by_rispy if format in _PARSERS else _by_pattern)(format, source))


read_wos, read_ris, read_pubmed, read_refworks, read_endnote = (
    partial(_read_tagged, name) for name in _OPENINGS
)


def read_bibtex(source: Source) -> Records:
    import bibtexparser
    from bibtexparser import middlewares, model
    from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

    macros = get_default_latex_context_db()
    macros.set_unknown_macro_spec(MacroTextSpec("", discard=False))  # or \texttt{word} would lose its word
    signs = [MacroTextSpec("textless", "<"), MacroTextSpec("textgreater", ">")]  # as Zotero writes HTML
    macros.add_context_category("signs", signs, prepend=True)
    decoder = LatexNodes2Text(macros, math_mode="text")

    def plain(text: str) -> str:
        if "\\" in text:
            text = re.sub(r"\\href\s*\{[^{}]*\}", "", text)  # on which pylatexenc fails
            text = decoder.latex_to_text(_NOT_MARKUP.sub(r"\\\1", text))
            return " ".join(re.sub(r"<cit\.>|<ref>", "", text).split())  # its marks for citations
        return " ".join(re.sub("[{}]", "", text).replace("~", " ").split())

    def entries() -> Entries:
        logging.getLogger("bibtexparser").setLevel(logging.ERROR)  # its failures are raised below
        wanted = {tag for tags in _TAGS["bibtex"].values() for tag in tags.split()} | {"subtitle"}
        library = bibtexparser.parse_string(source.text())
        block: Any
        for block in library.blocks:
            line = (block.start_line or 0) + 1
            if isinstance(block, model.ParsingFailedBlock):
                # Exports often give two entries one key, or one entry a field twice.
                if not isinstance(block := block.ignore_error_block, model.Entry | model.String):
                    raise source.malformed(
                        line, "this entry is not closed properly. Check its braces and commas."
                    )
                if isinstance(block, model.Entry):
                    block = middlewares.RemoveEnclosingMiddleware().transform_entry(block, library)
            if isinstance(block, model.Entry):
                raw = {f.key.lower(): str(f.value) for f in block.fields if f.key.lower() in wanted}
                names = middlewares.names.split_multiple_persons_names(raw.pop("author", ""))
                cells = {tag: plain(text) for tag, text in raw.items()}
                if cells.get("subtitle"):
                    cells["title"] = f"{cells.get('title', '')}: {cells['subtitle']}"
                cells |= {"ID": block.key, "ENTRYTYPE": block.entry_type}
                yield line, {**cells, "author": list(map(plain, names))}

    return _records("bibtex", entries())


def _records(format: str, entries: Entries) -> Records:
    columns = {name: tags.split() for name, tags in _TAGS[format].items()}

    def rows() -> Numbered:
        for number, entry in entries:
            cells: Record = {}
            for name, tags in columns.items():
                found = [[value] if isinstance(value := entry.get(tag, ""), str) else value for tag in tags]
                found = [[part for part in parts if part.strip()] for parts in found]
                # Full names tell Wang, Wei from Wang, Wen, but an old record may have only some of them.
                parts = max(found[:2], key=len) if name == "authors" else []
                cells[name] = _cell(name, parts or next(filter(None, found), []), format)
            yield number, cells

    return Records(rows(), list(columns), ["title", "abstract"], authors="authors")


def _by_rispy(format: str, source: Source) -> Entries:
    tags = [tag for listed in _TAGS[format].values() for tag in listed.split()]
    parser = _PARSERS[format](
        mapping={tag: tag for tag in tags}, list_tags=tags, delimiter_tags_mapping={}, skip_unknown_tags=True
    )
    for number, lines in _entries(source, format):
        if not (parsed := parser.parse_lines(iter(lines))):
            raise source.malformed(number, "this record has no last line ER. The file may be cut short.")
        yield number, parsed[0]


def _by_pattern(format: str, source: Source) -> Entries:
    for number, lines in _entries(source, format):
        entry: dict[str, list[str]] = {}
        values: list[str] = []
        for line in lines:
            if tag := _TAG[format].match(line):
                (values := entry.setdefault(tag[1], [])).append(line[tag.end() :].strip())
            elif format != "pubmed" or line.startswith(" "):  # EndNote gives each keyword a line
                values[-1] += f"{';' if values is entry.get('%K') else ' '}{line.strip()}"
            else:  # no tag that is known, so what follows belongs to none
                values = [""]
        yield number, entry


def _entries(source: Source, format: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's lines. rispy would hold a whole file, and drop an unfinished record without a word."""
    first, lines = 0, list[str]()
    for number, line in enumerate(source.lines(), 1):
        line = line[:_TAG_WIDTH].translate(_RETYPED) + line[_TAG_WIDTH:]
        if line.startswith(_OPENINGS[format]):
            if first:
                yield first, lines
            first, lines = number, []
        if line.strip():
            lines.append(line.rstrip())
    if first:
        yield first, lines


def _cell(name: str, parts: list[str], format: str) -> str | list[str] | None:
    if name == "authors":
        return (
            [one for part in parts for one in part.split(";")] if format in ("refworks", "endnote") else parts
        )
    if name in ("keywords", "categories"):
        joined = (" " if format == "wos" else ";").join(parts)
        joined = joined.replace(",", ";") if format == "bibtex" and ";" not in joined else joined
        return [word.strip() for word in joined.split(";") if word.strip()]
    if name == "doi" and format == "pubmed":
        parts = [part.removesuffix(" [doi]") for part in parts if part.endswith("[doi]")]
    if name == "year":
        return year[0] if (year := re.search(r"\d{4}", " ".join(parts))) else None
    return " ".join(parts if name in ("title", "abstract", "journal") else parts[:1])
