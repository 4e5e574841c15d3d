"""Markup as fits of formats 1 and 2 read it. They go on doing so, or their topics would meet other words."""

import re

from topicframe.corpus.text.markup import ESCAPED_HTML, without_entities

_HTML = re.compile(
    r"</[a-z][\w:]{0,30}>|<(?:br|p|li|hr|div|!--)[ >/]|<[a-z]+ [^<>=]{1,30}=[\"']", re.IGNORECASE
)
_UNSEEN = ["head", "script", "style", "template", "noscript", "svg"]
_INLINE = "a abbr b big bold cite code em font i inf italic mark sc small span strong sub sup u wbr"
_INLINE_TAGS = {prefix + name for name in _INLINE.split() for prefix in ("", "jats:")}


def without_markup(text: str) -> str:
    if not ("<" in text and _HTML.search(text)):
        if not ("&" in text and ESCAPED_HTML.search(text)):
            return text
        text = without_entities(text)
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(text.encode("utf-8", "replace").decode())
    page.strip_tags(_UNSEEN, recursive=True)
    if page.body is None:
        return ""
    for node in page.body.css("*"):
        if node.tag not in _INLINE_TAGS:
            node.insert_before("\n")
            node.insert_after("\n")
    return page.body.text().strip()
