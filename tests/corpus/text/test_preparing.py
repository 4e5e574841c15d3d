import math
import pickle
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from topicframe import Corpus, InputError
from topicframe.corpus import stored
from topicframe.corpus.text import TextRules

FRUIT = ["apple pear fig", "apple pear", "apple plum plum", "the"]


def tokens(texts, **options):
    return Corpus.from_texts(texts, **options).tokens()


def test_default_stop_words_spare_content_words():
    content = "computer research world state system bill fire interest problem information work won"
    assert tokens([f"We would also have the {content}, wouldn't we?"]) == [content.split()]
    content = "trabajo estado gobierno poder"
    assert tokens([f"el {content} de la"], language="es") == [content.split()]


@pytest.mark.parametrize(
    ("language", "text", "kept"),
    [
        (
            "de",
            "Der Hund und die Katze sind in dem Garten, aber das Haus ist nicht",
            "hund katze garten haus",
        ),
        ("fr", "Le chien et le chat sont dans la maison de l'oncle avec nous", "chien chat maison oncle"),
        ("ru", "Собака и кошка были в саду, но она не на крыше", "собака кошка саду крыше"),
        ("en", "The dog and the cat are in a garden, but they die", "dog cat garden die"),
    ],
)
def test_the_language_is_found(language, text, kept):
    corpus = Corpus.from_texts([text])
    assert (corpus.rules.language, corpus.tokens()) == (language, [kept.split()])


def test_an_unclear_language_names_the_option():
    with pytest.warns(UserWarning, match="language="):
        Corpus.from_texts(["ქართული ენა ლამაზია"])


def test_own_stop_words(tmp_path):
    listed = tmp_path / "stop.txt"
    listed.write_text("# fruit\nApple\npear\n", encoding="utf-16")
    text = ["the apple and pear"]
    for own in (listed, str(listed), "apple,pear", {"APPLE", "pear"}):
        assert tokens(text, stop_words=own) == [["the", "and"]]
    for none in ("none", [], False):
        assert tokens(text, stop_words=none) == [text[0].split()]
    assert tokens(text, extra_stop_words="apple", keep_words=["the"]) == [["the", "pear"]]


def test_own_tokeniser():
    assert tokens(["A-b The c"], tokeniser=str.split) == [["A-b", "c"]]
    assert tokens(['"red wine" tea'], tokeniser="shlex:split") == [["red wine", "tea"]]


def test_an_emptied_document_keeps_its_row_and_is_counted():
    corpus = Corpus.from_texts([*FRUIT, None], min_documents=2)
    assert corpus.tokens() == [["apple", "pear"], ["apple", "pear"], ["apple"], [], []]
    assert "Dropped as rare (min_documents=2): 2 words, 3 tokens (plum, fig)" in corpus.notes
    assert corpus.notes[-1] == "Kept 5 documents, 5 tokens, 2 words, 2 empty"


@given(
    st.lists(
        st.lists(st.sampled_from(["ant", "bee", "cat", "dog", "elk"]), max_size=5), min_size=1, max_size=9
    ),
    st.integers(1, 3),
    st.sampled_from([0.5, 0.7, 1.0]),
    st.integers(1, 5),
)
def test_filters_agree_with_plain_counting(documents, least, share, most):
    spread = Counter(word for document in documents for word in set(document))
    counts = Counter(word for document in documents for word in document)
    passing = [word for word in counts if least <= spread[word] <= share * len(documents)]
    kept = sorted(passing, key=lambda word: (-counts[word], word))[:most]
    assume(kept)
    found = tokens(map(" ".join, documents), min_documents=least, max_share=share, max_words=most)
    assert found == [[word for word in document if word in kept] for document in documents]


