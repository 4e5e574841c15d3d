import json
import warnings
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

import topicframe
from topicframe import Corpus
from topicframe.analysis.words import leading_words, leading_words_note
from topicframe.corpus.text import TextRules
from topicframe.corpus.text.stoplists import stop_list

# Rules that the release of format 2 learnt and saved, with the tokens that it then found in some texts.
RELEASED = json.loads(Path(__file__).with_name("format-2-rules.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", RELEASED["cases"])
def test_rules_of_format_2_tokenise_as_they_did(case):
    rules = TextRules.from_json(case["rules"])
    for saved in (rules, TextRules.from_json(json.loads(json.dumps(rules.to_json())))):
        assert [" ".join(row) for row in saved.tokenise(RELEASED["texts"]).tokens()] == case["tokens"]


ANOTHER_VALUE = {
    "language": "de",
    "tokeniser": "whitespace",
    "lowercase": False,
    "numbers": True,
    "min_length": 3,
    "stop_words": frozenset({"the"}),
    "phrases": frozenset({("human", "rights")}),
    "split_words": 50,
    "repair": False,
    "boilerplate": frozenset({"0123"}),
    "forms": "stem",
    "stop_forms": frozenset({"city"}),
    "replacements": (("colour", "color"),),
    "protected": frozenset({"not"}),
    "min_documents": 4,
    "max_share": 0.5,
    "max_words": 70,
    "applied_min_documents": 3,
    "stop_source": "a list",
}
# These follow from max_share, forms, tokeniser and the version of topicframe, which the paragraph gives.
IMPLIED = {"widespread", "shown", "function", "edition"}


def test_the_description_leaves_out_no_rule():
    assert {field.name for field in fields(TextRules)} == ANOTHER_VALUE.keys() | IMPLIED
    for name, value in ANOTHER_VALUE.items():
        rules = replace(TextRules(), **{name: value})
        assert rules.describe() != TextRules().describe(), name
        assert TextRules.from_json(json.loads(json.dumps(rules.to_json()))) == rules, name


def test_the_description_is_true():
    corpus = Corpus.from_texts(
        ["the colour of united nations and cities, not tea"] * 30,
        forms="lemma",
        extra_stop_words=["tea", "jam", "the"],
        keep_words=["not"],
        replacements={"colour": "color"},
        own_phrases=["united nations"],
    )
    said = " ".join(corpus.rules.describe())
    size = len(stop_list("en")) + 2 - 1
    assert len(corpus.rules.stop_words) == size
    for part in (
        f"stop list of {size} words (topicframe's for English; plus 2 of our own; less 1 that we kept)",
        "lemmas",
        "joined 1 phrase of our own, made 1 replacement",
        "fewer than 2 documents",
    ):
        assert part in said
    assert "commonest" not in said
    assert "Simplemma" in corpus.rules.references()[0]
    spaced = " ".join(Corpus.from_texts(["a 1"], tokeniser="whitespace", stop_words="none").rules.describe())
    assert "removed" not in spaced  # that tokeniser keeps numbers and short words


def test_older_rules_take_their_filters_from_the_notes():
    rules = TextRules.from_json(RELEASED["cases"][0]["rules"])
    assert (
        "fewer than 5 documents" in rules.describe(notes=["Dropped as rare (min_documents=5): 2 words"])[-1]
    )


def test_words_that_lead_many_topics_are_listed_with_their_cure():
    random = np.random.default_rng(0)
    texts = [
        " ".join([*(f"w{n % 5}x{word}" for word in random.integers(15, size=20)), *["hotel"] * 4])
        for n in range(200)
    ]

    def fitted(**options):
        with warnings.catch_warnings(action="ignore"):
            corpus = Corpus.from_texts(texts, language="en", **options)
            return topicframe.fit(corpus, "dmm", topics=5, iterations=20, threads=1, progress=False)

    fit = fitted()
    assert fit.corpus.notes[-2].endswith("(extra_stop_words= drops them): hotel")
    assert leading_words(fit) == {"hotel": (~fit.unused).sum()}
    assert "extra_stop_words='hotel'" in leading_words_note(fit)
    assert leading_words_note(fitted(extra_stop_words=["hotel"])) is None
