"""The options of text preparation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from topicframe.base.options import Options, option
from topicframe.base.types import Words
from topicframe.errors import InputError

DEFAULT_MAX_WORDS = 100_000  # bounds the memory of a fit, which grows with topics x words
FORMS = ("lemma", "stem")


@dataclass(frozen=True)
class TextOptions(Options):
    language: str | Sequence[str] | None = option(
        None, help="Language of the stop list, such as de, or several as en,fr; found if left out."
    )
    stop_words: Words | bool = option(
        None, help="Stop words instead of the language's: a file, words joined by commas, or none."
    )
    extra_stop_words: Words = option(None, help="More stop words: a file, or words joined by commas.")
    keep_words: Words = option(
        None, help="Words, phrases and patterns such as tax* that no stop list or filter drops.", rare=True
    )
    forms: str | None = option(
        None, help="Count the forms of a word as one, by their lemma or stem.", choices=FORMS
    )
    replacements: Mapping[str, str] | Words = option(
        None, help="Spellings to change: a file of two columns, or old=new joined by commas.", rare=True
    )
    own_phrases: Words = option(
        None, help="Phrases to make one word of: a file, or phrases joined by commas.", rare=True
    )
    boilerplate: bool = option(
        False, help="Keep passages and placeholders that repeat across documents.", rare=True
    )
    repair: bool = option(
        True, help="Parse HTML, drop bare addresses and join broken words (the default).", rare=True
    )
    tokeniser: str | Callable[[str], Iterable[str]] = option(
        "words", help="words, whitespace, or your own as module:function.", rare=True
    )
    lowercase: bool = option(True, help="Put words in lower case (the default).", rare=True)
    numbers: bool = option(False, help="Keep words that have no letter.", rare=True)
    min_length: int = option(
        2, parse=int, least=1, help="Fewest letters in a word of an alphabet that has capitals.", rare=True
    )
    min_documents: int | None = option(
        None,
        parse=int,
        least=1,
        help="Drop words in fewer documents than this; 1 to 5 by the size of the corpus.",
    )
    max_share: float = option(
        1.0, parse=float, above=0, most=1, help="Drop words in more than this share of the documents."
    )
    max_words: int | None = option(
        None,
        parse=int,
        least=1,
        help=f"Keep this many of the commonest words; {DEFAULT_MAX_WORDS:,} for raw text.",
        rare=True,
    )
    phrases: bool = option(False, help="Join common pairs of words, as in human_rights.")
    split_words: int | None = option(
        None, parse=int, least=1, help="Cut long documents into parts of about this many words."
    )

    def __post_init__(self) -> None:
        if isinstance(self.phrases, str | list | tuple | set):
            raise InputError("phrases must be True or False. List your own in own_phrases.")
        super().__post_init__()
