"""A fit's tidy pandas tables, found by name."""

import inspect
from collections.abc import Callable, Collection, Mapping
from itertools import pairwise
from typing import Any

import pandas as pd

from topicframe.analysis import naming
from topicframe.compute.workers import single_threaded_libraries
from topicframe.contracts.model import Views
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
WITHOUT_DOCUMENTS = ("topics", "words", "stability", "tree", "parameters", "trace")  # a shared fit has these


def every_table() -> dict[str, list[Reference]]:
    return every_view("tables", TABLES)


def every_view(views: Views, built_in: Mapping[str, Reference]) -> dict[str, list[Reference]]:
    """The functions behind the name of each table or plot, over all installed models."""
    offers = [built_in, *(model.every_view(views) for model in plugins().records("model"))]
    names = dict.fromkeys(name for offer in offers for name in offer)
    return {name: list(dict.fromkeys(offer[name] for offer in offers if name in offer)) for name in names}


def tables_of(fit: Record) -> dict[str, Reference]:
    """The function behind each table of a fit."""
    return {**parameters.makers(fit), **TABLES, **offered(fit, "tables")}


def offered(fit: Record, views: Views) -> dict[str, Reference]:
    """Those of the fit's model and, if it is a merged fit, those of the finer one's that still hold."""
    inherited = finest(fit).model.merged_views(views) if setup_of(fit).merging else {}
    return {**getattr(fit.model, views), **inherited}


@single_threaded_libraries()  # on small products, BLAS's threads stall each other when cores are busy
def table(fit: Record, name: str = "topics", **options: object) -> pd.DataFrame:
    """A tidy pandas table. `fit.tables` lists the names that this fit has."""
    maker = found(fit, "tables", tables_of(fit), name)
    is_of_topics = name in WITHOUT_DOCUMENTS or name in fit.model.own_parameters(fit.states[0].tables)
    if not is_of_topics and getattr(maker, "needs_documents", True):
        need_documents(fit, f"The table {name!r}")
    check_options(f"table {name!r}", maker, options)
    return with_names(maker(fit, **options), fit)


def found(fit: Record, views: Views, makers: Mapping[str, Reference], name: str) -> Callable[..., Any]:
    """The function behind a table or plot. If an option that the fit lacks would give it, say which."""
    view = views.removesuffix("s")
    if (
        isinstance(name, str)
        and name not in makers
        and (option := finest(fit).model.option_giving(views, name))
    ):
        raise InputError(
            f"The {view} {name!r} needs a fit made with {option}=, and this one was not. Fit again with that"
            " option."
        )
    return resolve(makers[one_of(view, name, makers)])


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


def check_options(view: str, maker: Callable[..., object], options: Collection[str]) -> None:
    """A readable error where calling `maker` with a fit and these options would raise a TypeError."""
    _, *taken = inspect.signature(maker).parameters.values()
    named = {p.name: p for p in taken if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    for option in options:
        if option not in named and not any(p.kind is p.VAR_KEYWORD for p in taken):
            raise unknown(f"option of the {view} called", option, named)
    for option, parameter in named.items():
        if parameter.default is parameter.empty and option not in options:
            raise InputError(f"The {view} needs {option}=.")
