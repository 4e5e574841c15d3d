"""New texts, each with its topic, how sure that is, and whether it is like the fit's texts at all."""

from numbers import Real

import numpy as np
import pandas as pd

from topicframe.base.types import Documents, Metadata, Vectors
from topicframe.corpus import Authors
from topicframe.errors import InputError
from topicframe.results.familiarity import OUTLIERS, placed
from topicframe.results.incoming import prepare, split_alike
from topicframe.results.merging import finest, summed
from topicframe.results.record import Record
from topicframe.results.wholes import whole_ids


def assign(
    fit: Record,
    documents: Documents,
    embeddings: Vectors | None = None,
    authors: Authors = None,
    metadata: Metadata = None,
    outliers: float = OUTLIERS,
    threads: int | None = None,
) -> pd.DataFrame:
    """The table of `Fit.assign`."""
    if isinstance(outliers, bool) or not (isinstance(outliers, Real) and 0 <= outliers < 1):
        raise InputError(f"outliers must be a share from 0 to below 1, such as 0.05, not {outliers!r:.40}.")
    fine = finest(fit)
    given = prepare(fine, documents, authors, metadata)
    parts = fine.model.embedded(split_alike(fine.corpus, given), embeddings, threads) if len(given) else given
    shares, novelty = placed(fine, parts, threads)
    shares = summed(fit, shares)
    topics, is_blank = shares.argmax(axis=1), ~shares.any(axis=1)
    # Among the most novel of familiar texts, the chance that a text belongs to any topic falls to nothing.
    belongs = np.minimum((1 - novelty) / OUTLIERS, 1)
    names = np.where(is_blank, None, np.array(fit.names, object)[topics])
    columns = {
        "topic": pd.arrays.IntegerArray(topics.astype(np.int64), is_blank),
        "name": names,
        "probability": np.minimum(shares.max(axis=1), 1) * belongs,
        "novelty": novelty,
        "outlier": is_blank | (novelty > 1 - outliers),
    }
    ids = given.ids if given.whole_count == len(given) else whole_ids(given)
    return pd.DataFrame(columns, index=pd.Index(ids, name="document", tupleize_cols=False))
