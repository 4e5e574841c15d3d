"""Every guess about a file's layout. Each has an option that overrules it, and gives up where in doubt."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, pairwise
from pathlib import PurePosixPath
from typing import Any

from topicframe.compute.ragged import is_missing
from topicframe.corpus.columns import MISSING, label_key
from topicframe.corpus.reading.records import Record, Row, filled, is_filled, listed, matches, name_key
from topicframe.corpus.text.stoplists import stop_list
from topicframe.corpus.text.words import word_count
from topicframe.errors import InputError

TEXT_NAMES = {
    "text", "texts", "full_text", "fulltext", "content", "body", "abstract", "document", "answer", "response",
    "comment", "comments", "review", "message", "tweet", "speech", "transcript",
}  # fmt: skip
WORD_NAMES = {"word", "words", "term", "terms", "token", "feature", "lemma"}
WRAPPERS = (
    "data",
    "results",
    "items",
    "records",
    "documents",
    "docs",
    "rows",
    "articles",
    "messages",
    "posts",
    "tweets",
)
NEXIS_BREAK = re.compile(
    r"\s*(?:(?:Dokument )?\d+ (?:of|von|de|sur) \d+(?: DO[CK]UMENT\w*)|End of Document)\s*"
)
_ID_NAMES = (
    "id",
    "doc_id",
    "docid",
    "document_id",
    "responseid",
    "response_id",
    "respondent_id",
    "eid",
    "pmid",
)
_TITLE_ROWS = 30  # at most this many rows stand above the column names
_MAIL = re.compile(r"(?:[\w-]+:.*\n(?:[ \t].*\n)*){3,}")
_OPENINGS = {
    "wos": re.compile(r"\s*(?:FN .*\n+VR .*\n|PT [A-Z]\s*\n[A-Z][A-Z0-9] )"),
    "ris": re.compile(r"(?:.*\n){0,12}?TY  - \w+\s*\n[A-Z][A-Z0-9]  -"),
    "pubmed": re.compile(r"\s*PMID- \d+"),
    "mbox": re.compile(r"From \S+ .*\d{4}.*\n[\w-]+: "),
    "jsonl": re.compile(r'\s*\[?\s*\{\s*"[^"\n]+"\s*:'),
}
_DATE = re.compile(
    r"(?:\w+,? )?(?:\d\d?\.? \w+\.?|\w+\.? \d\d?),? \d{4}(?:,? [\d:]+(?: ?[AP]M)?)?|[\d/.-]+ [\d:]+ [AP]M"
)
_NUMBER = re.compile(r"\s*-?\d+([.,]\d+)?([eE][+-]?\d+)?\s*")
_MEASURE = re.compile(r"[\d\s.,:/+TZ-]*\d[\d\s.,:/+TZ-]*(?:[AP]M)?")


def record_format(start: str) -> str | None:
    """The format of a text file that starts so, if it is an export or mail."""
    if found := next((name for name, opening in _OPENINGS.items() if opening.match(start)), None):
        return found
    if (head := _MAIL.match(start)) and all(
        re.search(f"(?mi)^{n}", head[0]) for n in ("from:.*@", "(date|subject):")
    ):
        return "mail"
    return "nexis" if any(map(NEXIS_BREAK.fullmatch, start.split("\n"))) else None


def text_format(name: str, start: str) -> str:
    """The format of a text file from its first whole lines. An error if they are plainly not documents."""
    if found := record_format(start):
        return found
    lines = [line.rstrip(" ") for line in start.split("\n")]
    full = [line for line in lines if line.strip()]
    if len(full) < 2:
        return "lines"
    tabs = Counter("\t" in line.strip() and min(map(word_count, line.split("\t"))) < 3 for line in full)
    names = {name_key(cell.strip('"')) for cell in re.split("[,;|\t]", full[0])}
    if tabs[True] >= 0.9 * len(full):
        return "tsv"
    if len(names) > 1 and names & TEXT_NAMES and max(map(word_count, names)) < 2:
        return "csv"
    if _is_mallet(rows := [line.split(None, 2) for line in full]) and not _are_function_words(
        [row[1] for row in rows]
    ):
        return "mallet"
    if reason := _not_documents(lines, full):
        raise InputError(
            f"{name} seems not to have a document on each line: {reason}. Give separator= (--separator) "
            "the line that parts the documents, or 'blank' for blank lines, or 'none' for one document. "
            "To read a line each all the same, give format='lines' (--format)."
        )
    return "lines"


def _are_function_words(labels: list[str]) -> bool:
    """Then "1 The buses..." is a numbered line. A label may still be a language, such as "en"."""
    common = frozenset().union(*map(stop_list, ("en", "de", "fr", "es", "it", "pt", "nl", "ru")))
    words = [label for label in map(str.lower, labels) if label in common and label not in ("en", "de", "es")]
    return len(words) > len(labels) / 2


def _not_documents(lines: list[str], full: list[str]) -> str | None:
    width = sorted(map(len, full))[len(full) * 9 // 10]
    runs_on = sum(
        len(line) >= 0.75 * width and line[-1] not in '.!?"”)' and after.lstrip()[:1].islower()
        for line, after in pairwise(lines)
        if line
    )
    has_sentences = sum(bool(re.search(r"\w[.!?](?:$| +\w)", line)) for line in full) >= len(full) / 10
    capitals = sum(line != line.lower() for line in full) >= len(full) / 10
    if 30 <= width <= 135 and runs_on >= max(3, len(full) / 4) and has_sentences and capitals:
        return f"its sentences are wrapped at about {width} characters"
    fields = Counter(
        found[1] for line in full if (found := re.match(r"\s*(%\w |[\w -]{2,20}?(?:: | ?= ?[{\"]))", line))
    )
    repeated = [field for field, count in fields.items() if count >= 3]
    titled = any(re.search("(?i)title|abstract|subject|headline|%T", field) for field in repeated)
    if titled and len(repeated) >= 2 and sum(map(fields.__getitem__, repeated)) >= len(full) / 3:
        return f"they start with the names of fields ({listed([field.strip() for field in repeated], 3)})"
    rules = Counter(
        line.strip() for line in full if re.fullmatch(r"\s*[-=*_#~]{3,}\s*|[\d:.,]+ --> [\d:.,]+.*", line)
    )
    if rules.total() >= max(2, len(full) / 50) and any(
        len(a) and len(b) and not {a, b} & set(rules) for a, b in pairwise(lines)
    ):
        return f"lines such as {rules.most_common(1)[0][0]!r:.40} divide it"
    return None


def _is_mallet(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether every row is a distinct name with a digit in it, one of a few labels, and then a text."""
    if len(rows) < 3 or any(len(row) < 2 for row in rows) or max(map(len, rows)) != 3:
        return False
    names, labels = ([label_key(str(row[at])) for row in rows] for at in (0, 1))
    return (
        len(set(names)) == len(rows)
        and all(re.search(r"\d", name) and " " not in name and name[-1] not in "):" for name in names)
        and not str(rows[0][0]).endswith(".")  # a numbered list
        and len(set(labels)) <= len(rows) / 2
        and labels.count(labels[0]) > 1
        and sum(word_count(str(row[2])) for row in rows if len(row) == 3) >= 3 * len(rows)
    )


