"""The table of which topics are stable."""

import numpy as np
import pandas as pd

from topicframe.analysis.shares import share_margins
from topicframe.analysis.stability import stability_of
from topicframe.results.record import Record


def stability_table(fit: Record, n: int = 10) -> pd.DataFrame:
    """Which topics independent runs found again, and what those runs made of the others.

    Parameters
    ----------
    n
        Words to show for each topic.
    """
    stability, topics, shares = stability_of(fit), range(fit.model.topics), fit.topic_shares
    margin = error = np.full(len(shares), np.nan)
    if len(fit.corpus):
        margin, _, _, error = fit.derived(share_margins)
    columns = {
        "topic": topics,
        "stability": stability.marks,
        "found": stability.found,
        "runs": stability.runs,
        "shared_words": stability.shared_words,
        "together_with": [", ".join(map(str, stability.partners(topic))) for topic in topics],
        "share": shares,
        "lower": np.maximum(shares - margin, 0),
        "upper": np.minimum(shares + margin, 1),
        "monte_carlo_error": error,
        "words": [", ".join(words) for words in fit.top_words(n)],
        "other_runs": ["; ".join(stability.instead(topic, fit.vocabulary)) for topic in topics],
    }
    return pd.DataFrame(columns)
