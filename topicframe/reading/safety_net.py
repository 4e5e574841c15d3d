"""Notices a text that holds records which no reader has claimed, whatever program wrote it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import mean

from topicframe.errors import InputError
from topicframe.reading.guesses import TEXT_NAMES
from topicframe.reading.records import listed

# "Title:", "title = {", "<title>", "[Title]", and tags such as "%T", ".T", "TI  -" or "T1"; or "Mr. LEE."
LABEL = re.compile(
    r"\s*(?:(?P<word>[^\W\d][\w .'’/()-]{0,29}?(?::(?=\s|$)|：| ?= ?[{\"]|\t)"
    r"|<\w[^<>]{0,20}>|[\[【{][^\W\d][\w -]{0,20}[\]】}])"
    r"|(?P<speaker>(?:[A-Z][a-z]+\.? ){1,2}[A-Z]{3,}\.(?= \S))"
    r"|(?P<tag>(?:[%.#]\w|[A-Z][A-Z0-9]{1,3})(?=\s|$)))"
)
_WEEKDAY = r"\w+, |(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\w* "
_ORDINAL = r"\d\d?(?:\.|st|nd|rd|th)?"
_DAY = rf"\d{{1,4}}[/.-]\d\d?[/.-]\d{{2,4}}|(?:{_WEEKDAY})?(?:{_ORDINAL} \w+\.?|\w+\.? {_ORDINAL}),? \d{{4}}"
_MOMENT = re.compile(rf"\W{{0,3}}(?:{_DAY}|(?:[A-Z][a-z]{{2}} +\d\d? )?\d\d?:\d\d(?::\d\d)?)(?!\d)")
_SIGNED = re.compile(
    rf"[^.!?]{{2,40}}?[ (\[](?:{_DAY}|\d\d?:\d\d)[\d\s:,.]{{0,20}}(?:[AaPp][Mm])?(?:\W{{0,5}}$|[\])]:? )"
)
_MARKED = re.compile(r"([-=*_#~>@$+])\1{2,} ")  # as in "**** *id_1"
_RULE = re.compile(r"[-=*_#~]{3,}|\W*[^\W\d]+\W{1,3}\d+(?: \w+ \d+)?\W*|\d+ \w+ \d+(?: \w+)?")
_NUMBERED = re.compile(r"\d+([.:] )")
_LEAST_RECORDS = 3  # a mark that occurs once or twice may be part of one document


@dataclass(frozen=True)
class Recurrence:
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
    """Raise unless the text can be taken whole or, with `as_lines`, as a document on each line."""
    if pattern := find_recurrence(start) or (as_lines and _wrapped(start.split("\n"))):
        pattern = _at_wide_gaps(pattern, start)
        by_line = " To read a line each all the same, give format='lines'." * as_lines
        what = "a document on each line" if as_lines else "one document"
        raise InputError(f"{name} seems not to hold {what}: {pattern.advice()}{by_line}")


def find_recurrence(start: str) -> Recurrence | None:
    lines = [line.strip() for line in start.split("\n")]
    full = [line for line in lines if line]
    if len(full) < 4:
        return None
    openers = [line for before, line in pairwise(["", *lines]) if line and not before]
    blocks = len(openers)
    parted = _LEAST_RECORDS <= blocks <= len(full) / 2 or (blocks == 2 and len(full) < 12)
    pattern = _labels(full, openers if parted else full)
    if pattern and pattern.labels == "chat":
        return replace(pattern, separator="blank") if blocks > 2 else pattern
    if pattern is None:
        return _moments(full) or _rules(full)
    # The first label may come in the middle of a record, so a divider or a blank line parts them better.
    labelled = [at for at, line in enumerate(full) if line.startswith(pattern.separator[:-1])]
    if labelled[0] > 1:
        pattern = replace(pattern, labels="")
    if divided := _rules(full):
        return replace(pattern, separator=divided.separator) if labelled[0] else pattern
    if parted and abs(blocks - len(labelled)) <= 1:
        return replace(pattern, separator="blank")
    if labelled[0] and (wide := _at_wide_gaps(pattern, start)) != pattern:
        return wide
    numbers = [found for line in full if (found := _NUMBERED.match(line))]
    if labelled[0] and _NUMBERED.match(full[0]) and abs(len(numbers) - len(labelled)) <= 1:
        return replace(pattern, separator=f"1{numbers[0][1]}*")
    return pattern


def _at_wide_gaps(pattern: Recurrence, start: str) -> Recurrence:
    """Records of several paragraphs have two blank lines between them, and a number or a label each."""
    parts = re.split(r"\n{3,}", "\n".join(line.strip() for line in start.strip().split("\n")))
    if len(parts) < 2 or sum("\n\n" in part for part in parts) <= len(parts) / 2:
        return pattern
    if all(map(_NUMBERED.match, parts)):
        return replace(pattern, separator="blanks", labels="")
    label = "\n" + pattern.separator.removesuffix("*")
    labelled_once = sum(part.count(label) == 1 for part in parts) >= 0.9 * len(parts)
    return (
        replace(pattern, separator="blanks") if pattern.separator.endswith("*") and labelled_once else pattern
    )


def _labels(lines: Sequence[str], openers: Sequence[str]) -> Recurrence | None:
    found = [(match[0].strip(), match) for line in lines if (match := LABEL.match(line))]
    counts = Counter(label for label, _ in found)
    found = [(label, match) for label, match in found if counts[label] >= _LEAST_RECORDS]
    sizes = defaultdict(list)
    for label, match in found:
        sizes[label].append(len(match.string) - match.end())
    lengths = sorted(mean(size) + 1 for size in sizes.values())
    names = [label for label in sizes if _is_name(label)]
    order = [label for label, _ in found]
    # Fields follow each other in one order, and a year is far shorter than an abstract.
    if len(sizes) >= 2 and len(found) >= len(lines) / 50 and _is_regular(order):
        worded = all(not match["tag"] for _, match in found)
        if worded and _are_speakers(found):
            return _turns(order)
        if lengths[-1] >= 2 * lengths[0] or (worded and len(names) >= 2):
            return Recurrence(
                f"its lines keep opening with the fields {listed(list(sizes), 4)}", order[0] + "*", "fields"
            )
    spoken = [label for label, match in found if not match["tag"] and _is_name(label)]
    turns = sum(line.startswith(tuple(set(spoken))) for line in openers)
    if len(set(spoken)) >= 2 and (len(spoken) >= len(lines) / 2 or turns >= max(6, len(openers) / 2)):
        return _turns(spoken)
    opens_file = len(sizes) == 1 and spoken and lines[0].startswith(order[0])
    if opens_file and max(len(lines) / 40, min(5, len(lines) / 4)) <= len(spoken) <= len(lines) / 2:
        return Recurrence(f"it keeps starting again with {order[0]!r}", order[0] + "*")
    return None


def _turns(speakers: Sequence[str]) -> Recurrence:
    shown = listed(list(dict.fromkeys(speakers)), 4)
    return Recurrence(
        f"its lines keep opening with labels or senders, such as {shown}", speakers[0] + "*", "chat"
    )


def _are_speakers(found: Sequence[tuple[str, re.Match[str]]]) -> bool:
    """People may take turns as regularly as fields do, but all of them speak in sentences."""
    is_sentence = defaultdict(list)
    for label, match in found:
        said = match.string[match.end() :]
        is_sentence[label].append(len(said.split()) > 4 or said.endswith((".", "?", "!", "。", "？")))
    return all(
        label.endswith(":")
        and _is_name(label)
        and len(label.split()) <= 4
        and label[:-1].casefold() not in {*TEXT_NAMES, "title"}
        and mean(sentences) >= 0.5
        for label, sentences in is_sentence.items()
    )


def _is_name(label: str) -> bool:
    """A field or a person, rather than the start of a title such as "Small cell lung cancer:"."""
    return not any(word.islower() and len(word) > 3 for word in label.split()[1:])


def _is_regular(order: Sequence[str]) -> bool:
    """Whether a label mostly foretells the next other one, and does not come in runs as sorted titles do."""
    steps = Counter((label, after) for label, after in pairwise(order) if label != after)
    likeliest: dict[str, int] = {}
    for (label, _), count in steps.items():
        likeliest[label] = max(count, likeliest.get(label, 0))
    # Two labels always foretell each other, so they must also take turns.
    least = 0.9 if len(likeliest) == 2 else 0.3
    return steps.total() >= least * (len(order) - 1) and sum(likeliest.values()) >= 0.75 * steps.total()


def is_dated(line: str) -> bool:
    """Whether a line opens with a date or time, or is a sender and one."""
    line = line.strip()
    return bool(_MOMENT.match(line) or _SIGNED.match(line))


def _moments(lines: Sequence[str]) -> Recurrence | None:
    dated = [match for line in lines if (match := _MOMENT.match(line))]
    headings = [match for match in dated if len(match.string) - match.end() <= 30]
    if len(dated) >= max(4, len(lines) / 3) or len(headings) >= max(4, len(lines) / 25):
        return Recurrence(
            f"its lines keep opening with a date or time, as in {dated[0].string!r:.50}", "date"
        )
    signed = [line for line in lines if _SIGNED.match(line)]
    if (
        max(4, len(lines) / 10) <= len(signed)
        and len({re.sub(r"[\W\d].*", "", s) for s in signed}) <= len(signed) / 2
    ):
        return Recurrence(f"it keeps giving a sender and a time, as in {signed[0]!r:.50}", "date")
    return None


def _rules(lines: Sequence[str]) -> Recurrence | None:
    """Ruled lines and numbered headings, between which some text takes several lines."""
    marks = [(at, re.sub(r"\d+", "1", line)) for at, line in enumerate(lines) if _RULE.fullmatch(line[:80])]
    for mark, count in Counter(mark for _, mark in marks).most_common(1):
        places = [at for at, other in marks if other == mark]
        spellings = {lines[at] for at in places}
        gaps = [after - at for at, after in pairwise(places)]
        # A survey's answers may be "---" or "Room 12" too, but those repeat or stand side by side.
        ordered = "1" not in mark or (len(spellings) == count and places[0] < 3)
        if count >= max(2, len(lines) / 50) and min(gaps) > 1 and ordered:
            return Recurrence(f"lines such as {lines[places[0]]!r:.40} divide it", mark)
    opened = Counter(found[0] for line in lines if len(line) < 200 and (found := _MARKED.match(line)))
    for mark, count in opened.most_common(1):
        if max(_LEAST_RECORDS, len(lines) / 10) <= count <= len(lines) / 2:
            return Recurrence(f"lines that open with {mark!r} divide it", mark + "*")
    return None


def _wrapped(lines: list[str]) -> Recurrence | None:
    lines = [line.rstrip(" ") for line in lines]
    if len(full := [line for line in lines if line.strip()]) < 2:
        return None
    width = sorted(map(len, full))[len(full) * 9 // 10]
    runs_on = sum(
        len(line) >= 0.75 * width and line[-1] not in '.!?"”)' and after.lstrip()[:1].islower()
        for line, after in pairwise(lines)
        if line
    )
    has_sentences = sum(bool(re.search(r"\w[.!?](?:$| +\w)", line)) for line in full) >= len(full) / 10
    capitals = sum(line != line.lower() for line in full) >= len(full) / 10
    if 30 <= width <= 135 and runs_on >= max(3, len(full) / 4) and has_sentences and capitals:
        return Recurrence(f"its sentences are wrapped at about {width} characters", "blank")
    return None
