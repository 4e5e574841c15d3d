"""Chat exports that give a time, a sender and a message on each line, as WhatsApp, Zoom and IRC do."""

import re

from topicframe.reading import Numbered, Records, Source

_DAY = r"\d{1,4}[/.-] ?\d\d?[/.-] ?\d{1,4}\.?"
_CLOCK = r"\d\d?[:.]\d\d(?:[:.]\d\d)?(?: ?[AaPp]\.? ?[Mm]\.?)?"
_STAMP = re.compile(
    rf"[\[(]?(?=\d)(?P<day>{_DAY})?(?: ?,? +|T|, um | à )?(?P<clock>{_CLOCK})?Z?[\])]?(?: [-–|] |,? |\t+ ?)"
)
# A time with words such as "nachm." or "下午" may be in either half of the day, so only its day is taken.
_DAY_PERIOD = r"(?:[^\W\dA-Z]|[. ]|Uhr){0,16}"
_WORDED_STAMP = re.compile(
    rf"\[?(?P<day>{_DAY}),? {_DAY_PERIOD}\d\d?(?:[:.]\d\d){{1,2}}{_DAY_PERIOD}(?: -|\]) (?P<clock>)"
)
_SENDER = re.compile(
    r"(?:From +(?P<zoom>[^:]{1,60}?)(?: +[Tt]o +[^:]{1,80}?)? ?:"
    r"|<[@+]?(?P<nick>[^<>]{1,40})>|(?P<name>[^:\t]{1,50}?) ?:)(?:\s|$)"
)
_SPEAKER = re.compile(
    r"(?:[<\[]([^<>\[\]]{1,40})[>\]]|((?:[A-Z][a-z]+\.? ){1,2}[A-Z]{3,})\.|([^:\t]{1,50}):)\s"
)
# What an export writes in place of a picture or a deleted message.
_PLACEHOLDER = re.compile(
    r"(?:^|\u200e)<[^<>]{3,60}>$|<This message was edited>$|^\u200e.*"
    r"|^(?:This message was deleted|You deleted this message)\.?$|^null$|^\S+ \(file attached\)$"
)
_LONGEST_NAME = 4  # words. More make a sentence that happens to have a colon
_OPENING_LINES, _OPENING_CHARACTERS = 5, 1000  # in which the first message must come, below any title
_MOST = 0.7  # a share that leaves room for the service's notices, and for people who write only once
_SPACES = str.maketrans("\u202f\u00a0", "  ")
Opening = tuple[str, str | None, str]  # a message's time, sender and first line. A notice has no sender


def _plain(line: str) -> str:
    return line.translate(_SPACES).lstrip("\u200e ")


def _opening(line: str) -> Opening | None:
    line = _plain(line)
    stamp, worded = _STAMP.match(line), _WORDED_STAMP.match(line)
    if worded and (stamp is None or worded.end() > stamp.end()):
        stamp = worded
    if not stamp or not (stamp["clock"] or stamp["day"]):
        return None
    clock = re.sub(r"(?<=\d)\.(?=\d)", ":", stamp["clock"] or "").replace(". m", ".m")
    sender = _SENDER.match(rest := line[stamp.end() :])
    if not sender and not (stamp is worded or (stamp["day"] and stamp["clock"])):
        return None
    name = sender and (sender["zoom"] or sender["nick"] or sender["name"]).strip("~ \u202a\u202c")
    return f"{stamp['day'] or ''} {clock}".strip(), name, rest[sender.end() if sender else 0 :].rstrip("\n")


def _turn(line: str) -> Opening | None:
    """A transcript's line, which has a speaker and no time."""
    if (found := _SPEAKER.match(line)) and 0 < len(
        (name := found[found.lastindex or 0]).split()
    ) <= _LONGEST_NAME:
        return "", name.strip(), line[found.end() :].rstrip("\n")
    return None


def is_chat(source: Source) -> bool:
    """Whether most times have a sender, the senders repeat, and messages average at most five lines."""
    top = source.start[:_OPENING_CHARACTERS].split("\n")[:_OPENING_LINES]
    if not any(_STAMP.match(_plain(line)) for line in top):
        return False
    lines = [line for line in source.start.split("\n") if line.strip()]
    found = list(filter(None, map(_opening, lines)))
    senders = [sender for _, sender, _ in found if sender]
    are_enough = len(senders) >= max(3, len(lines) / 5, _MOST * len(found))
    return are_enough and len(set(senders)) <= _MOST * len(senders)


def read_chat(source: Source) -> Records:
    is_timed = is_chat(source)
    stamps = [found[0] for found in map(_opening, source.start.split("\n")) if found]
    has_days = 2 * sum(bool(re.match(_DAY, stamp)) for stamp in stamps) >= len(stamps)

    def opening(line: str) -> Opening | None:
        found = _opening(line)
        if found and has_days and not re.match(_DAY, found[0]):  # a message's own line, "12:30 lunch: soup"
            return None
        return found if found or is_timed else _turn(line)

    def rows() -> Numbered:
        notices = placeholders = 0
        for number, text in source.parts(opening, keep=True):
            first, _, rest = text.partition("\n")
            moment, sender, message = opening(first) or ("", None, "")
            if sender is None:
                notices += 1
                continue
            message, dropped = _PLACEHOLDER.subn("", message)
            placeholders += dropped
            yield number, {"date": moment or None, "sender": sender, "text": f"{message}\n{rest}".strip()}
        if notices or placeholders:
            source.notes.append(
                f"Left out {notices:,} notices that have no sender, "
                f"and {placeholders:,} marks such as <Media omitted>"
            )

    return Records(rows(), ["date", "sender", "text"], text="text")
