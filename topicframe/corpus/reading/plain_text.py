"""Text files of many documents: a line each, MALLET's lines, or parted by a separator."""

import re
from collections.abc import Callable, Iterator

from topicframe.corpus.reading.guesses import NEXIS_BREAK
from topicframe.corpus.reading.options import is_none
from topicframe.corpus.reading.records import Numbered, Record, Records
from topicframe.corpus.reading.text_files import TextFile, malformed

_FIELD = re.compile(
    r"([A-Z][A-Z-]{3,20}|Byline|Section|Length|Load-Date|Dateline|Language):\s+(.*)", re.DOTALL
)
_NEXIS_FIELDS = (
    "byline section length dateline load-date language publication-type document-type journal-code "
)
_NEXIS_FIELDS += (
    "subject organization person geographic country state city company industry ticker graphic url"
)
_DATE = re.compile(r"(?:\w+ \d\d?,|\d\d?\.? \w+) \d{4}")


def lines(file: TextFile) -> Records:
    def rows() -> Numbered:
        done = 0  # blank lines are empty documents, except at the end of the file
        for number, line in enumerate(file.lines(), 1):
            if line.strip():
                yield from ((blank, {"text": ""}) for blank in range(done + 1, number))
                yield number, {"text": line.removesuffix("\n")}
                done = number

    return Records(str(file.path), rows(), ["text"], text="text", notes=file.notes)


def mallet(file: TextFile) -> Records:
    def rows() -> Numbered:
        for number, line in enumerate(file.lines(), 1):
            if cells := line.strip().split("\t" if line.count("\t") >= 2 else None, 2):
                if cells == [""]:
                    continue
                if len(cells) < 2:
                    raise malformed(file.path, number, "expected a name, a label and a text.")
                yield number, dict(zip(("id", "label", "text"), [*cells, ""], strict=False))

    return Records(str(file.path), rows(), ["id", "label", "text"], "text", "id", grid=True, notes=file.notes)


def separated(file: TextFile, separator: str) -> Records:
    """Any number in the separator stands for every number, as in "Document 1"."""
    wanted = "" if separator.lower() == "blank" else separator.strip()
    pattern = re.compile(r"\s*" + re.sub(r"\d+", r"\\d+", re.escape(wanted)) + r"\s*")

    def rows() -> Numbered:
        count = 0
        for number, text in _parts(file, (lambda _: False) if is_none(separator) else pattern.fullmatch):
            count += 1
            yield number, {"text": text.strip()}
        if count == 1 and not is_none(separator):
            raise malformed(file.path, 1, f"no line is {separator!r:.40}. Check separator= (--separator).")

    return Records(str(file.path), rows(), ["text"], text="text", notes=file.notes)


def nexis(file: TextFile) -> Records:
    def rows() -> Numbered:
        parts = _parts(file, NEXIS_BREAK.fullmatch)
        articles = ((number, _article(text)) for number, text in parts)
        # The request's own details come first, and are no article.
        yield from (row for row in articles if row[0] > 1 or "length" in row[1] or "load-date" in row[1])

    return Records(str(file.path), rows(), text="text", notes=file.notes)


def _parts(file: TextFile, is_break: Callable[[str], object]) -> Iterator[tuple[int, str]]:
    first, held = 1, list[str]()
    for number, line in enumerate(file.lines(), 1):
        if not is_break(line):
            held.append(line)
            continue
        if (text := "".join(held)).strip():
            yield first, text
        first, held = number + 1, []
    if (text := "".join(held)).strip():
        yield first, text


def _article(text: str) -> Record:
    """The headline and body are the text. The paper, the date and fields such as BYLINE are columns."""
    record: Record = {}
    body: list[str] = []
    for paragraph in re.split(r"\n\s*\n", text.strip("\n")):
        spelt, centred = " ".join(paragraph.split()), paragraph.startswith(" " * 4)
        fields = [_FIELD.fullmatch(line.strip()) for line in paragraph.strip().split("\n")]
        fields = fields if all(fields) else [_FIELD.fullmatch(spelt)]
        if all(field and field[1].lower() in _NEXIS_FIELDS.split() for field in fields):
            record |= {field[1].lower(): field[2] for field in fields if field}
        elif (
            "date" not in record
            and len(body) <= 2
            and len(spelt) < 120
            and (day := _DATE.search(spelt))
            and (centred or day.start() == 0)
        ):
            record["date"] = day[0]
        elif centred and not body and not record:
            record["publication"] = spelt
        elif spelt != "Body" and not (spelt.startswith("Copyright ") and len(spelt) < 200):
            body.append(paragraph.strip())
    return record | {"text": "\n\n".join(body)}
