"""Where a chain of the Dirichlet-multinomial mixture begins."""

from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np
from scipy import sparse

from topicframe import Dirichlet, Job
from topicframe.plugin import Outline, Pool, Values, disk

if TYPE_CHECKING:
    from topicframe_models.composition import Composition


@runtime_checkable
class Guessing(Protocol):
    """A part whose data suggest a group for each document."""

    def guess(self, rng: np.random.Generator) -> np.ndarray: ...


def guessing_part(job: Job, composition: "Composition") -> Guessing | None:
    """The part that suggests the starting groups, unless an earlier fit, labels or keywords do."""
    if job.start is not None or composition.pinned or (composition.known_groups >= 0).any():
        return None
    return next((part for part in composition.observing if isinstance(part, Guessing)), None)


def starting_groups(job: Job, composition: "Composition") -> np.ndarray:
    """A random group for each unknown document: any one, unless an earlier fit or the model hints at some.

    Without the hint, a known document would often end up alone while others like it gather elsewhere.
    """
    corpus, topics, known = job.corpus, job.model.topics, composition.known_groups
    groups, free, fixed = known.copy(), np.flatnonzero(known < 0), np.flatnonzero(known >= 0)
    values = {name: prior.value for name, prior in job.priors.items()}
    if job.start is not None:
        parameters: Values = job.start.means()
        corpus = corpus.reindex(corpus.vocabulary[: parameters["topic_word"].shape[1]])
    elif (len(fixed) or composition.pinned) and len(free):
        members = sparse.csr_array((np.ones(len(fixed)), (known[fixed], fixed)), (topics, len(corpus)))
        topic_word = Dirichlet(members @ corpus.to_matrix(), composition.word_prior(values)).mean()
        parameters = {"weights": np.ones(topics), **composition.start(), "topic_word": topic_word}
    elif guessing := guessing_part(job, composition):
        groups[free] = guessing.guess(job.rng)[free]
        return groups
    else:
        groups[free] = job.rng.integers(topics, size=len(free))
        return groups
    for piece in np.array_split(free, len(free) * topics // disk.PIECE + 1):
        chances = job.model.classify(parameters, corpus.take(piece), new=False)
        running = (chances if job.start else _kept_to_their_labels(chances, piece, composition)).cumsum(
            axis=1
        )
        groups[piece] = (running < job.rng.random((len(piece), 1)) * running[:, -1:]).sum(axis=1)
    return groups


def _kept_to_their_labels(
    chances: np.ndarray, documents: np.ndarray, composition: "Composition"
) -> np.ndarray:
    """A labelled document starts in a group of its labels, or strangers could take the group and its name."""
    if not (composition.pinned and composition.is_weighted):
        return chances
    allowed = composition.at_start.block(documents) > 0
    reserved = allowed & ~allowed.all(axis=0) & (np.arange(composition.topics) < composition.pinned)
    is_labelled = reserved.any(axis=1) & ~allowed.all(axis=1)
    return np.where(np.expand_dims(is_labelled, 1), (chances + np.finfo(float).tiny) * reserved, chances)


def pooled_groups(found: np.ndarray, fixed: np.ndarray, job: Job) -> np.ndarray:
    """One group for each document, from searches x documents of them. The `fixed` groups keep their numbers.

    The groups of all searches are merged down to the most that a search has, since a needless one is easier
    to lose than a missing one to find. Each document joins the one that holds it most often.
    """
    corpus, topics = job.corpus, job.model.topics
    numbers = np.concatenate([fixed, np.setdiff1d(np.arange(topics), fixed)])
    found = np.argsort(numbers)[found]  # now the fixed groups come first
    live = max(len(np.unique(groups[groups >= len(fixed)])) for groups in found)
    pool, counts, rows = Pool(len(fixed) + live, len(fixed)), corpus.to_matrix().T, np.arange(len(corpus) + 1)
    # Each search's groups are numbered afresh, without its empty ones.
    places = [np.searchsorted(np.union1d(groups, np.arange(len(fixed))), groups) for groups in found]
    for groups in places:
        shape = len(corpus), max(groups.max() + 1, len(fixed))
        tokens, members = (
            sparse.csr_array((n, groups, rows), shape) for n in (corpus.lengths, np.ones(len(corpus)))
        )
        pool.add(tokens, sparse.csr_array(counts @ members))
    homes = np.array(
        [
            of_search[groups]
            for of_search, groups in zip(pool.homes(len(fixed) + max(live, 1)), places, strict=True)
        ]
    )
    votes = np.array([(homes == of_search).sum(axis=0) for of_search in homes])
    return numbers[homes[votes.argmax(axis=0), np.arange(len(corpus))]]


def outline(topic_word: sparse.csc_array, groups: np.ndarray, job: Job) -> Outline:
    """A group of one document is left empty, since its words are that document's."""
    filled, topics = job.corpus.lengths > 0, job.model.topics
    pairs = np.unique(job.corpus.wholes[filled].astype(np.int64) * topics + groups[filled])
    several = np.bincount(pairs % topics, minlength=topics) > 1
    return Outline.of(sparse.csr_array(topic_word * several[:, None]))
