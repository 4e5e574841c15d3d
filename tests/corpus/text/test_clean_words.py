import json
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import topicframe
from topicframe import Corpus, InputError
from topicframe.corpus.text import TextRules

NOUNS = ["river", "bridge", "harbour", "ferry", "market", "castle", "garden", "forest", "meadow", "tower"]


def tokens(texts, **options):
    return Corpus.from_texts(texts, **{"language": "en", "min_documents": 1} | options).tokens()


def stories(count=40, sentences=2):
    pick = random.Random(0).sample
    return [
        " ".join("The {} and the {} near a {} or {}.".format(*pick(NOUNS, 4)) for _ in range(sentences))
        for _ in range(count)
    ]


def fitted(texts, **options):
    corpus = Corpus.from_texts(texts, language="en", **options)
    return topicframe.fit(corpus, "lda", topics=2, method="cavi", iterations=2, progress=False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<TABLE><tr><td class="a b">tea</td><td>jam</td></tr></TABLE><script>var x</script>', "tea jam"),
        ("<jats:p>H<jats:sub>2</jats:sub>O <!-- hidden --><i>b</i>oils</jats:p>", "h2o boils"),
        ("&lt;blockquote&gt;tea&lt;/blockquote&gt;", "tea"),
        ("tea https://example.org/a,bb(cc);dd=ee bit.ly/xyz shop.com jam/bun", "tea shop jam bun"),
        (
            "infor-\nmation, self- \r\n determination, Anglo-\nSaxon, hy\xad\nphen",
            "information self determination anglo saxon hyphen",
        ),
    ],
)
def test_only_what_a_reader_sees_is_words(text, expected):
    assert tokens([text]) == [expected.split()]
    assert [word for part in tokens([text], split_words=1) for word in part] == expected.split()


def test_boilerplate_goes_from_old_and_new_texts():
    plain = stories()
    texts = [
        f"RT @user{n}: {text} © {2000 + n} Press {chr(65 + n)}x. Sent from my phone"
        for n, text in enumerate(plain)
    ]
    corpus = Corpus.from_texts([*texts, "[deleted]", "[Deleted]", "NULL", "NULL"])
    assert corpus.tokens() == [*tokens(plain), [], [], [], []]
    assert any("'Sent from my phone' 40x" in note for note in corpus.notes)
    saved = json.dumps(corpus.rules.to_json())
    assert "phone" not in saved
    new = TextRules.from_json(json.loads(saved)).tokenise(
        ["Ferry. Sent from my phone", "My phone was deleted"]
    )
    assert new.tokens() == [["ferry"], ["phone", "deleted"]]
    assert "phone" in Corpus.from_texts(texts, boilerplate=True).vocabulary


def test_a_short_text_that_repeats_among_long_ones_is_a_placeholder():
    assert tokens(stories(sentences=12) + ["Abstract withheld"] * 10)[-1] == []


@pytest.mark.parametrize(
    "texts",
    [
        ["The buses are always late."] * 50 + stories(),  # a common answer
        ["The buses are always late."] * 9 + [f"The buses are always late. {text}" for text in stories()],
        [f"Buses: {text}" for text in stories(20)] + stories(60, 3),  # a heading
        [" ".join(random.Random(n).sample(stories(12, 1), 5)) for n in range(90)],  # stock sentences
    ],
)
def test_repeated_content_stays(texts):
    assert tokens(texts) == tokens(texts, boilerplate=True)


def test_duplicates_are_counted_and_kept():
    middle = ["a" * 200 + f" {word} " + "b" * 200 for word in ("tea", "jam")]
    corpus = Corpus.from_texts(["tea", "tea", "tea", "", "", *middle])
    assert len(corpus) == 7
    assert "Exact duplicates of an earlier text, all kept: 2 documents" in corpus.notes


def test_lemmas_and_stems_are_readable():
    texts = ["Cities and mice", "The city studies studying", "cities studies"]
    assert tokens(texts, forms="lemma") == [["city", "mouse"], ["city", "study", "study"], ["city", "study"]]
    assert tokens(texts, forms="stem") == [
        ["cities", "mice"],
        ["cities", "studies", "studies"],
        ["cities", "studies"],
    ]
    assert tokens(["growing developed united"], forms="lemma") == [["grow", "develop", "united"]]
    assert tokens(["Die Häuser der Kinder"], forms="lemma", language="de") == [["haus", "kind"]]
    for forms in ("lemma", "stem"):
        assert tokens(["cities severe"], forms=forms, extra_stop_words=["city"]) == [["severe"]]
        with pytest.raises(InputError, match="forms="):
            tokens(texts, forms=forms, language="zh")


def test_a_stem_keeps_its_word_through_saving_and_updates(tmp_path):
    fitted(["cities cities city", "rivers"], forms="stem").save(tmp_path / "run.nc")
    fit = topicframe.load(tmp_path / "run.nc")
    fit = fit.update(["city river studies"], progress=False).update(["studying"], progress=False)
    assert fit.corpus.tokens()[2:] == [["cities", "rivers", "studies"], ["studies"]]