def mallet_start(sample: list[Row]) -> int | None:
    """The line on which a table in MALLET's layout starts, below any title."""
    rows = [(line, cells[: filled(cells)[-1] + 1]) for line, cells in sample]
    rows = list(dropwhile(lambda row: len(row[1]) == 1, rows))
    return rows[0][0] if _is_mallet([cells for _, cells in rows]) else None


def header_row(name: str, sample: list[Row], text: Any, exists: bool) -> Row | None:
    """The row of column names, below any title."""
    width = Counter(filled(cells)[-1] + 1 for _, cells in reversed(sample)).most_common(1)[0][0]
    margin = min(filled(cells)[0] for _, cells in sample)
    parts = (
        list(text or ()) if text is None or isinstance(text, list | tuple) else [text, *str(text).split(",")]
    )
    asked = {name_key(part) for part in parts if not str(part).isdecimal()}

    def names(row: Row, wanted: set[str]) -> bool:
        return any(name_key(row[1][at]) in wanted for at in filled(row[1]))

    def wide(row: Row) -> bool:
        places = filled(row[1])
        return places[-1] + 1 >= width and len(places) >= max(min(2, width - margin), (width - margin) / 2)

    top = sample[:_TITLE_ROWS]
    if row := next((row for row in top if names(row, asked) and wide(row)), None):
        return row
    if row := next((row for row, below in pairwise(top) if _is_survey_row(below[1]) and row is top[0]), None):
        return row
    row = next((row for row in top if wide(row) or names(row, asked | {"text"})), sample[0])
    if width - margin == 1 and not names(row, TEXT_NAMES):  # a title is as wide as such a table
        row = next((other for other in top[:4] if names(other, {"text"})), row)
    if exists or asked or names(row, TEXT_NAMES):
        return row
    return row if _holds_names(name, row, [cells for line, cells in sample if line > row[0]]) else None


