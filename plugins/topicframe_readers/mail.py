"""E-mail: the subject and every part that is shown as text."""

import email
import email.policy
import mailbox
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from email.message import Message
from email.utils import parseaddr, parsedate_to_datetime
from pathlib import Path

from topicframe.reading import Record, Records, Source, TextFile, UnreadableFile, shown_text

_REPLY = re.compile(r"^(?:(?:re|fwd?|aw|wg):\s*)+", re.IGNORECASE)
_HEADERS = re.compile(r"(?:[\w-]+:.*\n(?:[ \t].*\n)*){3,}")


def is_mail(source: Source) -> bool:
    head = _HEADERS.match(source.start)
    if not head or not all(re.search(f"(?mi)^{name}", head[0]) for name in ("from:.*@", "(date|subject):")):
        return False
    # Many messages that were saved as one text are no single one.
    return not source.alone or len(re.findall(r"(?m)^From: .*@", source.start)) < 3 or "Message-I" in head[0]


def read_mail(source: Source) -> list[Record]:
    return [_record(source.bytes())]


def read_mbox(source: Source) -> Records:
    def messages() -> Iterator[Record]:
        with source.on_disk() as path, closing(mailbox.mbox(path, create=False)) as box:
            yield from (_record(box.get_bytes(key)) for key in box.iterkeys())

    return Records(enumerate(messages(), 1), text="text")


def _record(content: bytes) -> Record:
    lines = (line.rstrip(b" \t") for line in content.removeprefix(b"\xef\xbb\xbf").splitlines())
    # The default policy leaves headers unparsed, so a malformed one harms nothing else.
    message = email.message_from_bytes(b"\n".join(lines))
    headers = {
        name.lower(): " ".join(
            _decoded(value.encode("ascii", "surrogateescape"), message.get_content_charset()).split()
        )
        for name, value in message.raw_items()
        if name.lower() in ("from", "date", "subject")
    }
    name, address = parseaddr(headers.get("from", ""))
    sent = None
    with suppress(ValueError, OverflowError):
        sent = parsedate_to_datetime(headers.get("date", "")).isoformat()
    subject = _REPLY.sub("", _unquoted(headers.get("subject", "")))
    sender = _unquoted(name or address or headers.get("from", ""))
    return {"text": f"{subject}\n\n{_body(message)}".strip(), "sender": sender, "date": sent}


def _unquoted(header: str) -> str:
    """Without the encoded words, such as =?utf-8?q?Zo=C3=AB?=, that stand for letters beyond ASCII."""
    return str(email.policy.default.header_factory("subject", header))


def _body(part: Message) -> str:
    if part.get_content_disposition() == "attachment":
        return ""
    if part.is_multipart():
        inner = [child for child in part.get_payload() if isinstance(child, Message)]
        if part.get_content_subtype() == "alternative":  # the same text in several forms, the plainest first
            return next(filter(None, map(_body, inner)), "")
        return "\n\n".join(filter(None, map(_body, inner)))
    content = part.get_payload(decode=True)
    if part.get_content_type() not in ("text/plain", "text/html") or not isinstance(content, bytes):
        return ""
    text = _decoded(content, part.get_content_charset())
    return (shown_text(text) if part.get_content_subtype() == "html" else text).strip()


def _decoded(content: bytes, charset: str | None) -> str:
    """By the declared character set, unless there is none or the bytes belie it."""
    if charset in ("iso-8859-1", "latin1"):  # so Windows' programs call their own set, which has ’ and œ
        with suppress(ValueError):
            return content.decode("cp1252")
    with suppress(LookupError, ValueError):
        return content.decode(charset or "utf-8")
    with suppress(UnreadableFile, ValueError):
        return "".join(TextFile(Path("mail"), content=content).lines())
    return content.decode("utf-8", "replace")
