"""HTML, entities and R's and Python's escapes in text. What is not evidently markup is left as words."""

import html
import re

from topicframe.corpus.patterns import pattern

_ENTITY = pattern(r"&(?:amp;)?(#?\w{1,10};)")
_ESCAPED_HTML = pattern(r"&(?:amp;)?lt;(?:/[a-z][\w:]{0,30}|br ?/?|p)&(?:amp;)?gt;", re.IGNORECASE)
_COMMON_TAG = pattern(
    r"</?(?:a|b|i|p|br|em|h\d|li|ol|ul|div|img|sub|sup|span|strong)(?: [^<>=]{1,30}=[^<>]{0,500})? ?/?>"
)
_COLOUR = pattern(r"\x1b\[[0-9;]*m")

_NAME = r"[a-z][\w:.-]{0,40}+"
_VALUE = r"""\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)"""
_TAG = pattern(rf"<(/?)({_NAME})((?:\s++{_NAME}(?:{_VALUE})?)*+)\s*+(/?)>", re.IGNORECASE)
_WITH_VALUE = pattern(rf"(?<=\s){_NAME}{_VALUE}", re.IGNORECASE)
_DECLARATION = r"<!doctype\s[^<>]*+>|<\?xml[^<>]*+>|<!\[(?:cdata\[|if [^<>]*+>|endif\]>)"
_OPENING = pattern(rf"{_TAG.pattern}|{_DECLARATION}|<!--|<|&(?!#?\w{{1,10}};)", re.IGNORECASE)
_WOULD_PARSE = pattern(r"<(?=[/!?A-Za-z])|&(?=#?\w{1,10};)")
_JOINER = "\u2060"  # invisible, and no part of any word
_CODE = pattern(r"[;{}=(]")

_INLINE_NAMES = """a abbr b big bold cite code del em font i inf ins italic mark s sc small span strike strong
sub sup tt u wbr"""
_INLINE = {prefix + name for name in _INLINE_NAMES.split() for prefix in ("", "jats:")}
_NEVER_CLOSED = {"br", "hr", "img", "li", "p"}  # or seldom, and no words either
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}
_BLOCKS = "blockquote body center dd div dl dt h1 h2 h3 h4 h5 h6 html ol pre tbody td th thead tr ul"
_EVIDENT_AMONG_TAGS = _INLINE | set(_BLOCKS.split())
_UNSEEN = ["head", "script", "style", "template", "noscript", "svg"]
# A parser reads all that follows one of these as its content.
_ENGULFING = {*_UNSEEN, "frameset", "iframe", "noembed", "noframes", "plaintext", "textarea", "title", "xmp"}
_HIDING_STYLE = pattern(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)

# R writes <U+00E9> for a character that its locale lacks, and <e9> for a byte that is no character.
_R_CODE = r"(?:U\+(?:000[0-9A-F]{5}|[0-9A-F]{4})|(?!dd>)[89a-f][0-9a-f])>"
_R_ESCAPES = pattern(rf"<{_R_CODE}(?:<{_R_CODE})*")  # with one letter in front, which is quick to search for

# Python writes bytes as b'caf\xc3\xa9', and it and JSON write a character as \u00e9.
BYTES_OPENINGS = ("b'", 'b"')
_BYTES = pattern(r"""(?m)^b(['"])((?:\\.|(?!\1)[^\\\n])*+)\1(?=\s*?$)""")
_BYTE, _CHARACTER = r"x[89a-f][0-9a-f]", r"(?:u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})"
_PYTHON_CODES = pattern(rf"\\(?:{_BYTE}(?:\\{_BYTE})*+|{_CHARACTER}(?:\\{_CHARACTER})*+)")
_PYTHON_ESCAPE = pattern(rf"""{_PYTHON_CODES.pattern}|\\x[01][0-9a-f]|\\[nrt'"\\]""")

# Fits of formats 1 and 2 go on finding markup as they did, or their topics would meet other words.
_FORMER_HTML = pattern(
    r"</[a-z][\w:]{0,30}>|<(?:br|p|li|hr|div|!--)[ >/]|<[a-z]+ [^<>=]{1,30}=[\"']", re.IGNORECASE
)
_FORMER_INLINE = {
    tag for tag in _INLINE if tag.removeprefix("jats:") not in ("del", "ins", "s", "strike", "tt")
}


def without_python_escapes(text: str) -> str:
    """Only a text with evident escapes is decoded, since a backslash and n may open a folder's name."""
    text, literals = _BYTES.subn(r"\2", text) if text.startswith(BYTES_OPENINGS) else (text, 0)
    if literals or _PYTHON_CODES.search(text):
        return _PYTHON_ESCAPE.sub(_from_python, text)
    return text


def without_markup(text: str) -> str:
    """The text as its reader saw it. Whatever decoding brings to light is never taken for markup again."""
    if "<" in text:
        text = _R_ESCAPES.sub(_from_r, text)
        if (markup := _as_html(text)) is not None:
            return shown_text(markup)
    text = text.replace("&amp; ", "& ")  # by far the commonest, and quicker so
    if not _ENTITY.search(text):
        return text
    if _ESCAPED_HTML.search(text):  # as feeds hold their HTML
        markup = _as_html(_without_entities(text), may_hide=False)
        return shown_text(markup) if markup else _sealed(_without_entities(text))
    return _sealed(_without_entities(text))


def without_markup_as_formerly(text: str) -> str:
    if not _FORMER_HTML.search(text):
        if not _ESCAPED_HTML.search(text):
            return text
        text = _without_entities(text)
    return _body_text(text, _FORMER_INLINE, hides=False)


def _without_entities(text: str) -> str:
    return _ENTITY.sub(lambda found: html.unescape("&" + found[1]), text)


