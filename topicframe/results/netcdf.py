"""A Fit as one versioned netCDF file. docs/file-format.md describes the format."""

import io
import os
import re
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np

from topicframe.base.files import PathLike, replacing
from topicframe.base.options import values
from topicframe.compute import disk
from topicframe.contracts.registry import plugins
from topicframe.corpus import Corpus
from topicframe.corpus.folder import corpus_from, labels_of
from topicframe.corpus.stored import StoredTexts
from topicframe.errors import InputError, printable
from topicframe.matching import Outline
from topicframe.nested import Nested
from topicframe.priors import RowPrior, Weights
from topicframe.results import json_arrays
from topicframe.results.create import EXACT, GIVEN
from topicframe.results.fit import Fit
from topicframe.results.json_arrays import Tree
from topicframe.results.merging import finest, homes_of, merged_into
from topicframe.results.record import documents_withheld, setup_of
from topicframe.running.chain import Chain, Checkpoint
from topicframe.running.setup import Settings, Setup
from topicframe.state import Dirichlet, Point, State
from topicframe.version import __version__

FORMAT = 3
CHUNK = 1 << 15  # values of an estimate that are compressed together
_UNSAVABLE = re.compile("[\0\ud800-\udfff]")  # in HDF5 strings. The exact spelling is in the "run" group
_TABLES = {"Dirichlet": Dirichlet, "Nested": Nested, "Point": Point}


