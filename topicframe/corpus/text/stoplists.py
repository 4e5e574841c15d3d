"""Stop lists by language, and which language a text is in."""

import os
import runpy
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import stopwordsiso

from topicframe.corpus.text.options import TextOptions
from topicframe.corpus.text.words import find_words, normalise
from topicframe.errors import InputError

# bm25s has short lists of function words. The ISO lists cover more languages, but their English one
# holds "computer", "research" and "world", so they serve only where there is no short list.
_SHORT_LISTS = {
    "da": "danish", "de": "german", "en": "english", "es": "spanish", "fr": "french", "it": "italian",
    "nl": "dutch", "no": "norwegian", "pt": "portuguese", "ru": "russian", "sv": "swedish", "tr": "turkish",
}  # fmt: skip
_ADDED = {
    "de": "beim dass sei seien seit sowie wurde wurden worden",
    "en": "also although among amongst another can't cannot could either else etc every however many may "
    "might much must neither onto ought per shall since therefore though thus toward towards unless upon "
    "us via whereas whether whose within without would yet",
    "fr": "à ainsi aussi ça cela celle celles celui cet cette ceux comme donc dont entre être avoir "
    "leurs ni où plus sans si sous tous tout toute toutes très",
    "ru": "её ее ещё которая которого которое которой которые который которых также это",
    "zh": "一個 並 來 個 們 他們 他的 但是 則 卻 其 到 對 將 已經 後 從 它們 她們 我們 你們 於 會 沒有 "
    "為 因為 當 與 著 該 讓 還 這 這些 這個 這樣 過",  # the library's list is in simplified characters
}
_CONTENT_WORDS = {"en": "haven won", "es": "estado estados sentido", "ru": "жизнь человек"}
_LEAST_SHARE, _LEAST_WORDS = 0.12, 4  # of stop words, for a language to count as found


def language_code(language: Any) -> str | None:
    """The two-letter code for a code, a locale such as pt-BR or a common English name. None for "none"."""
    name = str(language).strip().lower().replace("_", "-").partition("-")[0]
    code = {"nb": "no", **{full: code for code, full in _SHORT_LISTS.items()}}.get(name, name)
    if code != "none" and not stopwordsiso.has_lang(code):
        codes = ", ".join(sorted(stopwordsiso.langs()))
        error = (
            f"There is no stop list for language={language!r}. Give language='none' and your own stop_words"
        )
        raise InputError(f"{error}, or choose from: {codes}.")
    return None if code == "none" else code


@cache
def stop_list(language: str) -> frozenset[str]:
    if language in _SHORT_LISTS:
        # Only the module of lists is run: importing its package would load Numba, SciPy and JAX.
        package: Any = find_spec("bm25s")
        lists = runpy.run_path(str(Path(package.origin).with_name("stopwords.py")))
        words = lists["STOPWORDS_" + ("EN_PLUS" if language == "en" else _SHORT_LISTS[language].upper())]
    else:
        words = stopwordsiso.stopwords(language)
    listed = {normalise(word) for word in (*words, *_ADDED.get(language, "").split())}
    return frozenset(listed - set(_CONTENT_WORDS.get(language, "").split()))


def guess_language(sample: str) -> str | None:
    """The language whose stop words make up most of the sample, if any makes up enough of it."""
    counts = Counter(word for word in find_words(normalise(sample)) if len(word) > 1 or not word.isascii())
    del counts[""]
    covered = {}
    for language in sorted(stopwordsiso.langs()):
        found = counts.keys() & stopwordsiso.stopwords(language)
        if len(found) >= _LEAST_WORDS:
            covered[language] = sum(counts[word] for word in found)
    best = max(covered, key=lambda language: (covered[language], language == "en"), default=None)
    return best if best and covered[best] >= _LEAST_SHARE * counts.total() else None


def stop_words_for(options: TextOptions, language: str | None) -> frozenset[str]:
    """The stop words that the options ask for, in lower case."""

    def listed(name: str) -> set[str]:
        return {normalise(word, True, language) for word in _word_list(name, getattr(options, name))}

    base = stop_list(language) if language and options.stop_words is None else listed("stop_words")
    return frozenset((base | listed("extra_stop_words")) - listed("keep_words"))


def word_file(value: Any) -> Path | None:
    """The file that an option of words names, if it names one."""
    if isinstance(value, os.PathLike):
        return Path(value).expanduser()
    if not isinstance(value, str):
        return None
    path = Path(os.path.expanduser(value))  # noqa: PTH111 - Path.expanduser raises on "~word"
    evident = "," not in value and (os.sep in value or path.suffix in (".txt", ".csv"))
    return path if evident or os.path.isfile(path) else None  # noqa: PTH113 - likewise on a long list


def _word_list(name: str, value: Any) -> list[str]:
    if value is None or value is False or (isinstance(value, str) and value.lower() == "none"):
        return []
    if path := word_file(value):
        from topicframe.corpus.reading.text_files import TextFile

        value = " ".join(line for line in TextFile(path).lines() if not line.startswith("#"))
    elif name == "stop_words" and isinstance(value, str) and value.lower() in _SHORT_LISTS.values():
        return list(stop_list(language_code(value) or "en"))
    elif name == "stop_words" and isinstance(value, str) and len(value.replace(",", " , ").split()) == 1:
        raise InputError(
            f"stop_words={value!r} is not a file. For a language's list give language=; for one word, a list."
        )
    if isinstance(value, str):
        return value.replace(",", " ").split()
    words = list(value) if isinstance(value, Iterable) else [value]
    if not all(isinstance(word, str) for word in words):
        raise InputError(f"{name} must be a list of words or the path of a file, not {value!r:.40}.")
    return words
