"""The file formats that topicframe reads. Each function is imported when a file first needs it."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from topicframe import Reader, hookimpl

if TYPE_CHECKING:
    from topicframe.reading import Source


def _opens(pattern: str) -> Callable[["Source"], bool]:
    """Claims a text that starts so, without importing the reader's libraries."""
    return lambda source: bool(re.match(pattern, source.start))


def _reader(
    name: str,
    summary: str,
    function: str,
    files: str = "",
    claims: str | Callable[["Source"], bool] | None = None,
    holds: Literal["records", "document", "counts", "text"] = "records",
) -> Reader:
    return Reader(
        name=name,
        summary=summary,
        function=f"{__name__}.{function}",
        files=tuple(f"*{name}" if name.startswith(".") else name for name in files.split()),
        claims=f"{__name__}.{claims}" if isinstance(claims, str) else claims,
        holds=holds,
    )


_NUMBERED = " ".join("." + "[0-9]" * digits for digits in range(1, 11))  # as mail and news spools name files
_JSON = _opens(r'\s*\[?\s*\{\s*"[^"\n]+"\s*:')


@hookimpl
def topicframe_readers() -> list[Reader]:
    """Where two claim a file, the later wins, so the formats with the clearest marks come last."""
    return [
        _reader(
            "lines",
            "Plain text with a document on each line.",
            "plain_text:read_lines",
            f".txt .text .md .rst .tex .log *:2,* {_NUMBERED}",
            holds="text",
        ),
        _reader(
            "fields",
            "Any text whose lines open with labels, each of which becomes a column.",
            "plain_text:read_fields",
        ),
        _reader(
            "mallet",
            "MALLET's lines of an id, a label and a text.",
            "plain_text:read_mallet",
            claims="plain_text:is_mallet_file",
        ),
        _reader(
            "csv",
            "A table with commas, semicolons or bars between its cells.",
            "delimited:read_csv",
            ".csv",
            "plain_text:is_csv",
        ),
        _reader(
            "tsv",
            "A table with tabs between its cells, Orange's among them.",
            "delimited:read_tsv",
            ".tsv .tab",
            "plain_text:is_tsv",
        ),
        _reader(
            "excel",
            "A sheet of an Excel or OpenDocument workbook.",
            "workbooks:read_workbook",
            ".xlsx .xlsm .xlsb .xls .ods",
        ),
        _reader("parquet", "A Parquet table.", "workbooks:read_parquet", ".parquet .pq"),
        _reader("spss", "SPSS data, with its value labels.", "statistical:read_spss", ".sav .zsav .por"),
        _reader("stata", "Stata data, with its value labels.", "statistical:read_stata", ".dta"),
        _reader("r", "An R data frame or vector of texts.", "statistical:read_r", ".rds .rdata .rda"),
        _reader(
            "chat",
            "A chat export with a time, a sender and a message on each line.",
            "chats:read_chat",
            claims="chats:is_chat",
        ),
        _reader(
            "json",
            "JSON in any layout that pandas writes, or a service's reply.",
            "json_files:read_json",
            ".json",
        ),
        _reader(
            "jsonl", "JSON with an object on each line.", "json_files:read_json", ".jsonl .ndjson", _JSON
        ),
        _reader("pdf", "A PDF file, without its running heads.", "pdf:read_pdf", ".pdf", holds="document"),
        _reader("word", "A Word file, with its footnotes.", "office:read_word", ".docx", holds="document"),
        _reader("rtf", "Rich Text Format.", "office:read_rtf", ".rtf", _opens(r"\{\\rtf1"), "document"),
        _reader(
            "html",
            "The text that a browser shows.",
            "markup:read_html",
            ".html .htm .xhtml",
            holds="document",
        ),
        _reader(
            "tei",
            "A TEI text, with its title, author and date.",
            "markup:read_tei",
            ".xml .tei",
            holds="document",
        ),
        _reader(
            "teicorpus",
            "The texts of a TEI corpus.",
            "markup:read_tei_corpus",
            ".xml .tei",
            "markup:is_tei_corpus",
        ),
        _reader(
            "subtitles",
            "The words of subtitles or captions.",
            "markup:read_subtitles",
            ".srt .vtt .ass .ssa",
            _opens(r"\s*(?:WEBVTT|\d+\s*\n[\d:]+[.,]\d+ --> )"),
            "document",
        ),
        _reader(
            "other",
            "Formats that cannot be read. It says what to export instead.",
            "office:refuse",
            ".doc .odt .msg .pst .pages .epub .ppt .pptx .wpd",
            holds="document",
        ),
        _reader(
            "nexis",
            "Articles from Nexis Uni or LexisNexis, in any kind of document.",
            "news:read_nexis",
            claims="news:is_nexis",
        ),
        _reader(
            "factiva",
            "Articles from Factiva, in any kind of document.",
            "news:read_factiva",
            claims="news:is_factiva",
        ),
        _reader("mail", "One e-mail.", "mail:read_mail", ".eml", "mail:is_mail", "document"),
        _reader("mbox", "A mailbox.", "mail:read_mbox", ".mbox", _opens(r"From \S+ .*\d{4}.*\n[\w-]+: ")),
        _reader(
            "bibtex",
            "BibTeX and BibLaTeX.",
            "bibliographies:read_bibtex",
            ".bib .bibtex",
            _opens(r"(?:.*\n){0,8}?@\w+ ?\{[^,\n]*,\s*\n\s*[\w-]+\s*="),
        ),
        _reader(
            "endnote",
            "EndNote's tagged export.",
            "bibliographies:read_endnote",
            ".enw",
            _opens(r"\s*%0 .*\n%"),
        ),
        _reader(
            "refworks",
            "RefWorks' tagged export, which CNKI writes too.",
            "bibliographies:read_refworks",
            claims=_opens(r"(?:.*\n){0,5}?RT [A-Z][\w ,/]+\n(?:[A-Z][A-Z0-9] .*\n){0,20}?[AT]1 "),
        ),
        _reader(
            "pubmed", "PubMed's own format.", "bibliographies:read_pubmed", ".nbib", _opens(r"\s*PMID- \d+")
        ),
        _reader(
            "ris",
            "RIS, as reference managers write it.",
            "bibliographies:read_ris",
            ".ris",
            _opens(r"(?:.*\n){0,12}?TY  - \w+\s*\n[A-Z][A-Z0-9]  -"),
        ),
        _reader(
            "wos",
            "Web of Science's tagged export.",
            "bibliographies:read_wos",
            ".ciw .isi",
            _opens(r"\s*(?:FN .*\n+VR .*\n|PT [A-Z]\s*\n[A-Z][A-Z0-9] )"),
        ),
        _reader(
            "ldac",
            "Counts as lines of word:count pairs.",
            "counts:read_ldac",
            ".ldac .lda-c .dat",
            holds="counts",
        ),
        _reader(
            "mm", "Counts in Matrix Market's format.", "counts:read_matrix_market", ".mtx .mm", holds="counts"
        ),
        _reader("uci", "Counts as a UCI bag of words.", "counts:read_uci", ".uci docword.*", holds="counts"),
    ]
