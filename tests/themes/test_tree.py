from dataclasses import replace

import numpy as np
import pytest

import topicframe
from tests.messages import majority, messages, vectors_of
from topicframe import Corpus, InputError
from topicframe.analysis.tree import groups_at

QUIET = {"threads": 1, "progress": False}


def membership(fit, n):
    return np.eye(n)[groups_at(fit, n)]


def test_families_are_joined_first_and_levels_nest(fit, planted):
    subject_of = majority(fit.doc_topic.argmax(axis=1), planted[1])
    table = fit.table("tree")
    assert table["topics"].tolist() == [5, 4, 3, 2, 1]
    assert {tuple(sorted(subject_of[k] for k in members)) for members in table["members"][:3]} == {
        (0, 1), (2, 3), (4, 5),
    }  # fmt: skip
    assert not table["copy"].any()
    assert table["share"].iloc[-1] == pytest.approx(1)
    for n in range(1, 6):
        assert len(set(zip(groups_at(fit, n + 1), groups_at(fit, n), strict=True))) == n + 1
    assert len(fit.plot("tree").axes[0].get_yticklabels()) == 6


def test_copies_are_marked_and_joined_first(mixed):
    topics = np.vstack([mixed.topic_word, 0.95 * mixed.topic_word[2] + 0.05 * mixed.topic_word[4]])
    fit = topicframe.from_topics(topics, mixed.vocabulary)
    table = fit.table("tree")
    assert (table["members"][0], table["copy"].tolist()) == ([2, 6], [True] + [False] * 5)
    assert "copies" in fit.plot("tree").axes[0].texts[0].get_text()


def test_a_merged_fit_is_the_sum_of_its_parts(fit):
    merged, joining, (texts, _) = fit.merged(3), membership(fit, 3), messages(30, seed=1)
    assert merged.doc_topic == pytest.approx(fit.doc_topic @ joining)
    assert merged.topic_shares == pytest.approx(fit.topic_shares @ joining)
    wanted = (joining.T * fit.topic_shares) @ fit.topic_word / merged.topic_shares[:, None]
    assert merged.topic_word == pytest.approx(wanted, abs=2e-3)
    assert merged.transform(texts) == pytest.approx(fit.transform(texts) @ joining)
    assert merged.assign(texts)["topic"].tolist() == groups_at(fit, 3)[fit.assign(texts)["topic"]].tolist()
    assert merged.merged(1).doc_topic == pytest.approx(1)
    fine, broad = (one.table("effects", of="channel").sort_values("topic") for one in (fit, merged))
    assert broad["estimate"].to_numpy() == pytest.approx(fine["estimate"].to_numpy() @ joining, abs=0.02)
    assert merged.stability.stable.all()
    for n in (0, 7):
        with pytest.raises(InputError, match="merged topics"):
            fit.merged(n)


@pytest.mark.parametrize("documents", [True, False])
def test_a_merged_fit_is_saved_and_shared(by_vectors, documents, tmp_path):
    merged, (texts, _) = by_vectors.merged(3).named({"First": 0}).auto_named(), messages(30, seed=1)
    merged.save(tmp_path / "run.nc", documents=documents)
    again = topicframe.load(tmp_path / "run.nc")
    assert (again.names, again.automatic_names) == (merged.names, [False, True, True])
    assert again.topic_word == pytest.approx(merged.topic_word)
    assert again.transform(texts, embeddings=vectors_of) == pytest.approx(merged.transform(texts))
    assert again.assign(texts, vectors_of)["probability"].tolist() == pytest.approx(
        merged.assign(texts)["probability"].tolist(), abs=1e-4
    )
    assert len(again.table("tree")) == 2


def test_a_merged_fit_is_resumed_updated_and_reported(mixed, tmp_path):
    merged = mixed.merged(3).named({"First": 0})
    longer = merged.resume(20, **QUIET)
    assert longer.doc_topic == pytest.approx(mixed.resume(20, **QUIET).doc_topic @ membership(mixed, 3))
    more = merged.update(messages(120, [6], seed=2)[0], topics=4, **QUIET)
    assert more.table("drift")["new_theme"].tolist() == [False, False, False, True]
    assert (longer.names[0], more.names[0]) == ("First", "First")
    assert merged.evaluate("perplexity", messages(50, seed=3)[0]).value > 1
    merged.report(tmp_path / "report.html")
    assert merged.diagnose() is not None


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("lda", {"prevalence": "channel"}),
        ("lda", {"content": "channel"}),
        ("lda", {"keywords": {"Post": ["parcel", "courier"]}}),
        ("lda", {"method": "cavi"}),
        ("lda", {"chains": 2}),
        ("dmm", {"prevalence": "channel"}),
        ("at", {}),
    ],
    ids=str,
)
@pytest.mark.slow
def test_every_model_merges(planted, model, options, tmp_path):
    corpus = planted[0].labelled([[f"writer {3 * k + row % 3}"] for row, k in enumerate(planted[1])])
    fit = topicframe.fit(corpus, model, topics=6, iterations=30, draws=4, **options, **QUIET)
    fit.merged(3).save(tmp_path / "run.nc")
    merged, joining = topicframe.load(tmp_path / "run.nc"), membership(fit, 3)
    assert merged.doc_topic == pytest.approx(fit.doc_topic @ joining, abs=1e-6)
    assert merged.topic_shares == pytest.approx(fit.topic_shares @ joining, abs=1e-3)
    new = replace(corpus.take(range(9)), read_for_fit=True)
    assert merged.transform(new) == pytest.approx(fit.transform(new) @ joining)
    assert len(merged.table("effects", of="channel")) == 3
    assert len(merged.assign(new)) == 9


def test_unused_topics_take_no_place_and_given_names_are_joined(planted):
    fit = topicframe.fit(planted[0], topics=10, embeddings=vectors_of, **QUIET)
    used = np.flatnonzero(~fit.unused).tolist()
    assert len(used) < 10
    assert not fit.merged(len(used)).unused.any()
    names = fit.named({f"N{topic}": topic for topic in used}).merged(len(used) - 1).names
    assert sorted(name.count(" / ") for name in names) == [0] * (len(used) - 2) + [1]
    fit.plot("tree")
    alone = topicframe.fit(Corpus.from_tokens([["a", "b"]]), topics=1, iterations=4, **QUIET)
    assert alone.table("tree").empty
    alone.plot("tree")
