"""Plain text files of many documents: a line each, MALLET's lines, or labelled fields."""

import re
from collections import Counter
from itertools import islice

from topicframe.reading import (
    LABEL,
    PROSE_WORDS,
    SAMPLE_ROWS,
    TEXT_NAMES,
    Numbered,
    Record,
    Records,
    Source,
    name_key,
    stop_list,
    word_count,
)
from topicframe_readers.headings import is_mallet

_NEARLY_ALL = 0.9  # of the lines of a table, since a title may stand above it
_LONGEST_LABEL = 8  # words in a field such as an author or a place, which does not run on to a second line


def read_lines(source: Source) -> Records:
    def rows() -> Numbered:
        done = 0  # blank lines are empty documents, except at the end of the file
        for number, line in enumerate(source.lines(), 1):
            if line.strip():
                if number > done + 1:
                    yield from ((blank, {"text": ""}) for blank in range(done + 1, number))
                yield number, {"text": line.removesuffix("\n")}
                done = number

    notes = ["Each line is a document (format=)"] * (source.options.format is None)
    return Records(rows(), ["text"], text="text", notes=notes)


def _full_lines(source: Source) -> list[str]:
    """The first lines, of a file that may be a table. One in a folder is a document, whatever its tabs."""
    if not source.alone:
        return []
    lines = [line.rstrip(" ") for line in source.start.split("\n")[:SAMPLE_ROWS] if line.strip()]
    return lines if len(lines) > 1 else []


def is_tsv(source: Source) -> bool:
    lines = _full_lines(source)
    tabbed = sum(
        "\t" in line.strip() and min(map(word_count, line.split("\t"))) < PROSE_WORDS for line in lines
    )
    return bool(lines) and tabbed >= _NEARLY_ALL * len(lines)


def is_csv(source: Source) -> bool:
    if source.alone and source.options.names_columns:
        return True
    names = {
        name_key(cell.strip('"')) for line in _full_lines(source)[:1] for cell in re.split("[,;|\t]", line)
    }
    return len(names) > 1 and bool(names & TEXT_NAMES) and max(map(word_count, names)) < 2


def is_mallet_file(source: Source) -> bool:
    rows = [line.split(None, 2) for line in _full_lines(source)]
    if not is_mallet(rows) or any(
        re.fullmatch(r"\W*\d+[/.:-]\d+[/.:-]\d+\S*|\W*\d+:\d+\W*", row[0]) for row in rows
    ):
        return False
    # "1 The buses..." is a numbered line. A label may still be a language, such as "en".
    common = frozenset().union(*map(stop_list, ("en", "de", "fr", "es", "it", "pt", "nl", "ru")))
    return sum(row[1].lower() in common - {"en", "de", "es"} for row in rows) <= len(rows) / 2


def read_mallet(source: Source) -> Records:
    def rows() -> Numbered:
        for number, line in enumerate(source.lines(), 1):
            if line.strip():
                cells = line.strip().split("\t" if line.count("\t") >= 2 else None, 2)
                if len(cells) < 2:
                    raise source.malformed(number, "expected a name, a label and a text.")
                yield number, dict(zip(("id", "label", "text"), [*cells, ""], strict=False))

    return Records(rows(), ["id", "label", "text"], "text", "id", grid=True)


def read_fields(source: Source) -> Records:
    """A record starts wherever the first of the repeated labels comes again. Other lines go on a field."""

    def label(line: str) -> tuple[str, str]:
        found = LABEL.match(line)
        if found is None:
            return "", line.strip()
        name = found[0].strip(' \t:：={}"<>[]【】')
        return name, line[found.end() :].strip().removeprefix("- ").removesuffix(f"</{name}>")

    counts = Counter(label(line)[0] for line in source.start.split("\n"))
    columns = [name for name, count in counts.items() if name and count > 1]
    if not columns:
        raise source.malformed(1, "no label opens two lines. Give another format=.")

    def rows() -> Numbered:
        for number, text in source.parts(lambda line: label(line)[0] == columns[0], keep=True):
            record: Record = {}
            field = ""
            for line in text.split("\n"):
                name, value = label(line)
                if name in columns:
                    field = name
                    record[name] = f"{record[name]}; {value}" if name in record else value
                elif field and any(map(str.isalnum, line)):
                    # Prose that follows a short field is the record's body, and no part of that field.
                    if record[field] and word_count(record[field]) <= _LONGEST_LABEL:
                        field = "text"
                    record[field] = f"{record.get(field, '')}\n{line.strip()}".strip()
            if record:
                yield number, record

    # Lines without a label are the text only if no field is longer: they may be a link or a stray title.
    sizes: Counter[str] = Counter()
    for _, record in islice(rows(), SAMPLE_ROWS):
        sizes.update({name: len(cell) for name, cell in record.items()})
    if "text" in columns or sizes["text"] == max(sizes.values(), default=0):
        return Records(rows())
    return Records(
        (number, {"unlabelled" if name == "text" else name: cell for name, cell in record.items()})
        for number, record in rows()
    )
