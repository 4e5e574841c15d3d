"""How text becomes tokens: all that a Fit must remember to treat new text the same way."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from topicframe.corpus import Corpus
from topicframe.corpus.text.batch import Batch
from topicframe.corpus.text.markup import without_leftovers
from topicframe.corpus.text.options import FORMS
from topicframe.corpus.text.repair import SIGNS_OF_DAMAGE, repaired, with_persian_affixes_joined
from topicframe.corpus.text.words import normalise, respelt
from topicframe.errors import InputError, one_of, unknown

BUILT_IN = ("words", "whitespace")
EDITION = 3  # the format of saved fits that last changed what the same rules do to a text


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
    repair: bool = True
    boilerplate: frozenset[str] = field(default=frozenset(), repr=False)  # digests of passages
    forms: str | None = None
    shown: frozenset[str] = field(default=frozenset(), repr=False)  # the word that stands for each stem
    stop_forms: frozenset[str] = field(default=frozenset(), repr=False)  # of the user's own stop words
    replacements: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # and the user's phrases
    protected: frozenset[str] = field(default=frozenset(), repr=False)  # from `keep_words`
    # The frequency filters as they were asked for, which an update applies to new words.
    min_documents: int | None = field(default=None, repr=False)
    max_share: float = field(default=1.0, repr=False)
    max_words: int | None = field(default=None, repr=False)
    applied_min_documents: int | None = field(default=None, repr=False)  # where the default chose it
    stop_source: str | None = field(default=None, repr=False)  # the stop list in words, for `describe`
    edition: int = field(default=EDITION, repr=False)
    function: Callable[[str], Iterable[str]] | None = field(default=None, compare=False, repr=False)

    @classmethod
    def plain(cls) -> "TextRules":
        """Every word is kept: the rules for a Fit that was made from tokens or counts."""
        return cls(numbers=True, min_length=1, repair=False)

    def to_json(self) -> dict[str, Any]:
        saved = {part.name: getattr(self, part.name) for part in fields(self) if part.compare}
        saved |= {name: sorted(words) for name, words in saved.items() if isinstance(words, frozenset)}
        return saved | {name: list(map(list, saved[name])) for name in ("phrases", "replacements")}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "TextRules":
        def words(name: str) -> frozenset[str]:
            return frozenset(map(str, saved.get(name, ())))

        def count(name: str) -> int | None:
            return int(saved.get(name) or 0) or None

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
                split_words=count("split_words"),  # format 1 has neither this nor what follows
                repair=bool(saved.get("repair")),
                boilerplate=words("boilerplate"),
                forms=saved.get("forms") and one_of("forms", saved["forms"], FORMS),
                shown=words("shown"),
                stop_forms=words("stop_forms"),
                replacements=tuple((str(old), str(new)) for old, new in saved.get("replacements", ())),
                protected=words("protected"),
                min_documents=count("min_documents"),
                max_share=float(saved.get("max_share", 1)),
                max_words=count("max_words"),
                applied_min_documents=count("applied_min_documents"),
                stop_source=saved.get("stop_source") and str(saved["stop_source"]),
                edition=int(saved.get("edition", 2)),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"The saved text rules are damaged ({error!r}). Use another copy.") from None

    def using(self, tokeniser: str | Callable[[str], Iterable[str]]) -> "TextRules":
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

    def showing(self, words: Iterable[str]) -> "TextRules":
        """These rules, by which each of the words from now on stands for its stem."""
        if self.forms != "stem":
            return self
        from topicframe.corpus.text.forms import reducer

        stem = reducer(self)
        plain = sorted(word for word in words if "_" not in word and word not in self.stop_words)
        return replace(self, shown=frozenset({stem(word): word for word in (*plain, *self.shown)}.values()))

    @property
    def _are_former(self) -> bool:
        """Whether they come from a fit of format 1 or 2, and so must treat text as it did."""
        return self.edition <= 2

    @property
    def lemmas_see_case(self) -> bool:
        return self.forms == "lemma" and not self._are_former

    def spelt(self, text: str, lowercase: bool = True) -> str:
        """One spelling for text that reads the same."""
        text = normalise(text, lowercase, self.language)
        return text if text.isascii() or self._are_former else respelt(text, self.language)

    def repaired(self, text: str) -> str:
        is_repaired = self.repair and self.tokeniser == "words"
        return repaired(text, self.language, self._are_former) if is_repaired else text

    def clean(self, batch: Batch, remove_boilerplate: Callable[[Batch], None]) -> None:
        """Make the texts what is to be cut into words."""
        if self.tokeniser == "words" and self.repair:
            batch.rewrite(self.repaired, SIGNS_OF_DAMAGE)
        remove_boilerplate(batch)
        if self.tokeniser != "words":
            return
        if not self.repair or self._are_former:
            batch.rewrite(without_leftovers, SIGNS_OF_DAMAGE)
        elif self.language == "fa":
            batch.rewrite(with_persian_affixes_joined)

    def describe(self, withheld: bool = False, notes: Sequence[str] = ()) -> list[str]:
        """Sentences for a paper, which state every rule in use.

        Parameters
        ----------
        withheld
            Whether these are the rules of a fit without its documents, whose lists of words may be cut short.
        notes
            The corpus's notes. Only they say which frequency filters a fit of format 1 or 2 applied.
        """
        from topicframe.corpus.text.description import describe

        return describe(self, withheld, notes)

    def references(self) -> tuple[str, ...]:
        """The works that `describe` cites."""
        from topicframe.corpus.text.description import references

        return references(self)

    def tokenise(self, texts: Iterable[str | None]) -> Corpus:
        """One row per text. No frequency filter applies and no text is split."""
        from topicframe.corpus.text.building import checked_texts, tokenise

        listed = checked_texts(texts)
        return replace(tokenise(self, listed), texts=listed)