def without_leftovers(text: str) -> str:
    """Text without what web pages and terminals leave in it, which would give words like "nbsp" and "br"."""
    if "<" in text:
        text = _COMMON_TAG.sub(" ", text)
    if "&" in text:
        text = _without_entities(text)
    return without_colours(text)


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def shown_text(markup: str) -> str:
    """What a browser shows of a page, with a line break wherever it would part two words."""
    if "/>" in markup:  # XHTML closes any element so, which to an HTML parser leaves it open
        markup = _TAG.sub(_closed_as_html, markup)
    # Entities that were escaped twice are a slip. Brackets that were escaped are a quotation.
    return _sealed(_without_entities(_body_text(markup, _INLINE, hides=True)))


def _body_text(markup: str, inline: set[str], hides: bool) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(markup.encode("utf-8", "replace").decode())
    page.strip_tags(_UNSEEN, recursive=True)
    if page.body is None:
        return ""
    for node in reversed(page.body.css("body *")):
        attributes = node.attributes
        is_hidden = attributes.get("hidden", "until-found") != "until-found"
        if hides and (is_hidden or _HIDING_STYLE.search(attributes.get("style") or "")):
            node.decompose()
        elif node.tag not in inline:
            node.insert_before("\n")
            node.insert_after("\n")
    return page.body.text().strip()


def _sealed(text: str) -> str:
    """Decoded text, which may quote markup, in a form that no later step can parse."""
    return _WOULD_PARSE.sub(rf"\g<0>{_JOINER}", text) if "<" in text or "&" in text else text


def _closed_as_html(tag: re.Match[str]) -> str:
    return f"<{tag[2]}{tag[3]}></{tag[2]}>" if tag[4] and tag[2].lower() not in _VOID else tag[0]


def _as_html(text: str, may_hide: bool = True) -> str | None:
    """A text that holds markup as HTML in which all else is escaped, such as "x<y". None if it holds none."""
    if not (tags := list(_TAG.finditer(text))):
        return None
    last_closed = {tag[2].lower(): tag.start() for tag in tags if tag[1]}
    evident = {tag.start() for tag in tags if _is_evident(tag, last_closed, may_hide)}
    last_comment = text.rfind("-->") if may_hide else -1
    # Alone, a comment or a script may be prose about one, unless it holds code.
    has_other_tags = any(tag.start() in evident and tag[2].lower() not in _ENGULFING for tag in tags)
    if not has_other_tags and not (evident and _CODE.search(text, min(evident), max(evident))):
        return None

    def escaped(found: re.Match[str]) -> str:
        if found[2] is None:
            is_markup = found.start() < last_comment if found[0] == "<!--" else len(found[0]) > 1
            return " " if "[" in found[0] else found[0] if is_markup else html.escape(found[0])
        name = found[2].lower()
        if found.start() not in evident and (found[3] or name not in _EVIDENT_AMONG_TAGS):
            return html.escape(found[0])
        # The parser ignores a cell that has no table, which would glue its words to the next cell's.
        return " " + found[0] if name in ("td", "th", "tr") or found.start() not in evident else found[0]

    return _OPENING.sub(escaped, text)


def _is_evident(tag: re.Match[str], last_closed: dict[str, int], may_hide: bool) -> bool:
    """Whether this cannot be words between < and >, as in "MIC<breakpoint and dose>2" or "<insert name>"."""
    name, attributes = tag[2].lower(), tag[3]
    is_closed = bool(tag[1] or tag[4]) or last_closed.get(name, -1) > tag.start()
    if name in _ENGULFING:
        return is_closed and may_hide
    if not attributes:
        return is_closed or name in _NEVER_CLOSED
    has_only_values = not _WITH_VALUE.sub("", attributes).strip()
    if '"' in attributes or "'" in attributes:
        return has_only_values or is_closed or name in _EVIDENT_AMONG_TAGS | _VOID
    return (has_only_values or attributes.strip() == "hidden") and (
        is_closed or name in _NEVER_CLOSED | _VOID
    )


def _from_r(run: re.Match[str]) -> str:
    """Beside an escaped byte, the other escapes are bytes too: of UTF-8, or of an emoji's two halves."""
    escapes = re.findall(r"<U\+(\w+)>|<(\w+)>", run[0])
    beside = run.string[max(run.start() - 1, 0) : run.start()] + run.string[run.end() : run.end() + 1]
    if len(escapes) == 1 and escapes[0][1].isalpha() and not any(map(str.isalpha, beside)):
        return run[0]  # a word, such as <ad>
    codes = [int(character or byte, 16) for character, byte in escapes]
    if not any(byte for _, byte in escapes) or max(codes) > 0xFF:
        return _paired("".join(map(chr, codes)))
    return _from_bytes(bytes(codes), may_be_western=all(byte for _, byte in escapes))


def _from_python(run: re.Match[str]) -> str:
    letter = run[0][1]
    if letter not in "xuU":
        return {"n": "\n", "r": "\r", "t": "\t"}.get(letter, letter)
    codes = [int(escape[1:], 16) for escape in run[0].split("\\")[1:]]
    return _from_bytes(bytes(codes)) if letter == "x" else _paired("".join(map(chr, codes)))


def _from_bytes(data: bytes, may_be_western: bool = True) -> str:
    try:
        return _paired(data.decode("utf-8", "surrogatepass"))
    except UnicodeDecodeError:
        # One or two accented letters may stand together in a Western word. More are something else.
        return data.decode("cp1252", "replace") if may_be_western and len(data) <= 2 else "\ufffd"


def _paired(characters: str) -> str:
    """With the two halves of each emoji joined."""
    return characters.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
