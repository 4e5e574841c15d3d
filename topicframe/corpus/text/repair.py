"""Text as a reader sees it: without markup, and with broken words whole."""

import re

from topicframe.corpus.patterns import pattern, unicode_pattern
from topicframe.corpus.text import markup
from topicframe.corpus.text.batch import START, Sign

# The tokeniser cuts at commas and brackets before it looks for addresses, which would leave their tails.
_ADDRESS_WITH_MARKS = pattern(r"://(?:[#-'+\--9=?-Z\\^-z~]++|:(?!//))*+[,;!*|()\[\]{}][!#-;=?-~]*")
_ADDRESS_MARKS = str.maketrans(",;!*|()[]{}", "_" * 11)
_LONGEST_HALF = 40  # letters in either part of a broken word; more are a code
# Searched from the hyphen, which is far quicker to find than the word before it.
_LINE_END = pattern(rf"-[ \t]*\r?\n[ \t]*(\w{{2,{_LONGEST_HALF}}})")
_LAST_WORD = unicode_pattern(r"(?r)[\p{L}\p{M}]{2,}$")
_EXCEL_CONTROL = pattern(r"_x00[01][0-9A-F]_")  # such as a carriage return, which openpyxl leaves so
_NEAR = 20_000  # characters in which a word's other uses are sought: a few pages, so that time stays linear
_SOFT_LINE_END = pattern(r"\xad[ \t]*\r?\n[ \t]*")
# Persian's plural ending and its verbs' prefix are typed joined or apart.
_PERSIAN_SPACE = pattern(r"(?<=\w) (?=ها(?:[یي]{1,2})?\b)|(?:(?<=\bم[یي])|(?<=\bنم[یي])) (?=\w)")
# A text that shows none of these needs no repair.
SIGNS_OF_DAMAGE: tuple[Sign, ...] = (
    *(sign.encode() for sign in ("<", "&", "\n", "\x1b", "_x00", "\\", "\u2010")),
    *(START + opening.encode() for opening in markup.BYTES_OPENINGS),
    pattern(_ADDRESS_WITH_MARKS.pattern.encode()),
)


def with_persian_affixes_joined(text: str) -> str:
    return _PERSIAN_SPACE.sub("", text)


def repaired(text: str, language: str | None, as_formerly: bool) -> str:
    """`as_formerly` makes only those repairs that fits of formats 1 and 2 made."""
    if not as_formerly and ("\\" in text or text.startswith(markup.BYTES_OPENINGS)):
        text = markup.without_python_escapes(text)
    if "<" in text or "&" in text:
        text = markup.without_markup_as_formerly(text) if as_formerly else markup.without_markup(text)
    if not as_formerly:
        text = markup.without_colours(text)
        if "_x00" in text:
            text = _EXCEL_CONTROL.sub(" ", text)
    if "://" in text:
        text = _ADDRESS_WITH_MARKS.sub(lambda found: found[0].translate(_ADDRESS_MARKS), text)
    if "\xad" in text:
        text = _SOFT_LINE_END.sub("", text)
    if "\u2010" in text:
        text = text.replace("\u2010", "-")
    return _LINE_END.sub(lambda found: _rejoined(found, language), text) if "\n" in text else text


def _rejoined(found: re.Match[str], language: str | None) -> str:
    """The hyphen stays between two words if they make no single one, or have it elsewhere in the text."""
    import simplemma

    before = _LAST_WORD.search(found.string[max(found.start() - _LONGEST_HALF, 0) : found.start()])
    after = found[1]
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
