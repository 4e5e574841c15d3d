"""What a fit of the Dirichlet-multinomial mixture says about its groups, as tables."""

import pandas as pd

from topicframe import Fit
from topicframe_models.dmm import DMM


def groups(fit: Fit) -> pd.DataFrame:
    """Each document's likeliest group and whether it was known beforehand."""
    model = DMM.of(fit)
    ids, likeliest = fit.corpus.ids, fit.doc_topic.argmax(axis=1)
    frame = pd.DataFrame(
        {"document": pd.Series(ids, dtype=object if None in ids else None), "topic": likeliest}
    )
    if model.groups is not None:
        frame["known"] = model.compose(fit.corpus).known_groups >= 0
    return frame.assign(probability=fit.doc_topic.max(axis=1))


def evidence(fit: Fit) -> pd.DataFrame:
    """The exact log p(words, groups) under the fit's priors, when every group is known."""
    return pd.DataFrame({"log_evidence": [DMM.of(fit).log_evidence(fit.corpus, fit.priors)]})