def _holds_names(name: str, row: Row, below: list[Sequence[Any]]) -> bool:
    """Whether the first row is column names rather than a document. An error if it may be either."""
    below = below[extra_headers(row[1], below) :]
    cells = {at: str(row[1][at]).strip() for at in filled(row[1])}
    long = [cell for cell in cells.values() if word_count(cell) >= 4]
    prose = [cell for cell in long if "?" not in cell and cell[-1] != ":"]  # a survey's names are questions
    short = [(at, cell) for at, cell in cells.items() if cell not in long]
    recurs = any(at < len(other) and str(other[at]).strip() == cell for at, cell in short for other in below)
    if long and (recurs or any(cell.isdecimal() for _, cell in short)):
        return False
    if recurs or any(len(cells) <= 2 or word_count(cell) > 25 for cell in prose):
        raise InputError(
            f"{name}, line {row[0]}: this may be the column names or the first document. "
            f"Give header={row[0]} or header='none' (--header)."
        )
    return True


def _is_survey_row(cells: Sequence[Any]) -> bool:
    return any(re.match(r"""\{["']ImportId["']|Open-Ended Response$""", str(cell).strip()) for cell in cells)


def extra_headers(header: Sequence[Any], below: Sequence[Sequence[Any]]) -> int:
    """How many rows under the column names describe the columns, as survey tools' rows of questions do."""
    if marked := [number for number, cells in enumerate(below[:2], 1) if _is_survey_row(cells)]:
        return marked[-1]
    if len(below) < 4:
        return 0
    first, rest = below[0], below[1:50]
    measured = [
        at
        for at in filled(first)
        if len(cells := [str(row[at]) for row in rest if at < len(row) and is_filled(row[at])]) >= 3
        and all(map(_MEASURE.fullmatch, cells))
    ]
    words = [
        at
        for at in measured
        if not _MEASURE.fullmatch(text := str(first[at])) and text.lower() not in MISSING
    ]
    renames = any(
        re.sub(r"\W|_", "", str(first[at])).lower() == re.sub(r"\W|_", "", str(name)).lower()
        for at, name in enumerate(header)
        if at in words
    )
    questions = {str(first[at]) for at in words if word_count(str(first[at])) >= 2}
    units = words == filled(first) and all(
        re.fullmatch(r"\W{1,3}|[\[(].*[\])]|\w{1,3}", str(first[at])) for at in words
    )
    return int(words == measured and (len(questions) >= 2 or renames or units))


def is_total(cells: Sequence[Any]) -> bool:
    """Whether a row is labelled as a total, and otherwise holds only numbers."""
    label = next(str(cell) for cell in cells if is_filled(cell))
    if not re.fullmatch(r"(?i)\s*((grand )?totals?|sum|summe|gesamt)\s*:?\s*", label):
        return False
    return all(_MEASURE.fullmatch(str(cells[at])) for at in filled(cells)[1:])


def are_whole_rows(lines: list[str], width: int) -> bool:
    """Whether lines of TSV that a quote would join into one row are each a row of their own."""
    rows = [line.split("\t") for line in lines]
    if width < 2 or any(len(cells) != width for cells in rows):
        return False
    shapes = {re.sub(r"\d+", "0", cells[0]) for cells in rows}
    return len(rows) > 4 or (len(shapes) == 1 and "0" in shapes.pop())


def _sizes(columns: Sequence[str], sample: Sequence[Record]) -> dict[str, float]:
    """The mean number of words in each column that has letters."""
    sizes = {}
    for column in columns:
        cells = [cell for record in sample if isinstance(cell := record.get(column), str) and cell.strip()]
        if any(letter.isalpha() for cell in cells for letter in cell):
            sizes[column] = sum(1 if _DATE.fullmatch(cell) else word_count(cell) for cell in cells) / len(
                cells
            )
    return sizes


def text_column(name: str, columns: Sequence[str], sample: Sequence[Record]) -> str:
    plain = matches("text", columns)
    if len(plain) == 1 and not any(column.startswith(f"{plain[0]} (") for column in columns):
        return plain[0]
    sizes = _sizes(columns, sample)
    prose = [column for column, size in sizes.items() if size >= 3]
    named = [column for column in sizes if name_key(column.split(" (")[0]) in TEXT_NAMES]
    if len(named) == 1 and all(sizes[named[0]] >= 1.5 * sizes[other] for other in prose if other != named[0]):
        return named[0]
    if len(prose or sizes) == 1 and set(named) <= set(prose or sizes):
        return next(iter(prose or sizes))
    raise InputError(
        f"It is not evident which column of {name} holds the text. "
        f"Give text= (--text) one or more of: {listed(columns)}."
    )