class _Output(io.FileIO):
    """Holds back a write error until HDF5 has closed the file: told of a full disk, it crashes Python."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        left = buffer = memoryview(data).cast("B")
        try:
            while left and not self.error:
                left = left[super().write(left) :]
        except OSError as error:
            self.error = error
        return len(buffer)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = error
            return 0

    def __exit__(self, *_: object) -> None:
        self.close()
        if self.error:
            raise self.error.with_traceback(None)


def save(fit: Fit, path: PathLike) -> None:
    fine = finest(fit)  # a merged fit is saved as the finer one, and how to merge that
    setup, model = setup_of(fine), plugins().model_name(fine.model)
    tree = {
        "corpus": _corpus_tree(fit.corpus),
        "model": {"name": model, "options": values(fine.model)},
        "method": {"name": fit.method.name, "options": values(setup.options)},
        "settings": values(setup.schedule.settings_to_save()),
        "names": list(setup_of(fit).names),
        "automatic_names": list(setup_of(fit).automatic_names),
        "choice": setup.choice,
        "versions": list(setup.versions),
        "homes": None if fine is fit else homes_of(fit).tolist(),
        "open_ended": setup.schedule.is_open_ended,
        "start": setup.start and _state_tree(setup.start),
        "chains": [_chain_tree(chain) for chain in fine.chains],
    }
    with replacing(path) as scratch, _Output(scratch, "w+") as stream, h5netcdf.File(stream, "w") as file:
        file.attrs.update(
            topicframe_format=FORMAT, topicframe_version=__version__, model=model, method=fit.method.name
        )
        _write_estimates(file, fit)
        json_arrays.write(file.create_group("run"), tree)


def load(path: PathLike) -> Fit:
    """Open a saved Fit. Nothing in the file is ever run as code.

    Parameters
    ----------
    path
        The file that `Fit.save` or the command line wrote.
    """
    source = Path(path).expanduser()
    if not source.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        # Given a path, HDF5 takes a lock, which some disks refuse. None is needed: saving never edits a file.
        with source.open("rb") as stream, h5netcdf.File(stream, "r") as file:
            version, writer = int(file.attrs["topicframe_format"]), file.attrs["topicframe_version"]
            if version > FORMAT:
                raise InputError(f"It was saved by topicframe {writer}. Upgrade topicframe to read it.")
            tree = json_arrays.read(file["run"], _overflow_folder(source, file["run"]))
            fit = _fit_from({"versions": [writer]} | tree, version)  # formats 1 and 2 name only their writer
    except InputError as error:
        raise InputError(f"Cannot open {path}. {error}") from error
    except PermissionError as error:
        raise InputError(f"Cannot open {path}: permission denied.") from error
    except (OSError, RuntimeError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not a fit saved by topicframe, or it is cut short or damaged."
        ) from error
    if fit.interrupted:
        done = f"{fit.iterations:,} of {setup_of(fit).schedule.iterations:,} iterations"
        message = f"The run in {path} was interrupted after {done}, so it is unfinished. resume finishes it."
        warnings.warn(printable(message), stacklevel=2)
    return fit


def _overflow_folder(source: Path, run: h5netcdf.Group) -> Path | None:
    """A large fit stays out of memory when it is opened, if there is a folder to write in."""
    folder = source.resolve().parent
    large = run.attrs.get("bytes", source.stat().st_size) > disk.HELD_BYTES
    return folder if large and os.access(disk.scratch_folder(folder), os.W_OK) else None


def _write_estimates(file: h5netcdf.File, fit: Fit) -> None:
    """Labelled point estimates for xarray and other readers. `load` does not need them."""
    labels = {"topic": range(fit.model.topics), "word": fit.vocabulary, "document": fit.corpus.ids}
    arrays = {
        "topic_word": (("topic", "word"), fit.topic_word),
        "doc_topic": (("document", "topic"), None if documents_withheld(fit) else fit.doc_topic),
        "alpha": (("topic",), fit.alpha),
        "beta": (("word",), fit.beta),
    }
    if fit.author_topic is not None and fit.authors:
        labels["author"] = fit.authors
        arrays["author_topic"] = (("author", "topic"), fit.author_topic)
    for name, entries in labels.items():
        file.dimensions[name] = len(entries)
        if set(map(type, entries)) <= {int} and max(map(abs, entries), default=0) < 2**63:
            file.create_variable(name, (name,), data=np.array(entries, np.int64))
        else:
            _write_texts(file, name, name, entries)
    if any(fit.names):
        _write_texts(file, "name", "topic", [name or "" for name in fit.names])
    for name, (dims, array) in arrays.items():
        if array is not None and array.size and array.shape == tuple(len(labels[dim]) for dim in dims):
            # A topic repeats a few whole values, which shuffling their bytes would hide from the packer.
            packing = {"shuffle": name != "topic_word", **json_arrays.PACKED}
            chunks = min(len(array), max(CHUNK // array[:1].size, 1)), *array.shape[1:]
            variable = file.create_variable(name, dims, array.dtype, chunks=chunks, **packing)
            for rows in disk.pieces(len(array), array[:1].size):
                variable[rows] = array[rows]


def _write_texts(file: h5netcdf.File, name: str, axis: str, entries: Iterable[object]) -> None:
    spelt = [_UNSAVABLE.sub("\ufffd", str(entry)) for entry in entries]
    file.create_variable(name, (axis,), h5py.string_dtype(), data=np.array(spelt, object))


def _corpus_tree(corpus: Corpus) -> Tree:
    excerpts: object = corpus.excerpts
    if isinstance(excerpts, StoredTexts):  # of short documents, they are all the text
        offsets = [0]
        parts = (np.frombuffer(part, np.uint8) for part in StoredTexts.encoded(excerpts, offsets))
        excerpts = {"utf8": disk.joined(parts, np.uint8, corpus.folder), "offsets": np.array(offsets)}
    return labels_of(corpus) | {"texts": None, "saved_excerpts": excerpts}


def _state_tree(state: State) -> Tree:
    tables: Tree = {name: [type(table).__name__, values(table)] for name, table in state.tables.items()}
    for _, parts in tables.values():
        if isinstance(prior := parts.get("prior"), RowPrior):
            parts["prior"] = values(prior) | {"weights": list(map(values, prior.weights))}
    return values(state) | {"tables": tables}


def _chain_tree(chain: Chain) -> Tree:
    names = chain.trace[0] if chain.trace else ()
    return values(chain) | {
        "states": [_state_tree(state) for state in chain.states],
        "trace": {name: np.array([row[name] for row in chain.trace]) for name in names},
        "checkpoints": [values(point) for point in chain.checkpoints],
    }


def _corpus_from(tree: Tree, version: int) -> Corpus:
    if isinstance(packed := tree["saved_excerpts"], dict):
        excerpts = StoredTexts.over(packed["utf8"], packed["offsets"])
        tree["saved_excerpts"] = excerpts if excerpts.folder else list(excerpts)
    return corpus_from(tree, version)


def _state_from(tree: Tree) -> State:
    for _, parts in tree["tables"].values():
        if isinstance(prior := parts.get("prior"), dict):
            parts["prior"] = RowPrior(
                prior["base"], [Weights(**fields) for fields in prior["weights"]], prior["boosts"]
            )
    tables = {name: _TABLES[class_name](**parts) for name, (class_name, parts) in tree["tables"].items()}
    return State(tables, tree["priors"], tree["iteration"])


def _chain_from(tree: Tree) -> Chain:
    columns = {name: column.tolist() for name, column in tree["trace"].items()}
    parts: Tree = {
        "states": [_state_from(state) for state in tree["states"]],
        "trace": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
        "checkpoints": [Checkpoint(**{"learning": point["warmup"]} | point) for point in tree["checkpoints"]],
        "searches": [Outline(*arrays) for arrays in tree.get("searches", ())],
        "earlier_topics": tree.get("earlier_topics") and Outline(*tree["earlier_topics"]),
    }
    return Chain(**tree | parts)


def _fit_from(tree: Tree, version: int) -> Fit:
    try:
        model = plugins().find("model", tree["model"]["name"])(**tree["model"]["options"])
        name = tree["method"]["name"]
        method = {GIVEN.name: GIVEN, EXACT.name: EXACT}.get(name) or plugins().method(name, model, held=True)
    except InputError as error:
        raise InputError(f"Install or register the plugin that made it. {error}") from error
    setup = Setup(
        _corpus_from(tree["corpus"], version),
        model,
        method,
        method.options(**tree["method"]["options"]),
        Settings(**tree["settings"]),
        tree["start"] and _state_from(tree["start"]),
        choice=tree.get("choice"),
        versions=tuple(map(str, tree["versions"])),
    )
    if tree.get("open_ended"):
        setup = setup.schedule.reopened()
    chains = [_chain_from(chain) for chain in tree["chains"]]
    if version < 3 and (setup.schedule.is_finished(chains) or any(tree.get("names", ()))):
        # These formats showed the chain with the highest objective, and its topics may have been published.
        max(chains, key=lambda c: (len(c.states), c.mean_objective(method.objective))).shown = True
    fit = Fit(setup, chains)
    shapes = {state.tables["topic_word"].shape for chain in fit.chains for state in chain.states}
    if shapes != {(model.topics, len(fit.vocabulary))}:
        raise ValueError("the tables do not match the vocabulary")
    if tree.get("homes"):
        fit = merged_into(fit, tree["homes"])
    names: Tree = {field: tuple(tree.get(field, ())) for field in ("names", "automatic_names")}
    return Fit(replace(setup_of(fit), **names), fit.chains)
