"""Text as a reader sees it: without HTML or web addresses, and with broken words whole."""

import html
import re

import regex

_HTML = re.compile(
    r"</[a-z][\w:]{0,30}>|<(?:br|p|li|hr|div|!--)[ >/]|<[a-z]+ [^<>=]{1,30}=[\"']", re.IGNORECASE
)
_ESCAPED_HTML = re.compile(r"&(?:amp;)?lt;(?:/[a-z][\w:]{0,30}|br ?/?|p)&(?:amp;)?gt;", re.IGNORECASE)
_UNSEEN = ["head", "script", "style", "template", "noscript", "svg"]
_INLINE = "a abbr b big bold cite code em font i inf italic mark sc small span strong sub sup u wbr"
_INLINE_TAGS = {prefix + name for name in _INLINE.split() for prefix in ("", "jats:")}
_ENTITY = re.compile(r"&(?:amp;)?(#?\w{1,10};)")
_COMMON_TAG = re.compile(
    r"</?(?:a|b|i|p|br|em|h\d|li|ol|ul|div|img|sub|sup|span|strong)(?: [^<>=]{1,30}=[^<>]{0,500})? ?/?>"
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# The tokeniser cuts at commas and brackets before it looks for addresses, which would leave their tails.
_ADDRESS_TAIL = re.compile(r"://[!#-;=?-~]+")
_ADDRESS_MARKS = str.maketrans(",;!*|()[]{}", "_" * 11)
# Searched from the hyphen, which is far quicker to find than the word before it.
_LINE_END = re.compile(r"-[ \t]*\r?\n[ \t]*(\w{2,40})")
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}]{2,40}$")
_NEAR = 20_000  # characters
_SOFT_LINE_END = re.compile(r"\xad[ \t]*\r?\n[ \t]*")


def without_common_markup(text: str) -> str:
    """Text without what web pages and terminals leave in it, which would give words like "nbsp" and "br"."""
    if "<" in text:
        text = _COMMON_TAG.sub(" ", text)
    if "&" in text:
        text = _ENTITY.sub(lambda found: html.unescape("&" + found[1]), text)
    return _COLOUR.sub("", text) if "\x1b" in text else text


def repaired(text: str, language: str | None) -> str:
    if "<" in text and _HTML.search(text):
        text = shown_text(text)
    elif "&" in text and _ESCAPED_HTML.search(text):
        text = shown_text(_ENTITY.sub(lambda found: html.unescape("&" + found[1]), text))
    if "/" in text:
        text = _ADDRESS_TAIL.sub(lambda found: found[0].translate(_ADDRESS_MARKS), text)
    if "\xad" in text:
        text = _SOFT_LINE_END.sub("", text)
    if "\u2010" in text:
        text = text.replace("\u2010", "-")
    return _LINE_END.sub(lambda found: _rejoined(found, language), text) if "\n" in text else text


def shown_text(markup: str) -> str:
    """What a browser shows, with a line break wherever it would part two words."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(markup.encode("utf-8", "replace").decode())
    page.strip_tags(_UNSEEN, recursive=True)
    if page.body is None:
        return ""
    for node in page.body.css("*"):
        if node.tag not in _INLINE_TAGS:
            node.insert_before("\n")
            node.insert_after("\n")
    return page.body.text().strip()


def _rejoined(found: re.Match[str], language: str | None) -> str:
    """The hyphen stays between two words if they make no single one, or have it elsewhere in the text."""
    import simplemma

    before, after = _LAST_WORD.search(found.string[max(found.start() - 40, 0) : found.start()]), found[1]
    if not before or not after.isalpha() or not (after.islower() or (before[0] + after).isupper()):
        return found[0]
    try:
        whole, *parts = (
            simplemma.is_known(word.lower(), language or "") for word in (before[0] + after, before[0], after)
        )
    except ValueError:  # the language has no dictionary
        return after
    near = found.string[max(found.start() - _NEAR, 0) : found.end() + _NEAR]
    return found[0] if all(parts) and (not whole or f"{before[0]}-{after}" in near) else after
