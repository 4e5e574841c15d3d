"""Files, frames and matrices as a Corpus."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from topicframe.base.files import PathLike
from topicframe.base.limits import MAX_WORDS
from topicframe.base.options import build, declared
from topicframe.base.text_files import TextFile, malformed, reading, uncompressed
from topicframe.base.types import Input
from topicframe.compute import ragged
from topicframe.corpus import Corpus
from topicframe.corpus.columns import spelt_like
from topicframe.corpus.recipe import LAYOUT, Recipe
from topicframe.corpus.text import TextOptions, TextRules
from topicframe.errors import InputError
from topicframe.reading.authors import known_spellings
from topicframe.reading.options import ReadOptions, as_path, is_file, is_frame, is_path
from topicframe.reading.records import Records, frame_records
from topicframe.reading.source import Source

if TYPE_CHECKING:
    from topicframe.results.record import Record

_RAW_TEXT_ONLY = (
    "text", "tokeniser", "lowercase", "numbers", "min_length", "phrases", "split_words", "forms",
    "replacements", "own_phrases",
)  # fmt: skip


def read(source: Input, fit: "Record | None" = None, store: PathLike | None = None, **options: Any) -> Corpus:
    """Read a file, a folder, a pandas frame, a list of texts or a matrix of counts.

    `corpus.notes` says what was kept and dropped.

    Parameters
    ----------
    source
        A file or folder, a frame, a list of texts, or a documents x words matrix with `vocabulary`.
    fit
        A Fit for which these documents are new. They are read and tokenised as its own were, and nothing
        is filtered.
    store
        A folder to write the corpus to, where it stays on disk. That folder can then be a `source`.
    """
    from topicframe.corpus import folder as prepared

    if store is None:
        return _read(source, fit, options, None)
    target = prepared.check_store(store, _existing(source).resolve() if is_path(source) else None)
    corpus = _read(source, fit, options, target.parent)
    prepared.write(corpus, target)
    rules = corpus.rules  # with any function of the user's, which no file holds
    del corpus
    return replace(prepared.load(target), rules=rules)


def _read(source: Input, fit: "Record | None", options: Mapping[str, object], folder: Path | None) -> Corpus:
    """With a folder, whatever grows with the number of tokens goes in scratch files there."""
    from topicframe.corpus import folder as prepared
    from topicframe.corpus.text import building

    layout, preparation = build(options, ReadOptions, TextOptions)
    if fit is not None:
        settled = [field.name for field in declared(TextOptions) if field.name != "tokeniser"]
        unsplit = "new documents: transform keeps each whole, and update splits them as the fit's were"
        _refuse(options, ["split_words"], unsplit)
        _refuse(options, settled, "new documents, which are tokenised as the fit's were")
    if is_path(source) and prepared.is_prepared(path := _existing(source)):
        settled = [name for name in options if fit is None or name != "tokeniser"]
        _refuse(options, settled, f"{source}, which is already prepared")
        documents = prepared.load(path)
        if fit is None or (documents.rules, documents.vocabulary) == (fit.corpus.rules, fit.vocabulary):
            return documents
    else:
        earlier = fit.corpus.recipe if fit else None
        documents = (
            _documents(source, layout, folder) if earlier is None else _alike(source, layout, folder, earlier)
        )
        if documents.texts is None:
            _refuse(options, _RAW_TEXT_ONLY, "counts")
    if fit is not None:
        documents = named_like(documents, fit.corpus)
    if documents.texts is None:
        return documents if fit is not None else building.filter_tokens(documents, preparation)
    if fit is None:
        return building.prepare(documents, preparation)
    rules = fit.corpus.rules or TextRules.plain()
    if options.get("tokeniser"):
        rules = rules.using(preparation.tokeniser)
    documents = replace(building.retokenised(documents, rules), read_for_fit=True)
    # An update will need the texts to split them, and a model to embed them.
    if rules.split_words or "likelihoods" in fit.model.kinds():
        return documents
    return replace(documents, texts=None, saved_excerpts=documents.excerpts)


def named_like(documents: Corpus, known: Corpus) -> Corpus:
    """New documents, with the fit's own spelling of each column name, label and author."""
    names = known.recipe.columns if known.recipe else ()
    documents = replace(documents, metadata=spelt_like(documents.metadata, known.metadata, names))
    if changes := known_spellings(documents.author_names, known.author_names):
        return documents.labelled(
            [[changes.get(name, name) for name in team] for team in documents.authors or ()]
        )
    return documents


