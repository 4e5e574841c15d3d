"""A sentence model small enough to work out by hand, in the files that a real one has."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WORDS = "apple pear plum goal team match vote party senate thing stuff item".split()  # noqa: SIM905
TABLE = np.random.default_rng(1).normal(size=(len(WORDS) + 1, 6)).astype(np.float32)


def write_model(folder, table=TABLE):
    """A model that looks each word up in a table."""
    ids = [
        helper.make_tensor_value_info(n, TensorProto.INT64, ["b", "n"])
        for n in ("input_ids", "attention_mask")
    ]
    out = helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, ["b", "n", table.shape[1]])
    node = helper.make_node("Gather", ["table", "input_ids"], [out.name])
    graph = helper.make_graph([node], "words", ids, [out], [numpy_helper.from_array(table, "table")])
    (folder / "onnx").mkdir(parents=True)
    built = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 14)])
    onnx.save(built, folder / "onnx" / "model.onnx")
    vocabulary = {word: number for number, word in enumerate([*WORDS, "?"])}
    pieces = {"type": "WordLevel", "vocab": vocabulary, "unk_token": "?"}
    tokeniser = {"version": "1.0", "model": pieces, "pre_tokenizer": {"type": "Whitespace"}}
    (folder / "tokenizer.json").write_text(json.dumps(tokeniser))
    return folder
