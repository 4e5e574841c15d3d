"""The text of PDF and Word files."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from typing import Any

from topicframe.errors import InputError


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise InputError('PDF and Word files need an extra: pip install "topicframe[documents]".') from None


def pdf_text(content: bytes) -> str:
    with closing(_library("pypdfium2").PdfDocument(content)) as document:
        pages = [page.get_textpage().get_text_range() for page in document]
    # PDFium puts a mark of its own for a hyphen at the end of a line.
    lines = [re.sub("[\x02\ufffe]", "-\n", page).strip().splitlines() for page in pages]
    heads = Counter(head for page in lines for head in {_head(line) for line in page[:2] + page[-2:]})
    running = {head for head, count in heads.items() if count >= max(3, 0.4 * len(pages))}
    return "\n".join(
        line
        for page in lines
        for at, line in enumerate(page)
        if 2 <= at < len(page) - 2 or len(page) <= 2 or _head(line) not in running
    )


def _head(line: str) -> str:
    """A running head or foot is the same on each page but for its number."""
    return re.sub(r"\d+", "0", line.strip())


def word_text(content: bytes) -> str:
    """The body with its tables, text boxes and tracked insertions. Not headers, comments or deleted text."""
    body = _library("docx").Document(io.BytesIO(content)).element.body

    def pieces(element: Any) -> Iterator[str]:
        tag = str(element.tag).rpartition("}")[2]
        if tag not in ("Fallback", "moveFrom"):  # second copies of text
            yield element.text or "" if tag == "t" else _MARKS.get(tag, "")
            for child in element:
                yield from pieces(child)

    return "".join(pieces(body)).strip()


_MARKS = {"p": "\n", "br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}
