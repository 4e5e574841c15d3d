"""Text as a reader sees it: without markup, and with broken words whole."""

import re
from collections.abc import Callable, Sequence

import regex

from topicframe.corpus.text import format_2, markup
from topicframe.corpus.text.markup import shown_text

__all__ = ["repaired", "shown_text", "where_needed", "with_persian_affixes_joined"]

# The tokeniser cuts at commas and brackets before it looks for addresses, which would leave their tails.
_ADDRESS_WITH_MARKS = re.compile(r"://(?:[#-'+\--9=?-Z\\^-z~]++|:(?!//))*+[,;!*|()\[\]{}][!#-;=?-~]*")
_ADDRESS_MARKS = str.maketrans(",;!*|()[]{}", "_" * 11)
# Searched from the hyphen, which is far quicker to find than the word before it.
_LINE_END = re.compile(r"-[ \t]*\r?\n[ \t]*(\w{2,40})")
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}]{2,40}$")
_EXCEL_CONTROL = re.compile(r"_x00[01][0-9A-F]_")  # such as a carriage return, which openpyxl leaves so
_NEAR = 20_000  # characters: a few pages
_SOFT_LINE_END = re.compile(r"\xad[ \t]*\r?\n[ \t]*")
# Persian's plural ending and its verbs' prefix are typed joined or apart.
_PERSIAN_SPACE = re.compile(r"(?<=\w) (?=ها(?:[یي]{1,2})?\b)|(?:(?<=\bم[یي])|(?<=\bنم[یي])) (?=\w)")


def where_needed(repair: Callable[[str], str], texts: Sequence[str]) -> list[str]:
    """Repairs only the texts with a sign of damage, since even a call for each would slow short ones."""
    return [
        repair(text)
        if "<" in text
        or "&" in text
        or "\n" in text
        or "\x1b" in text
        or "_x00" in text
        or "\\" in text
        or text.startswith(markup.BYTES_OPENINGS)
        or "\u2010" in text
        or ("://" in text and _ADDRESS_WITH_MARKS.search(text))
        else text
        for text in texts
    ]


def with_persian_affixes_joined(texts: Sequence[str]) -> list[str]:
    return [_PERSIAN_SPACE.sub("", text) for text in texts]


def repaired(text: str, language: str | None, edition: int) -> str:
    if edition > 2 and ("\\" in text or text.startswith(markup.BYTES_OPENINGS)):
        text = markup.without_python_escapes(text)
    if "<" in text or "&" in text:
        text = markup.without_markup(text) if edition > 2 else format_2.without_markup(text)
    if edition > 2:
        text = markup.without_colours(text)
        if "_x00" in text:
            text = _EXCEL_CONTROL.sub(" ", text)
    if "/" in text:
        text = _ADDRESS_WITH_MARKS.sub(lambda found: found[0].translate(_ADDRESS_MARKS), text)
    if "\xad" in text:
        text = _SOFT_LINE_END.sub("", text)
    if "\u2010" in text:
        text = text.replace("\u2010", "-")
    return _LINE_END.sub(lambda found: _rejoined(found, language), text) if "\n" in text else text


def _rejoined(found: re.Match[str], language: str | None) -> str:
    """The hyphen stays between two words if they make no single one, or have it elsewhere in the text."""
    import simplemma

    before, after = _LAST_WORD.search(found.string[max(found.start() - 40, 0) : found.start()]), found[1]
    if not before or not after.isalpha() or not (after.islower() or (before[0] + after).isupper()):
        return found[0]
    try:
        joined, *parts = (
            simplemma.is_known(word.lower(), language or "") for word in (before[0] + after, before[0], after)
        )
    except ValueError:  # the language has no dictionary
        return after
    near = found.string[max(found.start() - _NEAR, 0) : found.end() + _NEAR]
    return found[0] if all(parts) and (not joined or f"{before[0]}-{after}" in near) else after
