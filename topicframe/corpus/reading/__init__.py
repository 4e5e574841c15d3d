"""Files, frames and matrices as a Corpus."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from topicframe.base.files import PathLike
from topicframe.base.options import build, declared, flag
from topicframe.corpus import Corpus
from topicframe.corpus.columns import spelt_like
from topicframe.corpus.reading.options import COUNT_FORMATS, ReadOptions, as_path, format_of, is_path
from topicframe.corpus.text import TextOptions, TextRules
from topicframe.errors import InputError

if TYPE_CHECKING:
    from topicframe.results.fit import Fit

_RAW_TEXT_ONLY = (
    "text",
    "tokeniser",
    "lowercase",
    "numbers",
    "min_length",
    "phrases",
    "split_words",
    "forms",
    "replacements",
    "own_phrases",
)


def read(source: Any, fit: "Fit | None" = None, store: PathLike | None = None, **options: Any) -> Corpus:
    """Read a file, a folder, a pandas frame, a list of texts or a matrix of counts.

    `text`, `authors` and `id` name columns, and `language` chooses the stop list. `ReadOptions` and
    `TextOptions` declare every option. `corpus.notes` says what was kept and dropped.

    With `fit`, the documents are new ones for that Fit: its rules tokenise them and nothing is filtered.
    With `store`, the corpus is written to that folder and stays on disk. The folder is then a `source`.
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


def _read(source: Any, fit: "Fit | None", options: dict[str, Any], folder: Path | None) -> Corpus:
    """With a folder, whatever grows with the number of tokens goes in scratch files there."""
    from topicframe.corpus import folder as prepared
    from topicframe.corpus.text import building

    layout, preparation = build(options, ReadOptions, TextOptions)
    if fit is not None:
        settled = [field.name for field in declared(TextOptions) if field.name != "tokeniser"]
        _refuse(
            options,
            ["split_words"],
            "new documents: transform keeps each whole, and update splits them as the fit's were",
        )
        _refuse(options, settled, "new documents, which are tokenised as the fit's were")
    if is_path(source) and prepared.is_prepared(path := _existing(source)):
        settled = [name for name in options if fit is None or name != "tokeniser"]
        _refuse(options, settled, f"{source}, which is already prepared")
        documents = prepared.load(path)
        if fit is None or (documents.rules, documents.vocabulary) == (fit.corpus.rules, fit.vocabulary):
            return documents
    else:
        documents = _documents(source, layout, options, folder)
        if documents.texts is None:
            _refuse(options, _RAW_TEXT_ONLY, "counts")
    if fit is not None:
        documents = _spelt_like(documents, fit.corpus)
    if documents.texts is None:
        return documents if fit is not None else building.filter_tokens(documents, preparation)
    if fit is None:
        return building.prepare(documents, preparation)
    rules = fit.corpus.rules or TextRules.plain()
    if options.get("tokeniser"):
        rules = rules.using(options["tokeniser"])
    documents = replace(building.retokenised(documents, rules), read_for_fit=True)
    # An update will need the texts to split them, and a model to embed them.
    if rules.split_words or "likelihoods" in fit.model.kinds():
        return documents
    return replace(documents, texts=None, saved_excerpts=documents.excerpts)


def _spelt_like(documents: Corpus, known: Corpus) -> Corpus:
    """New documents, with the fit's own spelling of each label and author."""
    from topicframe.corpus.reading.authors import known_spellings

    documents = replace(documents, metadata=spelt_like(documents.metadata, known.metadata))
    if changes := known_spellings(documents.author_names, known.author_names):
        return documents.labelled(
            [[changes.get(name, name) for name in team] for team in documents.authors or ()]
        )
    return documents


def _refuse(options: dict[str, Any], names: Any, what: str) -> None:
    for name in names:
        if options.get(name) is not None:
            raise InputError(f"{name}= ({flag(name)}) does not apply to {what}. Leave it out.")


def _documents(source: Any, layout: ReadOptions, options: dict[str, Any], folder: Path | None) -> Corpus:
    """Counts as their tokens; raw text as documents with `texts` and no tokens yet."""
    from topicframe.corpus.reading import counts, documents, sources
    from topicframe.corpus.text.building import blank, checked_texts

    if is_path(source):
        path = _existing(source)
        format = format_of(path, layout)
        if format not in COUNT_FORMATS:
            _refuse(options, ["vocabulary"], f"the format {format!r} (format=)")
            return documents.collect(sources.open_records(path, format, layout), layout, folder)
        corpus = counts.read_counts(path, format, layout, folder)
    elif layout.vocabulary is not None or hasattr(source, "tocsr"):
        if layout.vocabulary is None:
            raise InputError("Give vocabulary=, with a word for each column of the matrix.")
        corpus = Corpus.from_matrix(source, counts.read_vocabulary(layout.vocabulary, layout.encoding))
    elif hasattr(source, "itertuples"):
        return documents.collect(sources.frame_records(source), layout, folder)
    elif hasattr(source, "readline"):
        raise InputError("Give the path of the file, not an open file.")
    else:
        _refuse(options, ["text"], "a list of texts")
        corpus = blank(checked_texts(source, folder))
    return documents.labelled(corpus, layout)


def _existing(source: Any) -> Path:
    from topicframe.corpus.reading.text_files import reading

    path = as_path(source)
    with reading(f"{source!s:.200}"):
        path.stat()
    if not str(source) or not (path.is_file() or path.is_dir()):
        raise InputError(f"{str(source)!r} is not a file or a folder. Save the input to a file first.")
    return path
