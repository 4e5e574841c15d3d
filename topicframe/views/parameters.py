"""A model's own parameters as tidy tables, with 95% intervals."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from topicframe.analysis.naming import distinct_axes
from topicframe.errors import InputError
from topicframe.results.record import Record

NUMBERS = ["estimate", "lower", "upper"]


def makers(fit: Record) -> dict[str, Callable[[Record], pd.DataFrame]]:
    """A table for each of the model's own parameters."""
    names = fit.model.own_parameters(fit.states[0].tables)
    return {name: partial(_one, name) for name in names}


def parameters_table(fit: Record) -> pd.DataFrame:
    """Every cell of the model's own parameters, such as its coefficients, with a 95% interval.

    `cell` joins the labels of every axis but the first of topics.
    """
    frames = []
    for name in fit.model.own_parameters(fit.states[0].tables):
        frame = _one(name, fit)
        topic = frame.pop("topic") if "topic" in frame else pd.Series([None] * len(frame))
        labels = frame.drop(columns=NUMBERS).astype(str).to_numpy()
        about = {
            "parameter": name,
            "cell": [", ".join(row) for row in labels],
            "topic": topic.astype("Int64"),
        }
        frames.append(pd.DataFrame(about).join(frame[NUMBERS]))
    if not frames:
        raise InputError("This model has no parameters but its topics and their shares. See 'words'.")
    return pd.concat(frames, ignore_index=True)


def _one(name: str, fit: Record, /) -> pd.DataFrame:
    from topicframe.analysis.parameters import (
        summarised,
    )  # it loads scipy.special, which most tables do not need

    axes, figures = fit.model.dims[name], summarised(fit, name)
    places = zip(axes, distinct_axes(axes), np.indices(figures[0].shape), figures[0].shape, strict=False)
    columns = {
        column + "_" * (column in NUMBERS): pd.Index(_labels(fit, axis, size)).take(index.ravel())
        for axis, column, index, size in places
    }
    return pd.DataFrame(columns | dict(zip(NUMBERS, map(np.ravel, figures), strict=True)))


def _labels(fit: Record, axis: str, size: int) -> Sequence[object]:
    corpus = fit.corpus
    known = {"word": corpus.vocabulary, "document": corpus.ids, "author": corpus.author_names}
    labels = {**fit.model.coordinates(corpus), **known}.get(axis, ())
    return list(labels) if len(labels) == size else range(size)
