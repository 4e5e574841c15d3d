"""Sentence vectors from a model in ONNX form, which is a graph of arithmetic and holds no Python code."""

import hashlib
import json
import os
import re
import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from topicframe import InputError
from topicframe.plugin import Workers
from topicframe_embeddings.pooling import MODULES, PROMPTS, SETTINGS, Pooling, settings_in

GRAPHS = ("onnx/model.onnx", "model.onnx")
TOKENISER, TOKENISER_SETTINGS = "tokenizer.json", "tokenizer_config.json"
# Patterns for every file that decides a model's vectors. A large graph keeps its weights in files beside it.
FILES = (
    *(f"{graph}*" for graph in GRAPHS), TOKENISER, TOKENISER_SETTINGS, MODULES, SETTINGS, PROMPTS,
    "config.json", "[0-9]*_*/config.json", "[0-9]*_Dense/model.safetensors",
)  # fmt: skip
HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w.-]*))?")  # owner/model, or owner/model@revision
PIECES = 256  # word pieces read of each text, unless the model gives a limit
PIECE_LETTERS = 50  # no text needs more letters than this for each piece, so the rest is not tokenised
TEXTS = 4096  # tokenised at a time
BATCH = 1024  # pieces that go through the model at a time
MOST_OPEN = 4  # models that stay in memory between calls
NEEDS_EXTRA = "Embedding texts needs more libraries. Run: pip install 'topicframe[embeddings]'"

_opening = threading.Lock()  # so that threads which start together load a model once


