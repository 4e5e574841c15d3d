"""A Corpus as a folder whose tokens and text stay on disk. docs/large-corpora.md describes the format."""

import json
import os
import shutil
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from topicframe.base.files import PathLike
from topicframe.base.options import values
from topicframe.base.partial import NEW, OLD, partial_folder
from topicframe.compute import disk
from topicframe.corpus import Corpus
from topicframe.corpus.migration import from_format_1
from topicframe.corpus.recipe import Recipe
from topicframe.corpus.stored import StoredTexts
from topicframe.corpus.text import TextRules
from topicframe.errors import InputError
from topicframe.version import __version__

FORMAT = 3
MANIFEST = "topicframe-corpus.json"
_LABELS = "labels.json"
_ARRAYS = {
    "words": "<i4",
    "offsets": "<i8",
    "author_ids": "<i4",
    "author_offsets": "<i8",
    "whole_numbers": "<i8",
}
_TEXTS = ("texts", "saved_excerpts")
_FILES = {MANIFEST, _LABELS, *(f"{name}.bin" for name in _ARRAYS)}
_FILES |= {f"{name}{ending}" for name in _TEXTS for ending in (".utf8", "_offsets.bin")}


def labels_of(corpus: Corpus) -> dict[str, Any]:
    """The corpus's fields, with its rules and metadata as JSON holds them."""
    rules = corpus.rules and corpus.rules.to_json()
    recipe = corpus.recipe and corpus.recipe.to_json()
    return values(corpus) | {"metadata": list(corpus.metadata.items()), "rules": rules, "recipe": recipe}


def corpus_from(fields: dict[str, Any], version: int) -> Corpus:
    fields = fields | {"metadata": dict(fields["metadata"])}
    fields["rules"] = fields["rules"] and TextRules.from_json(fields["rules"])
    fields["recipe"] = fields.get("recipe") and Recipe.from_json(fields["recipe"])  # since format 3
    corpus = Corpus(**fields)
    return from_format_1(corpus) if version == 1 else corpus


def is_prepared(path: Path) -> bool:
    """Whether this is such a folder, though perhaps a damaged one."""
    return os.path.lexists(path / MANIFEST) or all(
        os.path.lexists(path / name) for name in ("words.bin", "offsets.bin", _LABELS)
    )


def check_store(store: PathLike, source: Path | None = None) -> Path:
    """Refuse, before any work is done, a place whose use would lose something."""
    if not isinstance(store, str | os.PathLike) or not str(store):
        raise InputError(f"store must be the name of a folder, not {store!r:.40}.")
    target = Path(store).expanduser().resolve()
    if source is not None and (target.is_relative_to(source) or source.is_relative_to(target)):
        raise InputError(f"{store} is the input, holds it or lies inside it. Choose another folder.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {store}: the folder {target.parent} does not exist.")
    try:
        with partial_folder(target):
            names = {entry.name for entry in target.iterdir()} if target.exists() else set()
    except OSError as error:
        raise InputError(f"Cannot write the folder {store}: {error.strerror}. Choose another.") from error
    if others := sorted(names - _FILES if MANIFEST in names else names):
        raise InputError(
            f"{store} holds {others[0]!r}, which is no part of a prepared corpus. Choose a new folder."
        )
    return target


def write(corpus: Corpus, store: PathLike) -> None:
    """The folder appears whole or not at all."""
    target = check_store(store)
    try:
        with partial_folder(target) as folder:
            (new := folder / NEW).mkdir()
            if target.exists():
                shutil.copymode(target, new)
            _fill(new, corpus)
            if check_store(store).exists():
                target.rename(folder / OLD)
            new.rename(target)
    except OSError as error:
        raise InputError(f"Cannot write {store}: {error.strerror}. Any earlier one is unchanged.") from error


def _fill(folder: Path, corpus: Corpus) -> None:
    checksums: dict[str, int] = {}

    def put(name: str, parts: Iterable[bytes | memoryview]) -> None:
        checksum = 0
        with (folder / name).open("wb") as file:
            for part in parts:
                file.write(part)
                checksum = zlib.crc32(part, checksum)
            file.flush()
            os.fsync(file.fileno())
        checksums[name] = checksum

    labels = labels_of(corpus)
    for name, dtype in _ARRAYS.items():
        if (array := labels.pop(name)) is not None:
            put(f"{name}.bin", (array[piece].astype(dtype).data for piece in disk.pieces(len(array))))
    for name in _TEXTS:
        if (texts := labels.pop(name)) is not None:
            ends = [0]
            put(f"{name}.utf8", StoredTexts.encoded(texts, ends))
            put(f"{name}_offsets.bin", [np.array(ends, "<i8").data])
    put(_LABELS, [json.dumps(labels).encode()])
    manifest = {"format": FORMAT, "version": __version__, "crc32": dict(checksums)}
    put(MANIFEST, [json.dumps(manifest, indent=1).encode()])


def load(path: Path) -> Corpus:
    """Every file is checked, since kernels trust what they are given."""
    folder = path.resolve()
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise InputError(
                f"{path} was prepared by topicframe {manifest['version']}. Upgrade topicframe to read it."
            )
        files = {name: _checked(folder, name, checksum) for name, checksum in manifest["crc32"].items()}
        return _corpus(files, manifest["format"])
    except PermissionError as error:
        raise InputError(f"Cannot open {path}: permission denied.") from error
    except InputError:
        raise
    except (OSError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"The corpus in {path} is damaged ({error}). Prepare it again.") from error


def _checked(folder: Path, name: str, checksum: int) -> np.ndarray:
    if name not in _FILES:
        raise ValueError(f"it lists the unknown file {name!r:.40}")
    with (folder / name).open("rb") as file:
        found = 0
        while block := file.read(disk.PIECE):
            found = zlib.crc32(block, found)
        if found != checksum:
            raise ValueError(f"{name} has changed or is cut short")
        return disk.mapped(file, np.uint8, folder)


def _corpus(files: dict[str, np.ndarray], version: int) -> Corpus:
    fields = json.loads(files[_LABELS].tobytes())
    for name, dtype in _ARRAYS.items():
        if f"{name}.bin" in files:
            array = files[f"{name}.bin"].view(dtype)
            fields[name] = array if name == "words" else array.copy()
    try:
        for name in _TEXTS:
            if f"{name}.utf8" in files:
                fields[name] = StoredTexts.over(
                    files[f"{name}.utf8"], files[f"{name}_offsets.bin"].view("<i8")
                )
        return corpus_from(fields | {"notes": tuple(fields["notes"])}, version)
    except InputError as error:
        raise ValueError(str(error).rstrip(".")) from error
