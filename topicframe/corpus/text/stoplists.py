"""The stop list of each language, and the user's changes to it."""

import tomllib
from functools import cache
from importlib.resources import files

from topicframe.corpus.text.languages import NAMES, code_of
from topicframe.corpus.text.options import TextOptions
from topicframe.corpus.text.word_lists import entries, word_file
from topicframe.corpus.text.words import normalise, respelt
from topicframe.errors import InputError


@cache
def _curated() -> dict[str, dict[str, str]]:
    """topicframe's lists, and its changes to those of Stopwords ISO."""
    return tomllib.loads(files(__package__).joinpath("stop_words.toml").read_text(encoding="utf-8"))


def has_curated_list(language: str) -> bool:
    return language in _curated()["lists"]


@cache
def listed_words(language: str) -> frozenset[str]:
    """A language's stop words as its lists spell them, which is quick to find. There may be none."""
    import stopwordsiso

    parts = ("lists", "informal", "added", "removed")
    full_list, informal, added, removed = (_curated()[part].get(language, "").split() for part in parts)
    return frozenset({*(full_list or stopwordsiso.stopwords(language)), *informal, *added} - set(removed))


@cache
def stop_list(language: str) -> frozenset[str]:
    """A language's stop words, as they are typed and as they are respelt."""
    words = set(map(normalise, listed_words(language)))
    words |= {respelt(word, language) for word in words}
    return frozenset(
        words - {respelt(word, language) for word in _curated()["removed"].get(language, "").split()}
    )


def stop_words_for(options: TextOptions, languages: list[str]) -> frozenset[str]:
    """The stop words that the options ask for, in lower case."""
    language = languages[0] if languages else None

    def listed(name: str) -> set[str]:
        given = getattr(options, name)
        words = (word for entry in entries(name, given) for word in entry.split())
        spelt = entries(name, given) if not isinstance(given, str) and not word_file(given) else words
        return {respelt(normalise(word, True, language), language) for word in spelt}

    given, base = options.stop_words, frozenset().union(*map(stop_list, languages))
    if isinstance(given, str) and given.isalnum() and given.lower() != "none" and not word_file(given):
        if len(given) < len("Thai") or not (code := code_of(given)):  # a code, such as "it", may be a word
            raise InputError(
                f"stop_words={given!r} is no file. For a language's list give language=; for a word, a list."
            )
        base = stop_list(code)
    elif given is not None:
        base = frozenset(listed("stop_words"))
    kept = {respelt(normalise(word), language) for word in entries("keep_words", options.keep_words)}
    return (base | listed("extra_stop_words")) - kept


def source_of(stop_words: frozenset[str], options: TextOptions, languages: list[str]) -> str | None:
    """How many the stop words are and where they came from, for a paper. It names none of them."""
    if not stop_words:
        return None
    if isinstance(options.stop_words, str) and not word_file(options.stop_words):
        languages = [code] if (code := code_of(options.stop_words)) else []
    elif options.stop_words is not None:
        languages = []
    languages = [code for code in languages if stop_list(code)]
    size = f"a stop list of {len(stop_words):,} word{'s' * (len(stop_words) > 1)}"
    if not languages:
        return f"{size} of our own"
    built_in = frozenset().union(*map(stop_list, languages))
    parts = [
        f"topicframe's for {NAMES[code]}"
        if has_curated_list(code)
        else f"Stopwords ISO's for {NAMES[code]}, amended"
        for code in languages
    ]
    parts += [f"plus {len(added):,} of our own"] if (added := stop_words - built_in) else []
    parts += [f"less {len(spared):,} that we kept"] if (spared := built_in - stop_words) else []
    return f"{size} ({'; '.join(parts)})"
