"""How a model's vectors of word pieces become one vector for a text, as its own files say.

The files are those that sentence-transformers writes. Whatever they ask for is followed or refused.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import erf, expit

from topicframe.plugin import directions

MODULES, POOLING = "modules.json", "1_Pooling/config.json"
SETTINGS, PROMPTS = "sentence_bert_config.json", "config_sentence_transformers.json"

Layer = Callable[[np.ndarray], np.ndarray]

# Each takes texts x pieces x dimensions, and the pieces' positions from 1.
POOLINGS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "cls": lambda pieces, _: pieces[:, 0],
    "max": lambda pieces, _: pieces.max(axis=1),
    "mean": lambda pieces, _: pieces.mean(axis=1),
    "mean_sqrt_len_tokens": lambda pieces, positions: pieces.sum(axis=1) / len(positions) ** 0.5,
    "weightedmean": lambda pieces, positions: np.average(pieces, axis=1, weights=positions),
    "lasttoken": lambda pieces, _: pieces[:, -1],
}
# Older files have a flag for each pooling. Those that are set are concatenated in this order.
FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
ACTIVATIONS: dict[str, Layer] = {
    "Identity": lambda values: values,
    "Tanh": np.tanh,
    "ReLU": lambda values: np.maximum(values, 0),
    "GELU": lambda values: values * (1 + erf(values / np.sqrt(2))) / 2,
    "Sigmoid": expit,
}


def settings_in(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


@dataclass(frozen=True)
class Pooling:
    """What is done to a text before the graph, and to its pieces' vectors after it."""

    modes: Sequence[str] = ("mean",)
    layers: Sequence[Layer] = (directions.unit_length,)
    prompt: str = ""
    pools_prompt: bool = True
    lowercase: bool = False
    dimensions: int | None = None  # that are kept of the finished vector
    files: Sequence[Path] = ()  # the weights of its layers

    @classmethod
    def read(cls, folder: Path, graph_pools: bool) -> "Pooling":
        """With `graph_pools`, the graph gives finished vectors. Raises ValueError for what it cannot do."""
        model = settings_in(folder / PROMPTS)
        if model.get("model_type", "SentenceTransformer") != "SentenceTransformer":
            raise ValueError(f"it is a {model['model_type']}, which gives no single vector for a text")
        default = model.get("default_prompt_name")
        pooling = cls(
            prompt=model["prompts"][default] if default else "",
            lowercase=bool(settings_in(folder / SETTINGS).get("do_lower_case")),
            dimensions=model.get("truncate_dim"),
        )
        if not (folder / MODULES).is_file():
            if any(folder.glob("*_Dense")) and not graph_pools:
                raise ValueError(f"it has a Dense module, but no {MODULES} to say where that comes")
            return pooling._pooled_as(settings_in(folder / POOLING))
        pooling = replace(pooling, layers=())
        for module in json.loads((folder / MODULES).read_bytes()):
            library, kind = module["type"].split(".")[0], module["type"].split(".")[-1]
            place = folder / Path(module["path"]).name
            if library != "sentence_transformers":
                raise ValueError(f"its module {module['type']} is code of its own")
            if kind == "Normalize":
                pooling = replace(pooling, layers=(*pooling.layers, directions.unit_length))
            elif kind in ("Transformer", "Dropout") or graph_pools:
                continue
            elif kind == "Pooling":
                pooling = pooling._pooled_as(json.loads((place / "config.json").read_bytes()))
            elif kind == "Dense":
                files = *pooling.files, place / "model.safetensors"
                pooling = replace(pooling, layers=(*pooling.layers, _dense(place)), files=files)
            else:
                raise ValueError(f"topicframe cannot apply its module {kind}")
        return pooling

    @classmethod
    def of_format_2(cls, folder: Path) -> "Pooling":
        """What made the vectors of a fit saved in format 2, which new vectors must match."""
        flags = settings_in(folder / POOLING)
        asked = [
            FLAGS[flag] for flag in ("pooling_mode_cls_token", "pooling_mode_lasttoken") if flags.get(flag)
        ]
        return cls(modes=asked[:1] or ["mean"])

    def _pooled_as(self, config: dict[str, Any]) -> "Pooling":
        flagged = [name for name, value in config.items() if name.startswith("pooling_mode_") and value]
        modes = config.get("pooling_mode") or [FLAGS[flag] for flag in FLAGS if flag in flagged] or "mean"
        modes = [modes] if isinstance(modes, str) else modes
        if strange := sorted({*modes} - POOLINGS.keys() | {*flagged} - FLAGS.keys()):
            raise ValueError(f"topicframe cannot apply its pooling {strange[0]!r}")
        return replace(self, modes=modes, pools_prompt=config.get("include_prompt", True))

    def finished(self, found: np.ndarray, skipped: int) -> np.ndarray:
        """From the graph's output. The first `skipped` pieces are a prompt that is not to be pooled."""
        if found.ndim == 3:
            skipped = min(skipped, found.shape[1] - 1)
            positions = np.arange(skipped, found.shape[1]) + 1
            found = np.hstack([POOLINGS[mode](found[:, skipped:], positions) for mode in self.modes])
        for layer in self.layers:
            found = layer(found)
        return found[:, : self.dimensions]


def _dense(folder: Path) -> Layer:
    from safetensors.numpy import load_file

    config = json.loads((folder / "config.json").read_bytes())
    activation = config.get("activation_function", "Tanh").split(".")[-1]
    if activation not in ACTIVATIONS:
        raise ValueError(f"topicframe cannot apply the activation {activation} of its Dense module")
    ports = {config.get(f"module_{port}_name") or "sentence_embedding" for port in ("input", "output")}
    if config.get("use_residual") or ports != {"sentence_embedding"}:
        raise ValueError("its Dense module does more than map one sentence vector to the next")
    if not (folder / "model.safetensors").is_file():
        raise ValueError(f"its Dense module has no weights in {folder.name}/model.safetensors")
    weights = load_file(folder / "model.safetensors")
    matrix, bias = weights["linear.weight"].T, weights.get("linear.bias", 0)
    return lambda vectors: ACTIVATIONS[activation](vectors @ matrix + bias)
