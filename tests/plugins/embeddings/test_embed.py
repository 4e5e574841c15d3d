"""Vectors are the model's own, and a fit knows which model that was."""

import hashlib
import json
import os
import pickle
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save_file

import topicframe
from tests.saved_files import contents
from tests.tiny_model import TABLE, WORDS, write_model
from topicframe import Corpus, Fit, InputError
from topicframe.results.record import setup_of
from topicframe_embeddings import embed, encoder

TEXT, PIECES = "apple goal vote", TABLE[[0, 3, 6]]
_RNG = np.random.default_rng(0)
TEXTS = [" ".join(_RNG.choice(WORDS[3 * (row % 3) :][:3], 4)) for row in range(90)]
WEIGHT, BIAS = _RNG.normal(size=(4, 6)).astype(np.float32), np.arange(4, dtype=np.float32)


def unit(vector):
    return vector / np.linalg.norm(vector, axis=-1, keepdims=True)


def write(folder, name, content):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(json.dumps(content))


def describe(folder, pooling, *more):
    kinds = enumerate(["Transformer", "Pooling", *more])
    modules = [
        {"path": f"{n}_{kind}" * (n > 0), "type": f"sentence_transformers.models.{kind}"} for n, kind in kinds
    ]
    write(folder, "modules.json", modules)
    write(folder, "1_Pooling/config.json", pooling)


def with_dense(folder, **config):
    describe(folder, {"pooling_mode": "mean"}, "Dense", "Normalize")
    write(
        folder, "2_Dense/config.json", {"activation_function": "torch.nn.modules.activation.Tanh", **config}
    )
    save_file({"linear.weight": WEIGHT, "linear.bias": BIAS}, folder / "2_Dense/model.safetensors")


def fitted(embeddings):
    corpus = Corpus.from_texts(TEXTS, stop_words=None, min_documents=1, max_share=1, phrases=False)
    return topicframe.fit(corpus, "dmm", topics=3, embeddings=embeddings, iterations=20, progress=False)


