"""A fit's tidy pandas tables, found by name."""

import inspect
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import pandas as pd

from topicframe.analysis import naming
from topicframe.contracts.reference import Reference, resolve
from topicframe.contracts.registry import plugins
from topicframe.errors import InputError, one_of, unknown
from topicframe.results.merging import finest
from topicframe.results.record import Record, need_documents, setup_of
from topicframe.views import parameters
from topicframe.views.table_files import table_separator, write_table

__all__ = ["table", "table_separator", "write_table"]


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
    finer = getattr(finest(fit).model, member) if setup_of(fit).merging else {}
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
        need_documents(fit, f"The table {name!r}")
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


def call(
    what: str, makers: Mapping[str, Reference], name: str, fit: Record, options: Mapping[str, Any]
) -> Any:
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
