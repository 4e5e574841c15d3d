"""The options of text preparation."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from topicframe.base.options import option
from topicframe.errors import InputError, whole_number

DEFAULT_MAX_WORDS = 100_000


@dataclass(frozen=True)
class TextOptions:
    language: str | None = option(
        None, help="Language of the stop list, such as en or de; found if left out."
    )
    stop_words: Any = option(
        None, help="Stop words instead of the language's: a file, words joined by commas, or none."
    )
    extra_stop_words: Any = option(None, help="More stop words: a file, or words joined by commas.")
    keep_words: Any = option(None, help="Words to take off the stop list: a file, or words joined by commas.")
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
        for name in ("lowercase", "numbers", "phrases"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r:.40}.")
        if not isinstance(self.max_share, Real) or not 0 < self.max_share <= 1:
            raise InputError(f"max_share must be above 0 and at most 1, not {self.max_share!r:.40}.")
