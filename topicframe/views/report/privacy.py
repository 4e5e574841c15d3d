"""What a report holds back: contact details in excerpts, and in an anonymous one all that is rare."""

import re

import numpy as np

from topicframe.analysis.stability import stability_of
from topicframe.corpus import EXCERPT_LENGTH
from topicframe.errors import InputError
from topicframe.results.merging import finest
from topicframe.results.record import Record, listed_words
from topicframe.results.withheld import crowd_of, public_names, withheld_topics
from topicframe.views.report import ReportOptions

_FROM_NAMES = ("display_names", "themes")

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
    rf"|{_YEAR}\. +\d{{1,3}}|\d{{1,3}}\. +{_YEAR}"  # a year and a number, with a sentence's end between
    r"|\d\d?\.[0-5]\d ?[\u2013-] ?\d\d?\.[0-5]\d"  # from one time to another
    r"|[1-9]\d?(?:[ .]\d{3}){2,}|\d{1,2}\.\d+)"  # millions, or a decimal
)
# A year in brackets cites what comes before it, as in "resolution 435 (1978)". As an area code it would be
# followed by a number that is no such citation itself.
_CITED_YEAR = re.compile(rf"(\({_YEAR}\))(?!{_GAP}{{0,3}}\d{{3}}(?![\d/]* ?\({_YEAR}\)))")
_MARK = r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0dff]"  # within words, but not \w
# The last word may be the start of an address, and the last digits the start of a number.
_CUT_OFF = re.compile(rf"(?:\(?[+＋]?\d(?:\d|{_GAP})*|(?:{_ADDRESS_PART}|{_MARK}|{_AT}| ?[\[(]a?t?\Z)++)\Z")


def masked(excerpt: str) -> str:
    """The excerpt without e-mail addresses and phone numbers, and with a mark if the text goes on."""
    if len(excerpt) >= EXCERPT_LENGTH:
        excerpt = _CUT_OFF.sub("", excerpt).rstrip() + "…"
    excerpt = _EMAIL.sub("[e-mail]", excerpt)
    pieces = _CITED_YEAR.split(excerpt)
    return "".join(_DIGITS.sub(_unless_no_phone, piece) for piece in pieces)


def _unless_no_phone(digits: re.Match[str]) -> str:
    return digits[0] if _NO_PHONE.fullmatch(digits[0]) else "[phone]"


class Reported(Record):
    """A fit with only the words, topics and names that its report may show.

    A report is anonymous if it has no excerpt, id or author's name. The rule of five documents then holds.
    """

    def __init__(self, fit: Record, options: ReportOptions) -> None:
        names_authors = options.author_names and bool(fit.corpus.author_names or not len(fit.corpus))
        self.is_anonymous = not (options.excerpts or options.document_ids or names_authors)
        if self.is_anonymous and not len(fit.corpus):
            raise InputError(
                "With excerpts, ids and names all off, a report hides the words of few documents, but this"
                " fit has no documents to count them in. To show every word, leave those options out."
            )
        self.automatic_names = fit.automatic_names
        stability_of(fit)  # worked out first, and so from all of the fit
        finer = finest(fit)  # which the diagnosis of a merged fit describes
        vars(self).update({name: value for name, value in vars(fit).items() if name not in _FROM_NAMES})
        # A copy, since what is worked out from here on may lack words.
        self._derived = {
            key: Reported(value, options) if value is finer else value for key, value in fit._derived.items()
        }
        self.withheld = np.zeros(fit.model.topics, bool)
        if self.is_anonymous:
            self.withheld, self._derived[listed_words] = withheld_topics(fit), crowd_of(fit).words
            self.names = public_names(fit, from_columns=True)
        self._quotes = options.excerpts or not len(fit.corpus)
        pairs = zip(self.names, self.automatic_names, strict=True)
        self.names = [
            name if not (name and is_made) or self.may_quote(name) else None for name, is_made in pairs
        ]

    def may_quote(self, name: str) -> bool:
        """An automatic name may quote a text, so in a report without excerpts it must have no rare word."""
        return self._quotes or crowd_of(self).says(name)

    def top_words(self, n: int = 10) -> list[list[str]]:
        pairs = zip(super().top_words(n), self.withheld, strict=True)
        return [[] if is_withheld else words for words, is_withheld in pairs]
