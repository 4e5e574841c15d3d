"""Makes a problem that a reference can solve: a small corpus, and a model with fixed priors."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from topicframe.base.options import values
from topicframe.checks.exact import has_few_assignments
from topicframe.compute.ragged import row_of_each
from topicframe.contracts.model import Model
from topicframe.corpus import Corpus
from topicframe.errors import InputError

# Small priors leave modes that no sampler crosses in the time a check takes.
EVEN_PRIOR = 0.7
UNEVEN_PRIOR = (0.25, 0.7)
POOL = 10  # candidates for each document of a sample
MOST_LABELS = 12  # on an axis of the model's own, above which columns get fewer values
LEVELS = 3
COAUTHORS = 2  # kept for each document of a sample


def with_fixed_priors(model: Model, corpus: Corpus, uneven: bool) -> Model:
    """Give a value to each prior that would be learnt. Uneven values also expose a misplaced index."""
    changes = {}
    for name, prior in model.priors(corpus).items():
        # A prior whose work a part has taken over stays at its small start, unless it was given.
        if not (prior.learn or isinstance(values(model).get(name), str)):
            continue
        if name not in values(model):
            raise InputError(f"The prior {name!r} is learnt, and the model has no option {name}= to fix it.")
        changes[name] = np.geomspace(*UNEVEN_PRIOR, len(prior.value)) if uneven else EVEN_PRIOR
    return replace(model, **changes)  # type: ignore[arg-type]


def with_few_columns(model: Model, corpus: Corpus) -> tuple[Model, Corpus]:
    """The model with the whole corpus's encodings, which a sample may lack the values to learn.

    Where those make too many parameters for a sample to say anything of, each text column's values are
    dealt out among its commonest few.
    """

    def labels(model: Model, corpus: Corpus) -> int:
        return max(map(len, model.coordinates(corpus).values()), default=0)

    adapted = model.adapted(corpus)
    if labels(adapted, corpus) <= MOST_LABELS:
        return adapted, corpus
    columns = {}
    for name, cells in corpus.metadata.items():
        if all(cell is None or isinstance(cell, str) for cell in cells):
            ranked = [value for value, _ in Counter(filter(None, cells)).most_common()]
            merged = {value: ranked[rank % LEVELS] for rank, value in enumerate(ranked)}
            columns[name] = [merged.get(cell, cell) for cell in cells]
    with suppress(InputError):  # merged columns may be collinear
        fewer = replace(corpus, metadata={**corpus.metadata, **columns})
        smaller = model.adapted(fewer)
        if labels(smaller, fewer) < labels(adapted, corpus):
            return smaller, fewer
    return adapted, corpus


def small_sample(corpus: Corpus, documents: int, length: int, words: int, rng: np.random.Generator) -> Corpus:
    """Some documents, cut to some tokens of their commonest words, so that words and authors recur."""
    order = rng.permutation(np.flatnonzero(corpus.lengths))
    if corpus.author_offsets is not None:
        order = order[np.argsort(-_busiest_author(corpus)[order], kind="stable")]
    pool = corpus.take(order[: POOL * documents])
    common = np.argsort(-pool.word_counts, kind="stable")[: min(words, np.count_nonzero(pool.word_counts))]
    pool = pool.reindex([corpus.vocabulary[word] for word in np.sort(common)])
    pool = pool.take(np.argsort(-np.minimum(pool.lengths, length), kind="stable")[:documents])
    kept = np.concatenate([rng.permutation(size) < length for size in pool.lengths])
    part = pool.keep_tokens(kept).take(pool.lengths > 0)
    if part.authors is None:
        return part
    output = Counter(name for names in part.authors for name in names)
    return part.labelled(
        [sorted(names, key=lambda name: -output[name])[:COAUTHORS] for names in part.authors]
    )


def _busiest_author(corpus: Corpus) -> np.ndarray:
    """For each document with co-authors, the most documents that one of them has written. Else 0."""
    offsets = np.asarray(corpus.author_offsets)
    most = np.zeros(len(corpus), np.int64)
    np.maximum.at(most, row_of_each(offsets), np.bincount(corpus.author_ids)[corpus.author_ids])
    return most * (np.diff(offsets) > 1)


def enumerable_part(model: Model, corpus: Corpus, assignments: int) -> Corpus:
    """The largest start of a small corpus that has at most this many assignments."""
    for part in _ever_smaller(corpus):
        if has_few_assignments(model, part, assignments):
            return part.labelled(part.authors)  # drops the authors who are left with no document
    raise InputError("Even two tokens have too many assignments to enumerate. Use fewer topics.")


def _ever_smaller(corpus: Corpus) -> Iterator[Corpus]:
    """Drops documents down to three, then tokens from the longest, keeping pairs as long as it can."""
    while len(corpus.words) > 1:
        yield corpus
        if len(corpus) > 3 or (len(corpus) > 1 and corpus.lengths.max() <= 2):
            corpus = corpus.take(slice(-1))
        else:
            longest = len(corpus) - 1 - np.argmax(corpus.lengths[::-1])
            corpus = corpus.keep_tokens(np.arange(len(corpus.words)) != corpus.offsets[longest + 1] - 1)