def reloaded(fit, folder):
    fit.save(folder / "run.nc")
    return topicframe.load(folder / "run.nc")


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "private" / "tiny")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Stands in for the Hub, and lists the downloads that it was asked for."""
    folder, asked = write_model(tmp_path / "snapshots" / "abc123"), []

    def snapshot(name, revision, allow_patterns, local_files_only):
        if not local_files_only:
            asked.append((name, revision))
        elif not asked:
            raise FileNotFoundError(name)
        return folder

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot)
    encoder._snapshot.cache_clear()
    yield asked
    encoder._snapshot.cache_clear()


def test_a_bare_model_gives_the_mean_at_length_one(model):
    wanted = [unit(PIECES.sum(axis=0)), np.zeros(6), np.zeros(6), unit(TABLE[2] + TABLE[12])]
    assert embed(pd.Series([TEXT, "", None, "plum \ud800"], dtype=object), model) == pytest.approx(
        np.array(wanted), abs=1e-6
    )


@pytest.mark.parametrize(
    ("pooling", "wanted"),
    [
        ({"pooling_mode": "cls"}, PIECES[0]),
        ({"pooling_mode_cls_token": True}, PIECES[0]),
        ({"pooling_mode": "max"}, PIECES.max(axis=0)),
        ({"pooling_mode_max_tokens": True, "pooling_mode_mean_tokens": False}, PIECES.max(axis=0)),
        ({"pooling_mode": "lasttoken"}, PIECES[2]),
        ({"pooling_mode": "mean_sqrt_len_tokens"}, PIECES.sum(axis=0) / 3**0.5),
        ({"pooling_mode": "weightedmean"}, [1, 2, 3] @ PIECES / 6),
        ({"pooling_mode": ["mean", "cls"]}, np.append(PIECES.mean(axis=0), PIECES[0])),
        (
            {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True},
            np.append(PIECES[0], PIECES.mean(0)),
        ),
    ],
)
def test_pooling_and_normalisation_follow_the_files(model, pooling, wanted):
    describe(model, pooling)
    assert embed([TEXT], model)[0] == pytest.approx(wanted, abs=1e-6)
    describe(model, pooling, "Normalize")
    assert embed([TEXT], model)[0] == pytest.approx(unit(wanted), abs=1e-6)


def test_a_dense_module_is_applied(model):
    with_dense(model)
    assert embed([TEXT], model)[0] == pytest.approx(unit(np.tanh(WEIGHT @ PIECES.mean(0) + BIAS)), abs=1e-6)


def test_prompts_limits_and_case(model):
    describe(model, {"pooling_mode": "weightedmean"})
    prompts = {"prompts": {"query": "pear ", "other": "plum "}}
    write(model, "config_sentence_transformers.json", prompts)
    assert embed(["goal"], model)[0] == pytest.approx(TABLE[3])
    write(model, "config_sentence_transformers.json", prompts | {"default_prompt_name": "query"})
    write(model, "sentence_bert_config.json", {"max_seq_length": 3, "do_lower_case": True})
    assert embed([TEXT.upper()], model)[0] == pytest.approx([1, 2, 3] @ TABLE[[1, 0, 3]] / 6, abs=1e-6)
    describe(model, {"pooling_mode": "weightedmean", "include_prompt": False})
    assert embed([TEXT], model)[0] == pytest.approx([2, 3] @ TABLE[[0, 3]] / 5, abs=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda folder: describe(folder, {"pooling_mode": "median"}), "pooling 'median'"),
        (lambda folder: describe(folder, {"pooling_mode_attention": True}), "pooling_mode_attention"),
        (lambda folder: describe(folder, {}, "LSTM"), "module LSTM"),
        (
            lambda folder: write(folder, "modules.json", [{"path": "", "type": "mine.Transformer"}]),
            "of its own",
        ),
        (lambda folder: with_dense(folder, activation_function="torch.nn.Mish"), "activation Mish"),
        (lambda folder: with_dense(folder, use_residual=True), "does more than"),
        (lambda folder: with_dense(folder) or (folder / "2_Dense/model.safetensors").unlink(), "no weights"),
        (lambda folder: with_dense(folder) or (folder / "modules.json").unlink(), "no modules.json"),
    ],
)
def test_what_cannot_be_followed_is_refused(model, change, message):
    change(model)
    with pytest.raises(InputError, match=message):
        embed([TEXT], model)


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: write(folder, "1_Pooling/config.json", {"pooling_mode": "max"}),
        lambda folder: write(folder, "sentence_bert_config.json", {"max_seq_length": 2}),
        lambda folder: (path := folder / "tokenizer.json").write_text(
            path.read_text().replace("pear", "fig")
        ),
        lambda folder: (folder / "onnx/model.onnx_data").write_bytes(b"more weights"),
    ],
)
def test_the_checksum_covers_weights_tokeniser_and_pooling(model, change):
    fit = fitted(model)
    change(model)
    with pytest.raises(InputError, match="not the one that made"):
        fit.transform([TEXT], embeddings=model)


def test_a_saved_fit_reads_no_path_whatever_the_process_did_before(model, tmp_path):
    fit = fitted(model)
    wanted = fit.transform(TEXTS[:4])
    for again in (reloaded(fit, tmp_path), pickle.loads(pickle.dumps(fit))):
        with pytest.raises(InputError, match=r"'tiny'.*fetches no model"):
            again.transform(TEXTS[:4])
        assert np.array_equal(again.transform(TEXTS[:4], embeddings=model), wanted)
    assert b"private" not in contents(tmp_path / "run.nc")
    object.__setattr__(fit.model, "embeddings", str(model))
    with pytest.raises(InputError):
        reloaded(fit, tmp_path).transform(TEXTS[:4])


def test_a_saved_fit_uses_its_revision_and_downloads_only_when_told(hub, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    embed([TEXT], "private/tiny")
    with pytest.raises(InputError, match="is not a"):
        embed([TEXT], "private/mistyped")
    assert hub == []
    fit = fitted("owner/tiny")
    again, wanted = reloaded(fit, tmp_path), fit.transform([TEXT])
    assert (again.model.embeddings["name"], again.model.embeddings["revision"]) == ("owner/tiny", "abc123")
    assert np.array_equal(again.transform([TEXT]), wanted)
    assert hub == [("owner/tiny", None)]

    hub.clear()  # as on a machine that lacks the model
    encoder._snapshot.cache_clear()
    with pytest.raises(InputError, match="fetches no model"):
        again.transform([TEXT])
    assert np.array_equal(again.transform([TEXT], embeddings="owner/tiny"), wanted)
    assert hub == [("owner/tiny", "abc123")]


def test_a_fit_of_format_2_gets_vectors_as_its_own_were_made(model, tmp_path):
    fit = fitted(model)
    wanted = fit.transform(TEXTS)
    origin = {"name": "tiny", "sha256": hashlib.sha256((model / "onnx/model.onnx").read_bytes()).hexdigest()}
    old = reloaded(
        Fit(replace(setup_of(fit), model=replace(fit.model, embeddings=origin)), fit.chains), tmp_path
    )
    describe(model, {"pooling_mode": "max"})  # which that format's release did not read
    assert old.transform(TEXTS, embeddings=model) == pytest.approx(wanted)
    with pytest.raises(InputError, match="not the one that made"):
        old.transform(TEXTS, embeddings=write_model(tmp_path / "other", -TABLE))


def test_a_function_or_an_object_stands_in_for_a_model(model, tmp_path):
    class Wrapped:
        def encode(self, texts):
            return embed(texts, model).tolist()

    wanted = fitted(model).transform(TEXTS[:5])
    for given in (Wrapped(), lambda texts: embed(texts, model)):
        fit = fitted(given)
        assert fit.transform(TEXTS[:5]) == pytest.approx(wanted)
        assert reloaded(fit, tmp_path).transform(TEXTS[:5], embeddings=given) == pytest.approx(wanted)
    for texts, given, message in [
        (TEXTS, lambda texts: np.ones((2, 3)), "2 vectors for 90 texts"),
        (TEXTS, np.ones((90, 3)), "must be a name"),
        (TEXT, model, "Wrap one text"),
        ([TEXT, 7], model, "Item 1"),
    ]:
        with pytest.raises(InputError, match=message):
            embed(texts, given)


def test_vectors_of_another_scale_are_normalised_or_refused(model):
    vectors = embed(TEXTS, model)
    fit = fitted(vectors)
    wanted = fit.transform(TEXTS, embeddings=vectors)
    assert fit.transform(TEXTS, embeddings=vectors * np.arange(1, 91)[:, None] / 9) == pytest.approx(
        wanted, abs=1e-4
    )
    with pytest.raises(InputError, match="another scale"):
        fitted(vectors * _RNG.uniform(4, 6, (90, 1))).transform(TEXTS, embeddings=vectors)


def test_threads_are_obeyed_and_change_nothing(model, monkeypatch):
    used, run, texts = set(), encoder.Encoder._run, TEXTS * 40
    monkeypatch.setattr(
        encoder.Encoder, "_run", lambda *given: used.add(threading.get_ident()) or run(*given)
    )
    alone = embed(texts, model, threads=1)
    assert used == {threading.get_ident()}
    assert encoder.open_model(model)._session.get_session_options().intra_op_num_threads == 1
    assert np.array_equal(embed(texts, model, threads=3), alone)


@pytest.mark.slow
def test_telemetry_is_off_before_onnx_runtime_is_imported(model):
    program = f"""
import os, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)  # so that it is not imported, whatever the answer
sys.addaudithook(watch)
from topicframe_embeddings import embed
embed(["goal"], {str(model)!r})
"""
    unset = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert (
        subprocess.run([sys.executable, "-c", program], env=unset, capture_output=True).stdout.strip() == b"1"
    )
