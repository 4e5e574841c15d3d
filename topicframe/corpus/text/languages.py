"""Which language the texts are in."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import regex
import stopwordsiso

from topicframe.errors import InputError

_SAMPLED_TEXTS, _SAMPLED_CHARACTERS = 200, 100_000
_NOTABLE_SHARE, _NOTABLE_TEXTS = 0.05, 3  # for a second language
_NOT_PROSE = regex.compile(r"\S*(?:[@/<>=]\S*)+|[^\p{L}\p{M}\p{P}]+")
_OTHER_CODES = {"nb": "no", "nn": "no", "iw": "he"}
_ADVICE = "give language= (--language)"


def language_codes(language: Any) -> list[str]:
    """Two-letter codes for codes, locales such as pt-BR or English names, in a list or joined by commas."""
    names = language if isinstance(language, list | tuple) else str(language).split(",")
    codes = [code_of(name) for name in names if str(name).strip().lower() != "none"]
    if None in codes:
        raise InputError(
            f"There is no stop list for language={language!r}. Give language='none' and your own stop_words, "
            f"or choose from: {', '.join(sorted(stopwordsiso.langs()))}."
        )
    return [code for code in codes if code]


def code_of(language: Any) -> str | None:
    """The code of a language that has a stop list."""
    import pycld2

    name = str(language).strip().lower().replace("_", "-").partition("-")[0]
    code = next((code for full, code in pycld2.LANGUAGES if full.lower() == name and len(name) > 2), name)
    code = _OTHER_CODES.get(code, code)
    return code if stopwordsiso.has_lang(code) else None


def find_language(texts: Sequence[str], notes: list[str], warn: bool) -> str:
    """The main language, or English if it is unclear. Other languages among the texts get a warning."""
    chosen = np.linspace(0, len(texts) - 1, min(len(texts), _SAMPLED_TEXTS)).astype(int).tolist()
    size = min(_SAMPLED_CHARACTERS // len(chosen), 2000)
    sample = [" ".join(_prose(texts[position][:size])) for position in chosen]
    joined = " ".join(sample)
    found = code_of(_detected(joined))
    notes.append(
        f"Language: {found or 'en'}, {'found from the text' if found else 'assumed'}; {_ADVICE} to change it"
    )
    foreign = sum(letter.isalpha() and not letter.isascii() for letter in joined) > len(joined) / 50
    if warn and foreign and not found:
        warnings.warn(
            f"The language is unclear, so English stop words apply; {_ADVICE} to change it.", stacklevel=2
        )
    # A few words, such as a name, say little about a text's language.
    counts = Counter(filter(None, (_detected(text) for text in sample if len(text.encode()) >= 40)))
    least = max(_NOTABLE_TEXTS, _NOTABLE_SHARE * len(sample))
    if len(notable := [code for code, count in counts.most_common() if count >= least]) > 1:
        listed = ",".join(filter(None, map(code_of, notable)))
        shares = ", ".join(f"{code} {counts[code] / counts.total():.0%}" for code in notable)
        notes.append(
            f"The texts mix languages ({shares}), and topics will part them by language. Read each language "
            f"apart or, to drop the stop words of all, {_ADVICE} {listed}"
        )
        if warn:
            warnings.warn(notes[-1] + ".", stacklevel=2)
    return found or "en"


def _prose(text: str) -> list[str]:
    return [_NOT_PROSE.sub(" ", chunk) if not chunk.isalpha() else chunk for chunk in text.split()]


def _detected(text: str) -> str | None:
    import pycld2

    reliable, _, ((_, code, *_), *_) = pycld2.detect(text, isPlainText=True)
    code = code.partition("-")[0]
    return _OTHER_CODES.get(code, code) if reliable and code != "un" else None
