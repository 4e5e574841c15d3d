"""How text becomes tokens: all that a Fit must remember to treat new text the same way."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from topicframe.corpus import Corpus
from topicframe.errors import InputError, unknown

BUILT_IN = ("words", "whitespace")


@dataclass(frozen=True)
class TextRules:
    language: str | None = None
    tokeniser: str = "words"  # a built-in one, or the name of the user's, which is never imported from here
    lowercase: bool = True
    numbers: bool = False
    min_length: int = 2
    stop_words: frozenset[str] = field(default=frozenset(), repr=False)
    phrases: frozenset[tuple[str, str]] = field(default=frozenset(), repr=False)
    # Dropped in training by `max_share`. Unlike stop words, they may still be part of a phrase.
    widespread: frozenset[str] = field(default=frozenset(), repr=False)
    split_words: int | None = None  # for the documents of an update; `tokenise` never splits
    function: Callable[[str], Iterable[str]] | None = field(default=None, compare=False, repr=False)

    @classmethod
    def plain(cls) -> "TextRules":
        """Every word is kept: the rules for a Fit that was made from tokens or counts."""
        return cls(numbers=True, min_length=1)

    def to_json(self) -> dict[str, Any]:
        saved = {part.name: getattr(self, part.name) for part in fields(self) if part.compare}
        lists: dict[str, Iterable[Any]] = {
            "stop_words": self.stop_words,
            "widespread": self.widespread,
            "phrases": map(list, self.phrases),
        }
        return saved | {name: sorted(entries) for name, entries in lists.items()}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "TextRules":
        try:
            return cls(
                language=saved["language"] and str(saved["language"]),
                tokeniser=str(saved["tokeniser"]),
                lowercase=bool(saved["lowercase"]),
                numbers=bool(saved["numbers"]),
                min_length=int(saved["min_length"]),
                stop_words=frozenset(map(str, saved["stop_words"])),
                widespread=frozenset(map(str, saved["widespread"])),
                phrases=frozenset((str(first), str(second)) for first, second in saved["phrases"]),
                split_words=int(saved.get("split_words") or 0) or None,
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"The saved text rules are damaged ({error!r}). Use another copy.") from None

    def using(self, tokeniser: Any) -> "TextRules":
        """These rules with the user's tokeniser: a built-in name, a function or module:function."""
        if callable(tokeniser):
            named = tokeniser if hasattr(tokeniser, "__qualname__") else type(tokeniser)
            name = f"{getattr(named, '__module__', None) or 'builtins'}:{named.__qualname__}"
            return replace(self, tokeniser=name, function=tokeniser)
        if isinstance(tokeniser, str) and tokeniser in BUILT_IN:
            return replace(self, tokeniser=tokeniser, function=None)
        if not isinstance(tokeniser, str) or ":" not in tokeniser:
            raise unknown("tokeniser", tokeniser, [*BUILT_IN, "module:function"])
        try:
            function = pkgutil.resolve_name(tokeniser)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(
                f"Cannot load the tokeniser {tokeniser!r}: {error}. "
                "Install it, or put its folder on PYTHONPATH."
            ) from None
        if not callable(function):
            raise InputError(
                f"The tokeniser {tokeniser!r} must be a function from a text to a list of words."
            )
        return replace(self, tokeniser=tokeniser, function=function)

    def tokenise(self, texts: Iterable[str | None]) -> Corpus:
        """One row per text. No frequency filter applies and no text is split."""
        from topicframe.corpus.text.building import checked_texts, tokenise

        listed = checked_texts(texts)
        return replace(tokenise(self, listed), texts=listed)
