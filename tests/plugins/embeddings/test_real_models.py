"""Real models beside sentence-transformers, which is the reference. Skipped where that is not installed."""

import shutil

import numpy as np
import pytest

import topicframe

pytestmark = pytest.mark.slow
library = pytest.importorskip("sentence_transformers")
TEXTS = ["Where is my parcel?", " Mein Paket ist noch nicht angekommen. ", "包裹还没有到", "", "late " * 600]


def exported(model, folder):
    """The model's own files, and its transformer as an ONNX graph."""
    import torch

    class Graph(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.transformer = model[0].auto_model

        def forward(self, input_ids, attention_mask):
            return self.transformer(input_ids=input_ids, attention_mask=attention_mask)[0]

    model.save(str(folder))
    names, ids = ["input_ids", "attention_mask", "last_hidden_state"], torch.ones(2, 7, dtype=torch.long)
    axes = {name: {0: "texts", 1: "pieces"} for name in names}
    torch.onnx.export(
        Graph().eval(), (ids, ids.tril(4)), folder / "model.onnx", input_names=names[:2],
        output_names=names[2:], dynamic_axes=axes, dynamo=False,
    )  # fmt: skip
    return folder


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    model = library.SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    return model, exported(model, tmp_path_factory.mktemp("english"))


def test_the_recommended_model_and_a_stand_in_give_the_reference_vectors(english):
    model, texts = english[0], TEXTS[:4]  # its ONNX form reads fewer pieces of a long text
    for given in ("Xenova/all-MiniLM-L6-v2", model):
        assert topicframe.embed(texts, given) == pytest.approx(model.encode(texts), abs=1e-4)


@pytest.mark.parametrize("mode", ["cls", "max", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"])
@pytest.mark.parametrize("include_prompt", [True, False])
def test_pooling_dense_and_prompts(english, mode, include_prompt, tmp_path):
    transformer, pooling = english[0][0], type(english[0][1])
    modules = [transformer, pooling(384, mode, include_prompt=include_prompt), library.models.Dense(384, 16)]
    model = library.SentenceTransformer(modules=modules, prompts={"q": "query: "}, default_prompt_name="q")
    model.save(str(tmp_path))
    shutil.copy(english[1] / "model.onnx", tmp_path)
    assert topicframe.embed(TEXTS, tmp_path) == pytest.approx(model.encode(TEXTS), abs=1e-4)


def test_the_multilingual_model(tmp_path):
    model = library.SentenceTransformer(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", device="cpu"
    )
    folder = exported(model, tmp_path)
    assert topicframe.embed(TEXTS, folder) == pytest.approx(model.encode(TEXTS), abs=1e-4)
    things = (
        ["parcel", "order", "package", "delivery", "shipment"],
        ["password", "login", "passcode", "PIN", "username"],
    )
    forms = (
        ["My {} has not arrived", "Where is my {}?", "The {} is late", "Still waiting for the {}"],
        ["I forgot my {}", "How do I reset my {}?", "My {} is not accepted", "Please change the {}"],
    )
    texts = [form.format(thing) for side in (0, 1) for form in forms[side] for thing in things[side]]
    fit = topicframe.fit(topicframe.Corpus.from_texts(texts), topics=2, embeddings=folder, progress=False)
    new = [
        "Mein Paket ist nicht angekommen",
        "我的包裹还没有到",
        "Olvidé mi contraseña",
        "Я забыл свой пароль",
    ]
    assert np.array_equal(fit.assign(new)["topic"], fit.doc_topic.argmax(axis=1)[[0, 0, 20, 20]])