def test_default_filters_suit_any_size():
    assert tokens(["cats", "dogs", "fish"]) == [["cats"], ["dogs"], ["fish"]]
    assert len(Corpus.from_texts([f"word{n}" for n in range(1500)]).vocabulary) == 1500
    assert Corpus.from_texts(["rain snow"] * 1500 + ["hail"] * 4).vocabulary == ["rain", "snow"]


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (FRUIT, {"min_documents": 4}, "min_documents=4"),
        (FRUIT, {"max_share": 0.1}, "max_share=0.1"),
        (["the and"], {}, "stop_words"),
        (["1 2"], {}, "numbers"),
        (["", "?"], {}, "no words"),
        ([], {}, "no documents"),
        ("one text", {}, "list of texts"),
        ([["a", "b"]], {}, "from_tokens"),
        (FRUIT, {"authors": ["Ann", "Bo", "Cy", "Di"]}, "list"),
        (FRUIT, {"ids": [1]}, "4 documents"),
        (FRUIT, {"max_share": 50}, "at most 1"),
        (FRUIT, {"min_documents": 0.5}, "whole number"),
        (FRUIT, {"stopwords": []}, "stop_words"),
        (FRUIT, {"stop_words": "de"}, "language="),
        (FRUIT, {"stop_words": "missing.txt"}, "missing.txt"),
        (FRUIT, {"language": "klingon"}, "language='none'"),
        (FRUIT, {"tokeniser": str.lower}, "list of strings"),
        (FRUIT, {"tokeniser": "no_such_module:f"}, "Cannot load"),
    ],
)
def test_errors_name_the_cause(texts, options, message):
    with pytest.raises(InputError, match=message):
        Corpus.from_texts(texts, **options)


def test_learnt_phrases_are_the_pairs_of_high_npmi():
    random = np.random.default_rng(0)
    # Second words also occur alone ever more often, so the pairs' scores straddle the threshold.
    units = [f"p{n} q{n}" for n in range(12)] + [f"q{n}" for n in range(12) for _ in range(n)]
    documents = [
        " ".join(random.choice(units + [f"p{n}" for n in range(12)] * 2, 30)).split() for _ in range(60)
    ]
    single = Counter(word for document in documents for word in document)
    pairs = Counter(pair for document in documents for pair in pairwise(document))

    def npmi(a, b):
        joint = pairs[a, b] / single.total()
        return math.log(joint / (single[a] / single.total()) / (single[b] / single.total())) / -math.log(
            joint
        )

    expected = {pair for pair, count in pairs.items() if count >= 5 and npmi(*pair) >= 0.5}
    corpus = Corpus.from_texts(map(" ".join, documents), phrases=True, min_documents=1)
    assert 0 < len(expected) < 12
    assert corpus.rules.phrases == expected
    assert corpus.tokens() == corpus.rules.tokenise(corpus.texts).tokens()


def test_phrases_span_no_gap_and_do_not_overlap():
    rules = TextRules(stop_words=frozenset({"of"}), phrases=frozenset({("new", "york"), ("york", "new")}))
    texts = ["New York New York", "new, york", "new of york", "new", "york", "new-york"]
    apart = ["new", "york"]
    assert rules.tokenise(texts).tokens() == [["new_york"] * 2, apart, apart, ["new"], ["york"], ["new_york"]]


def test_a_phrase_too_rare_to_keep_leaves_its_words():
    texts = ["red wine. " * 6, "red. " + "tea. " * 50, "wine. " + "tea. " * 50]
    assert tokens(texts, phrases=True, min_documents=2)[0] == ["red", "wine"] * 6


def test_parts_carry_their_documents_labels():
    corpus = Corpus.from_texts(
        ["ant bee cat dog", "", "elk"],
        [["Ann"], [], ["Bo"]],
        ids=["x", "y", "z"],
        metadata={"year": [1, 2, 3]},
        split_words=2,
    )
    assert corpus.tokens() == [["ant", "bee"], ["cat", "dog"], [], ["elk"]]
    assert corpus.ids == ["x#1", "x#2", "y#1", "z#1"]
    assert corpus.authors == [["Ann"], ["Ann"], [], ["Bo"]]
    assert corpus.metadata == {"source_document": ["x", "x", "y", "z"], "year": [1, 1, 2, 3]}


@pytest.mark.parametrize("in_memory", [4, 1000])
def test_stored_texts_act_as_a_list(monkeypatch, in_memory):
    monkeypatch.setattr(stored, "IN_MEMORY_BYTES", in_memory)
    listed, texts = ["é", "", "猫 and dog", "end"], stored.StoredTexts()
    texts.extend(listed[:2])
    texts.extend(listed[2:])
    assert list(texts) == list(pickle.loads(pickle.dumps(texts))) == listed
    assert (texts[-1], list(texts[::-2])) == ("end", listed[::-2])
