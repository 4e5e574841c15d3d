"""Embeddings as users give them, and with every other feature."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import topicframe
from tests.saved_files import contents
from tests.tiny_model import WORDS, write_model
from topicframe import Corpus, InputError
from topicframe.plugin import LEAST_SEARCHED
from topicframe.results.record import setup_of
from topicframe.selection import trials
from topicframe_embeddings import encoder, with_embeddings

QUICK = {"iterations": 60, "draws": 4, "progress": False}
TRUTH = np.arange(240) % 3
_RNG = np.random.default_rng(0)
# Many texts have only the words that every group uses, so only a vector can place them.
TEXTS = [" ".join(_RNG.choice([*WORDS[3 * group :][:3], *WORDS[9:] * 2], 3)) for group in TRUTH]
VECTORS = (8 * np.eye(3, 10)[TRUTH] + _RNG.normal(size=(240, 10))).astype(np.float32)


def read(texts=TEXTS, **options):
    return Corpus.from_texts(texts, stop_words=None, min_documents=1, max_share=1, phrases=False, **options)


def fitted(corpus, embeddings, **options):
    return topicframe.fit(corpus, "dmm", **{"topics": 8, "embeddings": embeddings, **QUICK, **options})


def same_groups(found, truth):
    return len(set(zip(found, truth, strict=True))) == len(set(found)) == len(set(truth))


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "private" / "tiny")


@pytest.fixture(scope="module")
def corpus():
    return read(metadata={"side": ["left" if group else "right" for group in TRUTH]})


@pytest.fixture(scope="module")
def fit(corpus):
    return fitted(corpus, VECTORS)


def test_vectors_place_what_words_cannot_and_spare_groups_empty(corpus):
    fit = fitted(corpus, VECTORS, iterations=None)
    assert same_groups(fit.doc_topic.argmax(axis=1), TRUTH)
    assert fit.unused.sum() == 5
    assert fit.doc_topic.sum(axis=1) == pytest.approx(1)
    assert not same_groups(fitted(corpus, None).doc_topic.argmax(axis=1), TRUTH)
    assert corpus.vectors is None


def test_a_small_corpus_is_not_cut_along_noise():
    rng = np.random.default_rng(1)
    vectors = 7 * np.eye(3, 100)[TRUTH] + rng.normal(size=(240, 100))
    fit = fitted(Corpus.from_tokens([["same"]] * 240), vectors, topics=6, iterations=None)
    assert same_groups(fit.doc_topic.argmax(axis=1), TRUTH)


def test_units_and_threads_change_nothing(fit, corpus):
    assert fitted(corpus, VECTORS * 2.0**70, threads=1).doc_topic == pytest.approx(fit.doc_topic, abs=1e-4)


@pytest.mark.filterwarnings("error")
def test_a_text_without_known_words_gets_its_group(fit):
    rows = fit.transform(["", "zebra", "thing"], embeddings=VECTORS[:3])
    assert np.array_equal(rows.argmax(axis=1), fit.doc_topic[:3].argmax(axis=1))
    assert rows.max(axis=1).min() > 0.99


def test_a_training_text_without_words_is_listed_with_its_group():
    fit = fitted(read(["", *TEXTS[1:]]), VECTORS)
    assert same_groups(fit.table("documents")["topic"], TRUTH)


def test_save_load_and_resume(fit, corpus, tmp_path):
    fit.save(tmp_path / "run.nc")
    again = topicframe.load(tmp_path / "run.nc")
    assert np.array_equal(again.transform(TEXTS, embeddings=VECTORS), fit.transform(fit.corpus))
    assert setup_of(again).difference(setup_of(fit)) is None
    assert "embeddings" in setup_of(fit).difference(
        replace(setup_of(fit), corpus=with_embeddings(corpus, -VECTORS))
    )
    assert np.array_equal(again.resume(20).doc_topic, fitted(corpus, VECTORS, iterations=80).doc_topic)


def test_a_shared_fit_holds_no_vector(corpus, tmp_path):
    vectors = VECTORS.copy()
    vectors[5, 9] = 40
    fit = fitted(corpus, vectors, groups=["odd" if row == 5 else None for row in range(240)])
    assert np.count_nonzero(fit.doc_topic.argmax(axis=1) == 0) == 1
    with pytest.warns(UserWarning, match="fewer than 5 documents"):
        fit.save(tmp_path / "shared.nc", documents=False)
    shared, held = topicframe.load(tmp_path / "shared.nc"), contents(tmp_path / "shared.nc")
    assert shared.corpus.vectors is None
    assert not any(row.tobytes() in held for row in vectors)
    assert not shared.parameters["vector_means"][0].any()
    assert same_groups(shared.transform(TEXTS[6:], embeddings=vectors[6:]).argmax(axis=1), TRUTH[6:])


def test_clear_groups_are_marked_stable():
    rng, truth = np.random.default_rng(0), np.arange(LEAST_SEARCHED // 10 + 1) % 3
    words = rng.integers(12, size=(len(truth), 10)) + 12 * truth[:, None]
    vectors = 8 * np.eye(3, 10)[truth] + rng.normal(size=(len(truth), 10))
    fit = fitted(Corpus.from_tokens(words.astype(str).tolist()), vectors)
    assert same_groups(fit.doc_topic.argmax(axis=1), truth)
    assert fit.table("stability")["stability"][~fit.unused].tolist() == ["stable"] * 3


def test_update_adds_vectors(fit):
    more = fit.update(["stuff zebra"] * 3, embeddings=VECTORS[:3], progress=False)
    assert np.array_equal(more.corpus.vectors, np.vstack([VECTORS, VECTORS[:3]]))
    assert np.array_equal(more.doc_topic.argmax(axis=1), fit.doc_topic.argmax(axis=1)[[*range(240), 0, 1, 2]])


def test_vectors_follow_splits_and_stay_out_of_perplexity(corpus):
    train, test = with_embeddings(corpus, VECTORS).split(0.25)
    assert np.array_equal(test.vectors, VECTORS[test.ids])
    fit = fitted(train, True)
    assert same_groups(fit.transform(test).argmax(axis=1), TRUTH[test.ids])
    assert (
        fit.evaluate("perplexity", test).value
        == fit.evaluate("perplexity", replace(test, vectors=None)).value
    )
    train, test = corpus.split(0.3, by="tokens")
    with pytest.raises(InputError, match="held-out tokens"):
        fitted(train, VECTORS).evaluate("perplexity", test)


def test_select_embeds_once_and_gives_each_trial_its_own_rows(corpus, model, monkeypatch):
    trained, calls, run, encode = [], [], trials.run_setup, encoder.Encoder.encode
    monkeypatch.setattr(
        trials, "run_setup", lambda setup, how: trained.append(setup.corpus) or run(setup, how)
    )
    monkeypatch.setattr(encoder.Encoder, "encode", lambda *given: calls.append(1) or encode(*given))
    topicframe.select(corpus, "dmm", topics=[2, 4], folds=2, embeddings=model, **QUICK)
    assert (len(trained), len(calls)) == (4, 1)
    vectors = with_embeddings(corpus, model).vectors
    assert all(np.array_equal(part.vectors, vectors[part.ids]) for part in trained)
    with pytest.raises(InputError, match="Split by documents"):
        topicframe.select(corpus, "dmm", topics=2, by="tokens", embeddings=VECTORS, **QUICK)


def test_parts_of_a_document_take_its_vector_or_their_own(model):
    corpus = read([f"{text}. {text}." for text in TEXTS], split_words=3)
    assert len(corpus) == 480
    fit = fitted(corpus, VECTORS)
    assert np.array_equal(fit.corpus.vectors, VECTORS.repeat(2, axis=0))
    more = fit.update(["goal team team. vote party vote."], embeddings=VECTORS[:1], progress=False)
    assert np.array_equal(more.corpus.vectors[480:], VECTORS[[0, 0]])
    more = fitted(corpus, model).update(["goal team team. vote party vote."], progress=False)
    assert not np.array_equal(*more.corpus.vectors[480:])


def test_a_formula_and_the_views(corpus, tmp_path):
    fit = fitted(corpus, VECTORS, prevalence="side", chains=2)
    groups = fit.doc_topic.argmax(axis=1)
    assert same_groups(groups, TRUTH)
    assert (
        fit.transform(["thing"], metadata={"side": ["left"]}, embeddings=VECTORS[1:2]).argmax() == groups[1]
    )
    fit = fit.named({"Fruit": int(groups[0])})
    assert fit.table("groups")["name"][0] == "Fruit"
    effects = fit.table("effects", of="side")
    assert effects["estimate"][effects["topic"] == groups[0]].abs().item() == pytest.approx(1, abs=0.02)
    assert "sentence vectors" in fit.methods()
    fit.report(tmp_path / "report.html")
    assert "Fruit" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert fit.to_arviz().posterior["vector_means"].dims == ("chain", "draw", "topic", "dimension")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (VECTORS[:-1], r"shape \(239, 10\).*240 documents"),
        (VECTORS.T, r"shape \(10, 240\)"),
        (VECTORS[:, 0], r"shape \(240,\)"),
        (VECTORS[:, :0], "columns, not 0"),
        (np.where(np.arange(240)[:, None] == 7, np.nan, VECTORS), "Row 7 .* NaN"),
        (VECTORS.astype(float) * 1e300, "Row 0 .* infinite"),
        (np.full((240, 3), 0.1), "is the same"),
        ([[1, 2], [3]], "rows of one length"),
        (VECTORS * 1j, "real numbers"),
        (True, "have no vectors"),
        ("missing.npy", "Cannot read missing.npy"),
        ("vectors.csv", "not a .npy file"),
        ("", "not a .npy file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_vectors_are_refused(corpus, given, message):
    with pytest.raises(InputError, match=message):
        fitted(corpus, given)


def test_other_refusals(fit, corpus, model, tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}] * 240))
    (model / "onnx" / "model.onnx").write_bytes(b"cut short")
    for attempt, message in [
        (lambda: fitted(corpus, tmp_path / "objects.npy"), "not a whole table"),
        (lambda: fitted(corpus, tmp_path), "needs tokenizer.json"),
        (lambda: fitted(corpus, model), "Cannot load the model tiny"),
        (lambda: fitted(Corpus.from_tokens([["a"]]), write_model(tmp_path / "whole")), "needs raw text"),
        (lambda: fitted(corpus, VECTORS, method="cavi"), "does not serve .* with embeddings="),
        (lambda: fitted(corpus, VECTORS, method="advi"), "embeddings=.*gibbs"),
        (lambda: fit.transform(["goal"]), "have no vectors"),
        (lambda: fit.update(["goal"]), "have no vectors"),
        (lambda: fit.transform(["goal"], embeddings=VECTORS[:1, :4]), "4 columns, but the fit's had 10"),
        (lambda: fitted(corpus, None).transform(["goal"], embeddings=VECTORS[:1]), "made without"),
    ]:
        with pytest.raises(InputError, match=message):
            attempt()


def test_without_the_extra_only_models_are_refused(corpus, model, monkeypatch):
    for name in ("onnxruntime", "tokenizers", "huggingface_hub"):
        monkeypatch.setitem(sys.modules, name, None)
    assert fitted(corpus, VECTORS).corpus.vectors is VECTORS
    for named in (model, "owner/absent"):
        with pytest.raises(InputError, match=r"topicframe\[embeddings\]"):
            fitted(corpus, named)


def test_the_command_line(model, tmp_path):
    def command(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "topicframe", *arguments], cwd=tmp_path, capture_output=True, text=True
        )

    (tmp_path / "texts.csv").write_text("\n".join(["text", *TEXTS]))
    np.save(tmp_path / "vectors.npy", with_embeddings(read(), model).vectors)
    options = "--model dmm --topics 6 --iterations 40 --out run.nc --embeddings private/tiny"
    assert command("fit", "texts.csv", *options.split()).returncode == 0
    assert "fetches no model" in command("transform", "run.nc", "texts.csv").stderr
    rows = json.loads(
        command("transform", "run.nc", "texts.csv", "--json", "--embeddings", "vectors.npy").stdout
    )
    fit = topicframe.load(tmp_path / "run.nc")
    new = topicframe.read(tmp_path / "texts.csv", fit=fit)
    assert np.array_equal(fit.transform(new, embeddings=model), fit.transform(fit.corpus))
    assert [row["topic"] for row in rows] == fit.transform(fit.corpus).argmax(axis=1).tolist()