def _refuse(options: Mapping[str, object], names: Iterable[str], what: str) -> None:
    for name in names:
        if options.get(name) is not None:
            raise InputError(f"{name}= does not apply to {what}. Leave it out.")


def _suffix(source: Input) -> str:
    return uncompressed(as_path(source)).suffix.lower() if is_file(source) else ""


def _alike(source: Input, layout: ReadOptions, folder: Path | None, earlier: Recipe) -> Corpus:
    """New documents by the fit's recipe. An option that is given now overrules it."""

    def inheriting(options: ReadOptions, names: Iterable[str]) -> ReadOptions:
        wanted = (name for name in names if name in earlier.options and getattr(options, name) is None)
        return replace(options, **{name: earlier.options[name] for name in wanted})

    plain = inheriting(layout, ("date_order", "decimal", "missing", "author_separator"))
    if not is_path(source) or _suffix(source) != earlier.suffix or layout.format is not None:
        return _documents(source, plain, folder, earlier)
    plain = inheriting(plain, ("format", "separator"))
    try:
        return _documents(source, inheriting(plain, LAYOUT), folder, earlier)
    except InputError:  # the new file may have its heading on another line, or another delimiter
        if inheriting(plain, LAYOUT) == plain:
            raise
        return _documents(source, plain, folder, earlier)


def _documents(
    source: Input, layout: ReadOptions, folder: Path | None, earlier: Recipe | None = None
) -> Corpus:
    """Counts as their tokens; raw text as documents with `texts` and no tokens yet."""
    from topicframe.reading.documents import collect
    from topicframe.reading.labels import with_columns

    found = _opened(source, layout, folder, earlier)
    if isinstance(found, Records):
        _refuse(vars(layout), ["vocabulary"], f"{found.name}, which is no file of counts")
        corpus = collect(found, layout, folder, earlier)
    else:
        _refuse(vars(layout), ["text"], "a list of texts" if found.texts is not None else "counts")
        corpus = with_columns(found, {}, Records(name="the input"), layout, earlier)
    return replace(corpus, recipe=corpus.recipe and replace(corpus.recipe, suffix=_suffix(source)))


def _opened(
    source: Input, layout: ReadOptions, folder: Path | None, earlier: Recipe | None
) -> Records | Corpus:
    from topicframe.corpus.text import building

    if is_path(source):
        from topicframe.reading import folders, formats

        if folders.is_folder(path := _existing(source), layout):
            return folders.Folder(path, layout).records
        file = Source(path, layout)
        file.scratch, file.likely_encoding = folder, earlier.options.get("encoding") if earlier else None
        return formats.open_source(file)
    if layout.vocabulary is not None or hasattr(source, "tocsr"):
        if layout.vocabulary is None:
            raise InputError("Give vocabulary=, with a word for each column of the matrix.")
        return Corpus.from_matrix(source, read_vocabulary(layout.vocabulary, layout.encoding))
    if is_frame(source):
        return replace(frame_records(source), name="the frame")
    if hasattr(source, "readline"):
        raise InputError("Give the path of the file, not an open file.")
    return building.blank(building.checked_texts(source, folder))


def read_vocabulary(vocabulary: PathLike | Iterable[str], encoding: str | None = None) -> list[str]:
    """A list, a mapping from word to column, or a file with a word per line."""
    if isinstance(vocabulary, dict) and set(vocabulary.values()) == set(range(len(vocabulary))):
        vocabulary = sorted(vocabulary, key=vocabulary.__getitem__)
    if not isinstance(vocabulary, str | os.PathLike):
        return ragged.distinct_names("vocabulary", vocabulary)
    words: dict[str, int] = {}
    for number, line in enumerate(TextFile(as_path(vocabulary), encoding).lines(), 1):
        if not (word := line.strip()):
            continue
        if number != len(words) + 1:  # skipping it could shift every later word
            raise malformed(vocabulary, len(words) + 1, "a blank line. Give exactly one word per line.")
        if words.setdefault(word, number) != number:
            raise malformed(vocabulary, number, f"{word!r:.40} is also on line {words[word]}. List it once.")
        if number > MAX_WORDS:
            raise malformed(vocabulary, number, f"over the limit of {MAX_WORDS:,} words.")
    return list(words)


def _existing(source: PathLike) -> Path:
    path = as_path(source)
    with reading(f"{source!s:.200}"):
        path.stat()
    if not str(source) or not (path.is_file() or path.is_dir()):
        raise InputError(f"{str(source)!r} is not a file or a folder. Save the input to a file first.")
    return path
