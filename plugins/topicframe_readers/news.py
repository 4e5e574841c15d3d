"""Downloads from Nexis and Factiva. The headline and body are the text, and the rest are columns."""

import re
from itertools import pairwise

from topicframe.reading import Numbered, Record, Records, Source

_NEXIS_BREAK = re.compile(
    r"\s*(?:(?:Dokument )?\d+ (?:of|von|de|sur|van) \d+ DO[CK]UMENT\w*|Dokument \d+ von \d+"
    r"|End of Document|Ende des Dokuments|Fin du document|Einde van document)\s*"
)
_NEXIS_FIELD = re.compile(
    r"(?i)(byline|section|length|dateline|highlight|load-date|language|publication-type|document-type|journal-code"
    r"|subject|organization|person|geographic|country|state|city|company|industry|ticker|graphic|url|source"
    r"|rubrik|autor|länge|sprache|update|rubrique|longueur|auteur):\s*(.*)"
)
_FACTIVA_END = re.compile(r"\s*(?:AN\s+)?Do[ck]umento? ([A-Za-z0-9]{18,30})\s*")
_FACTIVA_CODE = re.compile(
    r"(SE|HD|BY|CR|WC|PD|ET|SN|SC|ED|PG|VOL|LA|CY|LP|TD|ART|CT|RF|CO|IN|NS|RE|IPC|IPD|PUB|AN|CLM)(?:[\t|]\s*(.*)|\s*)"
)
_FACTIVA_COLUMNS = {"SE": "section", "BY": "byline", "PD": "date", "SN": "publication", "LA": "language"}
_WORD_COUNT = re.compile(
    r"(?m)^(?:WC[\t|])?[ \t]*\d(?:[\d,.'’]|[^\S\n](?=\d{3}))*[^\S\n]"
    r"(?:words|Wörter|mots|palabras|parole|palavras)[ \t|]*$"
)
_DATE = re.compile(
    r"[^\W\d]{3,}\.? \d\d?, \d{4}|\d\d?\.? (?:de )?[^\W\d]{3,}\.? (?:de )?\d{4}|^[A-Z][a-z]{2,8},? \d{4}$"
)
_COPYRIGHT = re.compile(r"(?i)(?:copyright\b|©|\(c\)).{0,250}|all rights reserved\.?")
_HEAD_LINES = 15  # after an article's length, in which its date, source and copyright are sought
_TITLE_LINES = 5  # a section, a headline and a byline. More are a table of contents
_LONGEST_DATE_LINE, _LONGEST_WEEKDAY = (
    80,
    12,
)  # characters in a line with a date and an edition, and before it
_LONGEST_NAME, _LONGEST_NOTICE = 40, 300  # characters in a paper's name or code, and in its copyright
# Paragraphs at the start and end of a Nexis article in which these are expected. Between, they are its text.
_FIELD_MARGINS, _NOTICE_MARGINS = (6, 4), (4, 3)


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.split("\n") if line.strip()]


def _day(line: str) -> str | None:
    """The date on a line that gives little else."""
    found = _DATE.search(line)
    return (
        found[0] if found and found.start() <= _LONGEST_WEEKDAY and len(line) < _LONGEST_DATE_LINE else None
    )


def is_nexis(source: Source) -> bool:
    start = source.start
    if "\nJob Number:" in start and "\nClient/Matter:" in start:  # a cover, which may run to many pages
        return True
    if not any(word in start for word in ("ocument", "okument", "OCUMENT", "OKUMENT", "\nBody")):
        return False
    lines = _lines(start)
    marks = sum(bool(_NEXIS_BREAK.fullmatch(line)) or line == "Body" for line in lines)
    return marks > 0 and any(map(_NEXIS_FIELD.fullmatch, lines)) and any(map(_day, lines))


def read_nexis(source: Source) -> Records:
    def rows() -> Numbered:
        for number, text in source.parts(_NEXIS_BREAK.fullmatch):
            lines = _lines(text)
            record = _nexis_uni(lines) if "Body" in lines else _nexis_classic(text)
            # The request's own details come first or last, and are no article.
            is_article = "Body" in lines or "length" in record or "load-date" in record
            if is_article or (number > 1 and len(record) > 1):
                yield number, record

    return Records(rows(), text="text")


def _fields(lines: list[str]) -> Record:
    return {field[1].lower(): field[2] for line in lines if (field := _NEXIS_FIELD.fullmatch(line))}


def _nexis_uni(lines: list[str]) -> Record:
    """Headline, paper, date, copyright and fields; "Body"; the text; more fields. A cover may come first."""
    body = lines.index("Body")
    head, rest = lines[:body], lines[body + 1 :]
    closing = (
        at
        for at, (line, after) in enumerate(pairwise([*rest, ""]))
        # "Classification" may also be a heading within the article.
        if line.startswith("Load-Date:") or (line == "Classification" and _NEXIS_FIELD.fullmatch(after))
    )
    end = next(closing, len(rest))
    captions = rest.index("Graphic") if "Graphic" in rest[:end] else end
    dated = [
        at
        for at, line in enumerate(head)
        if at and _day(line) and not (_COPYRIGHT.match(line) or _NEXIS_FIELD.match(line))
    ]
    record: Record = {}
    if dated:
        record = {"publication": head[dated[-1] - 1], "date": _day(head[dated[-1]])}
        title, head = head[: dated[-1] - 1], head[dated[-1] + 1 :]
        covered = any(re.match(r"(Search Terms|Job Number|Client/Matter|User Name):", line) for line in title)
        title = list(dict.fromkeys(title[-1:] if covered else title))  # a PDF repeats the headline
    else:
        title = [line for line in head if not (_NEXIS_FIELD.fullmatch(line) or _COPYRIGHT.fullmatch(line))]
    record |= _fields([*head, *rest[end:]])
    if captions < end:
        record["graphic"] = " ".join(rest[captions + 1 : end])
    parts = [" ".join(title), record.pop("highlight", ""), "\n".join(rest[:captions])]
    return record | {"text": "\n\n".join(filter(None, parts))}