class Encoder:
    """A model's files, loaded. It never changes, so threads may share it. Get one from `open_model`."""

    def __init__(self, folder: Path, name: str, revision: str | None = None, format_2: bool = False) -> None:
        self.folder, self.name, self.revision = folder, name, revision
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads it on import, and else reports its use
        try:
            import onnxruntime
            from tokenizers import Tokenizer
        except ImportError:
            raise InputError(NEEDS_EXTRA) from None
        graph = next((folder / place for place in GRAPHS if (folder / place).is_file()), None)
        if graph is None or not (folder / TOKENISER).is_file():
            raise InputError(
                f"The model {name} needs {TOKENISER} and {' or '.join(GRAPHS)}. Choose one in ONNX form, or"
                " load it with another tool and give that object, such as a SentenceTransformer."
            )
        self.graph = graph
        # Threads share out the batches, so each run of the graph gets one.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            onnxruntime.disable_telemetry_events()  # in case the program had imported it already
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            outputs = [output.name for output in self._session.get_outputs()]
            known = ("sentence_embedding", "last_hidden_state", "token_embeddings")
            self._output = next((output for output in known if output in outputs), outputs[0])
            graph_pools = self._output == known[0]
            self._pooling = Pooling.of_format_2(folder) if format_2 else Pooling.read(folder, graph_pools)
            rules = json.loads((folder / TOKENISER).read_bytes())
            self._limit = _piece_limit(folder, (rules.get("truncation") or {}).get("max_length"), format_2)
            cut = {"max_length": self._limit, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
            tokeniser: Any = Tokenizer.from_str(json.dumps(rules | {"truncation": cut, "padding": None}))
            # From tokenizers 1.0 on, it is the compiled form that encodes.
            self._tokeniser = tokeniser.compile() if hasattr(tokeniser, "compile") else tokeniser
        except ImportError:
            raise InputError(NEEDS_EXTRA) from None
        except Exception as error:  # neither library has a class of error of its own
            raise InputError(f"Cannot load the model {name}: {error!s:.200}") from error
        self._skipped = 0
        if self._pooling.prompt and not self._pooling.pools_prompt:
            prompt, closing = self._pieces(""), list(self._tokeniser.encode("").ids)[-1:]
            self._skipped = len(prompt) - (prompt[-1:] == closing)  # a closing mark is no part of the prompt
        self.dimensions = self._run([self._pieces("a")]).shape[1]

    @cached_property
    def checksum(self) -> str:
        """Of the weights, the tokeniser and every setting that changes a vector."""
        pooling, weights = self._pooling, sorted(self.graph.parent.glob(f"{self.graph.name}*"))
        layers = [getattr(layer, "__name__", "") for layer in pooling.layers]
        dense = [settings_in(path.with_name("config.json")) for path in pooling.files]
        settings = [self._limit, list(pooling.modes), layers, dense, pooling.prompt, self._skipped]
        digests = [_digest(path) for path in (*weights, self.folder / TOKENISER, *pooling.files)]
        described = json.dumps([digests, settings, pooling.lowercase, pooling.dimensions], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()

    @cached_property
    def graph_checksum(self) -> str:
        """What a fit saved in format 2 holds."""
        return _digest(self.graph)

    def encode(self, texts: Sequence[str], threads: int | None = None) -> np.ndarray:
        """A row for each text. Texts go in batches of one length, so none is padded."""
        vectors = np.zeros((len(texts), self.dimensions), np.float32)
        with Workers(threads) as workers:
            for start in range(0, len(texts), TEXTS):
                pieces = [self._pieces(texts[row]) for row in range(start, min(start + TEXTS, len(texts)))]
                lengths, batches = np.array(list(map(len, pieces))), []
                for length in np.unique(lengths[lengths > 0]):
                    rows = np.flatnonzero(lengths == length)
                    batches += np.array_split(rows, min(len(rows), len(rows) * length // BATCH + 1))
                found = workers.map(self._run, ([pieces[row] for row in batch] for batch in batches))
                for batch, block in zip(batches, found, strict=True):
                    vectors[start + batch] = block
        return vectors

    def _pieces(self, text: str) -> list[int]:
        # The tokeniser refuses the lone surrogates that a damaged file can leave.
        text = self._pooling.prompt + text[: self._limit * PIECE_LETTERS].encode(errors="replace").decode()
        return list(self._tokeniser.encode(text.lower() if self._pooling.lowercase else text).ids)

    def _run(self, pieces: list[list[int]]) -> np.ndarray:
        ids = np.array(pieces, np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.tile(np.arange(ids.shape[1], dtype=np.int64), (len(ids), 1)),
        }
        inputs = {port.name: known[port.name] for port in self._session.get_inputs() if port.name in known}
        try:
            return self._pooling.finished(self._session.run([self._output], inputs)[0], self._skipped)
        except Exception as error:
            raise InputError(f"The model {self.name} cannot embed texts: {error!s:.200}") from error


def open_model(source: str | os.PathLike[str], format_2: bool = False) -> Encoder:
    """The model in a folder, or from the Hugging Face Hub if the name is like 'owner/model'."""
    path = Path(source).expanduser()
    if str(source) and path.is_dir():
        return _opened(path.resolve(), path.resolve().name, None, format_2)  # a name that gives away no path
    # A name whose first half is a folder here is a mistyped path, which is no business of the Hub's.
    if not isinstance(source, str) or not (match := HUB_NAME.fullmatch(source)) or path.parent.is_dir():
        raise InputError(
            f"{str(source)!r:.200} is not a .npy file, a model's folder, or a model's name such as"
            " 'Xenova/all-MiniLM-L6-v2'."
        )
    folder = _snapshot(match[1], match[2], download=True)
    return _opened(folder, match[1], folder.name, format_2)


def downloaded_model(name: str, revision: str) -> Encoder | None:
    """That revision of a model of the Hub, if this machine has it already. Nothing is sent or fetched."""
    if not HUB_NAME.fullmatch(f"{name}@{revision}"):
        return None
    try:
        return _opened(_snapshot(name, revision, download=False), name, revision, False)
    except InputError:
        return None


@lru_cache
def _snapshot(name: str, revision: str | None, download: bool) -> Path:
    try:
        from huggingface_hub import snapshot_download
    except ImportError:
        raise InputError(NEEDS_EXTRA) from None
    try:
        return Path(
            snapshot_download(name, revision=revision, allow_patterns=[*FILES], local_files_only=not download)
        )
    except Exception as error:  # its errors come from several libraries
        raise InputError(
            f"There is no folder {name}, and no model of that name could be downloaded: {error!s:.200}"
        ) from error


def _opened(folder: Path, name: str, revision: str | None, format_2: bool) -> Encoder:
    """A model is loaded again once any of its files has changed."""
    files = sorted(path for pattern in FILES for path in folder.glob(pattern) if path.is_file())
    versions = tuple((path, (status := path.stat()).st_size, status.st_mtime_ns) for path in files)
    with _opening:
        return _loaded(folder, name, revision, format_2, versions)


@lru_cache(MOST_OPEN)
def _loaded(folder: Path, name: str, revision: str | None, format_2: bool, _versions: object) -> Encoder:
    return Encoder(folder, name, revision, format_2)


def _piece_limit(folder: Path, tokenisers_limit: int | None, format_2: bool) -> int:
    if limit := settings_in(folder / SETTINGS).get("max_seq_length"):
        return int(limit)
    if (folder / MODULES).is_file() and not format_2:  # later releases of sentence-transformers keep it here
        limits = (
            settings_in(folder / TOKENISER_SETTINGS).get("model_max_length"),
            settings_in(folder / "config.json").get("max_position_embeddings"),
        )
        # A tokeniser with no limit says 10^30, and a model with none says -1.
        if stated := [int(limit) for limit in limits if limit and 0 < limit < 2**31]:
            return min(stated)
    return tokenisers_limit or PIECES


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
