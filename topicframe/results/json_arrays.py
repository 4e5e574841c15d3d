"""JSON whose arrays live beside it in a netCDF group."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

import h5netcdf
import numpy as np
from scipy import sparse

from topicframe.compute import disk
from topicframe.errors import InputError

Tree = dict[str, Any]  # JSON, in which a value may also be an array
_CHUNK = 1 << 18  # entries that are compressed together
_SPARSE = {"csr": sparse.csr_array, "csc": sparse.csc_array}
PACKED = {"compression": "gzip", "compression_opts": 1}  # level 4 takes 1.6 times as long, and saves 3%


def _stored_type(array: np.ndarray) -> str:
    """The narrowest type that loses nothing. netCDF has neither booleans nor half floats."""
    if array.dtype.kind == "f":
        return np.promote_types(array.dtype, np.float32).name
    if array.dtype.kind == "i" and array.min(initial=0) < 0:
        return array.dtype.name
    return np.min_scalar_type(int(array.max(initial=0))).name


def _append(group: h5netcdf.Group, name: str, dtype: str, arrays: list[np.ndarray]) -> None:
    """Flat arrays end to end in one variable, written in whole chunks: small writes are very slow."""
    size = max(sum(map(len, arrays)), 1)  # a dimension of 0 would mean "unlimited"
    group.dimensions[f"{name}_size"] = size
    layout = {"chunks": (min(size, _CHUNK),), "fletcher32": True, "shuffle": True, **PACKED}
    variable = group.create_variable(name, (f"{name}_size",), dtype, **layout)
    buffer, written, held = np.empty(min(size, disk.PIECE // _CHUNK * _CHUNK or size), dtype), 0, 0
    for array in arrays:
        while len(array):
            part, array = array[: len(buffer) - held], array[len(buffer) - held :]
            buffer[held : held + len(part)] = part
            held += len(part)
            if held == len(buffer) or written + held == size:
                variable[written : written + held] = buffer[:held]
                written, held = written + held, 0


def write(group: h5netcdf.Group, tree: object) -> None:
    """Arrays of one stored type share one variable, since netCDF is slow to create many."""
    pieces: dict[str, list[np.ndarray]] = {}
    sizes: dict[str, int] = {}
    seen: dict[int, tuple[np.ndarray, dict[str, object]]] = {}

    def refer(item: Any) -> object:
        if isinstance(item, np.ndarray) and item.dtype.kind in "biuf":
            if id(item) not in seen:
                stored = _stored_type(item)
                order: Literal["C", "F"] = (
                    "F" if item.flags.f_contiguous and not item.flags.c_contiguous else "C"
                )
                seen[id(item)] = (
                    item,
                    {"$array": [item.dtype.name, sizes.get(stored, 0), item.shape, order, stored]},
                )
                pieces.setdefault(stored, []).append(item.ravel(order))
                sizes[stored] = sizes.get(stored, 0) + item.size
            return seen[id(item)][1]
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
    _append(group, "json", "uint8", [text])
    for stored, arrays in pieces.items():
        _append(group, stored, stored, arrays)
    group.attrs["bytes"] = sum(array.nbytes for array, _ in seen.values())


def read(group: h5netcdf.Group, folder: Path | None = None) -> Tree:
    """With a folder, large arrays are copied to scratch files there, not into memory."""

    def loaded(variable: h5netcdf.Variable) -> np.ndarray:
        if folder is None:
            return variable[:]
        return disk.joined((variable[piece] for piece in disk.pieces(len(variable))), variable.dtype, folder)

    columns = {name: loaded(variable) for name, variable in group.variables.items()}

    @cache  # so that an array which many states share is one array again
    def flat(dtype: str, start: int, size: int, stored: str) -> np.ndarray:
        values = columns[stored][start : start + size]
        if values.dtype != dtype and folder is not None:
            return disk.joined((values[piece] for piece in disk.pieces(size)), dtype, folder)
        # SciPy would copy a small view of a large array.
        return np.frombuffer(values.data, values.dtype).astype(dtype, copy=False)

    def follow(item: Tree) -> object:
        if list(item) == ["$array"]:
            dtype, start, shape, order, stored = [*item["$array"], item["$array"][0]][:5]
            return flat(dtype, start, math.prod(shape), stored).reshape(shape, order=order)
        if list(item) == ["$sparse"]:
            form, shape, *parts = item["$sparse"]
            matrix = _SPARSE[form](tuple(parts), shape=tuple(shape))
            matrix.check_format()
            return matrix
        return item

    return json.loads(columns["json"].tobytes(), object_hook=follow)
