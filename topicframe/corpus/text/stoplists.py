"""The stop list of each language, and the user's changes to it."""

import tomllib
from functools import cache
from importlib.resources import files

import stopwordsiso

from topicframe.corpus.text.languages import code_of
from topicframe.corpus.text.options import TextOptions
from topicframe.corpus.text.word_lists import entries, word_file
from topicframe.corpus.text.words import normalise
from topicframe.errors import InputError


@cache
def stop_list(language: str) -> frozenset[str]:
    own = tomllib.loads(files(__package__).joinpath("stop_words.toml").read_text(encoding="utf-8"))
    whole, added, removed = (own[part].get(language, "").split() for part in ("lists", "added", "removed"))
    words = {*(whole or stopwordsiso.stopwords(language)), *added} - set(removed)
    return frozenset(map(normalise, words))


def stop_words_for(options: TextOptions, languages: list[str]) -> frozenset[str]:
    """The stop words that the options ask for, in lower case."""

    def listed(name: str) -> set[str]:
        given = getattr(options, name)
        words = (word for entry in entries(name, given) for word in entry.split())
        spelt = entries(name, given) if not isinstance(given, str) and not word_file(given) else words
        return {normalise(word, True, languages[0] if languages else None) for word in spelt}

    given, base = options.stop_words, frozenset().union(*map(stop_list, languages))
    if isinstance(given, str) and given.isalnum() and given.lower() != "none" and not word_file(given):
        if len(given) < 4 or not (code := code_of(given)):
            raise InputError(
                f"stop_words={given!r} is no file. For a language's list give language=; for a word, a list."
            )
        base = stop_list(code)
    elif given is not None:
        base = frozenset(listed("stop_words"))
    return (base | listed("extra_stop_words")) - {
        normalise(word) for word in entries("keep_words", options.keep_words)
    }
