"""Makes a problem that a reference can solve: a small corpus, and a model with fixed priors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from topicframe import options as declared
from topicframe.corpus import Corpus
from topicframe.crosschecks.exact import has_few_assignments
from topicframe.errors import InputError
from topicframe.specs import Model

# Small priors leave modes that no sampler crosses in the time a check takes.
FIXED_PRIOR = 0.7


def with_fixed_priors(model: Model, corpus: Corpus, uneven: bool) -> Model:
    """Give a value to each prior that would be learnt. Uneven values also expose a misplaced index."""
    changes = {}
    for name, prior in model.priors(corpus).items():
        if not prior.learn:
            continue
        if name not in declared.values(model):
            raise InputError(f"The prior {name!r} is learnt, and the model has no option {name}= to fix it.")
        scale = np.geomspace(0.5, 1.4, len(prior.value)) if uneven else np.ones(len(prior.value))
        changes[name] = FIXED_PRIOR * scale
    return replace(model, **changes)  # type: ignore[arg-type]


def small_sample(corpus: Corpus, documents: int, length: int, words: int, rng: np.random.Generator) -> Corpus:
    """Some documents, cut to some tokens of their commonest words, so that words and authors recur."""
    candidates = np.flatnonzero(corpus.lengths)
    if len(candidates) > 10 * documents:
        candidates = np.sort(rng.choice(candidates, 10 * documents, replace=False))
    pool = corpus.take(candidates)
    common = np.argsort(-pool.word_counts, kind="stable")[: min(words, np.count_nonzero(pool.word_counts))]
    pool = pool.reindex([corpus.vocabulary[word] for word in np.sort(common)])
    order = rng.permutation(len(pool))
    pool = pool.take(order[np.argsort(-np.minimum(pool.lengths[order], length), kind="stable")][:documents])
    kept = np.concatenate([rng.permutation(size) < length for size in pool.lengths])
    return _without_absent_authors(pool.keep_tokens(kept).take(pool.lengths > 0))


def enumerable_part(model: Model, corpus: Corpus, assignments: int) -> Corpus:
    """The largest start of a small corpus that has at most this many assignments."""
    for part in _ever_smaller(corpus):
        if has_few_assignments(model, part, assignments):
            return _without_absent_authors(part)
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


def _without_absent_authors(corpus: Corpus) -> Corpus:
    return corpus.labelled(corpus.authors)
