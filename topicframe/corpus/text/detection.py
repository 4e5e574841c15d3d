"""Which language the texts are in.

The detector takes half a second to load, longer than a small job takes to run. So it is asked only where
the texts' function words leave the language in doubt. tests/benchmarks/languages.py measures the result.
"""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain

import numpy as np

from topicframe.corpus.text.languages import NAMES, code_of
from topicframe.corpus.text.options import TextOptions
from topicframe.corpus.text.stoplists import has_curated_list, listed_words
from topicframe.corpus.text.words import is_plain_word

# In so many texts, a second language of the notable share is met ten times. The rest bound the time.
_SAMPLED_TEXTS, _SAMPLED_CHARACTERS, _CHARACTERS_EACH = 200, 40_000, 2000
_NOTABLE_SHARE, _NOTABLE_TEXTS = 0.05, 3  # for a second language: enough to get a topic, and more than a slip
_TELLING_BYTES = 40  # fewer, such as a name, say little about a text's language
_PROSE_SHARE = 0.3  # a language's list holds 40 to 60% of the words of its prose
_FOREIGN_BYTES = 1.02  # to a character. English has a letter beyond ASCII only in the odd name
_MARGIN = 4  # times as many of the words are on the one list alone as on a rival alone
_ADVICE = "give language="
_MARKS = ".,;:!?\"'()[]¿¡«»“”‘’…*-。，！？、।،؟"


def find_language(texts: Sequence[str], notes: list[str], options: TextOptions) -> str:
    """The main language, or English if it is unclear. Other languages among the texts get a warning."""
    chosen = np.linspace(0, len(texts) - 1, min(len(texts), _SAMPLED_TEXTS)).astype(int).tolist()
    size = min(_SAMPLED_CHARACTERS // len(chosen), _CHARACTERS_EACH)
    sample = [_prose(texts[position][:size]) for position in chosen]
    words, warn = Counter(chain.from_iterable(sample)), options.stop_words is None
    joined = " ".join(chain.from_iterable(sample))
    is_foreign = len(joined.encode()) > _FOREIGN_BYTES * len(joined)
    found, share = _by_function_words(words)
    # Such are keywords, and text that has lost its stop words. Only their forms depend on the language.
    has_no_grammar = share < _PROSE_SHARE / 3 and not is_foreign and not options.forms
    if found is None and not has_no_grammar:
        found = _detected(joined)
    notes.append(
        f"Language: {found or 'en'}, {'found from the text' if found else 'assumed'}; {_ADVICE} to change it"
    )
    if warn and is_foreign and not found:
        warnings.warn(
            f"The language is unclear, so English stop words apply; {_ADVICE} to change it.", stacklevel=2
        )
    if mixture := _mixture(sample, found or "en"):
        notes.append(mixture)
        if warn:
            warnings.warn(mixture + ".", stacklevel=2)
    return found or "en"


def _prose(text: str) -> list[str]:
    """Its words, without addresses, handles, tags and numbers."""
    chunks = (chunk.strip(_MARKS) for chunk in text.lower().split())
    return [
        chunk
        for chunk in chunks
        if chunk.isalpha() or (not chunk.isascii() and is_plain_word(chunk[:2]) and "/" not in chunk)
    ]


def _by_function_words(words: Counter[str]) -> tuple[str | None, float]:
    """The language whose list evidently fits, if any, and the most that any list holds of the words."""

    def tokens(listed: set[str]) -> int:
        return sum(words[word] for word in listed if len(word) > 1 or word in "aeiouy" or not word.isascii())

    distinct = set(words)
    held = {code: distinct & listed_words(code) for code in NAMES}
    best = max(held, key=lambda code: tokens(held[code]))
    share, on_best = tokens(held[best]) / max(words.total(), 1), held.pop(best)
    if len(on_best) < 2:  # one word is on some list by chance, as "bus" is on the Lithuanian
        return None, 0
    if share < _PROSE_SHARE or len(on_best) < 3 or not has_curated_list(best):
        return None, share
    is_evident = all(tokens(on_best - rival) >= _MARGIN * tokens(rival - on_best) for rival in held.values())
    return best if is_evident else None, share


def _mixture(sample: list[list[str]], main: str) -> str | None:
    """A note on the texts' languages, if a second one is notable."""
    least = max(_NOTABLE_TEXTS, _NOTABLE_SHARE * len(sample))
    telling = [words for words in sample if len(" ".join(words).encode()) >= _TELLING_BYTES]
    doubtful = [words for words in telling if _may_be_another(words, main)]
    if len(doubtful) < least:
        return None
    counts = Counter(filter(None, (_detected(" ".join(words)) for words in doubtful)))
    counts[main] += len(telling) - len(doubtful)
    if len(notable := [code for code, count in counts.most_common() if count >= least]) < 2:
        return None
    shares = ", ".join(f"{code} {counts[code] / counts.total():.0%}" for code in notable)
    return (
        f"The texts mix languages ({shares}), and topics will part them by language. Read each language "
        f"apart or, to drop the stop words of all, {_ADVICE} {','.join(notable)}"
    )


def _may_be_another(words: list[str], language: str) -> bool:
    """Whether another language's list holds more of the words, or the letters suggest one."""
    distinct = {word for word in words if len(word) > 1}
    listed_here = len(distinct & listed_words(language))
    if listed_here >= _PROSE_SHARE * len(distinct) > 0:
        return False
    if not listed_here and sum(not word.isascii() for word in words) >= len(words) / 4:
        return True
    by_chance = max(listed_here, 1, len(distinct) * _PROSE_SHARE / 2)
    return any(len(distinct & listed_words(code)) > by_chance for code in NAMES)


def _detected(text: str) -> str | None:
    """A language that is likelier than all others together."""
    chances: dict[str | None, float] = {}
    for label, chance in _detector()(text.encode("utf-8", "replace").decode()):
        chances[code_of(label)] = chances.get(code_of(label), 0) + chance
    return next((code for code, chance in chances.items() if chance > 0.5), None)


@cache
def _detector() -> Callable[[str], list[tuple[str, float]]]:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([label for label in identifier.labels if code_of(label)])
    return identifier.rank
