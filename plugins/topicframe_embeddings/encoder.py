"""Sentence vectors from a model in ONNX form, which is a graph of arithmetic and holds no Python code."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from topicframe import InputError

GRAPHS = ("onnx/model.onnx", "model.onnx")
TOKENISER, POOLING, SETTINGS = "tokenizer.json", "1_Pooling/config.json", "sentence_bert_config.json"
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
PIECES = 256  # word pieces read of each text, unless the model gives a limit
PIECE_LETTERS = 50  # no text needs more letters than this for each piece, so the rest is not tokenised
TEXTS = 4096  # tokenised at a time
BATCH = 1024  # pieces that go through the model at a time
NEEDS_EXTRA = "Embedding texts needs more libraries. Run: pip install 'topicframe[embeddings]'"

# The folder of each model that the user has named in this process, by its fingerprint.
named: dict[str, Path] = {}


class Encoder:
    """A model from a folder, or from the Hugging Face Hub if the name is like 'owner/model'."""

    def __init__(self, source: str | os.PathLike[str]) -> None:
        folder, self.name = _located(source)
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation
        except ImportError:
            raise InputError(NEEDS_EXTRA) from None
        graph = next((folder / name for name in GRAPHS if (folder / name).is_file()), None)
        if graph is None or not (folder / TOKENISER).is_file():
            raise InputError(
                f"The model {self.name} needs {TOKENISER} and {' or '.join(GRAPHS)}. Choose one in ONNX form,"
                " or make the vectors with another tool and give them as an array."
            )
        try:
            self._session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
            tokeniser = Tokenizer.from_file(str(folder / TOKENISER))
            limit = tokeniser.truncation.max_length if tokeniser.truncation else PIECES
            self._limit = int(_settings(folder / SETTINGS).get("max_seq_length") or limit)
            tokeniser.padding, tokeniser.truncation = None, Truncation(max_length=self._limit)
            self._tokeniser, self._pooling = tokeniser.compile(), _settings(folder / POOLING)
        except Exception as error:  # neither library has a class of error of its own
            raise InputError(f"Cannot load the model {self.name}: {error!s:.200}") from error
        with graph.open("rb") as file:
            self.fingerprint = hashlib.file_digest(file, "sha256").hexdigest()
        named[self.fingerprint] = folder.resolve()

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """A row of length 1 for each text. Texts go in batches of one length, so none is padded."""
        vectors = np.zeros((len(texts), self._run([self._pieces("a")]).shape[1]), np.float32)
        for start in range(0, len(texts), TEXTS):
            pieces = [self._pieces(texts[row]) for row in range(start, min(start + TEXTS, len(texts)))]
            lengths = np.array([len(own) for own in pieces])
            for length in np.unique(lengths[lengths > 0]):
                rows = np.flatnonzero(lengths == length)
                for batch in np.array_split(rows, min(len(rows), len(rows) * length // BATCH + 1)):
                    vectors[start + batch] = self._run([pieces[row] for row in batch])
        return vectors

    def _pieces(self, text: str) -> list[int]:
        # The tokeniser refuses the lone surrogates that a damaged file can leave.
        start = text[: self._limit * PIECE_LETTERS].encode(errors="replace").decode()
        return list(self._tokeniser.encode(start).ids)

    def _run(self, pieces: list[list[int]]) -> np.ndarray:
        ids = np.array(pieces, np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        inputs = {own.name: known[own.name] for own in self._session.get_inputs() if own.name in known}
        outputs = [own.name for own in self._session.get_outputs()]
        wanted = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        try:
            (found,) = self._session.run([wanted], inputs)
        except Exception as error:
            raise InputError(f"The model {self.name} cannot embed texts: {error!s:.200}") from error
        if found.ndim == 3:  # a vector for each piece
            if self._pooling.get("pooling_mode_cls_token"):
                found = found[:, 0]
            else:
                found = found[:, -1] if self._pooling.get("pooling_mode_lasttoken") else found.mean(axis=1)
        return found / np.maximum(np.linalg.norm(found, axis=1, keepdims=True), 1e-12)


def _settings(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def _located(source: str | os.PathLike[str]) -> tuple[Path, str]:
    """The model's folder, and a name for it that gives away no path."""
    path = Path(source).expanduser()
    if str(source) and path.is_dir():
        return path, path.resolve().name
    # A name whose first half is a folder here is a mistyped path, which is no business of the Hub's.
    if not isinstance(source, str) or not HUB_NAME.fullmatch(source) or path.parent.is_dir():
        raise InputError(
            f"embeddings= (--embeddings): {str(source)!r:.200} is not a .npy file, a model's folder, or a"
            " model's name such as 'Xenova/all-MiniLM-L6-v2'."
        )
    try:
        from huggingface_hub import snapshot_download
    except ImportError:
        raise InputError(NEEDS_EXTRA) from None
    files = [*GRAPHS, *(f"{graph}_data" for graph in GRAPHS), TOKENISER, POOLING, SETTINGS]
    try:
        return Path(snapshot_download(source, allow_patterns=files)), source
    except Exception as error:  # its errors come from several libraries
        raise InputError(
            f"There is no folder {source}, and no model of that name could be downloaded: {error!s:.200}"
        ) from error
