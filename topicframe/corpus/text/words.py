"""What a word is, in any script."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from functools import cache
from math import ceil

from topicframe.corpus.patterns import pattern, unicode_pattern

BREAK = ""  # stands for punctuation, which no phrase may span
ADDRESS = "\udcfe"  # stands for a dropped address, and is no character of any text
MAX_WORD_LENGTH = 100  # characters: anything longer is a code or an encoded file
_UNSPACED_LETTERS = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED = unicode_pattern(f"[{_UNSPACED_LETTERS}]")
_FIRST_UNSPACED = "\u0e00"  # Thai, which Unicode places before all the others
# The bounds, which are those of e-mail and the DNS, keep the search linear in a long run of letters.
_ADDRESS = (
    r"(?i)(?:https?://|ftp://|\bwww\.)[!-~]+"
    r"|(?<![a-z0-9.+_-])[a-z0-9.+_-]{1,64}+@[a-z0-9-]{1,63}+\.[a-z0-9.-]+"
)
_BARE_ADDRESS = (
    r"(?i)(?<![\w.-])(?:[a-z0-9-]{1,63}+\.){1,5}(?:[a-z]{2}|com|org|net|edu|gov|info)/[!-~]*"
    r"|(?<=\w)\.(?:com|org|net|edu|gov)\b(?:\.[a-z]{2}\b)?"
)
_PIECES = (
    r"([\p{L}\p{N}][\p{L}\p{M}\p{N}]*+(?:['_·\u200c\u200d][\p{L}\p{M}\p{N}]++)*+)|[^\p{L}\p{N}\u2010\u200b-]+"
)
_ASCII_PIECES = r"([A-Za-z0-9]++(?:['_][A-Za-z0-9]++)*+)|[^A-Za-z0-9-]+"
# The same three patterns twice. `re` is quicker, but does not know which characters are marks on letters.
_FOR_ANY_TEXT = tuple(map(unicode_pattern, (_ADDRESS, _BARE_ADDRESS, _PIECES)))
_FOR_ASCII = tuple(map(pattern, (_ADDRESS, _BARE_ADDRESS, _ASCII_PIECES)))
_INVISIBLE = pattern(r"[\u00ad\u0640\u200e\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
# Ligatures, wide and styled letters. NFKC on all text would also respell Thai and glue "TM" to words.
_STYLED = pattern(r"[\ufb00-\ufdff\ufe70-\uffef\U0001d400-\U0001d7ff]+")
_MAY_BE_STYLED = pattern(f"{_INVISIBLE.pattern}|{_STYLED.pattern}")  # one quick search for both
_ELISION = unicode_pattern(r"^(?:\p{L}|\p{L}{0,6}qu|\p{L}{1,3}ll|un|quest)'", re.IGNORECASE)
_CLITIC = pattern(r"'(?:s|d|m|ll|re|ve)$", re.IGNORECASE)
_AFFIXES = {"ca": _ELISION, "fr": _ELISION, "it": _ELISION, "tr": pattern("'.*")}  # that apostrophes join
_GAP = unicode_pattern(r"[\s。！？，।။។]+")
_DOMAIN = pattern(r"\.(?:com|org|net|edu|gov)", re.IGNORECASE)
_PLAIN = unicode_pattern(r"[\p{L}\p{M}]+")
_ARABIC_VOWELS = "".join(map(chr, [*range(0x64B, 0x653), 0x670]))
_HEBREW_VOWELS = "".join(map(chr, [*range(0x591, 0x5BE), 0x5C1, 0x5C2, 0x5C7]))
# Letters, what they become, and marks that most writers leave out.
_RESPELLINGS: dict[str | None, Mapping[int, int | None]] = {
    "ar": str.maketrans("أإآٱکی", "ااااكي", _ARABIC_VOWELS),
    "fa": str.maketrans("يىكةۀأإ", "ییکههاا", _ARABIC_VOWELS + "\u0654\u200c\u200d"),
    "ur": str.maketrans("يىكه", "ییکہ", _ARABIC_VOWELS),
    "he": str.maketrans("", "", _HEBREW_VOWELS),
    "ro": str.maketrans("şţŞŢ", "șțȘȚ"),
}


class Fate(IntEnum):
    """What becomes of a word: it is kept, it only marks a gap, or it is dropped for one of four reasons."""

    KEPT, GAP, STOP_WORD, NUMBER, SHORT, LONG = range(6)


def is_plain_word(word: str) -> bool:
    return word.isalpha() or (not word.isascii() and bool(_PLAIN.fullmatch(word)))


def word_count(text: str) -> float:
    """About how many words a text has, with or without spaces. It serves to tell a label from prose."""
    words = len(text.split())
    if text.isascii():
        return words
    # A word is about two letters in Chinese and four in Thai. 400 letters already show that a text is prose.
    return max(words, sum(letter >= _FIRST_UNSPACED for letter in text[:400]) / 3)


def normalise(text: str, lowercase: bool = True, language: str | None = None) -> str:
    """One spelling for text that reads the same."""
    if text.isascii() and language != "tr":
        return text.lower() if lowercase else text
    if _MAY_BE_STYLED.search(text):
        text = _STYLED.sub(lambda found: unicodedata.normalize("NFKC", found[0]), _INVISIBLE.sub("", text))
    text = unicodedata.normalize("NFC", text).replace("’", "'")
    if not lowercase:
        return text
    text = text.replace("I", "ı") if language == "tr" else text
    return unicodedata.normalize("NFC", text.replace("İ", "i").lower())


def respelt(text: str, language: str | None) -> str:
    """Normalised text with one spelling of each letter that the language's writers type in several ways."""
    text = text.replace("ſ", "s")  # the long s of old print
    if language == "th":
        return text.replace("\u0e4d\u0e32", "\u0e33").replace("เเ", "แ")
    return text.translate(_RESPELLINGS[language]) if language in _RESPELLINGS else text


