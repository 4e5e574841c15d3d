"""What a report holds back: contact details in excerpts, and words that could single out a document."""

import re

import numpy as np

from topicframe.compute import ragged
from topicframe.corpus import EXCERPT_LENGTH
from topicframe.errors import InputError
from topicframe.results.record import Record
from topicframe.views.report import ReportOptions

CROWD = 5  # whole documents; what fewer share may point to one of them

# Scripts from Thai on are written without spaces, so they would run on into an address.
_LETTER = r"[^\W\u0e00-\u1dff\u1f00-\U0010ffff]"
_ADDRESS_PART = rf"(?:{_LETTER}|[.%+'’-])"
_AT = r"(?:[@＠]|%40| ?[\[(](?i:at)[\])] ?)"
_EMAIL = re.compile(rf"{_ADDRESS_PART}+{_AT}{_LETTER}+(?:[.-]{_LETTER}+)*")
_GAP = r"[\s()./\u2010-\u2015\u2212（）－-]"
_DIGITS = re.compile(rf"\(?[+＋]?\d(?:{_GAP}{{0,3}}\d){{6,}}")
_YEAR = r"(?:1[5-9]|20)\d\d"
_NO_PHONE = re.compile(
    rf"\(?(?:{_YEAR}(?:{_GAP}+{_YEAR})+"  # years
    rf"|(?:{_YEAR}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./]{_YEAR})(?: \d\d?)?"  # a date, and any hour
    r"|[1-9]\d?(?:[ .]\d{3}){2,}|\d{1,2}\.\d+)"  # millions, or a decimal
)
_MARK = r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0dff]"  # within words, but not \w
# The last word may be the start of an address, and the last digits the start of a number.
_CUT_OFF = re.compile(rf"(?:\(?[+＋]?\d(?:\d|{_GAP})*|(?:{_ADDRESS_PART}|{_MARK}|{_AT}| ?[\[(]a?t?\Z)++)\Z")


def masked(excerpt: str) -> str:
    """The excerpt without e-mail addresses and phone numbers, and with a mark if the text goes on."""
    if len(excerpt) >= EXCERPT_LENGTH:
        excerpt = _CUT_OFF.sub("", excerpt).rstrip() + "…"
    excerpt = _EMAIL.sub("[e-mail]", excerpt)
    return _DIGITS.sub(lambda found: found[0] if _NO_PHONE.fullmatch(found[0]) else "[phone]", excerpt)


def is_anonymous(options: ReportOptions) -> bool:
    return not (options.excerpts or options.document_ids or options.author_names)


def shown_words(fit: Record, options: ReportOptions) -> np.ndarray:
    """A mask of the words that the report may print."""
    corpus, size = fit.corpus, len(fit.vocabulary)
    if not is_anonymous(options):
        return np.ones(size, bool)
    if not len(corpus):
        raise InputError(
            "With excerpts, ids and names all off, a report hides the words of few documents, but this fit"
            " has no documents to count them in. To show every word, leave those options out."
        )
    words, _ = ragged.take(corpus.words, corpus.offsets, np.argsort(corpus.wholes, kind="stable"))
    offsets = ragged.offsets_of(np.bincount(corpus.wholes, corpus.lengths).astype(np.int64))
    return ragged.rows_holding(words, offsets, size) >= CROWD
