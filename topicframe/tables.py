"""A fit as tidy pandas tables, and tables as CSV files that are safe to open in a spreadsheet."""

import codecs
import inspect
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from topicframe.analysis import naming
from topicframe.base.files import PathLike, replacing
from topicframe.contracts.reference import Reference, resolve
from topicframe.contracts.registry import plugins
from topicframe.errors import InputError, one_of, unknown
from topicframe.results.merging import finest
from topicframe.results.record import Record
from topicframe.views import parameters, typeset
from topicframe.views.workbook import write_workbook

# Where a spreadsheet would see a formula start. In much of Europe it also splits cells at semicolons.
FORMULA = re.compile(r"(?:^|(?<=;))(?![-+]?\d+\.?\d*\Z)(?=[\s\"\x00]*[-=+@＝＋－＠])|^(?=[\t\r])")


TABLES: dict[str, Reference] = {
    "topics": "topicframe.views.basic_tables:topics_table",
    "words": "topicframe.views.basic_tables:words_table",
    "stability": "topicframe.views.basic_tables:stability_table",
    "documents": "topicframe.views.basic_tables:documents_table",
    "doc_topic": "topicframe.views.basic_tables:doc_topic_table",
    "typical": "topicframe.views.basic_tables:typical_table",
    "authors": "topicframe.views.basic_tables:authors_table",
    "prevalence": "topicframe.views.covariate_tables:prevalence_table",
    "trend": "topicframe.views.covariate_tables:trend_table",
    "effects": "topicframe.views.covariate_tables:effects_table",
    "shares": "topicframe.views.covariate_tables:shares_table",
    "themes": "topicframe.views.covariate_tables:themes_table",
    "intruders": "topicframe.validation.intruders:intruders_table",
    "intruder_key": "topicframe.validation.intruders:key_table",
    "intruder_scores": "topicframe.validation.scoring:scores_table",
    "agreement": "topicframe.validation.agreement:agreement_table",
    "tree": "topicframe.views.exploring:tree_table",
    "map": "topicframe.views.exploring:map_table",
    "drift": "topicframe.results.drift:drift_table",
    "parameters": "topicframe.views.parameters:parameters_table",
    "trace": "topicframe.views.basic_tables:trace_table",
}


def every_table() -> dict[str, list[Reference]]:
    """The functions behind each name, over all installed models."""
    return by_name(TABLES, *(model.every_table() for model in plugins().records("model")))


def by_name(*offers: Mapping[str, Reference]) -> dict[str, list[Reference]]:
    names = dict.fromkeys(name for offer in offers for name in offer)
    return {name: list(dict.fromkeys(offer[name] for offer in offers if name in offer)) for name in names}


def tables_of(fit: Record) -> dict[str, Reference]:
    """The function behind each table of a fit."""
    return {**parameters.makers(fit), **TABLES, **offered(fit, "tables")}


def offered(fit: Record, member: str) -> dict[str, Reference]:
    """The model's own "tables" or "plots". A merged fit keeps those whose function has `serves_merged`."""
    finer = getattr(finest(fit).model, member) if fit.setup.merging else {}
    kept = {name: maker for name, maker in finer.items() if getattr(resolve(maker), "serves_merged", False)}
    return {**getattr(fit.model, member), **kept}


def refuse_without_option(fit: Record, member: str, name: str, makers: Mapping[str, Reference]) -> None:
    """Where an option that the fit lacks would give this one of the "tables" or "plots", name it."""
    model = finest(fit).model
    for part in map(resolve, model.optional_parts) if isinstance(name, str) and name not in makers else ():
        if name in getattr(part, member) and not part.is_used(model):
            raise InputError(
                f"The {member[:-1]} {name!r} needs a fit made with {part.option}=, and"
                " this one was not. Fit again with that option."
            )


def table(fit: Record, name: str = "topics", **options: Any) -> pd.DataFrame:
    """A tidy pandas table. `fit.tables` lists the names that this fit has."""
    of_parameters = parameters.makers(fit)
    makers = tables_of(fit)
    refuse_without_option(fit, "tables", name, makers)
    public = one_of("table", name, makers) in ("topics", "words", "trace", "stability", *of_parameters)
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


def call(what: str, makers: Mapping[str, Any], name: str, fit: Record, options: Mapping[str, Any]) -> Any:
    """`makers[name](fit, **options)`, with a readable error for a wrong name or option."""
    maker = resolve(makers[one_of(what, name, makers)])
    _, *taken = inspect.signature(maker).parameters.values()
    named = {p.name: p for p in taken if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    for option in options:
        if option not in named and not any(p.kind is p.VAR_KEYWORD for p in taken):
            raise unknown(f"option of the {what} {name!r} called", option, named)
    for option, parameter in named.items():
        if parameter.default is parameter.empty and option not in options:
            raise InputError(f"The {what} {name!r} needs {option}=.")
    return maker(fit, **options)


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """Write CSV, or TSV if the name ends in .tsv, in UTF-8 with the mark that Excel needs to see that.

    Text that a spreadsheet would run as a formula gets an apostrophe in front. The index is left out.
    A name that ends in .tex or .docx gives a rounded table for a paper, in LaTeX or Word, and one that ends
    in .xlsx an Excel workbook.
    """
    if Path(path).suffix.lower() == ".xlsx":
        with replacing(path) as scratch:
            return write_workbook(frame, Path(scratch))
    if (suffix := Path(path).suffix.lower()) in typeset.SUFFIXES:
        with replacing(path) as scratch:
            return typeset.typeset(frame, Path(scratch), suffix)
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
    if suffixes and suffixes[-1] in (".xls", ".ods", ".parquet", ".json", ".jsonl", ".nc", ".html"):
        raise InputError(
            f"{path} would not open, since it would be CSV. End it in .csv, .tsv, .xlsx, .tex or .docx."
        )
    return "\t" if ".tsv" in suffixes[-2:] else ","


def _inert(value: Any) -> Any:
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    if pd.isna(value) is True:
        return None
    return FORMULA.sub("'", str(value)).encode("utf-8", "replace").decode()
