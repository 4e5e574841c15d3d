from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import topicframe
from tests.messages import majority, messages, vectors_of
from topicframe import Corpus, InputError

QUIET = {"threads": 1, "progress": False}
TEXTS, SUBJECTS = messages(600, seed=1)
FOOTBALL = messages(50, [6], seed=2)[0]


def test_familiar_texts_are_placed_and_strange_ones_marked(fit, planted):
    rows, subject_of = fit.auto_named().assign(TEXTS), majority(fit.doc_topic.argmax(axis=1), planted[1])
    assert list(rows) == ["topic", "name", "probability", "novelty", "outlier"]
    assert (rows["topic"].map(subject_of) == SUBJECTS).mean() > 0.98
    assert rows["name"].tolist() == [fit.auto_named().names[topic] for topic in rows["topic"]]
    # Two samples, of 900 and 600, give a standard error of 0.012 at 5% and 0.021 at 20%.
    assert rows["outlier"].mean() == pytest.approx(0.05, abs=0.035)
    assert fit.assign(TEXTS, outliers=0.2)["outlier"].mean() == pytest.approx(0.2, abs=0.065)
    strange = fit.assign(FOOTBALL)
    assert strange["outlier"].all()
    assert strange["probability"].max() < 0.2


@pytest.mark.filterwarnings("error::UserWarning")
def test_blank_texts_have_no_topic_and_no_texts_give_no_rows(fit):
    rows = fit.assign(["", None, TEXTS[0]])
    assert rows["topic"].isna().tolist() == [True, True, False]
    assert rows["outlier"][:2].all()
    assert rows["probability"][:2].tolist() == [0, 0]
    assert fit.assign([]).shape == (0, 5)
    with pytest.raises(InputError, match="outliers must be a share"):
        fit.assign(TEXTS, outliers=5)


def test_probabilities_are_calibrated_where_groups_overlap():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=3000)
    vectors = 2.6 * np.eye(4, 8)[truth] + rng.normal(size=(3000, 8))
    # The word repeats what the vector says, as real words do, so a mixture counts that evidence twice.
    tokens = [[f"w{k}"] * 3 for k in vectors[:, :4].argmax(axis=1)]
    fit = topicframe.fit(Corpus.from_tokens(tokens[:2000]), topics=4, embeddings=vectors[:2000], **QUIET)
    rows = fit.assign(tokens[2000:], vectors[2000:])
    right = rows["topic"].map(majority(fit.doc_topic.argmax(axis=1), truth[:2000])) == truth[2000:]
    assert fit.transform(tokens[2000:], embeddings=vectors[2000:]).max(axis=1).mean() > right.mean() + 0.05
    familiar = ~rows["outlier"]
    assert rows["probability"][familiar].mean() == pytest.approx(right[familiar].mean(), abs=0.04)


@pytest.mark.parametrize("options", [{"model": "lda"}, {"embeddings": vectors_of}], ids=["lda", "vectors"])
def test_a_long_text_is_split_and_gets_one_row(options):
    def letters(texts):
        return [". ".join(texts[start : start + 3]) + "." for start in range(0, len(texts), 3)]

    corpus = Corpus.from_texts(letters(messages(900)[0]), split_words=9)
    fit = topicframe.fit(corpus, topics=6, iterations=100, **options, **QUIET)
    rows = fit.assign(pd.DataFrame({"text": letters(TEXTS), "id": range(500, 700)}))
    assert len(rows) == 200
    assert rows["outlier"].mean() < 0.15
    first, second = messages(3, [0], seed=3)[0], messages(1, [3], seed=3)[0]
    rows = fit.assign([first[0], ". ".join(first + second) + "."])
    assert rows["topic"][0] == rows["topic"][1]
    assert 0.5 < rows["probability"][1] < 0.9


def test_threads_and_company_change_no_answer(by_vectors, by_words, tmp_path):
    for fit, model in ((by_vectors, vectors_of), (by_words, None)):
        wanted = fit.assign(TEXTS[:40])
        fit.save(tmp_path / "run.nc")
        again = topicframe.load(tmp_path / "run.nc")
        with ThreadPoolExecutor(8) as pool:
            rows = pd.concat(pool.map(lambda text: again.assign([text], model), TEXTS[:40]))  # noqa: B023
        pd.testing.assert_frame_equal(rows.reset_index(drop=True), wanted.reset_index(drop=True), atol=1e-4)


def test_a_fit_without_its_documents_assigns(mixed, tmp_path):
    mixed.save(tmp_path / "shared.nc", documents=False)
    shared = topicframe.load(tmp_path / "shared.nc")
    pd.testing.assert_frame_equal(
        shared.assign(TEXTS[:50] + FOOTBALL), mixed.assign(TEXTS[:50] + FOOTBALL), atol=0.02
    )
    with pytest.raises(InputError, match="no record"):
        topicframe.from_topics(mixed.topic_word, mixed.vocabulary).assign(TEXTS)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "options", [{}, {"model": "dmm"}, {"embeddings": vectors_of}], ids=["lda", "dmm", "vectors"]
)
def test_an_update_counts_documents_and_finds_a_new_theme(planted, options, capsys):
    fit = topicframe.fit(planted[0], **options, **QUIET)
    usual = fit.update(TEXTS[:200], **QUIET).table("drift")
    assert (len(usual), usual["old_documents"].sum(), usual["new_documents"].sum()) == (6, 900, 200)
    assert not (usual["new_theme"] | usual["drifted"]).any()
    table = fit.update(TEXTS[:200] + FOOTBALL, threads=1).table("drift")
    (new,) = table[table["new_theme"]].itertuples()
    assert (new.topic >= 6, new.old_documents, "football" in new.words) == (True, 0, True)
    assert new.new_documents == pytest.approx(50, abs=3)
    assert "New themes" in capsys.readouterr().err
    assert not table["drifted"].any()


def test_a_group_that_loses_its_documents_is_reported(planted):
    corpus, subjects = planted
    # One sweep leaves a single subject in several groups, which the update then joins.
    fit = topicframe.fit(corpus.take(subjects == 0), "dmm", topics=6, iterations=1, warmup=0, **QUIET)
    with pytest.warns(UserWarning, match="kept only .* of its documents"):
        table = fit.update(messages(30, range(1), seed=4)[0], iterations=100, **QUIET).table("drift")
    assert table["kept"].min() < 0.5 < table["kept"].max()
    assert table["drifted"][table["kept"] < 0.5].all()
