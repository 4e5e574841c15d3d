import json
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from topicframe import Corpus, InputError
from topicframe.corpus.text import TextRules, batch, tokeniser
from topicframe.corpus.text.words import split_text


def words(text, **rules):
    return TextRules(**rules).tokenise([text]).tokens()[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("हिन्दी भाषा में किताबें", "हिन्दी भाषा में किताबें"),
        ("আমি বাংলায় গান গাই", unicodedata.normalize("NFC", "আমি বাংলায় গান গাই")),
        ("Café cafe\u0301 CAFÉ", "café café café"),
        ("猫 水 中国", "猫 水 中国"),
        ("我喜欢音乐和电影。", "我 喜欢 音乐 和 电影"),
        ("ภาษาไทย", "ภาษา ไทย"),
        ("물 책", "물 책"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("ﬁnance ＡＢＣ co\u00adoperate Windows™ Straße", "finance abc cooperate windows straße"),
        ("The nation’s well-known plan—don't", "the nation well known plan don't"),
        ("see https://example.org/a?b=1 or ann@example.org now", "see or now"),
        ("fish &amp; chips<br />caf&eacute; don&#39;t \x1b[32mgreen\x1b[0m", "fish chips café don't green"),
        ("if x<y and b>z, R&D", "if and"),
        ("2024 co2 3.5% x new_york no\u00a0break \ud800", "co2 new_york no break"),
    ],
)
def test_words_in_any_script(text, expected):
    assert words(text) == expected.split()


def test_apostrophes_and_capitals_follow_the_language():
    assert words("L’État qu'il aujourd'hui", language="fr") == ["état", "il", "aujourd'hui"]
    assert words("IŞIK ışık İstanbul'da", language="tr") == ["ışık", "ışık", "istanbul"]


def test_options_keep_case_numbers_and_single_letters():
    assert words("Vitamin C 100", lowercase=False, numbers=True, min_length=1) == ["Vitamin", "C", "100"]
    assert words("C++ #Tag e-mail 7", tokeniser="whitespace") == ["c++", "#tag", "e-mail", "7"]


@given(st.lists(st.text("abAB .,-;(\n\t", max_size=40), max_size=8))
def test_plain_rules_agree_with_a_regular_expression(texts):
    assert TextRules.plain().tokenise(texts).tokens() == [re.findall("[ab]+", text.lower()) for text in texts]


@given(st.lists(st.text("abcé猫 \n.'\0", max_size=60) | st.text(max_size=20), max_size=12))
def test_array_look_up_and_batches_change_nothing(texts):
    rules = TextRules(min_length=1, stop_words=frozenset({"b"}), phrases=frozenset({("a", "c")}))
    expected = [rules.tokenise([text]).tokens()[0] for text in texts]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batch, "BATCH_BYTES", 50)
        patch.setattr(tokeniser, "MOST_CHUNKS", 4)  # so that the table fills
        assert rules.tokenise(texts).tokens() == expected


@given(st.text("ab \n", max_size=200), st.integers(1, 10))
def test_splitting_loses_and_cuts_no_word(text, size):
    parts = split_text(text, size)
    assert "".join(parts) == text
    assert [word for part in parts for word in part.split()] == text.split()


def test_text_without_spaces_is_split_between_sentences():
    assert split_text("我喜欢音乐。" * 4, 6) == ["我喜欢音乐。" * 2] * 2


def test_rules_survive_json():
    texts = ["human rights and the law", "the sea, human rights", "trees grow near rivers and hills"] * 10
    rules = Corpus.from_texts(texts, phrases=True, extra_stop_words=["sea"]).rules
    again = TextRules.from_json(json.loads(json.dumps(rules.to_json())))
    assert again == rules != TextRules.plain()
    assert again.tokenise(["The sea: human rights", None]).tokens() == [["human_rights"], []]
    with pytest.raises(InputError, match="damaged"):
        TextRules.from_json({"language": "en"})


def test_saved_rules_import_nothing(tmp_path, monkeypatch):
    (tmp_path / "own_tokeniser.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    rules = TextRules.from_json(TextRules().to_json() | {"tokeniser": "own_tokeniser:cut"})
    with pytest.raises(InputError, match=r"own_tokeniser:cut.*tokeniser="):
        rules.tokenise(["text"])
