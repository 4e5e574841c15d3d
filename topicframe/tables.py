"""A fit as tidy pandas tables, and tables as CSV files that are safe to open in a spreadsheet."""

import codecs
import inspect
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from topicframe.analysis import naming
from topicframe.analysis.documents import author_profiles, content, group_sizes, typical_documents
from topicframe.analysis.words import relevant_words, word_intervals
from topicframe.base.files import PathLike, replacing
from topicframe.base.options import flag
from topicframe.contracts.reference import Reference, resolve
from topicframe.errors import InputError, one_of, unknown
from topicframe.results.record import Record
from topicframe.views import parameters

# Where a spreadsheet would see a formula start. In much of Europe it also splits cells at semicolons.
FORMULA = re.compile(r"(?:^|(?<=;))(?![-+]?\d+\.?\d*\Z)(?=[\s\"\x00]*[-=+@＝＋－＠])|^(?=[\t\r])")


def table(fit: Record, name: str = "topics", **options: Any) -> pd.DataFrame:
    """The table of this name: one of `TABLES`, or one of the model's own."""
    own = parameters.makers(fit)
    makers = {**own, **TABLES, **fit.model.tables}
    public = one_of("table", name, makers) in ("topics", "words", "trace", "stability", *own)
    if not public and getattr(resolve(makers[name]), "needs_documents", True):
        fit.need_documents(f"The table {name!r}")
    return with_names(call("table", makers, name, fit, options), fit)


def with_names(frame: pd.DataFrame, fit: Record) -> pd.DataFrame:
    """If any topic has a name: `name` after the column `topic`, and each name's sum after `topic_0`, ..."""
    if not (isinstance(frame, pd.DataFrame) and any(fit.names)):
        return frame
    if set(wide := [f"topic_{topic}" for topic in range(fit.model.topics)]) <= set(frame):
        sums = pd.DataFrame(fit.themes.summed(frame[wide].to_numpy()), frame.index)
        named = {
            at: naming.free_name(frame, f"theme_{name}") for at, name in enumerate(fit.themes.names) if name
        }
        frame = pd.concat([frame, sums[list(named)].rename(columns=named)], axis=1)
    is_named = ("topic", "name") in pairwise(frame)
    if "topic" in frame and pd.api.types.is_integer_dtype(frame["topic"]) and not is_named:
        frame = frame.rename(columns={"name": naming.free_name(frame, "name")})
        names = frame["topic"].map(dict(enumerate(fit.names)))
        frame.insert(list(frame).index("topic") + 1, "name", names)
    return frame