def id_column(columns: dict[str, list[Any]]) -> str | None:
    """A column that is named as an id, and has a different value in every row."""
    named = (column for name in _ID_NAMES for column in matches(name, list(columns)))
    return next((name for name in named if _are_distinct(columns[name])), None)


def _are_distinct(cells: Sequence[Any]) -> bool:
    return all(map(is_filled, cells)) and len(set(map(str, cells))) == len(cells)


def number_columns(columns: Sequence[str], sample: Sequence[Record]) -> list[str]:
    """Those whose filled cells are mostly numbers, but for a first one that numbers the rows."""

    def is_numbers(name: str) -> bool:
        cells = [
            str(cell)
            for record in sample[:50]
            if is_filled(cell := record.get(name)) and not is_missing(cell)
        ]
        return 2 * sum(cell.isdecimal() or bool(_NUMBER.fullmatch(cell)) for cell in cells) >= len(cells)

    found = list(filter(is_numbers, columns))
    if found[:1] == columns[:1] and name_key(found[0]) in (
        "1",
        "doc",
        "document",
        "index",
        "unnamed:_0",
        *_ID_NAMES,
    ):
        return found[1:]
    return found


def holds_counts(name: str, columns: Sequence[str], sample: Sequence[Record]) -> bool:
    """Whether a table is word counts. An error if it is numbers that may be something else."""
    numbers = number_columns(columns, sample)
    counted = set(numbers)
    others = [column for column in columns if column not in counted]
    if not numbers or any(size >= 3 for size in _sizes(columns, sample[:50]).values()):
        return False
    if len(columns) <= 4 and long_columns(columns):
        return True
    named = any(
        name_key(c) in TEXT_NAMES and not all(re.search(r"\d", str(r.get(c))) for r in sample) for c in others
    )
    named = named or any(
        matches("text", [name]) and not any(is_filled(r.get(name)) for r in sample) for name in numbers
    )
    if len(numbers) < max(3, 2 * len(others)) or named:
        return False
    cells = [str(record.get(column) or 0).strip() for record in sample[:50] for column in numbers]
    # A survey's ticks under q1, q2 and so on are as sparse as counts, but their names are no words.
    labels = [record.get(columns[0]) for record in sample]
    of_words = not _like_files(numbers) or (others[:1] == columns[:1] and not _like_files(labels))
    if of_words and sum(cell in ("0", "0.0", "") for cell in cells) >= len(cells) / 5:
        return True
    raise InputError(
        f"{name} holds mostly numbers. If they are counts of words, give format='counts' (--format). "
        f"Otherwise give text= (--text) one or more of: {listed(columns)}."
    )


def long_columns(columns: Sequence[str]) -> list[str] | None:
    """The columns of documents, words and counts, in a table that has a row for each pair."""
    kinds = ({"doc", "document", *_ID_NAMES}, WORD_NAMES, {"n", "count", "freq", "frequency"})
    found = [column for names in kinds for column in columns if name_key(column) in names]
    return found if len(found) == 3 and name_key(found[1]) in WORD_NAMES else None


def words_in_rows(label: str, labels: Sequence[Any], names: Sequence[str]) -> bool:
    """Whether a table of counts has a row for each word, and so a column for each document."""
    return name_key(label) in WORD_NAMES or (_like_files(names) and not _like_files(labels))


def _like_files(cells: Sequence[Any]) -> bool:
    return sum(bool(re.search(r"\d|\.\w+$", str(cell))) for cell in cells) > len(cells) / 2


def describes_folder(name: str) -> bool:
    """Whether a file at the top of a collection is about it, rather than part of it."""
    path = PurePosixPath(name)
    return bool(
        re.fullmatch(
            r"(?i)(read_?me|licen[cs]e|copying|citation|changelog|codebook)(\..*|[ _-].*\..*)?", path.name
        )
    )


def are_column_names(outer: Sequence[str], inner: Sequence[str]) -> bool:
    """Whether the keys of a JSON object name columns, rather than documents."""
    if TEXT_NAMES & set(map(name_key, inner)):
        return False
    return (
        bool(TEXT_NAMES & set(map(name_key, outer)))
        or not all(re.search(r"\d", key) for key in outer)
        or (bool(inner) and all(map(str.isdecimal, inner)))
    )