def find_words(text: str, language: str | None = None, bare_addresses: bool = False) -> list[str]:
    """The words of normalised text, with BREAK for punctuation and ADDRESS for a web or e-mail address."""
    if text.isalpha() and max(text) < _FIRST_UNSPACED:
        return [text]
    address, bare_address, pieces = _FOR_ASCII if text.isascii() else _FOR_ANY_TEXT
    addresses = 0
    if "@" in text or "://" in text or "www." in text.lower():
        text, addresses = address.subn(".", text)
    if bare_addresses and ("/" in text or _DOMAIN.search(text)) and "." in text[:-2]:
        text = bare_address.sub(lambda found: "\0" if "/" in found[0] else ".", text.replace("\0", ","))
        addresses += text.count("\0")
    words = []
    for word in pieces.findall(text):
        if "'" in word:
            word = _AFFIXES.get(language or "", _CLITIC).sub("", word)
        if word.isascii() or not _UNSPACED.search(word):
            words.append(word)
        else:
            words += (part for part in _word_breaker()(word, "und") if part[0].isalnum())
    return words + [ADDRESS] * addresses


@cache
def _word_breaker() -> Callable[[str, str], Iterable[str]]:
    """ICU finds the words of scripts without spaces from its dictionaries."""
    from icu4py.breakers import WordBreaker

    return WordBreaker


def split_text(text: str, words: int) -> list[str]:
    """Parts of nearly equal length, of up to about `words` whole words. They join to `text`."""
    unspaced = 0 if text.isascii() else len(_UNSPACED.findall(text))
    count = ceil((len(text.split()) + unspaced // 2) / words)  # a Chinese word is about two letters
    parts, start = [], 0
    for part in range(1, count):
        target = len(text) * part // count
        if target < start:
            continue
        gap = _GAP.search(text, max(target - 1, start))
        if gap is None or gap.end() == len(text):
            break
        parts.append(text[start : gap.end()])
        start = gap.end()
    return [*parts, text[start:]]
