"""A model's own parameters as tidy tables, with 95% intervals."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from topicframe.analysis.intervals import TAIL, beta_quantile
from topicframe.analysis.matched_chains import shown_chain
from topicframe.analysis.naming import distinct_axes
from topicframe.errors import InputError
from topicframe.results.record import Record
from topicframe.state import Dirichlet

MANY_DRAWS = 200  # from here on, their own quantiles are steady enough
NUMBERS = ["estimate", "lower", "upper"]


def makers(fit: Record) -> dict[str, Any]:
    """A table for each of the model's own parameters, and one of them all."""
    names = fit.model.own_parameters(fit.states[0].tables)
    return {name: partial(_one, name) for name in names} | {"parameters": parameters_table}


def parameters_table(fit: Record) -> pd.DataFrame:
    """Every cell of the model's own parameters, such as its coefficients, with a 95% interval.

    `cell` joins the labels of every axis but the first of topics.
    """
    frames = []
    for name in fit.model.own_parameters(fit.states[0].tables):
        own = _one(name, fit)
        topic = own.pop("topic") if "topic" in own else pd.Series([None] * len(own))
        labels = own.drop(columns=NUMBERS).astype(str).to_numpy()
        about = {
            "parameter": name,
            "cell": [", ".join(row) for row in labels],
            "topic": topic.astype("Int64"),
        }
        frames.append(pd.DataFrame(about).join(own[NUMBERS]))
    if not frames:
        raise InputError("This model has no parameters but its topics and their shares. See 'words'.")
    return pd.concat(frames, ignore_index=True)


def _one(name: str, fit: Record, /) -> pd.DataFrame:
    """Over the shown chain's states, with topics matched across them."""
    axes, chain = fit.model.dims[name], shown_chain(fit)
    means, variances = [], []
    for state, order in zip(chain.states, chain.orders, strict=True):
        table = state.tables[name]
        mean = table.mean()
        cells = np.ix_(
            *(order if a == "topic" else np.arange(n) for a, n in zip(axes, mean.shape, strict=False))
        )
        means.append(mean[cells])
        if isinstance(table, Dirichlet):
            variances.append((mean * (1 - mean) / (table.totals()[:, None] + 1))[cells])
    draws = np.reshape(means, (len(means), -1))
    estimate = draws.mean(axis=0)
    if variances:
        variance = draws.var(axis=0) + np.mean(variances, axis=0).ravel()
        lower, upper = (beta_quantile(estimate, variance, level) for level in (TAIL, 1 - TAIL))
    else:
        lower, upper = _interval(draws)
    places = zip(axes, distinct_axes(axes), np.indices(means[0].shape), means[0].shape, strict=False)
    columns = {
        column + "_" * (column in NUMBERS): pd.Index(_labels(fit, axis, size)).take(index.ravel())
        for axis, column, index, size in places
    }
    return pd.DataFrame({**columns, "estimate": estimate, "lower": lower, "upper": upper})


def _interval(draws: np.ndarray) -> Sequence[np.ndarray]:
    """The quantiles of few draws lie too close together, so those get Student's interval for one more."""
    count, mean = len(draws), draws.mean(axis=0)
    if count >= MANY_DRAWS:
        return list(np.quantile(draws, [TAIL, 1 - TAIL], axis=0))
    if count == 1:
        return mean * np.nan, mean * np.nan
    half = stdtrit(count - 1, 1 - TAIL) * draws.std(axis=0, ddof=1) * np.sqrt(1 + 1 / count)
    return mean - half, mean + half


def _labels(fit: Record, axis: str, size: int) -> Sequence[Any]:
    corpus = fit.corpus
    known = {"word": corpus.vocabulary, "document": corpus.ids, "author": corpus.author_names}
    labels = {**fit.model.coordinates(corpus), **known}.get(axis, ())
    return list(labels) if len(labels) == size else range(size)