def test_replacements_and_own_phrases(tmp_path):
    (tmp_path / "changes.csv").write_text("co-operation,cooperation\nU.N.,united nations\nthank you,\n")
    texts = [
        "Co-operation, cooperation and the U.N. Thank you",
        "The United Nations; united, nations; rule of law",
        "co",
        "operation",
    ]
    for changes in (tmp_path / "changes.csv", "co-operation=cooperation,U.N.=united nations,thank you="):
        assert tokens(texts, replacements=changes, own_phrases="United Nations,rule of law") == [
            ["cooperation", "cooperation", "united_nations"],
            ["united_nations", "united", "nations", "rule_of_law"],
            ["co"], ["operation"],
        ]  # fmt: skip
    found = tokens(
        ["colours, human right"],
        forms="lemma",
        replacements={"colour": "color"},
        own_phrases=["human rights"],
    )
    assert found == [["color", "human_rights"]]
    for bad in ({"c++": "cpp"}, "colour"):
        with pytest.raises(InputError, match=r"symbols|old and a new"):
            tokens(texts, replacements=bad)


runs = st.lists(st.sampled_from(["ant", "bee", "cat"]), min_size=2, max_size=4).map(tuple)


@given(st.sets(runs, max_size=4), st.lists(st.sampled_from(["ant", "bee", "cat"]), min_size=1, max_size=12))
def test_the_first_and_longest_phrase_wins(phrases, words):
    expected, at = [], 0
    while at < len(words):
        size = max([len(p) for p in phrases if tuple(words[at : at + len(p)]) == p], default=1)
        expected.append("_".join(words[at : at + size]))
        at += size
    assert tokens([" ".join(words)] * 2, own_phrases=[" ".join(p) for p in phrases]) == [expected] * 2


@pytest.mark.parametrize("forms", [None, "lemma", "stem"])
@pytest.mark.parametrize(
    "strict", [{"min_documents": 3}, {"max_words": 1}, {"max_share": 0.9, "min_documents": 2}]
)
def test_keep_words_pass_every_filter(forms, strict):
    keep = ["not", "tariff*", "Bank of England", "2030", "levies", "tea"]
    texts = ["Not tariffs, the Bank of England in 2030 rare levies tea", *["tea jam jam jam"] * 3]
    corpus = Corpus.from_texts(texts, language="en", keep_words=keep, forms=forms, **strict)
    tariffs, levies = ("tariff", "levy") if forms == "lemma" else ("tariffs", "levies")
    assert corpus.tokens()[0] == ["not", tariffs, "bank_of_england", "2030", levies, "tea"]
    assert corpus.rules.tokenise(["Bank of England", "levies"]).tokens() == [["bank_of_england"], [levies]]


def test_a_shared_fit_holds_only_the_own_words_that_it_needs(tmp_path):
    changes = {"colour": "color", "secretname": ""}
    fit = fitted(
        ["colour tea", "jam"] * 5, replacements=changes, keep_words=["secret*", "secret place"], forms="stem"
    )
    with pytest.warns(UserWarning, match="1 of your replacements"):
        fit.save(tmp_path / "shared.nc", documents=False)
    rules = topicframe.load(tmp_path / "shared.nc").corpus.rules
    assert "secret" not in json.dumps(rules.to_json())
    assert rules.tokenise(["colours"]).tokens() == [["color"]]


@pytest.mark.parametrize(
    ("language", "text", "kept"),
    [
        ("en", "One of them said let us also make peace", "peace"),
        ("tr", "Bu bir elma ve çok daha yeni olan bir ev", "elma yeni ev"),
        ("el", "Αυτό είναι ένα σπίτι αλλά όχι πολύ", "σπίτι"),
        ("uk", "Це не на столі або за містом", "столі містом"),
        ("ms", "Kerajaan dan polis tak di sekolah", "kerajaan polis sekolah"),
    ],
)
def test_stop_lists_hold_function_words_only(language, text, kept):
    assert tokens([text], language=language) == [kept.split()]


def test_mixed_languages_and_korean_are_noticed():
    texts = ["The buses in this town are always late in the morning"] * 6
    texts += ["Les autobus de cette ville sont toujours en retard le matin"] * 4
    with pytest.warns(UserWarning, match=r"en 60%, fr 40%.*en,fr"):
        Corpus.from_texts(texts)
    assert tokens(texts, language="en,fr")[-1] == ["autobus", "ville", "retard", "matin"]
    with pytest.warns(UserWarning, match="Korean.*tokeniser="):
        assert Corpus.from_texts(["오늘은 날씨가 좋아서 공원에 갔어요"]).rules.language == "ko"


def test_a_fit_of_format_1_tokenises_as_it_did():
    rules = topicframe.load(Path(__file__).parents[2] / "results/format-1/lda-gibbs.nc").corpus.rules
    text = "One said <td>descrip-\ntion</td> shop.com https://example.org/a,tail"
    assert rules.tokenise([text]).tokens() == [
        ["one", "said", "td", "descrip", "tion", "td", "shop", "com", "tail"]
    ]
