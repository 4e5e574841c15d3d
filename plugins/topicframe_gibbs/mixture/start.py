"""Where a chain of the Dirichlet-multinomial mixture begins."""

from typing import Any

import numpy as np
from scipy import sparse

from topicframe import Dirichlet, Job
from topicframe.plugin import Outline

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
    elif guessing := [part for part in whole.observing if hasattr(part, "guess")]:
        groups[free] = guessing[0].guess(job.rng)[free]
        return groups
    else:
        groups[free] = job.rng.integers(topics, size=len(free))
        return groups
    for piece in np.array_split(free, len(free) * topics // CELLS + 1):
        running = job.model.classify(parameters, corpus.take(piece), new=False).cumsum(axis=1)
        groups[piece] = (running < job.rng.random((len(piece), 1)) * running[:, -1:]).sum(axis=1)
    return groups


def pooled_groups(found: np.ndarray, fixed: np.ndarray, topics: int, rng: np.random.Generator) -> np.ndarray:
    """One group for each document, from searches x documents of them. The `fixed` groups keep their numbers.

    Groups that several searches agree on are taken first, and each document joins the one that holds it
    most often. A document that none holds starts anywhere.
    """
    searches, documents = found.shape
    rows = (found + topics * np.arange(searches)[:, None]).ravel()
    cells = np.ones(found.size, np.float32), (rows, np.tile(np.arange(documents), searches))
    members = sparse.csr_array(cells, shape=(searches * topics, documents))
    sizes, alike = members.sum(axis=1), sparse.coo_array(members @ members.T)
    alike.data /= sizes[alike.row] + sizes[alike.col] - alike.data  # Jaccard's index
    support = (alike * alike).sum(axis=1)
    alike = sparse.csr_array(alike > 0.5).astype(np.float32)

    numbers, claimed = np.arange(len(sizes)) % topics, np.isin(found, fixed).any(axis=0)
    chosen = dict(zip(fixed.tolist(), fixed.tolist(), strict=True))
    spare = np.setdiff1d(np.arange(topics), fixed).tolist()[::-1]
    for group in np.lexsort((-sizes, -support)).tolist():
        own = members.indices[members.indptr[group] : members.indptr[group + 1]]
        if spare and len(own) and numbers[group] not in fixed and claimed[own].mean() < 0.5:
            chosen[spare.pop()], claimed[own] = group, True
    votes = sparse.csr_array((alike[list(chosen.values())] @ members).T)
    winners = np.array(list(chosen))[votes.argmax(axis=1)]
    return np.where(np.diff(votes.indptr) > 0, winners, rng.choice(winners, documents))


def outline(topic_word: sparse.csc_array, groups: np.ndarray, job: Job) -> Outline:
    """A group of one document is left empty, since its words are that document's."""
    filled, topics = job.corpus.lengths > 0, job.model.topics
    pairs = np.unique(job.corpus.wholes[filled].astype(np.int64) * topics + groups[filled])
    several = np.bincount(pairs % topics, minlength=topics) > 1
    return Outline.of(sparse.csr_array(topic_word * several[:, None]))
