"""What a fit of the Dirichlet-multinomial mixture says about its groups, as tables."""

from typing import Any

import pandas as pd

from topicframe import Fit


def groups(fit: Fit) -> pd.DataFrame:
    """Each document's likeliest group and whether it was known beforehand."""
    model: Any = fit.model
    ids, likeliest = fit.corpus.ids, fit.doc_topic.argmax(axis=1)
    frame = pd.DataFrame(
        {"document": pd.Series(ids, dtype=object if None in ids else None), "topic": likeliest}
    )
    if model.groups is not None:
        frame["known"] = model.compose(fit.corpus).shares.known >= 0
    return frame.assign(probability=fit.doc_topic.max(axis=1))


def evidence(fit: Fit) -> pd.DataFrame:
    """The exact log p(words, groups) under the fit's priors, when every group is known."""
    model: Any = fit.model
    return pd.DataFrame({"log_evidence": [model.log_evidence(fit.corpus, fit.priors)]})
