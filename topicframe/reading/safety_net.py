"""Notices a text that holds records which no reader has claimed, whatever program wrote it.

Its shares are choices, not fitted values. Each is set so that lines of ordinary documents, which may open
with a date or "Note:" now and then, do not reach it. tests/benchmarks/guesses.py counts the false alarms.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from topicframe.corpus.patterns import pattern
from topicframe.errors import InputError
from topicframe.reading.guesses import TEXT_NAMES
from topicframe.reading.records import listed

# "Title:", "title = {", "<title>", "[Title]", and tags such as "%T", ".T", "TI  -" or "T1"; or "Mr. LEE."
LABEL = pattern(
    r"\s*(?:(?P<word>[^\W\d][\w .'’/()-]{0,29}?(?::(?=\s|$)|：| ?= ?[{\"]|\t)"
    r"|<\w[^<>]{0,20}>|[\[【{][^\W\d][\w -]{0,20}[\]】}])"
    r"|(?P<speaker>(?:[A-Z][a-z]+\.? ){1,2}[A-Z]{3,}\.(?= \S))"
    r"|(?P<tag>(?:[%.#]\w|[A-Z][A-Z0-9]{1,3})(?=\s|$)))"
)
_WEEKDAY = r"\w+, |(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\w* "
_ORDINAL = r"\d\d?(?:\.|st|nd|rd|th)?"
_DAY = rf"\d{{1,4}}[/.-]\d\d?[/.-]\d{{2,4}}|(?:{_WEEKDAY})?(?:{_ORDINAL} \w+\.?|\w+\.? {_ORDINAL}),? \d{{4}}"
_MOMENT = pattern(rf"\W{{0,3}}(?:{_DAY}|(?:[A-Z][a-z]{{2}} +\d\d? )?\d\d?:\d\d(?::\d\d)?)(?!\d)")
_SIGNED = pattern(
    rf"[^.!?]{{2,40}}?[ (\[](?:{_DAY}|\d\d?:\d\d)[\d\s:,.]{{0,20}}(?:[AaPp][Mm])?(?:\W{{0,5}}$|[\])]:? )"
)
_MARKED = pattern(r"([-=*_#~>@$+])\1{2,} ")  # as in "**** *id_1"
_RULE = pattern(r"[-=*_#~]{3,}|\W*[^\W\d]+\W{1,3}\d+(?: \w+ \d+)?\W*|\d+ \w+ \d+(?: \w+)?")
_NUMBERED = pattern(r"\d+([.:] )")
_LEAST_RECORDS = 3  # a mark that occurs once or twice may be part of one document
_LEAST_LINES = 4  # two records of two lines
# The most lines that a record is taken to have for each mark of a kind. The likelier a mark is to occur by
# chance, the closer together they must be.
_LINES_TO_FIELD = _LINES_TO_RULE = 50
_LINES_TO_HEADING, _LINES_TO_DATED_HEADING, _LINES_TO_SIGNATURE, _LINES_TO_DATE = 40, 25, 10, 3
_NEARLY_ALL, _MOST = 0.9, 0.75  # shares that leave room for a few odd records, or for optional fields
_LONGEST_NAME = 4  # words in a speaker's name. More make a sentence
_LONGEST_HEADING = 80  # characters: one line of a page
_WIDTHS = range(30, 136)  # at which programs wrap text: from a newspaper's column to a wide terminal


class Recurrence(NamedTuple):
    """What keeps recurring, and the `separator` that would part the text there."""

    description: str
    separator: str
    labels: str = ""  # "fields" or "chat": the format that would make columns of them

    def advice(self) -> str:
        columns = f" To make columns of them, give format={self.labels!r}." * bool(self.labels)
        return (
            f"{self.description}.{columns} To part the text as it is, give separator={self.separator!r}, "
            "or 'none' for one document."
        )


def refuse_records(name: object, start: str, as_lines: bool) -> None:
    """Raise unless the text can be taken as one document or, with `as_lines`, as one on each line."""
    if found := find_recurrence(start) or (as_lines and _wrapped(start.split("\n"))):
        by_line = " To read a line each all the same, give format='lines'." * as_lines
        what = "a document on each line" if as_lines else "one document"
        raise InputError(f"{name} seems not to hold {what}: {_at_wide_gaps(found, start).advice()}{by_line}")


def find_recurrence(start: str) -> Recurrence | None:
    lines = [line.strip() for line in start.split("\n")]
    full = [line for line in lines if line]
    if len(full) < _LEAST_LINES:
        return None
    openers = [line for before, line in pairwise(["", *lines]) if line and not before]
    paragraphs = len(openers)
    # Blank lines part records if those have several lines each. In a short file, two records are enough.
    parted = _LEAST_RECORDS <= paragraphs <= len(full) / 2 or (paragraphs == 2 and len(full) < 12)
    found = _labels(full, openers if parted else full)
    if found is None:
        return _moments(full) or _rules(full)
    if found.labels == "chat":
        return found._replace(separator="blank") if paragraphs >= _LEAST_RECORDS else found
    # The first label may come in the middle of a record, so a divider or a blank line parts them better.
    labelled = [at for at, line in enumerate(full) if line.startswith(found.separator[:-1])]
    if labelled[0] > 1:
        found = found._replace(labels="")
    if divided := _rules(full):
        return found._replace(separator=divided.separator) if labelled[0] else found
    if parted and abs(paragraphs - len(labelled)) <= 1:  # the last record may be cut short
        return found._replace(separator="blank")
    if labelled[0] and (wide := _at_wide_gaps(found, start)) != found:
        return wide
    numbers = [number for line in full if (number := _NUMBERED.match(line))]
    if labelled[0] and _NUMBERED.match(full[0]) and abs(len(numbers) - len(labelled)) <= 1:
        return found._replace(separator=f"1{numbers[0][1]}*")
    return found


def _at_wide_gaps(found: Recurrence, start: str) -> Recurrence:
    """Records of several paragraphs have two blank lines between them, and a number or a label each."""
    parts = re.split(r"\n{3,}", "\n".join(line.strip() for line in start.strip().split("\n")))
    if len(parts) < 2 or sum("\n\n" in part for part in parts) <= len(parts) / 2:
        return found
    if all(map(_NUMBERED.match, parts)):
        return found._replace(separator="blanks", labels="")
    label = "\n" + found.separator.removesuffix("*")
    labelled_once = sum(part.count(label) == 1 for part in parts) >= _NEARLY_ALL * len(parts)
    return found._replace(separator="blanks") if found.separator.endswith("*") and labelled_once else found


def _labels(lines: Sequence[str], openers: Sequence[str]) -> Recurrence | None:
    """Fields, or else speakers, or else one heading that keeps coming."""
    found = [(match[0].strip(), match) for line in lines if (match := LABEL.match(line))]
    counts = Counter(label for label, _ in found)
    found = [(label, match) for label, match in found if counts[label] >= _LEAST_RECORDS]
    order, values = [label for label, _ in found], defaultdict(list)
    for label, match in found:
        values[label].append(match.string[match.end() :])
    if len(values) >= 2 and len(found) >= len(lines) / _LINES_TO_FIELD and _is_regular(order):
        worded = all(not match["tag"] for _, match in found)
        if worded and all(map(_is_speaker, values, values.values())):
            return _turns(order)
        # Fields differ in length, as a year does from an abstract.
        lengths = [sum(map(len, texts)) / len(texts) + 1 for texts in values.values()]
        if max(lengths) >= 2 * min(lengths) or (worded and sum(map(_is_name, values)) >= 2):
            fields = f"its lines keep opening with the fields {listed(values, 4)}"
            return Recurrence(fields, order[0] + "*", "fields")
    spoken = [label for label, match in found if not match["tag"] and _is_name(label)]
    speakers = tuple(set(spoken))
    turns = sum(line.startswith(speakers) for line in openers)
    least_turns = max(2 * _LEAST_RECORDS, len(openers) / 2)
    if len(speakers) >= 2 and (len(spoken) >= len(lines) / 2 or turns >= least_turns):
        return _turns(spoken)
    opens_file = len(values) == 1 and spoken and lines[0].startswith(order[0])
    # One label is weak evidence, so it must come five times unless the file is too short for that.
    least = max(len(lines) / _LINES_TO_HEADING, min(5, len(lines) / _LEAST_LINES))
    if opens_file and least <= len(spoken) <= len(lines) / 2:
        return Recurrence(f"it keeps starting again with {order[0]!r}", order[0] + "*")
    return None


def _turns(speakers: Sequence[str]) -> Recurrence:
    description = (
        f"its lines keep opening with labels or senders, such as {listed(dict.fromkeys(speakers), 4)}"
    )
    return Recurrence(description, speakers[0] + "*", "chat")


def _is_speaker(label: str, said: Sequence[str]) -> bool:
    """People may take turns as regularly as fields do, but they mostly speak in sentences."""
    sentences = sum(len(text.split()) > _LONGEST_NAME or text.endswith(tuple(".?!。？")) for text in said)
    return (
        label.endswith(":")
        and _is_name(label)
        and len(label.split()) <= _LONGEST_NAME
        and label[:-1].casefold() not in {*TEXT_NAMES, "title"}
        and sentences >= len(said) / 2
    )


def _is_name(label: str) -> bool:
    """A field or a person, rather than the start of a title such as "Small cell lung cancer:"."""
    return not any(word.islower() and len(word) > len("van") for word in label.split()[1:])


def _is_regular(order: Sequence[str]) -> bool:
    """Whether a label mostly foretells the next other one, and does not come in runs as sorted titles do."""
    steps = Counter((label, after) for label, after in pairwise(order) if label != after)
    likeliest: dict[str, int] = {}
    for (label, _), count in steps.items():
        likeliest[label] = max(count, likeliest.get(label, 0))
    # Two labels always foretell each other, so they must also take turns. Of more, one such as the author's
    # may come several times in a row.
    least = _NEARLY_ALL if len(likeliest) == 2 else 0.3
    return steps.total() >= least * (len(order) - 1) and sum(likeliest.values()) >= _MOST * steps.total()


def is_dated(line: str) -> bool:
    """Whether a line opens with a date or time, or is a sender and one."""
    line = line.strip()
    return bool(_MOMENT.match(line) or _SIGNED.match(line))


def _moments(lines: Sequence[str]) -> Recurrence | None:
    def is_common(marks: Sequence[object], lines_to_each: int) -> bool:
        return len(marks) >= max(_LEAST_LINES, len(lines) / lines_to_each)

    dated = [match for line in lines if (match := _MOMENT.match(line))]
    headings = [match for match in dated if len(match.string) - match.end() <= 30]  # room for a place
    if is_common(dated, _LINES_TO_DATE) or is_common(headings, _LINES_TO_DATED_HEADING):
        return Recurrence(
            f"its lines keep opening with a date or time, as in {dated[0].string!r:.50}", "date"
        )
    signed = [line for line in lines if _SIGNED.match(line)]
    senders = {re.sub(r"[\W\d].*", "", line) for line in signed}
    if is_common(signed, _LINES_TO_SIGNATURE) and len(senders) <= len(signed) / 2:
        return Recurrence(f"it keeps giving a sender and a time, as in {signed[0]!r:.50}", "date")
    return None


def _rules(lines: Sequence[str]) -> Recurrence | None:
    """Ruled lines and numbered headings, between which some text takes several lines."""
    marks = [
        (at, re.sub(r"\d+", "1", line))
        for at, line in enumerate(lines)
        if _RULE.fullmatch(line[:_LONGEST_HEADING])
    ]
    for mark, count in Counter(mark for _, mark in marks).most_common(1):
        places = [at for at, other in marks if other == mark]
        spellings = {lines[at] for at in places}
        gaps = [after - at for at, after in pairwise(places)]
        # A survey's answers may be "---" or "Room 12" too, but those repeat or stand side by side.
        ordered = "1" not in mark or (len(spellings) == count and places[0] < 3)  # below a title at most
        if count >= max(2, len(lines) / _LINES_TO_RULE) and min(gaps) > 1 and ordered:
            return Recurrence(f"lines such as {lines[places[0]]!r:.40} divide it", mark)
    # Such a line may list some variables, but one that runs to a paragraph is prose.
    opened = Counter(found[0] for line in lines if len(line) < 200 and (found := _MARKED.match(line)))
    for mark, count in opened.most_common(1):
        if max(_LEAST_RECORDS, len(lines) / _LINES_TO_SIGNATURE) <= count <= len(lines) / 2:
            return Recurrence(f"lines that open with {mark!r} divide it", mark + "*")
    return None


def _wrapped(lines: list[str]) -> Recurrence | None:
    """Prose in which a quarter of the lines fill the width and run on in lower case."""
    lines = [line.rstrip(" ") for line in lines]
    if len(full := [line for line in lines if line.strip()]) < 2:
        return None
    width = sorted(map(len, full))[len(full) * 9 // 10]  # not the longest, which may be a link
    runs_on = sum(
        len(line) >= _MOST * width and line[-1] not in '.!?"”)' and after.lstrip()[:1].islower()
        for line, after in pairwise(lines)
        if line
    )
    # Lines of tokens also end without a stop and open in lower case, but not one in ten has either.
    has_sentences = sum(bool(re.search(r"\w[.!?](?:$| +\w)", line)) for line in full) >= len(full) / 10
    capitals = sum(line != line.lower() for line in full) >= len(full) / 10
    if width in _WIDTHS and runs_on >= max(_LEAST_RECORDS, len(full) / 4) and has_sentences and capitals:
        return Recurrence(f"its sentences are wrapped at about {width} characters", "blank")
    return None
