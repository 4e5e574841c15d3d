"""The names and codes of languages. One may lack a stop list, lemmas or stems, and still have the others."""

from collections.abc import Sequence, Set

from topicframe.base.options import as_list
from topicframe.errors import InputError

_LISTED = """af Afrikaans am Amharic ar Arabic az Azerbaijani be Belarusian bg Bulgarian bn Bengali br Breton
bs Bosnian ca Catalan cs Czech cy Welsh da Danish de German el Greek en English eo Esperanto es Spanish
et Estonian eu Basque fa Persian fi Finnish fr French ga Irish gd Gaelic gl Galician gu Gujarati gv Manx
ha Hausa he Hebrew hi Hindi hr Croatian hu Hungarian hy Armenian id Indonesian is Icelandic it Italian
ja Japanese ka Georgian kk Kazakh km Khmer kn Kannada ko Korean ku Kurdish la Latin lb Luxembourgish lo Lao
lt Lithuanian lv Latvian mk Macedonian ml Malayalam mn Mongolian mr Marathi ms Malay mt Maltese my Burmese
ne Nepali nl Dutch no Norwegian or Odia pa Punjabi pl Polish ps Pashto pt Portuguese ro Romanian ru Russian
se Sami si Sinhala sk Slovak sl Slovenian so Somali sq Albanian sr Serbian st Sesotho sv Swedish sw Swahili
ta Tamil te Telugu th Thai tl Tagalog tr Turkish uk Ukrainian ur Urdu uz Uzbek vi Vietnamese xh Xhosa
yi Yiddish yo Yoruba zh Chinese zu Zulu""".split()  # noqa: SIM905 - a literal would fill pages
NAMES = dict(zip(_LISTED[::2], _LISTED[1::2], strict=True))
_CODES = {name.lower(): code for code, name in NAMES.items()} | {code: code for code in NAMES}
_CODES |= {"nb": "no", "nn": "no", "iw": "he", "farsi": "fa", "fil": "tl", "filipino": "tl"}
_CODES |= {"ary": "ar", "arz": "ar", "wuu": "zh", "yue": "zh"}  # varieties that share a stop list


def language_codes(language: str | Sequence[str]) -> list[str]:
    """Two-letter codes for codes, locales such as pt-BR or English names, in a list or joined by commas."""
    codes = [code_of(name) for name in as_list(language) if str(name).strip().lower() != "none"]
    if None in codes or not isinstance(language, str | Sequence | Set):
        raise InputError(
            f"language={language!r} is not known. Give language='none' and your own stop_words, "
            f"or choose from: {', '.join(NAMES)}."
        )
    return [code for code in codes if code]


def code_of(language: str) -> str | None:
    return _CODES.get(str(language).strip().lower().replace("_", "-").partition("-")[0])
