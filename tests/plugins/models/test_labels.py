import numpy as np
import pytest
from scipy.special import gammaln, logsumexp

import topicframe
from tests.planted import tokens_on, words_of
from tests.saved_files import contents
from topicframe import Corpus, InputError
from topicframe.testing import check_enumeration, exact_posterior
from topicframe_models import LDA

THEMES = ["war", "tax", "law", "art"] * 15
# "art" is no label, and the last third of the documents have none.
TAGS = [{"war": "war", "tax": "tax; law", "law": "law"}.get(theme) for theme in THEMES[:40]] + [None] * 20
CORPUS = Corpus.from_tokens(tokens_on(THEMES), metadata={"tags": TAGS, "side": ["a", "b", "c"] * 20})


def fit(corpus=CORPUS, model="lda", **options):
    usual = {"topics": 4, "labels": "tags", "iterations": 60, "progress": False}
    return topicframe.fit(corpus, model, **usual | options)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("lda", {}),
        ("lda", {"method": "cavi"}),
        ("lda", {"method": "cvb0"}),
        ("lda", {"prevalence": "side"}),
        ("dmm", {}),
    ],
)
def test_a_document_keeps_to_its_labels_and_the_free_topics(model, options):
    found = fit(model=model, **options)
    assert found.names == ["law", "tax", "war", None]
    assert not found.doc_topic[0:40:4, :2].any() and not found.doc_topic[1:40:4, 2].any()
    assert found.doc_topic[40:].argmax(axis=1).tolist() == [2, 1, 0, 3] * 5
    wrong = {"tags": ["war"], "side": ["a"]}
    assert found.transform([words_of("law")], metadata=wrong).argmax() == 0


def test_no_seed_gives_a_labels_group_to_other_documents():
    for seed in range(10, 20):
        assert fit(model="dmm", seed=seed).doc_topic[40:44].argmax(axis=1).tolist() == [2, 1, 0, 3]


def test_the_evidence_is_that_of_labeled_lda():
    corpus = Corpus.from_tokens([["a"], ["a", "b"], ["b"]], metadata={"tags": ["x", "y", None]})

    def log_beta(shapes):
        return gammaln(shapes).sum() - gammaln(shapes.sum())

    def urn(counts, prior):
        return log_beta(np.add(counts, prior)) - log_beta(np.full(len(counts), prior))

    terms = [
        urn(np.bincount([last], minlength=2), 0.5) + urn([1, last == 0], 0.3) + urn([1, 1 + last], 0.3)
        for last in (0, 1)
    ]
    model = LDA(topics=2, labels="tags", alpha=0.5, beta=0.3)
    assert exact_posterior(model, corpus).log_evidence == pytest.approx(logsumexp(terms))


def test_gibbs_matches_enumeration():
    corpus = Corpus.from_tokens([["a", "b"], ["a", "c"], ["b", "c"]], metadata={"tags": ["x", "y", ""]})
    assert check_enumeration("lda", "gibbs", corpus, topics=3, labels="tags", draws=1200).passed


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        ([["b", "a"], "a|c", None], ["a", "b", "c"]),
        (["a, b", "b", " c "], ["a", "b", "c"]),
        (["Paris, France", "Lyon, France", ""], ["Lyon, France", "Paris, France", None]),
        ([10, 2.0, 0], ["0", "2", "10"]),
    ],
)
def test_cells_as_people_write_them(cells, names):
    corpus = Corpus.from_tokens([["a"]] * 3, metadata={"Tags": cells})
    assert LDA(topics=3, labels="tags").topic_names(corpus) == names


def test_labels_share_the_topics_of_keywords_of_their_name():
    found = fit(keywords={"war": ["wara"], "Art": ["arta"]})
    assert found.names == ["war", "Art", "law", "tax"]
    assert found.doc_topic[40:].argmax(axis=1).tolist() == [0, 3, 2, 1] * 5


def test_refusals():
    for options, message in [
        ({"topics": 2}, "at least 3"),
        ({"labels": "tag"}, "Did you mean"),
        ({"labels": 3}, "name"),
    ]:
        with pytest.raises(InputError, match=message):
            fit(**options)
    with pytest.raises(InputError, match="groups="):
        fit(model="dmm", groups="side")


@pytest.mark.parametrize("model", ["lda", "dmm"])
def test_a_new_label_takes_an_added_topic(model):
    old, new = fit(model=model), Corpus.from_tokens(tokens_on(["bee"] * 9), metadata={"tags": ["bee"] * 9})
    with pytest.raises(InputError, match="at least 5"):
        old.update(new)
    later = old.update(new, topics=5, progress=False)
    assert later.names == [*old.names, "bee"] and set(later.top_words(5)[4]) <= set(words_of("bee"))


@pytest.mark.parametrize("model", ["lda", "dmm"])
def test_a_fit_without_documents_has_no_labels(model, tmp_path):
    found = fit(CORPUS.labelled(metadata={"tags": [tag and tag + "secret" for tag in TAGS]}), model, topics=5)
    found.save(path := tmp_path / "run.nc", documents=False)
    assert b"secret" not in contents(path)
    assert np.allclose(
        topicframe.load(path).transform([["wara", "lawa"]]), found.transform([["wara", "lawa"]])
    )
