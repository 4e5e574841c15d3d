"""The options of text preparation."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from topicframe.base.options import option
from topicframe.errors import InputError, one_of, whole_number

DEFAULT_MAX_WORDS = 100_000
FORMS = ("lemma", "stem")


@dataclass(frozen=True)
class TextOptions:
    language: Any = option(
        None, help="Language of the stop list, such as de, or several as en,fr; found if left out."
    )
    stop_words: Any = option(
        None, help="Stop words instead of the language's: a file, words joined by commas, or none."
    )
    extra_stop_words: Any = option(None, help="More stop words: a file, or words joined by commas.")
    keep_words: Any = option(
        None, help="Words, phrases and patterns such as tax* that no stop list or filter drops."
    )
    forms: str | None = option(None, help="Count the forms of a word as one, by their lemma or stem.")
    replacements: Any = option(
        None, help="Spellings to change: a file of two columns, or old=new joined by commas."
    )
    own_phrases: Any = option(None, help="Phrases to make one word of: a file, or phrases joined by commas.")
    boilerplate: bool = option(False, help="Keep passages and placeholders that repeat across documents.")
    repair: bool = option(True, help="Parse HTML, drop bare addresses and join broken words (the default).")
    tokeniser: Any = option("words", help="words, whitespace, or your own as module:function.")
    lowercase: bool = option(True, help="Put words in lower case (the default).")
    numbers: bool = option(False, help="Keep words that have no letter.")
    min_length: int = option(2, parse=int, help="Fewest letters in a word of an alphabet that has capitals.")
    min_documents: int | None = option(
        None, parse=int, help="Drop words in fewer documents than this; 1 to 5 by the size of the corpus."
    )
    max_share: float = option(1.0, parse=float, help="Drop words in more than this share of the documents.")
    max_words: int | None = option(
        None, parse=int, help=f"Keep this many of the commonest words; {DEFAULT_MAX_WORDS:,} for raw text."
    )
    phrases: bool = option(False, help="Join common pairs of words, as in human_rights.")
    split_words: int | None = option(
        None, parse=int, help="Cut long documents into parts of about this many words."
    )

    def __post_init__(self) -> None:
        for name in ("min_length", "min_documents", "max_words", "split_words"):
            if getattr(self, name) is not None or name == "min_length":
                object.__setattr__(self, name, whole_number(name, getattr(self, name)))
        for name in ("lowercase", "numbers", "phrases", "boilerplate", "repair"):
            if not isinstance(getattr(self, name), bool):
                hint = " List your own in own_phrases." if name == "phrases" else ""
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r:.40}.{hint}")
        if self.forms is not None:
            one_of("forms", self.forms, FORMS)
        if not isinstance(self.max_share, Real) or not 0 < self.max_share <= 1:
            raise InputError(f"max_share must be above 0 and at most 1, not {self.max_share!r:.40}.")
