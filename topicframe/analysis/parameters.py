"""The estimate and 95% interval of each cell of a model's parameter, such as its coefficients."""

import numpy as np
from scipy.special import stdtrit

from topicframe.analysis.intervals import TAIL, beta_quantile
from topicframe.analysis.matched_chains import shown_chain
from topicframe.results.record import Record
from topicframe.state import Dirichlet

MANY_DRAWS = 200  # from here on, five draws lie beyond each end, so their own quantiles are steady enough


def summarised(fit: Record, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, lower end and upper end over the shown chain's states, with topics matched across them."""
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
    draws = np.array(means)
    count, mean = len(draws), draws.mean(axis=0)
    if variances:
        variance = draws.var(axis=0) + np.mean(variances, axis=0)
        return mean, beta_quantile(mean, variance, TAIL), beta_quantile(mean, variance, 1 - TAIL)
    if count >= MANY_DRAWS:
        return mean, np.quantile(draws, TAIL, axis=0), np.quantile(draws, 1 - TAIL, axis=0)
    if count == 1:
        return mean, mean * np.nan, mean * np.nan
    # The quantiles of few draws lie too close together, so they get Student's interval for one more draw.
    half = stdtrit(count - 1, 1 - TAIL) * draws.std(axis=0, ddof=1) * np.sqrt(1 + 1 / count)
    return mean, mean - half, mean + half
