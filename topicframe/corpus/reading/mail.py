"""E-mail: the subject and the decoded body are the text."""

import email
import email.policy
import mailbox
import re
from contextlib import closing
from email.utils import parseaddr
from pathlib import Path
from typing import Any

from topicframe.corpus.reading.records import Numbered, Record, Records
from topicframe.corpus.reading.text_files import reading, unpacked
from topicframe.corpus.text.repair import shown_text

_REPLY = re.compile(r"^(?:(?:re|fwd?|aw|wg):\s*)+", re.IGNORECASE)


def message(content: bytes) -> Record:
    lines = (line.rstrip(b" \t") for line in content.removeprefix(b"\xef\xbb\xbf").splitlines())
    parsed: Any = email.message_from_bytes(b"\n".join(lines), policy=email.policy.default)
    part, body = parsed.get_body(("plain", "html")), ""
    if part is not None:
        try:
            body = part.get_payload(decode=True).decode(part.get_content_charset("utf-8"), "replace")
        except LookupError:  # a label such as "unknown-8bit"
            body = part.get_payload(decode=True).decode("utf-8", "replace")
        body = shown_text(body) if part.get_content_subtype() == "html" else body
    name, address = parseaddr(str(parsed["from"] or ""))
    sent = getattr(parsed["date"], "datetime", None)
    subject = _REPLY.sub("", str(parsed["subject"] or ""))
    return {
        "text": f"{subject}\n\n{body}".strip(),
        "sender": name or address,
        "date": sent and sent.isoformat(),
    }


def mbox(path: Path) -> Records:
    def rows() -> Numbered:
        with reading(path), unpacked(path) as plain, closing(mailbox.mbox(plain, create=False)) as box:
            yield from ((number, message(box.get_bytes(key))) for number, key in enumerate(box.iterkeys(), 1))

    return Records(str(path), rows(), text="text")