def _nexis_classic(text: str) -> Record:
    """Paper, date, headline and fields in capitals, each a paragraph; the text; more fields; copyright."""
    record: Record = {}
    body: list[str] = []
    paragraphs = re.split(r"\n\s*\n", text.strip("\n"))
    paragraphs = [part for part in (paragraphs if len(paragraphs) > 2 else text.split("\n")) if part.strip()]

    def is_within(at: int, margins: tuple[int, int]) -> bool:
        return not margins[0] < at < len(paragraphs) - margins[1]

    for at, paragraph in enumerate(paragraphs):
        lines = _lines(paragraph)
        spelt = " ".join(lines)
        fields = lines if all(map(_NEXIS_FIELD.fullmatch, lines)) else [spelt]
        if (found := _fields(fields)) and (
            spelt.partition(":")[0].isupper() or is_within(at, _FIELD_MARGINS)
        ):
            body += [found.pop("highlight")] if "highlight" in found else []
            record |= found
        elif "date" not in record and len(body) <= 2 and (day := _day(lines[0])):
            record = ({"publication": " ".join(body.pop(0).split())} if body else {}) | record | {"date": day}
        elif not (_COPYRIGHT.fullmatch(spelt) and is_within(at, _NOTICE_MARGINS)):
            body.append(paragraph.strip())
    return record | {"text": "\n\n".join(body)}


def is_factiva(source: Source) -> bool:
    if "ument" not in source.start or not (count := _WORD_COUNT.search(source.start)):
        return False
    return any(
        _FACTIVA_END.fullmatch(line.replace("|", " ")) for line in source.start[count.end() :].split("\n")
    )


def read_factiva(source: Source) -> Records:
    def rows() -> Numbered:
        first, held = 1, list[str]()
        for number, line in enumerate(source.lines(), 1):
            if end := _FACTIVA_END.fullmatch(line.replace("|", " ")):
                yield first, {"id": end[1]} | _factiva_article("".join(held))
                first, held = number + 1, []
            else:
                held.append(line)
        if _WORD_COUNT.search(rest := "".join(held)):  # otherwise it is the summary of the search
            raise source.malformed(
                first, f"the article {rest.strip()!r:.40} has no last line. The file may be cut short."
            )

    return Records(rows(), text="text")


def _factiva_article(text: str) -> Record:
    raw = [line.strip(" |\n") for line in text.split("\n") if line.strip()]
    if {"HD", "WC"} <= {code[1] for line in raw if (code := _FACTIVA_CODE.fullmatch(line))}:
        fields: dict[str, list[str]] = {}
        values: list[str] = []
        for line in raw:
            if (code := _FACTIVA_CODE.fullmatch(line)) and code[1] not in fields:
                values = fields[code[1]] = [code[2]] if code[2] else []
            else:
                values.append(line)
        columns = {name: " ".join(fields[code]) for code, name in _FACTIVA_COLUMNS.items() if code in fields}
        parts = ("\n".join(fields[code]) for code in ("HD", "LP", "TD") if code in fields)
        return columns | {"text": "\n\n".join(parts)}
    # Without codes: headline, byline, length, date, time, paper, its code, page, language and copyright.
    lines = _lines(text)
    length = next((at for at, line in enumerate(lines) if _WORD_COUNT.fullmatch(line)), None)
    if length is None:
        return {"text": "\n".join(lines)}
    title, rest = lines[max(length - _TITLE_LINES, 0) : length], lines[length + 1 :]
    head = [line for line in rest[:_HEAD_LINES] if not re.fullmatch(r"\d\d?:\d\d.{0,8}", line)]
    record: Record = {"publication": head[1] if len(head) > 1 else None, "date": head and _day(head[0])}
    if len(title) > 1 and _is_byline(title[-1], title[-2]):
        record["byline"] = title.pop().removeprefix("By ")
    # The notice is no later than the first long line after the paper's name. A later one is the article's.
    prose = next((at for at, line in enumerate(rest) if at > 3 and len(line) > _LONGEST_NAME), _HEAD_LINES)
    notices = [
        at
        for at, line in enumerate(rest[: min(prose + 1, _HEAD_LINES)])
        if len(line) < _LONGEST_NOTICE and re.search(r"(?i)copyright|©|\(c\)|rights reserved", line)
    ]
    first_long = next((at for at, line in enumerate(rest) if at > 1 and len(line) > _LONGEST_NAME), 2)
    start = notices[0] + 1 if notices else first_long
    return record | {"text": "\n\n".join(["\n".join(title), "\n".join(rest[start:])])}


def _is_byline(line: str, above: str) -> bool:
    """A headline such as "Shell Cuts Jobs" looks like a name, but has only a short section above it."""
    if line.startswith(("By ", "Von ", "Par ")):
        return True
    names = re.split(r",| and | & |;", line)
    return len(above.split()) > 3 and all(
        2 <= len(words := name.split()) <= 3 and all(word[0].isupper() for word in words) for name in names
    )