def call(kind: str, makers: Mapping[str, Any], name: str, fit: Record, options: Mapping[str, Any]) -> Any:
    """`makers[name](fit, **options)`, with a readable error for a wrong name or option."""
    maker = resolve(makers[one_of(kind, name, makers)])
    _, *taken = inspect.signature(maker).parameters.values()
    named = {p.name: p for p in taken if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    for option in options:
        if option not in named and not any(p.kind is p.VAR_KEYWORD for p in taken):
            raise unknown(f"option of the {kind} {name!r} called", option, named)
    for option, parameter in named.items():
        if parameter.default is parameter.empty and option not in options:
            raise InputError(f"The {kind} {name!r} needs {option}= ({flag(option)} on the command line).")
    return maker(fit, **options)


def _topics(fit: Record, n: int = 10, relevance: float = 1.0) -> pd.DataFrame:
    columns: dict[str, Any] = {"topic": np.arange(fit.model.topics)}
    columns["share"] = fit.topic_shares
    if fit.model.one_topic_per_document and len(fit.corpus):
        columns["documents"] = group_sizes(fit)
    columns["unused"] = fit.unused
    best = relevant_words(fit, n, [relevance])[:, 0]
    columns["words"] = [", ".join(fit.vocabulary[word] for word in row) for row in best]
    return pd.DataFrame(columns)


def _words(fit: Record, n: int = 10, relevance: float = 1.0) -> pd.DataFrame:
    best = relevant_words(fit, n, [relevance])[:, 0]
    topics, ranks = (index.ravel() for index in np.indices(best.shape))
    words = best.ravel()
    lower, upper = word_intervals(fit, topics, words)
    spelt = [fit.vocabulary[word] for word in words]
    columns = {"topic": topics, "rank": ranks + 1, "word": spelt}
    return pd.DataFrame(columns).assign(probability=fit.topic_word[topics, words], lower=lower, upper=upper)


def _documents(fit: Record, show: str | Sequence[str] = ()) -> pd.DataFrame:
    shares, lengths = fit.doc_topic, fit.corpus.lengths
    likeliest = pd.Series(shares.argmax(axis=1), dtype="Int64").where(
        (lengths > 0) | (fit.corpus.vectors is not None)
    )
    about = pd.DataFrame({"document": _ids(fit), "tokens": lengths, "topic": likeliest})
    wide = pd.DataFrame(shares, columns=[f"topic_{topic}" for topic in range(fit.model.topics)], copy=True)
    return _with_metadata(pd.concat([about, wide], axis=1), fit, show, np.arange(len(shares)))


def _doc_topic(fit: Record, minimum: float = 0.0, show: str | Sequence[str] = ()) -> pd.DataFrame:
    rows, topics = _at_least(fit.doc_topic, minimum)
    columns = {"document": _ids(fit).take(rows), "topic": topics, "share": fit.doc_topic[rows, topics]}
    return _with_metadata(pd.DataFrame(columns), fit, show, rows)


def _typical(fit: Record, n: int = 5, excerpts: bool = True, show: str | Sequence[str] = ()) -> pd.DataFrame:
    shares = content(fit)
    best = typical_documents(fit, shares, n)
    rows, topics = np.concatenate(best), np.repeat(np.arange(len(best)), list(map(len, best)))
    ranks = np.concatenate([np.arange(len(chosen)) + 1 for chosen in best])
    columns = {"topic": topics, "rank": ranks, "document": _ids(fit).take(rows)}
    frame = pd.DataFrame(columns).assign(share=shares[rows, topics])
    if excerpts and fit.corpus.excerpts is not None:
        frame["excerpt"] = [fit.corpus.excerpts[row] for row in rows]
    return _with_metadata(frame, fit, show, rows)


def _authors(fit: Record, minimum: float = 0.0) -> pd.DataFrame:
    profiles, counts = author_profiles(fit)
    rows, topics = _at_least(profiles, minimum)
    names = pd.Index(fit.corpus.author_names).take(rows)
    columns = {"author": names, "documents": counts[rows], "topic": topics}
    return pd.DataFrame(columns).assign(share=profiles[rows, topics])


def _trace(fit: Record) -> pd.DataFrame:
    return pd.DataFrame([{"chain": n, **row} for n, chain in enumerate(fit.chains) for row in chain.trace])


TABLES: dict[str, Reference] = {
    "topics": _topics, "words": _words, "documents": _documents, "doc_topic": _doc_topic,
    "typical": _typical, "authors": _authors, "trace": _trace,
    "stability": "topicframe.views.stability:stability_table",
    "drift": "topicframe.results.drift:drift_table",
    **{
        own: f"topicframe.views.covariate_tables:{own}_table"
        for own in ("prevalence", "trend", "effects", "themes")
    },
}  # fmt: skip


def _ids(fit: Record) -> Any:
    return _column(fit.corpus.ids)


def _column(values: Sequence[Any]) -> Any:
    """Values as a pandas array. Whole numbers among others stay whole, where floats would round a long id."""
    return pd.Series(values, dtype=object if len(set(map(type, values))) > 1 else None).array


def _at_least(shares: np.ndarray, minimum: float) -> tuple[np.ndarray, ...]:
    if not (isinstance(minimum, Real) and 0 <= minimum <= 1):
        raise InputError(f"minimum must be a share from 0 to 1, not {minimum!r}.")
    return np.nonzero(shares >= minimum)


def _with_metadata(frame: pd.DataFrame, fit: Record, show: str | Sequence[str], rows: Any) -> pd.DataFrame:
    for name in naming.column_names(fit.corpus, show):
        frame[naming.free_name(frame, name)] = _column(fit.corpus.metadata[name]).take(rows)
    return frame


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """Write CSV, or TSV if the name ends in .tsv, in UTF-8 with the mark that Excel needs to see that.

    Text that a spreadsheet would run as a formula gets an apostrophe in front. The index is left out.
    """
    import pyarrow
    from pyarrow import csv  # it formats numbers many times as fast as pandas does

    layout = csv.WriteOptions(delimiter=table_separator(path))
    columns = [
        pyarrow.array(column)
        if pd.api.types.is_numeric_dtype(column)
        else pyarrow.array(map(_inert, column.astype(object)), pyarrow.large_string())
        for _, column in frame.items()
    ]
    with replacing(path) as scratch, Path(scratch).open("wb") as file:
        file.write(codecs.BOM_UTF8)
        csv.write_csv(pyarrow.table(columns, [_inert(str(name)) for name in frame.columns]), file, layout)


def table_separator(path: PathLike) -> str:
    """The separator that a file of this name should have. Refuses a name that promises another format."""
    suffixes = [suffix.lower() for suffix in Path(path).suffixes]
    if suffixes and suffixes[-1] in (".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".nc", ".html"):
        raise InputError(
            f"Tables are written as CSV, so {path} would not open. End the name in .csv or .tsv."
        )
    return "\t" if ".tsv" in suffixes[-2:] else ","


def _inert(value: Any) -> Any:
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    if pd.isna(value) is True:
        return None
    return FORMULA.sub("'", str(value)).encode("utf-8", "replace").decode()
