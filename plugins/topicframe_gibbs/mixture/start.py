"""Where a chain of the Dirichlet-multinomial mixture begins."""

import numpy as np
from scipy import sparse

from topicframe import Dirichlet, Job

CELLS = 1 << 22  # documents x groups classified at a time


def starting_groups(job: Job, known: np.ndarray) -> np.ndarray:
    """A random group for each unknown document: any one, unless an earlier fit or known groups hint at some.

    Without the hint, a known document would often end up alone while others like it gather elsewhere.
    """
    corpus, topics = job.corpus, job.model.topics
    groups, free, fixed = known.copy(), np.flatnonzero(known < 0), np.flatnonzero(known >= 0)
    if job.start is not None:
        parameters = {name: job.start.tables[name].mean() for name in ("topic_word", "weights")}
        corpus = corpus.reindex(corpus.vocabulary[: parameters["topic_word"].shape[1]])
    elif len(fixed) and len(free):
        members = sparse.csr_array((np.ones(len(fixed)), (known[fixed], fixed)), (topics, len(corpus)))
        topic_word = Dirichlet(members @ corpus.to_matrix(), job.priors["beta"].value).mean()
        parameters = {"topic_word": topic_word, "weights": np.ones(topics)}
    else:
        groups[free] = job.rng.integers(topics, size=len(free))
        return groups
    for piece in np.array_split(free, len(free) * topics // CELLS + 1):
        running = job.model.classify(parameters, corpus.take(piece)).cumsum(axis=1)
        groups[piece] = (running < job.rng.random((len(piece), 1)) * running[:, -1:]).sum(axis=1)
    return groups
