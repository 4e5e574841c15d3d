"""Data files of SPSS, Stata and R. A value that has a label is read as the label."""

import re
import warnings
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from topicframe import InputError
from topicframe.reading import Records, Source, as_integer, as_list, frame_records, name_key

Vector: TypeAlias = np.ndarray | pd.Series
Attributes = Mapping[str, Any]  # of an R object, as rdata gives them


def read_spss(source: Source) -> Records:
    return _by_readstat(source, "read_por" if ".por" in source.path.name.lower() else "read_sav")


def read_stata(source: Source) -> Records:
    return _by_readstat(source, "read_dta")


def _by_readstat(source: Source, function: str) -> Records:
    read = getattr(source.library("pyreadstat", "statistics"), function)
    encoding = (
        {"encoding": source.options.encoding} if source.options.encoding and function != "read_por" else {}
    )
    with source.on_disk() as path:
        frame, about = read(str(path), **encoding)
    for name, shown in about.original_variable_types.items():
        if period := re.match(r"%-?t([hqmw])", shown or ""):
            frame[name] = [
                None if pd.isna(count) else _period(int(count), period[1]) for count in frame[name]
            ]
        elif about.readstat_variable_types[name] == "float":  # or 1.1 would be 1.100000023841858
            frame[name] = frame[name].to_numpy(np.float32).astype(str).astype(float)
    coded = set(map(name_key, as_list(source.options.as_typed)))
    for name, labels in about.variable_value_labels.items():
        if name_key(name) not in coded:
            frame[name] = _labelled(frame[name], labels)
    return _records(frame)


def _period(count: int, unit: str) -> str:
    """Stata counts half-years, quarters, months and weeks from 1960, with 52 weeks to each year."""
    in_year = {"h": 2, "q": 4, "m": 12, "w": 52}[unit]
    years, part = divmod(count, in_year)
    if unit == "w":
        return (date(1960 + years, 1, 1) + timedelta(weeks=part)).isoformat()
    return f"{1960 + years}-{part * 12 // in_year + 1:02}"


def _labelled(values: Vector, labels: Mapping[object, str]) -> np.ndarray:
    return np.array([None if pd.isna(v) else labels.get(v, as_integer(v)) for v in pd.Series(values)], object)


def _records(frame: pd.DataFrame) -> Records:
    for name in frame.select_dtypes("floating"):
        if (frame[name].dropna() % 1 == 0).all():
            frame[name] = _labelled(frame[name], {})
    return frame_records(frame)


def read_r(source: Source) -> Records:
    rdata = source.library("rdata", "statistics")
    classes = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: _moments(days, "D", None),
        "POSIXct": lambda seconds, about: _moments(seconds, "s", str(about.get("tzone", [""])[0]) or "UTC"),
        "haven_labelled": _haven_labelled,
        "corpus": _quanteda_corpus,
    }
    # It warns of every class that it takes as its plain values, such as a tibble.
    with source.on_disk() as path, warnings.catch_warnings(action="ignore"):
        found = rdata.read_rda(
            path, constructor_dict=classes, default_encoding=source.options.encoding or "utf-8"
        )
    objects = found if isinstance(found, dict) else {"": found}
    tables = {str(name): table for name, value in objects.items() if (table := _r_table(value)) is not None}
    if not tables:
        raise InputError(
            f"{source.path} holds no data frame or vector of texts. In R, save one with saveRDS()."
        )
    frames = [name for name in tables if isinstance(objects[name], pd.DataFrame)] or list(tables)
    wanted = frames[0] if source.options.sheet is None and len(frames) == 1 else source.options.sheet
    if wanted not in tables:
        raise InputError(f"{source.path} holds several objects. Give sheet= one of: {list(tables)}.")
    table = tables[str(wanted)]
    # R numbers rows from 1, and keeps those numbers when rows are dropped. They are no ids.
    return _records(table.reset_index(drop=pd.api.types.is_integer_dtype(table.index)).rename(columns=str))


def _r_table(value: Any) -> pd.DataFrame | None:
    if isinstance(value, pd.DataFrame):
        is_numbered = pd.api.types.is_integer_dtype(value.index)
        return value if is_numbered else value.rename_axis("doc_id" if "doc_id" not in value else "row")
    if getattr(value, "ndim", 0) == 1 and value.dtype.kind in "UOT":
        return _r_table(pd.DataFrame({"text": value.to_series() if hasattr(value, "to_series") else value}))
    return None


def _moments(counts: Vector, unit: str, zone: str | None) -> np.ndarray:
    moments = pd.to_datetime(
        pd.Series(counts, dtype="Float64").astype(float), unit=unit, utc=zone is not None
    )
    moments = moments.dt.tz_convert(zone) if zone else moments
    return np.array([None if pd.isna(moment) else moment.isoformat() for moment in moments], object)


def _haven_labelled(values: Vector, about: Attributes) -> np.ndarray:
    labels = about.get("labels")
    return _labelled(
        values, {} if labels is None else {code: str(name) for name, code in labels.to_series().items()}
    )


def _quanteda_corpus(texts: Vector, about: Attributes) -> pd.DataFrame:
    variables = about["docvars"].drop(columns=["docid_", "segid_"], errors="ignore")
    return variables.rename(columns={"docname_": "doc_id"}).assign(text=np.asarray(texts))
