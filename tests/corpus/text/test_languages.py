import subprocess
import sys
import warnings
from pathlib import Path

import pytest
import Stemmer
import stopwordsiso

from topicframe import Corpus
from topicframe.corpus.text.languages import NAMES, code_of

LINES = Path(__file__).with_name("informal.txt").read_text(encoding="utf-8").splitlines()[1:]
INFORMAL = [line.split(" | ") for line in LINES]


def tokens(texts, **options):
    with warnings.catch_warnings(action="ignore"):
        return Corpus.from_texts(texts, min_documents=1, **options).tokens()


def test_every_stop_list_has_a_name_and_an_informal_example():
    assert {language for language, _, _ in INFORMAL} == set(stopwordsiso.langs()) <= set(NAMES)


@pytest.mark.parametrize(("language", "text", "content"), INFORMAL, ids=[row[0] for row in INFORMAL])
def test_informal_text_keeps_just_its_content(language, text, content):
    assert tokens([text], language=language) == [content.split()]


@pytest.mark.parametrize(
    ("language", "spellings"),
    [
        ("fa", ["کیفیت گل‌ها", "كيفيت گلها", "کیفیت گل ها"]),
        ("ar", ["أسعار المَدرَسة", "اسعار المدرسة", "أسعـــار المدرسة"]),
        ("ro", ["școală țară", "şcoală ţară"]),
        ("he", ["שָׁלוֹם", "שלום"]),
        ("th", ["น้ำแดง", "น้\u0e4d\u0e32เเดง"]),
    ],
)
def test_the_spellings_of_a_letter_are_one(language, spellings):
    first, *others = tokens(spellings, language=language)
    assert first
    assert others == [first] * len(others)
    assert tokens([spellings[0] + " tea"], language=language, extra_stop_words=first[:1])[0][0] != first[0]


def test_vietnamese_is_warned_of_until_its_syllables_are_joined():
    texts = ["Chính phủ công bố quyết định về bảo hiểm xã hội của những người lao động"]
    with pytest.warns(UserWarning, match="Vietnamese.*phrases=True"):
        Corpus.from_texts(texts)
    with warnings.catch_warnings(action="error"):
        Corpus.from_texts(texts, phrases=True)


def test_every_language_of_the_stemmer_can_be_named():
    for name in set(Stemmer.algorithms()) - {"porter", "dutch_porter"}:
        assert tokens(["zzz"], language=name, forms="stem") == [["zzz"]], name
    assert (code_of("pt-BR"), code_of("Farsi"), code_of("nb_NO")) == ("pt", "fa", "no")


@pytest.mark.parametrize(
    ("language", "text"), [("sr", "кућа куће кућама"), ("ta", "வீடு வீடுகள்"), ("ne", "किताब किताबहरू")]
)
def test_stems_need_no_stop_list(language, text):
    with pytest.warns(UserWarning, match="no stop list.*stop_words="):
        assert len(Corpus.from_texts([text], language=language, forms="stem").vocabulary) == 1


@pytest.mark.parametrize("language", ["ar", "de", "en", "es", "fa", "fr", "id", "it", "nl", "pl", "ru", "th"])
def test_the_language_of_one_informal_message_is_found(language):
    text = next(text for code, text, _ in INFORMAL if code == language)
    assert Corpus.from_texts([f"@ann_b {text} https://t.co/x1"]).rules.language == language


def test_plain_prose_loads_neither_the_detector_nor_numba():
    code = (
        "import sys; from topicframe import Corpus;"
        "Corpus.from_texts(['The bus was late, and so were all of the trains'] * 50);"
        "Corpus.from_texts(['Der Bus war zu spät, und auch die Bahn ist nicht gekommen'] * 50);"
        "Corpus.from_texts(['bus train timetable delay'] * 50);"
        "assert not {'py3langid', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
