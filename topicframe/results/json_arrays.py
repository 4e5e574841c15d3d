"""JSON whose arrays live beside it in a netCDF group."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from topicframe.compute import disk
from topicframe.errors import InputError

_CHUNK = 1 << 18
_SPARSE = {"csr": sparse.csr_array, "csc": sparse.csc_array}


def _create(group: Any, name: str, size: int, dtype: Any) -> Any:
    group.dimensions[f"{name}_size"] = max(size, 1)  # a dimension of 0 would mean "unlimited"
    chunks = (min(max(size, 1), _CHUNK),)
    return group.create_variable(name, (f"{name}_size",), dtype, chunks=chunks, fletcher32=True)


def write(group: Any, tree: Any) -> None:
    """Arrays of one type share one variable, since netCDF is slow to create many."""
    pieces: dict[str, list[np.ndarray]] = {}
    sizes: dict[str, int] = {}
    seen: dict[int, dict[str, Any]] = {}

    def refer(item: Any) -> Any:
        if isinstance(item, np.ndarray) and item.dtype.kind in "biuf":
            if id(item) not in seen:
                kind = item.dtype.name
                order = "F" if item.flags.f_contiguous and not item.flags.c_contiguous else "C"
                seen[id(item)] = {"$array": [kind, sizes.get(kind, 0), item.shape, order]}
                pieces.setdefault(kind, []).append(item)
                sizes[kind] = sizes.get(kind, 0) + item.size
            return seen[id(item)]
        if sparse.issparse(item):
            item = item if item.format in _SPARSE else item.tocsr()
            return {"$sparse": [item.format, item.shape, item.data, item.indices, item.indptr]}
        if isinstance(item, os.PathLike):
            return os.fspath(item)
        if isinstance(item, Mapping):
            return dict(item)
        if hasattr(item, "tolist"):
            return item.tolist()
        if isinstance(item, Iterable) and not isinstance(item, bytes):
            return list(item)
        raise InputError(f"Cannot save {item!r:.60}: options must be numbers, text, lists or arrays.")

    text = np.frombuffer(json.dumps(tree, default=refer).encode(), np.uint8)
    _create(group, "json", len(text), np.uint8)[:] = text
    for kind, arrays in pieces.items():
        # netCDF has neither booleans nor half floats.
        variable = _create(group, kind, sizes[kind], {"bool": "uint8", "float16": "float32"}.get(kind, kind))
        for array in arrays:
            _, start, _, order = seen[id(array)]["$array"]
            flat = array.ravel(order)
            for piece in disk.pieces(array.size):
                variable[start + piece.start : start + piece.stop] = flat[piece]


def read(group: Any, folder: Path | None = None) -> Any:
    """With a folder, large arrays are copied to scratch files there, not into memory."""

    def whole(variable: Any) -> np.ndarray:
        if folder is None:
            return variable[:]
        return disk.joined((variable[piece] for piece in disk.pieces(len(variable))), variable.dtype, folder)

    columns = {name: whole(variable) for name, variable in group.variables.items()}

    def follow(item: dict[str, Any]) -> Any:
        if list(item) == ["$array"]:
            kind, start, shape, order = item["$array"]
            flat = columns[kind][start : start + math.prod(shape)]
            flat = np.frombuffer(flat.data, flat.dtype)  # SciPy would copy a small view of a large array
            return flat.astype(kind, copy=False).reshape(shape, order=order)
        if list(item) == ["$sparse"]:
            form, shape, *parts = item["$sparse"]
            matrix = _SPARSE[form](tuple(parts), shape=tuple(shape))
            matrix.check_format()
            return matrix
        return item

    return json.loads(columns["json"].tobytes(), object_hook=follow)
