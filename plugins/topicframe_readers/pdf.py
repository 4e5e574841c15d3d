"""The text of a PDF file, without the heads and feet that run from page to page."""

import re
from collections import Counter
from contextlib import closing
from typing import Any, NamedTuple

from topicframe.reading import Record, Source

_MARGIN = 0.17  # of the page's height at each end. LaTeX's page number, the farthest in, stands at 0.16
_DEEPEST = 5  # rows from the edge, enough for a journal's name, its copyright and a page number
_LONGEST_COUNTER = 60  # characters in a line such as "Page 3 of 9" with a short title


class _Line(NamedTuple):
    text: str
    height: int  # on the page, in points
    in_margin: bool

    @property
    def shape(self) -> str:
        """A running head is the same on each page but for its numbers."""
        return re.sub(r"(?<!\d)\d{1,4}(?!\d)|^[ivxl]+$", "0", " ".join(self.text.split()))


def read_pdf(source: Source) -> list[Record]:
    with closing(source.library("pypdfium2", "documents").PdfDocument(source.bytes())) as document:
        pages = [_lines(page) for page in document]
    running = _running(pages)
    kept = [line.text for page in pages for line in page if line not in running]
    if running:
        source.notes.append("Dropped the heads and feet that repeat at one place on the pages")
    # PDFium puts a mark of its own for a hyphen at the end of a line.
    return [{"text": re.sub("[\x02\ufffe]", "-\n", "\n".join(kept)).strip()}]


def _lines(page: Any) -> list[_Line]:
    _, bottom, _, top = page.get_bbox()
    with closing(page), closing(page.get_textpage()) as letters:
        lines, last = [], letters.count_chars() - 1
        for found in re.finditer(r"\S[^\r\n]*", letters.get_text_range()):
            height = letters.get_charbox(min(found.start(), last), loose=True)[1]
            place = (height - bottom) / (top - bottom or 1)
            lines.append(_Line(found[0], round(height), not _MARGIN < place < 1 - _MARGIN))
    return lines


def _running(pages: list[list[_Line]]) -> set[_Line]:
    """Lines that stand at the same height on other pages, outside all of the page's own text."""
    shapes = Counter(key for page in pages for key in {(line.height, line.shape) for line in page})
    texts = Counter(line for page in pages for line in set(page))

    def repeats(line: _Line) -> int:
        return sum(shapes[line.height + shift, line.shape] for shift in (-1, 0, 1))  # rounding

    def counts_pages(line: _Line) -> bool:
        """Away from the margins a head must be on most pages, with a number that changes."""
        is_short = len(line.text) < _LONGEST_COUNTER and not re.search(
            r"\w{20}", line.text
        )  # or has no spaces
        return is_short and texts[line] == 1 and repeats(line) >= max(3, len(pages) / 2)

    found = set()
    for page in pages:
        rows = sorted({line.height for line in page})
        for inwards in (rows[:_DEEPEST], rows[::-1][:_DEEPEST]):
            for depth, height in enumerate(inwards):
                heads = [
                    line
                    for line in page
                    if line.height == height
                    and (
                        (line.in_margin and repeats(line) >= 2 and len(rows) > 1)
                        or (depth == 0 and len(rows) > 2 and counts_pages(line))
                    )
                ]
                found.update(heads)
                if not heads and depth:  # the outermost may be a section's title, which changes
                    break
    # Where the body starts, a line may repeat by chance. At the height of a head most lines do.
    lines_at = Counter(line.height for page in pages for line in page)
    heads_at = Counter(line.height for page in pages for line in page if line in found)
    return {line for line in found if heads_at[line.height] >= lines_at[line.height] / 2}
