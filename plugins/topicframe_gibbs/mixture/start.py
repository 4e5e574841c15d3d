"""Where a chain of the Dirichlet-multinomial mixture begins."""

from typing import Any

import numpy as np
from scipy import sparse

from topicframe import Dirichlet, Job

CELLS = 1 << 22  # documents x groups classified at a time


def starting_groups(job: Job, whole: Any) -> np.ndarray:
    """A random group for each unknown document: any one, unless an earlier fit or the model hints at some.

    Without the hint, a known document would often end up alone while others like it gather elsewhere.
    """
    corpus, topics, known = job.corpus, job.model.topics, whole.shares.known
    groups, free, fixed = known.copy(), np.flatnonzero(known < 0), np.flatnonzero(known >= 0)
    values = {name: prior.value for name, prior in job.priors.items()}
    if job.start is not None:
        parameters: Any = job.start.means()
        corpus = corpus.reindex(corpus.vocabulary[: parameters["topic_word"].shape[1]])
    elif (len(fixed) or whole.pinned) and len(free):
        members = sparse.csr_array((np.ones(len(fixed)), (known[fixed], fixed)), (topics, len(corpus)))
        topic_word = Dirichlet(members @ corpus.to_matrix(), whole.word_prior(values)).mean()
        parameters = {"weights": np.ones(topics), **whole.start(), "topic_word": topic_word}
    else:
        groups[free] = job.rng.integers(topics, size=len(free))
        return groups
    for piece in np.array_split(free, len(free) * topics // CELLS + 1):
        running = job.model.classify(parameters, corpus.take(piece), new=False).cumsum(axis=1)
        groups[piece] = (running < job.rng.random((len(piece), 1)) * running[:, -1:]).sum(axis=1)
    return groups
